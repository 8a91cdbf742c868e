// The one place where text becomes JavaScript, which a Content-Security-Policy may forbid.

import { createError } from './errors.js';

/** @type {unknown} remembered, since each attempt is reported as a violation */
let refusal;

/**
 * `new Function`, with an error that says what to do where that is forbidden.
 * @param {string[]} parts the parameters' names, then the body
 */
export function createFunction(...parts) {
  try {
    if (!refusal) return new Function(...parts);
  } catch (error) {
    if (!(error instanceof EvalError)) throw error;
    refusal = error;
  }
  throw createError(
    'ERR_NO_BACKEND',
    "The js backend compiles kernels with new Function, which this page's " +
      "Content-Security-Policy forbids. Add 'unsafe-eval' to its script-src, or pin mode " +
      "'webgl2' or 'webgpu', which need no eval.",
    { cause: refusal },
  );
}

/** @type {boolean | undefined} */
let isAllowed;

export function canCreateFunctions() {
  try {
    return (isAllowed ??= Boolean(createFunction('')));
  } catch {
    return (isAllowed = false);
  }
}
