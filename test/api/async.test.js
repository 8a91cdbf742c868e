import { setImmediate } from 'node:timers/promises';

import t from 'tap';

import { GPU } from '../../lib/index.js';
import { addOne, inEveryMode, plain, range } from './support.js';

inEveryMode('arguments are read at the call', async (t, gpu) => {
  for (const length of [2, 300000]) {
    const kernel = gpu.createKernel(addOne, { output: [length], asyncMode: true });
    const values = new Float32Array(length);
    const texture = gpu.upload(values.fill(7));
    const target = new Float32Array(length);
    const calls = [kernel(values.fill(1)), kernel.into(target, values.fill(2)), kernel(texture)];
    values.fill(-1);
    texture.clear();
    texture.delete();
    const results = await Promise.all(calls);
    t.strictSame(
      results.map((result) => result.at(-1)),
      [2, 3, 8],
    );
    t.equal(results[1], target);
  }
});

inEveryMode('errors reject', async (t, gpu) => {
  const kernel = gpu.createKernel(addOne, { output: [2], checkBounds: true });
  await t.rejects(kernel.exec('text'), { code: 'ERR_ARGUMENT' });
  await t.rejects(kernel.exec([1]), { code: 'ERR_OUT_OF_BOUNDS' });
  await t.rejects(kernel.setAsyncMode(true)(), { code: 'ERR_ARGUMENT' });
  await t.rejects(kernel.getPixels(), { code: 'ERR_OUTPUT' });
  t.strictSame(plain(await kernel([1, 2])), [2, 3]);
});

inEveryMode('calls on one texture keep their order', async (t, gpu) => {
  const kernel = gpu.createKernel(addOne, { output: [3], asyncMode: true });
  const state = gpu.upload([0, 0, 0]);
  await Promise.all(range(5, () => kernel.into(state, state)));
  t.strictSame(plain(state), [5, 5, 5]);
});

inEveryMode(
  'native work leaves the event loop free, and destroy waits for it',
  async (t, gpu) => {
    const kernel = gpu.createKernel(
      function (turns) {
        let value = this.thread.x;
        for (let i = 0; i < turns; i++) value = (value * 1664525 + 1013904223) | 0;
        return value & 0;
      },
      { output: [4096] },
    );
    let settled = false;
    const call = kernel.exec(20000).finally(() => (settled = true));
    // Work done on this thread would have settled the call within a few microtasks.
    for (let i = 0; i < 20; i++) await null;
    t.notOk(settled);
    await gpu.destroy();
    t.equal((await call).length, 4096);
  },
  ['simd', 'wasm', 'opencl', 'gl'],
);

t.test("mode 'async' makes every kernel async", async (t) => {
  const gpu = new GPU({ mode: 'async' });
  const kernel = gpu.createKernel(addOne, { output: [1], pipeline: true, immutable: true });
  const first = kernel([1]);
  t.type(first, Promise);
  t.strictSame(plain(await kernel(await first)), [3]);
  t.throws(() => gpu.combineKernels(kernel, kernel), { code: 'ERR_UNSUPPORTED' });
});

inEveryMode(
  'a call that is refused leaves its target as it was',
  async (t, _, mode) => {
    const gpu = new GPU({ mode, memoryLimit: 2 ** 20 });
    const kernel = gpu.createKernel(addOne, { output: [2], asyncMode: true });
    const target = gpu.upload([7, 7]);
    const clone = target.clone();
    await t.rejects(kernel.into(target, new Float32Array(2 ** 20)), { code: 'ERR_OUT_OF_MEMORY' });
    t.strictSame(plain([target, clone]).flat(), [7, 7, 7, 7]);
    await gpu.destroy();
  },
  ['simd'],
);

inEveryMode("a frame that fails rejects once, with the kernel's own error", async (t, gpu) => {
  const context = { createImageData: () => ({ data: new Uint8Array(4) }), putImageData() {} };
  const kernel = gpu.createKernel('function (a) { this.color(a[9], 0, 0); }', {
    output: [1, 1],
    graphical: true,
    checkBounds: true,
    canvas: { getContext: () => context },
  });
  await t.rejects(kernel.exec([1]), { code: 'ERR_OUT_OF_BOUNDS' });
  // A second, unhandled rejection would fail the test by now.
  await setImmediate();
});
