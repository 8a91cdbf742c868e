import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { inRoot, root } from '../../scripts/lib/project.js';

/** A project in which brain.js is installed, and the name gpu.js leads to this package. */
export function createAliasedProject() {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'breakeven-alias-')));
  const modules = path.join(folder, 'node_modules');
  // brain.js is copied, not linked, so that it looks for gpu.js from here.
  for (const name of ['brain.js', 'thaw.js']) {
    fs.cpSync(inRoot('node_modules', name), path.join(modules, name), {
      recursive: true,
      filter: (file) => !/browser|\.map$/.test(path.basename(file)),
    });
  }
  for (const name of ['gpu.js', 'breakeven']) fs.symlinkSync(root, path.join(modules, name));
  return { folder, remove: () => fs.rmSync(folder, { recursive: true, force: true }) };
}
