// Shows that the quick run can fail: node test/random/mutants.js
// It gives each backend one wrong opcode in a copy of the project, and expects a disagreement.

import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { inRoot } from '../../scripts/lib/project.js';
import { MUTANTS } from './mutations.js';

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
