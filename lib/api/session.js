// Where one GPU's kernels may run, and the memory that they hold there.

import { describe, oneOf, textOf } from '../core/describe.js';
import { createError } from '../core/errors.js';
import { platform } from '../core/platform.js';
import { LARGE_BYTES, Pool, Shelf } from '../core/storage.js';
import { WeakList } from '../core/weak-list.js';
import { JS_DEVICE } from '../engines/js/index.js';
import { CallQueue } from './async/queue.js';

/** @typedef {import('../engines/engine.js').Context} Context */
/** @typedef {import('../core/shape.js').Shape} Shape */

/**
 * @typedef {object} SessionOptions
 * @property {string} mode as it was given, or empty
 * @property {unknown} [device]
 * @property {unknown} [cpuThreads]
 * @property {unknown} [memoryLimit]
 */

/**
 * The modes that mean another: gpu.js's names for backends that automatic placement stands in for.
 * @type {Record<string, string>}
 */
const SYNONYMS = { headlessgl: 'gpu', webasm: 'gpu', async: 'gpu', webgl: 'webgl2' };
/** The modes that work everywhere. Any other is the name of a backend. */
const PORTABLE_MODES = ['gpu', 'cpu', 'dev', 'js'];

/** The engine's devices, with JavaScript standing for the CPU where nothing better does. */
export function listDevices() {
  const devices = platform.engine.devices();
  return devices.some(({ type }) => type === 'cpu') ? devices : [{ ...JS_DEVICE }, ...devices];
}

export class Session {
  /** @type {Context | null | undefined} undefined until something needs it */
  #context;
  /** @type {import('../engines/engine.js').ContextOptions} */
  #options;
  /** @type {CallQueue | undefined} */
  #queue;
  /** @type {import('../engines/engine.js').ProfileEvent[] | null} calls on js, while a profile runs */
  events = null;
  /** @type {WeakList<import('./kernel.js').Kernel>} */
  kernels = new WeakList(this);
  /** @type {WeakList<{ destroy(): unknown }>} */
  pipelines = new WeakList(this);
  /** @type {import('../core/event-loop.js').Turn | null} the one in which its GPU was told to be destroyed */
  lastTurn = null;
  #closed = false;
  /** Why there is no context. */
  whyJs = '';

  /** @param {SessionOptions} options */
  constructor({ mode: given, device, cpuThreads, memoryLimit }) {
    const mode = Object.hasOwn(SYNONYMS, given) ? SYNONYMS[given] : given || 'gpu';
    /** 'gpu' for automatic placement, 'cpu', 'dev', 'js' or a backend's name. */
    this.mode = mode;
    const onlyCpu = ['cpu', 'dev', 'js', 'simd', 'wasm'].includes(mode);
    const wanted = checkDevice(device ?? (onlyCpu ? undefined : platform.defaultDevice?.()));
    this.#options = {
      backend: mode === 'gpu' ? undefined : mode,
      device: wanted,
      cpuThreads: checkAmount(cpuThreads, 'cpuThreads'),
      memoryLimit: checkAmount(memoryLimit, 'memoryLimit'),
    };
    /** Whether kernels compute and return as on gpu.js's cpu backend. */
    this.cpuMode = mode === 'cpu' || mode === 'dev';
    // Spares look live to the engine, so a tight limit gets none.
    this.pool = new Pool((this.#options.memoryLimit ?? Infinity) / 4096);
    /** @type {'automatic' | 'pinned' | 'js'} */
    this.placement = this.#choosePlacement(mode, wanted);
    const namesGpu = given === 'gpu' || given === 'headlessgl';
    this.asksForGpu = namesGpu || (this.#context?.device?.type ?? 'cpu') !== 'cpu';
  }

  /**
   * @param {string} mode
   * @param {string | RegExp | undefined} device
   */
  #choosePlacement(mode, device) {
    if (mode === 'js' || mode === 'dev') {
      if (device === undefined || device === 'cpu' || device === 'js') {
        return this.#keepToJs(`mode '${mode}' pins it`);
      }
      throw createError('ERR_NO_DEVICE', `Mode '${mode}' runs on the CPU, not on ${device}`);
    }
    const automatic = mode === 'gpu' || mode === 'cpu';
    if (automatic && device === undefined) return 'automatic';
    if (automatic && device === 'js') return this.#keepToJs("device 'js' pins it");
    if (!automatic && !platform.backends.includes(mode)) {
      const here = oneOf([...PORTABLE_MODES, ...platform.backends]);
      throw createError('ERR_NO_BACKEND', `Mode '${mode}' is not supported here: use ${here}`);
    }
    try {
      this.#context = platform.engine.createContext(this.#options);
      return 'pinned';
    } catch (error) {
      // JavaScript stands for the CPU where nothing better does.
      if (automatic && device === 'cpu')
        return this.#keepToJs(/** @type {Error} */ (error).message);
      throw error;
    }
  }

  /**
   * @param {string} why
   * @returns {'js'}
   */
  #keepToJs(why) {
    this.#context = null;
    this.whyJs = why;
    return 'js';
  }

  /**
   * Whether js may take over from an engine that threw. Native code also reaches its limits before
   * js does; one that holds on js too is thrown again there.
   * @param {unknown} error
   * @returns {error is Error}
   */
  mayFallBack(error) {
    return this.placement !== 'pinned' && (isRefusal(error) || Object(error).code === 'ERR_LIMIT');
  }

  get destroyed() {
    return this.#closed || this.lastTurn?.isOver === true;
  }

  get holdsContext() {
    return Boolean(this.#context);
  }

  /** The engine's context, made on first use. Null where everything must run on js. */
  context() {
    if (this.#context !== undefined) return this.#context;
    try {
      this.#context = platform.engine.createContext(this.#options);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      this.#keepToJs(error.message);
    }
    if (this.events) this.#context?.startProfile();
    return this.#context ?? null;
  }

  /**
   * The engine's where there is one, since a `WeakRef` frees nothing within a synchronous loop.
   * @template {object} T
   * @param {T} target
   * @returns {import('../engines/engine.js').Weak<T>}
   */
  weakRef(target) {
    return this.context()?.weakRef?.(target) ?? new WeakRef(target);
  }

  /**
   * A source of storage for data that the engine may work on.
   * @param {Shape} shape
   */
  shelf(shape) {
    const device = this.#context?.device;
    const resident = shape.byteLength >= LARGE_BYTES || (device && device.type !== 'cpu');
    return new Shelf(this.pool, shape, resident ? this.context() : null);
  }

  /**
   * Storage with a copy of some data.
   * @param {import('../engines/engine.js').Binding} data
   * @param {Shape} shape
   */
  store(data, shape) {
    const storage = this.shelf(shape).take();
    storage.copyFrom(data);
    return storage;
  }

  /** @returns {import('../engines/engine.js').MemoryFigures} */
  memory() {
    this.pool.empty();
    const limit = this.#options.memoryLimit ?? Infinity;
    const native = this.context()?.memory() ?? { live: 0, pooled: 0, peak: 0, limit };
    const { live, peak } = this.pool.tally;
    return { ...native, live: native.live + live, peak: native.peak + peak };
  }

  startProfile() {
    this.events = [];
    this.#context?.startProfile();
  }

  stopProfile() {
    const events = [...(this.events ?? []), ...(this.#context?.stopProfile() ?? [])];
    this.events = null;
    return events.sort((a, b) => a.start - b.start);
  }

  /** Its async calls. */
  get queue() {
    return (this.#queue ??= new CallQueue(this, this.#options.memoryLimit ?? Infinity));
  }

  close() {
    this.#closed = true;
    this.pool.close();
    this.#context?.destroy();
    this.placement = this.#keepToJs('its GPU has been destroyed');
  }
}

/**
 * Whether the engine has declined work that js can do instead.
 * @param {unknown} error
 * @returns {error is Error}
 */
function isRefusal(error) {
  const code = /** @type {{ code?: string } | null} */ (error)?.code;
  return code === 'ERR_NO_BACKEND' || code === 'ERR_UNSUPPORTED';
}

/** @param {unknown} device */
function checkDevice(device) {
  if (typeof device === 'object' && device && 'id' in device) return textOf(device.id);
  if (device === undefined || typeof device === 'string' || device instanceof RegExp) return device;
  throw createError(
    'ERR_SETTING',
    "device must be 'cpu', 'gpu', 'integrated', 'discrete', an id from GPU.devices() or a RegExp, " +
      `not ${describe(device)}`,
  );
}

/**
 * @param {unknown} value
 * @param {string} name
 */
function checkAmount(value, name) {
  if (value == null || value === Infinity) return undefined;
  if (typeof value === 'number' && value >= 1) return Math.floor(value);
  const code = typeof value === 'number' ? 'ERR_SIZE' : 'ERR_SETTING';
  throw createError(code, `${name} must be a number of at least 1, not ${describe(value)}`);
}
