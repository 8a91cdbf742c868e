// Has the core compile a program for WebGL2 or WebGPU, and lays out what its shaders are told of a
// launch. src/compiler/gpu/print/shader.h describes both.

import { createError } from '../../core/errors.js';
import { ask } from '../wasm/compiler.js';

/** @typedef {import('../../ir/index.js').Program} Program */

/**
 * As `request` in src/bindings/wasm/shaders.c.
 * @typedef {object} Target
 * @property {boolean} isWebGl
 * @property {boolean} [plain]
 * @property {boolean} [favoursSpeed]
 * @property {number} [loopLimit]
 * @property {number[]} limits bindings, threads, shared bytes, units, registers, and whether shared
 *   memory is no faster than any other
 * @property {number[]} formats for each bound buffer, the three fields of a bk_view_format
 */

/**
 * Its views are the bound buffers, any scratch buffers, and then the fault.
 * @typedef {object} Shader
 * @property {string} source
 * @property {number[]} size only of a phase that is one of several
 * @property {number[]} group
 * @property {number[]} span
 * @property {boolean} isCooperative
 * @property {number} bindingCount
 * @property {number} packBinding
 * @property {number} spillBytes for each thread
 * @property {Uint16Array} bindings by view
 * @property {Uint8Array} written by view
 * @property {Uint32Array} words
 */

/**
 * @typedef {object} Shaders
 * @property {Shader[]} phases to be run in order
 * @property {{ length: number, elementBytes: number }[]} scratch through which they hand values on
 */

export const UNBOUND = 0xffff;
const [SIZE, VIEWS] = [3, 7];
const DRIVER_LOOP_LIMIT = -1;
/** llvmpipe ends a thread's loops after so many iterations, and reports nothing. */
export const LLVMPIPE_ITERATIONS = 65_535;

/** @param {Shader} shader */
export const canFault = ({ bindings }) => bindings[bindings.length - 1] !== UNBOUND;

/** @param {number} code of a fault */
export function checkDriverLoops(code) {
  if ((code | 0) !== DRIVER_LOOP_LIMIT) return;
  throw createError(
    'ERR_UNSUPPORTED',
    "The kernel's loops ran for longer than llvmpipe lets them.",
  );
}

const MOVES =
  /^(const|param|load|store|select|to_float(_u)?|from_bits|else|end_\w+|loop|carried|exit|result)$/;

/**
 * Throws ERR_UNSUPPORTED if it does more with doubles than to move and convert them.
 * @param {Program} program
 */
export function checkForDoubles({ code }) {
  const isDouble = (/** @type {number} */ value) => code[value].type === 'f64';
  if (!code.some(({ op, args }) => args.some(isDouble) && !MOVES.test(op))) return;
  const message =
    "The kernel needs doubles, which WebGL2 and WebGPU lack. Set precision: 'single' to run it there.";
  throw Object.assign(createError('ERR_UNSUPPORTED', message), { lacksDoubles: true });
}

/** @param {Target} target */
export const numbersOf = ({
  isWebGl,
  plain = false,
  favoursSpeed = false,
  loopLimit = 0,
  limits,
  formats,
}) => [+isWebGl, +plain, +favoursSpeed, loopLimit, ...limits, ...formats];

/**
 * @param {Uint32Array} words
 * @param {Float64Array} facts
 * @param {number[]} target
 * @returns {Shaders}
 */
export function compileShaders(words, facts, target) {
  const [sizes, ...parts] = ask('a shader', (exports, put) =>
    exports.compileShaders(put(words), words.length, put(facts), put(Int32Array.from(target))),
  );
  /** @type {Shaders} */
  const shaders = { phases: [], scratch: [] };
  for (let at = 0; at < sizes.length; at += 8) {
    const [length, elementBytes] = new Uint32Array(sizes.buffer, at);
    shaders.scratch.push({ length, elementBytes });
  }
  while (parts.length > 0) {
    const [description, bindings, written, constants, text] = parts.splice(0, 5);
    const fields = [...new Int32Array(description.buffer)];
    const [size, group, span] = [0, 1, 2].map(() => fields.splice(0, 3));
    const [cooperative, bindingCount, packBinding, spillBytes] = fields;
    shaders.phases.push({
      ...{ size, group, span, bindingCount, packBinding, spillBytes, written },
      source: new TextDecoder().decode(text),
      isCooperative: cooperative === 1,
      bindings: new Uint16Array(bindings.buffer),
      words: new Uint32Array(constants.buffer),
    });
  }
  return shaders;
}

/**
 * @param {Shader} shader
 * @param {ArrayLike<number>} size
 * @param {{ start: number, length: number, row?: number }[]} views in elements
 * @param {Program['params']} types
 * @param {ArrayLike<number>} params
 */
export function wordsFor(shader, size, views, types, params) {
  const words = shader.words.slice();
  words.set(size, SIZE);
  views.forEach(({ start, length, row = 0 }, n) => {
    words.set([start, row, length], VIEWS + 3 * n);
  });
  const bytes = new DataView(words.buffer);
  let at = 4 * (VIEWS + 3 * shader.bindings.length);
  types.forEach((type, i) => {
    if (type === 'i32') bytes.setInt32(at, params[i], true);
    else bytes[type === 'f32' ? 'setFloat32' : 'setFloat64'](at, params[i], true);
    at += type === 'f64' ? 8 : 4;
  });
  return words;
}
