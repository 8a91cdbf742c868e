// Takes objects apart into the numbers and arrays that a launch can take, as lib/frontend/paths.js
// names them. Only the members that the kernel's source mentions are read.

import { describe } from '../../core/describe.js';
import { createError } from '../../core/errors.js';
import { LIST, tagged } from '../../frontend/paths.js';
import { Input } from '../input.js';
import { Texture } from '../texture.js';
import { hasPixels, isPicture } from './pictures.js';

const MOST_LEVELS = 3;
const MOST_STEPS = 8;

/** @param {unknown} value */
const classOf = (value) => Object.prototype.toString.call(value).slice('[object '.length, -1);

/**
 * Whether it is an object that a kernel sees member by member.
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export function isRecord(value) {
  if (typeof value !== 'object' || ArrayBuffer.isView(value) || Array.isArray(value)) return false;
  if (value instanceof Texture || value instanceof Input) return false;
  return (
    ['Object', 'Module'].includes(classOf(value)) &&
    !(Symbol.iterator in Object(value)) &&
    !hasPixels(value)
  );
}

/** @param {unknown} value */
const isBigIntArray = (value) => ArrayBuffer.isView(value) && classOf(value).startsWith('Big');

/**
 * How many levels of plain arrays hold objects or BigInts: 0 if they hold anything else.
 * @param {unknown} value
 */
function listDepth(value) {
  let depth = 0;
  for (; Array.isArray(value) && depth < MOST_LEVELS; depth++) value = value[0];
  return typeof value === 'bigint' || isRecord(value) ? depth : 0;
}

/** @param {unknown} value */
export const hasParts = (value) =>
  typeof value === 'bigint' || isRecord(value) || isBigIntArray(value) || listDepth(value) > 0;

export class Parts {
  /** @type {string[]} */
  paths = [];
  /** @type {unknown[]} */
  values = [];
  #names;
  #labelOf;
  #isHandle;
  /** @type {unknown[]} the objects that are being taken apart */
  #open = [];

  /**
   * @param {string[]} names of the members that the kernel could read
   * @param {(path: string) => string} labelOf names a part in errors
   * @param {(value: unknown) => boolean} [isHandle] in a recording
   */
  constructor(names, labelOf, isHandle = () => false) {
    this.#names = names;
    this.#labelOf = labelOf;
    this.#isHandle = isHandle;
  }

  /**
   * @param {string} path
   * @param {unknown} value
   */
  add(path, value) {
    if (this.#isHandle(value)) this.#push(path, value);
    else if (isBigIntArray(value)) {
      const numbers = Float64Array.from(/** @type {BigInt64Array} */ (value), Number);
      this.#push(path + LIST + tagged('bigint'), numbers);
    } else {
      const depth = Array.isArray(value) && this.#isHandle(value[0]) ? 0 : listDepth(value);
      this.#addItems(path + LIST.repeat(depth), value, depth);
    }
    return this;
  }

  /**
   * Adds what need not be of any use, unless the kernel turns out to read it.
   * @param {string} path
   * @param {unknown} value
   */
  addMember(path, value) {
    if (this.#isHandle(value) || isData(value)) this.add(path, value);
    else if (value !== undefined) this.#tag(path, value === null ? 'null' : 'unusable');
  }

  /**
   * @param {string} path
   * @param {unknown} items nested `depth` deep in plain arrays. The first stands for them all.
   * @param {number} depth
   */
  #addItems(path, items, depth) {
    const first = firstOf(items, depth);
    if (typeof first === 'bigint') {
      const numbers = this.#map(path, items, depth, (item) => typeof item === 'bigint', Number);
      return this.#push(path + tagged('bigint'), numbers);
    }
    if (!isRecord(first)) return this.#push(path, items);
    if (this.#open.includes(first) || this.#open.length === MOST_STEPS) {
      return this.#tag(path, 'unusable');
    }
    this.#open.push(first);
    const before = this.paths.length;
    for (const name of this.#names) {
      const member = first[name];
      if (depth === 0) this.addMember(`${path}.${name}`, member);
      else if (member === undefined || !isData(member) || listDepth(member) > 0) {
        const isAbsent = member === undefined && !this.#anyHas(items, depth, name);
        if (!isAbsent) this.#tag(`${path}.${name}`, 'unusable');
      } else {
        const isObject = (/** @type {unknown} */ item) => Object(item) === item;
        const column = this.#map(path, items, depth, isObject, (item) => Object(item)[name]);
        this.#addItems(`${path}.${name}`, column, depth);
      }
    }
    this.#open.pop();
    // Something must show that the object is there, and how long its list is.
    if (this.paths.slice(before).some((added) => !added.endsWith(')'))) return;
    this.#push(
      path + tagged('empty'),
      this.#map(path, items, depth, Boolean, () => false),
    );
  }

  /**
   * @param {unknown} items
   * @param {number} depth
   * @param {string} name
   */
  #anyHas(items, depth, name) {
    return [items].flat(depth).some((item) => Object(item)[name] !== undefined);
  }

  /**
   * @param {string} path
   * @param {unknown} items
   * @param {number} depth
   * @param {(item: unknown) => boolean} isLikeFirst
   * @param {(item: unknown) => unknown} change
   * @returns {unknown}
   */
  #map(path, items, depth, isLikeFirst, change) {
    if (depth === 0 ? !isLikeFirst(items) : !Array.isArray(items)) {
      const message = `${this.#labelOf(path)} has ${describe(items)}, which is not like its first item`;
      throw createError('ERR_ARGUMENT', message);
    }
    if (depth === 0) return change(items);
    const list = /** @type {unknown[]} */ (items);
    return Array.from(list, (item) => this.#map(path, item, depth - 1, isLikeFirst, change));
  }

  /**
   * @param {string} path
   * @param {import('../../frontend/paths.js').Tag} tag
   */
  #tag(path, tag) {
    this.#push(path + tagged(tag), false);
  }

  /**
   * @param {string} path
   * @param {unknown} value
   */
  #push(path, value) {
    this.paths.push(path);
    this.values.push(value);
  }
}

/**
 * @param {unknown} items
 * @param {number} depth
 * @returns {unknown}
 */
const firstOf = (items, depth) => (depth === 0 ? items : firstOf(Object(items)[0], depth - 1));

/**
 * Whether it looks like something that a kernel can take.
 * @param {unknown} value
 * @returns {boolean}
 */
function isData(value, depth = 0) {
  if (Array.isArray(value)) {
    return value.length === 0 || (depth <= MOST_LEVELS && isData(value[0], depth + 1));
  }
  if (typeof value !== 'object') return ['number', 'boolean', 'bigint'].includes(typeof value);
  const isMemory = ArrayBuffer.isView(value) || classOf(value).endsWith('ArrayBuffer');
  return isMemory || classOf(value) === 'Object' || isRecord(value) || isPicture(value);
}
