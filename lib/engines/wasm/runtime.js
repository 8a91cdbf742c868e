// One heap, and the threads that work in it. Launches run one at a time and in order: a synchronous
// one is led by this thread, and an async one by a Worker, unless this thread needs its result
// before that Worker has begun it. Helpers join whichever is running.

import { platform } from '../../core/platform.js';
import { Heap } from './heap.js';
import { loadModules, wasmFeatures } from './modules.js';
import { attach, serve } from './thread.js';

/** @typedef {import('./compiler.js').Code} Code */
/** @typedef {import('../../core/platform.js').WasmWorker} WasmWorker */
/** @typedef {import('../engine.js').Stop} Stop */
/** @typedef {{ address: number, bytes: number }} Allocation */

/**
 * An async launch that has not been seen to end.
 * @typedef {{ turn: number, record: number, stop: Stop, onEnd: () => void, garbage: Allocation[] }} Queued
 */

const STACK_BYTES = 128 << 10;
const CODES_KEPT = 256;
/** Async launches hold their arguments' copies. Past this, making another waits for them. */
const MOST_GARBAGE_BYTES = 256 << 20;

export class Runtime {
  /** @type {Map<Code, Allocation>} least recently used first */
  #installed = new Map();
  #installs = 0;
  /** @type {Queued[]} */
  #queue = [];
  #turns = 0;
  #garbageBytes = 0;
  /** @type {WasmWorker[]} */
  #helpers = [];
  /** @type {WasmWorker | undefined} */
  #leader;
  #mayStartWorkers = wasmFeatures().isShared;

  constructor() {
    this.heap = new Heap(wasmFeatures().isShared);
    this.launcher = attach(this.#setup(0));
  }

  get isIdle() {
    return this.#queue.length === 0;
  }

  /** @param {number} bytes */
  allocate(bytes) {
    return { address: this.heap.allocate(bytes), bytes };
  }

  /** @param {Allocation} allocation which queued launches may still be using */
  free(allocation) {
    const last = this.#queue.at(-1);
    if (!last) return this.heap.free(allocation.address, allocation.bytes);
    last.garbage.push(allocation);
    this.#garbageBytes += allocation.bytes;
  }

  /**
   * The address of the code's block in the heap.
   * @param {Code} code
   */
  install(code) {
    const installed = this.#installed;
    let block = installed.get(code);
    if (block && installed.size < CODES_KEPT / 2) return block.address;
    block ??= this.#copyIn(code);
    installed.delete(code);
    installed.set(code, block);
    for (const [oldest, allocation] of installed) {
      if (installed.size <= CODES_KEPT) break;
      installed.delete(oldest);
      this.free(allocation);
    }
    return block.address;
  }

  /** @param {number} count beside the thread that leads */
  hire(count) {
    while (this.#helpers.length < count) {
      const helper = this.#startWorker(this.#helpers.length + 1);
      if (!helper) return;
      this.#helpers.push(helper);
    }
  }

  /** @param {number} record */
  run(record) {
    this.drain();
    this.launcher.run(record);
  }

  /**
   * @param {number} record
   * @param {Stop} stop which a plan's launches share
   * @param {() => void} onEnd called in order; at once where there are no Workers
   */
  submit(record, stop, onEnd) {
    if (this.#garbageBytes > MOST_GARBAGE_BYTES) this.drain();
    const leader = (this.#leader ??= this.#startWorker(0));
    if (!leader) {
      this.run(record);
      return onEnd();
    }
    const turn = this.#turns;
    this.#turns = (turn + 1) | 0;
    if (this.#queue.push({ turn, record, stop, onEnd, garbage: [] }) === 1) leader.ref?.();
    stop.onStop = () => {
      for (const queued of this.#queue) if (queued.stop === stop) this.launcher.stop(queued.record);
    };
    this.launcher.publishGrowth();
    leader.postMessage({ turn, record });
  }

  /** Blocks until every queued launch has ended. */
  drain() {
    const { launcher } = this;
    while (this.#queue.length > 0) {
      const { turn, record } = this.#queue[0];
      if (launcher.claimTurn(turn)) {
        launcher.run(record);
        launcher.endTurn();
      }
      launcher.awaitTurn(turn + 1, Number(platform.wasm.maySleep));
      this.#retire(turn);
    }
  }

  close() {
    for (const worker of [...this.#helpers, this.#leader]) worker?.terminate();
  }

  /** @param {number} turn the latest that has ended */
  #retire(turn) {
    while (this.#queue.length > 0 && ((turn - this.#queue[0].turn) | 0) >= 0) {
      const { onEnd, garbage } = this.#queue[0];
      onEnd();
      this.#queue.shift();
      for (const { address, bytes } of garbage) {
        this.heap.free(address, bytes);
        this.#garbageBytes -= bytes;
      }
    }
    if (this.isIdle) this.#leader?.unref?.();
  }

  /** @param {Code} code */
  #copyIn({ description, bytes }) {
    const offset = this.launcher.codeOffset();
    const block = this.allocate(offset + description.length + bytes.length);
    this.heap.bytes.set(description, block.address + offset);
    this.heap.bytes.set(bytes, block.address + offset + description.length);
    this.launcher.install(block.address, ++this.#installs, bytes.length);
    return block;
  }

  /** @param {number} worker */
  #setup(worker) {
    const stackTop = this.heap.allocate(STACK_BYTES) + STACK_BYTES;
    return { memory: this.heap.memory, module: loadModules(true).launcher, stackTop, worker };
  }

  /**
   * A policy of the page's or the process's may forbid Workers, and this thread then does it all.
   * @param {number} number
   */
  #startWorker(number) {
    const giveUp = () => {
      this.#mayStartWorkers = false;
      if (number > 0) return;
      this.drain();
      this.#leader = undefined;
    };
    if (!this.#mayStartWorkers) return undefined;
    try {
      const program = `(port) => (${serve})(port, ${attach})`;
      const worker = platform.wasm.startWorker?.(program, (turn) => this.#retire(turn), giveUp);
      worker?.postMessage(this.#setup(number));
      worker?.unref?.();
      return worker;
    } catch {
      return void giveUp();
    }
  }
}
