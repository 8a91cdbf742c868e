import { execFileSync } from 'node:child_process';

import t from 'tap';

import { GPU, Texture, input } from '../../lib/index.js';
import { WARM_CALLS, addOne, copy, copy2d, inEveryMode, plain, range } from './support.js';

/** An ordinary array, a buffer that waits on a shelf, and one that goes straight back to the pool. */
const LENGTHS = [3, 5000, 100000];

const filled = (gpu, length, value) => gpu.upload(new Float32Array(length).fill(value));

/** The one value that a texture holds everywhere. */
function valueOf(texture) {
  const values = texture.toArray();
  return values.every((value) => value === values[0]) ? values[0] : 'mixed';
}

inEveryMode('immutable results stay apart while deleted storage is reused', async (t, gpu) => {
  for (const length of LENGTHS) {
    const step = gpu.createKernel(addOne, { output: [length], pipeline: true, immutable: true });
    const kept = [];
    let state = filled(gpu, length, 0);
    for (let i = 0; i < 30; i++) {
      const next = step(state);
      if (i % 10 === 0) kept.push(next.clone());
      state.delete();
      state = next;
    }
    t.strictSame([...kept, state].map(valueOf), [1, 11, 21, 30]);
  }
});

inEveryMode('a mutable pipeline overwrites one handle, and never a clone', async (t, gpu) => {
  for (const length of LENGTHS) {
    const fill = gpu.createKernel('function (value) { return value; }', {
      output: [length],
      pipeline: true,
    });
    const handle = fill(0);
    t.ok(range(WARM_CALLS, (i) => fill(i)).every((result) => result === handle));
    const clone = fill(1).clone();
    fill(2);
    t.strictSame([handle, clone].map(valueOf), [2, 1]);
    handle.clear();
    t.equal(valueOf(fill(3)), 3);
    handle.delete();
    t.equal(valueOf(fill(4)), 4);

    const step = gpu.createKernel(addOne, { output: [length], pipeline: true });
    for (let i = 0; i < WARM_CALLS; i++) step(clone);
    t.throws(() => step(step(clone)), { message: /^Source and destination textures are the same/ });
    t.equal(valueOf(step(step(clone).clone())), 3);
  }
});

inEveryMode('clones copy on write', async (t, gpu) => {
  for (const length of LENGTHS) {
    const original = filled(gpu, length, 5);
    const [cleared, written, untouched] = range(3, () => original.clone());
    cleared.clear();
    gpu.createKernel(addOne, { output: [length] }).into(written, written);
    original.toArray().fill(9);
    original.delete();
    t.strictSame([cleared, written, untouched].map(valueOf), [0, 6, 5]);
  }
});

inEveryMode('a deleted texture throws', async (t, gpu) => {
  const kernel = gpu.createKernel(copy, { output: [1] });
  const texture = gpu.upload([1]);
  for (let i = 0; i < WARM_CALLS; i++) kernel(texture);
  texture[Symbol.dispose]();
  texture.delete();
  for (const method of ['toArray', 'clone', 'clear'])
    t.throws(() => texture[method](), { code: 'ERR_DELETED' });
  t.throws(() => kernel(texture), { code: 'ERR_DELETED', message: /Argument "a"/ });
  t.throws(() => kernel.into(texture, [1]), { code: 'ERR_DELETED' });
});

inEveryMode('upload copies, and keeps the shape and type', async (t, gpu) => {
  const data = Int16Array.of(1, 2, 3, 4, 5, 6);
  const texture = gpu.upload(data, [3, 2]);
  data.fill(0);
  t.type(texture, Texture);
  t.strictSame(texture.toArray(), [Int16Array.of(1, 2, 3), Int16Array.of(4, 5, 6)]);
  t.strictSame(
    [texture.output, texture.dimensions],
    [
      [3, 2],
      [3, 2, 1],
    ],
  );
  t.strictSame(plain(gpu.upload([1, 2], [1, 2])), [[1], [2]]);
  t.strictSame(plain(gpu.upload(Float32Array.of(1, 2).buffer)), [1, 2]);
  t.strictSame(plain(gpu.upload(input([1, 2], [2, 1]))), [[1, 2]]);
  t.strictSame(plain(gpu.upload([])), []);
  t.throws(() => gpu.upload([1, 2, 3], [2, 2]), { code: 'ERR_INPUT_SIZE' });
  t.throws(() => gpu.upload(3), { code: 'ERR_ARGUMENT' });
});

inEveryMode('textures pass between backends', async (t, gpu) => {
  for (const mode of ['js', 'gpu', 'cpu']) {
    const other = new GPU({ mode });
    for (const length of LENGTHS) {
      const here = gpu.createKernel(addOne, { output: [length], pipeline: true, immutable: true });
      const there = other.createKernel(addOne, {
        output: [length],
        pipeline: true,
        immutable: true,
      });
      t.equal(valueOf(here(there(here(filled(other, length, 0))))), 3);
    }
    await other.destroy();
  }
});

inEveryMode(
  'a chain on textures copies nothing',
  async (t, gpu) => {
    const step = gpu.createKernel(copy2d, { output: [100, 100], pipeline: true, immutable: true });
    step(step(gpu.upload(new Float32Array(10000), [100, 100])));
    t.equal(step.lastRun.bytesCopied, 0);
  },
  ['js', 'simd', 'wasm', 'opencl', 'gl'],
);

inEveryMode('memory counts what is live', async (t, gpu) => {
  for (const length of LENGTHS.slice(1)) {
    const kernel = gpu.createKernel(addOne, { output: [length], pipeline: true });
    const source = filled(gpu, length, 1);
    const clone = kernel(source).clone();
    t.ok(gpu.memory().live >= 8 * length && gpu.memory().live < 16 * length);
    for (const texture of [source, clone]) texture.delete();
    kernel.destroy();
    t.equal(gpu.memory().live, 0);
    t.ok(gpu.memory().peak >= 8 * length);
  }
});

t.test('tiny work on textures never loads the addon', async (t) => {
  const program = `
    import { GPU } from ${JSON.stringify(new URL('../../lib/index.js', import.meta.url))};
    process.dlopen = () => { console.log('loaded'); };
    const gpu = new GPU();
    const step = gpu.createKernel(${addOne}, { output: [4], pipeline: true, immutable: true });
    let state = gpu.upload([0, 0, 0, 0]);
    for (let i = 0; i < 1000; i++) state = step(state);
    console.log(state.toArray()[3]);
    await gpu.destroy();`;
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', program]);
  t.equal(String(output), '1000\n');
});

inEveryMode("upload's copy of another GPU's texture outlives that GPU", async (t, gpu, mode) => {
  for (const length of LENGTHS) {
    const other = new GPU({ mode });
    const texture = gpu.upload(filled(other, length, 3));
    await other.destroy();
    t.equal(valueOf(texture), 3);
  }
});
