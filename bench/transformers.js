import { createRequire } from 'node:module';
import os from 'node:os';

import * as breakeven from 'breakeven/onnx';

import { formatRatio, formatTable, formatTime } from '../lib/core/format.js';
import { runAsScript } from '../scripts/lib/project.js';
import { isInstalled } from './lib/peers.js';
import { machine } from './lib/report.js';
import { relativeError } from './networks/index.js';
import { buildBert, buildGpt2, decoderOf } from './networks/transformers.js';

const PEER = 'onnxruntime-node';

const tokensOf = (count) => Array.from({ length: count }, (_, i) => (i * 7919) % 30000);

/** The median time of the later half of some runs, and the last one's result. */
async function series(count, run) {
  const times = [];
  let result;
  for (let i = 0; i < count; i++) {
    const start = performance.now();
    result = await run(i);
    times.push(performance.now() - start);
  }
  const later = times.slice(count / 2).sort((a, b) => a - b);
  return { ms: later[later.length >> 1], result };
}

async function encode({ Tensor }, session, length) {
  const row = (values) => new Tensor('int64', BigInt64Array.from(values, BigInt), [1, length]);
  const feeds = { input_ids: row(tokensOf(length)), attention_mask: row(Array(length).fill(1)) };
  return (await session.run(feeds)).last_hidden_state.data;
}

async function generate(library, session) {
  const decode = decoderOf(library, session);
  await decode(tokensOf(16));
  return series(48, (i) => decode([i]));
}

const MODELS = [
  {
    build: buildBert,
    cases: {
      'BERT, 64 tokens': (...both) => series(8, () => encode(...both, 64)),
      'BERT, a new length each time': (...both) => series(12, (i) => encode(...both, 61 - 2 * i)),
    },
  },
  { build: buildGpt2, cases: { 'GPT-2, a token with a growing cache': generate } },
];

async function main() {
  process.env.ORT_DISABLE_TELEMETRY = '1';
  const peers = isInstalled(PEER) ? [createRequire(import.meta.url)(PEER)] : [];
  const results = {};
  for (const { build, cases } of MODELS) {
    const bytes = build();
    for (const library of [breakeven, ...peers]) {
      const options = { intraOpNumThreads: os.availableParallelism() };
      const session = await library.InferenceSession.create(bytes, options);
      for (const [name, run] of Object.entries(cases)) {
        (results[name] ??= []).push(await run(library, session));
      }
      await session.release();
    }
  }
  const rows = Object.entries(results).map(([name, [ours, peer]]) => [
    name,
    formatTime(ours.ms),
    peer ? formatTime(peer.ms) : '-',
    peer ? formatRatio(ours.ms / peer.ms) : '-',
    peer ? relativeError(ours.result, peer.result).toExponential(0) : '-',
  ]);
  const headings = ['model', 'breakeven', PEER, 'of its time', 'difference'];
  console.log(`${machine()}\n\n${formatTable(headings, rows)}`);
}

await runAsScript(import.meta.url, main);
