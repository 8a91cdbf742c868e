// Which arithmetic a kernel has. docs/language.md gives the rules.
import { losesDigits } from '../../frontend/index.js';

/**
 * 'fitting' is single, until an argument or a constant holds what float32 cannot.
 * @typedef {'double' | 'single' | 'fitting'} Arithmetic
 */

/**
 * @param {Partial<import('../settings.js').Settings>} settings
 * @param {import('../session.js').Session} session
 * @returns {Arithmetic}
 */
export function arithmeticOf({ precision, outputType, pipeline, graphical }, session) {
  if (precision) return precision === 'double' ? 'double' : 'single';
  // In gpu.js's cpu mode nothing stays on a device.
  if (outputType === 'float64' || session.cpuMode) return 'double';
  return session.asksForGpu || pipeline || graphical ? 'fitting' : 'double';
}

/**
 * Whether float32 would round any of some 32-bit integers.
 * @param {unknown} data a typed array; anything else is out of reach, and counts as small
 */
export function holdsLargeIntegers(data) {
  if (!ArrayBuffer.isView(data)) return false;
  const integers = /** @type {Int32Array} */ (data);
  for (let i = 0; i < integers.length; i++) if (losesDigits(integers[i])) return true;
  return false;
}
