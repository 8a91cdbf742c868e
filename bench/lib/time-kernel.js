// Times one workload's kernel on one library, and checks its result.
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';

import { measure } from '../../lib/cli/timing.js';
import { isCorrect } from './reference.js';

// Unlike `import`, this also finds peers through NODE_PATH.
const require = createRequire(import.meta.url);

const RESIDENT_CALLS = 8;

async function provideWebGpu() {
  const dawn = await import(pathToFileURL(require.resolve('webgpu')));
  Object.assign(globalThis, dawn.globals);
  Object.defineProperty(globalThis, 'navigator', { value: { gpu: dawn.create([]) } });
}

/** Each way of passing data gives the call to time, and how to read its result. */
const transfers = {
  fresh: ({ kernel, place }) => {
    const args = place((array) => array);
    return { call: () => kernel(...args) };
  },
  into: ({ kernel, place, length, target }) => {
    const args = place((array) => array);
    const out = new Float32Array(length).fill(NaN);
    return { call: () => kernel.into(target(out), ...args) };
  },
  alloc: ({ gpu, kernel, place, length, target }) => {
    const args = place((array) => {
      const shared = gpu.alloc(array.constructor, array.length);
      shared.set(array);
      return shared;
    });
    const out = gpu.alloc(Float32Array, length).fill(NaN);
    return { call: () => kernel.into(target(out), ...args) };
  },
  resident: ({ gpu, kernel, place }) => {
    const args = place((array) => array).map((arg) =>
      typeof arg === 'number' ? arg : gpu.upload(arg),
    );
    kernel.setPipeline(true);
    const first = `cells${'[0]'.repeat(kernel.output.length)}`;
    // Launches are only queued. Reading one cell of the last waits for them all.
    const readOneCell = gpu.createKernel(`function (cells) { return ${first}; }`, { output: [1] });
    const call = () => {
      let texture;
      for (let i = 0; i < RESIDENT_CALLS; i++) texture = kernel(...args);
      readOneCell(texture);
      return texture;
    };
    return { call, calls: RESIDENT_CALLS, read: (texture) => texture.toArray() };
  },
};

/** `expected` is null where only a sample of the cells is to be checked. */
export async function timeKernel(workload, values, expected, job) {
  const { library = 'breakeven', options = {}, transfer = 'fresh', budgetMs, warmUpMs = 0 } = job;
  const awaited = options.mode === 'webgpu';
  if (awaited) await provideWebGpu();
  const { GPU, input } = require(library);
  const gpu = new GPU(options);
  // Starting the backend is not part of the workload's first call.
  await gpu.createKernel('function (a) { return a[0] + 1; }', { output: [64] })([1]);

  const { shapes = [], settings } = workload;
  // gpu.js would otherwise end loops at 1,000 turns.
  const peerSettings = library === 'breakeven' ? {} : { loopMaxIterations: 2 ** 20 };
  const kernel = gpu.createKernel(workload.kernel, { ...peerSettings, ...settings });
  const place = (store) =>
    values.map((value, i) => {
      if (typeof value === 'number') return value;
      return shapes[i] ? input(store(value), shapes[i]) : store(value);
    });
  const length = expected?.length ?? settings.output.reduce((a, b) => a * b);
  // A kernel that scatters adds to what the array holds.
  const target = settings.threads ? (out) => out.fill(0) : (out) => out;
  const { call, calls = 1, read } = transfers[transfer]({ gpu, kernel, place, length, target });

  const backends = new Set();
  for (const end = performance.now() + warmUpMs; performance.now() < end;) {
    await call();
    backends.add(kernel.lastRun?.backend);
  }
  const { ms, firstMs, result } = await measure(call, { budgetMs, awaited });
  const { backend, device } = kernel.lastRun ?? {};
  const correct = isCorrect(workload, values, read ? read(result) : result, expected);
  if (library === 'breakeven') await gpu.destroy();
  return {
    backend,
    device,
    ...(warmUpMs > 0 ? { backends: [...backends] } : { compileMs: Math.max(firstMs - ms, 0) }),
    ms: ms / calls,
    correct,
  };
}
