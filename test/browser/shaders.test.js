// What the core's optimiser does for WebGL2 and WebGPU: the answers are compared with js's, and the
// shaders' text shows which way they were got.

import t from 'tap';

import { startBrowser } from './support.js';

const open = await startBrowser(t);

function prepare() {
  globalThis.shaders = [];
  const { createShaderModule } = GPUDevice.prototype;
  GPUDevice.prototype.createShaderModule = function (descriptor) {
    globalThis.shaders.push(descriptor.code);
    const isRefused = globalThis.refusesBarriers && descriptor.code.includes('workgroupBarrier');
    if (!isRefused) return createShaderModule.call(this, descriptor);
    return createShaderModule.call(this, { code: `${descriptor.code} const_assert false;` });
  };
  const { shaderSource } = WebGL2RenderingContext.prototype;
  WebGL2RenderingContext.prototype.shaderSource = function (shader, text) {
    if (text.includes('void run(')) globalThis.shaders.push(text);
    shaderSource.call(this, shader, text);
  };
  // A software renderer has no memory that is faster than any other, and so gets no tiles.
  const info = { vendor: 'nvidia', architecture: 'ampere', device: '', description: '' };
  Object.defineProperty(GPUAdapter.prototype, 'info', { value: info });

  /** Small whole numbers, whose sums are exact in any order. */
  globalThis.numbers = (length) => Float32Array.from({ length }, (_, i) => ((i * 7919) % 11) - 5);
  globalThis.agrees = async (mode, source, settings, ...args) => {
    const run = async (each) => {
      const gpu = new GPU({ mode: each, precision: 'single' });
      return String([await gpu.createKernel(source, settings)(...args)].flat());
    };
    return (await run(mode)) === (await run('js'));
  };
}

function inPage(title, modes, action, expected) {
  for (const mode of open ? modes : []) {
    t.test(`${title} [${mode}]`, async (t) => {
      const page = await open(t, undefined, prepare);
      t.strictSame(await page.evaluate(action, mode), expected);
    });
  }
}

inPage(
  'a matrix product is tiled in shared memory, or left plain if WGSL refuses that',
  ['webgpu'],
  async (mode) => {
    const { agrees, numbers, shaders } = globalThis;
    const product = (n) => `function (a, b) {
      let sum = 0;
      for (let k = 0; k < ${n}; k++) sum += a[this.thread.y * ${n} + k] * b[k * 131 + this.thread.x];
      return sum;
    }`;
    const check = (n) =>
      agrees(mode, product(n), { output: [131, 127] }, numbers(127 * n), numbers(131 * n));
    const outcomes = [await check(100)];
    globalThis.refusesBarriers = true;
    outcomes.push(await check(90));
    return [outcomes, shaders.map((text) => text.includes('var<workgroup>'))];
  },
  [
    [true, true],
    [true, true, false],
  ],
);

inPage(
  'a workgroup shares a long sum, and a longer one takes two launches',
  ['webgpu'],
  async (mode) => {
    const { agrees, numbers, shaders } = globalThis;
    const outcomes = [];
    for (const [rows, n] of [
      [40, 3001],
      [1, 300_007],
    ]) {
      const source = `function (a) {
        let sum = 0;
        for (let k = 0; k < ${n}; k++) sum += a[this.thread.x * ${n} + k];
        return sum;
      }`;
      const isRight = await agrees(mode, source, { output: [rows] }, numbers(rows * n));
      outcomes.push([isRight, shaders.length, shaders.splice(0)[0].includes('workgroupBarrier')]);
    }
    return outcomes;
  },
  [
    [true, 1, true],
    [true, 2, true],
  ],
);

inPage(
  'known sizes remove the checks, and changing ones cost one more shader',
  ['webgl2', 'webgpu'],
  async (mode) => {
    const { numbers, shaders } = globalThis;
    const source = 'function (a, n) { return a[this.thread.x + 1] + n; }';
    const settings = { dynamicOutput: true, dynamicArguments: true };
    const kernel = new GPU({ mode }).createKernel(source, settings);
    let isRight = true;
    for (let n = 100; n < 110; n++) {
      const data = numbers(n + 1);
      const result = await kernel.setOutput([n])(data, n);
      isRight &&= result.length === n && result.every((value, x) => value === data[x + 1] + n);
    }
    return [isRight, shaders.map((text) => /float v\d+ = SELECT|f32 = select/.test(text))];
  },
  [true, [false, true]],
);

inPage(
  'a kernel map has more outputs than there are bindings',
  ['webgpu'],
  async (mode) => {
    const names = Array.from({ length: 20 }, (_, i) => `part${i}`);
    const map = names.map((name, i) => [name, `function ${name}(x) { return x + ${i}; }`]);
    const source = `function () { ${names.map((name) => `${name}(this.thread.x);`).join('')} return 1; }`;
    const kernel = new GPU({ mode }).createKernelMap(Object.fromEntries(map), source, {
      output: [3],
    });
    const results = await kernel();
    return names.filter((name, i) => String(results[name]) !== String([i, i + 1, i + 2]));
  },
  [],
);

inPage(
  'a chain in a pipeline is one shader',
  ['webgl2', 'webgpu'],
  async (mode) => {
    const gpu = new GPU({ mode });
    const step = gpu.createKernel('function (a, n) { return a[this.thread.x] * n + 1; }', {
      output: [3],
    });
    const pipeline = gpu.createPipeline((a) => step(step(step(a, 2), 3), 4));
    return [[...(await pipeline([0, 1, 2]))], globalThis.shaders.length];
  },
  [[17, 41, 65], 1],
);

inPage(
  'a fused launch has inputs after its outputs',
  ['webgl2', 'webgpu'],
  async (mode) => {
    const gpu = new GPU({ mode });
    const add = gpu.createKernel(
      'function (a, b) { return a[this.thread.x] + b[this.thread.x]; }',
      { output: [2] },
    );
    const pipeline = gpu.createPipeline((a, b, c) => {
      const first = add(a, b);
      return [first, add(first, c), add(c, c)];
    });
    return (await pipeline([1, 2], [10, 20], [100, 200])).map((result) => [...result]);
  },
  [
    [11, 22],
    [111, 222],
    [200, 400],
  ],
);

inPage(
  'a frame of any width is read by pixels, by bytes and by the host',
  ['webgl2'],
  async (mode) => {
    const run = async (each) => {
      const gpu = new GPU({ mode: each });
      const output = [37, 29];
      const frame = gpu.createKernel(
        'function () { const { x, y } = this.thread; return [x, y, (x * y) & 255, 255 - x]; }',
        { output, outputType: 'uint8', pipeline: true },
      )();
      const read = (cell) =>
        gpu.createKernel(`function (a) { const { x, y } = this.thread; return ${cell}; }`, {
          output,
        })(frame);
      return String(
        [frame.toArray(), read('a[28 - y][36 - x][2]'), read('a[y][x][(x + y) % 4]')].flat(2),
      );
    };
    return [
      (await run(mode)) === (await run('js')),
      globalThis.shaders.map((text) => /#define pixel\d+\(byte\) uvec4/.test(text)),
    ];
  },
  [true, [false, true, true]],
);

inPage(
  "with tactic: 'speed', a whole quotient is exact",
  ['webgl2', 'webgpu'],
  (mode) => {
    const source =
      'function (a) { return (a[this.thread.x] * a[this.thread.y]) / a[this.thread.y]; }';
    const data = Float32Array.from({ length: 300 }, (_, i) => i - 150);
    return globalThis.agrees(mode, source, { output: [300, 300], tactic: 'speed' }, data);
  },
  true,
);
