/** Whole numbers up to this size are exact in float32, and leave room for sums and multiples. */
export const SMALL_LIMIT = 2 ** 24;

/**
 * @param {number | boolean} value
 * @returns {import('./types.js').ScalarKind}
 */
export function scalarKind(value) {
  if (typeof value === 'boolean') return 'boolean';
  if ((value | 0) !== value) return value >>> 0 === value ? 'uint32' : 'float';
  if (value === 0) return 1 / value < 0 ? 'float' : 'small';
  if (value >= SMALL_LIMIT || value <= -SMALL_LIMIT) return 'int32';
  return value > 0 ? 'positive' : 'small';
}
