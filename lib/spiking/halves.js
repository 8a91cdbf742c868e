import { createError } from '../core/errors.js';

const LARGEST_HALF = 65504;

/**
 * The bits of the nearest float16 numbers.
 * @param {Float32Array} values all finite
 */
export function toHalves(values) {
  return Uint16Array.from(values, (value) => {
    const size = Math.abs(value);
    if (size > LARGEST_HALF) {
      const message = `A weight of ${value} is too large for weights: 'float16', which ends at ${LARGEST_HALF}`;
      throw createError('ERR_SETTING', message);
    }
    const exponent = Math.max(Math.floor(Math.log2(size)), -14);
    // A mantissa that rounds up to 2048 carries into the exponent.
    return (
      (value < 0 ? 0x8000 : 0) + (exponent + 14) * 1024 + Math.round(size * 2 ** (10 - exponent))
    );
  });
}
