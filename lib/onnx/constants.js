// The tensors that a file holds.

import { createError } from '../errors.js';
import { countOf, formatDims, viewOf } from '../ops/strided/view.js';
import { malformed, quote } from './errors.js';
import { TYPES, Tensor, narrow, typeByCode } from './tensor.js';

/** @typedef {import('./messages.js').NodeProto} NodeProto */
/** @typedef {import('./messages.js').TensorProto} TensorProto */
/** @typedef {import('./model.js').Value} Value */

const MAX_RANK = 32;

/** @type {WeakSet<import('../ops/strided/view.js').Data>} int64 constants that 32 bits cannot hold */
export const clamped = new WeakSet();

/** @param {number} rank */
export function checkRank(rank) {
  if (rank <= MAX_RANK) return;
  throw createError('ERR_LIMIT', `A tensor has ${rank} axes, past the limit of ${MAX_RANK}`);
}

/** @param {TensorProto} proto */
export function readTensor({ name, dims, dataType, rawData, values }) {
  const label = `The tensor ${quote(name)}`;
  const type = typeByCode(dataType, label);
  const { Array: Type } = TYPES[type];
  checkRank(dims.length);
  const length = rawData ? rawData.length / Type.BYTES_PER_ELEMENT : values.length;
  if (dims.some((dim) => dim < 0) || length !== countOf(dims)) {
    throw malformed(`${quote(name)} has ${length} elements, and the shape ${formatDims(dims)}`);
  }
  // The copy is aligned, and leaves the caller free to reuse the bytes.
  if (rawData) return new Tensor(type, new Type(new Uint8Array(rawData).buffer), dims);
  if (type !== 'int64') return new Tensor(type, new TYPES[type].Array(values), dims);
  // The largest int64 has been rounded up to 2 ** 63, which would wrap.
  const wholes = values.map((value) => Math.min(Math.trunc(value) || 0, 2 ** 62));
  return new Tensor(type, wholes, dims);
}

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
  const [{ name, tensor, float = 0, int = 0, floats, ints }] = [
    ...attributes,
    { floats: [], ints: [] },
  ];
  if (tensor) return readTensor(tensor);
  if (name === 'value_float') return new Tensor('float32', [float], []);
  if (name === 'value_floats') return new Tensor('float32', floats);
  const values = name === 'value_int' ? [int] : ints;
  const dims = name === 'value_int' ? [] : [ints.length];
  if (name?.startsWith('value_int')) {
    return readTensor({ dataType: TYPES.int64.code, dims, values, externalData: [] });
  }
  const message = `The constant ${quote(outputs[0])} is given as ${quote(name)}, which is not supported`;
  throw createError('ERR_UNSUPPORTED', message);
}
