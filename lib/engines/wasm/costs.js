// What the gate assumes of WebAssembly until it has timed it: round figures from Node.js 20 on a
// Zen 3 core.

const BYTE_MS = 2e-7;
const COMPILING_MS = 4;
const LOADING_MS = 25;

let isLoaded = false;
export const noteLoaded = () => void (isLoaded = true);

/** @type {import('../engine.js').Costs} */
export const WASM_COSTS = {
  where: 'in WebAssembly',
  answer: 'WebAssembly would be',
  surelyJs: 5000,
  // Copying may cost more than the lanes gain.
  surelyEngine: Infinity,
  jsMs: 6e-7,
  coldJsMs: 2e-6,
  engineMs: 1e-7,
  launchMs(bindings, cells) {
    let bytes = 4 * cells;
    for (const binding of bindings) if (ArrayBuffer.isView(binding)) bytes += binding.byteLength;
    return 4e-3 + bytes * BYTE_MS;
  },
  fetchMs(bindings) {
    let bytes = 0;
    for (const binding of bindings) {
      if (binding && !ArrayBuffer.isView(binding) && !binding.isOnHost) bytes += binding.byteLength;
    }
    return bytes * BYTE_MS;
  },
  startMs: () => COMPILING_MS + (isLoaded ? 0 : LOADING_MS),
  restartMs: 1,
  surpriseMs: 1,
  tickMs: 0,
  firstTrial: 16,
  takesOpenEnded: true,
  mayRecover: false,
  plan: { run: 1e5, launch: 1e4, unknownNumber: 1e4 },
};
