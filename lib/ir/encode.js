import { ELEMENTS, OPCODES, SPACES, TYPES } from '../core/enums.js';

const MAGIC = 0x52494b42;
const [REPRODUCIBLE, APPROXIMATE, FOR_GROUPS] = [1, 2, 4];
const STORED_AS = /** @type {const} */ ({
  float32: 'f32',
  float64: 'f64',
  float16: 'f16',
  int32: 'i32',
  uint32: 'i32',
  int16: 'i16',
  uint16: 'u16',
  int8: 'i8',
  uint8: 'u8',
  uint8clamped: 'u8',
});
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
function wordsOf({ buffers, params, code, reproducible, approximate, forGroups }) {
  const rounding = reproducible ? REPRODUCIBLE : approximate ? APPROXIMATE : 0;
  const flags = rounding | (forGroups ? FOR_GROUPS : 0);
  const words = [MAGIC, flags, buffers.length, params.length, code.length];
  for (const { element, space, length } of buffers) {
    words.push(ELEMENTS.indexOf(STORED_AS[element]), SPACES.indexOf(space), length);
  }
  for (const type of params) words.push(TYPES.indexOf(type));
  for (const { op, type, imm, args } of code) {
    const number = NUMBERS.get(op);
    if (number === undefined) throw new Error(`The core has no opcode named ${op}`);
    words.push(number | (TYPES.indexOf(type) << 8) | (args.length << 16));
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
