// Operators that read or write where an input's values say.

import { createError } from '../../core/errors.js';
import { product } from '../../core/shape.js';
import { generate } from '../../ops/strided/elementwise.js';
import { gatherElements, reshape } from '../../ops/strided/movement.js';
import { minus, traced } from '../../ops/strided/sizes.js';
import { broadcast, formatDims, same, slice, viewOf } from '../../ops/strided/view.js';
import { invalid } from '../errors.js';
import { axisIn } from '../node.js';
import { accumulated } from './wide.js';

/** @typedef {import('../node.js').Node} Node */
/** @typedef {import('./index.js').Operator} Operator */
/** @typedef {import('../../ops/strided/view.js').View} View */

/** @type {Record<string, import('../../ops/strided/elementwise.js').Expression>} */
const COMBINE = {
  none: (_, b) => b,
  add: (a, b) => `${a} + ${b}`,
  mul: (a, b) => `${a} * ${b}`,
  max: (a, b) => `Math.max(${a}, ${b})`,
  min: (a, b) => `Math.min(${a}, ${b})`,
};

/** @type {(fits: boolean, ...views: View[]) => void} */
function requireFit(fits, ...views) {
  if (fits) return;
  const shapes = views.map(({ dims }) => formatDims(dims)).join(' and ');
  throw createError('ERR_SIZE', `The shapes ${shapes} do not fit each other`);
}

/** @param {Node} node whose indices each pick one element along an axis */
function alongAxis(node) {
  const [view, indices] = [node.input(0), node.indices(1)];
  const axis = axisIn(node.int('axis', 0), view.dims.length);
  const isInside = indices.dims.every(
    (dim, i) => i === axis || traced(minus(dim, view.dims[i])) <= 0,
  );
  requireFit(isInside && indices.dims.length === view.dims.length, view, indices);
  node.requireIndices(indices, view.dims[axis]);
  return { view, indices, axis };
}

/**
 * @param {Node} node whose indices' last axis has a position along several axes
 * @param {number} first of those axes
 */
function inTuples(node, first) {
  const [view, indices] = [node.input(0), node.indices(1)];
  const last = indices.dims.length - 1;
  const depth = indices.dims[last];
  const hasBatch = first >= 0 && same(view.dims.slice(0, first), indices.dims.slice(0, first));
  requireFit(hasBatch && first <= last && first + depth <= view.dims.length, view, indices);
  const lengths = view.dims.slice(first, first + depth);
  lengths.forEach((length, k) => node.requireIndices(slice(indices, last, k, 1), length));
  const dims = [...indices.dims.slice(0, last), ...view.dims.slice(first + depth)];
  return { view, indices, lengths, dims, last };
}

/** @type {Operator} */
export function GatherElements(node) {
  const { view, indices, axis } = alongAxis(node);
  return gatherElements(view, indices, axis);
}

/** @type {Operator} */
export function GatherND(node) {
  const first = node.int('batch_dims', 0);
  const { view, indices, lengths, dims, last } = inTuples(node, first);
  return generate({ name: 'gather', dims, type: view.data.type }, [view, indices], (at, read) => {
    const picks = lengths.map((length, k) => {
      const pick = read(indices, [...at.slice(0, last), String(k)]);
      return `${pick} < 0 ? ${pick} + ${length} : ${pick}`;
    });
    return `value = ${read(view, [...at.slice(0, first), ...picks, ...at.slice(last)])};`;
  });
}

/**
 * Kernels only gather, so the updates are first sorted by where they go. Each row of the result
 * then takes in its own, in their order.
 * @param {Node} node
 * @param {View} rows [rows, width]
 * @param {View} updates [count, width]
 * @param {(update: number) => number} rowOf
 * @param {string} reduction
 */
function scatter(node, rows, updates, rowOf, reduction) {
  const [[length], [count]] = [rows.dims, updates.dims];
  const [starts, order] = [length + 2, count].map((size) => node.table('int32', [size]));
  const places = starts.array;
  for (let i = 0; i < count; i++) places[rowOf(i) + 2]++;
  for (let row = 0; row < length; row++) places[row + 2] += places[row + 1];
  for (let i = 0; i < count; i++) order.array[places[rowOf(i) + 1]++] = i;
  /** @param {View['data']['type']} type */
  const make = (type) =>
    generate(
      { name: 'scatter', dims: rows.dims, type, iterations: Math.ceil(count / length) },
      [rows, updates, starts.view, order.view],
      ([row, column], read) =>
        `value = ${read(rows, [row, column])}; const end = ${read(starts.view, [`${row} + 1`])}; ` +
        `for (let i = ${read(starts.view, [row])}; i < end; i++) ` +
        `value = ${COMBINE[reduction]('value', read(updates, [read(order.view, ['i']), column]))};`,
    );
  return reduction === 'add' || reduction === 'mul'
    ? accumulated(node, make)
    : make(rows.data.type);
}

/** @param {Node} node */
const reductionOf = (node) => node.choice('reduction', Object.keys(COMBINE));

/** @param {View} view */
const asColumn = (view) => reshape(view, [product(view.dims), 1]);

/** @type {(index: number, length: number) => number} one that has yet to be checked, too */
const wrapped = (index, length) => ((index % length) + length) % length;

/** @type {Operator} */
export function ScatterElements(node) {
  node.requireAlike([2]);
  const { view, indices, axis } = alongAxis(node);
  const updates = node.input(2);
  requireFit(same(updates.dims, indices.dims), indices, updates);
  const picks = node.values(indices);
  /** @param {number} update */
  function rowOf(update) {
    let [row, stride, rest] = [0, 1, update];
    for (let i = view.dims.length - 1; i >= 0; stride *= view.dims[i--]) {
      row += stride * (i === axis ? wrapped(picks[update], view.dims[i]) : rest % indices.dims[i]);
      rest = Math.floor(rest / indices.dims[i]);
    }
    return row;
  }
  const result = scatter(node, asColumn(view), asColumn(updates), rowOf, reductionOf(node));
  return reshape(result, view.dims);
}

export const Scatter = ScatterElements;

/** @type {Operator} */
export function ScatterND(node) {
  node.requireAlike([2]);
  const { view, indices, lengths, dims, last } = inTuples(node, 0);
  requireFit(same(node.input(2).dims, dims), indices, node.input(2));
  const picks = node.values(indices);
  const width = product(dims.slice(last));
  /** @param {number} update */
  const rowOf = (update) =>
    lengths.reduce((row, n, k) => row * n + wrapped(picks[update * lengths.length + k], n), 0);
  const rows = reshape(view, [product(lengths), width]);
  const updates = reshape(node.input(2), [product(dims.slice(0, last)), width]);
  return reshape(scatter(node, rows, updates, rowOf, reductionOf(node)), view.dims);
}

/** @type {Operator} */
export function TensorScatter(node) {
  node.requireAlike([1]);
  const [cache, update] = [node.input(0), node.input(1)];
  const { dims, data } = cache;
  const axis = axisIn(node.int('axis', -2), dims.length);
  const [length, count] = [dims[axis], update.dims[axis]];
  requireFit(
    axis > 0 && count <= length && same(update.dims, dims.with(axis, count)),
    cache,
    update,
  );
  const zero = viewOf(Int32Array.of(0), 'int32', [], true);
  const starts = broadcast(node.optional(2) ? node.indices(2) : zero, [dims[0]]);
  const most = node.choice('mode', ['linear', 'circular']) === 'linear' ? length - count : Infinity;
  node.forbid(
    [starts],
    (start) => `${start} < 0 || ${start} > ${most}`,
    'Writing outside the cache',
  );
  return generate(
    { name: 'update', dims, type: data.type },
    [cache, update, starts],
    (at, read) =>
      `const i = (${at[axis]} + ${length} - ${read(starts, [at[0]])} % ${length}) % ${length}; ` +
      `value = i < ${count} ? ${read(update, at.with(axis, 'i'))} : ${read(cache, at)};`,
  );
}

/** @type {Operator} */
export function OneHot(node) {
  const [indices, depth] = [node.input(0), Math.trunc(node.number(1))];
  const { type, view: pair } = node.operand(2);
  const axis = axisIn(node.int('axis', -1), indices.dims.length + 1);
  if (!same(pair.dims, [2])) throw invalid('It takes two values, for off and on');
  node.types = [type];
  return generate(
    { name: 'oneHot', dims: indices.dims.toSpliced(axis, 0, depth), type: pair.data.type },
    [indices, pair],
    (at, read) =>
      `const pick = Math.trunc(${read(indices, at.toSpliced(axis, 1))}); ` +
      `value = (pick < 0 ? pick + ${depth} : pick) === ${at[axis]} ` +
      `? ${read(pair, ['1'])} : ${read(pair, ['0'])};`,
  );
}

/** @type {Operator} */
export function ReverseSequence(node) {
  const view = node.input(0);
  const { dims, data } = view;
  const [batch, time] = [node.int('batch_axis', 1), node.int('time_axis', 0)].map((axis) =>
    axisIn(axis, dims.length),
  );
  const lengths = broadcast(node.indices(1), [dims[batch]]);
  node.forbid([lengths], (n) => `${n} < 0 || ${n} > ${dims[time]}`, 'A length outside the axis');
  return generate({ name: 'reverse', dims, type: data.type }, [view, lengths], (at, read) => {
    const from = `${at[time]} < n ? n - 1 - ${at[time]} : ${at[time]}`;
    return `const n = ${read(lengths, [at[batch]])}; value = ${read(view, at.with(time, from))};`;
  });
}
