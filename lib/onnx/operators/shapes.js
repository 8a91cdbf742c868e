// Operators that rearrange values. Most only make another view of the same data.

import { product } from '../../core/shape.js';
import { generate, map } from '../../ops/strided/elementwise.js';
import { literal } from '../../ops/strided/formula.js';
import { BORDERS, concat, gather, pad, reshape } from '../../ops/strided/movement.js';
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
import { FEW, elementsOf, isKnown } from '../known.js';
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
  const dims = node.numbers(0);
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
  return viewOf(Int32Array.from(part), 'int32', [part.length]);
}

/** @type {Operator} */
export function Reshape(node) {
  const view = node.input(0);
  const keepsZeros = node.int('allowzero', 0);
  const dims = node
    .requiredInts('shape', 1)
    .map((dim, axis) => (dim === 0 && !keepsZeros ? view.dims[axis] : dim));
  const open = dims.indexOf(-1);
  if (open < 0) return reshape(view, dims);
  const length = product(view.dims) / countOf(dims.with(open, 1));
  if (Number.isInteger(length)) return reshape(view, dims.with(open, length));
  throw invalid(`The shape ${formatDims(view.dims)} cannot become ${formatDims(dims)}`);
}

/** @type {Operator} */
export function Flatten(node) {
  const view = node.input(0);
  const given = node.int('axis', 1);
  const axis = given === view.dims.length ? given : axisIn(given, view.dims.length);
  return reshape(view, [product(view.dims.slice(0, axis)), product(view.dims.slice(axis))]);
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
  const given = node.requiredInts('axes', 1);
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

/** @type {Operator} */
export function Slice(node) {
  let view = node.input(0);
  const [starts, ends] = [node.requiredInts('starts', 1), node.requiredInts('ends', 2)];
  const axes = axesIn(node.ints('axes', 3) ?? range(starts.length), view.dims.length);
  const steps = node.ints('steps', 4) ?? axes.map(() => 1);
  if ([starts, ends, steps].some((list) => list.length !== axes.length) || steps.includes(0)) {
    throw invalid('Each axis needs a start, an end, and a step other than 0');
  }
  for (const [i, axis] of axes.entries()) {
    const length = view.dims[axis];
    const [start, end] = [starts[i], ends[i]].map((at) => (at < 0 ? at + length : at));
    const back = steps[i] < 0 ? 1 : 0;
    const first = clamp(start, 0, length - back);
    const count = Math.ceil((clamp(end, -back, length - back) - first) / steps[i]);
    view = slice(view, axis, first, Math.max(count, 0), steps[i]);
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
  const isShape = (view) => isKnown(view) && view.dims.length === 1 && view.dims[0] <= FEW;
  if (type !== 'int32' || views.length > FEW || !views.every(isShape)) return concat(views, axis);
  const joined = Int32Array.from(views.flatMap((view) => [...elementsOf(view)]));
  const result = viewOf(joined, type, [joined.length]);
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
  const one = slice(view, axis, (node.number(1) + length) % length, 1);
  return reshape(one, view.dims.toSpliced(axis, 1, ...indices.dims));
}

/** @type {Operator} */
export function Pad(node) {
  const view = node.input(0);
  const all = range(view.dims.length);
  const pads = node.requiredInts('pads', 1);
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
  const [front, back] = [before, after].map((side) => side.map((count) => Math.max(count, 0)));
  const kept = all.reduce((part, axis) => {
    const start = front[axis] - before[axis];
    const count = view.dims[axis] - start - (back[axis] - after[axis]);
    if (count < 1 && view.dims[axis] + before[axis] + after[axis] !== 0) {
      throw invalid(`There is nothing to pad axis ${axis} with`);
    }
    return slice(part, axis, start, Math.max(count, 0));
  }, view);
  return pad(kept, front, back, { border });
}

/** @type {Operator} */
export function Size(node) {
  node.types = ['int64'];
  return viewOf(Int32Array.of(countOf(node.input(0).dims)), 'int32', []);
}

/** @type {Operator} */
export function Expand(node) {
  const [view, wanted] = [node.input(0), node.numbers(1)];
  countOf(wanted);
  const dims = commonDims([view.dims, wanted]);
  countOf(dims);
  return broadcast(view, dims);
}

/** @type {Operator} */
export function Tile(node) {
  const [view, repeats] = [node.input(0), node.numbers(1)];
  if (repeats.length !== view.dims.length) throw invalid('It needs a count for each axis');
  countOf(repeats);
  const dims = view.dims.flatMap((dim, axis) => [repeats[axis], dim]);
  const strides = view.strides.flatMap((stride) => [0, stride]);
  const tiled = view.dims.map((dim, axis) => dim * repeats[axis]);
  return reshape({ ...view, dims, strides }, tiled);
}

/** @type {Operator} */
export function Split(node) {
  const view = node.input(0);
  const axis = axisIn(node.int('axis', 0), view.dims.length);
  const [length, count] = [view.dims[axis], node.outputCount];
  const each = Math.ceil(length / count);
  const even = range(count).map((i) => clamp(length - i * each, 0, each));
  const lengths = node.ints('split', 1) ?? even;
  const fits = lengths.length === count && node.int('num_outputs', count) === count;
  if (!fits || lengths.some((part) => part < 0) || lengths.reduce((a, b) => a + b, 0) !== length) {
    throw invalid(`An axis of ${length} does not split into ${count} as ${formatDims(lengths)}`);
  }
  let start = 0;
  return lengths.map((part) => slice(view, axis, (start += part) - part, part));
}

/** @type {Operator} */
export function Range(node) {
  node.requireAlike([1, 2]);
  const [start, limit, delta] = [0, 1, 2].map((i) => node.number(i));
  if (delta === 0) throw invalid('Its step is 0');
  const dims = [Math.max(Math.ceil((limit - start) / delta), 0)];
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
  const k = literal(clamp(node.number(1, 0), -Number(dims.at(-2)), Number(dims.at(-1))));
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
  return reshape(blocks, [batch, depth, height * side, width * side]);
}

/** @type {Operator} */
export function SpaceToDepth(node) {
  const { view, side, batch, channels, height, width } = blocksOf(node);
  const blocks = reshape(view, [batch, channels, height / side, side, width / side, side]);
  const dims = [batch, channels * side ** 2, height / side, width / side];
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
