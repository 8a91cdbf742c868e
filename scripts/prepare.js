// What npm runs before it packs the package, as it also does for an install from a git URL.
// A clone has no prebuilds, so node-gyp makes this machine's.
import fs from 'node:fs';
import path from 'node:path';

import { ADDON } from './compile.js';
import { hostTarget, TARGETS, whyUnfit } from './lib/prebuilds.js';
import { inRoot, runAsScript } from './lib/project.js';
import { bundle, compileIfPossible, installDependencies } from './lib/setup.js';

const isMusl = () =>
  process.platform === 'linux' && !process.report.getReport().header.glibcVersionRuntime;

await runAsScript(import.meta.url, async () => {
  installDependencies();
  await bundle();
  const target = isMusl() ? `${hostTarget}-musl` : hostTarget;
  if (target in TARGETS && !whyUnfit(target)) return;
  if (!(await compileIfPossible()) || process.platform === 'win32') return;
  const shipped = inRoot('prebuilds', TARGETS[target]?.file ?? `${hostTarget}/breakeven.node`);
  fs.mkdirSync(path.dirname(shipped), { recursive: true });
  fs.copyFileSync(ADDON, shipped);
});
