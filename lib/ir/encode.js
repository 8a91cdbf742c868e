import { OPCODES } from './opcodes.js';

const MAGIC = 0x52494b42;
const TYPES = { void: 0, bool: 1, i32: 2, f32: 3, f64: 4 };
const SPACES = { input: 0, output: 1, update: 2, local: 3 };
const ELEMENTS = {
  float32: 0,
  float64: 1,
  float16: 2,
  int32: 3,
  uint32: 3,
  int16: 4,
  uint16: 5,
  int8: 6,
  uint8: 7,
  uint8clamped: 7,
};
const NUMBERS = new Map(OPCODES.map((name, number) => [name, number]));

const double = new Float64Array(1);
const doubleWords = new Uint32Array(double.buffer);

/** @typedef {import('./index.js').Program} Program */

/** @type {WeakMap<Program, Uint32Array>} */
const encoded = new WeakMap();

/**
 * The words that the core decodes. They are shared, and must not be changed.
 * @param {Program} program compiled for the 'native' target
 */
export function encode(program) {
  const words = encoded.get(program) ?? wordsOf(program);
  encoded.set(program, words);
  return words;
}

/** @param {Program} program */
function wordsOf({ buffers, params, code, reproducible }) {
  const words = [MAGIC, Number(reproducible), buffers.length, params.length, code.length];
  for (const { element, space, length } of buffers) {
    words.push(ELEMENTS[element], SPACES[space], length);
  }
  for (const type of params) words.push(TYPES[type]);
  for (const { op, type, imm, args } of code) {
    const number = NUMBERS.get(op);
    if (number === undefined) throw new Error(`The core has no opcode named ${op}`);
    words.push(number | (TYPES[type] << 8) | (args.length << 16));
    if (op === 'const' && (type === 'f32' || type === 'f64')) {
      double[0] = imm;
      words.push(doubleWords[0], doubleWords[1]);
    } else {
      words.push(imm, imm >> 31);
    }
    for (const operand of args) words.push(operand);
  }
  return Uint32Array.from(words);
}
