// The tensors that a file holds.

import { createError } from '../core/errors.js';
import { countOf, formatDims, viewOf } from '../ops/strided/view.js';
import { malformed, quote, unsupported } from './errors.js';
import { TYPES, Tensor, narrow, typeByCode } from './tensor.js';

/** @typedef {import('./messages.js').NodeProto} NodeProto */
/** @typedef {import('./messages.js').TensorProto} TensorProto */
/** @typedef {import('./model.js').Value} Value */

const MAX_RANK = 32;

/** @type {WeakSet<import('../ops/strided/view.js').Data>} int64 constants that 32 bits cannot hold */
export const clamped = new WeakSet();

/** @param {import('../ops/strided/view.js').Data} data that a kernel is to read */
export function checkNarrow(data) {
  if (clamped.has(data)) throw unsupported('Computing with an int64 beyond 32 bits');
}

/** @param {number} rank */
export function checkRank(rank) {
  if (rank <= MAX_RANK) return;
  throw createError('ERR_LIMIT', `A tensor has ${rank} axes, past the limit of ${MAX_RANK}`);
}

/** @param {TensorProto} proto */
export function readTensor({ name, dims, dataType, rawData, isCopy, values }) {
  const label = `The tensor ${quote(name)}`;
  const type = typeByCode(dataType, label);
  const { Array: Type } = TYPES[type];
  checkRank(dims.length);
  /** @param {TensorProto['values'][number]} run */
  const listOf = (run) => (typeof run === 'number' ? [run] : run);
  let given = 0;
  for (const run of values) given += listOf(run).length;
  const length = rawData ? rawData.length / Type.BYTES_PER_ELEMENT : given;
  if (dims.some((dim) => dim < 0) || length !== countOf(dims)) {
    throw malformed(`${quote(name)} has ${length} elements, and the shape ${formatDims(dims)}`);
  }
  // The copy is aligned, and leaves the caller free to reuse the bytes.
  if (rawData) {
    const { buffer } = isCopy ? rawData : new Uint8Array(rawData);
    return new Tensor(type, new Type(/** @type {ArrayBuffer} */ (buffer)), dims);
  }
  const data = new Type(length);
  let at = 0;
  for (const run of values) {
    for (const value of listOf(run)) data[at++] = type === 'int64' ? wholeOf(value) : value;
  }
  return new Tensor(type, data, dims);
}

/** @param {number} value The largest int64 has been rounded up to 2 ** 63, which would wrap. */
const wholeOf = (value) => BigInt(Math.min(Math.max(Math.trunc(value) || 0, -(2 ** 63)), 2 ** 62));

/**
 * @param {Tensor} tensor
 * @returns {Value}
 */
export function constantOf({ type, data, dims }) {
  const { array, isExact } = narrow(data);
  const view = viewOf(array, TYPES[type].element, dims, true);
  if (!isExact) clamped.add(view.data);
  return { type, view };
}

/** @param {NodeProto} node a Constant */
export function readConstant({ attributes, outputs }) {
  const label = `constant ${quote(outputs[0])}`;
  if (attributes.length !== 1) throw malformed(`the ${label} must have one value`);
  const [{ name, tensor, float = 0, int = 0, floats, ints }] = attributes;
  /** @type {(type: 'float32' | 'int64', values: number[], dims: number[]) => Tensor} */
  const read = (type, values, dims) =>
    readTensor({ dataType: TYPES[type].code, dims, values, externalData: [] });
  if (tensor) return readTensor(tensor);
  if (name === 'value_float') return read('float32', [float], []);
  if (name === 'value_floats') return read('float32', floats, [floats.length]);
  if (name === 'value_int') return read('int64', [int], []);
  if (name === 'value_ints') return read('int64', ints, [ints.length]);
  throw unsupported(`The ${label} is given as ${quote(name)}, which`);
}
