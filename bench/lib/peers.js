// What breakeven is measured against. Neither peer is a dependency.
import fs from 'node:fs';
import { createRequire } from 'node:module';

import { inRoot, run } from '../../scripts/lib/project.js';
import { runJob } from './run-job.js';

const require = createRequire(import.meta.url);

export function isInstalled(name) {
  try {
    return Boolean(require.resolve(name));
  } catch {
    return false;
  }
}

/** gpu.js's fastest correct result among `modes`, if it has one. */
export function timeGpuJs(job, modes) {
  return modes
    .map((mode) => ({ mode, ...runJob({ ...job, library: 'gpu.js', options: { mode } }) }))
    .filter(({ correct }) => correct)
    .sort((a, b) => a.ms - b.ms)
    .map(({ mode, ms }) => ({ mode, ms }))[0];
}

/** Builds limit.c, and gives a function from a workload's name to its time there, if any. */
export function buildLimit() {
  if (process.arch !== 'x64') throw new Error('The hand-vectorised limit is written for x64.');
  const program = inRoot('build/limit');
  fs.mkdirSync(inRoot('build'), { recursive: true });
  const flags = ['-O3', '-march=native', '-mprefer-vector-width=512', '-ffast-math', '-fopenmp'];
  try {
    run('cc', [...flags, 'bench/limit.c', '-lopenblas', '-lm', '-o', program], { quiet: true });
  } catch (error) {
    throw new Error(`${error.message}\n--limit needs GCC and OpenBLAS (Debian: libopenblas-dev).`);
  }
  return (name) => Number(run(program, [name], { quiet: true })) || undefined;
}
