import { describe, textOf } from '../core/describe.js';
import { ARRAY_TYPES, allocate, isBuffer, isNumberArray } from '../core/elements.js';
import { createError } from '../core/errors.js';
import { thisTurn } from '../core/event-loop.js';
import { dispose } from '../core/platform.js';
import { checkLength, checkSize, product, shapeOf } from '../core/shape.js';
import { Vocabulary } from '../core/spelling.js';
import { readValue, slotOf } from './arguments/values.js';
import { arithmeticOf } from './call/arithmetic.js';
import { describeFunction, subKernelsOf } from './call/functions.js';
import { toCallable } from './callable.js';
import { compileFunction } from './compile/function.js';
import { Input } from './input.js';
import { Kernel } from './kernel.js';
import { createPipeline } from './plan/pipeline.js';
import { Profile } from './profile.js';
import { Session, listDevices } from './session.js';
import { KERNEL_SETTINGS, checkFunction, checkSetting, checkSettingsObject } from './settings.js';
import { Texture } from './texture.js';

/** @typedef {import('./callable.js').Callable} Callable */

/** Kernel settings that a GPU may give a default for. */
const INHERITED = /** @type {const} */ (['precision', 'outputType', 'checkBounds', 'reproducible']);

export const GPU_SETTINGS = new Vocabulary('a GPU', [
  ...INHERITED,
  ...'mode device cpuThreads memoryLimit functions'.split(' '),
]);

/** @type {WeakMap<object, BaseGPU>} by the context, which their kernels and textures keep alive */
const awaitingDestruction = new WeakMap();

/** Makes kernels, and owns the memory that they use. The public `GPU` in lib/compat extends it. */
export class BaseGPU {
  /** The class of its kernels. */
  Kernel = Kernel;
  /** @type {Record<string, unknown>} */
  defaults = {};

  /** Every device that kernels can run on. Starts the drivers. */
  static devices() {
    return listDevices();
  }

  get kernels() {
    return this.session.destroyed ? [] : this.session.kernels.all();
  }

  get pipelines() {
    return this.session.pipelines.all();
  }

  /** @param {unknown} [options] */
  constructor(options) {
    const settings = checkSettingsObject(options, 'A GPU');
    GPU_SETTINGS.check(settings);
    const { device, cpuThreads, memoryLimit } = settings;
    const mode = textOf(settings.mode || '');
    this.mode = mode || 'gpu';
    this.session = new Session({ mode, device, cpuThreads, memoryLimit });
    this.functions = /** @type {unknown[]} */ (checkSetting('functions', settings.functions ?? []));
    for (const name of INHERITED) this.defaults[name] = checkSetting(name, settings[name]);
    this.defaults.asyncMode = this.mode === 'async' || this.mode === 'webgpu';
  }

  /**
   * @param {unknown} source a function or its text
   * @param {unknown} [options]
   * @returns {Callable}
   */
  createKernel(source, options) {
    this.checkAlive();
    const given = checkSettingsObject(options, 'A kernel');
    KERNEL_SETTINGS.check(given);
    if (typeof source !== 'function' && typeof source !== 'string') {
      const message = `A kernel's source must be a function or its text, not ${describe(source)}`;
      throw createError('ERR_ARGUMENT', message);
    }
    const settings = Object.assign({}, this.defaults, given);
    settings.asyncMode ||= this.defaults.asyncMode;
    settings.functions ??= this.functions;
    const kernel = new this.Kernel(source, settings, this);
    this.session.kernels.add(kernel);
    return toCallable(kernel);
  }

  /**
   * @param {unknown} map functions whose results are returned too, as an object or an array
   * @param {unknown} source
   * @param {unknown} [options]
   */
  createKernelMap(map, source, options) {
    const settings = checkSettingsObject(options, 'A kernel');
    return this.createKernel(source, { ...settings, subKernels: subKernelsOf(map) });
  }

  /**
   * @param {unknown} fn an ordinary function
   * @param {unknown} [options]
   */
  compile(fn, options) {
    this.checkAlive();
    return compileFunction(fn, options, this);
  }

  /**
   * Records the kernel calls that `source` makes, to be run as one plan.
   * @param {unknown} source
   * @param {unknown} [options]
   */
  createPipeline(source, options) {
    this.checkAlive();
    return createPipeline(this, source, checkSettingsObject(options, 'A pipeline'));
  }

  /**
   * Lets the kernels made from now on call a function.
   * @param {unknown} source
   * @param {unknown} [settings]
   */
  addFunction(source, settings) {
    describeFunction(source);
    this.functions.push(checkFunction({ source, settings }));
    return this;
  }

  /** @param {unknown} functions */
  setFunctions(functions) {
    this.functions = /** @type {unknown[]} */ (checkSetting('functions', functions ?? []));
    return this;
  }

  /**
   * Copies data into a texture.
   * @param {unknown} data anything that a kernel takes as an array
   * @param {import('./input.js').Size} [size] of flat data
   */
  upload(data, size) {
    this.checkAlive();
    const isFlat = isNumberArray(data) || isBuffer(data);
    const keeping = arithmeticOf({ ...this.defaults, pipeline: true }, this.session);
    const { form, data: flat } = readValue(
      size !== undefined && isFlat ? new Input(data, size) : data,
      slotOf('The data to upload', keeping),
    );
    if (form.shape === null || typeof flat === 'number') {
      throw createError(
        'ERR_ARGUMENT',
        `The data to upload must be an array, not ${describe(data)}`,
      );
    }
    const shape = size === undefined ? form.shape : resized(form.shape, size);
    return new Texture(this.session.store(flat, shape), shape, null);
  }

  /**
   * A typed array of zeros, in memory that the device reaches directly.
   * @param {import('../core/elements.js').ArrayType} Type
   * @param {number} length
   */
  alloc(Type, length) {
    this.checkAlive();
    const Known = Object.values(ARRAY_TYPES).find(({ name }) => name === Type?.name);
    if (!Known) {
      const message = `alloc takes a typed array's class, such as Float32Array, not ${describe(Type)}`;
      throw createError('ERR_ARGUMENT', message);
    }
    if (!Number.isInteger(length) || length < 0) {
      const code = typeof length === 'number' ? 'ERR_SIZE' : 'ERR_ARGUMENT';
      throw createError(code, `alloc's length must be a whole number, not ${describe(length)}`);
    }
    checkLength(length, `A length of ${length}`);
    return this.session.context()?.alloc(Known, length) ?? allocate(Known, length);
  }

  /** Bytes of buffer memory. Small textures on the CPU are ordinary arrays, and are not counted. */
  memory() {
    return this.session.memory();
  }

  /**
   * Runs `action`, and tells where the time went. If it gives a Promise, so does this.
   * @param {() => unknown} action
   * @returns {Profile | Promise<Profile>}
   */
  profile(action) {
    const { session } = this;
    if (typeof action !== 'function') {
      throw createError('ERR_ARGUMENT', `profile takes a function, not ${describe(action)}`);
    }
    if (session.events) throw createError('ERR_UNSUPPORTED', 'This GPU is already being profiled');
    for (const kernel of this.kernels) kernel.dropEntries();
    session.startProfile();
    const start = performance.now();
    /** @param {unknown} result */
    const finish = (result) =>
      new Profile(session.stopProfile(), { result, start, ms: performance.now() - start });
    /** @type {(error: unknown) => never} */
    const fail = (error) => {
      session.stopProfile();
      throw error;
    };
    let result;
    try {
      result = action();
    } catch (error) {
      fail(error);
    }
    return result instanceof Promise ? result.then(finish, fail) : finish(result);
  }

  /** Frees everything, once this turn of the event loop and the async calls in flight are over. */
  destroy() {
    const { session } = this;
    for (const kernel of this.kernels) kernel.dropEntries();
    const { over } = (session.lastTurn ??= thisTurn());
    if (!session.holdsContext && this.pipelines.length === 0) return over;
    // A loop may destroy thousands in one turn, so each waits only while its memory is in reach.
    const owner = session.context() ?? this;
    const reference = session.weakRef(owner);
    awaitingDestruction.set(owner, this);
    return over.then(() => {
      const alive = reference.deref();
      const gpu = alive && awaitingDestruction.get(alive);
      return gpu && gpu.#free();
    });
  }

  async #free() {
    await Promise.allSettled(this.pipelines.map((pipeline) => pipeline.destroy()));
    await this.session.queue.idle();
    this[dispose]();
  }

  /** Frees everything at once, and drops the async calls in flight. */
  [dispose]() {
    this.session.queue.cancel('Its GPU');
    for (const pipeline of this.pipelines) pipeline.destroy();
    for (const kernel of this.session.kernels.all()) kernel.destroy();
    this.session.close();
  }

  checkAlive() {
    if (this.session.destroyed && !this.session.cpuMode) {
      throw createError('ERR_DESTROYED', 'This GPU has been destroyed');
    }
  }
}

/** @type {BaseGPU | undefined} */
let shared;

/**
 * `gpu.compile`, on a GPU with the default settings.
 * @param {unknown} fn
 * @param {unknown} [options]
 */
export function compile(fn, options) {
  return (shared ??= new BaseGPU()).compile(fn, options);
}

/**
 * @param {import('../core/shape.js').Shape} shape
 * @param {import('./input.js').Size} given
 */
function resized({ kind, size: old }, given) {
  const size = checkSize(given, 'size');
  if (product(size) === product(old))
    return shapeOf(kind.element, size, kind.vector, kind.normalized);
  throw createError(
    'ERR_INPUT_SIZE',
    `The data to upload has ${product(old)} cells, which does not match the size ${size.join(' * ')}`,
  );
}
