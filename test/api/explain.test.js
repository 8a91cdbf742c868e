import { spawnSync } from 'node:child_process';

import t from 'tap';

import * as tour from '../../examples/tour/filters.js';
import { GPU } from '../../lib/index.js';
import { Plan } from '../../lib/ops/index.js';
import { addOne, copy, inEveryMode, WARM_CALLS } from './support.js';

const gpu = new GPU();
t.teardown(() => gpu.destroy());

const N = 1 << 16;
const floats = new Float32Array(N);
const ints = new Int32Array(N);

/** On one line, and for one target on every host. */
function explained(source, settings, args, options) {
  const kernel = gpu.createKernel(source, { output: [N], ...settings });
  return kernel.explain({ args, target: 'avx2', ...options }).replace(/\s+/g, ' ');
}

function pick(table, places) {
  return table[places[this.thread.x]];
}

function product(a, b, n) {
  let sum = 0;
  for (let k = 0; k < n; k++) sum += a[this.thread.y * n + k] * b[k * n + this.thread.x];
  return sum;
}

function third(a) {
  return a[this.thread.x] / 3 + 0.1;
}

t.test('it names the arithmetic, and what forced it', async (t) => {
  const says = (settings, args, words) => t.match(explained(third, settings, args), words);
  says({}, [floats], /Double by default.*only 4 doubles/);
  says({ precision: 'single' }, [floats], 'Single, as `precision` says');
  says({ pipeline: true }, [floats], 'Single, because `pipeline` asks for a GPU');
  says({ outputType: 'float64' }, [floats], 'Double, because the output is float64');
  says({ pipeline: true }, [new Float64Array(N)], 'Double, because an argument');
  t.notMatch(explained(third, { precision: 'single' }, [floats]), 'doubles');
  t.match(explained(addOne, {}, [floats]), 'No operation needs doubles');
});

t.test("it says where a tile's rows share a stencil's loads", async (t) => {
  function box(a, w) {
    let sum = 0;
    for (let j = 0; j < 5; j++) {
      for (let i = 0; i < 5; i++)
        sum += w[j * 5 + i] * a[(this.thread.y + j) * 256 + this.thread.x + i];
    }
    return sum;
  }
  t.match(explained(box, { output: [250, 250] }, [floats, floats]), 'share what they read of `a`');
});

t.test('it names the arguments that are gathered and checked', async (t) => {
  const text = explained(pick, {}, [floats, ints]);
  t.match(text, 'Whole vectors are loaded from `places`.');
  t.match(text, 'Reads of `table` are gathers');
  t.match(text, 'Indices into `table` are not proven');
  const plain = explained(copy, {}, [floats]);
  t.match(plain, 'None: every index is proven');
  t.notMatch(plain, 'gather');
  t.match(explained(pick, {}, [floats, new Uint16Array(N)]), 'None: every index is proven');
  const strided = 'function (a) { return a[100 * this.thread.x]; }';
  t.match(explained(strided, { output: [600] }, [floats]), 'elements are 100 apart');
});

t.test('it tells of lanes, tiles and packing on each target', async (t) => {
  const on = (target) =>
    explained(product, { output: [256, 256] }, [floats, floats, 256], { target });
  t.match(on('avx2'), /holds 8 neighbours along x. Tiles of \d+ x \d.* read of `b` is packed/);
  t.match(on('neon'), 'holds 4 neighbours along x');
  t.match(on('opencl'), /Each computes \d+ cells.*fetches `a` and `b` into local memory/);
  t.match(explained(third, {}, [floats], { target: 'glsl' }), /no glsl shader: .*needs doubles/);
});

t.test('it tells of loops that part, and of sums that must stay in order', async (t) => {
  const halvings = `function (a) {
    let n = 0;
    for (let v = a[this.thread.x]; v > 1; v /= 2) n++;
    return n;
  }`;
  t.match(explained(halvings, {}, [floats]), 'leave a loop at different times');
  const sum = 'function (a) { let s = 0; for (let i = 0; i < 4096; i++) s += a[i]; return s; }';
  t.match(explained(sum, { output: [1] }, [floats]), 'holds 8 iterations of a loop');
  const ordered = explained(sum, { output: [1], reproducible: true }, [floats]);
  t.match(ordered, /other lanes idle.*`reproducible` keeps a sum in order/);
});

t.test("it tells the tour's kernels apart", async (t) => {
  const output = [256, 256];
  const pixels = new Uint8ClampedArray(4 * N);
  const smooth = explained(tour.smooth, { output }, [pixels, new Float32Array(25), 60]);
  t.match(smooth, /Math.exp is computed in all lanes.*4 borders.*Computing sets the pace/);
  const edges = explained(tour.findEdges, { output, precision: 'single' }, [
    new Float32Array(3 * N),
  ]);
  t.match(edges, /`colours` 3 elements apart.*Memory sets the pace/);
  t.match(explained(tour.bellCurve, { output: [5, 5] }, [2.5]), 'less work than starting it');
});

inEveryMode('with no options it is about the last call', (t, gpu, mode) => {
  const kernel = gpu.createKernel(product, { output: [256, 256] });
  t.throws(() => kernel.explain(), { code: 'ERR_ARGUMENT', message: /args: \[a, b, n\]/ });
  const before = kernel(floats, floats, 256);
  const text = kernel.explain().replace(/\s+/g, ' ');
  t.match(text, `product: 256 x 256 threads Placement ${kernel.lastRun.reason}`);
  const words = { js: 'One JavaScript function', opencl: 'In opencl', gl: 'In glsl' };
  t.match(text, words[mode] ?? 'a vector holds');
  t.match(kernel.explain({ target: 'neon' }), 'every index is proven', 'so it knows n');
  t.strictSame(kernel(floats, floats, 256), before);
});

t.test('a warm call on js counts as the last', async (t) => {
  const kernel = new GPU({ mode: 'js' }).createKernel(copy, { output: [2] });
  for (let i = 0; i < WARM_CALLS; i++) kernel(floats);
  kernel(ints);
  kernel(floats);
  t.match(kernel.explain({ ir: 'frontend' }), 'input f32');
  t.match(gpu.createKernel(copy, { output: [0] }).explain({ args: [[]] }), 'nothing to compile');
});

t.test('listings', async (t) => {
  const kernel = gpu.createKernel(product, { output: [64, 64], precision: 'single' });
  const list = (options) => kernel.explain({ args: [floats, floats, 64], ...options });
  t.match(list({ ir: 'frontend' }), /^# after frontend\n.* = param.i32 0/s);
  t.notMatch(list({ ir: 'simplify' }), ' = param.i32');
  const passes = (target) => new Set(list({ ir: true, target }).match(/(?<=^# after )\w+/gm));
  for (const target of ['avx2', 'glsl']) {
    for (const ir of passes(target)) t.match(list({ ir, target }), `# after ${ir}`);
  }
  t.ok(passes('avx2').has('vectorise'));
  t.match(list({ code: true, target: 'glsl' }), /^#version 3\d0 es/);
  t.match(list({ code: true, target: 'opencl' }), 'kernel __attribute__');
  t.type(new Function(`return ${list({ code: true, target: 'js' })}`)(), 'function');

  const disassemblers = { avx2: ['x86_64', 'vfmadd'], neon: ['aarch64', 'fmla'] };
  for (const [target, [triple, multiplyAdd]] of Object.entries(disassemblers)) {
    const input = list({ code: true, target });
    t.match(input, new RegExp(`^# ${target}, \\w+ routine of region 0\n0x.. 0x`));
    const flags = ['--disassemble', `-triple=${triple}`];
    const { stdout, stderr, error } = spawnSync('llvm-mc', flags, { input, encoding: 'utf8' });
    t.test(`llvm-mc reads the ${target} code`, { skip: error?.message }, async (t) => {
      t.match(stdout, multiplyAdd);
      t.equal(stderr, '');
    });
  }
});

t.test('wrong options', async (t) => {
  const refuses = (options, message) =>
    t.throws(() => explained(copy, {}, [floats], options), { code: 'ERR_SETTING', message });
  refuses({ target: 'sse' }, /one of 'js', .*'neon'.*not 'sse'/);
  refuses({ target: 3 }, /target must be a name/);
  refuses({ ir: 'lift' }, /On avx2, ir must be one of 'frontend', .*not 'lift'/);
  refuses({ ir: true, target: 'js' }, /no passes/);
  refuses({ ir: true, code: true }, /not both/);
  refuses({ code: 'yes' }, /true or false/);
  refuses({ args: floats }, /a list of arguments/);
  refuses({ targte: 'neon' }, /Did you mean "target"/);
  t.throws(() => explained(third, {}, [floats], { target: 'glsl', code: true }), {
    code: 'ERR_UNSUPPORTED',
  });
});

t.test('a pipeline says what was fused', async (t) => {
  const [add, gather] = [addOne, pick].map((source) => gpu.createKernel(source, { output: [N] }));
  const pipeline = gpu.createPipeline((a, places) => add(gather(add(a), places)));
  t.throws(() => pipeline.explain(), { code: 'ERR_PIPELINE' });
  await pipeline(floats, ints);
  const text = pipeline.explain().replace(/\s+/g, ' ');
  t.match(text, /A plan of 3 kernel calls.* 2 launches.* addOne: .* pick \+ addOne: 65,536/);
  t.match(text, 'Reads of `table` are gathers');
  t.equal(pipeline.explain({ code: true, target: 'opencl' }).match(/^kernel /gm).length, 2);
});

t.test('a plan on js says so', async (t) => {
  const plan = new Plan(gpu, (r) => r.launch(addOne, { output: [2] }, r.input([2])));
  t.match(plan.explain(), /js is done before.*Nothing is fused.*One JavaScript function/s);
  t.match(plan.explain({ target: 'neon' }), 'On neon');
  plan.destroy();
  t.throws(() => plan.explain(), { code: 'ERR_DESTROYED' });
});
