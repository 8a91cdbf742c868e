import { createError } from '../core/errors.js';
import { printable } from '../core/format.js';

export const quote = (name = '') => `"${printable(name)}"`;

/** @param {string} message */
export const malformed = (message) =>
  createError('ERR_FORMAT', `The model is malformed: ${message}`);

/** @param {string} message about a node, whose name is put in front later */
export const invalid = (message) => createError('ERR_FORMAT', message);

/** @param {string} what */
export const unsupported = (what) => createError('ERR_UNSUPPORTED', `${what} is not supported`);
