// What automatic placement loads, stores and says, with the real addon and drivers.
import fs from 'node:fs';
import path from 'node:path';

import t from 'tap';

import { GPU } from '../../lib/index.js';
import { canTest } from '../conformance/backends.js';
import { inProcess, onEach, resultOf } from '../memory/support.js';

/** Calls a kernel until `until` matches its reason, and tells what the process has loaded. */
function work({ GPU }, { cells, iterations, until = '', status }) {
  const spin = new GPU().createKernel(
    function (iterations) {
      let value = this.thread.x;
      for (let i = 0; i < iterations; i++) value = value * 0.5 + 1;
      return value;
    },
    { output: [cells] },
  );
  let value;
  do value = spin(iterations)[0];
  while (!new RegExp(until).test(spin.lastRun.reason));
  if (status) process.exit(status);
  const loaded = process.report.getReport().sharedObjects.join();
  const [addon, driver] = [/breakeven.*\.node/, /OpenCL|libEGL/].map((name) => name.test(loaded));
  return { ...spin.lastRun, value, addon, driver };
}

const HEAVY = { cells: 2 ** 16, iterations: 2000 };
const SETTLED = 'no GPU|transfers included';

/** Naming the drivers makes the search look for them even where /dev shows no GPU. */
const withCache = (folder) => ({
  BREAKEVEN_CACHE_DIR: folder,
  OCL_ICD_VENDORS: '/etc/OpenCL/vendors',
});

t.test('a tiny kernel loads nothing', async (t) => {
  const run = resultOf(t, work, { cells: 4, iterations: 1 });
  t.match(run, { backend: 'js', value: 1, addon: false, driver: false });
});

onEach(['simd'], 'a large one starts on simd, and loads no driver', (t) => {
  const run = resultOf(t, work, { cells: 2 ** 18, iterations: 1 }, withCache(t.testdir()));
  t.match(run, { backend: 'simd', value: 1, reason: /in about \d/, addon: true, driver: false });
});

onEach(['opencl'], 'heavy work looks for a GPU once, and remembers', (t) => {
  if (GPU.devices().some(({ type }) => type === 'integrated' || type === 'discrete')) {
    return t.pass('this needs a machine without a GPU', { skip: true });
  }
  const folder = t.testdir();
  const run = () => resultOf(t, work, { ...HEAVY, until: SETTLED }, withCache(folder));
  t.match(run(), { backend: 'simd', value: 2, driver: true });
  t.match(run(), { backend: 'simd', value: 2, driver: false });
  for (const file of fs.readdirSync(folder)) fs.truncateSync(path.join(folder, file), 40);
  t.match(run(), { backend: 'simd', value: 2, driver: true }, 'a damaged cache costs only time');
});

onEach(['opencl'], 'the process can end while a driver starts', (t) => {
  const starting = { ...HEAVY, until: 'in the background' };
  const environment = withCache('/dev/null/cannot-be-made');
  t.match(inProcess(work, { ...starting, status: 5 }, environment), { status: 5, stderr: /^$/ });
  t.match(resultOf(t, work, starting, environment), { backend: 'simd', value: 2 });
});

t.test('without the addon large work runs on wasm, after one warning', async (t) => {
  if (!canTest(t, 'wasm')) return;
  const folder = t.testdir({ 'broken.node': 'not a library' });
  const run = inProcess(
    ({ GPU }) =>
      [1, 2].map(() => {
        const source = 'function () { let n = 0; while (n < 100) n++; return n / 100; }';
        const ones = new GPU().createKernel(source, { output: [2 ** 20] });
        return [ones()[7], ones.lastRun.backend];
      }),
    {},
    { BREAKEVEN_ADDON: path.join(folder, 'broken.node') },
  );
  t.strictSame(run.result.flat(), [1, 'wasm', 1, 'wasm']);
  t.match(run.stderr, /^breakeven: [^\n]*broken\.node did not load[^\n]*install[^\n]*\n$/);
});
