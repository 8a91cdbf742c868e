import { describe, oneOf } from '../core/describe.js';
import {
  ARRAY_TYPES,
  ELEMENT_TYPES,
  elementOf,
  isBuffer,
  isDetached,
  isList,
  widenHalves,
} from '../core/elements.js';
import { createError } from '../core/errors.js';
import { checkRows, checkSize, nest, product } from '../core/shape.js';

/** @typedef {import('../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('../frontend/index.js').ElementType} ElementType */
/** @typedef {number[] | NumberArray | ArrayBufferLike} FlatData */
/** @typedef {ArrayLike<number> | { x: number, y?: number, z?: number }} Size */

/** Flat data that kernels index as if it were nested. It is neither copied nor converted. */
export class Input {
  /**
   * @param {FlatData} value
   * @param {Size} size x varies fastest
   * @param {ElementType} [type] of a buffer's elements; 'float32' by default
   */
  constructor(value, size, type) {
    if (type !== undefined && !ELEMENT_TYPES.includes(type)) {
      const message = `An input's type must be ${oneOf(ELEMENT_TYPES)}, not ${describe(type)}`;
      throw createError('ERR_ARGUMENT', message);
    }
    this.value = isBuffer(value) ? viewOf(value, type ?? 'float32', "An input's buffer") : value;
    this.size = checkInput({ value: this.value, size }, 'Input');
    /** Whether `value` holds the bits of float16 numbers. */
    this.halves = type === 'float16';
    if (type !== undefined && elementOf(this.value) !== (this.halves ? 'uint16' : type)) {
      throw createError(
        'ERR_ARGUMENT',
        `An input of type '${type}' needs an ArrayBuffer or a ${ARRAY_TYPES[type].name}, ` +
          `not ${describe(value)}`,
      );
    }
  }

  /** The data as nested arrays. */
  toArray() {
    checkRows({ rows: product(this.size.slice(1)) });
    const flat = this.halves ? widenHalves(this.value) : this.value;
    if (this.size.length === 1) return flat;
    return nest(Array.isArray(flat) ? Float32Array.from(flat) : flat, this.size);
  }
}

/**
 * @param {FlatData} value
 * @param {Size} size
 * @param {ElementType} [type]
 */
export function input(value, size, type) {
  return new Input(value, size, type);
}

/**
 * A copy of plain arrays, or of an input that holds one.
 * @param {unknown} value
 */
export const copyOfPlain = (value) =>
  value instanceof Input ? new Input([...value.value], value.size) : structuredClone(value);

/**
 * An input's fields may be reassigned, so this runs at each call too.
 * @param {{ value: number[] | NumberArray, size: Size }} given
 * @param {string} label
 * @returns {number[]} its size
 */
export function checkInput({ value, size: extents }, label) {
  const size = checkSize(extents, `${label} size`);
  if (!isList(value)) {
    throw createError('ERR_ARGUMENT', `${label} must hold a flat array, not ${describe(value)}`);
  }
  if (!Array.isArray(value) && isDetached(value)) throw detachedError(label);
  if (value.length === product(size)) return size;
  const total = size.length > 1 ? ` = ${product(size)}` : '';
  throw createError(
    'ERR_INPUT_SIZE',
    `${label} size ${value.length} does not match ${size.join(' * ')}${total}`,
  );
}

/** @param {string} label */
export function detachedError(label) {
  return createError(
    'ERR_ARGUMENT',
    `${label} is detached: its memory was transferred away or resized`,
  );
}

/**
 * @param {ArrayBufferLike} buffer
 * @param {ElementType} element
 * @param {string} label
 */
export function viewOf(buffer, element, label) {
  if (isDetached(buffer)) throw detachedError(label);
  const Type = ARRAY_TYPES[element];
  if (buffer.byteLength % Type.BYTES_PER_ELEMENT === 0) return new Type(buffer);
  throw createError(
    'ERR_ARGUMENT',
    `${label} has a length of ${buffer.byteLength} bytes, which is no whole number of ${element}s`,
  );
}
