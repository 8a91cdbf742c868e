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

/**
 * Each library's milliseconds, where it has a form of the workload. A wrong result throws.
 * @param {{ program: string, libraries: string[] }} python
 * @param {{ workload: object, float64: boolean, budgetMs: number }} job
 * @returns {Record<string, number>}
 */
export function timePython({ program, libraries }, { workload, float64, budgetMs }) {
  const values = dataFor(workload, float64);
  const expected = workload.set === 'large' ? null : workload.plain(...values);
  const shape = workload.settings.output.toReversed();
  const perCell = (expected?.length ?? 0) / shape.reduce((a, b) => a * b);
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'breakeven-bench-'));
  const job = {
    function: workload.name.replace(/-\d+[km]?$/, '').replaceAll('-', '_'),
    real: float64 ? 'float64' : 'float32',
    shape: perCell > 1 ? [...shape, perCell] : shape,
    folder,
    budgetMs,
  };
  const env = { ...process.env, NUMBA_CACHE_DIR: inRoot('build/numba') };
  const time = (library) => {
    const script = [inRoot('bench/python/run.py'), JSON.stringify({ ...job, library })];
    const ms = Number(run(program, script, { quiet: true, env }));
    if (!ms) return [];
    const result = new Float64Array(new Uint8Array(fs.readFileSync(`${folder}/result`)).buffer);
    if (isCorrect(workload, values, result, expected)) return [[library, ms]];
    throw new Error(`${PYTHON_PEERS[library]}'s result for ${workload.name} is wrong.`);
  };
  try {
    job.args = writeArguments(workload, values, folder);
    return Object.fromEntries(libraries.flatMap(time));
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}
