// The `{ signal }` that may follow the arguments of an async call.

import { describe, isPlainObject } from '../../core/describe.js';
import { createError } from '../../core/errors.js';
import { Vocabulary } from '../../core/spelling.js';

const OPTIONS = new Vocabulary('an async call', ['signal']);

/**
 * By its members, since test runners' sandboxes have classes of their own.
 * @param {unknown} value
 * @returns {value is AbortSignal}
 */
const isSignal = (value) =>
  typeof Object(value).addEventListener === 'function' && 'aborted' in Object(value);

/** @param {unknown} signal */
export function checkSignal(signal) {
  if (signal == null || isSignal(signal)) return signal ?? undefined;
  throw createError('ERR_SETTING', `signal must be an AbortSignal, not ${describe(signal)}`);
}

/**
 * Removes the options from the end of `args`. An object whose `signal` is data is an argument.
 * @param {unknown[]} args
 * @param {number} [arity] an empty object among so many is an argument too
 * @returns {AbortSignal | undefined}
 */
export function takeSignal(args, arity = 0) {
  const last = args.at(-1);
  if (typeof last !== 'object' || ArrayBuffer.isView(last)) return undefined;
  if (isSignal(last)) {
    throw createError('ERR_ARGUMENT', 'Give an AbortSignal in an object: (...args, { signal })');
  }
  if (!isPlainObject(last) || (args.length <= arity && !('signal' in last))) return undefined;
  const isUnset = last.signal == null && Object.keys(last).every((key) => key === 'signal');
  if (!isUnset && !isSignal(last.signal)) return undefined;
  OPTIONS.check(last);
  args.pop();
  return checkSignal(last.signal);
}

/** @type {WeakMap<AbortSignal, Set<(reason: unknown) => void>>} */
const listeners = new WeakMap();

/** @this {AbortSignal} */
function tellListeners() {
  for (const listener of listeners.get(this) ?? []) listener(this.reason);
}

/**
 * Adds at most one listener to a signal, since Node.js warns of a leak at the eleventh.
 * @param {AbortSignal} signal
 * @param {(reason: unknown) => void} listener
 * @returns {() => void} stops listening
 */
export function onAbort(signal, listener) {
  const all = listeners.get(signal) ?? new Set();
  if (all.size === 0) signal.addEventListener('abort', tellListeners);
  listeners.set(signal, all.add(listener));
  return () => {
    if (all.delete(listener) && all.size === 0) signal.removeEventListener('abort', tellListeners);
  };
}
