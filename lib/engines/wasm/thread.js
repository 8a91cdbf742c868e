// What each thread runs. A Worker gets these functions as text, so they may use nothing outside
// themselves, and nothing that a bundler would add a helper for.

/**
 * The functions of src/bindings/wasm/launcher.c and pool.c. `i32`, `f32` and `f64` set a parameter.
 * @typedef {Record<'codeOffset' | 'install' | 'recordBytes' | 'begin' | 'setView' | 'i32' | 'f32'
 *   | 'f64' | 'run' | 'stop' | 'status' | 'faultCode' | 'faultDetail' | 'publishGrowth' | 'help'
 *   | 'awaitTurn' | 'claimTurn' | 'endTurn', (...numbers: number[]) => number>} Launcher
 */

/**
 * @typedef {object} Setup
 * @property {WebAssembly.Memory} memory
 * @property {WebAssembly.Module} module the launcher's
 * @property {number} stackTop
 * @property {number} worker its number in the pool; 0 for one that leads launches
 */

/**
 * Instantiates the launcher on this thread.
 * @param {Setup} setup
 * @returns {Launcher}
 */
export function attach({ memory, module, stackTop }) {
  const MOST_KEPT = 512;
  /** @type {Map<number, any>} each kernel's routines */
  const kernels = new Map();
  const env = {
    memory,
    /** @type {(...numbers: number[]) => boolean} */
    call(id, at, size, offset, frame) {
      // Other threads would wait for ever for one that threw.
      try {
        if (!kernels.has(id)) {
          if (kernels.size === MOST_KEPT) kernels.clear();
          if (memory.buffer.byteLength < at + size) memory.grow(0);
          const kernel = new WebAssembly.Module(new Uint8Array(memory.buffer, at, size).slice());
          kernels.set(id, new WebAssembly.Instance(kernel, { env: { memory } }).exports);
        }
        kernels.get(id)[offset](frame);
        return true;
      } catch {
        return false;
      }
    },
  };
  const exports = /** @type {any} */ (new WebAssembly.Instance(module, { env }).exports);
  exports.__stack_pointer.value = stackTop;
  return exports;
}

/**
 * A Worker's program. Its first message is its setup. A helper never returns from that one, and a
 * leader then gets a message for each async launch.
 * @param {Pick<MessagePort, 'onmessage' | 'postMessage'>} port
 * @param {typeof attach} attachTo
 */
export function serve(port, attachTo) {
  port.onmessage = (first) => {
    const launcher = attachTo(first.data);
    if (first.data.worker > 0) launcher.help(first.data.worker);
    port.onmessage = ({ data }) => {
      launcher.awaitTurn(data.turn, 1);
      if (!launcher.claimTurn(data.turn)) return;
      launcher.run(data.record);
      launcher.endTurn();
      port.postMessage(data.turn);
    };
  };
}
