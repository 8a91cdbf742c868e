// Times a workload on NumPy, Numba or JAX, through bench/python. None of them is a dependency.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { inRoot, run } from '../../scripts/lib/project.js';
import { dataFor } from '../workloads/index.js';
import { isCorrect } from './reference.js';

export const PYTHON_PEERS = { numba: 'Numba', numpy: 'NumPy', jax: 'JAX' };

const LIST_MODULES =
  'import importlib.util, sys; print(*filter(importlib.util.find_spec, sys.argv[1:]))';

/**
 * The Python that has the most of the peers, and which those are.
 * @returns {{ program: string, libraries: string[] }}
 */
export function findPython() {
  const programs = process.env.PYTHON ? [process.env.PYTHON] : ['python3', 'python'];
  const [best] = programs
    .map((program) => {
      const args = ['-c', LIST_MODULES, ...Object.keys(PYTHON_PEERS)];
      const { stdout } = spawnSync(program, args, { encoding: 'utf8' });
      return { program, libraries: stdout?.match(/\w+/g) ?? [] };
    })
    .sort((a, b) => b.libraries.length - a.libraries.length);
  if (best.libraries.length > 0) return best;
  throw new Error(
    `--peers needs numba, numpy or jax, and ${programs[0]} has none. Install them with pip or ` +
      'conda, or name another interpreter in PYTHON.',
  );
}

function writeArguments(workload, values, folder) {
  return values.map((value, i) => {
    if (typeof value === 'number') return value;
    const file = path.join(folder, String(i));
    fs.writeFileSync(file, value);
    const type = value.constructor.name.replace(/(Clamped)?Array$/, '').toLowerCase();
    return { file, type, shape: workload.shapes?.[i]?.toReversed() ?? [value.length] };
  });
}

function prepare({ workload, type, budgetMs }, folder) {
  fs.mkdirSync(folder);
  const values = dataFor(workload, type === 'float64');
  const expected = workload.set === 'large' ? null : workload.plain(...values);
  const shape = workload.settings.output.toReversed();
  const perCell = (expected?.length ?? 0) / shape.reduce((a, b) => a * b);
  const job = {
    function: workload.name.replace(/-\d+[km]?$/, '').replaceAll('-', '_'),
    real: type,
    shape: perCell > 1 ? [...shape, perCell] : shape,
    args: writeArguments(workload, values, folder),
    folder,
    budgetMs,
  };
  const check = (library) => {
    const result = new Float64Array(new Uint8Array(fs.readFileSync(`${folder}/result`)).buffer);
    if (isCorrect(workload, values, result, expected)) return;
    throw new Error(`${PYTHON_PEERS[library]}'s result for ${workload.name} is wrong.`);
  };
  return { job, check };
}

/**
 * For each job, each library's milliseconds, where it has a form of the workload. A wrong result
 * throws.
 * @param {{ program: string, libraries: string[] }} python
 * @param {{ workload: object, type: 'float32' | 'float64', budgetMs: number }[]} jobs
 * @returns {Record<string, number>[]}
 */
export function timePython({ program, libraries }, jobs) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'breakeven-bench-'));
  const env = { ...process.env, NUMBA_CACHE_DIR: inRoot('build/numba') };
  try {
    const prepared = jobs.map((job, i) => prepare(job, path.join(folder, String(i))));
    const times = jobs.map(() => ({}));
    for (const library of libraries) {
      const args = [
        inRoot('bench/python/run.py'),
        library,
        JSON.stringify(prepared.map((p) => p.job)),
      ];
      JSON.parse(run(program, args, { quiet: true, env })).forEach((ms, i) => {
        if (ms === null) return;
        prepared[i].check(library);
        times[i][library] = ms;
      });
    }
    return times;
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}
