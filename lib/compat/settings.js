// gpu.js's settings that change nothing here.

import { checkType } from '../api/arguments/declared.js';
import { GPU_SETTINGS } from '../api/gpu.js';
import { LAUNCH_SETTINGS } from '../api/plan/recorder.js';
import { KERNEL_SETTINGS, flag } from '../api/settings.js';

/**
 * Kept so that they can be read back, with gpu.js's defaults.
 * @type {Record<string, { initial: unknown, check: import('../api/settings.js').Check }>}
 */
export const IGNORED = {
  context: { initial: null, check: (value) => value },
  dynamicArguments: { initial: false, check: flag },
  fixIntegerDivisionAccuracy: { initial: null, check: flag },
  optimizeFloatMemory: { initial: null, check: flag },
  returnType: { initial: null, check: checkType },
  strictIntegers: { initial: false, check: flag },
  useLegacyEncoder: { initial: false, check: flag },
  validate: { initial: true, check: flag },
};

/**
 * @param {string} name of an ignored setting
 * @param {unknown} value
 */
export const checkIgnored = (name, value) =>
  value == null ? null : IGNORED[name].check(value, name);

export const IGNORED_NAMES = Object.keys(IGNORED);

/** What gpu.js documents for a kernel or its own tests pass, and is not even kept. */
const DROPPED =
  'hardcodeConstants mode onRequestFallback onRequestSwitchKernel pluginNames poolSize';

KERNEL_SETTINGS.add(IGNORED_NAMES, DROPPED.split(' '));
LAUNCH_SETTINGS.add([], IGNORED_NAMES);
GPU_SETTINGS.add(
  ['nativeFunctions', 'canvas', 'context'],
  ['onIstanbulCoverageVariable', 'removeIstanbulCoverage'],
);
