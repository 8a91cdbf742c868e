// Running totals, and compaction, which they give the positions for. Each level works on blocks of
// four, which a CPU loads and stores with shuffles, where longer ones would need gathers.

import { defineOp } from './define.js';
import { checkLength, floatTypeOf, isFloat, storing } from './settings.js';

/** @typedef {import('../plan/handle.js').Handle} Handle */
/** @typedef {import('../plan/recorder.js').Recorder} Recorder */
/** @typedef {import('../plan/recorder.js').Thread} Thread */

const BLOCK = 4;
/** Up to this length, each thread adds up all that comes before it. */
const SHORT = 16;

/** @this {Thread} @param {number[]} data */
function blockTotals(data) {
  const i = this.thread.x * 4;
  return data[i] + data[i + 1] + (data[i + 2] + data[i + 3]);
}

/** @this {Thread} @param {number[]} data @param {number[]} before */
function withinBlocks(data, before) {
  const start = before[this.thread.x];
  const i = this.thread.x * 4;
  const [one, two] = [data[i], data[i] + data[i + 1]];
  const three = two + data[i + 2];
  if (this.constants.exclusive) return [start, start + one, start + two, start + three];
  return [start + one, start + two, start + three, start + (three + data[i + 3])];
}

/** @this {Thread} @param {number[]} data @param {number[]} before */
function shortTotals(data, before) {
  const { length, exclusive, follows } = this.constants;
  const end = exclusive ? this.thread.x : this.thread.x + 1;
  let total = 0;
  for (let i = 0; i < length; i++) total += i < end ? data[i] : 0;
  return follows ? before[0] + total : total;
}

/**
 * @param {Recorder} plan
 * @param {Handle} given
 * @param {boolean} exclusive whether each total leaves its own element out
 * @returns {Handle}
 */
export function runningTotals(plan, given, exclusive) {
  const data = given.flat();
  const wholeType = data.type === 'uint32' ? 'uint32' : 'int32';
  const type = isFloat(data) ? floatTypeOf(data) : wholeType;
  /** @type {(part: Handle, start?: Handle) => Handle} */
  const short = (part, start) => {
    const constants = { length: part.length, exclusive, follows: Boolean(start) };
    const settings = { ...storing(type), output: [part.length], constants };
    return plan.launch(shortTotals, settings, part, start ?? part);
  };
  if (data.length === 0) return plan.zeros([0], type);
  if (data.length <= SHORT) return short(data);

  const [whole, all] = [Math.floor(data.length / BLOCK), Math.ceil(data.length / BLOCK)];
  const totals = plan.launch(blockTotals, { ...storing(type), output: [all] }, data);
  const before = runningTotals(plan, totals, true);
  const settings = { ...storing(type), output: [whole], constants: { exclusive } };
  const most = plan.launch(withinBlocks, settings, data, before).flat();
  // Both parts are computed in place, whereas a view of a padded result would be copied out.
  if (whole === all) return most;
  return plan.concat([most, short(data.slice(whole * BLOCK), before.slice(whole))]);
}

export const prefixSum = defineOp({
  name: 'prefixSum',
  arrays: ['data'],
  options: ['exclusive'],
  record: (plan, { data }, /** @type {{ exclusive?: boolean }} */ { exclusive }) =>
    runningTotals(plan, data, Boolean(exclusive)),
});

/** @this {Thread} @param {number[]} keep */
function countKept(keep) {
  let count = 0;
  for (let k = 0; k < 4; k++) count += +keep[this.thread.x * 4 + k] !== 0 ? 1 : 0;
  return count;
}

/**
 * An element that is dropped stores a kept one of its block again. That costs less than a branch
 * for each, which no processor could predict.
 * @this {Thread} @param {number[]} data @param {number[]} keep @param {number[]} before
 */
function moveKept(data, keep, before) {
  const i = this.thread.x * 4;
  const start = before[this.thread.x];
  if (before[this.thread.x + 1] === start) return;
  let value = data[i + 3];
  for (let k = 2; k >= 0; k--) value = +keep[i + k] !== 0 ? data[i + k] : value;
  let count = 0;
  for (let k = 0; k < 4; k++) {
    value = +keep[i + k] !== 0 ? data[i + k] : value;
    count += +keep[i + k] !== 0 ? 1 : 0;
    this.store(start + Math.max(count - 1, 0), value);
  }
}

export const compact = defineOp({
  name: 'compact',
  arrays: ['data', 'keep?'],
  keys: () => ['values', 'count'],
  record(plan, { data, keep = data }) {
    const { length, type } = data;
    checkLength(keep, length, 'compact\'s "keep"');
    if (length === 0) return { values: data.flat(), count: plan.zeros([], 'int32') };
    const blocks = Math.ceil(length / BLOCK);
    // With one block past the end, the last total is the count.
    const counting = { ...storing(keep.type), outputType: 'int32', output: [blocks + 1] };
    const before = runningTotals(plan, plan.launch(countKept, counting, keep.flat()), true);
    const { precision } = storing(floatTypeOf(data, keep));
    const moving = { precision, outputType: type, output: [length], threads: [blocks] };
    const values = plan.launch(moveKept, moving, data.flat(), keep.flat(), before);
    return { values, count: before.view(blocks, []) };
  },
  finish({ values, count }) {
    const isArray = values instanceof Object && 'subarray' in values;
    return {
      values: isArray ? /** @type {Float32Array} */ (values).subarray(0, Number(count)) : values,
      count,
    };
  },
});
