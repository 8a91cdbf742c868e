// A plan is placed once and as a whole, by its estimate: its states could not follow it elsewhere.

import { product } from '../core/shape.js';
import { MANY_ITERATIONS, tinyReason } from './gate.js';

/** @typedef {import('../engines/engine.js').Costs} Costs */

/** For each launch: handing a draft to the engine, and running it at the least. */
const [HANDOVER_MS, LAUNCH_MS] = [0.03, 0.002];
/** How many times as long a GPU's driver takes to compile. */
const DRIVER_SLOWNESS = 50;

/**
 * Why a plan should run on js, or null if the engine is expected to finish first.
 * @param {import('../engines/script.js').Script} script
 * @param {Costs} costs
 * @param {boolean} runsOnce whether it is likely to
 */
export function whyPlanStaysOnJs({ buffers, steps }, costs, runsOnce) {
  const { operations, launches } = workOf(steps, costs);
  const fetching = costs.fetchMs(buffers.map(({ data }) => data ?? null)) / costs.jsMs;
  const perLaunch = costs.plan.launch + (runsOnce ? HANDOVER_MS / costs.jsMs : 0);
  const isTiny = operations + fetching < costs.plan.run + launches * perLaunch;
  return isTiny ? tinyReason(operations, costs) : null;
}

/**
 * How many runs of a draft take as long as compiling the plan for its own sizes would.
 * @param {import('../engines/script.js').Script} script
 * @param {Costs} costs
 * @param {'js' | 'cpu' | 'gpu'} where it runs
 */
export function runsWorthCompiling({ steps }, costs, where) {
  const { operations, launches } = workOf(steps, { ...costs, takesOpenEnded: false });
  const runMs = operations * (where === 'js' ? costs.jsMs : costs.engineMs) + launches * LAUNCH_MS;
  return (launches * costs.startMs() * (where === 'gpu' ? DRIVER_SLOWNESS : 1)) / runMs;
}

/**
 * @param {import('../engines/script.js').ScriptStep[]} steps
 * @param {Costs} costs
 * @param {Float64Array} [registers] of a run that is about to start
 */
export function workOf(steps, costs, registers) {
  /** @param {import('../engines/script.js').Operand} operand */
  const guess = ({ register, value }) =>
    register < 0 ? value : registers?.[register] || costs.plan.unknownNumber;
  const total = { operations: 0, launches: 0 };
  for (const step of steps) {
    if ('steps' in step) {
      const count = guess(step.count);
      if (count === 0) continue;
      const { operations, launches } = workOf(step.steps, costs, registers);
      total.operations += count * operations;
      total.launches += count * launches;
      continue;
    }
    const { compiled, size } = step;
    const [cells, params] = [product(size), step.params.map(guess)];
    const isRisky =
      costs.takesOpenEnded && cells * compiled.work.iterations(size, params) > MANY_ITERATIONS;
    total.operations += isRisky ? Infinity : cells * compiled.work.cost(size, params);
    total.launches++;
  }
  return total;
}
