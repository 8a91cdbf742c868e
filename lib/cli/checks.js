// A short conformance suite, aimed at what drivers get wrong. Each check gives the same numbers on
// any device as on js: exactly, unless it is `inexact`.

/**
 * @typedef {object} Check
 * @property {string} name
 * @property {(gpu: any) => unknown} run
 * @property {boolean} [inexact]
 * @property {'float64' | 'keepsNaN'} [needs] of the device
 */

/**
 * Whole numbers from `low`, in no pattern that a wrong index would share.
 * @param {number} length
 * @param {number} low
 * @param {number} count of different values
 * @param {any} [Type]
 */
function wholes(length, low, count, Type = Float32Array) {
  const values = new Type(length);
  for (let i = 0; i < length; i++) values[i] = low + ((Math.imul(i + 1, 0x9e3779b9) >>> 7) % count);
  return values;
}

const CELLS = 1003;
const EDGES = Int32Array.of(0, 1, -1, 2, -7, 31, 32, 33, 65_537, 2 ** 31 - 1, -(2 ** 31));
const SPECIAL = Float32Array.of(NaN, Infinity, -Infinity, 0.5, 1.5, 2.5, -2.5, 3e38, -1e10);

/**
 * @param {string} source
 * @param {object} settings
 * @param {() => unknown[]} args
 * @returns {Check['run']}
 */
const kernel = (source, settings, args) => (gpu) =>
  gpu.createKernel(source, { output: [CELLS], ...settings })(...args());

const MANY = Array.from({ length: 40 }, (_, i) => `a${i}`);

/** @type {Check[]} */
export const CHECKS = [
  {
    name: 'integers',
    run: kernel(
      `function (edges) {
        const a = edges[this.thread.x], b = edges[this.thread.y];
        return [Math.imul(a, b) + (a ^ b), (a / b) | 0, a % b | 0, (a << b) ^ (a >> b) ^ (a >>> b)];
      }`,
      { output: [EDGES.length, EDGES.length], outputType: 'int32' },
      () => [EDGES],
    ),
  },
  {
    name: 'division and roots',
    run: kernel(
      `function (a) {
        const x = a[this.thread.x], y = this.thread.x + 0.5;
        return [x / y, Math.sqrt(x), Math.floor((x * 3) / 3), x + 1e7 - 1e7 - y];
      }`,
      {},
      () => [wholes(CELLS, 1, 1e6).map((/** @type {number} */ x) => x / 8)],
    ),
  },
  {
    name: 'NaN, infinity and rounding',
    needs: 'keepsNaN',
    run: kernel(
      `function (a) {
        const x = a[this.thread.x], y = a[this.thread.y];
        return [x - y, Math.max(x, y), (x < y ? 1 : 0) + (x !== y ? 2 : 0), Math.round(x)];
      }`,
      { output: [SPECIAL.length, SPECIAL.length] },
      () => [SPECIAL],
    ),
  },
  {
    name: 'Math',
    inexact: true,
    run: kernel(
      `function () {
        const x = (this.thread.x + 1) / 100;
        return [Math.sin(x), Math.exp(-x), Math.log(x), Math.atan2(Math.pow(x, 1.5), 3)];
      }`,
      {},
      () => [],
    ),
  },
  {
    name: 'loops and branches',
    run: kernel(
      `function () {
        let n = this.thread.x + 1, steps = 0;
        for (let i = 0; i < 200; i++) {
          if (n === 1) break;
          if (n & 1) n = (3 * n + 1) | 0;
          else n >>= 1;
          if (n % 5 === 0) continue;
          steps++;
        }
        return steps;
      }`,
      {},
      () => [],
    ),
  },
  {
    name: 'local arrays',
    run: kernel(
      `function (a) {
        const counts = new Float32Array(64);
        for (let i = 0; i < 100; i++) counts[(a[i] + this.thread.x) & 63] += i;
        return counts[a[this.thread.x] & 63];
      }`,
      {},
      () => [wholes(CELLS, 0, 1000, Int32Array)],
    ),
  },
  {
    name: 'tiles in shared memory',
    run: kernel(
      `function (a, b) {
        let sum = 0;
        for (let i = 0; i < 70; i++) sum += a[this.thread.y * 70 + i] * b[i * 131 + this.thread.x];
        return sum;
      }`,
      { output: [131, 67] },
      () => [wholes(67 * 70, -9, 19), wholes(70 * 131, -5, 11)],
    ),
  },
  {
    name: 'three axes, and reads past the ends',
    run: kernel(
      `function (a) {
        const at = (this.thread.z * 5 + this.thread.y) * 37 + this.thread.x;
        return a[at - 40] + 2 * a[2 * at];
      }`,
      { output: [37, 5, 3] },
      () => [wholes(555, 1, 99)],
    ),
  },
  ...['uint8', 'float16'].map((outputType) => ({
    name: `narrow elements, to ${outputType}`,
    run: kernel(
      'function (a, b) { return a[this.thread.x] + b[this.thread.x]; }',
      { outputType },
      () => [wholes(CELLS, -128, 256, Int8Array), wholes(CELLS, 0, 60_000, Uint16Array)],
    ),
  })),
  {
    name: 'atomic additions',
    run: kernel(
      'function (bins) { this.atomicAdd(bins[this.thread.x], this.thread.x & 7); }',
      { output: [100], threads: [20_000], outputType: 'int32' },
      () => [wholes(20_000, 0, 90, Int32Array)],
    ),
  },
  {
    name: 'many arrays',
    run: kernel(
      `function (${MANY}) { return ${MANY.map((a, i) => `${i} * ${a}[this.thread.x]`).join(' + ')}; }`,
      {},
      () => MANY.map((_, i) => wholes(CELLS, i, 50 + i)),
    ),
  },
  {
    name: 'textures, transfers and shared memory',
    run(gpu) {
      // More than the staging ring holds.
      const length = 2 ** 20 + 4099;
      const settings = { output: [length], pipeline: true, immutable: true };
      const add = gpu.createKernel('function (a) { return a[this.thread.x] + 1; }', settings);
      const shared = gpu.alloc(Float32Array, length);
      shared.set(wholes(length, 0, 9999));
      const texture = add(add(shared));
      const clone = texture.clone();
      add.into(texture, texture);
      const cleared = add(wholes(length, 0, 7));
      cleared.clear();
      add.into(shared, clone);
      return [texture.toArray(), add(cleared).toArray(), shared];
    },
  },
  {
    name: 'doubles',
    needs: 'float64',
    run: kernel(
      `function (a) {
        const x = a[this.thread.x];
        return [x + 0.1, x / 3, Math.sqrt(x), x % 1000];
      }`,
      { precision: 'double' },
      () => [wholes(CELLS, 1.7e12, 1e6, Float64Array)],
    ),
  },
];
