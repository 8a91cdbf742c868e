// What gpu.js's programs do that its documentation leaves out.

import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import vm from 'node:vm';

import { buildSync } from 'esbuild';
import t from 'tap';

import { GPU } from '../../lib/index.js';
import { WARM_CALLS, inEveryMode, plain } from '../api/support.js';
import { createAliasedProject } from './alias.js';

inEveryMode(
  'Math.atan with two arguments is atan2',
  async (t, gpu) => {
    const { atan } = Math;
    const kernel = gpu.createKernel(
      function (y, x) {
        const withIndex = (callback) => callback(y, x);
        return [Math.atan(y, x), Math.atan(y), withIndex(Math.atan), Math.atan(...[-y, x])];
      },
      { output: [1] },
    );
    const eighths = plain(kernel(1, -1)[0]).map((angle) => ((4 * angle) / Math.PI).toFixed(4));
    t.same(eighths, ['3.0000', '1.0000', '1.0000', '-3.0000']);
    t.equal(Math.atan, atan);
  },
  ['gpu', 'dev', 'js', 'simd', 'wasm', 'opencl', 'gl'],
);

inEveryMode(
  'renderOutput gives what run computed',
  async (t, gpu) => {
    const make = (settings) => gpu.createKernel((v) => v, { output: [1], ...settings });
    const arrays = make();
    t.throws(() => arrays.renderOutput(), { code: 'ERR_OUTPUT', message: /kernel\.run/ });
    for (let i = 0; i < WARM_CALLS; i++) arrays.run(7);
    arrays.renderOutput()[0] = 0;
    t.same(plain(arrays.kernel.renderOutput()), [7]);
    arrays(8);
    t.throws(() => arrays.renderOutput(), { code: 'ERR_OUTPUT' }, 'never an earlier result');

    for (const immutable of [false, true]) {
      const textures = make({ pipeline: true, immutable });
      textures.run(1);
      const first = textures.renderOutput();
      textures.run(2);
      t.same([first, textures.renderOutput()].map(plain), [[immutable ? 1 : 2], [2]]);
    }

    const map = gpu.createKernelMap({ same: (v) => v }, 'function (v) { return same(v) + 1; }');
    map.setOutput([1]).run(4);
    t.same(plain(map.renderOutput()), [5]);

    const later = make({ asyncMode: true });
    later.run(3);
    t.same(plain(await later.renderOutput()), [3]);
  },
  ['gpu', 'cpu', 'simd'],
);

t.test('renderOutput gives the texture that a plain call overwrote', async (t) => {
  const kernel = new GPU().createKernel((v) => v, { output: [1], pipeline: true });
  t.equal(kernel(7), kernel.renderOutput());
});

const { folder, remove } = createAliasedProject();
t.teardown(remove);

const USE =
  'new GPU({ mode: "js" }).createKernel((a) => a[1], { output: [1] })(GPU.input([3, 4], [2]))[0]';
const SCRIPTS = ['', '.min', '-core', '-core.min'].map(
  (kind) => `gpu.js/dist/gpu-browser${kind}.js`,
);

/** Runs scripts where there is no Node.js. */
const inPage = (text) => vm.runInNewContext(`${text}; result`, { performance, setTimeout });

function bundled(contents) {
  const options = { stdin: { contents, resolveDir: folder }, bundle: true, write: false };
  return inPage(buildSync(options).outputFiles[0].text);
}

t.test('in a bundle for browsers, the default export is the class', async (t) => {
  t.equal(bundled(`import GPU from 'gpu.js'; globalThis.result = ${USE};`), 4);
  t.equal(bundled(`import D, { GPU } from 'gpu.js'; globalThis.result = D.GPU === GPU;`), true);
});

t.test("gpu.js's scripts can be loaded, imported and required", async (t) => {
  for (const name of SCRIPTS) {
    const text = fs.readFileSync(path.join(folder, 'node_modules', name), 'utf8');
    t.equal(inPage(`${text}; var result = ${USE}`), 4, name);
    t.equal(bundled(`import '${name}'; globalThis.result = ${USE};`), 4);
  }
  const [, name] = SCRIPTS;
  t.equal(bundled(`import { GPU } from '${name}'; globalThis.result = ${USE};`), 4);
  t.equal(bundled(`const GPU = require('${name}'); globalThis.result = ${USE};`), 4);
  const program = `const { GPU } = require('${name}'); console.log(String(${USE}));`;
  const { stdout } = spawnSync(process.execPath, ['-e', program], {
    cwd: folder,
    encoding: 'utf8',
  });
  t.equal(stdout, '4\n');
});
