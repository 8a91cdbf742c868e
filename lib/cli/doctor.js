import { parseArgs } from 'node:util';

import { platform as host } from '../core/platform.js';
import { report, runApart } from './apart.js';
import { conformApart, describeOutcomes, describeSystem } from './conform.js';
import { adviseOnDrivers } from './drivers.js';
import { findHardware } from './hardware.js';
import { probe } from './probe.js';

/** @typedef {import('./probe.js').BackendReport} BackendReport */

/** @param {string[]} args */
export function probeCommand([backend]) {
  report(probe(backend));
}

/**
 * @param {string} backend
 * @returns {BackendReport}
 */
function probeApart(backend) {
  const { reports, crash } = runApart('probe', backend);
  return crash ? { backend, devices: [], fault: crash } : reports[0];
}

/** @param {import('./probe.js').DeviceReport} device */
const hasFailed = ({ fault, checks = [] }) => Boolean(fault) || checks.some((check) => check.fault);

/** @param {BackendReport} report */
function describe({ backend, devices, missing, fault }) {
  /** @type {(status: string, subject: string, ...lines: (string | undefined)[]) => string} */
  const entry = (status, subject, ...lines) => {
    const text = lines.filter(Boolean).join('\n');
    return `${status.padEnd(9)}${subject.padEnd(10)}${text.replaceAll('\n', `\n${' '.repeat(19)}`)}`;
  };
  if (devices.length === 0) return entry(fault ? 'FAILED' : 'missing', backend, fault ?? missing);
  return devices
    .map((device) => {
      const { id, name, type, driver, fault, checks } = device;
      const lines = [`${name} (${type})`, driver, fault, checks && describeOutcomes(checks)];
      return entry(hasFailed(device) ? 'FAILED' : 'ok', id, ...lines);
    })
    .join('\n');
}

/** @param {string[]} args */
export function doctor(args) {
  const { values } = parseArgs({
    args,
    options: { json: { type: 'boolean' }, check: { type: 'boolean' } },
  });
  const print = values.json ? () => {} : console.log;
  const platform = `${process.platform}-${process.arch}`;
  const system = describeSystem();
  print(`breakeven ${system.breakeven}, ${system.runtime} on ${system.system}\n`);

  const backends = ['js', ...host.backends].map((backend) => {
    const found = probeApart(backend);
    // The checks' answers come from js.
    const checked = values.check && backend !== 'js' ? found.devices : [];
    for (const device of checked) device.checks = conformApart(device.id);
    print(describe(found));
    return found;
  });
  const advice = adviseOnDrivers(backends, findHardware(), process.platform);
  if (process.env.BREAKEVEN_DEVICE) {
    advice.push(`BREAKEVEN_DEVICE pins programs to "${process.env.BREAKEVEN_DEVICE}".`);
  }
  for (const paragraph of advice) print(`\n${paragraph}`);
  if (values.json) {
    console.log(
      JSON.stringify({ ...system, node: process.version, platform, backends, advice }, null, 2),
    );
  }
  if (backends.some(({ fault, devices }) => fault || devices.some(hasFailed))) {
    process.exitCode = 1;
  }
}
