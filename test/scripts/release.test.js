import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';

import t from 'tap';

import { inRoot } from '../../scripts/lib/project.js';
import { scratchFolder, shellIn } from '../package/support.js';

const project = scratchFolder(t);
for (const part of ['package.json', 'scripts', 'src/base']) {
  fs.cpSync(inRoot(part), path.join(project, part), { recursive: true });
}
const { binaryOf, recordBuild, TARGETS } = await import(
  pathToFileURL(path.join(project, 'scripts/lib/prebuilds.js'))
);
const release = () => shellIn(project)('npm', 'run', 'prepublishOnly');

for (const target of Object.keys(TARGETS)) {
  fs.mkdirSync(path.dirname(binaryOf(target)), { recursive: true });
  fs.writeFileSync(binaryOf(target), target);
  recordBuild(target);
}
t.doesNotThrow(release, 'with every binary in place');

fs.rmSync(binaryOf('darwin-arm64'));
fs.writeFileSync(binaryOf('linux-x64'), 'built by node-gyp');
t.throws(
  release,
  /linux-x64\/breakeven.node was not cross-built.*\n.*darwin-arm64\/breakeven.node is missing/,
);

fs.appendFileSync(path.join(project, 'src/base/alloc.c'), '\n');
t.throws(
  release,
  /linux-arm64\/breakeven.node was not cross-built/,
  'after a change to the sources',
);
