// Shapes, and the values that decide them, change from one run to the next.
import t from 'tap';

import { buildGpt2, decoderOf } from '../../bench/networks/transformers.js';
import { Plan } from '../../lib/api/plan/plan.js';
import { Tensor } from '../../lib/onnx/index.js';
import { canTest } from '../conformance/backends.js';
import { floats, graphOf, mismatch, model, node, open, random } from './support.js';

for (const mode of ['js', 'simd']) {
  t.test(`a decoder with a growing cache agrees with one pass [${mode}]`, async (t) => {
    if (!canTest(t, mode)) return;
    const size = { layers: 2, width: 16, heads: 2 };
    const bytes = buildGpt2(size, 50);
    const tokens = Array.from({ length: 20 }, (_, i) => (7 * i) % 50);
    const start = async () => decoderOf({ Tensor }, await open(t, bytes, { mode }), size);
    const [stepwise, atOnce] = [await start(), await start()];
    let logits = await stepwise(tokens.slice(0, 3));
    for (const token of tokens.slice(3)) logits = await stepwise([token]);
    t.equal(mismatch(floats(logits), floats(await atOnce(tokens))), undefined);
  });
}

t.test('once a width has been seen to change, a new one compiles nothing', async (t) => {
  if (!canTest(t, 'simd')) return;
  const bytes = model({
    inputs: { x: { dims: [1, 8, 6, 'width'] } },
    constants: { w: random([8, 8, 3, 3]) },
    nodes: [
      node('Conv', 'x w', 'c', { pads: [1, 1, 1, 1] }),
      node('Softmax', 'c', 'y', { axis: 1 }),
    ],
  });
  const session = await open(t, bytes, { mode: 'simd' });
  const compilations = async (x) => {
    let count = 0;
    const { profile } = Plan.prototype;
    // A session warms its plan up before it profiles it, and that is when code is made.
    const { restore } = t.capture(Plan.prototype, 'run', function (...inputs) {
      restore();
      count = profile.apply(this, inputs).events.filter(({ kind }) => kind === 'compile').length;
      return this.run(...inputs);
    });
    await session.profile({ x });
    return count;
  };
  t.ok((await compilations(random([1, 8, 6, 100]))) > 0);
  for (const width of [101, 102]) await session.run({ x: random([1, 8, 6, width]) });
  const x = random([1, 8, 6, 93]);
  t.equal(await compilations(x), 0);
  const fresh = await open(t, bytes, { mode: 'js' });
  t.equal(mismatch((await session.run({ x })).y, (await fresh.run({ x })).y), undefined);
});

t.test('a size may depend on what earlier layers work out', async (t) => {
  const nodes = [
    node('Add', 'x x', 'twice'),
    node('Greater', 'twice limit', 'isLarge'),
    node('Compress', 'twice isLarge', 'y'),
  ];
  const session = await open(
    t,
    model({ inputs: { x: {} }, constants: { limit: floats([1]) }, nodes }),
  );
  for (const x of [4, 4, 5000, 5000].map((length) => random([length]))) {
    const expected = x.data.map((value) => 2 * value).filter((value) => value > 1);
    t.strictSame((await session.run({ x })).y.data, expected);
  }
});

t.test('a loop runs for as long as its body says, and sees the graph around it', async (t) => {
  const bool = { type: 'bool' };
  const body = graphOf({
    inputs: { i: { type: 'int64' }, going: bool, v: {} },
    outputs: { goesOn: bool, next: {}, v: {} },
    nodes: [node('Mul', 'v x', 'next'), node('Less', 'next limit', 'goesOn')],
  });
  const constants = { limit: floats([100], []), yes: new Tensor('bool', [1], []) };
  const nodes = [node('Loop', '- yes x', 'last y', { body })];
  const session = await open(t, model({ inputs: { x: { dims: [] } }, constants, nodes }));
  const run = async (x) => [...(await session.run({ x: floats([x], []) })).y.data];
  t.strictSame(await run(3), [3, 9, 27, 81]);
  t.strictSame(await run(20), [20]);
  await t.rejects(run(1), { code: 'ERR_LIMIT' });
});

t.test('weights of four bits', async (t) => {
  const [depth, columns, size] = [24, 3, 16];
  const packed = Uint8Array.from({ length: columns * size }, (_, i) => 37 * i);
  const [x, scales, zeros] = [random([2, depth]), random([2 * columns]), [0x21, 0xf0, 0x87]];
  const nibble = (bytes, i) => (bytes[i >> 1] >> (4 * (i & 1))) & 15;
  const expected = Array.from({ length: 2 * columns }, (_, cell) => {
    const [row, column] = [Math.floor(cell / columns), cell % columns];
    return x.data.subarray(row * depth, (row + 1) * depth).reduce((sum, value, k) => {
      const block = 2 * column + Math.floor(k / size);
      const weight = nibble(packed, 2 * size * column + k) - nibble(zeros, block);
      return sum + value * weight * scales.data[block];
    }, 0);
  });
  const constants = {
    w: new Tensor('uint8', packed, [columns, 2, size / 2]),
    scales,
    zeros: new Tensor('uint8', zeros),
  };
  const attributes = { domain: 'com.microsoft', K: depth, N: columns, block_size: size, bits: 4 };
  const nodes = [node('MatMulNBits', 'x w scales zeros', 'y', attributes)];
  const session = await open(t, model({ inputs: { x }, constants, nodes }));
  t.equal(mismatch((await session.run({ x })).y, floats(expected, [2, columns])), undefined);
});
