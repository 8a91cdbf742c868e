// Neighbourhoods whose borders are guarded by `if`.
import { noise } from './noise.js';

const heatStep = (width, height) => ({
  data: () => [noise(width * height, 1), 0.2],
  shapes: [[width, height]],
  settings: { output: [width, height], constants: { width, height } },
  kernel: function (u, rate) {
    const x = this.thread.x;
    const y = this.thread.y;
    if (x === 0 || y === 0 || x === this.constants.width - 1 || y === this.constants.height - 1) {
      return u[y][x];
    }
    return u[y][x] + rate * (u[y - 1][x] + u[y + 1][x] + u[y][x - 1] + u[y][x + 1] - 4 * u[y][x]);
  },
  plain(u, rate) {
    const out = u.slice();
    for (let y = 1; y < height - 1; y++) {
      for (let i = y * width + 1; i < (y + 1) * width - 1; i++) {
        out[i] = u[i] + rate * (u[i - width] + u[i + width] + u[i - 1] + u[i + 1] - 4 * u[i]);
      }
    }
    return out;
  },
});

const convolution = (width, height, radius, side = 2 * radius + 1) => ({
  data: () => [noise(width * height, 1), noise(side * side, 2)],
  shapes: [
    [width, height],
    [side, side],
  ],
  settings: { output: [width, height], constants: { width, height, radius } },
  kernel: function (image, weights) {
    const r = this.constants.radius;
    let sum = 0;
    for (let j = -r; j <= r; j++) {
      for (let i = -r; i <= r; i++) {
        const x = this.thread.x + i;
        const y = this.thread.y + j;
        if (x >= 0 && x < this.constants.width && y >= 0 && y < this.constants.height) {
          sum += image[y][x] * weights[j + r][i + r];
        }
      }
    }
    return sum;
  },
  plain(image, weights) {
    const out = new Float32Array(width * height);
    for (let row = 0; row < height; row++) {
      for (let column = 0; column < width; column++) {
        let sum = 0;
        for (let j = 0; j < side; j++) {
          const y = row + j - radius;
          if (y < 0 || y >= height) continue;
          for (let i = 0; i < side; i++) {
            const x = column + i - radius;
            if (x >= 0 && x < width) sum += image[y * width + x] * weights[j * side + i];
          }
        }
        out[row * width + column] = sum;
      }
    }
    return out;
  },
});

const life = (width, height) => ({
  data: () => [noise(width * height, 1, 0, 1.5, Uint8Array)],
  shapes: [[width, height]],
  settings: { output: [width, height], constants: { width, height } },
  kernel: function (cells) {
    let neighbours = 0;
    for (let dy = -1; dy <= 1; dy++) {
      for (let dx = -1; dx <= 1; dx++) {
        if (dx === 0 && dy === 0) continue;
        const x = this.thread.x + dx;
        const y = this.thread.y + dy;
        if (x < 0 || y < 0 || x >= this.constants.width || y >= this.constants.height) continue;
        neighbours += cells[y][x];
      }
    }
    if (neighbours === 3) return 1;
    if (neighbours === 2) return cells[this.thread.y][this.thread.x];
    return 0;
  },
  plain(cells) {
    const out = new Float32Array(width * height);
    for (let row = 0; row < height; row++) {
      for (let column = 0; column < width; column++) {
        const alive = cells[row * width + column];
        let neighbours = -alive;
        for (let y = Math.max(row - 1, 0); y <= Math.min(row + 1, height - 1); y++) {
          for (let x = Math.max(column - 1, 0); x <= Math.min(column + 1, width - 1); x++) {
            neighbours += cells[y * width + x];
          }
        }
        out[row * width + column] = neighbours === 3 || (neighbours === 2 && alive) ? 1 : 0;
      }
    }
    return out;
  },
});

const fir = (n, taps) => ({
  data: () => [noise(n, 1, -1, 1), noise(taps, 2), taps],
  settings: { output: [n] },
  kernel: function (signal, weights, taps) {
    let sum = 0;
    for (let k = 0; k < taps; k++) {
      if (this.thread.x - k >= 0) sum += weights[k] * signal[this.thread.x - k];
    }
    return sum;
  },
  plain(signal, weights) {
    const out = new Float32Array(n);
    for (let i = 0; i < n; i++) {
      const reach = Math.min(taps, i + 1);
      let sum = 0;
      for (let k = 0; k < reach; k++) sum += weights[k] * signal[i - k];
      out[i] = sum;
    }
    return out;
  },
});

const laplacian = (n) => ({
  data: () => [noise(n ** 3, 1)],
  shapes: [[n, n, n]],
  settings: { output: [n, n, n], constants: { last: n - 1 } },
  kernel: function (u) {
    const { x, y, z } = this.thread;
    let sum = -6 * u[z][y][x];
    if (x > 0) sum += u[z][y][x - 1];
    if (x < this.constants.last) sum += u[z][y][x + 1];
    if (y > 0) sum += u[z][y - 1][x];
    if (y < this.constants.last) sum += u[z][y + 1][x];
    if (z > 0) sum += u[z - 1][y][x];
    if (z < this.constants.last) sum += u[z + 1][y][x];
    return sum;
  },
  plain(u) {
    const out = new Float32Array(n ** 3);
    for (let z = 0, i = 0; z < n; z++) {
      for (let y = 0; y < n; y++) {
        for (let x = 0; x < n; x++, i++) {
          let sum = -6 * u[i];
          if (x > 0) sum += u[i - 1];
          if (x < n - 1) sum += u[i + 1];
          if (y > 0) sum += u[i - n];
          if (y < n - 1) sum += u[i + n];
          if (z > 0) sum += u[i - n * n];
          if (z < n - 1) sum += u[i + n * n];
          out[i] = sum;
        }
      }
    }
    return out;
  },
});

export const stencils = {
  'stencil-heat': heatStep(1001, 997),
  'stencil-convolution': convolution(803, 601, 3),
  'stencil-life': life(1001, 997),
  'stencil-fir': fir(300007, 63),
  'stencil-3d': laplacian(101),
};
