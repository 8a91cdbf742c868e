// The words that a shader is told about its launch, in the uniform `launch`.

/** @typedef {import('../../../ir/index.js').Program} Program */
/** @typedef {import('../../../ir/index.js').BufferDeclaration} BufferDeclaration */

/** Word 0 is a zero that no compiler can see. */
export const SIZE = 1;
export const CELLS = 4;
/** On WebGPU, the first invocation of this dispatch. On WebGL2, log2 of the target's width. */
export const GRID = 5;
const BUFFERS = 6;

/** Each buffer has three words: its length and its start in elements, and log2 of its width. */
export const [LENGTH, START, ROW_SHIFT] = [0, 1, 2];

/**
 * @param {number} buffer
 * @param {number} field
 */
export const bufferWord = (buffer, field) => BUFFERS + 3 * buffer + field;

/**
 * @param {Program} program
 * @param {number} param
 */
export const paramWord = ({ buffers }, param) => bufferWord(buffers.length, param);

/** @param {Program} program */
export const vectorCount = (program) => Math.ceil(paramWord(program, program.params.length) / 4);

/** @param {number} word */
export const printWord = (word) => `launch[${word >> 2}].${'xyzw'[word & 3]}`;

/** @param {BufferDeclaration} buffer */
export const elementBytes = ({ element }) => parseInt(element.replace(/\D+/, '')) / 8;
