import { spawnSync } from 'node:child_process';
import fs from 'node:fs';

import t from 'tap';

import * as library from '../../lib/index.js';
import { inRoot } from '../../scripts/lib/project.js';
import { createAliasedProject } from './alias.js';

const { folder, remove } = createAliasedProject();
t.teardown(remove);
fs.cpSync(inRoot('test/compat/fixtures/typescript'), folder, { recursive: true });

/** The compiler's errors, with the libraries' typings checked too. */
function compile(files, lib) {
  const options = ['--strict', '--noEmit', '--module', 'nodenext', '--target', 'es2022'];
  const args = [inRoot('node_modules/typescript/bin/tsc'), ...options, '--lib', lib, files].flat();
  const { stdout, stderr } = spawnSync(process.execPath, args, { cwd: folder, encoding: 'utf8' });
  return (stdout + stderr).split('\n').filter((line) => /^\S/.test(line));
}

t.test('a strict project that imports brain.js compiles', async (t) => {
  // brain.js overrides its own members with other types, so it needs skipLibCheck on gpu.js too.
  const isBrainsOwn = (error) => /^node_modules.brain\.js.* error TS24(16|30)/.test(error);
  t.strictSame(
    compile('brain-user.cts', 'es2020,dom').filter((error) => !isBrainsOwn(error)),
    [],
  );
});

t.test('our own names compile without the DOM', async (t) => {
  t.strictSame(compile('own-names.mts', 'es2022,esnext.disposable'), []);
});

t.test('every export is declared, and every declared value exists', async (t) => {
  const typings = fs.readFileSync(inRoot('types/index.d.cts'), 'utf8');
  const declared = [...typings.matchAll(/^export (?:class|function|const) (\w+)/gm)];
  t.same([...new Set(declared.map(([, name]) => name))].sort(), Object.keys(library).sort());
});

t.test("a kernel's parameters, constants and result are inferred", async (t) => {
  const page = fs.readFileSync(inRoot('docs/reference/typescript.md'), 'utf8');
  fs.writeFileSync(`${folder}/documented.mts`, /```ts\n([^]*?)```/.exec(page)[1]);
  t.strictSame(compile(['inferred.mts', 'documented.mts'], 'es2022'), []);
});
