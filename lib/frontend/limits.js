import { createError } from '../core/errors.js';

/** What a kernel may not exceed. docs/reference/language.md lists them. */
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

/**
 * The iterations that a nest of loops whose bounds are unknown at launch may take in each cell. One
 * that might be endless gets the `least`, and more `perElement` of the kernel's longest array.
 */
export const LOOP_BUDGET = { least: 2 ** 24, perElement: 16, most: 2 ** 28 };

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
