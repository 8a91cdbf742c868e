// The values that go into a model and come out of it, as in onnxruntime.

import { describe, oneOf } from '../core/describe.js';
import { createError } from '../core/errors.js';
import { product } from '../core/shape.js';
import { formatDims } from '../ops/strided/view.js';

/** Each type's number in ONNX files, its typed array, and the element type that kernels see. */
export const TYPES = /** @type {const} */ ({
  float32: { code: 1, Array: Float32Array, element: 'float32' },
  uint8: { code: 2, Array: Uint8Array, element: 'uint8' },
  int8: { code: 3, Array: Int8Array, element: 'int8' },
  uint16: { code: 4, Array: Uint16Array, element: 'uint16' },
  int16: { code: 5, Array: Int16Array, element: 'int16' },
  int32: { code: 6, Array: Int32Array, element: 'int32' },
  int64: { code: 7, Array: BigInt64Array, element: 'int32' },
  bool: { code: 9, Array: Uint8Array, element: 'uint8' },
  float16: { code: 10, Array: Uint16Array, element: 'float16' },
  float64: { code: 11, Array: Float64Array, element: 'float64' },
  uint32: { code: 12, Array: Uint32Array, element: 'uint32' },
});

/** @typedef {keyof typeof TYPES} TensorType */
/** @typedef {import('../engines/engine.js').NumberArray | BigInt64Array} TensorData */

/** The range in which int64 is computed. */
export const [LEAST_INT, GREATEST_INT] = [-(2 ** 31), 2 ** 31 - 1];

const TYPE_NAMES = /** @type {TensorType[]} */ (Object.keys(TYPES));

/** @type {Record<number, string>} */
const OTHER_TYPES = {
  8: 'string',
  13: 'uint64',
  14: 'complex64',
  15: 'complex128',
  16: 'bfloat16',
};

/**
 * @param {number | undefined} code
 * @param {string} label
 */
export function typeByCode(code = 0, label) {
  const type = TYPE_NAMES.find((name) => TYPES[name].code === code);
  if (type) return type;
  const name = OTHER_TYPES[code] ?? `number ${code}`;
  throw createError('ERR_UNSUPPORTED', `${label} has the type ${name}, which is not supported`);
}

/** @type {(data: unknown, type: TensorType) => data is TensorData} */
const holds = (data, type) =>
  ArrayBuffer.isView(data) &&
  /** @type {TensorData} */ (data)[Symbol.toStringTag] === TYPES[type].Array.name;

/**
 * A tensor's fields may be reassigned, and it may be onnxruntime's own, so each run checks too.
 * @param {{ type?: unknown, data?: unknown, dims?: unknown }} tensor
 * @param {string} label
 * @returns {{ type: TensorType, data: TensorData, dims: number[] }}
 */
export function checkTensor({ type: given, data, dims }, label) {
  const type = checkType(given, label);
  if (!holds(data, type)) {
    const wanted = `a ${TYPES[type].Array.name}`;
    throw createError(
      'ERR_ARGUMENT',
      `${label} is ${type}, and needs ${wanted}, not ${describe(data)}`,
    );
  }
  if (!Array.isArray(dims) || !dims.every((dim) => Number.isSafeInteger(dim) && dim >= 0)) {
    const found = Array.isArray(dims) ? formatDims(dims) : describe(dims);
    throw createError(
      'ERR_ARGUMENT',
      `${label} needs a list of whole numbers as dims, not ${found}`,
    );
  }
  if (product(dims) === data.length) return { type, data, dims: [...dims] };
  throw createError(
    'ERR_INPUT_SIZE',
    `${label} has ${data.length} elements, but its dims ${formatDims(dims)} make ${product(dims)}`,
  );
}

/**
 * @param {unknown} type
 * @param {string} label
 */
function checkType(type, label) {
  const known = TYPE_NAMES.find((name) => name === type);
  if (known) return known;
  const message = `${label} must have ${oneOf(TYPE_NAMES)} as its type, not ${describe(type)}`;
  throw createError('ERR_ARGUMENT', message);
}

/**
 * @param {TensorType} type
 * @param {unknown[]} list
 */
function fromList(type, list) {
  const allowed = ['number', 'boolean', 'bigint'];
  const wrong = list.findIndex(
    (value) => !allowed.includes(typeof value) || (type === 'int64' && Number(value) % 1 !== 0),
  );
  if (wrong >= 0) {
    const message = `Element ${wrong} of a tensor of ${type} is ${describe(list[wrong])}`;
    throw createError('ERR_ARGUMENT', message);
  }
  if (type === 'int64') return BigInt64Array.from(/** @type {number[]} */ (list), BigInt);
  // A list of numbers would be mistaken for the bits of float16 values.
  return type === 'float16' ? list : new TYPES[type].Array(list.map(Number));
}

export class Tensor {
  /**
   * @param {unknown} type may be left out where `data` is a typed array
   * @param {unknown} [data] flat, with the last axis varying fastest. A typed array is not copied.
   * @param {unknown} [dims] one axis by default
   */
  constructor(type, data, dims) {
    if (ArrayBuffer.isView(type)) {
      [type, data, dims] = [TYPE_NAMES.find((name) => holds(type, name)), type, data];
    }
    const label = 'The tensor';
    if (Array.isArray(data)) data = fromList(checkType(type, label), data);
    dims ??= [/** @type {TensorData | undefined} */ (data)?.length];
    const checked = checkTensor({ type, data, dims }, label);
    this.type = checked.type;
    this.data = checked.data;
    this.dims = checked.dims;
    this.size = checked.data.length;
  }

  get location() {
    return 'cpu';
  }

  /** @param {number[]} dims */
  reshape(dims) {
    return new Tensor(this.type, this.data, dims);
  }

  async getData() {
    return this.data;
  }

  /** The data is an ordinary typed array, so there is nothing to free. */
  dispose() {}
}

/**
 * Kernels have no 64-bit integers. Those beyond 32 bits become the nearest that is not.
 * @param {TensorData} data
 */
export function narrow(data) {
  if (!holds(data, 'int64')) {
    return {
      array: /** @type {import('../engines/engine.js').NumberArray} */ (data),
      isExact: true,
    };
  }
  const array = new Int32Array(data.length);
  let isExact = true;
  for (let i = 0; i < array.length; i++) {
    const value = Number(data[i]);
    array[i] = Math.min(Math.max(value, LEAST_INT), GREATEST_INT);
    isExact &&= array[i] === value;
  }
  return { array, isExact };
}

/**
 * @param {TensorType} type
 * @param {import('../engines/engine.js').NumberArray} array as kernels hold it
 * @param {number[]} dims
 */
export function widen(type, array, dims) {
  return new Tensor(type, type === 'int64' ? BigInt64Array.from(array, BigInt) : array, dims);
}
