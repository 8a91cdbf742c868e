// Where calls go when nothing is pinned. Nothing here depends on how long anything takes: a kernel
// is either far too small for a GPU, or so large by its estimate that the GPU is tried first.

import t from 'tap';

import { startBrowser } from './support.js';

const open = await startBrowser(t);

/** Gives the page kernels whose estimate is huge, though they leave their loop at once. */
function defineKernels() {
  const loop = 'let i = 0; for (; i < 1e7; i++) if (i >= a[0]) break;';
  globalThis.heavy = `function (a) { ${loop} return this.thread.x + i; }`;
  globalThis.precise = `function (a) { ${loop} return this.thread.x + (i / 7) * 7; }`;
  globalThis.scatter = `function (a) { ${loop} this.store(99 - this.thread.x, i); }`;
  globalThis.outcome = async (gpu, source, settings) => {
    const kernel = gpu.createKernel(source, { output: [100], ...settings });
    const result = await kernel([3]);
    const { backend, reason } = kernel.lastRun;
    return {
      backend,
      reason,
      last: (result.toArray?.() ?? result)[99],
      why: kernel.fallbackReason,
    };
  };
}

function inPage(title, action, expected, before = '') {
  if (!open) return;
  t.test(title, async (t) => {
    const page = await open(t, undefined, `(${defineKernels})(); ${before}`);
    t.match(await page.evaluate(action), expected);
  });
}

inPage(
  'small work stays on js, and opens no GPU',
  async () => {
    const gpu = new GPU();
    const kernel = gpu.createKernel((a) => a[0] + 1, { output: [500] });
    for (let i = 0; i < 2000; i++) kernel([i]);
    const pipeline = gpu.createPipeline((a) => kernel(kernel(a)));
    return [kernel.lastRun, (await pipeline([1]))[0], pipeline.backend];
  },
  [{ backend: 'js', reason: /js is done before a GPU would answer/ }, 3, 'js'],
  'OffscreenCanvas.prototype.getContext = GPU.prototype.requestAdapter = () => { throw Error("opened") }',
);

inPage(
  'large work is tried on webgl2, or if async on webgpu',
  async () => {
    const { heavy, outcome } = globalThis;
    const gpu = new GPU({ precision: 'single' });
    const kernel = gpu.createKernel(heavy, { output: [100] });
    const pipeline = gpu.createPipeline((a) => kernel(kernel(a)));
    return [
      await outcome(gpu, heavy),
      await outcome(gpu, heavy, { asyncMode: true }),
      await outcome(gpu, heavy, { asyncMode: true, pipeline: true }),
      { last: (await pipeline([3]))[99], backend: pipeline.backend },
      GPU.devices().map(({ id, type }) => `${id} ${type}`),
    ];
  },
  [
    { backend: 'webgl2', last: 102, reason: /operations.* on js and .* on the GPU/ },
    { backend: 'webgpu', last: 102 },
    { backend: 'webgl2', last: 102 },
    { backend: 'webgpu', last: 102 },
    ['js cpu', 'webgl2:0 software', 'webgpu:0 software'],
  ],
);

inPage(
  'what WebGL2 cannot do goes to js, with the reason',
  async () => {
    const { heavy, precise, scatter, outcome } = globalThis;
    const gpu = new GPU({ mode: 'gpu' });
    const results = [
      await outcome(gpu, scatter, { threads: [100] }),
      await outcome(new GPU(), precise),
      await outcome(new GPU({ mode: 'gpu', memoryLimit: 16 }), heavy),
      await outcome(new GPU({ mode: 'cpu' }), heavy),
    ];
    await GPU.isWebGPUAvailable();
    return [...results, await outcome(gpu, scatter, { threads: [100], asyncMode: true })];
  },
  [
    { backend: 'js', last: 3, reason: /WebGL2 cannot run this\.store/, why: /this\.store/ },
    { backend: 'js', last: 102, reason: /needs doubles[^]*precision: 'single'/ },
    { backend: 'js', last: 102, reason: /memoryLimit/ },
    { backend: 'js', last: 102 },
    { backend: 'webgpu', last: 3 },
  ],
);

inPage(
  'a kernel that narrows completely needs no setting to reach a GPU',
  async () => {
    const kernel = new GPU().createKernel(
      `function (a) {
        let most = 0;
        for (let i = 0; i < 1e7; i++) {
          if (i >= a.length) break;
          most = Math.max(most, a[i]);
        }
        return most * a[this.thread.x & 1];
      }`,
      { output: [100] },
    );
    return [kernel(Float32Array.of(0.1, 3))[0], kernel.lastRun.backend];
  },
  [Math.fround(3 * Math.fround(0.1)), 'webgl2'],
);

inPage(
  'with no WebGPU adapter, async calls run on webgl2 and a pin says why not',
  async () => {
    const { heavy, outcome } = globalThis;
    return [
      await outcome(new GPU({ mode: 'async', precision: 'single' }), heavy),
      await outcome(new GPU({ mode: 'webgpu' }), heavy).catch(({ code, message }) => [
        code,
        message,
      ]),
      await GPU.isWebGPUAvailable(),
    ];
  },
  [
    { backend: 'webgl2', last: 102, reason: /no WebGPU/ },
    ['ERR_NO_BACKEND', /no WebGPU adapter/],
    false,
  ],
  'navigator.gpu.requestAdapter = async () => null',
);

inPage(
  'with no GPU at all, everything runs on js',
  async () => {
    const { heavy, outcome } = globalThis;
    const pinned = async () => new GPU({ mode: 'webgl2' });
    return [
      await outcome(new GPU({ mode: 'async' }), heavy),
      await outcome(new GPU({ mode: 'gpu' }), heavy),
      await pinned().catch(({ code }) => code),
    ];
  },
  [{ backend: 'js', last: 102 }, { backend: 'js', reason: /WebGL2 is missing/ }, 'ERR_NO_BACKEND'],
  `navigator.gpu.requestAdapter = async () => null;
  OffscreenCanvas.prototype.getContext = HTMLCanvasElement.prototype.getContext = () => null`,
);

inPage(
  'a context that is lost in the middle of a call leaves the call to js',
  () => globalThis.outcome(new GPU({ mode: 'gpu' }), globalThis.heavy),
  { backend: 'js', last: 102, reason: /context was lost/ },
  `WebGL2RenderingContext.prototype.drawArrays = function () {
    this.getExtension('WEBGL_lose_context')?.loseContext();
  }`,
);
