// What suits a plain loop better than it suits a kernel: copying costs as much as the work, or most
// lanes are idle.
import { noise } from './noise.js';

const numbers = (length, seed) => Array.from(noise(length, seed, 0, 1, Float64Array));

const plainArrays = (n) => ({
  data: () => [numbers(n, 1), numbers(n, 2)],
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

const shortRows = (n) => ({
  data: () => [Array.from({ length: n }, (_, row) => numbers(3, row))],
  settings: { output: [n] },
  kernel: function (points) {
    const i = this.thread.x;
    return points[i][0] + points[i][1] * points[i][2];
  },
  plain(points) {
    const out = new Float32Array(n);
    for (let i = 0; i < n; i++) {
      const point = points[i];
      out[i] = point[0] + point[1] * point[2];
    }
    return out;
  },
});

const oneLiveLane = (n, steps) => ({
  data: () => [noise(65536, 1, 0, 65536, Int32Array)],
  settings: { output: [n], constants: { steps } },
  kernel: function (links) {
    let at = this.thread.x;
    if (at % 37 === 0) {
      for (let i = 0; i < this.constants.steps; i++) at = links[(at + i) & 65535];
    }
    return at;
  },
  plain(links) {
    const out = new Float32Array(n);
    for (let cell = 0; cell < n; cell++) {
      let at = cell;
      if (at % 37 === 0) {
        for (let i = 0; i < steps; i++) at = links[(at + i) & 65535];
      }
      out[cell] = at;
    }
    return out;
  },
});

export const awkward = {
  'plain-arrays': plainArrays(10007),
  'plain-short-rows': shortRows(100003),
  'one-live-lane': oneLiveLane(20011, 2000),
};
