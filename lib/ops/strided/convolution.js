// Convolution, with channels last: neighbouring threads make neighbouring channels of one pixel, so
// they share each input value and read the weights in order.

import { createError } from '../../core/errors.js';
import { product } from '../../core/shape.js';
import { compact, generate, map, mapAfter } from './elementwise.js';
import { nest, resultOf, times } from './formula.js';
import { inPanels, pad, reshape, wholePanels } from './movement.js';
import { isAtMost, scaled } from './sizes.js';
import { formatDims, permute, pinned, placeAt, range, same } from './view.js';
import { Sliding, channelsLast, checkWindow, windowCounts } from './window.js';

/** @typedef {import('./view.js').View} View */
/** @typedef {import('./window.js').Window} Window */

/** Enough to fill a vector. With fewer, it is better filled from a row of one channel. */
const MANY_FILTERS = 8;
/** Shorter rows leave much of their last tile of threads unused, so they are joined end to end. */
const LONG_ROW = 48;

/**
 * @param {View} input
 * @param {View} weights
 * @param {View | undefined} bias
 * @param {number} groups
 */
function checkShapes({ dims }, weights, bias, groups) {
  const [filters, depth] = weights.dims;
  const fits = dims.length >= 3 && dims.length === weights.dims.length;
  if (!fits || !Number.isInteger(filters / groups) || groups < 1 || depth * groups !== dims[1]) {
    throw createError(
      'ERR_SIZE',
      `Weights of ${formatDims(weights.dims)} in ${groups} groups do not fit an input of ` +
        `${formatDims(dims)}: they must be [filters, channels / groups, ...window]`,
    );
  }
  if (bias && !same(bias.dims, [filters])) {
    const message = `The bias has the shape ${formatDims(bias.dims)}, for ${filters} filters`;
    throw createError('ERR_SIZE', message);
  }
}

/**
 * Where many filters read each value, one copy saves them all the tests at the borders, and makes
 * each row of a window one run of memory.
 * @param {View} input
 * @param {Window} window
 */
function prepared(input, window) {
  const order = channelsLast(input.dims.length);
  const padded = pad(input, [0, 0, ...window.before], [0, 0, ...window.after], { order });
  const isReady = product(window.size) === 1 || padded.strides[1] === 1 || padded.dims[1] === 1;
  const none = window.size.map(() => 0);
  return {
    input: isReady ? padded : compact(padded, order),
    window: { ...window, before: none, after: none },
  };
}

/**
 * How the results lie in memory, and how threads share them out.
 * @param {Sliding} sliding
 * @param {boolean} isDepthwise
 */
function layoutOf({ dims, corners, open, window }, isDepthwise) {
  const axes = range(dims.length);
  if (dims[1] < MANY_FILTERS || (isDepthwise && corners.strides[1] !== 1)) {
    return { order: axes, apart: axes };
  }
  const order = channelsLast(dims.length);
  const [across, ...others] = order.slice(0, -1).reverse();
  const isPointwise = product([...window.size, ...window.stride]) === 1;
  const joinsRows =
    open.length === 0 && !isDepthwise && (isPointwise || isAtMost(dims[across], LONG_ROW - 1));
  return { order, threads: joinsRows ? [[1], [across, ...others]] : [[1], [across], others] };
}

/**
 * @param {View} images [batch, channels, ...space]
 * @param {View} weights [filters, channels / groups, ...window]
 * @param {View | undefined} bias [filters]
 * @param {Omit<Window, 'size'> & { groups: number, type?: import('./view.js').ElementType }} options
 * @returns {View} [batch, filters, ...space]
 */
export function convolve(images, weights, bias, options) {
  const { groups, type = images.data.type } = options;
  checkShapes(images, weights, bias, groups);
  const [filters, depth, ...size] = weights.dims;
  const rank = images.dims.length;
  const given = { input: images, window: { ...options, size } };
  windowCounts(images.dims.slice(2), given.window);
  const { input, window } =
    filters / groups >= MANY_FILTERS ? prepared(images, given.window) : given;
  const isPadded = groups === 1 && weights.data.isConstant;
  const sliding = new Sliding(input, window, isPadded ? wholePanels(filters) : filters);
  const { dims, corners, open } = sliding;
  const panels = inPanels(permute(weights, channelsLast(rank)));
  const isDepthwise = depth === 1 && groups === filters;
  const operands = [isDepthwise ? corners : pinned(corners, [1], dims), panels.operand(dims)];
  const loops = [...sliding.loops, { count: depth, steps: [input.strides[1]] }].map((loop, i) => {
    return { ...loop, steps: [...loop.steps, panels.strides[i]] };
  });

  /** @param {import('./formula.js').Cell} cell */
  function print(cell) {
    const filter = cell.coordinate(1);
    const group = groups === 1 || isDepthwise ? '0' : `Math.floor(${filter} / ${filters / groups})`;
    return nest(loops, (shifts) => {
      const read = cell.read(operands[0], times(group, scaled(depth, input.strides[1])), shifts[0]);
      const pixel = open.length > 0 ? `(${sliding.inside(cell)} ? ${read} : 0)` : read;
      return `value += ${pixel} * ${cell.read(operands[1], panels.start(filter), shifts[1])};`;
    });
  }

  const stages = [{ operands, print }];
  const iterations = depth * product(size);
  const layout = layoutOf(sliding, isDepthwise);
  const result = resultOf({ name: 'conv', dims, ...layout, iterations, stages }, type);
  return withBias({ ...result, dims: dims.with(1, filters) }, bias);
}

/**
 * Adds patches into an image, each where its window lay.
 * @param {View} patches [...leading axes, ...window, ...windows]
 * @param {Window} window
 * @param {number[]} space of the image
 * @param {number[]} [order] of the result's axes in memory
 */
export function overlapAdd(patches, { size, stride, dilation, before }, space, order) {
  const lead = patches.dims.length - 2 * space.length;
  const counts = patches.dims.slice(lead + space.length);
  // Without dilation, only every stride-th tap can fall on a given cell.
  const tries = size.map((taps, k) => (dilation[k] === 1 ? Math.ceil(taps / stride[k]) : taps));
  const dims = [...patches.dims.slice(0, lead), ...space];
  const result = {
    name: 'overlap',
    dims,
    order,
    type: patches.data.type,
    iterations: product(tries),
  };
  return generate(result, [patches], (at, read) => {
    const loops = space.map((_, k) => {
      const [place, step] = [`(${at[lead + k]} + ${before[k]})`, stride[k]];
      const [tap, from] =
        dilation[k] === 1
          ? [`${place} % ${step} + i${k} * ${step}`, `Math.floor(${place} / ${step}) - i${k}`]
          : [`i${k}`, `Math.floor((${place} - i${k} * ${dilation[k]}) / ${step})`];
      const lands =
        dilation[k] === 1
          ? `t${k} < ${size[k]}`
          : `j${k} * ${step} + i${k} * ${dilation[k]} === ${place}`;
      return {
        head: `for (let i${k} = 0; i${k} < ${tries[k]}; i${k}++) { const t${k} = ${tap}, j${k} = ${from};`,
        test: `${lands} && j${k} >= 0 && j${k} < ${counts[k]}`,
      };
    });
    const own = ['t', 'j'].flatMap((name) => space.map((_, k) => name + k));
    const term = `${loops.map(({ test }) => test).join(' && ')} ? ${read(patches, [...at.slice(0, lead), ...own])} : 0`;
    return `${loops.map(({ head }) => head).join(' ')} value += ${term}; ${'}'.repeat(space.length)}`;
  });
}

/**
 * A pointwise convolution makes each pixel's patch, and the patches are added up.
 * @param {View} images [batch, channels, ...space]
 * @param {View} weights [channels, filters / groups, ...window]
 * @param {View | undefined} bias [filters]
 * @param {Window & { groups: number, shape: number[] }} options with the result's spatial axes
 */
export function convolveTransposed(images, weights, bias, { groups, shape, ...window }) {
  const [batch, channels, ...space] = images.dims;
  const [rows, each, ...size] = weights.dims;
  checkWindow(space.length, window);
  const fits = rows === channels && groups >= 1 && shape.length === space.length;
  if (!fits || space.length === 0 || (bias && !same(bias.dims, [groups * each]))) {
    const message = `Weights of ${formatDims(weights.dims)} in ${groups} groups, or their bias, do not fit an input of ${formatDims(images.dims)}`;
    throw createError('ERR_SIZE', message);
  }
  const [ones, none] = [1, 0].map((value) => space.map(() => value));
  const split = reshape(weights, [groups, channels / groups, each, product(size)]);
  const filters = reshape(permute(split, [0, 3, 2, 1]), [
    groups * product(size) * each,
    channels / groups,
    ...ones,
  ]);
  const made = convolve(images, filters, undefined, {
    stride: ones,
    dilation: ones,
    before: none,
    after: none,
    groups,
  });
  const axes = range(3 + 2 * space.length);
  const patches = permute(
    reshape(made, [batch, groups, ...size, each, ...space]),
    axes.toSpliced(2 + size.length, 1).toSpliced(2, 0, 2 + size.length),
  );
  const spatial = range(space.length).map((k) => k + 3);
  const order = groups * each < MANY_FILTERS ? undefined : [0, ...spatial, 1, 2];
  const whole = overlapAdd(patches, window, shape, order);
  const biased = withBias(whole, bias && reshape(bias, [groups, each]));
  return reshape(biased, [batch, groups * each, ...shape]);
}

/** @type {(result: View, bias: View | undefined) => View} */
function withBias(result, bias) {
  if (!bias) return result;
  const terms = [result, placeAt(bias, 1, result.dims.length)];
  /** @type {import('./elementwise.js').Expression} */
  const add = (a, b) => `${a} + ${b}`;
  return mapAfter(terms, add, 0) ?? map(terms, add);
}
