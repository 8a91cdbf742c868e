// Measures what a call costs apart from its work, and sets each figure beside its goal.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';

import { GPU, input } from 'breakeven';

import { formatCount, formatRatio, formatTime } from '../lib/core/format.js';
import { measure, median } from '../lib/cli/timing.js';
import { run, runAsScript } from '../scripts/lib/project.js';
import { printGoals } from './lib/report.js';
import { runCheckedJob } from './lib/run-job.js';
import { selectWorkloads } from './workloads/index.js';

const USAGE = `Measures start-up, compilation, fresh results, idle threads and placement over all sizes.

  npm run bench:costs -- [--json] [start | compile | fresh | idle | light | heavy] ...`;

const ALLOWANCE_MS = 100e-6;
const DOUBLE = 'function (a) { return 2 * a[this.thread.x]; }';

const node = (...args) => run(process.execPath, args, { quiet: true });

const atMost = (what, ms, limitMs) => ({
  what,
  measured: formatTime(Math.max(ms, 0)),
  goal: `at most ${formatTime(limitMs)}`,
  met: ms <= limitMs,
});

async function* start() {
  const firstCall = `new GPU().createKernel('${DOUBLE}', { output: [4] })([1, 2, 3, 4]);`;
  const programs = {
    require: ['commonjs', `const { GPU } = require('breakeven'); ${firstCall}`],
    import: ['module', `import { GPU } from 'breakeven'; ${firstCall}`],
  };
  for (const [how, [type, program]] of Object.entries(programs)) {
    const time = (text) =>
      measure(() => node(`--input-type=${type}`, '-e', text), { budgetMs: 600 });
    const added = (await time(program)).ms - (await time('0')).ms;
    yield atMost(`${how} and a first small call, beyond Node's start`, added, 50);
  }
}

/** A kernel's first call beyond its second, in this process, which has compiled others before. */
function compileInWarmProcess({ kernel: source, settings, data, shapes = [] }) {
  const args = data().map((value, i) => (shapes[i] ? input(value, shapes[i]) : value));
  const kernel = new GPU({ mode: 'simd' }).createKernel(source, { ...settings, pipeline: true });
  const [first, second] = [0, 1].map(() => {
    const start = performance.now();
    kernel(...args);
    return performance.now() - start;
  });
  return first - second;
}

function* compile() {
  const chosen = selectWorkloads(['core', 'wide']);
  const warm = chosen.map(compileInWarmProcess);
  yield atMost('source to machine code, median workload', median(warm), 5);
  const cold = chosen.map(
    ({ name }) =>
      runCheckedJob({ name, options: { mode: 'simd' }, transfer: 'into', budgetMs: 10 }).compileMs,
  );
  yield atMost('the same in a new process, where V8 is cold too', median(cold), 5);
}

function* fresh() {
  const [withFresh, withInto] = ['fresh', 'into'].map(
    (transfer) =>
      runCheckedJob({ name: 'subtract-1m', options: { mode: 'simd' }, transfer, budgetMs: 400 }).ms,
  );
  yield atMost('a fresh 4 MB result, beyond into', withFresh - withInto, 1);
}

async function* idle() {
  const values = new Float32Array(2 ** 20);
  const kernel = new GPU({ mode: 'simd' }).createKernel(DOUBLE, { output: [values.length] });
  for (let i = 0; i < 20; i++) kernel.into(values, values);
  await sleep(100);
  const before = process.cpuUsage();
  await sleep(1000);
  const { user, system } = process.cpuUsage(before);
  yield atMost('CPU time in an idle second', (user + system) / 1000, 5);
}

function* placement(weight) {
  for (let size = 1; size <= 2 ** 24; size *= 4) {
    const { times, chose } = JSON.parse(node('bench/lib/size-job.js', weight, String(size)));
    const { plain, automatic, ...pinned } = times;
    const best = Math.min(...Object.values(pinned));
    const against = (ms) => `${formatRatio(automatic / ms)} ${formatTime(ms)}`;
    const limit = Math.min(1.1 * plain, 1.25 * best) + ALLOWANCE_MS;
    yield {
      ...atMost(`${weight}, ${formatCount(size)} cells`, automatic, limit),
      measured: `${formatTime(automatic)} on ${chose}: ${against(plain)} plain, ${against(best)} best pinned`,
    };
  }
}

const PARTS = {
  start,
  compile,
  fresh,
  idle,
  light: () => placement('light'),
  heavy: () => placement('heavy'),
};

await runAsScript(import.meta.url, async (args) => {
  const options = { json: { type: 'boolean' }, help: { type: 'boolean' } };
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  if (values.help) return console.log(USAGE);
  if (!positionals.every((part) => Object.hasOwn(PARTS, part))) throw new Error(USAGE);
  const goals = [];
  for (const part of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
    console.error(`Measuring ${part}`);
    for await (const goal of PARTS[part]()) goals.push(goal);
  }
  printGoals(goals, values.json);
});
