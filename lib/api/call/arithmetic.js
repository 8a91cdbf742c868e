// Which arithmetic a kernel has. docs/reference/language.md gives the rules.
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
 * The same rules, as a sentence.
 * @param {Arithmetic} arithmetic what a kernel has come to
 * @param {Partial<import('../settings.js').Settings>} settings
 * @param {import('../session.js').Session} session
 */
export function whyArithmetic(arithmetic, settings, session) {
  const { precision, outputType, pipeline, graphical } = settings;
  if (precision) return `${arithmetic === 'double' ? 'Double' : 'Single'}, as \`precision\` says.`;
  if (arithmetic === 'fitting') {
    const asker = pipeline ? '`pipeline`' : graphical ? '`graphical`' : 'the mode or the device';
    return `Single, because ${asker} asks for a GPU.`;
  }
  if (outputType === 'float64') return 'Double, because the output is float64.';
  return arithmeticOf(settings, session) === 'fitting'
    ? 'Double, because an argument or a constant has held what float32 cannot.'
    : "Double by default, to give JavaScript's answer.";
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
