// WebAssembly's memory as a device, so that textures live in it as they would on a GPU.
//
// The garbage collector cannot see into that memory, and no finalizer runs in a synchronous loop.
// So beyond a budget, what was used longest ago moves out to ordinary arrays, which it can take.
// The budget grows when such data turns out to be wanted again.

import { platform } from '../../core/platform.js';
import { MOST_HEAP_BYTES } from './heap.js';
import { wasmFeatures } from './modules.js';
import { Runtime } from './runtime.js';

/** @typedef {import('../browser/device.js').Format} Format */
/** @typedef {import('../browser/device.js').WebDevice} WebDevice */
/** @typedef {import('../browser/memory.js').Block} Block */
/** @typedef {import('../browser/memory.js').Copies} Copies */
/** @typedef {import('../browser/memory.js').Memory} Memory */
/** @typedef {import('./runtime.js').Allocation} Allocation */

const FIRST_BUDGET = 64 << 20;
/** A heap never shrinks. One that is larger than this is dropped once it has lain unused a while. */
const MOST_IDLE_BYTES = 64 << 20;
const IDLE_MS = 5000;

/** @param {Block} block */
export const addressOf = ({ handle }) => /** @type {Allocation} */ (handle).address;

/** @returns {import('../engine.js').Device} */
function describeWasm() {
  const threads = wasmThreads();
  const instructions = wasmFeatures().isRelaxed ? 'relaxed SIMD' : 'SIMD128';
  return {
    id: 'wasm:0',
    name: 'WebAssembly',
    backend: 'wasm',
    type: 'cpu',
    memory: MOST_HEAP_BYTES,
    unifiedMemory: false,
    driver: `${instructions}, ${threads} thread${threads > 1 ? 's' : ''}`,
    float64: true,
    keepsNaN: true,
  };
}

export const listWasm = () => (wasmFeatures().hasSimd ? [describeWasm()] : []);

export const wasmThreads = () => (wasmFeatures().isShared ? platform.wasm.cores() : 1);

/** @implements {WebDevice} */
class WasmDevice {
  info = describeWasm();
  /** Its allocator is as quick as a pool. */
  poolBytes = 0;

  /** @type {Runtime | null} */
  #runtime = null;
  #liveBytes = 0;
  #budget = FIRST_BUDGET;
  /** @type {Set<Memory>} of every `GPU` that may have data here, least recently used first */
  #memories = new Set();
  /** @type {WeakSet<Copies>} what the budget has moved out */
  #evicted = new WeakSet();
  /** @type {ReturnType<typeof setTimeout> | null} */
  #idleTimer = null;
  #wasUsed = false;

  get runtime() {
    this.#wasUsed = true;
    return (this.#runtime ??= new Runtime());
  }

  isLost() {
    return false;
  }

  /** @param {number} byteLength */
  formatFor(byteLength) {
    return { key: '', bytes: Math.ceil(byteLength / 4) * 4, lanes: 1, width: 1, rows: 1 };
  }

  /** @param {Format} format */
  create({ bytes }) {
    const allocation = this.runtime.allocate(bytes);
    this.#liveBytes += bytes;
    return allocation;
  }

  /** @param {Block} block */
  destroy({ handle, format, memory }) {
    this.runtime.free(/** @type {Allocation} */ (handle));
    this.#liveBytes -= format.bytes;
    if (memory.live === 0 && this.#memories.delete(memory)) this.watchForIdleness();
  }

  /** @type {WebDevice['upload']} */
  upload(block, words) {
    if (block.copies && this.#evicted.delete(block.copies)) this.#budget += 2 * words.byteLength;
    this.write(addressOf(block), words);
  }

  /** @type {WebDevice['download']} */
  download(block, words) {
    this.runtime.drain();
    this.read(addressOf(block), words);
  }

  /** @type {WebDevice['downloadAsync']} */
  async downloadAsync(block, words) {
    this.download(block, words);
  }

  /**
   * @param {number} address
   * @param {ArrayBufferView} source
   */
  write(address, { buffer, byteOffset, byteLength }) {
    this.runtime.heap.bytes.set(new Uint8Array(buffer, byteOffset, byteLength), address);
  }

  /**
   * @param {number} address
   * @param {ArrayBufferView} target
   */
  read(address, { buffer, byteOffset, byteLength }) {
    const source = this.runtime.heap.bytes.subarray(address, address + byteLength);
    new Uint8Array(buffer, byteOffset, byteLength).set(source);
  }

  /** @param {Block} block that has just been made */
  clear(block) {
    const address = addressOf(block);
    this.runtime.heap.bytes.fill(0, address, address + block.format.bytes);
  }

  /** @type {(from: Block, fromOffset: number, to: Block, toOffset: number, bytes: number) => void} */
  copy(from, fromOffset, to, toOffset, bytes) {
    const start = addressOf(from) + fromOffset;
    this.runtime.drain();
    this.runtime.heap.bytes.copyWithin(addressOf(to) + toOffset, start, start + bytes);
  }

  /**
   * Evicts until so many bytes more fit both the budget and one `GPU`'s limit.
   * @param {Memory} memory that GPU's
   * @param {number} bytes
   * @param {Copies[]} needed
   */
  makeRoom(memory, bytes, needed) {
    for (const { block, copies } of memory.evictions(bytes, needed)) this.#moveOut(block, copies);
    for (const each of this.#liveBytes + bytes > this.#budget ? this.#memories : []) {
      const hasRoom = () => this.#liveBytes + bytes <= this.#budget;
      for (const { block, copies } of each.evictUntil(hasRoom, needed)) {
        if (!copies.host) this.#moveOut(block, copies);
        this.#evicted.add(copies);
      }
    }
  }

  /** @param {Memory} memory which has data here */
  note(memory) {
    this.#memories.add(memory);
  }

  /** After a launch, and when a `GPU` has no data here any more. */
  watchForIdleness() {
    if (this.#idleTimer || (this.#runtime?.heap.bytes.length ?? 0) <= MOST_IDLE_BYTES) return;
    this.#wasUsed = false;
    this.#idleTimer = setTimeout(() => {
      this.#idleTimer = null;
      if (this.#wasUsed) return this.watchForIdleness();
      if (this.#memories.size > 0 || !this.#runtime?.isIdle) return;
      this.#runtime.close();
      this.#runtime = null;
      this.#budget = FIRST_BUDGET;
    }, IDLE_MS);
    this.#idleTimer.unref?.();
  }

  /**
   * @param {Block} block
   * @param {Copies} copies
   */
  #moveOut(block, copies) {
    const words = new Uint32Array(block.format.bytes / 4);
    this.download(block, words);
    copies.host = words;
  }
}

/** @type {WasmDevice | undefined} */
let device;

export const wasmDevice = () => (device ??= new WasmDevice());
