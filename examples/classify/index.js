import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { brotliDecompressSync } from 'node:zlib';

import { IMAGENET_CLASSES } from '@tensorflow-models/mobilenet/dist/imagenet_classes.js';
import { InferenceSession, Tensor } from 'breakeven/onnx';

import { readImage } from '../lib/image.js';
import { SCALES, toPlanes } from './prepare.js';

const USAGE = `Says what a photograph shows, and how long each layer of the network took.

  npm run classify -- [PHOTO.png | PHOTO.jpg] [options]

  --model FILE    an ONNX classifier (default: SqueezeNet 1.0)
  --scale NAME    the pixel values that it expects: ${Object.keys(SCALES).join(', ')}
                  (default: caffe for SqueezeNet, imagenet for others)
  --labels FILE   a class on each line (default: ImageNet's, if it has 1,000 classes)
  --mode MODE     js, simd, opencl or gl (default: automatic placement)`;

const OPTIONS = {
  model: { type: 'string' },
  scale: { type: 'string' },
  labels: { type: 'string' },
  mode: { type: 'string' },
  help: { type: 'boolean' },
};

const SAMPLE = fileURLToPath(new URL('../tour/coffee.png', import.meta.url));
const SQUEEZENET = fileURLToPath(new URL('squeezenet1.0.onnx.br', import.meta.url));
const USUAL_SIDE = 224;

/** The shape for one image, with the usual lengths where the model leaves them open. */
function inputDims({ inputMetadata }) {
  const [{ shape, type } = { shape: [] }] = inputMetadata;
  const dims = shape.map((dim, i) => (typeof dim === 'number' ? dim : ([1, 3][i] ?? USUAL_SIDE)));
  const isImage = dims.length === 4 && dims[0] === 1 && [1, 3].includes(dims[1]);
  if (inputMetadata.length === 1 && type === 'float32' && isImage) return dims;
  throw new Error('The model must take one float32 image, as [1, 1 or 3, height, width].');
}

/** Some models end in Softmax, and some leave it to the caller. */
function toProbabilities(scores) {
  const total = (values) => values.reduce((a, b) => a + b, 0);
  if (scores.every((score) => score >= 0) && Math.abs(total(scores) - 1) < 1e-3) return scores;
  const largest = scores.reduce((a, b) => Math.max(a, b));
  const powers = scores.map((score) => Math.exp(score - largest));
  const all = total(powers);
  return powers.map((power) => power / all);
}

function printTopFive(probabilities, ownLabels) {
  const labels = ownLabels ?? (probabilities.length === 1000 ? IMAGENET_CLASSES : []);
  const ranked = [...probabilities.keys()].sort((a, b) => probabilities[b] - probabilities[a]);
  for (const i of ranked.slice(0, 5)) {
    const percent = (100 * probabilities[i]).toFixed(1).padStart(5);
    console.log(`${percent}%  ${String(i).padStart(4)}  ${labels[i] ?? ''}`.trimEnd());
  }
}

async function main() {
  const { values, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true });
  if (values.help) return console.log(USAGE);
  const { model = SQUEEZENET, scale = values.model ? 'imagenet' : 'caffe', mode } = values;
  if (positionals.length > 1) throw new Error(`Give one photograph.\n\n${USAGE}`);
  if (!Object.hasOwn(SCALES, scale)) throw new Error(`There is no scale "${scale}".\n\n${USAGE}`);
  const [file = SAMPLE] = positionals;
  const image = await readImage(file);
  const labels = values.labels && fs.readFileSync(values.labels, 'utf8').split(/\r?\n/);

  const source = model.endsWith('.br') ? brotliDecompressSync(fs.readFileSync(model)) : model;
  const session = await InferenceSession.create(source, { mode });
  const dims = inputDims(session);
  const pixels = new Tensor('float32', toPlanes(image, dims.slice(1), SCALES[scale]), dims);
  const outputs = await session.run({ [session.inputNames[0]]: pixels });

  console.log(`${path.basename(file)}, by ${path.basename(model)}\n`);
  printTopFive(toProbabilities(Array.from(outputs[session.outputNames[0]].data, Number)), labels);
  console.log(`\n${await session.profile()}`);
  await session.release();
}

await main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
