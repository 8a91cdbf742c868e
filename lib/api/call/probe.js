// Nothing stops a GPU, so a loop that might be endless is first tried on js, in a few cells.

import { platform } from '../../core/platform.js';
import { jsKernel } from '../../engines/js/index.js';
import { faultError } from '../../frontend/index.js';
import { copyOf } from '../texture.js';

/** @typedef {import('../../engines/engine.js').NumberArray} NumberArray */

const SAMPLES_PER_AXIS = [0, 8, 3, 2];
/** A probe that takes less than a GPU's launch is made at every call; others only at the first. */
const CHEAP_MS = 0.05;

export class LoopProbe {
  #call;
  #isFirst = true;
  #isCheap = true;

  /**
   * @param {import('./call.js').Call} call
   * @returns {LoopProbe | null} null if it needs none
   */
  static for(call) {
    const device = call.kernel.session.context()?.device;
    // An engine that takes open-ended calls runs them on the CPU before it tries a GPU.
    const goesToGpu = device ? device.type !== 'cpu' : !platform.costs.takesOpenEnded;
    return goesToGpu && call.native.compiled.faults.some(mayBeEndless) ? new LoopProbe(call) : null;
  }

  /** @param {import('./call.js').Call} call */
  constructor(call) {
    this.#call = call;
  }

  /**
   * Throws if a loop runs out of iterations.
   * @param {import('../arguments/values.js').Data[]} values
   */
  run(values) {
    if (!this.#isCheap) return;
    const { js, size, grid } = this.#call;
    const start = performance.now();
    const inputs = js.buffers(values).slice(0, js.firstOutput);
    const arrays = inputs.map((data, i) => this.#onHost(data, js.inputShapes[i]));
    if (arrays.includes(undefined)) return;
    // What is written to an empty array goes nowhere.
    const outputs = js.outputShapes.map(({ Type }) => new Type(0));
    const run = jsKernel(js.compiled, { samples: SAMPLES_PER_AXIS[grid.threads.length] });
    const fault = run(
      ...size,
      .../** @type {NumberArray[]} */ (arrays),
      ...outputs,
      ...js.params(values),
    );
    if (fault && mayBeEndless(js.compiled.faults[fault.code - 1]))
      throw faultError(js.compiled, fault);
    this.#isCheap = this.#isFirst || performance.now() - start < CHEAP_MS;
    this.#isFirst = false;
  }

  /**
   * Only the first call fetches a texture.
   * @param {import('../../engines/engine.js').Binding | null} data
   * @param {import('../../core/shape.js').Shape | null} shape
   */
  #onHost(data, shape) {
    if (data === null || shape === null || ArrayBuffer.isView(data)) return data;
    const mayFetch = this.#isFirst && !data.readAsync && platform.costs.fetchMs([data]) < Infinity;
    return mayFetch ? copyOf(data, shape) : undefined;
  }
}

/** @param {import('../../frontend/types.js').FaultInfo | undefined} fault */
const mayBeEndless = (fault) => fault?.kind === 'loops' && fault.mayBeEndless;
