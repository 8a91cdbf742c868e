import { GPU } from '../../lib/index.js';
import { MB, NATIVE, onEach } from './support.js';

const LENGTH = MB / 4;

function offset(gpu, settings) {
  return gpu.createKernel(
    function (a, k) {
      return a[this.thread.x] + k;
    },
    { output: [LENGTH], ...settings },
  );
}

const TEXTURES = { pipeline: true, immutable: true };
const ramp = Float32Array.from({ length: LENGTH }, (_, i) => i);
const isRampPlus = (values, k) => values.every((value, i) => value === i + k);

onEach(['opencl', 'gl'], 'live textures at four times the limit all read back', (t, mode) => {
  const gpu = new GPU({ mode, memoryLimit: 4 * MB });
  const add = offset(gpu, TEXTURES);
  const textures = [gpu.upload(ramp)];
  while (textures.length < 16) textures.push(add(textures.at(-1), 1));
  t.ok(textures.every((texture, k) => isRampPlus(texture.toArray(), k)));
  t.ok(isRampPlus(add(textures[1], 1).toArray(), 2), 'a spilled one is brought back');
  t.ok(add.lastRun.bytesCopied >= MB);
  t.match(gpu.memory(), { peak: 4 * MB, limit: 4 * MB });
});

onEach(['simd', 'gpu'], 'at the limit, dropped textures are found before it throws', (t, mode) => {
  const gpu = new GPU({ mode, memoryLimit: 4 * MB });
  const add = offset(gpu, TEXTURES);
  for (let k = 0; k < 20; k++) add(ramp, k);
  const held = [];
  t.throws(
    () => {
      while (held.length < 5) held.push(add(ramp, held.length));
    },
    { code: 'ERR_OUT_OF_MEMORY', message: /4 buffers hold 4194304 bytes.*memoryLimit/ },
  );
  held.pop().delete();
  t.ok(isRampPlus(add(held[2], 1).toArray(), 3), 'it is usable afterwards');
});

onEach(NATIVE, 'the figures follow textures into the pool', (t, mode) => {
  const gpu = new GPU({ mode });
  const [first, second] = [gpu.upload(ramp), gpu.upload(ramp)];
  const clone = first.clone();
  t.match(gpu.memory(), { live: 2 * MB, pooled: 0, peak: 2 * MB });
  first.delete();
  second.delete();
  t.match(gpu.memory(), { live: MB, pooled: MB, peak: 2 * MB });
  t.ok(isRampPlus(clone.toArray(), 0));
});

onEach(NATIVE, 'bytesCopied counts what moves', (t, mode) => {
  const gpu = new GPU({ mode });
  const add = offset(gpu);
  add(ramp, 1);
  t.equal(add.lastRun.bytesCopied, mode === 'simd' ? 0 : 2 * MB);
  const chained = offset(gpu, TEXTURES);
  chained(chained(gpu.upload(ramp), 1), 1);
  t.equal(chained.lastRun.bytesCopied, 0);
});

onEach(
  ['simd', 'opencl'],
  "gpu.alloc's memory is used in place, and outlives its GPU",
  async (t, mode) => {
    const gpu = new GPU({ mode });
    const [from, to] = [gpu.alloc(Float32Array, LENGTH + 3), gpu.alloc(Float32Array, LENGTH)];
    t.ok(to.every((value) => value === 0));
    from.set(ramp, 3);
    const add = offset(gpu);
    add.into(to, from.subarray(3), 2);
    const { unifiedMemory } = GPU.devices().find(({ name }) => name === add.lastRun.device);
    t.equal(add.lastRun.bytesCopied, unifiedMemory ? 0 : 2 * MB);
    await gpu.destroy();
    t.ok(isRampPlus(to, 2));
  },
);

onEach(NATIVE, 'a large result is an ordinary array, which can be transferred', (t, mode) => {
  const result = offset(new GPU({ mode }))(ramp, 5);
  t.equal(result.buffer.byteLength, MB);
  const moved = structuredClone(result, { transfer: [result.buffer] });
  t.equal(result.length, 0);
  t.ok(isRampPlus(moved, 5));
});
