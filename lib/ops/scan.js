// Running totals, and compaction, which they give the positions for.

import { defineOp } from './define.js';
import { checkLength, floatTypeOf, isFloat, storing } from './settings.js';

/** @typedef {import('../plan/handle.js').Handle} Handle */
/** @typedef {import('../plan/recorder.js').Thread} Thread */

const BLOCK = 8;

/** @this {Thread} @param {number[]} data */
function blockTotals(data) {
  const i = this.thread.x * 8;
  const first = data[i] + data[i + 1] + (data[i + 2] + data[i + 3]);
  return first + (data[i + 4] + data[i + 5] + (data[i + 6] + data[i + 7]));
}

/** @this {Thread} @param {number[]} data @param {number[]} before @param {number} own */
function withinBlocks(data, before, own) {
  const { x, y } = this.thread;
  let total = 0;
  for (let i = 0; i < 8; i++) total += i < x + own ? data[y * 8 + i] : 0;
  return this.constants.isOneBlock ? total : before[y] + total;
}

/**
 * @param {import('../plan/recorder.js').Recorder} plan
 * @param {Handle} data
 * @param {boolean} exclusive whether each total leaves its own element out
 * @returns {Handle}
 */
export function runningTotals(plan, data, exclusive) {
  const wholeType = data.type === 'uint32' ? 'uint32' : 'int32';
  const type = isFloat(data) ? floatTypeOf(data) : wholeType;
  if (data.length === 0) return plan.zeros([0], type);
  const blocks = Math.ceil(data.length / BLOCK);
  const flat = data.flat();
  const isOneBlock = blocks === 1;
  const before = isOneBlock
    ? flat
    : runningTotals(
        plan,
        plan.launch(blockTotals, { ...storing(type), output: [blocks] }, flat),
        true,
      );
  const settings = { ...storing(type), output: [BLOCK, blocks], constants: { isOneBlock } };
  return plan
    .launch(withinBlocks, settings, flat, before, exclusive ? 0 : 1)
    .view(0, [data.length]);
}

export const prefixSum = defineOp({
  name: 'prefixSum',
  arrays: ['data'],
  options: ['exclusive'],
  record: (plan, { data }, /** @type {{ exclusive?: boolean }} */ { exclusive = false }) =>
    runningTotals(plan, data, exclusive),
});

/** @this {Thread} @param {number[]} keep */
function flag(keep) {
  return keep[this.thread.x] !== 0 ? 1 : 0;
}

/** @this {Thread} @param {number[]} data @param {number[]} keep @param {number[]} counts */
function moveKept(data, keep, counts) {
  const { x } = this.thread;
  if (keep[x] !== 0) this.store(counts[x] - 1, data[x]);
}

export const compact = defineOp({
  name: 'compact',
  arrays: ['data', 'keep?'],
  keys: () => ['values', 'count'],
  record(plan, { data, keep = data }) {
    const { length, type } = data;
    checkLength(keep, length, 'compact\'s "keep"');
    if (length === 0) return { values: data.flat(), count: plan.zeros([], 'int32') };
    const asFlags = { ...storing(keep.type), outputType: 'uint8', output: [length] };
    const flags = plan.launch(flag, asFlags, keep.flat());
    const counts = runningTotals(plan, flags, false);
    const settings = { ...storing(type), output: [length], threads: [length] };
    const values = plan.launch(moveKept, settings, data.flat(), flags, counts);
    return { values, count: counts.view(length - 1, []) };
  },
  finish({ values, count }) {
    const isArray = values instanceof Object && 'subarray' in values;
    return {
      values: isArray ? /** @type {Float32Array} */ (values).subarray(0, Number(count)) : values,
      count,
    };
  },
});
