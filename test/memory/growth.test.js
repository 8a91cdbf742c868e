// Memory stays bounded, whatever the caller forgets to free.
import { MB, NATIVE, onEach, resultOf } from './support.js';

function makeTextures({ GPU }, { mode, calls, deletes }) {
  const gpu = new GPU({ mode });
  const fill = gpu.createKernel(
    function (value) {
      return value + this.thread.x;
    },
    { output: [2 ** 20], pipeline: true, immutable: true },
  );
  for (let i = 0; i < 4; i++) fill(i + 0.5).toArray();
  const before = process.memoryUsage.rss();
  let texture;
  for (let i = 0; i < calls; i++) {
    if (deletes) texture?.delete();
    texture = fill(i + 0.5);
  }
  return { last: texture.toArray()[1], growth: process.resourceUsage().maxRSS * 1024 - before };
}

// Enough to pass the limits if anything were kept.
const CALLS = Number(process.env.BREAKEVEN_TEST_CALLS ?? 240);

onEach(NATIVE, 'textures that are never deleted are swept in a synchronous loop', (t, mode) => {
  const { last, growth } = resultOf(t, makeTextures, { mode, calls: CALLS });
  t.equal(last, CALLS + 0.5);
  t.ok(growth < 512 * MB, `grew by ${growth >> 20} MB`);
});

onEach(NATIVE, 'deleted textures are reused', (t, mode) => {
  const { last, growth } = resultOf(t, makeTextures, { mode, calls: CALLS / 4, deletes: true });
  t.equal(last, CALLS / 4 + 0.5);
  t.ok(growth < 64 * MB, `grew by ${growth >> 20} MB`);
});

async function makeGpus({ GPU }, { mode, rounds, destroys }) {
  // Large enough to go native at once: on js, the garbage of its arrays would hide the figure.
  const values = new Float32Array(2 ** 15).fill(2);
  let sum = 0;
  let before;
  for (let round = -100; round < rounds; round++) {
    if (round === 0) before = process.memoryUsage.rss();
    const gpu = new GPU({ mode });
    const double = gpu.createKernel(
      function (a) {
        return 2 * a[this.thread.x];
      },
      { output: [values.length], pipeline: true },
    );
    const texture = double(values);
    if (round % 100 === 0) sum += texture.toArray()[7];
    if (destroys) await gpu.destroy();
  }
  return { sum, growth: process.memoryUsage.rss() - before };
}

onEach(['gpu', ...NATIVE], 'a GPU for each call leaves nothing behind', (t, mode) => {
  const rounds = mode === 'gpu' ? 5000 : 1000;
  const { sum, growth } = resultOf(t, makeGpus, { mode, rounds, destroys: true });
  t.equal(sum, 4 * (rounds / 100 + 1));
  t.ok(growth < 64 * MB, `grew by ${growth >> 20} MB`);
});

onEach(['simd'], 'nor does one that is dropped undestroyed', (t, mode) => {
  const { growth } = resultOf(t, makeGpus, { mode, rounds: 10_000 });
  t.ok(growth < 256 * MB, `grew by ${growth >> 20} MB`);
});

function allocate({ GPU }, { mode }) {
  const gpu = new GPU({ mode });
  const before = process.memoryUsage.rss();
  for (let i = 0; i < 300; i++) gpu.alloc(Float32Array, 2 ** 20).fill(1);
  return process.resourceUsage().maxRSS * 1024 - before;
}

onEach(NATIVE, 'arrays from gpu.alloc are collected', (t, mode) => {
  const growth = resultOf(t, allocate, { mode });
  t.ok(growth < 512 * MB, `grew by ${growth >> 20} MB`);
});

async function mixCalls({ GPU }) {
  const gpu = new GPU();
  const pinned = new GPU({ mode: 'simd' });
  const source = 'function (a, k) { return a[this.thread.x] * k; }';
  const [small, large] = [8, 5000].map((length) => new Float32Array(length).fill(1));
  const textures = { pipeline: true, immutable: true };
  const tiny = gpu.createKernel(source, { output: [8], ...textures });
  const resident = gpu.createKernel(source, { output: [5000], ...textures });
  const arrays = pinned.createKernel(source, { output: [8], dynamicOutput: true });
  const later = pinned.createKernel(source, { output: [8], asyncMode: true });
  const sizes = [];
  for (let i = 0; i < 250_000; i++) {
    tiny(small, i);
    const texture = resident(large, i);
    arrays(texture, i % 3);
    if (i % 16 > 0) texture.delete();
    tiny(small, 0.5).clone().clear();
    if (i % 64 === 0) arrays.setOutput([1 + (i % 1000)]);
    if (i % 256 === 0) await later(small, i);
    if (i % 1000 === 0) sizes.push(process.memoryUsage.rss());
  }
  return [Math.max(...sizes.slice(0, 125)), Math.max(...sizes.slice(125))];
}

onEach(['gpu'], 'a million mixed calls leave memory flat', (t) => {
  const [firstHalf, secondHalf] = resultOf(t, mixCalls);
  t.ok(secondHalf - firstHalf < 24 * MB, `${firstHalf >> 20} MB, then ${secondHalf >> 20} MB`);
});
