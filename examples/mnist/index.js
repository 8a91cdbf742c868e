// Trains the network of network.js on handwritten digits.
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';

import { GPU } from 'breakeven';

import { Progress } from '../../lib/cli/progress.js';
import { plot } from '../../lib/cli/simulate/plot.js';
import { batchesOf, readDigits } from './digits.js';
import { BATCH, SHAPES, scores, trainingStep } from './network.js';
import { accuracyOf, loadWeights, randomWeights, saveWeights } from './weights.js';

const USAGE = `Trains a small convolutional network on MNIST.

  npm run mnist -- [--epochs N] [--device cpu | integrated | discrete] [--data FOLDER]
                   [--load FILE.json] [--save FILE.json] [--curve FILE.svg]`;

function main() {
  const text = { type: 'string' };
  const { values } = parseArgs({
    options: {
      ...{ device: text, data: text, load: text, save: text },
      epochs: { ...text, default: '2' },
      curve: { ...text, default: 'loss.svg' },
      help: { type: 'boolean' },
    },
  });
  if (values.help) return console.log(USAGE);
  if (!/^\d+$/.test(values.epochs))
    throw new Error(`--epochs takes a whole number, not "${values.epochs}"`);
  const [data, load, save, curve] = [values.data, values.load, values.save, values.curve].map(
    (file) => file && path.resolve(process.env.INIT_CWD ?? '', file),
  );
  // Before the training, which would be lost.
  for (const file of [save, curve]) if (file) fs.accessSync(path.dirname(file), fs.constants.W_OK);

  const gpu = new GPU({ device: values.device, precision: 'single' });
  const [batches, unseen] = [batchesOf(readDigits('train', data), BATCH), readDigits('t10k', data)];
  const first = load ? loadWeights(load, SHAPES) : randomWeights(SHAPES);
  const { step, readWeights } = trainingStep(gpu, first);
  const tested = () =>
    `${(100 * accuracyOf(gpu, scores, readWeights(), unseen)).toFixed(1)}% of unseen digits right`;
  console.log(`at the start: ${tested()}`);

  const losses = [];
  for (let epoch = 1; epoch <= Number(values.epochs); epoch++) {
    const [progress, start] = [new Progress(batches.length), performance.now()];
    for (const batch of batches) {
      losses.push(step.run(...batch)[0]);
      progress.step(`loss ${losses.at(-1).toFixed(3)}`);
    }
    progress.clear();
    const seconds = ((performance.now() - start) / 1000).toFixed(1);
    console.log(`epoch ${epoch}: ${seconds} s on ${step.lastRun.device}, ${tested()}`);
    if (save) saveWeights(save, readWeights());
  }
  if (losses.length === 0) return;
  const times = Float64Array.from(losses, (_, i) => (i + 1) / batches.length);
  const trace = { label: 'loss', shape: [1], times, values: Float32Array.from(losses) };
  fs.writeFileSync(curve, plot([trace], { subject: 'training', unit: 'epochs' }));
  console.log(`Wrote ${curve}`);
}

try {
  main();
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
