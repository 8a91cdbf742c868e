// A WebGPU device. Data lies in storage buffers.

import { createError } from '../../core/errors.js';
import { formatBytes } from '../../core/format.js';
import { awaitError } from '../browser/contents.js';
import { describeDevice, lostError } from '../browser/device.js';

/** @typedef {import('../browser/device.js').Format} Format */
/** @typedef {import('../browser/device.js').WebDevice} WebDevice */
/** @typedef {Pick<import('../browser/memory.js').Block, 'handle'>} Block */

/** The defaults are far below what most adapters allow. */
const RAISED_LIMITS = /** @type {const} */ ([
  'maxBufferSize',
  'maxStorageBufferBindingSize',
  'maxStorageBuffersPerShaderStage',
  'maxComputeWorkgroupStorageSize',
]);

/** Room for the words of a kernel with as many arrays and numbers as the front end allows. */
const LAUNCH_BYTES = 12 << 10;
const LARGEST_KEPT_STAGING = 64 << 20;
/** After so many submissions, a launch waits for the device to catch up. */
const QUEUE_DEPTH = 256;

/** @param {Block} block */
export const bufferOf = ({ handle }) => /** @type {GPUBuffer} */ (handle);

/** @implements {WebDevice} */
export class GpuDevice {
  /** @type {string | null} */
  #whyLost = null;
  /** @type {GPUBuffer | null} */
  #spareStaging = null;
  #submissions = 0;

  /** @throws ERR_NO_BACKEND with the reason */
  static async open() {
    const adapter = await navigator.gpu?.requestAdapter({ powerPreference: 'high-performance' });
    if (!adapter) throw createError('ERR_NO_BACKEND', 'This browser offers no WebGPU adapter.');
    const limits = RAISED_LIMITS.map((name) => [name, adapter.limits[name]]);
    const device = await adapter.requestDevice({ requiredLimits: Object.fromEntries(limits) });
    return new GpuDevice(device, adapter.info);
  }

  /**
   * @param {GPUDevice} device
   * @param {Partial<GPUAdapterInfo>} [info]
   */
  constructor(device, { vendor, architecture, description, isFallbackAdapter } = {}) {
    this.device = device;
    const name = description || [vendor, architecture].join(' ').trim() || 'WebGPU';
    this.info = describeDevice('webgpu', name);
    if (isFallbackAdapter) this.info.type = 'software';
    const usage = GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST;
    this.launchWords = device.createBuffer({ size: LAUNCH_BYTES, usage });
    device.lost.then(({ message }) => (this.#whyLost ??= message));
    // After an error, such as a failed allocation, commands are dropped and results are stale.
    device.addEventListener('uncapturederror', ({ error }) => {
      this.#whyLost ??= error.message;
      device.destroy();
    });
  }

  isLost() {
    return this.#whyLost !== null;
  }

  checkAlive() {
    if (this.#whyLost !== null) throw lostError('WebGPU device', this.#whyLost);
  }

  /**
   * @param {number} byteLength
   * @returns {Format}
   */
  formatFor(byteLength) {
    const { maxBufferSize, maxStorageBufferBindingSize } = this.device.limits;
    const bytes = 8 * Math.max(Math.ceil(byteLength / 8), 1);
    if (bytes <= Math.min(maxBufferSize, maxStorageBufferBindingSize)) {
      return { key: String(bytes), bytes, lanes: 1, width: 1, rows: 1 };
    }
    throw createError(
      'ERR_UNSUPPORTED',
      `An array of ${formatBytes(byteLength)} is more than a WebGPU buffer holds here.`,
    );
  }

  /** @param {Format} format */
  create({ bytes }) {
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
    return this.device.createBuffer({ size: bytes, usage });
  }

  /** @param {Block} block */
  destroy(block) {
    bufferOf(block).destroy();
  }

  /**
   * @param {Block} block
   * @param {Uint32Array} words
   */
  upload(block, words) {
    const data = /** @type {Uint32Array<ArrayBuffer>} */ (words);
    this.device.queue.writeBuffer(bufferOf(block), 0, data);
  }

  /**
   * @param {Block} source
   * @param {number} from
   * @param {Block} target
   * @param {number} to
   * @param {number} bytes
   */
  copy(source, from, target, to, bytes) {
    this.submit((commands) =>
      commands.copyBufferToBuffer(bufferOf(source), from, bufferOf(target), to, bytes),
    );
  }

  /** @param {Block} block */
  clear(block) {
    this.submit((commands) => commands.clearBuffer(bufferOf(block)));
  }

  download() {
    throw awaitError();
  }

  /**
   * @param {Block} block
   * @param {Uint32Array} words
   */
  async downloadAsync(block, words) {
    const size = words.byteLength;
    const staging = this.#takeStaging(size);
    this.copy(block, 0, { handle: staging }, 0, size);
    await staging.mapAsync(GPUMapMode.READ, 0, size).catch((error) => {
      this.#whyLost ??= error.message;
    });
    this.checkAlive();
    words.set(new Uint32Array(staging.getMappedRange(0, size)));
    staging.unmap();
    if (this.#spareStaging || staging.size > LARGEST_KEPT_STAGING) staging.destroy();
    else this.#spareStaging = staging;
  }

  /** @param {number} size */
  #takeStaging(size) {
    const spare = this.#spareStaging;
    this.#spareStaging = null;
    if (spare && spare.size >= size) return spare;
    spare?.destroy();
    const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
    return this.device.createBuffer({ size, usage });
  }

  /** @param {(commands: GPUCommandEncoder) => void} record */
  submit(record) {
    const commands = this.device.createCommandEncoder();
    record(commands);
    this.device.queue.submit([commands.finish()]);
    this.#submissions++;
  }

  get isBacklogged() {
    return this.#submissions > QUEUE_DEPTH;
  }

  async idle() {
    this.#submissions = 0;
    await this.device.queue.onSubmittedWorkDone().catch(() => {});
  }

  /** @param {string} code */
  async compile(code) {
    const { device } = this;
    device.pushErrorScope('validation');
    const module = device.createShaderModule({ code });
    const complaint = device.popErrorScope().catch(() => null);
    try {
      return await device.createComputePipelineAsync({ layout: 'auto', compute: { module } });
    } catch (error) {
      const { message } = (await complaint) ?? /** @type {Error} */ (error);
      this.checkAlive();
      const [why] = message.split('\n');
      throw createError('ERR_UNSUPPORTED', `WebGPU could not compile the kernel: ${why}`);
    }
  }
}
