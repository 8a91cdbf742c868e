// Sums by group. A CPU adds each value to its group's total, in doubles. A GPU cannot do that
// atomically, nor can anything do it reproducibly, so there the values are sorted into their groups.

import { allocate } from '../core/elements.js';
import { sort } from './sort.js';
import { sum, typeOfSum } from './sum.js';
import { addingIn } from './support/adder.js';
import { defineOp } from './support/define.js';
import { startsOnSimd } from './support/device.js';
import { withKits } from './support/kit.js';
import { checkLength, checkWhole, storing } from './support/settings.js';
import { converted } from './support/types.js';

/** @typedef {import('../api/plan/handle.js').Handle} Handle */
/** @typedef {import('../api/plan/recorder.js').Recorder} Recorder */
/** @typedef {import('../api/plan/recorder.js').Thread} Thread */
/** @typedef {{ segments?: number }} Options */

const MOST_THREADS_PER_SEGMENT = 256;
const VALUES_PER_THREAD = 16;

/** @this {Thread} @param {number[]} data @param {number[]} ids */
function addToSegment(data, ids) {
  this.atomicAdd(ids[this.thread.x], data[this.thread.x]);
}

/** @this {Thread} @param {number[]} ids @param {number} segments */
function segmentOf(ids, segments) {
  const id = ids[this.thread.x];
  return id > -1 && id < segments ? id : segments;
}

/** @this {Thread} @param {number[]} sorted @param {number} length @param {number} steps */
function findStart(sorted, length, steps) {
  let start = 0;
  for (let step = 0; step < steps; step++) {
    const next = start + (1 << (steps - 1 - step));
    if (next <= length && sorted[next - 1] < this.thread.x) start = next;
  }
  return start;
}

/**
 * @template Value
 * @this {Thread} @param {import('./support/adder.js').Adder<Value>} adder @param {number[]} data
 * @param {number[]} starts
 */
function addShare({ at, add, zero, give }, data, starts) {
  const { x, y } = this.thread;
  let total = zero;
  for (let i = starts[y] + x; i < starts[y + 1]; i += this.output.x)
    total = add(total, at(data, i));
  return give(total);
}

/**
 * @param {Recorder} plan
 * @param {Handle} data
 * @param {Handle} ids
 * @param {number} segments
 * @param {Handle['type']} type
 */
function sumSorted(plan, data, ids, segments, type) {
  const { length } = data;
  const { kit, settings, take } = addingIn(plan, type);
  const words = { outputType: 'int32', precision: ids.type === 'float64' ? 'double' : 'single' };
  const groups = plan.launch(segmentOf, { ...words, output: [length] }, ids.flat(), segments);
  const { keys, values } = Object(sort(plan, groups, data));
  const finding = { outputType: 'int32', output: [segments + 1] };
  const starts = plan.launch(findStart, finding, keys, length, 32 - Math.clz32(length));
  const wanted = Math.ceil(length / (segments * VALUES_PER_THREAD));
  const output = [Math.min(wanted, MOST_THREADS_PER_SEGMENT), segments];
  const shares = plan.launch(
    withKits(addShare, kit),
    { ...settings, output },
    take(values),
    starts,
  );
  return /** @type {Handle} */ (sum(plan, shares.flat().as(type).reshape(output), { axis: 'x' }));
}

/**
 * @param {Recorder} plan
 * @param {Record<string, Handle>} arrays
 * @param {Options} options
 */
function check(plan, { data, ids }, { segments }) {
  checkLength(ids, data.length, 'segmentSum\'s "ids"');
  return {
    segments: checkWhole(segments, 'segments', 1),
    type: typeOfSum(plan, data, data.length),
  };
}

export const segmentSum = defineOp({
  name: 'segmentSum',
  arrays: ['data', 'ids'],
  options: ['segments'],
  record(plan, { data, ids }, /** @type {Options} */ options) {
    const { segments, type } = check(plan, { data, ids }, options);
    const { gpu } = plan;
    if (data.length === 0) return plan.zeros([segments], type);
    const isOnCpu = gpu.session.placement === 'js' || startsOnSimd(gpu);
    if (!isOnCpu || gpu.defaults.reproducible) return sumSorted(plan, data, ids, segments, type);
    const adding = { ...storing('float64'), output: [segments], threads: [data.length] };
    return converted(plan, plan.launch(addToSegment, adding, data.flat(), ids.flat()), type);
  },
  plainly(plan, { data, ids }, options) {
    const { segments, type } = check(plan, { data, ids }, options);
    const totals = allocate(Float64Array, segments);
    for (let i = 0; i < data.length; i++) {
      const id = ids.values[i];
      if (id > -1 && id < segments) totals[id | 0] += data.values[i];
    }
    return type === 'float64' ? totals : Float32Array.from(totals);
  },
});
