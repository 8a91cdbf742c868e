// acorn, in linear time.

import { Parser } from 'acorn';

/**
 * acorn searches a scope's list of names at every declaration, which takes seconds for a few
 * thousand. Nearly every search finds nothing, and a set says so at once.
 * @extends {Array<string>}
 */
class Names extends Array {
  #known = new Set();

  /** @param {string} name */
  push(name) {
    this.#known.add(name);
    return super.push(name);
  }

  /** @param {string} name */
  indexOf(name) {
    return this.#known.has(name) ? super.indexOf(name) : -1;
  }
}

// acorn's typings leave out the methods that its plugins override.
class LinearParser extends /** @type {any} */ (Parser) {
  /** @param {number} flags */
  enterScope(flags) {
    super.enterScope(flags);
    const scope = this.currentScope();
    for (const list of ['var', 'lexical', 'functions']) scope[list] = new Names();
  }
}

/**
 * @param {string} source a script
 * @returns {import('acorn').Program}
 * @throws a SyntaxError with a `pos`
 */
export const parse = (source) => LinearParser.parse(source, { ecmaVersion: 'latest' });
