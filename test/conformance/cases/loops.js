import { rows, wholes } from '../reference.js';

const values = wholes(45, 4, 0, 20);
const on = (name, kernel, ...args) => ({ name, kernel, output: [45], args: [values, ...args] });

export default [
  on(
    'counting up',
    function (a, n, step) {
      const { x } = this.thread;
      const sums = [0, 0, 0, 0];
      for (let i = x; i < n; i++) sums[0] += a[i];
      for (let i = -3; i <= x; i += 4) sums[1] += i;
      for (let i = 1; x > i; i += step) sums[2] += i;
      for (let i = 0; i < x / 4; i++) sums[3] += i + 1;
      return sums;
    },
    30,
    3,
  ),
  on('counting down, and the counter afterwards', function (a) {
    const { x } = this.thread;
    let [i, j, k, sum] = [x, x, x, 0];
    for (; i >= 5; i -= 3) sum += a[i];
    while (j > a[x]) j--;
    while (k--) sum -= k;
    return [i, j, k, sum];
  }),
  on('tests that come last or in the middle', function (a) {
    const { x } = this.thread;
    let [i, j, k, sum] = [0, 0, 0, 0];
    do sum += a[i];
    while (++i < x);
    for (;;) {
      sum += 2;
      if (j >= x - 3) break;
      j += 2;
    }
    while (k++ < x && sum < 300) sum += k;
    return [i, j, k, sum];
  }),
  on('counters that the body changes, and fractions', function (a) {
    const { x } = this.thread;
    const sums = [0, 0, 0, 0];
    for (let i = 0; i < x; i++)
      if (a[i] > 9) i += 2;
      else sums[0] += i;
    for (let i = 0, n = x; i < n; i++, n--) sums[1] += n;
    for (let t = 0; t < x; t += 0.75) sums[2] += t;
    for (let i = 1; i < x; i *= 2) sums[3] += i;
    return sums;
  }),
  on('break and continue', function (a) {
    let [found, sum] = [-1, 0];
    for (let i = 0; i < a.length; i++) {
      if (a[i] % 3 === 0) continue;
      sum += a[i];
      if (a[i] === this.thread.x) {
        found = i;
        break;
      }
      sum++;
    }
    return [found, sum];
  }),
  {
    name: 'bounds that are not finite or not in range',
    kernel(bounds) {
      const bound = bounds[this.thread.x];
      let [up, down, wide] = [0, 0, 0];
      for (let i = 0; i < bound; i++) if (++up > 9) break;
      for (let i = 0; i >= bound; i--) if (++down > 9) break;
      for (let i = 0; i < this.thread.x * 2 ** 31; i++) if (++wide > 9) break;
      return [up, down, wide];
    },
    output: [9],
    args: [[NaN, Infinity, -Infinity, 1e20, -1e20, 2.5, -2.5, 0, 2 ** 32]],
  },
  {
    name: 'ragged rows',
    kernel(starts, data) {
      let sum = 0;
      for (let j = starts[this.thread.x]; j < starts[this.thread.x + 1]; j++) sum += data[j];
      return sum;
    },
    output: [9],
    args: [Int32Array.of(0, 0, 1, 5, 5, 20, 19, 30, 44, 45), values],
  },
  {
    name: 'Collatz steps and binary search',
    kernel(sorted) {
      let [n, steps] = [this.thread.x + 1, 0];
      for (; n !== 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
      let [low, high] = [0, sorted.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if (sorted[middle] < this.thread.x) low = middle + 1;
        else high = middle;
      }
      return [steps, low];
    },
    output: [60],
    args: [wholes(45, 5, 0, 60).sort()],
  },
  {
    name: 'a matrix product of odd sizes',
    kernel(a, b, n) {
      let sum = 0;
      for (let i = 0; i < n; i++) sum += a[this.thread.y][i] * b[i][this.thread.x];
      return sum;
    },
    output: [131, 67],
    args: [rows(67, 53, 1, -9, 9), rows(53, 131, 2, -9, 9), 53],
  },
  {
    name: 'stencils with clamps and with guards',
    kernel(image) {
      const { x, y } = this.thread;
      let [clamped, guarded] = [0, 0];
      for (let j = -1; j <= 1; j++) {
        for (let i = -2; i <= 2; i++) {
          const row = Math.min(Math.max(y + j, 0), this.output.y - 1);
          clamped += image[row][Math.min(Math.max(x + i, 0), this.output.x - 1)] * (i + 3);
          if (y + j < 0 || y + j >= image.length || x + i < 0 || x + i >= image[0].length) continue;
          guarded += image[y + j][x + i];
        }
      }
      return [clamped, guarded];
    },
    output: [101, 23],
    args: [rows(23, 101, 3, 0, 256, Uint8Array)],
  },
  {
    name: 'loopMaxIterations ends loops but for those with fixed bounds',
    kernel(n) {
      let [a, b, c, d] = [0, 0, 0, 0];
      while (a < 100 + this.thread.x) a++;
      for (let i = 0; i < n; i++) b++;
      for (let i = 0; i < this.constants.n; i++) c++;
      do d++;
      while (d > 0);
      return [a, b, c, d];
    },
    output: [1],
    args: [100],
    settings: { loopMaxIterations: 30, constants: { n: 100 } },
    expected: [30, 30, 100, 30],
  },
  {
    name: 'a loop that never ends is stopped',
    kernel(a) {
      let x = a[this.thread.x];
      while (x > 0) x = (x * 5) % 7;
      return x;
    },
    output: [3],
    args: [Int8Array.of(0, 3, 0)],
    throws: ['ERR_LOOP_LIMIT', /loop did not end on line 3.*\n *while \(x > 0\)/],
  },
  {
    name: 'of two loops, the one that never ends is named',
    kernel(a) {
      let x = a[this.thread.x];
      while (x > 3) x >>= 1;
      while (x !== 0) x = -x;
      return x;
    },
    output: [3],
    args: [Int8Array.of(0, 9, 0)],
    throws: ['ERR_LOOP_LIMIT', /while \(x !== 0\).*\n *\^/],
  },
  {
    name: 'loops that count to a bound from data may take more than 2^24 iterations',
    kernel(counts) {
      let hash = 0;
      for (let round = 0; round < 2; round++) {
        for (let i = 0; i < counts[round]; i++) hash ^= hash + i;
      }
      return hash;
    },
    output: [1],
    args: [Int32Array.of(2 ** 23, 2 ** 23 + 1)],
    settings: { outputType: 'int32' },
    longLoops: true,
  },
  ...['', 'if (sum < 0) break;'].map((exit) => ({
    name: `a bound too far to count to is a fault, ${exit ? 'with' : 'without'} an exit`,
    kernel: `(n) => { let sum = 0; for (let i = 0; i < n; i++) { sum ^= i; ${exit} } return sum; }`,
    output: [1],
    args: [Infinity],
    throws: ['ERR_LOOP_LIMIT', /loop/],
  })),
  {
    name: 'a bound known at launch needs no budget',
    kernel(n) {
      let hash = 0;
      for (let i = 0; i < n; i++) hash ^= hash + i;
      return hash;
    },
    output: [1],
    args: [2 ** 24 + 5],
    settings: { outputType: 'int32' },
    longLoops: true,
  },
];
