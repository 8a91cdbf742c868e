// Small operations on a finished graph.

import { hoistInvariants } from '../../graph/counting.js';
import { Access, Loop, resolve } from '../../graph/node.js';
import { nodesOf } from '../../graph/uses.js';

/** @typedef {import('../../graph/graph.js').Graph} Graph */
/** @typedef {import('../../graph/node.js').Block} Block */
/** @typedef {import('../../graph/node.js').Node} Node */

/** @param {Node} node */
export const blockOf = (node) => /** @type {Block} */ (node.block);

/**
 * Puts what `build` appends at a position in a block.
 * @template T
 * @param {Graph} graph
 * @param {Block} block
 * @param {number} position
 * @param {() => T} build
 */
export function insertAt(graph, block, position, build) {
  const [outer, rest] = [graph.block, block.nodes.splice(position)];
  graph.block = block;
  const result = build();
  block.nodes = block.nodes.concat(rest);
  graph.block = outer;
  return result;
}

/** @type {<T>(graph: Graph, node: Node, build: () => T) => T} */
export const insertBefore = (graph, node, build) =>
  insertAt(graph, blockOf(node), blockOf(node).nodes.indexOf(node), build);

/** @type {<T>(graph: Graph, node: Node, build: () => T) => T} */
export const insertAfter = (graph, node, build) =>
  insertAt(graph, blockOf(node), blockOf(node).nodes.indexOf(node) + 1, build);

/** @param {Node} node */
export function remove(node) {
  const block = blockOf(node);
  block.nodes = block.nodes.filter((other) => other !== node);
}

/** @type {(graph: Graph, loop: Loop) => void} */
export const hoist = (graph, loop) => insertBefore(graph, loop, () => hoistInvariants(graph, loop));

/**
 * @param {Block} block
 * @returns {Loop[]} each before those within it
 */
export const loopsOf = (block) => nodesOf(block).filter((node) => node instanceof Loop);

/**
 * @param {Node} node
 * @param {Node} owner an `if` or a loop
 */
export function isWithin(node, owner) {
  let around = node.block?.owner;
  while (around && around !== owner) around = around.block?.owner;
  return around === owner;
}

/**
 * Whether only its count ends it.
 * @param {Loop} loop
 */
export const isCounted = ({ bound, exits }) => Boolean(bound?.replacesExit) && exits.length === 1;

/**
 * Without the steps that only set a value apart while it was traced.
 * @param {Node} node
 * @returns {Node}
 */
export function bare(node) {
  const found = resolve(node);
  return found.op === 'number' && !found.args[0].bool ? bare(found.args[0]) : found;
}

/**
 * Whether two nodes compute the same thing in the same way.
 * @param {Node} first
 * @param {Node} second
 * @returns {boolean}
 */
export function isSame(first, second, depth = 12) {
  const [a, b] = [bare(first), bare(second)];
  if (a === b) return true;
  if (depth === 0 || a.op !== b.op || a.isPinned || a.args.length === 0) return false;
  if (a instanceof Access && a.array !== Object(b).array) return false;
  return a.args.every((arg, i) => isSame(arg, b.args[i], depth - 1));
}
