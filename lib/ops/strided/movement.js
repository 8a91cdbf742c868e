// Formulas that only move values about.

import { createError } from '../../core/errors.js';
import { compact, generate } from './elementwise.js';
import { carriesOn, resultOf, runsOf, sum, times } from './formula.js';
import { equal, minus, plus, productOf, scaled, traced } from './sizes.js';
import {
  broadcast,
  countOf,
  dense,
  formatDims,
  isContiguous,
  orderOf,
  permute,
  pinned,
  placeAt,
  range,
  same,
} from './view.js';

/** @typedef {import('./view.js').View} View */
/** @typedef {import('./formula.js').Stage} Stage */

const MAX_JOINED = 8;

/** How many neighbouring columns of weights lie together: a cache line, and two AVX2 vectors. */
export const PANEL = 16;

/**
 * @param {View} view
 * @param {number[]} dims
 * @returns {View}
 */
export function reshape(view, dims) {
  if (!equal(countOf(dims), productOf(view.dims))) {
    const message = `The shape ${formatDims(view.dims)} cannot become ${formatDims(dims)}`;
    throw createError('ERR_SIZE', message);
  }
  /** @param {number[]} shape */
  const long = (shape) => shape.filter((dim) => dim !== 1);
  if (same(long(view.dims), long(dims))) {
    const old = range(view.dims.length).filter((axis) => view.dims[axis] !== 1);
    const axes = dims.map((dim) => (dim === 1 ? -1 : Number(old.shift())));
    return permute(view, axes);
  }
  const strides = dims.includes(0) ? null : stridesFor(view, dims);
  if (strides) return { ...view, dims, strides };
  const { data, offset } = isContiguous(view) ? view : compact(view);
  return { ...dense(data, dims), offset };
}

/**
 * The strides that give a view another shape, if no new axis straddles a jump in memory.
 * @param {View} view
 * @param {number[]} dims
 */
function stridesFor(view, dims) {
  const moving = range(view.dims.length).filter((axis) => traced(view.dims[axis]) > 1);
  const runs = runsOf(moving.reverse(), (inner, outer) => carriesOn(view, inner, outer));
  const strides = dims.map(() => 0);
  let axis = dims.length;
  for (const run of runs) {
    const length = productOf(run.map((each) => view.dims[each]));
    let covered = 1;
    for (; traced(covered) < traced(length); covered = scaled(covered, dims[axis]))
      strides[--axis] = scaled(covered, view.strides[run[0]]);
    if (!equal(covered, length)) return null;
  }
  return strides;
}

/**
 * Where a position before or past the data takes its value from.
 * @type {Record<string, (position: string, length: number) => string>}
 */
export const BORDERS = {
  edge: (at, length) => `Math.min(Math.max(${at}, 0), ${minus(length, 1)})`,
  wrap: (at, length) => `((${at} % ${length} + ${length}) % ${length})`,
  reflect(at, length) {
    const last = minus(length, 1);
    return last === 0
      ? '0'
      : `(${last} - Math.abs(Math.abs(${at}) % ${scaled(2, last)} - ${last}))`;
  },
};

/**
 * @param {View} view
 * @param {number[]} before cells to add along each axis; a negative count takes some away
 * @param {number[]} after
 * @param {{ border?: string, fill?: View, order?: number[] }} [options] zeros by default
 */
export function pad(view, before, after, { border, fill, order = orderOf(view) } = {}) {
  const dims = view.dims.map((dim, axis) => plus(dim, plus(before[axis], after[axis])));
  const apart = range(dims.length).filter((axis) => before[axis] !== 0 || after[axis] !== 0);
  if (apart.length === 0) return view;
  const source = pinned(view, apart, dims);
  const filler = fill && broadcast(fill, dims);
  /** @type {Stage['print']} */
  function print(cell) {
    const positions = apart.map(
      (axis) => `(${sum([cell.coordinate(axis), minus(0, before[axis])])})`,
    );
    const shifts = apart.map((axis, i) => {
      const position = border ? BORDERS[border](positions[i], view.dims[axis]) : positions[i];
      return times(position, view.strides[axis]);
    });
    const value = cell.read(source, ...shifts);
    if (border) return `value = ${value};`;
    const inside = positions.map((at, i) => `${at} >= 0 && ${at} < ${view.dims[apart[i]]}`);
    return `value = ${inside.join(' && ')} ? ${value} : ${filler ? cell.read(filler) : 0};`;
  }
  const stages = [{ operands: filler ? [source, filler] : [source], print }];
  return resultOf({ name: 'pad', dims, order, apart, stages }, view.data.type);
}

/**
 * @param {View[]} views
 * @param {number} axis
 * @returns {View}
 */
export function concat(views, axis) {
  const others = views[0].dims.with(axis, 0);
  for (const { dims } of views) {
    if (dims.length === others.length && same(dims.with(axis, 0), others)) continue;
    const shapes = `${formatDims(views[0].dims)} and ${formatDims(dims)}`;
    throw createError('ERR_SIZE', `The shapes ${shapes} cannot be joined along axis ${axis}`);
  }
  const parts = views.filter(({ dims }) => dims[axis] !== 0);
  if (parts.length <= 1) return parts[0] ?? views[0];
  if (parts.length > MAX_JOINED) {
    const size = Math.ceil(parts.length / MAX_JOINED);
    const groups = range(MAX_JOINED).map((i) => parts.slice(i * size, (i + 1) * size));
    const joined = groups.filter((group) => group.length).map((group) => concat(group, axis));
    return concat(joined, axis);
  }
  const starts = [0];
  parts.forEach((part, i) => starts.push(plus(starts[i], part.dims[axis])));
  const dims = others.with(axis, starts[parts.length]);
  const operands = parts.map((part, i) => {
    return { ...part, dims, offset: minus(part.offset, scaled(starts[i], part.strides[axis])) };
  });
  /** @type {Stage['print']} */
  function print(cell) {
    const values = operands.map((view) => cell.read(view));
    const choices = values
      .slice(0, -1)
      .map((value, i) => `${cell.coordinate(axis)} < ${starts[i + 1]} ? ${value}`);
    return `value = ${[...choices, values.at(-1)].join(' : ')};`;
  }
  const largest = parts.reduce((a, b) => (traced(b.dims[axis]) > traced(a.dims[axis]) ? b : a));
  const stages = [{ operands, print }];
  const formula = { name: 'concat', dims, order: orderOf(largest), apart: [axis], stages };
  return resultOf(formula, views[0].data.type);
}

/** @type {(views: View[], axis: number) => View} joins along a new axis */
export function stack(views, axis) {
  const parts = views.map((view) => permute(view, range(view.dims.length).toSpliced(axis, 0, -1)));
  return concat(parts, axis);
}

/**
 * Picks one element along an axis for each index. Negative indices count from the end.
 * @param {View} view
 * @param {View} indices of the same rank
 * @param {number} axis
 */
export function gatherElements(view, indices, axis) {
  const result = { name: 'gather', dims: indices.dims, type: view.data.type };
  return generate(result, [view, indices], (at, read) => {
    const from = at.with(axis, `pick < 0 ? pick + ${view.dims[axis]} : pick`);
    return `const pick = ${read(indices, at)}; value = ${read(view, from)};`;
  });
}

/**
 * Picks along an axis. Negative indices count from the end, and those outside it give 0.
 * @param {View} view
 * @param {View} indices
 * @param {number} axis
 */
export function gather(view, indices, axis) {
  const length = view.dims[axis];
  const dims = view.dims.toSpliced(axis, 1, ...indices.dims);
  const strides = view.strides.toSpliced(axis, 1, ...indices.dims.map(() => 0));
  const source = { ...view, dims, strides };
  const picks = broadcast(placeAt(indices, axis, dims.length), dims);
  /** @type {Stage['print']} */
  const print = (cell) =>
    `const pick = ${cell.read(picks)}, at = pick < 0 ? pick + ${length} : pick; ` +
    `value = at >= 0 && at < ${length} ? ${cell.read(source, times('at', view.strides[axis]))} : 0;`;
  const stages = [{ operands: [source, picks], print }];
  return resultOf({ name: 'gather', dims, order: range(dims.length), stages }, view.data.type);
}

/** @type {WeakMap<View['data'], Map<string, ReturnType<typeof layOut>>>} */
const laidOut = new WeakMap();

/**
 * Lays weights out so that a product reads them in one stream: [panel, ...the other axes, column].
 * @param {View} weights with the columns along the first axis
 */
export function inPanels(weights) {
  const layouts = laidOut.get(weights.data) ?? new Map();
  const key = `${weights.dims} ${weights.strides} ${weights.offset}`;
  /** @type {ReturnType<typeof layOut>} */
  const panels = layouts.get(key) ?? layOut(weights);
  if (weights.data.isConstant) laidOut.set(weights.data, layouts.set(key, panels));
  return panels;
}

/**
 * How many columns to work out. A few more make whole panels, whose tiles are several times as fast.
 * @param {number} columns
 */
export const wholePanels = (columns) =>
  columns < 8 * PANEL ? columns : Math.ceil(columns / PANEL) * PANEL;

/** @param {View} weights */
function layOut(weights) {
  const [columns, ...rest] = weights.dims;
  const count = Math.ceil(columns / PANEL);
  const none = weights.dims.map(() => 0);
  const { data, strides, offset } = pad(weights, none, none.with(0, count * PANEL - columns));
  const panels = compact({
    data,
    dims: [count, ...rest, PANEL],
    strides: [strides[0] * PANEL, ...strides.slice(1), strides[0]],
    offset,
  });
  return {
    view: panels,
    /** Along the other axes. */
    strides: panels.strides.slice(1, -1),
    /** @param {number[]} dims of the formula that reads them */
    operand: (dims) => ({ ...panels, dims, strides: dims.map(() => 0) }),
    /** @param {string} column */
    start: (column) =>
      sum([
        times(`(${column} >> ${Math.log2(PANEL)})`, panels.strides[0]),
        `(${column} & ${PANEL - 1})`,
      ]),
  };
}
