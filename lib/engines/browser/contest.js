// Chooses between WebAssembly and the GPU for each call of a kernel or run of a plan, as the gate does
// between js and this engine: by a guess, and then by trials. The GPU is not opened until
// WebAssembly has spent what that costs.

import { Comparison } from '../../placement/comparison.js';
import { WASM_COSTS } from '../wasm/costs.js';
import { wasmThreads } from '../wasm/device.js';
import { GPU_COSTS } from './costs.js';

/** @typedef {Error & { lacksDoubles?: boolean }} Refusal */

/**
 * @typedef {object} Round
 * @property {import('../engine.js').Binding[]} bindings
 * @property {number} cells that it leaves to be read
 * @property {number} operations
 * @property {number} launches
 * @property {boolean} isAsync
 */

/** For each launch after the first, which need not be waited for. */
const QUEUEING_MS = 0.03;

export class Contest {
  /** Where the current round is to run. A launch that has to go elsewhere changes it. */
  onGpu = false;
  /** @type {Refusal | null} the GPU's */
  refusal = null;
  #advice;
  #isReproducible;
  #hasRun = false;
  #priceMs;
  #unpaidMs;
  /** @type {Comparison[]} whose `js` is WebAssembly, for each doubling of the work and kind of call */
  #comparisons = [];
  #isFollowing = false;

  /**
   * @param {import('../../ir/index.js').Program[]} programs
   * @param {import('../../placement/advice.js').SingleAdvice} [advice]
   */
  constructor(programs, advice) {
    this.#advice = advice;
    this.#isReproducible = programs.some(({ reproducible }) => reproducible);
    this.#unpaidMs = this.#priceMs = GPU_COSTS.startMs() * new Set(programs).size;
  }

  /**
   * @template Result
   * @param {Round} round
   * @param {() => Result} play
   */
  run(round, play) {
    if (this.#isReproducible && this.#hasRun) return play();
    const operations = Math.max(round.operations, 1);
    const comparison = this.#comparisonFor(round, operations);
    const favoursGpu = comparison.next() === comparison.engine;
    const isPaidFor = comparison.js.ms * operations >= this.#unpaidMs;
    const onGpu = (this.onGpu = favoursGpu && isPaidFor);
    const isTimed = comparison.timed !== null || onGpu !== favoursGpu;
    if (isTimed && onGpu) GPU_COSTS.finish?.();
    const start = isTimed ? performance.now() : 0;
    const result = play();
    this.#hasRun = true;
    // The time of a round that changed sides belongs to neither.
    if (isTimed && onGpu === this.onGpu)
      this.#time(result, onGpu, start, (ms) => this.#learn(comparison, onGpu, ms, operations));
    return result;
  }

  /**
   * A context may have been lost, or WebGPU still be starting. So it is asked again, at twice the price.
   * @param {Refusal} refusal
   */
  refuse(refusal) {
    this.refusal = refusal;
    this.#unpaidMs = this.#priceMs = refusal.lacksDoubles ? Infinity : 2 * this.#priceMs;
  }

  /**
   * @param {Round} round
   * @param {number} operations
   */
  #comparisonFor({ bindings, cells, launches, isAsync }, operations) {
    return (this.#comparisons[2 * Math.clz32(Math.min(operations, 2 ** 31)) + Number(isAsync)] ??=
      new Comparison(
        WASM_COSTS.launchMs(bindings, cells) / operations + WASM_COSTS.engineMs / wasmThreads(),
        (GPU_COSTS.launchMs(bindings, cells) + (launches - 1) * QUEUEING_MS) / operations +
          GPU_COSTS.engineMs,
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
    if (!onGpu && this.refusal?.lacksDoubles && this.#advice?.count()) {
      this.#advice.review(comparison.js.ms * operations, comparison.engine.ms * operations);
    }
  }
}
