// Pieces of kernel source that several operators use. Each takes terms that need no brackets.

/** @typedef {import('../../ops/strided/elementwise.js').Expression} Expression */

/** @type {(name: string, value: string, body: Expression) => string} names a value, for `body` */
export const bind = (name, value, body) => `((${name}) => ${body(name)})(${value})`;

/** @type {Expression} */
export const clamp = (x, low, high) => `Math.min(Math.max(${x}, ${low}), ${high})`;

/** @type {Expression} */
export const roundToEven = (x) =>
  `(Math.abs(${x} - Math.trunc(${x})) === 0.5 ? 2 * Math.round(${x} * 0.5) : Math.round(${x}))`;

/** @type {Expression} */
export const softplus = (x) => `Math.max(${x}, 0) + Math.log1p(Math.exp(-Math.abs(${x})))`;

/** @type {(x: string, coefficients: number[]) => string} lowest power first */
const polynomial = (x, coefficients) =>
  coefficients.map(String).reduceRight((rest, each) => `(${each} + ${x} * ${rest})`);

const ERF_SERIES = [1, -3, 10, -42, 216, -1320].map((divisor) => 2 / Math.sqrt(Math.PI) / divisor);
/** Abramowitz and Stegun's 7.1.26, whose error of 1.5e-7 is not small beside the result near 0. */
const ERF_TAIL = [0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429];

/** @type {Expression} as exact as float32 */
export function erf(x) {
  const near = bind('s', `${x} * ${x}`, (s) => `${x} * ${polynomial(s, ERF_SERIES)}`);
  const far = bind(
    't',
    `1 / (1 + 0.3275911 * Math.abs(${x}))`,
    (t) => `1 - ${t} * ${polynomial(t, ERF_TAIL)} * Math.exp(-${x} * ${x})`,
  );
  return `(Math.abs(${x}) < 0.5 ? ${near} : ${bind('e', far, (e) => `${x} < 0 ? -${e} : ${e}`)})`;
}

/** @type {Record<string, Expression>} those that a recurrent layer may name */
export const ACTIVATIONS = {
  Relu: (x) => `Math.max(${x}, 0)`,
  Sigmoid: (x) => `(1 / (1 + Math.exp(-${x})))`,
  Tanh: (x) => `Math.tanh(${x})`,
};

/** @type {Partial<Record<import('../tensor.js').TensorType, number[]>>} */
const RANGES = {
  bool: [0, 1],
  uint8: [0, 255],
  int8: [-128, 127],
  uint16: [0, 65535],
  int16: [-32768, 32767],
  uint32: [0, 2 ** 32 - 1],
  int32: [-(2 ** 31), 2 ** 31 - 1],
  int64: [-(2 ** 31), 2 ** 31 - 1],
};

/** @param {import('../tensor.js').TensorType} type */
export const rangeOf = (type) => RANGES[type] ?? [-Infinity, Infinity];
