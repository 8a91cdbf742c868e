// A kernel's state, and the general path of a call. Users hold the callable from callable.js.

import { BoundedCache } from '../core/cache.js';
import { createError } from '../core/errors.js';
import { inspect } from '../core/platform.js';
import { checkLength, checkSize, product } from '../core/shape.js';
import { parse } from '../frontend/index.js';
import { checkKeys } from './arguments/declared.js';
import { fitCanvas, pixelsOf } from './arguments/pictures.js';
import { takeSignal } from './async/signal.js';
import { arithmeticOf, holdsLargeIntegers } from './call/arithmetic.js';
import { Build } from './call/build.js';
import { Call } from './call/call.js';
import { holdsFloat32, ownOutputError } from './call/results.js';
import { seedOf } from './call/seed.js';
import { DEFAULTS, SETTINGS, SETTING_NAMES, checkSetting } from './settings.js';

/** @typedef {import('./fastpath/entry.js').Link} Link */
/** @typedef {import('./settings.js').Settings} Settings */

/**
 * @typedef {object} Grid
 * @property {number[]} output
 * @property {number[]} threads the output's size too, unless the kernel scatters
 * @property {boolean} scatter
 * @property {boolean} [asFloat32] whether the result is float32, in place of the type that it would have
 * @property {number[]} [kept] the results of loops that it stores too, for a gradient
 * @property {boolean} [servesAnySize] whether its code will be given other sizes too
 */

const CALLS_KEPT = 256;
const ENTRIES_TRIED = 8;
/** Were each miss to push an entry out, more kinds of call than that in turn would always miss. */
const MISSES_PER_EVICTION = 31;

export class Kernel {
  /** @type {Settings} */
  settings = Object.create(DEFAULTS);
  /** @type {Record<string, unknown>} gpu.js's settings that have no effect here */
  ignored = {};
  /** @type {import('./texture.js').Texture[]} what a mutable pipeline returns from every call */
  handles = [];
  /**
   * @type {{ shape: import('../core/shape.js').Shape, flat: import('../engines/engine.js').NumberArray,
   *   nested: import('../core/shape.js').Nested }[]} likewise in cpu mode
   */
  keptArrays = [];
  /** @type {Call | null} */
  lastCall = null;
  /** @type {Call | null} the latest to be prepared, whether or not it ran */
  lastPrepared = null;
  /** @type {unknown} the last call's result, if it was asked to keep that */
  kept = undefined;
  /** @type {string | null} */
  fallbackReason = null;

  /** @type {Link} */
  #general = {
    enter: (...args) => this.call(args, undefined),
    enterInto: (target, ...args) => this.call(args, target ?? null),
    next: null,
  };
  /** The first of the entries that a call tries. */
  entry = this.#general;

  /** @type {Build | null} */
  #build = null;
  /** @type {BoundedCache<Call>} */
  #calls = new BoundedCache(CALLS_KEPT);
  /** @type {{ grid: Grid, key: string } | null} */
  #layout = null;
  /** @type {Record<string, unknown[] | null>} the settings that are lists, which users can edit */
  #asSet = {};
  #misses = 0;
  #seedsDrawn = 0;
  #destroyed = false;
  /** Whether it has been given what float32 cannot hold. */
  #needsDoubles = false;
  /** Async calls whose results have yet to reach their callers. */
  #undelivered = 0;
  /** Whether an async call has ever begun before another had ended. */
  #hasOverlapped = false;
  #lastWasAsync = false;

  /**
   * @param {string | Function} source
   * @param {Record<string, unknown>} settings
   * @param {import('./gpu.js').BaseGPU} gpu
   */
  constructor(source, settings, gpu) {
    this.settings.functions = [];
    this.original = source;
    this.source = String(source);
    this.gpu = gpu;
    this.session = gpu.session;
    for (const name of SETTING_NAMES) {
      if (settings[name] !== undefined) this.configure(name, settings[name]);
    }
  }

  get built() {
    return this.#build !== null;
  }

  get lastRun() {
    return this.lastCall?.lastRun() ?? null;
  }

  /**
   * @param {keyof Settings} name
   * @param {unknown} given
   */
  configure(name, given) {
    const { settings } = this;
    const value = checkSetting(name, given);
    if (name === 'argumentTypes')
      checkKeys(/** @type {Settings['argumentTypes']} */ (value), this.source);
    if (name === 'randomSeed') this.#seedsDrawn = 0;
    if (isSame(value, settings[name]) && isSame(value, this.#asSet[name] ?? settings[name])) return;
    if (
      name === 'output' &&
      this.lastPrepared &&
      !settings.dynamicOutput &&
      !this.session.cpuMode
    ) {
      throw createError(
        'ERR_OUTPUT',
        'Resizing a kernel with dynamicOutput: false is not possible',
      );
    }
    const arithmetic = arithmeticOf(settings, this.session);
    /** @type {Record<string, unknown>} */ (settings)[name] = value;
    this.#asSet[name] = Array.isArray(value) ? [...value] : null;
    this.#layout = null;
    this.dropEntries();
    if (SETTINGS[name].compiled) this.lastPrepared = null;
    if (SETTINGS[name].compiled || arithmetic !== arithmeticOf(settings, this.session)) {
      this.#dropBuild();
    }
    if (name === 'output' && this.built && !settings.pipeline) fitCanvas(settings);
  }

  /** Sends the next call down the general path. */
  dropEntries() {
    this.entry = this.#general;
  }

  /**
   * Holds a result until the next call, which must take the general path to let go of it.
   * @param {unknown} result
   */
  keep(result) {
    this.kept = result;
    this.dropEntries();
  }

  #dropBuild() {
    if (this.#build === null) return;
    this.#build.release();
    this.#build = null;
    this.#calls = new BoundedCache(CALLS_KEPT);
  }

  /** Captures the functions and constants, unless that has been done. */
  currentBuild() {
    // gpu.js's cpu kernels hold nothing to destroy, and programs go on calling them.
    if ((this.#destroyed || this.session.destroyed) && !this.session.cpuMode) {
      throw createError('ERR_DESTROYED', 'This kernel has been destroyed');
    }
    this.#dropIfOutdated();
    return (this.#build ??= this.#newBuild());
  }

  #dropIfOutdated() {
    if (!this.settings.scope || !this.#build?.parameters.scope.isOutdated()) return;
    this.dropEntries();
    this.#dropBuild();
  }

  #newBuild() {
    return Build.create(parse(this.source), this.settings, this.session, this.#needsDoubles);
  }

  /** Computes in doubles from now on. */
  #widen() {
    const wide = this.currentBuild().inDouble().hold();
    this.dropEntries();
    this.#dropBuild();
    this.#build = wide;
    this.#needsDoubles = true;
  }

  /**
   * Lends the build, without fixing the settings and constants of a kernel that has none yet.
   * @template Result
   * @param {(build: Build) => Result} use
   */
  withBuild(use) {
    this.#dropIfOutdated();
    if (this.#build) return use(this.#build);
    const build = this.#newBuild();
    try {
      return use(build);
    } finally {
      build.release();
    }
  }

  /** The sizes in force, checked. */
  grid() {
    return this.#currentLayout().grid;
  }

  #currentLayout() {
    if (this.#layout) return this.#layout;
    const grid = checkGrid(this.settings);
    const { pipeline, immutable } = this.settings;
    const key = `${grid.output} ${grid.scatter && grid.threads} ${pipeline} ${immutable}`;
    return { grid, key };
  }

  /**
   * The kernel, compiled for arguments of some forms.
   * @param {import('./arguments/values.js').ArgumentForm[]} forms
   */
  prepare(forms, asFloat32 = false) {
    const build = this.currentBuild();
    const layout = this.#currentLayout();
    let key = asFloat32 ? `float32 ${layout.key}` : layout.key;
    for (const form of forms) key += ` ${form.key}`;
    const grid = asFloat32 ? { ...layout.grid, asFloat32 } : layout.grid;
    this.lastPrepared = this.#calls.get(key, () => new Call(this, build, forms, grid));
    this.#layout = layout;
    return this.lastPrepared;
  }

  /**
   * Reads a call's arguments, and compiles for them in the arithmetic that they need.
   * @param {unknown[]} args
   * @param {unknown} [target] `into`'s
   * @returns {{ call: Call, values: import('./arguments/values.js').Value[] }}
   */
  open(args, target) {
    const build = this.currentBuild();
    const values = build.parameters.read(args);
    if (build.arithmetic !== 'fitting' || !values.some(({ isWide }) => isWide)) {
      const forms = values.map(({ form }) => form);
      const call = this.prepare(forms);
      if (!call.roundsConstant && !call.rounded.some((i) => holdsLargeIntegers(values[i].data))) {
        const asFloat32 = call.mayStoreFloat32 && holdsFloat32(target);
        return { call: asFloat32 ? this.prepare(forms, true) : call, values };
      }
    }
    this.#widen();
    return this.open(args, target);
  }

  /**
   * Runs a call, whatever its arguments.
   * @param {unknown[]} args
   * @param {unknown} target `into`'s, or undefined
   * @returns {unknown}
   */
  call(args, target) {
    this.kept = undefined;
    if (this.settings.asyncMode) return this.callAsync(args, target);
    this.#spareResult(false);
    return this.runOnce(args, target, null);
  }

  /**
   * @param {unknown[]} args
   * @param {unknown} target
   */
  async callAsync(args, target) {
    this.kept = undefined;
    const signal = takeSignal(args, this.currentBuild().parsed.parameters.length);
    signal?.throwIfAborted();
    if (!this.#reusesResult) return this.runOnce(args, target, { signal });
    this.#spareResult(true);
    this.dropEntries();
    this.#undelivered++;
    try {
      return await this.runOnce(args, target, { signal });
    } finally {
      this.#undelivered--;
    }
  }

  get #reusesResult() {
    return this.settings.pipeline && !this.settings.immutable;
  }

  /**
   * Keeps a call from overwriting the result of an async one that overlaps it. Once calls have
   * overlapped, there is no telling when a caller is done with a result.
   * @param {boolean} isAsync
   */
  #spareResult(isAsync) {
    this.#hasOverlapped ||= this.#undelivered > 0;
    if (this.#hasOverlapped && this.#lastWasAsync && this.#reusesResult) {
      this.handles = [];
      this.keptArrays = [];
    }
    this.#lastWasAsync = isAsync;
  }

  /**
   * @param {unknown[]} args
   * @param {unknown} target
   * @param {{ signal?: AbortSignal } | null} async
   * @returns {unknown}
   */
  runOnce(args, target, async) {
    if (this.keptArrays.some(({ nested }) => args.includes(nested))) throw ownOutputError('arrays');
    const { call, values } = this.open(args, target);
    const data = values.map((value) => value.data);
    const bytesCopied = values.reduce((sum, value) => sum + value.bytesCopied, 0);
    if (async) return call.enqueue(data, target, bytesCopied, async.signal);
    const result = call.run(data, target, bytesCopied);
    // An entry would not notice that the GPU had been destroyed.
    if (!this.session.lastTurn && call.warm(target !== undefined)) this.#link(call);
    return result;
  }

  /** @param {Call} call to be tried first from now on */
  #link(call) {
    /** @type {Link[]} */
    const chain = [call];
    for (let link = this.entry; link.next; link = link.next) {
      if (link !== call) chain.push(link);
    }
    if (chain.length > ENTRIES_TRIED) {
      if (++this.#misses % MISSES_PER_EVICTION > 0) return;
      chain.pop();
    }
    chain.forEach((link, i) => (link.next = chain[i + 1] ?? this.#general));
    this.entry = call;
  }

  /** 32 bits for one call's `Math.random`. */
  nextSeed() {
    return seedOf(this.settings.randomSeed, this.#seedsDrawn++);
  }

  /**
   * Compiles for these arguments without running.
   * @param {unknown[]} args
   */
  build(...args) {
    this.open(args);
    fitCanvas(this.settings);
  }

  /**
   * The last frame as RGBA bytes, with the highest y first.
   * @param {boolean} [flip] puts y = 0 first
   */
  getPixels(flip) {
    const read = () => {
      const [frame] = this.handles;
      if (frame?.storage && frame.shape.kind.normalized) return pixelsOf(frame, flip);
      const missing = this.settings.graphical
        ? 'has not been called yet, or its call failed'
        : 'is not graphical';
      throw createError('ERR_OUTPUT', `There are no pixels to get: the kernel ${missing}`);
    };
    return this.settings.asyncMode ? new Promise((resolve) => resolve(read())) : read();
  }

  destroy() {
    this.#destroyed = true;
    this.dropEntries();
    this.#dropBuild();
    this.lastPrepared = null;
    this.kept = undefined;
    for (const texture of this.handles.splice(0)) texture.delete();
    this.session.kernels.remove(this);
  }

  [inspect]() {
    const { output, pipeline, immutable } = this.settings;
    return { output, pipeline, immutable, source: this.source, lastRun: this.lastRun };
  }
}

/**
 * @param {Settings} settings
 * @returns {Grid}
 */
export function checkGrid({ output: given, threads: givenThreads, graphical, subKernels }) {
  if (given === null) {
    throw createError(
      'ERR_OUTPUT',
      'The kernel has no output size: give it { output: [x] }, or call setOutput([x])',
    );
  }
  const output = checkSize(given, 'output');
  if (graphical && output.length !== 2) {
    throw createError('ERR_OUTPUT', 'Output must have 2 dimensions on graphical mode');
  }
  if (graphical && subKernels?.length) {
    throw createError('ERR_SETTING', 'A kernel map cannot be graphical');
  }
  checkLength(product(output), `An output of ${output.join(' x ')}`);
  if (givenThreads === null) return { output, threads: output, scatter: false };
  const threads = checkSize(givenThreads, 'threads');
  checkLength(product(threads), `A launch of ${threads.join(' x ')} threads`);
  return { output, threads, scatter: true };
}

/**
 * Whether a setting is unchanged. An object may have been edited since it was given.
 * @param {unknown} a
 * @param {unknown} b
 */
function isSame(a, b) {
  if (!Array.isArray(a) || !Array.isArray(b))
    return a === b && (a === null || typeof a !== 'object');
  return a !== b && a.length === b.length && a.every((item, i) => item === b[i]);
}
