import fs from 'node:fs';
import vm from 'node:vm';

import t from 'tap';

import { GPU, input } from '../../lib/index.js';
import { copy2d, plain } from '../api/support.js';

const gpu = new GPU();

function weigh(value, k) {
  return value * this.constants.weights[k][1];
}

/** Uses everything that has to be stored. */
function createElaborate() {
  return gpu.createKernelMap(
    { weighed: weigh },
    'function (a, k) { return shift(weigh(a[this.thread.x], k)) + (this.constants.on ? Math.min(1, this.constants.top) : 0); }',
    {
      output: [2],
      outputType: 'int16',
      argumentTypes: { k: 'Integer' },
      constants: {
        weights: [
          [NaN, 2],
          [-Infinity, 3],
        ],
        top: Infinity,
        on: true,
        offset: Int8Array.of(-10),
      },
      constantTypes: { weights: 'Array1D(2)' },
      functions: { shift: 'function (x) { return x + this.constants.offset[0]; }' },
    },
  );
}
const ARGS = [[5, 6], 1.5];
const EXPECTED = { result: Int16Array.of(6, 9), weighed: Int16Array.of(15, 18) };

t.test('a kernel survives JSON', async (t) => {
  const kernel = createElaborate();
  const text = JSON.stringify(kernel);
  t.strictSame(kernel(...ARGS), EXPECTED);
  const restored = gpu.createKernel(JSON.parse(text));
  t.strictSame(restored(...ARGS), EXPECTED);
  t.equal(gpu.createKernel(JSON.parse(text), { output: [1] })(...ARGS).result.length, 1);
});

t.test('toJSON does not capture the constants early', async (t) => {
  const constants = { k: 1 };
  const kernel = gpu.createKernel('function () { return this.constants.k; }', {
    output: [1],
    constants,
  });
  kernel.toJSON();
  constants.k = 2;
  t.equal(kernel()[0], 2);
});

const stored = JSON.parse(fs.readFileSync(new URL('fixtures/kernel-v1.json', import.meta.url)));

t.test('a kernel stored in version 1 still loads', async (t) => {
  t.strictSame(gpu.createKernel(stored)(...ARGS), EXPECTED);
});

t.test('other JSON is refused', async (t) => {
  const refuses = (json, message) =>
    t.throws(() => gpu.createKernel(json), { code: 'ERR_FORMAT', message });
  refuses({}, /not a stored kernel/);
  refuses({ settings: {}, functionNodes: [] }, /gpu\.js's JSON/);
  refuses({ ...stored, version: 2 }, /version 2/);
  refuses({ ...stored, source: 1 }, /source/);
  refuses({ ...stored, settings: { constants: { k: { type: 'int64' } } } }, /constants\.k/);
});

/** In a context of its own, where there is no library to lean on. */
const factoryOf = (source) => vm.runInNewContext(`(${source})`);

t.test('toString gives a kernel that needs no library', async (t) => {
  const factory = factoryOf(createElaborate().toString(...ARGS));
  const { result, weighed } = factory()(...ARGS);
  t.strictSame(
    [plain(result), plain(weighed)],
    [
      [6, 9],
      [15, 18],
    ],
  );
  t.strictSame(plain(factory({ constants: { offset: [0], top: 0 } })(...ARGS).result), [16, 19]);
  t.throws(() => factory()([1]), { message: /takes 2 arguments/ });
});

t.test('its arguments may differ in size and value from the examples', async (t) => {
  const copy = factoryOf(
    gpu.createKernel(copy2d, { output: [1, 2] }).toString([
      [1, 2],
      [3, 4],
    ]),
  )();
  for (const rows of [
    [
      [1, 2],
      [3, 4],
    ],
    input([1, 2, 3, 4], [2, 2]),
    gpu.upload([[1], [3]]),
  ]) {
    t.strictSame(plain(copy(rows)), [[1], [3]]);
  }
  const half = gpu.createKernel('function (k) { return k / 2; }', { output: [1], pipeline: true });
  t.strictSame(plain(factoryOf(half.toString(4))()(0.5)), [0.25]);
  t.strictSame(half.argumentTypes, null, 'the kernel itself is left unbuilt');
});

t.test('a graphical kernel keeps its pixels', async (t) => {
  const kernel = gpu.createKernel('function () { this.color(this.thread.y, 0, 0); }', {
    output: [1, 2],
    graphical: true,
  });
  const standalone = factoryOf(kernel.toString())();
  standalone();
  t.strictSame([...standalone.getPixels()], [255, 0, 0, 255, 0, 0, 0, 255]);
});

t.test('a kernel that cannot be built yet prints as its source', async (t) => {
  t.equal(`${gpu.createKernel(copy2d)}`, `${copy2d}`);
});

t.test('damage anywhere in a stored kernel is named when it is loaded', async (t) => {
  const text = JSON.stringify(createElaborate());
  const damage = {
    source: [(json) => (json.source = json.source.slice(0, -9))],
    settings: [(json) => (json.settings = [])],
    outputType: [({ settings }) => (settings.outputType = 'int')],
    pipeline: [({ settings }) => (settings.pipeline = 'false')],
    subKernels: [({ settings }) => (settings.subKernels[0].property = '__proto__')],
    functions: [
      ({ settings }) => (settings.functions[0] = null),
      ({ settings }) => (settings.functions[0].source = 'function ('),
    ],
    'constants.top': [({ settings }) => (settings.constants.top = null)],
    'constants.offset': [
      ({ settings }) => (settings.constants.offset.values[0] = 300),
      ({ settings }) => (settings.constants.offset.type = 'constructor'),
      ({ settings }) => settings.constants.offset.values.pop(),
      ({ settings }) => delete settings.constants.offset.size,
    ],
    'constants.weights': [({ settings }) => (settings.constants.weights.values[0] = 'one')],
  };
  for (const [field, ways] of Object.entries(damage)) {
    for (const way of ways) {
      const json = JSON.parse(text);
      way(json);
      t.throws(() => gpu.createKernel(json), { code: 'ERR_FORMAT', message: `'s ${field} is` });
    }
  }
});

t.test('a standalone kernel reads what the library reads, or refuses it', async (t) => {
  const picture = { width: 1, height: 2, data: Uint8Array.of(255, 0, 0, 0, 0, 0, 0, 255) };
  const pairs = input([1, 2, 3, 4, 5, 6, 7, 8], [4, 2]);
  const cases = [
    [Float32Array.of(1, 2).buffer, undefined, [2, 1]],
    [picture, undefined, [1, 2]],
    [pairs, ['Array2D(2)']],
    [input(Uint16Array.of(0x3c00, 0x4000), [1, 2], 'float16'), undefined, [1, 2]],
  ];
  for (const [value, argumentTypes, output = [2, 2]] of cases) {
    const kernel = gpu.createKernel(copy2d, { output, argumentTypes });
    t.strictSame(plain(factoryOf(kernel.toString(value))()(value)), plain(kernel(value)));
  }
  const copier = factoryOf(
    gpu.createKernel(copy2d, { output: [2, 2] }).toString([
      [1, 2],
      [3, 4],
    ]),
  )();
  t.throws(() => copier([[1], [2]]), { code: 'ERR_OUT_OF_BOUNDS' });
  const scale = factoryOf(
    gpu.createKernel('(a, k) => a[0] * k', { output: [1] }).toString([1], 1),
  )();
  for (const args of [
    [1, 1],
    [null, 1],
    [{}, 1],
    [[null], 1],
    [[[1], []], 1],
    [[1], [1]],
  ]) {
    t.throws(() => scale(...args), { code: 'ERR_ARGUMENT' });
  }
});
