// The IR as JavaScript holds it. docs/internals/ir.md gives its meaning.

export { decode, encode, encodeForShaders } from './encode.js';

/** @typedef {'void' | 'bool' | 'i32' | 'f32' | 'f64'} Type */

/**
 * @typedef {object} Instruction
 * @property {string} op a name from src/compiler/ir/opcodes.def, or for the `js` target from lib/engines/js
 * @property {Type} type
 * @property {number} imm
 * @property {number[]} args positions of earlier instructions
 */

/**
 * @typedef {object} BufferDeclaration
 * @property {import('../frontend/types.js').ElementType} element
 * @property {'input' | 'output' | 'update' | 'local'} space
 * @property {number} length of a local array; otherwise 0
 */

/**
 * @typedef {object} Program
 * @property {BufferDeclaration[]} buffers bound buffers, then local ones
 * @property {Type[]} params
 * @property {Instruction[]} code
 * @property {Instruction[]} [driverCode] the same, with the likes of `Math.sin` left to a GPU's driver
 * @property {boolean} reproducible
 * @property {boolean} [approximate] whether dividing by a float32 square root may be a few ulp off
 * @property {boolean} [forGroups] whether it is written for a workgroup to run each thread
 */
