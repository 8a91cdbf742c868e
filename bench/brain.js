// Trains brain.js's NeuralNetworkGPU on this package, beside its plain JavaScript NeuralNetwork.
import { createRequire } from 'node:module';
import path from 'node:path';
import { parseArgs } from 'node:util';

import { formatRatio, formatTime } from '../lib/core/format.js';
import { median } from '../lib/cli/timing.js';
import { runAsScript } from '../scripts/lib/project.js';
import { createAliasedProject } from '../test/compat/alias.js';
import { XOR, train, withSeed } from '../test/compat/training.js';
import { printGoals } from './lib/report.js';

const RUNS = 5;

/** Eight classes, each a noisy copy of its own pattern of 64 values. */
function clusters(count) {
  const centres = Array.from({ length: 8 }, () => Array.from({ length: 64 }, Math.random));
  return Array.from({ length: count }, (_, row) => ({
    input: centres[row % 8].map((value) => 0.7 * value + 0.3 * Math.random()),
    output: centres.map((_, label) => Number(label === row % 8)),
  }));
}

const NETWORKS = [
  { name: 'XOR, 2-3-1', hiddenLayers: [3], data: XOR, iterations: 10000, leastSpeed: 0.25 },
  {
    name: 'wide, 64-128-128-8',
    hiddenLayers: [128, 128],
    data: withSeed(() => clusters(512)),
    iterations: 5,
    leastSpeed: 4,
  },
];

/** A run covers construction, building the kernels, training and predicting. */
function time(Network, { hiddenLayers, data, iterations }, mode) {
  let predictions;
  const times = Array.from({ length: RUNS }, () => {
    const start = performance.now();
    predictions = train(Network, { hiddenLayers, mode }, data, iterations);
    return performance.now() - start;
  });
  return { ms: median(times), predictions };
}

function race(brain, network, mode) {
  const plain = time(brain.NeuralNetwork, network, mode);
  const ours = time(brain.NeuralNetworkGPU, network, mode);
  if (!ours.predictions.every((value, i) => Math.abs(value - plain.predictions[i]) < 1e-3)) {
    throw new Error(`${network.name}: the two networks disagree`);
  }
  const speed = plain.ms / ours.ms;
  return {
    what: network.name,
    measured: `${formatTime(ours.ms)}, plain ${formatTime(plain.ms)}: ${formatRatio(speed)}`,
    goal: `at least ${formatRatio(network.leastSpeed)}`,
    met: speed >= network.leastSpeed,
  };
}

await runAsScript(import.meta.url, (args) => {
  const options = { mode: { type: 'string' }, json: { type: 'boolean' } };
  const { mode, json } = parseArgs({ args, options }).values;
  const { folder, remove } = createAliasedProject();
  try {
    const brain = createRequire(path.join(folder, 'index.js'))('brain.js');
    printGoals(
      NETWORKS.map((network) => race(brain, network, mode)),
      json,
    );
  } finally {
    remove();
  }
});
