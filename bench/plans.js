// Measures plans, ops and the spiking simulator, and sets each figure beside its goal.
import { parseArgs } from 'node:util';

import { GPU } from 'breakeven';
import * as ops from 'breakeven/ops';
import { Simulator } from 'breakeven/spiking';

import { loadModel } from '../examples/lib/model.js';
import { formatRatio, formatTime } from '../lib/core/format.js';
import { measure } from '../lib/cli/timing.js';
import { runAsScript } from '../scripts/lib/project.js';
import { copiesOf } from './lib/copies.js';
import { plainSimulator } from './lib/plain-spiking.js';
import { printGoals } from './lib/report.js';

const USAGE = `Measures fused pipelines, ops on 4M values and the spiking simulator.

  npm run bench:plans -- [--json] [--model FILE] [chain | step | sum | sort | scan | spiking] ...`;

const LENGTH = 2 ** 22;
const STEPS = 300;

const values = Float32Array.from({ length: LENGTH }, (_, i) => Math.abs(Math.sin(i * i)));
const time = async (call, awaited) => (await measure(call, { budgetMs: 400, awaited })).ms;

function faster(what, ms, baselineMs, goal) {
  const measured = `${formatRatio(baselineMs / ms)}: ${formatTime(ms)} against ${formatTime(baselineMs)}`;
  return goal
    ? { what, measured, goal: `at least ${goal}x`, met: baselineMs / ms >= goal }
    : { what, measured, goal: '' };
}

async function* chain() {
  const gpu = new GPU();
  const kernels = ['v * 1.5 + 1', 'Math.abs(v - 2)', 'v * v', 'Math.min(v, 0.5)', 'v - 3'].map(
    (body) =>
      gpu.createKernel(`function (a) { const v = a[this.thread.x]; return ${body}; }`, {
        output: [LENGTH],
      }),
  );
  const [one, five] = [1, 5].map((count) =>
    gpu.createPipeline((data) =>
      kernels.slice(0, count).reduce((last, kernel) => kernel(last), data),
    ),
  );
  const [oneMs, fiveMs] = [
    await time(() => one(values), true),
    await time(() => five(values), true),
  ];
  yield {
    what: 'a pipeline of five kernels, to one of one',
    measured: `${formatRatio(fiveMs / oneMs)}: ${formatTime(fiveMs)} against ${formatTime(oneMs)}`,
    goal: 'at most 1.5x',
    met: fiveMs <= 1.5 * oneMs,
  };
  const { temporaryBytes } = five.plan;
  yield {
    what: 'its intermediate bytes',
    measured: `${temporaryBytes}`,
    goal: '0',
    met: temporaryBytes === 0,
  };
  await gpu.destroy();
}

async function* step() {
  const turns = 10_000;
  const plan = new ops.Plan(new GPU({ mode: 'simd' }), (recorder) => {
    const [a, b] = [0, 1].map(() => recorder.state(new Float32Array(16)));
    const shift = 'function (a) { return a[this.thread.x + 1] + 1; }';
    recorder.repeat(turns / 2, () =>
      recorder.launch(shift, { into: a }, recorder.launch(shift, { into: b }, a)),
    );
  });
  yield {
    what: 'a small launch in a plan',
    measured: formatTime((await time(() => plan.run())) / turns),
    goal: '',
  };
}

function plainSum(data) {
  let total = 0;
  for (let i = 0; i < data.length; i++) total += data[i];
  return total;
}

function pairwise(from, to) {
  const middle = (from + to) >> 1;
  return to - from === 1
    ? values[from]
    : Math.fround(pairwise(from, middle) + pairwise(middle, to));
}

async function* sum() {
  const gpu = new GPU({ mode: 'simd' });
  yield faster(
    'sum, to the plain loop',
    await time(() => ops.sum(gpu, values)),
    await time(() => plainSum(values)),
    5,
  );
  const [own, paired] = [ops.sum(gpu, values), pairwise(0, LENGTH)].map((total) =>
    Math.abs(total - plainSum(values)),
  );
  yield {
    what: 'its error',
    measured: own.toPrecision(3),
    goal: `at most ${paired.toPrecision(3)}, as in pairs`,
    met: own <= paired,
  };
}

async function* sort() {
  const gpu = new GPU({ mode: 'simd' });
  const expected = values.toSorted();
  if (!ops.sort(gpu, values).every((value, i) => value === expected[i]))
    throw new Error('The sort is wrong');
  yield faster(
    'sort, to Float32Array’s',
    await time(() => ops.sort(gpu, values)),
    await time(() => values.toSorted()),
    4,
  );
}

function plainTotals(data) {
  const totals = new Float32Array(data.length);
  for (let i = 0, total = 0; i < data.length; i++) totals[i] = total += data[i];
  return totals;
}

async function* scan() {
  const gpu = new GPU({ mode: 'simd' });
  yield faster(
    'prefixSum, to the plain loop',
    await time(() => ops.prefixSum(gpu, values)),
    await time(() => plainTotals(values)),
  );
}

async function* spiking({ model: file }) {
  const launches = [];
  for (const copies of [1, 8]) {
    const model = copiesOf(loadModel(file), copies);
    const [sim, plain] = [new Simulator(model), plainSimulator(model)];
    const neurons = model.populations.reduce((total, { size }) => total + size, 0);
    const ms = (await time(() => sim.run(STEPS), true)) / STEPS;
    const plainMs = (await time(() => plain(STEPS / 10))) / (STEPS / 10);
    yield faster(`a step of ${neurons} neurons, to plain loops`, ms, plainMs, 10);
    launches.push(sim.launchesPerStep);
    await sim.destroy();
  }
  yield {
    what: 'launches in those steps',
    measured: launches.join(' and '),
    goal: 'equal',
    met: launches[0] === launches[1],
  };
}

const PARTS = { chain, step, sum, sort, scan, spiking };

await runAsScript(import.meta.url, async (args) => {
  const options = {
    json: { type: 'boolean' },
    help: { type: 'boolean' },
    model: { type: 'string' },
  };
  const { values: given, positionals } = parseArgs({ args, options, allowPositionals: true });
  if (given.help) return console.log(USAGE);
  if (!positionals.every((part) => Object.hasOwn(PARTS, part))) throw new Error(USAGE);
  const goals = [];
  for (const part of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
    for await (const goal of PARTS[part](given)) goals.push(goal);
  }
  printGoals(goals, given.json);
});
