// One pass of a radix sort, on four bits and in three launches. A thread has no room for counters of
// its own, so a block's sixteen are running sums that its workgroup scans, two to a word.

import { kitOf, withKits } from '../support/kit.js';
import { LEAST_BLOCK, blockFor } from './blocks.js';
import { scanInGroups } from './scan.js';

/** @typedef {import('../../api/plan/handle.js').Handle} Handle */
/** @typedef {import('../../api/plan/recorder.js').Thread} Thread */
/** @typedef {import('../support/order.js').Keys} Keys */
/** @typedef {ReturnType<typeof counters>} Counters */

const DIGITS = 16;
/** So that a count fits half a word. */
const LONGEST_BLOCK = 2 ** 16 - LEAST_BLOCK;

/** A kit. Every index into the words is a constant, so that they stay in registers. */
function counters() {
  return {
    /** @type {(byte: number, nibble: number) => number} */
    digitOf: (byte, nibble) => (byte >> ((nibble & 1) << 2)) & 15,
    /** @type {(words: Int32Array, digit: number, amount: number) => void} */
    add: (words, digit, amount) => {
      for (let w = 0; w < 8; w++) words[w] += (digit & 7) === w ? amount << ((digit & 8) << 1) : 0;
    },
    /** @type {(words: Int32Array, digit: number) => number} */
    read: (words, digit) => {
      let word = 0;
      for (let w = 0; w < 8; w++) word = (digit & 7) === w ? words[w] : word;
      return (word >> ((digit & 8) << 1)) & 0xffff;
    },
  };
}

/**
 * @this {Thread} @param {Keys} order @param {Counters} counters @param {number[]} keys
 * @param {number} nibble @param {number} length @param {number} block @param {number} blocks
 */
function countBlock({ at, byteOf }, { digitOf, add, read }, keys, nibble, length, block, blocks) {
  const { x } = this.thread;
  const words = new Int32Array(8);
  for (let k = 0; k < block; k++) {
    const i = (Math.imul(x, block) + k) | 0;
    add(words, digitOf(byteOf(at(keys, i), nibble >> 1), nibble), i < length ? 1 : 0);
  }
  for (let digit = 0; digit < 16; digit++) {
    this.store((Math.imul(digit, blocks) + x) | 0, read(words, digit));
  }
}

/**
 * Four keys to an iteration, which share the cost of scanning.
 * @this {Thread} @param {Keys} order @param {Counters} counters @param {number[]} keys
 * @param {number[]} load @param {number[]} starts @param {number} nibble @param {number} length
 * @param {number} block @param {number} blocks
 */
function moveBlock(order, counters, keys, load, starts, nibble, length, block, blocks) {
  const { x } = this.thread;
  const { loadWords } = this.constants;
  const words = new Int32Array(8);
  const move = (/** @type {number} */ i) => {
    const digit = counters.digitOf(order.byteOf(order.at(keys, i), nibble >> 1), nibble);
    const place = (starts[(Math.imul(digit, blocks) + x) | 0] + counters.read(words, digit)) | 0;
    for (let word = 0; word < loadWords; word++) {
      if (i < length) this.store(place * loadWords + word, load[i * loadWords + word]);
    }
    counters.add(words, digit, 1);
  };
  for (let k = 0; k < block >> 2; k++) {
    const i = Math.imul(x, block) + (k << 2);
    move(i | 0);
    move((i + 1) | 0);
    move((i + 2) | 0);
    move((i + 3) | 0);
  }
}

/**
 * @param {import('../../api/plan/recorder.js').Recorder} plan
 * @param {Handle[]} arrays the bits of the keys, and of anything that moves with them
 * @param {string} order the keys' kit
 * @param {number} length
 * @param {number} nibble
 */
export function passInGroups(plan, arrays, order, length, nibble) {
  const block = Math.min(blockFor(length), LONGEST_BLOCK);
  const blocks = Math.ceil(length / block);
  const [count, move] = [countBlock, moveBlock].map((f) => withKits(f, order, kitOf(counters)));
  const [keys] = arrays;
  const sizes = [nibble, length, block, blocks];
  const counting = { threads: [blocks], output: [DIGITS * blocks], outputType: 'int32' };
  const counts = plan.launchForGroups(count, counting, keys, ...sizes);
  const starts = scanInGroups(plan, counts, 'int32', true);
  return arrays.map((load) => {
    const constants = { loadWords: load.length / length };
    const moving = { threads: [blocks], constants, output: [load.length], outputType: load.type };
    return plan.launchForGroups(move, moving, keys, load, starts, ...sizes);
  });
}
