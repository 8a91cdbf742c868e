// Runs other tests on Oclgrind, an OpenCL simulator that watches every access and barrier.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';

import t from 'tap';

import { inRoot, run } from '../../scripts/lib/project.js';
import { OCLGRIND_DRIVER } from '../../scripts/lib/system.js';

const TIMEOUT_MS = 20 * 60_000;
t.setTimeout(TIMEOUT_MS);

/** Gives the test's output, and what Oclgrind found. */
function simulate(t, [command, ...args], cwd = inRoot('.'), more = {}) {
  const folder = t.testdir({ 'oclgrind.icd': OCLGRIND_DRIVER });
  const env = {
    ...process.env,
    ...more,
    OCL_ICD_VENDORS: folder,
    OCLGRIND_DATA_RACES: '1',
    // Its optimiser makes instructions that its interpreter lacks, such as llvm.abs.
    OCLGRIND_BUILD_OPTIONS: '-cl-opt-disable',
    BREAKEVEN_TEST_BACKENDS: 'opencl',
    BREAKEVEN_CACHE_DIR: folder,
  };
  const { status, stdout, stderr } = spawnSync(command, args, { cwd, env, encoding: 'utf8' });
  // One test has the compiler refuse a kernel.
  const found = stderr.replaceAll('1 error generated.', '').trim();
  return { status, stdout, found: found.slice(0, 2000) };
}

const options = { skip: !fs.existsSync(OCLGRIND_DRIVER) && 'no Oclgrind', timeout: TIMEOUT_MS };

await t.test('it finds a race where there is one', options, async (t) => {
  const racing = `import('./lib/index.js').then(({ GPU }) => new GPU({ mode: 'opencl' })
    .createKernel('function () { this.store(0, this.thread.x); }', { output: [1], threads: [64] })())`;
  t.match(simulate(t, [process.execPath, '-e', racing]).found, /data race/i);
});

for (const name of ['gpu_share_test', 'gpu_tile_test', 'gpu_stream_test']) {
  await t.test(name, options, async (t) => {
    const program = `build/plain/${name}`;
    run('make', ['-s', '-C', 'test/core', 'VARIANT=plain', program]);
    // Random programs may store to one element from several threads.
    const { status, stdout, found } = simulate(t, [program], inRoot('test/core'), {
      TEST_PROGRAMS: '0',
    });
    t.strictSame({ status, found }, { status: 0, found: '' });
    t.match(stdout, /^ok .* on opencl( as \w+)?$/m);
  });
}

await t.test('ops', options, async (t) => {
  const { status, stdout, found } = simulate(t, [process.execPath, 'test/ops/groups.test.js']);
  t.strictSame({ status, found }, { status: 0, found: '' });
  t.match(stdout, /^ok .*sort.*\[opencl\] # time/m);
});
