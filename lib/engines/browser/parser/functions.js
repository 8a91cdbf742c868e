// Functions in all their forms, and the objects and classes that hold them.

import { Operators } from './expressions.js';

/** @typedef {import('./tokens.js').Node} Node */

export class Functions extends Operators {
  /** @returns {Node} */
  block() {
    throw this.error();
  }

  /** @returns {Node} */
  compound() {
    const { start } = this.token;
    if (this.isAtFunction) return this.function('FunctionExpression');
    if (this.is('class')) return this.class('ClassExpression');
    if (this.eat('{')) {
      const properties = this.list('}', () => this.#property());
      return this.node('ObjectExpression', start, { properties });
    }
    const async = this.#isAtAsyncArrow() && this.eat('async');
    if (!this.eat('(')) {
      const name = this.name();
      return this.eat('=>') ? this.#finish('ArrowFunctionExpression', start, [name], async) : name;
    }
    const inside = this.token.start;
    let end = inside;
    const items = this.list(')', () => {
      const item = this.assignment();
      end = this.lastEnd;
      return item;
    });
    if (this.eat('=>')) return this.#finish('ArrowFunctionExpression', start, items, async);
    if (!items[0] || items.some((item) => item?.type === 'SpreadElement')) throw this.error();
    if (items.length === 1) return items[0];
    return { type: 'SequenceExpression', start: inside, end, expressions: items };
  }

  get isAtFunction() {
    const { text, startsLine } = this.is('async')
      ? this.peek()
      : { ...this.token, startsLine: false };
    return text === 'function' && !startsLine;
  }

  #isAtAsyncArrow() {
    if (!this.is('async')) return false;
    const { token, lastEnd } = this;
    this.next();
    if (this.eat('(')) this.list(')');
    else if (this.token.kind === 'name') this.next();
    const isArrow = this.is('=>') && this.lastEnd > token.end;
    Object.assign(this, { token, lastEnd });
    return isArrow;
  }

  /** @param {string} type */
  function(type) {
    const { start } = this.token;
    const async = this.eat('async');
    this.expect('function');
    const generator = this.eat('*');
    const id = this.is('(') && type === 'FunctionExpression' ? null : this.name();
    this.expect('(');
    return { ...this.#finish(type, start, this.list(')'), async, generator), id };
  }

  /**
   * @param {string} type
   * @param {number} start
   * @param {(Node | null)[]} parameters as expressions
   * @param {boolean} async
   */
  #finish(type, start, parameters, async, generator = false) {
    const params = parameters.map((parameter) => this.toPattern(parameter));
    const outer = this.within;
    this.within = { async, generator };
    const expression = type === 'ArrowFunctionExpression' && !this.is('{');
    const body = expression ? this.assignment() : this.block();
    this.within = outer;
    return this.node(type, start, { id: null, expression, generator, async, params, body });
  }

  /**
   * Reads a word that qualifies a member, unless the word is the member's name.
   * @param {string[]} words
   */
  #modifier(...words) {
    return this.is(...words) && !/^[(,:;=}]$/.test(this.peek().text) ? this.next() : undefined;
  }

  /** A member of an object or a class, as far as its name; or all of it, if it is a method. */
  #member() {
    const async = Boolean(this.#modifier('async'));
    const generator = this.eat('*');
    const accessor = this.#modifier('get', 'set');
    const computed = this.eat('[');
    const isLiteral = this.token.kind === 'string' || this.token.kind === 'number';
    const key = computed ? this.assignment() : isLiteral ? this.primary() : this.name(true);
    if (computed) this.expect(']');
    const { start } = this.token;
    const value = this.eat('(')
      ? this.#finish('FunctionExpression', start, this.list(')'), async, generator)
      : null;
    return { accessor, computed, key, value };
  }

  #property() {
    const { start } = this.token;
    const { accessor, computed, key, value: method } = this.#member();
    const shorthand = !method && !this.eat(':');
    if (shorthand && (computed || key.type !== 'Identifier')) throw this.error();
    let value = method ?? (shorthand ? { ...key } : this.assignment());
    if (shorthand && this.eat('=')) {
      value = this.node('AssignmentPattern', start, { left: value, right: this.assignment() });
    }
    const kind = accessor ?? 'init';
    const fields = { method: Boolean(method) && !accessor, shorthand, computed, key, value, kind };
    return this.node('Property', start, fields);
  }

  /**
   * No kernel can use a class, so its members are read but not kept.
   * @param {string} type
   */
  class(type) {
    const { start } = this.token;
    this.next();
    const id = this.is('{', 'extends') ? null : this.name();
    if (this.eat('extends')) this.chain(true);
    this.expect('{');
    while (!this.eat('}')) {
      if (this.eat(';')) continue;
      if (this.#modifier('static') && this.is('{')) this.block();
      else if (!this.#member().value && this.eat('=')) this.assignment();
    }
    return this.node(type, start, { id });
  }
}
