// Functions whose gradients are timed beside their values. The results of each are added up.
import { conv2d, matmul } from 'breakeven/ops';

const kernel =
  (source, output) =>
  (plan, ...args) =>
    plan.launch(source, { output }, ...args);

export const DIFFERENTIATED = {
  product: {
    sizes: [
      [512, 512],
      [512, 512],
    ],
    fn: kernel(
      function (a, b) {
        let total = 0;
        for (let k = 0; k < 512; k++) total += a[this.thread.y][k] * b[k][this.thread.x];
        return total;
      },
      [512, 512],
    ),
  },
  layer: {
    sizes: [[512, 256], [512, 384], [384]],
    fn: kernel(
      function (values, weights, bias) {
        let total = bias[this.thread.x];
        for (let k = 0; k < 512; k++) total += values[this.thread.y][k] * weights[this.thread.x][k];
        return Math.tanh(total);
      },
      [384, 256],
    ),
  },
  matmul: {
    sizes: [
      [512, 512],
      [512, 512],
    ],
    fn: matmul,
  },
  convolution: {
    sizes: [
      [1024, 1024],
      [5, 5],
    ],
    fn: kernel(
      function (image, taps) {
        let total = 0;
        for (let j = 0; j < 5; j++) {
          for (let i = 0; i < 5; i++)
            total += image[this.thread.y + j][this.thread.x + i] * taps[j][i];
        }
        return total;
      },
      [1020, 1020],
    ),
  },
  channels: {
    sizes: [
      [66, 66, 16],
      [3, 3, 16 * 32],
    ],
    fn: kernel(
      function (image, taps) {
        const { x, y, z } = this.thread;
        let total = 0;
        for (let c = 0; c < 16; c++) {
          for (let j = 0; j < 3; j++) {
            for (let i = 0; i < 3; i++) total += image[c][y + j][x + i] * taps[z * 16 + c][j][i];
          }
        }
        return total;
      },
      [64, 64, 32],
    ),
  },
  conv2d: {
    sizes: [
      [64, 64, 32],
      [3, 3, 32 * 32],
    ],
    fn: (plan, image, taps) => conv2d(plan, image, taps, { padding: 'same' }),
  },
  plane: {
    sizes: [
      [1024, 1024],
      [5, 5],
    ],
    fn: conv2d,
  },
  stencil: {
    sizes: [[1024, 1024]],
    fn: kernel(
      function (u) {
        const { x, y } = this.thread;
        return (
          u[y][x] + 0.1 * (u[y][x - 1] + u[y][x + 1] + u[y - 1][x] + u[y + 1][x] - 4 * u[y][x])
        );
      },
      [1024, 1024],
    ),
  },
  energy: {
    sizes: [[1024 * 1024]],
    fn: kernel(
      function (u) {
        const { x, y } = this.thread;
        if (x === 0 || y === 0 || x === 1023 || y === 1023) return 0;
        const i = y * 1024 + x;
        return (u[i - 1] + u[i + 1] + u[i - 1024] + u[i + 1024] - 4 * u[i]) ** 2;
      },
      [1024, 1024],
    ),
  },
  clamped: {
    sizes: [[1024, 1024]],
    fn: kernel(
      function (u) {
        const { x, y } = this.thread;
        const across = u[y][Math.min(x + 1, 1023)] - u[y][Math.max(x - 1, 0)];
        const down = u[(y + 1) % 1024][x] - u[(y + 1023) % 1024][x];
        return Math.sqrt(across * across + down * down + 0.01);
      },
      [1024, 1024],
    ),
  },
  pairs: {
    sizes: [[3, 2048]],
    fn: kernel(
      function (p) {
        const [x, y, z] = [p[this.thread.x][0], p[this.thread.x][1], p[this.thread.x][2]];
        let energy = 0;
        for (let j = 0; j < p.length; j++) {
          const [dx, dy, dz] = [p[j][0] - x, p[j][1] - y, p[j][2] - z];
          energy += 1 / Math.sqrt(dx * dx + dy * dy + dz * dz + 0.01);
        }
        return energy;
      },
      [2048],
    ),
  },
  gaussians: {
    sizes: [[2048], [2048]],
    fn: kernel(
      function (xs, weights) {
        let total = 0;
        for (let j = 0; j < xs.length; j++)
          total += weights[j] * Math.exp(-((xs[j] - xs[this.thread.x]) ** 2));
        return total;
      },
      [2048],
    ),
  },
};
