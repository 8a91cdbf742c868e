import { createError } from '../core/errors.js';
import { product } from '../core/shape.js';
import { convolve } from './strided/convolution.js';
import { IMAGE_OPTIONS, imagesOf, recordImages, windowOf } from './strided/images.js';
import { viewOfHandle } from './strided/record.js';
import { defineOp } from './support/define.js';
import { recordProducts } from './support/products.js';

/**
 * @typedef {import('./strided/images.js').ImageOptions &
 *   { groups?: number, weightsShape?: number[] }} Conv2dOptions
 */

/**
 * Arrays have three axes at most, so each filter's planes follow the last filter's.
 * @param {import('../api/plan/handle.js').Handle} weights
 * @param {number} depth planes in a filter
 */
function ownShape({ shape }, depth) {
  const [width, height, planes = 1] = shape.levels;
  if (height !== undefined && Number.isInteger(planes / depth)) {
    return [planes / depth, depth, height, width];
  }
  throw createError(
    'ERR_SIZE',
    `The weights must be a stack of planes, ${depth} for each filter. Give flat data a \`weightsShape\`.`,
  );
}

/**
 * @param {import('../api/plan/handle.js').Handle} weights
 * @param {import('./strided/view.js').View} images
 * @param {Conv2dOptions} options
 */
export function filtersOf(weights, images, { groups = 1, weightsShape }) {
  const dims = weightsShape ?? ownShape(weights, images.dims[1] / groups);
  return viewOfHandle(weights, dims, 'The array of weights');
}

/** Slides filters over images, as neural networks do: the filters are not flipped. */
export const conv2d = defineOp({
  name: 'conv2d',
  arrays: ['image', 'weights', 'bias?'],
  options: [...IMAGE_OPTIONS, 'groups', 'weightsShape'],
  record(plan, { image, weights, bias }, /** @type {Conv2dOptions} */ options) {
    const { groups = 1 } = options;
    const images = imagesOf(image, options);
    const channels = images.dims[1];
    if (!Number.isInteger(groups) || groups < 1 || channels % groups !== 0) {
      throw createError('ERR_SIZE', `${channels} channels cannot be split into ${groups} groups`);
    }
    const { dims } = filtersOf(weights, images, options);
    const terms = product(dims.slice(1));
    const window = windowOf(images, dims.slice(2), options);
    const sums = { factors: [image, weights], terms, addend: bias };
    return recordProducts(plan, 'conv2d', sums, (type, pixels, taps, addend) => {
      const results = convolve(
        imagesOf(pixels, options),
        filtersOf(taps, images, options),
        addend && viewOfHandle(addend, [addend.length], 'The bias'),
        { ...window, groups, type },
      );
      return recordImages(plan, results, image, options);
    });
  },
});
