// What the rest of the engine asks of WebAssembly, WebGL2 and WebGPU.

/**
 * How some bytes lie on a device. Memory with equal keys is interchangeable.
 * @typedef {object} Format
 * @property {string} key
 * @property {number} bytes taken on the device
 * @property {number} lanes words in a texel
 * @property {number} width of the texture: a power of two, unless it has the shape of a picture
 * @property {boolean} [isPicture] whether its texels are RGBA bytes, rather than words
 * @property {number} rows
 */

/**
 * @typedef {object} WebDevice
 * @property {import('../engine.js').Device} info
 * @property {number} [poolBytes] of freed blocks that are worth keeping
 * @property {(memory: import('./memory.js').Memory) => void} [note] told of each that takes a block
 * @property {() => boolean} isLost
 * @property {(byteLength: number, lanes?: number) => Format} formatFor
 * @property {(format: Format) => object} create
 * @property {(block: Block) => void} destroy
 * @property {(block: Block, words: Uint32Array) => void} upload
 * @property {(block: Block, words: Uint32Array) => void} download Fills `words` from the block's
 *   start, or throws if the device cannot be waited for.
 * @property {(block: Block, words: Uint32Array) => Promise<void>} downloadAsync Gives the words as
 *   they are now, even if the block is then reused.
 */

/**
 * One whose blocks can be changed in place.
 * @typedef {WebDevice & { clear(block: Block): void,
 *   copy(from: Block, fromOffset: number, to: Block, toOffset: number, bytes: number): void }} MutableDevice
 */

/** @typedef {import('./memory.js').Block} Block */

import { ARRAY_TYPES } from '../../core/elements.js';
import { createError } from '../../core/errors.js';

/** @param {import('../../ir/index.js').BufferDeclaration} buffer */
export const elementBytes = ({ element }) => ARRAY_TYPES[element].BYTES_PER_ELEMENT;

/**
 * Browsers do not say what kind a device is, so its name has to.
 * @param {'webgl2' | 'webgpu'} backend
 * @param {string} name
 * @returns {import('../engine.js').Device}
 */
export function describeDevice(backend, name) {
  const isSoftware = /swiftshader|llvmpipe|softpipe|basic render|software/i.test(name);
  const isDiscrete = /nvidia|geforce|radeon (rx|pro)|\barc\b.* [ab]\d/i.test(name);
  return {
    id: `${backend}:0`,
    name,
    backend,
    type: isSoftware ? 'software' : isDiscrete ? 'discrete' : 'integrated',
    memory: 0,
    unifiedMemory: false,
    driver: '',
    float64: false,
    keepsNaN: true,
  };
}

/**
 * @param {string} what such as 'WebGL2 context'
 * @param {string} [why]
 */
export function lostError(what, why) {
  return createError('ERR_DEVICE', `The ${what} was lost${why ? ` (${why})` : ''}.`);
}

/**
 * Whether another device may be able to do what this one has declined.
 * @param {unknown} error
 * @returns {error is Error}
 */
export const isRefusal = (error) =>
  ['ERR_UNSUPPORTED', 'ERR_NO_BACKEND', 'ERR_LIMIT'].includes(Object(error).code);

/**
 * What a launch throws when its kernel has reached a `fail` instruction.
 * @param {Iterable<number>} words the fault's code and detail
 */
export function faultError([code, detail]) {
  const error = createError('ERR_LOOP_LIMIT', 'A loop in a kernel did not end within its budget');
  return Object.assign(error, { fault: { code, detail: detail | 0 } });
}
