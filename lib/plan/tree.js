/**
 * Changes each leaf of nested plain arrays and objects. Undefined stays as it is.
 * @param {unknown} tree
 * @param {(leaf: unknown) => unknown} change
 * @returns {unknown}
 */
export function mapTree(tree, change) {
  if (tree === undefined) return tree;
  if (Array.isArray(tree)) return tree.map((item) => mapTree(item, change));
  if (!isPlainObject(tree)) return change(tree);
  return Object.fromEntries(
    Object.entries(tree).map(([key, item]) => [key, mapTree(item, change)]),
  );
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export function isPlainObject(value) {
  if (typeof value !== 'object' || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
