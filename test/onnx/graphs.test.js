// What ONNX's own cases leave out: chains of operators, constants, and the later opsets.
import t from 'tap';

import { Tensor } from '../../lib/onnx/index.js';
import { BACKENDS, canTest } from '../conformance/backends.js';
import { floats, ints, mismatch, model, node, open, random } from './support.js';

const rows = floats([1, 2, 3, 4, 5, 6], [2, 3]);
const FAR = 2 ** 62;

/** Each is [name, the input x, the graph, the output y]. */
const CASES = [
  [
    'a shape that is worked out in the graph',
    floats(rows.data, [3, 2, 1]),
    {
      constants: { first: ints([0], []), axes: ints([0]), rest: ints([-1]), two: ints([2], []) },
      nodes: [
        node('Shape', 'x', 'shape'),
        node('Gather', 'shape first', 'batch'),
        node('Mul', 'batch two', 'twice'),
        node('Unsqueeze', 'twice axes', 'list'),
        node('Concat', 'rest list', 'target', { axis: 0 }),
        node('Reshape', 'x target', 'y'),
      ],
    },
    floats(rows.data, [1, 6]),
  ],
  [
    'slices to either far end',
    rows,
    {
      constants: { starts: ints([1, -1]), ends: ints([FAR, -FAR]), steps: ints([1, -2]) },
      nodes: [node('Slice', 'x starts ends - steps', 'y')],
    },
    floats([6, 4], [1, 2]),
  ],
  [
    'a reshape of a transposed slice',
    rows,
    {
      opset: 9,
      constants: { flat: ints([-1]) },
      nodes: [
        node('Slice', 'x', 'part', { starts: [1], ends: [3], axes: [1] }),
        node('Transpose', 'part', 'turned'),
        node('Reshape', 'turned flat', 'y'),
      ],
    },
    floats([2, 5, 3, 6]),
  ],
  [
    'padding that wraps, on named axes',
    rows,
    {
      opset: 19,
      constants: { pads: ints([4, -1]), axes: ints([-1]) },
      nodes: [node('Pad', 'x pads - axes', 'y', { mode: 'wrap' })],
    },
    floats([1, 2, 1, 2, 1, 2, 4, 5, 4, 5, 4, 5], [2, 6]),
  ],
  [
    'a mean with its axes as an input',
    rows,
    {
      opset: 18,
      constants: { axes: ints([-1]) },
      nodes: [node('ReduceMean', 'x axes', 'y', { keepdims: 0 })],
    },
    floats([2, 5]),
  ],
  [
    'a mean over no axes',
    rows,
    { opset: 18, nodes: [node('ReduceMean', 'x', 'y', { noop_with_empty_axes: 1 })] },
    rows,
  ],
  [
    'an average of dilated windows',
    floats([1, 2, 3, 4, 5], [1, 1, 5]),
    {
      opset: 19,
      nodes: [node('AveragePool', 'x', 'y', { kernel_shape: [2], dilations: [3], pads: [1, 0] })],
    },
    floats([3, 2.5, 3.5], [1, 1, 3]),
  ],
  [
    'a last window that would start in the padding',
    floats([1, 2, 3, 4], [1, 1, 4]),
    {
      nodes: [
        node('MaxPool', 'x', 'y', { kernel_shape: [2], strides: [2], pads: [0, 1], ceil_mode: 1 }),
      ],
    },
    floats([2, 4], [1, 1, 2]),
  ],
  [
    'Softmax over all later axes, before opset 13',
    floats([0, 0, 0, 0], [1, 2, 2]),
    { opset: 11, nodes: [node('Softmax', 'x', 'y')] },
    floats([0.25, 0.25, 0.25, 0.25], [1, 2, 2]),
  ],
  [
    'a value that is read both before and after an activation',
    floats([-2, 3]),
    {
      nodes: [
        node('Add', 'x x', 'twice'),
        node('Identity', 'twice', 'same'),
        node('Relu', 'same', 'positive'),
        node('Sub', 'twice positive', 'y'),
      ],
    },
    floats([-4, 0]),
  ],
  [
    'bytes as input, and constants as nodes, out of order',
    new Tensor('uint8', [0, 51, 255]),
    {
      nodes: [
        node('Div', 'wide scale', 'y'),
        node('Constant', '', 'scale', { value_float: { float: 255 } }),
        node('Cast', 'x', 'wide', { to: 1 }),
      ],
    },
    floats([0, 0.2, 1]),
  ],
  [
    'whole numbers, divided towards zero',
    ints([7, -7, 2 ** 30 + 1]),
    { constants: { by: ints([2, 2, 1]) }, nodes: [node('Div', 'x by', 'y')] },
    ints([3, -3, 2 ** 30 + 1]),
  ],
  [
    'many parts joined',
    floats([1, 2], [2, 1]),
    { nodes: [node('Concat', 'x '.repeat(300), 'y', { axis: 1 })] },
    floats([...Array(300).fill(1), ...Array(300).fill(2)], [2, 300]),
  ],
  ['an input that is the output', rows, { nodes: [node('Identity', 'x', 'y')] }, rows],
  [
    'an empty batch',
    floats([], [0, 3]),
    { nodes: [node('Softmax', 'x', 'y')] },
    floats([], [0, 3]),
  ],
];

/** A residual block with batch normalisation. Every value in `exposed` is an output too. */
function block(exposed) {
  const outputs = Object.fromEntries(['y', ...exposed].map((name) => [name, {}]));
  const nodes = [
    node('Conv', 'x w b', 'c', { pads: [1, 1, 1, 1] }),
    node('BatchNormalization', 'c scale shift mean variance', 'n'),
    node('Add', 'x n', 's'),
    node('HardSwish', 's', 'y'),
  ];
  return model({
    inputs: { x: { dims: ['batch', 8, 5, 5] } },
    outputs,
    constants: WEIGHTS,
    nodes,
    opset: 14,
  });
}

const WEIGHTS = { w: random([8, 8, 3, 3]), variance: random([8], 0.5) };
for (const name of ['b', 'scale', 'shift', 'mean']) WEIGHTS[name] = random([8]);

for (const mode of BACKENDS) {
  t.test(mode, async (t) => {
    if (!canTest(t, mode)) return;
    // A driver takes a while over each kernel, and these are more about the graph than the device.
    const isQuick = ['js', 'simd'].includes(mode) || process.env.BREAKEVEN_ONNX_ALL;
    for (const [name, x, graph, expected] of isQuick ? CASES : []) {
      const session = await open(t, model({ inputs: { x }, ...graph }), { mode });
      t.equal(mismatch((await session.run({ x })).y, expected), undefined, name);
    }

    const x = random([2, 8, 5, 5]);
    const fused = await open(t, block([]), { mode });
    const apart = await open(t, block(['c', 'n', 's']), { mode });
    const [{ y }, expected] = [await fused.run({ x }), await apart.run({ x })];
    t.equal(mismatch(y, expected.y), undefined, 'folding and fusing change nothing');
    const { operators } = (await fused.profile()).layers.find((layer) => layer.name === 'c');
    t.strictSame(operators, ['Conv', 'BatchNormalization', 'Add', 'HardSwish']);
  });
}

t.test("a model computes in its own types, whatever its GPU's settings", async (t) => {
  // In doubles, x * x + x would keep the last bit of the square.
  const x = floats([-(1 + 2 ** -12)], [1, 1]);
  const nodes = [node('MatMul', 'x x', 'square'), node('Add', 'square x', 'y')];
  for (const settings of [
    {},
    { mode: 'cpu' },
    { mode: 'js', precision: 'double', outputType: 'float64' },
  ]) {
    const session = await open(t, model({ inputs: { x }, nodes }), settings);
    t.strictSame((await session.run({ x })).y.data, Float32Array.of(2 ** -12));
  }
});

t.test('constants are worked out in doubles', async (t) => {
  const [x, k] = [floats([0]), floats([1e8, 1, -1e8])];
  const nodes = [node('ReduceMean', 'k', 'mean'), node('Add', 'x mean', 'y')];
  const session = await open(t, model({ inputs: { x }, constants: { k }, nodes }));
  t.strictSame((await session.run({ x })).y.data, Float32Array.of(1 / 3));
});

t.test('float64 on a device without it is refused, with advice that works', async (t) => {
  if (!canTest(t, 'gl')) return;
  const x = new Tensor('float64', [0.1]);
  const run = async (settings) => {
    const doubling = model({ inputs: { x }, nodes: [node('Add', 'x x', 'y')] });
    return (await (await open(t, doubling, settings)).run({ x })).y.data;
  };
  await t.rejects(run({ mode: 'gl' }), { code: 'ERR_UNSUPPORTED', message: /precision: 'single'/ });
  t.strictSame(await run({ mode: 'gl', precision: 'single' }), Float64Array.of(Math.fround(0.2)));
  t.strictSame(await run({ mode: 'js', precision: 'single' }), Float64Array.of(0.2));
});

t.test('a graph that is deeper than the stack', async (t) => {
  const depth = 12000;
  const nodes = Array.from({ length: depth }, (_, i) => node('Add', `v${i} one`, `v${i + 1}`));
  const graph = { inputs: { v0: { dims: [1] } }, outputs: { [`v${depth}`]: {} }, nodes };
  const session = await open(t, model({ ...graph, constants: { one: floats([1]) } }));
  t.same((await session.run({ v0: floats([0]) }))[`v${depth}`].data, [depth]);
});
