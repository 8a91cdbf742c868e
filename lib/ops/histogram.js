import { describe } from '../api/words.js';
import { createError } from '../errors.js';
import { defineOp } from './define.js';
import { addWrapping } from './reduce.js';
import { checkWhole, isFloat, storing } from './settings.js';

/** @typedef {import('../plan/handle.js').Handle} Handle */
/** @typedef {import('../plan/recorder.js').Thread} Thread */
/** @typedef {{ bins?: number, min?: number, max?: number }} Options */

/** Threads that count in one copy of the bins get in each other's way. */
const MOST_COPIES = 64;
const VALUES_PER_BIN = 16;
/** On a CPU an atomic addition costs several plain ones, so a few threads count on their own. */
const COUNTING_THREADS = 16;
const MOST_OWN_BINS = 2048;

/**
 * The bin of a value, or -1.
 * @this {Thread | void} @param {number} value
 */
function binOf(value) {
  const { bins, low, high, times, over, isExact } = /** @type {Thread} */ (this).constants;
  const round = (/** @type {number} */ number) => (isExact ? number : Math.fround(number));
  const quotient = round(round(round(value - low) * times) / over);
  return value >= low && value <= high ? Math.min(Math.floor(quotient) | 0, bins - 1) : -1;
}

/** @this {Thread} @param {number[]} data @param {number} length @param {number} share */
function countOne(data, length, share) {
  const i = this.thread.y * share + this.thread.x;
  const bin = binOf(data[i]);
  if (i < length && bin >= 0) this.atomicAdd(this.thread.y * this.constants.bins + bin, 1);
}

/** @this {Thread} @param {number[]} data @param {number} length @param {number} share */
function countMany(data, length, share) {
  const { bins, width, turns } = this.constants;
  const counts = new Int32Array(bins + 1);
  for (let turn = 0; turn < turns; turn++) {
    const i = this.thread.y * share + turn * width + this.thread.x;
    counts[i < length ? binOf(data[i]) + 1 : 0] += 1;
  }
  for (let bin = 0; bin < bins; bin++) this.atomicAdd(this.thread.y * bins + bin, counts[bin + 1]);
}

/** @type {(a: number, b: number) => number} */
const commonFactor = (a, b) => (b === 0 ? a : commonFactor(b, a % b));

/**
 * The constants of `binOf`, where it can work in whole numbers.
 * @param {Handle} data
 * @param {Required<Options>} options
 */
function wholeScale(data, { bins, min, max }) {
  const isWhole = !isFloat(data) && Number.isInteger(min) && Number.isInteger(max);
  if (!isWhole || min < -(2 ** 31) || max > 2 ** 32 || max <= min) return null;
  const factor = commonFactor(max - min, bins);
  const [times, over] = [bins / factor, (max - min) / factor];
  if (over >= 2 ** 32 || (max - min) * times > 2 ** 52) return null;
  return { low: min, high: Math.min(max, 2 ** 32 - 1), times, over, isExact: true };
}

/**
 * @param {Handle} data
 * @param {Required<Options>} options
 */
function floatScale(data, { bins, min, max }) {
  const isExact = data.type === 'float64';
  const round = isExact ? Number : Math.fround;
  const [low, high] = [round(min), round(max)];
  const range = round(high - low);
  if (typeof min !== 'number' || typeof max !== 'number' || !(range > 0 && range < Infinity)) {
    const given = `${describe(min)} and ${describe(max)}`;
    const message = `min and max must be finite, with min below max, not ${given}`;
    throw createError('ERR_SETTING', message);
  }
  // Multiplying first would round a value that lies on the edge of a bin.
  const width = range / bins;
  if (Math.fround(width) === width) return { low, high, times: 1, over: width, isExact };
  const scale = round(range * bins) < Infinity ? 1 : 2 ** -32;
  return { low, high, times: bins * scale, over: range * scale, isExact };
}

/** @param {import('../api/gpu.js').GPU} gpu */
const startsOnSimd = ({ session }) =>
  session.placement === 'pinned'
    ? session.context()?.device?.backend === 'simd'
    : session.placement !== 'js';

export const histogram = defineOp({
  name: 'histogram',
  arrays: ['data'],
  options: ['bins', 'min', 'max'],
  record(plan, { data }, /** @type {Options} */ { bins = 256, min = 0, max = min + bins }) {
    checkWhole(bins, 'bins', 1);
    const scale = wholeScale(data, { bins, min, max }) ?? floatScale(data, { bins, min, max });
    const { length } = data;
    if (length === 0) return plan.zeros([bins], 'int32');
    const perCopy = bins * VALUES_PER_BIN;
    const countsMany =
      bins <= MOST_OWN_BINS && length >= perCopy * COUNTING_THREADS && startsOnSimd(plan.gpu);
    const width = countsMany ? COUNTING_THREADS : 1;
    const copies = Math.min(MOST_COPIES, Math.ceil(length / (perCopy * width)));
    const turns = Math.ceil(length / (copies * width));
    const settings = {
      ...storing(data.type),
      outputType: 'int32',
      output: [bins, copies],
      threads: [countsMany ? width : turns, copies],
      functions: [binOf],
      constants: { ...scale, bins, ...(countsMany && { width, turns }) },
    };
    const source = countsMany ? countMany : countOne;
    const counts = plan.launch(source, settings, data.flat(), length, turns * width);
    return copies === 1 ? counts.flat() : addWrapping(plan, counts, { axis: 1 });
  },
});
