// Arguments, indexing and outputs.

import { TYPED_ARRAYS, range, rows, wholes } from '../reference.js';

const line = wholes(12, 7, 1, 99);
const grid = rows(3, 4, 8, 1, 99);
const flat = grid.flatMap((row) => [...row]);
const at = (data, index) => data[Math.trunc(index) + 0] ?? 0;

function rowSum(row, length) {
  let sum = 0;
  for (let i = 0; i < length; i++) sum += row[i];
  return sum;
}

function double(value) {
  return 2 * value;
}

function pair(value) {
  return [value, -value];
}

const TYPES = [...new Set(Object.values(TYPED_ARRAYS)), Uint8ClampedArray];

export default [
  {
    name: 'every typed array, as a view with an offset',
    kernel(a, b, c, d, e, f, g, h, i) {
      const { x } = this.thread;
      return [a[x] + b[x], c[x] + (d[x] >>> 20), e[x] + f[x], g[x] + h[x] + i[x]];
    },
    output: [37],
    args: TYPES.map((Type, i) => wholes(50, i, -40000, 40000, Type).subarray(i + 1, i + 38)),
  },
  {
    name: 'three axes',
    kernel(volume) {
      const { x, y, z } = this.thread;
      return volume[z][y][x] * 1000 + volume.length * 100 + volume[0].length * 10 + this.output.x;
    },
    output: [7, 5, 3],
    args: [range(3, (z) => rows(5, 7, z, 0, 99))],
  },
  {
    name: 'reads outside the data give 0',
    kernel(a, indices) {
      const i = indices[this.thread.x];
      return [a[i], a[this.thread.x - 3], a[Math.floor(i)], a[this.thread.x / 2 + 7]];
    },
    plain(a, indices) {
      const [{ x }, i] = [this.thread, indices[this.thread.x]];
      return [at(a, i), at(a, x - 3), at(a, Math.floor(i)), at(a, x / 2 + 7)];
    },
    output: [17],
    args: [
      line,
      [
        0,
        11,
        12,
        -1,
        -0.5,
        11.9,
        2.5,
        1e9,
        2 ** 31,
        2 ** 32,
        -(2 ** 32),
        1e30,
        NaN,
        Infinity,
        -Infinity,
        3,
        4,
      ],
    ],
  },
  {
    name: 'one index counts through the flat data, and with all given each axis has its own ends',
    kernel(grid, line) {
      const { x } = this.thread;
      let first = grid[x + 0];
      for (let i = 0; i < 2; i++) first += 1;
      return [first, grid[1][x - 6], line[0][x] ?? 0, grid[x / 4][x / 3]];
    },
    plain(grid) {
      const { x } = this.thread;
      const mixed = at(grid[Math.trunc(x / 4)] ?? [], Math.trunc(x / 3));
      return [at(flat, x) + 2, at(grid[1], x - 6), at(line, x), mixed];
    },
    output: [16],
    args: [grid, line],
  },
  {
    name: 'arithmetic does not bring a lost index back into the data',
    kernel(a, floats, zero) {
      const { x } = this.thread;
      const [i, j] = [Math.floor(floats[x]), Math.round(floats[(x + 1) % 9])];
      const chosen = x & 1 ? i - 1 : j + 1;
      let looped = 0;
      for (let k = i, turn = 0; turn < 3; k++, turn++) looped += a[k * 2];
      return [a[i * 4 + 1] + a[i + j], a[chosen * 2], looped, a[(x % zero) * 2] + a[i - j + 2]];
    },
    plain(a, floats) {
      const { x } = this.thread;
      const [i, j] = [Math.floor(floats[x]), Math.round(floats[(x + 1) % 9])];
      const looped = at(a, i * 2) + at(a, i * 2 + 2) + at(a, i * 2 + 4);
      const chosen = x & 1 ? i - 1 : j + 1;
      return [at(a, i * 4 + 1) + at(a, i + j), at(a, chosen * 2), looped, at(a, i - j + 2)];
    },
    output: [9],
    args: [line, [NaN, NaN, Infinity, -Infinity, 2 ** 32, 1.5, 0.25, 2.25, 1e20], 0],
  },
  {
    name: 'an unsigned index just below 2^32 does not wrap when something is added',
    kernel(a, words) {
      const { x } = this.thread;
      return [a[words[x] + x] ?? -1, a[(x & 1 ? words[x] : 2) + 3] ?? -1];
    },
    output: [6],
    args: [line, Uint32Array.of(1, 2 ** 32 - 1, 2 ** 32 - 2, 2 ** 32 - 1, 2 ** 31, 2 ** 32 - 3)],
  },
  {
    name: 'the difference of large whole doubles is an index',
    kernel(a, times) {
      const time = Math.floor(times[this.thread.x]);
      return [a[time - 1700000000000], a[(time - Math.floor(times[0])) * 2 + 1]];
    },
    plain(a, times) {
      const since = Math.floor(times[this.thread.x]) - 1700000000000;
      return [at(a, since), at(a, (since - 1) * 2 + 1)];
    },
    settings: { precision: 'double' },
    output: [5],
    args: [line, Float64Array.of(1700000000001.5, 1700000000004, NaN, 1700000000000, 1e15)],
  },
  {
    name: 'a wild row does not wrap back into the data',
    kernel(grid, floats, ints) {
      return [grid[floats[this.thread.x]][1], grid[ints[this.thread.x]][1]];
    },
    output: [3],
    args: [grid, [NaN, 2 ** 30, -1e20], Int32Array.of(2 ** 30, -(2 ** 31), 1 - 2 ** 30)],
    expected: [0, 0, 0, 0, 0, 0],
  },
  {
    name: 'rows and whole arrays pass to functions and through branches',
    kernel(a, b, flip) {
      const { x } = this.thread;
      const source = flip === x > 0 ? a : b;
      let row = a[0];
      for (let i = 1; i <= x; i++) if (a[i][0] > row[0]) row = a[i];
      return [rowSum(source[x], 4), rowSum(row, row.length), this.constants.table[x][1]];
    },
    output: [3],
    args: [grid, rows(3, 4, 9, 1, 99, Int16Array), true],
    settings: { functions: [rowSum], constants: { table: grid } },
  },
  {
    name: 'arguments with vector cells',
    kernel(offset, points, colours) {
      const point = points[this.thread.x];
      const colour = colours[this.thread.x][1];
      return [point[0] + offset[0], point[1] * offset[2], colour[3] - colour[this.thread.x]];
    },
    output: [3],
    args: [[1, 2, 3], rows(3, 2, 1, 0, 9), range(3, (y) => rows(2, 4, y, 0, 9))],
    settings: { argumentTypes: ['Array(3)', 'Array1D(2)', 'Array2D(4)'] },
  },
  {
    name: 'a kernel map keeps what each function last returned',
    kernel(a) {
      const { x } = this.thread;
      if (x > 0) double(a[x]);
      for (let i = 0; i < x; i++) pair(i + 5);
      return x;
    },
    output: [3],
    args: [[4, 5, 6]],
    settings: {
      subKernels: [double, pair].map((source) => ({
        name: source.name,
        property: source.name,
        source,
      })),
    },
    expected: [0, 1, 2, 0, 10, 12, 0, 0, 5, -5, 6, -6],
  },
  {
    name: 'half precision rounds to even',
    kernel(a) {
      return a[this.thread.x];
    },
    output: [9],
    args: [[1, -2.5, 2049, 2051, 65519, 65520, 0.1, 3 * 2 ** -25, NaN]],
    settings: { outputType: 'float16' },
    expected: [1, -2.5, 2048, 2052, 65504, Infinity, 0.0999755859375, 2 ** -23, NaN],
  },
  {
    name: 'this.store writes anywhere, and outside is dropped',
    kernel(a) {
      const { x, y } = this.thread;
      if (a[x] > 30) this.store(3 * (x + 12 * y) - 4, a[x] + this.output.x);
    },
    output: [10, 5],
    args: [line],
    settings: { threads: [12, 2] },
  },
  {
    name: 'this.atomicAdd',
    kernel(a) {
      this.atomicAdd(a[this.thread.x], 1);
      this.atomicAdd(0, -2);
    },
    output: [16],
    args: [wholes(5000, 9, -2, 18, Int8Array)],
    settings: { threads: [5000, 2], outputType: 'int32' },
  },
  {
    name: 'this.atomicAdd of floats',
    kernel(a) {
      this.atomicAdd(a[this.thread.x], a[this.thread.x] / 8);
    },
    output: [16],
    args: [wholes(5000, 9, -2, 18, Int8Array)],
    settings: { threads: [5000, 2] },
  },
  ...[0, 1].map((shift) => ({
    name: `checkBounds ${shift ? 'names the argument and the index' : 'passes guarded reads'}`,
    kernel(weights, shift) {
      const i = this.thread.x + shift;
      return this.thread.x < weights.length ? weights[i] : -1;
    },
    output: [20],
    args: [line, shift],
    settings: { checkBounds: true },
    throws: shift ? ['ERR_OUT_OF_BOUNDS', /index 12 of argument "weights"/] : undefined,
  })),
  {
    name: 'Math.random is uniform, and independent from draw to draw',
    kernel() {
      let [sum, products, inRange] = [0, 0, true];
      for (let i = 0; i < 4000; i++) {
        const [a, b] = [Math.random(), Math.random()];
        inRange &&= a >= 0 && a < 1;
        sum += a;
        products += a * b;
      }
      return [Math.round(sum / 400), Math.round(products / 250), +inRange];
    },
    output: [8],
    settings: { randomSeed: 1 },
    expected: range(8, () => [5, 4, 1]).flat(),
  },
];
