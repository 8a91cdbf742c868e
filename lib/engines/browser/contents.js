// What a buffer holds at one moment. It never changes: a write makes new contents. So clones and
// queued launches share it without copying, and no launch can overwrite what it reads.

import { createError } from '../../core/errors.js';

/** @typedef {import('./memory.js').Block} Block */
/** @typedef {import('./memory.js').Memory} Memory */

/** @param {ArrayBufferView} view */
export const bytesOf = (view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

/** @param {number} byteLength */
export const createWords = (byteLength) => new Uint32Array(Math.ceil(byteLength / 4));

/**
 * The same memory as words, if browsers will take it as such.
 * @param {ArrayBufferView} view
 */
export function wordsOf({ buffer, byteOffset, byteLength }) {
  const isPlain = buffer instanceof ArrayBuffer && !Reflect.get(buffer, 'resizable');
  const isAligned = (byteOffset | byteLength) % 4 === 0;
  return isPlain && isAligned ? new Uint32Array(buffer, byteOffset, byteLength / 4) : null;
}

/** @param {ArrayBufferView} view */
export function copyWords(view) {
  const words = createWords(view.byteLength);
  bytesOf(words).set(bytesOf(view));
  return words;
}

export class Contents {
  holders = 1;
  /** Whether work in the queue has yet to produce it. */
  isPending = false;
  /** @type {unknown} why that work failed */
  failure = null;
  /** Whether it has been on a device, so that having no copy means lost rather than zeros. */
  #wasProduced = false;

  /**
   * @param {import('./context.js').WebContext} context whose memory it takes
   * @param {number} byteLength
   * @param {Uint32Array | null} [host] null for zeros
   */
  constructor(context, byteLength, host = null) {
    this.context = context;
    this.byteLength = byteLength;
    /** @type {import('./memory.js').Copies} */
    this.copies = { byteLength, host, blocks: new Set() };
  }

  hold() {
    this.holders++;
    return this;
  }

  release() {
    if (--this.holders === 0) this.vacate();
  }

  vacate() {
    for (const block of this.copies.blocks) block.memory.free(block);
    this.copies.host = null;
  }

  /** @param {string} [backend] any, if left out */
  block(backend) {
    for (const block of this.copies.blocks) {
      const { device } = block.memory;
      if ((backend ?? device.info.backend) === device.info.backend && !device.isLost())
        return block;
    }
    return undefined;
  }

  get isZeros() {
    return !this.copies.host && !this.#wasProduced && !this.isPending && !this.failure;
  }

  /** Whether only an async launch or read can get at it. */
  get mustAwait() {
    return this.isPending || (!this.copies.host && Boolean(this.block('webgpu')));
  }

  /**
   * A block for a launch to fill.
   * @param {Memory} memory
   * @param {import('./device.js').Format} format
   */
  produce(memory, format) {
    this.#wasProduced = true;
    return memory.take(format, this);
  }

  /**
   * A block that holds what `before` does, to be changed. If nobody else holds `before`, it is that
   * very block, so a simulation's state is updated in place.
   * @param {Contents} before of the same size
   * @param {import('./device.js').MutableDevice} device
   */
  continueFrom(before, device) {
    if (before.failure) throw before.failure;
    const memory = this.context.memoryOn(device);
    const old = before.block(device.info.backend);
    this.#wasProduced = true;
    if (old?.memory === memory && before.holders === 1) return memory.reassign(old, this);
    const block = memory.take(device.formatFor(this.byteLength), this);
    if (old) device.copy(old, 0, block, 0, old.format.bytes);
    else if (before.isZeros) device.clear(block);
    else device.upload(block, before.words());
    return block;
  }

  /**
   * @param {import('./device.js').WebDevice} device
   * @returns {Block}
   */
  residentOn(device) {
    if (this.failure) throw this.failure;
    const found = this.block(device.info.backend);
    found?.memory.touch(found);
    if (found) return found;
    // Zeros are not worth keeping.
    const words = this.isZeros ? createWords(this.byteLength) : this.words();
    const block = this.context.memoryOn(device).take(device.formatFor(this.byteLength), this);
    const start = performance.now();
    device.upload(block, words);
    this.context.record('upload', device, start, this.byteLength);
    return block;
  }

  /** The host's copy, which is fetched if need be. Nobody may write to it. */
  words() {
    if (this.copies.host) return this.copies.host;
    const words = createWords(this.byteLength);
    this.read(words);
    return (this.copies.host = words);
  }

  /** Likewise, for work in the queue. */
  async wordsAsync() {
    if (this.copies.host) return this.copies.host;
    const words = createWords(this.byteLength);
    await this.readAsync(words);
    return (this.copies.host = words);
  }

  /**
   * Fills `target` from the start, and keeps no copy.
   * @param {ArrayBufferView} target
   */
  read(target) {
    const block = this.#blockToRead(target);
    if (!block) return;
    const { device } = block.memory;
    const start = performance.now();
    const words = wordsOf(target) ?? createWords(target.byteLength);
    device.download(block, words);
    // That has waited for the launch that made it.
    if (this.failure) throw this.failure;
    deliver(words, target);
    this.context.record('download', device, start, target.byteLength);
  }

  /** @param {ArrayBufferView} target */
  async readAsync(target) {
    const block = this.#blockToRead(target);
    if (!block) return;
    const { device } = block.memory;
    const start = performance.now();
    const words = wordsOf(target) ?? createWords(target.byteLength);
    await device.downloadAsync(block, words);
    deliver(words, target);
    this.context.record('download', device, start, target.byteLength);
  }

  /**
   * The block to fill `target` from; or nothing, having filled it from the host.
   * @param {ArrayBufferView} target
   */
  #blockToRead(target) {
    if (this.failure) throw this.failure;
    if (this.isPending) throw awaitError();
    const { host } = this.copies;
    if (host) return deliver(host, target);
    const block = this.block();
    if (block) return block;
    if (this.#wasProduced) {
      throw createError(
        'ERR_DEVICE',
        "A texture's data was lost with the GPU context that held it. Compute or upload it again.",
      );
    }
    return void bytesOf(target).fill(0);
  }
}

export function awaitError() {
  return createError(
    'ERR_UNSUPPORTED',
    'The data is on WebGPU, which cannot be waited for: use an async kernel, or await toArray().',
  );
}

/**
 * @param {Uint32Array} words
 * @param {ArrayBufferView} target
 */
function deliver(words, target) {
  if (words.buffer === target.buffer) return undefined;
  return void bytesOf(target).set(bytesOf(words).subarray(0, target.byteLength));
}
