// On a discrete card, large arrays move while the kernel runs. The stand-in driver poses as one.
import { spawnSync } from 'node:child_process';

import t from 'tap';

import { inRoot, run } from '../../scripts/lib/project.js';
import { canTest } from '../conformance/backends.js';

async function program() {
  const { GPU } = await import('./lib/index.js');
  const LENGTH = 2 ** 22 + 5;
  const gpu = new GPU({ mode: 'opencl' });
  const source = 'function (a, b) { return a[this.thread.x] + b[this.thread.x + 1]; }';
  const add = gpu.createKernel(source, { output: [LENGTH] });
  const fill = (array) => array.map((_, i) => i % 1000);
  const data = fill(new Float32Array(LENGTH));
  const wrong = (result) => result.filter((sum, i) => sum !== data[i] + (data[i + 1] ?? 0)).length;
  const [given, result] = [0, 1].map(() => gpu.alloc(Float32Array, LENGTH));
  given.set(data);
  const inPlace = data.slice();
  const outcome = { fresh: wrong(add(data, data)), copied: add.lastRun.bytesCopied / (4 * LENGTH) };
  add.into(result, given, data);
  add.into(inPlace, inPlace, inPlace);

  const checked = gpu.createKernel(source, { output: [LENGTH], checkBounds: true });
  try {
    checked.into(result, data, data);
  } catch ({ code }) {
    outcome.code = code;
  }
  const [{ type }] = GPU.devices().filter(({ backend }) => backend === 'opencl');
  console.log(JSON.stringify({ type, ...outcome, pinned: wrong(result), inPlace: wrong(inPlace) }));
}

t.test('results are right, and a call that throws leaves its array alone', async (t) => {
  if (!canTest(t, 'opencl') || process.platform !== 'linux') return;
  run('make', ['-s', '-C', 'test/core', 'stand_in']);
  const env = {
    ...process.env,
    LD_LIBRARY_PATH: inRoot('test/core/build/stand_in'),
    STAND_IN_DEVICE: 'card',
    BREAKEVEN_CACHE_DIR: t.testdir(),
  };
  const options = { cwd: inRoot('.'), env, encoding: 'utf8' };
  const { stdout, stderr } = spawnSync(process.execPath, ['-e', `(${program})()`], options);
  t.equal(stderr, '');
  t.strictSame(JSON.parse(stdout), {
    type: 'discrete',
    fresh: 0,
    copied: 2,
    code: 'ERR_OUT_OF_BOUNDS',
    pinned: 0,
    inPlace: 0,
  });
});
