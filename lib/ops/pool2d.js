import { describe } from '../api/words.js';
import { createError } from '../errors.js';
import { defineOp } from './define.js';
import { floatTypeOf } from './settings.js';
import { IMAGE_OPTIONS, imagesOf, pairOf, recordImages, windowOf } from './strided/images.js';
import { averagePool, maxPool } from './strided/pooling.js';

/**
 * @typedef {import('./strided/images.js').ImageOptions & { kind?: 'max' | 'average',
 *   size?: number | number[], ceil?: boolean, countPadding?: boolean }} Pool2dOptions
 */

/** The largest or the mean of each window of each channel. */
export const pool2d = defineOp({
  name: 'pool2d',
  arrays: ['image'],
  options: [...IMAGE_OPTIONS, 'kind', 'size', 'ceil', 'countPadding'],
  record(plan, { image }, /** @type {Pool2dOptions} */ options) {
    const { kind = 'max', size = 2, stride = size, ceil, countPadding = false } = options;
    if (kind !== 'max' && kind !== 'average') {
      throw createError('ERR_SETTING', `kind must be 'max' or 'average', not ${describe(kind)}`);
    }
    const images = imagesOf(image, options);
    const window = { ...windowOf(images, pairOf(size), { ...options, stride }), ceil };
    const results =
      kind === 'max'
        ? maxPool(images, window)
        : averagePool(images, window, countPadding, floatTypeOf(image));
    return recordImages(plan, results, image, options);
  },
});
