// What is checked and measured. A part has `items`, given the options, and `take` gives one item's
// figures on a device, or throws. Parts run in processes of their own, so figures are plain data.
import * as library from 'breakeven';
import { InferenceSession, Tensor } from 'breakeven/onnx';
import * as ops from 'breakeven/ops';
import { Simulator } from 'breakeven/spiking';

import { floatsOf, loadModel, rmse } from '../../examples/lib/model.js';
import { flatten, shareWrong } from '../../lib/cli/compare.js';
import { measure } from '../../lib/cli/timing.js';
import { cases, isBeyondDevice, runCase } from '../../test/conformance/suite.js';
import { findDisagreement } from '../../test/random/differential.js';
import { timeGpuJs } from '../lib/peers.js';
import { timeKernel } from '../lib/time-kernel.js';
import { buildNetwork, expectedLogits, noiseImage, relativeError } from '../networks/index.js';
import { dataFor, selectWorkloads, workloads } from '../workloads/index.js';
import { noise } from '../workloads/noise.js';
import { timeByHand } from './by-hand.js';
import { kernelFor } from './kernels.js';

const { GPU } = library;

const BUDGET_MS = 60;
/** Long enough for a driver to start and compile in the background, once that has come to pay. */
const SETTLING_MS = 3000;
const RANDOM_BATCH = 5;
const TRANSFER_BYTES = 64 << 20;

const time = async (call, awaited) => (await measure(call, { budgetMs: BUDGET_MS, awaited })).ms;

function check(holds) {
  if (!holds) throw new Error('the result is wrong');
}

async function withGpu(device, use) {
  const gpu = new GPU({ device: device.id, precision: 'single' });
  try {
    return await use(gpu);
  } finally {
    await gpu.destroy();
  }
}

/** Launches are only queued. Reading one cell of the last waits for them all. */
const waiterOn = (gpu) => gpu.createKernel('function (a) { return a[0]; }', { output: [1] });

const conformance = {
  items: () => cases.map(({ name }) => name),
  async take(_, device, index) {
    try {
      const problems = await runCase(library, { device: device.id }, cases[index]);
      if (problems.length > 0) throw new Error(problems[0]);
    } catch (error) {
      if (!isBeyondDevice(cases[index], error)) throw error;
    }
    return {};
  },
};

const random = {
  items: () =>
    [1, 2].flatMap((seed) =>
      ['shapes', 'sums', 'programs', 'singles', 'narrow'].map((family) => `${family} ${seed}`),
    ),
  async take(item, device) {
    const [family, seed] = item.split(' ');
    const run = { family, modes: [device.id], precision: 'single', count: RANDOM_BATCH };
    const { report } = await findDisagreement({ ...run, seed: Number(seed), shrink: false });
    if (report) throw new Error(report);
    return { count: RANDOM_BATCH };
  },
};

async function transfer(gpu, isUpload, isShared) {
  const length = TRANSFER_BYTES / 4;
  const data = (isShared ? gpu.alloc(Float32Array, length) : new Float32Array(length)).fill(7);
  const [wait, texture] = [waiterOn(gpu), gpu.upload(data)];
  const copy = gpu.createKernel('function (a) { return a[this.thread.x]; }', { output: [length] });
  if (!isUpload) data.fill(0);
  const ms = await time(() => (isUpload ? wait(data) : copy.into(data, texture)));
  check(isUpload ? wait(data)[0] === 7 : data.at(-1) === 7);
  return { bytesPerSecond: (1000 * TRANSFER_BYTES) / ms };
}

const BASICS = {
  async 'a call on four cells'(gpu) {
    const add = gpu.createKernel('function (a) { return a[this.thread.x] + 1; }', { output: [4] });
    const data = new Float32Array(4);
    return { ms: await time(() => add(data)) };
  },
  async 'a queued launch'(gpu) {
    const LAUNCHES = 100;
    const settings = { output: [64], pipeline: true };
    const add = gpu.createKernel('function (a) { return a[this.thread.x] + 1; }', settings);
    const [wait, texture] = [waiterOn(gpu), gpu.upload(new Float32Array(64))];
    const ms = await time(() => {
      for (let i = 1; i < LAUNCHES; i++) add(texture);
      check(wait(add(texture))[0] === 1);
    });
    return { ms: ms / LAUNCHES };
  },
  'compiling a new kernel'(gpu) {
    const data = noise(4096, 1);
    waiterOn(gpu)(data);
    // No cache, the driver's included, has seen this index.
    const source = `function (a) { return Math.exp(a[this.thread.x % ${Date.now() % 1e6}]); }`;
    const start = performance.now();
    gpu.createKernel(source, { output: [2 ** 20] })(data);
    return { ms: performance.now() - start };
  },
  'uploading an array': (gpu) => transfer(gpu, true, false),
  'uploading from gpu.alloc': (gpu) => transfer(gpu, true, true),
  'downloading to an array': (gpu) => transfer(gpu, false, false),
  'downloading to gpu.alloc': (gpu) => transfer(gpu, false, true),
};

const basics = {
  items: () => Object.keys(BASICS),
  take: (item, device) => withGpu(device, BASICS[item]),
};

/** A software driver would take minutes over the large ones. */
const workloadNames = (sets, { software }) =>
  selectWorkloads(software ? sets : [...sets, 'large']).map(({ name }) => name);

function prepare(name) {
  const workload = workloads.find((each) => each.name === name);
  const values = dataFor(workload);
  return [workload, values, workload.set === 'large' ? null : workload.plain(...values)];
}

async function timeOurs(prepared, job) {
  const { correct, ...figures } = await timeKernel(...prepared, { budgetMs: BUDGET_MS, ...job });
  check(correct);
  return figures;
}

/** @param {'single' | 'double'} precision */
const kernelsIn = (precision) => ({
  items: (options) => workloadNames(['core', 'wide'], options),
  async take(name, device) {
    const [prepared, options] = [prepare(name), { device: device.id, precision }];
    try {
      const { ms: resident } = await timeOurs(prepared, { options, transfer: 'resident' });
      const { ms: arrays } = await timeOurs(prepared, { options, transfer: 'fresh' });
      return { resident, arrays };
    } catch (error) {
      // No GPU adds to doubles atomically.
      const lacksDoubles =
        !device.float64 || (precision === 'double' && prepared[0].settings.threads);
      if (error.code === 'ERR_UNSUPPORTED' && lacksDoubles) return { needsDoubles: true };
      throw error;
    }
  },
});

const byHand = {
  items: (options) =>
    workloadNames(['core', 'wide'], options).filter((name) =>
      kernelFor(selectWorkloads([name])[0]),
    ),
  take: (name, device) => timeByHand(device, ...prepare(name), BUDGET_MS),
};

const peer = {
  items: (options) => workloadNames(['core'], options),
  take(name) {
    const best = timeGpuJs({ name, budgetMs: BUDGET_MS }, ['webgpu', 'headlessgl']);
    return best ? { arrays: best.ms } : {};
  },
};

const placement = {
  items: (options) => workloadNames(['core'], options),
  take: (name) =>
    timeOurs(prepare(name), { options: { precision: 'single' }, warmUpMs: SETTLING_MS }),
};

const OPS = {
  sum: (data) => [data.reduce((a, b) => a + b)],
  argmax: (data) => [data.reduce((best, value, i) => (value > data[best] ? i : best), 0)],
  prefixSum(data) {
    let total = 0;
    return data.map((value) => (total += value));
  },
  sort: (data) => data.toSorted(),
};

async function timeOp(gpu, name, length) {
  const data = noise(length, 1);
  const [wait, texture] = [waiterOn(gpu), gpu.upload(data)];
  const once = ops[name](gpu, texture);
  check(shareWrong(flatten(once.toArray?.() ?? once), OPS[name](data)) === 0);
  const ms = await time(() => {
    const result = ops[name](gpu, texture);
    if (typeof result === 'number') return;
    wait(result);
    result.delete();
  });
  return { ms };
}

async function timeNetwork(name, device) {
  const session = await InferenceSession.create(buildNetwork(name), { device: device.id });
  const { type, data, dims } = noiseImage();
  const feeds = { [session.inputNames[0]]: new Tensor(type, data, dims) };
  const logits = (await session.run(feeds))[session.outputNames[0]].data;
  check(relativeError(logits, expectedLogits(name)) <= 1e-4);
  const ms = await time(() => session.run(feeds), true);
  await session.release();
  return { ms };
}

async function timeSpiking(device) {
  const STEPS = 100;
  const model = loadModel();
  const simulator = new Simulator(model, { device: device.id });
  await simulator.run(STEPS);
  const [{ label, expected }] = model.probes;
  check(rmse(simulator.probe(label), floatsOf(expected)) < 1e-2);
  const ms = await time(() => simulator.run(STEPS), true);
  await simulator.destroy();
  return { ms: ms / STEPS };
}

const [NETWORK, SPIKING] = ['SqueezeNet 1.1', 'a step of a spiking network'];

const libraries = {
  items: () => [...Object.keys(OPS).map((name) => `${name} of 4M`), SPIKING, NETWORK],
  take(item, device) {
    if (item === NETWORK) return timeNetwork(item, device);
    if (item === SPIKING) return timeSpiking(device);
    return withGpu(device, (gpu) => timeOp(gpu, item.split(' ')[0], 2 ** 22));
  },
};

/** `share` weighs a part's claim on the time. */
export const PARTS = {
  conformance: { ...conformance, share: 4 },
  random: { ...random, share: 2 },
  basics: { ...basics, share: 1 },
  single: { ...kernelsIn('single'), share: 3 },
  double: { ...kernelsIn('double'), share: 3 },
  byHand: { ...byHand, share: 3 },
  libraries: { ...libraries, share: 4 },
  peer: { ...peer, share: 3 },
  placement: { ...placement, share: 3 },
};
