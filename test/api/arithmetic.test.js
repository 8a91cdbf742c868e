// Which arithmetic a kernel gets, the type of its result, and the rules at an array's edges.
import t from 'tap';

import { GPU, input } from '../../lib/index.js';
import { coldAndWarm, copy, inEveryMode, plain, range } from './support.js';

/** 1 in doubles, and 0 in float32. */
const PROBE = 'function (a) { return (a[0] + 2 ** -30 - a[0]) * 2 ** 30; }';
const ONE = Float32Array.of(1);

function arithmeticOf(t, options, settings, ...args) {
  const gpu = new GPU(options);
  t.teardown(() => gpu.destroy());
  const source = PROBE.replace('(a)', `(a${', b'.repeat(args.length)})`).replace(
    'return',
    settings.constants ? 'this.constants.start; return' : 'return',
  );
  const kernel = gpu.createKernel(source, { output: [1], ...settings });
  return ['single', 'double'][coldAndWarm(t, () => kernel(ONE, ...args))[0]];
}

t.test('the first rule that applies decides', async (t) => {
  const asksForGpu = { mode: 'gpu' };
  const rules = [
    ['double', {}, {}],
    ['double', { mode: 'cpu' }, { pipeline: true }],
    ['single', {}, { precision: 'single' }],
    ['single', { precision: 'unsigned' }, {}],
    ['single', { mode: 'cpu' }, { precision: 'single' }, Float64Array.of(0.1)],
    ['double', { precision: 'single' }, { precision: 'double' }],
    ['single', asksForGpu, {}],
    ['single', {}, { pipeline: true }],
    ['single', asksForGpu, {}, 0.1],
    ['single', asksForGpu, {}, 2 ** 30],
    ['single', asksForGpu, {}, [0.1, 1e30]],
    ['double', asksForGpu, { outputType: 'float64' }],
    ['double', asksForGpu, {}, Float64Array.of(1)],
    ['double', asksForGpu, {}, 2 ** 24 + 1],
    ['double', asksForGpu, {}, [1, 1_767_000_000_123]],
    ['double', asksForGpu, { constants: { start: 1_767_000_000_123 } }],
  ];
  for (const [expected, ...given] of rules) {
    t.equal(arithmeticOf(t, ...given), expected, JSON.stringify(given));
  }
});

t.test('a kernel that needed doubles once keeps them', async (t) => {
  const gpu = new GPU({ mode: 'gpu' });
  t.teardown(() => gpu.destroy());
  const kernel = gpu.createKernel(PROBE.replace('(a)', '(a, time)'), { output: [1] });
  const probe = (time) => kernel(ONE, time)[0];
  t.strictSame([...range(20, () => 5), 1_767_000_000_123, 5].map(probe).slice(-3), [0, 1, 1]);
});

t.test("the result's type", async (t) => {
  const hash = 'function (a) { return Math.imul(a[0], 0x01000193); }';
  const types = [
    [Float32Array, {}, copy, ONE],
    [Float32Array, {}, copy, [0.1]],
    [Float32Array, {}, copy, Uint8Array.of(1)],
    [Float64Array, {}, copy, Float64Array.of(0.1)],
    [Float64Array, { precision: 'double' }, copy, ONE],
    [Float64Array, { precision: 'single' }, copy, Float64Array.of(0.1)],
    [Int32Array, {}, copy, Int32Array.of(1)],
    [Uint32Array, {}, copy, Uint32Array.of(1)],
    [Int32Array, {}, hash, ONE],
    [Float32Array, { precision: 'single' }, hash, ONE],
    [Float32Array, {}, 'function (a) { return a[0] & 0xffff; }', Int32Array.of(1)],
    [Int16Array, { outputType: 'int16' }, copy, Float64Array.of(1)],
  ];
  for (const [Type, settings, source, argument] of types) {
    const [onKernel, onGpu] = [new GPU(), new GPU(settings)];
    t.type(onKernel.createKernel(source, { output: [1], ...settings })(argument), Type);
    t.type(onGpu.createKernel(source, { output: [1] })(argument), Type);
    await Promise.all([onKernel.destroy(), onGpu.destroy()]);
  }
});

t.test('float16 is rounded once', async (t) => {
  const gpu = new GPU({ outputType: 'float16' });
  t.teardown(() => gpu.destroy());
  const justPastATie = 1 + 2 ** -11 + 2 ** -40;
  t.equal(gpu.createKernel(copy, { output: [1] })([justPastATie])[0], 1 + 2 ** -10);
});

inEveryMode('a row that is returned is the result', async (t, gpu) => {
  const points = range(2, (y) => range(3, (x) => 3 * y + x));
  const kernel = gpu.createKernel(copy, { output: [2] });
  t.strictSame(
    coldAndWarm(t, () => kernel(points)),
    points,
  );
  const wide = gpu.createKernel(copy, { output: [2] });
  t.throws(() => wide(range(2, () => range(5))), { code: 'ERR_KERNEL_TYPE' });
});

inEveryMode("an argument without the thread's own cell is refused", async (t, gpu) => {
  const kernel = gpu.createKernel('function (a) { return a[this.thread.x] + 1; }', { output: [3] });
  coldAndWarm(t, () => kernel([1, 2, 3]));
  for (const short of [[], [1, 2], Float32Array.of(1, 2)]) {
    t.throws(() => kernel(short), { code: 'ERR_OUT_OF_BOUNDS', message: /"a" is too short/ });
  }
  const grid = gpu.createKernel('function (a) { return a[this.thread.y][this.thread.x]; }');
  t.throws(() => grid.setOutput([3, 2])([1, 2, 3, 4, 5, 6]), /pass input\(data, \[3, 2\]\)/);
  const allowed = {
    'a[this.thread.x] ?? 7': [1, 2, 7],
    'this.thread.x < a.length ? a[this.thread.x] : 7': [1, 2, 7],
    'a[this.thread.x + 1] * 2': [4, 0, 0],
    'a[this.thread.x] === undefined ? 1 : 0': [0, 0, 1],
  };
  for (const [text, expected] of Object.entries(allowed)) {
    const lenient = gpu.createKernel(`function (a) { return ${text}; }`, { output: [3] });
    t.strictSame(plain(lenient([1, 2])), expected, text);
  }
});

inEveryMode('checkBounds sees a column past its row, and an index past 2^32', async (t, gpu) => {
  const checked = (source) => gpu.createKernel(source, { output: [2], checkBounds: true });
  const outside = { code: 'ERR_OUT_OF_BOUNDS' };
  t.throws(() => checked('(a) => a[0][2]')(input([1, 2, 3, 4], [2, 2])), outside);
  t.throws(() => checked('(a, row, width) => a[row * width]')([7, 8], 65_536, 65_536), outside);
});

inEveryMode('half of a large size is an exact index', async (t, gpu) => {
  const size = 40_000_002;
  const data = new Uint8Array(size);
  data.set(range(64), size / 2);
  const kernel = gpu.createKernel('function (a, n) { return a[n / 2 + this.thread.x]; }', {
    output: [64],
    precision: 'single',
  });
  t.strictSame(plain(kernel(data, size)), range(64));
});

inEveryMode('in single, whole numbers are subtracted before they are rounded', async (t, gpu) => {
  const kernel = gpu.createKernel('function (a, from) { return (a[this.thread.x] - from) / 4; }', {
    output: [3],
    precision: 'single',
  });
  const seconds = Int32Array.of(1_767_000_001, 1_767_000_002, 1_767_000_003);
  t.strictSame(plain(kernel(seconds, 1_767_000_000)), [0.25, 0.5, 0.75]);
});

inEveryMode('a long sum does not drift', async (t, gpu, mode) => {
  // llvmpipe gives up on a thread after 65,535 turns of its loops.
  const length = mode === 'gl' ? 60_000 : 1_000_000;
  const sums = [
    ['a[k]', new Int16Array(length).fill(16_001), 16_001],
    ['a[k] / 255', new Uint8Array(length).fill(1), 1 / 255],
    ['a[k]', new Float32Array(length).fill(90.1), Math.fround(90.1)],
    ['a[k] * a[k]', new Float32Array(length).fill(0.1), Math.fround(0.1) ** 2],
  ];
  for (const [term, data, mean] of sums) {
    const kernel = gpu.createKernel(
      `function (a) {
        let sum = 0;
        for (let k = 0; k < a.length; k++) sum += ${term};
        return sum / a.length;
      }`,
      { output: [2] },
    );
    t.ok(Math.abs(kernel(data)[1] / mean - 1) < 5e-6, `${term} of a ${data.constructor.name}`);
  }
});

inEveryMode(
  'what narrows runs on a GPU without doubles, and the rest is refused there',
  async (t, gpu) => {
    const [a, b] = [Float32Array.of(0.1, 0.7, 3), Float32Array.of(0.3, 0.9, 7)];
    const create = (source) =>
      gpu.createKernel(source, { output: [3], precision: 'double', outputType: 'float32' });
    const narrow = ['a[x] - b[x]', 'a[x] / b[x]', 'Math.sqrt(a[x])', 'a[x] < b[x] ? a[x] : x * 3'];
    for (const text of narrow) {
      const source = `function (a, b) { const { x } = this.thread; return ${text}; }`;
      const exact = new Function('a', 'b', 'x', `return ${text}`);
      t.strictSame(
        plain(create(source)(a, b)),
        range(3, (x) => Math.fround(exact(a, b, x))),
        text,
      );
    }
    t.throws(() => create('(a, b) => a[0] * 0.1 + b[0]')(a, b), {
      code: 'ERR_UNSUPPORTED',
      message: /precision: 'single'/,
    });
  },
  ['gl'],
);
