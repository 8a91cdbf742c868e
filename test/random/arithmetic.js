// Random arithmetic on data that hurts. Nothing here is built to be exact: in double the reference is
// the very same text, run by V8, and in single it is that text with every operation rounded.
import { range, seeded } from '../conformance/reference.js';
import { Choices } from './choices.js';
import { view } from './programs.js';

const NOW = 1767000012345;
const LENGTH = 40;
const WHOLES = [0, 1, -1, 2, 3, 7, 10, 255, 1000, 65536, 2 ** 24, 2 ** 24 + 1, 123456789];
const LARGE = [2 ** 31 - 1, -(2 ** 31), 2 ** 32 - 1, 2 ** 32, 1103515245, NOW, 2 ** 53 - 1];
const FRACTIONS = [0.1, 0.5, -2.5, 1 / 3, 0.3, -9999.9, 1e-7, 1 + 2 ** -23, 16777216.5];
const EXTREMES = [-0, NaN, Infinity, -Infinity, 3e38, -1e30, 1e15, 1e-15];
/** Beyond float32, or subnormal in it, which a GPU may flush. */
const BEYOND = [1e300, -1e-300, 5e-324, 1e-40, 2 ** 63, 1e-30];
const ROUNDINGS = ['floor', 'ceil', 'trunc', 'round'];
const COMPARISONS = ['<', '<=', '>', '>=', '===', '!=='];

const literal = (value) => (value < 0 || Object.is(value, -0) ? `(-${-value})` : String(value));

/** Runs of near-equal values, with the odd one that is anything. */
function hurtful(c, pool, length = LENGTH) {
  const random = seeded(c.below(5000));
  const draw = (options) => options[Math.floor(random() * options.length)];
  let last = draw(pool);
  return range(length, () => {
    const near = [last, last + 250, last - 1, last * (1 + 2 ** -22), last * (1 - 2 ** -50)];
    return (last = draw([draw(near), draw(near), draw(pool), (random() - 0.5) * 200]));
  });
}

class Doubles {
  variables = ['u', 'v', 'w'];
  wholes = ['x', 'x', 'k', 'big', 'now', 'bytes.length', 'm'];
  #serial = 0;
  #loops = 0;

  constructor(c, reproducible) {
    this.c = c;
    this.reproducible = reproducible;
  }

  /** A whole value, which may also be NaN, infinite or far beyond 2^53. */
  whole(depth) {
    const { c } = this;
    const leaves = [
      () => c.pick(this.wholes),
      () => literal(c.pick(WHOLES)),
      () => `${c.pick(['ints', 'words', 'bytes'])}[x]`,
      () => c.pick(this.wholes),
      () => literal(c.pick(LARGE)),
    ];
    if (depth <= 0) return c.run(...leaves);
    const next = () => this.whole(depth - 1);
    const any = () => this.number(depth - 1);
    const ring = () => `(${next()} ${c.pick(['+', '-', '*', '+', '%'])} ${next()})`;
    return c.run(
      ...leaves.slice(0, 3),
      ring,
      ring,
      ring,
      () => `(${c.run(next, any)} ${c.pick(['&', '|', '^', '<<', '>>', '>>>'])} ${next()})`,
      () => `Math.${c.pick(ROUNDINGS)}(${any()})`,
      () => `Math.${c.pick(ROUNDINGS)}(${next()} / ${next()})`,
      () => `Math.${c.pick(['min', 'max', 'imul'])}(${next()}, ${next()})`,
      () => `${c.pick(['Math.abs', '~', '0 - ', 'Math.clz32'])}(${next()})`.replace(/.*/s, '($&)'),
      () => `(${this.bool(depth - 1)} ? ${next()} : ${next()})`,
      () => `(${c.pick(['ints', 'words', 'bytes'])}[${this.index(depth - 1)}] ?? ${next()})`,
    );
  }

  /** Often near the array, and often only by way of something huge. */
  index(depth) {
    const { c } = this;
    const next = () => this.whole(depth);
    return c.run(
      () => `x + ${literal(c.between(0, 8) - 4)}`,
      () => `${next()} % ${LENGTH + 5}`,
      next,
      () => `${next()} * ${c.pick(['k', 4, 65536, 2 ** 32, 'big'])} + x`,
      () => `(${next()} + x) * ${c.pick([2, 3, 2 ** 30])} - ${c.pick(['k', 1])}`,
      () => ((far) => `${far} + x - ${far}`)(next()),
    );
  }

  number(depth) {
    const { c } = this;
    const leaves = [
      () => c.pick(this.variables),
      () => `${c.pick(['singles', 'singles', 'doubles', 'plain'])}[x]`,
      () => this.whole(depth),
      () => 'fraction',
      () => literal(c.pick(c.pick([FRACTIONS, FRACTIONS, EXTREMES, BEYOND]))),
    ];
    if (depth <= 0) return c.run(...leaves);
    const next = () => this.number(depth - 1);
    const binary = () => `(${next()} ${c.pick(['+', '-', '*', '/', '-', '*', '%'])} ${next()})`;
    const unary = ['abs', 'sqrt', 'fround', 'sign'];
    return c.run(
      ...leaves.slice(0, 3),
      binary,
      binary,
      binary,
      binary,
      () => `(${next()} * ${next()} ${c.pick(['+', '-'])} ${next()})`,
      () => `Math.${c.pick(unary)}(${next()})`,
      () => `(-${next()})`,
      () => `Math.${c.pick(['min', 'max'])}(${next()}, ${next()})`,
      () => `(${this.bool(depth - 1)} ? ${next()} : ${next()})`,
      () => `(${next()} ${c.pick(['||', '&&'])} ${next()})`,
      () => `(${this.#element(depth - 1)} ?? ${next()})`,
    );
  }

  #element(depth) {
    const { c } = this;
    if (c.oneIn(3)) return `grid[${this.index(depth - 1)}]?.[${this.index(depth)}]`;
    return `${c.pick(['singles', 'doubles', 'plain', 'local'])}[${this.index(depth)}]`;
  }

  bool(depth) {
    const { c } = this;
    const compare = (operand) => () => `(${operand()} ${c.pick(COMPARISONS)} ${operand()})`;
    return c.run(
      compare(() => this.number(depth)),
      compare(() => this.whole(depth)),
      () => `(singles[x] ${c.pick(COMPARISONS)} ${literal(c.pick(FRACTIONS))})`,
      () => `(${this.#element(depth)} ${c.pick(['===', '!=='])} ${c.pick(['undefined', 0, 'u'])})`,
      () => `!${this.number(depth)}`,
    );
  }

  statement(depth) {
    const { c } = this;
    // A loop may reorder a sum unless the kernel is reproducible, and a negated one is no sum.
    const unsummed = (value) => (this.#loops > 0 && !this.reproducible ? `-${value}` : value);
    const assignments = [
      () => `${c.pick(this.variables)} = ${unsummed(this.number(3))};`,
      () => `m = ${unsummed(this.whole(3))};`,
      () => `m = ${unsummed(`(m * ${this.whole(0)} + ${this.whole(1)})`)};`,
      () =>
        ((name) => `${name} = ${unsummed(`(${name} + ${this.number(2)})`)};`)(
          c.pick(this.variables),
        ),
      () => `local[(${this.whole(1)}) & 3] = ${this.number(2)};`,
    ];
    if (depth <= 0) return c.run(...assignments);
    const block = () => `{ ${range(c.between(1, 2), () => this.statement(depth - 1)).join(' ')} }`;
    return c.run(
      ...assignments,
      () => `if (${this.bool(1)}) ${block()} else ${block()}`,
      () => this.#loop(block),
      () => this.#loop(block),
    );
  }

  #loop(block) {
    const { c } = this;
    const i = `i${this.#serial++}`;
    const first = c.pick([0, 0, 'x', 'now', 'big', 'ints[x]']);
    const turns = c.pick(['k', 5, 'x % 7', this.reproducible && this.#loops === 0 ? 70 : 3]);
    const exit = c.oneIn(3) ? ` && ${this.bool(1)}` : '';
    this.wholes.push(i);
    this.#loops++;
    const body = block();
    this.#loops--;
    this.wholes.pop();
    return `for (let ${i} = ${first}; ${i} < ${first} + ${turns}${exit}; ${i}++) ${body}`;
  }
}

/** @param {number[][]} lists choices: the first for the launch, and each other for one statement */
export function randomDoubles([launch, ...statements]) {
  const c = new Choices(launch);
  const reproducible = c.oneIn(2);
  const outputType = c.pick(['float64', 'float32', 'float64', 'int32', 'float32', 'uint8']);
  const [wholes, floats] = [
    [...WHOLES, ...LARGE],
    [...FRACTIONS, ...EXTREMES, ...BEYOND, NOW, 1e9],
  ];
  const args = [
    ...[Int32Array, Uint32Array, Uint8Array].map((Type) => view(c, Type.from(hurtful(c, wholes)))),
    ...[Float32Array, Float64Array].map((Type) => view(c, Type.from(hurtful(c, floats)))),
    hurtful(c, [...floats, ...wholes]),
    range(3, () => Float32Array.from(hurtful(c, floats, 7))),
    c.between(0, 6),
    c.pick([...LARGE.slice(0, 3), 123456789, 65536, -40000]),
    c.pick([NOW, -NOW, 2 ** 32, 2 ** 52]),
    c.pick([...FRACTIONS, ...EXTREMES]),
  ];
  const d = new Doubles(c, reproducible);
  const lines = statements.map((list) => ((d.c = new Choices(list)), d.statement(2)));
  d.c = c;
  const kernel = [
    'function (ints, words, bytes, singles, doubles, plain, grid, k, big, now, fraction) {',
    'const { x } = this.thread;',
    `let u = singles[x], v = ${c.pick(['doubles[x]', 0, 'plain[x]'])}, w = 1, m = ${c.pick(['x', 'ints[x]', 1])};`,
    `const local = ${c.pick(['[u, u, 0, 1]', 'new Float32Array(20)', 'new Array(20)', 'new Int32Array(4)'])};`,
    ...lines,
    `return [${c.pick(['u', 'v + w'])}, m, ${d.number(3)}, ${d.whole(3)}];`,
    '}',
  ].join('\n');
  const output = [c.pick([1, 9, 17, LENGTH])];
  return { kernel, output, args, settings: { outputType, reproducible, precision: 'double' } };
}

/** Two arrays of floats that no device flushes, whatever one operation makes of them. */
const floatArrays = (c) =>
  range(2, () =>
    view(c, Float32Array.from(hurtful(c, [...FRACTIONS, ...WHOLES, 1e15, 1e-15, NaN]))),
  );

/** A kernel in double that must narrow completely, and so run on a device without doubles. */
export function randomNarrow([list]) {
  const c = new Choices(list);
  const exact = (depth) => {
    const leaves = [
      () => c.pick(['a[x]', 'b[x]']),
      () => `(a[${c.pick(['x + 1', 'x - 2', 'picks[x]', 'picks[x] * 3 + 1', 'x % k'])}] ?? 0.5)`,
      () => c.pick(['x', 'k', 'bytes[x]', '(bytes[x] * k - x)', '(picks[x] >> 9)', 3, 0.25]),
    ];
    if (depth <= 0) return c.run(...leaves);
    const next = () => exact(depth - 1);
    return c.run(
      ...leaves,
      () => `Math.${c.pick(['min', 'max'])}(${next()}, ${next()})`,
      () => `Math.${c.pick(['abs', ...ROUNDINGS])}(${c.pick(['a[x]', 'b[x]'])})`,
      () => `(${test(depth - 1)} ? ${next()} : ${next()})`,
      () => `Math.fround(${once(depth - 1)})`,
    );
  };
  const test = (depth) =>
    `${exact(depth)} ${c.pick(COMPARISONS)} ${c.oneIn(2) ? exact(depth) : literal(c.pick(FRACTIONS))}`;
  const once = (depth) =>
    c.oneIn(6) ? `Math.sqrt(${exact(depth)})` : `b[x] ${c.pick([...'+-*/'])} ${exact(depth)}`;
  const result = c.run(
    () => once(2),
    () => `Math.max(${once(1)}, ${literal(c.pick(FRACTIONS))})`,
    () => `${test(1)} ? ${once(1)} : picks[x]`,
  );
  const args = [
    ...floatArrays(c),
    Int32Array.from(hurtful(c, [...WHOLES, ...LARGE])),
    Uint8Array.from(hurtful(c, WHOLES)),
    c.between(1, 9),
  ];
  return {
    kernel: `function (a, b, picks, bytes, k) {\nconst { x } = this.thread;\nreturn ${result};\n}`,
    output: [LENGTH],
    args,
    settings: { outputType: 'float32', precision: 'double' },
  };
}

/** A kernel in single, whose every operation each backend must round alike. */
export function randomSingles([list], { round }) {
  const c = new Choices(list);
  const constant = () => round(literal(c.pick(FRACTIONS)));
  const value = (depth) => {
    if (depth <= 0) return c.pick(['a[x]', 'b[x]', 's', round('scale')]);
    const next = () => value(depth - c.between(1, 2));
    const operand = () => c.run(next, next, constant);
    // Squeezed, so that nothing becomes small enough to be flushed.
    const kept = (text) => `Math.max(Math.min(Math.abs(${text}), ${round(1e6 + 0.5)}), 0.125)`;
    return c.run(
      () => round(`${next()} ${c.pick([...'+-'])} ${operand()}`),
      () => round(`${next()} ${c.pick([...'*/%'])} ${kept(next())}`),
      () => round(`Math.sqrt(${next()})`),
      () => `(${next()} ${c.pick(COMPARISONS)} ${operand()} ? ${next()} : ${next()})`,
    );
  };
  const body = `let s = b[x]; for (let i = 0; i < 3; i++) s = ${value(2)}; return [s, ${value(3)}];`;
  return {
    kernel: `function (a, b, scale) {\nconst { x } = this.thread;\n${body}\n}`,
    output: [LENGTH],
    args: [...floatArrays(c), c.pick(FRACTIONS)],
    settings: { outputType: 'float64', precision: 'single', reproducible: true },
  };
}
