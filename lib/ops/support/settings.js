// What the ops share in checking their options and setting up their kernels.

import { describe } from '../../core/describe.js';
import { createError } from '../../core/errors.js';

/** @typedef {import('../../api/plan/handle.js').Handle} Handle */

/**
 * The settings of a kernel that computes in this type, and stores it.
 * @param {import('../../frontend/index.js').ElementType} type
 */
export function storing(type) {
  return { outputType: type, precision: type === 'float64' ? 'double' : 'single' };
}

/** @param {Handle} data */
export const isFloat = ({ type }) => type.startsWith('float');

/**
 * @param {unknown} value
 * @param {string} name
 * @param {number} least
 */
export function checkWhole(value, name, least) {
  if (typeof value === 'number' && Number.isInteger(value) && value >= least) return value;
  const message = `${name} must be a whole number of at least ${least}, not ${describe(value)}`;
  throw createError('ERR_SETTING', message);
}

/**
 * @param {Handle} array
 * @param {number} length
 * @param {string} name
 */
export function checkLength(array, length, name) {
  if (array.length === length) return;
  throw createError('ERR_SIZE', `${name} must have ${length} elements, not ${array.length}`);
}
