import { createError } from '../errors.js';

/**
 * Compiles a kernel. Cached: an equal signature gives the same object.
 * @param {import('./types.js').ParsedFunction} parsed
 * @param {import('./types.js').Signature} signature
 * @param {'js' | 'native'} target
 * @returns {import('./types.js').CompiledKernel}
 */
export function compile(parsed, signature, target) {
  throw createError('ERR_INTERNAL', `Cannot yet compile ${parsed.name} ${signature} for ${target}`);
}
