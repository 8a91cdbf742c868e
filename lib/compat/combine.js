import { calls, intercept } from '../api/intercept.js';
import { Kernel } from '../api/kernel.js';
import { Texture } from '../api/texture.js';
import { describe } from '../core/describe.js';
import { createError } from '../core/errors.js';

/**
 * Joins kernels so that what passes between them stays on the device.
 * @param {unknown[]} parts the kernels, then the function that calls them
 * @returns {Function}
 */
export function combineKernels(parts) {
  const combined = parts.at(-1);
  if (typeof combined !== 'function') {
    const message = `combineKernels takes a function last, not ${describe(combined)}`;
    throw createError('ERR_ARGUMENT', message);
  }
  const kernels = parts.slice(0, -1).map(kernelOf);
  if (kernels.some(({ settings }) => settings.asyncMode)) {
    throw createError(
      'ERR_UNSUPPORTED',
      'combineKernels cannot join async kernels: chain them with await and pipeline: true',
    );
  }
  if (kernels.every(({ session }) => session.cpuMode)) return combined;
  for (const kernel of kernels) kernel.configure('pipeline', true);

  /** @type {(this: unknown, ...args: unknown[]) => unknown} */
  return function (...args) {
    // Inside a recording, the recorder keeps each result apart.
    if (calls.interceptor) return combined.apply(this, args);
    /** @type {Texture[]} */
    const borrowed = [];
    /** @param {Texture} texture */
    const keep = (texture) => borrowed[borrowed.push(texture.clone()) - 1];
    try {
      // A kernel may be called twice, and its second result must not overwrite its first.
      const result = intercept(
        (kernel, kernelArgs, target) => {
          const output = kernel.call(kernelArgs, target);
          const overwritten = kernels.includes(kernel) && !kernel.settings.immutable;
          return overwritten && target === undefined ? mapTextures(output, keep) : output;
        },
        () => combined.apply(this, args),
      );
      return mapTextures(result, (texture) => texture.toArray());
    } finally {
      for (const texture of borrowed) texture.delete();
    }
  };
}

/** @param {unknown} callable */
function kernelOf(callable) {
  const kernel = /** @type {{ kernel?: unknown } | null} */ (callable)?.kernel;
  if (kernel instanceof Kernel) return kernel;
  throw createError(
    'ERR_ARGUMENT',
    `combineKernels takes kernels first, not ${describe(callable)}`,
  );
}

/**
 * @param {unknown} result one value, a kernel map's several, or an array or an object of those
 * @param {(texture: Texture) => unknown} change
 * @returns {unknown}
 */
function mapTextures(result, change, depth = 3) {
  if (result instanceof Texture) return change(result);
  if (depth === 0) return result;
  /** @param {unknown} value */
  const inner = (value) => mapTextures(value, change, depth - 1);
  if (Array.isArray(result)) return result.map(inner);
  if (result?.constructor !== Object) return result;
  return Object.fromEntries(Object.entries(result).map(([key, value]) => [key, inner(value)]));
}
