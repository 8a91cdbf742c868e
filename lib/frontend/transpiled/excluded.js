// Babel keeps the names that `{ a, b, ...rest }` leaves out in a variable outside the function.

import { isNamed, memberName, parentsIn } from './tree.js';

/** @typedef {import('./tree.js').Tree} Tree */

/**
 * The names that such a call may leave out: those that are read from the object just before it.
 * @param {Tree} fn
 * @param {Tree} call
 * @returns {string[]}
 */
export function namesReadBefore(fn, call) {
  const parents = parentsIn(fn);
  const { name } = call.arguments[0];
  let statement = call;
  while (statement !== fn && !/Statement|Declaration/.test(statement.type)) {
    statement = parents.get(statement) ?? fn;
  }
  // A variable of Babel's own has no other use.
  const from = name?.startsWith('_') ? fn.start : statement.start;
  return [...parents].flatMap(([node, parent]) => {
    // A bundler leaves a read whose value is unused as a statement of its own.
    const isNear = node.start >= from || parent.type === 'ExpressionStatement';
    if (!isNear || node.end > call.start) return [];
    if (isNamed(node.object, name)) return memberName(node) ?? [];
    if (node.type !== 'ObjectPattern') return [];
    return node.properties.flatMap((/** @type {Tree} */ { key }) => key?.name ?? key?.value ?? []);
  });
}
