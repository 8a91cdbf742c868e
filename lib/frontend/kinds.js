/** Whole numbers up to this size are exact in float32, and leave room for sums and multiples. */
export const SMALL_LIMIT = 2 ** 24;

/** All but huge arrays have no more elements, so that a sum of two sizes stays within 32 bits. */
export const LARGEST_SIZE = 2 ** 30 - 1;

/**
 * Whether float32 would round a number of which doubles hold every whole digit, as a timestamp.
 * @param {number} value
 */
export function losesDigits(value) {
  const size = Math.abs(value);
  return size > SMALL_LIMIT && size < 2 ** 53 && Math.fround(value) !== value;
}

/**
 * @param {number | boolean} value
 * @returns {import('./types.js').ScalarKind}
 */
export function scalarKind(value) {
  if (typeof value === 'boolean') return 'boolean';
  if ((value | 0) !== value) {
    if (value >>> 0 === value) return 'uint32';
    return Number.isSafeInteger(value) ? 'whole' : 'float';
  }
  if (value === 0) return 1 / value < 0 ? 'float' : 'small';
  if (value >= SMALL_LIMIT || value <= -SMALL_LIMIT) return 'int32';
  return value > 0 ? 'positive' : 'small';
}
