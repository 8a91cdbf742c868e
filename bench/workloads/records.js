// Arrays of interleaved records, and other reads that are not one element apart.
import { noise } from './noise.js';

const distances = (n) => ({
  data: () => [noise(3 * n, 1, -5, 5), 0.5, 1.5, -2.5],
  settings: { output: [n] },
  kernel: function (points, x, y, z) {
    const i = this.thread.x;
    const dx = points[3 * i] - x;
    const dy = points[3 * i + 1] - y;
    const dz = points[3 * i + 2] - z;
    return Math.sqrt(dx * dx + dy * dy + dz * dz);
  },
  plain(points, x, y, z) {
    const out = new Float32Array(n);
    for (let i = 0; i < n; i++) {
      const dx = points[3 * i] - x;
      const dy = points[3 * i + 1] - y;
      const dz = points[3 * i + 2] - z;
      out[i] = Math.sqrt(dx * dx + dy * dy + dz * dz);
    }
    return out;
  },
});

const luminance = (width, height) => ({
  data: () => [noise(4 * width * height, 1, 0, 256, Uint8ClampedArray), width],
  settings: { output: [width, height] },
  kernel: function (pixels, width) {
    const i = 4 * (this.thread.y * width + this.thread.x);
    return 0.299 * pixels[i] + 0.587 * pixels[i + 1] + 0.114 * pixels[i + 2];
  },
  plain(pixels) {
    const out = new Float32Array(width * height);
    for (let i = 0; i < out.length; i++) {
      out[i] = 0.299 * pixels[4 * i] + 0.587 * pixels[4 * i + 1] + 0.114 * pixels[4 * i + 2];
    }
    return out;
  },
});

const gravity = (n) => ({
  data: () => [noise(4 * n, 1), n],
  settings: { output: [n] },
  kernel: function (bodies, count) {
    const i = this.thread.x;
    let ax = 0;
    let ay = 0;
    let az = 0;
    for (let j = 0; j < count; j++) {
      if (j === i) continue;
      const dx = bodies[4 * j] - bodies[4 * i];
      const dy = bodies[4 * j + 1] - bodies[4 * i + 1];
      const dz = bodies[4 * j + 2] - bodies[4 * i + 2];
      const squared = dx * dx + dy * dy + dz * dz + 0.01;
      const pull = bodies[4 * j + 3] / (squared * Math.sqrt(squared));
      ax += pull * dx;
      ay += pull * dy;
      az += pull * dz;
    }
    return [ax, ay, az];
  },
  plain(bodies) {
    const out = new Float32Array(3 * n);
    for (let i = 0; i < n; i++) {
      const x = bodies[4 * i];
      const y = bodies[4 * i + 1];
      const z = bodies[4 * i + 2];
      let ax = 0;
      let ay = 0;
      let az = 0;
      for (let j = 0; j < n; j++) {
        const dx = bodies[4 * j] - x;
        const dy = bodies[4 * j + 1] - y;
        const dz = bodies[4 * j + 2] - z;
        const squared = dx * dx + dy * dy + dz * dz + 0.01;
        const pull = bodies[4 * j + 3] / (squared * Math.sqrt(squared));
        ax += pull * dx;
        ay += pull * dy;
        az += pull * dz;
      }
      out[3 * i] = ax;
      out[3 * i + 1] = ay;
      out[3 * i + 2] = az;
    }
    return out;
  },
});

const maxPool = (width, height) => ({
  data: () => [noise(4 * width * height, 1)],
  shapes: [[2 * width, 2 * height]],
  settings: { output: [width, height] },
  kernel: function (image) {
    const x = 2 * this.thread.x;
    const y = 2 * this.thread.y;
    const top = Math.max(image[y][x], image[y][x + 1]);
    return Math.max(top, Math.max(image[y + 1][x], image[y + 1][x + 1]));
  },
  plain(image) {
    const out = new Float32Array(width * height);
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++) {
        const top = 4 * y * width + 2 * x;
        const bottom = top + 2 * width;
        out[y * width + x] = Math.max(image[top], image[top + 1], image[bottom], image[bottom + 1]);
      }
    }
    return out;
  },
});

const resize = (side, n) => ({
  data: () => [noise(side * side, 1), (side - 2) / n],
  shapes: [[side, side]],
  settings: { output: [n, n] },
  kernel: function (image, scale) {
    const u = this.thread.x * scale;
    const v = this.thread.y * scale;
    const x = Math.floor(u);
    const y = Math.floor(v);
    const top = image[y][x] + (u - x) * (image[y][x + 1] - image[y][x]);
    const bottom = image[y + 1][x] + (u - x) * (image[y + 1][x + 1] - image[y + 1][x]);
    return top + (v - y) * (bottom - top);
  },
  plain(image, scale) {
    const out = new Float32Array(n * n);
    for (let row = 0; row < n; row++) {
      const v = row * scale;
      const y = Math.floor(v);
      for (let column = 0; column < n; column++) {
        const u = column * scale;
        const x = Math.floor(u);
        const i = y * side + x;
        const top = image[i] + (u - x) * (image[i + 1] - image[i]);
        const bottom = image[i + side] + (u - x) * (image[i + side + 1] - image[i + side]);
        out[row * n + column] = top + (v - y) * (bottom - top);
      }
    }
    return out;
  },
});

export const records = {
  'records-distance': distances(500009),
  'records-luminance': luminance(1283, 719),
  'records-gravity': gravity(2003),
  'strided-max-pool': maxPool(641, 479),
  'gathered-resize': resize(317, 1009),
};
