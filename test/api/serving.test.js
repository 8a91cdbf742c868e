// Cancelling, back-pressure, and calls that overlap.
import { getEventListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

import { GPU } from '../../lib/index.js';
import { Plan, sum } from '../../lib/ops/index.js';
import { addOne, detach, inEveryMode, plain, range } from './support.js';

const THREADED = ['gpu', 'simd'];
const LARGE = 1 << 18;
const MB = 2 ** 20;
/** With this many turns, `spin` takes hours, so a test that ends has stopped it. */
const FOR_HOURS = 1e9;

function spin(turns) {
  let value = this.thread.x;
  for (let i = 0; i < turns; i++) value = Math.sin(value) + 1.1;
  return value;
}

const outcomes = async (calls) =>
  (await Promise.allSettled(calls)).map(({ reason }) => reason?.code ?? reason ?? 'done');

inEveryMode(
  'a signal stops a running call, and drops those behind it',
  async (t, gpu) => {
    const kernel = gpu.createKernel(spin, { output: [LARGE] });
    const controller = new AbortController();
    const { signal } = controller;
    const calls = range(100, () => kernel.exec(FOR_HOURS, { signal }));
    t.equal(getEventListeners(signal, 'abort').length, 1);
    await sleep(30);
    controller.abort('enough');
    t.strictSame(new Set(await outcomes(calls)), new Set(['enough']));
    t.equal((await kernel.exec(0, { signal: undefined }))[7], 7);
    await gpu.destroy();
    t.equal(getEventListeners(signal, 'abort').length, 0);
  },
  THREADED,
);

inEveryMode(
  'pipelines, plans and ops take a signal',
  async (t, gpu, mode) => {
    const kernel = gpu.createKernel(spin, { output: [4096] });
    const pipeline = gpu.createPipeline((turns) => kernel(turns));
    const plan = new Plan(gpu, (recorder) => kernel(recorder.scalar('int32')));
    const controller = new AbortController();
    const { signal } = controller;
    const calls = [pipeline(FOR_HOURS, { signal }), plan.runAsync(FOR_HOURS, { signal })];
    await sleep(30);
    controller.abort('enough');
    if (mode === 'gpu') calls.push(sum(new GPU({ mode: 'async' }), [1, 2], { signal }));
    t.strictSame(new Set(await outcomes(calls)), new Set(['enough']));
    t.equal((await pipeline(0))[7], 7);
    t.equal((await plan.runAsync(0))[7], 7);
  },
  THREADED,
);

inEveryMode('a signal that has aborted runs nothing, and a bad one is refused', async (t, gpu) => {
  const kernel = gpu.createKernel(addOne, { output: [2], asyncMode: true });
  const target = Float32Array.of(5, 5);
  const signal = AbortSignal.abort('late');
  t.strictSame(await outcomes([kernel.into(target, [1, 2], { signal })]), ['late']);
  t.strictSame(plain(target), [5, 5]);
  await t.rejects(kernel([1, 2], signal), { code: 'ERR_ARGUMENT', message: /\{ signal \}/ });
  await t.rejects(kernel([1, 2], { signal: 3 }), { code: 'ERR_ARGUMENT' });
  t.strictSame(plain(await kernel([1, 2], {})), [2, 3]);
});

inEveryMode(
  'a cancelled call leaves its array alone, and says so of its texture',
  async (t, gpu) => {
    const kernel = gpu.createKernel(spin, { output: [LARGE], asyncMode: true });
    const [array, texture] = [new Float32Array(LARGE), gpu.upload(new Float32Array(LARGE))];
    const controller = new AbortController();
    const { signal } = controller;
    const calls = [kernel.into(array, 1, { signal }), kernel.into(texture, FOR_HOURS, { signal })];
    controller.abort('enough');
    t.strictSame(await outcomes(calls), ['enough', 'enough']);
    t.throws(() => texture.toArray(), { code: 'ERR_DESTROYED' });
    await gpu.session.queue.idle();
    t.ok(array.every((value) => value === 0));
  },
  THREADED,
);

inEveryMode(
  "disposing cancels its own calls, and nobody else's",
  async (t, gpu) => {
    const [first, second] = range(2, () => gpu.createKernel(spin, { output: [LARGE] }));
    const pipeline = gpu.createPipeline((turns) => second(turns));
    const doomed = [...range(50, () => first.exec(FOR_HOURS)), pipeline(FOR_HOURS)];
    const spared = second.exec(3);
    first[Symbol.dispose]();
    pipeline[Symbol.dispose]();
    t.strictSame(new Set(await outcomes(doomed)), new Set(['ERR_DESTROYED']));
    t.equal((await spared).length, LARGE);
    const last = second.exec(FOR_HOURS);
    gpu[Symbol.dispose]();
    t.strictSame(await outcomes([last]), ['ERR_DESTROYED']);
  },
  THREADED,
);

inEveryMode(
  'a short call ends while a long one runs',
  async (t, gpu) => {
    const kernel = gpu.createKernel(spin, { output: [LARGE] });
    const long = outcomes([kernel.exec(FOR_HOURS)]);
    await sleep(30);
    t.equal((await kernel.exec(0))[7], 7);
    kernel[Symbol.dispose]();
    t.strictSame(await long, ['ERR_DESTROYED']);
  },
  THREADED,
);

inEveryMode(
  'calls wait for memory, with their arguments as they were',
  async (t, _, mode) => {
    const gpu = new GPU({ mode, memoryLimit: 16 * MB });
    const kernel = gpu.createKernel('function (a, b, n) { return a[this.thread.x] + b[0] + n; }', {
      output: [LARGE],
    });
    const [values, texture] = [new Float32Array(LARGE), gpu.upload(new Float32Array(LARGE))];
    const calls = range(60, (n) => {
      if (n % 20 === 0) values.fill(1000 * n);
      return kernel.exec(values, texture, n).then((result) => result.at(-1));
    });
    values.fill(-1);
    texture.delete();
    kernel.destroy();
    t.ok(gpu.memory().live > 4 * MB, 'what is in flight is counted');
    t.strictSame(
      await Promise.all(calls),
      range(60, (n) => 1000 * (n - (n % 20)) + n),
    );
    t.ok(gpu.memory().peak <= 20 * MB);
    t.equal(gpu.memory().live, 0);
    await gpu.destroy();
  },
  THREADED,
);

inEveryMode(
  'calls whose arguments cannot all be kept are refused, and the rest are right',
  async (t, _, mode) => {
    const gpu = new GPU({ mode, memoryLimit: 16 * MB });
    const kernel = gpu.createKernel(addOne, { output: [LARGE] });
    const values = new Float32Array(LARGE);
    const calls = range(40, (n) => kernel.exec(values.fill(n)).then((result) => result[0] - n));
    const results = await Promise.all(calls.map((call) => call.catch(({ code }) => code)));
    t.strictSame(new Set(results), new Set([1, 'ERR_OUT_OF_MEMORY']));
    await gpu.destroy();
  },
  THREADED,
);

inEveryMode(
  "a plan's runs keep their order while they wait, and outlast destroy",
  async (t, _, mode) => {
    const gpu = new GPU({ mode, memoryLimit: 16 * MB });
    const step = gpu.createKernel(addOne, { output: [LARGE] });
    const plan = new Plan(gpu, (recorder) => {
      const state = recorder.state(new Float32Array(LARGE));
      step.into(state, state);
      return step(state);
    });
    const runs = range(30, () => plan.runAsync().then((result) => result[0]));
    plan.destroy();
    t.strictSame(
      await Promise.all(runs),
      range(30, (n) => n + 2),
    );
    await gpu.destroy();
  },
  THREADED,
);

inEveryMode('calls that share an array give what they would one after another', async (t, gpu) => {
  for (const length of [8, LARGE]) {
    const count = gpu.createKernel('function (b) { this.atomicAdd(b[this.thread.x], 1); }', {
      output: [2],
      threads: [length],
      outputType: 'int32',
      asyncMode: true,
    });
    const totals = new Int32Array(3);
    const views = [totals.subarray(0, 2), totals.subarray(1), totals.subarray(0, 2)];
    await Promise.all(views.map((view) => count.into(view, new Uint8Array(length).fill(1))));
    t.strictSame(plain(totals), [0, 2 * length, length]);

    const step = gpu.createKernel(addOne, { output: [length], asyncMode: true });
    const state = new Float32Array(length);
    const calls = [step.into(state, state), step(state), step.into(state, state), step(state)];
    const results = await Promise.all(calls);
    t.strictSame([results[1][0], results[3][0], state[0]], [2, 3, 2]);
  }
});

inEveryMode(
  'an array that a call has yet to write is refused where it cannot be waited for',
  async (t, gpu) => {
    const step = gpu.createKernel(addOne, { output: [LARGE], asyncMode: true });
    const state = new Float32Array(LARGE);
    const calls = [step.into(state, state), step.into(gpu.upload(state), state), step(state)];
    detach(state);
    t.strictSame(new Set(await outcomes(calls)), new Set(['ERR_ARGUMENT']));
  },
  ['simd'],
);

inEveryMode(
  'overlapping calls of a pipeline kernel each get their own result',
  async (t, gpu) => {
    for (const length of [2, 65536]) {
      const kernel = gpu.createKernel('function (id) { return id; }', {
        output: [length],
        pipeline: true,
      });
      const first = (result) => (result.toArray?.() ?? result)[0];
      range(12, () => kernel(0));
      const [one, two] = [kernel.exec(1), kernel.exec(2)];
      const three = kernel(3);
      t.strictSame([await one, await two, three].map(first), [1, 2, 3]);
      t.equal(kernel(4), three, 'synchronous calls go on sharing one');
    }
  },
  ['gpu', 'cpu', 'js', 'simd', 'wasm', 'opencl'],
);

inEveryMode(
  'an endless loop is found on the CPU before a GPU gets it',
  async (t, gpu) => {
    const kernel = gpu.createKernel(
      'function (a) {\n  let x = 1;\n  while (a[0] > 0) x = -x;\n  return x;\n}',
      { output: [50000] },
    );
    const { events } = gpu.profile(() => {
      t.throws(() => kernel([1]), { code: 'ERR_LOOP_LIMIT', message: /while \(a\[0\] > 0\)/ });
    });
    t.strictSame(
      events.filter(({ kind }) => kind === 'kernel'),
      [],
    );
    t.equal(kernel([0])[0], 1);
  },
  ['gl'],
);

inEveryMode(
  'a scan of 20 MB ends',
  async (t, gpu) => {
    const bytes = new Uint8Array(20 * MB).fill(1);
    bytes[bytes.length - 1] = 0;
    const kernel = gpu.createKernel('function (b) { let i = 0; while (b[i]) i++; return i; }', {
      output: [1],
      outputType: 'int32',
    });
    t.equal(kernel(bytes)[0], bytes.length - 1);
  },
  ['gpu', 'js', 'simd'],
);
