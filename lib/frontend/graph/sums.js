// Finds the sums that loops carry: values that a nest of loops only adds to, and never looks at.
// Their terms may be added in any order.
import { isCounter } from './analyse.js';
import { Carried, Result } from './node.js';
import { valuesOf } from './uses.js';

/** @typedef {import('./node.js').Node} Node */
/** @typedef {import('./uses.js').Users} Users */

/**
 * @typedef {object} Sum
 * @property {Carried} outermost
 * @property {Set<Node>} partials every node that is the sum so far, in inner loops too
 * @property {Node[]} terms
 * @property {Result | undefined} total
 */

export const PASSING = new Set(['number', 'select', 'phi', 'carried', 'result']);

/**
 * @param {Users} users
 * @returns {Map<Node, Sum>} by each of its partials
 */
export function findSums(users) {
  /** @type {Map<Node, Sum>} */
  const sums = new Map();
  const carried = [...users.keys()].filter((node) => node instanceof Carried);
  for (const candidate of carried.sort((a, b) => depthOf(a) - depthOf(b))) {
    if (candidate.bool || isCounter(candidate) || sums.has(candidate)) continue;
    const sum = sumFrom(candidate, users);
    if (sum?.terms.length) for (const partial of sum.partials) sums.set(partial, sum);
  }
  return sums;
}

/**
 * @param {Node} node
 * @returns {number}
 */
const depthOf = ({ block }) => (block?.owner ? 1 + depthOf(block.owner) : 0);

/**
 * @param {Carried} outermost
 * @param {Users} users
 * @param {string[]} [operations] that stand for adding
 * @returns {Sum | undefined}
 */
export function sumFrom(outermost, users, operations = ['add', 'sub']) {
  /** @type {Sum} */
  const sum = { outermost, partials: new Set([outermost]), terms: [], total: undefined };
  const { partials } = sum;
  for (const partial of partials) {
    for (const user of users.get(partial) ?? []) {
      if (user instanceof Result && user.carried === outermost) sum.total = user;
      else if (PASSING.has(user.op) || operations.includes(user.op)) partials.add(user);
      else return undefined;
    }
  }
  for (const partial of partials) {
    const values = valuesOf(partial).slice(partial === outermost ? 1 : 0);
    const others = values.filter((value) => !partials.has(value));
    if (PASSING.has(partial.op) ? others.length > 0 : others.length !== 1) return undefined;
    if (partial.op === 'sub' && !partials.has(values[0])) return undefined;
    sum.terms.push(...others);
  }
  return sum;
}

/**
 * The most iterations of inner loops for which a sum may be added to, in one iteration of a loop that carries it.
 * @param {Sum} sum
 * @param {import('./node.js').Loop} loop
 * @returns {number}
 */
export function iterationsWithin(sum, loop) {
  let iterations = 0;
  for (const partial of sum.partials) {
    if (!(partial instanceof Carried) || loopAround(partial.loop) !== loop) continue;
    iterations += partial.loop.most * iterationsWithin(sum, partial.loop);
  }
  return Math.max(iterations, 1);
}

/**
 * @param {Node} node
 * @returns {Node | undefined}
 */
export function loopAround({ block }) {
  const owner = block?.owner;
  return owner?.op === 'if' ? loopAround(owner) : owner;
}
