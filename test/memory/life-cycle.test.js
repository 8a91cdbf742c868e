// Threads and processes that start, stop and exit at awkward moments.
import { GPU } from '../../lib/index.js';
import { NATIVE, inProcess, onEach, resultOf } from './support.js';

const SPIN = `function (a, turns) {
  let value = a[this.thread.x];
  for (let i = 0; i < turns; i++) value = (value * 3 + 1) % 1024;
  return value;
}`;

/** Runs `job(GPU, options, index, parentPort)` in Workers. The main thread loads no addon. */
async function inWorkers(_, options) {
  const { Worker } = await import('node:worker_threads');
  const { once } = await import('node:events');
  const script = `
    import { parentPort, workerData } from 'node:worker_threads';
    const { GPU } = await import(workerData.library);
    parentPort.postMessage(await (${options.job})(GPU, workerData, parentPort));`;
  const run = async (_, index) => {
    const url = new URL(`data:text/javascript,${encodeURIComponent(script)}`);
    const worker = new Worker(url, { workerData: { ...options, index }, execArgv: [] });
    const [message] = await once(worker, 'message');
    if (options.terminates) await worker.terminate();
    return message;
  };
  const messages = [];
  for (let round = 0; round < options.rounds; round++) {
    messages.push(...(await Promise.all(Array.from({ length: options.count }, run))));
  }
  return messages;
}

async function addUp(GPU, { mode, index }) {
  const gpu = new GPU({ mode });
  const settings = { output: [2 ** 15], pipeline: true, immutable: true };
  const source = 'function (a, k) { return a[this.thread.x] + k; }';
  const add = gpu.createKernel(source, settings);
  const addLater = gpu.createKernel(source, { ...settings, asyncMode: true });
  let texture = gpu.upload(gpu.alloc(Float32Array, 2 ** 15));
  for (let i = 0; i < 50; i++) texture = await addLater(add(texture, index), index);
  return [...new Set(texture.toArray())];
}

onEach(['gpu', ...NATIVE], 'eight Workers at once each get their own answer', (t, mode) => {
  const answers = resultOf(t, inWorkers, { mode, job: `${addUp}`, count: 8, rounds: 1 });
  t.strictSame(
    answers,
    Array.from({ length: 8 }, (_, index) => [100 * index]),
  );
});

function spinForever(GPU, { mode, index, source }, parent) {
  const spin = new GPU({ mode }).createKernel(source, { output: [4096], asyncMode: index === 1 });
  const values = new Float32Array(4096);
  for (let i = 0; ; i++) {
    if (i < 50 || index === 0) spin(values, 500);
    if (i === 3) parent.postMessage('busy');
  }
}

onEach(NATIVE, 'Workers can be terminated in the middle of kernels', (t, mode) => {
  const options = { mode, job: `${spinForever}`, source: SPIN, count: 2, rounds: 2 };
  t.strictSame(resultOf(t, inWorkers, { ...options, terminates: true }), Array(4).fill('busy'));
});

function spinForHours(GPU, { mode, source }, parent) {
  const spin = new GPU({ mode }).createKernel(source, { output: [4096] });
  spin(new Float32Array(4096), 1);
  parent.postMessage('busy');
  spin(new Float32Array(4096), 1e9);
}

onEach(['gpu', 'simd'], 'terminating a Worker does not wait for its kernel', (t, mode) => {
  const options = { mode, job: `${spinForHours}`, source: SPIN, count: 2, rounds: 1 };
  t.strictSame(resultOf(t, inWorkers, { ...options, terminates: true }), ['busy', 'busy']);
});

function leave({ GPU }, { mode, source, throws }) {
  const gpu = new GPU({ mode });
  const settings = { output: [4096], pipeline: true, immutable: true };
  const texture = gpu.upload(new Float32Array(4096));
  gpu.createKernel(source, settings)(texture, 1000);
  const later = gpu.createKernel(source, { ...settings, asyncMode: true });
  // Hours of work, if anything waited for it.
  for (let i = 0; i < 1000; i++) later(texture, mode === 'simd' ? 1e9 : 60_000);
  if (throws) throw new Error('on purpose');
  process.exit(7);
}

onEach(NATIVE, 'the process can exit with work queued', (t, mode) => {
  t.match(inProcess(leave, { mode, source: SPIN }), { status: 7, stderr: /^$/ });
  t.match(inProcess(leave, { mode, source: SPIN, throws: true }), {
    status: 1,
    stderr: /on purpose/,
  });
});

function spun(value, turns) {
  for (let i = 0; i < turns; i++) value = (value * 3 + 1) % 1024;
  return value;
}

onEach(NATIVE, 'async calls in flight finish, though their GPU is destroyed', async (t, mode) => {
  const gpu = new GPU({ mode });
  const spin = gpu.createKernel(SPIN, { output: [4096], asyncMode: true });
  const texture = gpu.upload(new Float32Array(4096).fill(5));
  const calls = [100, 200, 300, 400].map((turns) => spin(texture, turns));
  await gpu.destroy();
  const results = await Promise.all(calls);
  t.strictSame(
    results.map((values) => values[4095]),
    [100, 200, 300, 400].map((turns) => spun(5, turns)),
  );
});

function pairSum(gpu, settings) {
  return gpu.createKernel(
    function (a, b) {
      return a[this.thread.x] + b[0];
    },
    { output: [2 ** 16], ...settings },
  );
}

/** A plain array whose one element is read through a getter. */
const trap = (action) => Object.defineProperty([0], 0, { get: () => (action(), 1) });
const detach = ({ buffer }) => structuredClone(buffer, { transfer: [buffer] });

onEach(['gpu', ...NATIVE], 'a getter cannot pull memory from under a call', (t, mode) => {
  const gpu = new GPU({ mode });
  const sum = pairSum(gpu);
  const fresh = () => new Float32Array(2 ** 16).fill(2);
  for (let i = 0; i < 10; i++) sum.into(fresh(), fresh(), [1]);

  const [argument, target] = [fresh(), fresh()];
  const detached = { code: 'ERR_ARGUMENT', message: /detached/ };
  t.throws(
    () =>
      sum(
        argument,
        trap(() => argument.length && detach(argument)),
      ),
    detached,
  );
  t.throws(
    () =>
      sum.into(
        target,
        fresh(),
        trap(() => target.length && detach(target)),
      ),
    detached,
  );

  const texture = gpu.upload(fresh());
  t.throws(
    () =>
      sum(
        texture,
        trap(() => texture.delete()),
      ),
    { code: 'ERR_DELETED' },
  );

  const resizable = new ArrayBuffer(2 ** 18, { maxByteLength: 2 ** 18 });
  const shrinking = new Float32Array(resizable).fill(2);
  t.throws(
    () =>
      sum(
        shrinking,
        trap(() => resizable.resize(8)),
      ),
    { code: 'ERR_OUT_OF_BOUNDS', message: /too short: it has 2 cells/ },
  );
  t.equal(sum(fresh(), [1]).at(-1), 3);
});

onEach(NATIVE, 'an argument may be detached while its async call runs', async (t, mode) => {
  const values = new Float32Array(2 ** 16).fill(2);
  const result = pairSum(new GPU({ mode }), { asyncMode: true })(values, [1]);
  detach(values);
  t.strictSame(new Set(await result), new Set([3]));
});
