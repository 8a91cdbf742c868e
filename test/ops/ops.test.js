import t from 'tap';

import { GPU, Texture, input } from '../../lib/index.js';
import * as ops from '../../lib/ops/index.js';
import { inEveryMode, plain, range } from '../api/support.js';
import { add, scrambled, some, totalsOf } from './support.js';

t.setTimeout(300_000);

const digits = (length) => Float32Array.from({ length }, (_, i) => ((i * 7919) % 23) - 11);

function pairwise(values, from = 0, to = values.length) {
  if (to - from === 1) return values[from];
  const middle = (from + to) >> 1;
  return Math.fround(pairwise(values, from, middle) + pairwise(values, middle, to));
}

inEveryMode('sums and extremes of everything', (t, gpu, mode) => {
  for (const length of some(mode, [1, 16, 17, 1025, 3001])) {
    const data = digits(length);
    const [least, greatest] = [Math.min(...data), Math.max(...data)];
    t.strictSame(
      ['sum', 'min', 'max', 'argmin', 'argmax'].map((name) => ops[name](gpu, data)),
      [add(data), least, greatest, data.indexOf(least), data.indexOf(greatest)],
      `${length} values`,
    );
  }
});

inEveryMode('sums and extremes along an axis', (t, gpu, mode) => {
  const size = [5, 37, 3];
  const data = digits(5 * 37 * 3);
  for (const axis of some(mode, [0, 2, 1])) {
    const [columns, rows] = [0, 1, 2].filter((other) => other !== axis);
    const strides = [1, 5, 5 * 37];
    const line = (x, y) =>
      range(size[axis], (i) => data[x * strides[columns] + y * strides[rows] + i * strides[axis]]);
    const each = (reduce) =>
      range(size[rows], (y) => range(size[columns], (x) => reduce(line(x, y))));
    t.strictSame(plain(ops.sum(gpu, input(data, size), { axis })), each(add));
    t.strictSame(
      plain(ops.argmax(gpu, input(data, size), { axis: 'xyz'[axis] })),
      each((values) => values.indexOf(Math.max(...values))),
    );
  }
});

inEveryMode(
  'a sum errs no more than one in pairs',
  (t, gpu, mode) => {
    for (const make of [() => 0.1, (i) => Math.abs(Math.sin(i)), (i) => 1 / (i + 1)]) {
      const data = Float32Array.from({ length: 100_000 }, (_, i) => make(i));
      const exact = add(data);
      // A workgroup's pairs are not the same ones, which may cost the last bit.
      const slack = mode === 'opencl' ? exact * 2 ** -23 : 0;
      t.ok(Math.abs(ops.sum(gpu, data) - exact) <= Math.abs(pairwise(data) - exact) + slack);
    }
  },
  ['js', 'simd', 'wasm', 'opencl'],
);

inEveryMode(
  'reductions keep whole numbers, infinities and NaN',
  (t, gpu) => {
    for (const Type of [Int32Array, Uint32Array, Int8Array, Uint16Array, Float64Array]) {
      const data = scrambled(Type, 300);
      const greatest = Math.max(...data);
      t.strictSame(
        ['sum', 'min', 'max', 'argmax'].map((name) => ops[name](gpu, data)),
        [add(data), Math.min(...data), greatest, data.indexOf(greatest)],
        Type.name,
      );
    }
    const data = digits(300);
    data[200] = Infinity;
    t.equal(ops.sum(gpu, data), Infinity);
    data[250] = data[270] = NaN;
    t.strictSame([ops.sum(gpu, data), ops.min(gpu, data), ops.argmax(gpu, data)], [NaN, NaN, 250]);
  },
  ['js', 'simd'],
);

inEveryMode('prefix sums and compaction', (t, gpu, mode) => {
  for (const length of some(mode, [1, 16, 17, 64, 203])) {
    const data = digits(length);
    const totals = range(length, (i) => add(data.slice(0, i + 1)));
    t.strictSame(plain(ops.prefixSum(gpu, data)), totals);
    const before = ops.prefixSum(gpu, Int16Array.from(data), { exclusive: true });
    t.strictSame(before, Int32Array.of(0, ...totals.slice(0, -1)));
    const keep = Uint8Array.from(data, (value) => value > 3);
    const values = data.filter((value) => value > 3);
    t.strictSame(ops.compact(gpu, data, keep), { values, count: values.length });
  }
  t.strictSame(plain(ops.compact(gpu, [0, 4, 0, -1]).values), [4, -1]);
});

inEveryMode(
  'prefix sums and compaction keep every bit',
  (t, gpu) => {
    for (const Type of [Int32Array, Uint32Array, Float64Array]) {
      const data = scrambled(Type, 70).map((value, i) => (i % 3 && i % 16 < 9 ? value : 0));
      const totals = Float64Array.from(totalsOf(data));
      t.strictSame(ops.prefixSum(gpu, data), totals, Type.name);
      t.strictSame(ops.compact(gpu, data).values, data.filter(Boolean));
    }
    const { values } = ops.compact(gpu, gpu.upload([0, NaN, -0, -Infinity, 0, 0]));
    t.strictSame(plain(values), [NaN, -Infinity, 0, 0, 0, 0]);
    t.same(ops.compact(gpu, [1, 2], Float64Array.of(0, 1e-300)).values, [2]);
  },
  ['js', 'simd'],
);

inEveryMode('sorting is stable, and orders as a typed array does', (t, gpu, mode) => {
  const types = [Uint8Array, Int8Array, Int16Array, Uint16Array, Uint32Array, Int32Array];
  for (const Type of some(mode, [...types, Float64Array, Float32Array])) {
    const isFloat = Type.name.startsWith('Float');
    const keys = scrambled(Type, 2500, isFloat ? 1e-7 : 1);
    keys.set(keys.subarray(0, 100), 1500);
    if (isFloat) keys.set([NaN, 0, -0, Infinity, -NaN, -Infinity, 1e-42]);
    const sorted = keys.toSorted();
    const result = ops.sort(gpu, keys, Int32Array.from(keys.keys()));
    t.ok(
      sorted.every((key, i) => Object.is(key, result.keys[i])),
      Type.name,
    );
    t.ok(sorted.every((key, i) => Object.is(key, keys[result.values[i]])));
    t.ok(
      sorted.every(
        (key, i) => !Object.is(key, sorted[i - 1]) || result.values[i] > result.values[i - 1],
      ),
    );
  }
});

inEveryMode(
  'sorting downwards, with wide values',
  (t, gpu) => {
    const result = ops.sort(gpu, [1, 3, 2, 3], Float64Array.of(0.1, 0.2, 0.3, 0.4), {
      descending: true,
    });
    t.strictSame(result, {
      keys: Float32Array.of(3, 3, 2, 1),
      values: Float64Array.of(0.2, 0.4, 0.3, 0.1),
    });
    t.strictSame(plain(ops.sort(gpu, [5])), [5]);
  },
  ['gpu', 'simd'],
);

inEveryMode('histograms', (t, gpu) => {
  const data = digits(5000);
  data.set([NaN, Infinity, 10.5]);
  const expected = range(
    5,
    (bin) => data.filter((v) => v >= bin * 4 - 10 && v < bin * 4 - 6).length,
  );
  expected[4] += data.filter((value) => value === 10).length;
  t.strictSame(ops.histogram(gpu, data, { bins: 5, min: -10, max: 10 }), Int32Array.from(expected));
  const bytes = ops.histogram(gpu, Uint8Array.of(0, 255, 255));
  t.strictSame([bytes.length, bytes[0], bytes[255], add(bytes)], [256, 1, 2, 3]);
});

inEveryMode('a whole number is counted in its own bin', (t, gpu) => {
  for (const Type of [Float32Array, Int32Array]) {
    const counts = ops.histogram(gpu, Type.from(range(5001)), { bins: 5001 });
    t.strictSame(new Set(counts), new Set([1]), Type.name);
  }
  const far = Uint32Array.from([1, 2, 101, 102, 301, 302], (value) => 4e9 + value);
  t.same(ops.histogram(gpu, far, { bins: 3, min: 4e9 + 2, max: 4e9 + 301 }), [2, 1, 1]);
  t.same(ops.histogram(gpu, [1e37, 2.9e38], { bins: 7, max: 3e38 }), [1, 0, 0, 0, 0, 0, 1]);
});

inEveryMode(
  'the largest of a window of large integers',
  (t, gpu) => {
    const image = input(Int32Array.of(-(2 ** 30) - 1, -(2 ** 30) - 2, 2 ** 24 + 1, 3), [4, 1]);
    const largest = ops.pool2d(gpu, image, { padding: [1, 0, 0, 0] });
    t.strictSame(plain(largest), [[-(2 ** 30) - 1, 2 ** 24 + 1]]);
    t.same(ops.pool2d(gpu, [Uint32Array.of(2 ** 32 - 1)], { padding: 1 })[0], [2 ** 32 - 1]);
  },
  ['js', 'simd', 'gl'],
);

t.test('ops work on a GPU that checks bounds, and on pictures', async (t) => {
  const gpu = new GPU({ checkBounds: true });
  t.equal(ops.sum(gpu, [3, 1, 2]), 6);
  t.same(ops.sort(gpu, [3, 1, 2]), [1, 2, 3]);
  const plan = new ops.Plan(gpu, (recorder) => {
    const totals = ops.prefixSum(recorder, recorder.input([17]));
    return recorder.launch('function (a) { return a[17]; }', { output: [1] }, totals);
  });
  t.throws(() => plan.run(range(17)), { message: /index 17 of argument "a"/ });
  const pixel = { data: Uint8ClampedArray.of(255, 0, 0, 255), width: 1, height: 1 };
  t.equal(ops.argmin(gpu, pixel), 1);
  const biased = ops.conv2d(gpu, [[1]], [[1]], Float64Array.of(0.1));
  t.strictSame(biased, [Float64Array.of(1.1)]);
});

inEveryMode('transposes and uneven products', (t, gpu) => {
  const stack = range(2, (z) => range(3, (y) => range(11, (x) => x + 20 * y + 100 * z)));
  const swapped = range(2, (z) => range(11, (y) => range(3, (x) => y + 20 * x + 100 * z)));
  t.strictSame(plain(ops.transpose(gpu, stack)), swapped);

  const sparse = ops.sparseMatvec(
    gpu,
    [2, 3, 4],
    Int32Array.of(2, 0, 1),
    [0, 1, 1, 3],
    [1, 10, 100],
  );
  t.strictSame(plain(sparse), [200, 0, 43]);

  const shapes = [
    [2, 3],
    [1, 0],
    [3, 41],
  ];
  const [matrices, vectors] = [digits(6 + 123), digits(44).reverse()];
  const dot = (first, from, count) =>
    add(range(count, (k) => matrices[first + k] * vectors[from + k]));
  t.strictSame(plain(ops.raggedMatvec(gpu, matrices, vectors, { shapes })), [
    ...range(2, (row) => dot(row * 3, 0, 3)),
    0,
    ...range(3, (row) => dot(6 + row * 41, 3, 41)),
  ]);
});

inEveryMode('ops take textures, and join pipelines and plans', async (t, gpu) => {
  const totals = ops.prefixSum(gpu, gpu.upload([1, 2, 3, 4]));
  t.type(totals, Texture);
  t.equal(ops.max(gpu, totals), 10);

  const share = gpu.createKernel(
    function (values, total) {
      return (values[this.thread.x] * 10) / total;
    },
    { output: [4] },
  );
  const pipeline = gpu.createPipeline((values) => ({
    shares: share(values, ops.sum(gpu, values)),
    count: ops.compact(gpu, values).count,
  }));
  t.strictSame(await pipeline([1, 0, 3, 1]), { shares: Float32Array.of(2, 0, 6, 2), count: 3 });

  const plan = new ops.Plan(gpu, (recorder) =>
    ops.sum(recorder, recorder.input([2, 2]), { axis: 1 }),
  );
  t.strictSame(plan.run([1, 2, 3, 4]), Float32Array.of(4, 6));
});

t.test('empty arrays and wrong arguments', async (t) => {
  const gpu = new GPU();
  const none = new Float32Array(0);
  t.equal(ops.sum(gpu, none), 0);
  t.strictSame([ops.sort(gpu, none), ops.prefixSum(gpu, none)], [none, none]);
  t.strictSame(ops.compact(gpu, none), { values: none, count: 0 });
  t.equal(await ops.sum(new GPU({ mode: 'async' }), [1, 2]), 3);
  await t.rejects(ops.sum(new GPU({ mode: 'async' }), [1], { axes: 0 }), { code: 'ERR_SETTING' });
  for (const [call, code, message] of [
    [() => ops.max(gpu, none), 'ERR_SIZE', /at least one value/],
    [() => ops.sum([1, 2]), 'ERR_ARGUMENT', /GPU first/],
    [() => ops.sum(gpu), 'ERR_ARGUMENT', /needs "data"/],
    [() => ops.sum(gpu, 3), 'ERR_ARGUMENT', /"data" must be an array/],
    [() => ops.sum(gpu, [1], { axis: 1 }), 'ERR_SETTING', /axis must be one of 0, not 1/],
    [() => ops.sum(gpu, [1], { axes: 0 }), 'ERR_SETTING', /no option "axes"/],
    [() => ops.sum(gpu, [1], { axis: 0n }), 'ERR_SETTING', /"axis" cannot be a BigInt/],
    [() => ops.sum(gpu, [1], { axis: () => 0 }), 'ERR_SETTING', /cannot be a function/],
    [() => ops.histogram(gpu, [1], { min: -1e308, max: 1e308 }), 'ERR_SETTING', /finite/],
    [() => ops.sort(gpu, [1, 2], [1]), 'ERR_SIZE', /"values" must have 2 elements/],
    [() => ops.histogram(gpu, [1], { min: 1, max: 1 }), 'ERR_SETTING', /min below max/],
    [() => ops.transpose(gpu, [1, 2]), 'ERR_SIZE', /matrix/],
    [() => ops.raggedMatvec(gpu, [1], [1], { shapes: [[1, 2]] }), 'ERR_SIZE', /"matrices"/],
  ]) {
    t.throws(call, { code, message });
  }
});
