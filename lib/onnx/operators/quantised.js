// Operators on small integers that stand for real numbers.

import { convolve } from '../../ops/strided/convolution.js';
import { generate, map } from '../../ops/strided/elementwise.js';
import { literal } from '../../ops/strided/formula.js';
import { PANEL, inPanels, pad, reshape } from '../../ops/strided/movement.js';
import { multiply } from '../../ops/strided/product.js';
import { broadcast, countOf, permute, placeAt, range, viewOf } from '../../ops/strided/view.js';
import { invalid, unsupported } from '../errors.js';
import { axisIn } from '../node.js';
import { TYPES, typeByCode } from '../tensor.js';
import { bind, clamp, rangeOf, roundToEven } from './expressions.js';
import { extreme, total } from './folds.js';
import { convolutionOf } from './windows.js';

/** @typedef {import('../node.js').Node} Node */
/** @typedef {import('./index.js').Operator} Operator */
/** @typedef {import('../../ops/strided/view.js').View} View */
/** @typedef {import('../tensor.js').TensorType} TensorType */

const NO_OFFSET = viewOf(Uint8Array.of(0), 'uint8', [], true);

/** @type {(value: string, zero: string, type: TensorType) => string} */
function quantise(value, zero, type) {
  const [low, high] = rangeOf(type).map(literal);
  return clamp(`${bind('q', value, roundToEven)} + ${zero}`, low, high);
}

/** @type {(node: Node, i: number) => View} */
function bytesAt(node, i) {
  const { type, view } = node.operand(i);
  if (type === 'int8' || type === 'uint8') return view;
  throw invalid(`Input ${i} must be int8 or uint8, not ${type}`);
}

/**
 * Lines a scale or a zero point up with what it is for: all of it, or each place along an axis.
 * @param {View | undefined} given
 * @param {View} view
 * @param {number} axis
 */
function along(given = NO_OFFSET, view, axis) {
  if (countOf(given.dims) === 1) return reshape(given, []);
  const rank = view.dims.length;
  return given.dims.length === 1 ? placeAt(given, axisIn(axis, rank), rank) : given;
}

/**
 * The input, its scales and its zero points, all of one shape.
 * @param {Node} node
 */
function withParameters(node) {
  const view = node.input(0);
  const [given, block] = [node.int('axis', 1), node.int('block_size', 0)];
  const parameters = [node.floats(1), node.optional(2)].map((each) => {
    if (!each || block <= 0) return broadcast(along(each, view, given), view.dims);
    const axis = axisIn(given, view.dims.length);
    const blocks = broadcast(each, view.dims.with(axis, Math.ceil(view.dims[axis] / block)));
    return generate(
      { name: 'spread', dims: view.dims, type: each.data.type },
      [blocks],
      (at, read) => `value = ${read(blocks, at.with(axis, `Math.floor(${at[axis]} / ${block})`))};`,
    );
  });
  return [view, ...parameters];
}

/** @type {(node: Node, otherwise: TensorType) => TensorType} */
const outputType = (node, otherwise) =>
  typeByCode(node.int('output_dtype', 0) || TYPES[otherwise].code, 'The result');

/** @type {Operator} */
export function QuantizeLinear(node) {
  // This concerns only floats of 8 bits.
  node.ignore('saturate');
  const type = outputType(node, node.optional(2) ? node.operand(2).type : 'uint8');
  if (!/int(8|16)/.test(type)) throw invalid(`It cannot give ${type}`);
  return node.map(withParameters(node), (x, s, zero) => quantise(`${x} / ${s}`, zero, type), type);
}

/** @type {Operator} */
export function DequantizeLinear(node) {
  const type = outputType(node, node.operand(1).type);
  return node.map(withParameters(node), (x, s, zero) => `(${x} - ${zero}) * ${s}`, type);
}

/** @type {Operator} */
export function DynamicQuantizeLinear(node) {
  const view = node.floats();
  const axes = range(view.dims.length);
  const [low, high] = [extreme(view, axes, 'min', 0), extreme(view, axes, 'max', 0)];
  const scale = map([low, high], (a, b) => `${a} === ${b} ? 1 : (${b} - ${a}) / 255`);
  const type = 'uint8';
  const zero = map([low, scale], (a, s) => quantise(`-${a} / ${s}`, '0', type), { type });
  node.types = [type, node.operand(0).type, type];
  const result = map([view, scale, zero], (x, s, z) => quantise(`${x} / ${s}`, z, type), { type });
  return [result, reshape(scale, []), reshape(zero, [])];
}

/** @type {(view: View, zero: View | undefined, axis: number) => View} */
const centred = (view, zero, axis) =>
  map([view, broadcast(along(zero, view, axis), view.dims)], (x, z) => `${x} - ${z}`, {
    type: 'int16',
  });

/**
 * The right side stays as the bytes that it is: its zero point is taken off the sums instead.
 * @param {View} a
 * @param {View | undefined} aZero
 * @param {View} b
 * @param {View | undefined} bZero
 */
function integerProduct(a, aZero, b, bZero) {
  const left = centred(a, aZero, -2);
  const sums = multiply(left, b, 'int32');
  if (!bZero) return sums;
  const last = left.dims.length - 1;
  const rows = total([left], [last], { type: 'int32' });
  const terms = [b.dims.length > 1 ? rows : permute(rows, range(last)), along(bZero, sums, -1)];
  const spread = terms.map((term) => broadcast(term, sums.dims));
  return map([sums, ...spread], (sum, row, zero) => `${sum} - ${row} * ${zero}`);
}

/** @type {(node: Node, x: number[], w: number[], bias?: View) => View} inputs, each with its zero point */
function integerConvolution(node, [x, xZero], [w, wZero], bias) {
  const [given, zero] = [bytesAt(node, w), node.optional(wZero)];
  const weights = node.once([given, zero], () => centred(given, zero, 0));
  const images = centred(bytesAt(node, x), node.optional(xZero), 1);
  return convolve(images, weights, bias, { ...convolutionOf(node, weights), type: 'int32' });
}

/** @type {(node: Node, sums: View, axes: number[]) => View} along which the two scales may vary */
function requantise(node, sums, axes) {
  const [a, b] = [1, 4].map((i, k) => along(node.floats(i), sums, axes[k]));
  const [scale, zero] = [node.floats(6), bytesAt(node, 7)].map((view) => reshape(view, []));
  const factor = map([a, b, scale], (x, y, z) => `${x} * ${y} / ${z}`, { type: 'float32' });
  const { type } = node.operand(7);
  const terms = [sums, broadcast(factor, sums.dims), zero];
  return node.map(terms, (sum, by, z) => quantise(`${sum} * ${by}`, z, type), type);
}

/** @type {Operator} */
export function MatMulInteger(node) {
  node.types = ['int32'];
  return integerProduct(bytesAt(node, 0), node.optional(2), bytesAt(node, 1), node.optional(3));
}

/** @type {Operator} */
export function QLinearMatMul(node) {
  const [a, aZero, b, bZero] = [0, 2, 3, 5].map((i) => bytesAt(node, i));
  return requantise(node, integerProduct(a, aZero, b, bZero), [-2, -1]);
}

/** @type {Operator} */
export function ConvInteger(node) {
  node.types = ['int32'];
  return integerConvolution(node, [0, 2], [1, 3]);
}

/** @type {Operator} */
export const QLinearConv = (node) =>
  requantise(node, integerConvolution(node, [0, 2], [3, 5], node.optional(8)), [1, 1]);

/** @type {Operator} onnxruntime's product with weights of a few bits, which are unpacked as it goes */
function MatMulNBits(node) {
  const [depth, columns, size] = ['K', 'N', 'block_size'].map((name) => node.int(name));
  const bits = node.int('bits', 4);
  // It allows a less exact product.
  node.ignore('accuracy_level');
  const input = node.floats();
  const last = input.dims.length - 1;
  if (![2, 4, 8].includes(bits) || size < 8 || size % 8 !== 0 || input.dims[last] !== depth) {
    throw invalid('Its attributes do not fit its inputs');
  }
  if (node.optional(4)) throw unsupported('An order of groups');
  const [blocks, each, mask] = [Math.ceil(depth / size), 8 / bits, 2 ** bits - 1];
  const isPacked = node.optional(3) && node.operand(3).type === 'uint8';
  /** @type {(view: View, ...dims: number[]) => View} */
  const panelsOf = (view, ...dims) => inPanels(reshape(view, [columns, ...dims])).view;
  const weights = panelsOf(bytesAt(node, 1), blocks, size / each);
  const scales = panelsOf(node.floats(2), blocks);
  const zeros =
    node.optional(3) && panelsOf(node.input(3), Math.ceil(blocks / (isPacked ? each : 1)));
  const count = countOf(input.dims.slice(0, last));
  const rows = pad(reshape(input, [count, depth]), [0, 0], [0, blocks * size - depth]);
  const result = generate(
    { name: 'matmul', dims: [count, columns], type: input.data.type, iterations: depth },
    zeros ? [rows, weights, scales, zeros] : [rows, weights, scales],
    ([row, column], read) => {
      /** @type {(view: View, ...at: string[]) => string} */
      const own = (view, ...at) =>
        read(view, [`${column} >> ${Math.log2(PANEL)}`, ...at, `${column} & ${PANEL - 1}`]);
      const packed =
        zeros && `${own(zeros, `Math.floor(b / ${each})`)} >> (b % ${each}) * ${bits} & ${mask}`;
      const zero = !zeros ? 2 ** (bits - 1) : isPacked ? packed : own(zeros, 'b');
      const terms = range(each).map(
        (k) =>
          `part += ${read(rows, [row, `b * ${size} + i * ${each} + ${k}`])} * ` +
          `((byte >> ${k * bits} & ${mask}) - zero);`,
      );
      return (
        `for (let b = 0; b < ${blocks}; b++) { const zero = ${zero}; let part = 0; ` +
        `for (let i = 0; i < ${size / each}; i++) { const byte = ${own(weights, 'b', 'i')}; ` +
        `${terms.join(' ')} } value += part * ${own(scales, 'b')}; }`
      );
    },
  );
  const bias = node.optional(5) && broadcast(node.input(5), [columns]);
  const biased = bias ? node.map([result, bias], (a, b) => `${a} + ${b}`) : result;
  return reshape(biased, input.dims.with(last, columns));
}

export { MatMulNBits as 'com.microsoft.MatMulNBits' };
