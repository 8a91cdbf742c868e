// Whole values, and where they are integers.

import { range, wholes } from '../reference.js';

const EDGES = Int32Array.of(
  0,
  1,
  -1,
  2,
  -2,
  7,
  -7,
  31,
  32,
  33,
  255,
  46341,
  -46341,
  2 ** 24 + 1,
  2 ** 31 - 1,
  -(2 ** 31),
);
const UNSIGNED = Uint32Array.of(
  0,
  1,
  2,
  3,
  10,
  65537,
  2 ** 24 + 1,
  2 ** 31 - 1,
  2 ** 31,
  4026531841,
  2 ** 32 - 1,
);
const FLOATS = Float32Array.of(
  0,
  -0,
  0.5,
  -0.5,
  1.5,
  -2.75,
  255.9,
  2 ** 31,
  -(2 ** 31),
  3e9,
  -3e9,
  2 ** 32,
  1e15,
  1e30,
  Infinity,
  NaN,
);

/** A kernel on every pair of `a` and `b`. */
const pairs = (name, a, b, body, outputType = 'int32') => ({
  name,
  kernel: `function (as, bs) { const a = as[this.thread.x], b = bs[this.thread.y]; return ${body}; }`,
  output: [a.length, b.length],
  args: [a, b],
  settings: { outputType },
});

const OPERANDS = [
  ['int32', EDGES, EDGES],
  ['uint32', UNSIGNED, UNSIGNED],
  ['mixed signs', EDGES, UNSIGNED],
];

export default [
  ...OPERANDS.flatMap(([kind, a, b]) => [
    pairs(
      `sums and extremes of ${kind}`,
      a,
      b,
      '[a + b, a - b, Math.min(a, b), Math.max(Math.abs(a), -b)]',
    ),
    pairs(`division of ${kind}`, a, b, '[a % b, Math.floor(a / b), Math.ceil(a / b), (a / b) | 0]'),
    pairs(
      `comparisons of ${kind}`,
      a,
      b,
      '[+(a < b), +(a <= b) + 2 * (a === b), +(a + 1 > b), +(a + b > 0) + 2 * !(a - b)]',
    ),
  ]),
  pairs(
    'bitwise operators',
    EDGES,
    EDGES,
    '[a & b, a | b, a ^ ~b, Math.imul(a, b) + Math.clz32(a)]',
  ),
  pairs('shifts', EDGES, EDGES, '[a << b, a >> b, a >>> b, (a >>> 0) / 4]'),
  pairs(
    'floats wrap to 32 bits',
    FLOATS,
    EDGES,
    '[a | 0, a >>> b, a, (Math.floor(a) + 1) & 1 & (a < 9)]',
  ),
  pairs(
    'signs of zero and division by zero',
    EDGES.slice(0, 11),
    EDGES.slice(0, 11),
    '[a % b, Math.floor(a / b), a * b, Math.trunc(-a / 8)]',
    'float32',
  ),
  pairs(
    'NaN from a zero divisor spreads',
    EDGES.slice(0, 6),
    EDGES.slice(0, 6),
    '[(a % b) + 1, +(a % b === 0), +(a % b < 1), Math.floor(a / b) + 1]',
  ),
  pairs(
    'division by a constant zero',
    FLOATS,
    [1],
    '[a / 0, a / -0, Math.floor(b / 0)]',
    'float32',
  ),
  {
    name: 'a square never wraps as a result or in a test',
    kernel() {
      const x = this.thread.x * 4096;
      return [x * x, x * x > 2 ** 31 ? 1 : 0, x * x < 5 ? 1 : 0, Math.min(x * x, 1000)];
    },
    output: [70],
  },
  {
    name: 'products compare exactly',
    kernel(a) {
      const n = a[this.thread.x];
      return [+(n * n > (n - 1) * (n + 1)), +(n * n === n * n + 1), +(3 * n - 1 < n + n + n)];
    },
    output: [6],
    args: [Int32Array.of(3, 4097, 46340, 46341, 1000003, 2 ** 24 + 3)],
  },
  {
    name: 'linear congruential generators are exact',
    kernel(seed) {
      let [a, b, c, d] = [seed + this.thread.x, this.thread.x + 1, this.thread.x, this.thread.x];
      for (let i = 0; i < 20; i++) {
        a = (a * 1664525 + 1013904223) >>> 0;
        b = (b * 48271) % 2147483647;
        c = (c * 31 + i * 1000003 + 17) % 1000000007;
        d = (d * 69069 + 1) % 4294967296;
      }
      return [a, b, c, d];
    },
    output: [50],
    args: [0xdeadbeef],
    settings: { outputType: 'uint32' },
  },
  {
    name: 'a product is reduced from all its 64 bits',
    kernel(a, m) {
      return (a[this.thread.x] * a[this.thread.y]) % m;
    },
    plain(a, m) {
      return Number((BigInt(a[this.thread.x]) * BigInt(a[this.thread.y])) % BigInt(m));
    },
    output: [EDGES.length, EDGES.length],
    args: [EDGES, 2147483629],
    settings: { outputType: 'int32', precision: 'single' },
  },
  {
    name: 'wide values divide exactly',
    kernel(a, scale, divisor) {
      const wide = a[this.thread.x] * scale - 12345;
      return [
        Math.floor(wide / divisor),
        Math.ceil(wide / -divisor),
        Math.trunc(wide / divisor),
        wide % divisor,
      ];
    },
    output: [200],
    args: [wholes(200, 1, -(2 ** 30), 2 ** 30, Int32Array), 999983, 1000003],
    settings: { outputType: 'int32' },
  },
  {
    name: 'a whole quotient is exact',
    kernel(big) {
      const n = this.thread.x + 1;
      return [(n * 49) / 49, (n * big) / big, n / 4, 1 / (n - 1)];
    },
    output: [3],
    args: [2 ** 24 + 1],
  },
  {
    name: 'scalars of every kind',
    kernel(yes, small, negative, large, fraction) {
      const { x } = this.thread;
      return [yes ? x % small : -1, x * negative, (large >>> x) & 255, x * fraction + yes];
    },
    output: [9],
    args: [true, 4, -3, 0xfedcba98, 0.375],
  },
  {
    name: 'counts stay exact beyond 2^24',
    kernel(values) {
      let sum = this.thread.x;
      for (let i = 0; i < 400; i++) sum += values[i];
      return sum;
    },
    output: [4],
    args: [wholes(400, 2, 60000, 65536, Uint16Array)],
  },
  ...['int8', 'uint8', 'int16', 'uint16', 'uint32'].map((outputType) => ({
    name: `an output of ${outputType} stores as a typed array does`,
    kernel(values) {
      return [values[this.thread.x], this.thread.x * 9001 - 70000];
    },
    output: [FLOATS.length],
    args: [FLOATS],
    settings: { outputType },
  })),
  {
    name: 'a constant division by zero leaves whole values exact',
    kernel(values) {
      const value = values[this.thread.x];
      const zero = 0;
      return [
        value % Math.floor(-1 / zero),
        Math.min(value, Math.ceil(1 / zero)),
        value === 7 ? 5 % zero : value,
        Math.round(zero / zero) + value,
      ];
    },
    output: [EDGES.length],
    args: [EDGES],
    settings: { outputType: 'int32' },
  },
  ...['int32', 'float32'].map((outputType) => ({
    name: `a wide remainder by a divisor that rounds to 2^32, as ${outputType}`,
    kernel(big) {
      const wide = 2 * big + this.thread.x;
      return [wide % 4294967291, -wide % 4294967290, wide % (2 * big - 1), wide % (3 - 2 * big)];
    },
    output: [8],
    args: [2 ** 31 - 1],
    settings: { outputType },
  })),
  {
    name: 'double precision',
    kernel(a, tiny) {
      const value = a[this.thread.x];
      return [
        value + tiny,
        Math.fround(value) - value,
        Math.floor(value * 2 ** 40) % 1000003,
        (value * 2 ** 45) | 0,
      ];
    },
    output: [20],
    args: [Float64Array.from(range(20, (i) => (i - 7) / 3)), 2 ** -40],
    settings: { precision: 'double', outputType: 'float64' },
  },
];
