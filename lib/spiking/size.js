// A circuit holds each sum and each of its terms as an object, and exhausting the JavaScript heap
// ends the process. A few lines of JSON can describe billions, so they are counted first.

import { createError } from '../core/errors.js';

/** @typedef {import('./model.js').Connection} Connection */
/** @typedef {import('./model.js').Unit} Unit */

/** Longer sums are computed once, and narrower matrices are written out as sums. */
export const MOST_INLINE_TERMS = 8;
export const FEWEST_DENSE_COLUMNS = 4;

const MOST_TERMS = 2 ** 24;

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
  const transformed = ({ from, cols, weights, convolution }) => {
    if (convolution || (weights && cols >= FEWEST_DENSE_COLUMNS)) return 1;
    return lengthOf(from) * (weights ? cols : 1);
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
    lengths.set(unit, Math.min(Math.max(length, 1), MOST_INLINE_TERMS));
  }
  for (const connection of connections) {
    const length = transformed(connection);
    terms += connection.rows * (length + filtering(connection.filter, length));
  }
  for (const { from, filter } of probes)
    terms += from.outputs * (1 + filtering(filter, lengthOf(from)));
  if (terms <= MOST_TERMS) return;
  throw createError(
    'ERR_LIMIT',
    `The spiking model's signals and connections make ${terms} terms, past the limit of ${MOST_TERMS}`,
  );
}
