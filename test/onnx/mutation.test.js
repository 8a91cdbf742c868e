// Damaged files must load and run, or be refused with one of our errors.
// BREAKEVEN_MUTATIONS sets how many there are of each model, for a longer run.
import fs from 'node:fs';

import fc from 'fast-check';
import t from 'tap';

import { ERROR_CLASSES } from '../../lib/core/errors.js';
import { InferenceSession } from '../../lib/onnx/index.js';
import { floats, ints, model, node, random } from './support.js';

const RUNS = Number(process.env.BREAKEVEN_MUTATIONS ?? 1000);

/** Between them these use every operator, and hold so few weights that most damage is to the graph. */
const MODELS = {
  layers: model({
    inputs: { x: { dims: ['n', 2, 6, 6] } },
    constants: {
      w: random([2, 1, 2, 2]),
      v: random([2], 0.5),
      m: random([2, 2]),
      top: floats([6], []),
    },
    nodes: [
      node('Conv', 'x w v', 'a', {
        group: 2,
        pads: [1, 0, 1, 1],
        strides: [1, 1],
        dilations: [2, 1],
      }),
      node('BatchNormalization', 'a v v v v', 'b', { epsilon: 0.01 }),
      node('Clip', 'b - top', 'c'),
      node('MaxPool', 'c', 'd', { kernel_shape: [2, 2], strides: [2, 2], ceil_mode: 1 }),
      node('LRN', 'd', 'e', { size: 3, beta: 0.5 }),
      node('AveragePool', 'e', 'f', { kernel_shape: [2, 2], auto_pad: 'SAME_LOWER' }),
      node('GlobalAveragePool', 'f', 'g'),
      node('Flatten', 'g', 'h', { axis: 1 }),
      node('Gemm', 'h m v', 'i', { transB: 1, alpha: 0.5 }),
      node('MatMul', 'i m', 'j'),
      node('ReduceMean', 'j', 'k', { axes: [0] }),
      ...['Relu', 'LeakyRelu', 'Sigmoid', 'Tanh', 'HardSigmoid', 'HardSwish', 'Dropout'].map(
        (name, i) => node(name, 'klopqrs'[i], 'lopqrst'[i]),
      ),
      node('Softmax', 't', 'y', { axis: 1 }),
    ],
  }),
  shapes: model({
    inputs: { x: { dims: [2, 3] } },
    constants: { zero: ints([0]), one: ints([1]), pads: ints([0, 1, 1, 2]) },
    nodes: [
      node('Constant', '', 'ends', { value_ints: [3] }),
      node('Pad', 'x pads', 'a', { mode: 'reflect' }),
      node('Slice', 'a zero ends one one', 'b'),
      node('Transpose', 'b', 'c', { perm: [1, 0] }),
      node('Unsqueeze', 'c zero', 'd'),
      node('Squeeze', 'd zero', 'e'),
      node('Shape', 'e', 'f'),
      node('Gather', 'f one', 'g', { axis: 0 }),
      node('Concat', 'g one ends', 'h', { axis: 0 }),
      node('Reshape', 'e h', 'i'),
      node('ConstantOfShape', 'g', 'j', { value: ints([2]) }),
      node('Cast', 'j', 'k', { to: 1 }),
      ...['Add', 'Sub', 'Mul', 'Div'].map((name, i) => node(name, `${'ilmn'[i]} k`, 'lmno'[i])),
      node('Identity', 'o', 'y'),
    ],
  }),
};

/** Gives 'ran', or the code of the error. */
async function attempt(bytes) {
  let session;
  try {
    session = await InferenceSession.create(bytes, { memoryLimit: 1 << 26 });
    await session.profile();
    return 'ran';
  } catch (error) {
    // A kernel that does not compile would be this package's fault, and not the file's.
    if (
      !(error.code in ERROR_CLASSES) ||
      /KERNEL|INTERNAL|SETTING|OUTPUT|PIPELINE/.test(error.code)
    )
      throw error;
    return error.code;
  } finally {
    await session?.release();
  }
}

/** Small values are counts, axes and field numbers, so they get furthest into the reader. */
const byte = fc.oneof({ arbitrary: fc.nat(8), weight: 3 }, { arbitrary: fc.nat(255), weight: 2 });

for (const [name, original] of Object.entries(MODELS)) {
  t.test(`changed bytes: ${name}`, async (t) => {
    t.equal(await attempt(original), 'ran');
    const place = fc.noBias(fc.nat(original.length - 1));
    const outcomes = new Set();
    const property = fc.asyncProperty(
      fc.array(fc.tuple(place, byte), { minLength: 1, maxLength: 2 }),
      async (changes) => {
        const bytes = Uint8Array.from(original);
        for (const [at, value] of changes) bytes[at] = value;
        outcomes.add(await attempt(bytes));
      },
    );
    await fc.assert(property, { seed: 1, numRuns: RUNS });
    for (const outcome of ['ran', 'ERR_FORMAT', 'ERR_SIZE', 'ERR_UNSUPPORTED'])
      t.ok(outcomes.has(outcome), outcome);
  });
}

t.test('a file cut anywhere is refused', async (t) => {
  const mnist = fs.readFileSync(new URL('fixtures/mnist-7.onnx', import.meta.url));
  const outcomes = new Set();
  for (const whole of [mnist, ...Object.values(MODELS)]) {
    for (
      let length = whole.length - 1;
      length >= 0;
      length -= length > 1000 && length < whole.length - 100 ? 97 : 1
    ) {
      outcomes.add(await attempt(whole.subarray(0, length)));
    }
  }
  t.strictSame([...outcomes], ['ERR_FORMAT']);
});
