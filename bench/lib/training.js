// Trains two networks on MNIST, here and on JAX.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { batchesOf } from '../../examples/mnist/digits.js';
import {
  BATCH,
  SHAPES,
  dense,
  rectify,
  scores,
  trainingStep,
} from '../../examples/mnist/network.js';
import { accuracyOf, randomWeights } from '../../examples/mnist/weights.js';
import { inRoot, run } from '../../scripts/lib/project.js';

export const NETWORKS = {
  dense: {
    title: 'the 784-128-10 network',
    shapes: [[784, 128], [128], [128, 10], [10]],
    scores: (plan, images, [w1, b1, w2, b2]) =>
      dense(plan, rectify(plan, dense(plan, images, w1, b1)), w2, b2),
  },
  convolutional: { title: 'a CNN of 16 and 32 filters', shapes: SHAPES, scores },
};

/** The fastest epoch, and the accuracy after the last. */
export function train(gpu, name, { seen, unseen }, epochs) {
  const network = NETWORKS[name];
  const { step, readWeights } = trainingStep(gpu, randomWeights(network.shapes), network.scores);
  const batches = batchesOf(seen, BATCH);
  const times = Array.from({ length: epochs }, () => {
    const start = performance.now();
    for (const batch of batches) step.run(...batch);
    return performance.now() - start;
  });
  return {
    ms: Math.min(...times),
    accuracy: accuracyOf(gpu, network.scores, readWeights(), unseen),
  };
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
    const weights = randomWeights(NETWORKS[name].shapes).map((values, i) =>
      write(values, NETWORKS[name].shapes[i]),
    );
    const job = JSON.stringify({ network: name, data, weights, epochs });
    return JSON.parse(run(python, [inRoot('bench/python/training.py'), job], { quiet: true }));
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}
