// Whether anything can see a variable's value as a loop finds it, or leaves it. Older code declares
// its counters and temporaries once for a whole function, and they must not tie iterations together.

import { contains, isFunction } from './names.js';

/** @typedef {import('./names.js').Binding} Binding */
/** @typedef {import('./names.js').Names} Names */
/** @typedef {import('./names.js').Tree} Tree */

/**
 * Whether a statement or an expression always gives the variable a value.
 * @param {Tree} node
 * @param {Binding} binding
 * @returns {boolean}
 */
function sets(node, binding) {
  /** @param {Tree} part */
  const partSets = (part) => sets(part, binding);
  switch (node?.type) {
    case 'ExpressionStatement':
      return partSets(node.expression);
    case 'SequenceExpression':
      return node.expressions.some(partSets);
    case 'VariableDeclaration':
      return node.declarations.some(partSets);
    case 'VariableDeclarator':
      return binding.writes.includes(node.id);
    case 'AssignmentExpression':
      return node.operator === '=' && (binding.writes.includes(node.left) || partSets(node.right));
    default:
      return false;
  }
}

/**
 * The nearest stretch of source that holds a read, and begins where the variable is set.
 * @param {Names} names
 * @param {Tree} read
 * @param {Binding} binding
 * @returns {Tree | undefined}
 */
function stretchFor(names, read, binding) {
  for (const node of names.around(read)) {
    if (isFunction(node)) return undefined;
    const before = node.type === 'BlockStatement' ? node.body : (node.declarations ?? [node.init]);
    const setter = before.findLast(
      (/** @type {Tree} */ part) => part?.end <= read.start && sets(part, binding),
    );
    if (setter) return { start: setter.start, end: node.end };
    const isStepped = node.type === 'ForOfStatement' && contains(node.body, read);
    if (isStepped && sets(node.left.declarations?.[0], binding)) return node.body;
  }
}

/**
 * @param {Names} names
 * @param {Binding} binding
 * @param {Tree} loop
 */
export function isLive(names, binding, loop) {
  const owner = names.functionAround(loop);
  // In sloppy code, `arguments` follows the parameters.
  const isMirrored = binding.kind === 'parameter' && names.resolve('arguments', loop).reads.length;
  if (isMirrored || binding.kind === 'outside') return true;
  // An inner function may be called again between the setting and the read.
  const isOwn = contains(owner, binding.scope);
  return binding.reads.some((read) => {
    const stretch = stretchFor(names, read, binding);
    if (contains(loop, read)) return !stretch || !contains(loop, stretch);
    return !stretch || !isOwn || contains(stretch, loop) || names.functionAround(read) !== owner;
  });
}
