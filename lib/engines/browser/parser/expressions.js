// Operators, calls and literals. A pattern is read as an expression, and then turned into one.

import { Tokens, cook } from './tokens.js';

/** @typedef {import('./tokens.js').Node} Node */

/** The loosest first. */
const BINARY = '??,||,&&,|,^,&,== != === !==,< > <= >= instanceof in,<< >> >>>,+ -,* / %,**'
  .split(',')
  .map((level) => level.split(' '));
const LOGICAL_LEVELS = 3;
const ASSIGNMENT = /^(?:[-+*/%&|^]|\*\*|<<|>>>?|&&|\|\||\?\?)?=$/;
const RESERVED = (
  'break case catch class const continue debugger default delete do else enum export extends ' +
  'false finally for function if import in instanceof new null return super switch this throw ' +
  'true try typeof var void while with'
).split(' ');
const REGEXP = /\/((?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\[\n])+)\/(\w*)/y;
const TEMPLATE_PART = /((?:\\[^]|\$(?!\{)|[^`\\$])*)(`|\$\{)/y;

export class Operators extends Tokens {
  /** The function that is being read. */
  within = { async: false, generator: false };

  /**
   * Functions, classes, objects and whatever starts with a name or a parenthesis.
   * @returns {Node}
   */
  compound() {
    throw this.error();
  }

  /**
   * @param {boolean} [stopsAtIn] as at the head of a `for`
   * @returns {Node}
   */
  expression(stopsAtIn) {
    const { start } = this.token;
    const expressions = [this.assignment(stopsAtIn)];
    while (this.eat(',')) expressions.push(this.assignment(stopsAtIn));
    if (expressions.length === 1) return expressions[0];
    return this.node('SequenceExpression', start, { expressions });
  }

  /**
   * @param {boolean} [stopsAtIn]
   * @returns {Node}
   */
  assignment(stopsAtIn) {
    const { start } = this.token;
    if (this.within.generator && this.eat('yield')) {
      const isBare = this.isAtEnd || this.is(')', ']', ',', ':');
      const delegate = !isBare && this.eat('*');
      const argument = isBare ? null : this.assignment(stopsAtIn);
      return this.node('YieldExpression', start, { delegate, argument });
    }
    const test = this.#binary(0, stopsAtIn);
    if (this.eat('?')) {
      const consequent = this.assignment();
      this.expect(':');
      const alternate = this.assignment(stopsAtIn);
      return this.node('ConditionalExpression', start, { test, consequent, alternate });
    }
    if (!ASSIGNMENT.test(this.token.text)) return test;
    const operator = this.next();
    const left = this.toPattern(test);
    const right = this.assignment(stopsAtIn);
    return this.node('AssignmentExpression', start, { operator, left, right });
  }

  /**
   * @param {number} loosest the level of the loosest operator to take
   * @param {boolean} [stopsAtIn]
   * @returns {Node}
   */
  #binary(loosest, stopsAtIn) {
    const { start } = this.token;
    let left = this.#unary();
    for (;;) {
      const level = BINARY.findIndex((operators) => operators.includes(this.token.text));
      if (level < loosest || (stopsAtIn && this.is('in'))) return left;
      const operator = this.next();
      const right = this.#binary(operator === '**' ? level : level + 1, stopsAtIn);
      const type = level < LOGICAL_LEVELS ? 'LogicalExpression' : 'BinaryExpression';
      left = this.node(type, start, { left, operator, right });
    }
  }

  /** @returns {Node} */
  #unary() {
    const { start } = this.token;
    if (this.within.async && this.eat('await')) {
      return this.node('AwaitExpression', start, { argument: this.#unary() });
    }
    const updates = this.is('++', '--');
    if (updates || this.is('!', '~', '+', '-', 'typeof', 'void', 'delete')) {
      const fields = { operator: this.next(), prefix: true, argument: this.#unary() };
      return this.node(updates ? 'UpdateExpression' : 'UnaryExpression', start, fields);
    }
    const argument = this.chain(true);
    if (!this.is('++', '--') || this.token.startsLine) return argument;
    return this.node('UpdateExpression', start, { operator: this.next(), prefix: false, argument });
  }

  /**
   * A value, and the members and calls that follow it.
   * @param {boolean} takesCalls
   * @returns {Node}
   */
  chain(takesCalls) {
    const { start } = this.token;
    let node = this.primary();
    if (node.type === 'ArrowFunctionExpression' && node.start === start) return node;
    for (let isOptional = false; ;) {
      const optional = this.eat('?.');
      isOptional ||= optional;
      if (takesCalls && this.eat('(')) {
        const fields = { callee: node, arguments: this.list(')'), optional };
        node = this.node('CallExpression', start, fields);
      } else if (this.is('`')) {
        node = this.node('TaggedTemplateExpression', start, { tag: node, quasi: this.#template() });
      } else if (optional || this.is('[', '.')) {
        const computed = this.eat('[');
        if (!computed && !optional) this.next();
        const property = computed ? this.expression() : this.name(true);
        if (computed) this.expect(']');
        node = this.node('MemberExpression', start, { object: node, property, computed, optional });
      } else {
        return isOptional ? this.node('ChainExpression', start, { expression: node }) : node;
      }
    }
  }

  /** @returns {Node} */
  primary() {
    const { kind, text, start } = this.token;
    /** @type {(value: unknown, more?: object) => Node} */
    const literal = (value, more) =>
      this.node('Literal', start, { value, raw: this.next(), ...more });
    if (kind === 'string') return literal(cook(text.slice(1, -1)));
    if (this.is('true', 'false', 'null')) return literal(JSON.parse(text));
    if (kind === 'number') {
      const digits = text.replace(/[_n]/g, '');
      if (text.endsWith('n')) return literal(BigInt(digits), { bigint: String(BigInt(digits)) });
      return literal(/^0[0-7]+$/.test(digits) ? parseInt(digits, 8) : Number(digits));
    }
    if (this.is('/', '/=')) {
      const [raw, pattern, flags] = this.match(REGEXP, start) ?? [];
      if (!raw) throw this.error('Unterminated regular expression');
      this.token = { ...this.token, text: raw, end: start + raw.length };
      return literal(null, { regex: { pattern, flags } });
    }
    if (this.is('`')) return this.#template();
    if (this.eat('this')) return this.node('ThisExpression', start);
    if (this.eat('super')) return this.node('Super', start);
    if (this.eat('[')) return this.node('ArrayExpression', start, { elements: this.list(']') });
    return this.is('new', 'import') ? this.#construction() : this.compound();
  }

  #construction() {
    const { start } = this.token;
    const meta = this.name(true);
    if (this.eat('.')) return this.node('MetaProperty', start, { meta, property: this.name(true) });
    if (meta.name === 'import') {
      this.expect('(');
      const [source, options = null] = this.list(')');
      return this.node('ImportExpression', start, { source, options });
    }
    const callee = this.chain(false);
    const args = this.eat('(') ? this.list(')') : [];
    return this.node('NewExpression', start, { callee, arguments: args });
  }

  #template() {
    const { start } = this.token;
    const [quasis, expressions] = /** @type {Node[][]} */ ([[], []]);
    for (let tail = false; !tail;) {
      const from = this.token.start + 1;
      const [part, raw, closer] = this.match(TEMPLATE_PART, from) ?? [];
      if (!part) throw this.error('Unterminated template');
      tail = closer === '`';
      const value = { raw, cooked: cook(raw) };
      quasis.push({ type: 'TemplateElement', start: from, end: from + raw.length, value, tail });
      this.next(from + part.length);
      if (!tail) expressions.push(this.expression());
      if (!tail && !this.is('}')) throw this.error();
    }
    return this.node('TemplateLiteral', start, { expressions, quasis });
  }

  /** @param {boolean} [mayBeReserved] */
  name(mayBeReserved) {
    const { kind, text, start } = this.token;
    if (kind !== 'name' || (!mayBeReserved && RESERVED.includes(text))) throw this.error();
    const name = cook(this.next());
    if (name[0] === '#') return this.node('PrivateIdentifier', start, { name: name.slice(1) });
    return this.node('Identifier', start, { name });
  }

  /**
   * What commas separate, up to and including a closing bracket.
   * @param {string} closer
   * @param {() => Node} [read]
   */
  list(closer, read = () => this.assignment()) {
    /** @type {(Node | null)[]} */
    const items = [];
    while (!this.eat(closer)) {
      const { start } = this.token;
      if (closer === ']' && this.is(',')) items.push(null);
      else if (!this.eat('...')) items.push(read());
      else items.push(this.node('SpreadElement', start, { argument: this.assignment() }));
      if (!this.is(closer)) this.expect(',');
    }
    return items;
  }

  /**
   * @param {unknown} expression changed in place
   * @returns {Node}
   */
  toPattern(expression) {
    const node = /** @type {Node} */ (expression);
    const { type, elements, properties, argument, value, operator } = node;
    if (type === 'AssignmentExpression' && operator === '=') {
      delete node.operator;
      node.type = 'AssignmentPattern';
    } else if (/^(Array|Object)Expression|^Spread|^Property/.test(type)) {
      const parts = /** @type {unknown[]} */ (elements ?? properties ?? [argument ?? value]);
      for (const part of parts) if (part) this.toPattern(part);
      node.type = type.replace('Expression', 'Pattern').replace('Spread', 'Rest');
    } else if (!/^(Identifier|Member|Rest)|Pattern$/.test(type)) {
      throw this.error('Assigning to rvalue', node.start);
    }
    return node;
  }
}
