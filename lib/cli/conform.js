// Runs the checks on one device, in a process of its own, and says how they went.
import os from 'node:os';

import { nodeEngine } from '../engines/node.js';
import { GPU } from '../index.js';
import { report, runApart } from './apart.js';
import { CHECKS } from './checks.js';
import { flatten, shareWrong } from './compare.js';
import { version } from './version.js';

/** @typedef {{ name: string, fault?: string, skipped?: string }} Outcome */

const LACKS = { float64: 'no doubles', keepsNaN: 'no NaN' };

/**
 * @param {import('./checks.js').Check} check
 * @param {object} options
 */
function resultOf(check, options) {
  const gpu = new GPU({ ...options, precision: 'single' });
  try {
    return flatten(check.run(gpu));
  } finally {
    gpu.destroy();
  }
}

/**
 * @param {import('./checks.js').Check} check
 * @param {string} device
 */
function faultOf(check, device) {
  const [actual, expected] = [{ device }, { mode: 'js' }].map((where) => resultOf(check, where));
  if (check.inexact && shareWrong(actual, expected) === 0) return undefined;
  let wrong = 0;
  let example = '';
  for (let i = 0; i < expected.length; i++) {
    if (actual[i] === expected[i] || Object.is(actual[i], expected[i])) continue;
    if (wrong++ === 0) example = `value ${i} is ${actual[i]}, not ${expected[i]}`;
  }
  return wrong > 0 ? `${wrong} of ${expected.length} values differ; ${example}` : undefined;
}

/** @param {string[]} args a device's id */
export function conformCommand([id]) {
  const device = nodeEngine.devices(id.split(':')[0]).find((each) => each.id === id);
  for (const check of CHECKS) {
    /** @type {Outcome} */
    const outcome = { name: check.name };
    try {
      if (check.needs && device && !device[check.needs]) outcome.skipped = LACKS[check.needs];
      else outcome.fault = faultOf(check, id);
    } catch (error) {
      outcome.fault = error instanceof Error ? error.message : String(error);
    }
    report(outcome);
  }
}

/**
 * @param {string} id a device's
 * @returns {Outcome[]}
 */
export function conformApart(id) {
  const { reports, crash } = runApart('conform', id);
  if (!crash) return reports;
  const [last, ...rest] = CHECKS.slice(reports.length);
  return [
    ...reports,
    { name: last?.name ?? 'exiting', fault: crash },
    ...rest.map(({ name }) => ({ name, skipped: 'not reached' })),
  ];
}

/** @param {Outcome[]} outcomes */
export function describeOutcomes(outcomes) {
  const passed = outcomes.filter(({ fault, skipped }) => !fault && !skipped);
  const others = outcomes
    .filter((outcome) => !passed.includes(outcome))
    .map(({ name, fault, skipped }) => `${name}: ${fault ?? `skipped (${skipped})`}`);
  return [`${passed.length} of ${outcomes.length} checks passed`, ...others].join('\n');
}

/** What a report of a bug needs, and nothing that names the user. */
export function describeSystem() {
  const { bun, deno } = process.versions;
  return {
    breakeven: version(),
    runtime: bun ? `Bun ${bun}` : deno ? `Deno ${deno}` : `Node.js ${process.versions.node}`,
    system: `${os.type()} ${os.release()} ${process.arch}`,
  };
}
