import * as coefficients from './coefficients.js';

/**
 * @typedef {object} Format
 * @property {boolean} single
 * @property {number} digits binary digits of precision
 * @property {number} exponentShift where the exponent begins in the top 32 bits
 * @property {number} bias the greatest exponent
 * @property {Record<keyof typeof coefficients.FLOAT32, number[]>} series
 */

/** @type {Format} */
export const FLOAT32 = {
  single: true,
  digits: 24,
  exponentShift: 23,
  bias: 127,
  series: coefficients.FLOAT32,
};

/** @type {Format} */
export const FLOAT64 = {
  single: false,
  digits: 53,
  exponentShift: 20,
  bias: 1023,
  series: coefficients.FLOAT64,
};

/**
 * The source of a polynomial in `x`, by Horner's rule.
 * @param {string} x
 * @param {number[]} terms the lowest power first
 */
export const horner = (x, terms) =>
  terms.map(String).reduceRight((higher, term) => `(${higher} * ${x} + ${term})`);
