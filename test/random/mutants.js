// Shows that the quick run can fail: node test/random/mutants.js
// It gives each backend one wrong opcode in a copy of the project, and expects a disagreement.

import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { inRoot } from '../../scripts/lib/project.js';

const SIMD = {
  x64: [
    'src/compiler/cpu/x64/vector.c',
    '{X64_0F | 0x5f, P38 | 0x3d,',
    '{X64_0F | 0x5f, P38 | 0x3f,',
  ],
  arm64: [
    'src/compiler/cpu/arm64/vector.c',
    '{0x4e20f400, 0x4ea06400}',
    '{0x4e20f400, 0x6ea06400}',
  ],
};

/** A file, a piece of it and its replacement. Each touches only its own backend. */
const MUTANTS = {
  // An arithmetic shift becomes a logical one.
  js: ['lib/engines/js/operations.js', "shr: infix('>>')", 'shr: (a, b) => `(${a} >>> ${b} | 0)`'],
  // A signed maximum becomes an unsigned one.
  simd: SIMD[process.arch],
  // A maximum of floats becomes a minimum.
  opencl: ['src/compiler/gpu/print/expression.c', '"$0 > $1 || isnan($0)', '"$0 < $1 || isnan($0)'],
  gl: ['src/compiler/gpu/print/expression.c', ': max($0, $1)"', ': min($0, $1)"'],
};

const copy = fs.mkdtempSync(path.join(os.tmpdir(), 'breakeven-mutants-'));
process.on('exit', () => fs.rmSync(copy, { recursive: true }));
for (const part of [
  'lib',
  'src',
  'scripts',
  'test/conformance',
  'test/random',
  'package.json',
  'binding.gyp',
]) {
  fs.cpSync(inRoot(part), path.join(copy, part), { recursive: true, preserveTimestamps: true });
}
fs.symlinkSync(inRoot('node_modules'), path.join(copy, 'node_modules'));

for (const [file, right, wrong] of Object.values(MUTANTS)) {
  const text = fs.readFileSync(path.join(copy, file), 'utf8');
  if (!text.includes(right)) throw new Error(`${file} no longer has ${right}`);
  fs.writeFileSync(
    path.join(copy, file),
    text.replace(right, () => wrong),
  );
}

function run(script, variables) {
  const env = { ...process.env, BREAKEVEN_CACHE_DIR: '', ...variables };
  return spawnSync(process.execPath, [script], { cwd: copy, encoding: 'utf8', env });
}

const build = run('scripts/compile.js');
if (build.status !== 0) throw new Error(build.stderr);

for (const mode of Object.keys(MUTANTS)) {
  const { status, stdout } = run('test/random/random.test.js', { BREAKEVEN_TEST_BACKENDS: mode });
  const [, kernel] = stdout.match(/Kernel (\d+ of \w+)/) ?? [];
  const caught = status !== 0 && stdout.includes(`On ${mode}, element`);
  console.log(`${mode}: ${caught ? `caught, by kernel ${kernel}` : 'NOT CAUGHT'}`);
  if (!caught) process.exitCode = 1;
}
