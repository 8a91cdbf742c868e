// What placement assumes in a browser until it has timed it. No hardware GPU has been measured, so
// those figures are guesses. They decide only when the GPU is first worth timing.

import { WASM_COSTS } from '../wasm/costs.js';
import { WebBuffer } from './buffer.js';
import { currentGl, currentGpu } from './drivers.js';

const ROUND_TRIP_MS = 0.3;
const BYTE_MS = 1e-6;
const COMPILING_MS = 20;
const OPENING_MS = 40;

/** @type {import('../engine.js').Costs} of the GPU, against WebAssembly in the place of js */
export const GPU_COSTS = {
  where: 'on the GPU',
  answer: 'a GPU would answer',
  surelyJs: 50_000,
  surelyEngine: Infinity,
  jsMs: WASM_COSTS.engineMs,
  coldJsMs: WASM_COSTS.engineMs,
  engineMs: 2e-8,
  launchMs(bindings, cells) {
    let bytes = 4 * cells;
    // A resident array is uploaded only once, so that is not held against the GPU.
    for (const binding of bindings) if (ArrayBuffer.isView(binding)) bytes += binding.byteLength;
    return ROUND_TRIP_MS + bytes * BYTE_MS;
  },
  fetchMs(bindings) {
    let bytes = 0;
    for (const binding of bindings) {
      if (binding instanceof WebBuffer && !binding.isOnHost && !binding.contents.block('wasm'))
        bytes += binding.byteLength;
    }
    return bytes && ROUND_TRIP_MS + bytes * BYTE_MS;
  },
  startMs: () => COMPILING_MS + (currentGl() || currentGpu() ? 0 : OPENING_MS),
  restartMs: COMPILING_MS,
  surpriseMs: 4,
  tickMs: 1,
  firstTrial: 4,
  // A loop that never ends would hang the browser's GPU process.
  takesOpenEnded: false,
  // A download or WebGPU may still be on its way, or a context may have been lost.
  mayRecover: true,
  plan: { run: 1e7, launch: 5e5, unknownNumber: 100 },
  finish: () => currentGl()?.finish(),
  idle: () => currentGl()?.idle(),
};

/** @type {import('../engine.js').Costs} of the engine as a whole, which starts with WebAssembly */
export const BROWSER_COSTS = {
  ...GPU_COSTS,
  ...WASM_COSTS,
  where: 'compiled',
  surelyJs: 20_000,
  fetchMs: (bindings) => WASM_COSTS.fetchMs(bindings) + GPU_COSTS.fetchMs(bindings),
  ...{ tickMs: 1, firstTrial: 4, surpriseMs: 4, takesOpenEnded: false, mayRecover: true },
  plan: { ...WASM_COSTS.plan, run: 5e5, unknownNumber: 100 },
};
