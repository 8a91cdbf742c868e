// One GPU's memory on one device: a pool, a limit, and eviction of what was used longest ago.

import { createError } from '../../core/errors.js';
import { formatBytes } from '../../core/format.js';

/** @typedef {import('./device.js').Format} Format */
/** @typedef {import('./device.js').WebDevice} WebDevice */

/**
 * Where some bytes are now.
 * @typedef {{ byteLength: number, host: Uint32Array | null, blocks: Set<Block> }} Copies
 */

/**
 * A texture or a buffer.
 * @typedef {object} Block
 * @property {object} handle the browser's
 * @property {Format} format
 * @property {Memory} memory
 * @property {Copies | null} copies of the data that it holds; null while it is in the pool
 */

const POOL_BYTES = 128 << 20;
const POOL_BLOCKS = 256;

/** @type {FinalizationRegistry<Block>} */
const dropped = new FinalizationRegistry((block) => block.memory.free(block));

export class Memory {
  live = 0;
  pooled = 0;
  peak = 0;
  /** @type {Set<Block>} least recently used first */
  #used = new Set();
  /** @type {Block[]} oldest first */
  #pool = [];

  /**
   * @param {WebDevice} device
   * @param {number} limit
   */
  constructor(device, limit) {
    this.device = device;
    this.limit = limit;
  }

  /**
   * A block that holds anything at all. It knows the data's copies but not its owner. So once it is
   * evicted nothing here refers to the data, and the garbage collector can take it even in a
   * synchronous loop, where no finalizer runs.
   * @param {Format} format
   * @param {{ copies: Copies }} owner the block is freed if this is dropped
   */
  take(format, owner) {
    const spare = this.#pool.findLastIndex((block) => block.format.key === format.key);
    const block = spare < 0 ? this.#create(format) : this.#unpool(spare);
    this.device.note?.(this);
    this.live += format.bytes;
    this.peak = Math.max(this.peak, this.live);
    return this.reassign(block, owner);
  }

  /**
   * @param {Block} block
   * @param {{ copies: Copies }} owner
   */
  reassign(block, owner) {
    dropped.unregister(block);
    dropped.register(owner, block, block);
    block.copies?.blocks.delete(block);
    block.copies = owner.copies;
    block.copies.blocks.add(block);
    this.touch(block);
    return block;
  }

  /** @param {Block} block */
  touch(block) {
    this.#used.delete(block);
    this.#used.add(block);
  }

  /** @param {Block} block */
  free(block) {
    if (!this.#used.delete(block)) return;
    dropped.unregister(block);
    block.copies?.blocks.delete(block);
    block.copies = null;
    this.live -= block.format.bytes;
    this.pooled += block.format.bytes;
    this.#pool.push(block);
    this.#trim(this.device.poolBytes ?? POOL_BYTES);
  }

  /**
   * The blocks to evict before `bytes` more are taken. The caller sees that each one's data is on
   * the host, and it is then freed.
   * @param {number} bytes
   * @param {Copies[]} needed by the launch, and so not to be evicted
   */
  *evictions(bytes, needed) {
    const hasRoom = () => this.live + bytes <= this.limit;
    for (const eviction of this.evictUntil(hasRoom, needed))
      if (!eviction.copies.host) yield eviction;
    if (hasRoom()) return;
    throw createError(
      'ERR_OUT_OF_MEMORY',
      `One launch needs ${formatBytes(this.live + bytes)} on ${this.device.info.backend}, and ` +
        `memoryLimit is ${formatBytes(this.limit)}.`,
    );
  }

  /**
   * @param {() => boolean} isEnough
   * @param {Copies[]} needed
   */
  *evictUntil(isEnough, needed) {
    for (const block of this.#used) {
      if (isEnough()) return;
      const { copies } = block;
      if (copies === null || needed.includes(copies)) continue;
      yield { block, copies };
      this.free(block);
    }
  }

  close() {
    for (const block of this.#used) this.free(block);
    this.#trim(0);
  }

  /** @param {Format} format */
  #create(format) {
    this.#trim(this.limit - this.live - format.bytes);
    /** @type {Block} */
    const block = { handle: this.device.create(format), format, memory: this, copies: null };
    return block;
  }

  /** @param {number} position */
  #unpool(position) {
    const [block] = this.#pool.splice(position, 1);
    this.pooled -= block.format.bytes;
    return block;
  }

  /** @param {number} bytes that the pool may keep */
  #trim(bytes) {
    while (this.pooled > Math.max(bytes, 0) || this.#pool.length > POOL_BLOCKS) {
      this.device.destroy(this.#unpool(0));
    }
  }
}
