// int64 is computed in 32 bits, so a result that would need more is refused rather than wrapped.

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
