// A kernel's `scope`: outside values, which each call reads, and helpers, which are compiled in.

import { parse } from '../../frontend/index.js';

/** @typedef {import('../../frontend/index.js').AddedFunction} AddedFunction */

/**
 * The text of a function that a kernel could call, or undefined for anything else.
 * @param {unknown} value
 */
function sourceOf(value) {
  if (typeof value !== 'function') return undefined;
  if (Reflect.get(Math, value.name) === value) {
    return `function (...values) { return Math.${value.name}.call(undefined, ...values); }`;
  }
  const source = String(value);
  return /^class\b|\[native code\]\s*\}$/.test(source) ? undefined : source;
}

export class OutsideScope {
  /** @type {Map<string, unknown>} the functions that it held when the kernel was built */
  #functions = new Map();
  #mentions;

  /**
   * @param {Record<string, unknown> | null} object
   * @param {(name: string) => boolean} mentions whether any of the kernel's source has a name
   */
  constructor(object, mentions) {
    /** @type {Record<string, unknown>} */
    this.object = object ?? {};
    this.#mentions = mentions;
  }

  /** @param {AddedFunction[]} functions gets those that the kernel mentions, however indirectly */
  addHelpers(functions) {
    for (let name; (name = this.#newFunction());) {
      const source = sourceOf(this.object[name]);
      this.#functions.set(name, this.object[name]);
      if (source) functions.push({ name, parsed: parse(source) });
    }
  }

  /** The names whose values a call must read. */
  names() {
    return Object.keys(this.object).filter(
      (name) => this.#mentions(name) && !this.#isCompiledIn(name) && /^[^\d.([][^.([]*$/.test(name),
    );
  }

  get hasHelpers() {
    return this.#functions.size > 0;
  }

  keepsHelpers() {
    for (const [name, helper] of this.#functions) if (this.object[name] !== helper) return false;
    return true;
  }

  /** Whether the kernel must be built again. */
  isOutdated() {
    return !this.keepsHelpers() || this.#newFunction() !== undefined;
  }

  #newFunction() {
    return Object.keys(this.object).find(
      (name) =>
        !this.#functions.has(name) &&
        this.#mentions(name) &&
        typeof this.object[name] === 'function',
    );
  }

  /** @param {string} name */
  #isCompiledIn(name) {
    if (this.#functions.has(name)) return sourceOf(this.#functions.get(name)) !== undefined;
    return name === 'Math' && this.object.Math === Math;
  }
}
