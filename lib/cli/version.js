import fs from 'node:fs';

import { packageRoot } from '../core/package.js';

/** @returns {string} */
export function version() {
  return JSON.parse(fs.readFileSync(new URL('package.json', packageRoot), 'utf8')).version;
}
