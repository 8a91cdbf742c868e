// Checks and measures every GPU on this machine, and writes one report.
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';

import { GPU } from 'breakeven';

import { report, runApart } from '../lib/cli/apart.js';
import { describeSystem } from '../lib/cli/conform.js';
import { isGpu } from '../lib/cli/devices.js';
import { positiveNumber } from '../lib/cli/options.js';
import { inRoot, runAsScript } from '../scripts/lib/project.js';
import { PARTS } from './gpu/parts.js';
import { writeReport } from './gpu/report.js';
import { isInstalled } from './lib/peers.js';

const USAGE = `Checks and measures every GPU, on each backend that offers it, and writes one report.

  npm run bench:gpu -- [options] [${Object.keys(PARTS).join(' | ')}] ...

  --device ID,...   only these devices
  --minutes N       time for all of it (default: 9). What does not fit is left out, and counted
  --out FILE        where the report goes (default: build/gpu-report.txt)
  --json            print every figure as JSON, in place of the report
  --software        take PoCL and llvmpipe for GPUs, to try the command out

"byHand" needs a C compiler. "peer" runs where gpu.js is installed, here or on NODE_PATH.`;

const OPTIONS = {
  device: { type: 'string' },
  minutes: { type: 'string', default: '9' },
  out: { type: 'string', default: inRoot('build/gpu-report.txt') },
  json: { type: 'boolean' },
  software: { type: 'boolean' },
  help: { type: 'boolean' },
  job: { type: 'string' },
};

/** A part may run over its share by this factor, since most end early. */
const LEEWAY = 2;
/** A process starts no item after this long, so that one which outlives `runApart` has hung. */
const PROCESS_MS = 60_000;

/** In a process of its own: takes a part's items from `first` on, for as long as there is time. */
async function runJob({ part, device, first, until, software }) {
  const { items, take } = PARTS[part];
  for (const [index, item] of items({ software }).entries()) {
    if (index < first) continue;
    try {
      report({ figures: await take(item, device, index) });
    } catch (error) {
      report({ fault: String(error.message).slice(0, 600) });
    }
    if (Date.now() > until) break;
  }
  // A driver may keep the process alive.
  process.exit(0);
}

/** An item that ends its process fails alone: the next starts another. */
function runPart(part, device, deadline, software) {
  const items = PARTS[part].items({ software });
  const outcomes = [];
  while (outcomes.length < items.length && Date.now() < deadline) {
    const until = Math.min(deadline, Date.now() + PROCESS_MS);
    const job = { part, device, first: outcomes.length, until, software };
    const { reports, crash } = runApart('--job', JSON.stringify(job));
    outcomes.push(...reports, ...(crash ? [{ fault: crash }] : []));
  }
  return items.map((item, i) => ({ part, device: device.id, item, ...outcomes[i] }));
}

/** The devices that each part runs on. */
function devicesFor(part, devices, cpu) {
  if (part === 'byHand') return devices.filter(({ backend }) => backend === 'opencl');
  if (part === 'peer') return isInstalled('gpu.js') ? [cpu] : [];
  if (part === 'placement') return [cpu];
  return ['single', 'double', 'libraries'].includes(part) ? [cpu, ...devices] : devices;
}

function runAll(parts, devices, cpu, { minutes, software }) {
  const end = Date.now() + 60_000 * positiveNumber('minutes', minutes);
  const jobs = parts.flatMap((part) =>
    devicesFor(part, devices, cpu).map((device) => ({ part, device })),
  );
  return jobs.flatMap(({ part, device }, i) => {
    const shares = jobs.slice(i).reduce((sum, job) => sum + PARTS[job.part].share, 0);
    const fraction = Math.min((LEEWAY * PARTS[part].share) / shares, 1);
    const start = Date.now();
    const outcomes = runPart(part, device, start + fraction * (end - start), software);
    console.error(`${part} on ${device.id}: ${Math.round((Date.now() - start) / 1000)} s`);
    return outcomes;
  });
}

/** OpenCL and GL name a card differently, so this goes by the words that their names share. */
function findSameCard(device, devices) {
  const wordsOf = ({ name }) => name.toLowerCase().match(/[a-z\d]{3,}/g) ?? [];
  const shared = (other) => wordsOf(other).filter((word) => wordsOf(device).includes(word)).length;
  if (device.backend === 'opencl') return device;
  const candidates = devices.filter((other) => other.backend === 'opencl' && shared(other) > 0);
  return candidates.sort((a, b) => shared(b) - shared(a))[0];
}

await runAsScript(import.meta.url, async (args) => {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  if (values.job) return runJob(JSON.parse(values.job));
  if (values.help) return console.log(USAGE);
  if (!positionals.every((part) => Object.hasOwn(PARTS, part))) throw new Error(USAGE);

  const all = GPU.devices();
  const cpu = all.find(({ backend }) => backend === 'simd') ?? { id: 'js', float64: true };
  const devices = all
    .filter((device) => isGpu(device) || (values.software && device.type === 'software'))
    .filter(({ id }) => !values.device || values.device.split(',').includes(id));
  if (devices.length === 0) {
    throw new Error('There is no such GPU here. "npx breakeven doctor" says why.');
  }
  const parts = positionals.length > 0 ? positionals : Object.keys(PARTS);
  const outcomes = runAll(parts, devices, cpu, values);

  const system = describeSystem();
  const sameCardAs = (device) => findSameCard(device, devices);
  const text = writeReport({ system, devices, cpu, sameCardAs, outcomes });
  fs.mkdirSync(path.dirname(values.out), { recursive: true });
  fs.writeFileSync(values.out, text);
  console.log(values.json ? JSON.stringify({ system, devices, outcomes }) : text);
  console.error(`The report is in ${values.out}`);
  if (outcomes.some(({ fault }) => fault)) process.exitCode = 1;
});
