import { DRIVER_MATH, ELEMENTS, OPCODES, SPACES, TYPES } from '../core/enums.js';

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
const NUMBERS = new Map([...OPCODES, 'driver_math'].map((name, number) => [name, number]));

const double = new Float64Array(1);
const doubleWords = new Uint32Array(double.buffer);

/** @typedef {import('./index.js').Program} Program */

/** @type {WeakMap<object, Uint32Array>} by program, or by its `driverCode` */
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

/**
 * Likewise, with `Math` left to the driver if the program allows that.
 * @param {Program} program
 */
export function encodeForShaders(program) {
  const { driverCode } = program;
  if (!driverCode) return encode(program);
  const words = encoded.get(driverCode) ?? wordsOf({ ...program, code: driverCode.map(forDriver) });
  encoded.set(driverCode, words);
  return words;
}

/** @param {import('./index.js').Instruction} instruction */
function forDriver(instruction) {
  const { op, type, args } = instruction;
  const imm = DRIVER_MATH.findIndex((name) => op === `Math.${name}`);
  if (imm < 0 || type !== 'f32') return instruction;
  return { op: 'driver_math', type, imm, args: [args[0], args[args.length - 1]] };
}

/**
 * The reverse of `encode`, for words that the core has written.
 * @param {Uint32Array} words
 * @returns {Program}
 */
export function decode(words) {
  let at = 0;
  /** @param {number} count */
  const take = (count) => [...words.subarray(at, (at += count))];
  const [, flags, bufferCount, paramCount, length] = take(5);
  const types = /** @type {(keyof STORED_AS)[]} */ (Object.keys(STORED_AS));
  const buffers = Array.from({ length: bufferCount }, () => {
    const [stored, space, length] = take(3);
    const element = types.find((type) => STORED_AS[type] === ELEMENTS[stored]);
    return /** @type {Program['buffers'][0]} */ ({ element, space: SPACES[space], length });
  });
  const params = take(paramCount).map((type) => TYPES[type]);
  const code = Array.from({ length }, () => {
    const [head, ...immediate] = take(3);
    const [op, type] = [OPCODES[head & 255], TYPES[(head >> 8) & 255]];
    doubleWords.set(immediate);
    const imm = op === 'const' && type.startsWith('f') ? double[0] : immediate[0] | 0;
    return { op, type, imm, args: take(head >>> 16) };
  });
  const [reproducible, approximate] = [REPRODUCIBLE, APPROXIMATE].map((flag) => (flags & flag) > 0);
  const program = { buffers, params, code, reproducible, approximate };
  encoded.set(program, words);
  return program;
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
