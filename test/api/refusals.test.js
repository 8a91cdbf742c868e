// Whatever the public API is given, it works or throws an error that docs/reference/api.md lists.
import t from 'tap';

import { ERROR_CLASSES } from '../../lib/core/errors.js';
import { GPU, alias, input, utils } from '../../lib/index.js';
import { WARM_CALLS, addOne, copy2d, inEveryMode, plain } from './support.js';

function createJunk() {
  const cycle = [];
  cycle.push(cycle);
  const values = [undefined, null, true, -1, 0, 0.5, NaN, Infinity, 2 ** 53, 1n, '', 'class'];
  values.push(Symbol('junk'), {}, Object.create(null), [], cycle, () => 1, Math.max, /./);
  values.push(new Float32Array(5), new BigInt64Array(2), new DataView(new ArrayBuffer(4)));
  values.push(new Proxy(new Float32Array(2), {}), { width: -1, height: -1, data: Buffer.alloc(4) });
  return [...values, ...values.map((value) => [value]), ...values.map((a) => ({ a, x: a }))];
}

const SETTINGS = Object.keys(Object.getPrototypeOf(new GPU().createKernel(addOne).kernel.settings));
const OPTIONS = [
  ...['mode', 'device', 'cpuThreads', 'memoryLimit', 'precision'],
  ...['functions', 'nativeFunctions', 'canvas', 'context'],
];
const DETAILS = ['name', 'source', 'property', 'settings', 'argumentTypes', 'returnType'];

/** Each way of handing over one value. */
function waysIn(mode) {
  const gpu = new GPU({ mode });
  const make = (settings, on = gpu) => on.createKernel(addOne, { output: [2], ...settings });
  const use = (kernel) => [
    kernel.toJSON(),
    kernel.toString([1, 2]),
    kernel([1, 2]),
    kernel.lastRun,
  ];
  const warm = make();
  const described = (field, value) => ({
    name: 'f',
    source: 'x => x',
    property: 'p',
    [field]: value,
  });
  const each = (names, kind, way) =>
    Object.fromEntries(names.map((name) => [`${kind} ${name}`, (value) => way(name, value)]));
  return {
    ...each(OPTIONS, 'option', (name, value) => use(make({}, new GPU({ mode, [name]: value })))),
    ...each(SETTINGS, 'setting', (name, value) => use(make({ [name]: value }))),
    ...each(DETAILS, 'function', (name, value) =>
      use(make({ functions: [described(name, value)] })),
    ),
    ...each(DETAILS, 'native', (name, value) =>
      use(make({ nativeFunctions: [described(name, value)] })),
    ),
    ...each(DETAILS, 'subKernel', (name, value) =>
      use(make({ subKernels: [described(name, value)] })),
    ),
    ...each(['value', 'size', 'halves'], 'input', (name, value) => {
      for (let i = 0; i < WARM_CALLS; i++) warm(input([1, 2], [2]));
      return warm(Object.assign(input([1, 2], [2]), { [name]: value }));
    }),
    ...each(Object.keys(utils), 'utils', (name, value) => utils[name](value, value, value)),
    options: (value) => new GPU(value),
    source: (value) => use(gpu.createKernel(value, { output: [2] })),
    settings: (value) => gpu.createKernel(addOne, value),
    map: (value) => use(gpu.createKernelMap(value, addOne, { output: [2] })),
    argument(value) {
      for (let i = 0; i < WARM_CALLS; i++) warm(new Float32Array(2));
      return warm(value);
    },
    target(value) {
      for (let i = 0; i < WARM_CALLS; i++) warm.into(new Float32Array(2), [1, 2]);
      return warm.into(value, [1, 2]);
    },
    constant: (a) =>
      use(
        gpu.createKernel('function (k) { return this.constants.a[0]; }', {
          output: [1],
          constants: { a },
        }),
      ),
    addFunction: (value) => use(make({}, new GPU({ mode }).addFunction(value))),
    functionSettings: (value) => use(make().addFunction('function f() {}', value)),
    injectNative: (value) => use(make({}, new GPU({ mode }).injectNative(value))),
    combineKernels: (value) => gpu.combineKernels(value, value),
    upload: (value) => gpu.upload(value).toArray(),
    uploadSize: (value) => gpu.upload([1], value).toArray(),
    allocType: (value) => gpu.alloc(value, 1),
    allocLength: (value) => gpu.alloc(Int8Array, value),
    profile: (value) => gpu.profile(value),
    inputValue: (value) => input(value, [1]).toArray(),
    inputSize: (value) => input([1], value).toArray(),
    inputType: (value) => input(new ArrayBuffer(4), [1], value),
    aliasName: (value) => alias(value, 'function () {}'),
    aliasSource: (value) => alias('f', value),
  };
}

for (const mode of ['gpu', 'dev']) {
  t.test(`every error has a code [${mode}]`, async (t) => {
    t.capture(console, 'log');
    const uncoded = {};
    for (const [way, attempt] of Object.entries(waysIn(mode))) {
      for (const value of createJunk()) {
        try {
          await Promise.all([attempt(value)].flat());
        } catch (error) {
          // In dev mode the user's own function runs, and throws what it likes.
          const isOwn = mode === 'dev' && ['source', 'constant'].includes(way);
          if (!isOwn && !Object.hasOwn(ERROR_CLASSES, error.code)) uncoded[way] = error.message;
        }
      }
    }
    t.strictSame(uncoded, {});
  });
}

t.test('a setting is one of its choices, and not merely printed like one', async (t) => {
  t.throws(() => new GPU({ precision: ['double'] }), { code: 'ERR_SETTING' });
});

t.test('sizes are checked wherever they come from', async (t) => {
  const kernel = new GPU().createKernel(copy2d, { output: [2, 2] });
  const square = input(Float32Array.of(1, 2, 3, 4), [2, 2]);
  t.throws(() => kernel(Object.assign(square, { size: [-2, -2] })), { code: 'ERR_SIZE' });
  t.strictSame(plain(kernel(Object.assign(square, { size: { x: 2, y: 2 } })))[1], [3, 4]);
  const picture = { width: 1, height: 1, data: new Uint8Array(4) };
  t.throws(() => kernel({ ...picture, width: -1, height: -1 }), { code: 'ERR_ARGUMENT' });
  t.throws(() => kernel(Object.assign(new Array(2), [picture])), { code: 'ERR_ARGUMENT' });
  t.throws(() => kernel(input([], [0, 2 ** 40])), { code: 'ERR_LIMIT' });
});

t.test('what would exhaust the heap is refused', async (t) => {
  const gpu = new GPU();
  const limit = { code: 'ERR_LIMIT' };
  t.throws(() => gpu.upload(Array(40000).fill(Array(40000).fill([1]))), limit);
  t.throws(() => input([], [0, 2 ** 30]).toArray(), limit);
  t.throws(() => input([2 ** 15, 2 ** 15], new Uint8Array(2 ** 30)), { code: 'ERR_SETTING' });
  const constants = { table: new Uint8Array(2 ** 25) };
  const kernel = gpu.createKernel('function () { return this.constants.table[0]; }', {
    output: [1],
    constants,
  });
  t.throws(() => kernel.toJSON(), limit);
  t.throws(() => kernel.toString(), limit);
});

inEveryMode('an array that overstates its length is not overrun', async (t, gpu) => {
  const length = 100000;
  const memory = new Float32Array(length).fill(7);
  const liar = Object.defineProperty(memory.subarray(0, 4), 'length', { value: length });
  const kernel = gpu.createKernel(addOne, { output: [length] });
  t.notOk(kernel(liar).subarray(4).includes(8));
  kernel.into(liar, new Float32Array(length));
  t.ok(memory.subarray(4).every((value) => value === 7));
});
