import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

import t from 'tap';

import { inRoot } from '../../scripts/lib/project.js';
import { createAliasedProject } from '../compat/alias.js';
import { PAGES } from './pages.js';
import { programOf } from './program.js';

const { folder, remove } = createAliasedProject();
t.teardown(remove);
fs.copyFileSync(inRoot('test/onnx/fixtures/mnist-7.onnx'), path.join(folder, 'mnist-7.onnx'));

const read = (page) => fs.readFileSync(inRoot(page), 'utf8');

/** What the program wrote to standard error, if it failed. */
function failureOf(program) {
  const file = path.join(folder, 'examples.mjs');
  fs.writeFileSync(file, program);
  const options = { cwd: folder, encoding: 'utf8', timeout: 60_000 };
  const { status, stderr, error } = spawnSync(process.execPath, [file], options);
  return status === 0 ? null : stderr || String(error);
}

t.test('a wrong example fails', async (t) => {
  const page = (...blocks) => programOf(blocks.map((block) => `\`\`\`${block}\n\`\`\`\n`).join(''));
  t.equal(failureOf(page('js\nconst a = 1;', 'text\nnonsense', 'js\n[a]; // → [ 1 ]')), null);
  t.match(failureOf(page('js\n1 + 1; // → 3')), '2 is not 3');
  t.match(failureOf(page('js\nnew GPU(); // → throws ERR_SETTING')), 'Missing expected rejection');
});

for (const page of PAGES) {
  const program = programOf(read(page));
  if (program) t.test(`the examples in ${page}`, async (t) => t.equal(failureOf(program), null));
}
