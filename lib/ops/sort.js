// A stable radix sort, a byte at a time. Each thread counts the digits of one run of keys, a prefix
// sum tells it where each digit's keys go, and it moves them there in order.

import { defineOp } from './define.js';
import { runningTotals } from './scan.js';
import { checkLength, isFloat } from './settings.js';

/** @typedef {import('../plan/handle.js').Handle} Handle */
/** @typedef {import('../plan/recorder.js').Thread} Thread */

const DIGITS = 256;
/** Keys in a thread's run: enough to outweigh its counters, and few enough for a GPU's loops. */
const [SHORTEST_RUN, LONGEST_RUN] = [1024, 16384];
const RUNS_WANTED = 512;

/** @type {Record<string, number>} the top word of infinity */
const INFINITIES = { float16: 0x7c00, float32: 0x7f800000, float64: 0x7ff00000 };

/**
 * One byte of a key whose bits have been changed so that they sort as unsigned. NaN comes last.
 * @this {Thread | void} @param {number[]} keys @param {number} i @param {number} byte
 */
function digitOf(keys, i, byte) {
  const { words, signBit, infinity, isSigned, flip } = /** @type {Thread} */ (this).constants;
  const top = keys[i * words + words - 1];
  const isTop = words === 1 || byte >= 4;
  let word = isTop ? top : keys[i * words];
  const sign = isSigned && isTop ? 1 << signBit : 0;
  if (infinity === 0) {
    word ^= sign;
  } else {
    const size = (top & ~(-1 << signBit)) | (words > 1 && keys[i * words] !== 0 ? 1 : 0);
    word = size > infinity ? -1 : word ^ ((top >> signBit) | sign);
  }
  return ((word >> ((byte & 3) * 8)) & 255) ^ flip;
}

/** @this {Thread} @param {number[]} keys @param {number} byte */
function countDigits(keys, byte) {
  const { run, runs, length } = this.constants;
  const counts = new Int32Array(256);
  const first = this.thread.x * run;
  for (let k = 0; k < run; k++) {
    if (first + k < length) counts[digitOf(keys, first + k, byte)] += 1;
  }
  for (let digit = 0; digit < 256; digit++) this.store(digit * runs + this.thread.x, counts[digit]);
}

/**
 * @this {Thread} @param {number[]} keys @param {number[]} load @param {number[]} starts
 * @param {number} byte
 */
function moveByDigit(keys, load, starts, byte) {
  const { run, runs, length, loadWords } = this.constants;
  const next = new Int32Array(256);
  for (let digit = 0; digit < 256; digit++) next[digit] = starts[digit * runs + this.thread.x];
  const first = this.thread.x * run;
  for (let k = 0; k < run; k++) {
    if (first + k < length) {
      const digit = digitOf(keys, first + k, byte);
      const place = next[digit];
      next[digit] = place + 1;
      for (let word = 0; word < loadWords; word++) {
        this.store(place * loadWords + word, load[(first + k) * loadWords + word]);
      }
    }
  }
}

/**
 * As signed whole numbers, which move unchanged. A float64 is two.
 * @param {Handle} array
 */
function bitsOf(array) {
  const bytes = array.shape.Type.BYTES_PER_ELEMENT;
  return array.flat().as(bytes === 1 ? 'int8' : bytes === 2 ? 'int16' : 'int32');
}

export const sort = defineOp({
  name: 'sort',
  arrays: ['keys', 'values?'],
  options: ['descending'],
  keys: ({ values }) => (values ? ['keys', 'values'] : null),
  record(plan, { keys, values }, /** @type {{ descending?: boolean }} */ { descending }) {
    const { length, type } = keys;
    if (values) checkLength(values, length, 'sort\'s "values"');
    const bytes = keys.shape.Type.BYTES_PER_ELEMENT;
    const wanted = Math.max(SHORTEST_RUN, Math.ceil(length / RUNS_WANTED));
    // With an odd length, neighbouring threads' runs do not share cache sets.
    const run = Math.min(Math.min(wanted, LONGEST_RUN) | 17, length);
    const runs = Math.ceil(length / run);
    const constants = {
      run,
      runs,
      length,
      words: Math.ceil(bytes / 4),
      signBit: Math.min(bytes * 8, 32) - 1,
      infinity: INFINITIES[type] ?? 0,
      isSigned: isFloat(keys) || type.startsWith('int'),
      flip: descending ? DIGITS - 1 : 0,
    };
    const shared = { threads: [runs], functions: [digitOf], precision: 'single' };

    let arrays = (values ? [keys, values] : [keys]).map(bitsOf);
    for (let byte = 0; byte < bytes && length > 1; byte++) {
      const [bits] = arrays;
      const counting = { ...shared, constants, output: [DIGITS * runs], outputType: 'int32' };
      const starts = runningTotals(plan, plan.launch(countDigits, counting, bits, byte), true);
      arrays = arrays.map((load) => {
        const moving = {
          ...shared,
          constants: { ...constants, loadWords: load.length / length },
          output: [load.length],
          outputType: load.type,
        };
        return plan.launch(moveByDigit, moving, bits, load, starts, byte);
      });
    }
    const sorted = arrays[0].as(type);
    return values ? { keys: sorted, values: arrays[1].as(values.type) } : sorted;
  },
});
