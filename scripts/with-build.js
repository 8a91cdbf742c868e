// Installs and builds whatever is missing or out of date, then runs a script.
//   node scripts/with-build.js SCRIPT [argument ...]
import { spawnSync } from 'node:child_process';

import { inRoot, runAsScript } from './lib/project.js';
import { bundle, compileIfPossible, installDependencies } from './lib/setup.js';
import { installSystemPackages } from './lib/system.js';

await runAsScript(import.meta.url, async ([script, ...args]) => {
  installDependencies();
  installSystemPackages('build');
  await compileIfPossible();
  await bundle();
  // npm has moved to the package's root, but the user's paths start from where they were.
  const options = { stdio: 'inherit', cwd: process.env.INIT_CWD };
  process.exitCode = spawnSync(process.execPath, [inRoot(script), ...args], options).status ?? 1;
});
