// Runs the kernels of kernels.js on an OpenCL device, through a small C program.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { inRoot, run } from '../../scripts/lib/project.js';
import { isCorrect } from '../lib/reference.js';
import { kernelFor } from './kernels.js';

const PROGRAM = inRoot('build/by-hand');
let isBuilt = false;

function build() {
  fs.mkdirSync(path.dirname(PROGRAM), { recursive: true });
  run('cc', ['-O2', '-Isrc', 'bench/gpu/by-hand.c', '-ldl', '-o', PROGRAM], { quiet: true });
  isBuilt = true;
}

/** @returns {{ resident: number, arrays: number }} milliseconds */
export function timeByHand(device, workload, values, expected, budgetMs) {
  const kernel = kernelFor(workload);
  if (!isBuilt) build();
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'breakeven-'));
  const saved = (name, contents) => {
    fs.writeFileSync(path.join(folder, name), contents);
    return path.join(folder, name);
  };
  try {
    const args = values.map((value, i) =>
      typeof value === 'number'
        ? `${kernel.isWhole[i] ? 'i' : 'f'}${value}`
        : `@${saved(`array${i}`, value)}`,
    );
    const length = expected?.length ?? workload.settings.output.reduce((a, b) => a * b);
    const files = [saved('kernel.cl', kernel.source), saved('result', '')];
    const words = [device.name, ...files, 4 * length, budgetMs, ...kernel.threads, ...kernel.group];
    const times = run(PROGRAM, [...words.map(String), ...args], { quiet: true });
    const result = new Float32Array(new Uint8Array(fs.readFileSync(files[1])).buffer);
    if (!isCorrect(workload, values, result, expected)) throw new Error('its result is wrong');
    const [resident, arrays] = times.trim().split('\n').at(-1).split(' ').map(Number);
    return { resident, arrays };
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}
