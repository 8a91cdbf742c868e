// Sums that are not one to a cell: shared by a row, longer than the launch is wide, or scattered.
import { noise } from './noise.js';

const softmax = (width, height) => ({
  data: () => [noise(width * height, 1, -4, 4)],
  shapes: [[width, height]],
  settings: { output: [width, height], constants: { width } },
  kernel: function (scores) {
    const { x, y } = this.thread;
    let most = -Infinity;
    for (let i = 0; i < this.constants.width; i++) most = Math.max(most, scores[y][i]);
    let sum = 0;
    for (let i = 0; i < this.constants.width; i++) sum += Math.exp(scores[y][i] - most);
    return (this.constants.width * Math.exp(scores[y][x] - most)) / sum;
  },
  plain(scores) {
    const out = new Float32Array(width * height);
    for (let start = 0; start < out.length; start += width) {
      const end = start + width;
      let most = -Infinity;
      for (let i = start; i < end; i++) most = Math.max(most, scores[i]);
      let sum = 0;
      for (let i = start; i < end; i++) sum += out[i] = Math.exp(scores[i] - most);
      for (let i = start; i < end; i++) out[i] *= width / sum;
    }
    return out;
  },
});

const normalise = (width, height) => ({
  data: () => [noise(width * height, 1), noise(width, 2)],
  shapes: [[width, height]],
  settings: { output: [width, height], constants: { width } },
  kernel: function (values, gains) {
    const { x, y } = this.thread;
    const n = this.constants.width;
    let sum = 0;
    for (let i = 0; i < n; i++) sum += values[y][i];
    const mean = sum / n;
    let squares = 0;
    for (let i = 0; i < n; i++) squares += (values[y][i] - mean) ** 2;
    return (gains[x] * (values[y][x] - mean)) / Math.sqrt(squares / n + 1e-5);
  },
  plain(values, gains) {
    const out = new Float32Array(width * height);
    for (let start = 0; start < out.length; start += width) {
      let sum = 0;
      for (let x = 0; x < width; x++) sum += values[start + x];
      const mean = sum / width;
      let squares = 0;
      for (let x = 0; x < width; x++) {
        const deviation = values[start + x] - mean;
        squares += deviation * deviation;
      }
      const scale = 1 / Math.sqrt(squares / width + 1e-5);
      for (let x = 0; x < width; x++)
        out[start + x] = gains[x] * (values[start + x] - mean) * scale;
    }
    return out;
  },
});

const longSums = (n) => ({
  data: () => [noise(n, 1), noise(n, 2, 0, 2), n],
  settings: { output: [1] },
  kernel: function (a, b, n) {
    let absolute = 0;
    let squared = 0;
    for (let i = 0; i < n; i++) {
      const error = a[i] - b[i];
      absolute += Math.abs(error);
      squared += error * error;
    }
    return [absolute / n, squared / n];
  },
  plain(a, b) {
    let absolute = 0;
    let squared = 0;
    for (let i = 0; i < n; i++) {
      const error = a[i] - b[i];
      absolute += Math.abs(error);
      squared += error * error;
    }
    return Float32Array.of(absolute / n, squared / n);
  },
});

const histogram = (n, bins) => ({
  data: () => [noise(n, 1), bins],
  settings: { output: [bins], threads: [n] },
  kernel: function (values, bins) {
    this.atomicAdd(Math.floor(values[this.thread.x] * bins), 1);
  },
  plain(values) {
    const counts = new Int32Array(bins);
    for (let i = 0; i < n; i++) counts[(values[i] * bins) | 0]++;
    return counts;
  },
});

function sparseMatrix(n) {
  const starts = new Int32Array(n + 1);
  noise(n, 1, 4, 28, Int32Array).forEach((length, row) => (starts[row + 1] = starts[row] + length));
  return [starts, noise(starts[n], 2, 0, n, Int32Array), noise(starts[n], 3)];
}

const sparseRows = (n) => ({
  data: () => [...sparseMatrix(n), noise(n, 4)],
  settings: { output: [n] },
  kernel: function (starts, columns, values, vector) {
    let sum = 0;
    for (let i = starts[this.thread.x]; i < starts[this.thread.x + 1]; i++) {
      sum += values[i] * vector[columns[i]];
    }
    return sum;
  },
  plain(starts, columns, values, vector) {
    const out = new Float32Array(n);
    for (let row = 0; row < n; row++) {
      let sum = 0;
      for (let i = starts[row], end = starts[row + 1]; i < end; i++) {
        sum += values[i] * vector[columns[i]];
      }
      out[row] = sum;
    }
    return out;
  },
});

export const reductions = {
  'sums-softmax': softmax(1009, 503),
  'sums-normalise': normalise(769, 1021),
  'sums-long': longSums(2000003),
  'sums-histogram': histogram(2000003, 256),
  'sums-sparse-rows': sparseRows(50021),
};
