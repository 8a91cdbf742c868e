// What an ordinary function gets in place of handles: things that behave as arrays and numbers do, as
// far as that is possible before their values are known.

import { Handle, Scalar } from '../../api/plan/handle.js';
import { ARRAY_TYPES } from '../../core/elements.js';
import { createError } from '../../core/errors.js';
import { shapeOf } from '../../core/shape.js';
import { storing } from '../support/settings.js';

/** @typedef {import('../../api/plan/recorder.js').Recorder} Recorder */
/** @typedef {import('../../frontend/index.js').ElementType} ElementType */

/** These work on anything that has a length and elements. */
const GENERIC = new Set([Symbol.iterator, 'at', 'entries', 'forEach', 'keys', 'reduce', 'values']);

/** @param {number} value */
function itself(value) {
  return value;
}

/** @param {string} what */
export const cannotRecord = (what) =>
  createError('ERR_UNSUPPORTED', `A compiled function cannot be differentiated where ${what}`);

/** A number that is known only when the plan runs. */
export class Unknown {
  /** @param {Handle | Scalar} value */
  constructor(value) {
    this.value = value instanceof Handle ? value.reshape([]) : value;
  }

  [Symbol.toPrimitive]() {
    throw cannotRecord('JavaScript itself needs a number that is not known yet');
  }
}

/** @param {unknown} number */
export const operandOf = (number) => (number instanceof Unknown ? number.value : number);

/** A stand-in is no plain object, which would be taken apart. */
class Members {}

export class StandIns {
  /** @type {Map<unknown, Handle>} of the stand-ins for arrays, and of their samples */
  handles = new Map();
  /** @type {Map<Handle, object>} */
  #arrays = new Map();
  /** @type {Map<Handle, unknown>} */
  #samples = new Map();
  #plan;

  /** @param {Recorder} plan */
  constructor(plan) {
    this.#plan = plan;
  }

  /**
   * Whole numbers may be sizes, so the plan is made for their values.
   * @param {unknown} value
   */
  of(value) {
    if (value instanceof Scalar) {
      if (value.kind === 'float' || value.value === undefined) return new Unknown(value);
      const known = Number(this.#plan.choose(() => `${value.value}`));
      return value.kind === 'boolean' ? known !== 0 : known;
    }
    if (!(value instanceof Handle)) return value;
    if (value.shape.levels.length === 0) return new Unknown(value);
    const array = this.#arrays.get(value) ?? this.#arrayFor(value);
    this.#arrays.set(value, array);
    this.handles.set(array, value);
    return array;
  }

  /** @param {unknown} value */
  handleOf(value) {
    return this.handles.get(value) ?? operandOf(value);
  }

  /**
   * Zeros in an array's shape, for a loop to be traced with. Any other value is itself.
   * @param {unknown} value
   */
  sampleOf(value) {
    const handle = this.handles.get(value);
    if (!handle) return value;
    if (!this.#samples.has(handle)) {
      const sample =
        handle.shape.levels.length === 1
          ? new ARRAY_TYPES[handle.type](handle.length)
          : Array.from(Object(this.of(handle)), (row) => this.sampleOf(row));
      this.#samples.set(handle, sample);
      this.handles.set(sample, handle);
    }
    return this.#samples.get(handle);
  }

  /**
   * A new array, as a typed array's constructor makes it.
   * @param {ElementType} type
   * @param {any} source a length, or what to copy
   */
  allocate(type, source) {
    if (typeof source === 'number') return this.of(this.#plan.zeros([source], type));
    const { length } = source;
    const handle = this.#plan.temporary(shapeOf(type, [length]));
    this.#write(handle, source);
    return this.of(handle);
  }

  /**
   * @param {Handle} handle
   * @param {any} source an array as long
   */
  #write(handle, source) {
    if (handle.length === 0) return;
    if (Array.isArray(source) && source.some((value) => value instanceof Unknown))
      source.forEach((value, i) => this.#fill(handle.view(i, [1]), value));
    else this.#plan.copy(handle, this.handles.get(source) ?? this.#plan.operand(source));
  }

  /** @type {(into: Handle, number: unknown) => void} */
  #fill(into, number) {
    if (into.length === 0) return;
    const settings = { ...storing(into.type), into: into.flat() };
    this.#plan.launch(itself, settings, operandOf(number));
  }

  /** @param {Handle} handle */
  #arrayFor(handle) {
    const { levels } = handle.shape;
    const [length, isFlat] = [Number(levels.at(-1)), levels.length === 1];
    /** @type {(start?: number, end?: number) => Handle} */
    const part = (start = 0, end = length) => {
      const [from, to] = [start, end].map((at) =>
        at < 0 ? Math.max(length + at, 0) : Math.min(at, length),
      );
      return handle.slice(from, Math.max(from, to));
    };
    /** @type {Record<PropertyKey, any>} */
    const members = Object.assign(new Members(), { length });
    members.constructor = isFlat ? ARRAY_TYPES[handle.type] : Array;
    /** @type {Record<string, (...args: any[]) => unknown>} */
    const methods = {
      subarray: (...ends) => this.of(part(...ends)),
      slice: (...ends) => this.allocate(handle.type, this.of(part(...ends))),
      map: (fn) => this.allocate(handle.type, Array.prototype.map.call(array, fn)),
      fill: (value, ...ends) => (this.#fill(part(...ends), value), array),
      set: (source, start = 0) => this.#write(handle.view(start, [source.length]), source),
    };
    if (isFlat) Object.assign(members, methods);
    /** @type {unknown[]} */
    const rows = [];
    /** @param {string | symbol} key */
    const indexOf = (key) => (typeof key === 'string' && /^-?\d/.test(key) ? Number(key) : null);
    /** @param {number} index */
    const isInside = (index) => Number.isInteger(index) && index >= 0 && index < length;
    /** @type {any} */
    const array = new Proxy(members, {
      has: (_, key) => key in members || isInside(indexOf(key) ?? NaN),
      get: (_, key) => {
        const index = indexOf(key);
        if (index === null) {
          if (GENERIC.has(key) || (!isFlat && key === 'map')) return Reflect.get([], key);
          if (key in members || !(key in Float64Array.prototype)) return members[key];
          throw cannotRecord(`it uses an array's ${String(key)}`);
        }
        if (!isInside(index)) return undefined;
        const element = handle.slice(index, index + 1).reshape(levels.slice(0, -1));
        if (!isFlat) return (rows[index] ??= this.of(element));
        // It must not change with the array.
        return new Unknown(this.#plan.copy(this.#plan.temporary(element.shape), element));
      },
      set: (_, key, value) => {
        const index = indexOf(key);
        if (index === null || !isFlat) throw cannotRecord("it sets an array's rows or members");
        if (isInside(index)) this.#fill(handle.view(index, [1]), value);
        return true;
      },
    });
    return array;
  }
}
