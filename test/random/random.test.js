// The quick run. Each part has a process of its own, as the addon reads BREAKEVEN_OPTIMISE once.

import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

import t from 'tap';

import { canTest, instructionSets } from '../conformance/backends.js';

/** Kernels with the optimiser on and off. Drivers take a good part of a second to compile one. */
const RUNS = [
  ['js', 'double', 300],
  ['js', 'single', 200],
  ['simd', 'double', 400, 100],
  ['simd', 'single', 300, 100],
  ['opencl', 'double', 20],
  ['opencl', 'single', 20, 5],
  ['gl', 'single', 40, 15],
];

const script = fileURLToPath(new URL('run.js', import.meta.url));

t.setTimeout(300_000);

/** The processor's best instruction set gets all of simd's kernels, and any other a quarter. */
const lesser = instructionSets()
  .slice(1)
  .flatMap((isa) =>
    RUNS.filter(([mode]) => mode === 'simd').map(([mode, precision, ...counts]) => ({
      run: [mode, precision, ...counts.map((count) => count / 4)],
      env: { BREAKEVEN_ISA: isa },
    })),
  );

t.test('whole functions', async (t) => {
  if (!canTest(t, 'simd')) return;
  const runner = fileURLToPath(new URL('run-functions.js', import.meta.url));
  const { stdout, stderr } = spawnSync(process.execPath, [runner, '--count', 300], {
    encoding: 'utf8',
  });
  t.match(stdout + stderr, /^300 of 300 functions agree; [12]\d\d launched/);
});

t.test('gradients', async (t) => {
  if (!canTest(t, 'simd')) return;
  const runner = fileURLToPath(new URL('run-gradients.js', import.meta.url));
  const { stdout, stderr } = spawnSync(process.execPath, [runner, '--count', 60], {
    encoding: 'utf8',
  });
  t.match(stdout + stderr, /^6\d gradients agree/);
});

for (const { run, env } of [...RUNS.map((run) => ({ run, env: {} })), ...lesser]) {
  const [mode, precision, ...counts] = run;
  t.test(`${env.BREAKEVEN_ISA ?? mode} in ${precision}`, async (t) => {
    if (!canTest(t, mode)) return;
    counts.forEach((count, plain) => {
      const { stdout, stderr } = spawnSync(
        process.execPath,
        [
          script,
          '--backends',
          mode,
          '--precision',
          precision,
          '--count',
          count,
          '--seed',
          1 + plain,
          '--no-shrink',
        ],
        {
          encoding: 'utf8',
          env: { ...process.env, ...env, BREAKEVEN_OPTIMISE: plain ? '0' : '1' },
        },
      );
      t.match(stdout + stderr, `${count} kernels agree`, plain ? 'not optimised' : 'optimised');
    });
  });
}
