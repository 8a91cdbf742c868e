// Running totals. Each level works on blocks of four, which a CPU loads and stores with shuffles,
// where longer ones would need gathers. A total is rounded once for each level, so it cannot drift.

import { ARRAY_TYPES, allocate } from '../core/elements.js';
import { usesGroups } from './groups/blocks.js';
import { scanInGroups, totalsInTurn } from './groups/scan.js';
import { addingIn } from './support/adder.js';
import { defineOp } from './support/define.js';
import { withKits } from './support/kit.js';
import { isFloat } from './support/settings.js';
import { typeOfSums } from './support/types.js';

/** @typedef {import('../api/plan/handle.js').Handle} Handle */
/** @typedef {import('../api/plan/recorder.js').Recorder} Recorder */
/** @typedef {import('../api/plan/recorder.js').Thread} Thread */
/** @template Value @typedef {import('./support/adder.js').Adder<Value>} Adder */

export const BLOCK = 4;
/** Up to this length, each thread adds up all that comes before it. */
const SHORT = 16;
/** One thread adds up so many counts sooner than the levels' launches would. */
const MOST_IN_TURN = 2 ** 15;

/** @template Value @this {Thread} @param {Adder<Value>} adder @param {number[]} data */
function blockTotals({ at, add, give }, data) {
  const i = this.thread.x * 4;
  return give(add(add(at(data, i), at(data, i + 1)), add(at(data, i + 2), at(data, i + 3))));
}

/**
 * A block ends on the total that the next starts from. That was rounded in another order, so each
 * total is held to the side of the next on which the term between them puts it.
 * @template Value
 * @this {Thread} @param {Adder<Value>} adder @param {number[]} data @param {number[]} before
 * @param {number} first
 */
function withinBlocks({ at, add, signOf, isBelow, giveFour }, data, before, first) {
  const { parts, exclusive, rounds } = this.constants;
  const block = first + Math.floor(this.thread.x / parts);
  const term = (/** @type {number} */ k) => at(data, block * 4 + k);
  /** @type {(total: Value, k: number, next: Value) => Value} */
  const held = (total, k, next) => {
    if (!rounds) return total;
    const sign = signOf(term(k));
    const lower = sign > 0 && isBelow(next, total) ? next : total;
    const higher = sign < 0 && isBelow(total, next) ? next : lower;
    return sign === 0 ? next : higher;
  };
  const [start, end] = [at(before, block), at(before, block + 1)];
  const pair = add(term(0), term(1));
  const three = held(add(start, add(pair, term(2))), 3, end);
  const two = held(add(start, pair), 2, three);
  const one = held(add(start, term(0)), 1, two);
  const part = this.thread.x % parts;
  return exclusive ? giveFour(start, one, two, three, part) : giveFour(one, two, three, end, part);
}

/**
 * @template Value
 * @this {Thread} @param {Adder<Value>} adder @param {number[]} data @param {number} length
 */
function shortTotals({ at, add, zero, give }, data, length) {
  const { exclusive } = this.constants;
  const end = exclusive ? this.thread.x : this.thread.x + 1;
  let total = zero;
  for (let i = 0; i < length; i++) total = add(total, i < end ? at(data, i) : zero);
  return give(total);
}

/**
 * @param {Recorder} plan
 * @param {Handle} given
 * @param {Handle['type']} type of the totals
 * @param {boolean} exclusive whether each total leaves its own element out
 * @returns {Handle}
 */
export function runningTotals(plan, given, type, exclusive) {
  const { length } = given;
  if (length === 0) return plan.zeros([0], type);
  const { kit, elements, settings, take } = addingIn(plan, type);
  const data = take(given);
  if (elements === 1 && usesGroups(plan, type)) return scanInGroups(plan, data, type, exclusive);
  /** @type {(kernel: Function, threads: number, constants: object, ...args: unknown[]) => Handle} */
  const launch = (kernel, threads, constants, ...args) =>
    plan
      .launch(withKits(kernel, kit), { ...settings, output: [threads], constants }, data, ...args)
      .flat()
      .as(type);
  if (length <= SHORT) return launch(shortTotals, length, { exclusive }, length);

  const [whole, all] = [Math.floor(length / BLOCK), Math.ceil(length / BLOCK)];
  // With one block past the end, the last of these is the sum of all.
  const before = take(runningTotals(plan, launch(blockTotals, all + 1, {}), type, true));
  const constants = { parts: elements, exclusive, rounds: type.startsWith('float') };
  /** @type {(first: number, count: number) => Handle} */
  const blocks = (first, count) => launch(withinBlocks, count * elements, constants, before, first);
  // Most is computed in place, whereas a view of a padded result would be copied out.
  if (whole === all) return blocks(0, whole);
  return plan.concat([blocks(0, whole), blocks(whole, 1).slice(0, length % BLOCK)]);
}

/**
 * Where each of some lists would start, if they lay one after another.
 * @param {Recorder} plan
 * @param {Handle} counts
 */
export function startsOf(plan, counts) {
  const { length } = counts;
  if (length > MOST_IN_TURN || usesGroups(plan)) return runningTotals(plan, counts, 'int32', true);
  const settings = {
    outputType: 'int32',
    output: [length],
    threads: [1],
    constants: { rounds: false },
  };
  return plan.launch(totalsInTurn, settings, counts, length, 1, 0);
}

/**
 * @param {Recorder} plan
 * @param {Handle} data
 */
function typeOfTotals(plan, data) {
  const wholeType = data.type === 'uint32' ? 'uint32' : 'int32';
  const sums = { factors: [data], terms: data.length };
  return typeOfSums(plan, sums, isFloat(data) ? 'float32' : wholeType).type;
}

export const prefixSum = defineOp({
  name: 'prefixSum',
  arrays: ['data'],
  options: ['exclusive'],
  record(plan, { data }, /** @type {{ exclusive?: boolean }} */ { exclusive }) {
    return runningTotals(plan, data, typeOfTotals(plan, data), Boolean(exclusive));
  },
  plainly(plan, { data }, { exclusive }) {
    const { values, length } = data;
    const totals = allocate(ARRAY_TYPES[typeOfTotals(plan, data)], length);
    const lag = exclusive ? 1 : 0;
    for (let i = lag, total = 0; i < length; i++) totals[i] = total += values[i - lag];
    return totals;
  },
});
