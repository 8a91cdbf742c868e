import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { inRoot, run } from '../../scripts/lib/project.js';

/** The environment of a user, who has nothing of this checkout's, tap's or npm's. */
export const userEnv = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) =>
      !/^(NODE_(OPTIONS|PATH)$|_?TAP|BREAKEVEN_|npm_(package|lifecycle|config_(local_)?prefix))/.test(
        name,
      ),
  ),
);

/** An empty folder outside the checkout, removed after the test. */
export function scratchFolder(t) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'breakeven-')));
  t.teardown(() => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Gives a function that runs a command in `cwd` and returns its output, or throws. */
export function shellIn(cwd, env = userEnv) {
  return (command, ...args) => run(command, args, { cwd, env, quiet: true });
}

/** A copy of what a clone would hold if the working tree were committed. */
export function copyOfSources(t) {
  const folder = scratchFolder(t);
  const listing = run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    quiet: true,
  });
  for (const file of listing.split('\0').filter((name) => name && fs.existsSync(inRoot(name)))) {
    fs.cpSync(inRoot(file), path.join(folder, file));
  }
  return folder;
}

/** A tool's path, or tap's options for skipping the test that needs it. */
export function toolOrSkip(provide) {
  try {
    return { tool: provide() };
  } catch (error) {
    return { skip: error.message.trim().split('\n').at(-1) };
  }
}

/** Runs the README's first example both ways in `folder`, and checks that it reaches `simd`. */
export function checkFirstExample(t, folder, env) {
  const [, example] = fs.readFileSync(inRoot('README.md'), 'utf8').match(/```js\n([^]*?)```/);
  const [, kernel] = example.match(/const (\w+) = [^;]*createKernel/);
  const forms = {
    'example.cjs': example.replace(/^import (.*) from ('.*');/, 'const $1 = require($2);'),
    'example.mjs': example,
  };
  for (const [file, source] of Object.entries(forms)) {
    fs.writeFileSync(path.join(folder, file), `${source}\nconsole.log(${kernel}.lastRun.backend);`);
    t.match(shellIn(folder, env)('node', file), /^simd\n$/m, file);
  }
}
