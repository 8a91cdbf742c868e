// `%`, and rounded `/` of whole values.

import { INT_MIN, is32Bit, isInt32, isUint32, magnitude, mayBeZero } from '../graph/facts.js';
import { isNear, isNegative } from './compare.js';
import { wrap } from './forms.js';

/** @typedef {import('../graph/node.js').Node} Node */
/** @typedef {import('./emitter.js').Emitter} Emitter */
/** @typedef {import('./emitter.js').FloatForm} FloatForm */
/** @typedef {import('./emitter.js').Form} Form */
/** @typedef {import('./emitter.js').Op} Op */

/**
 * The exponent, if it is a constant power of two up to 2^32.
 * @param {Node} node
 */
function log2Of(node) {
  const exponent = node.isConstant ? Math.round(Math.log2(node.imm)) : NaN;
  return exponent >= 0 && exponent <= 32 && 2 ** exponent === node.imm ? exponent : undefined;
}

/**
 * The size of a 32-bit value, unsigned.
 * @param {Emitter} e
 * @param {Node} node
 */
const sizeOf = (e, node) => (node.facts.lo < 0 ? e.op('abs', e.int(node)) : e.int(node));

/**
 * `value`, negated where `node` is negative.
 * @param {Emitter} e
 * @param {Node} node
 * @param {Op} value
 */
const withSignOf = (e, node, value) =>
  node.facts.lo < 0 ? e.select(isNegative(e, node), e.op('neg', value), value) : value;

/**
 * Whether it is the exact product of 32-bit values. Past 2^53 a double is not.
 * @param {Emitter} e
 * @param {Node} node
 */
const isProduct = (e, { op, args, facts }) =>
  op === 'mul' &&
  args.every((arg) => is32Bit(arg.facts)) &&
  (!e.options.double || magnitude(facts) < 2 ** 53);

/**
 * @param {Form} form
 * @returns {form is FloatForm}
 */
export const isFloatForm = (form) => form === 'single' || form === 'double';

/**
 * Whether integer instructions alone give `a % b`.
 * @param {Emitter} e
 * @param {Node} a
 * @param {Node} b
 */
function hasIntegerRemainder(e, a, b) {
  if (log2Of(b) !== undefined && !a.facts.wild) return true;
  return is32Bit(b.facts) && (is32Bit(a.facts) || isProduct(e, a));
}

/**
 * @param {Emitter} e
 * @param {Node} a
 * @param {Node} b
 * @param {FloatForm} form
 */
export function floatRemainder(e, a, b, form) {
  const [type, x, y] = [e.typeOf(form), e.form(a, form), e.form(b, form)];
  if (e.isJs) return e.op('mod', x, y);
  if (log2Of(b) === undefined) return e.call('remainder', type, x, y);
  return e.call('binaryRemainder', type, x, y, e.constant(type, 1 / b.imm));
}

/**
 * @param {Emitter} e
 * @param {Node} node `a % b` of whole values
 * @param {Exclude<Form, 'bool'>} form
 * @returns {Op}
 */
export function remainder(e, node, form) {
  const [a, b] = node.args;
  const isInteger = hasIntegerRemainder(e, a, b);
  if (form === 'int' && isInteger) return integerRemainder(e, a, b);
  if (form === 'index') {
    if (is32Bit(node.facts)) return e.int(node);
    if (isInteger && isInt32({ ...node.facts, wild: false })) {
      return e.select(e.test('ne', e.int(b), 0), e.int(node), INT_MIN);
    }
    return e.select(isNear(e, e.float(node), 2 ** 31), e.int(node), INT_MIN);
  }
  if (!isInteger && e.hasExactWholes) {
    if (form === 'int') return wrap(e, e.float(node));
    return e.resize(floatRemainder(e, a, b, e.floatForm(a, b)), e.typeOf(form));
  }
  if (!isInteger) {
    // A divisor beyond 32 bits leaves a signed 32-bit dividend as it is.
    const isShort = isInt32(a.facts) || is32Bit({ ...b.facts, wild: false });
    const wide = [e.float(a), e.int(a), e.float(b), e.int(b)];
    if (form === 'int') return e.call(isShort ? 'wideRemainder' : 'widerRemainder', 'i32', ...wide);
    if (!isShort) return e.call('widerFloatRemainder', 'f32', ...wide, e.int(node));
  }

  const convert = magnitude(node.facts) < 2 ** 31 ? 'to_float' : 'to_float_u';
  const size = e.make(convert, e.typeOf(form), [withSignOf(e, a, e.int(node))]);
  let value = withSignOf(e, a, size);
  if (a.facts.minusZero) {
    const isZero = e.op('and', e.test('eq', e.form(a, form), 0), e.test('eq', e.int(a), 0));
    value = e.select(isZero, e.form(a, form), value);
  }
  if (!isInteger) {
    return e.call('checkedRemainder', 'f32', e.float(a), e.float(b), e.int(b), value);
  }
  return mayBeZero(b.facts) ? e.select(e.test('ne', e.int(b), 0), value, NaN) : value;
}

/**
 * @param {Emitter} e
 * @param {Node} a
 * @param {Node} b
 */
function integerRemainder(e, a, b) {
  const exponent = log2Of(b);
  if (exponent === undefined || a.facts.lo < 0) {
    if (isInt32(a.facts) && isInt32(b.facts)) return e.op('rem', e.int(a), e.int(b));
  }
  let size;
  if (exponent !== undefined) size = e.op('and', withSignOf(e, a, e.int(a)), (b.imm - 1) | 0);
  else if (is32Bit(a.facts)) size = e.op('rem_u', sizeOf(e, a), sizeOf(e, b));
  else size = e.op('mul_mod_u', sizeOf(e, a.args[0]), sizeOf(e, a.args[1]), sizeOf(e, b));
  return withSignOf(e, a, size);
}

/**
 * @param {Emitter} e
 * @param {Node} node what is being emitted: the rounded quotient, or the division itself
 * @param {string} rounding 'floor', 'ceil' or 'trunc'
 * @param {Node} division
 * @param {Form} form
 * @returns {Op}
 */
export function quotient(e, node, rounding, { args: [a, b] }, form) {
  const areInt32 = isInt32(a.facts) && isInt32(b.facts);
  const isInteger = areInt32 || (isUint32(a.facts) && isUint32(b.facts));
  const float = isFloatForm(form) ? form : e.hasExactWholes ? 'double' : 'single';
  const rough = () => e.op(rounding, e.op('div', e.form(a, float), e.form(b, float)));
  if (form === 'index') {
    if (is32Bit(node.facts)) return e.int(node);
    const isValid = isInteger ? e.test('ne', e.int(b), 0) : isNear(e, rough(), 2 ** 31);
    return e.select(isValid, e.int(node), INT_MIN);
  }
  if (form === 'int') {
    if (isInteger)
      return areInt32 ? signedQuotient(e, rounding, a, b) : unsignedQuotient(e, rounding, a, b);
    if (e.hasExactWholes) return wrap(e, rough());
    return e.call(`${rounding}Quotient`, 'i32', e.float(a), e.int(a), e.float(b), e.int(b));
  }
  const exact = () => e.resize(e.int(node), e.typeOf(float));
  if (isInt32(node.facts) && !node.facts.minusZero) return exact();
  if (isUint32(node.facts) && !node.facts.minusZero && float === 'single') {
    return e.make('to_float_u', e.typeOf(float), [e.int(node)]);
  }
  const value = rough();
  if (value.type === 'f64') return value;
  const zero = e.make('from_bits', 'f32', [e.op('and', e.make('bits', 'i32', [value]), INT_MIN)]);
  const signed = e.select(e.test('ne', e.int(node), 0), exact(), zero);
  return e.select(isNear(e, value), signed, value);
}

/**
 * @param {Emitter} e
 * @param {string} rounding
 * @param {Node} a
 * @param {Node} b
 */
function signedQuotient(e, rounding, a, b) {
  const isPositive = a.facts.lo >= 0 && b.facts.lo >= 0;
  const truncates = rounding === 'trunc' || (rounding === 'floor' && isPositive);
  const exponent = log2Of(b);
  if (exponent !== undefined && (rounding === 'floor' || (truncates && isPositive))) {
    return e.op('shr', e.int(a), exponent);
  }
  const truncated = e.op('quot', e.int(a), e.int(b));
  if (truncates) return truncated;
  const rest = leftOver(e, truncated, a, b);
  const zero = e.constant('i32', 0);
  // The rest has the dividend's sign, so this has the sign of the quotient's fraction.
  const fraction =
    b.facts.lo < 0 ? e.select(e.test('lt', e.int(b), 0), e.op('neg', rest), rest) : rest;
  const moves = rounding === 'floor' ? e.test('lt', fraction, 0) : e.test('lt', zero, fraction);
  return e.select(moves, e.op('add', truncated, rounding === 'floor' ? -1 : 1), truncated);
}

/**
 * @param {Emitter} e
 * @param {string} rounding
 * @param {Node} a
 * @param {Node} b
 */
function unsignedQuotient(e, rounding, a, b) {
  const truncated = e.op('quot_u', e.int(a), e.int(b));
  if (rounding !== 'ceil') return truncated;
  return e.select(
    e.test('ne', leftOver(e, truncated, a, b), 0),
    e.op('add', truncated, 1),
    truncated,
  );
}

/**
 * What truncating division leaves; 0 for a zero divisor.
 * @param {Emitter} e
 * @param {Op} truncated
 * @param {Node} a
 * @param {Node} b
 */
function leftOver(e, truncated, a, b) {
  const rest = e.op('sub', e.int(a), e.op('mul', truncated, e.int(b)));
  return mayBeZero(b.facts) ? e.select(e.test('ne', e.int(b), 0), rest, 0) : rest;
}
