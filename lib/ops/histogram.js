import { describe } from '../api/words.js';
import { createError } from '../errors.js';
import { defineOp } from './define.js';
import { addWrapping } from './reduce.js';
import { checkWhole, storing } from './settings.js';

/** @typedef {import('../plan/recorder.js').Thread} Thread */
/** @typedef {{ bins?: number, min?: number, max?: number }} Options */

/** Threads that count in one copy of the bins get in each other's way. */
const MOST_COPIES = 64;
const VALUES_PER_BIN = 16;

/** @this {Thread} @param {number[]} data @param {number} length @param {number} share */
function countValues(data, length, share) {
  const { bins, low, high, range, isDouble } = this.constants;
  const round = (/** @type {number} */ value) => (isDouble ? value : Math.fround(value));
  const i = this.thread.y * share + this.thread.x;
  const value = data[i];
  if (i < length && value >= low && value <= high) {
    const bin = Math.floor(round(round(round(value - low) * bins) / range));
    this.atomicAdd(this.thread.y * bins + Math.min(bin, bins - 1), 1);
  }
}

export const histogram = defineOp({
  name: 'histogram',
  arrays: ['data'],
  options: ['bins', 'min', 'max'],
  record(plan, { data }, /** @type {Options} */ { bins = 256, min = 0, max = min + bins }) {
    checkWhole(bins, 'bins', 1);
    const isDouble = data.type === 'float64';
    const round = isDouble ? Number : Math.fround;
    const [low, high] = [round(min), round(max)];
    if (
      typeof min !== 'number' ||
      typeof max !== 'number' ||
      !(low < high) ||
      !isFinite(high - low)
    ) {
      const given = `${describe(min)} and ${describe(max)}`;
      throw createError(
        'ERR_SETTING',
        `min and max must be finite, with min below max, not ${given}`,
      );
    }
    const { length } = data;
    if (length === 0) return plan.zeros([bins], 'int32');
    const copies = Math.min(MOST_COPIES, Math.ceil(length / (bins * VALUES_PER_BIN)));
    const share = Math.ceil(length / copies);
    const settings = {
      ...storing(data.type),
      outputType: 'int32',
      output: [bins, copies],
      threads: [share, copies],
      constants: { bins, low, high, range: round(high - low), isDouble },
    };
    const counts = plan.launch(countValues, settings, data.flat(), length, share);
    return copies === 1 ? counts.flat() : addWrapping(plan, counts, { axis: 1 });
  },
});
