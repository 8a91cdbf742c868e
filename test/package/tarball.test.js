import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

import t from 'tap';

import { TARGETS } from '../../scripts/lib/prebuilds.js';
import { npmTool, root } from '../../scripts/lib/project.js';
import { findProgram } from '../../scripts/lib/system.js';
import { provideTool } from '../../scripts/lib/tools.js';
import { prebuild } from '../../scripts/prebuild.js';
import { checkFirstExample, scratchFolder, shellIn, toolOrSkip, userEnv } from './support.js';

t.setTimeout(30 * 60_000);

// Without zig, the tarball holds the binary that node-gyp makes for this machine.
const zig = toolOrSkip(() => provideTool('zig'));
if (zig.tool) await prebuild();

const shelf = scratchFolder(t);
shellIn(root)('npm', 'pack', '--pack-destination', shelf);
const tarball = path.join(shelf, fs.readdirSync(shelf)[0]);
const packed = shellIn(shelf)('tar', '-tzf', tarball).trim().split('\n');

const programs = scratchFolder(t);
for (const name of ['node', 'npm', 'npx', 'sh'])
  fs.symlinkSync(findProgram(name), path.join(programs, name));
const noCompiler = { ...userEnv, PATH: programs };

const app = scratchFolder(t);
const inApp = shellIn(app, noCompiler);
fs.writeFileSync(path.join(app, 'package.json'), '{}');
inApp('npm', 'install', '--ignore-scripts', '--prefer-offline', '--no-audit', tarball);
const installed = path.join(app, 'node_modules/breakeven');

t.test('the tarball is small, and nothing in it builds on install', async (t) => {
  t.ok(fs.statSync(tarball).size < 5e6, `${fs.statSync(tarball).size} bytes`);
  t.strictSame(
    packed.filter((file) => /\.gyp$|^package\/(src|test|scripts)\//.test(file)),
    [],
  );
  const { scripts } = JSON.parse(fs.readFileSync(path.join(installed, 'package.json'), 'utf8'));
  t.strictSame(
    Object.keys(scripts).filter((name) => name.endsWith('install')),
    [],
  );
});

t.test('it holds every target, and may be released', { skip: zig.skip }, async (t) => {
  t.strictSame(
    packed.filter((file) => file.includes('prebuilds/')).sort(),
    Object.values(TARGETS)
      .map(({ file }) => `package/prebuilds/${file}`)
      .sort(),
  );
  t.doesNotThrow(() => shellIn(root)('npm', 'run', 'prepublishOnly'));
});

t.test("the README's first example runs on simd with no compiler", async (t) => {
  checkFirstExample(t, app, noCompiler);
});

t.test('require and import give the same classes from every entry', async (t) => {
  const { exports } = JSON.parse(fs.readFileSync(path.join(installed, 'package.json'), 'utf8'));
  // gpu.js's paths under dist lead to the build for browsers.
  const isForNode = (key) => exports[key].require && !key.startsWith('./dist/');
  for (const subpath of Object.keys(exports).filter(isForNode)) {
    const name = JSON.stringify(path.posix.join('breakeven', subpath));
    const program = `const required = require(${name});
      import(${name}).then((imported) => console.log(
        Object.keys(required).length > 0,
        Object.keys(required).filter((key) => required[key] !== imported[key])));`;
    t.equal(inApp('node', '-e', program), 'true []\n', name);
  }
});

t.test('the command line is installed', async (t) => {
  t.match(inApp('npx', '--no-install', 'breakeven', 'devices'), /^simd:0 +cpu/m);
});

t.test('exports and typings', async (t) => {
  t.doesNotThrow(() => shellIn(shelf)(...npmTool('publint'), '--strict', tarball), 'publint');
  t.doesNotThrow(
    () => shellIn(root)(...npmTool('attw', '@arethetypeswrong/cli'), tarball),
    'arethetypeswrong',
  );
});

t.test('where no binary loads, kernels run on js after one warning', async (t) => {
  for (const file of packed.filter((name) => name.endsWith('.node'))) {
    fs.writeFileSync(path.join(installed, path.relative('package', file)), 'damaged');
  }
  const program = `const { GPU } = require('breakeven');
    for (const n of [1 << 20, 1 << 21]) {
      const kernel = new GPU().createKernel(function () { return 2 * this.thread.x; }, { output: [n] });
      console.log(String(kernel()[21]), kernel.lastRun.backend);
    }`;
  const { stdout, stderr } = spawnSync(process.execPath, ['-e', program], {
    cwd: app,
    env: noCompiler,
    encoding: 'utf8',
  });
  t.match(stdout, /^(42 (js|wasm)\n){2}$/);
  t.equal(stderr.match(/^breakeven: /gm)?.length, 1, { stderr });
  t.match(stderr, /breakeven\.node[^]*install/);
});
