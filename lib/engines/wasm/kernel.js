// Launches one program as WebAssembly. Textures are used where they lie, and typed arrays are
// copied in and out.

import { STATUSES } from '../../core/enums.js';
import { createError } from '../../core/errors.js';
import { WebBuffer } from '../browser/buffer.js';
import { faultError } from '../browser/device.js';
import { stoppedError } from '../engine.js';
import { compile } from './compiler.js';
import { addressOf, wasmDevice, wasmThreads } from './device.js';
import { loadModules } from './modules.js';
import { Variants, factsOf } from './variants.js';

/** @typedef {import('../browser/contents.js').Contents} Contents */
/** @typedef {import('../engine.js').Binding} Binding */
/** @typedef {import('../engine.js').EngineKernel} EngineKernel */
/** @typedef {import('./runtime.js').Allocation} Allocation */

/**
 * A launch that is ready to run.
 * @typedef {object} Launch
 * @property {number} record
 * @property {number} operations
 * @property {number} bytesCopied
 * @property {Allocation[]} allocations its own
 * @property {{ address: number, target: ArrayBufferView }[]} downloads
 * @property {Contents[]} sources
 * @property {Contents[]} results
 * @property {Contents[]} held inputs that an output must leave as they are
 */

/** Starting a Worker takes a core some 30 ms, so none is started until there has been this much work. */
const OPERATIONS_FOR_HELPERS = 5e7;
/** Fewer than this take less time than a message to a Worker and back. */
const OPERATIONS_TO_LEAVE_THREAD = 5e5;
/** js would take longer over this many than a download does. */
const URGENT_OPERATIONS = 2e8;

let operationsSoFar = 0;

/** @type {(a: WebBuffer, b: Binding) => boolean} */
const overlap = (a, b) =>
  b instanceof WebBuffer &&
  a.slot === b.slot &&
  a.byteOffset < b.byteOffset + b.byteLength &&
  b.byteOffset < a.byteOffset + a.byteLength;

/** @implements {EngineKernel} */
export class WasmKernel {
  #device = wasmDevice();
  /** @type {Variants<import('./compiler.js').Code>} */
  #variants;
  #threads;
  #bytesCopied = 0;

  /**
   * @param {import('../browser/context.js').WebContext} context
   * @param {Uint32Array} words
   * @param {import('../engine.js').KernelOptions} options
   */
  constructor(context, words, { name, compiled: { program, work } }) {
    this.context = context;
    this.name = name;
    this.program = program;
    this.work = work;
    this.#variants = new Variants(words, program.params, { shape: 3, value: 1 });
    this.#threads = Math.min(context.cpuThreads, wasmThreads());
  }

  /** @type {EngineKernel['launch']} */
  launch(size, bindings, params) {
    const launch = this.#prepare(size, bindings, params);
    const start = this.context.events ? performance.now() : 0;
    this.#device.runtime.run(launch.record);
    const failure = this.#finish(launch, start, bindings);
    if (failure) throw failure;
  }

  /** @type {EngineKernel['launchAsync']} */
  launchAsync(size, bindings, params, stop) {
    const launch = this.#prepare(size, bindings, params);
    const { runtime } = this.#device;
    const [start, bound] = [performance.now(), [...bindings]];
    const mayBeLong = size[0] * size[1] * size[2] * this.work.iterations(size, params);
    return new Promise((resolve, reject) => {
      const onEnd = () => {
        const failure = this.#finish(launch, start, bound);
        if (failure) reject(failure);
        else resolve();
      };
      if (stop.isStopped) runtime.launcher.stop(launch.record);
      if (!runtime.isIdle || Math.max(launch.operations, mayBeLong) > OPERATIONS_TO_LEAVE_THREAD) {
        return runtime.submit(launch.record, stop, onEnd);
      }
      runtime.run(launch.record);
      onEnd();
    });
  }

  lastRun() {
    const { backend, name, driver } = this.#device.info;
    const why = this.context.isPinned ? ', because it is pinned there' : '';
    const reason = `It ran as WebAssembly (${driver})${why}.`;
    return { backend, device: name, reason, bytesCopied: this.#bytesCopied };
  }

  /** Its code is shared, and goes when its program does. */
  release() {}

  /**
   * Whatever may refuse the launch comes before any output is touched.
   * @param {ArrayLike<number>} size
   * @param {Binding[]} bindings
   * @param {ArrayLike<number>} params
   * @returns {Launch}
   */
  #prepare(size, bindings, params) {
    const { context, program } = this;
    const operations = size[0] * size[1] * size[2] * this.work.cost(size, params);
    loadModules(context.isPinned || operations > URGENT_OPERATIONS);
    const facts = factsOf(program, size, bindings, params);
    const code = this.#variants.codeFor(facts, (known) => {
      const [start, compiled] = [performance.now(), compile(this.#variants.words, known)];
      context.record('compile', this.#device, start, 0, this.name);
      return compiled;
    });

    const { runtime } = this.#device;
    const { launcher } = runtime;
    if ((operationsSoFar += operations) > OPERATIONS_FOR_HELPERS) runtime.hire(this.#threads - 1);
    const block = runtime.install(code);
    const allocation = runtime.allocate(launcher.recordBytes(bindings.length, params.length));
    const record = allocation.address;
    /** @type {Launch} */
    const launch = {
      record,
      operations,
      bytesCopied: 0,
      allocations: [allocation],
      downloads: [],
      sources: [],
      results: [],
      held: [],
    };
    launcher.begin(record, block, bindings.length, this.#threads, size[0], size[1], size[2]);
    for (let i = 0; i < params.length; i++)
      launcher[/** @type {'i32'} */ (program.params[i])](record, i, params[i]);
    try {
      this.#bind(launch, bindings, (n, address) =>
        launcher.setView(record, n, address, facts[3 + n]),
      );
    } catch (error) {
      this.#release(launch);
      throw this.#excuse(error);
    }
    return launch;
  }

  /**
   * @param {Launch} launch
   * @param {Binding[]} bindings
   * @param {(n: number, address: number) => void} setView
   */
  #bind(launch, bindings, setView) {
    const device = this.#device;
    /** @param {number} n */
    const spaceOf = (n) => this.program.buffers[n].space;
    this.#makeRoom(bindings);
    bindings.forEach((binding, n) => {
      if (!(binding instanceof WebBuffer))
        return setView(n, this.#stage(launch, binding, spaceOf(n)));
      if (spaceOf(n) !== 'input') return;
      const { contents } = binding;
      if (!contents.block('wasm')) launch.bytesCopied += contents.byteLength;
      setView(n, addressOf(contents.residentOn(device)) + binding.byteOffset);
      launch.sources.push(contents);
      if (bindings.some((other, k) => spaceOf(k) !== 'input' && overlap(binding, other)))
        launch.held.push(contents.hold());
    });
    bindings.forEach((binding, n) => {
      if (!(binding instanceof WebBuffer) || spaceOf(n) === 'input') return;
      const keeps = spaceOf(n) === 'update' || binding.byteLength < binding.contents.byteLength;
      if (keeps) launch.sources.push(binding.contents);
      setView(n, addressOf(binding.overwriteOn(device, keeps)) + binding.byteOffset);
      launch.results.push(binding.contents);
    });
  }

  /** @param {Binding[]} bindings */
  #makeRoom(bindings) {
    const device = this.#device;
    const needed = [];
    let bytes = 0;
    for (let n = 0; n < bindings.length; n++) {
      const binding = bindings[n];
      if (!(binding instanceof WebBuffer)) continue;
      const { contents } = binding;
      needed.push(contents.copies);
      const isCopied = contents.holders > 1 && this.program.buffers[n].space !== 'input';
      if (isCopied || !contents.block('wasm')) bytes += contents.byteLength;
    }
    if (bytes > 0) device.makeRoom(this.context.memoryOn(device), bytes, needed);
  }

  /**
   * Finds room for a typed array, or for an input that the addon holds.
   * @param {Launch} launch
   * @param {Binding} binding
   * @param {string} space
   */
  #stage(launch, binding, space) {
    const device = this.#device;
    const allocation = device.runtime.allocate(binding.byteLength);
    const { address, bytes } = allocation;
    launch.allocations.push(allocation);
    if (space !== 'input' && ArrayBuffer.isView(binding))
      launch.downloads.push({ address, target: binding });
    if (space === 'output') return address;
    if (ArrayBuffer.isView(binding)) device.write(address, binding);
    else binding.read(device.runtime.heap.bytes.subarray(address, address + bytes));
    launch.bytesCopied += bytes;
    return address;
  }

  /**
   * @param {Launch} launch which has ended
   * @param {number} start
   * @param {Binding[]} bindings
   * @returns {unknown} its error, if any
   */
  #finish(launch, start, bindings) {
    const device = this.#device;
    const failure =
      launch.sources.find((source) => source.failure)?.failure ?? this.#failureOf(launch);
    for (const { address, target } of failure ? [] : launch.downloads) {
      device.read(address, target);
      launch.bytesCopied += target.byteLength;
    }
    for (const contents of launch.results) contents.failure = failure;
    this.#release(launch);
    this.#bytesCopied = launch.bytesCopied;
    if (this.context.events) {
      const bytes = bindings.reduce((sum, { byteLength }) => sum + byteLength, 0);
      this.context.record('kernel', device, start, bytes, this.name);
    }
    device.watchForIdleness();
    return failure;
  }

  /**
   * js is not held to a memory of 2 GB, so unless it is pinned, running out is only a refusal.
   * @param {unknown} error
   */
  #excuse(error) {
    const { code, message } = /** @type {import('../../core/errors.js').CodedError} */ (error);
    if (this.context.isPinned || code !== 'ERR_OUT_OF_MEMORY') return error;
    return createError('ERR_UNSUPPORTED', message, { cause: error });
  }

  /** @param {Launch} launch */
  #release({ held, allocations }) {
    for (const contents of held) contents.release();
    for (const allocation of allocations) this.#device.runtime.free(allocation);
  }

  /** @param {Launch} launch */
  #failureOf({ record }) {
    const { launcher } = this.#device.runtime;
    const status = STATUSES[launcher.status(record)];
    if (status === 'ok') return null;
    if (status === 'kernel')
      return faultError([launcher.faultCode(record), launcher.faultDetail(record)]);
    if (status === 'cancelled') return stoppedError();
    if (status === 'memory')
      return createError('ERR_OUT_OF_MEMORY', "WebAssembly's memory is full");
    return createError('ERR_DEVICE', 'The engine failed to run a WebAssembly module');
  }
}
