// Which of a histogram's bins a value is in: as doubles have it, on a device without them too.

import { describe } from '../core/describe.js';
import { createError } from '../core/errors.js';
import { lacksDoubles } from './support/device.js';
import { kitOf, withKits } from './support/kit.js';
import { bitsOf, keysOf } from './support/order.js';
import { isFloat } from './support/settings.js';
import { converted } from './support/types.js';

/** @typedef {import('../api/plan/handle.js').Handle} Handle */
/** @typedef {import('../api/plan/recorder.js').Recorder} Recorder */
/** @typedef {import('../api/plan/recorder.js').Thread} Thread */
/** @typedef {{ bins: number, min: number, max: number }} Range */
/** @typedef {{ bins: number, low: number, high: number, times: number, over: number }} Scale */

/**
 * A kit.
 * @param {Scale} scale
 * @returns {(value: number) => number} its bin, or -1
 */
function placer({ bins, low, high, times, over }) {
  return (value) => {
    const bin = Math.floor(((value - low) * times) / over);
    return value >= low && value <= high ? (bin < bins ? bin : bins - 1) : -1;
  };
}

/** @type {(a: number, b: number) => number} */
const commonFactor = (a, b) => (b === 0 ? a : commonFactor(b, a % b));

/**
 * @param {Range} range
 * @param {boolean} isWhole whether the values are
 * @returns {Scale}
 */
function scaleOf({ bins, min, max }, isWhole) {
  const width = max - min;
  if (typeof min !== 'number' || typeof max !== 'number' || !(width > 0 && width < Infinity)) {
    const given = `${describe(min)} and ${describe(max)}`;
    const message = `min and max must be finite, with min below max, not ${given}`;
    throw createError('ERR_SETTING', message);
  }
  // Past 2^53 the product would round a whole value that lies on the edge of a bin.
  const cancels = (isWhole || width * bins > 2 ** 53) && [min, max].every(Number.isSafeInteger);
  const common = cancels ? commonFactor(width, bins) : 1;
  const factor = width * bins < Infinity ? common : 2 ** 32;
  return { bins, low: min, high: max, times: bins / factor, over: width / factor };
}

/**
 * Whether single places 32-bit integers exactly.
 * @param {Scale} scale
 */
function suitsWords({ low, high, times, over }) {
  const isWhole = Number.isInteger(low) && Number.isInteger(high);
  return isWhole && low >= -(2 ** 31) && Math.max(high, over) < 2 ** 32 && over * times <= 2 ** 52;
}

/**
 * The least double in each bin or a later one, and then the greatest in any.
 * @param {Scale} scale
 */
function edgesOf(scale) {
  const { bins, low, high } = scale;
  const binOf = placer(scale);
  const edges = new Float64Array(bins + 1).fill(high).fill(low, 0, 1);
  for (let bin = 1; bin < bins; bin++) {
    let [below, above] = [low, high];
    for (let middle; (middle = below + (above - below) / 2) > below && middle < above;) {
      if (binOf(middle) < bin) below = middle;
      else above = middle;
    }
    edges[bin] = above;
  }
  return edges;
}

/**
 * The least float32 that is no less.
 * @param {number} value
 */
function roundedUp(value) {
  const float = Float32Array.of(value);
  if (float[0] < value) new Int32Array(float.buffer)[0] += value > 0 ? 1 : -1;
  return float[0];
}

/**
 * @this {Thread} @param {import('./support/order.js').Keys} keys @param {number[]} data
 * @param {number[]} edges
 */
function searchEdges({ at, isBelow }, data, edges) {
  const { bins, steps } = this.constants;
  const key = at(data, this.thread.x);
  let bin = 0;
  for (let step = steps - 1; step >= 0; step--) {
    const next = bin | (1 << step);
    bin = next >= bins || isBelow(key, at(edges, next)) ? bin : next;
  }
  return isBelow(key, at(edges, 0)) || isBelow(at(edges, bins), key) ? -1 : bin;
}

/**
 * Each value's bin, found among edges that are worked out here.
 * @param {Recorder} plan
 * @param {Handle} given
 * @param {Scale} scale
 */
function searchBins(plan, given, scale) {
  const { bins } = scale;
  const isSingle = isFloat(given) && given.type !== 'float64';
  const data = converted(plan, given, isSingle ? 'float32' : 'float64');
  const inward = isSingle ? roundedUp : Number;
  // -0 has a key of its own, just below that of 0.
  const edges = edgesOf(scale).map((edge, bin) =>
    bin < bins ? inward(edge) || -0 : -inward(-edge) || 0,
  );
  const table = plan.constant(isSingle ? Float32Array.from(edges) : edges);
  const constants = { bins, steps: Math.ceil(Math.log2(bins)) };
  const settings = { outputType: 'int32', output: [data.length], constants };
  return plan.launch(withKits(searchEdges, keysOf(data)), settings, bitsOf(data), bitsOf(table));
}

/**
 * @param {Handle} data
 * @param {Range} range
 */
export const binFinder = (data, range) => placer(scaleOf(range, !isFloat(data)));

/**
 * A kit that gives the bins of `values` on this device, and the arithmetic that it needs.
 * @param {Recorder} plan
 * @param {Handle} data
 * @param {Range} range
 * @returns {{ values: Handle, kit: string, precision: string }}
 */
export function prepareBins(plan, data, range) {
  const scale = scaleOf(range, !isFloat(data));
  const [values, kit] = [data.flat(), kitOf(placer, scale)];
  if (!isFloat(data) && suitsWords(scale)) return { values, kit, precision: 'single' };
  if (!lacksDoubles(plan.gpu) || data.length === 0) return { values, kit, precision: 'double' };
  const { bins } = range;
  return prepareBins(plan, searchBins(plan, data, scale), { bins, min: 0, max: bins });
}
