import { createError } from '../core/errors.js';

/**
 * @param {string} name the option's, without its dashes
 * @param {string} text
 */
export function positiveNumber(name, text) {
  const value = Number(text);
  if (Number.isFinite(value) && value > 0) return value;
  throw createError('ERR_ARGUMENT', `--${name} needs a number above 0, not "${text}".`);
}
