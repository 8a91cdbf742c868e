// What conv2d and pool2d have in common: how images and windows are given to them.

import { describe } from '../../core/describe.js';
import { createError } from '../../core/errors.js';
import { product } from '../../core/shape.js';
import { recordView, viewOfHandle } from './record.js';
import { permute } from './view.js';
import { samePadding } from './window.js';

/** @typedef {import('../../api/plan/handle.js').Handle} Handle */
/** @typedef {import('./view.js').View} View */

/**
 * A pair is [down, across], and one number stands for both.
 * @typedef {object} ImageOptions
 * @property {'nchw' | 'nhwc'} [layout]
 * @property {number[]} [shape] of the images, outermost first
 * @property {number | number[]} [stride]
 * @property {number | number[]} [dilation]
 * @property {number | number[] | 'same' | 'valid'} [padding] or [top, left, bottom, right]
 */

export const IMAGE_OPTIONS = ['layout', 'shape', 'stride', 'dilation', 'padding'];

/** @type {(value: number | number[]) => number[]} */
export const pairOf = (value) => (Array.isArray(value) ? value : [value, value]);

/** @param {ImageOptions} options */
function hasChannelsLast({ layout = 'nchw' }) {
  if (layout === 'nchw' || layout === 'nhwc') return layout === 'nhwc';
  throw createError('ERR_SETTING', `layout must be 'nchw' or 'nhwc', not ${describe(layout)}`);
}

/**
 * @param {Handle} handle
 * @param {ImageOptions} options
 * @returns {View} [batch, channels, height, width]
 */
export function imagesOf(handle, options) {
  const view = viewOfHandle(handle, options.shape ?? handle.shape.levels.toReversed(), 'The image');
  const rank = view.dims.length;
  if (rank < 2 || rank > 4) {
    throw createError('ERR_SIZE', 'An image has two to four axes. Give flat data a `shape`.');
  }
  const axes = hasChannelsLast(options) && rank > 2 ? [-4, -1, -3, -2] : [-4, -3, -2, -1];
  const present = axes.map((axis) => Math.max(rank + axis, -1));
  return permute(view, present);
}

/**
 * @param {View} images
 * @param {number[]} size
 * @param {ImageOptions} options
 * @returns {import('./window.js').Window}
 */
export function windowOf(images, size, { stride = 1, dilation = 1, padding = 0 }) {
  const window = { size, stride: pairOf(stride), dilation: pairOf(dilation) };
  if (padding === 'same') return { ...window, ...samePadding(images.dims.slice(2), window) };
  const sides = pairOf(padding === 'valid' ? 0 : padding);
  if (sides.length !== 4) return { ...window, before: sides, after: sides };
  return { ...window, before: sides.slice(0, 2), after: sides.slice(2) };
}

/**
 * Records results in the layout of the images, with a batch joined along the outermost axis.
 * @param {import('../../api/plan/recorder.js').Recorder} plan
 * @param {View} results
 * @param {Handle} image as it was given
 * @param {ImageOptions} options
 */
export function recordImages(plan, results, image, options) {
  const isPlane = (options.shape ?? image.shape.levels).length === 2 && results.dims[1] === 1;
  if (isPlane) return recordView(plan, results, results.dims.slice(2).reverse());
  const view = hasChannelsLast(options) ? permute(results, [0, 2, 3, 1]) : results;
  return recordView(plan, view, [view.dims[3], view.dims[2], product(view.dims.slice(0, 2))]);
}
