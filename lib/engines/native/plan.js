// A plan in the core, which runs all of it in one call.

import { faultError } from '../../frontend/index.js';
import { residentCopy } from '../replay/engine-player.js';
import { encodeScript } from '../script.js';
import { ticketFor } from './addon.js';
import { NativeBuffer, bytesOf } from './buffer.js';
import { advise, runOf } from './reasons.js';

/** @typedef {import('../engine.js').Binding} Binding */
/** @typedef {import('../script.js').Player} Player */
/** @typedef {import('../script.js').Script} Script */

/** @implements {Player} */
export class NativePlan {
  #addon;
  #devices;
  #handle;
  #kept;
  #faults;
  #advice;
  /** @type {Float64Array} */
  #ranges = new Float64Array(0);

  /**
   * @param {import('./context.js').NativeContext} context
   * @param {Script} script
   */
  constructor(context, script) {
    const { addon, devices, handle } = context;
    const { numbers, kernels, faults } = encodeScript(script);
    this.#addon = addon;
    this.#devices = devices;
    this.#faults = faults;
    this.#advice = script.advice;
    this.#kept = script.buffers.map(({ data }) => data && residentCopy(context, data));
    const kept = this.#kept.filter((resident) => resident !== undefined);
    this.#handle = addon.createPlan(this, handle, numbers, kernels, this.#describe(kept), kept);
  }

  /** @type {Player['run']} */
  run(bindings, registers) {
    this.#count();
    try {
      this.#addon.runPlan(this, this.#handle, this.#describe(bindings), bindings, registers);
    } catch (error) {
      throw this.#explain(error);
    }
  }

  /** @type {Player['runAsync']} */
  async runAsync(bindings, registers, stop) {
    this.#count();
    try {
      const ranges = this.#describe(bindings);
      const ticket = ticketFor(this.#addon, stop);
      await this.#addon.runPlanAsync(this, this.#handle, ranges, bindings, registers, ticket);
    } catch (error) {
      throw this.#explain(error);
    }
  }

  /** @param {number} buffer */
  state(buffer) {
    return /** @type {Binding} */ (this.#kept[buffer]);
  }

  lastRun() {
    return runOf(this.#addon.lastReport(this.#handle), this.#devices);
  }

  summary() {
    return { ...this.#addon.summarisePlan(this.#handle), native: true };
  }

  fused() {
    return this.#addon.listPlanLaunches(this.#handle);
  }

  release() {
    this.#addon.release(this.#handle);
    for (const resident of this.#kept) resident?.release();
  }

  #count() {
    if (this.#advice?.count()) advise(this.#advice, this.#addon.lastReport(this.#handle));
  }

  /**
   * Lays ranges out as src/bindings/node/plans.cc reads them.
   * @param {Binding[]} bindings
   */
  #describe(bindings) {
    if (this.#ranges.length !== 3 * bindings.length) {
      this.#ranges = new Float64Array(3 * bindings.length);
    }
    const ranges = this.#ranges;
    bindings.forEach((binding, i) => {
      ranges[3 * i] = binding instanceof NativeBuffer ? binding.handle : 0;
      ranges[3 * i + 1] = binding instanceof NativeBuffer ? binding.byteOffset : 0;
      ranges[3 * i + 2] = binding.byteLength;
      if (!ranges[3 * i] && !ArrayBuffer.isView(binding)) bindings[i] = bytesOf(binding);
    });
    return ranges;
  }

  /** @param {unknown} error */
  #explain(error) {
    const { fault } = /** @type {Partial<import('../engine.js').FaultError>} */ (error);
    return fault?.code ? faultError({ faults: this.#faults }, fault) : error;
  }
}
