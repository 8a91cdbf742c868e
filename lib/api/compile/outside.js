// The values of a function's outside names: from the setting `scope`, or else from its closure.

import { platform } from '../../core/platform.js';
import { UNKNOWN, inspect } from '../../frontend/loops/index.js';

/** @typedef {import('../../core/platform.js').ClosureScope} ClosureScope */

/** Stands for a name that means what it means in any other function. */
export const GLOBAL = Symbol('global');

/** Where closures cannot be read, these are taken to be the language's own. */
const STANDARD =
  /^(Math|Number|Boolean|String|Object|Symbol|BigInt|JSON|Date|Map|Set|console|performance|isNaN|isFinite|parseInt|parseFloat|DataView|ImageData|ArrayBuffer|(Range|Type)?Error|(Big)?((Int|Uint|Float)\d+(Clamped)?)?Array)$/;

const READING_MS = 0.25;

/** @type {WeakMap<Function, Set<string>>} which variables enclose a function never changes */
const globalsOf = new WeakMap();

/** One reading of each closure that it is asked about. */
export class Outside {
  /** @type {Map<Function, ClosureScope[] | undefined>} */
  #closures = new Map();
  /** @type {Set<Function>} those that have had more than global names looked up */
  #needed = new Set();
  #scope;

  /** @param {Record<string, unknown> | undefined} scope */
  constructor(scope) {
    this.#scope = scope;
  }

  /** About what its readings will take at each call. */
  get ms() {
    return this.#needed.size * READING_MS;
  }

  /** @param {string} name */
  isGiven(name) {
    return this.#scope !== undefined && Object.hasOwn(this.#scope, name);
  }

  /**
   * Whether `valueOf` gives a name's present value, however long ago the closure was read.
   * @param {Function} fn
   * @param {string} name
   */
  isSteady(fn, name) {
    return this.isGiven(name) || Boolean(globalsOf.get(fn)?.has(name));
  }

  /**
   * @param {Function} fn
   * @param {string} name
   * @returns {unknown} a value, GLOBAL or UNKNOWN
   */
  lookUp(fn, name) {
    if (this.isGiven(name)) return this.#scope?.[name];
    if (globalsOf.get(fn)?.has(name)) return GLOBAL;
    if (!this.#closures.has(fn)) this.#closures.set(fn, platform.readClosure?.(fn));
    const scopes = this.#closures.get(fn);
    if (!scopes) return STANDARD.test(name) ? GLOBAL : UNKNOWN;
    for (const { description, object } of scopes) {
      if (object === globalThis && name in globalThis) {
        globalsOf.set(fn, (globalsOf.get(fn) ?? new Set()).add(name));
        return GLOBAL;
      }
      if (/^(With|Global)/.test(description)) break;
      if (!Object.hasOwn(object, name)) continue;
      this.#needed.add(fn);
      // A variable whose declaration has yet to run shows as undefined.
      return object[name] === undefined ? UNKNOWN : object[name];
    }
    return UNKNOWN;
  }

  /**
   * @param {Function} fn
   * @param {string} name
   */
  valueOf(fn, name) {
    const value = this.lookUp(fn, name);
    return value === GLOBAL ? inspect.memberOf(globalThis, name) : value;
  }
}
