// A stable radix sort, a byte at a time. Each thread counts the digits of one run of keys, a prefix
// sum tells it where each digit's keys go, and it moves them there in order.

import { usesGroups } from './groups/blocks.js';
import { passInGroups } from './groups/sort.js';
import { startsOf } from './scan.js';
import { defineOp } from './support/define.js';
import { withKits } from './support/kit.js';
import { bitsOf, compareValues, keysOf } from './support/order.js';
import { checkLength } from './support/settings.js';
import { copyOf } from './support/short.js';

/** @typedef {import('./support/order.js').Keys} Keys */
/** @typedef {import('../api/plan/recorder.js').Thread} Thread */

const DIGITS = 256;
/** Keys in a thread's run: enough to outweigh its counters, and few enough for a GPU's loops. */
const [SHORTEST_RUN, LONGEST_RUN] = [1024, 16384];
const RUNS_WANTED = 512;
/** Beyond this length, comparing is much slower than counting digits. */
const MOST_COMPARED = 2048;

/**
 * @this {Thread} @param {Keys} order @param {number[]} keys @param {number} byte
 * @param {number} length @param {number} run @param {number} runs
 */
function countDigits({ at, byteOf }, keys, byte, length, run, runs) {
  const counts = new Int32Array(256);
  const first = this.thread.x * run;
  for (let k = 0; k < run; k++) {
    if (first + k < length) counts[byteOf(at(keys, first + k), byte)] += 1;
  }
  for (let digit = 0; digit < 256; digit++) this.store(digit * runs + this.thread.x, counts[digit]);
}

/**
 * A single run counts for itself, which saves most of a short sort's launches.
 * @this {Thread} @param {Keys} order @param {number[]} keys @param {number[]} load
 * @param {number[]} starts @param {number} byte @param {number} length @param {number} run
 * @param {number} runs
 */
function moveByDigit({ at, byteOf }, keys, load, starts, byte, length, run, runs) {
  const { loadWords, isAlone } = this.constants;
  const next = new Int32Array(256);
  if (isAlone) for (let k = 0; k < length; k++) next[byteOf(at(keys, k), byte)] += 1;
  for (let digit = 0, before = 0; digit < 256; digit++) {
    const count = next[digit];
    next[digit] = isAlone ? before : starts[digit * runs + this.thread.x];
    before = (before + count) | 0;
  }
  const first = this.thread.x * run;
  for (let k = 0; k < run; k++) {
    if (first + k < length) {
      const digit = byteOf(at(keys, first + k), byte);
      const place = next[digit];
      next[digit] = place + 1;
      for (let word = 0; word < loadWords; word++) {
        this.store(place * loadWords + word, load[(first + k) * loadWords + word]);
      }
    }
  }
}

/** @type {typeof passInGroups} */
function passInRuns(plan, arrays, order, length, byte) {
  const wanted = Math.max(SHORTEST_RUN, Math.ceil(length / RUNS_WANTED));
  const isAlone = length <= LONGEST_RUN;
  // With an odd length, neighbouring threads' runs do not share cache sets.
  const run = isAlone ? length : Math.min(wanted, LONGEST_RUN) | 17;
  const runs = Math.ceil(length / run);
  const [count, move] = [countDigits, moveByDigit].map((kernel) => withKits(kernel, order));
  const [keys] = arrays;
  const sizes = [byte, length, run, runs];
  const counting = { threads: [runs], output: [DIGITS * runs], outputType: 'int32' };
  const starts = isAlone ? keys : startsOf(plan, plan.launch(count, counting, keys, ...sizes));
  return arrays.map((load) => {
    const constants = { isAlone, loadWords: load.length / length };
    const moving = { threads: [runs], constants, output: [load.length], outputType: load.type };
    return plan.launch(move, moving, keys, load, starts, ...sizes);
  });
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
    const order = keysOf(keys, { descending });
    const [pass, passes] = usesGroups(plan) ? [passInGroups, 2 * bytes] : [passInRuns, bytes];
    let arrays = (values ? [keys, values] : [keys]).map(bitsOf);
    for (let i = 0; i < passes && length > 1; i++) arrays = pass(plan, arrays, order, length, i);
    const sorted = arrays[0].as(type);
    return values ? { keys: sorted, values: arrays[1].as(values.type) } : sorted;
  },
  plainly(_, { keys, values }, { descending }) {
    if (keys.length > MOST_COMPARED) return undefined;
    const [given, sorted] = [keys.values, copyOf(keys)];
    if (!values) return descending ? sorted.sort().reverse() : sorted.sort();
    checkLength(values, keys.length, 'sort\'s "values"');
    const sign = descending ? -1 : 1;
    const order = Array.from(given, (_, i) => i).sort(
      (a, b) => sign * compareValues(given[a], given[b]),
    );
    const moved = copyOf(values);
    order.forEach((from, to) => {
      sorted[to] = given[from];
      moved[to] = values.values[from];
    });
    return { keys: sorted, values: moved };
  },
});
