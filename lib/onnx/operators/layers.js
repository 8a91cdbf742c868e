// Operators that slide a window over an image, and batch normalisation, which folds into one.

import { product } from '../../core/shape.js';
import { convolve, convolveTransposed, overlapAdd } from '../../ops/strided/convolution.js';
import { map } from '../../ops/strided/elementwise.js';
import { literal, resultOf, times } from '../../ops/strided/formula.js';
import { reshape } from '../../ops/strided/movement.js';
import { averagePool, maxPool, maxPoolIndices, sumPool } from '../../ops/strided/pooling.js';
import { minus, plus, scaled as multiplied } from '../../ops/strided/sizes.js';
import { formatDims, orderOf, placeAt, range, same } from '../../ops/strided/view.js';
import { windowCounts } from '../../ops/strided/window.js';
import { invalid, unsupported } from '../errors.js';
import { workingType } from './folds.js';
import { convolutionOf, poolWindowOf, windowOf } from './windows.js';

/** @typedef {import('../node.js').Node} Node */
/** @typedef {import('./index.js').Operator} Operator */
/** @typedef {import('../../ops/strided/view.js').View} View */

/** @type {WeakMap<View, Parameters<typeof convolve>>} what each convolution was made from */
const convolutions = new WeakMap();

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
  const options = convolutionOf(node, weights);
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
  const { factor, shift, scaled } = node.once(
    [scale, bias, mean, variance, weights, oldBias],
    () => {
      const by = map([scale, variance], (s, v) => `${s} / Math.sqrt(${v} + ${epsilon})`);
      const addend = map([bias, mean, by], (b, m, f) => `${b} - ${m} * ${f}`);
      return {
        factor: by,
        shift: oldBias ? map([oldBias, by, addend], normalise) : addend,
        scaled: weights && map([weights, placeAt(by, 0, rank)], (w, f) => `${w} * ${f}`),
      };
    },
  );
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

/** @type {Operator} */
export function LpPool(node) {
  const [view, window, p] = [node.floats(), poolWindowOf(node), node.int('p', 2)];
  const powers = map([view], (x) => `Math.abs(${x}) ** ${literal(p)}`, { type: workingType(view) });
  const sums = sumPool(powers, window);
  return map([sums], (x) => `${x} ** ${literal(1 / p)}`, { type: view.data.type });
}

/** @type {Operator} */
export function ConvTranspose(node) {
  node.requireAlike([1, 2]);
  const [view, weights] = [node.floats(), node.input(1)];
  const { groups, ...window } = convolutionOf(node, weights);
  const { size, stride, dilation } = window;
  const space = view.dims.slice(2);
  const extra = node.ints('output_padding') ?? space.map(() => 0);
  const whole = space.map((length, i) =>
    plus(multiplied(minus(length, 1), stride[i]), (size[i] - 1) * dilation[i] + 1 + extra[i]),
  );
  const mode = node.string('auto_pad', 'NOTSET');
  const isSame = mode.startsWith('SAME');
  const wanted =
    node.ints('output_shape')?.slice(-space.length) ??
    (isSame ? space.map((length, i) => multiplied(length, stride[i])) : undefined);
  const cut = wanted?.map((length, i) => Math.max(minus(whole[i], length), 0));
  const half = mode === 'SAME_UPPER' ? Math.floor : Math.ceil;
  const before = cut?.map((cells) => half(cells / 2)) ?? window.before;
  const shape = wanted ?? whole.map((length, i) => minus(length, before[i] + window.after[i]));
  const options = { ...window, before, groups, shape };
  return convolveTransposed(view, weights, node.optional(2), options);
}

/** @type {Operator} */
export function Col2Im(node) {
  const view = node.floats();
  const [shape, size] = [node.numbers(1), node.numbers(2)];
  const window = windowOf(node, size, false, shape);
  const counts = windowCounts(shape, window);
  const [batch, rows] = view.dims;
  const patches = reshape(view, [batch, rows / product(size), ...size, ...counts]);
  return overlapAdd(patches, window, shape);
}
