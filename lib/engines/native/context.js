import { EVENT_KINDS } from '../../core/enums.js';
import { createError } from '../../core/errors.js';
import { NativeBuffer } from './buffer.js';
import { NativeKernel } from './kernel.js';
import { NativePlan } from './plan.js';

/** @typedef {import('../engine.js').Context} Context */
/** @typedef {import('../engine.js').NumberArray} NumberArray */

const MAX_THREADS = 2 ** 16;

/**
 * Device memory behind an array is freed by a finalizer, and those wait for the event loop. Past
 * this much in one turn of it, `alloc` gives ordinary arrays, which a synchronous loop can collect.
 */
const SHARED_BYTES_PER_TURN = 256 << 20;
let sharedThisTurn = 0;

/** @implements {Context} */
export class NativeContext {
  #profileStart = 0;

  /**
   * @param {import('./addon.js').Addon} addon
   * @param {import('./devices.js').Devices} devices
   * @param {import('../engine.js').ContextOptions} options
   */
  constructor(addon, devices, { backend, device, cpuThreads = 0, memoryLimit = 0 }) {
    this.addon = addon;
    this.devices = devices;
    devices.checkInstructionSet();
    const automatic = backend === undefined && device === undefined;
    this.device = automatic ? null : devices.select(backend, device);
    this.handle = addon.createContext(
      this,
      this.device ? devices.numberOf(this.device) : -1,
      Math.min(cpuThreads, MAX_THREADS),
      Math.min(memoryLimit, Number.MAX_SAFE_INTEGER),
    );
  }

  /**
   * @param {Uint32Array} words
   * @param {import('../engine.js').KernelOptions} options
   */
  createKernel(words, options) {
    return new NativeKernel(this, words, options);
  }

  /** @param {import('../script.js').Script} script */
  createPlan(script) {
    return new NativePlan(this, script);
  }

  /** @param {number} byteLength */
  createBuffer(byteLength) {
    const buffer = new NativeBuffer(this.addon, byteLength);
    buffer.handle = this.addon.createBuffer(buffer, this.handle, byteLength);
    return buffer;
  }

  /** @param {NumberArray} data */
  upload(data) {
    const buffer = this.createBuffer(data.byteLength);
    buffer.write(data);
    return buffer;
  }

  /**
   * @template {NumberArray} T
   * @param {import('../engine.js').ArrayType<T>} Type
   * @param {number} length
   */
  alloc(Type, length) {
    const bytes = length * Type.BYTES_PER_ELEMENT;
    const memory =
      sharedThisTurn < SHARED_BYTES_PER_TURN && this.addon.allocShared(this.handle, bytes);
    if (memory) {
      if (sharedThisTurn === 0) setImmediate(() => (sharedThisTurn = 0)).unref();
      sharedThisTurn += Math.max(bytes, SHARED_BYTES_PER_TURN / 4096);
      return new Type(memory);
    }
    try {
      const array = new Type(length);
      this.addon.adviseLarge(array);
      return array;
    } catch (cause) {
      throw createError('ERR_OUT_OF_MEMORY', `There is no room for ${bytes} bytes`, { cause });
    }
  }

  /**
   * @template {object} T
   * @param {T} target
   */
  weakRef(target) {
    const { addon } = this;
    const handle = addon.watch(target);
    return { deref: () => /** @type {T | undefined} */ (addon.ownerOf(handle)) };
  }

  memory() {
    this.addon.sweep();
    return this.addon.memory(this.handle);
  }

  startProfile() {
    this.#profileStart = performance.now();
    this.addon.startProfile(this.handle);
  }

  stopProfile() {
    return this.addon.stopProfile(this.handle).map((event) => {
      const { backend, name: device } = this.devices.at(event.device);
      return {
        kind: EVENT_KINDS[event.kind],
        name: event.name,
        backend,
        device,
        start: this.#profileStart + event.start * 1000,
        ms: event.seconds * 1000,
        ...(event.deviceSeconds >= 0 && { deviceMs: event.deviceSeconds * 1000 }),
        bytes: event.bytes,
      };
    });
  }

  destroy() {
    this.addon.release(this.handle);
  }
}
