import t from 'tap';

import { GPU } from '../../lib/index.js';
import { canTest } from '../conformance/backends.js';
import { KERNELS, OPS } from './cases.js';
import { gradientsOf, inSingle, mismatch, slopesOf } from './differences.js';

/** Drivers are slow to compile, so they get every so many of the cases unless `GRADIENTS_ALL` is set. */
const BACKENDS = [
  { mode: 'js', precision: 'double', every: 1 },
  { mode: 'simd', precision: 'double', every: 1 },
  { mode: 'simd', precision: 'single', every: 1 },
  { mode: 'gl', precision: 'single', every: 9 },
  { mode: 'opencl', precision: 'double', every: 30 },
];

const reference = new GPU({ mode: 'js', precision: 'double' });
const cases = Object.entries({ ...KERNELS, ...OPS })
  .filter(([name]) => new RegExp(process.env.CASE ?? '').test(name))
  .map(([name, { wrt, ...rest }]) => ({ name, wrt: wrt ?? [...rest.args.keys()], ...rest }))
  .map((one) => ({ ...one, ...slopesOf(reference, one.fn, one.args, one.wrt) }));

t.setTimeout(600_000);

t.test('central differences find slopes for every argument', async (t) => {
  for (const { name, wrt, slopes } of cases) {
    t.same([...new Set(slopes.map(({ argument }) => argument))], wrt, name);
  }
});

for (const { mode, precision, every } of BACKENDS) {
  t.test(`${mode} in ${precision}`, async (t) => {
    if (!canTest(t, mode)) return;
    const gpu = new GPU({ mode, precision });
    t.teardown(() => gpu.destroy());
    // llvmpipe ends a thread's loops after 65,535 iterations in all.
    const chosen = cases
      .filter(({ isLong }) => !isLong || mode !== 'gl')
      .filter((_, i) => process.env.GRADIENTS_ALL || i % every === 2 % every);
    for (const { name, fn, args, wrt, slopes, value, tolerance: loose = 1e-4 } of chosen) {
      const tolerance = precision === 'double' ? 1e-6 : loose;
      await t.test(name, async (t) => {
        const found = gradientsOf(gpu, fn, precision === 'double' ? args : inSingle(args), wrt);
        t.ok(Math.abs(found.value - value) < tolerance * (1 + Math.abs(value)), 'the value');
        t.equal(mismatch(found.grads, wrt, slopes, tolerance), undefined);
      });
    }
  });
}

t.test('only true scatters and borders add atomically', async (t) => {
  const gpu = new GPU({ mode: 'js', precision: 'double', reproducible: true });
  for (const { name, fn, args, wrt, scatters } of cases) {
    const run = () => gradientsOf(gpu, fn, args, wrt);
    if (scatters)
      t.throws(run, { code: 'ERR_KERNEL_UNSUPPORTED', message: /is a scatter.* on line \d/ }, name);
    else if (scatters === false) t.doesNotThrow(run, name);
  }
});
