import { parseArgs } from 'node:util';

import { formatBytes, formatTable } from '../core/format.js';
import { GPU } from '../index.js';

/** @param {string[]} args */
export function devices(args) {
  const { values } = parseArgs({ args, options: { json: { type: 'boolean' } } });
  const found = GPU.devices();
  if (values.json) return console.log(JSON.stringify(found, null, 2));

  const rows = found.map(({ id, type, memory, unifiedMemory, name }) => [
    id,
    type,
    memory > 0 ? formatBytes(memory) : '-',
    unifiedMemory ? 'yes' : 'no',
    name,
  ]);
  console.log(formatTable(['id', 'type', 'memory', 'unified', 'name'], rows));
  if (!found.some(isGpu)) console.log('\nNo GPU was found. "breakeven doctor" says why.');
}

/** @param {{ type: string }} device */
export function isGpu({ type }) {
  return type === 'integrated' || type === 'discrete';
}
