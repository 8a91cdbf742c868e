import fs from 'node:fs';
import { parseArgs } from 'node:util';

import { formatRatio, formatTable, formatTime } from '../lib/core/format.js';
import { positiveNumber } from '../lib/cli/options.js';
import { Progress } from '../lib/cli/progress.js';
import { runAsScript } from '../scripts/lib/project.js';
import { addPythonPeers, printPythonPeers } from './lib/beside-python.js';
import { drawSpeedups } from './lib/chart.js';
import { buildLimit, isInstalled, timeGpuJs } from './lib/peers.js';
import { findPython } from './lib/python.js';
import { geometricMean, machine } from './lib/report.js';
import { runJob } from './lib/run-job.js';
import { selectWorkloads, workloads } from './workloads/index.js';

const USAGE = `Times kernels beside the plain loop, and checks their results.

  npm run bench -- [options] [core | wide | large | a name or part of one] ...

  --mode MODE     js, simd, opencl or gl (default: automatic placement)
  --threads N     CPU threads
  --into          write into a reused array instead of returning a fresh one
  --limit         also time hand-vectorised C and OpenBLAS; they reuse their output
  --peers         also time Numba, NumPy and JAX, on float32 and on float64 data.
                  Uses python3, or the interpreter that PYTHON names
  --gpujs MODES   gpu.js's modes to try where it is installed, or "none" (default: cpu,webasm)
  --time MS       how long to time each call for (default: 200)
  --svg FILE      draw the speed-ups as a chart
  --json          one JSON line for each workload and for each set's summary
  --list          the workloads' names

Each workload runs with default settings and with precision: 'single'. The limit is in float32.
"compile" is what the first call took beyond a warm one.`;

const OPTIONS = {
  mode: { type: 'string' },
  threads: { type: 'string' },
  into: { type: 'boolean' },
  limit: { type: 'boolean' },
  peers: { type: 'boolean' },
  gpujs: { type: 'string', default: 'cpu,webasm' },
  time: { type: 'string', default: '200' },
  svg: { type: 'string' },
  json: { type: 'boolean' },
  list: { type: 'boolean' },
  help: { type: 'boolean' },
};

/** Below this a call is all overhead, and a speed-up says nothing about the generated code. */
const SHORTEST_SUMMARISED_MS = 0.1;

/** Starting Python takes longer than timing a workload, so each start serves this many. */
const BATCH = 6;

const COLUMNS = {
  workload: (row) => row.name,
  'plain loop': (row) => row.plainMs && formatTime(row.plainMs),
  default: (row) => row.ms && formatTime(row.ms),
  'speed-up': (row) => row.speedup && formatRatio(row.speedup),
  single: ({ single }) => single.ms && formatTime(single.ms),
  'its speed-up': ({ single }) => single.speedup && formatRatio(single.speedup),
  'ran on': ({ backend, single }) => [...new Set([backend, single.backend])].join(', '),
  compile: (row) => row.compileMs !== undefined && `${row.compileMs.toFixed(1)} ms`,
  limit: (row) => row.limitMs && formatTime(row.limitMs),
  'of limit': (row) => row.limitMs && row.single.ms && formatRatio(row.single.ms / row.limitMs),
  'gpu.js': (row) => row.gpujs && formatTime(row.gpujs.ms),
  'in mode': (row) => row.gpujs?.mode,
  fault: (row) => faultOf(row) || faultOf(row.single),
};

const faultOf = ({ correct, error }) => !correct && (error?.split('\n')[0] ?? 'WRONG RESULT');

function table(rows) {
  const used = Object.entries(COLUMNS).filter(([, cell]) => rows.some(cell));
  return formatTable(
    used.map(([heading]) => heading),
    rows.map((row) => used.map(([, cell]) => cell(row) || '-')),
  );
}

const isSummarised = (row) =>
  row.speedup && row.single.speedup && row.plainMs >= SHORTEST_SUMMARISED_MS;

function summarise(rows) {
  const counted = rows.filter(isSummarised);
  const figuresOf = (runs) => {
    const speedups = runs.map(({ speedup }) => speedup);
    return { geometricMean: geometricMean(speedups), least: Math.min(...speedups) };
  };
  return [...new Set(counted.map(({ set }) => set))].map((set) => {
    const members = counted.filter((row) => row.set === set);
    const single = figuresOf(members.map((row) => row.single));
    return { set, count: members.length, ...figuresOf(members), single };
  });
}

function main(args) {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  if (values.help) return console.log(USAGE);
  if (values.list) return console.log(workloads.map((w) => `${w.set}\t${w.name}`).join('\n'));

  const chosen = selectWorkloads(positionals);
  const budgetMs = positiveNumber('time', values.time);
  const options = {
    mode: values.mode === 'default' ? undefined : values.mode,
    cpuThreads: values.threads && positiveNumber('threads', values.threads),
  };
  const python = values.peers ? findPython() : undefined;
  const transfer = values.into ? 'into' : 'fresh';
  const timeLimit = values.limit ? buildLimit() : undefined;
  const peerModes = values.gpujs !== 'none' && isInstalled('gpu.js') ? values.gpujs.split(',') : [];

  const progress = new Progress(chosen.length);
  const timeWorkload = ({ name, set }) => {
    if (!values.json) progress.step(name);
    const job = { name, options, transfer, budgetMs };
    const ours = runJob({ ...job, timePlain: true });
    const single = runJob({ ...job, options: { ...options, precision: 'single' } });
    const withSpeedup = (run) => ({
      ...run,
      speedup: run.correct && ours.plainMs ? ours.plainMs / run.ms : undefined,
    });
    return {
      name,
      set,
      ...withSpeedup(ours),
      single: withSpeedup(single),
      limitMs: timeLimit?.(name),
      gpujs: timeGpuJs({ name, budgetMs }, peerModes),
    };
  };
  const rows = [];
  for (let first = 0; first < chosen.length; first += BATCH) {
    const batch = chosen.slice(first, first + BATCH);
    const timed = batch.map(timeWorkload);
    if (python) addPythonPeers(python, batch, timed, { options, budgetMs });
    if (values.json) timed.forEach((row) => console.log(JSON.stringify(row)));
    rows.push(...timed);
  }
  progress.clear();

  if (values.svg) fs.writeFileSync(values.svg, drawSpeedups(rows.filter(isSummarised), machine()));
  if (rows.some(COLUMNS.fault)) process.exitCode = 1;
  if (values.json) return summarise(rows).forEach((line) => console.log(JSON.stringify(line)));
  console.log(`${machine()}\n\n${table(rows)}\n`);
  const describe = ({ geometricMean, least }) =>
    `geometric mean ${formatRatio(geometricMean)}, least ${formatRatio(least)}`;
  for (const { set, count, single, ...figures } of summarise(rows)) {
    console.log(`${set} (${count} workloads, leaving out tiny ones)`);
    console.log(`  default: ${describe(figures)}\n  single:  ${describe(single)}`);
  }
  if (python) printPythonPeers(rows, python.libraries);
}

await runAsScript(import.meta.url, main);
