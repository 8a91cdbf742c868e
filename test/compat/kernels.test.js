import t from 'tap';

import { CPUKernel, GPU, HeadlessGLKernel, Texture, alias, input, utils } from '../../lib/index.js';
import { WARM_CALLS, addOne, copy, inEveryMode, plain, range } from '../api/support.js';

const EVERY_MODE = ['gpu', 'cpu', 'dev', 'js', 'simd', 'wasm', 'opencl', 'gl'];

function double(value) {
  return 2 * value;
}

function pair(value) {
  return [value, -value];
}

const plainMap = (map) =>
  Object.fromEntries(Object.entries(map).map(([key, value]) => [key, plain(value)]));

inEveryMode(
  'a kernel map keeps what each function last returned',
  async (t, gpu) => {
    function main(a) {
      const value = a[this.thread.x];
      if (value > 1) double(double(value));
      return pair(value)[1];
    }
    const awkwardKey = '"; throw 1; //';
    for (const style of [{}, { pipeline: true }, { pipeline: true, immutable: true }]) {
      const named = gpu.createKernelMap({ [awkwardKey]: double, pair, never: (x) => x }, main, {
        output: [2],
        ...style,
      });
      const listed = gpu.createKernelMap([double, pair], main, style).setOutput([2]);
      const pairs = [
        [1, -1],
        [2, -2],
      ];
      for (const calls of [1, WARM_CALLS]) {
        const last = (kernel) => plainMap(range(calls, () => kernel([1, 2])).at(-1));
        t.strictSame(last(named), {
          result: [-1, -2],
          [awkwardKey]: [0, 8],
          pair: pairs,
          never: [0, 0],
        });
        t.strictSame(last(listed), { result: [-1, -2], 0: [0, 8], 1: pairs });
      }
    }
  },
  EVERY_MODE,
);

inEveryMode(
  'combineKernels keeps two results of one kernel apart',
  async (t, gpu) => {
    const increment = gpu.createKernel(addOne, { output: [2] });
    const multiply = gpu.createKernel(
      'function (a, b) { return a[this.thread.x] * b[this.thread.x]; }',
      { output: [2] },
    );
    const combined = gpu.combineKernels(increment, multiply, (a, b) =>
      multiply(increment(increment(a)), increment(b)),
    );
    t.strictSame(combined([1, 2], [3, 4]), Float32Array.of(12, 20));
  },
  EVERY_MODE,
);

inEveryMode(
  'the ways of adding a function',
  async (t, gpu) => {
    const run = (prepare, settings) =>
      prepare(gpu.createKernel('function (k) { return f(k); }', { output: [1], ...settings }))(
        2.5,
      )[0];
    const same = (kernel) => kernel;
    gpu.addFunction('function f(x) { return 1; }').addFunction(alias('f', double));
    t.equal(run(same), 5, 'the later one wins');
    t.equal(run(same, { functions: { f: (x) => x + 1 } }), 3.5);
    t.equal(
      run(same, {
        functions: [{ source: 'function (x) { return -x; }', settings: { name: 'f' } }],
      }),
      -2.5,
    );
    t.equal(
      run((kernel) => kernel.addFunction({ name: 'f', source: '(x) => x * x' })),
      6.25,
    );
    t.equal(
      run((kernel) => kernel.setFunctions(['function f() { return this.output.x; }'])),
      1,
    );
    t.equal(
      run((kernel) => kernel.addNativeFunction('f', 'function f(x) { return 9; }')),
      9,
    );
    t.equal(
      run(same, { injectedNative: 'function g() { return 4; } function f() { return g(); }' }),
      4,
    );
    t.throws(() => run(same, { functions: ['(x) => x'] }), { message: /needs a name/ });
    t.throws(() => gpu.addFunction(null), { code: 'ERR_SETTING' });
  },
  ['gpu', 'dev'],
);

t.test('resizing needs dynamicOutput, except in cpu mode', async (t) => {
  const make = (mode, settings) => {
    const kernel = new GPU({ mode }).createKernel(
      'function () { return this.output.x; }',
      settings,
    );
    kernel.setOutput([5]).setOutput([1]);
    for (let i = 0; i < WARM_CALLS; i++) kernel();
    return kernel;
  };
  t.throws(() => make().setOutput([2]), { message: /dynamicOutput: false/ });
  t.throws(() => make().setPipeline(true).setOutput([2]), { message: /dynamicOutput: false/ });
  t.strictSame(plain(make().setOutput([1])()), [1]);
  t.strictSame(plain(make('cpu').setOutput([2])()), [2, 2]);
  for (const pipeline of [false, true]) {
    const kernel = make('gpu', { dynamicOutput: true, pipeline });
    const sizes = range(50, (i) => 1 + (i % 7));
    t.strictSame(
      sizes.map((n) => plain(kernel.setOutput([n])())),
      sizes.map((n) => range(n, () => n)),
    );
  }
});

t.test('cpu mode computes in doubles, and its pipelines are plain arrays', async (t) => {
  const gpu = new GPU({ mode: 'cpu' });
  for (const length of [1, 1 << 20]) {
    const kernel = gpu.createKernel('function (a) { return a[0] + 1e9 - 1e9; }', {
      output: [length],
    });
    t.ok(range(3, () => kernel([0.25])).every((result) => result.at(-1) === 0.25));
  }
  const kernel = gpu.createKernel(addOne, { output: [1], pipeline: true });
  const result = kernel([1]);
  t.strictSame(result, Float32Array.of(2));
  t.equal(kernel([5]), result);
  t.throws(() => kernel(result), { message: /^Source and destination arrays are the same/ });
  kernel.immutable = true;
  t.strictSame(kernel(kernel([1])), Float32Array.of(3));
});

t.test('dev mode runs the function itself', async (t) => {
  const seen = [];
  const kernel = new GPU({ mode: 'dev', functions: [double] }).createKernel(
    function (rows) {
      seen.push({ ...this.thread });
      return double(rows[this.thread.y][0]);
    },
    { output: [1, 2] },
  );
  t.strictSame(plain(kernel(input([3, 4], [1, 2]))), [[6], [8]]);
  t.strictSame(seen, [
    { x: 0, y: 0, z: 0 },
    { x: 0, y: 1, z: 0 },
  ]);
});

inEveryMode(
  'graphical kernels need no canvas, and draw on one that they are given',
  async (t, gpu) => {
    const source = 'function () { this.color(this.thread.y, 0, 1); }';
    const [top, bottom] = [
      [255, 0, 255, 255],
      [0, 0, 255, 255],
    ];
    const kernel = gpu.createKernel(source, { output: [1, 2], graphical: true });
    t.throws(() => kernel.getPixels(), { message: /not been called/ });
    t.equal(kernel(), undefined);
    t.strictSame(kernel.getPixels(), Uint8ClampedArray.of(...top, ...bottom));
    t.strictSame(kernel.getPixels(true), Uint8ClampedArray.of(...bottom, ...top));
    t.has(gpu.canvas, { width: 1, height: 2 });

    let drawn;
    const context = {
      createImageData: (width, height) => ({ data: new Uint8ClampedArray(width * height * 4) }),
      putImageData: ({ data }) => (drawn = [...data]),
    };
    kernel.setCanvas({ getContext: () => context })();
    t.strictSame(drawn, [...top, ...bottom]);

    const read = gpu.createKernel('function (image) { return image[this.thread.x][0][0]; }', {
      output: [2],
    });
    t.strictSame(plain(read(kernel.setPipeline(true)())), [0, 1]);
  },
  EVERY_MODE,
);

t.test('settings that change nothing can be read back', async (t) => {
  const kernel = new GPU().createKernel(copy, { output: [1], pipeline: true, immutable: true });
  kernel.setTactic('speed').setOptimizeFloatMemory(true).setUseLegacyEncoder(true);
  t.type(kernel(kernel([1])), Texture);
  t.strictSame([kernel.tactic, kernel([1]).type], ['speed', 'MemoryOptimizedNumberTexture']);
});

t.test('what a kernel says about itself', async (t) => {
  const gpu = new GPU({ mode: 'headlessgl' });
  const kernel = gpu.createKernel('function (a, b, c, d) { return [b, b]; }', {
    output: [1],
    strictIntegers: true,
    constants: { k: 0.5 },
  });
  t.strictSame([kernel.built, kernel.argumentTypes], [false, null]);
  kernel.build([1], 2, true, input([1], [1]));
  t.strictSame(
    [
      kernel.built,
      kernel.argumentTypes,
      kernel.constantTypes,
      kernel.returnType,
      kernel.kernel.output,
    ],
    [true, ['Array', 'Integer', 'Boolean', 'Input'], { k: 'Float' }, 'Array(2)', [1]],
  );
  t.equal(kernel.kernel.constructor, HeadlessGLKernel);
  t.equal(new GPU({ mode: 'cpu' }).Kernel, CPUKernel);
  t.equal(new GPU({ mode: 'js' }).createKernel(copy).kernel.constructor.mode, 'js');
  t.strictSame(
    [GPU.isGPUSupported, GPU.isWebGLSupported, await GPU.isWebGPUAvailable()],
    [true, false, false],
  );
});

t.test('alias and utils', async (t) => {
  const twice = alias('twice', double);
  t.strictSame([twice.name, twice(4)], ['twice', 8]);
  t.match(`${twice}`, /^function twice\(/);
  t.equal(alias('next', '(x) => x + 1')(1), 2);
  t.throws(() => alias('f() {}; evil', double), { code: 'ERR_ARGUMENT' });
  t.equal(
    utils.getMinifySafeName(() => twice),
    'twice',
  );
  t.equal(
    utils.getMinifySafeName(function () {
      return twice;
    }),
    'twice',
  );
  const parts = utils.splitArray(Float32Array.of(1, 2, 3), 2);
  t.strictSame(parts, [Float32Array.of(1, 2), Float32Array.of(3)]);
});

inEveryMode('combined kernels may give several results, and be called by run', async (t, gpu) => {
  const next = gpu.createKernel(addOne, { output: [1] });
  const both = gpu.combineKernels(next, (a, b) => [next.run(a), { second: next.run(b) }]);
  t.strictSame(both([1], [5]), [Float32Array.of(2), { second: Float32Array.of(6) }]);
});

t.test('an output that was edited in place can be set', async (t) => {
  const kernel = new GPU().createKernel(copy, { output: [1], dynamicOutput: true });
  kernel([1, 2]);
  kernel.output[0] = 2;
  t.strictSame(plain(kernel.setOutput(kernel.output)([1, 2])), [1, 2]);
});
