// The kinds of loop that are launched. Each must do what the function itself does.
import t from 'tap';

import { agrees, ramp } from './support.js';

const N = 1003;
const floats = (length = N) => ramp(Float64Array, length);
const LAUNCHED = /ran on simd[^]*: parallel/;

const OFFSET = 3;
const shifted = (value) => value + OFFSET;
function addTo(values, amount) {
  for (let i = 0; i < values.length; i++) values[i] += amount;
}

class Body {
  constructor(i) {
    this.position = [i % 7, i % 5];
    this.mass = 1 + (i % 3);
    this.pull = 0;
  }

  gap(other) {
    return Math.abs(this.position[0] - other.position[0]);
  }
}

const CASES = {
  'writes in place, with outside names': [
    function ({ x, v }, dt) {
      for (let i = 0; i < x.length; i++) x[i] += (v[i] = shifted(v[i])) * dt;
    },
    () => [{ x: floats(), v: ramp(Float32Array, N) }, 0.25],
  ],
  'an arrow function that adds to its parameter': [
    (values, total) => {
      for (const value of values) total += value;
      return total;
    },
    () => [floats(), 2],
  ],
  'the place of an extreme, with no variable for the extreme': [
    function (values) {
      let least = 0;
      for (let i = 1; i < values.length; i++) if (values[i] <= values[least]) least = i;
      return [least, values.reduce((most, value, i) => (value > values[most] ? i : most), 0)];
    },
    () => [floats(70001)],
    /`for i`: parallel.*`reduce`: parallel/,
  ],
  'other ways of counting': [
    function (a, size) {
      let left = a.length;
      while (left--) a[left] += left;
      for (let i = 0; i !== a.length; i++) a[i] *= 2;
      for (let start = 0; start + size <= a.length; start += size) a[start] = 0;
      return left;
    },
    () => [floats(), 10],
    /`while`: parallel.*`for i`: parallel.*`for start`: parallel/,
  ],
  'a symmetric matrix, from one triangle': [
    function (x, out) {
      const n = x.length;
      for (let i = 0; i < n; i++)
        for (let j = i; j < n; j++) out[i * n + j] = out[j * n + i] = x[i] - x[j];
    },
    () => [floats(37), floats(37 * 37)],
    /`for i`: parallel/,
  ],
  'a list that is pushed to': [
    function (values, list) {
      for (const value of values) list.push(value, -value);
    },
    () => [floats(), ['first']],
  ],
  'slice, map, set, fill and from within a loop': [
    function (rows, out, width) {
      for (let at = 0; at < rows.length; at += width) {
        const steps = Array.from({ length: width }, (_, i) => i * i);
        out.set(
          rows.slice(at, at + width).map((value, i) => value + steps[i]),
          at,
        );
        out.fill(7, at, at + 2);
      }
    },
    () => [floats(20 * 50), ramp(Uint8Array, 20 * 50), 20],
    /`for at`: parallel/,
  ],
  'the same array twice': [
    (from, to) => from.forEach((value, i) => (to[i] = 2 * value)),
    () => Array(2).fill(floats()),
  ],
  'a product whose sum is the middle loop': [
    function (a, b, c, n) {
      for (let i = 0; i < n; i++)
        for (let k = 0; k < n; k++)
          for (let j = 0; j < n; j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
    },
    () => [floats(37 * 37), floats(37 * 37), floats(37 * 37), 37],
    /`for i`: parallel.*`for k`: serial.*`for j`: parallel/,
  ],
  'steps in time that swap two buffers': [
    function (start, steps) {
      let [now, next] = [start.slice(), start.slice()];
      for (let step = 0; step < steps; step++) {
        for (let i = 1; i < now.length - 1; i++) next[i] = 0.3 * (now[i - 1] + now[i + 1]);
        [now, next] = [next, now];
      }
      return now;
    },
    () => [ramp(Float32Array, N), 5],
    /`for step`: serial.*`for i`: parallel/,
  ],
  'a position that runs through a nest, and variables that are declared once': [
    function (out, width, height) {
      var x, y, shade;
      var at = 0;
      for (y = 0; y < height; y++) {
        for (x = 0; x < width; x++) {
          shade = x * y - 40.5;
          out[at++] = shade;
          out[at++] = 300 - shade;
        }
      }
      return [at, y];
    },
    () => [new Uint8ClampedArray(2 * 30 * 20), 30, 20],
    /`for y`: parallel.*`for x`: parallel/,
  ],
  'several reductions, with ties': [
    function (values, stats) {
      let [sum, least, first, last, lowest, highest, isAny] = [0, Infinity, -1, -1, 99, -99, false];
      for (let i = 0; i < values.length; i++) {
        sum += values[i];
        least = Math.min(least, values[i]);
        if (values[i] < lowest) [lowest, first] = [values[i], i];
        if (values[i] >= highest) [highest, last] = [values[i], i];
        if (values[i] > 16) isAny = true;
        if (values[i] > 0) stats.positive++;
      }
      return { sum, least, first, last, isAny };
    },
    () => [floats(70001), { positive: 0 }],
    /reduction of sum, least/,
  ],
  'scattered sums': [
    function (values, keys) {
      const [sums, counts] = [new Float64Array(5), new Int32Array(5)];
      for (let i = 0; i < keys.length; i++) {
        sums[keys[i]] += values[i];
        counts[keys[i]]++;
      }
      return { sums, counts };
    },
    () => [floats(), ramp(Uint8Array, N, (i) => (i * i) % 5)],
    /scatters sums into sums, counts/,
  ],
  'rows that are reduced and then rewritten': [
    function (scores, rows, columns) {
      for (let r = 0; r < rows; r++) {
        const row = scores.subarray(r * columns, (r + 1) * columns);
        const total = row.reduce((sum, value) => sum + Math.abs(value), 0);
        for (let c = 0; c < columns; c++) row[c] /= total;
      }
    },
    () => [ramp(Float32Array, 11 * 101), 11, 101],
  ],
  'map, reduce and from': [
    (values) => [
      values.map((value, i) => value * i),
      values.reduce((a, b) => a + b),
      Array.from(values, shifted),
      Int8Array.from({ length: 300 }, (_, i) => i),
    ],
    () => [floats()],
    /`map`: parallel.*`reduce`: parallel.*`from`: parallel.*`from`: parallel/,
  ],
  'objects in an array, with methods': [
    function (bodies) {
      for (const body of bodies) {
        for (const other of bodies) if (other !== body) body.pull += other.mass * body.gap(other);
      }
    },
    () => [ramp(Array, 40, (i) => new Body(i))],
  ],
  'holes that are partly filled': [
    function (out) {
      for (let i = 0; i < out.length; i++) if (i % 3) out[i] = i / 2;
    },
    () => [new Array(50)],
  ],
  'scratch sized by an argument': [
    function (values, size) {
      return values.map((value) => {
        const scratch = new Int16Array(size + 1);
        for (let k = 0; k <= size; k++) scratch[k] = value * k * 999;
        return scratch[size] - scratch[value & 7];
      });
    },
    () => [floats(), 20],
  ],
  'guarded neighbours, which need no check': [
    function (from, to, w, h) {
      for (let y = 0; y < h; y++) {
        for (let x = 0; x < w; x++) {
          for (let dy = -1; dy <= 1; dy++)
            if (y + dy >= 0 && y + dy < h) to[y * w + x] += from[(y + dy) * w + x];
        }
      }
    },
    () => [floats(400), floats(400), 20, 20],
    /^(?!.*checked).*`for x`: parallel/,
  ],
  'reads beyond the ends': [
    (a) => [
      a.map((value, i) => (a[i - 1] ?? value) + a[i + 1]),
      a.map((_, i) => a[i / 2] === undefined),
    ],
    () => [floats()],
  ],
  'some bytes of each pixel, in a named mode': [
    function (data, mode) {
      let hash = 0;
      for (let i = 0; i < data.length; i += 4) {
        data[i + 2] = mode === 'invert' ? 255 - data[i + 2] : 0;
        data[i] = data[i + 2] / 2;
        hash = (hash + Math.imul(data[i], 0x9e3779b9)) >>> 0;
      }
      return hash;
    },
    () => [ramp(Uint8ClampedArray, 4 * N), 'invert'],
  ],
  'a loop in a helper': [(values) => addTo(values, 2), () => [floats()], /addTo: 1 loop.*parallel/],
  'powers of a half': [
    (values) => [values.map((x) => x ** -1.5), values.map((x) => x ** 2.5)],
    () => [Float64Array.of(0, -0, 4, 0.25, -1, Infinity, -Infinity, NaN)],
  ],
};

for (const [name, [fn, makeArguments, words = LAUNCHED]] of Object.entries(CASES)) {
  t.test(name, async (t) => {
    t.equal(agrees(t, fn, makeArguments, words).lastRun.backend, 'simd');
  });
}

t.test('every typed array stores in its own way', async (t) => {
  const odd = [0.5, 1.5, 2.5, -0.5, -0, NaN, Infinity, -1, 255.5, 2 ** 31, 2 ** 32 + 5, -1e20, 0.1];
  for (const name of 'Int8 Uint8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float32 Float64'.split(
    ' ',
  )) {
    const copy = (from, to) => from.forEach((value, i) => (to[i] = value));
    agrees(
      t,
      copy,
      () => [Float64Array.from(odd), new globalThis[`${name}Array`](odd.length)],
      LAUNCHED,
    );
  }
});

t.test('swapped arrays are traced beside a value that may be undefined', async (t) => {
  function steps(a, b, n) {
    let best = 9;
    for (let round = 0; round < 3; round++) {
      for (let i = 0; i < n; i++) {
        b[i] = a[i] + 1;
        const value = i < n - 1 ? 2 : undefined;
        if (best >= value) best = value;
      }
      [a, b] = [b, a];
    }
    return best;
  }
  const compiled = agrees(t, steps, () => [floats(), floats(), N], /`for round`: serial/);
  t.notMatch(compiled.explain(), /compiler\s+failed/);
});
