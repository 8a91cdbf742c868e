// A circuit holds each sum and each of its terms as an object, and exhausting the JavaScript heap
// ends the process. A few lines of JSON can describe billions, so they are counted first.

import { createError } from '../core/errors.js';

/** @typedef {import('./model.js').Connection} Connection */
/** @typedef {import('./model.js').Unit} Unit */

/** Longer sums are computed once, and narrower matrices are written out as sums. */
export const MOST_INLINE_TERMS = 8;
const FEWEST_DENSE_COLUMNS = 4;

const MOST_TERMS = 2 ** 24;

/**
 * The kind of stage that computes a connection, unless it is written out as sums.
 * @param {Connection} connection
 */
export function productOf({ learning, convolution, weights, cols }) {
  if (learning.length > 0) return 'learned';
  if (convolution) return 'convolution';
  return weights && cols >= FEWEST_DENSE_COLUMNS ? 'dense' : null;
}

/**
 * @param {import('./model.js').Model} model
 * @param {Unit[]} units each after those that feed it with no filter
 * @param {Map<Unit, Connection[]>} incoming
 */
export function checkSize({ connections, probes }, units, incoming) {
  /** @type {Map<Unit, number>} the most terms that a value of a summing node has */
  const lengths = new Map();
  /** @param {Unit} unit */
  const lengthOf = (unit) => lengths.get(unit) ?? 1;
  /** @param {Connection} connection */
  const transformed = (connection) => {
    const { from, cols, weights, sparse } = connection;
    return productOf(connection)
      ? 1
      : lengthOf(from) * (sparse?.longestRow ?? (weights ? cols : 1));
  };
  /** @type {(filter: import('./filters.js').Filter | null, input: number) => number} */
  const filtering = (filter, input) => {
    const order = filter?.b.length ?? 0;
    return order * (order + input + 2);
  };

  let terms = 0;
  for (const unit of units) {
    terms += unit.inputs + 2 * unit.outputs;
    if (unit.kind !== 'node') continue;
    const length = (incoming.get(unit) ?? []).reduce(
      (sum, each) => sum + (each.filter?.b.length ?? transformed(each)),
      0,
    );
    const isSum = !unit.filter && unit.function === null;
    if (isSum) lengths.set(unit, Math.min(Math.max(length, 1), MOST_INLINE_TERMS));
    if (unit.filter && unit.filter.b.length > 1)
      terms += 2 * unit.outputs * filtering(unit.filter, 1);
  }
  for (const connection of connections) {
    const { from, rows, cols, sparse, signal, learning } = connection;
    const length = sparse
      ? (lengthOf(from) * sparse.values.length) / rows
      : transformed(connection);
    terms += Math.ceil(rows * (length + filtering(connection.filter, length)));
    terms += (signal === 'output' ? 0 : from.outputs) + learning.length * (rows + cols);
  }
  for (const { from, length, filter } of probes)
    terms += length * (1 + filtering(filter, from.kind === 'node' ? lengthOf(from) : 1));
  if (terms <= MOST_TERMS) return;
  throw createError(
    'ERR_LIMIT',
    `The spiking model's signals and connections make ${terms} terms, past the limit of ${MOST_TERMS}`,
  );
}
