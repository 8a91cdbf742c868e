// Runs a script on an engine that has no plans of its own.

import { faultError } from '../../frontend/index.js';
import { encode } from '../../ir/index.js';
import { launchesOf } from '../script.js';
import { assignSlots, replay, summarise } from './replay.js';

/** @typedef {import('../engine.js').Binding} Binding */
/** @typedef {import('../engine.js').EngineKernel} EngineKernel */
/** @typedef {import('../engine.js').Resident} Resident */
/** @typedef {import('../script.js').Player} Player */
/** @typedef {import('../script.js').ScriptLaunch} ScriptLaunch */

/** @implements {Player} */
export class EnginePlayer {
  /** @type {EngineKernel | undefined} */
  #latest;

  /**
   * @param {import('../script.js').Script} script
   * @param {import('../engine.js').Context} context
   * @param {import('../engine.js').Context['createKernel']} [createKernel] in place of the context's
   */
  constructor(script, context, createKernel = context.createKernel.bind(context)) {
    this.script = script;
    this.context = context;
    const { slotOf, sizes } = assignSlots(script);
    const slots = sizes.map((size) => context.createBuffer(size));
    this.memory = script.buffers.map(({ data }, buffer) =>
      data ? residentCopy(context, data) : slots[slotOf.get(buffer) ?? -1],
    );
    /** @type {Map<ScriptLaunch, EngineKernel>} */
    this.kernels = new Map();
    for (const step of launchesOf(script.steps)) {
      const { compiled, name, wait } = step;
      this.kernels.set(step, createKernel(encode(compiled.program), { name, wait, compiled }));
    }
  }

  /** @type {Player['run']} */
  run(bindings, registers) {
    const memory = this.#open(bindings);
    try {
      this.#play(memory, registers, (kernel, step, views, params) => {
        try {
          kernel.launch(step.size, views, params);
        } catch (error) {
          throw explain(error, step);
        }
      });
      for (const [resident, array] of this.#results(bindings, memory)) resident.read(array);
    } finally {
      close(bindings, memory);
    }
  }

  /** @type {Player['runAsync']} */
  async runAsync(bindings, registers, stop) {
    const memory = this.#open(bindings);
    try {
      /** @type {Promise<unknown>[]} */
      const launched = [];
      this.#play(memory, registers, (kernel, step, views, params) => {
        const done = kernel.launchAsync(step.size, views, params, stop);
        launched.push(done.catch((error) => Promise.reject(explain(error, step))));
      });
      await Promise.all(launched);
      for (const [resident, array] of this.#results(bindings, memory)) {
        await (resident.readAsync ? resident.readAsync(array) : resident.read(array));
      }
    } finally {
      close(bindings, memory);
    }
  }

  /** @param {Binding[]} bindings */
  #open(bindings) {
    const { context, script } = this;
    return this.memory.map((own, buffer) => {
      const given = bindings[buffer];
      if (!ArrayBuffer.isView(given)) return given ?? own;
      const isInput = script.buffers[buffer].role === 'input';
      return isInput ? context.upload(given) : context.createBuffer(given.byteLength);
    });
  }

  /**
   * @param {Resident[]} memory
   * @param {Float64Array} registers
   * @param {(kernel: EngineKernel, step: ScriptLaunch, views: Resident[], params: number[]) => void} launch
   */
  #play(memory, registers, launch) {
    replay(this.script.steps, registers, (step, params) => {
      const views = step.views.map(({ buffer, byteOffset, byteLength }) => {
        const whole = memory[buffer];
        return byteLength === whole.byteLength ? whole : whole.view(byteOffset, byteLength);
      });
      this.#latest = /** @type {EngineKernel} */ (this.kernels.get(step));
      launch(this.#latest, step, views, params);
    });
  }

  /**
   * The outputs that the caller wants in typed arrays.
   * @param {Binding[]} bindings
   * @param {Resident[]} memory
   */
  *#results(bindings, memory) {
    for (const [buffer, given] of bindings.entries()) {
      if (!ArrayBuffer.isView(given) || this.script.buffers[buffer].role !== 'output') continue;
      yield /** @type {const} */ ([memory[buffer], given]);
    }
  }

  /** @param {number} buffer */
  state(buffer) {
    return this.memory[buffer];
  }

  lastRun() {
    const reason = 'The plan has nothing to run.';
    return this.#latest?.lastRun() ?? { backend: 'js', device: '', reason, bytesCopied: 0 };
  }

  summary() {
    return summarise(this.script);
  }

  release() {
    for (const resident of this.memory) resident?.release();
    for (const kernel of this.kernels.values()) kernel.release();
  }
}

/**
 * @param {import('../engine.js').Context} context
 * @param {Binding} data
 */
export function residentCopy(context, data) {
  return ArrayBuffer.isView(data) ? context.upload(data) : data.clone(context);
}

/**
 * @param {Binding[]} bindings
 * @param {Resident[]} memory
 */
function close(bindings, memory) {
  bindings.forEach((given, buffer) => given === memory[buffer] || memory[buffer].release());
}

/**
 * @param {unknown} error
 * @param {ScriptLaunch} step
 */
function explain(error, { wait, compiled }) {
  const { fault } = /** @type {Partial<import('../engine.js').FaultError>} */ (error);
  return fault && wait ? faultError(compiled, fault) : error;
}
