// What ops need to know of where they will run.

import { createError } from '../../core/errors.js';
import { platform } from '../../core/platform.js';

/** @typedef {import('../../api/gpu.js').BaseGPU} GPU */

/** @param {GPU} gpu */
export const startsOnSimd = ({ session }) =>
  session.placement === 'pinned'
    ? session.context()?.device?.type === 'cpu'
    : session.placement !== 'js' && platform.backends.includes('simd');

/** @param {GPU} gpu */
export const lacksDoubles = ({ session }) =>
  session.placement === 'pinned' && !session.context()?.device?.float64;

/** @param {GPU} gpu */
export const asksForSingle = ({ defaults: { precision } }) =>
  Boolean(precision) && precision !== 'double';

/**
 * The type to compute in, where float64 cannot be had without doubles.
 * @param {GPU} gpu
 * @param {string} what needs them
 * @returns {'float32' | 'float64'}
 */
export function requireDoubles(gpu, what) {
  if (!lacksDoubles(gpu)) return 'float64';
  if (asksForSingle(gpu)) return 'float32';
  throw createError(
    'ERR_UNSUPPORTED',
    `${what} needs doubles for this data, and ${gpu.session.context()?.device?.name} lacks them. ` +
      "To compute in float32, set precision: 'single' where the mode or the device is set.",
  );
}
