// Builds the addon with node-gyp, recompiling only what has changed.
import fs from 'node:fs';
import path from 'node:path';

import { JOBS } from './lib/parallel.js';
import { addonSources, inRoot, npmTool, root, run, runAsScript } from './lib/project.js';

export const ADDON = inRoot('build/Release/breakeven.node');

/** Most Node.js installations carry their own headers, which saves node-gyp a download. */
function localHeaderOptions() {
  const prefix = path.resolve(fs.realpathSync(process.execPath), '../..');
  return fs.existsSync(path.join(prefix, 'include/node/common.gypi')) ? ['--nodedir', prefix] : [];
}

function nodeGyp(...args) {
  const command = [...args, '--directory', root, '--loglevel', 'silent'];
  const [node, gyp] = npmTool('node-gyp');
  run(node, [gyp, ...command], { quiet: true });
}

export function compile() {
  const stamp = inRoot('build/configuration.json');
  const configuration = JSON.stringify({
    stamp,
    node: process.version,
    sources: addonSources(),
    gyp: fs.readFileSync(inRoot('binding.gyp'), 'utf8'),
  });
  if (!fs.existsSync(stamp) || fs.readFileSync(stamp, 'utf8') !== configuration) {
    console.error('Compiling the addon');
    nodeGyp('configure', ...localHeaderOptions());
    fs.writeFileSync(stamp, configuration);
  }
  nodeGyp('build', '--jobs', String(JOBS));
}

await runAsScript(import.meta.url, compile);
