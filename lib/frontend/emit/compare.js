import { exactly, isInt32, isUint32, magnitude } from '../graph/facts.js';
import { EXACT, ROUNDED, WIDE } from '../graph/narrowing.js';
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
 * @param {Emitter} e
 * @param {Node} node a whole value
 */
const levelOf = (e, node) =>
  magnitude(node.facts) <= SMALL_LIMIT ? EXACT : (e.narrowing?.level(node) ?? WIDE);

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
  const form = e.floatForm(a, b);
  const constant = [a, b].find((node) => node.isConstant);
  const other = constant === a ? b : a;
  if (e.options.double && form === 'double' && constant && e.floatForm(other) === 'single') {
    const nearest = Math.fround(constant.imm);
    if (nearest === constant.imm) return e.test(op, e.form(a, 'single'), e.form(b, 'single'));
    // No float32 lies between a double and its nearest, so only a tie needs thought.
    if (op === 'eq') return e.constant('bool', 0);
    const tieHolds = nearest < constant.imm === (constant === b);
    return e.test(tieHolds ? 'le' : 'lt', e.form(a, 'single'), e.form(b, 'single'));
  }

  const rough = e.test(op, e.form(a, form), e.form(b, form));
  // The nearest float to a value is on the same side of any small number.
  const floatsDecide =
    e.hasExactWholes ||
    !a.facts.whole ||
    !b.facts.whole ||
    (levelOf(e, a) === EXACT && levelOf(e, b) === EXACT) ||
    (isSmall(a) && levelOf(e, b) >= ROUNDED) ||
    (isSmall(b) && levelOf(e, a) >= ROUNDED);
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
