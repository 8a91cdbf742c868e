// Gradients through compiled functions, against central differences of the functions themselves.

import t from 'tap';

import { GPU, compile, input } from '../../lib/index.js';
import { Plan, sum, valueAndGrad } from '../../lib/ops/index.js';
import { canTest } from '../conformance/backends.js';
import { centralDifferences, dataOf, mismatch, noise, weighed } from './differences.js';

const RATE = 0.3;
const square = (x) => x * x;
function norm(a) {
  let total = 0;
  for (const x of a) total += square(x);
  return Math.sqrt(total);
}

/** Each has a function, its arguments, and perhaps the positions to differentiate. */
const CASES = {
  'a new array': [
    (a, b) => {
      const out = new Float64Array(a.length);
      for (let i = 0; i < a.length; i++) out[i] = a[i] > 0 ? Math.sin(a[i]) * b[i] : RATE * b[i];
      return out;
    },
    [noise(500), noise(500, 2)],
  ],
  'a sum, with scalar code around it': [
    function (line, xs, ys) {
      const [slope, intercept] = line;
      const scale = Math.exp(-slope) + 1;
      let [total, largest] = [0, 0];
      for (let i = 0; i < xs.length; i++) {
        const error = slope * xs[i] + intercept - ys[i];
        total += square(error);
        largest = Math.max(largest, error);
      }
      total *= scale;
      return total / xs.length + largest;
    },
    [noise(2), noise(3000, 2), noise(3000, 3)],
  ],
  'a product whose sum is not innermost': [
    (a, b, n) => {
      const c = new Float64Array(n * n);
      for (let i = 0; i < n; i++)
        for (let k = 0; k < n; k++)
          for (let j = 0; j < n; j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
      return c;
    },
    [noise(144), noise(144, 2), 12],
    [0, 1],
  ],
  'time steps that swap buffers': [
    (start, k) => {
      let [u, v] = [start.slice(), new Float64Array(start.length)];
      for (let step = 0; step < 5; step++) {
        for (let i = 1; i < u.length - 1; i++) v[i] = u[i] + k * (u[i - 1] - 2 * u[i] + u[i + 1]);
        [u, v] = [v, u];
      }
      return u;
    },
    [noise(200), 0.21],
  ],
  'two arrays of an object, in place': [
    (x, stiffness) => {
      const state = { x: Float64Array.from(x), v: new Float64Array(x.length) };
      for (let step = 0; step < 3; step++) {
        for (let i = 0; i < x.length; i++) {
          state.v[i] -= stiffness[0] * Math.sin(state.x[i]);
          state.x[i] += state.v[i] * RATE;
        }
      }
      return state.x;
    },
    [noise(100), noise(1, 5)],
  ],
  'methods and helpers': [
    (a) => a.map((x, i) => x * i).reduce((s, x) => s + Math.tanh(x)) * norm(a.subarray(3, -2)),
    [noise(100)],
  ],
  'a recurrence in a variable': [
    (a, decay) => {
      const out = new Float64Array(a.length);
      let level = a[0];
      for (let i = 0; i < a.length; i++) out[i] = level = decay * level + Math.tanh(a[i] * level);
      return out;
    },
    [noise(100), 0.6],
  ],
  'a short recurrence in an array': [
    (a) => {
      const out = a.slice();
      for (let i = 1; i < a.length; i++) out[i] += 0.5 * Math.sin(out[i - 1]);
      return out;
    },
    [noise(6)],
  ],
  'scattered sums': [
    (values, bins) => {
      const totals = new Float64Array(5);
      for (let i = 0; i < values.length; i++) totals[bins[i]] += values[i] ** 3;
      return totals;
    },
    [noise(90), Int32Array.from({ length: 90 }, (_, i) => (i * i) % 5)],
    [0],
  ],
  'a read past the end': [(a) => a.map((x, i) => x * (a[i + 1] ?? 2)), [noise(90)]],
  rows: [
    (grid) => Float64Array.from(grid, (row) => norm(row) * grid[0][1]),
    [input(noise(120), [10, 12])],
  ],
};

/** As the function itself takes an argument. */
const plainOf = (arg) =>
  arg.size
    ? Array.from({ length: arg.size[1] }, (_, y) =>
        arg.value.subarray(y * arg.size[0], (y + 1) * arg.size[0]),
      )
    : dataOf(arg);

for (const mode of ['js', 'simd']) {
  for (const [name, [fn, args, wrt = [...args.keys()]]] of Object.entries(CASES)) {
    t.test(`${name} [${mode}]`, async (t) => {
      if (!canTest(t, mode)) return;
      const gpu = new GPU({ mode, precision: 'double' });
      t.teardown(() => gpu.destroy());
      const valueAt = (moved) =>
        [fn(...moved.map(plainOf))]
          .flatMap((result) => (typeof result === 'number' ? result : [...result]))
          .reduce((total, value, i) => total + value * Math.cos((i % 61) * 1.75), 0);
      const fast = compile(fn);
      const loss = weighed(gpu, (_, ...handles) => fast(...handles));
      const { value, grads } = valueAndGrad(gpu, loss, args, { wrt });
      const slopes = centralDifferences(valueAt, args, wrt);
      t.same([...new Set(slopes.map(({ argument }) => argument))], wrt);
      t.ok(Math.abs(value - valueAt(args)) < 1e-9 * (1 + Math.abs(value)), 'the value');
      t.equal(mismatch(grads, wrt, slopes, 1e-6), undefined);
    });
  }
}

t.test('a loop is a few launches, however long', async (t) => {
  const gpu = new GPU({ precision: 'double' });
  for (const [name, [fn, args, wrt]] of Object.entries(CASES)) {
    const fast = compile(fn);
    const loss = weighed(gpu, (_, ...handles) => fast(...handles));
    const plan = new Plan(gpu, (recorder) => {
      const { grads } = valueAndGrad(recorder, loss, args, { wrt });
      t.ok(recorder.block.steps.length < 200, name);
      return grads;
    });
    plan.destroy();
  }
});

t.test('what cannot be differentiated says why', async (t) => {
  const gpu = new GPU();
  const refuses = (fn, code, message) => {
    const fast = compile(fn);
    t.throws(() => valueAndGrad(gpu, (a) => sum(gpu, fast(a)), [noise(9)]), { code, message });
  };
  refuses((a) => (a[0] > 0 ? a : a.slice()), 'ERR_UNSUPPORTED', /branch[^]*line 1/);
  refuses((a) => a.toSorted(), 'ERR_UNSUPPORTED', /toSorted/);
  const checked = (a) =>
    a.map((x) => {
      if (x < 0) throw new RangeError('negative');
      return x;
    });
  refuses(checked, 'ERR_OUT_OF_BOUNDS', /it threw \(line 3\)/);
  refuses((a) => a.fill(0), 'ERR_PIPELINE', /input cannot be written/);
});

t.test('without handles, it is an ordinary call', async (t) => {
  const gpu = new GPU();
  const fast = compile(norm);
  const scaled = gpu.createKernel('function (a, k) { return a[0] * k; }', { output: [1] });
  t.same(valueAndGrad(gpu, (a) => scaled(a, fast([3, 4])), [[2]]).grads, [Float32Array.of(5)]);
});
