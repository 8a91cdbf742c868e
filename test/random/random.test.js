// The quick run. Each part has a process of its own, as the addon reads BREAKEVEN_OPTIMISE once.

import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

import t from 'tap';

import { canTest } from '../conformance/backends.js';

/** Kernels with the optimiser on and off. Drivers take a good part of a second to compile one. */
const COUNTS = { js: [300], simd: [400, 150], opencl: [25, 5], gl: [40, 15] };

const script = fileURLToPath(new URL('run.js', import.meta.url));

t.setTimeout(300_000);

for (const [mode, counts] of Object.entries(COUNTS)) {
  t.test(mode, async (t) => {
    if (!canTest(t, mode)) return;
    counts.forEach((count, plain) => {
      const { stdout, stderr } = spawnSync(
        process.execPath,
        [script, '--backends', mode, '--count', count, '--seed', 1 + plain, '--no-shrink'],
        { encoding: 'utf8', env: { ...process.env, BREAKEVEN_OPTIMISE: plain ? '0' : '1' } },
      );
      t.match(stdout + stderr, `${count} kernels agree`, plain ? 'not optimised' : 'optimised');
    });
  });
}
