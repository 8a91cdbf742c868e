// Pure instructions as expressions. An i32 is held as a u32, whose arithmetic wraps everywhere.

import { createError } from '../../../core/errors.js';

/** @typedef {import('../../../ir/index.js').Instruction} Instruction */
/** @typedef {Record<string, string | undefined>} Patterns in which $n is operand n */

/** @type {Patterns} */
const ON_INTEGERS = {
  add: '$0 + $1',
  sub: '$0 - $1',
  mul: '$0 * $1',
  neg: '0u - $0',
  abs: 'magnitude($0)',
  min: 'u32(min(i32($0), i32($1)))',
  max: 'u32(max(i32($0), i32($1)))',
  quot: 'quot_s($0, $1)',
  rem: 'rem_s($0, $1)',
  quot_u: 'quot_u($0, $1)',
  rem_u: 'rem_u($0, $1)',
  mul_high_u: 'mul_high($0, $1)',
  mul_mod_u: 'mul_mod($0, $1, $2)',
  shl: '$0 << ($1 & 31u)',
  shr: 'u32(i32($0) >> ($1 & 31u))',
  shr_u: '$0 >> ($1 & 31u)',
  and: '$0 & $1',
  or: '$0 | $1',
  xor: '$0 ^ $1',
  not: '~$0',
  eq: '$0 == $1',
  ne: '$0 != $1',
  lt: 'i32($0) < i32($1)',
  le: 'i32($0) <= i32($1)',
  lt_u: '$0 < $1',
  to_float: 'opaque(f32(i32($0)))',
  to_float_u: 'from_unsigned($0)',
  from_bits: 'from_bits($0)',
};

/** @type {Patterns} */
const ON_BOOLEANS = { and: 'both($0, $1)', or: 'either($0, $1)', xor: '$0 != $1', not: '!$0' };

/**
 * Neither language has `precise`, so compilers may regroup floats, and assume that there is no NaN,
 * no infinity and only one zero.
 * @type {Patterns}
 */
const ON_FLOATS = {
  add: 'opaque($0 + $1)',
  sub: 'opaque($0 - opaque($1))',
  mul: 'opaque($0 * $1)',
  neg: 'from_bits(bits($0) ^ 0x80000000u)',
  abs: 'abs($0)',
  min: 'least($0, $1)',
  max: 'greatest($0, $1)',
  fma: 'opaque($0 * $1 + $2)',
  div: 'opaque(divide($0, $1))',
  sqrt: 'opaque(square_root($0))',
  floor: 'signed_as(floor($0), $0)',
  ceil: 'signed_as(ceil($0), $0)',
  trunc: 'signed_as(trunc($0), $0)',
  nearest: 'signed_as(round($0), $0)',
  eq: '$0 == $1',
  ne: '$0 != $1',
  lt: '$0 < $1',
  le: '$0 <= $1',
  to_int: 'to_int($0)',
  bits: 'bits($0)',
};

/** @type {Patterns} by the opcode and the operand's type */
const WITH_DOUBLES = {
  'to_float f64': 'narrow($0)',
  'to_float f32': 'widen($0)',
  'to_float i32': 'widen_whole(magnitude($0), $0 & 0x80000000u)',
  'to_float_u i32': 'widen_whole($0, 0u)',
};

/**
 * @param {Instruction[]} code
 * @param {Instruction} instruction
 */
function patternOf(code, { op, type, args }) {
  const from = code[args[0]].type;
  if (op === 'select') return 'select($2, $1, $0)';
  if (type === 'f64' || from === 'f64') return WITH_DOUBLES[`${op} ${from}`];
  if (from !== 'f32') return (from === 'bool' ? ON_BOOLEANS : ON_INTEGERS)[op];
  if (op.startsWith('Math.')) return `driver_${op.slice(5)}(${args.map((_, i) => `$${i}`)})`;
  if (type !== 'bool') return ON_FLOATS[op];
  /** @type {(test: string, value: number, i: number) => string} */
  const allowForNaN = (test, value, i) => {
    if (code[value].op === 'const' && !Number.isNaN(code[value].imm)) return test;
    return op === 'ne' ? `either(${test}, is_nan($${i}))` : `both(${test}, !is_nan($${i}))`;
  };
  return args.reduce(allowForNaN, String(ON_FLOATS[op]));
}

/**
 * @param {Instruction[]} code
 * @param {Instruction} instruction
 */
export function printOperation(code, instruction) {
  const pattern = patternOf(code, instruction);
  if (pattern === undefined) throw doubleError();
  return pattern.replace(/\$(\d)/g, (_, operand) => `v${instruction.args[operand]}`);
}

/**
 * Floats are written as their bits, since neither language has a literal for NaN or infinity.
 * @param {Instruction} instruction
 */
export function printConstant({ type, imm }) {
  if (type === 'bool') return String(Boolean(imm));
  if (type === 'i32') return `${imm >>> 0}u`;
  const words = new Uint32Array((type === 'f32' ? Float32Array : Float64Array).of(imm).buffer);
  return type === 'f32' ? `opaque(from_bits(${words[0]}u))` : `pair(${words[0]}u, ${words[1]}u)`;
}

export function doubleError() {
  const message =
    "The kernel needs doubles, which WebGL2 and WebGPU lack. Set precision: 'single' to run it there.";
  return Object.assign(createError('ERR_UNSUPPORTED', message), { lacksDoubles: true });
}
