// Takes every measurement that needs a GPU, and sets each beside its goal.
import os from 'node:os';
import { parseArgs } from 'node:util';

import { GPU } from 'breakeven';

import { isGpu } from '../lib/cli/devices.js';
import { formatRatio, formatTime } from '../lib/core/format.js';
import { runAsScript } from '../scripts/lib/project.js';
import { isInstalled, timeGpuJs } from './lib/peers.js';
import { printGoals } from './lib/report.js';
import { runCheckedJob } from './lib/run-job.js';
import { selectWorkloads } from './workloads/index.js';

const USAGE = `Takes the measurements that need a GPU, in single precision.

  npm run bench:gpu -- [--json] [--software] [placement | peer | pinned | resident | scaling] ...

"peer" needs the packages gpu.js and webgpu, here or on NODE_PATH.
--software accepts PoCL and llvmpipe, to try the command out; their times say nothing about a GPU.`;

const BUDGET_MS = 400;
/** Long enough for a driver to start and compile in the background, once that has come to pay. */
const SETTLING_MS = 5000;
/** Hand-written OpenCL with pinned memory, on an NVIDIA H200. */
const PINNED_MS = { 'subtract-1m': 0.27, 'mandelbrot-4096': 1.5 };
const MATMUL_FLOP = 2 * 2048 ** 3;

function time(name, job) {
  console.error(`${name} ${JSON.stringify(job)}`);
  const options = { precision: 'single', ...job.options };
  return runCheckedJob({ name, budgetMs: BUDGET_MS, ...job, options });
}

const settled = new Map();
function timeAutomatic(name) {
  if (!settled.has(name)) settled.set(name, time(name, { warmUpMs: SETTLING_MS }));
  return settled.get(name);
}

const isOnGpu = (backend) => backend === 'opencl' || backend === 'gl';
/** Goals in absolute terms hold only on the cards that they were set for. */
const onHopper = (device, met) => (/H[12]00/.test(device.name) ? met : undefined);

function* placement() {
  for (const name of ['matmul-2048', 'potential-32768']) {
    const { backends, backend } = timeAutomatic(name);
    const measured = backends.join(', then ');
    yield { what: `${name}: placement`, measured, goal: 'ends on a GPU', met: isOnGpu(backend) };
  }
  const { backends } = timeAutomatic('subtract-1k');
  const met = !backends.some(isOnGpu);
  yield {
    what: 'subtract-1k: placement',
    measured: backends.join(', then '),
    goal: 'never a GPU',
    met,
  };
}

function* peer() {
  if (!isInstalled('gpu.js') || !isInstalled('webgpu'))
    throw new Error('gpu.js or webgpu is not installed');
  for (const { name } of selectWorkloads(['core', 'large'])) {
    const ours = timeAutomatic(name);
    const theirs = timeGpuJs({ name, budgetMs: BUDGET_MS }, ['webgpu']);
    const figure = `${formatTime(ours.ms)} on ${ours.backend}`;
    yield {
      what: `${name}: against gpu.js's webgpu`,
      measured: theirs
        ? `${formatRatio(theirs.ms / ours.ms)} (${figure}, ${formatTime(theirs.ms)})`
        : `${figure}; gpu.js gave no correct result`,
      goal: 'at least 3x',
      met: theirs && theirs.ms >= 3 * ours.ms,
    };
  }
}

function* pinned(deviceOf) {
  const device = deviceOf('opencl');
  for (const [name, byHand] of Object.entries(PINNED_MS)) {
    const { ms } = time(name, { options: { device: device.id }, transfer: 'alloc' });
    yield {
      what: `${name}: gpu.alloc and into on opencl`,
      measured: formatTime(ms),
      goal: `at most ${formatTime(1.3 * byHand)} on an H100 or H200`,
      met: onHopper(device, ms <= 1.3 * byHand),
    };
  }
}

function* resident(deviceOf) {
  const timeOn = (backend, name) =>
    time(name, { options: { device: deviceOf(backend).id }, transfer: 'resident' }).ms;
  for (const name of [
    'subtract-1m',
    'blur-1024',
    'mandelbrot-4096',
    'potential-32768',
    'matmul-2048',
  ]) {
    const opencl = timeOn('opencl', name);
    if (name === 'matmul-2048') {
      const teraflops = MATMUL_FLOP / opencl / 1e9;
      yield {
        what: `${name}: resident on opencl`,
        measured: `${teraflops.toPrecision(3)} TFLOP/s`,
        goal: 'at least 20 on an H100 or H200',
        met: onHopper(deviceOf('opencl'), teraflops >= 20),
      };
    }
    const gl = timeOn('gl', name);
    yield {
      what: `${name}: resident, gl against opencl`,
      measured: `${formatRatio(gl / opencl)} (${formatTime(gl)}, ${formatTime(opencl)})`,
      goal: 'at most 2x',
      met: gl <= 2 * opencl,
    };
  }
}

function* scaling() {
  const cores = Math.min(os.availableParallelism(), 16);
  const [one, all] = [1, cores].map(
    (cpuThreads) =>
      time('mandelbrot-4096', { options: { mode: 'simd', cpuThreads }, transfer: 'into' }).ms,
  );
  yield {
    what: `mandelbrot-4096: simd on ${cores} cores against 1`,
    measured: `${formatRatio(one / all)} (${formatTime(all)}, ${formatTime(one)})`,
    goal: 'at least 10x on 16 cores',
    met: cores === 16 ? one >= 10 * all : undefined,
  };
}

const PARTS = { placement, pinned, resident, scaling, peer };

await runAsScript(import.meta.url, (args) => {
  const flag = { type: 'boolean' };
  const options = { json: flag, software: flag, help: flag };
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  if (values.help) return console.log(USAGE);
  if (!positionals.every((part) => Object.hasOwn(PARTS, part))) throw new Error(USAGE);

  const devices = GPU.devices().filter(
    (device) => isGpu(device) || (values.software && device.type === 'software'),
  );
  if (devices.length === 0)
    throw new Error('There is no GPU here. "npx breakeven doctor" says why.');
  for (const { id, name } of devices) console.error(`${id}: ${name}`);
  function deviceOf(backend) {
    const offered = devices.filter((device) => device.backend === backend);
    if (offered.length === 0) throw new Error(`${backend} offers no GPU`);
    return offered.find(({ type }) => type === 'discrete') ?? offered[0];
  }

  const goals = [];
  for (const part of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
    try {
      for (const goal of PARTS[part](deviceOf)) goals.push(goal);
    } catch (error) {
      goals.push({ what: part, measured: error.message.split('\n')[0], goal: 'runs', met: false });
      process.exitCode = 1;
    }
  }
  printGoals(goals, values.json);
});
