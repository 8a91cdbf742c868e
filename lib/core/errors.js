// Every error the package throws has a stable `code`. Messages may be reworded; codes may not.

/** Each code, with the class of its errors. docs/reference/api.md explains them. */
export const ERROR_CLASSES = Object.freeze({
  // What the caller passed.
  ERR_ARGUMENT: TypeError,
  ERR_SETTING: TypeError,
  ERR_SIZE: RangeError,
  ERR_INPUT_SIZE: Error,
  ERR_OUTPUT: Error,
  ERR_FORMAT: Error,
  // What a kernel's source says.
  ERR_KERNEL_SYNTAX: SyntaxError,
  ERR_KERNEL_UNSUPPORTED: SyntaxError,
  ERR_KERNEL_IDENTIFIER: Error,
  ERR_KERNEL_TYPE: TypeError,
  // What happened while it ran.
  ERR_OUT_OF_BOUNDS: RangeError,
  ERR_LOOP_LIMIT: RangeError,
  ERR_LIMIT: RangeError,
  ERR_OUT_OF_MEMORY: RangeError,
  ERR_DELETED: Error,
  ERR_DESTROYED: Error,
  ERR_PIPELINE: Error,
  // The machine.
  ERR_UNSUPPORTED: Error,
  ERR_NO_BACKEND: Error,
  ERR_NO_DEVICE: Error,
  ERR_DEVICE: Error,
  ERR_INTERNAL: Error,
});

/** @typedef {keyof typeof ERROR_CLASSES} ErrorCode */
/** @typedef {Error & { code: ErrorCode }} CodedError */

/**
 * Makes an error to throw: `throw createError('ERR_ARGUMENT', 'Argument "a" is null')`.
 * @param {ErrorCode} code
 * @param {string} message what is wrong, and what to do about it
 * @param {{ cause?: unknown }} [options]
 * @returns {CodedError}
 */
export function createError(code, message, options) {
  return Object.assign(new ERROR_CLASSES[code](message, options), { code });
}

/** @type {Set<string>} */
const warned = new Set();

/**
 * Prints a warning, once per process for each key.
 * @param {string} key
 * @param {string} message
 */
export function warnOnce(key, message) {
  if (warned.has(key)) return;
  warned.add(key);
  console.warn(`breakeven: ${message}`);
}
