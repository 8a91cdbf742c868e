// Every op on data that float32 would alter, against plain loops.
import t from 'tap';

import { input } from '../../lib/index.js';
import * as ops from '../../lib/ops/index.js';
import { inEveryMode, plain, range } from '../api/support.js';
import { add, checkEachWay, difference, flat, open, scrambled, some, totalsOf } from './support.js';

t.setTimeout(600_000);

const MODES = ['js', 'simd', 'wasm', 'opencl', 'gl'];
const LENGTH = 23;
const cycle = (Type, values) => Type.from(range(LENGTH, (i) => values[(i * 5) % values.length]));

const ORDERED = {
  'large integers': scrambled(Uint32Array, LENGTH),
  'signed bytes': scrambled(Int8Array, LENGTH),
  'NaN among doubles': cycle(Array, [0.1, NaN, -Infinity]),
  'NaN among floats': cycle(Float32Array, [1, -NaN, Infinity]),
  'zeros as floats': cycle(Float32Array, [0, -0]),
  'zeros as doubles': cycle(Float64Array, [0, -0]),
  'the ends of float64': cycle(Array, [5e-324, -1e308, 0, 1e-323, 1e308, -5e-324]),
  'near-equal keys': cycle(Array, [-993.68632, -993.686321, -993.686322]),
  'plain integers past 2^24': cycle(Array, [20000003, 20000001]),
  'subnormal floats': cycle(Float32Array, [1e-42, 2e-42, -0, -3e-42]),
  timestamps: cycle(Array, [1700000000123, 1700000000999, 1700000000001]),
};

inEveryMode(
  'ops that only choose give values that were in the data',
  async (t, gpu, mode) => {
    for (const [name, data] of some(mode, Object.entries(ORDERED), mode === 'gl' ? 7 : 1)) {
      const values = Array.from(data);
      const [least, greatest] = [Math.min(...values), Math.max(...values)];
      const placeOf = (sought) => values.findIndex((value) => [value].includes(sought));
      const order = [...values.keys()].sort((i, j) => {
        const [first] = Float64Array.of(values[i], values[j]).sort();
        return Object.is(values[i], values[j]) ? 0 : Object.is(first, values[i]) ? -1 : 1;
      });
      const places = Int32Array.from(values.keys());
      const window = { shape: [1, LENGTH], size: [1, LENGTH] };
      for (const [op, call, expected] of [
        ['min', ops.min, [least]],
        ['max', ops.max, [greatest]],
        ['argmin', ops.argmin, [placeOf(least)]],
        ['argmax', ops.argmax, [placeOf(greatest)]],
        ['sort', ops.sort, order.map((i) => values[i])],
        ['order', (where, keys) => ops.sort(where, keys, places).values, order],
        ['pool2d', (where, image) => ops.pool2d(where, image, window), [greatest]],
      ]) {
        // Each kernel of a sort takes OpenCL seconds to compile.
        if (mode === 'opencl' && op === 'order') continue;
        await checkEachWay(t, gpu, `${op} of ${name}`, call, data, expected);
      }
      const kept = values.filter((value) => value !== 0);
      t.equal(difference(ops.compact(gpu, data).values, kept), undefined, `compact of ${name}`);
      t.equal(difference(flat(ops.transpose(gpu, [data])), values), undefined, name);
    }
  },
  MODES,
);

inEveryMode(
  'doubles are chosen along an axis, and in padded windows',
  (t, gpu) => {
    const rows = range(3, (y) => range(19, (x) => 1.7e12 + ((x * 7 + y * 11) % 13) / 4));
    const columns = range(19, (x) => rows.map((row) => row[x]));
    const tops = columns.map((column) => Math.max(...column));
    t.strictSame(plain(ops.max(gpu, rows, { axis: 'y' })), tops);
    t.strictSame(
      plain(ops.argmin(gpu, rows, { axis: 'x' })),
      rows.map((row) => row.indexOf(Math.min(...row))),
    );
    t.strictSame(plain(ops.sum(gpu, rows, { axis: 'y' })), columns.map(add));
    t.strictSame(plain(ops.pool2d(gpu, rows, { size: 3, stride: [3, 2], padding: [0, 1] })), [
      range(10, (x) => Math.max(...tops.slice(Math.max(2 * x - 1, 0), 2 * x + 2))),
    ]);
  },
  MODES,
);

const WHOLE = {
  'plain integers that float32 holds': range(LENGTH, (i) => 2 ** 24 - i),
  'plain halves that float32 holds': range(LENGTH, (i) => 2 ** 22 - i / 2),
  'unsigned words': scrambled(Uint32Array, LENGTH),
  'unsigned halves of words': scrambled(Uint16Array, LENGTH),
  'signed words': scrambled(Int32Array, LENGTH),
};

inEveryMode(
  'totals are exact',
  async (t, gpu, mode) => {
    const all = Object.entries({ timestamps: ORDERED.timestamps, ...WHOLE });
    for (const [name, data] of mode === 'opencl' ? all.slice(-1) : all) {
      const totals = totalsOf(data);
      await checkEachWay(t, gpu, `sum of ${name}`, ops.sum, data, totals.slice(-1));
      await checkEachWay(t, gpu, `prefixSum of ${name}`, ops.prefixSum, data, totals);
      t.same(ops.prefixSum(gpu, data, { exclusive: true }), [0, ...totals.slice(0, -1)]);
    }
    t.equal(ops.sum(gpu, [0.1, 0.2]), 0.1 + 0.2);
    t.strictSame(ops.prefixSum(gpu, Int32Array.of(1e9, 1e9, 1e9)), Float64Array.of(1e9, 2e9, 3e9));
  },
  MODES,
);

/** Each gives the sum of the products of two lists. */
const DOTS = {
  matmul: (where, a, b) => ops.matmul(where, a, b),
  sparseMatvec: (where, a, b) => ops.sparseMatvec(where, a, range(b.length), [0, b.length], b),
  raggedMatvec: (where, a, b) => ops.raggedMatvec(where, a, b, { shapes: [[1, b.length]] }),
  conv2d: (where, a, b) =>
    ops.conv2d(where, a, b, { shape: [1, b.length], weightsShape: [1, 1, 1, b.length] }),
};

inEveryMode(
  'products of integers are exact',
  async (t, gpu, mode) => {
    const weights = scrambled(Int16Array, LENGTH);
    const all = Object.entries(WHOLE).filter(([, data]) => data.every(Number.isInteger));
    for (const [name, data] of some(mode, all, mode === 'gl' ? 4 : 1)) {
      const dot = add(range(LENGTH, (i) => data[i] * weights[i]));
      for (const [op, multiply] of Object.entries(DOTS)) {
        const call = (where, a) => multiply(where, a, weights);
        await checkEachWay(t, gpu, `${op} of ${name}`, call, data, [dot]);
      }
    }
    t.strictSame(ops.matmul(gpu, [[4097], [-1]], [[4097, 2]]), [
      Float64Array.of(4097 * 4097, 8194),
      Float64Array.of(-4097, -2),
    ]);
    t.strictSame(ops.sparseMatvec(gpu, [4097], [0], [0], [4097]), new Float64Array(0));
    const biases = Uint32Array.of(2 ** 32 - 1, 7);
    t.same(flat(ops.conv2d(gpu, [[1, 2]], [[[3]], [[-5]]], biases)), [
      ...[3, 6].map((product) => product + biases[0]),
      ...[2, -3],
    ]);
  },
  MODES,
);

const needDoubles = (gpu) => {
  const seconds = Int32Array.of(1700000001, -1700000000);
  const mean = (data) => ops.pool2d(gpu, [data], { kind: 'average', size: [1, 2] });
  return [
    ...Object.values(DOTS).flatMap((dot) => [
      [() => dot(gpu, [0.1, 0.2], [3, 1]), 0.1 * 3 + 0.2],
      [() => dot(gpu, Float64Array.of(0.1, 0), Float32Array.of(3, 1)), 0.1 * 3],
      [() => dot(gpu, Int32Array.of(2 ** 24 + 1, 1), Float32Array.of(1, 0.5)), 2 ** 24 + 1.5],
    ]),
    [() => mean([0.1, 0.2]), (0.1 + 0.2) / 2],
    [() => mean(seconds.map(Math.abs)), 1700000000.5],
  ];
};

inEveryMode(
  'products and means keep the digits of their data',
  (t, gpu) => {
    for (const [call, expected] of needDoubles(gpu)) t.strictSame(flat(call()), [expected]);
  },
  ['js', 'simd', 'wasm', 'opencl'],
);

inEveryMode(
  'without doubles they are refused, with advice that works',
  async (t, gpu, mode) => {
    const refusal = { code: 'ERR_UNSUPPORTED', message: /needs doubles.*precision: 'single'/ };
    for (const [call] of needDoubles(gpu)) t.throws(call, refusal);
    const single = open(t, { mode, precision: 'single' });
    for (const [call, expected] of needDoubles(single)) {
      t.ok(Math.abs(flat(call())[0] / expected - 1) < 2e-7);
    }
    const square = (each) => each.createPipeline((a) => ops.matmul(each, a, a))([0.1]);
    await t.rejects(square(gpu), refusal);
    t.equal(await square(single), Math.fround(Math.fround(0.1) ** 2));
  },
  ['gl'],
);

inEveryMode(
  'a 32-bit type is kept while it is exact, whatever came before',
  async (t, gpu) => {
    const pipeline = gpu.createPipeline((data) => ops.prefixSum(gpu, data));
    for (const [data, Type] of [
      [Int32Array.of(1, 2), Int32Array],
      [Int32Array.of(-(2 ** 31), -1), Float64Array],
      [Int32Array.of(3, 4), Int32Array],
      [Uint32Array.of(2 ** 31 - 1, 2 ** 31 - 1), Uint32Array],
      [Uint32Array.of(2 ** 31, 2 ** 31), Float64Array],
      [[2 ** 24, 1], Float64Array],
      [[0.5, 3], Float32Array],
      [[2 ** 23, 0.5], Float64Array],
      [[Infinity, 1], Float32Array],
    ]) {
      t.strictSame(ops.prefixSum(gpu, data), Type.from(totalsOf(data)));
      t.strictSame(await pipeline(data), Type.from(totalsOf(data)));
    }
    const long = new Int32Array(2 ** 16).fill(1);
    t.type(ops.prefixSum(gpu, long), Int32Array);
    for (const far of [2 ** 31 - 1, -(2 ** 31)]) {
      t.equal(ops.prefixSum(gpu, long.fill(far, 500, 502)).at(-1), add(long));
    }
    t.type(ops.prefixSum(gpu, gpu.upload(Int32Array.of(1))).toArray(), Float64Array);
    t.strictSame(ops.matmul(gpu, [Int32Array.of(2, 3)], Int32Array.of(4, 5)), Float32Array.of(23));
  },
  ['gpu', 'js', 'simd', 'gl'],
);

inEveryMode(
  'histograms place values as doubles do',
  (t, gpu, mode) => {
    const tenths = range(11, (i) => i / 10);
    for (const [data, bins, min, max] of some(
      mode,
      [
        [[-0, 0, -5e-324, 5e-324, NaN], 2, 0, 1e-323],
        [[-1e308, -1e307, 5e307], 3, -1e308, 5e307],
        [Float32Array.of(-1e-42, -0, 1e-42, 3e38, Infinity), 2, 0, 1e39],
        [Int32Array.of(-(2 ** 31), -1, 0, 2 ** 30 - 1, 2 ** 31 - 1), 4, -(2 ** 31), 2 ** 31],
        [Uint32Array.of(1431655765, 1431655766, 2 ** 32 - 1), 3, 0, 2 ** 32],
        [Int32Array.of(2 ** 24, 2 ** 24 + 1, 2 ** 24 + 2), 2, 2 ** 24 + 0.5, 2 ** 24 + 2.5],
        [Float32Array.from(tenths), 10, 0, 1],
        [Float32Array.from(tenths), 3, 0.1, 0.3],
        [tenths, 10, 0, 1],
        [ORDERED.timestamps, 10, 1.7e12, 1.7e12 + 1000],
      ],
      mode === 'gl' ? Infinity : 2,
    )) {
      const expected = new Int32Array(bins);
      for (const value of Array.from(data).filter((each) => each >= min && each <= max)) {
        const scale = max > 1e300 ? 1 / 4 : 1;
        const bin = Math.floor(((value - min) * scale * bins) / ((max - min) * scale));
        expected[Math.min(bin, bins - 1)]++;
      }
      t.strictSame(ops.histogram(gpu, data, { bins, min, max }), expected, `${min} to ${max}`);
    }
  },
  MODES,
);

inEveryMode(
  'float16 is ordered, and added as float32',
  (t, gpu) => {
    // 1, -2, the least subnormal, -0 and 2048.
    const halves = input(Uint16Array.of(0x3c00, 0xc000, 1, 0x8000, 0x6800), [5], 'float16');
    const results = ['min', 'max', 'argmin', 'sum'].map((name) => ops[name](gpu, halves));
    t.strictSame(results, [-2, 2048, 1, 2047]);
    t.equal(difference(ops.sort(gpu, halves), [-2, -0, 2 ** -24, 1, 2048]), undefined);
    t.equal(ops.compact(gpu, halves).count, 4);
  },
  ['js', 'simd', 'gl'],
);

t.test("a GPU's own settings do not reach an op's kernels", async (t) => {
  const all = (gpu) =>
    [Float32Array, Float64Array, Int32Array].flatMap((Type) => {
      const data = scrambled(Type, 300, Type === Int32Array ? 1 : 1 / 3);
      const matrix = input(data, [20, 15]);
      return [
        ...['sum', 'max', 'argmin', 'prefixSum', 'sort', 'compact'].map((op) => ops[op](gpu, data)),
        ...Object.values(DOTS).map((dot) => dot(gpu, data, scrambled(Int8Array, 300))),
        ops.histogram(gpu, data, { bins: 7, min: -0.5, max: 2e9 }),
        ops.pool2d(gpu, matrix, { kind: 'average' }),
        ops.transpose(gpu, matrix),
      ];
    });
  const expected = all(open(t, { mode: 'js' }));
  for (const settings of [
    { precision: 'single', outputType: 'uint8' },
    { precision: 'double', outputType: 'float64', checkBounds: true },
  ]) {
    t.strictSame(all(open(t, { mode: 'js', ...settings })), expected);
  }

  const single = open(t, { precision: 'single' });
  t.equal(ops.max(single, [1700000000123, 1700000000999]), 1700000000999);
  t.strictSame(ops.prefixSum(single, [0.1]), Float32Array.of(0.1));
  t.equal(ops.sum(single, [1700000000123, 1]), 1700000000124);
});

inEveryMode(
  'a bad sparse index or row start is refused',
  async (t, gpu) => {
    const multiply = (where, columns, starts) =>
      ops.sparseMatvec(where, [2, 3], columns, starts, [1, 10]);
    for (const Type of [Array, Float64Array]) {
      t.strictSame(plain(multiply(gpu, Type.of(1, -0), Type.of(0, 1, 1, 2))), [20, 0, 3]);
    }
    const refusal = (name, entry) => ({
      code: 'ERR_OUT_OF_BOUNDS',
      message: new RegExp(`"${name}" must be whole numbers from 0 .* entry ${entry} is not`),
    });
    for (const bad of [2, -1, 0.5, 1 + 2 ** -40, NaN, Infinity, 2 ** 32, 2 ** 32 + 1, 5e-324]) {
      t.throws(() => multiply(gpu, [0, bad], [0, 1, 2]), refusal('columns', 1), `${bad}`);
    }
    for (const columns of [Int32Array.of(5, 0), Uint32Array.of(2 ** 32 - 1, 0)]) {
      t.throws(() => multiply(gpu, columns, [0, 1, 2]), refusal('columns', 0));
    }
    for (const [starts, entry] of [
      [[0, 1, 3], 2],
      [[0, 2, 1], 2],
      [[-1, 1, 2], 0],
      [[0, 0.5, 2], 1],
    ]) {
      t.throws(() => multiply(gpu, [0, 1], starts), refusal('rowStarts', entry), `${starts}`);
    }
    const pipeline = gpu.createPipeline((columns) => multiply(gpu, columns, [0, 1, 2]));
    await t.rejects(pipeline([0, 2]), refusal('columns', 1));
    t.strictSame(plain(await pipeline([0, 1])), [2, 30]);
  },
  MODES,
);

t.test('a window with no data in it has no largest integer', async (t) => {
  const gpu = open(t);
  for (const options of [
    { size: 1, padding: [0, 1] },
    { size: [1, 2], dilation: 2, stride: 1, padding: [0, 1] },
  ]) {
    t.throws(() => ops.pool2d(gpu, [Int8Array.of(-5)], options), { code: 'ERR_SIZE' });
    t.equal(ops.pool2d(gpu, [[-5]], options)[0][0], -Infinity);
  }
});
