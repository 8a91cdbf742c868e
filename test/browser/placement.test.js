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

/** Renames the software renderer, which placement would otherwise leave out. */
function poseAsHardware() {
  const { getParameter } = WebGL2RenderingContext.prototype;
  WebGL2RenderingContext.prototype.getParameter = function (name) {
    const value = getParameter.call(this, name);
    return typeof value === 'string' ? value.replace(/swiftshader/gi, 'Iris') : value;
  };
  const info = { vendor: 'intel', architecture: 'gen-12lp', device: '', description: '' };
  Object.defineProperty(GPUAdapter.prototype, 'info', { value: info });
}

function inPage(title, action, expected, before = '', isHardware = true) {
  if (!open) return;
  t.test(title, async (t) => {
    const page = await open(
      t,
      undefined,
      `(${defineKernels})(); ${isHardware ? `(${poseAsHardware})();` : ''} ${before}`,
    );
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
  [{ backend: 'js', reason: /js is done before WebAssembly would be/ }, 3, 'js'],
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
    { backend: 'webgl2', last: 102, reason: /operations.* on js and .* compiled/ },
    { backend: 'webgpu', last: 102 },
    { backend: 'webgl2', last: 102 },
    { backend: 'webgpu', last: 102 },
    ['wasm:0 cpu', 'webgl2:0 integrated', 'webgpu:0 integrated'],
  ],
);

inPage(
  'a software renderer is not taken for a GPU',
  async () => {
    const { heavy, outcome } = globalThis;
    await GPU.isWebGPUAvailable();
    const gpu = new GPU({ mode: 'gpu' });
    const kernel = gpu.createKernel(heavy, { output: [100] });
    const pipeline = gpu.createPipeline((a) => kernel(kernel(a)));
    return [
      await outcome(gpu, heavy),
      await outcome(gpu, heavy, { asyncMode: true }),
      { last: (await pipeline([3]))[99], backend: pipeline.backend },
      GPU.devices().map(({ id, type }) => `${id} ${type}`),
    ];
  },
  [
    { backend: 'wasm', last: 102, reason: /only GPU is a software renderer/ },
    { backend: 'wasm', last: 102 },
    { backend: 'wasm', last: 102 },
    ['wasm:0 cpu', 'webgl2:0 software', 'webgpu:0 software'],
  ],
  '',
  false,
);

inPage(
  'what WebGL2 cannot do goes to wasm, with the reason',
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
    { backend: 'wasm', last: 3, reason: /WebGL2 cannot run this\.store/ },
    { backend: 'wasm', last: 102, reason: /needs doubles[^]*precision: 'single'/ },
    { backend: 'wasm', last: 102, reason: /memoryLimit/ },
    { backend: 'wasm', last: 102 },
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
  'with no GPU at all, large work runs on wasm',
  async () => {
    const { heavy, outcome } = globalThis;
    const pinned = async () => new GPU({ mode: 'webgl2' });
    return [
      await outcome(new GPU({ mode: 'async' }), heavy),
      await outcome(new GPU({ mode: 'gpu' }), heavy),
      await pinned().catch(({ code }) => code),
    ];
  },
  [
    { backend: 'wasm', last: 102 },
    { backend: 'wasm', reason: /WebGL2 is missing/ },
    'ERR_NO_BACKEND',
  ],
  `navigator.gpu.requestAdapter = async () => null;
  OffscreenCanvas.prototype.getContext = HTMLCanvasElement.prototype.getContext = () => null`,
);

inPage(
  'a context that is lost in the middle of a call leaves the call to wasm',
  () => globalThis.outcome(new GPU({ mode: 'gpu' }), globalThis.heavy),
  { backend: 'wasm', last: 102, reason: /context was lost/ },
  `WebGL2RenderingContext.prototype.drawArrays = function () {
    this.getExtension('WEBGL_lose_context')?.loseContext();
  }`,
);

inPage(
  'a plan that turns out slow on the GPU moves to wasm, with its state',
  async () => {
    const { Plan } = await import('/dist/browser/ops.js');
    await GPU.isWebGPUAvailable();
    const count = `function (a, stop) {
      let i = 0;
      for (; i < 1e7; i++) if (i >= stop[0]) break;
      return a[(this.thread.x + 1) % 100] + i;
    }`;
    let state;
    const plan = new Plan(new GPU({ precision: 'single' }), (recorder) => {
      state = recorder.state(new Float32Array(100));
      const stop = recorder.state(Float32Array.of(1));
      const half = recorder.launch(count, { output: [100] }, state, stop);
      recorder.launch(count, { output: [100], into: state }, half, stop);
    });
    const backends = [];
    for (let run = 0; run < 40; run++) {
      await plan.runAsync();
      backends.push(plan.lastRun.backend);
    }
    return [backends[0], backends.at(-1), plan.read(state)[7]];
  },
  ['webgpu', 'wasm', 80],
  // A clock that a dispatch moves by an hour, and a look by a little.
  `let now = 0;
  performance.now = () => (now += 0.01);
  const { dispatchWorkgroups } = GPUComputePassEncoder.prototype;
  GPUComputePassEncoder.prototype.dispatchWorkgroups = function (...counts) {
    now += 3.6e6;
    dispatchWorkgroups.apply(this, counts);
  }`,
);
