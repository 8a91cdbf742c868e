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

const ENGINES = [...NATIVE, 'wasm'];

onEach(ENGINES, 'textures that are never deleted are swept in a synchronous loop', (t, mode) => {
  const { last, growth } = resultOf(t, makeTextures, { mode, calls: CALLS });
  t.equal(last, CALLS + 0.5);
  t.ok(growth < 512 * MB, `grew by ${growth >> 20} MB`);
});

onEach(ENGINES, 'deleted textures are reused', (t, mode) => {
  const { last, growth } = resultOf(t, makeTextures, { mode, calls: CALLS / 4, deletes: true });
  t.equal(last, CALLS / 4 + 0.5);
  t.ok(growth < 64 * MB, `grew by ${growth >> 20} MB`);
});

async function makeGpus({ GPU }, { mode, rounds, destroys }) {
  // Large enough to go native at once.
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

onEach(['gpu', ...ENGINES], 'a GPU for each call leaves nothing behind', (t, mode) => {
  const rounds = mode === 'gpu' ? 5000 : 1000;
  const { sum, growth } = resultOf(t, makeGpus, { mode, rounds, destroys: true });
  t.equal(sum, 4 * (rounds / 100 + 1));
  t.ok(growth < 64 * MB, `grew by ${growth >> 20} MB`);
});

onEach(['simd', 'wasm'], 'nor does one that is dropped undestroyed', (t, mode) => {
  const { growth } = resultOf(t, makeGpus, { mode, rounds: 10_000 });
  t.ok(growth < 256 * MB, `grew by ${growth >> 20} MB`);
});

/** What a synchronous loop still holds after a collection, in its middle and at its end. */
async function heldByLoop({ GPU }, { mode, length, rounds, makes }) {
  const [v8, vm] = await Promise.all([import('node:v8'), import('node:vm')]);
  v8.setFlagsFromString('--expose-gc');
  const collect = vm.runInNewContext('gc');
  const values = new Float32Array(length).fill(2);
  const settings = { output: [length], pipeline: true };
  const source = 'function (a) { return 2 * a[this.thread.x]; }';
  const shared = new GPU({ mode });
  const round = {
    gpus() {
      const gpu = new GPU({ mode });
      gpu.createKernel(source, settings)(values);
      gpu.destroy();
    },
    kernels: () => shared.createKernel(source, settings)(values),
    textures: () => shared.upload(values),
  }[makes];
  return [0, 1].map(() => {
    for (let i = 0; i < rounds / 2; i++) round();
    // The second waits for the first to finish freeing arrays.
    collect();
    collect();
    const { heapUsed, external } = process.memoryUsage();
    return { heap: heapUsed, external, peak: process.resourceUsage().maxRSS * 1024 };
  });
}

onEach(['js'], 'nor do GPUs that a synchronous loop destroys, with textures on js', (t, mode) => {
  const [half, end] = resultOf(t, heldByLoop, { mode, length: 8192, rounds: 5000, makes: 'gpus' });
  t.ok(end.heap + end.external - half.heap - half.external < 2 * MB);
});

for (const makes of ['gpus', 'kernels']) {
  onEach(['simd'], `${makes} with native textures are swept in a synchronous loop`, (t, mode) => {
    const [half, end] = resultOf(t, heldByLoop, { mode, length: 2 ** 18, rounds: 1000, makes });
    t.ok(end.peak - half.peak < 200 * MB, `${half.peak >> 20} MB, then ${end.peak >> 20} MB`);
  });
}

onEach(['js'], 'counting dropped textures takes bounded memory too', (t, mode) => {
  const options = { mode, length: 4096, rounds: 140_000, makes: 'textures' };
  const [half, end] = resultOf(t, heldByLoop, options);
  t.ok(end.heap - half.heap < 2 * MB, `${half.heap >> 20} MB, then ${end.heap >> 20} MB`);
});

onEach(['simd'], 'destroy reaches the textures of a GPU that is itself dropped', (t, mode) => {
  const code = resultOf(
    t,
    async ({ GPU }, options) => {
      const [v8, vm] = await Promise.all([import('node:v8'), import('node:vm')]);
      v8.setFlagsFromString('--expose-gc');
      const [texture, destroyed] = ((gpu) => [gpu.upload(new Float32Array(8192)), gpu.destroy()])(
        new GPU({ mode: options.mode }),
      );
      vm.runInNewContext('gc')();
      await destroyed;
      return Promise.resolve()
        .then(() => texture.toArray())
        .catch((error) => error.code);
    },
    { mode },
  );
  t.equal(code, 'ERR_DELETED');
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
