import { spawnSync } from 'node:child_process';
import { parseArgs } from 'node:util';

import { platform as host } from '../core/platform.js';
import { adviseOnDrivers } from './drivers.js';
import { findHardware } from './hardware.js';
import { probe } from './probe.js';

/** @typedef {import('./probe.js').BackendReport} BackendReport */

const PATIENCE_SECONDS = 120;
/** Drivers print what they like on the usual two. */
const REPORT_PREFIX = 'breakeven-report ';

/** @param {string[]} args */
export function probeCommand([backend]) {
  console.log(`\n${REPORT_PREFIX}${JSON.stringify(probe(backend))}`);
}

/**
 * A driver that is broken may crash or hang, so each is tried in a process of its own.
 * @param {string} backend
 * @returns {BackendReport}
 */
function probeApart(backend) {
  const child = spawnSync(process.execPath, [process.argv[1], 'probe', backend], {
    env: { ...process.env, BREAKEVEN_DEVICE: undefined },
    encoding: 'utf8',
    timeout: PATIENCE_SECONDS * 1000,
    killSignal: 'SIGKILL',
  });
  const line = child.stdout?.split('\n').find((text) => text.startsWith(REPORT_PREFIX));
  if (line && child.status === 0) return JSON.parse(line.slice(REPORT_PREFIX.length));
  const ending = child.error?.message ?? child.signal ?? `exit code ${child.status}`;
  const fault = `Trying it ended the process (${ending}). ${child.stderr?.slice(-500) ?? ''}`;
  return { backend, devices: [], fault: fault.trim() };
}

/** @param {BackendReport} report */
function describe({ backend, devices, missing, fault }) {
  /** @type {(status: string, subject: string, ...lines: (string | undefined)[]) => string} */
  const entry = (status, subject, ...lines) => {
    const text = lines.filter(Boolean).join('\n');
    return `${status.padEnd(9)}${subject.padEnd(10)}${text.replaceAll('\n', `\n${' '.repeat(19)}`)}`;
  };
  if (devices.length === 0) return entry(fault ? 'FAILED' : 'missing', backend, fault ?? missing);
  return devices
    .map(({ id, name, type, driver, fault }) =>
      entry(fault ? 'FAILED' : 'ok', id, `${name} (${type})`, driver, fault),
    )
    .join('\n');
}

/** @param {string[]} args */
export function doctor(args) {
  const { values } = parseArgs({ args, options: { json: { type: 'boolean' } } });
  const print = values.json ? () => {} : console.log;
  const platform = `${process.platform}-${process.arch}`;
  print(`Node.js ${process.version} on ${platform}\n`);

  const backends = ['js', ...host.backends].map((backend) => {
    const report = probeApart(backend);
    print(describe(report));
    return report;
  });
  const advice = adviseOnDrivers(backends, findHardware(), process.platform);
  if (process.env.BREAKEVEN_DEVICE) {
    advice.push(`BREAKEVEN_DEVICE pins programs to "${process.env.BREAKEVEN_DEVICE}".`);
  }
  for (const paragraph of advice) print(`\n${paragraph}`);
  if (values.json) {
    console.log(JSON.stringify({ node: process.version, platform, backends, advice }, null, 2));
  }
  if (backends.some(({ fault, devices }) => fault || devices.some((device) => device.fault))) {
    process.exitCode = 1;
  }
}
