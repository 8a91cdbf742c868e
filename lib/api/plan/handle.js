// What stands for arrays and numbers while a plan is recorded.

import { ARRAY_TYPES, ELEMENT_TYPES } from '../../core/elements.js';
import { createError } from '../../core/errors.js';
import { product, shapeOf } from '../../core/shape.js';
import { checkChoice } from '../settings.js';

/** @typedef {import('../../frontend/index.js').ElementType} ElementType */
/** @typedef {import('../../core/shape.js').Shape} Shape */

/**
 * Memory that handles are views of.
 * @typedef {object} Region
 * @property {'temporary' | 'input' | 'output' | 'constant' | 'state'} role
 * @property {number} byteLength
 * @property {number} alignment the widest element that it is read as
 * @property {Block} block where it was made
 * @property {import('../../engines/engine.js').Binding} [data] a constant's, or a state's first values
 * @property {import('../../engines/engine.js').NumberArray} [values] what it holds, where a recording may look:
 *   a constant's, or a cached plan's input's during one call. Never a texture's.
 * @property {boolean} [isPlain] whether it was given as plain numbers
 * @property {'all' | 'some'} [booleans] how many of those were booleans, if any
 * @property {boolean} [isWide] whether it holds what float32 cannot; by default, if it is float64
 * @property {boolean} [isRounded] of an input: whether a large integer in it would call for doubles
 * @property {{ region: Region, byteOffset: number }} [movedTo] in place of a copy to there
 */

/**
 * The whole plan, or the body of one `repeat`.
 * @typedef {{ owner: object, open: boolean, steps: import('./recorder.js').Step[] }} Block
 */

/** An array in a plan. Its views cost nothing. */
export class Handle {
  /**
   * @param {Region} region
   * @param {number} byteOffset
   * @param {Shape} shape
   */
  constructor(region, byteOffset, shape) {
    this.region = region;
    this.byteOffset = byteOffset;
    this.shape = shape;
  }

  /** Cells along each axis, x first. With no axes, kernels take it as a number. */
  get size() {
    return [...this.shape.size];
  }

  /** Elements in all. */
  get length() {
    return this.shape.length;
  }

  get type() {
    return this.shape.kind.element;
  }

  /**
   * Consecutive elements from `offset` on, as an array of `size`.
   * @param {number} offset
   * @param {number[]} size up to three axes, x first
   */
  view(offset, size) {
    const shape = checkShape(this.type, size);
    if (!Number.isInteger(offset) || offset < 0 || offset + shape.length > this.length) {
      const message = `${shape.length} elements from ${offset} do not lie within ${this.length}`;
      throw createError('ERR_SIZE', message);
    }
    return new Handle(this.region, this.byteOffset + offset * shape.Type.BYTES_PER_ELEMENT, shape);
  }

  /**
   * A range of the last, slowest axis: elements of a list, or rows of a matrix.
   * @param {number} start
   * @param {number} [end]
   */
  slice(start, end = this.shape.levels.at(-1) ?? 1) {
    const inner = this.shape.levels.slice(0, -1);
    return this.view(start * product(inner), [...inner, end - start]);
  }

  /** @param {number[]} size */
  reshape(size) {
    if (product(checkAxes(size)) === this.length) return this.view(0, size);
    const message = `${this.length} elements cannot be reshaped to ${size.join(' x ')}`;
    throw createError('ERR_SIZE', message);
  }

  /** All of it, along one axis. */
  flat() {
    return this.view(0, [this.length]);
  }

  /**
   * The same bits, read as another type. One of another width gives a flat array.
   * @param {ElementType} type
   */
  as(type) {
    const { size, kind, Type, byteLength } = this.shape;
    const width = Object.hasOwn(ARRAY_TYPES, type) ? ARRAY_TYPES[type].BYTES_PER_ELEMENT : NaN;
    if (byteLength % width !== 0 || this.byteOffset % width !== 0) {
      throw createError('ERR_ARGUMENT', `These bits of ${this.type} cannot be read as ${type}`);
    }
    const isAsWide = width === Type.BYTES_PER_ELEMENT;
    const shape = isAsWide ? shapeOf(type, size, kind.vector) : shapeOf(type, [byteLength / width]);
    this.region.alignment = Math.max(this.region.alignment, width);
    return new Handle(this.region, this.byteOffset, shape);
  }
}

/** A number that is known only when the plan runs: one of its inputs, or a `repeat`'s index. */
export class Scalar {
  /**
   * @param {import('../../frontend/index.js').ScalarKind} kind
   * @param {number} register where a run keeps it
   * @param {Block} block
   */
  constructor(kind, register, block) {
    this.kind = kind;
    this.register = register;
    this.block = block;
    /** Whether it says how often to repeat, and whether a kernel takes it as an 'Integer'. */
    this.isCount = this.isTruncated = false;
    /** Whether float32 may round it, and whether a kernel that could not know that would do so. */
    this.isWide = this.isRounded = false;
    /** No less than its size. */
    this.bound = Infinity;
    /** @type {number | undefined} where a recording may look: a cached plan's input's during one call */
    this.value = undefined;
  }
}

/**
 * @param {ElementType} type
 * @param {number[]} size
 */
export function checkShape(type, size) {
  return shapeOf(checkChoice(type, ELEMENT_TYPES, 'The type'), checkAxes(size));
}

/** @param {number[]} size */
function checkAxes(size) {
  const isSize = Array.isArray(size) && size.length <= 3;
  if (isSize && size.every((extent) => Number.isInteger(extent) && extent >= 0)) return size;
  throw createError('ERR_SIZE', `A size is up to three whole numbers, not ${String(size)}`);
}

/**
 * Where a handle's bytes have ended up.
 * @param {Handle} handle
 */
export function spanOf({ region, byteOffset, shape }) {
  for (; region.movedTo; region = region.movedTo.region) byteOffset += region.movedTo.byteOffset;
  return { region, start: byteOffset, end: byteOffset + shape.byteLength };
}

/** @typedef {ReturnType<typeof spanOf>} Span */
