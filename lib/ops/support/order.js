// Orders values by their bits. That needs no doubles, and no device can flush a subnormal in it.

import { kitOf } from './kit.js';

/** @typedef {import('../../api/plan/handle.js').Handle} Handle */

/** @typedef {{ high: number, low: number }} Key two signed words, in the values' order */
/** @typedef {ReturnType<typeof keys>} Keys */

/**
 * @typedef {object} KeySettings
 * @property {number} words in a value
 * @property {number} shift that brings a value's top bit to the top of a word
 * @property {number} infinity its top word, or 0 for integers
 * @property {boolean} isSigned
 * @property {number} flip -1 to reverse the order, or 0
 * @property {boolean} isNaNLeast before any flip
 */

/** @type {Record<string, number>} */
const INFINITIES = { float16: 0x7c000000, float32: 0x7f800000, float64: 0x7ff00000 };

/** @param {KeySettings} settings */
function keys({ words, shift, infinity, isSigned, flip, isNaNLeast }) {
  const [least, most] = [-0x80000000, 0x7fffffff];
  const isNaNFirst = isNaNLeast === (flip === 0);
  const offset = isSigned ? 0 : least;
  /** A negative float's other bits run backwards. @param {number} top */
  const backwards = (top) => (infinity === 0 ? 0 : top >> 31);

  /** @type {(top: number, low: number) => Key} from a value's words */
  const keyOf = (top, low) => {
    const size = ((top << shift) & most) | (+low === 0 ? 0 : 1);
    const isNaN = infinity !== 0 && size > infinity;
    const sign = backwards(top << shift);
    const nan = isNaNLeast ? least : most;
    return {
      high: (isNaN ? nan : (top << shift) ^ (sign & most) ^ offset) ^ flip,
      low: words === 1 ? 0 : (isNaN ? nan : low ^ sign ^ least) ^ flip,
    };
  };
  /** @type {(a: Key, b: Key) => boolean} */
  const isBelow = (a, b) => (words === 1 || a.high !== b.high ? a.high < b.high : a.low < b.low);
  return {
    keyOf,
    isBelow,
    /** No value's key is above it, unless NaN's is. */
    last: { high: infinity === 0 ? most : infinity, low: words === 1 ? 0 : least },
    /** No key is above it, and it is that of a value. */
    worst: {
      high: infinity !== 0 && isNaNFirst ? infinity : most,
      low: words === 1 ? 0 : isNaNFirst ? least : most,
    },
    /** @type {(bits: number[], i: number) => Key} */
    at: (bits, i) => keyOf(bits[i * words + words - 1], words === 1 ? 0 : bits[i * 2]),
    /** @type {(bits: number[], i: number) => boolean} */
    isZero: (bits, i) => {
      const top = bits[i * words + words - 1] << (infinity === 0 ? 0 : shift + 1);
      return (top | (words === 1 ? 0 : bits[i * 2])) === 0;
    },
    /** @type {(a: Key, b: Key) => Key} */
    lesser: (a, b) => {
      const low = words === 1 || isBelow(a, b) ? a.low : b.low;
      return { high: Math.min(a.high, b.high), low };
    },
    /** @type {(key: Key) => Key} 0 and -0 are equal, but have a key each. */
    lastEqual: (key) => {
      const isZero = infinity !== 0 && key.high === -1 && (words === 1 || key.low === most);
      return isZero ? { high: 0, low: words === 1 ? 0 : least } : key;
    },
    /** @type {(key: Key, byte: number) => number} */
    byteOf: ({ high, low }, byte) =>
      (((words === 1 || byte >= 4 ? high : low) ^ least) >> (shift + (byte & 3) * 8)) & 255,
    /** The bits of its value, as a kernel returns them. @param {Key} key */
    give: ({ high, low }) => {
      const sign = backwards(high ^ flip);
      const top = (high ^ flip ^ (sign & most) ^ offset) >> shift;
      return words === 1 ? top : [low ^ flip ^ sign ^ least, top];
    },
  };
}

/**
 * As signed whole numbers, which move unchanged. A float64 is two.
 * @param {Handle} array
 */
export function bitsOf(array) {
  const bytes = array.shape.Type.BYTES_PER_ELEMENT;
  return array.flat().as(bytes === 1 ? 'int8' : bytes === 2 ? 'int16' : 'int32');
}

/**
 * The kit that reads an array's `bitsOf` as keys.
 * @param {Handle} array
 * @param {{ descending?: boolean, isNaNLeast?: boolean }} [order]
 */
export function keysOf({ type, shape }, { descending = false, isNaNLeast = false } = {}) {
  const bytes = shape.Type.BYTES_PER_ELEMENT;
  return kitOf(keys, {
    words: Math.ceil(bytes / 4),
    shift: Math.max(32 - bytes * 8, 0),
    infinity: INFINITIES[type] ?? 0,
    isSigned: !type.startsWith('uint'),
    flip: descending ? -1 : 0,
    isNaNLeast,
  });
}

/** Tells apart what `<` does not. @param {number} value */
const rankOf = (value) => (Number.isNaN(value) ? 1 : Object.is(value, -0) ? -1 : 0);

/**
 * The same order for plain JavaScript, with NaN last.
 * @param {number} a
 * @param {number} b
 */
export const compareValues = (a, b) => a - b || rankOf(a) - rankOf(b);
