// Random kernels about what a variable holds: arrays and objects that may be shared, values that may
// be absent, closures, and side effects in the middle of expressions. Numbers stay small and whole,
// and some are booleans.

import { range } from '../conformance/reference.js';
import { Choices } from './choices.js';

/** The members of each type that has any. */
const MEMBERS = {
  pair: { '[0]': 'number', '[1]': 'number' },
  row: { '[0]': 'number', '[2]': 'number', '[5]': 'number' },
  point: { '.u': 'number', '.v': 'number' },
  box: { '.inner': 'pair', '.size': 'number' },
  matrix: { '[0]': 'pair', '[1]': 'pair' },
};
const TYPES = ['number', 'pair', 'row', 'point', 'box', 'matrix'];

class Values {
  /** What is in scope: `{ text, type }`. It may be `optional`, or a function that `takes` a type. */
  names = [];
  #serial = 0;
  #loops = 0;
  /** Gives the text of a `return`. */
  returning = () => `return ${this.digest()};`;

  constructor(types) {
    this.types = types;
  }

  #variables(type, optional = false) {
    return this.names.filter(
      (name) => name.type === type && !name.takes && Boolean(name.optional) === optional,
    );
  }

  /** Variables of this type, and members of others. */
  #places(type) {
    const within = (text, held) =>
      held === type
        ? [text]
        : Object.entries(MEMBERS[held] ?? {}).flatMap(([key, inner]) => within(text + key, inner));
    const holders = this.names.filter(({ takes, optional }) => !takes && !optional);
    return holders.flatMap((name) => within(name.text, name.type));
  }

  #fresh(type, depth) {
    const number = () => this.value('number', depth - 1);
    const pair = () => this.value('pair', depth - 1);
    return {
      number: () => this.c.pick(['x', this.c.below(4), '(x & 1)', '(x > 4)']),
      pair: () => `[${number()}, ${number()}]`,
      row: () => `[${number()}, 1, ${this.c.below(9)}, 3, 4, 5]`,
      point: () => `({ u: ${number()}, v: ${number()} })`,
      box: () => `({ size: ${number()}, inner: ${pair()} })`,
      matrix: () => `[${pair()}, ${pair()}]`,
    }[type]();
  }

  value(type, depth) {
    const { c } = this;
    const fresh = () => this.#fresh(type, depth);
    const using = (options, write) => () => (options.length ? write(c.pick(options)) : fresh());
    const place = using(this.#places(type), (text) => text);
    if (depth <= 0) return c.run(place, place, fresh);
    const next = (wanted = type) => this.value(wanted, depth - 1);
    const functions = this.names.filter((name) => name.takes && name.type === type);
    const options = [
      place,
      fresh,
      () => `(${this.test(depth - 1)} ? ${next()} : ${next()})`,
      () => `(${this.#effect(depth - 1)}, ${next()})`,
      using(this.#places(type), (text) => `(${text} = ${next()})`),
      using(functions, ({ text, takes }) => `${text}(${next(takes)}, ${next('number')})`),
      () => `(${this.#optional(type, depth - 1)} ?? ${next()})`,
    ];
    if (type === 'pair' || type === 'row') options.push(() => `${next()}.slice()`);
    if (type === 'pair' && this.types.includes('matrix')) {
      options.push(() => `${next('matrix')}[${next('number')} & 1]`);
    }
    if (type !== 'number') return c.run(...options);
    const owner = c.pick(this.types.slice(1));
    const [key, held] = c.pick(Object.entries(MEMBERS[owner]));
    const path = held === 'number' ? key : `${key}[1]`;
    return c.run(
      ...options,
      () => `((${next()} ${c.pick(['+', '* 3 +', '-'])} ${next()}) & 63)`,
      using(this.#places(type), (text) => c.pick([`${text}++`, `(${text} ^= ${next()})`])),
      () =>
        `${next(owner)}${key.startsWith('[') ? path.replace(/\d/, () => `${next()} & 1`) : path}`,
      () => `(${this.#optional(owner, depth - 1)}?.${path.replace(/^\./, '')} ?? ${next()})`,
    );
  }

  #optional(type, depth) {
    const { c } = this;
    const variables = this.#variables(type, true);
    if (variables.length && !c.oneIn(3)) return c.pick(variables).text;
    return `(${this.test(depth)} ? ${this.value(type, depth)} : ${this.#empty()})`;
  }

  #empty() {
    return this.c.pick(['null', 'undefined']);
  }

  test(depth) {
    const { c } = this;
    const ofThread = () => `x ${c.pick(['&', '>', '%'])} ${c.between(2, 5)}`;
    if (depth <= 0) return ofThread();
    return c.run(
      ofThread,
      () => `${this.value('number', depth)} & 1`,
      () =>
        `${this.#optional(c.pick(this.types), depth - 1)} ${c.pick(['==', '!=', '===', '!=='])} ${this.#empty()}`,
      () => `!${this.#optional(c.pick(this.types), depth - 1)}`,
      () => `${this.#optional('number', depth - 1)} === ${this.value('number', 0)}`,
      () => `${this.#optional('number', depth - 1)} === ${this.#optional('number', 0)}`,
      () => `${this.value('number', depth)} === ${c.pick(['true', 'false', 1, 0])}`,
    );
  }

  #effect(depth) {
    const { c } = this;
    const type = c.pick(['number', ...this.types]);
    const [places, optionals] = [this.#places(type), this.#variables(type, true)];
    if (optionals.length && c.oneIn(2)) {
      const { text } = c.pick(optionals);
      return c.run(
        () => `${text} = ${this.value(type, depth)}`,
        () => `${text} = ${this.#optional(type, depth)}`,
        () => `${text} ??= ${this.value(type, depth)}`,
        () => `${text} = ${this.#empty()}`,
      );
    }
    if (places.length === 0) return this.value(type, depth);
    const [first, second] = [c.pick(places), c.pick(places)];
    const array = c.pick(this.types.filter((name) => name === 'pair' || name === 'row'));
    return c.run(
      () => `${first} = ${this.value(type, depth)}`,
      () => `${first} = ${this.value(type, depth)}`,
      () => `(${this.test(depth)}) && (${first} = ${this.value(type, depth)})`,
      () => `[${first}, ${second}] = [${second}, ${this.value(type, depth)}]`,
      () => `${this.value(array, depth)}[x & 1] = ${this.value('number', depth)}`,
    );
  }

  declaration() {
    const { c } = this;
    const name = { text: `v${this.#serial++}`, type: c.pick(this.types), optional: c.oneIn(4) };
    const value = name.optional ? this.#optional(name.type, 1) : this.value(name.type, 1);
    this.names.push(name);
    return `${c.pick(['let', 'let', 'var'])} ${name.text} = ${value};`;
  }

  /** One form keeps what it was made with, after the function that made it has returned. */
  #function() {
    const { c } = this;
    const [text, given, count, kept] = ['f', 'p', 'n', 'k'].map((name) => name + this.#serial++);
    const [type, takes, keeps] = range(3, () => c.pick(this.types));
    const first = this.value(keeps, 0);
    const [outer, returning, loops] = [this.names.length, this.returning, this.#loops];
    this.names.push(
      { text: given, type: takes },
      { text: count, type: 'number' },
      { text: kept, type: keeps },
    );
    [this.returning, this.#loops] = [() => `return ${this.value(type, 1)};`, 0];
    const body = `{ ${this.statement(1)} ${this.returning()} }`;
    [this.names.length, this.returning, this.#loops] = [outer, returning, loops];
    this.names.push({ text, type, takes });
    return c.pick([
      `function ${text}(${given}, ${count}, ${kept} = ${first}) ${body}`,
      `const ${text} = ((${kept}) => (${given}, ${count}) => ${body})(${first});`,
    ]);
  }

  #block(depth, ...names) {
    const outer = this.names.length;
    this.names.push(...names);
    const statements = range(this.c.between(1, 3), () => this.statement(depth));
    this.names.length = outer;
    return `{\n${statements.join('\n')}\n}`;
  }

  #loop(depth) {
    const { c } = this;
    const i = `i${this.#serial++}`;
    this.#loops++;
    const loop = c.run(
      () => `for (let ${i} = 0; ${i} < x % 4; ${i}++) ${this.#block(depth)}`,
      () => `{ let ${i} = 0; do ${this.#block(depth)} while (++${i} < 2); }`,
      () => {
        const type = c.pick(this.types);
        const list = `[${this.value(type, 0)}, ${this.value(type, 0)}]`;
        return `for (let ${i} of ${list}) ${this.#block(depth, { text: i, type })}`;
      },
    );
    this.#loops--;
    return loop;
  }

  statement(depth) {
    const { c } = this;
    const effect = () => `(${this.#effect(c.below(3))});`;
    const jump = () => (this.#loops ? c.pick(['break;', 'continue;']) : this.returning());
    const simple = [effect, effect, () => this.declaration()];
    if (depth <= 0) return c.run(...simple, () => `if (${this.test(1)}) ${jump()}`);
    return c.run(
      ...simple,
      () => `if (${this.test(1)}) ${this.#block(depth - 1)}`,
      () => `if (${this.test(1)}) ${this.#block(depth - 1)} else ${this.#block(depth - 1)}`,
      () => this.#loop(depth - 1),
      () => (depth > 1 ? this.#function() : this.#loop(0)),
    );
  }

  /** A number that depends on all that is in scope. */
  digest() {
    const optionals = this.names
      .filter(({ optional }) => optional)
      .map(({ text, type }) => {
        const [key = '', held] = Object.entries(MEMBERS[type] ?? {})[0] ?? [];
        return `(${text} === null ? 98 : ${text} === undefined ? 99 : ${text}${key}${held === 'pair' ? '[0]' : ''})`;
      });
    const numbers = this.#places('number');
    const booleans = numbers.slice(0, 3).map((text) => `(typeof ${text} === 'boolean')`);
    const terms = [...numbers, ...booleans, ...optionals];
    return terms.reduce((mixed, term) => `Math.imul(${mixed}, 31) ^ ${term}`, 'x');
  }
}

/** @param {number[][]} lists choices: the first for the declarations, and each other for a statement */
export function randomValues([launch, ...statements]) {
  const c = new Choices(launch);
  const v = new Values([
    'number',
    c.pick(['pair', 'row']),
    ...(c.oneIn(2) ? [c.pick(TYPES.slice(1))] : []),
  ]);
  v.c = c;
  const lines = range(c.between(1, 3), () => v.declaration());
  for (const list of statements) {
    v.c = new Choices(list);
    lines.push(v.statement(2));
  }
  return {
    kernel: ['function () {', 'const { x } = this.thread;', ...lines, v.returning(), '}'].join(
      '\n',
    ),
    output: [12],
    args: [],
    settings: { outputType: 'int32' },
    // Arrays of numbers may be shared in any way.
    refusal: ['point', 'box', 'matrix'].includes(v.types[2]) ? /may or may not share/ : undefined,
  };
}
