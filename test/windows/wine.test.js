// The cross-built Windows binary, in Node.js for Windows under Wine.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

import t from 'tap';

import { binaryOf } from '../../scripts/lib/prebuilds.js';
import { inRoot, readJson } from '../../scripts/lib/project.js';
import { provideTool, provideWindowsNode, provideWinePrefix } from '../../scripts/lib/tools.js';
import { prebuild } from '../../scripts/prebuild.js';
import { scratchFolder, toolOrSkip, userEnv } from '../package/support.js';

const TIMEOUT_MS = 30 * 60_000;
t.setTimeout(TIMEOUT_MS);

const { tool, skip } = toolOrSkip(() => {
  const prefix = provideWinePrefix();
  provideTool('zig');
  return { prefix, node: provideWindowsNode() };
});

/** Wine shows the whole file system as drive Z. */
const windowsPath = (file) => `Z:${file.replaceAll('/', '\\')}`;

t.test('Windows', { skip, timeout: TIMEOUT_MS }, async (t) => {
  await prebuild(['win32-x64']);
  const folder = scratchFolder(t);
  const cache = path.join(folder, 'caché/of breakeven');
  const env = {
    ...userEnv,
    WINEPREFIX: tool.prefix,
    WINEDEBUG: '-all',
    LC_ALL: 'C.UTF-8',
    BREAKEVEN_ADDON: windowsPath(binaryOf('win32-x64')),
    BREAKEVEN_CACHE_DIR: windowsPath(cache),
  };

  /** Under Wine, Node.js can write to a file but not to a pipe. */
  function run(script, args, { node = tool.node, ...variables } = {}) {
    const files = ['stdout', 'stderr'].map((name) => path.join(folder, name));
    const stdio = ['ignore', ...files.map((file) => fs.openSync(file, 'w'))];
    const options = {
      env: { ...env, ...variables },
      stdio,
      timeout: 300_000,
      killSignal: 'SIGKILL',
    };
    // tap puts its own loaders into every child's NODE_OPTIONS, by paths that Windows cannot read.
    const command = ['-u', 'NODE_OPTIONS', 'wine', node, windowsPath(inRoot(script)), ...args];
    const { status } = spawnSync('env', command, options);
    for (const descriptor of stdio.slice(1)) fs.closeSync(descriptor);
    const [stdout, stderr] = files.map((file) => fs.readFileSync(file, 'utf8'));
    return { status, stdout, stderr };
  }
  function resultOf(args, options) {
    const { stdout, ...ending } = run('test/runtimes/scenarios.js', args, options);
    t.strictSame(ending, { status: 0, stderr: '' }, args[0]);
    return JSON.parse(stdout || '{}');
  }

  const { ran, failures } = resultOf(['conformance']);
  t.ok(ran > 0);
  t.strictSame(failures, []);
  const { last, megabytes } = resultOf(['dropped']);
  t.ok(last === 250 && megabytes < 600, `a gigabyte of textures left ${Math.round(megabytes)} MB`);
  t.strictSame(resultOf(['later']), [2, 15_000]);
  t.strictSame(resultOf(['workers']), [0, 1, 2]);
  t.match(run('test/runtimes/scenarios.js', ['exit']), { status: 7, stderr: /^$/ });

  const node = path.join(folder, 'another-host.exe');
  fs.copyFileSync(tool.node, node);
  t.strictSame(resultOf(['drivers', 'simd', 'wasm'], { node }), [3, 3], 'a host of any name');

  // Wine's OpenCL.dll leads to this machine's drivers.
  const cli = readJson('package.json').bin.breakeven;
  const { status, stdout } = run(cli, ['doctor']);
  t.equal(status, 0);
  t.match(stdout, /Windows_NT .* x64[^]*^ok +simd[^]*^missing +gl +.*Windows/m);
  if (!/^ok +opencl/m.test(stdout) && !process.env.BREAKEVEN_REQUIRE_BACKENDS) return;
  t.strictSame(resultOf(['drivers', 'opencl']), [3]);
  const stamps = () =>
    fs.readdirSync(cache).map((name) => [name, fs.statSync(path.join(cache, name)).ino]);
  const before = stamps();
  t.ok(before.length > 0, 'the disk cache is written');
  resultOf(['drivers', 'opencl']);
  t.strictSame(stamps(), before, 'and read, or it would be written again');
});
