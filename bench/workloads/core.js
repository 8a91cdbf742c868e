// The headline workloads, and their large forms for machines with a GPU.
import { noise } from './noise.js';

const subtract = (n) => ({
  data: () => [noise(n, 1), noise(n, 2)],
  settings: { output: [n] },
  kernel: function (a, b) {
    return a[this.thread.x] - b[this.thread.x];
  },
  plain(a, b) {
    const out = new Float32Array(n);
    for (let i = 0; i < n; i++) out[i] = a[i] - b[i];
    return out;
  },
});

const matmul = (n) => ({
  data: () => [noise(n * n, 3), noise(n * n, 4)],
  shapes: [
    [n, n],
    [n, n],
  ],
  settings: { output: [n, n], constants: { n }, loopMaxIterations: n },
  kernel: function (a, b) {
    let sum = 0;
    for (let i = 0; i < this.constants.n; i++) sum += a[this.thread.y][i] * b[i][this.thread.x];
    return sum;
  },
  plain(a, b) {
    const out = new Float32Array(n * n);
    for (let y = 0; y < n; y++) {
      for (let i = 0; i < n; i++) {
        const left = a[y * n + i];
        for (let x = 0; x < n; x++) out[y * n + x] += left * b[i * n + x];
      }
    }
    return out;
  },
});

const mandelbrot = (n) => ({
  data: () => [3 / n],
  settings: { output: [n, n] },
  strayCells: 0.005, // points on the set's edge escape at another step in float32
  kernel: function (scale) {
    const cx = this.thread.x * scale - 2;
    const cy = this.thread.y * scale - 1.5;
    let x = 0;
    let y = 0;
    let steps = 0;
    for (let i = 0; i < 256; i++) {
      if (x * x + y * y > 4) break;
      const next = x * x - y * y + cx;
      y = 2 * x * y + cy;
      x = next;
      steps++;
    }
    return steps;
  },
  plain(scale) {
    const out = new Float32Array(n * n);
    for (let row = 0; row < n; row++) {
      for (let column = 0; column < n; column++) {
        const cx = column * scale - 2;
        const cy = row * scale - 1.5;
        let x = 0;
        let y = 0;
        let steps = 0;
        while (steps < 256 && x * x + y * y <= 4) {
          const next = x * x - y * y + cx;
          y = 2 * x * y + cy;
          x = next;
          steps++;
        }
        out[row * n + column] = steps;
      }
    }
    return out;
  },
});

const blur = (n) => ({
  data: () => [noise(n * n, 5), noise(25, 6)],
  shapes: [
    [n, n],
    [5, 5],
  ],
  settings: { output: [n, n], constants: { last: n - 1 } },
  kernel: function (image, weights) {
    let sum = 0;
    for (let j = 0; j < 5; j++) {
      const y = Math.min(Math.max(this.thread.y + j - 2, 0), this.constants.last);
      for (let i = 0; i < 5; i++) {
        const x = Math.min(Math.max(this.thread.x + i - 2, 0), this.constants.last);
        sum += image[y][x] * weights[j][i];
      }
    }
    return sum;
  },
  plain(image, weights) {
    const out = new Float32Array(n * n);
    for (let row = 0; row < n; row++) {
      for (let column = 0; column < n; column++) {
        let sum = 0;
        for (let j = 0; j < 5; j++) {
          const y = Math.min(Math.max(row + j - 2, 0), n - 1);
          for (let i = 0; i < 5; i++) {
            const x = Math.min(Math.max(column + i - 2, 0), n - 1);
            sum += image[y * n + x] * weights[j * 5 + i];
          }
        }
        out[row * n + column] = sum;
      }
    }
    return out;
  },
});

const potential = (n) => ({
  data: () => [noise(n, 7), noise(n, 8), noise(n, 9), noise(n, 10)],
  settings: { output: [n], constants: { n }, loopMaxIterations: n },
  kernel: function (px, py, pz, mass) {
    const x = px[this.thread.x];
    const y = py[this.thread.x];
    const z = pz[this.thread.x];
    let sum = 0;
    for (let j = 0; j < this.constants.n; j++) {
      const dx = px[j] - x;
      const dy = py[j] - y;
      const dz = pz[j] - z;
      sum += mass[j] / Math.sqrt(dx * dx + dy * dy + dz * dz + 0.01);
    }
    return sum;
  },
  plain(px, py, pz, mass) {
    const out = new Float32Array(n);
    for (let i = 0; i < n; i++) {
      const x = px[i];
      const y = py[i];
      const z = pz[i];
      let sum = 0;
      for (let j = 0; j < n; j++) {
        const dx = px[j] - x;
        const dy = py[j] - y;
        const dz = pz[j] - z;
        sum += mass[j] / Math.sqrt(dx * dx + dy * dy + dz * dz + 0.01);
      }
      out[i] = sum;
    }
    return out;
  },
});

const transcendental = (n) => ({
  data: () => [noise(n, 11, 0.1, 4), noise(n, 12, -3, 3)],
  settings: { output: [n] },
  kernel: function (a, b) {
    const u = a[this.thread.x];
    const v = b[this.thread.x];
    return Math.log(u) * Math.sin(v) + 1 / (1 + Math.exp(-u * v));
  },
  plain(a, b) {
    const out = new Float32Array(n);
    for (let i = 0; i < n; i++) {
      out[i] = Math.log(a[i]) * Math.sin(b[i]) + 1 / (1 + Math.exp(-a[i] * b[i]));
    }
    return out;
  },
});

export const core = {
  'subtract-4': subtract(4),
  'subtract-1k': subtract(1024),
  'subtract-1m': subtract(2 ** 20),
  'transcendental-1m': transcendental(2 ** 20),
  'matmul-512': matmul(512),
  'mandelbrot-1024': mandelbrot(1024),
  'blur-1024': blur(1024),
  'potential-4096': potential(4096),
};

export const large = {
  'matmul-1024': matmul(1024),
  'matmul-2048': matmul(2048),
  'mandelbrot-4096': mandelbrot(4096),
  'potential-32768': potential(32768),
};
