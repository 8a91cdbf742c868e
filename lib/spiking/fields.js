// Reads the fields of parsed JSON. Each error names the field that is wrong.

import { describe, oneOf } from '../core/describe.js';
import { isNumberArray } from '../core/elements.js';
import { createError, warnOnce } from '../core/errors.js';
import { nearest } from '../core/spelling.js';

/** No array of a model may have more elements. */
export const MOST_VALUES = 2 ** 28;

/** A shorter name has innocent neighbours, as `nodes` has `notes`. */
const DISTINCTIVE_LENGTH = 6;

/** @type {(path: string, problem: string) => never} */
export function refuse(path, problem) {
  throw createError('ERR_FORMAT', `The spiking model's ${path} ${problem}`);
}

/** @typedef {{ least?: number, above?: number, most?: number, otherwise?: number }} Limits */

export class Fields {
  /**
   * @param {unknown} object
   * @param {string} path empty at the top
   * @param {number} [version] of the format
   */
  constructor(object, path, version = 1) {
    if (typeof object !== 'object' || object === null || Array.isArray(object)) {
      const hint = typeof object === 'string' && !path ? '. Parse the JSON first.' : '';
      refuse(path || 'top level', `must be an object, not ${describe(object)}${hint}`);
    }
    this.object = /** @type {Record<string, unknown>} */ (object);
    this.path = path;
    this.version = version;
  }

  /**
   * Refuses a near miss of one of its fields. Other unknown fields are the user's own, and so in the
   * first version are those that the second added.
   * @param {string[]} first
   * @param {string[]} [added]
   */
  allow(first, added = []) {
    const names = this.version > 1 ? [...first, ...added] : first;
    for (const key of Object.keys(this.object)) {
      if (names.includes(key)) continue;
      if (added.includes(key)) {
        this.object = { ...this.object, [key]: undefined };
        const problem = `${this.pathOf(key)} is ignored: it is a field of "spiking-model-2"`;
        if (key !== 'id') warnOnce(`spiking field ${key}`, `The spiking model's ${problem}.`);
        continue;
      }
      const meant = nearest(key, names);
      if (!meant || (meant.length < DISTINCTIVE_LENGTH && this.object[meant] !== undefined))
        continue;
      const problem = `has no field ${JSON.stringify(key)}. Did you mean "${meant}"?`;
      refuse(this.path || 'top level', problem);
    }
  }

  /** @param {string} key */
  pathOf(key) {
    return this.path ? `${this.path}.${key}` : key;
  }

  /** @param {string} key */
  has(key) {
    return this.object[key] != null;
  }

  /**
   * @param {string} key
   * @param {string} wanted
   * @returns {never}
   */
  expected(key, wanted) {
    const value = this.object[key];
    const problem =
      value === undefined
        ? `is missing: it must be ${wanted}`
        : `must be ${wanted}, not ${describe(value)}`;
    refuse(this.pathOf(key), problem);
  }

  /**
   * Which one of these keys it has, if any.
   * @param {string[]} keys
   */
  either(keys) {
    const [first, second] = keys.filter((key) => this.has(key));
    if (second) refuse(this.pathOf(second), `cannot be given together with ${first}`);
    return /** @type {string | undefined} */ (first);
  }

  /**
   * @param {string} key
   * @param {Limits} [limits]
   */
  number(key, { least = -Infinity, above = -Infinity, most = Infinity, otherwise } = {}) {
    const value = this.object[key] ?? otherwise;
    const isFinite32 = typeof value === 'number' && isFinite(Math.fround(value));
    if (isFinite32 && value >= least && value > above && value <= most) return value;
    const bounds = [
      isFinite(least) && `at least ${least}`,
      isFinite(above) && `above ${above}`,
      isFinite(most) && `at most ${most}`,
    ].filter(Boolean);
    return this.expected(
      key,
      `a number${bounds.length > 0 ? ` that is ${bounds.join(' and ')}` : ''}`,
    );
  }

  /**
   * @param {string} key
   * @param {Limits} [limits]
   */
  whole(key, { least = 1, most = MOST_VALUES, otherwise } = {}) {
    const value = this.object[key] ?? otherwise;
    if (typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most) {
      return value;
    }
    return this.expected(key, `a whole number from ${least} to ${most}`);
  }

  /**
   * @param {string} key
   * @param {number} count
   * @param {{ least?: number, otherwise?: number[] }} [limits]
   */
  wholes(key, count, { least, otherwise } = {}) {
    const list = this.object[key] ?? otherwise;
    if (!Array.isArray(list) || list.length !== count) this.expected(key, `${count} whole numbers`);
    const items = new Fields({ ...list }, this.pathOf(key));
    return Array.from(list, (_, i) => items.whole(String(i), { least }));
  }

  /** @param {string} key */
  text(key) {
    const value = this.object[key];
    return typeof value === 'string' ? value : this.expected(key, 'a string');
  }

  /**
   * @template {string | boolean} Choice
   * @param {string} key
   * @param {readonly Choice[]} choices the first is the default
   */
  choice(key, choices) {
    const value = /** @type {Choice} */ (this.object[key] ?? choices[0]);
    return choices.includes(value) ? value : this.expected(key, oneOf(choices.map(String)));
  }

  /** @param {string} key */
  child(key) {
    return new Fields(this.object[key], this.pathOf(key), this.version);
  }

  /** @param {string} key of a list of objects */
  list(key) {
    const list = this.object[key];
    if (!Array.isArray(list)) this.expected(key, 'an array');
    return Array.from(
      list,
      (item, i) => new Fields(item, `${this.pathOf(key)}[${i}]`, this.version),
    );
  }

  /**
   * @param {string} key of a plain or typed array
   * @returns {number[]}
   */
  numbers(key) {
    const list = this.object[key];
    if (!Array.isArray(list) && !isNumberArray(list)) this.expected(key, 'an array of numbers');
    return Array.from(list, (value, i) => {
      if (typeof value === 'number' && isFinite(value)) return value;
      return refuse(`${this.pathOf(key)}[${i}]`, `must be a finite number, not ${describe(value)}`);
    });
  }

  /**
   * @param {string} key of base64, or of a plain or typed array
   * @param {number | null} length
   */
  floats(key, length) {
    const given = this.object[key];
    const path = this.pathOf(key);
    if (given == null) this.expected(key, 'a float array');
    const floats =
      typeof given === 'string' ? decode(given, path) : Float32Array.from(this.numbers(key));
    if (length !== null && floats.length !== length) {
      refuse(path, `must have ${length} values, not ${floats.length}`);
    }
    const wrong = floats.findIndex((value) => !isFinite(value));
    if (wrong >= 0) refuse(`${path}[${wrong}]`, `must be a finite number, not ${floats[wrong]}`);
    return floats;
  }
}

/**
 * @param {string} text
 * @param {string} path
 */
function decode(text, path) {
  let binary = '';
  try {
    binary = atob(text);
  } catch {
    refuse(path, 'is not valid base64');
  }
  if (binary.length % 4 !== 0)
    refuse(path, `has ${binary.length} bytes, which are not whole floats`);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Float32Array(bytes.buffer);
}
