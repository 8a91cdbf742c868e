// Loads and stores of any element type, over memory that holds only 32-bit words. A dialect
// supplies `wordN(at)` for a buffer N that is read, and `putN(at, value, mask)` for one written.

import { LENGTH, START, bufferWord, elementBytes, printWord } from './layout.js';

/** @typedef {import('../../../ir/index.js').BufferDeclaration} BufferDeclaration */

/** @param {BufferDeclaration} buffer */
function valueType({ element }) {
  if (element === 'float64') return 'pair';
  return element.startsWith('float') ? 'f32' : 'u32';
}

/**
 * Element `at`, as an expression.
 * @param {BufferDeclaration} buffer
 * @param {number} n
 */
function printElement(buffer, n) {
  const { element } = buffer;
  const width = 8 * elementBytes(buffer);
  if (width === 64) return `pair(word${n}(2u * at), word${n}(2u * at + 1u))`;
  if (width === 32) return element === 'float32' ? `from_bits(word${n}(at))` : `word${n}(at)`;
  const atTop = `word${n}(at / ${32 / width}u) << (${32 - width}u - ((at * ${width}u) & 31u))`;
  if (element.startsWith('int')) return `u32(i32(${atTop}) >> ${32 - width}u)`;
  const field = `(${atTop}) >> ${32 - width}u`;
  return element === 'float16' ? `from_half(${field})` : field;
}

/**
 * Statements that make `value` element `at`.
 * @param {BufferDeclaration} buffer
 * @param {number} n
 */
function printAssignment(buffer, n) {
  const width = 8 * elementBytes(buffer);
  if (width === 64) return `put${n}(2u * at, value.x, ~0u); put${n}(2u * at + 1u, value.y, ~0u);`;
  const toWord = width === 32 ? 'bits' : 'to_half';
  const word = valueType(buffer) === 'f32' ? `${toWord}(value)` : 'value';
  if (width === 32) return `put${n}(at, ${word}, ~0u);`;
  const shift = `((at * ${width}u) & 31u)`;
  return `put${n}(at / ${32 / width}u, ${word} << ${shift}, ${2 ** width - 1}u << ${shift});`;
}

/**
 * @param {BufferDeclaration} buffer
 * @param {number} n
 */
export const printLength = ({ space, length }, n) =>
  space === 'local' ? `${length}u` : printWord(bufferWord(n, LENGTH));

/**
 * `loadN(at)` and `storeN(at, value)`, as far as the buffer allows them.
 * @param {BufferDeclaration} buffer
 * @param {number} n
 */
export function printAccessors(buffer, n) {
  const { space } = buffer;
  const type = valueType(buffer);
  const length = printLength(buffer, n);
  const start = space === 'input' ? ` + ${printWord(bufferWord(n, START))}` : '';
  // Browsers make a stray read harmless, so it needs no branch.
  const load = `fn load${n}(index: u32) -> ${type} {
    let at: u32 = index${start};
    let value: ${type} = ${printElement(buffer, n)};
    return select(${type}(0), value, index < ${length});
  }`;
  const store = `fn store${n}(at: u32, value: ${type}) {
    if (at < ${length}) { ${printAssignment(buffer, n)} }
  }`;
  if (space === 'input') return load;
  if (space === 'output') return store;
  return `${load}\n${store}`;
}

/** @param {BufferDeclaration} buffer a local array */
export const localWords = (buffer) => (buffer.length * elementBytes(buffer)) / 4;

/**
 * For a dialect: `wordN` and `putN` of a local array.
 * @param {BufferDeclaration} buffer
 * @param {number} n
 * @param {(at: string) => string} [place] of each word, if not in an array of the thread's own
 */
export function printLocal(buffer, n, place) {
  const words = localWords(buffer);
  const word = place ?? ((at) => `local${n}[${at}]`);
  return `${place ? '' : `var<private> local${n}: array<u32, ${words}>;`}
  fn word${n}(at: u32) -> u32 { return ${word(`min(at, ${words - 1}u)`)}; }
  fn put${n}(at: u32, value: u32, mask: u32) { ${word('at')} = value; }`;
}
