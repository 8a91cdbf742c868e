// Chooses between WebAssembly and the GPU for each launch of one program, as the gate does between
// js and this engine: by a guess, and then by trials. The GPU is not opened until WebAssembly has
// spent what that costs.

import { Comparison } from '../../placement/comparison.js';
import { WASM_COSTS } from '../wasm/costs.js';
import { wasmThreads } from '../wasm/device.js';
import { WasmKernel } from '../wasm/kernel.js';
import { WebBuffer } from './buffer.js';
import { GPU_COSTS } from './costs.js';
import { isRefusal } from './device.js';
import { requireHardware } from './drivers.js';
import { WebKernel } from './kernel.js';

/** @typedef {import('../engine.js').Binding} Binding */
/** @typedef {import('../engine.js').EngineKernel} EngineKernel */
/** @typedef {Error & { lacksDoubles?: boolean }} Refusal */

/** @implements {EngineKernel} */
export class PlacedKernel {
  #wasm;
  #createGpu;
  #advice;
  /** @type {WebKernel | undefined} */
  #gpu;
  /** @type {WasmKernel | WebKernel | undefined} */
  #latest;
  /** @type {Refusal | null} the GPU's */
  #refusal = null;
  #priceMs = GPU_COSTS.startMs();
  #unpaidMs = this.#priceMs;
  /** @type {Comparison[]} whose `js` is WebAssembly, for each doubling of the work and kind of call */
  #comparisons = [];
  #isFollowing = false;

  /**
   * @param {import('./context.js').WebContext} context
   * @param {Uint32Array} words
   * @param {import('../engine.js').KernelOptions} options
   */
  constructor(context, words, options) {
    this.#wasm = new WasmKernel(context, words, options);
    this.#createGpu = () => new WebKernel(context, options, false);
    this.#advice = options.advice;
  }

  /** @type {EngineKernel['launch']} */
  launch(size, bindings, params) {
    this.#place(size, bindings, params, false, (kernel) => kernel.launch(size, bindings, params));
  }

  /** @type {EngineKernel['launchAsync']} */
  launchAsync(size, bindings, params, stop) {
    return this.#place(size, bindings, params, true, (kernel) =>
      kernel.launchAsync(size, bindings, params, stop),
    );
  }

  lastRun() {
    const run = (this.#latest ?? this.#wasm).lastRun();
    const why = run.backend === 'wasm' && this.#refusal?.message;
    return why ? { ...run, reason: `${run.reason} ${why}` } : run;
  }

  release() {}

  /**
   * @template Result
   * @param {ArrayLike<number>} size
   * @param {Binding[]} bindings
   * @param {ArrayLike<number>} params
   * @param {boolean} isAsync
   * @param {(kernel: EngineKernel) => Result} launch
   * @returns {Result}
   */
  #place(size, bindings, params, isAsync, launch) {
    const { program, work } = this.#wasm;
    if (program.reproducible && this.#latest) return launch(this.#latest);
    const cells = size[0] * size[1] * size[2];
    const operations = Math.max(cells * work.cost(size, params), 1);
    const comparison = this.#comparisonFor(bindings, cells, operations, isAsync);
    const isOnlyOnGpu = bindings.some(
      (data) => data instanceof WebBuffer && data.contents.mustAwait,
    );
    const favoursGpu = comparison.next() === comparison.engine;
    const isPaidFor = comparison.js.ms * operations >= this.#unpaidMs;

    /** @param {boolean} onGpu */
    const run = (onGpu) => {
      if (onGpu && !isOnlyOnGpu) requireHardware();
      const kernel = onGpu ? (this.#gpu ??= this.#createGpu()) : this.#wasm;
      const isTimed = comparison.timed !== null || onGpu !== favoursGpu;
      if (isTimed && onGpu) GPU_COSTS.finish?.();
      const start = isTimed ? performance.now() : 0;
      const result = launch(kernel);
      this.#latest = kernel;
      this.#wasm.context.isOnGl = onGpu && !isAsync;
      if (isTimed)
        this.#time(result, onGpu, start, (ms) => this.#learn(comparison, onGpu, ms, operations));
      return result;
    };
    const triesGpu = isOnlyOnGpu || (favoursGpu && isPaidFor);
    /** @param {boolean} onGpu */
    const attempt = (onGpu) => {
      try {
        return { result: run(onGpu) };
      } catch (error) {
        if (!isRefusal(error)) throw error;
        if (onGpu) this.#refuse(error);
        return error;
      }
    };
    const first = attempt(triesGpu);
    const second = 'result' in first ? first : attempt(!triesGpu);
    if ('result' in second) return second.result;
    // WebAssembly's refusal may be a download's, after which the gate has to ask again.
    const [ofWasm, ofGpu] = /** @type {Error[]} */ (triesGpu ? [second, first] : [first, second]);
    throw Object.assign(ofWasm, { message: `${ofWasm.message} ${ofGpu.message}` });
  }

  /**
   * @param {Binding[]} bindings
   * @param {number} cells
   * @param {number} operations
   * @param {boolean} isAsync
   */
  #comparisonFor(bindings, cells, operations, isAsync) {
    return (this.#comparisons[2 * Math.clz32(Math.min(operations, 2 ** 31)) + Number(isAsync)] ??=
      new Comparison(
        WASM_COSTS.launchMs(bindings, cells) / operations + WASM_COSTS.engineMs / wasmThreads(),
        GPU_COSTS.launchMs(bindings, cells) / operations + GPU_COSTS.engineMs,
        GPU_COSTS,
      ));
  }

  /**
   * @param {unknown} result of the launch
   * @param {boolean} onGpu
   * @param {number} start
   * @param {(ms: number) => void} learn
   */
  #time(result, onGpu, start, learn) {
    if (!(result instanceof Promise)) {
      if (onGpu) GPU_COSTS.finish?.();
      return learn(performance.now() - start);
    }
    // One that waits behind another would be timed with it.
    if (this.#isFollowing) return;
    this.#isFollowing = true;
    result
      .then(() => onGpu && GPU_COSTS.idle?.())
      .then(() => learn(performance.now() - start))
      .catch(() => {})
      .then(() => (this.#isFollowing = false));
  }

  /**
   * @param {Comparison} comparison
   * @param {boolean} onGpu
   * @param {number} ms
   * @param {number} operations
   */
  #learn(comparison, onGpu, ms, operations) {
    comparison.record(onGpu ? comparison.engine : comparison.js, ms, operations);
    if (!onGpu) this.#unpaidMs -= ms;
    if (!onGpu && this.#refusal?.lacksDoubles && this.#advice?.count()) {
      this.#advice.review(comparison.js.ms * operations, comparison.engine.ms * operations);
    }
  }

  /**
   * A context may have been lost, or WebGPU still be starting. So it is asked again, at twice the price.
   * @param {Refusal} refusal
   */
  #refuse(refusal) {
    this.#refusal = refusal;
    this.#unpaidMs = this.#priceMs = refusal.lacksDoubles ? Infinity : 2 * this.#priceMs;
  }
}
