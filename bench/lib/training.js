// Trains two networks on MNIST, here and on JAX.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import {
  Plan,
  adam,
  argmax,
  conv2d,
  matmul,
  pool2d,
  softmaxCrossEntropy,
  valueAndGrad,
} from 'breakeven/ops';

import { batchesOf } from '../../examples/mnist/digits.js';
import { inRoot, run } from '../../scripts/lib/project.js';

const BATCH = 100;
const RATE = 0.001;

function biased(sums, bias) {
  const value = sums[this.thread.y][this.thread.x] + bias[this.thread.x];
  return this.constants.rectifies ? Math.max(value, 0) : value;
}

function rectified(values) {
  return Math.max(values[this.thread.x], 0);
}

function layer(plan, values, weights, bias, rectifies) {
  const sums = matmul(
    plan,
    values.reshape([values.length / BATCH, BATCH]),
    weights.reshape([bias.length, weights.length / bias.length]),
  );
  return plan.launch(biased, { output: sums.size, constants: { rectifies } }, sums, bias);
}

function convolution(plan, images, side, filters, bias) {
  const [layout, channels] = ['nhwc', images.length / (BATCH * side * side)];
  const weightsShape = [bias.length, channels, 5, 5];
  const sums = conv2d(plan, images, filters, bias, {
    layout,
    weightsShape,
    shape: [BATCH, side, side, channels],
  });
  const largest = pool2d(plan, sums, { layout, shape: [BATCH, side - 4, side - 4, bias.length] });
  return plan.launch(rectified, { output: [largest.length] }, largest.flat());
}

/** The shapes of the weights are NumPy's. */
export const NETWORKS = {
  dense: {
    title: 'the 784-128-10 network',
    shapes: [[784, 128], [128], [128, 10], [10]],
    scores: (plan, images, [w1, b1, w2, b2]) =>
      layer(plan, layer(plan, images, w1, b1, true), w2, b2, false),
  },
  convolutional: {
    title: 'a CNN of 16 and 32 filters',
    shapes: [[16, 1, 5, 5], [16], [32, 16, 5, 5], [32], [512, 10], [10]],
    scores: (plan, images, [f1, b1, f2, b2, w, b]) =>
      layer(
        plan,
        convolution(plan, convolution(plan, images, 28, f1, b1), 12, f2, b2),
        w,
        b,
        false,
      ),
  },
};

function firstWeights({ shapes }) {
  let state = 1;
  const random = () => (state = (Math.imul(state, 1664525) + 1013904223) | 0) / 2 ** 31;
  return shapes.map((shape) => {
    const length = shape.reduce((a, b) => a * b);
    const inputs = shape.length === 2 ? shape[0] : length / shape[0];
    return Float32Array.from({ length }, () =>
      shape.length > 1 ? random() * Math.sqrt(6 / inputs) : 0,
    );
  });
}

/** The plan of one step, and its weights. */
export function stepOf(gpu, network) {
  let weights;
  const step = new Plan(gpu, (plan) => {
    const [images, labels] = [plan.input([784, BATCH]), plan.input([BATCH], 'int32')];
    weights = firstWeights(network).map((values) => plan.state(values));
    const loss = (...own) => softmaxCrossEntropy(plan, network.scores(plan, images, own), labels);
    const { value, grads } = valueAndGrad(plan, loss, weights);
    adam(plan, weights, grads, { rate: RATE });
    return value;
  });
  return { step, weights };
}

/** The fastest epoch, and the accuracy after the last. */
export function train(gpu, name, { seen, unseen }, epochs) {
  const network = NETWORKS[name];
  const { step, weights } = stepOf(gpu, network);
  const batches = batchesOf(seen, BATCH);
  const times = Array.from({ length: epochs }, () => {
    const start = performance.now();
    for (const batch of batches) step.run(...batch);
    return performance.now() - start;
  });
  const classify = new Plan(gpu, (plan) => {
    const trained = weights.map((state) => plan.constant(step.read(state)));
    return argmax(plan, network.scores(plan, plan.input([784, BATCH]), trained), { axis: 'x' });
  });
  const right = batchesOf(unseen, BATCH).flatMap(([pixels, labels]) =>
    [...classify.run(pixels)].map((digit, i) => digit === labels[i]),
  );
  return { ms: Math.min(...times), accuracy: right.filter(Boolean).length / right.length };
}

export function trainOnJax(python, name, { seen, unseen }, epochs) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'breakeven-bench-'));
  let files = 0;
  const write = (values, shape) => {
    const file = path.join(folder, String(files++));
    fs.writeFileSync(
      file,
      values.subarray(
        0,
        shape.reduce((a, b) => a * b),
      ),
    );
    return { file, shape, type: values instanceof Int32Array ? 'int32' : 'float32' };
  };
  try {
    const data = [
      [seen, [Math.floor(seen.count / BATCH), BATCH]],
      [unseen, [unseen.count - (unseen.count % BATCH)]],
    ].flatMap(([{ pixels, labels }, shape]) => [
      write(pixels, [...shape, 28, 28, 1]),
      write(labels, shape),
    ]);
    const weights = firstWeights(NETWORKS[name]).map((values, i) =>
      write(values, NETWORKS[name].shapes[i]),
    );
    const job = JSON.stringify({ network: name, data, weights, epochs, rate: RATE });
    return JSON.parse(run(python, [inRoot('bench/python/training.py'), job], { quiet: true }));
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}
