// The two float forms of a number.
import { dividesWholes } from '../graph/analyse.js';
import { is32Bit, isInt32, magnitude } from '../graph/facts.js';
import { ROUNDINGS } from '../graph/graph.js';
import { WIDE } from '../graph/narrowing.js';
import { Access, LocalAccess, Parameter } from '../graph/node.js';
import { loopAround } from '../graph/sums.js';
import { SMALL_LIMIT } from '../kinds.js';
import { floatRemainder } from './division.js';
import { flow } from './forms.js';
import { load, loadLocal } from './memory.js';

/** @typedef {import('../graph/node.js').Node} Node */
/** @typedef {import('./emitter.js').Emitter} Emitter */
/** @typedef {import('./emitter.js').FloatForm} FloatForm */
/** @typedef {import('./emitter.js').Op} Op */

/**
 * Whether its floats are best made from its integer.
 * @param {Emitter} e
 * @param {Node} node
 */
export function isConverted(e, node) {
  // A long sum's floats start from zero in each block, so they cannot meet its integers on the way.
  return [...(e.sums.get(node)?.partials ?? [node])].every((part) => fitsInteger(e, part));
}

/**
 * @param {Emitter} e
 * @param {Node} node
 */
function fitsInteger(e, { op, facts }) {
  // Only a float can be -0, but in single a large sum is better exact.
  const keepsSign =
    facts.minusZero && (op === 'mul' || magnitude(facts) <= SMALL_LIMIT || e.hasExactWholes);
  return is32Bit(facts) && !keepsSign && !ROUNDINGS.has(op);
}

/**
 * @param {Emitter} e
 * @param {Node} node
 * @param {FloatForm} form one that it can be computed in
 * @returns {Op}
 */
export function floatForm(e, node, form) {
  if (isConverted(e, node)) {
    return e.make(isInt32(node.facts) ? 'to_float' : 'to_float_u', e.typeOf(form), [e.int(node)]);
  }
  const value = compute(e, node, form);
  return needsMending(e, node) ? e.call('mend', 'f32', value, e.int(node)) : value;
}

/**
 * Where float32 alone holds a large whole value, its error must not outgrow it: by cancelling, or by
 * going round a loop. The value's low word then puts it right.
 * @param {Emitter} e
 * @param {Node} node
 */
function needsMending(e, node) {
  const { op, facts, args } = node;
  if (e.hasExactWholes || !facts.whole || e.narrowing?.level(node) !== WIDE) return false;
  if (e.sums.has(node)) return false;
  if (op !== 'add' && op !== 'sub') return op === 'carried' || op === 'result';
  const [a, b] = args.map((arg) => arg.facts);
  const [low, high] = op === 'add' ? [b.lo, b.hi] : [-b.hi, -b.lo];
  return (a.hi > 0 && low < 0) || (a.lo < 0 && high > 0);
}

/**
 * @param {Emitter} e
 * @param {Node} node
 * @param {FloatForm} form
 * @returns {Op}
 */
function compute(e, node, form) {
  const { op, args } = node;
  const type = e.typeOf(form);
  if (node instanceof Parameter) return e.parameter(node, type);
  if (node instanceof Access) return load(e, node, type);
  if (node instanceof LocalAccess) return loadLocal(e, node, form);
  const made = flow(e, node, form) ?? fused(e, node, form);
  if (made) return made;

  switch (op) {
    case 'random':
      return e.resize(e.call(op, e.isJs ? 'f64' : type, ...args.map((arg) => e.int(arg))), type);
    case 'fromBits':
      return e.make('from_bits', type, [e.int(args[0])]);
    case 'fround':
      return e.form(args[0], 'single');
    case 'div':
      return divide(e, node, form);
    case 'mod':
      return floatRemainder(e, args[0], args[1], form);
  }
  const operands = args.map((arg) => e.form(arg, form));
  if (op === 'round') {
    return e.isJs ? e.make('Math.round', type, operands) : e.call(op, type, ...operands);
  }
  if (e.isJs || !op.startsWith('Math.')) return e.make(op, type, operands);
  const name = op === 'Math.pow' && args[1].facts.whole ? 'powWhole' : op.slice(5);
  return e.call(name, type, ...operands);
}

/**
 * A sum with one of its operands, a product, as one instruction.
 * @param {Emitter} e
 * @param {Node} node
 * @param {FloatForm} form
 */
function fused(e, node, form) {
  const { op, args } = node;
  if ((op !== 'add' && op !== 'sub') || !e.options.fuses) return undefined;
  const side = args.findLastIndex(
    (arg) =>
      arg.op === 'mul' &&
      !isConverted(e, arg) &&
      loopAround(arg) === loopAround(node) &&
      mayFuse(e, node, arg),
  );
  if (side < 0) return undefined;
  const operands = [...args[side].args, args[1 - side]].map((operand) => e.form(operand, form));
  const negated = side === 0 ? 2 : 0;
  if (op === 'sub') operands[negated] = e.op('neg', operands[negated]);
  return e.make('fma', e.typeOf(form), operands);
}

/** @param {Node} node */
const isSquare = ({ args }) => args[0] === args[1];

/**
 * @param {Emitter} e
 * @param {Node} sum
 * @param {Node} product
 */
function mayFuse(e, sum, product) {
  if (e.options.isPrelude || e.sums.has(sum)) return true;
  if (e.options.double) return false;
  // A product that is rounded in one place and not in another would not cancel itself.
  const { op, args } = sum;
  const mayCancel =
    args.every((arg) => arg.op === 'mul') && (op === 'sub' || !args.every(isSquare));
  return !mayCancel && e.users.get(product)?.length === 1;
}

/**
 * A quotient that is whole must be exact, even where float32 cannot hold the operands.
 * @param {Emitter} e
 * @param {Node} node
 * @param {FloatForm} form
 */
function divide(e, node, form) {
  const [a, b] = node.args;
  const isWhole = dividesWholes(node) && !a.facts.wild && !b.facts.wild;
  const isPowerOfTwo = b.isConstant && Number.isInteger(Math.log2(Math.abs(b.imm)));
  const result = e.op('div', e.form(a, form), e.form(b, form));
  if (form === 'double' || !isWhole || isPowerOfTwo || magnitude(a.facts) <= SMALL_LIMIT) {
    return result;
  }
  const nearest = e.op('nearest', result);
  const product = e.op('mul', e.make('to_int', 'i32', [nearest]), e.int(b));
  return e.select(e.test('eq', product, e.int(a)), nearest, result);
}
