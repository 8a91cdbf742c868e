// Sweeps of Math: within 4 ulp (pow: 16), with JavaScript's zeros, infinities and NaN.

import { range, seeded } from '../reference.js';

const SAMPLES = Number(globalThis.process?.env.MATH_SAMPLES ?? 6000);
const SPECIAL = [0, 1, 2, 3, 0.5, 1.5, 10, 1000, 1e-30, 1e30, Math.PI, Math.PI / 2, Infinity, NaN];
const SIGNED = SPECIAL.flatMap((value) => [value, -value]);

const between = (low, high) => (random) => low + (high - low) * random();
const sign = (random) => (random() < 0.5 ? -1 : 1);
const anyPositive = (random, top) => 2 ** (top * (2 * random() - 1));
const anything = (random, top) => sign(random) * anyPositive(random, top);
const near = (centre) => (random) => centre + sign(random) * 2 ** (-24 * random());
const quarterTurns = (most) => (random) => (Math.floor(most ** random()) * Math.PI) / 2;
const allExponents = (random, top) => between(-0.72, 0.72)(random) * top;
const wholeUpTo = (most) => (random) => Math.round(between(-most, most)(random));

const ANGLES = [between(-7, 7), between(-3000, 3000), quarterTurns(1e7), anything];
const GROWTH = [between(-1, 1), between(-20, 20), allExponents, near(0), anything];
const LOGS = [between(0, 4), near(1), anyPositive];
const UNIT = [between(-1, 1), near(0), near(1), near(-1)];
const GENERAL = [between(-4, 4), near(0), anything];

/** Four to a kernel: for each function, where to draw its arguments from. */
const GROUPS = [
  { exp: [GROWTH], log: [LOGS], sin: [ANGLES], cos: [ANGLES] },
  { tanh: [GROWTH], expm1: [GROWTH], sinh: [GROWTH], cosh: [GROWTH] },
  { log2: [LOGS], log10: [LOGS], log1p: [[...LOGS, ...UNIT]], cbrt: [GENERAL] },
  { tan: [ANGLES], atan: [GENERAL], asin: [UNIT], acos: [UNIT] },
  { asinh: [GENERAL], acosh: [LOGS], atanh: [UNIT], sqrt: [LOGS] },
  {
    pow: [
      [between(0, 4), near(1), anyPositive, between(-9, 9), between(0.7, 1.42)],
      [between(-4, 4), between(-300, 300), wholeUpTo(20), anything, between(-10, 10), near(0)],
    ],
    atan2: [GENERAL, [...GENERAL, near(1)]],
    hypot: [GENERAL, [...GENERAL, near(1)]],
    round: [
      [between(-9, 9), near(0.5), near(-0.5), (random) => wholeUpTo(99)(random) / 2, anything],
    ],
  },
];

function sweep(group, variant, settings) {
  const functions = Object.entries(group);
  const Floats = settings.precision ? Float64Array : Float32Array;
  const top = settings.precision ? 1020 : 125;
  const calls = functions.map(([name], k) => {
    const operands = ['a', 'b']
      .slice(0, Math[name].length)
      .map((array) => `${array}[4 * x + ${k}]`);
    return `Math.${name}(${operands})`;
  });
  const length = SIGNED.length ** 2 + SAMPLES;
  const operand = (which) => {
    const random = seeded(which);
    const values = range(length, (i) =>
      functions.map(([, sources]) => {
        const special = SIGNED[which ? Math.floor(i / SIGNED.length) : i % SIGNED.length];
        const choices = sources[which] ?? sources[0];
        return i < SIGNED.length ** 2 ? special : choices[i % choices.length](random, top);
      }),
    );
    return Floats.from(values.flat());
  };
  return {
    name: `Math.${Object.keys(group).join(', ')} in ${variant}`,
    kernel: `function (a, b) { const { x } = this.thread; return [${calls}]; }`,
    output: [length],
    args: () => [operand(0), operand(1)],
    settings,
    ulps: (i) => ({ pow: 16, round: 0 })[functions[i % 4][0]] ?? 4,
    describe: (i, [a, b]) => `${functions[i % 4][0]}(${a[i]}, ${b[i]})`,
  };
}

const DOUBLE = { precision: 'double', outputType: 'float64' };

export default [
  ...GROUPS.map((group) => sweep(group, 'float32', {})),
  ...GROUPS.map((group) => sweep(group, 'float32, unfused', { reproducible: true })),
  ...GROUPS.map((group) => sweep(group, 'float64', DOUBLE)),
  {
    name: 'whole results of Math are exact',
    kernel(tens, twos, exponents) {
      const { x } = this.thread;
      const cube = (x + 1) ** 3;
      return [
        Math.log10(tens[x]) + Math.log2(twos[x]) * 16,
        Math.pow(10, x) + 0 * Math.pow(2, x * 9),
        Math.pow(3, exponents[x]),
        Math.cbrt(cube) + Math.cos(x - x) + Math.exp(x - x) + Math.hypot(3 * x, 4 * x),
      ];
    },
    output: [11],
    args: [range(11, (i) => 10 ** i), range(11, (i) => 2 ** (9 * i - 40)), range(11, (i) => i)],
  },
  {
    name: 'sine and cosine never pass 1',
    kernel() {
      const angle = (this.thread.x - 5000) * 2 ** -23;
      return Math.max(Math.sin(Math.PI / 2 + angle), Math.cos(angle), 1);
    },
    output: [10000],
  },
  {
    name: 'constant exponents',
    kernel(a) {
      const x = a[this.thread.x];
      return [x ** 2, Math.pow(x, -3), x ** 0.5, x ** 0 + x ** 1 + x ** 7];
    },
    output: [12],
    args: [[0, -0, 1, -1, 2, -2, 0.25, 9, -0.5, Infinity, -Infinity, NaN]],
    ulps: 4,
  },
  {
    name: 'sign, min, max and the tests of Number',
    kernel(a) {
      const [x, y] = [a[this.thread.x], a[this.thread.y] + 0.5];
      const tests = 4 * Number.isNaN(x) + 2 * isFinite(x) + Number.isInteger(x);
      return [Math.sign(x), Math.min(x, y, 2), Math.max(x, y), tests];
    },
    output: [9, 9],
    args: [[0, -0, 0.25, -0.25, 3, -7, Infinity, -Infinity, NaN]],
  },
  ...[{}, DOUBLE].map((settings) => ({
    name: `the remainder of floats is exact in ${settings.outputType ?? 'float32'}`,
    kernel(a, b) {
      const x = a[this.thread.x];
      return [x % b[this.thread.y], x % 1, x % 8, (x * 65536) % b[this.thread.y]];
    },
    output: [90, 90],
    args: [1, 2].map((seed) => {
      const random = seeded(seed);
      const draw = (i) =>
        [between(-99, 99), anything, wholeUpTo(5000)][i % 3](
          random,
          settings.precision ? 900 : 100,
        );
      return (settings.precision ? Float64Array : Float32Array).from([
        ...SIGNED,
        ...range(62, draw),
      ]);
    }),
    settings,
  })),
];
