// What Node.js offers: the addon, and WebAssembly where that is asked for or `simd` cannot be had.

import { types } from 'node:util';

import { createError, warnOnce } from '../core/errors.js';
import { hasAddonFile, isBundled } from './native/addon.js';
import { readClosure } from './native/closures.js';
import { NATIVE_COSTS } from './native/costs.js';
import { loadAddonEngine, whyNoAddon } from './native/index.js';
import { createResult } from './native/results.js';
import { WASM_COSTS } from './wasm/costs.js';
import { loadWasmEngine } from './wasm/load.js';

/** @typedef {import('./engine.js').Engine} Engine */

/** @type {boolean | undefined} a guess, until the addon has been tried */
let hasSimd;

function native() {
  const engine = loadAddonEngine();
  if (engine) return engine;
  hasSimd = false;
  const remedy = isBundled()
    ? "mark 'breakeven' as external, or name a file from its prebuilds folder in BREAKEVEN_ADDON"
    : 'install the package from its git URL on a machine with a C compiler; see docs/reference/install.md';
  warnOnce(
    'addon',
    `kernels will run as WebAssembly or plain JavaScript, because ${whyNoAddon()}. ` +
      `To get the fastest backends, ${remedy}.`,
  );
  return null;
}

/** @type {Engine['createContext']} */
function createContext(options) {
  const { backend, device } = options;
  const isOnCpu = backend === 'cpu';
  const namesWasm = typeof device === 'string' && /^(wasm(:0)?|WebAssembly)$/.test(device);
  if (backend === 'wasm' || (namesWasm && (!backend || isOnCpu))) {
    return loadWasmEngine().createContext(options);
  }
  const engine = native();
  const mayBeWasm = !backend || isOnCpu;
  if (!engine && mayBeWasm) return loadWasmEngine().createContext(options);
  if (!engine)
    throw createError('ERR_NO_BACKEND', `Mode '${backend}' is not available: ${whyNoAddon()}`);
  try {
    return engine.createContext(isOnCpu ? { ...options, backend: 'simd' } : options);
  } catch (error) {
    const isAboutCpu = device === undefined || device === 'cpu';
    const { code } = /** @type {{ code?: string }} */ (error);
    if (!mayBeWasm || !isAboutCpu || !/^ERR_NO_/.test(code ?? '')) throw error;
    hasSimd = false;
    return loadWasmEngine().createContext(options);
  }
}

/** @type {Engine} */
export const nodeEngine = {
  createContext,
  devices(backend) {
    if (backend === 'wasm') return loadWasmEngine().devices();
    const found = native()?.devices(backend) ?? [];
    const lacksCpu = !backend && !found.some(({ type }) => type === 'cpu');
    return lacksCpu ? [...loadWasmEngine().devices(), ...found] : found;
  },
  get backends() {
    return native()?.backends;
  },
  createResult: (Type, length) => (loadAddonEngine()?.createResult ?? createResult)(Type, length),
  laneAxis: (words, facts) => loadAddonEngine()?.laneAxis?.(words, facts),
  get explain() {
    return loadAddonEngine()?.explain;
  },
};

/** @type {import('../core/platform.js').Platform} */
export const nodePlatform = {
  backends: ['simd', 'wasm', 'opencl', 'gl'],
  engine: nodeEngine,
  get costs() {
    hasSimd ??= hasAddonFile();
    return hasSimd ? NATIVE_COSTS : WASM_COSTS;
  },
  isProxy: types.isProxy,
  readClosure,
  defaultDevice: () => process.env.BREAKEVEN_DEVICE || undefined,
};
