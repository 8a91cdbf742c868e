// A loaded model, with the calls that onnxruntime's users know.

import { checkSignal } from '../api/async/signal.js';
import { checkSettingsObject } from '../api/settings.js';
import { createError } from '../core/errors.js';
import { runInSlices } from '../core/event-loop.js';
import { dispose } from '../core/platform.js';
import { GPU } from '../index.js';
import { countOf } from '../ops/strided/view.js';
import { checkMemory } from './budget.js';
import { readFeeds, readFetches } from './feeds.js';
import { NeedsValues } from './lower.js';
import { LayerProfile } from './profile.js';
import { Programs, Route } from './programs.js';
import { loadModel } from './source.js';
import { TYPES, Tensor } from './tensor.js';

/** @typedef {import('./feeds.js').Feed} Feed */
/** @typedef {import('./model.js').Model} Model */

/** @param {import('./model.js').Port[]} ports */
const metadataOf = (ports) => ports.map((port) => ({ ...port, shape: [...(port.shape ?? [])] }));

/** Programs written for onnxruntime put settings here, none of which has an effect. */
export const env = { logLevel: 'warning', versions: {}, wasm: {}, webgl: {}, webgpu: {} };

export class InferenceSession {
  /** @type {Model | null} null once released */
  #model;
  #gpu;
  #programs;
  #isDisposed = false;
  /** @type {Feed[] | null} */
  #lastFeeds = null;
  /** @type {Set<Promise<unknown>>} */
  #running = new Set();

  /**
   * @param {unknown} source a path, a file URL or bytes
   * @param {unknown} [options] a GPU's
   */
  static async create(source, options) {
    // A model's kernels count on reading 0 past the end.
    const settings = { ...gpuSettingsIn(options), checkBounds: false };
    const model = await loadModel(source, Object(options).externalData);
    const session = new InferenceSession(model, new GPU(settings));
    try {
      await runInSlices(session.#prepare());
    } catch (error) {
      session[dispose]();
      throw error;
    }
    return session;
  }

  /**
   * @param {Model} model
   * @param {GPU} gpu
   */
  constructor(model, gpu) {
    if (!(gpu instanceof GPU)) {
      throw createError('ERR_ARGUMENT', 'Make a session with await InferenceSession.create(...)');
    }
    this.#model = model;
    this.#gpu = gpu;
    this.#programs = new Programs(model, gpu);
    this.inputNames = model.inputs.map(({ name }) => name);
    this.outputNames = model.outputs.map(({ name }) => name);
    this.inputMetadata = metadataOf(model.inputs);
    this.outputMetadata = metadataOf(model.outputs);
  }

  /**
   * Runs off this thread, on the inputs as they are now.
   * @param {unknown} tensors by name
   * @param {unknown} [fetches] the names of the outputs to give; all by default
   * @param {unknown} [options] may stand in place of `fetches`. Only its `signal` has an effect.
   * @returns {Promise<Record<string, Tensor>>}
   */
  async run(tensors, fetches, options) {
    const model = this.#alive();
    const signal = signalIn(options ?? fetches, options == null && this.outputNames);
    signal?.throwIfAborted();
    const feeds = readFeeds(model, tensors);
    const names = readFetches(model, fetches);
    const running = this.#play(new Route(feeds), signal);
    this.#lastFeeds = feeds;
    this.#running.add(running);
    const outputs = await running.finally(() => this.#running.delete(running));
    const all = model.outputs.map(({ name }) => name);
    return Object.fromEntries(names.map((name) => [name, outputs[all.indexOf(name)]]));
  }

  /**
   * Runs once, waiting for each layer, and tells where the time went.
   * @param {unknown} [tensors] by default the last run's, or else zeros
   */
  async profile(tensors) {
    while (this.#running.size > 0) await Promise.allSettled(this.#running);
    const model = this.#alive();
    const feeds =
      (tensors === undefined && this.#lastFeeds) || readFeeds(model, tensors ?? zerosFor(model));
    const route = new Route(feeds);
    const profiles = [];
    for (let isDone = false; !isDone;) {
      const program = this.#programs.next(route);
      // The first run compiles, and moves the weights.
      const results = program.plan.lastRun && program.isLast ? [] : program.runNow(route.feeds);
      route.pass(program, results);
      isDone = program.isLast;
    }
    for (const { program, feeds: own } of route.parts) {
      // A very long route has lost its first parts.
      if (!this.#programs.has(program)) continue;
      const profile = program.plan.profile(...program.argumentsFor(own));
      profiles.push({ profile, layers: program.layers });
    }
    return new LayerProfile(profiles);
  }

  /** Bytes of buffer memory, as `gpu.memory()` gives them. */
  memory() {
    return this.#gpu.memory();
  }

  /** Frees everything, once the runs in flight are over. */
  async release() {
    this.#model = null;
    await Promise.allSettled(this.#running);
    this[dispose]();
  }

  [dispose]() {
    this.#model = this.#lastFeeds = null;
    this.#isDisposed = true;
    this.#programs.destroy();
    this.#gpu[dispose]();
  }

  /** Makes the plan now, if the model leaves nothing for a run to decide. */
  *#prepare() {
    const model = this.#alive();
    const isFixed = model.inputs.every(({ shape }) => shape?.every(Number.isInteger));
    if (!isFixed) return;
    const feeds = model.inputs.map(({ name, type, shape = [] }) => {
      return { name, type, dims: shape.map(Number) };
    });
    try {
      yield* this.#programs.prepare(feeds);
    } catch (error) {
      if (!(error instanceof NeedsValues)) throw error;
    }
  }

  /**
   * @param {Route} route
   * @param {AbortSignal} [signal]
   */
  async #play(route, signal) {
    for (;;) {
      const program = this.#programs.next(route);
      if (!program.isLast) route.keepInputs();
      const results = await program.run(route.feeds, signal);
      if (program.isLast) return program.tensorsOf(results);
      if (this.#isDisposed) this.#alive();
      route.pass(program, results);
    }
  }

  #alive() {
    if (this.#model) return this.#model;
    throw createError('ERR_DESTROYED', 'This session has been released');
  }
}

/**
 * Inputs of the declared shapes, with 1 for each length that is left open.
 * @param {Model} model
 */
function zerosFor({ inputs }) {
  let bytes = 0;
  const entries = inputs.map(({ name, type, shape = [] }) => {
    const dims = shape.map((length) => (typeof length === 'string' ? 1 : length));
    const Type = TYPES[type].Array;
    checkMemory((bytes += countOf(dims) * Type.BYTES_PER_ELEMENT), "The model's inputs");
    return [name, new Tensor(type, new Type(countOf(dims)), dims)];
  });
  return Object.fromEntries(entries);
}

/**
 * @param {unknown} options a run's, or its fetches
 * @param {string[] | false} outputNames where they may be the fetches
 */
function signalIn(options, outputNames) {
  const { signal } = Object(options);
  const isFetch = outputNames && outputNames.includes('signal') && !Object(signal).addEventListener;
  return isFetch ? undefined : checkSignal(signal);
}

/** onnxruntime's options, which programs written for it pass, and which are not a GPU's. */
const RUNTIME_OPTIONS = (
  'enableCpuMemArena enableGraphCapture enableMemPattern enableProfiling executionMode ' +
  'executionProviders externalData extra freeDimensionOverrides graphOptimizationLevel ' +
  'interOpNumThreads intraOpNumThreads logId logSeverityLevel logVerbosityLevel ' +
  'optimizedModelFilePath preferredOutputLocation profileFilePrefix'
).split(' ');

/** @param {unknown} options */
function gpuSettingsIn(options) {
  const given = Object.entries(checkSettingsObject(options, 'A session'));
  return Object.fromEntries(given.filter(([name]) => !RUNTIME_OPTIONS.includes(name)));
}
