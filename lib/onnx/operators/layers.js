// Operators in which each result draws on many values.

import { product } from '../../core/shape.js';
import { convolve } from '../../ops/strided/convolution.js';
import { map, reduce } from '../../ops/strided/elementwise.js';
import { literal, resultOf, times } from '../../ops/strided/formula.js';
import { averagePool, maxPool, maxPoolIndices } from '../../ops/strided/pooling.js';
import { multiply } from '../../ops/strided/product.js';
import {
  broadcast,
  formatDims,
  orderOf,
  permute,
  placeAt,
  range,
  same,
} from '../../ops/strided/view.js';
import { samePadding } from '../../ops/strided/window.js';
import { invalid, unsupported } from '../errors.js';
import { axesIn, axisIn } from '../node.js';
import { requireNarrow } from './wide.js';

/** @typedef {import('../node.js').Node} Node */
/** @typedef {import('./index.js').Operator} Operator */
/** @typedef {import('../../ops/strided/view.js').View} View */

/** @type {WeakMap<View, Parameters<typeof convolve>>} what each convolution was made from */
const convolutions = new WeakMap();

/**
 * @param {Node} node
 * @param {number[]} size
 * @param {boolean} ceil
 * @returns {import('../../ops/strided/window.js').Window}
 */
function windowOf(node, size, ceil) {
  const space = node.input(0).dims.slice(2);
  const ones = space.map(() => 1);
  const window = {
    size,
    stride: node.ints('strides') ?? ones,
    dilation: node.ints('dilations') ?? ones,
  };
  const mode = node.string('auto_pad', 'NOTSET') || 'NOTSET';
  const given = node.ints('pads');
  const pads = (mode === 'NOTSET' && given) || automaticPads(mode, space, window);
  if (given?.some(Boolean) && !same(given, pads)) throw invalid('"pads" contradicts "auto_pad"');
  return {
    ...window,
    before: pads.slice(0, space.length),
    after: pads.slice(space.length),
    ceil: ceil && !mode.startsWith('SAME'),
  };
}

/**
 * @param {string} mode
 * @param {Parameters<typeof samePadding>} given
 */
function automaticPads(mode, ...given) {
  const { before, after } = samePadding(...given);
  if (mode === 'SAME_UPPER') return [...before, ...after];
  if (mode === 'SAME_LOWER') return [...after, ...before];
  if (mode === 'NOTSET' || mode === 'VALID') return [...before, ...after].fill(0);
  throw invalid('"auto_pad" is not one that ONNX defines');
}

/** @param {Node} node */
const poolWindowOf = (node) =>
  windowOf(node, node.requiredInts('kernel_shape'), node.int('ceil_mode', 0) !== 0);

/** @param {Parameters<typeof convolve>} parts */
function recordedConvolution(...parts) {
  const result = convolve(...parts);
  convolutions.set(result, parts);
  return result;
}

/** @type {Operator} */
export function Conv(node) {
  node.requireAlike([1, 2]);
  const weights = node.input(1);
  const size = weights.dims.slice(2);
  if (!same(node.ints('kernel_shape') ?? size, size)) {
    throw invalid(`"kernel_shape" is not the weights' ${formatDims(size)}`);
  }
  const options = { ...windowOf(node, size, false), groups: node.int('group', 1) };
  return recordedConvolution(node.floats(), weights, node.optional(2), options);
}

/** @type {Operator} */
export function BatchNormalization(node) {
  const isTraining = node.int('training_mode', 0) || !node.int('is_test', 1) || node.wantsOutput(1);
  if (isTraining) throw unsupported('Training mode');
  node.ignore('momentum');
  const [view, { isSole }] = [node.floats(), node.operand(0)];
  const [scale, bias, mean, variance] = [1, 2, 3, 4].map((i) => node.input(i));
  const rank = view.dims.length;
  const expected = node.int('spatial', 1) ? [view.dims[1] ?? 1] : view.dims.slice(1);
  if (![scale, bias, mean, variance].every(({ dims }) => same(dims, expected))) {
    throw invalid(`The scale, bias, mean and variance must each be ${formatDims(expected)}`);
  }
  const epsilon = literal(node.float('epsilon', 1e-5));
  /** @type {import('../../ops/strided/elementwise.js').Expression} */
  const normalise = (x, f, s) => `${x} * ${f} + ${s}`;
  const isConstant = [scale, bias, mean, variance].every(({ data }) => data.isConstant);
  const parts = isSole && isConstant && expected.length === 1 ? convolutions.get(view) : undefined;
  const [, weights, oldBias] = parts ?? [];
  const { factor, shift, scaled } = node.once([scale, bias, mean, variance, weights, oldBias], () => {
    const by = map([scale, variance], (s, v) => `${s} / Math.sqrt(${v} + ${epsilon})`);
    const plus = map([bias, mean, by], (b, m, f) => `${b} - ${m} * ${f}`);
    return {
      factor: by,
      shift: oldBias ? map([oldBias, by, plus], normalise) : plus,
      scaled: weights && map([weights, placeAt(by, 0, rank)], (w, f) => `${w} * ${f}`),
    };
  });
  if (parts && scaled) {
    node.host = view;
    return recordedConvolution(parts[0], scaled, shift, parts[3]);
  }
  return node.map([view, placeAt(factor, 1, rank), placeAt(shift, 1, rank)], normalise);
}

/** @type {Operator} */
export function MaxPool(node) {
  const { type, view } = node.operand(0);
  const window = poolWindowOf(node);
  const space = range(view.dims.length).slice(2);
  const order = [0, 1, ...(node.int('storage_order', 0) ? space.reverse() : space)];
  node.types = [type, 'int64'];
  return [maxPool(view, window), maxPoolIndices(view, window, order)];
}

/** @type {Operator} */
export function AveragePool(node) {
  return averagePool(node.floats(), poolWindowOf(node), node.int('count_include_pad', 0) !== 0);
}

/** @type {(view: View, axes: number[]) => View} */
function mean(view, axes) {
  const { type } = view.data;
  if (!type.startsWith('float')) {
    // In float32, a sum of integers would be rounded.
    const exact = mean(
      map([view], (x) => x, { type: 'float64' }),
      axes,
    );
    return map([exact], (x) => x, { type });
  }
  const finish = `value / ${product(axes.map((axis) => view.dims[axis]))}`;
  return reduce([view], axes, { name: 'mean', start: '0', step: (x) => `value + ${x}`, finish });
}

/** @type {Operator} */
export function GlobalAveragePool(node) {
  const view = node.floats();
  return mean(view, range(view.dims.length).slice(2));
}

/** @type {Operator} */
export function ReduceMean(node) {
  const view = node.input(0);
  const all = range(view.dims.length);
  const given = node.ints('axes', 1) ?? [];
  const keepsDims = node.int('keepdims', 1);
  if (node.int('noop_with_empty_axes', 0) && given.length === 0) return view;
  const axes = given.length > 0 ? axesIn(given, all.length) : all;
  const kept = all.filter((axis) => keepsDims || !axes.includes(axis));
  return permute(mean(view, axes), kept);
}

/** @type {Operator} */
export function Softmax(node) {
  const view = node.floats();
  const rank = view.dims.length;
  const flattens = node.opset < 13;
  const axis = axisIn(node.int('axis', flattens ? 1 : -1), rank);
  const axes = flattens ? range(rank).slice(axis) : [axis];
  const largest = reduce([view], axes, {
    name: 'largest',
    start: '-Infinity',
    step: (x) => `Math.max(value, ${x})`,
  });
  const powers = map([view, largest], (x, top) => `Math.exp(${x} - ${top})`);
  const total = reduce([powers], axes, { name: 'total', start: '0', step: (x) => `value + ${x}` });
  return map([powers, total], (power, all) => `${power} / ${all}`);
}

/** @type {Operator} */
export function LRN(node) {
  const view = node.floats();
  const { dims, strides } = view;
  const size = node.int('size');
  if (size < 1 || dims.length < 2) throw invalid('It needs channels, and a size of at least 1');
  const before = Math.min(Math.floor((size - 1) / 2), dims[1]);
  const after = Math.min(Math.ceil((size - 1) / 2), dims[1]);
  const [alpha, bias] = [node.float('alpha', 1e-4) / size, node.float('bias', 1)].map(literal);
  const beta = node.float('beta', 0.75);
  // Nearly every model has this exponent, and two roots cost far less than a power.
  const power = beta === 0.75 ? 'Math.sqrt(base * Math.sqrt(base))' : `base ** ${literal(beta)}`;
  /** @param {import('../../ops/strided/formula.js').Cell} cell */
  function print(cell) {
    const channel = `${cell.coordinate(1)} + i`;
    const near = cell.read(view, times('i', strides[1]));
    return (
      `for (let i = ${-before}; i <= ${after}; i++) { ` +
      `const near = ${channel} >= 0 && ${channel} < ${dims[1]} ? ${near} : 0; ` +
      'value += near * near; } ' +
      `const base = ${bias} + ${alpha} * value; value = ${cell.read(view)} / ${power};`
    );
  }
  const stages = [{ operands: [view], print }];
  const [order, iterations] = [orderOf(view), before + after + 1];
  return resultOf({ name: 'lrn', dims, order, iterations, apart: [1], stages }, view.data.type);
}

/** @type {(node: Node, a: View, b: View) => View} */
function checkedProduct(node, a, b) {
  node.requireAlike([1, 2]);
  if (node.operand(0).type === 'int64') requireNarrow(node, [multiply(a, b, 'float32')], (x) => x);
  return multiply(a, b);
}

/** @type {Operator} */
export const MatMul = (node) => checkedProduct(node, node.input(0), node.input(1));

/** @type {Operator} */
export function Gemm(node) {
  const [a, b] = ['transA', 'transB'].map((flag, i) => {
    const view = node.input(i);
    if (view.dims.length !== 2) throw invalid(`${formatDims(view.dims)} is not a matrix's shape`);
    return node.int(flag, 0) ? permute(view, [1, 0]) : view;
  });
  const [alpha, beta] = [node.float('alpha', 1), node.float('beta', 1)];
  node.ignore('broadcast');
  const [result, addend] = [checkedProduct(node, a, b), node.optional(2)];
  const terms = addend && beta !== 0 ? [result, broadcast(addend, result.dims)] : [result];
  /** @type {import('../../ops/strided/elementwise.js').Expression} */
  const combine = (ab, c) => times(ab, alpha) + (c ? ` + ${times(c, beta)}` : '');
  if (node.operand(0).type === 'int64') requireNarrow(node, terms, combine);
  return node.map(terms, combine);
}
