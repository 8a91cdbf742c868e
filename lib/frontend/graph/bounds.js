// How large a launch's sizes and whole arguments are matters only where they could carry a whole
// value past what 32 bits hold, or make a sum long. Other kernels serve every size.
import { isCounter } from './analyse.js';
import { magnitude } from './facts.js';
import { ROUNDINGS } from './graph.js';
import { Access, Carried, Loop, Parameter } from './node.js';
import { reachedFrom, valuesOf } from './uses.js';

/** @typedef {import('./node.js').Node} Node */

/** A whole value of up to this size is tame: some of them add up to an index without any check. */
export const TAME = 2 ** 29;

const GROWING = new Set(['add', 'sub', 'mul', 'carried']);

/**
 * The thread ids, sizes and parameters whose bounds could give better code.
 * @param {import('./uses.js').Users} users
 */
export function leavesWorthBounding(users) {
  const large = [...users.keys()].filter((node) => {
    if (node instanceof Loop) return node.carried.some((carried) => !isCounter(carried));
    if (ROUNDINGS.has(node.op) || node.op === 'index') return !node.args[0].facts.whole;
    return GROWING.has(node.op) && node.facts.whole && magnitude(node.facts) > TAME;
  });
  /** @param {Node} node */
  const sources = (node) => {
    if (node instanceof Loop) return node.bound ? [node.bound.count] : [];
    if (node instanceof Access) return [];
    return node instanceof Carried ? [...valuesOf(node), node.loop] : valuesOf(node);
  };
  return [...reachedFrom(large, sources)].filter(
    (node) =>
      node.op === 'thread' ||
      node.op === 'size' ||
      (node instanceof Parameter && !node.bool && node.facts.whole && node.source.from !== 'seed'),
  );
}
