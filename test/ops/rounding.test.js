// How sums of floats are rounded.
import t from 'tap';

import { noise } from '../../bench/workloads/noise.js';
import { input } from '../../lib/index.js';
import * as ops from '../../lib/ops/index.js';
import { inWords } from '../../lib/ops/support/words.js';
import { inEveryMode, range } from '../api/support.js';
import { difference, flat, open, some, totalsOf } from './support.js';

t.setTimeout(600_000);

const MODES = ['js', 'simd', 'wasm', 'opencl', 'gl'];

inEveryMode(
  'a running total moves only as its terms do',
  (t, gpu, mode) => {
    const js = open(t, { mode: 'js' });
    for (const [Type, length, spread, sign] of some(
      mode,
      [
        [Float32Array, 70_001, 30, 1],
        [Float32Array, 4096, 20, -1],
        [Float64Array, 5003, 60, 1],
        [Float32Array, 40_961, 20, 1],
      ],
      mode === 'gl' ? 2 : 1,
    )) {
      const data = Type.from(noise(length, 3), (u, i) => (i % 3 ? sign * 2 ** (u * spread) : 0));
      data.fill(0, 500, 600);
      const totals = ops.prefixSum(gpu, data);
      const steps = range(length, (i) => Math.sign(totals[i] - (totals[i - 1] ?? 0)));
      t.equal(
        steps.findIndex((step, i) => step !== 0 && step !== Math.sign(data[i])),
        -1,
      );
      const before = ops.prefixSum(gpu, data, { exclusive: true });
      t.equal(difference(before, [0, ...totals.subarray(0, -1)]), undefined, 'exclusive agrees');
      // Otherwise a GPU's workgroups add in an order of their own.
      const ordered = mode === 'opencl' ? open(t, { mode, reproducible: true }) : gpu;
      if (mode === 'gl' && Type === Float32Array) continue;
      const agreed = ops.prefixSum(ordered, data);
      t.equal(difference(agreed, ops.prefixSum(js, data)), undefined, 'js agrees');
    }
  },
  MODES,
);

inEveryMode(
  'NaN and infinities reach only the totals after them',
  (t, gpu) => {
    for (const Type of [Float32Array, Float64Array]) {
      for (const at of [0, 21, 23, 69]) {
        for (const odd of [NaN, Infinity, -Infinity]) {
          const data = Type.from(range(70, (i) => (i === at ? odd : (i % 5) - 1)));
          t.equal(difference(ops.prefixSum(gpu, data), totalsOf(data)), undefined);
        }
      }
    }
  },
  ['js', 'simd', 'gl'],
);

inEveryMode(
  'long float32 sums do not drift',
  (t, gpu, mode) => {
    // A software GL driver ends a thread's loops after 65,535 turns, and a sum of 40,000 drifts too.
    const side = mode === 'gl' || mode === 'opencl' ? 200 : 1400;
    const length = side * side;
    const [tenths, ones] = [0.1, 1].map((value) => new Float32Array(length).fill(value));
    const square = (data) => input(data, [side, side]);
    const exact = tenths[0] * length;
    for (const [name, result] of Object.entries({
      sum: ops.sum(gpu, tenths),
      matmul: ops.matmul(gpu, input(tenths, [length, 1]), input(ones, [1, length])),
      sparseMatvec: ops.sparseMatvec(gpu, tenths, new Int32Array(length), [0, length], [1]),
      raggedMatvec: ops.raggedMatvec(gpu, tenths, ones, { shapes: [[1, length]] }),
      conv2d: ops.conv2d(gpu, square(tenths), square(ones)),
      pool2d: ops.pool2d(gpu, square(tenths), { kind: 'average', size: side })[0][0] * length,
    })) {
      const error = Math.abs(flat(result)[0] / exact - 1);
      t.ok(error < 3e-6, `${name} is off by ${error}`);
    }
    const totals = ops.prefixSum(gpu, tenths);
    t.ok(totals.every((total, i) => Math.abs(total / (tenths[0] * (i + 1)) - 1) < 5e-7));
  },
  MODES,
);

/** Doubles whose sums carry, cancel, tie, overflow and go subnormal. */
function awkwardDoubles() {
  const fractions = [1, 1 + 2 ** -52, 1.5, 2 - 2 ** -52, 2 - 2 ** -28, 1 + 2 ** -27, Math.PI / 2];
  const exponents = [-1074, -1060, -1023, -1022, -56, -54, -53, -52, -29, -28, -1, 0, 1, 970, 1023];
  const sizes = exponents.flatMap((exponent) => fractions.map((each) => each * 2 ** exponent));
  const others = Array.from(noise(60, 5), (u) => Math.exp(50 * u) / 3);
  return [0, Infinity, NaN, ...sizes, ...others].flatMap((size) => [size, -size]);
}

t.test('words are added and compared as doubles are', async (t) => {
  const { at, add, isBelow, give } = inWords();
  const values = awkwardDoubles();
  const words = new Int32Array(Float64Array.from(values).buffer);
  const wrong = values.flatMap((a, i) =>
    values.flatMap((b, j) => {
      const [x, y] = [at(words, i), at(words, j)];
      const [sum] = new Float64Array(Int32Array.from(give(add(x, y))).buffer);
      return Object.is(sum, a + b) && isBelow(x, y) === a < b ? [] : [[a, b]];
    }),
  );
  t.strictSame(wrong.slice(0, 3), []);
});

inEveryMode(
  'a device without doubles gives their sums',
  (t, gpu) => {
    const values = awkwardDoubles();
    const pairs = values.flatMap((a) => values.map((b) => [a, b]));
    const sums = pairs.map(([a, b]) => 0 + a + b);
    t.equal(difference(ops.sum(gpu, pairs, { axis: 'x' }), sums), undefined);
  },
  ['gl'],
);
