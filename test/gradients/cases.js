// Functions to differentiate. Each takes a GPU and handles, and gives a handle of any size.

import { input } from '../../lib/index.js';
import * as ops from '../../lib/ops/index.js';
import { noise } from './differences.js';

let seed = 0;
const array = (...size) =>
  input(
    noise(
      size.reduce((a, b) => a * b),
      seed++,
    ),
    size,
  );
const list = (length) => noise(length, seed++);
const positive = (length) => list(length).map((value) => 0.5 + value / 4);
const indices = (length, limit) =>
  Int32Array.from(list(length), (value) => Math.abs(value) * limit);

/** `scatters` says whether the gradient has to add atomically. */
const kernel = (settings, source, args, more) => ({
  fn: (gpu, ...handles) =>
    gpu.createKernel(source, Array.isArray(settings) ? { output: settings } : settings)(...handles),
  args,
  scatters: false,
  ...more,
});
const op = (fn, ...args) => ({ fn, args });
const scatters = { scatters: true };

const UNARY =
  'abs acos asin asinh atan atanh cbrt cos cosh exp expm1 log log10 log1p log2 sign sin sinh sqrt tan tanh floor round';

export const KERNELS = {
  'Math of one': kernel(
    [5],
    `function (a) { const v = a[this.thread.x]; return Math.acosh(v + 1) + ${UNARY.split(' ')
      .map((name, i) => `${i + 1} * Math.${name}(v)`)
      .join(' + ')}; }`,
    [positive(5)],
  ),
  'Math of two': kernel(
    [5],
    function (a, b) {
      const [u, v] = [a[this.thread.x], b[this.thread.x]];
      return (
        u ** v +
        2 * Math.atan2(u, v) +
        3 * Math.hypot(u, v, 1) +
        4 * Math.min(u, v) +
        5 * Math.max(u, v) +
        ((7 * u) % v) +
        u / v +
        u ** 1.5 +
        v ** -3
      );
    },
    [positive(5), list(5)],
  ),
  product: kernel(
    [9, 7],
    function (a, b) {
      let total = 0;
      for (let k = 0; k < 5; k++) total += a[this.thread.y][k] * b[k][this.thread.x];
      return total;
    },
    [array(5, 7), array(9, 5)],
  ),
  'a layer on flat arrays': kernel(
    [6, 4],
    function (a, w, bias, n) {
      let total = bias[this.thread.x];
      for (let k = 0; k < n; k++) total += a[this.thread.y * n + k] * w[this.thread.x * n + k];
      return Math.tanh(total);
    },
    [list(20), list(30), list(6), 5],
    { wrt: [0, 1, 2] },
  ),
  'a number': kernel([40], 'function (a, k) { return Math.sin(k * a[this.thread.x]); }', [
    list(40),
    0.75,
  ]),
  convolution: kernel(
    [12, 10],
    function (image, taps) {
      let total = 0;
      for (let j = -1; j <= 1; j++) {
        for (let i = -2; i <= 2; i++)
          total += image[this.thread.y + j][this.thread.x + i] * taps[j + 1][i + 2];
      }
      return total;
    },
    [array(12, 10), array(5, 3)],
  ),
  'a strided convolution of a batch': kernel(
    [4, 4, 6],
    function (images, taps) {
      const [n, f] = [Math.floor(this.thread.z / 3), this.thread.z % 3];
      let total = 0;
      for (let c = 0; c < 2; c++) {
        for (let j = 0; j < 3; j++) {
          for (let i = 0; i < 3; i++) {
            total +=
              images[((n * 2 + c) * 9 + 2 * this.thread.y + j) * 9 + 2 * this.thread.x + i] *
              taps[((f * 2 + c) * 3 + j) * 3 + i];
          }
        }
      }
      return Math.max(total, 0);
    },
    [list(324), list(54)],
  ),
  'a coordinate that is divided in two ways': kernel(
    [12],
    function (grid) {
      const { x } = this.thread;
      return grid[(x % 3) * 6 + Math.floor(x / 2)] * grid[x + 3];
    },
    [list(18)],
    scatters,
  ),
  'a store in a loop that a later store overwrites': kernel(
    { threads: [4], output: [4] },
    function (a) {
      const { x } = this.thread;
      for (let i = 0; i < 3; i++) this.store(x, a[x] * i);
      this.store(x, Math.sin(a[x]));
    },
    [list(4)],
  ),
  'a long sum for a few weights': kernel(
    [80, 70],
    'function (a, p) { return p[0] * a[this.thread.y][this.thread.x] + p[1]; }',
    [array(80, 70), list(2)],
  ),
  stencil: kernel(
    [11, 9],
    function (u) {
      const { x, y } = this.thread;
      return u[y][x - 1] + u[y][x + 1] + u[y - 1][x] * u[y + 1][x] - 4 * u[y][x];
    },
    [array(11, 9)],
  ),
  'a flat stencil with a guard': kernel(
    [99],
    function (u, width) {
      const i = this.thread.x;
      const [x, y] = [i % width, Math.floor(i / width)];
      if (x === 0 || y === 0 || x === width - 1 || y === 8) return u[i];
      return u[i - 1] + u[i + 1] + Math.exp(u[i - width] - u[i + width]);
    },
    [list(99), 11],
    { wrt: [0] },
  ),
  'a stencil that runs into the next row': kernel(
    [11, 9],
    function (u) {
      const i = this.thread.y * 11 + this.thread.x;
      return u[i - 1] + 2 * u[i + 1] + 3 * u[i - 11];
    },
    [list(99)],
  ),
  'clamps and wraps': kernel(
    [16, 12],
    function (u, w) {
      const { x, y } = this.thread;
      let total = u[(y + 11) % 12][x > 0 ? x - 1 : 15];
      for (let i = -1; i <= 1; i++) total += w[i + 1] * u[y][Math.min(Math.max(x + i, 0), 15)];
      return total;
    },
    [array(16, 12), list(3)],
    scatters,
  ),
  'all pairs': kernel(
    [9],
    function (p, mass) {
      const i = this.thread.x;
      let energy = 0;
      for (let j = 0; j < mass.length; j++) {
        if (j === i) continue;
        const [dx, dy] = [p[2 * j] - p[2 * i], p[2 * j + 1] - p[2 * i + 1]];
        energy += (mass[i] * mass[j]) / Math.sqrt(dx * dx + dy * dy);
      }
      return energy;
    },
    [list(18), list(9)],
  ),
  'distances, its own among them': kernel(
    [6],
    function (p) {
      let total = 0;
      for (let j = 0; j < 6; j++)
        total += Math.sqrt(
          (p[j][0] - p[this.thread.x][0]) ** 2 + (p[j][1] - p[this.thread.x][1]) ** 2,
        );
      return total;
    },
    [array(2, 6)],
  ),
  triangle: kernel(
    [8],
    function (a) {
      let total = 0;
      for (let j = this.thread.x + 1; j < 8; j++) total += Math.sin(a[j] * a[this.thread.x]);
      return total;
    },
    [list(8)],
  ),
  'a sum within a sum': kernel(
    [5],
    function (points, centres) {
      let total = 0;
      for (let j = 0; j < 4; j++) {
        let distance = 0;
        for (let k = 0; k < 7; k++) distance += (points[this.thread.x][k] - centres[j][k]) ** 2;
        total += Math.exp(-distance);
      }
      return Math.log(total);
    },
    [array(7, 5), array(7, 4)],
  ),
  softmax: kernel(
    [6, 3],
    function (a) {
      const row = a[this.thread.y];
      const largest = row.reduce((best, value) => Math.max(best, value), -Infinity);
      return (
        Math.exp(row[this.thread.x] - largest) /
        row.reduce((total, value) => total + Math.exp(value - largest), 0)
      );
    },
    [array(6, 3)],
  ),
  'a recurrence with a break': kernel(
    [7],
    function (a, b) {
      let [u, v] = [a[this.thread.x], 1];
      for (let i = 0; i < b.length; i++) {
        [u, v] = [Math.sin(u * v) + b[i], u];
        if (u > 0.9) break;
        v *= 1.1;
      }
      return u + v;
    },
    [list(7), list(12)],
  ),
  'more iterations than a tape holds': kernel(
    [3],
    function (start, p) {
      let [x, v] = [start[this.thread.x], 0];
      for (let i = 0; i < 20000; i++) {
        v -= 1e-4 * (p[0] * Math.sin(x) + p[1] * v);
        x += 1e-4 * v;
      }
      return x;
    },
    [list(3), positive(2)],
    { tolerance: 1e-2, isLong: true },
  ),
  'a loop that runs until it converges': kernel(
    [4],
    function (a) {
      let [root, n] = [1, 0];
      while (Math.abs(root * root - a[this.thread.x]) > 1e-3 || n++ < 300)
        root = 0.9 * root + (0.1 * a[this.thread.x]) / root;
      return root;
    },
    [positive(4)],
  ),
  'local arrays': kernel(
    [3],
    function (a, n) {
      let cells = new Float64Array(20);
      for (let i = 0; i < 20; i++) cells[i] = a[i] * (this.thread.x + 1);
      for (let step = 0; step < n; step++) {
        const next = new Float64Array(20);
        for (let i = 0; i < 20; i++)
          next[i] = cells[i] + 0.1 * Math.sin(cells[(i + 1) % 20] - cells[i]);
        cells = next;
      }
      return cells.sort()[7];
    },
    [list(20), 130],
    { wrt: [0], isLong: true },
  ),
  'indices from data': kernel(
    [30],
    'function (table, at) { const i = Math.floor(4 + 4 * at[this.thread.x]); return table[i] * table[i + 1] * at[this.thread.x]; }',
    [list(8), list(30)],
    scatters,
  ),
  'two tables': kernel(
    [30],
    'function (a, b, at) { return a[at[this.thread.x]] * b[at[this.thread.x] - 2]; }',
    [list(6), list(5), indices(30, 9)],
    { ...scatters, wrt: [0, 1] },
  ),
  'what is computed and not used': kernel(
    [8],
    function (a) {
      const v = a[this.thread.x];
      const [root, inverse] = [Math.sqrt(v), 1 / Math.max(v, 0)];
      return v > 0 ? root * inverse + Math.log(v) : v;
    },
    [list(8)],
  ),
  'vectors, constants and helpers': kernel(
    {
      output: [4],
      constants: { scale: [2, 3, 4, 5] },
      functions: [
        function cube(v) {
          return v * v * v;
        },
      ],
    },
    'function (a) { const row = a[this.thread.x]; return [cube(row[0]) * this.constants.scale[this.thread.x], row[1] * row[2]]; }',
    [array(3, 4)],
  ),
  'stores, of which the last counts': kernel(
    { output: [12], threads: [4] },
    function (a) {
      for (let i = 0; i < 4; i++) this.store(3 * this.thread.x + (i % 2), a[this.thread.x] * a[i]);
    },
    [list(4)],
  ),
  'atomic sums': kernel(
    { output: [5], threads: [20] },
    'function (a, at) { this.atomicAdd(at[this.thread.x], a[this.thread.x] ** 2); }',
    [list(20), indices(20, 6)],
    { wrt: [0], scatters: undefined },
  ),
};

const images = (shape, layout) => ({
  shape: layout === 'nhwc' ? [0, 2, 3, 1].map((axis) => shape[axis]) : shape,
  layout,
});
const convolution = (shape, weightsShape, { layout, ...options } = {}) =>
  op(
    (gpu, ...arrays) =>
      ops.conv2d(gpu, ...arrays, { ...images(shape, layout), weightsShape, ...options }),
    ...[shape, weightsShape, weightsShape.slice(0, 1)].map((dims) =>
      list(dims.reduce((a, b) => a * b)),
    ),
  );
const pooling = ({ layout, ...options }) =>
  op(
    (gpu, data) => ops.pool2d(gpu, data, { ...images([2, 3, 7, 8], layout), ...options }),
    list(336),
  );
const product = (a, b, options) =>
  op((gpu, ...both) => ops.matmul(gpu, ...both, options), array(...a), array(...b));

export const OPS = {
  sum: op(ops.sum, list(300)),
  ...Object.fromEntries(
    ['sum', 'max', 'min'].flatMap((name) =>
      [0, 1, 2].map((axis) => [
        `${name} along ${axis}`,
        op((gpu, data) => ops[name](gpu, data, { axis }), array(4, 3, 2)),
      ]),
    ),
  ),
  max: op(ops.max, list(20)),
  transpose: op(ops.transpose, array(4, 3, 2)),
  matmul: product([5, 7], [9, 5]),
  'matmul, transposed': product([7, 5], [5, 9], { transposeA: true, transposeB: true }),
  'matmul of a stack and a matrix': product([5, 3, 2], [4, 5]),
  'matmul of a matrix and a stack': product([5, 3], [5, 4, 2], { transposeB: true }),
  'matmul of a vector and a stack': product([5], [4, 5, 2]),
  'matmul of a matrix and a vector': product([3, 5], [5], { transposeA: true }),
  'matmul of vectors': product([5], [5]),
  'conv2d of a plane': op(ops.conv2d, array(9, 8), array(3, 2)),
  conv2d: convolution([2, 3, 7, 6], [9, 3, 3, 2], { padding: 'same' }),
  'conv2d, channels last': convolution([2, 8, 6, 5], [10, 8, 3, 3], {
    layout: 'nhwc',
    dilation: [2, 1],
    padding: 1,
  }),
  'conv2d, strided': convolution([2, 2, 9, 8], [3, 2, 3, 3], {
    stride: [2, 3],
    padding: [1, 0, 2, 1],
  }),
  'conv2d in groups': convolution([1, 4, 6, 6], [6, 2, 2, 2], { groups: 2 }),
  'conv2d, depthwise': convolution([2, 8, 5, 5], [8, 1, 2, 2], {
    groups: 8,
    layout: 'nhwc',
    padding: 3,
    stride: 2,
    dilation: 2,
  }),
  pool2d: pooling({}),
  'pool2d, overlapping': pooling({ size: 3, stride: 2, padding: 1, ceil: true, layout: 'nhwc' }),
  'pool2d, dilated': pooling({ size: [2, 3], stride: [2, 1], dilation: 2 }),
  'pool2d of means': pooling({ kind: 'average', size: 3, stride: 2, padding: 1 }),
  'pool2d of means with padding': pooling({
    kind: 'average',
    size: 2,
    stride: 3,
    padding: 1,
    countPadding: true,
    ceil: true,
  }),
  views: op(
    (gpu, data) => ops.matmul(gpu, data.view(1, [3, 2]), data.reshape([4, 5]).slice(1, 4)),
    list(20),
  ),
  'one array twice': op((gpu, data) => ops.matmul(gpu, data, data), array(4, 4)),
  prefixSum: op((gpu, data) => ops.prefixSum(gpu, data, { exclusive: true }), list(20)),
  sort: op((gpu, data) => ops.sort(gpu, data, { descending: true }), list(20)),
  'sort with values': op(
    (gpu, keys, values) => ops.sort(gpu, keys, values).values,
    list(9),
    list(9),
  ),
  topK: op((gpu, data) => ops.topK(gpu, data, { k: 3 }).values, list(20)),
  compact: {
    ...op((gpu, data, keep) => ops.compact(gpu, data, keep).values, list(20), indices(20, 2)),
    wrt: [0],
  },
  segmentSum: {
    ...op(
      (gpu, data, ids) => ops.segmentSum(gpu, data, ids, { segments: 3 }),
      list(20),
      indices(20, 4),
    ),
    wrt: [0],
  },
  sparseMatvec: op(
    (gpu, values, vector) =>
      ops.sparseMatvec(gpu, values, Int32Array.of(0, 2, 1, 2), Int32Array.of(0, 2, 2, 4), vector),
    list(4),
    list(3),
  ),
  raggedMatvec: op(
    (gpu, ...both) =>
      ops.raggedMatvec(gpu, ...both, {
        shapes: [
          [2, 3],
          [1, 2],
        ],
      }),
    list(8),
    list(5),
  ),
  softmaxCrossEntropy: { ...op(ops.softmaxCrossEntropy, array(5, 4), indices(4, 5)), wrt: [0] },
  'softmaxCrossEntropy of probabilities': op(ops.softmaxCrossEntropy, array(5, 4), positive(20)),
};
