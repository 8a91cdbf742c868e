import { mailbox, ticketFor } from './addon.js';
import { NativeBuffer, bytesOf } from './buffer.js';
import { advise, gpuUseOf, runOf } from './reasons.js';

/** @typedef {import('../engine.js').Binding} Binding */
/** @typedef {import('../engine.js').EngineKernel} EngineKernel */

/** @implements {EngineKernel} */
export class NativeKernel {
  #addon;
  #devices;
  #handle;
  #advice;
  #pinned;
  /** @type {import('./addon.js').Report | undefined} kept from its release on */
  #finalReport;

  /**
   * @param {import('./context.js').NativeContext} context
   * @param {Uint32Array} words
   * @param {import('../engine.js').KernelOptions} options
   */
  constructor({ addon, device, devices, handle }, words, { name, wait = false, advice }) {
    this.#pinned = device;
    this.#advice = advice;
    this.#addon = addon;
    this.#devices = devices;
    this.#handle = addon.createKernel(this, handle, words, name, Boolean(wait));
  }

  /**
   * @param {ArrayLike<number>} size
   * @param {Binding[]} bindings
   * @param {ArrayLike<number>} params
   */
  launch(size, bindings, params) {
    this.#post(size, bindings, params);
    // As the receiver and the arguments, the owners of these handles cannot be swept meanwhile.
    this.#addon.launch.apply(this, bindings);
  }

  /**
   * @param {ArrayLike<number>} size
   * @param {Binding[]} bindings
   * @param {ArrayLike<number>} params
   * @param {import('../engine.js').Stop} stop
   */
  launchAsync(size, bindings, params, stop) {
    this.#post(size, bindings, params);
    mailbox[1] = ticketFor(this.#addon, stop);
    return this.#addon.launchAsync.apply(this, bindings);
  }

  lastRun() {
    return runOf(this.#finalReport ?? this.#addon.lastReport(this.#handle), this.#devices);
  }

  gpuUse() {
    if (this.#pinned) return this.#pinned.type === 'cpu' ? 'none' : 'used';
    return gpuUseOf(this.#addon.lastReport(this.#handle), this.#devices);
  }

  release() {
    this.#finalReport ??= this.#addon.lastReport(this.#handle);
    this.#addon.release(this.#handle);
  }

  /**
   * Lays the launch out as src/bindings/node/kernels.cc reads it.
   * @param {ArrayLike<number>} size
   * @param {Binding[]} bindings
   * @param {ArrayLike<number>} params
   */
  #post(size, bindings, params) {
    if (this.#advice?.count()) advise(this.#advice, this.#addon.lastReport(this.#handle));
    mailbox[0] = this.#handle;
    mailbox[2] = size[0];
    mailbox[3] = size[1];
    mailbox[4] = size[2];
    mailbox[5] = params.length;
    let at = 6;
    for (let i = 0; i < params.length; i++) mailbox[at++] = params[i];
    for (let i = 0; i < bindings.length; i++, at += 3) {
      const binding = bindings[i];
      if (binding instanceof NativeBuffer) {
        mailbox[at] = binding.handle;
        mailbox[at + 1] = binding.byteOffset;
        mailbox[at + 2] = binding.byteLength;
      } else {
        mailbox[at] = 0;
        if (!ArrayBuffer.isView(binding)) bindings[i] = bytesOf(binding);
      }
    }
  }
}
