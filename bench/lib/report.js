import os from 'node:os';

import { formatTable } from '../../lib/core/format.js';

export const machine = () =>
  `${os.cpus()[0]?.model}, ${os.availableParallelism()} cores, Node.js ${process.version}`;

/** @param {number[]} values */
export const geometricMean = (values) =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

/** Prints measurements beside their goals. `met` is left out where a goal does not apply. */
export function printGoals(goals, json) {
  if (json) {
    for (const goal of goals) console.log(JSON.stringify(goal));
    return;
  }
  const verdicts = { true: 'met', false: 'MISSED', undefined: '-' };
  const rows = goals.map(({ what, measured, goal, met }) => [what, measured, goal, verdicts[met]]);
  console.log(`${machine()}\n\n${formatTable(['what', 'measured', 'goal', ''], rows)}`);
}
