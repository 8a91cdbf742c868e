import t from 'tap';

import { GPU } from '../../lib/index.js';
import {
  WARM_CALLS,
  addOne,
  coldAndWarm,
  copy,
  detach,
  inEveryMode,
  plain,
  range,
} from './support.js';

inEveryMode('results are fresh, and their rows are views of one buffer', async (t, gpu) => {
  const kernel = gpu.createKernel(
    'function (k) { return k + this.thread.x + 2 * this.thread.y + 4 * this.thread.z; }',
    { output: { x: 2, y: 2, z: 2 } },
  );
  const results = range(WARM_CALLS, (k) => kernel(k));
  results.forEach((result, k) => {
    t.strictSame(new Float32Array(result[1][1].buffer), Float32Array.from(range(8, (i) => k + i)));
    t.strictSame(result[1][0], Float32Array.of(k + 4, k + 5));
  });
  const pairs = gpu.createKernel('function () { return [this.thread.x, -1]; }', { output: [2] });
  t.strictSame(pairs(), [Float32Array.of(0, -1), Float32Array.of(1, -1)]);
});

inEveryMode('outputType stores as typed arrays do', async (t, gpu) => {
  const values = Float32Array.of(-1.5, 300.75, 70000, 0.5);
  const types = {
    int32: Int32Array,
    uint32: Uint32Array,
    int16: Int16Array,
    uint16: Uint16Array,
    int8: Int8Array,
    uint8: Uint8Array,
  };
  for (const [outputType, Type] of Object.entries(types)) {
    t.strictSame(gpu.createKernel(copy, { output: [4], outputType })(values), Type.from(values));
  }
  const halves = gpu.createKernel(copy, { output: [4], outputType: 'float16' });
  const rounded = Float32Array.of(-1.5, 300.75, Infinity, 0.5);
  t.strictSame(
    coldAndWarm(t, () => halves(values)),
    [...rounded],
  );
  t.strictSame(halves.into(new Float32Array(4), values), rounded);
  t.strictSame(
    halves.into(new Uint16Array(4), values),
    Uint16Array.of(0xbe00, 0x5cb3, 0x7c00, 0x3800),
  );
});

inEveryMode(
  'double precision',
  async (t, gpu) => {
    const kernel = gpu.createKernel(addOne, {
      output: [1],
      precision: 'double',
      outputType: 'float64',
    });
    t.strictSame(kernel([1e-12]), Float64Array.of(1 + 1e-12));
  },
  ['gpu', 'js', 'simd', 'wasm', 'opencl'],
);

inEveryMode('into reads everything before it writes', async (t, gpu) => {
  for (const length of [3, 200, 20000]) {
    const reverse = gpu.createKernel(
      'function (a) { return a[this.output.x - 1 - this.thread.x]; }',
      { output: [length] },
    );
    const increment = gpu.createKernel(addOne, { output: [length] });
    const reversed = range(length).reverse().join();
    const ramp = (extra = 0) => Float32Array.from(range(length + extra));
    for (let i = 0; i < WARM_CALLS; i++) {
      const [target, own, shifted] = [new Float32Array(length), ramp(), ramp(1)];
      const texture = gpu.upload(own);
      t.strictSame(
        [
          reverse.into(target, own) === target && target.join(),
          reverse.into(own, own).join(),
          reverse.into(texture, texture).toArray().join(),
          increment.into(shifted.subarray(1), shifted.subarray(0, length)).join(),
        ],
        [reversed, reversed, reversed, range(length, (x) => x + 1).join()],
      );
    }
  }
});

t.test('into refuses a target that does not fit, and leaves it alone', async (t) => {
  const gpu = new GPU();
  const kernel = gpu.createKernel(copy, { output: [2] });
  const values = Float32Array.of(1, 2);
  for (const calls of [0, WARM_CALLS]) {
    for (let i = 0; i < calls; i++) kernel.into(new Float32Array(2), values);
    const long = new Float32Array(3);
    t.throws(() => kernel.into(long, values), {
      code: 'ERR_SIZE',
      message: /length of 3.*size is 2/,
    });
    t.strictSame(long, new Float32Array(3));
    t.throws(() => kernel.into(gpu.upload([1]), values), { code: 'ERR_SIZE' });
    t.throws(() => kernel.into(new Int32Array(2), values), { message: /outputType is 'float32'/ });
    t.throws(() => kernel.into(detach(new Float32Array(2)), values), { message: /detached/ });
    for (const target of [[0, 0], null, undefined]) {
      t.throws(() => kernel.into(target, values), {
        message: /must be a typed array or a Texture/,
      });
    }
  }
});

inEveryMode('scattered writes start from zeros, or from the target', async (t, gpu) => {
  const settings = { output: [4], threads: [3], outputType: 'int32' };
  const source = 'function (bins) { this.atomicAdd(bins[this.thread.x], 1); }';
  const bins = Uint8Array.of(1, 1, 3);
  for (const style of [{}, { pipeline: true }, { pipeline: true, immutable: true }]) {
    const count = gpu.createKernel(source, { ...settings, ...style });
    const counts = coldAndWarm(t, () => {
      const result = count(bins);
      const values = plain(result);
      if (style.immutable) result.delete();
      return values;
    });
    t.strictSame(counts, [0, 2, 0, 1]);
  }
  const count = gpu.createKernel(source, settings);
  t.strictSame(
    coldAndWarm(t, () => count.into(new Int32Array(4).fill(5), bins)),
    [5, 7, 5, 6],
  );
  const texture = gpu.upload(new Int32Array(4).fill(5));
  const before = texture.clone();
  t.strictSame(plain(count.into(texture, bins)), [5, 7, 5, 6]);
  t.strictSame(plain(before), [5, 5, 5, 5]);
});

inEveryMode('checkBounds names the argument and the index', async (t, gpu) => {
  const kernel = gpu.createKernel('function (values, i) { return values[i]; }', {
    output: [1],
    checkBounds: true,
  });
  for (const pipeline of [false, true]) {
    kernel.setPipeline(pipeline);
    t.strictSame(
      coldAndWarm(t, () => kernel([4, 5], 1)),
      [5],
    );
    t.throws(() => kernel([4, 5], 7), {
      code: 'ERR_OUT_OF_BOUNDS',
      message: /index 7 of .*values/,
    });
  }
});

inEveryMode('randomSeed repeats the sequence of calls', async (t, gpu) => {
  const make = (randomSeed) =>
    gpu.createKernel('function () { return Math.random(); }', { output: [2], randomSeed });
  const draw = (kernel) => range(WARM_CALLS, () => plain(kernel())).flat();
  const kernel = make(7);
  const first = draw(kernel);
  t.equal(new Set(first).size, first.length);
  t.strictSame(draw(make(7)), first);
  t.strictSame(draw(kernel.setRandomSeed(7)), first);
  t.notSame(draw(make(7.5)), first);
  t.notSame(draw(make()), draw(make()));
});

t.test('output sizes', async (t) => {
  const gpu = new GPU();
  const run =
    (output, source = 'function () { return 1; }') =>
    () =>
      gpu.createKernel(source, { output })();
  t.throws(run(undefined), { code: 'ERR_OUTPUT', message: /setOutput/ });
  for (const output of [5, [], [1, 1, 1, 1], 'big']) t.throws(run(output), { code: 'ERR_SETTING' });
  for (const size of [0.5, -1, NaN, '3', undefined])
    t.throws(run([2, size]), { code: 'ERR_SIZE', message: /output\[1]/ });
  for (const output of [[2 ** 31], [65536, 65536], [Infinity]]) {
    t.throws(run(output), { code: 'ERR_LIMIT', message: /limit of 2147483647 elements/ });
  }
  t.throws(run([2 ** 30], 'function () { return [1, 2]; }'), { code: 'ERR_LIMIT' });
  t.throws(run([1, 2 ** 24]), { code: 'ERR_LIMIT', message: /kernel\.into/ });
  t.equal(run([5 / 2])().length, 2);
});

t.test('a cpu pipeline may read a view of the arrays that it overwrites', async (t) => {
  const reverse = new GPU({ mode: 'cpu' }).createKernel(
    'function (a) { return a[3 - this.thread.x]; }',
    { output: [4], pipeline: true },
  );
  t.strictSame(plain(reverse(reverse([1, 2, 3, 4]).subarray())), [1, 2, 3, 4]);
});
