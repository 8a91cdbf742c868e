// Finds and opens the addon.

import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

import { STATUSES } from '../../core/enums.js';
import { createError, warnOnce } from '../../core/errors.js';
import { packageRoot } from '../../core/package.js';
import { collect } from './collect.js';

/** @typedef {import('../engine.js').NumberArray} NumberArray */

/**
 * The functions of src/bindings/node. Handles are numbers. An `owner` is held weakly, and once it has been
 * collected its handle is released. A device is its backend's position * 8 + its own, or -1.
 * @typedef {object} Addon
 * @property {() => NonNullable<import('../engine.js').Engine['backends']>} listBackends
 * @property {(backend: number) => { devices: Omit<import('../engine.js').Device, 'id'>[],
 *   why: string }} listDevices
 * @property {(owner: object, device: number, cpuThreads: number, memoryLimit: number) => number}
 *   createContext 0 stands for a default
 * @property {(handle: number) => void} release
 * @property {() => void} sweep
 * @property {(owner: object) => number} watch A handle on nothing, for `ownerOf`.
 * @property {(handle: number) => object | undefined} ownerOf
 * @property {(context: number) => import('../engine.js').MemoryFigures} memory
 * @property {(context: number) => void} startProfile
 * @property {(context: number) => RawEvent[]} stopProfile
 * @property {(owner: object, context: number, bytes: number) => number} createBuffer
 * @property {(owner: object, buffer: number, context?: number) => number} cloneBuffer
 * @property {(buffer: number, offset: number, target: NumberArray) => void} read
 * @property {(buffer: number, offset: number, source: NumberArray) => void} write
 * @property {(buffer: number, offset: number, bytes: number) => void} clear
 * @property {(context: number, bytes: number) => ArrayBuffer | undefined} allocShared
 * @property {(array: NumberArray) => void} adviseLarge
 * @property {() => void} adviseReuse
 * @property {(owner: object, context: number, words: Uint32Array, name: string, wait: boolean) =>
 *   number} createKernel
 * @property {(...bindings: unknown[]) => void} launch The rest is in the mailbox.
 * @property {(...bindings: unknown[]) => Promise<void>} launchAsync Likewise.
 * @property {(owner: object, context: number, script: Float64Array, kernels: PlanKernel[],
 *   ranges: Float64Array, kept: unknown[]) => number} createPlan
 * @property {(...run: PlanRun) => void} runPlan
 * @property {(...run: [...PlanRun, ticket: number]) => Promise<void>} runPlanAsync
 * @property {(ticket: number) => void} cancel Does nothing once the work has ended.
 * @property {(plan: number) => { launches: number, temporaryBytes: number }} summarisePlan
 * @property {(kernelOrPlan: number) => Report} lastReport
 * @property {() => { names: string[], host?: string }} listTargets
 * @property {(words: Uint32Array, facts: Float64Array, target: string, irAfter: string,
 *   wantsCode: boolean) => string} explain As bk_explain.
 * @property {(plan: number) => import('../script.js').FusedLaunch[]} listPlanLaunches
 * @property {() => void} prepareExit
 */

/**
 * @typedef {{ words: Uint32Array, name: string, wait: boolean, general: boolean, steady: number }}
 *   PlanKernel
 * @typedef {[owner: object, plan: number, ranges: Float64Array, bindings: unknown[],
 *   registers: Float64Array]} PlanRun
 */

/**
 * bk_event and bk_report of src/breakeven.h.
 * @typedef {{ kind: number, device: number, name: string, start: number, seconds: number,
 *   deviceSeconds: number, bytes: number }} RawEvent
 * @typedef {{ device: number, rival: number, cpuThreads: number, reason: number, seconds: number,
 *   rivalSeconds: number, singleSeconds: number, bytesCopied: number }} Report
 */

/** Room for a launch's header, 1024 parameters and 256 bindings. */
export const mailbox = new Float64Array(2048);

/** @type {Record<STATUSES[number], import('../../core/errors.js').ErrorCode>} */
const ERROR_CODES = {
  ok: 'ERR_INTERNAL',
  invalid: 'ERR_ARGUMENT',
  limit: 'ERR_LIMIT',
  memory: 'ERR_OUT_OF_MEMORY',
  unavailable: 'ERR_NO_BACKEND',
  unsupported: 'ERR_UNSUPPORTED',
  compile: 'ERR_UNSUPPORTED',
  device: 'ERR_DEVICE',
  kernel: 'ERR_LOOP_LIMIT',
  cancelled: 'ERR_DESTROYED',
  mismatch: 'ERR_DEVICE',
};

/**
 * @param {number} status
 * @param {string} message
 * @param {number} fault
 * @param {number} detail
 */
function coreError(status, message, fault, detail) {
  const code = ERROR_CODES[STATUSES[status]];
  const error = createError(code, message.charAt(0).toUpperCase() + message.slice(1));
  return code === 'ERR_LOOP_LIMIT'
    ? Object.assign(error, { fault: { code: fault, detail } })
    : error;
}

let tickets = 0;

/**
 * Names async work, so that `stop` can cancel it.
 * @param {Addon} addon
 * @param {import('../engine.js').Stop} stop
 */
export function ticketFor(addon, stop) {
  const ticket = ++tickets;
  stop.onStop = () => addon.cancel(ticket);
  return ticket;
}

/** @param {boolean} isBuffer */
function staleError(isBuffer) {
  return isBuffer
    ? createError('ERR_DELETED', 'This texture has been deleted, or its GPU destroyed')
    : createError('ERR_DESTROYED', 'This kernel or its GPU has been destroyed');
}

/** Empty for none. */
export function cacheFolder() {
  const { BREAKEVEN_CACHE_DIR: chosen, XDG_CACHE_HOME: shared, LOCALAPPDATA: local } = process.env;
  if (chosen !== undefined) return chosen && path.resolve(chosen);
  if (shared && path.isAbsolute(shared)) return path.join(shared, 'breakeven');
  if (process.platform === 'win32' && local) return path.join(local, 'breakeven');
  try {
    const caches = process.platform === 'darwin' ? 'Library/Caches' : '.cache';
    return homedir() && path.join(homedir(), caches, 'breakeven');
  } catch {
    return ''; // this user has no home
  }
}

function candidates() {
  if (process.env.BREAKEVEN_ADDON) return [path.resolve(process.env.BREAKEVEN_ADDON)];
  const root = fileURLToPath(packageRoot);
  const prebuilds = path.join(root, 'prebuilds', `${process.platform}-${process.arch}`);
  const prebuilt = ['breakeven.node', 'breakeven.musl.node'];
  // musl's loader takes a glibc binary without complaint, and it may fail only later.
  if (existsSync('/etc/alpine-release')) prebuilt.reverse();
  return [
    path.join(root, 'build/Release/breakeven.node'),
    ...prebuilt.map((name) => path.join(prebuilds, name)),
  ];
}

/**
 * @param {string} file
 * @returns {Addon}
 */
function open(file) {
  const require = createRequire(import.meta.url);
  const { isMainThread } = require('node:worker_threads');
  /** @type {Addon} */
  const addon = require(file).open({
    mailbox,
    cacheFolder: cacheFolder(),
    plain: process.env.BREAKEVEN_OPTIMISE === '0',
    isWorker: !isMainThread,
    coreError,
    staleError,
    collect,
    warn: (/** @type {string} */ message) => warnOnce(message, message),
  });
  if (isMainThread) process.once('exit', () => addon.prepareExit());
  return addon;
}

/** Whether a bundler has taken this code out of the package, and so away from the binaries. */
export const isBundled = () =>
  !['dist/node/index.cjs', 'lib/index.js'].some((file) => existsSync(new URL(file, packageRoot)));

export const hasAddonFile = () => candidates().some(existsSync);

/** @returns {{ addon: Addon, file: string } | { addon: null, why: string }} */
export function findAddon() {
  const failures = [];
  for (const file of candidates().filter(existsSync)) {
    try {
      return { addon: open(file), file };
    } catch (error) {
      failures.push(`${file} did not load (${error instanceof Error ? error.message : error})`);
    }
  }
  const missing = process.env.BREAKEVEN_ADDON
    ? `BREAKEVEN_ADDON names ${process.env.BREAKEVEN_ADDON}, which does not exist`
    : isBundled()
      ? 'breakeven has been bundled without its binary'
      : `there is no binary for ${process.platform}-${process.arch}`;
  return { addon: null, why: failures.join('; ') || missing };
}
