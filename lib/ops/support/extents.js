// How large and how fine an array's values are, which decides whether their sums fit a type.

import { PlanCache } from '../../api/plan/cache.js';
import { elementOf } from '../../core/elements.js';
import { SMALL_LIMIT } from '../../frontend/index.js';
import { max, min } from '../extremes.js';
import { startsOnSimd } from './device.js';
import { isFloat } from './settings.js';

/** @typedef {import('../../api/gpu.js').BaseGPU} GPU */
/** @typedef {import('../../api/plan/handle.js').Handle} Handle */

/**
 * @typedef {object} Extent
 * @property {number} largest no finite value is greater in size
 * @property {number} scale a power of two that makes every value whole, or Infinity
 */

/** From this length on, a loop in JavaScript would take longer than the op that it is for. */
const LONG = 2 ** 15;
const PLANS_KEPT = 16;

/** @type {WeakMap<GPU, PlanCache>} apart from the ops' own, which are in use meanwhile */
const caches = new WeakMap();

/** @type {WeakMap<object, Extent>} of constants, which a cached plan asks about at every call */
const measured = new WeakMap();

/**
 * @param {GPU} gpu
 * @param {import('../../engines/engine.js').NumberArray} integers
 * @returns {ArrayLike<number>} some of them, with the least and the greatest among those
 */
function candidatesIn(gpu, integers) {
  if (integers.length < LONG || !startsOnSimd(gpu)) return integers;
  if (!caches.has(gpu)) caches.set(gpu, new PlanCache(gpu, PLANS_KEPT));
  const { plan } = /** @type {PlanCache} */ (caches.get(gpu)).find({
    key: '',
    family: 'extent',
    args: [integers],
    labelOf: () => "An op's array",
    keepingOf: () => 'exact',
    results: 'rows',
    record: (recorder, [data]) => [min(recorder, data), max(recorder, data)],
  });
  return /** @type {number[]} */ (plan.run(integers));
}

/**
 * @param {ArrayLike<number>} values
 * @returns {Extent}
 */
function measure(values) {
  let [largest, scale] = [0, 1];
  for (let i = 0; i < values.length; i++) {
    const size = Math.abs(values[i]);
    // Any float adds NaN and the infinities exactly, but they are not whole.
    if (!(size < Infinity)) scale = Math.max(scale, 2);
    else if (size > largest) largest = size;
    while (Math.floor(size * scale) < size * scale) {
      if ((scale *= 2) > SMALL_LIMIT) return { largest: Infinity, scale: Infinity };
    }
  }
  return { largest, scale };
}

/**
 * @param {Handle} data
 * @returns {Extent}
 */
export function extentOfType(data) {
  if (isFloat(data)) return { largest: Infinity, scale: Infinity };
  const count = 256 ** data.shape.Type.BYTES_PER_ELEMENT;
  return { largest: data.type.startsWith('uint') ? count - 1 : count / 2, scale: 1 };
}

/**
 * From the values, where they can be seen.
 * @param {GPU} gpu
 * @param {Handle} data
 */
export function extentOf(gpu, data) {
  const { region, type } = data;
  const { values } = region;
  if (!values || elementOf(values) !== type) return extentOfType(data);
  const extent =
    measured.get(region) ?? measure(isFloat(data) ? values : candidatesIn(gpu, values));
  if (region.role === 'constant') measured.set(region, extent);
  return extent;
}
