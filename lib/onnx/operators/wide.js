// int64 is computed in 32 bits, so a result that would need more is refused rather than wrapped.

import { map } from '../../ops/strided/elementwise.js';
import { invalid } from '../errors.js';
import { isKnown } from '../known.js';
import { GREATEST_INT, LEAST_INT } from '../tensor.js';

/**
 * @param {import('../node.js').Node} node
 * @param {import('../../ops/strided/view.js').View[]} views
 * @param {import('../../ops/strided/elementwise.js').Expression} expression
 */
export function requireNarrow(node, views, expression) {
  /** @type {typeof expression} */
  const isWide = (...values) => {
    const result = `(${expression(...values)})`;
    // A constant at either end of the range may stand for a wider one.
    const ends = values
      .filter((_, i) => node.hasClamped && (views[i].data.isConstant || isKnown(views[i])))
      .map((value) => `${value} === ${LEAST_INT} || ${value} === ${GREATEST_INT}`);
    // As a float32, the greatest would be rounded up to the first that is too great.
    const isFloat = views[0].data.type.startsWith('float');
    const above = isFloat ? `>= ${GREATEST_INT + 1}` : `> ${GREATEST_INT}`;
    return [`${result} < ${LEAST_INT}`, `${result} ${above}`, ...ends].join(' || ');
  };
  node.forbid(views, isWide, 'Computing with an int64 beyond 32 bits');
}

/** @param {import('../../ops/strided/view.js').View} view of integers, which float32 would round */
export const inDoubles = (view) => map([view], (x) => x, { type: 'float64' });

/**
 * Integers that `make` adds up or multiplies. An int64 result is also estimated, to see that it fits.
 * @param {import('../node.js').Node} node
 * @param {(type: import('../../ops/strided/view.js').ElementType) => import('../../ops/strided/view.js').View} make
 */
export function accumulated(node, make) {
  const { type, view } = node.operand(0);
  if (type === 'bool') throw invalid('It takes numbers, not bool');
  if (type === 'int64') requireNarrow(node, [make('float32')], (x) => x);
  return make(view.data.type);
}
