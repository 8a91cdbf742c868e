import { createRequire } from 'node:module';
import os from 'node:os';
import { parseArgs } from 'node:util';

import { InferenceSession, Tensor } from 'breakeven/onnx';

import { formatRatio, formatTable, formatTime } from '../lib/core/format.js';
import { positiveNumber } from '../lib/cli/options.js';
import { Progress } from '../lib/cli/progress.js';
import { measure } from '../lib/cli/timing.js';
import { runAsScript } from '../scripts/lib/project.js';
import { isInstalled } from './lib/peers.js';
import { machine } from './lib/report.js';
import {
  NETWORKS,
  buildNetwork,
  expectedLogits,
  noiseImage,
  relativeError,
} from './networks/index.js';

const USAGE = `Times five networks on one image, beside onnxruntime-node where it is installed.

  npm run bench:onnx -- [options] [a name or part of one] ...

  --mode MODE   js, simd, opencl or gl (default: automatic placement)
  --threads N   CPU threads, for both
  --time MS     how long to time each network for (default: 500)
  --layers      also print the time of each layer
  --json        one JSON line for each network`;

const OPTIONS = {
  mode: { type: 'string' },
  threads: { type: 'string' },
  time: { type: 'string', default: '500' },
  layers: { type: 'boolean' },
  json: { type: 'boolean' },
  help: { type: 'boolean' },
};

const PEER = 'onnxruntime-node';
const TOLERANCE = 1e-4;

function loadPeer() {
  process.env.ORT_DISABLE_TELEMETRY = '1';
  return isInstalled(PEER) ? createRequire(import.meta.url)(PEER) : null;
}

/** Both libraries take the same calls. Each session is released, so that its threads stop. */
async function time(library, options, { name, bytes, budgetMs, layers }) {
  const start = performance.now();
  const session = await library.InferenceSession.create(bytes, options);
  const createMs = performance.now() - start;
  const { type, data, dims } = noiseImage();
  const feeds = { [session.inputNames[0]]: new library.Tensor(type, data, dims) };
  const { ms, firstMs, result } = await measure(() => session.run(feeds), {
    budgetMs,
    awaited: true,
  });
  if (layers) console.log(`${name}\n\n${await session.profile()}\n`);
  await session.release();
  const error = relativeError(result[session.outputNames[0]].data, expectedLogits(name));
  return { ms, loadMs: createMs + firstMs, error };
}

function table(rows) {
  const cells = rows.map(({ name, ms, loadMs, error, peer }) => [
    name,
    formatTime(ms),
    peer ? formatTime(peer.ms) : '-',
    peer ? formatRatio(ms / peer.ms) : '-',
    formatTime(loadMs),
    error <= TOLERANCE ? error.toExponential(0) : 'WRONG RESULT',
  ]);
  return formatTable(
    ['network', 'breakeven', PEER, 'of its time', 'load and first run', 'error'],
    cells,
  );
}

async function main(args) {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  if (values.help) return console.log(USAGE);
  const isChosen = (name) =>
    positionals.some((part) => name.toLowerCase().includes(part.toLowerCase()));
  const names = Object.keys(NETWORKS).filter((name) => positionals.length === 0 || isChosen(name));
  if (names.length === 0) throw new Error(`The networks are ${Object.keys(NETWORKS).join(', ')}.`);
  const budgetMs = positiveNumber('time', values.time);
  const cpuThreads = values.threads && positiveNumber('threads', values.threads);
  const options = { mode: values.mode === 'default' ? undefined : values.mode, cpuThreads };
  const peerOptions = {
    intraOpNumThreads: cpuThreads ?? os.availableParallelism(),
    logSeverityLevel: 3,
  };
  const peer = loadPeer();

  const progress = new Progress(names.length);
  const rows = [];
  for (const name of names) {
    if (!values.json && !values.layers) progress.step(name);
    const job = { name, bytes: buildNetwork(name), budgetMs };
    const ours = await time({ InferenceSession, Tensor }, options, {
      ...job,
      layers: values.layers,
    });
    rows.push({ name, ...ours, peer: peer && (await time(peer, peerOptions, job)) });
    if (values.json) console.log(JSON.stringify(rows.at(-1)));
  }
  progress.clear();
  if (!rows.every(({ error }) => error <= TOLERANCE)) process.exitCode = 1;
  if (!values.json) console.log(`${machine()}\n\n${table(rows)}`);
}

await runAsScript(import.meta.url, main);
