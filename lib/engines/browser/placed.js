// One program on WebAssembly and on the GPU. A launch goes where the contest says, or if that side
// refuses it, to the other.

import { WasmKernel } from '../wasm/kernel.js';
import { WebBuffer } from './buffer.js';
import { Contest } from './contest.js';
import { isRefusal } from './device.js';
import { requireHardware } from './drivers.js';
import { WebKernel } from './kernel.js';

/** @typedef {import('../engine.js').Binding} Binding */
/** @typedef {import('../engine.js').EngineKernel} EngineKernel */

/** @implements {EngineKernel} */
export class PlacedKernel {
  #wasm;
  #createGpu;
  #contest;
  #inPlan;
  /** @type {WebKernel | undefined} */
  #gpu;
  /** @type {WasmKernel | WebKernel | undefined} */
  #latest;

  /**
   * @param {import('./context.js').WebContext} context
   * @param {Uint32Array} words
   * @param {import('../engine.js').KernelOptions} options
   * @param {Contest} [ofPlan] which holds its rounds itself
   */
  constructor(context, words, options, ofPlan) {
    this.#inPlan = Boolean(ofPlan);
    this.#wasm = new WasmKernel(context, words, options);
    this.#createGpu = () => new WebKernel(context, options, this.#inPlan);
    this.#contest = ofPlan ?? new Contest([options.compiled.program], options.advice);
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
    const why = run.backend === 'wasm' && this.#contest.refusal?.message;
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
    const play = () => this.#launchOnEither(bindings, isAsync, launch);
    if (this.#inPlan) return play();
    const cells = size[0] * size[1] * size[2];
    const operations = cells * this.#wasm.work.cost(size, params);
    return this.#contest.run({ bindings, cells, operations, launches: 1, isAsync }, play);
  }

  /**
   * @template Result
   * @param {Binding[]} bindings
   * @param {boolean} isAsync
   * @param {(kernel: EngineKernel) => Result} launch
   * @returns {Result}
   */
  #launchOnEither(bindings, isAsync, launch) {
    const contest = this.#contest;
    const { context, program } = this.#wasm;
    const isOnlyOnGpu = bindings.some((data, n) => {
      if (!(data instanceof WebBuffer) || !data.contents.mustAwait) return false;
      return program.buffers[n].space !== 'output' || data.byteLength < data.contents.byteLength;
    });
    /** @param {boolean} onGpu */
    const attempt = (onGpu) => {
      try {
        if (onGpu && !isOnlyOnGpu) requireHardware();
        const kernel = onGpu ? (this.#gpu ??= this.#createGpu()) : this.#wasm;
        const result = launch(kernel);
        this.#latest = kernel;
        contest.onGpu = onGpu;
        context.isOnGl = onGpu && !isAsync;
        return { result };
      } catch (error) {
        if (!isRefusal(error)) throw error;
        if (onGpu) contest.refuse(error);
        return error;
      }
    };
    const triesGpu = isOnlyOnGpu || contest.onGpu;
    const first = attempt(triesGpu);
    const second = 'result' in first ? first : attempt(!triesGpu);
    if ('result' in second) return second.result;
    // WebAssembly's refusal may be a download's, after which the gate has to ask again.
    const [ofWasm, ofGpu] = /** @type {Error[]} */ (triesGpu ? [second, first] : [first, second]);
    if (ofGpu.message !== ofWasm.message) ofWasm.message += ` ${ofGpu.message}`;
    throw ofWasm;
  }
}
