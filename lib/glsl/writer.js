// The statements of the JavaScript that is being written, and the GLSL names in scope.

import { GlslError, partsAs } from './types.js';

/** @typedef {import('./types.js').Type} Type */
/** @typedef {import('./types.js').Value} Value */

const IS_LITERAL = /^(true|false|[\d.]+(e[-+]\d+)?)$/;

export class Writer {
  /** @type {string[]} */
  lines = [];
  /** @type {Map<string, Value | Type>[]} variables and structs, innermost last */
  scopes = [new Map()];
  #names = 0;

  /**
   * No name of the GLSL's reaches the JavaScript, where it could be a keyword or hide `Math`.
   * @param {'v' | 'c' | 'f'} prefix for a variable, a constant or a function
   */
  newName(prefix) {
    return `${prefix}${this.#names++}`;
  }

  /** @param {string} name */
  find(name) {
    return this.scopes.findLast((scope) => scope.has(name))?.get(name);
  }

  /** @type {(name: string, meaning: Value | Type) => void} */
  define(name, meaning) {
    this.scopes.at(-1)?.set(name, meaning);
  }

  /**
   * The value as it is now, in parts that are cheap to repeat and that no assignment changes.
   * @param {Value} value
   * @returns {Value}
   */
  settle({ type, parts }) {
    /** @param {string} part */
    const settled = (part) => {
      if (IS_LITERAL.test(part) || /^c\d+$/.test(part)) return part;
      const name = this.newName('c');
      this.lines.push(`const ${name} = ${part};`);
      return name;
    };
    return { type, parts: parts.map(settled) };
  }

  /**
   * @param {Type} type
   * @param {string[]} [initial] zeros by default
   * @returns {Value}
   */
  variable(type, initial = type.scalars.map((scalar) => (scalar === 'bool' ? 'false' : '0'))) {
    const parts = type.scalars.map(() => this.newName('v'));
    parts.forEach((name, i) => this.lines.push(`let ${name} = ${initial[i]};`));
    return { type, parts, stores: parts.map((name) => (part) => `${name} = ${part};`) };
  }

  /** @type {(target: Value, value: Value) => void} */
  assign({ type, stores }, value) {
    if (!stores) throw new GlslError('This cannot be assigned to');
    // In `v = v.yx` a later part reads what an earlier one changes.
    const parts = partsAs(stores.length > 1 ? this.settle(value) : value, type);
    stores.forEach((store, i) => this.lines.push(store(parts[i])));
  }

  /**
   * Runs `write` in a scope of its own, and gives its statements, which the caller then places.
   * @template Result
   * @param {() => Result} write
   * @returns {[string[], Result]}
   */
  apart(write) {
    const outer = this.lines;
    /** @type {string[]} */
    const lines = (this.lines = []);
    this.scopes.push(new Map());
    const result = write();
    this.scopes.pop();
    this.lines = outer;
    return [lines, result];
  }
}

/** @param {string[]} lines */
export const braced = (lines) => `{\n${lines.join('\n')}\n}`;
