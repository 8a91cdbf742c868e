// Arrays of any rank as strides over flat data, so that transposing, slicing and broadcasting move
// nothing, and a layout such as channels-last is only a choice of strides.

import { createError } from '../../core/errors.js';
import { equal, plus, productOf, scaled, traced } from './sizes.js';

/** @typedef {import('../../frontend/index.js').ElementType} ElementType */

/**
 * Flat elements: given from outside, or the result of a formula that has not run yet.
 * @typedef {object} Data
 * @property {ElementType} type
 * @property {number} length
 * @property {boolean} isConstant whether it is the same in every run
 * @property {unknown} [given] a plain array, if some of its elements are open sizes
 * @property {import('../../engines/engine.js').NumberArray} [table] a list that is derived from open sizes
 * @property {import('./formula.js').Formula} [formula]
 */

/** @typedef {{ data: Data, dims: number[], strides: number[], offset: number }} View */

const MAX_ELEMENTS = 2 ** 31 - 1;

/** @param {number} count */
export function range(count) {
  const list = [];
  for (let i = 0; i < count; i++) list.push(i);
  return list;
}

/** @param {readonly (number | string)[]} dims */
export const formatDims = (dims) => `[${dims.join(', ')}]`;

/** @type {(a: readonly number[], b: readonly number[]) => boolean} */
export const same = (a, b) =>
  a.length === b.length &&
  a.every((value, i) => traced(value) === traced(b[i])) &&
  a.every((value, i) => equal(value, b[i]));

/** @param {number[]} dims */
export function countOf(dims) {
  let [count, isEmpty] = [1, false];
  for (const dim of dims) {
    if (!Number.isInteger(traced(dim)) || traced(dim) < 0) {
      throw createError('ERR_SIZE', `${formatDims(dims)} is not a shape`);
    }
    count = scaled(count, dim || 1);
    isEmpty ||= dim === 0;
  }
  if (traced(count) <= MAX_ELEMENTS) return isEmpty ? 0 : count;
  const message = `A shape of ${formatDims(dims)} is past the limit of ${MAX_ELEMENTS} elements`;
  throw createError('ERR_LIMIT', message);
}

/**
 * A view of all of `data`, without gaps.
 * @param {Data} data
 * @param {number[]} dims
 * @param {number[]} [order] the axes as they lie in memory, slowest first
 * @returns {View}
 */
export function dense(data, dims, order = range(dims.length)) {
  const strides = dims.map(() => 0);
  for (let i = order.length - 1, stride = 1; i >= 0; i--) {
    strides[order[i]] = stride;
    stride = scaled(stride, dims[order[i]]);
  }
  return { data, dims, strides, offset: 0 };
}

/**
 * @param {unknown} given what a kernel takes as an array
 * @param {ElementType} type
 * @param {number[]} dims
 * @param {boolean} [isConstant]
 */
export function viewOf(given, type, dims, isConstant = false) {
  return dense({ type, length: countOf(dims), isConstant, given }, dims);
}

/**
 * The axes as they lie in memory, slowest first.
 * @param {View} view
 */
export function orderOf({ dims, strides }) {
  const steps = strides.map((stride) => Math.abs(traced(stride)));
  const moving = range(dims.length).filter((axis) => traced(dims[axis]) > 1 && steps[axis] > 0);
  const sorted = moving.toSorted((a, b) => steps[b] - steps[a]);
  return dims.map((_, axis) => sorted[moving.indexOf(axis)] ?? axis);
}

/**
 * Whether a view's elements follow each other in memory.
 * @param {View} view
 * @param {number[]} [order]
 */
export function isContiguous({ data, dims, strides }, order) {
  const wanted = dense(data, dims, order).strides;
  const relevant = wanted.map((stride, axis) => (traced(dims[axis]) > 1 ? stride : strides[axis]));
  return same(strides, relevant);
}

/**
 * Whether a view is all of its data, in this order.
 * @param {View} view
 * @param {number[]} [order]
 */
export function isWhole(view, order) {
  return isContiguous(view, order) && equal(view.data.length, productOf(view.dims));
}

/**
 * @param {View} view
 * @param {number[]} axes of `view`, in their new order; -1 adds an axis of length 1
 * @returns {View}
 */
export function permute(view, axes) {
  const dims = axes.map((axis) => view.dims[axis] ?? 1);
  return { ...view, dims, strides: axes.map((axis) => view.strides[axis] ?? 0) };
}

/**
 * @param {View} view
 * @param {number} axis
 * @param {number} start
 * @param {number} count
 * @param {number} [step]
 * @returns {View}
 */
export function slice({ data, dims, strides, offset }, axis, start, count, step = 1) {
  return {
    data,
    dims: dims.with(axis, count),
    strides: strides.with(axis, traced(count) > 1 ? scaled(strides[axis], step) : strides[axis]),
    offset: plus(offset, scaled(start, strides[axis])),
  };
}

/**
 * The shape that all of `shapes` stretch to, by NumPy's rule.
 * @param {number[][]} shapes
 */
export function commonDims(shapes) {
  if (shapes.every((dims) => dims.length === 0 || same(dims, shapes[0]))) return shapes[0];
  const rank = Math.max(...shapes.map((dims) => dims.length));
  return range(rank).map((axis) => {
    const lengths = shapes.map((dims) => dims[axis + dims.length - rank] ?? 1);
    const length = lengths.find((each) => each !== 1) ?? 1;
    if (lengths.every((each) => each === 1 || equal(each, length))) return length;
    const message = `The shapes ${shapes.map(formatDims).join(' and ')} do not broadcast together`;
    throw createError('ERR_SIZE', message);
  });
}

/**
 * @param {View} view
 * @param {number[]} dims
 * @returns {View}
 */
export function broadcast(view, dims) {
  if (same(view.dims, dims)) return view;
  const added = dims.length - view.dims.length;
  if (added < 0 || view.dims.some((dim, axis) => dim !== 1 && !equal(dim, dims[axis + added]))) {
    const message = `The shape ${formatDims(view.dims)} does not broadcast to ${formatDims(dims)}`;
    throw createError('ERR_SIZE', message);
  }
  const strides = dims.map((dim, axis) =>
    equal(view.dims[axis - added], dim) ? view.strides[axis - added] : 0,
  );
  return { ...view, dims, strides };
}

/**
 * Puts a view's axes at `axis` and on, among `rank` axes.
 * @param {View} view
 * @param {number} axis
 * @param {number} rank
 */
export function placeAt(view, axis, rank) {
  const axes = range(rank).map((i) => i - axis);
  return permute(view, axes);
}

/**
 * The same cells, no longer moving along some axes: a formula then does that part of the indexing.
 * @param {View} view
 * @param {number[]} axes
 * @param {number[]} dims the formula's
 * @returns {View}
 */
export function pinned(view, axes, dims) {
  const strides = view.strides.map((stride, axis) => (axes.includes(axis) ? 0 : stride));
  return { ...view, dims, strides };
}
