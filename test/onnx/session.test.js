import fs from 'node:fs';
import path from 'node:path';

import t from 'tap';

import { InferenceSession, Tensor } from '../../lib/onnx/index.js';
import { canTest } from '../conformance/backends.js';
import { floats, graphOf, ints, mismatch, model, node, open, random } from './support.js';

const MNIST = fs.readFileSync(new URL('fixtures/mnist-7.onnx', import.meta.url));

const scaling = (more) =>
  model({
    inputs: { x: { dims: ['batch', 2] } },
    constants: { k: floats([10, 100]) },
    nodes: [node('Mul', 'x k', 'y')],
    ...more,
  });

t.test('names and shapes', async (t) => {
  const session = await open(t, MNIST);
  t.strictSame(session.inputNames, ['Input3'], 'initializers are not inputs');
  t.strictSame(session.outputNames, ['Plus214_Output_0']);
  t.match(session.inputMetadata, [{ name: 'Input3', type: 'float32', shape: [1, 1, 28, 28] }]);
});

t.test('create lets the event loop run, and works out large weights in pieces', async (t) => {
  const [depth, width] = [1001, 1203];
  const [x, weights] = [random([1, depth]), random([depth, width])];
  const bytes = model({
    inputs: { x: { dims: [1, depth] } },
    constants: { weights },
    nodes: [node('Add', 'weights weights', 'w'), node('MatMul', 'x w', 'y')],
  });
  const file = path.join(t.testdir({ 'wide.onnx': Buffer.from(bytes) }), 'wide.onnx');
  const expected = Array.from({ length: width }, (_, column) =>
    x.data.reduce((sum, value, row) => sum + 2 * value * weights.data[row * width + column], 0),
  );
  // With this clock every step uses up a slice, however fast the machine is.
  let [now, turns] = [performance.now(), 0];
  t.capture(performance, 'now', () => (now += 5));
  for (const source of [bytes, file]) {
    const tick = () => (turns++, (next = setImmediate(tick)));
    let next = setImmediate(tick);
    const opening = open(t, source);
    bytes.fill(0);
    const session = await opening.finally(() => clearImmediate(next));
    const { y } = await session.run({ x });
    t.ok(y.data.every((value, i) => Math.abs(value - expected[i]) < 1e-3));
    t.ok(turns >= 9, `${turns} turns`);
    turns = 0;
  }
});

t.test('tensors', (t) => {
  t.match(new Tensor(Int32Array.of(1, 2)), { type: 'int32', dims: [2], size: 2, location: 'cpu' });
  t.strictSame(ints([1, 2n]).data, BigInt64Array.of(1n, 2n));
  t.strictSame(floats([1, 2]).reshape([2, 1]).dims, [2, 1]);
  t.throws(() => floats([1, 2, 3], [2, 2]), { code: 'ERR_INPUT_SIZE' });
  t.throws(() => floats(new Float64Array(2)), { message: /needs a Float32Array/ });
  t.throws(() => floats([1, '2']), { message: /Element 1/ });
  t.throws(() => floats([1], [-1, -1]), { code: 'ERR_ARGUMENT' });
  t.throws(() => new Tensor('string', ['a']), { code: 'ERR_ARGUMENT' });
  t.end();
});

t.test('runs overlap, each with its own batch size and on its inputs as they were', async (t) => {
  const session = await open(t, scaling());
  const sizes = Array.from({ length: 30 }, (_, i) => 1 + 500 * (i % 12));
  const running = sizes.map((size) => {
    const x = floats(new Float32Array(2 * size).fill(size), [size, 2]);
    const outputs = session.run({ x });
    x.data.fill(0);
    return outputs;
  });
  const lasts = (await Promise.all(running)).map(({ y }) => [y.dims[0], y.data.at(-1)]);
  t.strictSame(
    lasts,
    sizes.map((size) => [size, 100 * size]),
  );
});

t.test('an input that decides a shape may change', async (t) => {
  const inputs = { x: { dims: [6] }, shape: { type: 'int64', dims: [2] } };
  const session = await open(t, model({ inputs, nodes: [node('Reshape', 'x shape', 'y')] }));
  const shape = ints([2, 3]);
  t.strictSame((await session.run({ x: random([6]), shape })).y.dims, [2, 3]);
  shape.data.set([6n, 1n]);
  t.strictSame((await session.run({ x: random([6]), shape })).y.dims, [6, 1]);
});

t.test('an initializer that is also an input may be replaced', async (t) => {
  const session = await open(t, scaling({ inputs: { x: {}, k: {} } }));
  t.same((await session.run({ x: floats([1, 1]), k: floats([2, 3]) })).y.data, [2, 3]);
  t.same((await session.run({ x: floats([1, 1]) })).y.data, [10, 100]);
});

t.test('fetches', async (t) => {
  const session = await open(t, scaling({ outputs: { y: {}, k: {} } }));
  const feeds = { x: random([1, 2]) };
  t.strictSame(Object.keys(await session.run(feeds, ['k'])), ['k']);
  t.strictSame(Object.keys(await session.run(feeds, { y: null })), ['y']);
  t.strictSame(Object.keys(await session.run(feeds, { tag: 'options' })), ['y', 'k']);
  await t.rejects(session.run(feeds, ['z']), { message: /no output "z".*"y", "k"/ });
});

t.test('weights are held once, and activations share their buffers', async (t) => {
  if (!canTest(t, 'simd')) return;
  const [side, layers] = [512, 12];
  const weightBytes = 4 * side * side;
  const nodes = Array.from({ length: layers }, (_, i) => node('MatMul', `v${i} w`, `v${i + 1}`));
  const graph = { inputs: { v0: { dims: ['n', side] } }, outputs: { [`v${layers}`]: {} }, nodes };
  const session = await open(t, model({ ...graph, constants: { w: random([side, side]) } }), {
    mode: 'simd',
  });
  for (let n = 1; n <= 20; n++) await session.run({ v0: random([n, side]) });
  const before = session.memory().live;
  t.ok(before >= weightBytes && before < 2 * weightBytes, `${before} bytes`);
  await session.run({ v0: random([side, side]) });
  t.ok(session.memory().live - before < 4 * weightBytes);
});

t.test('a profile has each layer in order', async (t) => {
  const profile = await (await open(t, MNIST)).profile();
  const layers = profile.layers.filter(({ operators }) => operators.length > 0);
  t.strictSame(
    layers.map(({ operators }) => operators.join('+')),
    ['Conv+Add+Relu', 'MaxPool', 'Conv+Add+Relu', 'MaxPool', 'Reshape', 'MatMul+Add'],
  );
  t.ok(layers.every(({ ms, bytes, device }) => ms > 0 && bytes > 0 && device));
  t.match(profile.table(), /^Convolution28 +Conv \+ Add \+ Relu/m);
  t.ok(profile.trace().traceEvents.some(({ name }) => name === 'Convolution28'));
});

t.test('names are only ever data', async (t) => {
  const name = '"); throw 1; /*\n\u001b[2J';
  const inputs = { ['__proto__']: { dims: [1] } };
  const nodes = [node('Relu', '__proto__', 'constructor', { name })];
  const session = await open(t, model({ inputs, outputs: { constructor: {} }, nodes }));
  t.same((await session.run({ ['__proto__']: floats([3]) })).constructor.data, [3]);
  const profile = await session.profile();
  t.match(profile.table(), '"); throw 1; /*??[2J');
  t.ok(
    JSON.parse(JSON.stringify(profile.trace())).traceEvents.some((event) => event.name === name),
  );

  const odd = '*/"\'`${1}//';
  const graph = (more) =>
    model({
      inputs: { x: { dims: [odd] } },
      outputs: { ['__proto__']: {} },
      constants: { [odd]: ints([1, 0]) },
      nodes: [node('Pad', `x ${odd}`, '__proto__', more)],
    });
  const outputs = await (await open(t, graph({}))).run({ x: floats([3]) });
  t.match(Object.entries(outputs), [['__proto__', { dims: [2] }]]);
  for (const mode of [name, 'constructor']) {
    const padding = await open(t, graph({ mode }));
    await t.rejects(padding.run({ x: floats([3]) }), { message: /"mode" is not one/ });
  }
});

t.test('wrong inputs', async (t) => {
  const session = await open(t, scaling());
  const x = random([1, 2]);
  const shrunk = Object.assign(random([1, 2]), { data: new Float32Array(1) });
  for (const [feeds, code, message] of [
    [{ x: random([1, 3]) }, 'ERR_SIZE', /"x" must have the shape \[any, 2], not \[1, 3]/],
    [{ x: random([2]) }, 'ERR_SIZE', /not \[2]/],
    [{ x: ints([1, 2], [1, 2]) }, 'ERR_ARGUMENT', /must be float32, not int64/],
    [{ x: x.data }, 'ERR_ARGUMENT', /must be a Tensor/],
    [{ x: shrunk }, 'ERR_INPUT_SIZE', /has 1 elements/],
    [{}, 'ERR_ARGUMENT', /"x" is missing/],
    [{ input: x }, 'ERR_ARGUMENT', /no input "input". Its inputs are "x"/],
    [x, 'ERR_ARGUMENT', /by name/],
    [undefined, 'ERR_ARGUMENT', /by name/],
  ]) {
    await t.rejects(session.run(feeds), { code, message });
  }
  const running = session.run({ x });
  await session.release();
  t.strictSame((await running).y.dims, [1, 2], 'a run in flight still ends');
  await t.rejects(session.run({ x }), { code: 'ERR_DESTROYED' });
});

t.test('indices are checked', async (t) => {
  const inputs = { i: { type: 'int64', dims: [1] } };
  const nodes = [node('Gather', 'table i', 'y')];
  const session = await open(t, model({ inputs, constants: { table: floats([5, 6]) }, nodes }));
  t.same((await session.run({ i: ints([-1]) })).y.data, [6]);
  await t.rejects(session.run({ i: ints([2]) }), { code: 'ERR_OUT_OF_BOUNDS' });
  await t.rejects(session.run({ i: ints([2 ** 32]) }), { message: /beyond 32 bits/ });
});

t.test('wrong models', async (t) => {
  const graph = (nodes, more) => model({ inputs: { x: { dims: [2] } }, nodes, ...more });
  const strangers = [
    node('Det', 'x', 'a'),
    node('If', 'a', 'b', { then_branch: graphOf({ nodes: [node('DFT', 'a', 'y')] }) }),
    node('Relu', 'b', 'y', { domain: 'com.example' }),
  ];
  for (const [source, code, message] of [
    [graph(strangers), 'ERR_UNSUPPORTED', /"DFT", "Det", "com.example.Relu"/],
    [graph([node('Relu', 'x', 'y')], { opset: 27 }), 'ERR_UNSUPPORTED', /opset 27/],
    [graph([node('Relu', 'z', 'y')]), 'ERR_FORMAT', /nothing makes "z"/],
    [graph([node('Relu', 'z', 'y'), node('Relu', 'y', 'z')]), 'ERR_FORMAT', /depends on itself/],
    [
      graph([node('Add', 'x k', 'y', { name: 'sum' })], { constants: { k: random([3]) } }),
      'ERR_SIZE',
      /^Add "sum": .*\[2] and \[3]/,
    ],
    [
      graph([node('Cast', 'k', 'y', { to: 1 })], { constants: { k: ints([2 ** 40]) } }),
      'ERR_UNSUPPORTED',
      /beyond 32 bits/,
    ],
    [
      graph([node('ConstantOfShape', 'k', 'y')], { constants: { k: ints([1e6, 1e6]) } }),
      'ERR_LIMIT',
      /past the limit/,
    ],
    [MNIST.subarray(0, 9000), 'ERR_FORMAT', /truncated/],
    [new Uint8Array(0), 'ERR_FORMAT', /empty/],
    [
      Buffer.from('version https://git-lfs.github.com/spec/v1\n'),
      'ERR_FORMAT',
      /not in the ONNX format/,
    ],
    [7, 'ERR_ARGUMENT', /a path or bytes/],
    ['no-such-model.onnx', 'ENOENT', /no-such-model/],
  ]) {
    await t.rejects(InferenceSession.create(source), { code, message });
  }
});

t.test('weights in a file of their own', async (t) => {
  const folder = t.testdir({ models: {} });
  const bytes = Buffer.from(Float32Array.of(0, 2, 3).buffer);
  for (const file of ['outside.bin', 'models/weights.bin'])
    fs.writeFileSync(path.join(folder, file), bytes);
  fs.symlinkSync('../outside.bin', path.join(folder, 'models/link.bin'));
  const file = path.join(folder, 'models/model.onnx');
  const save = (location, offset = 4) => {
    const k = { type: 'float32', dims: [2], external: { location, offset, length: 8 } };
    fs.writeFileSync(file, scaling({ constants: { k } }));
    return file;
  };
  const { y } = await (await open(t, save('weights.bin'))).run({ x: floats([1, 2], [1, 2]) });
  t.equal(mismatch(y, floats([2, 6], [1, 2])), undefined);
  await t.rejects(InferenceSession.create(fs.readFileSync(file)), { message: /by its path/ });
  for (const data of [bytes, path.join(folder, 'outside.bin')]) {
    const externalData = [{ path: './weights.bin', data }];
    const session = await open(t, fs.readFileSync(file), { externalData });
    t.same((await session.run({ x: floats([1, 2], [1, 2]) })).y.data, [2, 6]);
  }
  await t.rejects(InferenceSession.create(save('weights.bin', 8)), { message: /truncated/ });
  for (const location of ['../outside.bin', 'link.bin', path.join(folder, 'outside.bin'), 'none']) {
    await t.rejects(InferenceSession.create(save(location)), {
      message: /not a file in its folder/,
    });
  }
});

t.test('a run takes a signal, with or without fetches', async (t) => {
  const session = await open(t, scaling());
  const feeds = { x: floats([1, 2]).reshape([1, 2]) };
  const signal = AbortSignal.abort(new Error('enough'));
  await t.rejects(session.run(feeds, { signal }), { message: 'enough' });
  await t.rejects(session.run(feeds, ['y'], { signal }), { message: 'enough' });
  await t.rejects(session.run(feeds, { signal: true }), { code: 'ERR_SETTING' });
  const { y } = await session.run(feeds, { signal: new AbortController().signal });
  t.strictSame([...y.data], [10, 200]);
});
