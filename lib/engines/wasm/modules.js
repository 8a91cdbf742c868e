// The core's two modules, compiled when first needed, and what this engine's WebAssembly can do.

import { createError } from '../../core/errors.js';
import { platform } from '../../core/platform.js';
import { noteLoaded } from './costs.js';

/** @param {number[]} opcode of a SIMD instruction that takes three vectors */
function knows(opcode) {
  const [header, signature] = [
    [0, 97, 115, 109, 1, 0, 0, 0],
    [1, 6, 1, 96, 1, 123, 1, 123, 3, 2, 1, 0],
  ];
  const body = [0, 32, 0, 32, 0, 32, 0, 0xfd, ...opcode, 11];
  const code = [10, body.length + 2, 1, body.length, ...body];
  return WebAssembly.validate(Uint8Array.of(...header, ...signature, ...code));
}

const BITSELECT = [0x52];
const RELAXED_MADD = [0x85, 0x02];

/** @type {{ hasSimd: boolean, isRelaxed: boolean, isShared: boolean } | undefined} */
let features;

export function wasmFeatures() {
  if (features) return features;
  const hasSimd = typeof WebAssembly === 'object' && knows(BITSELECT);
  const isRelaxed = hasSimd && knows(RELAXED_MADD);
  return (features = { hasSimd, isRelaxed, isShared: Boolean(platform.wasm.startWorker) });
}

/** The launcher's import of its memory, up to the flags, of which 2 says that it is shared. */
const MEMORY_IMPORT = [...'\x06memory\x02'].map((character) => character.charCodeAt(0));

/** @param {Uint8Array} launcher */
function unshare(launcher) {
  const at = launcher.findIndex((_, i) =>
    MEMORY_IMPORT.every((byte, k) => launcher[i + k] === byte),
  );
  launcher[at + MEMORY_IMPORT.length] &= ~2;
}

/** @type {{ compiler: WebAssembly.Module, launcher: WebAssembly.Module } | undefined} */
let modules;

/** @param {string} why */
export const unavailable = (why) => createError('ERR_NO_BACKEND', `wasm is not available: ${why}.`);

/** @type {WebAssembly.Module | undefined} */
let compiler;

/**
 * It needs no SIMD itself, and so can write shaders in any engine.
 * @param {boolean} isUrgent whether a download is worth blocking for
 * @throws ERR_NO_BACKEND with the reason
 */
export function loadCompiler(isUrgent) {
  if (compiler) return compiler;
  const bytes = platform.wasm.read(isUrgent);
  if (!bytes) throw unavailable('the package was built without clang or zig');
  try {
    return (compiler = new WebAssembly.Module(/** @type {BufferSource} */ (bytes)));
  } catch (error) {
    throw unavailable(/** @type {Error} */ (error).message);
  }
}

/** @param {boolean} isUrgent likewise */
export function loadModules(isUrgent) {
  if (modules) return modules;
  if (!wasmFeatures().hasSimd) throw unavailable('this engine has no WebAssembly with SIMD');
  const compiler = loadCompiler(isUrgent);
  try {
    const launcher = new Uint8Array(WebAssembly.Module.customSections(compiler, 'launcher')[0]);
    if (!wasmFeatures().isShared) unshare(launcher);
    noteLoaded();
    return (modules = { compiler, launcher: new WebAssembly.Module(launcher) });
  } catch (error) {
    throw unavailable(/** @type {Error} */ (error).message);
  }
}
