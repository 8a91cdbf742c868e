// What a trace has read of the caller's values: captured variables, their members, and so on. The
// same reads are made again for each launch. If they find the same kinds of value, shared in the
// same way, the trace holds for it.

import { ARRAY_TYPES } from '../../../core/elements.js';
import { LARGEST_SIZE, scalarKind } from '../../kinds.js';
import * as inspect from './inspect.js';

/** @typedef {import('../../types.js').ElementType} ElementType */
/** @typedef {import('../../types.js').ScalarKind} ScalarKind */

/**
 * What a loop is offered with.
 * @typedef {object} Offer
 * @property {unknown[]} values
 * @property {(fn: Function, name: string) => unknown} outside the value of a helper's outside name
 * @property {(value: unknown, read: Read) => unknown} [sampleOf] what to trace with in a value's place
 */

/** A short string may name a mode, and code is made for each. */
const LONGEST_WORD = 32;

/** Stands for an outside variable that cannot be read. */
export const UNKNOWN = Symbol('unknown');

/** @type {Map<unknown, string>} the language's own functions, by the names that the tracer knows */
const BUILTINS = new Map();
for (const name of ['Number', 'Boolean', 'isNaN', 'isFinite', 'Array']) {
  BUILTINS.set(Reflect.get(globalThis, name), name);
}
for (const Type of Object.values(ARRAY_TYPES)) BUILTINS.set(Type, Type.name);
/** @type {[string, object][]} */
const OWNERS = [
  ['Math.', Math],
  ['list ', Array.prototype],
  ['typed ', inspect.TYPED_PROTOTYPE],
];
for (const [prefix, owner] of OWNERS) {
  for (const key of Object.getOwnPropertyNames(owner)) {
    const value = inspect.memberOf(owner, key);
    const isOwn = typeof value === 'function' && inspect.isNative(inspect.sourceOf(value));
    if (isOwn && key !== 'constructor') BUILTINS.set(value, prefix + key);
  }
}

/** @type {Record<string, string[] | undefined>} the narrower kinds that code for a kind also serves */
const SERVES = {
  small: ['positive'],
  int32: ['positive', 'small'],
  whole: ['positive', 'small', 'int32', 'uint32'],
  float: ['positive', 'small', 'int32', 'uint32', 'whole'],
};

/** @param {unknown} fn */
export const builtinName = (fn) => BUILTINS.get(fn);

/**
 * @param {unknown} value
 * @returns {[type: Read['type'], detail: string]}
 */
export function classify(value) {
  if (typeof value === 'number' || typeof value === 'boolean') return ['scalar', scalarKind(value)];
  if (value === undefined) return ['undefined', ''];
  if (value === inspect.COMPUTED) return ['other', 'a getter, or an inherited member'];
  if (value === UNKNOWN) return ['other', 'an outside name that is not in scope'];
  if (value === null) return ['null', ''];
  if (typeof value === 'string' && value && value.length <= LONGEST_WORD) return ['text', value];
  if (!inspect.isObject(value)) return ['other', `a ${typeof value}`];
  if (typeof value === 'function') {
    const name = BUILTINS.get(value);
    return name ? ['builtin', name] : ['function', inspect.sourceOf(value)];
  }
  if (value === globalThis || inspect.mayBeProxy(value)) return ['other', 'perhaps a Proxy'];
  if ((inspect.lengthOf(value) ?? 0) > LARGEST_SIZE) return ['other', 'too long an array'];
  const element = inspect.typedElement(value);
  if (element) return ['typed', element];
  return [Array.isArray(value) ? 'list' : 'object', ''];
}

/** @param {unknown} array */
const isShared = (array) => inspect.bytesOf(array).memory === 'shared';

export class Read {
  /** @type {'scalar' | 'typed' | 'list' | 'object' | 'function' | 'builtin' | 'undefined' | 'null' | 'text' | 'other'} */
  type = 'other';
  /** A scalar's kind, an element type, a function's source or a built-in's name. */
  detail = '';
  /** @type {Read} the first read that found the same object */
  original = this;
  /** @type {number | undefined} the only number that the trace holds for */
  fixed = undefined;
  isWritten = false;
  /** Whether it is a typed array in shared memory. */
  isShared = false;
  /** Whether code loads its numbers. An array that is only written may have holes. */
  isLoaded = false;
  /** Whether code tells its objects apart by their positions. */
  isCompared = false;
  /** @type {Map<PropertyKey, Read>} */
  children = new Map();

  /**
   * @param {number} id
   * @param {Read | undefined} parent
   * @param {'offered' | 'member' | 'length' | 'each' | 'pushed' | 'outside'} step
   * @param {any} key
   * @param {string} label for messages
   */
  constructor(id, parent, step, key, label) {
    this.id = id;
    this.parent = parent;
    this.step = step;
    this.key = key;
    this.label = label;
    /**
     * Whether it stands for something in every element of a plain array. The first is its sample.
     * @type {boolean}
     */
    this.isMany = step === 'each' || (step !== 'outside' && Boolean(parent?.isMany));
  }

  get holdsObjects() {
    return this.type === 'typed' || this.type === 'list' || this.type === 'object';
  }

  /**
   * @param {unknown[]} found by earlier reads
   * @param {Offer} offer
   * @returns {unknown}
   */
  make(found, offer) {
    const value = inspect.originalOf(this.#find(found, offer));
    return offer.sampleOf ? offer.sampleOf(value, this) : value;
  }

  /** @type {Read['make']} */
  #find(found, offer) {
    const { parent, step, key } = this;
    if (!parent) return offer.values[key];
    const owner = found[parent.id];
    if (step === 'length') return inspect.lengthOf(owner);
    if (step === 'pushed') return 0;
    if (step === 'outside') return offer.outside(/** @type {Function} */ (owner), key);
    const value = inspect.memberOf(owner, key);
    // A hole may be waiting for a number.
    return step === 'each' && value === undefined ? 0 : value;
  }

  /**
   * @param {unknown} value
   * @param {boolean} [isExact] whether a narrower kind of number is another matter
   */
  fits(value, isExact = false) {
    if (this.fixed !== undefined) return Object.is(value, this.fixed);
    const [type, detail] = classify(value);
    if (type === 'text' && this.isMany) return this.detail === 'a string';
    if (type !== this.type || (type === 'typed' && isShared(value) !== this.isShared)) return false;
    if (detail === this.detail) return true;
    const isLenient = !isExact || this.isMany || this.step === 'length';
    return isLenient && type === 'scalar' && Boolean(SERVES[this.detail]?.includes(detail));
  }
}

export class Reads {
  /** @type {Read[]} */
  all = [];
  /** @type {Map<PropertyKey, Read>} */
  #offered = new Map();

  /**
   * Makes a read, unless it has been made.
   * @param {{ found: unknown[], offer: Offer }} sample
   * @param {Read | undefined} parent
   * @param {Read['step']} step
   * @param {string | number | symbol} key
   * @param {string} label
   */
  add({ found, offer }, parent, step, key, label) {
    const siblings = parent?.children ?? this.#offered;
    const name = typeof key === 'symbol' ? key : `${step} ${key}`;
    let read = siblings.get(name);
    if (read) return read.original;
    read = new Read(this.all.length, parent, step, key, label);
    siblings.set(name, read);
    this.all.push(read);
    const value = (found[read.id] = read.make(found, offer));
    [read.type, read.detail] = classify(value);
    if (read.type === 'text' && read.isMany) [read.type, read.detail] = ['other', 'a string'];
    read.isShared = read.type === 'typed' && isShared(value);
    if (step === 'length') read.detail = 'small';
    if (step === 'length' && !read.fits(value)) read.detail = 'int32';
    else if (step !== 'length' && read.isMany && typeof value === 'number') read.detail = 'float';
    return (read.original = this.#originalOf(read, found));
  }

  /**
   * @param {Offer} offer
   * @param {boolean} isExact
   * @returns {unknown[] | undefined} what each read finds, if all of it fits
   */
  repeat(offer, isExact) {
    /** @type {unknown[]} */
    const found = [];
    for (const read of this.all) {
      const value = read.make(found, offer);
      found.push(value);
      if (!read.fits(value, isExact) || this.#originalOf(read, found) !== read.original) return;
    }
    return found;
  }

  /**
   * @param {Read} read
   * @param {unknown[]} found
   */
  #originalOf(read, found) {
    if (read.isMany || !read.holdsObjects) return read;
    let id = found.indexOf(found[read.id]);
    while (this.all[id].isMany) id = found.indexOf(found[read.id], id + 1);
    return this.all[id];
  }
}
