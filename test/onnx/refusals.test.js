// What a model asks for is done exactly, or refused by name and before it has cost anything.
import t from 'tap';

import { message, tensor } from '../../bench/lib/onnx-writer.js';
import { host } from '../../lib/onnx/budget.js';
import { readTensor } from '../../lib/onnx/constants.js';
import { InferenceSession, Tensor } from '../../lib/onnx/index.js';
import { decodeTensor } from '../../lib/onnx/messages.js';
import { canTest } from '../conformance/backends.js';
import { floats, ints, model, node, open, random } from './support.js';

const image = random([1, 1, 4]);
const wholes = (values, dims) => new Tensor('int32', values, dims);

/** Runs a graph on `x`, and gives the values of `y`. */
async function run(x, nodes, more, options) {
  const session = await InferenceSession.create(model({ inputs: { x }, nodes, ...more }), options);
  try {
    return Array.from((await session.run({ x })).y.data, Number);
  } finally {
    await session.release();
  }
}

t.test('no attribute, input or type is ignored', async (t) => {
  const pool = (more) => node('MaxPool', 'x', 'y', { kernel_shape: [2], ...more });
  const constants = { k: floats([1]), one: ints([1]), wide: new Tensor('float64', [1], [1, 1, 1]) };
  for (const [x, one, pattern, opset] of [
    [image, node('Relu', 'x', 'y', { alpha: 0.5 }), /^Relu "y": The attribute "alpha" is not/],
    [image, node('Relu', 'x', 'y', { '*/\n"': 1 }), /attribute "\*\/\?""/],
    [image, node('Add', 'x k', 'y', { axis: 0 }), /attribute "axis"/],
    [image, node('Conv', 'x x', 'y', { ceil_mode: 1 }), /attribute "ceil_mode"/],
    [image, node('Squeeze', 'x one', 'y', { axes: [0] }), /attribute "axes"/],
    [image, node('Clip', 'x k', 'y', { min: 0.5 }), /attribute "min"/],
    [image, node('LeakyRelu', 'x', 'y', { alpha: 2 }), /"alpha" must be float, not int/],
    [image, node('Softmax', 'x', 'y', { axis: [1] }), /"axis" must be int, not ints/],
    [image, pool({ strides: 2 }), /"strides" must be ints, not int/],
    [image, pool({ auto_pad: 'VALID', pads: [1, 1] }), /"pads" contradicts "auto_pad"/],
    [image, node('Add', 'x k k', 'y'), /takes no input 2/],
    [image, node('Add', 'x x', 'y', { broadcast: 1, axis: 1 }), /does not fit/, 6],
    [image, node('Dropout', 'x', 'y', { is_test: 0 }), /Training mode/, 6],
    [image, node('Conv', 'x wide', 'y'), /float32 and float64/],
    [image, node('Unsqueeze', 'x', 'y', { axes: Array(2000).fill(0) }), /short list/, 11],
    [image, node('Constant', '', 'k', { value_int: 1 }), /"k" is made twice/],
    [wholes([1]), node('Sigmoid', 'x', 'y'), /takes floats, not int32/],
    [wholes([1]), node('Clip', 'x k', 'y'), /int32 and float32/],
  ]) {
    await t.rejects(run(x, [one], { constants, opset }), { message: pattern });
  }
  const harmless = node('Relu', 'x', 'y', { consumed_inputs: [1], __note: 'a tool’s' });
  t.same(await run(floats([-1, 1]), [harmless], {}, { checkBounds: true }), [0, 1]);

  const sparse = message([[15, message([[1, tensor(floats([1]), 'thin')]])]]);
  const whole = model({ inputs: { y: {} }, nodes: [] });
  const graph = message([[7, Buffer.concat([sparse, message([[12, message([[1, 'thin']])]])])]]);
  await t.rejects(InferenceSession.create(Buffer.concat([whole, graph])), {
    code: 'ERR_UNSUPPORTED',
    message: /"thin" is a sparse tensor/,
  });
});

for (const mode of ['js', 'simd', 'gl']) {
  t.test(`integers are exact, or refused [${mode}]`, async (t) => {
    if (!canTest(t, mode)) return;
    const [odd, most] = [2 ** 30 + 1, 2 ** 31 - 1];
    const go = (x, nodes, k) => run(x, [nodes].flat(), { constants: k && { k } }, { mode });
    t.same(await go(wholes([odd]), node('Pad', 'x k', 'y'), ints([1, 0])), [0, odd]);
    const thirds = [715827882, -715827882];
    t.same(await go(ints([most, -most]), node('Div', 'x k', 'y'), ints([3])), thirds);
    t.same(await go(ints([odd]), node('Add', 'x k', 'y'), ints([odd - 3])), [most]);
    t.same(await go(ints([odd]), node('MatMul', 'x k', 'y'), ints([-1])), [-odd]);
    t.same(await go(floats([-(2 ** 31)]), node('Cast', 'x', 'y', { to: 7 })), [-(2 ** 31)]);
    if (mode !== 'gl')
      t.same(await go(wholes([odd, odd + 2]), node('ReduceMean', 'x', 'y')), [odd + 1]);

    const wide = { code: 'ERR_UNSUPPORTED', message: /^\w+ "\w+": .*int64 beyond 32 bits/ };
    await t.rejects(go(ints([odd]), node('Add', 'x k', 'y'), ints([odd - 2])), wide);
    await t.rejects(go(ints([-odd]), node('Sub', 'x k', 'y'), ints([odd])), wide);
    await t.rejects(go(ints([1, 2 ** 16]), node('Mul', 'x x', 'y')), wide);
    await t.rejects(go(ints([1, 2 ** 16]), node('MatMul', 'x x', 'y')), wide);
    await t.rejects(go(floats([2 ** 31]), node('Cast', 'x', 'y', { to: 7 })), wide);
    const shaped = [node('Div', 'k k', 'shape'), node('Reshape', 'x shape', 'y')];
    await t.rejects(go(floats([1]), shaped, ints([2 ** 40])), wide);
    await t.rejects(go(wholes([0]), node('Div', 'x x', 'y')), { message: /integer by 0/ });

    const picked = [node('Add', 'x x', 'i'), node('Gather', 'k i', 'y')];
    t.same(await go(wholes([1, -1]), picked, floats([5, 6, 7])), [7, 6]);
    await t.rejects(go(wholes([2]), picked, floats([5, 6, 7])), {
      code: 'ERR_OUT_OF_BOUNDS',
      message: /^Gather "y": An index is outside an axis of 3/,
    });
  });
}

t.test('a small file cannot ask for endless work or memory', async (t) => {
  const { memory } = host;
  t.teardown(() => (host.memory = memory));
  host.memory = 2 ** 30;
  const filled = (...nodes) => [node('ConstantOfShape', 'k', 'c'), ...nodes];
  const k = (...dims) => ({ constants: { k: ints(dims) } });
  const far = 2 ** 27;
  const pool = node('MaxPool', 'x', 'y', { kernel_shape: [far], pads: [far - 1, far - 1] });
  const chain = (count, make) => Array.from({ length: count }, (_, i) => make(i)).flat();
  const square = [node('MatMul', 'c c', 'p'), node('ReduceMean', 'p', 'm')];
  const sums = chain(1000, (i) => [
    node('Add', i ? `c${i - 1} c` : 'c c', `c${i}`),
    node('Add', `${i ? `v${i - 1}` : 'x'} c${i}`, i < 999 ? `v${i}` : 'y'),
  ]);
  const relus = chain(5, (i) => node('Relu', i ? `r${i - 1}` : 'c', `r${i}`));
  const spread = [node('Add', 'x c', 's'), node('ReduceMean', 's', 'y')];
  for (const [nodes, more, code, pattern] of [
    [[pool], {}, 'ERR_LIMIT', /operations in a run/],
    [filled(...square, node('Add', 'x m', 'y')), k(9e3, 9e3), 'ERR_LIMIT', /on its constants/],
    [filled(...square, node('Reshape', 'x m', 'y')), k(9e3, 9e3), 'ERR_LIMIT', /on its constants/],
    [filled(...sums), k(64, 1, 1), 'ERR_LIMIT', /on its constants/],
    [
      filled(...relus, node('ReduceMean', 'r4', 'y')),
      k(2 ** 28),
      'ERR_LIMIT',
      /bytes of constants/,
    ],
    [filled(node('Add', 'x c', 'y')), k(2 ** 28, 1, 1), 'ERR_OUT_OF_MEMORY', /outputs need/],
    [filled(...spread), k(2 ** 28, 1, 1), 'ERR_OUT_OF_MEMORY', /activations need/],
  ]) {
    await t.rejects(run(image, nodes, more, { mode: 'js' }), { code, message: pattern });
  }
  const huge = model({ inputs: { y: { dims: ['n', 2 ** 30] } }, nodes: [] });
  await t.rejects((await open(t, huge)).profile(), { code: 'ERR_OUT_OF_MEMORY' });

  const names = Buffer.alloc(2 ** 22 + 2, Uint8Array.of(10, 0));
  await t.rejects(InferenceSession.create(message([[7, message([[1, names]])]])), {
    code: 'ERR_LIMIT',
    message: /2097152 parts/,
  });
});

t.test('values may be packed, single, or both', async (t) => {
  const read = (type, ...fields) =>
    readTensor(decodeTensor(message([[1, 3], [2, type], ...fields]))).data;
  const packed = new Uint8Array(Float32Array.of(1.5, 2).buffer);
  t.strictSame(read(1, [4, packed], [4, { float: 3 }]), Float32Array.of(1.5, 2, 3));
  t.strictSame(read(7, [7, -1], [7, Uint8Array.of(0xac, 2, 5)]), BigInt64Array.of(-1n, 300n, 5n));
  t.throws(() => read(1, [4, packed.subarray(1)]), { code: 'ERR_FORMAT' });
});
