// One launch, with a hold on everything that it reads and writes.

import { factsOf } from '../wasm/variants.js';
import { WebBuffer } from './buffer.js';
import { Contents, copyWords, wordsOf } from './contents.js';
import { elementBytes } from './device.js';
import { wordsFor } from './shaders.js';

/** @typedef {import('../engine.js').Binding} Binding */

/**
 * @typedef {object} Input
 * @property {number} n its place among the program's buffers
 * @property {Contents} contents
 */

/**
 * @typedef {object} Output
 * @property {number} n
 * @property {Contents} contents new
 * @property {Contents | null} before what an `update` starts from
 * @property {number} cellBytes what each thread writes, unless it is an `update`
 * @property {Binding} target
 */

export class Job {
  /** @type {Input[]} */
  inputs = [];
  /** @type {Output[]} */
  outputs = [];
  /** @type {Contents[]} */
  #held = [];
  /** @type {{ start: number, length: number, row?: number }[]} of each buffer, in elements */
  views = [];
  bytesCopied = 0;
  /** When its code and its inputs were ready. */
  startedAt = 0;

  /**
   * @param {import('./kernel.js').WebKernel} kernel
   * @param {ArrayLike<number>} size
   * @param {Binding[]} bindings
   * @param {ArrayLike<number>} params
   * @param {boolean} mayBorrow whether typed arrays are finished with before the call returns
   */
  constructor(kernel, size, bindings, params, mayBorrow) {
    const { program, work } = kernel;
    this.kernel = kernel;
    this.mayBorrow = mayBorrow;
    this.cells = size[0] * size[1] * size[2];
    this.operationsPerCell = work.cost(size, params);
    this.bytesBound = bindings.reduce((sum, { byteLength }) => sum + byteLength, 0);
    this.size = Array.from(size);
    this.params = Array.from(params);
    this.facts = factsOf(program, size, bindings, params);
    try {
      bindings.forEach((binding, n) => this.#bind(binding, n));
    } catch (error) {
      this.release();
      throw error;
    }
  }

  /**
   * @param {Binding} binding
   * @param {number} n
   */
  #bind(binding, n) {
    const { program, context } = this.kernel;
    const buffer = program.buffers[n];
    const { byteLength } = binding;
    const resident = binding instanceof WebBuffer ? binding : null;
    const view = (this.views[n] = { start: 0, length: this.facts[3 + n] });
    if (buffer.space === 'input') {
      view.start = (resident?.byteOffset ?? 0) / elementBytes(buffer);
      const contents = resident ? this.#keep(resident.contents.hold()) : this.#capture(binding);
      this.inputs.push({ n, contents });
      return;
    }
    const contents = this.#keep(new Contents(resident?.contents.context ?? context, byteLength));
    const before = buffer.space === 'update' ? this.#capture(binding) : null;
    this.outputs.push({ n, contents, before, cellBytes: byteLength / this.cells, target: binding });
  }

  /** @param {Binding} binding */
  #capture(binding) {
    if (binding instanceof WebBuffer) return this.#keep(binding.snapshot());
    const array = /** @type {ArrayBufferView} */ (binding);
    const words = (this.mayBorrow && wordsOf(array)) || copyWords(array);
    return this.#keep(new Contents(this.kernel.context, array.byteLength, words));
  }

  /** @param {Contents} contents */
  #keep(contents) {
    this.#held.push(contents);
    return contents;
  }

  /**
   * @param {import('./shaders.js').Shader} shader
   * @param {number[]} [size]
   * @param {Job['views']} [views]
   */
  wordsFor(shader, size = this.size, views = this.views) {
    return wordsFor(shader, size, views, this.kernel.program.params, this.params);
  }

  /**
   * In the program's order, in which a fused one has inputs and outputs mixed.
   * @returns {(Input & Partial<Output>)[]}
   */
  get bound() {
    return [...this.inputs, ...this.outputs].sort((a, b) => a.n - b.n);
  }

  /** Everything that it reads. */
  get sources() {
    const befores = this.outputs.flatMap(({ before }) => before ?? []);
    return [...this.inputs.map(({ contents }) => contents), ...befores];
  }

  /** The outputs that go to typed arrays. */
  get downloads() {
    return this.outputs.flatMap(({ contents, target }) =>
      ArrayBuffer.isView(target) ? [{ contents, target }] : [],
    );
  }

  /**
   * Memory that the launch needs only while it runs.
   * @param {import('./memory.js').Memory} memory
   * @param {import('./device.js').Format} format
   */
  scratch(memory, format) {
    return this.#keep(new Contents(this.kernel.context, format.bytes)).produce(memory, format);
  }

  /**
   * The blocks to evict so that the launch fits, as `Memory.evictions` gives them.
   * @param {import('./device.js').WebDevice} device
   * @param {import('./device.js').Format[]} written the formats of its outputs and its scratch
   */
  evictions(device, written) {
    const inputs = new Set(this.inputs.map(({ contents }) => contents));
    const absent = [...inputs].filter((contents) => !contents.block(device.info.backend));
    const formats = [...absent.map(({ byteLength }) => device.formatFor(byteLength)), ...written];
    const bytes = formats.reduce((sum, format) => sum + format.bytes, 0);
    const needed = this.sources.map(({ copies }) => copies);
    return this.kernel.context.memoryOn(device).evictions(bytes, needed);
  }

  /**
   * @param {Contents} contents
   * @param {import('./device.js').WebDevice} device
   */
  bring(contents, device) {
    if (!contents.block(device.info.backend)) this.bytesCopied += contents.byteLength;
    return contents.residentOn(device);
  }

  /** @param {boolean} isPending */
  setPending(isPending) {
    for (const { contents } of this.outputs) contents.isPending = isPending;
  }

  /** @param {unknown} error for whoever reads its outputs */
  fail(error) {
    this.setPending(false);
    for (const { contents } of this.outputs) contents.failure = error;
  }

  /** Gives the resident outputs their new contents. */
  commit() {
    for (const { contents, target } of this.outputs) {
      if (target instanceof WebBuffer) target.replace(contents.hold());
    }
  }

  release() {
    for (const contents of this.#held.splice(0)) contents.release();
  }
}
