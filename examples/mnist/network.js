// A small convolutional network, and one step of its training. No derivative is written here.
import {
  Plan,
  adam,
  conv2d,
  matmul,
  pool2d,
  softmaxCrossEntropy,
  valueAndGrad,
} from 'breakeven/ops';

export const BATCH = 100;

/** Two layers of 5 by 5 filters and a dense one, each with its biases. The shapes are NumPy's. */
export const SHAPES = [[16, 1, 5, 5], [16], [32, 16, 5, 5], [32], [512, 10], [10]];

function rectified(values) {
  return Math.max(values[this.thread.x], 0);
}

export const rectify = (plan, values) =>
  plan.launch(rectified, { output: [values.length] }, values.flat());

function biased(sums, biases) {
  return sums[this.thread.y][this.thread.x] + biases[this.thread.x];
}

function convolution(plan, images, [side, channels], filters, biases) {
  const [layout, count] = ['nhwc', biases.length];
  const shapes = { shape: [BATCH, side, side, channels], weightsShape: [count, channels, 5, 5] };
  const sums = conv2d(plan, images, filters, biases, { layout, ...shapes });
  return rectify(plan, pool2d(plan, sums, { layout, shape: [BATCH, side - 4, side - 4, count] }));
}

export function dense(plan, values, weights, biases) {
  const inputs = weights.length / biases.length;
  const sums = matmul(
    plan,
    values.reshape([inputs, BATCH]),
    weights.reshape([biases.length, inputs]),
  );
  return plan.launch(biased, { output: sums.size }, sums, biases);
}

/** Ten scores for each image. */
export function scores(plan, images, [f1, b1, f2, b2, weights, biases]) {
  const features = convolution(plan, convolution(plan, images, [28, 1], f1, b1), [12, 16], f2, b2);
  return dense(plan, features, weights, biases);
}

/** `step.run(images, labels)` gives the loss, and updates the weights where they are. */
export function trainingStep(gpu, firstWeights, network = scores) {
  let weights;
  const step = new Plan(gpu, (plan) => {
    const [images, labels] = [plan.input([784, BATCH]), plan.input([BATCH], 'int32')];
    weights = firstWeights.map((values) => plan.state(values));
    const loss = (...own) => softmaxCrossEntropy(plan, network(plan, images, own), labels);
    const { value, grads } = valueAndGrad(plan, loss, weights);
    adam(plan, weights, grads);
    return value;
  });
  return { step, readWeights: () => weights.map((state) => step.read(state)) };
}
