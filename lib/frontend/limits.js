import { createError } from '../core/errors.js';

/** What a kernel may not exceed. docs/language.md lists them. */
export const LIMITS = {
  source: { most: 1 << 19, of: 'characters of source in one function' },
  nesting: { most: 200, of: 'levels of nested statements and calls' },
  expression: { most: 1000, of: 'levels of nested expressions' },
  operations: { most: 150_000, of: 'operations once calls are inlined' },
  inlined: { most: 1 << 23, of: 'characters of inlined source, over all passes' },
  passes: { most: 750_000, of: 'operations over all passes' },
  instructions: { most: 65_000, of: 'instructions of generated code' },
  localElements: { most: 1 << 14, of: 'elements in local arrays' },
  buffers: { most: 250, of: 'arrays' },
  params: { most: 1000, of: 'scalar arguments and array sizes' },
};

/** Iterations that the loops whose bounds are unknown at launch share, in each cell. */
export const LOOP_BUDGET = 2 ** 24;

/** @param {keyof typeof LIMITS} name */
export function limitError(name) {
  const { most, of } = LIMITS[name];
  return createError(
    'ERR_LIMIT',
    `The kernel is past the limit of ${most} ${of}. Split it into smaller kernels.`,
  );
}

/**
 * @param {keyof typeof LIMITS} name
 * @param {number} amount
 */
export function checkLimit(name, amount) {
  if (amount > LIMITS[name].most) throw limitError(name);
}
