// A loop over a short list is done in about the time that it takes to start a plan, whatever the
// list's length has been before. So under automatic placement, ops on those run as plain JavaScript.

import { readArguments, slotOf } from '../../api/arguments/values.js';
import { declare } from '../../api/plan/cache.js';
import { Recorder, keepingForOps } from '../../api/plan/recorder.js';
import { allocate, isNumberArray } from '../../core/elements.js';

/** @typedef {import('../../api/plan/handle.js').Handle} Handle */
/** @typedef {Handle & { values: import('../../engines/engine.js').NumberArray }} List */

const SHORT = 4096;

/** @param {unknown} list */
function isShort(list) {
  const isFlat = Array.isArray(list) ? typeof list[0] === 'number' : isNumberArray(list);
  const { length } = Object(list);
  return isFlat && length > 0 && length <= SHORT;
}

/**
 * An op's arrays with their values, or null unless it should run as plain JavaScript.
 * @param {import('../../api/gpu.js').BaseGPU} gpu
 * @param {string} op
 * @param {Record<string, unknown>} given
 * @returns {{ plan: Recorder, lists: Record<string, List> } | null} with a recording that stays empty
 */
export function readShortLists(gpu, op, given) {
  const { placement, events } = gpu.session;
  const [names, arrays] = [Object.keys(given), Object.values(given)];
  const isFree = placement === 'automatic' && !events && !gpu.defaults.reproducible;
  if (!isFree || !arrays.every(isShort)) return null;
  gpu.checkAlive();
  const slots = names.map((name) => slotOf(`${op}'s "${name}"`, keepingForOps(gpu)));
  const plan = new Recorder(gpu);
  /** @type {Record<string, List>} */
  const lists = {};
  for (const [i, value] of readArguments(arrays, slots).entries()) {
    const list = /** @type {List} */ (declare(plan, value));
    if (list.type === 'float16') return null;
    list.values = list.region.values = /** @type {List['values']} */ (value.data);
    lists[names[i]] = list;
  }
  return { plan, lists };
}

/** @param {List} list */
export function copyOf({ values, shape }) {
  const copy = allocate(shape.Type, shape.length);
  copy.set(values);
  return copy;
}
