// Mapping over an empty batch gives an empty result.

import { input } from '../../lib/index.js';
import { Plan } from '../../lib/ops/index.js';
import { WARM_CALLS, addOne, inEveryMode, plain } from './support.js';

const WITH_DEV = ['gpu', 'cpu', 'dev', 'js', 'simd', 'wasm', 'opencl', 'gl'];

function rowSum(rows) {
  let sum = 0;
  for (const value of rows[this.thread.x]) sum += value;
  return sum;
}

inEveryMode(
  'any axis may be 0',
  async (t, gpu) => {
    const run = (output) => gpu.createKernel('function () { return 1; }', { output })();
    t.strictSame(run([0]), new Float32Array(0));
    t.strictSame(run({ x: 0, y: 2 }), [new Float32Array(0), new Float32Array(0)]);
    t.strictSame(run([3, 0]), []);
    t.strictSame(run([3, 0, 2]), [[], []]);
    t.strictSame(plain(gpu.createKernel(() => [1, 2], { output: [0] })()), []);
    t.throws(() => run([0.5]), { code: 'ERR_SIZE' });
    t.throws(() => run([-1]), { code: 'ERR_SIZE' });
  },
  WITH_DEV,
);

inEveryMode(
  'a batch may be empty now and then',
  async (t, gpu) => {
    const kernel = gpu.createKernel(rowSum, { dynamicOutput: true });
    for (const rows of [[], [[1, 2]], []]) {
      kernel.setOutput([rows.length]);
      for (let i = 0; i < WARM_CALLS; i++) t.same(plain(kernel(rows)), rows.length ? [3] : []);
    }
    t.same(plain(await kernel.exec(input(new Float32Array(0), [2, 0]))), []);
    t.throws(() => kernel(), { code: 'ERR_ARGUMENT' });
  },
  WITH_DEV,
);

inEveryMode('textures, maps, into and threads', async (t, gpu) => {
  const output = [0];
  const texture = gpu.createKernel(addOne, { output, pipeline: true, immutable: true })([]);
  t.strictSame(texture.clone().toArray(), new Float32Array(0));
  const kernel = gpu.createKernel(addOne, { output, outputType: 'int32' });
  t.strictSame(kernel(texture), new Int32Array(0));
  t.match(kernel.lastRun.reason, /nothing/);
  const count = gpu.createKernel('function (a) { return a.length + (a[0] ?? 5); }', {
    output: [1],
  });
  t.same(plain(count(texture)), [5]);

  const target = new Int32Array(0);
  t.equal(kernel.into(target, []), target);
  t.throws(() => kernel.into(new Int32Array(1), []), { code: 'ERR_SIZE' });

  const map = gpu.createKernelMap({ twice: (v) => 2 * v }, 'function () { return twice(1); }', {
    output,
  });
  t.strictSame(await map.exec(), { result: new Float32Array(0), twice: new Float32Array(0) });

  const mark = gpu.createKernel('function () { this.store(0, 1); }', { output: [2], threads: [0] });
  t.same(plain(mark()), [0, 0]);
  t.same(plain(mark.into(Float32Array.of(4, 5))), [4, 5]);

  const paint = gpu.createKernel('function () { this.color(1, 1, 1); }', {
    output: [0, 2],
    graphical: true,
  });
  paint();
  t.equal(paint.getPixels().length, 0);
});

inEveryMode('pipelines and plans', async (t, gpu) => {
  const [sums, next] = [rowSum, addOne].map((source) => gpu.createKernel(source, { output: [0] }));
  t.same(plain(await gpu.createPipeline((rows) => next(sums(rows)))([])), []);
  const plan = new Plan(gpu, (recorder) => {
    const none = recorder.launch(addOne, { output: [0] }, recorder.input([0]));
    return [
      none,
      recorder.launch(addOne, { output: [2] }, recorder.concat([none, recorder.input([2])])),
    ];
  });
  t.same(plain(plan.run([], [1, 2])), [[], [2, 3]]);
  t.same(plain(await plan.runAsync([], [3, 4])), [[], [4, 5]]);
});
