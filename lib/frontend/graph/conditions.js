// Takes a condition apart, for analyses that learn from the comparisons that guard a node.

import { Phi } from './node.js';

/** @typedef {import('./node.js').Node} Node */

/**
 * The simple conditions whose outcomes follow from this one's, each with its outcome.
 * @param {Node} condition
 * @param {boolean} holds
 * @returns {[Node, boolean][]}
 */
export function impliedBy(condition, holds) {
  const { op, args } = condition;
  if (op === 'not') return impliedBy(args[0], !holds);
  if (op === (holds ? 'both' : 'either')) return args.flatMap((arg) => impliedBy(arg, holds));
  if (!(condition instanceof Phi)) return [[condition, holds]];
  const ruledOut = args.findIndex((arg) => arg.isConstant && Boolean(arg.imm) !== holds);
  if (ruledOut < 0) return [];
  const taken = impliedBy(condition.owner.args[0], ruledOut === 1);
  return [...taken, ...impliedBy(args[1 - ruledOut], holds)];
}
