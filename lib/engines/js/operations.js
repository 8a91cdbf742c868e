// How each opcode is spelt in JavaScript. `i32` values are kept signed, and the printer rounds
// what is `f32`.
// Only the `js` target has `mod` (the float `%`), `wrap` (`| 0`) and the opcodes named `Math.*`.

/** @typedef {(...operands: string[]) => string} Spelling */

/** @type {(operator: string) => Spelling} */
const infix = (operator) => (a, b) => `(${a} ${operator} ${b})`;

/** @type {(name: string) => Spelling} */
export const called =
  (name) =>
  (...operands) =>
    `${name}(${operands.join(', ')})`;

/** @type {Record<string, Spelling | undefined>} */
export const SPELLINGS = {
  add: infix('+'),
  sub: infix('-'),
  mul: infix('*'),
  div: infix('/'),
  mod: infix('%'),
  neg: (a) => `(-${a})`,
  abs: called('Math.abs'),
  min: called('Math.min'),
  max: called('Math.max'),
  sqrt: called('Math.sqrt'),
  floor: called('Math.floor'),
  ceil: called('Math.ceil'),
  trunc: called('Math.trunc'),
  nearest: called('nearest'),
  and: infix('&&'),
  or: infix('||'),
  not: (a) => `(!${a})`,
  eq: infix('==='),
  ne: infix('!=='),
  lt: infix('<'),
  le: infix('<='),
  lt_u: (a, b) => `(${a} >>> 0 < ${b} >>> 0)`,
  select: (condition, a, b) => `(${condition} ? ${a} : ${b})`,
  to_float: (a) => a,
  to_float_u: (a) => `(${a} >>> 0)`,
};

/** @type {Record<string, Spelling | undefined>} where the result is an `i32` */
export const INTEGER_SPELLINGS = {
  add: (a, b) => `(${a} + ${b} | 0)`,
  sub: (a, b) => `(${a} - ${b} | 0)`,
  mul: called('Math.imul'),
  neg: (a) => `(0 - ${a} | 0)`,
  abs: (a) => `(Math.abs(${a}) | 0)`,
  quot: (a, b) => `(${a} / ${b} | 0)`,
  rem: (a, b) => `(${a} % ${b} | 0)`,
  quot_u: (a, b) => `((${a} >>> 0) / (${b} >>> 0) | 0)`,
  rem_u: (a, b) => `((${a} >>> 0) % (${b} >>> 0) | 0)`,
  mul_mod_u: (a, b, m) => `mulMod(${a} >>> 0, ${b} >>> 0, ${m} >>> 0)`,
  shl: infix('<<'),
  shr: infix('>>'),
  shr_u: (a, b) => `(${a} >>> ${b} | 0)`,
  and: infix('&'),
  or: infix('|'),
  xor: infix('^'),
  to_int: called('toInt'),
  wrap: (a) => `(${a} | 0)`,
};

/** Opcodes that give a float32 from float32 operands, with no rounding. */
export const EXACT = new Set(
  'load neg abs min max mod floor ceil trunc nearest select Math.round'.split(' '),
);

/** Functions that the spellings call. Each is included only where its name appears. */
export const HELPERS = {
  toInt: 'const toInt = (x) => (Math.abs(x) < 2147483648 ? x | 0 : -2147483648);',
  nearest: `const nearest = (x) => {
  const up = Math.round(x);
  return up - x === 0.5 && up % 2 ? up - 1 : up;
};`,
  mulMod: `const mulMod = (a, b, m) => {
  const product = a * b;
  if (product < 2 ** 53) return product % m | 0;
  return ((((a >>> 16) * b) % m) * 65536 + (a & 65535) * b) % m | 0;
};`,
  fromHalf: `const halfScales = Float64Array.from({ length: 32 }, (_, i) => 2 ** (Math.max(i, 1) - 25));
const fromHalf = (bits) => {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  let size = (exponent ? fraction + 1024 : fraction) * halfScales[exponent];
  if (exponent === 31) size = fraction ? NaN : Infinity;
  return bits & 32768 ? -size : size;
};`,
  toHalf: `const toHalf = (x) => {
  if (x !== x) return 0x7e00;
  const sign = x < 0 || 1 / x < 0 ? 32768 : 0;
  const size = Math.abs(x);
  if (size >= 65520) return sign | 0x7c00;
  const exponent = 31 - Math.clz32((size * 16384) | 1);
  const units = (size * 16777216) / (1 << exponent);
  return sign | ((exponent << 10) + (units + 2 ** 52 - 2 ** 52));
};`,
};
