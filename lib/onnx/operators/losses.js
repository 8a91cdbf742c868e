// The losses that a classifier is scored with.

import { generate, map } from '../../ops/strided/elementwise.js';
import { literal } from '../../ops/strided/formula.js';
import { reshape } from '../../ops/strided/movement.js';
import { broadcast, range, same } from '../../ops/strided/view.js';
import { invalid } from '../errors.js';
import { axisIn } from '../node.js';
import { logSoftmax, total, workingType } from './folds.js';

/** @typedef {import('./index.js').Operator} Operator */
/** @typedef {import('../../ops/strided/view.js').View} View */

/** @type {(node: import('../node.js').Node, logs: View) => View} */
function likelihoodLoss(node, logs) {
  node.requireAlike([2]);
  const labels = node.indices(1);
  const { dims } = labels;
  const classes = logs.dims[1];
  if (!classes || !same(dims, logs.dims.toSpliced(1, 1)))
    throw invalid('The labels do not fit the scores');
  const weights = node.optional(2) && broadcast(node.input(2), [classes]);
  const ignored = literal(node.int('ignore_index', NaN));
  const isStray = (/** @type {string} */ i) =>
    `${i} !== ${ignored} && (${i} < 0 || ${i} >= ${classes})`;
  node.forbid([labels], isStray, 'A label that is no class');
  const sources = weights ? [labels, logs, weights] : [labels, logs];
  const { type } = logs.data;
  const [losses, shares] = [true, false].map((isLoss) =>
    generate({ name: 'loss', dims, type }, sources, (at, read) => {
      const weight = weights ? read(weights, ['label']) : '1';
      const term = isLoss ? `-${weight} * ${read(logs, at.toSpliced(1, 0, 'label'))}` : weight;
      return `const label = ${read(labels, at)}; value = label === ${ignored} ? 0 : ${term};`;
    }),
  );
  const reduction = node.choice('reduction', ['mean', 'sum', 'none']);
  if (reduction === 'none') return losses;
  const sums = [losses, shares].map((view) =>
    total([view], range(dims.length), { type: workingType(view) }),
  );
  return reshape(
    map(sums, (sum, count) => (reduction === 'sum' ? sum : `${sum} / ${count}`), { type }),
    [],
  );
}

/** @type {Operator} */
export const NegativeLogLikelihoodLoss = (node) => likelihoodLoss(node, node.floats());

/** @type {Operator} */
export function SoftmaxCrossEntropyLoss(node) {
  const view = node.floats();
  const logs = logSoftmax(view, [axisIn(1, view.dims.length)]);
  return [likelihoodLoss(node, logs), logs];
}
