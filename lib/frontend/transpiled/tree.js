// Looking for a shape in a syntax tree, and putting another in its place.

/**
 * A node of any type. Shapes are matched by asking for members that other types lack.
 * @typedef {{ type: string, start: number, end: number, [member: string]: any }} Tree
 */

/**
 * Every node from `root` down, with its parent. Parents come first.
 * @param {Tree} root
 * @param {(node: Tree) => boolean} [enters] whether to look inside a node below the root
 */
export function parentsIn(root, enters = () => true) {
  /** @type {Map<Tree, Tree>} */
  const parents = new Map([[root, root]]);
  for (const node of parents.keys()) {
    if (node !== root && !enters(node)) continue;
    for (const child of Object.values(node).flat()) if (child?.type) parents.set(child, node);
  }
  return parents;
}

/** @param {Tree} root */
export const nodesIn = (root) => [...parentsIn(root).keys()];

/**
 * Changes a node into another, where it stands.
 * @param {Tree} node
 * @param {{ type: string, [member: string]: unknown }} other
 */
export function become(node, other) {
  const members = { start: node.start, end: node.end, ...other };
  for (const key in node) delete node[key];
  Object.assign(node, members);
}

/** An expression that does nothing. */
export const NOTHING = { type: 'Literal', value: 0, raw: '0' };

/**
 * @param {Tree | null | undefined} node
 * @param {string | undefined} name
 */
export const isNamed = (node, name) => node?.type === 'Identifier' && node.name === name;

/**
 * The name in `a.b` or `a['b']`.
 * @param {Tree | null | undefined} node
 * @returns {string | undefined}
 */
export function memberName(node) {
  if (node?.type !== 'MemberExpression') return undefined;
  const name = node.computed ? node.property.value : node.property.name;
  return typeof name === 'string' ? name : undefined;
}

/**
 * What a declaration or a plain assignment gives to a name.
 * @param {Tree} node
 * @param {string | undefined} name
 * @returns {Tree | null | undefined}
 */
export function givenTo(node, name) {
  if (node.type === 'VariableDeclarator' && isNamed(node.id, name)) return node.init;
  return node.operator === '=' && isNamed(node.left, name) ? node.right : undefined;
}
