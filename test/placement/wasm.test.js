// What is particular to the wasm backend in Node.js. Its answers are tested with every other's.
import { spawnSync } from 'node:child_process';
import path from 'node:path';

import * as esbuild from 'esbuild';
import fc from 'fast-check';
import t from 'tap';

import { Heap } from '../../lib/engines/wasm/heap.js';
import { GPU } from '../../lib/index.js';
import { root } from '../../scripts/lib/project.js';
import { canTest } from '../conformance/backends.js';
import { onEach, resultOf } from '../memory/support.js';

const LENGTH = 1 << 14;
const ADD_ONE = 'function (a) { return a[this.thread.x] + 1; }';
const TEXTURES = { output: [LENGTH], pipeline: true, immutable: true };

t.test('allocations never overlap, and freeing them all leaves one gap', async (t) => {
  const steps = fc.array(fc.record({ bytes: fc.nat(200_000), frees: fc.option(fc.nat()) }));
  const staysApart = (list) => {
    const heap = new Heap(false);
    const live = [];
    for (const { bytes, frees } of list) {
      const start = heap.allocate(bytes);
      if (live.some(([at, size]) => at < start + bytes && start < at + size)) return false;
      live.push([start, bytes]);
      if (frees !== null && frees % 2) heap.free(...live.splice(frees % live.length, 1)[0]);
    }
    for (const allocation of live) heap.free(...allocation);
    const size = heap.bytes.length;
    return list.length === 0 || heap.allocate(size - 2 ** 20) === 2 ** 20;
  };
  t.doesNotThrow(() => fc.assert(fc.property(steps, staysApart), { seed: 1, numRuns: 50 }));
});

onEach(['wasm'], 'a chain of kernels copies nothing', (t, mode) => {
  const addOne = new GPU({ mode }).createKernel(ADD_ONE, TEXTURES);
  const last = addOne(addOne(addOne(new Float32Array(LENGTH))));
  t.equal(addOne.lastRun.bytesCopied, 0);
  t.equal(last.toArray()[LENGTH - 1], 3);
});

onEach(['wasm'], 'textures pass between it and the addon', async (t, mode) => {
  if (!canTest(t, 'simd')) return;
  const gpus = [new GPU({ mode }), new GPU({ mode: 'simd' })];
  const kernels = gpus.map((gpu) => gpu.createKernel(ADD_ONE, TEXTURES));
  for (const [from, to] of [
    [0, 1],
    [1, 0],
  ]) {
    const ones = kernels[from](new Float32Array(LENGTH));
    const settings = { output: [LENGTH], constants: { ones } };
    const pipeline = gpus[to].createPipeline((a) => kernels[to](kernels[to](a)));
    t.equal(kernels[to](ones).toArray()[5], 2, 'as an argument');
    t.equal((await kernels[to].exec(ones)).toArray()[5], 2, 'of an async call');
    t.equal((await pipeline(ones))[5], 3, 'of a pipeline');
    t.equal(
      gpus[to].createKernel('function () { return this.constants.ones[5]; }', settings)()[0],
      1,
    );
    t.equal(kernels[to].into(ones, ones).toArray()[5], 2, 'as a target');
  }
});

onEach(['wasm'], 'synchronous and async calls see each other in order', async (t, mode) => {
  const source = `function (a) {
    let x = a[this.thread.x];
    for (let i = 0; i < 200; i++) x = (x * 5 + 1) & 0xffff;
    return x;
  }`;
  const [onWasm, onJs] = [mode, 'js'].map((each) =>
    new GPU({ mode: each }).createKernel(source, TEXTURES),
  );
  const start = Float32Array.from({ length: LENGTH }, (_, i) => i);
  const [results, expected] = [[], []];
  let [texture, plain] = [start, start];
  for (let round = 0; round < 12; round++) {
    results.push(onWasm.exec(texture));
    texture = round % 3 ? onWasm(texture) : await results.at(-1);
    expected.push((plain = onJs(plain)));
  }
  const arraysOf = (textures) => textures.map((each) => each.toArray().join());
  t.ok(String(arraysOf(await Promise.all(results))) === String(arraysOf(expected)));
});

onEach(['wasm'], 'a process waits for an async call, and for no idle Worker', (t, mode) => {
  const scenario = ({ GPU }, options) => {
    const source =
      'function () { let s = 0; for (let i = 0; i < 9000; i++) s ^= i * this.thread.x; return 7 + (s & 0); }';
    return new GPU(options)
      .createKernel(source, { output: [9000] })
      .exec()
      .then((cells) => cells[8999]);
  };
  const result = resultOf(t, `(library, { mode }) => (${scenario})(library, { mode })`, { mode });
  t.equal(result, 7);
});

onEach(['wasm'], 'a program that is bundled for Node.js gets it, and advice', async (t) => {
  const folder = t.testdir();
  const contents = `import { GPU } from 'breakeven';
    const kernel = new GPU().createKernel(
      'function () { let s = 0; for (let i = 0; i < 1e4; i++) s += Math.sqrt(i + this.thread.x); return s; }',
      { output: [1e4] },
    );
    console.log(Math.round(kernel()[0]), kernel.lastRun.backend);`;
  for (const [format, name] of Object.entries({ cjs: 'program.cjs', esm: 'program.mjs' })) {
    const outfile = path.join(folder, name);
    const options = { bundle: true, platform: 'node', minify: true, keepNames: true };
    await esbuild.build({ ...options, stdin: { contents, resolveDir: root }, outfile, format });
    const { stdout, stderr } = spawnSync(process.execPath, [outfile], { encoding: 'utf8' });
    t.equal(stdout, '666616 wasm\n', format);
    t.match(stderr, /has been bundled.*external.*BREAKEVEN_ADDON/);
  }
});
