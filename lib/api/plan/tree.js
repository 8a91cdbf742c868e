import { isPlainObject } from '../../core/describe.js';
import { createError } from '../../core/errors.js';

const MAX_DEPTH = 64;

/**
 * Changes each leaf of nested plain arrays and objects. Undefined stays as it is.
 * @param {unknown} tree
 * @param {(leaf: unknown) => unknown} change
 * @returns {unknown}
 */
export function mapTree(tree, change, depth = 0) {
  if (tree === undefined) return tree;
  if (depth > MAX_DEPTH) {
    throw createError('ERR_LIMIT', `Results are nested over ${MAX_DEPTH} deep, or hold themselves`);
  }
  /** @param {unknown} item */
  const inner = (item) => mapTree(item, change, depth + 1);
  if (Array.isArray(tree)) return tree.map(inner);
  if (!isPlainObject(tree)) return change(tree);
  return Object.fromEntries(Object.entries(tree).map(([key, item]) => [key, inner(item)]));
}
