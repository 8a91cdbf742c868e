// Keeps some elements. Running totals of how many each block keeps say where they go.

import { BLOCK, startsOf } from './scan.js';
import { defineOp } from './support/define.js';
import { withKits } from './support/kit.js';
import { bitsOf, keysOf } from './support/order.js';
import { checkLength, storing } from './support/settings.js';
import { copyOf } from './support/short.js';

/** @typedef {import('../api/plan/recorder.js').Thread} Thread */
/** @typedef {import('./support/order.js').Keys} Keys */

/** @this {Thread} @param {Keys} keys @param {number[]} keep */
function countKept({ isZero }, keep) {
  let count = 0;
  for (let k = 0; k < 4; k++) count += isZero(keep, this.thread.x * 4 + k) ? 0 : 1;
  return count;
}

/**
 * An element that is dropped stores a kept one of its block again. That costs less than a branch
 * for each, which no processor could predict.
 * @this {Thread} @param {Keys} keys @param {number[]} data @param {number[]} keep
 * @param {number[]} before
 */
function moveKept({ isZero }, data, keep, before) {
  const i = this.thread.x * 4;
  const start = before[this.thread.x];
  if (before[this.thread.x + 1] === start) return;
  let value = data[i + 3];
  for (let k = 2; k >= 0; k--) value = isZero(keep, i + k) ? value : data[i + k];
  let count = 0;
  for (let k = 0; k < 4; k++) {
    value = isZero(keep, i + k) ? value : data[i + k];
    count += isZero(keep, i + k) ? 0 : 1;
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
    const [blocks, keys, flags] = [Math.ceil(length / BLOCK), keysOf(keep), bitsOf(keep)];
    // With one block past the end, the last total is the count.
    const counting = { outputType: 'int32', output: [blocks + 1] };
    const counts = plan.launch(withKits(countKept, keys), counting, flags);
    const before = startsOf(plan, counts);
    const load = type === 'float64' ? data.flat() : bitsOf(data);
    const moving = { ...storing(load.type), output: [length], threads: [blocks] };
    const values = plan.launch(withKits(moveKept, keys), moving, load, flags, before).as(type);
    return { values, count: before.view(blocks, []) };
  },
  plainly(_, { data, keep = data }) {
    checkLength(keep, data.length, 'compact\'s "keep"');
    const [values, flags] = [copyOf(data), keep.values];
    let count = 0;
    for (let i = 0; i < values.length; i++) if (flags[i] !== 0) values[count++] = values[i];
    return { values: values.fill(0, count).subarray(0, count), count };
  },
  finish({ values, count }) {
    const isArray = values instanceof Object && 'subarray' in values;
    return {
      values: isArray ? /** @type {Float32Array} */ (values).subarray(0, Number(count)) : values,
      count,
    };
  },
});
