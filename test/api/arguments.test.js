import vm from 'node:vm';

import t from 'tap';

import { GPU, input } from '../../lib/index.js';
import {
  WARM_CALLS,
  coldAndWarm,
  copy,
  copy2d,
  detach,
  inEveryMode,
  plain,
  range,
} from './support.js';

const MATRIX = [
  [1, 2, 3],
  [4, 5, 6],
];

inEveryMode('every way of giving a matrix', async (t, gpu) => {
  const kernel = gpu.createKernel(copy2d, { output: [3, 2] });
  const flat = MATRIX.flat();
  const ways = {
    'plain rows': MATRIX,
    'typed rows': MATRIX.map((row) => Int16Array.from(row)),
    'mixed rows': [Uint8Array.from(MATRIX[0]), MATRIX[1]],
    'input of a plain array': input(flat, [3, 2]),
    'input of a subarray': input(Float32Array.of(9, ...flat, 9).subarray(1, 7), { x: 3, y: 2 }),
    'input of a buffer': input(Float32Array.from(flat).buffer, [3, 2]),
    'input of a typed buffer': input(Uint16Array.from(flat).buffer, [3, 2], 'uint16'),
    'input of halves': input(
      Uint16Array.of(0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600),
      [3, 2],
      'float16',
    ),
    texture: gpu.upload(MATRIX),
  };
  for (const [way, value] of Object.entries(ways)) {
    t.strictSame(
      coldAndWarm(t, () => kernel(value)),
      MATRIX,
      way,
    );
  }
});

inEveryMode('flat data', async (t, gpu) => {
  const kernel = gpu.createKernel(copy, { output: [2] });
  const shared = new Float32Array(new SharedArrayBuffer(8)).fill(7);
  t.strictSame(
    coldAndWarm(t, () => kernel(Float32Array.of(1, 2).buffer)),
    [1, 2],
  );
  t.strictSame(
    coldAndWarm(t, () => kernel(shared)),
    [7, 7],
  );
  t.strictSame(
    coldAndWarm(t, () => kernel(shared.buffer)),
    [7, 7],
  );
  t.strictSame(
    coldAndWarm(t, () => kernel(Buffer.from([3, 255]))),
    [3, 255],
  );
  t.strictSame(
    coldAndWarm(t, () => kernel(vm.runInNewContext('Float32Array.of(4, 5)'))),
    [4, 5],
  );
  t.strictSame(
    coldAndWarm(t, () => kernel([true, false])),
    [1, 0],
  );
  t.throws(() => kernel([]), { code: 'ERR_OUT_OF_BOUNDS' });
});

inEveryMode('whole numbers in a plain array keep all 32 bits', async (t, gpu) => {
  const kernel = gpu.createKernel('function (ids) { return ids[this.thread.x] % 10; }', {
    output: [2],
  });
  t.strictSame(
    coldAndWarm(t, () => kernel([11, 12])),
    [1, 2],
  );
  t.strictSame(
    coldAndWarm(t, () => kernel([16777217, -2147483647])),
    [7, -7],
  );
  t.strictSame(
    coldAndWarm(t, () => kernel([4294967295, 3])),
    [5, 3],
  );
  t.strictSame(plain(kernel([1.5, 12.25])), [1.5, 2.25]);
});

inEveryMode('a warm kernel follows changes of kind', async (t, gpu) => {
  const kernel = gpu.createKernel('function (a, k) { return a[a.length - 1] * k; }', {
    output: [1],
  });
  const arrays = [[1, 2], Float32Array.of(1, 2, 3), Int8Array.of(-4), gpu.upload([5, 6])];
  const lasts = [2, 3, -4, 6];
  const wrong = [];
  for (let round = 0; round < WARM_CALLS; round++) {
    for (const factor of [2, 0.5, 2 ** 30]) {
      arrays.forEach((array, i) => {
        if (kernel(array, factor)[0] !== lasts[i] * factor) wrong.push({ round, factor, i });
      });
    }
  }
  t.strictSame(wrong, []);
});

t.test('a bad argument is named, whether the kernel is cold or warm', async (t) => {
  const good = () => [
    [1, 2],
    [3, 4],
  ];
  const bad = {
    string: ['12', /the string "12"/],
    null: [null, /is null/],
    undefined: [undefined, /is undefined/],
    object: [{ length: 2 }, /an object/],
    function: [() => 1, /a function/],
    promise: [Promise.resolve(), /Await it/],
    bigints: [[[1n], [1n]], /a BigInt/],
    'data view': [new DataView(new ArrayBuffer(8)), /a DataView/],
    'short row': [[[1, 2], [3]], /ragged: \[1] has 1 item,/],
    'long row': [
      [
        [1, 2],
        [3, 4, 5],
      ],
      /ragged: \[1] has 3 items/,
    ],
    'number for a row': [[[1, 2], 3], /ragged: \[1] is 3/],
    'row for a number': [
      [
        [1, 2],
        [3, [4]],
      ],
      /an Array at \[1]\[1]/,
    ],
    'string in a row': [
      [
        [1, 2],
        ['3', 4],
      ],
      /the string "3" at \[1]\[0]/,
    ],
    'null in a row': [
      [
        [1, null],
        [3, 4],
      ],
      /null at \[0]\[1]/,
    ],
    hole: [[new Array(2), [3, 4]], /undefined at \[0]\[0]/],
    'too deep': [[[[[[1]]]]], /nested more than three deep/],
    'detached array': [detach(new Float32Array(4)), /detached/],
    'detached buffer': [detach(new Float32Array(4)).buffer, /detached/],
    'detached row': [[new Float32Array(2), detach(new Float32Array(2))], /detached/],
    'odd buffer': [new ArrayBuffer(7), /7 bytes/],
  };
  for (const calls of [0, WARM_CALLS]) {
    const kernel = new GPU().createKernel('function (k, grid) { return k * grid[1][0]; }', {
      output: [1],
    });
    for (let i = 0; i < calls; i++) kernel(1, good());
    for (const [what, [value, message]] of Object.entries(bad)) {
      const error = t.throws(
        () => kernel(1, value),
        { name: 'TypeError', code: 'ERR_ARGUMENT', message },
        what,
      );
      t.match(error.message, 'Argument "grid"');
    }
    t.throws(() => kernel(1), { name: 'TypeError', message: /"grid" is missing/ });
    t.throws(() => kernel(1, good(), 3), { name: 'TypeError', message: /too many arguments/ });
    t.equal(kernel(2, good())[0], 6, 'the kernel still works');
  }
});

inEveryMode('getters that interfere with a call', async (t, gpu) => {
  const kernel = gpu.createKernel(
    'function (a, b) { return a[this.thread.x] + b[this.thread.x]; }',
    { output: [2] },
  );
  const withGetter = (action) => Object.defineProperty([10, 0], 1, { get: () => (action(), 20) });
  for (let i = 0; i < WARM_CALLS; i++) kernel(Float32Array.of(1, 2), [1, 2]);

  const doomed = Float32Array.of(1, 2);
  const detaching = withGetter(() => doomed.length > 0 && detach(doomed));
  t.throws(() => kernel(doomed, detaching), { message: /"a" is detached/ });

  const resizable = new ArrayBuffer(8, { maxByteLength: 8 });
  const shrinking = withGetter(() => resizable.resize(0));
  t.throws(() => kernel(new Float32Array(resizable, 0, 2), shrinking), {
    message: /"a" is detached/,
  });

  const texture = gpu.upload([1, 2]);
  t.throws(
    () =>
      kernel(
        texture,
        withGetter(() => texture.delete()),
      ),
    { code: 'ERR_DELETED' },
  );

  const reentering = withGetter(() => kernel(Float32Array.of(0, 0), [77, 77]));
  t.strictSame(plain(kernel(Float32Array.of(1, 2), reentering)), [11, 22]);
});

t.test('large plain arrays are checked and flattened too', async (t) => {
  const rows = range(200, (y) => range(200, (x) => x - y));
  const kernel = new GPU().createKernel(copy2d, { output: [200, 200] });
  t.equal(coldAndWarm(t, () => kernel(rows)[199]).join(), rows[199].join());
  rows[150][7] = null;
  t.throws(() => kernel(rows), { message: /null at \[150]\[7]/ });
});

t.test('a parameter may have a default', async (t) => {
  const kernel = new GPU().createKernel('function (a, k = 2) { return a * k; }', { output: [1] });
  t.strictSame(
    coldAndWarm(t, () => [kernel(3), kernel(3, undefined), kernel(3, 5)]),
    [[6], [6], [15]],
  );
});

t.test('a constant that is never read may be anything', async (t) => {
  const settings = { output: [1], constants: { x: 'a label', options: {} } };
  t.equal(new GPU().createKernel(copy, settings)([7])[0], 7);
});

t.test('input checks its size and type', async (t) => {
  t.throws(() => input([1, 2, 3], [2, 2]), {
    code: 'ERR_INPUT_SIZE',
    message: 'Input size 3 does not match 2 * 2 = 4',
  });
  t.throws(() => input([1], undefined), { code: 'ERR_SETTING' });
  t.throws(() => input('ab', [2]), { code: 'ERR_ARGUMENT' });
  t.throws(() => input(new ArrayBuffer(8), [1], 'int64'), { code: 'ERR_ARGUMENT' });
  t.throws(() => input(new Float32Array(1), [1], 'int32'), { message: /needs an ArrayBuffer/ });

  const kernel = new GPU().createKernel(copy2d, { output: [2, 2] });
  const wrapped = input(Float32Array.of(1, 2, 3, 4), [2, 2]);
  coldAndWarm(t, () => kernel(wrapped));
  wrapped.value = Float32Array.of(5, 6, 7, 8);
  t.strictSame(
    plain(kernel(wrapped)),
    [
      [5, 6],
      [7, 8],
    ],
    'its value may be replaced',
  );
  wrapped.value = Float32Array.of(1);
  t.throws(() => kernel(wrapped), { code: 'ERR_INPUT_SIZE', message: /Argument "a"/ });
});

inEveryMode('declared types', async (t, gpu) => {
  const scale = gpu.createKernel('function (k, points) { return points[this.thread.x][1] * k; }', {
    output: [2],
    argumentTypes: { points: 'Array1D(2)', k: 'Integer' },
  });
  t.strictSame(
    coldAndWarm(t, () =>
      scale(2.9, [
        [1, 2],
        [3, 4],
      ]),
    ),
    [4, 8],
  );
  t.strictSame(
    coldAndWarm(t, () => scale(-2.9, Float32Array.of(1, 2, 3, 4))),
    [-4, -8],
  );
  t.strictSame(
    plain(
      scale(1, [
        [1, 2, 3],
        [4, 5, 6],
      ]),
    ),
    [2, 5],
    'the data wins',
  );
});

inEveryMode('constants are captured by the first call', async (t, gpu) => {
  for (const length of [2, 10000]) {
    const table = Float32Array.from(range(length));
    const constants = { table, gain: 2, unused: 'a label' };
    const kernel = gpu.createKernel(
      'function () { return this.constants.table[1] * this.constants.gain; }',
      { output: [1], constants },
    );
    table[1] = 5;
    t.equal(kernel()[0], 10);
    table[1] = 7;
    constants.gain = 3;
    t.strictSame(coldAndWarm(t, kernel), [10]);
    t.equal(kernel.setConstants(constants)()[0], 21, 'until they are set again');
    t.throws(kernel.setConstants({ table, gain: '2' }), {
      message: /Constant "gain" is the string/,
    });
  }
});

inEveryMode(
  'bytesCopied counts flattening, which adjacent rows do not need',
  async (t, gpu) => {
    const kernel = gpu.createKernel(copy2d, { output: [300, 2] });
    const result = kernel([range(300), range(300)]);
    t.equal(kernel.lastRun.bytesCopied, 4800);
    t.strictSame(plain(kernel(result)), [range(300), range(300)]);
    t.equal(kernel.lastRun.bytesCopied, 0);
    t.strictSame(plain(kernel([result[1].fill(1), result[0]])), [range(300, () => 1), range(300)]);
  },
  ['js', 'simd'],
);

t.test('RGBA pixels are read as 0 to 1, with the bottom row first', async (t) => {
  const picture = { width: 1, height: 2, data: Uint8ClampedArray.of(255, 0, 0, 255, 0, 255, 0, 0) };
  const kernel = new GPU().createKernel(copy2d, { output: [1, 2] });
  t.strictSame(plain(kernel(picture)), [[[0, 1, 0, 0]], [[1, 0, 0, 1]]]);
});

t.test('declared types go by name, unless a minifier has changed the names', async (t) => {
  const run = (argumentTypes) =>
    new GPU().createKernel('(g,i)=>g*i', { output: [1], argumentTypes })(0.5, 2.5)[0];
  t.equal(run({ i: 'Integer', other: 'Array', g: 'Float' }), 1);
  t.equal(run({ factor: 'Float', index: 'Integer' }), 1);
});

t.test('most calls stay warm when more kinds take turns than there are entries', async (t) => {
  const kernel = new GPU().createKernel(copy, { output: [1] });
  const arrays = range(9, (i) => new Float32Array(i + 1).fill(i));
  const round = () => arrays.map((array) => kernel(array)[0]);
  range(WARM_CALLS, round);
  const general = t.capture(kernel.kernel, 'runOnce', kernel.kernel.runOnce);
  t.strictSame(range(100, round).at(-1), range(9));
  t.ok(general().length < 200);
});

inEveryMode('a getter may change the constants of a warm kernel', async (t, gpu) => {
  const tableOf = (value) => ({ table: new Float32Array(9000).fill(value) });
  const kernel = gpu.createKernel('function (a) { return a[0] + this.constants.table[0]; }', {
    output: [1],
    constants: tableOf(2),
  });
  coldAndWarm(t, () => kernel([1]));
  const get = () => (kernel.setConstants(tableOf(5)), 1);
  t.equal(kernel(Object.defineProperty([0], 0, { get }))[0], 6);
});
