// Ordinary JavaScript in kernels: objects, scope, arrays' methods, scratch arrays and BigInts.
import t from 'tap';

import { GPU, input } from '../../lib/index.js';
import { Plan } from '../../lib/ops/index.js';
import { coldAndWarm, inEveryMode, plain, range, WARM_CALLS } from './support.js';

const CELLS = 9;
const numbers = range(12, (i) => ((i * 7) % 11) - 3);
const balls = range(5, (i) => ({ at: { x: 2 * i }, size: [i, 1], isOn: i !== 2, name: `${i}` }));

class Box {
  width = 3;
  height = 4;
  get area() {
    return this.width * this.height;
  }
}

/** Each is the body of a function of `x`, `a` and `b`, and then those two. */
const CASES = [
  ['return x * a.gain + a.offset.y', { gain: 2, offset: { y: 0.5 }, label: 'unread' }],
  [
    'const { p, v, dt = 2 } = a; return p[x] + v[x] * dt',
    { p: numbers, v: Int8Array.from(numbers) },
  ],
  ['return (a.gain ?? 3) + (a.flip ? 1 : 2) + (a.none === null) + (a.q?.r ?? x)', { none: null }],
  ['return (a.gain === undefined) + (a.gain || 5)', {}],
  ['const c = { ...a, y: x }; c.x += 1; return c.x * c.y', { x: 2, y: 3 }],
  ['return a.area + a.width * x', new Box()],
  ['const c = x % 2 ? a : b; return c.x', { x: 1 }, { x: 2 }],
  [
    'let s = 0; for (const { at, size, isOn } of a) if (isOn) s += at.x * size[0]; return s + x',
    balls,
  ],
  ['return a[x]?.at.x ?? a.length', balls],
  [
    'return a[x % 2][1].v + a[0].length',
    [
      [{ v: 1 }, { v: 2 }],
      [{ v: 3 }, { v: 4 }],
    ],
  ],
  ['return a.length', balls],
  [
    'let s = x; for (const { at } of a) s += at.x; return s + a.reduce((n, b) => n + b.size[0], 1)',
    [],
  ],
  [
    'return a.at(NaN) + a.slice(NaN, 2).length + a.slice(1, null).length + a.slice(1, a[x + 9]).length',
    numbers,
  ],
  ['return a.find((ball) => ball.at.x > x)?.size[0] ?? -1', balls],
  ['return a.slice(1, x).reduce((s, ball) => s + ball.at.x, 0)', balls],
  ['return a.reduce((s, v, i) => s + v * i, x)', numbers],
  ['return a.reduceRight((s, v) => s / 2 + v) + a.reduceRight((s, v) => s + v, x)', numbers],
  ['return [1, 2, 3].map((v) => v * x).reduce((s, v) => s + v)', 0],
  ['return [1, 2].map((v) => ({ v: v + x }))[1].v', 0],
  ['return a.map((v) => v * 100 + 0.5)[x]', Uint8Array.from(numbers)],
  ['return a.map((v) => v * 100 + 0.5)[x]', numbers],
  [
    'return a.map((row) => row.reduce((s, v) => s + v / 2, x))[1]',
    [Int8Array.of(1, 2), Int8Array.of(3, 4)],
  ],
  ['return a.some((v) => v === x) + 2 * a.every((v) => v < x)', numbers],
  ['return a.indexOf(x) + 100 * a.lastIndexOf(x - 3) + 1e4 * a.indexOf(-3, -x)', numbers],
  ['return a.includes(x) + 2 * a.includes(NaN) + 4 * a.includes(1, x)', [1, NaN, 4, 1]],
  ['return a.findLastIndex((v) => v < x - 4) + 100 * (a.findLast((v) => v > x) ?? 50)', numbers],
  ['return (a.at(-x) ?? 9) + (a.at(3 * x) ?? 50)', numbers],
  [
    'const c = a.subarray(x - 3, 2 * x); return c.length + (c[1] ?? 0.5) + (c[-1] ?? 0.25)',
    Int8Array.from(numbers),
  ],
  ['return a.subarray(2).subarray(x, -1).reduce((s, v) => s + v, 0)', Float32Array.from(numbers)],
  ['return a.slice(x, x + 3).sort((p, q) => p - q)[1] + a[x]', numbers],
  [
    'const c = a.toSorted(); return c[x % 4] + 1 / c[1] + 1 / c[3] > 0 ? c[4] : c[0]',
    Float32Array.of(3, NaN, 0, -0, -2, 10),
  ],
  ['return a.toReversed()[x] + [1, 2, x].reverse()[0]', numbers],
  [
    'const c = new Int8Array(6).fill(x, 1, -2); c.subarray(4)[0] = 7; return c.reduce((s, v) => 2 * s + v)',
    0,
  ],
  ['return Array.from({ length: a }, (_, i) => i * x).at(-1) + Uint8Array.from(b)[x]', 20, numbers],
  [
    'const c = new Float32Array(a * 2 + 1); c[x] = 1; c[99] = 1; return c.length + c.reduce((s, v) => s + v)',
    2,
  ],
  ['const c = new Array(x).fill(2); return c.length + (c[3] ?? 10)', 0],
  ['const c = new Int16Array(Math.min(Math.abs(a[x]), 4)); return c.length', numbers],
  [
    `let row = Int32Array.from({ length: b.length + 1 }, (_, j) => j);
    for (let i = 1; i <= Math.min(x, a.length); i++) {
      const next = new Int32Array(b.length + 1);
      next[0] = i;
      for (let j = 1; j <= b.length; j++) {
        next[j] = Math.min(row[j] + 1, next[j - 1] + 1, row[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
      }
      row = next;
    }
    return row[b.length]`,
    Buffer.from('sitting'),
    Buffer.from('kitten'),
  ],
  [
    'const part = (c) => { if (x > 4) return c.subarray(x); return c.subarray(1); }; return part(a)[0]',
    Int8Array.from(numbers),
  ],
];

const BIG = [
  [
    'return Number(a[x % 3]) - Number(b)',
    BigInt64Array.of(2n ** 53n, -5n, 1767000000250n),
    1767000000000n,
  ],
  [
    'return Number(a[0]) + a.length + Number(b[1].id)',
    BigUint64Array.of(2n ** 64n - 1n),
    [{ id: 1n }, { id: 2n }],
  ],
];

function check(t, gpu, [body, a, b = 0]) {
  const source = `function (a, b) { const { x } = this.thread; ${body}; }`;
  const reference = new Function(`return ${source}`)();
  const got = coldAndWarm(t, gpu.createKernel(source, { output: [CELLS] }).bind(null, a, b));
  const stored = body.includes('Number') ? Number : Math.fround;
  const expected = range(CELLS, (x) => stored(reference.call({ thread: { x } }, a, b)));
  t.strictSame(got, expected, body);
}

inEveryMode(
  "a kernel gives its function's answer",
  (t, gpu) => [...CASES, ...BIG].forEach((each) => check(t, gpu, each)),
  ['cpu', 'dev', 'js', 'simd'],
);

inEveryMode(
  'so it does on a GPU',
  (t, gpu) => CASES.filter((_, i) => i % 7 === 0).forEach((each) => check(t, gpu, each)),
  ['gl'],
);

const MODES = ['gpu', 'dev', 'simd'];

inEveryMode(
  'a warm kernel sees every change in an object',
  (t, gpu) => {
    const kernel = gpu.createKernel('function (o) { return o.a[0] * (o.b ?? 1); }', {
      output: [1],
    });
    const object = { a: [2] };
    const changes = [
      {},
      { b: 3 },
      { b: 0.5 },
      { a: Int8Array.of(4) },
      { a: gpu.upload([6]) },
      { b: undefined },
    ];
    const results = changes.map((change) => {
      Object.assign(object, change);
      return coldAndWarm(t, () => kernel(object))[0];
    });
    t.strictSame(results, [2, 6, 1, 2, 3, 6]);
  },
  MODES,
);

inEveryMode(
  'scope is read at each call, helpers included',
  (t, gpu) => {
    const scope = {
      D: 2,
      table: [1, 2, 3],
      config: { gain: 10 },
      max: Math.max,
      Math,
      first: new Function('return () => second(table[0])')(),
      second: (value) => value + 1,
      unused: Symbol(),
    };
    const source =
      'function () { return new Int8Array(D).length * config.gain + max(first(), Math.E | 0); }';
    const kernel = gpu.createKernel(source, { output: [1], scope });
    const changes = [
      () => {},
      () => (scope.D = 40),
      () => (scope.table[0] = 5),
      () => (scope.config.gain = 0.5),
      () => (scope.second = (value) => value * 2),
    ];
    t.strictSame(
      changes.map((change) => (change(), coldAndWarm(t, kernel)[0])),
      [22, 402, 406, 26, 30],
    );
  },
  MODES,
);

inEveryMode(
  'constants may be objects, and are stored whole',
  (t, gpu) => {
    const constants = { tax: { rate: 0.25, steps: [1, 2] }, balls };
    const source = `function () {
      const { tax, balls } = this.constants;
      return tax.rate * balls[this.thread.x].at.x + tax.steps[1];
    }`;
    const kernel = gpu.createKernel(source, { output: [2], constants });
    t.strictSame(plain(kernel()), [2, 2.5]);
    const stored = JSON.parse(JSON.stringify(kernel));
    t.strictSame(plain(new GPU().createKernel(stored)()), [2, 2.5]);
    t.strictSame(plain(new Function(`return ${kernel.toString()}`)()()()), [2, 2.5]);
  },
  ['gpu', 'simd'],
);

t.test('objects of handles work in pipelines and plans, and in async calls', async (t) => {
  const gpu = new GPU();
  const source = 'function ({ p, v }) { return p[this.thread.x] + v[this.thread.x] * dt; }';
  const step = gpu.createKernel(source, { output: [2], scope: { dt: 2 } });
  const pipeline = gpu.createPipeline((p) => step({ p, v: step({ p, v: [1, 1] }) }));
  t.strictSame(plain(await pipeline([1, 2])), [7, 10]);
  const plan = new Plan(gpu, (recorder) => step({ p: recorder.input([2]), v: input([1, 2], [2]) }));
  t.strictSame(plain(plan.run([1, 1])), [3, 5]);
  t.match(step.explain({ args: [{ p: [1, 2], v: [1, 2] }] }), /2 threads|2 cells/);
  const withDefault = gpu.createKernel('function ({ signal = 4 }) { return signal; }', {
    output: [1],
  });
  t.equal((await withDefault.exec({}))[0], 4);
  t.equal((await withDefault.exec({ signal: 5 }, {}))[0], 5);
});

t.test('what cannot be right is refused, with its cause', async (t) => {
  const gpu = new GPU();
  const refusals = [
    ['return a.raduis', { radius: 1 }, /a\.raduis is undefined/],
    ['return a.name', { name: 'x' }, /a\.name is not data/],
    ['a.x = 1; return 0', { x: 0 }, /cannot write to argument "a"/],
    ['a[0].x = 1; return 0', [{ x: 0 }], /cannot write to argument "a"/],
    ['a.reverse(); return 0', [1, 2], /cannot write to argument "a"[^]*a\.reverse\(\)/],
    ['return a[0].x', [{ x: 0 }, 3], /has 3, which is not like its first item/],
    ['return a[0].x', [{ x: 0 }, {}], /Member "x" of argument "a".*\[1\]/],
    ['return a[0].x ?? 1', [{}, { x: 0 }], /must all be alike/],
    ['return a[0] + 1', BigInt64Array.of(1n), /has a BigInt[^]*Number\(/],
    ['return a.toSorted()[0]', [10, 9], /needs a comparison/],
    ['return new Int8Array(a[0]).length', [3], /length must be known when it is called/],
    ['return new Int8Array(a).length', -1, /negative or fractional length/],
    ['return new Int8Array(a.length).length', range(20000), /past the limit of 16384/],
    ['return new Array(a).map(() => 1)[0]', 3, /has a hole at 0/],
    ['return a.subarray(1)', [1, 2, 3], /an array of fixed length is needed/],
    ['return GRAVITY', 0, /\{ scope: \{ GRAVITY \} \}/],
  ];
  for (const [body, value, message] of refusals) {
    const kernel = gpu.createKernel(`function (a) { ${body}; }`, { output: [1] });
    t.throws(() => kernel(value), { message, code: /^ERR_/ }, body);
  }
  const cyclic = { x: 1 };
  cyclic.next = cyclic;
  const kernel = gpu.createKernel('function (a) { return a.x || a.next.x; }', { output: [1] });
  range(WARM_CALLS, () => t.throws(() => kernel(cyclic), { message: /a\.next is not data/ }));
});
