// Which nodes matter to a kernel's effects, and what uses each of them.
import { Carried, If, Loop, Phi, Result } from './node.js';

/** @typedef {import('./node.js').Block} Block */
/** @typedef {import('./node.js').Node} Node */
/** @typedef {Map<Node, Node[]>} Users has every node that an effect depends on */

const EFFECTS = new Set(['store', 'atomic_add', 'fail', 'local_store']);

/** Operations that give one of their operands, or that with another sign. */
export const CHOICES = new Set('number neg abs min max select phi carried result'.split(' '));

/**
 * Every node of a block and of those within it, in order.
 * @param {Block} block
 * @param {Node[]} [found]
 */
export function nodesOf(block, found = []) {
  for (const node of block.nodes) {
    found.push(node);
    if (node instanceof If) node.arms.forEach((arm) => nodesOf(arm, found));
    if (!(node instanceof Loop)) continue;
    for (const carried of node.carried) found.push(carried);
    nodesOf(node.body, found);
  }
  return found;
}

/**
 * The nodes whose values a node's own is made of. That leaves out a choice's condition.
 * @param {Node} node
 * @returns {Node[]}
 */
export function valuesOf(node) {
  if (node instanceof Result) return valuesOf(node.carried);
  if (node instanceof Carried) {
    return [...node.args, ...node.loop.exits.map((exit) => exit.gives(node))];
  }
  return node.op === 'select' ? node.args.slice(1) : node.args;
}

/**
 * The nodes that decide whether a node is computed, and which of its values it takes.
 * @param {Node} node
 * @returns {(Node | undefined)[]}
 */
function controlsOf(node) {
  const around = node.block?.owner;
  if (node instanceof Loop) return [around, node.bound?.count, ...node.exits];
  if (node instanceof Result) return [node.carried];
  if (node instanceof Carried) return [around, node.step];
  if (node instanceof Phi) return [node.owner];
  return node.op === 'select' ? [around, node.args[0]] : [around];
}

/**
 * @param {Block} root
 * @param {Node[]} [wanted] besides the effects
 * @returns {Users}
 */
export function findUsers(root, wanted = []) {
  const effects = [...nodesOf(root).filter(({ op }) => EFFECTS.has(op)), ...wanted];
  /** @type {Users} */
  const users = new Map(effects.map((node) => [node, []]));
  /** @type {(used: Node | undefined, user: Node) => void} */
  const note = (used, user) => {
    if (used && !users.get(used)?.push(user)) users.set(used, [user]);
  };
  for (const node of users.keys()) {
    for (const value of valuesOf(node)) note(value, node);
    for (const control of controlsOf(node)) note(control, node);
  }
  return users;
}

/**
 * Some nodes, and all that can be reached from them.
 * @param {Node[]} starts
 * @param {(node: Node) => Node[]} next
 */
export function reachedFrom(starts, next) {
  const reached = new Set(starts);
  for (const node of reached) for (const other of next(node)) reached.add(other);
  return reached;
}
