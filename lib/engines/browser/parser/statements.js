import { Functions } from './functions.js';

/** @typedef {import('./tokens.js').Node} Node */

export class Statements extends Functions {
  /** @param {string[]} closers which are left unread */
  statements(...closers) {
    const body = [];
    while (!this.is(...closers)) body.push(this.#statement());
    return body;
  }

  /** @returns {Node} */
  block() {
    const { start } = this.token;
    this.expect('{');
    const body = this.statements('}');
    this.next();
    return this.node('BlockStatement', start, { body });
  }

  /** @returns {Node} */
  #statement() {
    const { kind, start } = this.token;
    if (this.is('{')) return this.block();
    if (this.isAtFunction) return this.function('FunctionDeclaration');
    if (this.is('class')) return this.class('ClassDeclaration');
    if (this.#isAtDeclaration()) {
      const declaration = this.#declaration(false);
      this.semicolon();
      return { ...declaration, end: this.lastEnd };
    }
    const [type, fields] =
      this.#compoundStatement() ??
      (kind === 'name' && this.peek().text === ':' ? this.#labeled() : this.#simpleStatement());
    return this.node(`${type}Statement`, start, fields);
  }

  /** @returns {[string, object?] | undefined} */
  #compoundStatement() {
    if (this.eat(';')) return ['Empty'];
    if (this.eat('for')) return this.#for();
    if (this.eat('switch')) return ['Switch', { discriminant: this.#head(), cases: this.#cases() }];
    if (this.eat('while')) return ['While', { test: this.#head(), body: this.#statement() }];
    if (this.eat('with')) return ['With', { object: this.#head(), body: this.#statement() }];
    if (this.eat('if')) {
      const [test, consequent] = [this.#head(), this.#statement()];
      return ['If', { test, consequent, alternate: this.eat('else') ? this.#statement() : null }];
    }
    if (this.eat('do')) {
      const body = this.#statement();
      this.expect('while');
      const test = this.#head();
      this.eat(';');
      return ['DoWhile', { body, test }];
    }
    if (!this.eat('try')) return undefined;
    const [block, handler] = [this.block(), this.#catch()];
    return ['Try', { block, handler, finalizer: this.eat('finally') ? this.block() : null }];
  }

  /** @returns {[string, object?]} */
  #labeled() {
    const label = this.name();
    this.next();
    return ['Labeled', { label, body: this.#statement() }];
  }

  /**
   * One that ends with a semicolon.
   * @returns {[string, object?]}
   */
  #simpleStatement() {
    const word = this.is('return', 'throw', 'break', 'continue', 'debugger') ? this.next() : '';
    let fields = {};
    if (word === 'return' || word === 'throw') {
      fields = { argument: this.isAtEnd ? null : this.expression() };
    } else if (word === 'break' || word === 'continue') {
      fields = { label: this.isAtEnd ? null : this.name() };
    } else if (word === '') {
      fields = { expression: this.expression() };
    }
    this.semicolon();
    return [word ? word[0].toUpperCase() + word.slice(1) : 'Expression', fields];
  }

  #head() {
    this.expect('(');
    const expression = this.expression();
    this.expect(')');
    return expression;
  }

  #isAtDeclaration() {
    if (!this.is('let')) return this.is('var', 'const');
    const { kind, text } = this.peek();
    return text === '[' || text === '{' || (kind === 'name' && !/^in(stanceof)?$/.test(text));
  }

  /** @param {boolean} stopsAtIn */
  #declaration(stopsAtIn) {
    const { start } = this.token;
    const kind = this.next();
    const declarations = [];
    do {
      const from = this.token.start;
      const id = this.toPattern(this.primary());
      const init = this.eat('=') ? this.assignment(stopsAtIn) : null;
      declarations.push(this.node('VariableDeclarator', from, { id, init }));
    } while (this.eat(','));
    return this.node('VariableDeclaration', start, { declarations, kind });
  }

  /** @returns {[string, object]} */
  #for() {
    const awaits = this.eat('await');
    this.expect('(');
    const declaration = this.#isAtDeclaration() ? this.#declaration(true) : null;
    const init = declaration ?? (this.is(';') ? null : this.expression(true));
    /** @param {string} closer */
    const upTo = (closer) => {
      const expression = this.is(closer) ? null : this.expression();
      this.expect(closer);
      return expression;
    };
    if (init && this.is('in', 'of')) {
      const isOf = this.next() === 'of';
      const left = declaration ?? this.toPattern(init);
      const fields = { left, right: upTo(')'), body: this.#statement() };
      return isOf ? ['ForOf', { ...fields, await: awaits }] : ['ForIn', fields];
    }
    this.expect(';');
    return ['For', { init, test: upTo(';'), update: upTo(')'), body: this.#statement() }];
  }

  #cases() {
    const cases = [];
    this.expect('{');
    while (!this.eat('}')) {
      const { start } = this.token;
      const test = this.eat('case') ? this.expression() : null;
      if (!test) this.expect('default');
      this.expect(':');
      const consequent = this.statements('case', 'default', '}');
      cases.push(this.node('SwitchCase', start, { test, consequent }));
    }
    return cases;
  }

  #catch() {
    const { start } = this.token;
    if (!this.eat('catch')) return null;
    const param = this.is('(') ? this.toPattern(this.#head()) : null;
    return this.node('CatchClause', start, { param, body: this.block() });
  }
}
