import { exactly, is32Bit, isInt32, isUint32, magnitude } from '../graph/facts.js';
import { ROUNDINGS } from '../graph/graph.js';
import { Node } from '../graph/node.js';
import { SMALL_LIMIT } from '../kinds.js';

/** @typedef {import('./emitter.js').Emitter} Emitter */
/** @typedef {import('./emitter.js').Op} Op */

const ZERO = new Node('const', [], 0);
ZERO.known = exactly(0);

/**
 * Whether a float is less than `limit` in size. Below the default, the whole value that it
 * approximates fits 32 bits.
 * @param {Emitter} e
 * @param {Op} value
 */
export const isNear = (e, value, limit = 2 ** 30) => e.test('lt', e.op('abs', value), limit);

/**
 * Whether float32 holds it without loss.
 * @param {Node} node
 */
const isExact = ({ facts, op, args }) =>
  magnitude(facts) <= SMALL_LIMIT ||
  (ROUNDINGS.has(op) && !args[0].facts.whole && args[0].op !== 'div');

/**
 * Whether its float is the nearest to its value, and so on the same side of any small number.
 * @param {Node} node
 */
const isRoundedOnce = (node) =>
  isExact(node) ||
  is32Bit(node.facts) ||
  (['add', 'sub', 'mul'].includes(node.op) && node.args.every(isExact));

/** @param {Node} node */
const isSmall = (node) => magnitude(node.facts) < SMALL_LIMIT;

/**
 * @param {Emitter} e
 * @param {string} op 'lt', 'le' or 'eq'
 * @param {Node} a
 * @param {Node} b
 * @returns {Op}
 */
export function compare(e, op, a, b) {
  if (isInt32(a.facts) && isInt32(b.facts)) return e.test(op, e.int(a), e.int(b));
  if (isUint32(a.facts) && isUint32(b.facts) && !e.isJs) {
    if (op === 'le') return e.op('not', e.test('lt_u', e.int(b), e.int(a)));
    return e.test(op === 'lt' ? 'lt_u' : op, e.int(a), e.int(b));
  }
  const rough = e.test(op, e.float(a), e.float(b));
  const floatsDecide =
    e.floatType === 'f64' ||
    !a.facts.whole ||
    !b.facts.whole ||
    (isExact(a) && isExact(b)) ||
    (isSmall(a) && isRoundedOnce(b)) ||
    (isSmall(b) && isRoundedOnce(a));
  if (floatsDecide) return rough;
  // Where the floats are close the difference fits 32 bits, however large the values are.
  const exact = e.test(op, e.op('sub', e.int(a), e.int(b)), 0);
  return e.select(isNear(e, e.op('sub', e.float(a), e.float(b))), exact, rough);
}

/**
 * @param {Emitter} e
 * @param {Node} node a whole value
 */
export const isNegative = (e, node) => compare(e, 'lt', node, ZERO);
