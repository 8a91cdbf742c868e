// What the gate assumes of a browser's GPU until it has timed it. No hardware GPU has been
// measured, so these are guesses. They decide only when the GPU is first worth timing.

import { WebBuffer } from './buffer.js';
import { currentGl, currentGpu } from './drivers.js';

const ROUND_TRIP_MS = 0.3;
const BYTE_MS = 1e-6;
const COMPILING_MS = 20;
const OPENING_MS = 40;

/** @type {import('../engine.js').Costs} */
export const BROWSER_COSTS = {
  where: 'on the GPU',
  answer: 'a GPU would answer',
  surelyJs: 50_000,
  // The GPU may turn out to be a software one.
  surelyEngine: Infinity,
  jsMs: 1e-6,
  coldJsMs: 1e-6,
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
      if (binding instanceof WebBuffer && !binding.contents.copies.host)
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
  // WebGPU may still be starting, or a context may have been lost.
  mayRecover: true,
  plan: { run: 2e6, launch: 1e5, unknownNumber: 100 },
  finish: () => currentGl()?.finish(),
  idle: () => currentGl()?.idle(),
};
