// The derivatives of `matmul`, `conv2d` and `pool2d`, as formulas over the same strided views.

import { product } from '../../core/shape.js';
import { filtersOf } from '../conv2d.js';
import { matricesOf } from '../matmul.js';
import { poolingOf } from '../pool2d.js';
import { convolve, convolveTransposed } from '../strided/convolution.js';
import { compact, generate, reduce } from '../strided/elementwise.js';
import { nest } from '../strided/formula.js';
import { imagesOf, windowOf } from '../strided/images.js';
import { pad, reshape } from '../strided/movement.js';
import { multiply } from '../strided/product.js';
import { recordView, viewOfHandle } from '../strided/record.js';
import { permute, range, slice } from '../strided/view.js';
import { channelsLast, windowCounts } from '../strided/window.js';

/** @typedef {import('../../api/plan/handle.js').Handle} Handle */
/** @typedef {import('../../api/plan/recorder.js').Recorder} Recorder */
/** @typedef {import('../strided/view.js').View} View */
/** @typedef {import('../strided/window.js').Window} Window */
/** @typedef {import('./rules.js').OpRule} OpRule */

/** A filter's adjoint is added up in parts, so that there are about this many threads. */
const ENOUGH_THREADS = 4096;
/** Enough filters to fill a vector. */
const MANY_FILTERS = 8;

/** @type {(plan: Recorder, view: View) => Handle} */
const recordFlat = (plan, view) => recordView(plan, view, [product(view.dims)]);

/** @type {(view: View, axes: number[]) => View} which are kept with a length of 1 */
const summed = (view, axes) =>
  axes.every((axis) => view.dims[axis] === 1)
    ? view
    : reduce([view], axes, { name: 'add', start: '0', step: (term) => `value + ${term}` });

/** @param {View} view */
const transposed = (view) =>
  permute(
    view,
    range(view.dims.length).toSpliced(-2, 2, view.dims.length - 1, view.dims.length - 2),
  );

/** @type {OpRule} */
export function matmul({ plan, arrays, options: { transposeA, transposeB }, seeds: [seed] }) {
  const [a, b] = [matricesOf(arrays.a, 'a', transposeA), matricesOf(arrays.b, 'b', transposeB)];
  const left = a.dims.length === 1 ? permute(a, [-1, 0]) : a;
  const right = b.dims.length === 1 ? permute(b, [0, -1]) : b;
  const [rows, columns] = [Number(left.dims.at(-2)), Number(right.dims.at(-1))];
  const g = viewOfHandle(seed, [seed.length / (rows * columns), rows, columns], 'The adjoint');
  /**
   * @param {View} own
   * @param {View[]} factors of its adjoint
   * @param {boolean} isTransposed as it is stored
   */
  const share = (own, factors, isTransposed) => {
    const [first, second] = isTransposed ? factors.map(transposed).reverse() : factors;
    const each = multiply(first, second, seed.type);
    return recordFlat(plan, product(own.dims) === product(each.dims) ? each : summed(each, [0]));
  };
  return {
    a: () => share(left, [g, transposed(right)], transposeA),
    b: () => share(right, [transposed(left), g], transposeB),
  };
}

/**
 * @param {Recorder} plan
 * @param {View} images [batch, channels, height, width]
 * @param {View} like a view of the array whose layout they are to have
 */
function recordLike(plan, images, like) {
  const isChannelsLast = like.dims[1] > 1 && like.strides[1] === 1;
  return recordFlat(plan, isChannelsLast ? permute(images, channelsLast(4)) : images);
}

/**
 * @param {Handle} handle an op's result, or its adjoint
 * @param {number[]} dims [batch, channels, height, width]
 * @param {{ layout?: string }} options
 */
function resultView(handle, dims, { layout }) {
  if (layout !== 'nhwc') return viewOfHandle(handle, dims, 'The result');
  return permute(
    viewOfHandle(
      handle,
      channelsLast(4).map((axis) => dims[axis]),
      'The result',
    ),
    [0, 3, 1, 2],
  );
}

/**
 * With a stride of 1, the adjoint of the images is a convolution with the filters turned round.
 * @param {View} g
 * @param {View} filters
 * @param {number[]} space
 * @param {Window & { groups: number }} window
 */
function imagesAdjoint(g, filters, space, window) {
  const { size, stride, dilation, groups } = window;
  const [before, after] = [window.before, window.after].map((sides) =>
    sides.map((side, i) => (size[i] - 1) * dilation[i] - side),
  );
  if (product(stride) > 1 || Math.min(...before, ...after) < 0) {
    return convolveTransposed(g, filters, undefined, { ...window, shape: space });
  }
  const [count, depth] = filters.dims;
  const swapped = permute(
    reshape(filters, [groups, count / groups, depth, ...size]),
    [0, 2, 1, 3, 4],
  );
  const turned = size.reduce((view, taps, i) => slice(view, 3 + i, taps - 1, taps, -1), swapped);
  const weights = reshape(turned, [groups * depth, count / groups, ...size]);
  return convolve(g, weights, undefined, { stride, dilation, before, after, groups });
}

/**
 * Each thread has one weight and some rows of the results. With many filters, neighbouring threads
 * have neighbouring filters, so they share each pixel and read the adjoint in order.
 * @param {View} g with its channels last, if there are many
 * @param {View} images
 * @param {number[]} dims of the filters
 * @param {Window & { groups: number }} window
 */
function filtersAdjoint(g, images, dims, { stride, dilation, before, after, groups }) {
  const [count, depth, ...size] = dims;
  const [batch, , height, width] = g.dims;
  const order = count >= MANY_FILTERS ? channelsLast(4) : range(4);
  const padded = compact(pad(images, [0, 0, ...before], [0, 0, ...after], { order }), order);
  const wanted = ENOUGH_THREADS / product(dims);
  /** @param {number} length @param {number} most */
  const largestDivisor = (length, most) =>
    range(length + 1).findLast((n) => n <= Math.max(most, 1) && length % n === 0) ?? 1;
  const imageParts = largestDivisor(batch, wanted);
  const rowParts = largestDivisor(height, wanted / imageParts);
  const [each, rows] = [batch / imageParts, height / rowParts];
  const result = {
    name: 'filters',
    dims: [imageParts, rowParts, ...size, depth, count],
    threads: [[5], [4, 3], [2, 1, 0]],
    type: g.data.type,
    iterations: each * rows * width,
  };
  const parts = generate(result, [g, padded], ([image, row, dy, dx, channel, filter], read) => {
    const [n, y] = [`${image} * ${each} + n`, `${row} * ${rows} + v`];
    const group = groups > 1 ? ` + Math.floor(${filter} / ${count / groups}) * ${depth}` : '';
    const pixel = [
      n,
      channel + group,
      `(${y}) * ${stride[0]} + ${dy} * ${dilation[0]}`,
      `u * ${stride[1]} + ${dx} * ${dilation[1]}`,
    ];
    const loops = Object.entries({ n: each, v: rows, u: width }).map(([counter, length]) => ({
      counter,
      count: length,
      steps: [0],
    }));
    return nest(loops, () => `value += ${read(padded, pixel)} * ${read(g, [n, filter, y, 'u'])};`);
  });
  return permute(summed(parts, [0, 1]), [5, 4, 2, 3]);
}

/** @type {OpRule} */
export function conv2d({ plan, arrays: { image, weights }, options, seeds: [seed] }) {
  const { groups = 1 } = options;
  const images = imagesOf(image, options);
  const [batch, , ...space] = images.dims;
  const filters = filtersOf(weights, images, options);
  const [count, , ...size] = filters.dims;
  const window = { ...windowOf(images, size, options), groups };
  const dims = [batch, count, ...windowCounts(space, window)];
  const given = resultView(seed, dims, options);
  const isCopied = count >= MANY_FILTERS && options.layout !== 'nhwc';
  const g = isCopied
    ? resultView(recordFlat(plan, permute(given, channelsLast(4))), dims, { layout: 'nhwc' })
    : given;
  return {
    image: () => recordLike(plan, imagesAdjoint(g, filters, space, window), images),
    weights: () => recordFlat(plan, filtersAdjoint(g, images, filters.dims, window)),
    bias: () => recordFlat(plan, summed(summed(g, [2, 3]), [0])),
  };
}

/**
 * Each window shares its adjoint equally among its cells, or among those that tie as its largest.
 * @type {OpRule}
 */
export function pool2d({ plan, arrays: { image }, options, results: [result], seeds: [seed] }) {
  const { images, window, kind } = poolingOf(image, options);
  const { size, stride, dilation, before, after } = window;
  const [batch, channels, ...space] = images.dims;
  const counts = windowCounts(space, window);
  const dims = [batch, channels, ...counts];
  const [g, best] = [seed, result].map((handle) => resultView(handle, dims, options));
  const order = channels > 1 && images.strides[1] === 1 ? channelsLast(4) : range(4);
  const like = { order, type: seed.type };

  const shares = generate(
    { ...like, name: 'shares', dims, iterations: product(size) },
    [g, best, images],
    (at, read) => {
      const cell = size.map(
        (_, k) => `(${at[2 + k]} * ${stride[k]} + k${k} * ${dilation[k]} - ${before[k]})`,
      );
      const tests = cell.map((place, k) =>
        kind === 'average' && options.countPadding
          ? `${place} < ${space[k] + after[k]}`
          : `${place} >= 0 && ${place} < ${space[k]}`,
      );
      if (kind === 'max')
        tests.push(`${read(images, [at[0], at[1], ...cell])} === ${read(best, at)}`);
      const loops = size.map((count, k) => ({ count, counter: `k${k}`, steps: [0] }));
      return `${nest(loops, () => `value += ${tests.join(' && ')} ? 1 : 0;`)} value = value > 0 ? ${read(g, at)} / value : 0;`;
    },
  );

  // Without dilation, only every stride-th tap can fall on a given cell.
  const tries = size.map((taps, k) => (dilation[k] === 1 ? Math.ceil(taps / stride[k]) : taps));
  const spread = { ...like, name: 'unpool', dims: images.dims, iterations: product(tries) };
  const adjoint = generate(spread, [shares, best, images], (at, read) => {
    const starts = space.map(
      (_, k) =>
        `(${at[2 + k]} + ${before[k]} - k${k} * ${dilation[k] === 1 ? stride[k] : dilation[k]})`,
    );
    const from = starts.map((start, k) => `Math.floor(${start} / ${stride[k]})`);
    const tests = from.map((place, k) => {
      const lands =
        dilation[k] === 1
          ? `${at[2 + k]} + ${before[k]} - ${place} * ${stride[k]} < ${size[k]}`
          : `${place} * ${stride[k]} === ${starts[k]}`;
      return `${lands} && ${starts[k]} >= 0 && ${place} < ${counts[k]}`;
    });
    const own = [at[0], at[1], ...from];
    if (kind === 'max') tests.push(`${read(images, at)} === ${read(best, own)}`);
    const loops = tries.map((count, k) => ({ count, counter: `k${k}`, steps: [0] }));
    return nest(loops, () => `value += ${tests.join(' && ')} ? ${read(shares, own)} : 0;`);
  });
  return { image: () => recordLike(plan, adjoint, images) };
}
