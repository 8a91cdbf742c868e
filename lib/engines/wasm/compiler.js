// Calls the compiler's module: src/bindings/wasm/compiler.h.

import { STATUSES } from '../../core/enums.js';
import { createError } from '../../core/errors.js';
import { platform } from '../../core/platform.js';
import { bytesOf } from '../browser/contents.js';
import { loadCompiler, wasmFeatures } from './modules.js';

/**
 * @typedef {object} Exports
 * @property {WebAssembly.Memory} memory
 * @property {() => void} _initialize
 * @property {(bytes: number) => number} allocate
 * @property {(block: number) => void} release
 * @property {(words: number, count: number, facts: number, request: number) => void} compileShaders
 * @property {(numbers: number, length: number, kernels: number, count: number) => void} fuse
 * @property {(words: number, count: number) => void} findShapes
 * @property {(words: number, count: number, facts: number, flags: number) => void} compile
 */

/** A memory never shrinks, so an instance that a large kernel has grown past this is dropped. */
const MOST_KEPT_BYTES = 32 << 20;
const [RELAXED, SHARED, PLAIN] = [1, 2, 4];

/** @type {Exports | null} */
let instance = null;
/** @type {Uint8Array<ArrayBuffer>[]} */
let results = [];
let failing = '';

function instantiate() {
  /** @type {(at: number, count?: number) => Uint8Array<ArrayBuffer>} */
  const bytesAt = (at, count) => new Uint8Array(exports.memory.buffer, at >>> 0, count);
  const env = {
    pow: Math.pow,
    log2: Math.log2,
    /** @type {(at: number, count: number) => void} */
    give: (at, count) => void results.push(bytesAt(at, count).slice()),
    /** @type {(status: number, at: number) => never} */
    fail(status, at) {
      const why = String.fromCharCode(...bytesAt(at, bytesAt(at).indexOf(0)));
      const code = STATUSES[status] === 'invalid' ? 'ERR_INTERNAL' : 'ERR_LIMIT';
      throw createError(code, `${failing}: ${why}`);
    },
  };
  const compiler = loadCompiler(true);
  // The C library may name calls of the system's, which nothing reaches.
  const unused = WebAssembly.Module.imports(compiler).map(({ name }) => [name, () => 0]);
  const imports = { env, wasi_snapshot_preview1: Object.fromEntries(unused) };
  const exports = /** @type {Exports} */ (new WebAssembly.Instance(compiler, imports).exports);
  exports._initialize();
  return exports;
}

/**
 * @param {string} product such as 'a shader'
 * @param {(exports: Exports, put: (data: ArrayBufferView) => number) => void} call
 */
export function ask(product, call) {
  const exports = instance ?? instantiate();
  // A failure leaves it in no state to be used again.
  instance = null;
  results = [];
  failing = `It cannot be compiled to ${product}`;
  /** @type {Map<ArrayBufferView, number>} */
  const blocks = new Map();
  withinEngineLimits(() =>
    call(exports, (data) => {
      const at = blocks.get(data) ?? exports.allocate(data.byteLength) >>> 0;
      new Uint8Array(exports.memory.buffer).set(bytesOf(data), at);
      blocks.set(data, at);
      return at;
    }),
  );
  for (const at of blocks.values()) exports.release(at);
  if (exports.memory.buffer.byteLength <= MOST_KEPT_BYTES) instance = exports;
  return results.splice(0);
}

/**
 * The engine has limits of its own, on its stack and on a function's size.
 * @template Result
 * @param {() => Result} action
 */
function withinEngineLimits(action) {
  try {
    return action();
  } catch (cause) {
    if (!(cause instanceof Error) || 'code' in cause) throw cause;
    throw createError('ERR_LIMIT', `${failing}: ${cause.message}`, { cause });
  }
}

/**
 * For each fact of a launch, whether it shapes an index or a loop.
 * @param {Uint32Array} words
 */
export const findShapes = (words) =>
  ask('WebAssembly', (exports, put) => exports.findShapes(put(words), words.length))[0];

/**
 * @typedef {object} Code
 * @property {Uint8Array} description for the launcher
 * @property {Uint8Array<ArrayBuffer>} bytes
 * @property {WebAssembly.Module} module
 */

/**
 * @param {Uint32Array} words
 * @param {Float64Array} facts three sizes, each buffer's length and each parameter, or NaN
 * @returns {Code}
 */
export function compile(words, facts) {
  const { isRelaxed, isShared } = wasmFeatures();
  const flags =
    (isRelaxed ? RELAXED : 0) | (isShared ? SHARED : 0) | (platform.wasm.plain ? PLAIN : 0);
  const [description, bytes] = ask('WebAssembly', (exports, put) =>
    exports.compile(put(words), words.length, put(facts), flags),
  );
  // Threads compile it for themselves, and the engine shares the result for as long as this lasts.
  return { description, bytes, module: withinEngineLimits(() => new WebAssembly.Module(bytes)) };
}
