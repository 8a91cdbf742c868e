// The seam by which kernel calls are recorded or watched instead of simply run.

/**
 * Gets each call in place of the kernel, and gives its result. `kernel.call(args, target)` runs it
 * after all; `kernel.prepare(forms)` gives what a recording needs.
 * @callback Interceptor
 * @param {import('./kernel.js').Kernel} kernel
 * @param {unknown[]} args
 * @param {unknown} target `into`'s, or undefined
 * @returns {unknown}
 */

/**
 * Likewise for the calls of compiled functions.
 * @typedef {(compiled: import('./compile/function.js').CompiledFunction, self: unknown, args: unknown[]) => unknown} FunctionInterceptor
 */

/** @type {{ interceptor: Interceptor | null, ofFunctions: FunctionInterceptor | null }} */
export const calls = { interceptor: null, ofFunctions: null };

/**
 * Sends every kernel call that `action` makes to `interceptor`.
 * @template Result
 * @param {Interceptor} interceptor
 * @param {() => Result} action
 */
export function intercept(interceptor, action) {
  const outer = calls.interceptor;
  calls.interceptor = interceptor;
  try {
    return action();
  } finally {
    calls.interceptor = outer;
  }
}
