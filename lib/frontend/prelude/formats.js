/**
 * @typedef {object} Format
 * @property {number} digits binary digits of precision
 * @property {number} exponentShift where the exponent begins in the top 32 bits
 * @property {number} bias
 * @property {number} maxExponent every finite value is below 2 to this power
 */

/** @type {Format} */
export const FLOAT32 = { digits: 24, exponentShift: 23, bias: 127, maxExponent: 128 };

/** @type {Format} */
export const FLOAT64 = { digits: 53, exponentShift: 20, bias: 1023, maxExponent: 1024 };
