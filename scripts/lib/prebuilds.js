// The binaries that a release ships, and the record of what each was built from.
import { createHash } from 'node:crypto';
import fs from 'node:fs';

import { inRoot, listFiles } from './project.js';

/** Node.js 20 itself needs glibc 2.28 and macOS 11. */
export const TARGETS = {
  'linux-x64': { triple: 'x86_64-linux-gnu.2.28', file: 'linux-x64/breakeven.node' },
  'linux-arm64': { triple: 'aarch64-linux-gnu.2.28', file: 'linux-arm64/breakeven.node' },
  'linux-x64-musl': { triple: 'x86_64-linux-musl', file: 'linux-x64/breakeven.musl.node' },
  'linux-arm64-musl': { triple: 'aarch64-linux-musl', file: 'linux-arm64/breakeven.musl.node' },
  'darwin-arm64': { triple: 'aarch64-macos.11.0', file: 'darwin-arm64/breakeven.node' },
  'darwin-x64': { triple: 'x86_64-macos.11.0', file: 'darwin-x64/breakeven.node' },
  'win32-x64': { triple: 'x86_64-windows-gnu', file: 'win32-x64/breakeven.node' },
};

export const hostTarget = `${process.platform}-${process.arch}`;

export const binaryOf = (target) => inRoot('prebuilds', TARGETS[target].file);
const recordOf = (target) => `${binaryOf(target)}.sha256`;

/** Changes when either the sources or the binary do. */
function fingerprint(target) {
  const hash = createHash('sha256');
  for (const file of listFiles('src', /\.(c|cc|h|def|inc|map)$/)) {
    hash.update(`${file}\0`).update(fs.readFileSync(inRoot(file)));
  }
  return hash.update(fs.readFileSync(binaryOf(target))).digest('hex');
}

export function recordBuild(target) {
  fs.writeFileSync(recordOf(target), fingerprint(target));
}

/** Why a target's binary cannot be released, or undefined if it can. */
export function whyUnfit(target) {
  if (!fs.existsSync(binaryOf(target))) return 'is missing';
  const record = fs.existsSync(recordOf(target)) && fs.readFileSync(recordOf(target), 'utf8');
  return record === fingerprint(target) ? undefined : 'was not cross-built from these sources';
}
