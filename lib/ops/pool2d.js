import { describe } from '../core/describe.js';
import { createError } from '../core/errors.js';
import { product } from '../core/shape.js';
import { IMAGE_OPTIONS, imagesOf, pairOf, recordImages, windowOf } from './strided/images.js';
import { averagePool, maxPool, maxPoolByKeys } from './strided/pooling.js';
import { viewOf } from './strided/view.js';
import { missesData } from './strided/window.js';
import { defineOp } from './support/define.js';
import { lacksDoubles, requireDoubles } from './support/device.js';
import { bitsOf, keysOf } from './support/order.js';
import { isFloat } from './support/settings.js';
import { converted, typeOfSums } from './support/types.js';

/** @typedef {import('../api/plan/handle.js').Handle} Handle */
/** @typedef {import('../api/plan/recorder.js').Recorder} Recorder */
/** @typedef {import('./strided/view.js').View} View */
/** @typedef {import('./strided/window.js').Window} Window */

/**
 * @typedef {import('./strided/images.js').ImageOptions & { kind?: 'max' | 'average',
 *   size?: number | number[], ceil?: boolean, countPadding?: boolean }} Pool2dOptions
 */

/** @type {(plan: Recorder, image: Handle, window: Window, options: Pool2dOptions) => View} */
function largest(plan, image, window, options) {
  const images = imagesOf(image, options);
  if (!isFloat(image) && missesData(images.dims.slice(2), window)) {
    const message =
      'A window lies wholly on padding, and no integer can stand for its largest value';
    throw createError('ERR_SIZE', `${message}. Use less padding.`);
  }
  if (image.type !== 'float64' || !lacksDoubles(plan.gpu)) return maxPool(images, window);
  const bits = bitsOf(image);
  return maxPoolByKeys(images, window, viewOf(bits, bits.type, [bits.length]).data, keysOf(image));
}

/** @type {typeof largest} */
function mean(plan, image, window, options) {
  const { type } = typeOfSums(plan, { factors: [image], terms: product(window.size) });
  const used = type === 'float64' ? requireDoubles(plan.gpu, 'pool2d') : type;
  const images = imagesOf(image.type === 'float64' ? converted(plan, image, used) : image, options);
  return averagePool(images, window, Boolean(options.countPadding), used);
}

/** @type {(image: Handle, options: Pool2dOptions) => { kind: string, images: View, window: Window }} */
export function poolingOf(image, options) {
  const { kind = 'max', size = 2, stride = size, ceil } = options;
  if (kind !== 'max' && kind !== 'average') {
    throw createError('ERR_SETTING', `kind must be 'max' or 'average', not ${describe(kind)}`);
  }
  const images = imagesOf(image, options);
  const window = { ...windowOf(images, pairOf(size), { ...options, stride }), ceil };
  return { kind, images, window };
}

/** The largest or the mean of each window of each channel. */
export const pool2d = defineOp({
  name: 'pool2d',
  arrays: ['image'],
  options: [...IMAGE_OPTIONS, 'kind', 'size', 'ceil', 'countPadding'],
  record(plan, { image }, /** @type {Pool2dOptions} */ options) {
    const { kind, window } = poolingOf(image, options);
    const results = (kind === 'max' ? largest : mean)(plan, image, window, options);
    return recordImages(plan, results, image, options);
  },
});
