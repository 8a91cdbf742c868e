import { allocate } from '../core/elements.js';
import { binFinder, prepareBins } from './bins.js';
import { addUp } from './sum.js';
import { defineOp } from './support/define.js';
import { startsOnSimd } from './support/device.js';
import { withKits } from './support/kit.js';
import { layoutOf } from './support/levels.js';
import { checkWhole } from './support/settings.js';

/** @typedef {import('../api/plan/recorder.js').Thread} Thread */
/** @typedef {{ bins?: number, min?: number, max?: number }} Options */

/** Threads that count in one copy of the bins get in each other's way. */
const MOST_COPIES = 64;
const VALUES_PER_BIN = 16;
/** On a CPU an atomic addition costs several plain ones, so a few threads count on their own. */
const COUNTING_THREADS = 16;
const MOST_OWN_BINS = 2048;

/**
 * @this {Thread} @param {(value: number) => number} place @param {number[]} data
 * @param {number} length @param {number} share
 */
function countOne(place, data, length, share) {
  const i = this.thread.y * share + this.thread.x;
  const bin = place(data[i]);
  if (i < length && bin >= 0) this.atomicAdd(this.thread.y * this.constants.bins + bin, 1);
}

/**
 * @this {Thread} @param {(value: number) => number} place @param {number[]} data
 * @param {number} length @param {number} share @param {number} iterations
 */
function countMany(place, data, length, share, iterations) {
  const { bins, width } = this.constants;
  const counts = new Int32Array(bins + 1);
  for (let iteration = 0; iteration < iterations; iteration++) {
    const i = this.thread.y * share + iteration * width + this.thread.x;
    counts[i < length ? place(data[i]) + 1 : 0] += 1;
  }
  for (let bin = 0; bin < bins; bin++) this.atomicAdd(this.thread.y * bins + bin, counts[bin + 1]);
}

/** @param {Options} options */
function rangeOf({ bins = 256, min = 0, max = min + bins }) {
  return { bins: checkWhole(bins, 'bins', 1), min, max };
}

export const histogram = defineOp({
  name: 'histogram',
  arrays: ['data'],
  options: ['bins', 'min', 'max'],
  record(plan, { data }, /** @type {Options} */ options) {
    const range = rangeOf(options);
    const { bins } = range;
    const { values, kit, precision } = prepareBins(plan, data, range);
    const { length } = data;
    if (length === 0) return plan.zeros([bins], 'int32');
    const perCopy = bins * VALUES_PER_BIN;
    const countsMany =
      bins <= MOST_OWN_BINS && length >= perCopy * COUNTING_THREADS && startsOnSimd(plan.gpu);
    const width = countsMany ? COUNTING_THREADS : 1;
    const copies = Math.min(MOST_COPIES, Math.ceil(length / (perCopy * width)));
    const iterations = Math.ceil(length / (copies * width));
    const settings = {
      precision,
      outputType: 'int32',
      output: [bins, copies],
      threads: [countsMany ? width : iterations, copies],
      constants: { bins, ...(countsMany && { width }) },
    };
    const source = withKits(countsMany ? countMany : countOne, kit);
    const sizes = [length, iterations * width, ...(countsMany ? [iterations] : [])];
    const counts = plan.launch(source, settings, values, ...sizes);
    if (copies === 1) return counts.flat();
    return addUp(plan, counts, layoutOf(counts, { axis: 1 }), 'int32');
  },
  plainly(_, { data }, options) {
    const range = rangeOf(options);
    if (range.bins > MOST_OWN_BINS) return undefined;
    const [binOf, counts] = [binFinder(data, range), allocate(Int32Array, range.bins)];
    for (let i = 0; i < data.length; i++) {
      const bin = binOf(data.values[i]);
      if (bin >= 0) counts[bin]++;
    }
    return counts;
  },
});
