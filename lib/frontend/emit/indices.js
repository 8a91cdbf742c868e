// Numbers as indices. One that is NaN or beyond 32 bits must stay outside every array, rather than
// wrap round into it. The core vectorises an index by its terms, so the tame ones are added as plain
// integers, and only the sum of the others is checked.
import { isCounter } from '../graph/analyse.js';
import { TAME } from '../graph/bounds.js';
import { INT_MAX, INT_MIN, UINT_MAX, is32Bit, magnitude } from '../graph/facts.js';
import { EXACT } from '../graph/narrowing.js';
import { Carried } from '../graph/node.js';
import { isNear } from './compare.js';
import { flow } from './forms.js';

/** @typedef {import('../graph/node.js').Node} Node */
/** @typedef {import('./emitter.js').Emitter} Emitter */
/** @typedef {import('./emitter.js').Op} Op */

/**
 * A product of whole values. With a `loop`, its iteration is one more factor.
 * @typedef {{ factors: Node[], isNegated: boolean, loop?: import('../graph/node.js').Loop }} Term
 */

const DEEPEST_SUM = 6;

/** @param {Node} node */
const isTame = ({ facts }) => !facts.wild && magnitude(facts) <= TAME;

/**
 * @param {Emitter} e
 * @param {Node} node
 * @returns {Op}
 */
export function indexForm(e, node) {
  const { facts } = node;
  if (node.isConstant) {
    return e.constant('i32', Math.abs(node.imm) <= INT_MAX ? node.imm | 0 : INT_MIN);
  }
  if (!facts.whole) return e.make('to_int', 'i32', [e.float(node)]);
  // From 2^31 to 2^32 the low word is negative.
  if (!facts.wild && facts.lo >= INT_MIN && facts.hi <= UINT_MAX) return e.int(node);
  if (node.op === 'select' || node.op === 'phi') return /** @type {Op} */ (flow(e, node, 'index'));

  const terms = termsOf(node, e.options.hugeArrays ? 0 : DEEPEST_SUM);
  let room = TAME;
  const tame = terms.filter((term) => sizeOf(term) <= room && (room -= sizeOf(term)) >= 0);
  const others = terms.filter((term) => !tame.includes(term));
  if (others.length === 0) return e.int(node);
  const checked = checkedSum(e, others, node);
  return tame.length > 0 ? e.op('add', checked, sumOf(e, tame, 'int')) : checked;
}

/** @param {Term} term */
const sizeOf = ({ factors, loop }) =>
  factors.reduce(
    (size, { facts }) => size * (facts.wild ? NaN : magnitude(facts)),
    loop?.most ?? 1,
  );

/**
 * @param {Node} node
 * @param {number} depth
 * @returns {Term[]}
 */
function termsOf(node, depth) {
  const itself = [{ factors: [node], isNegated: false }];
  if (depth === 0 || isTame(node)) return itself;
  /** @param {Node} operand */
  const inner = (operand) => termsOf(operand, depth - 1);
  /** @param {Node} operand */
  const negated = (operand) => inner(operand).map((t) => ({ ...t, isNegated: !t.isNegated }));
  const { op, args } = node;
  if (node instanceof Carried && node.step && isCounter(node)) {
    return [...inner(args[0]), { factors: [node.step], isNegated: false, loop: node.loop }];
  }
  if (op === 'add') return args.flatMap(inner);
  if (op === 'neg') return negated(args[0]);
  // The difference of two huge values is best taken as it was written.
  const isExact = args.some(isTame) || args.every((arg) => is32Bit(arg.facts));
  if (op === 'sub' && isExact) return [...inner(args[0]), ...negated(args[1])];
  const scale = op === 'mul' ? args.findLastIndex(isTame) : -1;
  if (scale < 0) return itself;
  return inner(args[1 - scale]).map((t) => ({ ...t, factors: [...t.factors, args[scale]] }));
}

/**
 * @param {Emitter} e
 * @param {Term[]} terms
 * @param {'int' | 'single' | 'double'} form
 */
function sumOf(e, terms, form) {
  const products = terms.map(({ factors, isNegated, loop }) => {
    const values = factors.map((factor) => e.form(factor, form));
    if (loop) values.push(e.resize(e.control(loop).iteration, e.typeOf(form)));
    const product = values.reduce((a, b) => e.op('mul', a, b));
    return isNegated ? e.op('neg', product) : product;
  });
  return products.reduce((a, b) => e.op('add', a, b));
}

/**
 * Whether its index form may be the low word of a number just below 2^32.
 * @param {Node} node
 * @returns {boolean}
 */
function mayWrapNearZero({ op, facts }) {
  if (!facts.wild && facts.hi <= INT_MAX) return false;
  if (op === 'select' || op === 'phi') return true;
  return facts.whole && !facts.wild && facts.lo >= INT_MIN && facts.hi <= UINT_MAX;
}

/**
 * The sum if it is anywhere near an array. Otherwise a number that tame terms cannot bring into one.
 * @param {Emitter} e
 * @param {Term[]} terms
 * @param {Node} whole what they are part of
 */
function checkedSum(e, terms, whole) {
  const [{ factors, isNegated, loop }] = terms;
  const [first] = factors;
  if (terms.length === 1 && factors.length === 1 && !isNegated && !loop) {
    if (first !== whole && !mayWrapNearZero(first)) return e.form(first, 'index');
    if (e.narrowing?.level(first) === EXACT) return e.make('to_int', 'i32', [e.float(first)]);
  }
  // One product of integers cannot cancel, so float32 tells its size.
  const isProduct = terms.length === 1 && factors.every(({ facts }) => is32Bit(facts));
  if (e.isJs || (e.hasExactWholes && !isProduct)) {
    return e.make('to_int', 'i32', [sumOf(e, terms, 'double')]);
  }
  const isInside = isNear(e, e.op('sub', sumOf(e, terms, 'single'), 2 ** 30), 2 ** 31);
  return e.select(isInside, sumOf(e, terms, 'int'), INT_MIN);
}
