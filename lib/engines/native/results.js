// Memory for results. It stays an ordinary ArrayBuffer, which can be transferred, is collected in
// a synchronous loop and is allowed in Electron. What can be saved is the zeroing, and most faults.

import { createError } from '../../core/errors.js';

/** Below this, zeroing costs less than a Buffer does. */
const UNZEROED_FROM = 32 << 10;
const HUGE_PAGES_FROM = 2 << 20;

/**
 * Results are collected some tens of megabytes at a time. If the allocator handed those back to the
 * system, touching them again would take longer than most kernels do.
 */
let bytesUntilReuse = 1 << 20;

/**
 * @template {import('../engine.js').NumberArray} T
 * @param {import('../engine.js').ArrayType<T>} Type
 * @param {number} length
 * @param {import('./addon.js').Addon} [addon]
 */
export function createResult(Type, length, addon) {
  const bytes = length * Type.BYTES_PER_ELEMENT;
  try {
    if (bytes < UNZEROED_FROM) return new Type(length);
    if (bytesUntilReuse > 0 && (bytesUntilReuse -= bytes) <= 0) addon?.adviseReuse();
    const array = new Type(Buffer.allocUnsafeSlow(bytes).buffer);
    if (bytes >= HUGE_PAGES_FROM) addon?.adviseLarge(array);
    return array;
  } catch (cause) {
    throw createError('ERR_OUT_OF_MEMORY', `There is no room for ${bytes} bytes`, { cause });
  }
}
