// gpu.js splits a call in two: `run` computes, and `renderOutput` gives the result.

import { calls } from '../api/intercept.js';
import { Texture } from '../api/texture.js';
import { createError } from '../core/errors.js';

/** @typedef {import('../api/kernel.js').Kernel} Kernel */

/**
 * Only this way of calling keeps its result, which would otherwise outlive the caller's need of it.
 * @param {Kernel} kernel
 * @param {unknown[]} args
 */
export function run(kernel, ...args) {
  if (calls.interceptor) return calls.interceptor(kernel, args, undefined);
  const result = kernel.call(args, undefined);
  kernel.keep(result);
  return result;
}

/**
 * The main output of the last call: a copy of its arrays, or its texture.
 * @param {Kernel} kernel
 */
export function renderOutput(kernel) {
  const { kept, handles, settings } = kernel;
  if (settings.graphical && !settings.pipeline) return undefined;
  const isOverwritten = settings.pipeline && !settings.immutable;
  /** @param {unknown} result */
  const render = (result) => {
    const main = settings.subKernels ? Object(result).result : result;
    return isOverwritten ? main : copy(main);
  };
  if (kept) return kept instanceof Promise ? kept.then(render) : render(kept);
  if (handles[0] && isOverwritten) return handles[0];
  throw createError(
    'ERR_OUTPUT',
    'There is no output to render: call kernel.run(...) first. A plain call returns its result, and keeps none',
  );
}

/**
 * @param {unknown} result
 * @returns {unknown}
 */
function copy(result) {
  if (result instanceof Texture) return result.clone();
  return Array.isArray(result) ? result.map(copy) : /** @type {Float32Array} */ (result).slice();
}
