// Sizes, and how flat data looks as nested arrays.

import { BoundedCache } from './cache.js';
import { describe } from './describe.js';
import { ARRAY_TYPES, isList, widenHalves } from './elements.js';
import { createError } from './errors.js';

/** @typedef {import('../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('../frontend/index.js').ElementType} ElementType */
/** @typedef {NumberArray | unknown[]} Nested rows, or arrays of them */

/**
 * @typedef {object} Shape
 * @property {string} key equal for equal shapes
 * @property {Required<Omit<import('../frontend/index.js').ArrayKind, 'booleans' | 'isPlain' | 'isEmpty'>>} kind
 * @property {number[]} size cells along each axis, x first
 * @property {number[]} levels lengths of the nested arrays, innermost first
 * @property {number} rows innermost arrays in all
 * @property {number} length elements in all
 * @property {number} byteLength
 * @property {import('./elements.js').ArrayType} Type
 */

/** Kernels index with 32-bit integers. */
export const MOST_ELEMENTS = 2 ** 31 - 1;

/** Each row is an object on the JavaScript heap, and exhausting that heap ends the process. */
const MOST_ROWS = 2 ** 23;

/** @type {BoundedCache<Shape>} */
const shapes = new BoundedCache(4096);

/** @param {ArrayLike<number>} numbers */
export function product(numbers) {
  let result = 1;
  for (let i = 0; i < numbers.length; i++) result *= numbers[i];
  return result;
}

/**
 * Equal shapes are nearly always the same object, which makes them quick to compare.
 * @param {ElementType} element
 * @param {number[]} size
 * @param {number} [vector] elements in each cell
 * @param {boolean} [normalized] whether kernels read bytes as 0 to 1
 * @returns {Shape}
 */
export function shapeOf(element, size, vector = 1, normalized = false) {
  const key = `${element}${normalized ? '/255' : ''}x${vector}[${size}]`;
  return shapes.get(key, () => {
    const length = product(size) * vector;
    checkLength(Math.max(length, ...size), `An array of ${size.join(' x ')}`);
    const Type = ARRAY_TYPES[element];
    const levels = vector > 1 ? [vector, ...size] : [...size];
    return {
      key,
      kind: { element, rank: size.length, vector, normalized },
      size: [...size],
      levels,
      rows: product(levels.slice(1)),
      length,
      byteLength: length * Type.BYTES_PER_ELEMENT,
      Type,
    };
  });
}

/**
 * @param {number} length
 * @param {string} what
 */
export function checkLength(length, what) {
  if (length <= MOST_ELEMENTS) return;
  throw createError(
    'ERR_LIMIT',
    `${what} is past the size limit of ${MOST_ELEMENTS} elements. Split it into parts.`,
  );
}

/**
 * Turns `{ x, y, z }` into an array, and copies an array. Anything else is left for `checkSize`.
 * @param {unknown} size
 * @returns {unknown}
 */
export function sizeAsList(size) {
  // Data that is passed for a size by mistake may be too long to copy.
  if (isList(size)) return size.length > 3 ? size : Array.from(size);
  if (typeof size !== 'object' || size === null || !('x' in size)) return size;
  const { x, y, z } = /** @type {{ x: unknown, y?: unknown, z?: unknown }} */ (size);
  if (z !== undefined) return [x, y, z];
  return y === undefined ? [x] : [x, y];
}

/**
 * @param {unknown} size `[x, y, z]` or `{ x, y, z }`, with one to three axes
 * @param {string} name
 * @returns {number[]} rounded down
 */
export function checkSize(size, name) {
  const list = sizeAsList(size);
  if (!Array.isArray(list) || list.length < 1 || list.length > 3) {
    const given = isList(list) ? `${list.length} sizes` : describe(list);
    throw createError('ERR_SETTING', `${name} must be [x], [x, y] or [x, y, z], not ${given}`);
  }
  return list.map((extent, axis) => {
    if (typeof extent === 'number' && (extent >= 1 || extent === 0)) return Math.floor(extent) + 0;
    throw createError(
      'ERR_SIZE',
      `${name}[${axis}] must be 0 or a number of at least 1, not ${describe(extent)}`,
    );
  });
}

/**
 * Refuses a shape that has too many rows to be given as nested arrays.
 * @param {{ rows: number }} shape
 */
export function checkRows({ rows }) {
  if (rows <= MOST_ROWS) return;
  throw createError(
    'ERR_LIMIT',
    `The result would be ${rows} separate arrays, past the limit of ${MOST_ROWS}. ` +
      'Split it into parts, or for a kernel with one output get it flat with kernel.into(typedArray, ...).',
  );
}

/**
 * Cuts flat data into rows that are views of it. `kernel.toString` copies this source, so it uses
 * nothing outside itself.
 * @param {NumberArray} flat
 * @param {number[]} levels innermost first
 * @returns {Nested}
 */
export function nest(flat, levels) {
  if (levels.length < 2) return flat;
  const { buffer, BYTES_PER_ELEMENT } = flat;
  const Type = /** @type {import('./elements.js').ArrayType} */ (flat.constructor);
  let byteOffset = flat.byteOffset;
  /** @type {(level: number) => Nested} */
  const cut = (level) => {
    if (level === 0) {
      const row = new Type(buffer, byteOffset, levels[0]);
      byteOffset += levels[0] * BYTES_PER_ELEMENT;
      return row;
    }
    const list = [];
    for (let i = 0; i < levels[level]; i++) list.push(cut(level - 1));
    return list;
  };
  return cut(levels.length - 1);
}

/**
 * What the caller gets for flat data of a shape.
 * @param {NumberArray} flat
 * @param {Shape} shape
 */
export function present(flat, { kind, levels }) {
  return nest(kind.element === 'float16' ? widenHalves(flat) : flat, levels);
}
