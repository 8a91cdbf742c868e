// What the conformance suite does not reach: textures, memory, plans and lost devices. Each test's
// function runs in the page.

import t from 'tap';

import { startBrowser } from './support.js';

const open = await startBrowser(t);

/** Keeps hold of every context and device, so that a test can lose them. */
function watchDevices() {
  globalThis.losers = [];
  const { getContext } = OffscreenCanvas.prototype;
  OffscreenCanvas.prototype.getContext = function (...args) {
    const context = getContext.apply(this, args);
    const extension = context?.getExtension?.('WEBGL_lose_context');
    if (extension) globalThis.losers.push(() => extension.loseContext());
    return context;
  };
  const { requestDevice } = GPUAdapter.prototype;
  GPUAdapter.prototype.requestDevice = async function (...args) {
    const device = await requestDevice.apply(this, args);
    globalThis.losers.push(() => (device.destroy(), device.lost));
    return device;
  };
}

function onBoth(title, action, expected, prepare) {
  for (const mode of open ? ['webgl2', 'webgpu'] : []) {
    t.test(`${title} [${mode}]`, async (t) => {
      const page = await open(t, undefined, prepare);
      t.strictSame(await page.evaluate(action, mode), expected);
    });
  }
}

onBoth(
  'explain gives the arithmetic, and says what it cannot give',
  async (mode) => {
    const kernel = new GPU({ mode }).createKernel('function () { return this.thread.x; }', {
      output: [4],
    });
    await kernel();
    const refusal = await Promise.resolve({ target: 'avx2' })
      .then((options) => kernel.explain(options))
      .catch(({ code }) => code);
    return [/Single, because.*A shader computes/s.test(kernel.explain()), refusal];
  },
  [true, 'ERR_NO_BACKEND'],
);

onBoth(
  'a chain of textures copies nothing, and clones keep their values',
  async (mode) => {
    const gpu = new GPU({ mode });
    const settings = { output: [3, 2], pipeline: true };
    const add = function (a, n) {
      return a[this.thread.y][this.thread.x] + n;
    };
    const fresh = gpu.createKernel(add, { ...settings, immutable: true });
    const reused = gpu.createKernel(add, settings);
    let texture = gpu.upload(Float32Array.of(1, 2, 3, 4, 5, 6), [3, 2]);
    for (let i = 0; i < 5; i++) texture = await fresh(texture, 10);
    const { backend, bytesCopied } = fresh.lastRun;
    const kept = (await reused(texture, 100)).clone();
    const latest = await reused(texture, 200);
    await reused.into(texture, texture, 1);
    const firstOf = async (each) => (await each.toArray())[1][0];
    const values = await Promise.all([kept, latest, texture].map(firstOf));
    latest.clear();
    const waits = latest.toArray() instanceof Promise;
    kept.delete();
    const deleted = await (async () => fresh(kept, 1))().catch(({ code }) => code);
    const cleared = await firstOf(latest);
    return [backend === mode, waits === (mode === 'webgpu'), bytesCopied, values, cleared, deleted];
  },
  [true, true, 0, [154, 254, 55], 0, 'ERR_DELETED'],
);

onBoth(
  'every element type and cell size is written, read and kept resident',
  async (mode) => {
    const gpu = new GPU({ mode });
    const wrong = [];
    const cases = [
      ['uint8', 1],
      ['int8', 3],
      ['int16', 1],
      ['uint16', 3],
      ['float16', 2],
      ['float32', 2],
      ['int32', 3],
      ['float64', 1],
      ['float64', 3],
    ];
    for (const [outputType, vector] of cases) {
      const parts = Array.from({ length: vector }, (_, i) => `(x * ${vector} + ${i}) % 101`);
      const cell = vector > 1 ? `[${parts}]` : parts[0];
      const source = `function () { const { x } = this.thread; return ${cell}; }`;
      const texture = await gpu.createKernel(source, {
        output: [77],
        outputType,
        pipeline: true,
      })();
      const last = `function (a) { return a[this.thread.x]${vector > 1 ? `[${vector - 1}]` : ''}; }`;
      const lasts = await gpu.createKernel(last, { output: [77] })(texture);
      const all = [...(await texture.toArray())].flatMap((item) => (vector > 1 ? [...item] : item));
      const isRight =
        all.length === 77 * vector &&
        all.every((value, i) => value === i % 101) &&
        lasts.every((value, x) => value === (x * vector + vector - 1) % 101);
      if (!isRight) wrong.push([outputType, vector]);
    }
    return wrong;
  },
  [],
  // Firefox reads integer textures only as RGBA.
  () => {
    const { getParameter } = WebGL2RenderingContext.prototype;
    WebGL2RenderingContext.prototype.getParameter = function (name) {
      const isAsked = name === this.IMPLEMENTATION_COLOR_READ_FORMAT;
      return isAsked ? this.RGBA_INTEGER : getParameter.call(this, name);
    };
  },
);

onBoth(
  'more arrays than WebGPU binds, in shared, unaligned and overlapping memory',
  async (mode) => {
    const names = Array.from({ length: 14 }, (_, i) => `a${i}`);
    const sum = names.map((name, i) => `${name}[this.thread.x] * ${i + 1}`).join(' + ');
    const kernel = new GPU({ mode }).createKernel(`function (${names}) { return ${sum}; }`, {
      output: [3],
      outputType: 'int16',
    });
    const resizable = new Int16Array(new ArrayBuffer(8, { maxByteLength: 16 }), 0, 4).fill(1);
    const memory = Int16Array.of(9, 1, 2, 3, 9, 9);
    const rest = names.slice(2).map((_, i) => [Uint8Array, Float32Array][i % 2].of(1, 1, i));
    await kernel.into(memory.subarray(2, 5), memory.subarray(1, 4), resizable, ...rest);
    return [...memory];
  },
  [9, 1, 105, 106, 709, 9],
);

onBoth(
  "with tactic: 'speed', Math is the driver's and keeps JavaScript's special cases",
  async (mode) => {
    const special = [NaN, Infinity, -Infinity, 0, -0, 1, -1];
    const values = Float32Array.of(...special, 1e-6, 0.3, -0.7, 2, -2, 3, -2.5, 40, 1000);
    const { length } = values;
    const names = 'sin cos tan asin acos atan atan2 exp log log2 log10 pow sqrt'.split(' ');
    const wrong = [];
    let differs = false;
    for (const name of names) {
      const operands = /2$|pow/.test(name) && name !== 'log2' ? ['x', 'y'] : ['x'];
      const source = `function (a) { return Math.${name}(${operands.map((axis) => `a[this.thread.${axis}]`)}); }`;
      const run = (tactic) =>
        new GPU({ mode }).createKernel(source, { output: [length, length], tactic })(values);
      const [fast, exact] = [await run('speed'), name === 'acos' && (await run(null))];
      fast.forEach((row, y) =>
        row.forEach((actual, x) => {
          const expected = Math.fround(Math[name](values[x], values[y]));
          const error = Math.abs(actual - expected) / Math.max(Math.abs(expected), 1);
          const isExact = expected === 0 || !Number.isFinite(expected);
          if (isExact ? !Object.is(actual, expected) : !(error < 2e-3))
            wrong.push(`${name}(${values[x]}, ${values[y]}) = ${actual}`);
          differs ||= exact && !Object.is(actual, exact[y][x]);
        }),
      );
    }
    return [wrong.slice(0, 20), differs];
  },
  [[], true],
);

onBoth(
  'textures past memoryLimit move to the host and back',
  async (mode) => {
    const limit = 1 << 18;
    const gpu = new GPU({ mode, memoryLimit: limit });
    const settings = { output: [1 << 14], pipeline: true, immutable: true };
    const fill = gpu.createKernel(function (n) {
      return this.thread.x + n;
    }, settings);
    const copy = gpu.createKernel(function (a) {
      return a[this.thread.x];
    }, settings);
    const textures = await Promise.all(Array.from({ length: 16 }, (_, n) => fill(n + 1)));
    let right = 0;
    for (const [n, texture] of textures.entries()) {
      const values = await (await copy(texture)).toArray();
      right += values.every((value, x) => value === x + n + 1);
    }
    const { peak } = gpu.memory();
    const huge = gpu.createKernel(() => 1, { output: [limit] });
    const refusal = await (async () => huge())().catch(({ code }) => code);
    await gpu.destroy();
    const gone = await (async () => textures[0].toArray())().catch(({ code }) => code);
    return [right, peak, refusal, gone];
  },
  [16, 1 << 18, 'ERR_OUT_OF_MEMORY', 'ERR_DELETED'],
);

onBoth(
  'deleted textures are reused, and dropped ones are found',
  async (mode) => {
    const gpu = new GPU({ mode });
    const bytes = 1 << 20;
    const kernel = gpu.createKernel(() => 1, {
      output: [bytes / 4],
      pipeline: true,
      immutable: true,
    });
    for (let i = 0; i < 10; i++) (await kernel()).delete();
    const { peak } = gpu.memory();
    for (let i = 0; i < 10; i++) await kernel();
    for (let i = 0; i < 100 && gpu.memory().live > bytes; i++) {
      await globalThis.gc({ type: 'major', execution: 'async' });
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
    return [peak / bytes, gpu.memory().live <= bytes];
  },
  [1, true],
);

onBoth(
  'async calls take a snapshot, and a launch is split when it is long',
  async (mode) => {
    const gpu = new GPU({ mode });
    // The estimate of its work takes no account of the early exit.
    const kernel = gpu.createKernel(
      function (a, n) {
        let i = 0;
        for (; i < n; i++) if (i >= a[0]) break;
        return this.thread.x + i;
      },
      { output: [20_011], asyncMode: true },
    );
    const data = Float32Array.of(0);
    const calls = [1, 2, 3].map((value) => kernel(data.fill(value), 1e7));
    const results = await Promise.all(calls);
    return results.map((values, i) => values.every((value, x) => value === x + i + 1));
  },
  [true, true, true],
);

onBoth(
  'a pipeline runs its steps on resident data',
  async (mode) => {
    const gpu = new GPU({ mode });
    const step = gpu.createKernel(
      function (a, n) {
        return a[(this.thread.x + 1) % 4] * n;
      },
      { output: [4] },
    );
    const pipeline = gpu.createPipeline((a) => ({ once: step(a, 2), twice: step(step(a, 3), 5) }));
    const profile = await gpu.profile(() =>
      Promise.all([pipeline([1, 2, 3, 4]), pipeline([0, 1, 0, 0])]),
    );
    const counts = {};
    for (const { kind, backend } of profile.events)
      if (backend === mode) counts[kind] = (counts[kind] ?? 0) + 1;
    const values = profile.result.flatMap(({ once, twice }) => [[...once], [...twice]]);
    return [values, counts.kernel, counts.upload, counts.download];
  },
  [
    [
      [4, 6, 8, 2],
      [45, 60, 15, 30],
      [2, 0, 0, 0],
      [0, 0, 0, 15],
    ],
    4, // since the two calls on `a` are fused
    2,
    4,
  ],
);

onBoth(
  'after a lost device, kernels carry on and only its own data is gone',
  async (mode) => {
    const gpu = new GPU({ mode });
    const twice = gpu.createKernel(
      function (a) {
        return 2 * a[this.thread.x];
      },
      { output: [2], pipeline: true, immutable: true },
    );
    const uploaded = gpu.upload([1, 2]);
    const computed = await twice(uploaded);
    await Promise.all(globalThis.losers.map((lose) => lose()));
    const attempts = [() => computed.toArray(), () => twice(computed)];
    const errors = attempts.map((attempt) =>
      (async () => attempt())().catch(({ message }) => message),
    );
    const areClear = (await Promise.all(errors)).map((message) => /data was lost/.test(message));
    return [areClear, [...(await (await twice(uploaded)).toArray())]];
  },
  [
    [true, true],
    [2, 4],
  ],
  watchDevices,
);

onBoth(
  'a plan keeps state, and writes through views of any alignment',
  async (mode) => {
    const { Plan } = await import('/dist/browser/ops.js');
    const add = function (a, n) {
      return a[this.thread.x] + n;
    };
    const states = [];
    const plan = new Plan(new GPU({ mode }), (recorder) => {
      for (const [outputType, Type] of Object.entries({ float32: Float32Array, int8: Int8Array })) {
        const state = recorder.state(Type.of(1, 2, 3, 4, 5));
        states.push(state);
        recorder.repeat(3, (turn) => {
          recorder.launch(
            add,
            { output: [2], outputType, into: state.view(1, [2]) },
            state.view(2, [2]),
            turn,
          );
        });
      }
    });
    await plan.runAsync();
    const first = states.map((state) => [...plan.read(state)]);
    plan.write(states[0].view(3, [1]), [40]);
    await plan.runAsync();
    return [...first, [...plan.read(states[0].view(1, [4]))]];
  },
  [
    [1, 7, 6, 4, 5],
    [1, 7, 6, 4, 5],
    [43, 42, 40, 5],
  ],
);

if (open) {
  t.test("the minified ops give js's answers on webgpu", async (t) => {
    const page = await open(t);
    const [onJs, onGpu] = await page.evaluate(async () => {
      const ops = await import('/dist/browser/ops.js');
      const data = Float32Array.from({ length: 3000 }, (_, i) => ((i * 7919) % 23) - 11);
      const matrix = globalThis.library.input(data, [50, 60]);
      const run = async (gpu) => [
        await ops.sum(gpu, data),
        [...(await ops.prefixSum(gpu, data))],
        [...(await ops.sort(gpu, data))],
        [await ops.sum(gpu, [0.1, 0.2]), await ops.max(gpu, [1.7e12 + 1, 1.7e12 + 2])],
        [...(await ops.prefixSum(gpu, new Int32Array(20).fill(1e9)))],
        [...(await ops.histogram(gpu, [0.1, 0.3, 0.7], { bins: 10, max: 1 }))],
        await ops.matmul(gpu, Int32Array.of(1e9 + 1, -3), Int32Array.of(1001, 5)),
        [...(await ops.sparseMatvec(gpu, [2, 3], [1, 0], [0, 1, 2], [1, 10]))],
        await (async () => ops.sparseMatvec(gpu, [2], [1], [0, 1], [1]))().catch(String),
        [...(await ops.matmul(gpu, matrix, await ops.transpose(gpu, matrix)))[59]],
      ];
      return [await run(new GPU({ mode: 'js' })), await run(new GPU({ mode: 'webgpu' }))];
    });
    t.strictSame(
      onJs[2],
      onJs[2].toSorted((a, b) => a - b),
    );
    t.strictSame(onGpu, onJs);
  });
}
