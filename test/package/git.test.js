import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';

import t from 'tap';

import { checkFirstExample, copyOfSources, scratchFolder, shellIn, userEnv } from './support.js';

t.setTimeout(15 * 60_000);

t.test('an install from a git URL builds with node-gyp, and needs no zig', async (t) => {
  const repository = copyOfSources(t);
  const git = (...args) => shellIn(repository)('git', ...args);
  git('init');
  git('add', '--all');
  git(
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.invalid',
    'commit',
    '--no-gpg-sign',
    '-m',
    'All',
  );

  const app = scratchFolder(t);
  fs.writeFileSync(path.join(app, 'package.json'), '{}');
  const url = `git+${pathToFileURL(repository)}`;
  const cache = scratchFolder(t);
  shellIn(app, { ...userEnv, XDG_CACHE_HOME: cache })(
    'npm',
    'install',
    '--prefer-offline',
    '--no-audit',
    url,
  );
  t.notOk(fs.existsSync(path.join(cache, 'breakeven-tools')), 'no tool was fetched');
  checkFirstExample(t, app);
});
