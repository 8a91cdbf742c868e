// Element types, and the typed arrays that hold them.

import { createError } from './errors.js';

/** @typedef {import('../frontend/index.js').ElementType} ElementType */
/** @typedef {import('../engines/engine.js').NumberArray} NumberArray */
/**
 * @typedef {{ new (length: number): NumberArray, BYTES_PER_ELEMENT: number, name: string,
 *   new (buffer: ArrayBufferLike, byteOffset?: number, length?: number): NumberArray,
 *   from(values: ArrayLike<any>, map?: (value: any) => number): NumberArray }} ArrayType
 */

/** @type {Record<ElementType, ArrayType>} */
export const ARRAY_TYPES = {
  float32: Float32Array,
  float64: Float64Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int8: Int8Array,
  uint8: Uint8Array,
  uint8clamped: Uint8ClampedArray,
  float16: Uint16Array,
};

export const ELEMENT_TYPES = /** @type {ElementType[]} */ (Object.keys(ARRAY_TYPES));

const ELEMENT_BY_CLASS = new Map(
  ELEMENT_TYPES.filter((type) => type !== 'float16').map((type) => [ARRAY_TYPES[type].name, type]),
);

/**
 * The element type of a typed array from any realm, or undefined for anything else.
 * @param {unknown} value
 */
export function elementOf(value) {
  if (!ArrayBuffer.isView(value)) return undefined;
  return ELEMENT_BY_CLASS.get(/** @type {NumberArray} */ (value)[Symbol.toStringTag]);
}

/** @type {(value: unknown) => value is NumberArray} */
export const isNumberArray = (value) => elementOf(value) !== undefined;

/** @type {(value: unknown) => value is ArrayLike<unknown>} */
export const isList = (value) => Array.isArray(value) || isNumberArray(value);

/** @type {(value: unknown) => value is ArrayBufferLike} */
export const isBuffer = (value) =>
  /^\[object (Shared)?ArrayBuffer]$/.test(Object.prototype.toString.call(value));

/**
 * Whether memory has been transferred away, or has shrunk from under its view.
 * @param {NumberArray | ArrayBufferLike} value
 */
export function isDetached(value) {
  if (value.byteLength > 0) return false;
  try {
    value.slice(0);
    return false;
  } catch {
    return true;
  }
}

/**
 * A typed array of zeros.
 * @param {ArrayType} Type
 * @param {number} length
 */
export function allocate(Type, length) {
  try {
    return new Type(length);
  } catch (cause) {
    const bytes = length * Type.BYTES_PER_ELEMENT;
    throw createError('ERR_OUT_OF_MEMORY', `There is no room for ${bytes} bytes`, { cause });
  }
}

/**
 * Decodes float16 values. `kernel.toString` copies this source, so it uses nothing outside itself.
 * @param {ArrayLike<number>} halves
 */
export function widenHalves(halves) {
  const floats = new Float32Array(halves.length);
  const bits = new Uint32Array(floats.buffer);
  for (let i = 0; i < halves.length; i++) {
    const magnitude = halves[i] & 0x7fff;
    if (magnitude < 0x400) floats[i] = magnitude * 2 ** -24;
    else bits[i] = (magnitude << 13) + (magnitude < 0x7c00 ? 0x38000000 : 0x70000000);
    bits[i] |= (halves[i] & 0x8000) << 16;
  }
  return floats;
}

/**
 * Two SharedArrayBuffer objects may be the same memory, so all of them count as one.
 * @param {NumberArray} a
 * @param {NumberArray} b
 */
export function overlap(a, b) {
  const bothShared = !(a.buffer instanceof ArrayBuffer || b.buffer instanceof ArrayBuffer);
  if (a.buffer !== b.buffer && !bothShared) return false;
  return a.byteOffset < b.byteOffset + b.byteLength && b.byteOffset < a.byteOffset + a.byteLength;
}

/**
 * A Buffer's own `slice` would not copy.
 * @template {NumberArray} T
 * @param {T} array
 * @returns {T}
 */
export const copyArray = (array) => /** @type {T} */ (Uint8Array.prototype.slice.call(array));
