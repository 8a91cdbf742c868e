// Local arrays and objects keep JavaScript's sharing, however they are held.

import { wholes } from '../reference.js';

const values = wholes(40, 6, 0, 12);
const on = (name, kernel, rest) => ({ name, kernel, output: [40], args: [values], ...rest });

function add(a, b) {
  return [a[0] + b[0], a[1] + b[1]];
}

function scaleInPlace(vector, factor) {
  for (let i = 0; i < vector.length; i++) vector[i] *= factor;
}

export default [
  on(
    'vectors through functions, branches and loops',
    function (a) {
      let sum = [0, 1];
      for (let i = 0; i < a[this.thread.x]; i++) sum = i & 1 ? add(sum, [i, 1]) : [sum[1], sum[0]];
      sum[0] += 0.5;
      scaleInPlace(sum, 2);
      return [...sum, Math.max(...sum)];
    },
    { settings: { functions: [add, scaleInPlace] } },
  ),
  on('two names for one array', function (a) {
    const first = [1, 2];
    const second = [3, 4];
    const alias = first;
    const either = a[this.thread.x] > 5 ? first : second;
    alias[0] = 10;
    either[1] = 20;
    return [first[0], first[1], second[1], either[0]];
  }),
  on('matrices indexed at run time', function (a) {
    const m = [
      [1, 2, 3],
      [4, 5, 6],
      [7, 8, this.thread.x],
    ];
    const k = a[this.thread.x];
    const row = m[k % 3];
    m[(k + 1) % 3][k % 2] = -1;
    for (let i = 0; i < 3; i++) m[i][i] += row[i];
    return [m[0][0] + m[0][1], m[1][0] + m[1][1], m[2][2], row[k % 3]];
  }),
  on('an insertion sort', function (a) {
    const window = new Float32Array(9);
    for (let i = 0; i < window.length; i++) {
      const value = a[(this.thread.x + i) % a.length];
      let j = i;
      for (; j > 0 && window[j - 1] > value; j--) window[j] = window[j - 1];
      window[j] = value;
    }
    return [window[0], window[4], window[8]];
  }),
  on('a histogram in a long array', function (a) {
    const counts = new Array(300).fill(1);
    for (let i = 0; i <= this.thread.x; i++) counts[a[i] * 25]++;
    let most = 0;
    for (const count of counts) most = Math.max(most, count);
    return most + counts[299];
  }),
  on('two rows that swap', function (a) {
    let previous = new Int32Array(20);
    let current = new Int32Array(20);
    for (let i = 0; i < a[this.thread.x]; i++) {
      for (let j = 1; j < 20; j++)
        current[j] = Math.max(previous[j - 1] + (a[j] > i), current[j - 1]);
      [previous, current] = [current, previous];
    }
    return [previous[19], current[19], previous[7]];
  }),
  on('arrays made in one turn and read in later ones', function (a) {
    let older = new Array(18).fill(0);
    let old = new Array(18).fill(1);
    for (let i = 0; i < a[this.thread.x]; i++) {
      const fresh = new Array(18).fill(i);
      for (let j = 0; j < 18; j++) fresh[j] += old[17 - j] + older[j] + j;
      older = old;
      old = fresh;
    }
    return [old[3], older[11]];
  }),
  on('tables of constants', function (a) {
    const primes = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71];
    const weights = [0.5, 0.25, -1, 2, 4, 8, 1.5, 3, 6, 0, 1, 2, 3, 4, 5, 6, 7, 8.5];
    const changed = [9, 8, 7, 6, 5, 4, 3, 2, 1, 0, 9, 8, 7, 6, 5, 4, 3, 2];
    const k = a[this.thread.x];
    changed[k] = this.thread.x;
    return [primes[k + 8] % 10, weights[k], changed[k & 6]];
  }),
  on('typed arrays convert what they store', function (a) {
    const v = a[this.thread.x] * 50.5 - 200;
    const bytes = new Int8Array(2);
    const clamped = Uint8ClampedArray.of(v);
    const words = new Uint16Array([v, 1]).slice();
    bytes[this.thread.x & 1] = v;
    return [bytes[0], clamped[0], words[0], new Uint32Array(40).fill(v)[this.thread.x] >>> 8];
  }),
  on('vectors that are declared empty, or with var inside a loop', function (a) {
    let last;
    var sum = [0, 0];
    for (var i = 0; i <= a[this.thread.x]; i++) {
      var step = [i, 1];
      step[1] += a[i];
      [sum[0], sum[1]] = [sum[1] + step[0], sum[0] + step[1]];
      if (i === 9) return [-1, sum[0], sum[1]];
      last = step;
    }
    return [last[1], sum[0], sum[1]];
  }),
  on('a square of weights, and matrices carried round a loop', function (a) {
    const weights = [
      [1, 4, 6, 4, 1],
      [4, 16, 24, 16, 4],
      [6, 24, 36, 24, 6.5],
    ];
    const times = (p, q) => [
      [p[0][0] * q[0][0] + p[0][1] * q[1][0], p[0][0] * q[0][1] + p[0][1] * q[1][1]],
      [p[1][0] * q[0][0] + p[1][1] * q[1][0], p[1][0] * q[0][1] + p[1][1] * q[1][1]],
    ];
    let power = [
      [1, 0],
      [0, 1],
    ];
    let sum = 0;
    for (let j = 0; j < a[this.thread.x]; j++) {
      power = times(power, [
        [1, 1],
        [1, 0],
      ]);
      for (const weight of weights[j % 3]) sum += weight * a[j];
    }
    power[1][this.thread.x & 1] += 1000;
    return [sum, power[0][1], ...power[1]];
  }),
  on('a stack in place of recursion', function (a) {
    const stack = new Int32Array(32);
    let [top, leaves] = [0, 0];
    stack[top++] = a[this.thread.x];
    while (top) {
      const n = stack[--top];
      if (n < 2) leaves++;
      else ((stack[top++] = n - 1), (stack[top++] = n - 2));
    }
    return leaves;
  }),
  on('objects', function (a) {
    const point = (x, y) => ({ x, y });
    let best = point(0, -1);
    for (let i = 0; i <= this.thread.x; i++) if (a[i] > best.y) best = { y: a[i], x: i };
    best.x += 100;
    const { x, y, z = 5 } = best;
    return [x, y, z];
  }),
  on(
    'outside a local array reads give 0 and writes are dropped',
    function (a) {
      const k = a[this.thread.x] * 4 - 8;
      const [short, long, next] = [[1, 2, 3], new Float32Array(20).fill(4), new Float32Array(20)];
      const either = this.thread.x & 1 ? long : next;
      short[k] = 9;
      either[k] = 9;
      return [
        short[k],
        long[k],
        next[0] + long[19],
        [
          [1, 2],
          [3, 4],
        ][k][1],
      ];
    },
    {
      plain(a) {
        const k = a[this.thread.x] * 4 - 8;
        const odd = this.thread.x & 1;
        const long = k >= 0 && k < 20 ? (odd ? 9 : 4) : 0;
        return [k === 0 ? 9 : 0, long, k === 0 && !odd ? 13 : 4, k === 0 ? 2 : 0];
      },
    },
  ),
];
