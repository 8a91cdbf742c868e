// Work that the CPU's code shares out or does once: long loops, loops that a row repeats, and
// scattered sums. Each kernel is compared with `js`, and with itself on other numbers of threads.
import t from 'tap';

import { GPU } from '../../lib/index.js';
import { plain } from '../api/support.js';
import { canTest } from '../conformance/backends.js';

const N = 150_001;
const wholes = Float32Array.from({ length: N }, (_, i) => ((i * 7919) % 1009) - 500);
const reals = Float64Array.from({ length: N }, (_, i) => Math.sin(i) + 0.1);

function prepare(options, source, settings) {
  const gpu = new GPU(options);
  t.teardown(() => gpu.destroy());
  return gpu.createKernel(source, { loopMaxIterations: 2 ** 24, ...settings });
}

/** Gives the result on machine code, having checked that threads do not change it. */
function onEveryCount(t, words, source, settings, args) {
  const [first, ...others] = [1, 2, 5].map((cpuThreads) => {
    const kernel = prepare({ mode: 'simd', cpuThreads }, source, settings);
    const result = plain(kernel(...args));
    if (cpuThreads === 1) t.match(kernel.explain().replace(/\s+/g, ' '), words);
    return result;
  });
  for (const other of others) t.ok(String(other) === String(first), 'threads change nothing');
  return first;
}

function agrees(t, words, source, settings, args) {
  const expected = plain(prepare({ mode: 'js' }, source, settings)(...args));
  t.ok(String(onEveryCount(t, words, source, settings, args)) === String(expected), source.name);
}

function sum(a, n) {
  let total = 3;
  for (let i = 0; i < n; i++) total += a[i];
  return total;
}

function extremes(a, n) {
  let [low, high, any, count] = [Infinity, -Infinity, false, 0];
  for (let i = 0; i < n; i++) {
    low = Math.min(low, a[i] + i);
    high = Math.max(high, a[i] - i);
    if (a[i] > 400) count++;
    any ||= a[i] === 508;
  }
  return [low, high, any ? 1 : 0, count];
}

function firstAndLastLeast(a, n) {
  let [least, first, last] = [Infinity, -1, -1];
  for (let i = 0; i < n; i++) if (a[i] < least) [least, first] = [a[i], i];
  least = -500;
  for (let i = 0; i < n; i++) {
    const value = i < 90_000 ? a[i] : 0;
    if (value <= least) [least, last] = [value, i];
  }
  return [first, last];
}

function columns(a, n) {
  let total = 0;
  for (let i = 0; i < Math.floor(n / 3); i++) total += a[3 * i + this.thread.x];
  return total;
}

function nested(a) {
  let total = 0;
  for (let y = 0; y < 299; y++) {
    for (let x = 0; x < 500; x++) if (x !== y) total -= a[y * 500 + x];
  }
  return total;
}

function spread(a, n) {
  let [top, total] = [-Infinity, 0];
  for (let i = 0; i < n; i++) top = Math.max(top, a[i]);
  for (let i = 0; i < n; i++) total += top - a[i];
  return total + this.thread.x;
}

t.test('a long loop of a few threads is cut into chunks', async (t) => {
  if (!canTest(t, 'simd')) return;
  for (const source of [sum, extremes, firstAndLastLeast, nested]) {
    agrees(t, 'is cut into', source, { output: [1] }, [wholes, N].slice(0, source.length));
  }
  agrees(t, 'is cut into', columns, { output: [3] }, [wholes, N]);
  agrees(t, 'is cut into', spread, { output: [1000], precision: 'double' }, [wholes, N]);

  const exact = sum(reals, N);
  const [double] = onEveryCount(t, 'is cut into', sum, { output: [1] }, [reals, N]);
  t.ok(Math.abs(double / exact - 1) < 1e-13);
  const singles = [Float32Array.from(reals), N];
  const [single] = onEveryCount(t, 'cut', sum, { output: [1], precision: 'single' }, singles);
  t.ok(Math.abs(single / exact - 1) < 1e-6);
});

t.test('a loop whose order matters is left whole', async (t) => {
  if (!canTest(t, 'simd')) return;
  const isWhole = /^(?!.*is cut into)/;
  function decay(a, n) {
    let level = 0;
    for (let y = 0; y < n / 100; y++) {
      for (let x = 0; x < 100; x++) level += a[y * 100 + x];
      if (level > 600) level = 0;
    }
    return level;
  }
  agrees(t, isWhole, decay, { output: [1] }, [wholes, 150_000]);
  agrees(t, isWhole, sum, { output: [1], reproducible: true }, [reals, N]);
});

t.test('a count that keeps changing is cut into chunks as well', async (t) => {
  if (!canTest(t, 'simd')) return;
  for (const precision of ['single', 'double']) {
    const kernel = prepare({ mode: 'simd' }, sum, { output: [1], precision });
    const counts = [...Array(40).keys(), -1, 1023, 1024, 1025, 16_384, 70_001, N];
    t.strictSame(
      counts.map((n) => kernel(wholes, n)[0]),
      counts.map((n) => sum(wholes, n)),
    );
  }
});

function centreRows(a, width) {
  let [total, top] = [0, -Infinity];
  for (let i = 0; i < width; i++) top = Math.max(top, a[this.thread.y * width + i]);
  for (let i = 0; i < width; i++) total += a[this.thread.y * width + i] - top;
  return a[this.thread.y * width + this.thread.x] - total;
}

t.test('a loop that many threads repeat runs once', async (t) => {
  if (!canTest(t, 'simd')) return;
  agrees(t, 'the same for every x runs once', centreRows, { output: [131, 37] }, [wholes, 131]);
  function bothWays(a) {
    let [row, column] = [0, 0];
    for (let i = 0; i < 70; i++) row += a[this.thread.y * 70 + i];
    for (let i = 0; i < 50; i++) column += a[i * 70 + this.thread.x];
    return row - 2 * column + this.thread.z;
  }
  agrees(t, /every x and z.*every y and z/, bothWays, { output: [70, 50, 2] }, [wholes]);
  function flat(a) {
    const start = Math.floor(this.thread.x / 90) * 90;
    let total = 0;
    for (let i = 0; i < 90; i++) total += a[start + i];
    return a[this.thread.x] - total;
  }
  agrees(t, 'runs once', flat, { output: [90 * 41] }, [wholes]);
  function belowDiagonal(a) {
    const { x, y } = this.thread;
    if (x > y) return 0;
    if (a[y * 100 + x] < 0) return -1;
    let [top, total] = [-Infinity, 0];
    for (let i = 0; i <= y; i++) top = Math.max(top, a[y * 100 + i]);
    for (let i = 0; i <= y; i++) total += top - a[y * 100 + i];
    return total + x;
  }
  agrees(t, 'every x runs once', belowDiagonal, { output: [100, 100] }, [wholes]);
});

t.test('so it does where the output keeps changing', async (t) => {
  if (!canTest(t, 'simd')) return;
  const [ours, theirs] = ['simd', 'js'].map((mode) =>
    prepare({ mode }, centreRows, { output: [1, 1], dynamicOutput: true }),
  );
  for (let height = 1; height < 40; height++) {
    const width = 1 + ((height * 13) % 47);
    const run = (kernel) => String(plain(kernel.setOutput([width, height])(wholes, width)));
    if (run(ours) !== run(theirs)) t.fail(`${width} x ${height}`);
  }
  t.pass();
});

t.test('a row that a thread walks repeatedly is copied once', async (t) => {
  if (!canTest(t, 'simd')) return;
  function nearest(points, depth) {
    let [least, best] = [Infinity, -1];
    for (let c = 0; c < 30; c++) {
      let distance = 0;
      for (let i = 0; i < depth; i++) {
        distance += Math.abs(points[this.thread.x * depth + i] - points[90_000 + c * depth + i]);
      }
      if (distance < least) [least, best] = [distance, c];
    }
    return best * 20_000 + least;
  }
  agrees(t, 'first copies the row', nearest, { output: [1003] }, [wholes, 21]);
});

t.test('a loop over all others leaves out only the thread itself', async (t) => {
  if (!canTest(t, 'simd')) return;
  function others(a, n) {
    let [near, far] = [0, 0];
    for (let j = 0; j < n; j++) {
      if (j === this.thread.x) continue;
      const distance = Math.abs(a[j] - a[this.thread.x]) + 1;
      near = (near + Math.floor(Math.sqrt(distance)) + Math.floor(900 / distance)) % 1001;
      far += distance;
    }
    return [near, far];
  }
  agrees(t, 'different sides of a branch', others, { output: [203] }, [wholes, 210]);
});

t.test('scattered sums go to private copies', async (t) => {
  if (!canTest(t, 'simd')) return;
  function count(a) {
    if (a[this.thread.x] !== 7) this.atomicAdd(a[this.thread.x] + 450, 1 + (this.thread.x & 1));
  }
  const settings = { output: [900], threads: [N], outputType: 'int32' };
  agrees(t, 'their own copies', count, settings, [wholes]);

  const kernel = prepare({ mode: 'simd' }, count, settings);
  const once = kernel(wholes);
  const twice = Int32Array.from(once);
  kernel.into(twice, wholes);
  t.strictSame(
    twice,
    once.map((n) => 2 * n),
    'what the target held is kept',
  );

  function countAndMark(a) {
    if (this.thread.x === 0) this.store(0, 5);
    this.atomicAdd(a[this.thread.x] + 501, 1);
  }
  agrees(t, 'are atomic', countAndMark, settings, [wholes]);
});
