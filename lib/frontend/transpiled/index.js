// Kernels often come through a build step. This folder knows what such tools do to a function, and
// undoes it in the tree. Calls of their helpers stay, and ../trace/helpers.js gives them a meaning.

import { HAS_COUNTERS, removeCounters } from './coverage.js';
import { HAS_ITERATORS, HAS_JUMPS, numberJumps, restoreForOf } from './loops.js';
import {
  HAS_ARGUMENTS,
  HAS_DEFAULTS,
  defaultedParameters,
  hiddenParameters,
  restoreMemberDefaults,
  restoreRest,
} from './parameters.js';

/**
 * @param {import('acorn').Function} fn changed in place
 * @param {string} source which spares most functions a search of their tree
 * @returns {{ hidden: string[], defaulted: Set<string> }} the parameters that are no longer in its
 *   list, and those in it that no longer show their default
 */
export function restore(fn, source) {
  if (HAS_COUNTERS.test(source)) removeCounters(fn);
  if (HAS_ITERATORS.test(source)) restoreForOf(fn);
  if (HAS_JUMPS.test(source)) numberJumps(fn);
  if (HAS_ARGUMENTS.test(source)) restoreRest(fn);
  if (!HAS_DEFAULTS.test(source)) return { hidden: [], defaulted: new Set() };
  restoreMemberDefaults(fn);
  return { hidden: hiddenParameters(fn), defaulted: defaultedParameters(fn) };
}
