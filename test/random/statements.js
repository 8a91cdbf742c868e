// Random statements: nested, divergent control flow that always ends.

import { Expressions } from './expressions.js';

const MOST_NESTED_TURNS = 60;

export class Statements extends Expressions {
  #serial = 0;
  /** The loops and switches around this point. */
  #around = [];
  #turns = 1;
  /** Gives the text of a `return`. */
  returning = () => '';

  fresh(prefix) {
    return `${prefix}${this.#serial++}`;
  }

  #add(name, declaration) {
    this.names.push(name);
    return declaration;
  }

  #writable(kind) {
    return this.named(kind).filter(({ writable }) => writable);
  }

  declaration(depth = 2) {
    const { c } = this;
    const text = this.fresh('v');
    const variable = (name, value) =>
      this.#add({ text, writable: true, ...name }, `let ${text} = ${value};`);
    return c.run(
      () => variable({ kind: 'whole', bits: 32 }, this.whole(depth, 32).text),
      () => variable({ kind: 'float', bits: 8, fraction: 2 }, this.float(depth, 8, 2).text),
      () => variable({ kind: 'bool' }, this.bool(depth)),
      () => {
        const { bits, odd, text: value } = this.whole(depth);
        return this.#add({ kind: 'whole', text, bits, odd }, `const ${text} = ${value};`);
      },
      () => {
        const holds = c.pick(['whole', 'float']);
        const length = c.pick([3, 3, 6, 20]);
        const item = () => (holds === 'whole' ? this.whole(0, 32) : this.float(0, 8, 2)).text;
        const Type =
          holds === 'whole' ? c.pick(['Int32Array', 'Uint8Array', 'Int16Array']) : 'Float32Array';
        const make = c.run(
          () => () => `[${Array.from({ length }, item).join(', ')}]`,
          () => () => `new ${Type}(${length}).fill(${item()})`,
          () => () => `[${Array.from({ length }, (_, i) => (i * 7) % 11).join(', ')}]`,
        );
        const shape = `${holds} ${length} ${make().startsWith('new') && Type}`;
        return variable({ kind: 'array', holds, bits: 32, make, shape }, make());
      },
    );
  }

  #assignment() {
    const { c } = this;
    const variables = this.names.filter(({ writable }) => writable);
    const target = c.pick(variables);
    const { kind, text } = target;
    if (target.sums) {
      const term = kind === 'float' ? this.float(1, 4, 2) : this.whole(2, target.sums);
      return c.pick([`${text} += ${term.text};`, `${text} -= ${term.text};`, `${text}++;`]);
    }
    if (kind === 'whole') return `${text} ${c.pick(['=', '=', '^='])} ${this.whole(3, 32).text};`;
    if (kind === 'float') return `${text} = ${this.float(3, 8, 2).text};`;
    if (kind === 'bool') return `${text} ${c.pick(['=', '||=', '&&='])} ${this.bool(2)};`;
    const other = c.pick(
      this.#writable('array').filter(({ shape }) => shape === target.shape),
    ).text;
    const value = () => (target.holds === 'whole' ? this.whole(2, 32) : this.float(2, 8, 2)).text;
    // A constant index past the end would be refused, as an attempt to grow the array.
    const index = () => (c.oneIn(3) ? c.below(3) : `${this.index(1)} + (x & 0)`);
    const write = () => this.dialect.write(text, index(), value());
    return c.run(
      write,
      write,
      () => `${text} = ${target.make()};`,
      () => `${text} = ${other};`,
      () => `[${text}, ${other}] = [${other}, ${text}];`,
    );
  }

  block(depth, length = this.c.between(1, 3)) {
    const outer = this.names.length;
    const statements = Array.from({ length }, () => this.statement(depth));
    this.names.length = outer;
    return `{\n${statements.join('\n')}\n}`;
  }

  statement(depth) {
    const { c } = this;
    const simple = [() => this.#assignment(), () => this.#assignment(), () => this.declaration()];
    const jump = () =>
      `if (${this.bool(1)}) ${c.oneIn(3) ? `{ ${this.#assignment()} ${this.#jump()} }` : this.#jump()}`;
    if (depth <= 0) return c.run(...simple, jump);
    const loop = () => (this.#turns * 6 > MOST_NESTED_TURNS ? jump() : this.#loop(depth - 1));
    return c.run(
      ...simple,
      jump,
      () => `if (${this.bool(2)}) ${this.block(depth - 1)}`,
      () =>
        `if (${this.bool(2)}) ${this.block(depth - 1)} else ${c.oneIn(4) ? this.#jump() : this.block(depth - 1)}`,
      loop,
      loop,
      () => this.#switch(depth - 1),
    );
  }

  #jump() {
    const { c } = this;
    const options = this.#around.flatMap(({ label, isLoop }) =>
      isLoop ? [`break ${label};`, `continue ${label};`, 'break;', 'continue;'] : ['break;'],
    );
    return options.length === 0 || c.oneIn(5) ? this.returning() : c.pick(options);
  }

  #inside(construct, write) {
    this.#around.push(construct);
    const text = write();
    this.#around.pop();
    return text;
  }

  #switch(depth) {
    const { c } = this;
    const heads = ['case 0:', 'case 1:', `case ${this.whole(0, 2).text}:`].slice(c.below(2));
    if (c.oneIn(2)) heads.splice(c.below(4), 0, 'default:');
    const subject = this.whole(1, 2).text;
    const cases = this.#inside({ isLoop: false }, () =>
      heads.map(
        (head) => `${head} ${this.block(depth, c.below(3))} ${c.pick(['break;', '', 'break;'])}`,
      ),
    );
    return `switch (${subject}) {\n${cases.join('\n')}\n}`;
  }

  #loop(depth) {
    const { c } = this;
    const [i, n, label] = ['i', 'n', 'loop'].map((prefix) => this.fresh(prefix));
    const bound = c.run(
      () => c.between(1, 5),
      () => 'count',
      () => 'x % 6',
      () => this.whole(1, 2).text,
      () => this.float(1, 2, 2).text.replace(/.*/s, 'Math.min($&, 5)'),
    );
    const step = c.pick([1, 1, 2]);
    const more = c.oneIn(4) ? ` && ${this.bool(1)}` : '';
    this.names.push({ kind: 'whole', text: i, bits: 4 });
    this.#turns *= 6;
    const body = this.#inside({ isLoop: true, label }, () => this.block(depth));
    this.#turns /= 6;
    this.names.pop();
    const forms = [
      `${label}: for (let ${i} = 0; ${i} < ${n}${more}; ${i} += ${step}) ${body}`,
      `${label}: for (let ${i} = 1; ${i} <= ${n}; ${i}++) ${body}`,
      `${label}: for (let ${i} = ${n} | 0; ${i} > 0${more}; ${i} -= ${step}) ${body}`,
      `let ${i} = 0; ${label}: while (${i}++ < ${n}${more}) ${body}`,
      `let ${i} = 0; ${label}: do ${body} while (++${i} < ${n});`,
      `${label}: for (let ${i} = 1; ${i} < 2 * ${n}; ${i} *= 2) ${body}`,
    ];
    return `{ const ${n} = ${bound}; ${c.pick(forms)} }`;
  }

  /** A function of a whole value and a float. It sees the kernel's arguments, but not its variables. */
  helper() {
    const [text, k, f] = ['f', 'k', 'p'].map((prefix) => this.fresh(prefix));
    const [names, returning] = [this.names, this.returning];
    this.names = [
      { kind: 'whole', text: k, bits: 32, writable: true },
      { kind: 'float', text: f, bits: 8, fraction: 2, writable: true },
      ...names.filter(({ writable, kind }) => !writable && kind !== 'function'),
    ];
    this.returning = () => `return ${this.whole(1, 32).text};`;
    this.#turns *= 6;
    const body = this.block(1);
    this.#turns /= 6;
    [this.names, this.returning] = [names, returning];
    return this.#add(
      { kind: 'function', text },
      `function ${text}(${k}, ${f}) {\n${body}\nreturn ${k};\n}`,
    );
  }
}
