// With no settings, a kernel gives what its function gives, wherever the call runs.
import t from 'tap';

import { GPU } from '../../lib/index.js';
import { inEveryMode, plain, range, WARM_CALLS } from './support.js';

const EPOCH = 1_767_000_000_000;
const CELLS = 40;
const typed = (Type, at, length = CELLS + 1) => Type.from(range(length, at));

/** Each is a function, then its arguments. Those that use `Math`'s inexact functions say so. */
const CASES = {
  'gaps between timestamps': [
    function (times) {
      return times[this.thread.x + 1] - times[this.thread.x];
    },
    typed(Float64Array, (i) => EPOCH + 250 * i),
  ],
  'gaps between timestamps in a plain array': [
    function (times) {
      return times[this.thread.x + 1] - times[this.thread.x];
    },
    range(CELLS + 1, (i) => EPOCH + 250 * i),
  ],
  'a window of time': [
    function (times, from, to) {
      return times[this.thread.x] >= from && times[this.thread.x] < to ? 1 : 0;
    },
    typed(Float64Array, (i) => EPOCH + 1000 * i),
    EPOCH + 1500,
    EPOCH + 5500,
  ],
  'a rounded value that ties with a constant': [
    function (a) {
      const value = Math.fround(a[this.thread.x] / 4);
      return (value === 0.25) + 2 * (value < 0.25) + 4 * (0.25 < value) + 8 * (value >= 0.5);
    },
    typed(Float32Array, (i) => i % 3),
  ],
  'a sum that rounds to 2^53': [
    function () {
      return Math.imul(2 + Math.max(9007199254740991, this.thread.x), this.thread.x);
    },
  ],
  'a large unsigned quotient, stored as float32': [
    function (words, k) {
      return k > 0 ? Math.floor(words[this.thread.x] / k) : 0.5;
    },
    typed(Uint32Array, (i) => 4294967205 - i),
    3,
  ],
  'the phase of a clock': [
    function (now) {
      return ((now + this.thread.x) % 1000) / 1000;
    },
    EPOCH + 12_345,
  ],
  'minutes from seconds in an Int32Array': [
    function (seconds, start) {
      return (seconds[this.thread.x] - start) / 60;
    },
    typed(Int32Array, (i) => EPOCH / 1000 + i),
    EPOCH / 1000,
  ],
  'digit sums': [
    function (numbers) {
      let [rest, sum] = [numbers[this.thread.x], 0];
      while (rest > 0) {
        sum += rest % 10;
        rest = (rest - (rest % 10)) / 10;
      }
      return sum;
    },
    typed(Int32Array, (i) => 123_456_789 + i),
  ],
  'hailstone steps': [
    function (first) {
      let steps = 0;
      for (let n = first + this.thread.x; n !== 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
      return steps;
    },
    77_660,
  ],
  'hands of cards, from factorials': [
    function () {
      const factorial = (n) => {
        let product = 1;
        for (let k = 2; k <= n; k++) product *= k;
        return product;
      };
      return factorial(52) / (factorial(this.thread.x) * factorial(52 - this.thread.x));
    },
  ],
  'escape counts at a deep zoom': [
    function (left, step, top) {
      let [re, im, turns] = [0, 0, 0];
      for (; turns < 3000 && re * re + im * im < 4; turns++) {
        [re, im] = [re * re - im * im + (left + step * this.thread.x), 2 * re * im + top];
      }
      return turns;
    },
    -0.743643887037151,
    1e-8 / CELLS,
    0.13182590420533,
  ],
  'floors and thresholds of float32 data': [
    function (a) {
      return Math.floor(a[this.thread.x] * 100) + (a[this.thread.x] > 0.1 ? 1000 : 0);
    },
    typed(Float32Array, (i) => i / 100),
  ],
  'a difference of large squares': [
    function (a) {
      const n = a[this.thread.x];
      return (n + 1) * (n + 1) - n * n;
    },
    typed(Int32Array, (i) => 100_000 + i),
  ],
  'the cross product of equal vectors': [
    function (ax, ay, bx, by) {
      const i = this.thread.x;
      return Math.sign(ax[i] * by[i] - ay[i] * bx[i]);
    },
    ...[13, 29, 13, 29].map((k) => typed(Float32Array, (i) => 1 + (i * k) / 997)),
  ],
  'a marker in a plain array': [
    function (a) {
      return a[this.thread.x] === -9999.9 ? 0 : a[this.thread.x];
    },
    range(CELLS, (i) => (i % 2 ? -9999.9 : i)),
  ],
  'masses whose product passes float32': [
    function (masses) {
      return (6.674e-11 * (masses[0] * masses[1])) / 2.25e22;
    },
    Float64Array.of(1.989e30, 5.972e24),
  ],
  'a hash': [
    function (bytes) {
      return Math.imul(bytes[this.thread.x] ^ 0x811c9dc5, 0x01000193) >>> 0;
    },
    typed(Uint8Array, (i) => 97 + i),
  ],
  'a default past the end': [
    function (a) {
      return Math.min(a[this.thread.x], a[this.thread.x + 1] ?? Infinity);
    },
    range(CELLS, (i) => 10 + i),
  ],
  'what kind of number is past the end': [
    function (a) {
      const value = this.thread.x === 7 ? null : a[this.thread.x];
      const kinds = [isNaN(value), isFinite(value), Number.isNaN(value), Number.isFinite(value)];
      return kinds[0] + 2 * kinds[1] + 4 * kinds[2] + 8 * kinds[3] + 16 * Number.isInteger(value);
    },
    Float32Array.of(0, 0.5, NaN, Infinity),
  ],
  'neighbours at the ends of a row': [
    function (grid) {
      return (grid[1][this.thread.x - 1] || 0) + (grid[1][this.thread.x + 1] || 0);
    },
    range(3, () => range(CELLS, () => 1)),
  ],
  'an index past 2^32': [
    function (a, row, width) {
      return a[row * width + this.thread.x] ?? -1;
    },
    typed(Float32Array, (i) => i),
    65_536,
    65_536,
  ],
  'the smaller and the larger zero': [
    function (a) {
      const [p, q] = [a[this.thread.x & 1], a[(this.thread.x >> 1) & 1]];
      return this.thread.x & 4 ? Math.min(p, q) : Math.max(p, q);
    },
    Float32Array.of(0, -0),
  ],
  'inexact: a softmax of scores near 90': [
    function (scores) {
      const [p, q] = [Math.exp(scores[this.thread.x]), Math.exp(scores[this.thread.x + 1])];
      return p / (p + q);
    },
    typed(Float32Array, (i) => 90 + (i % 3)),
  ],
  'inexact: a tone after a minute': [
    function (from) {
      return 2 + Math.sin((2 * Math.PI * 4400 * (from + this.thread.x)) / 44_100);
    },
    2_646_000,
  ],
};

function check(t, gpu, settings) {
  for (const [name, [source, ...args]] of Object.entries(CASES)) {
    const kernel = gpu.createKernel(source, { output: [CELLS], ...settings });
    const results = range(WARM_CALLS, () => kernel(...args));
    const exact = range(CELLS, (x) => source.apply({ thread: { x } }, args));
    const expected = [...results[0].constructor.from(exact)];
    for (const result of [results[0], results.at(-1)]) {
      if (!name.startsWith('inexact')) t.strictSame([...result], expected, name);
      else
        t.ok(
          result.every((value, x) => Math.abs(value / expected[x] - 1) < 2 ** -22),
          name,
        );
    }
    if (name === 'a hash') t.strictSame(expected, exact, 'its type holds every bit');
  }
}

t.test('placed automatically', async (t) => {
  const gpu = new GPU();
  t.teardown(() => gpu.destroy());
  check(t, gpu);
});

inEveryMode('pinned to the CPU', (t, gpu) => check(t, gpu), ['js', 'simd', 'cpu']);

inEveryMode(
  'on a GPU that is asked for doubles',
  (t, gpu) => check(t, gpu, { precision: 'double' }),
  ['opencl'],
);

t.test('one kernel gives one answer, at every size and on every call', async (t) => {
  const gpu = new GPU();
  t.teardown(() => gpu.destroy());
  function source(a, times) {
    const value = a[this.thread.x];
    const gap = times[this.thread.x + 1] - times[this.thread.x];
    return Math.floor(value * 100) + (value > 0.1 ? gap : value / 3);
  }
  const LARGEST = 2 ** 18;
  const a = typed(Float32Array, (i) => (i % 97) / 100, LARGEST);
  const times = range(LARGEST + 1, (i) => EPOCH + 250 * i + (i % 7));
  const clock = Float64Array.from(times);
  const expected = typed(Float64Array, (x) => source.call({ thread: { x } }, a, times), LARGEST);
  const kernel = gpu.createKernel(source, { output: [1], dynamicOutput: true });
  const places = new Set();
  let wrong = 0;
  for (const size of [1, 16, 256, 1024, 4096, LARGEST, 2048, 64, 3]) {
    kernel.setOutput([size]);
    const wanted = Buffer.from(expected.buffer, 0, 8 * size);
    for (let call = 0; call < Math.min(6000, 2 ** 24 / size); call++) {
      const { buffer, byteOffset, byteLength } = kernel(a, clock);
      wrong += Number(!wanted.equals(Buffer.from(buffer, byteOffset, byteLength)));
      places.add(kernel.lastRun.backend);
    }
  }
  t.equal(wrong, 0);
  t.ok(places.has('js'));
  if (GPU.devices().some(({ backend }) => backend === 'simd')) t.ok(places.has('simd'));
});

t.test('pipelines and plans that are read back compute in doubles too', async (t) => {
  const gpu = new GPU();
  t.teardown(() => gpu.destroy());
  const [gap, times] = CASES['gaps between timestamps in a plain array'];
  const gaps = gpu.createKernel(gap, { output: [CELLS] });
  const cents = gpu.createKernel('function (a) { return Math.floor(a[this.thread.x] * 0.14); }', {
    output: [CELLS],
  });
  const pipeline = gpu.createPipeline((given) => cents(gaps(given)));
  for (const given of [times, Float64Array.from(times)]) {
    t.strictSame(
      plain(await pipeline(given)),
      range(CELLS, () => 35),
    );
  }
});
