import v8 from 'node:v8';
import vm from 'node:vm';

import t from 'tap';

import { intercept } from '../../lib/api/intercept.js';
import { GPU } from '../../lib/index.js';
import { WARM_CALLS, addOne, copy, inEveryMode, plain, range } from './support.js';

inEveryMode('lastRun says where a call ran', async (t, gpu, mode) => {
  const kernel = gpu.createKernel(copy, { output: [2] });
  t.equal(kernel.lastRun, null);
  for (const calls of [1, WARM_CALLS]) {
    for (let i = 0; i < calls; i++) kernel(Float32Array.of(1, 2));
    t.match(kernel.lastRun, {
      backend: mode === 'gpu' ? 'js' : mode,
      device: /./,
      reason: /./,
      bytesCopied: Number,
    });
  }
});

t.test('each listed device can be pinned', async (t) => {
  const devices = GPU.devices();
  t.ok(devices.some(({ type }) => type === 'cpu'));
  for (const { id, backend } of devices) {
    const gpu = new GPU({ device: id });
    const kernel = gpu.createKernel(addOne, { output: [1] });
    t.strictSame([kernel([1])[0], kernel.lastRun.backend], [2, backend], id);
    await gpu.destroy();
  }
});

t.test('BREAKEVEN_DEVICE is the default device', async (t) => {
  process.env.BREAKEVEN_DEVICE = 'no such device';
  t.teardown(() => delete process.env.BREAKEVEN_DEVICE);
  t.throws(() => new GPU(), { code: 'ERR_NO_DEVICE' });
  for (const options of [{ device: 'cpu' }, { mode: 'js' }, { mode: 'cpu' }]) {
    t.equal(new GPU(options).createKernel(addOne, { output: [1] })([1])[0], 2);
  }
});

t.test('bad options are refused by name', async (t) => {
  t.throws(() => new GPU('cpu'), { code: 'ERR_SETTING' });
  t.throws(() => new GPU({ mode: 'cuda' }), {
    code: 'ERR_NO_BACKEND',
    message: /'cuda'.*'opencl'/,
  });
  t.throws(() => new GPU({ mode: 'webgl' }), { code: 'ERR_NO_BACKEND' });
  t.throws(() => new GPU({ mode: 'js', device: 'gpu' }), { code: 'ERR_NO_DEVICE' });
  t.throws(() => new GPU({ device: /no such device/ }), { code: 'ERR_NO_DEVICE' });
  t.throws(() => new GPU({ device: 0 }), { message: /^device must be/ });
  t.throws(() => new GPU({ cpuThreads: 0 }), { message: /^cpuThreads must be/ });
  t.throws(() => new GPU({ memoryLimit: '1GB' }), { message: /^memoryLimit must be/ });
  const gpu = new GPU();
  t.throws(() => gpu.createKernel(), { code: 'ERR_ARGUMENT' });
  t.throws(() => gpu.createKernel(copy, [4]), { code: 'ERR_SETTING' });
  const bad = {
    outputType: 'int64',
    precision: 'half',
    loopMaxIterations: -1,
    constants: 3,
    randomSeed: 'x',
  };
  for (const [name, value] of Object.entries(bad)) {
    t.throws(() => gpu.createKernel(copy, { [name]: value }), {
      code: 'ERR_SETTING',
      message: new RegExp(`^${name} must be`),
    });
  }
  t.equal(gpu.kernels.length, 0);
});

t.test("a GPU's settings are its kernels' defaults", async (t) => {
  const gpu = new GPU({ checkBounds: true });
  const next = 'function (a) { return a[this.thread.x + 1]; }';
  t.throws(() => gpu.createKernel(next, { output: [2] })([0, 1]), { code: 'ERR_OUT_OF_BOUNDS' });
  t.strictSame(plain(gpu.createKernel(next, { output: [2], checkBounds: false })([0, 1])), [1, 0]);
});

inEveryMode('alloc gives an ordinary typed array', async (t, gpu) => {
  const [source, target] = [gpu.alloc(Float32Array, 3), gpu.alloc(Float32Array, 3)];
  t.strictSame(source, new Float32Array(3));
  source.set([1, 2, 3]);
  t.strictSame(plain(gpu.createKernel(addOne, { output: [3] }).into(target, source)), [2, 3, 4]);
  t.throws(() => gpu.alloc(Array, 3), { code: 'ERR_ARGUMENT' });
  t.throws(() => gpu.alloc(Int8Array, -1), { code: 'ERR_SIZE' });
});

inEveryMode('profile sees every call, warm ones too', async (t, gpu) => {
  const kernel = gpu.createKernel(addOne, { output: [1] });
  const thrice = () => [1, 2, 3].map((value) => kernel([value])[0]);
  const names = ({ events }) =>
    events.filter(({ kind }) => kind === 'kernel').map(({ name }) => name);
  for (let i = 0; i < WARM_CALLS; i++) thrice();
  t.throws(() => gpu.profile(() => kernel('bad')), { code: 'ERR_ARGUMENT' });
  const profile = gpu.profile(thrice);
  t.strictSame(
    [profile.result, names(profile)],
    [
      [2, 3, 4],
      ['addOne', 'addOne', 'addOne'],
    ],
  );
  t.strictSame(names(await gpu.profile(() => kernel.exec([1]))), ['addOne']);
});

inEveryMode('destroy waits for the end of the turn; dispose does not', async (t, gpu, mode) => {
  const kernel = gpu.createKernel(addOne, { output: [1], pipeline: true });
  for (let i = 0; i < WARM_CALLS; i++) kernel([1]);
  const destroyed = gpu.destroy();
  await null;
  t.strictSame(plain(kernel([1])), [2]);
  await destroyed;
  t.throws(() => kernel([1]), { code: 'ERR_DESTROYED' });
  t.throws(() => gpu.createKernel(copy), { code: 'ERR_DESTROYED' });

  const other = new GPU({ mode });
  const [first, second] = [other.createKernel(copy), other.createKernel(copy)];
  first[Symbol.dispose]();
  t.ok(other.kernels.length === 1 && other.kernels[0] === second.kernel);
  other[Symbol.dispose]();
  t.throws(() => second([1]), { code: 'ERR_DESTROYED' });
});

t.test('kernels that are dropped are collected, and the rest are still destroyed', async (t) => {
  v8.setFlagsFromString('--expose-gc');
  const gpu = new GPU();
  const kept = gpu.createKernel(addOne, { output: [1] });
  const many = range(1000, () => gpu.createKernel(copy, { output: [1] }));
  t.equal(gpu.kernels.length, 1 + many.length);
  many.length = 0;
  vm.runInNewContext('gc')();
  t.ok(gpu.kernels.length < 100 && gpu.kernels[0] === kept.kernel);
  await gpu.destroy();
  t.equal(gpu.kernels.length, 0);
  t.throws(() => kept([1]), { code: 'ERR_DESTROYED' });
});

t.test('an interceptor gets calls in place of a warm kernel', async (t) => {
  const kernel = new GPU().createKernel(addOne, { output: [1] });
  for (let i = 0; i < WARM_CALLS; i++) kernel([1]);
  const record = (called, args, target) => [called === kernel.kernel, args, target];
  t.strictSame(
    intercept(record, () => [kernel([1]), kernel.into('target', [2])]),
    [
      [true, [[1]], undefined],
      [true, [[2]], 'target'],
    ],
  );
  t.equal(kernel([1])[0], 2);
});

inEveryMode(
  'a kernel that is too long for native code stays on js',
  async (t, gpu) => {
    const steps = 'v = Math.pow(v, 1) + Math.sin(v - v);'.repeat(900);
    const kernel = gpu.createKernel(`function (a) { let v = a[0]; ${steps} return v; }`, {
      output: [200],
    });
    t.equal(kernel([2])[199], 2);
    t.match(kernel.fallbackReason, /past the limit/);
  },
  ['gpu'],
);

t.test("the kernels of mode 'cpu' outlive their GPU, with or without a device", async (t) => {
  for (const device of [undefined, 'cpu']) {
    const gpu = new GPU({ mode: 'cpu', device });
    const kernel = gpu.createKernel(addOne, { output: [1] });
    kernel([1]);
    await gpu.destroy();
    t.equal(kernel([2])[0], 3);
  }
});

t.test('pipelines are listed until they or their GPU are destroyed', async (t) => {
  const gpu = new GPU();
  const kernel = gpu.createKernel(addOne, { output: [1] });
  const [first, second] = range(2, () => gpu.createPipeline((a) => kernel(a)));
  t.equal(gpu.pipelines.length, 2);
  await first.destroy();
  t.equal(gpu.pipelines.length, 1);
  await gpu.destroy();
  t.equal(gpu.pipelines.length, 0);
  await t.rejects(second([1]), { code: 'ERR_DESTROYED' });
});
