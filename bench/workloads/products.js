// Matrix products in the forms that people write them, at sizes that are no multiple of anything.
import { noise } from './noise.js';

/** Adds a times b to `out`, in the loop order that suits a cache. */
function addProduct(out, a, b, rows, inner, columns) {
  for (let y = 0; y < rows; y++) {
    for (let i = 0; i < inner; i++) {
      const left = a[y * inner + i];
      for (let x = 0; x < columns; x++) out[y * columns + x] += left * b[i * columns + x];
    }
  }
  return out;
}

const flatProduct = (rows, inner, columns) => ({
  data: () => [noise(rows * inner, 1), noise(inner * columns, 2), inner, columns],
  settings: { output: [columns, rows] },
  kernel: function (a, b, inner, columns) {
    let sum = 0;
    for (let i = 0; i < inner; i++) {
      sum += a[this.thread.y * inner + i] * b[i * columns + this.thread.x];
    }
    return sum;
  },
  plain: (a, b) => addProduct(new Float32Array(rows * columns), a, b, rows, inner, columns),
});

const transposedRight = (n) => ({
  data: () => [noise(n * n, 1), noise(n * n, 2)],
  shapes: [
    [n, n],
    [n, n],
  ],
  settings: { output: [n, n], constants: { n } },
  kernel: function (a, b) {
    let sum = 0;
    for (let i = 0; i < this.constants.n; i++) sum += a[this.thread.y][i] * b[this.thread.x][i];
    return sum;
  },
  plain(a, b) {
    const out = new Float32Array(n * n);
    for (let y = 0; y < n; y++) {
      for (let x = 0; x < n; x++) {
        let sum = 0;
        for (let i = 0; i < n; i++) sum += a[y * n + i] * b[x * n + i];
        out[y * n + x] = sum;
      }
    }
    return out;
  },
});

const transposedLeft = (n, samples) => ({
  data: () => [noise(samples * n, 1), noise(samples * n, 2)],
  shapes: [
    [n, samples],
    [n, samples],
  ],
  settings: { output: [n, n], constants: { samples } },
  kernel: function (a, b) {
    let sum = 0;
    for (let i = 0; i < this.constants.samples; i++) {
      sum += a[i][this.thread.y] * b[i][this.thread.x];
    }
    return sum;
  },
  plain(a, b) {
    const out = new Float32Array(n * n);
    for (let y = 0; y < n; y++) {
      for (let i = 0; i < samples; i++) {
        const left = a[i * n + y];
        for (let x = 0; x < n; x++) out[y * n + x] += left * b[i * n + x];
      }
    }
    return out;
  },
});

const denseLayer = (batch, inputs, units) => ({
  data: () => [noise(batch * inputs, 1), noise(inputs * units, 2, -1, 1), noise(units, 3)],
  shapes: [
    [inputs, batch],
    [units, inputs],
  ],
  settings: { output: [units, batch], constants: { inputs } },
  kernel: function (samples, weights, biases) {
    let sum = biases[this.thread.x];
    for (let i = 0; i < this.constants.inputs; i++) {
      sum += samples[this.thread.y][i] * weights[i][this.thread.x];
    }
    return sum > 0 ? sum : 0.01 * sum;
  },
  plain(samples, weights, biases) {
    const out = addProduct(new Float32Array(batch * units), samples, weights, batch, inputs, units);
    for (let y = 0; y < batch; y++) {
      for (let x = 0; x < units; x++) {
        const sum = out[y * units + x] + biases[x];
        out[y * units + x] = sum > 0 ? sum : 0.01 * sum;
      }
    }
    return out;
  },
});

const batchedProduct = (n, count) => ({
  data: () => [noise(count * n * n, 1), noise(count * n * n, 2)],
  shapes: [
    [n, n, count],
    [n, n, count],
  ],
  settings: { output: [n, n, count], constants: { n } },
  kernel: function (a, b) {
    const { x, y, z } = this.thread;
    let sum = 0;
    for (let i = 0; i < this.constants.n; i++) sum += a[z][y][i] * b[z][i][x];
    return sum;
  },
  plain(a, b) {
    const out = new Float32Array(count * n * n);
    for (let start = 0; start < out.length; start += n * n) {
      addProduct(out.subarray(start), a.subarray(start), b.subarray(start), n, n, n);
    }
    return out;
  },
});

const matrixVector = (rows, columns) => ({
  data: () => [noise(rows * columns, 1), noise(columns, 2), columns],
  shapes: [[columns, rows]],
  settings: { output: [rows] },
  kernel: function (matrix, vector, length) {
    let sum = 0;
    for (let i = 0; i < length; i++) sum += matrix[this.thread.x][i] * vector[i];
    return sum;
  },
  plain(matrix, vector, length) {
    const out = new Float32Array(rows);
    for (let y = 0; y < rows; y++) {
      let sum = 0;
      for (let i = 0; i < length; i++) sum += matrix[y * length + i] * vector[i];
      out[y] = sum;
    }
    return out;
  },
});

const vectorMatrix = (rows, columns) => ({
  data: () => [noise(rows, 1), noise(rows * columns, 2), rows],
  shapes: [null, [columns, rows]],
  settings: { output: [columns] },
  kernel: function (vector, matrix, length) {
    let sum = 0;
    for (let i = 0; i < length; i++) sum += vector[i] * matrix[i][this.thread.x];
    return sum;
  },
  plain: (vector, matrix) =>
    addProduct(new Float32Array(columns), vector, matrix, 1, rows, columns),
});

export const products = {
  'matmul-flat-odd': flatProduct(301, 457, 389),
  'matmul-transposed-right': transposedRight(397),
  'matmul-transposed-left': transposedLeft(331, 503),
  'matmul-bias-relu': denseLayer(127, 785, 301),
  'matmul-batched': batchedProduct(37, 251),
  matvec: matrixVector(1021, 1531),
  'matvec-transposed': vectorMatrix(1021, 1531),
};
