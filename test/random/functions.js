// Random ordinary functions, for `compile`. V8 running the same text is the reference. Many have
// dependences, shared arrays, early exits or indices past an end, and must not be launched as they are.
//
// Data and constants are small multiples of 1/4 wherever they can reach a sum, so that no order of
// adding rounds, and results must be equal to the last bit.

const TYPED =
  'Float64 Float64 Float32 Float32 Int32 Int32 Uint32 Int16 Uint16 Int8 Uint8 Uint8Clamped'
    .split(' ')
    .map((name) => `${name}Array`);
const ARRAYS = ['a', 'b', 'c'];
const ODD_VALUES = [NaN, -0, Infinity, -Infinity];

class Writer {
  /** The counters of the loops that are open, with their limits. */
  counters = [];
  locals = [];
  names = 0;
  inCallback = false;

  constructor(c) {
    this.c = c;
    /** Functions with fewer surprises are launched more often. */
    this.rarity = c.pick([400, 60, 25, 10]);
    this.usesVar = c.oneIn(5);
    this.target = c.pick(ARRAYS);
  }

  rarely() {
    return this.c.oneIn(this.rarity);
  }

  fresh(prefix) {
    return `${prefix}${this.names++}`;
  }

  counter() {
    return this.counters.length ? this.c.pick(this.counters).name : 'k';
  }

  /** An index at which no two iterations meet. */
  ownIndex() {
    const [i, j, l] = this.counters.map(({ name }) => name);
    if (l) return this.c.pick([`${i} * m + ${j}`, `${i} * m + ${l}`, `${j} * m + ${l}`, `${i}`]);
    if (j) return this.c.pick([`${i} * m + ${j}`, `${i} * m + ${j}`, `${j} * n + ${i}`, i, j]);
    return i ?? 'k';
  }

  index() {
    const { c } = this;
    const i = this.counter();
    if (this.rarely()) {
      return c.pick([
        `${i} / 2`,
        `${i} - 1`,
        `${i} + a.length - 2`,
        `${i} > 2`,
        `${i} * x`,
        '-0',
        `${i} + 2 ** 32`,
        `a[${i}]`,
      ]);
    }
    return c.run(
      () => this.ownIndex(),
      () => this.ownIndex(),
      () => i,
      () => `${i} + ${c.below(3)}`,
      () => `2 * ${i} + ${c.below(2)}`,
      () => `n + m - ${i}`,
      () => `places[${i}]`,
      () => `(${i} + k) % n`,
      () => `Math.max(${i} - 1, 0)`,
      () => `${i} >> 1`,
      () => `${c.below(4)}`,
    );
  }

  source() {
    return this.c.oneIn(6)
      ? this.target
      : this.c.pick(ARRAYS.filter((name) => name !== this.target));
  }

  leaf() {
    const { c } = this;
    if (this.rarely())
      return c.pick([
        'sum',
        'best',
        'undefined',
        'null',
        'true',
        'o.total',
        'o.missing',
        "'2'",
        'NaN',
        'p',
      ]);
    return c.run(
      () => `${this.source()}[${this.index()}]`,
      () => `${this.source()}[${this.ownIndex()}]`,
      () => (this.locals.length ? c.pick(this.locals) : this.counter()),
      () => this.counter(),
      () => c.pick(['x', 'k', '2', '-3', '0.5', '0', 'SCALE', 'o.gain']),
      () =>
        c.pick([
          `rows[${this.counter()} % n][${c.below(3)}]`,
          `points[${this.counter()} % n].x`,
          `o.data[${this.index()}]`,
          `TABLE[${this.counter()} & 3]`,
        ]),
    );
  }

  /** A multiple of 1/4 whose size is bounded, or NaN or infinite. */
  value(depth = 2) {
    const { c } = this;
    if (depth === 0) return this.leaf();
    const inner = () => this.value(depth - 1);
    return c.run(
      () => this.leaf(),
      () => `(${inner()} ${c.pick(['+', '-'])} ${inner()})`,
      () => `(${inner()} * ${c.pick(['2', '-1', 'k', '0'])})`,
      () => `Math.${c.pick(['min', 'max'])}(${inner()}, ${inner()})`,
      () => `Math.${c.pick(['abs', 'floor', 'round', 'sign'])}(${inner()})`,
      () => `(${this.condition(depth - 1)} ? ${inner()} : ${inner()})`,
      () => `((${inner()} ${c.pick(['^', '|', '<<', '>>>'])} ${inner()}) & 255)`,
      () => `${c.pick(['shifted', 'twice'])}(${inner()})`,
      () => `(Math.floor(${inner()} * ${inner()} / 3) % 64)`,
      () => (c.oneIn(3) ? `(${this.source()}[${this.index()}] ?? ${inner()})` : this.leaf()),
    );
  }

  condition(depth = 1) {
    const { c } = this;
    return c.run(
      () => `${this.value(depth)} ${c.pick(['<', '<=', '>', '>=', '===', '!=='])} ${this.value(0)}`,
      () => `${this.counter()} ${c.pick(['% 3 === 0', '> 0', '< n - 1', '& 1'])}`,
      () => `(${this.counter()} > 1 ${c.pick(['&&', '||'])} ${this.value(0)} > 0)`,
      () => c.pick(['flag', "o.mode === 'on'", 'o.mask !== null']),
      () =>
        `${c.pick(['Number.isNaN', 'isNaN', 'Number.isInteger', 'undefined === '])}(${this.leaf()})`,
    );
  }

  store() {
    const { c } = this;
    const array = c.oneIn(8) ? c.pick(ARRAYS) : this.target;
    const place = `${array}[${c.oneIn(5) ? this.index() : this.ownIndex()}]`;
    return `${place} ${c.pick(['=', '=', '=', '+=', '+=', '-='])} ${this.value()};`;
  }

  reduction() {
    const { c } = this;
    const [value, i] = [this.value(1), this.counter()];
    const test = c.pick(['<', '<=', '>', '>=']);
    return c.run(
      () => `sum ${c.pick(['+=', '-='])} ${value};`,
      () => `count${c.pick(['++', ' += 2', '--'])};`,
      () => `least = Math.${c.oneIn(8) ? 'max' : 'min'}(least, ${value});`,
      () => `{ const v = ${value}; if (v ${test} best) { best = v; at = ${i}; } }`,
      () => `if (${value} ${test} best) best = ${value};`,
      () =>
        `{ const v = ${value}; if (${this.condition(0)} && best ${test} v) { at = ${this.value(1)}; best = v; } }`,
      () =>
        `{ const v = ${value}; if (v ${test} best) { best = v; if (${this.condition(0)}) at = ${i}; } }`,
      () => `bits ${c.pick(['^=', '|=', '&='])} ${value};`,
      () => `found = ${c.pick(['true', `found || ${value} > 3`, `${value} > 3`])};`,
      () =>
        `bits = (bits ${c.pick(['+', '-'])} Math.imul(${value}, 0x45d9f3b)) ${c.pick(['| 0', '>>> 0'])};`,
      () => `at = ${value};`,
      () => {
        const array = this.source();
        return `if (${array}[${i}] ${test} ${array}[top]) top = ${c.oneIn(8) ? this.counter() : i};`;
      },
      () => `o.total += ${value};`,
      () => `${this.target}[places[${i}]]${c.pick(['++', ` += ${value}`, ` -= ${value}`])};`,
      () => `${this.target}[p++] = ${value};`,
    );
  }

  jump() {
    const { c } = this;
    const exits = this.inCallback ? ['return;'] : ['continue;', 'break;', 'return -1;'];
    return `if (${this.condition()}) ${c.pick([...exits, exits[0], "throw new RangeError('no');"])}`;
  }

  statement(depth) {
    const { c } = this;
    if (this.counters.length && this.rarely()) return this.jump();
    const [name, size] = [this.fresh('t'), c.between(2, 4)];
    const i = this.counter();
    return c.run(
      () => this.store(),
      () => this.store(),
      () => this.reduction(),
      () => {
        const text = `${this.usesVar ? 'var' : 'const'} ${name} = ${this.value()};`;
        this.locals.push(name);
        return text;
      },
      () =>
        depth
          ? `if (${this.condition()}) ${this.block(depth - 1)}${c.oneIn(2) ? ` else ${this.block(0)}` : ''}`
          : this.store(),
      () => (depth && this.counters.length < 3 ? this.loop(depth - 1) : this.reduction()),
      () =>
        c.run(
          () =>
            `${c.pick([`points[${i}].y`, `rows[${i}][${c.below(3)}]`])} ${c.pick(['=', '+='])} ${this.value(1)};`,
          () =>
            `{ let s = 0; for (let q = 0; q < m; q++) s += ${this.source()}[${i} + q]; ${this.target}[${this.ownIndex()}] = s; }`,
          () =>
            `{ const row = ${this.target}.subarray(${i} * m, ${i} * m + m); for (let q = 0; q < row.length; q++) row[q] += ${this.value(1)} + q; }`,
          () =>
            `{ const w = new ${c.pick(TYPED)}(${c.pick(['4', 'm', '20'])}); w[${i} % ${c.pick([3, 3, 5])}] = ${this.value(1)}; ${this.target}[${this.ownIndex()}] = w[1] + w[2]; }`,
          () =>
            Array.from(
              { length: c.between(2, 4) },
              () =>
                `${this.target}[${size} * ${i} + ${c.below(size)}] ${c.pick(['=', '+='])} ${this.value(1)};`,
            ).join(' '),
          () => `list.push(${this.value(1)}${c.oneIn(4) ? `, ${this.leaf()}` : ''});`,
          () => {
            const [row, column = 'k'] = this.counters.map((counter) => counter.name);
            const mirror = `${this.target}[${column} * m + ${row ?? 0} + ${c.pick([0, 0, 0, 1])}]`;
            const own = `${this.target}[${row ?? 0} * m + ${column}]`;
            return `${own} = ${mirror}${c.pick([' =', ' =', ' +'])} ${this.value(1)};`;
          },
          () =>
            `${this.target}.fill(${this.value(1)}, ${i} * m, ${i} * m + ${c.pick(['2', 'm', 'k', '-1'])});`,
          () => {
            const part = `${this.source()}.slice(${i}, ${i} + ${c.pick(['3', 'm', 'k'])})`;
            const made = c.pick([
              part,
              `${part}.map((v, q) => v + q)`,
              `rows[${i} % n].map((v) => v - ${this.leaf()})`,
              `${c.pick(['Array', ...TYPED])}.from(${c.pick([part, '{ length: m }'])}, (v, q) => q - (v ?? k))`,
            ]);
            return c.oneIn(2)
              ? `${this.target}.set(${made}, ${i} * m);`
              : `sum += ${made}.reduce((s, v) => s + v, 0);`;
          },
          () => `{ const [u, v] = rows[${i} % n]; sum += u - v; }`,
          () =>
            `{ let u; if (${this.condition()}) u = ${this.value(1)}; ${c.oneIn(4) ? '' : 'else u = 1;'} ${this.target}[${this.ownIndex()}] = u; }`,
          () => `{ let u = ${i}, steps = 0; while (u > 1) { u >>= 1; steps++; } count += steps; }`,
          () => `sum += rows[${i} % n].reduce((s, v) => s + v${c.pick(['', ', 1'])});`,
        ),
    );
  }

  block(depth, count = this.c.between(1, 3)) {
    const before = this.locals.length;
    const statements = Array.from({ length: count }, () => this.statement(depth));
    this.locals.length = before;
    return `{ ${statements.join('\n')} }`;
  }

  loop(depth) {
    const { c, counters } = this;
    const name = this.usesVar ? `i${counters.length}` : this.fresh('i');
    const outer = counters.at(-1)?.name;
    const limit = outer ? 'm' : 'n';
    const declare = `${this.usesVar ? 'var' : 'let'} ${name}`;
    const body = (inCallback = false) => {
      const before = this.inCallback;
      this.inCallback = inCallback;
      counters.push({ name });
      const text =
        depth && counters.length < 3 && c.oneIn(3)
          ? `{ ${this.loop(depth - 1)} }`
          : this.block(depth);
      counters.pop();
      this.inCallback = before;
      return text;
    };
    const plain = () => `for (${declare} = 0; ${name} < ${limit}; ${name}++) ${body()}`;
    return c.run(
      plain,
      plain,
      plain,
      plain,
      () => `for (${declare} = ${limit} - 1; ${name} >= ${c.below(2)}; ${name}--) ${body()}`,
      () =>
        `for (${declare} = 1; ${name} ${c.pick(['<', '<='])} ${limit} - 1; ${name} += ${c.pick(['1', '2', 'k + 1'])}) ${body()}`,
      () =>
        outer
          ? `for (${declare} = ${c.pick([`${outer} + 1; ${name} < m`, `0; ${name} < ${outer}`])}; ${name}++) ${body()}`
          : plain(),
      () =>
        this.usesVar ? plain() : `{ let ${name} = -1; while (++${name} < ${limit}) ${body()} }`,
      () =>
        `for (${declare} = ${c.below(2)}; ${name} ${c.pick(['!==', '+ k <', '- 1 <=', '- 2 !=='])} ${limit}; ${name}++) ${body()}`,
      () =>
        `{ ${declare} = ${limit}; while (${c.pick([`${name}--`, `${name}-- > 0`, `--${name} >= k`])}) ${body()} count += ${name}; }`,
      () => (this.usesVar || outer ? plain() : `points.forEach((_, ${name}) => ${body(true)});`),
    );
  }

  /** A statement of the function itself. */
  part() {
    const { c } = this;
    const over = (make) => {
      [this.counters, this.locals] = [[{ name: 'i' }], ['e']];
      const text = make();
      [this.counters, this.locals] = [[], []];
      return text;
    };
    const list = c.pick(['places', 'places', 'TABLE', `${this.source()}.slice(0, n)`]);
    return c.run(
      () => this.loop(2),
      () => this.loop(2),
      () => this.loop(2),
      () => this.loop(1),
      () => this.loop(0),
      () => `for (let round = 0; round < 3; round++) { ${this.loop(1)} [a, b] = [b, a]; }`,
      () =>
        `for (let round = 0; round < 2; round++) { ${this.loop(0)} x = -x; ${this.loop(1)} const t = a; a = c; c = t; }`,
      () => `for (let i = 0; i < n; i++) x += ${this.source()}[i];`,
      () => over(() => `made = ${list}.map((e, i) => ${this.value()});`),
      () =>
        over(
          () =>
            `made = ${c.pick(['Array', ...TYPED])}.from(${c.pick([list, '{ length: n }'])}, (e, i) => ${this.value()});`,
        ),
      () =>
        over(
          () =>
            `sum = ${list}.reduce((s, e, i) => ${c.pick(['s +', 's -', '1 + s +'])} ${this.value(1)}${c.pick([', 0', ', x', ''])});`,
        ),
      () => over(() => `{ let i = 0; for (const e of ${list}) { ${this.statement(1)} i++; } }`),
    );
  }
}

/**
 * @returns {{ source: string, makeArguments: () => unknown[] }} `source` is the body of a function
 *   that gives the function under test, which so has names from outside.
 */
export function randomFunction(c) {
  const writer = new Writer(c);
  const parts = Array.from({ length: c.between(1, 2) }, () => writer.part());
  const parameters = '(a, b, c, { places, rows, points }, o, n, m, k, x, flag)';
  const [head, tail] = c.pick([
    [`function ${parameters}`, ''],
    [`${parameters} =>`, ''],
    [`{ method${parameters}`, '}.method'],
  ]);
  const source = `${c.oneIn(2) ? "'use strict';" : ''}
const SCALE = ${c.pick([2, 0.25, -1])}, TABLE = [1, 0.5, -2, 3];
function shifted(v) { return v > 4 ? v - SCALE : v + 1; }
return ${head} {
const twice = (v) => v + v + k;
let sum = ${c.pick(['0', '0', '-0', 'x'])}, count = 0, least = Infinity, bits = ${c.pick([0, -1])}, found = false;
let best = ${c.pick(['Infinity', '-Infinity', '2'])}, at = -1, top = ${c.pick([0, 0, 1, -1])}, p = 0, made, list = [7];
${parts.join('\n')}
return { x, sum, count, least, bits, found, best, at, top, p, list, made${writer.usesVar && c.oneIn(3) && /var i0/.test(parts) ? ', i0' : ''} };
}${tail};`;

  const [n, m] = [c.pick([9, 17, 33, 8, 3, 70, 1]), c.pick([4, 9, 19, 3, 40])];
  const length = writer.rarely() ? n : Math.max(n, m) ** 2 + n + m + 4;
  const types = [...ARRAYS, 'data'].map(() => (c.oneIn(7) ? 'Array' : c.pick(TYPED)));
  const sharing = c.oneIn(Math.ceil(writer.rarity / 3)) ? c.between(1, 7) : 0;
  const hasOddValues = c.oneIn(5);
  const [seed, k, x, flag] = [
    c.below(1000),
    c.below(3),
    c.pick([0.5, 2, -0.25, 0, -0]),
    c.oneIn(2),
  ];
  const Row = c.pick([Array, Array, Float32Array, Int16Array]);

  const makeArguments = () => {
    let state = seed + 1;
    const below = (count) => (state = (state * 48271) % 2147483647) % count;
    const number = () =>
      hasOddValues && below(30) === 0 ? ODD_VALUES[below(4)] : below(64) / 4 - 4;
    const filled = (Type, count) =>
      // Unsigned arrays would make large numbers of negative ones.
      Type.from({ length: count }, () =>
        Type.name.startsWith('Uint') ? Math.abs(number()) : number(),
      );
    const [a, b, third, data] = types.map((name) => filled(globalThis[name], length));
    const arrays = [a, b, third];
    const places = Int32Array.from({ length: Math.max(n, m) + 1 }, () => below(n));
    const rows = Array.from({ length: n }, () => filled(Row, 3));
    const points = Array.from({ length: n }, () => ({ x: number(), y: number() }));
    const o = { gain: 0.75, total: 1, data, mode: flag ? 'on' : 'off', mask: k ? null : data };
    if (sharing === 1) arrays[1] = a;
    if (sharing === 2) arrays[2] = a.subarray?.(1) ?? a;
    if (sharing === 3) o.data = arrays[below(3)];
    if (sharing === 4) [rows[n - 1], points[n - 1]] = [rows[0], points[0]];
    if (sharing === 5) places[below(n)] = below(2) ? -1 : length;
    if (sharing === 6) rows[n - 1] = filled(Row, 2);
    if (sharing === 7) {
      Object.defineProperty(below(2) ? o : points[n - 1], below(2) ? 'gain' : 'x', {
        get: () => below(8),
        enumerable: false,
      });
    }
    return [...arrays, { places, rows, points }, o, n, m, k, x, flag];
  };
  return { source, makeArguments };
}
