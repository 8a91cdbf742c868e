// What one `GPU` holds in a browser.

import { allocate } from '../../core/elements.js';
import { platform } from '../../core/platform.js';
import { findDevice, noDeviceError } from '../select.js';
import { listWasm } from '../wasm/device.js';
import { WasmKernel } from '../wasm/kernel.js';
import { loadModules } from '../wasm/modules.js';
import { WebBuffer } from './buffer.js';
import { Contents, copyWords } from './contents.js';
import { describeDevice } from './device.js';
import { currentGpu, listDevices, openGpu } from './drivers.js';
import { WebKernel } from './kernel.js';
import { Memory } from './memory.js';
import { PlacedKernel } from './placed.js';
import { createPlayer } from './player.js';
import { enqueue } from './queue.js';

/** @typedef {import('../engine.js').Context} Context */
/** @typedef {import('../engine.js').ContextOptions} ContextOptions */
/** @typedef {import('./device.js').WebDevice} WebDevice */

/** No browser tells how much memory its GPU has. */
const DEFAULT_LIMIT = 512 << 20;

export const createArray = /** @type {Context['alloc']} */ (/** @type {unknown} */ (allocate));

/** @param {ContextOptions} options */
function pinnedDevice({ backend, device }) {
  const mayUseGpus = platform.backends.some((name) => name.startsWith('web'));
  if (mayUseGpus && backend === undefined && device === undefined) return null;
  const isOnCpu = !mayUseGpus || backend === 'cpu' || backend === 'wasm';
  const wasm = (isOnCpu || !backend) && findDevice(listWasm(), device);
  if (wasm) return wasm;
  // That says why there is none.
  if (isOnCpu && device === undefined) loadModules(false);
  if (isOnCpu) throw noDeviceError(listWasm(), device, backend);
  // Its adapter cannot be waited for here, so `openPinnedGpu` checks it.
  const wantsGpu = backend === 'webgpu' || (!backend && /^webgpu(:0)?$/.test(String(device)));
  if (wantsGpu && !currentGpu()) return describeDevice('webgpu', 'WebGPU');
  const devices = listDevices(backend);
  const found = findDevice(devices, device);
  if (found) return found;
  throw noDeviceError(devices, device, backend);
}

/** @implements {Context} */
export class WebContext {
  isDestroyed = false;
  /** Whether its latest launch was on WebGL2, and so the next is likely to be. */
  isOnGl = false;
  /** @type {import('../engine.js').ProfileEvent[] | null} */
  events = null;
  /** @type {Map<string, Memory>} by backend */
  #memories = new Map();
  #options;

  /** @param {ContextOptions} options */
  constructor(options) {
    this.#options = options;
    this.device = pinnedDevice(options);
    /** Whether js may not take over, as it may where this engine has only one device to offer. */
    this.isPinned = options.device !== undefined || (options.backend ?? 'cpu') !== 'cpu';
    this.cpuThreads = options.cpuThreads ?? Infinity;
    this.limit = options.memoryLimit ?? (this.device?.memory || DEFAULT_LIMIT);
    if (this.isPinned && this.device?.backend === 'wasm') loadModules(true);
  }

  async openPinnedGpu() {
    const gpu = await openGpu();
    const { backend, device } = this.#options;
    if (findDevice([gpu.info], device)) return gpu;
    throw noDeviceError([gpu.info], device, backend);
  }

  /** @param {WebDevice} device */
  memoryOn(device) {
    const { backend } = device.info;
    const known = this.#memories.get(backend);
    if (known?.device === device) return known;
    // Its device has been lost.
    known?.close();
    const memory = new Memory(
      device,
      this.#options.memoryLimit ?? (device.info.memory || DEFAULT_LIMIT),
    );
    this.#memories.set(backend, memory);
    return memory;
  }

  /** @type {Context['createKernel']} */
  createKernel(words, options) {
    if (!this.device) return new PlacedKernel(this, words, options);
    if (this.device.backend === 'wasm') return new WasmKernel(this, words, options);
    return new WebKernel(this, options, false);
  }

  /** @param {import('../script.js').Script} script */
  createPlan(script) {
    return createPlayer(script, this);
  }

  /** @param {number} byteLength */
  createBuffer(byteLength) {
    return new WebBuffer(this, { contents: new Contents(this, byteLength) }, byteLength);
  }

  /** @param {import('../engine.js').NumberArray} data */
  upload(data) {
    const contents = new Contents(this, data.byteLength, copyWords(data));
    return new WebBuffer(this, { contents }, data.byteLength);
  }

  /**
   * A browser shares no memory with its GPU.
   * @type {Context['alloc']}
   */
  alloc = createArray;

  memory() {
    const figures = { live: 0, pooled: 0, peak: 0, limit: this.limit };
    for (const { live, pooled, peak } of this.#memories.values()) {
      figures.live += live;
      figures.pooled += pooled;
      figures.peak += peak;
    }
    return figures;
  }

  startProfile() {
    this.events = [];
  }

  stopProfile() {
    const { events } = this;
    this.events = null;
    return events ?? [];
  }

  /**
   * Adds an event that has just ended to the profile, if one is being taken.
   * @param {import('../engine.js').ProfileEvent['kind']} kind
   * @param {WebDevice} device
   * @param {number} start
   * @param {number} bytes
   * @param {string} [name]
   */
  record(kind, { info }, start, bytes, name = '') {
    const { backend, name: device } = info;
    this.events?.push({ kind, name, backend, device, start, ms: performance.now() - start, bytes });
  }

  destroy() {
    this.isDestroyed = true;
    const close = () => this.#memories.forEach((memory) => memory.close());
    if (this.device?.backend === 'wasm') close();
    else enqueue(close);
  }
}
