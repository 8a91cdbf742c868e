// The values that a loop carries, where it is enough to combine what parts of the loop make of them:
// sums and their like, searches for an extreme, and the latest value to be assigned.

import { isCounter } from '../../graph/analyse.js';
import { isInt32, isUint32, magnitude } from '../../graph/facts.js';
import { MEANING, isConstant } from '../../graph/graph.js';
import { Carried, If, Phi, Result } from '../../graph/node.js';
import { PASSING, sumFrom } from '../../graph/sums.js';
import { reachedFrom, valuesOf } from '../../graph/uses.js';
import { EXACT } from './counters.js';
import { bare, isSame, isWithin } from './surgery.js';

/** @typedef {import('../../graph/node.js').Node} Node */
/** @typedef {import('../../graph/uses.js').Users} Users */

/**
 * @typedef {object} Reduction
 * @property {Carried[]} members The first of a search is its extreme, and the others go with that.
 * @property {string} op an operation of the graph, or 'choice'
 * @property {string} [wrap] what keeps a sum to 32 bits: 'or' or 'shr_u', with 0
 * @property {Set<Node>} [partials] of a choice: every node that is its first member so far
 * @property {{ op: string, side: number }} [test] of a search, with where the extreme stands in it
 */

const OPERATIONS = [
  ['add', 'sub'],
  ['min'],
  ['max'],
  ['and'],
  ['or'],
  ['xor'],
  ['both'],
  ['either'],
];
const BITWISE = ['and', 'or', 'xor'];

/**
 * @param {import('../../graph/node.js').Loop} loop
 * @param {Users} users
 * @param {boolean} mayReorder sums that round
 * @returns {{ reductions: Reduction[], others: Carried[] }}
 */
export function findReductions(loop, users, mayReorder) {
  const carried = loop.carried.filter((node) => users.has(node) && !isCounter(node));
  const reductions = carried.flatMap(
    (node) =>
      accumulation(node, users, mayReorder) ??
      wrappingSum(node, users) ??
      search(node, users) ??
      [],
  );
  /** @param {Node} node */
  const isReduced = (node) => reductions.some(({ members }) => members.some((m) => m === node));
  for (const node of carried) {
    const chain = !isReduced(node) && choicesOf(node, users);
    if (chain && chain.others.length === 0) {
      reductions.push({ op: 'choice', members: [node], partials: chain.partials });
    }
  }
  return { reductions, others: carried.filter((node) => !isReduced(node)) };
}

/**
 * @param {Carried} carried
 * @param {Users} users
 * @param {boolean} mayReorder
 * @returns {Reduction | undefined}
 */
function accumulation(carried, users, mayReorder) {
  for (const operations of OPERATIONS) {
    const [op] = operations;
    if (BITWISE.includes(op) && !isInt32(carried.args[0].facts)) continue;
    if (op === 'add' && !mayReorder && !carried.facts.whole) continue;
    const sum = sumFrom(carried, users, operations);
    if (sum?.terms.length && staysApart(carried, sum.partials)) return { op, members: [carried] };
  }
}

/**
 * `sum = (sum + term) | 0`, or with `>>> 0`.
 * @param {Carried} carried
 * @param {Users} users
 * @returns {Reduction | undefined}
 */
function wrappingSum(carried, users) {
  // If every iteration wraps it, it may start as any whole number.
  const next = bare(carried.args[1]);
  const { facts } = next.op === 'or' || next.op === 'shr_u' ? next : carried;
  const wrap = isInt32(facts) && next.op !== 'shr_u' ? 'or' : isUint32(facts) ? 'shr_u' : undefined;
  const sum = wrap && sumFrom(carried, users, ['add', 'sub', wrap]);
  if (!sum || !staysApart(carried, sum.partials)) return undefined;
  /** @param {Node} node */
  const wraps = (node) => node.op === wrap && isConstant(node.args[1], 0);
  const isModular = [...sum.partials].every((node) =>
    node.op === 'add' || node.op === 'sub'
      ? node.facts.whole &&
        !node.facts.wild &&
        magnitude(node.facts) < EXACT &&
        users.get(node)?.every(wraps)
      : node.op !== wrap || wraps(node),
  );
  return isModular ? { op: 'add', members: [carried], wrap } : undefined;
}

/**
 * Whether no partial decides a choice, or becomes another variable of the same loop.
 * @param {Carried} carried
 * @param {Set<Node>} partials
 */
const staysApart = (carried, partials) =>
  [...partials].every((node) =>
    node instanceof Carried
      ? node === carried || node.loop !== carried.loop
      : node.op !== 'select' || !partials.has(node.args[0]),
  );

/**
 * The nodes that pass a carried value on or put another in its place, and whatever else uses them.
 * @param {Carried} carried
 * @param {Users} users
 */
function choicesOf(carried, users) {
  /** @type {Set<Node>} */
  const partials = new Set([carried]);
  /** @type {Node[]} */
  const others = [];
  for (const partial of partials) {
    for (const user of users.get(partial) ?? []) {
      if (user instanceof Result && user.carried === carried) continue;
      if (PASSING.has(user.op) && !(user instanceof Carried && user.step)) partials.add(user);
      else others.push(user);
    }
  }
  return staysApart(carried, partials) ? { partials, others } : undefined;
}

/**
 * What a choice depends on, or where it stands.
 * @param {Node} node
 */
export function controlOf(node) {
  if (node instanceof Result) return node.carried.loop;
  if (node instanceof Carried) return node.loop;
  return node instanceof Phi ? node.owner.args[0] : node.op === 'select' ? node.args[0] : node;
}

/**
 * `if (value < best) { best = value; ... }`, with any of the four comparisons.
 * @param {Carried} best
 * @param {Users} users
 * @returns {Reduction | undefined}
 */
function search(best, users) {
  const { partials, others = [] } = choicesOf(best, users) ?? {};
  const [test] = others;
  if (!partials || others.length !== 1 || (test.op !== 'lt' && test.op !== 'le')) return undefined;
  const side = test.args.findIndex((arg) => partials.has(arg));
  const updates = [...partials].filter((node) =>
    valuesOf(node)
      .slice(node === best ? 1 : 0)
      .some((value) => !partials.has(value)),
  );
  const [update] = updates;
  if (updates.length !== 1 || (update.op !== 'select' && update.op !== 'phi')) return undefined;
  const [value, kept] = valuesOf(update);
  if (bare(kept) !== bare(test.args[side]) || !isSame(value, test.args[1 - side])) return undefined;
  const condition = controlOf(update);
  if (condition !== test && !(condition.op === 'both' && condition.args.includes(test))) return;

  /** @param {Node} node */
  const isFinal = (node) => node instanceof Result && node.carried.loop === best.loop;
  const affected = [
    ...reachedFrom([test], (node) => (isFinal(node) ? [] : (users.get(node) ?? []))),
  ];
  const members = [
    best,
    ...best.loop.carried.filter((node) => node !== best && affected.includes(node)),
  ];
  const allowed = new Set([test, condition, ...partials]);
  for (const member of members.slice(1)) {
    const chain = choicesOf(member, users);
    if (chain?.others.length !== 0 || !goTogether(best, partials, member, chain.partials)) return;
    for (const node of chain.partials) allowed.add(node);
  }
  const branches = affected.filter((node) => node instanceof If && node.args[0] === condition);
  /** @param {Node} node */
  const isHarmless = (node) =>
    allowed.has(node) ||
    isFinal(node) ||
    branches.includes(node) ||
    (!node.op.endsWith('store') && branches.some((branch) => isWithin(node, branch)));
  const decidesElsewhere = [...partials].some(
    (node) => node !== update && [test, condition].includes(controlOf(node)),
  );
  if (decidesElsewhere || !affected.every(isHarmless)) return undefined;
  return { op: 'choice', members, partials, test: { op: test.op, side } };
}

/**
 * Whether two variables get new values at just the same moments.
 * @param {Carried} first
 * @param {Set<Node>} firstPartials
 * @param {Carried} second
 * @param {Set<Node>} secondPartials
 */
function goTogether(first, firstPartials, second, secondPartials) {
  /** @type {Map<Node, Node>} */
  const pairs = new Map([[first, second]]);
  /** @type {(a: Node, b: Node) => boolean} */
  const match = (a, b) => {
    [a, b] = [bare(a), bare(b)];
    if (!firstPartials.has(a) || !secondPartials.has(b))
      return firstPartials.has(a) === secondPartials.has(b);
    if (pairs.has(a)) return pairs.get(a) === b;
    pairs.set(a, b);
    const isAlike =
      (a.op === b.op || [a, b].every(({ op }) => op === 'phi' || op === 'select')) &&
      controlOf(a) === controlOf(b);
    return isAlike && valuesOf(a).every((value, i) => match(value, valuesOf(b)[i]));
  };
  return match(first.args[1], second.args[1]);
}

/**
 * Whether each part of the loop must start from nothing, rather than from the first value.
 * @param {Reduction} reduction
 */
export const countsTwice = ({ op }) => op === 'add' || op === 'xor';

/**
 * Combines what the threads have left into the values so far.
 * @param {Reduction} reduction
 * @param {number[]} values one for each member, and for a choice the iteration that made it
 * @param {ArrayLike<number>[]} columns likewise, with an element for each thread
 * @param {number} threads
 */
export function combine({ op, test, wrap }, values, columns, threads) {
  const [first] = columns;
  if (op === 'add') {
    let sum = values[0];
    for (let i = 0; i < threads; i++) sum += first[i];
    values[0] = wrap ? Number(MEANING[wrap]?.(sum, 0)) : sum;
  } else if (op !== 'choice') {
    const apply = /** @type {Function} */ (MEANING[op]);
    for (let i = 0; i < threads; i++) values[0] = Number(apply(values[0], first[i]));
  } else {
    const last = columns.length - 1;
    for (let i = 0; i < threads; i++) {
      const when = columns[last][i];
      if (when < 0) continue;
      let wins = when > values[last];
      if (test && values[last] >= 0) {
        if (first[i] !== values[0]) wins = first[i] < values[0] === (test.side === 1);
        else if (test.op === 'lt') wins = !wins;
      }
      if (wins) columns.forEach((column, k) => (values[k] = column[i]));
    }
  }
}
