// Operators that rearrange values. Most only make another view of the same data.

import { generate, map } from '../../ops/strided/elementwise.js';
import { literal } from '../../ops/strided/formula.js';
import { BORDERS, concat, gather, pad, reshape } from '../../ops/strided/movement.js';
import {
  derive,
  equal,
  isAtMost,
  minus,
  over,
  plus,
  productOf,
  scaled,
  traced,
} from '../../ops/strided/sizes.js';
import {
  broadcast,
  commonDims,
  countOf,
  formatDims,
  permute,
  range,
  slice,
  viewOf,
} from '../../ops/strided/view.js';
import { checkNarrow, clamped, constantOf, readTensor } from '../constants.js';
import { invalid, unsupported } from '../errors.js';
import { FEW, elementsOf, isKnown, knownView } from '../known.js';
import { axesIn, axisIn } from '../node.js';
import { TYPES, typeByCode } from '../tensor.js';

/** @typedef {import('./index.js').Operator} Operator */
/** @typedef {import('../../ops/strided/view.js').View} View */

/** @param {number} value */
const scalar = (value) => viewOf(Float32Array.of(value), 'float32', [], true);

/** @type {(value: number, low: number, high: number) => number} */
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @type {Operator} */
export const Identity = (node) => node.input(0);

/** @type {Operator} */
export function Dropout(node) {
  const { type, view } = node.operand(0);
  const isTraining = node.optional(2) ? node.numbers(2)[0] !== 0 : !node.int('is_test', 1);
  const [ratio, fixedRatio] = [node.optional(1), node.float('ratio', 0.5)];
  if (isTraining && (ratio ? node.numbers(1)[0] : fixedRatio) !== 0) {
    throw unsupported('Training mode');
  }
  node.ignore('seed');
  node.types = [type, node.opset >= 10 ? 'bool' : type];
  const kept = map([scalar(1)], (one) => one, { type: TYPES[node.types[1]].element });
  return [view, broadcast(kept, view.dims)];
}

/** @type {Operator} */
export function ConstantOfShape(node) {
  const dims = node.sizes(0);
  countOf(dims);
  const tensor = node.attribute('value', 'tensor')?.tensor;
  const { type, view } = tensor ? constantOf(readTensor(tensor)) : { view: scalar(0) };
  node.types = [type ?? 'float32'];
  return broadcast(reshape(view, []), dims);
}

/** @type {Operator} */
export function Shape(node) {
  const { dims } = node.input(0);
  const part = dims.slice(node.int('start', 0), node.int('end', dims.length));
  node.types = ['int64'];
  return knownView(part, 'int32', [part.length]);
}

/** @type {Operator} */
export function Reshape(node) {
  const view = node.input(0);
  const keepsZeros = node.int('allowzero', 0);
  const dims = node
    .requiredLengths('shape', 1)
    .map((dim, axis) => (dim === 0 && !keepsZeros ? view.dims[axis] : dim));
  const open = dims.indexOf(-1);
  if (open < 0) return reshape(view, dims);
  const length = over(productOf(view.dims), countOf(dims.with(open, 1)));
  if (Number.isInteger(traced(length))) return reshape(view, dims.with(open, length));
  throw invalid(`The shape ${formatDims(view.dims)} cannot become ${formatDims(dims)}`);
}

/** @type {Operator} */
export function Flatten(node) {
  const view = node.input(0);
  const given = node.int('axis', 1);
  const axis = given === view.dims.length ? given : axisIn(given, view.dims.length);
  return reshape(view, [view.dims.slice(0, axis), view.dims.slice(axis)].map(productOf));
}

/** @type {Operator} */
export function Squeeze(node) {
  const view = node.input(0);
  const all = range(view.dims.length);
  const given = node.ints('axes', 1);
  const axes = given?.length ? axesIn(given, all.length) : all.filter((i) => view.dims[i] === 1);
  const dims = view.dims.filter((_, axis) => !axes.includes(axis));
  return reshape(view, dims);
}

/** @type {Operator} */
export function Unsqueeze(node) {
  const view = node.input(0);
  const given = node.requiredLengths('axes', 1).map(Number);
  const rank = view.dims.length + given.length;
  const added = axesIn(given, rank);
  let next = 0;
  const axes = range(rank).map((axis) => (added.includes(axis) ? -1 : next++));
  return permute(view, axes);
}

/** @type {Operator} */
export function Transpose(node) {
  const view = node.input(0);
  const rank = view.dims.length;
  const axes = axesIn(node.ints('perm') ?? range(rank).reverse(), rank);
  if (axes.length === rank) return permute(view, axes);
  throw invalid(`"perm" must name all ${rank} axes`);
}

/** @type {(at: number, length: number, step: number, isEnd: boolean) => number} */
function boundOf(at, length, step, isEnd) {
  const back = step < 0 ? 1 : 0;
  return clamp(at < 0 ? at + length : at, isEnd ? -back : 0, length - back) + 0;
}

/** @type {(first: number, end: number, step: number) => number} */
const countSteps = (first, end, step) => Math.max(Math.ceil((end - first) / step), 0);

/** @type {Operator} */
export function Slice(node) {
  let view = node.input(0);
  const [starts, ends] = [node.requiredLengths('starts', 1), node.requiredLengths('ends', 2)];
  const axes = axesIn(node.ints('axes', 3) ?? range(starts.length), view.dims.length);
  const steps = node.ints('steps', 4) ?? axes.map(() => 1);
  if ([starts, ends, steps].some((list) => list.length !== axes.length) || steps.includes(0)) {
    throw invalid('Each axis needs a start, an end, and a step other than 0');
  }
  for (const [i, axis] of axes.entries()) {
    const first = derive(boundOf, starts[i], view.dims[axis], steps[i], false);
    const end = derive(boundOf, ends[i], view.dims[axis], steps[i], true);
    view = slice(view, axis, first, derive(countSteps, first, end, steps[i]), steps[i]);
  }
  return view;
}

/** @type {Operator} */
export function Concat(node) {
  const inputs = range(node.inputCount);
  node.requireAlike(inputs);
  const views = inputs.map((i) => node.input(i));
  const axis = axisIn(node.int('axis', 1), views[0].dims.length);
  const { type } = views[0].data;
  /** @param {View} view */
  const isShape = (view) => isKnown(view) && view.dims.length === 1 && isAtMost(view.dims[0], FEW);
  if (type !== 'int32' || views.length > FEW || !views.every(isShape)) return concat(views, axis);
  const joined = views.flatMap((view) => [...elementsOf(view)]);
  const result = knownView(joined, type, [joined.length]);
  if (views.some(({ data }) => clamped.has(data))) clamped.add(result.data);
  return result;
}

/** @type {Operator} */
export function Gather(node) {
  const [view, indices] = [node.input(0), node.indices(1)];
  const axis = axisIn(node.int('axis', 0), view.dims.length);
  const length = view.dims[axis];
  node.requireIndices(indices, length);
  if (!isKnown(indices) || countOf(indices.dims) !== 1) return gather(view, indices, axis);
  const index = node.size(1);
  const one = slice(view, axis, traced(index) < 0 ? plus(index, length) : index, 1);
  return reshape(one, view.dims.toSpliced(axis, 1, ...indices.dims));
}

/** @type {Operator} */
export function Pad(node) {
  const view = node.input(0);
  const all = range(view.dims.length);
  const pads = node.requiredLengths('pads', 1);
  const axes = axesIn(node.ints('axes', 3) ?? all, all.length);
  if (pads.length !== 2 * axes.length) throw invalid(`"pads" must have ${2 * axes.length} values`);
  const [before, after] = [0, axes.length].map((side) =>
    all.map((axis) => (axes.includes(axis) ? pads[side + axes.indexOf(axis)] : 0)),
  );
  const border = node.string('mode', 'constant');
  node.requireAlike([2]);
  // Beside a float, a zero included, large integers would be rounded.
  const filler =
    node.optional(2) ??
    (node.attribute('value') &&
      map([scalar(node.float('value', 0))], (x) => x, { type: view.data.type }));
  if (border === 'constant')
    return pad(view, before, after, { fill: filler && reshape(filler, []) });
  if (!Object.hasOwn(BORDERS, border)) throw invalid('"mode" is not one that ONNX defines');
  // Borders repeat what is left once the negative pads have been taken away.
  const [front, back] = [before, after].map((side) =>
    side.map((count) => derive(Math.max, count, 0)),
  );
  const kept = all.reduce((part, axis) => {
    const start = minus(front[axis], before[axis]);
    const count = minus(minus(view.dims[axis], start), minus(back[axis], after[axis]));
    if (traced(count) < 1 && view.dims[axis] + before[axis] + after[axis] !== 0) {
      throw invalid(`There is nothing to pad axis ${axis} with`);
    }
    return slice(part, axis, start, traced(count) < 0 ? 0 : count);
  }, view);
  return pad(kept, front, back, { border });
}

/** @type {Operator} */
export function Size(node) {
  node.types = ['int64'];
  return knownView([countOf(node.input(0).dims)], 'int32', []);
}

/** @type {Operator} */
export function Expand(node) {
  const [view, wanted] = [node.input(0), node.sizes(1)];
  countOf(wanted);
  const dims = commonDims([view.dims, wanted]);
  countOf(dims);
  return broadcast(view, dims);
}

/** @type {Operator} */
export function Tile(node) {
  const [view, repeats] = [node.input(0), node.sizes(1)];
  if (repeats.length !== view.dims.length) throw invalid('It needs a count for each axis');
  countOf(repeats);
  const dims = view.dims.flatMap((dim, axis) => [repeats[axis], dim]);
  const strides = view.strides.flatMap((stride) => [0, stride]);
  const tiled = view.dims.map((dim, axis) => scaled(dim, repeats[axis]));
  return reshape({ ...view, dims, strides }, tiled);
}

/** @type {(length: number, count: number, i: number) => number} */
function evenPart(length, count, i) {
  const each = Math.ceil(length / count);
  return clamp(length - i * each, 0, each);
}

/** @type {Operator} */
export function Split(node) {
  const view = node.input(0);
  const axis = axisIn(node.int('axis', 0), view.dims.length);
  const [length, count] = [view.dims[axis], node.outputCount];
  const lengths =
    node.lengths('split', 1) ?? range(count).map((i) => derive(evenPart, length, count, i));
  const fits = lengths.length === count && node.int('num_outputs', count) === count;
  if (
    !fits ||
    lengths.some((part) => traced(part) < 0) ||
    !equal(lengths.reduce(plus, 0), length)
  ) {
    throw invalid(`An axis of ${length} does not split into ${count} as ${formatDims(lengths)}`);
  }
  const starts = [0];
  for (const [i, part] of lengths.entries()) starts.push(plus(starts[i], part));
  return lengths.map((part, i) => slice(view, axis, starts[i], part));
}

/** @type {Operator} */
export function Range(node) {
  node.requireAlike([1, 2]);
  const [start, limit, delta] = [0, 1, 2].map((i) => node.size(i));
  if (delta === 0) throw invalid('Its step is 0');
  const dims = [derive(countSteps, start, limit, delta)];
  const [first, last, step] = [0, 1, 2].map((i) => node.input(i));
  checkNarrow(last.data);
  return generate(
    { name: 'range', dims, type: first.data.type },
    [first, step],
    ([i], read) => `value = ${read(first, [])} + ${i} * ${read(step, [])};`,
  );
}

/** @type {Operator} */
export function Trilu(node) {
  const view = node.input(0);
  const { dims, data } = view;
  if (dims.length < 2) throw invalid('It takes matrices');
  const [rows, columns] = dims.slice(-2);
  const k = literal(derive(clamp, node.optional(1) ? node.size(1) : 0, minus(0, rows), columns));
  const side = node.int('upper', 1) ? '>=' : '<=';
  return generate(
    { name: 'triangle', dims, type: data.type },
    [view],
    (at, read) => `value = ${at.at(-1)} - ${at.at(-2)} ${side} ${k} ? ${read(view, at)} : 0;`,
  );
}

/** @type {Operator} */
export function EyeLike(node) {
  const { type: own, view } = node.operand(0);
  if (view.dims.length !== 2) throw invalid('It takes a matrix');
  const type = typeByCode(node.int('dtype', TYPES[own].code), 'The result');
  const k = literal(node.int('k', 0));
  node.types = [type];
  const result = { name: 'eye', dims: view.dims, type: TYPES[type].element };
  return generate(result, [], ([row, column]) => `value = ${column} - ${row} === ${k} ? 1 : 0;`);
}

/** @param {import('../node.js').Node} node */
function blocksOf(node) {
  const [view, side] = [node.input(0), node.int('blocksize')];
  if (view.dims.length !== 4 || side < 1)
    throw invalid('It takes images, and a size of at least 1');
  const [batch, channels, height, width] = view.dims;
  return { view, side, batch, channels, height, width };
}

/** @type {Operator} */
export function DepthToSpace(node) {
  const { view, side, batch, channels, height, width } = blocksOf(node);
  const depth = channels / side ** 2;
  const blocks =
    node.choice('mode', ['DCR', 'CRD']) === 'DCR'
      ? permute(reshape(view, [batch, side, side, depth, height, width]), [0, 3, 4, 1, 5, 2])
      : permute(reshape(view, [batch, depth, side, side, height, width]), [0, 1, 4, 2, 5, 3]);
  return reshape(blocks, [batch, depth, scaled(height, side), scaled(width, side)]);
}

/** @type {Operator} */
export function SpaceToDepth(node) {
  const { view, side, batch, channels, height, width } = blocksOf(node);
  const [rows, columns] = [over(height, side), over(width, side)];
  const blocks = reshape(view, [batch, channels, rows, side, columns, side]);
  const dims = [batch, channels * side ** 2, rows, columns];
  return reshape(permute(blocks, [0, 3, 5, 1, 2, 4]), dims);
}

/** @type {Operator} */
export function CenterCropPad(node) {
  const [view, shape] = [node.input(0), node.numbers(1)];
  const axes = axesIn(node.ints('axes') ?? range(view.dims.length), view.dims.length);
  if (shape.length !== axes.length) throw invalid('It needs a length for each axis');
  const added = view.dims.map((dim, axis) => (shape[axes.indexOf(axis)] ?? dim) - dim);
  const before = added.map((cells) => Math.trunc(cells / 2) || 0);
  const after = added.map((cells, axis) => cells - before[axis]);
  return pad(view, before, after);
}

/** @type {Operator} Every value here is a tensor, so an optional one is there if it is given. */
export function OptionalHasElement(node) {
  node.types = ['bool'];
  return viewOf(Uint8Array.of(node.optional(0) ? 1 : 0), 'uint8', []);
}

export const OptionalGetElement = Identity;
