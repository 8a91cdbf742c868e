// Gives every node its facts, and every loop its bound.

import { LARGEST_SIZE, SMALL_LIMIT } from '../kinds.js';
import { LOOP_BUDGET } from '../limits.js';
import * as facts from './facts.js';
import { Access, If, LocalAccess, Loop, Parameter, Result, resolve } from './node.js';

/** @typedef {import('./facts.js').NumberFacts} NumberFacts */
/** @typedef {import('./node.js').Block} Block */
/** @typedef {import('./node.js').Carried} Carried */
/** @typedef {import('./node.js').Node} Node */

const { INT_MAX, INT_MIN, TRANSFER, UINT_MAX, anyFloat, exactly, union, wholeRange } = facts;

/** A loop that is sure to end within this many iterations needs no budget. */
const SHORT_LOOP = 2 ** 16;
const PASSES_BEFORE_WIDENING = 2;
/** A growing range tries this before infinity, which would leave even a remainder of it wild. */
const VAST = 2 ** 64;
const FREE_PASSES = 10;
const NARROWING_PASSES = 2;
const DRIFT_DEPTH = 12;

/** @type {Record<string, [number, number] | undefined>} of scalar kinds and element types */
const RANGES = {
  boolean: [0, 1],
  positive: [1, SMALL_LIMIT - 1],
  small: [1 - SMALL_LIMIT, SMALL_LIMIT - 1],
  extent: [0, LARGEST_SIZE],
  int32: [INT_MIN, INT_MAX],
  uint32: [0, UINT_MAX],
  whole: [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER],
  int16: [-32768, 32767],
  uint16: [0, 65535],
  int8: [-128, 127],
  uint8: [0, 255],
  uint8clamped: [0, 255],
};

/** @type {Record<string, ((value: number) => number) | undefined>} */
export const DIVISION_ROUNDING = { floor: Math.floor, ceil: Math.ceil, trunc: Math.trunc };

/** @param {Node} node */
export const dividesWholes = (node) =>
  node.op === 'div' && node.args[0].facts.whole && node.args[1].facts.whole;

/**
 * What a pure operation gives.
 * @param {Node} node
 * @param {(operand: Node) => NumberFacts} factsOf
 * @returns {NumberFacts}
 */
export function transfer(node, factsOf) {
  const round = DIVISION_ROUNDING[node.op];
  if (round && dividesWholes(node.args[0])) {
    const [a, b] = node.args[0].args;
    return facts.wholeQuotient(round, factsOf(a), factsOf(b));
  }
  const operands = node.args.map(factsOf);
  const rule = node.bool ? undefined : TRANSFER[node.op];
  if (rule) return rule(...operands);
  const fromData = operands.some((operand) => operand.fromData);
  return node.bool ? wholeRange(0, 1, fromData) : anyFloat(fromData);
}

/**
 * @param {import('./graph.js').Graph} graph
 * @param {Partial<import('../types.js').Signature>} settings
 * @param {Map<Node, number>} [bounds] on the size of parameters, and on the threads along an axis
 */
export function analyse(graph, settings, bounds) {
  for (const leaf of [graph.true, graph.false, ...graph.leaves.values()]) {
    const bound = bounds?.get(leaf) ?? Infinity;
    const threads = Math.min(settings.manyThreads ? INT_MAX : SMALL_LIMIT, bound);
    if (leaf instanceof Parameter) {
      const range = ofKind(leaf.kind, false);
      if (leaf.kind === 'extent' && settings.hugeArrays) range.hi = INT_MAX;
      leaf.known = { ...range, lo: Math.max(range.lo, -bound), hi: Math.min(range.hi, bound) };
    } else if (leaf.op === 'thread') leaf.known = wholeRange(0, threads - 1);
    else if (leaf.op === 'size') leaf.known = wholeRange(1, threads);
    else leaf.known = exactly(leaf.imm);
  }

  // What goes round a loop starts from its first value and grows until it holds; then it shrinks.
  const analysis = new Analysis(settings.loopMaxIterations);
  do {
    analysis.grew = false;
    analysis.visit(graph.root);
    analysis.passes++;
    if (analysis.passes > FREE_PASSES) graph.spend(graph.size / 4);
  } while (analysis.grew);
  analysis.narrowing = true;
  for (let i = 0; i < NARROWING_PASSES && analysis.widened; i++) analysis.visit(graph.root);
}

/**
 * @param {string} kind
 * @param {boolean} fromData
 */
function ofKind(kind, fromData) {
  const range = RANGES[kind];
  return range ? wholeRange(range[0], range[1], fromData) : anyFloat(fromData);
}

/** @param {Node} node */
const knownOf = (node) => node.facts;

class Analysis {
  passes = 0;
  grew = false;
  widened = false;
  narrowing = false;
  /** @type {Set<import('./node.js').Pool>} those whose contents are not from an earlier analysis */
  #pools = new Set();

  /** @param {number | undefined} loopMaxIterations */
  constructor(loopMaxIterations) {
    this.loopMaxIterations = loopMaxIterations;
  }

  /** @param {Block} block */
  visit(block) {
    for (const node of block.nodes) {
      if (this.passes === 0) node.args = node.args.map(resolve);
      if (node instanceof If) node.arms.forEach((arm) => this.visit(arm));
      else if (node instanceof Loop) this.visitLoop(node);
      else if (node instanceof Result) node.known = resultFacts(node.carried);
      else if (node instanceof Access) node.known = accessFacts(node);
      else if (node instanceof LocalAccess) node.known = this.visitLocal(node);
      else node.known = transfer(node, knownOf);
    }
  }

  /** @param {LocalAccess} node */
  visitLocal({ op, pool: { root }, args }) {
    if (op === 'allocate') return wholeRange(0, LARGEST_SIZE);
    if (op === 'local_has') return wholeRange(0, 1, true);
    if (!root.contents || !this.#pools.has(root)) root.contents = wholeRange(0, 0, true);
    this.#pools.add(root);
    if (op === 'local_store' && !this.narrowing) {
      root.contents = this.grow(root.contents, args[2].facts);
    }
    return root.contents;
  }

  /** @param {Loop} loop */
  visitLoop(loop) {
    for (const carried of loop.carried) {
      carried.args = carried.args.map(resolve);
      carried.step &&= resolve(carried.step);
    }
    this.limit(loop);
    for (const carried of loop.carried) carried.known = this.atStartOfIteration(carried);
    this.visit(loop.body);
    if (this.narrowing) return;
    // Both ways, so that a row of variables that shift along settles at once.
    for (const carried of [...loop.carried, ...loop.carried.toReversed()]) {
      if (!isCounter(carried)) carried.known = this.grow(carried.facts, carried.args[1].facts);
    }
  }

  /**
   * Decides what ends the loop at the latest.
   * @param {Loop} loop
   */
  limit(loop) {
    for (const bound of loop.bounds) {
      for (const key of /** @type {const} */ (['limit', 'stride', 'span', 'count'])) {
        bound[key] = resolve(bound[key]);
      }
    }
    const usable = loop.bounds.filter(
      ({ counter, stride, count, endsOnNaN }) =>
        isCounter(counter) && stride.facts.lo >= 1 && (endsOnNaN || !count.facts.wild),
    );
    loop.bound = usable.find(({ count }) => !count.facts.fromData) ?? usable[0];
    const count = loop.bound?.count.facts;
    const cap = this.loopMaxIterations;
    const runsInFull =
      loop.style === 'internal' ||
      (loop.style === 'for' && loop.bound && isFixed(loop.bound.count, DRIFT_DEPTH));
    loop.cap = cap === undefined || runsInFull ? Infinity : Math.min(Math.floor(cap), INT_MAX);
    loop.budgeted = cap === undefined && !(count && (!count.fromData || count.hi <= SHORT_LOOP));
    const countable = !count || facts.isInt32(count) ? INT_MAX : LARGEST_SIZE + 1;
    const allowed = loop.budgeted ? LOOP_BUDGET.most + 1 : Math.min(loop.cap, countable);
    loop.most = Math.max(Math.min(count?.hi ?? Infinity, allowed), 1);
  }

  /** @param {Carried} carried */
  atStartOfIteration(carried) {
    const first = carried.args[0].facts;
    if (isCounter(carried)) return counterFacts(carried, knownOf, carried.loop.most);
    if (this.passes === 0) return { ...first, fromData: true };
    if (!this.narrowing) return union(carried.facts, first);
    const range = { ...union(first, carried.args[1].facts), fromData: true };
    const drift = range.whole && totalDrift(carried, DRIFT_DEPTH);
    if (!drift) return range;
    range.lo = Math.max(range.lo, first.lo + drift.lo);
    range.hi = Math.min(range.hi, first.hi + drift.hi);
    range.wild = first.wild || drift.wild;
    return range;
  }

  /**
   * @param {NumberFacts} old
   * @param {NumberFacts} more
   */
  grow(old, more) {
    const grown = { ...union(old, more), fromData: true };
    const [lower, higher] = [grown.lo < old.lo, grown.hi > old.hi];
    if ((lower || higher) && (this.passes >= PASSES_BEFORE_WIDENING || !grown.whole)) {
      if (lower) grown.lo = grown.lo >= 0 ? 0 : grown.lo >= -VAST ? -VAST : -Infinity;
      if (higher) grown.hi = grown.hi <= VAST ? VAST : Infinity;
      if (!grown.whole) return this.#noting(old, anyFloat(true));
      this.widened = true;
    }
    return this.#noting(old, grown);
  }

  /**
   * @param {NumberFacts} old
   * @param {NumberFacts} now
   */
  #noting(old, now) {
    this.grew ||=
      now.lo !== old.lo ||
      now.hi !== old.hi ||
      now.whole !== old.whole ||
      now.wild !== old.wild ||
      now.minusZero !== old.minusZero ||
      now.fromData !== old.fromData;
    return now;
  }
}

/**
 * Whether it is its first value plus a whole step for each iteration.
 * @param {Carried} carried
 */
export function isCounter({ step, args }) {
  return step !== undefined && step.facts.whole && !step.facts.wild && args[0].facts.whole;
}

/**
 * @param {Carried} counter
 * @param {(operand: Node) => NumberFacts} factsOf
 * @param {number} iterations
 */
export function counterFacts(counter, factsOf, iterations) {
  const { bound, budgeted } = counter.loop;
  const first = factsOf(counter.args[0]);
  const step = factsOf(/** @type {Node} */ (counter.step));
  const range = TRANSFER.add(first, TRANSFER.mul(wholeRange(0, Math.max(iterations - 1, 0)), step));
  range.minusZero = first.minusZero;
  range.fromData ||= budgeted || !bound;
  if (bound?.counter === counter && bound.replacesExit) {
    const limit = factsOf(bound.limit);
    if (bound.upward) range.hi = Math.min(range.hi, Math.max(Math.floor(limit.hi), first.lo));
    else range.lo = Math.max(range.lo, Math.min(Math.ceil(limit.lo), first.hi));
  }
  return range;
}

/** @param {Carried} carried */
function resultFacts(carried) {
  let range = union(carried.args[0].facts, carried.args[1].facts);
  for (const exit of carried.loop.exits) range = union(range, exit.gives(carried).facts);
  return { ...range, fromData: true };
}

/** @param {Access} node */
function accessFacts({ array: { kind, contents } }) {
  return contents ?? ofKind(kind.element, true);
}

/**
 * Whether it rests on no argument: gpu.js lets such a `for` loop run in full.
 * @param {Node} node
 * @param {number} depth
 * @returns {boolean}
 */
function isFixed(node, depth) {
  if (node instanceof Parameter) return node.source.from !== 'argument';
  if (node.facts.fromData || depth === 0) return false;
  return (node.op === 'carried' ? [node.args[0]] : node.args).every((arg) =>
    isFixed(arg, depth - 1),
  );
}

/**
 * How far a sum can move over its whole loop.
 * @param {Carried} carried
 * @param {number} depth
 */
function totalDrift(carried, depth) {
  const drift = driftFrom(carried, carried.args[1], depth);
  return drift && TRANSFER.mul(drift, wholeRange(0, carried.loop.most));
}

/**
 * The range of `node - base`, where `node` only adds to `base`.
 * @param {Carried} base
 * @param {Node} node
 * @param {number} depth
 * @returns {NumberFacts | undefined}
 */
function driftFrom(base, node, depth) {
  if (node === base) return wholeRange(0, 0);
  if (depth === 0) return undefined;
  /** @param {Node} operand */
  const drift = (operand) => driftFrom(base, operand, depth - 1);
  if (node instanceof Result) {
    const { carried } = node;
    if (carried.loop.exits.some((exit) => exit.gives(carried) !== carried)) return undefined;
    const before = drift(carried.args[0]);
    const within = before && totalDrift(carried, depth - 1);
    return within && TRANSFER.add(before, within);
  }
  const [a, b] = node.args.slice(-2);
  if (node.op === 'add' || node.op === 'sub') {
    const left = drift(a);
    return left && TRANSFER[node.op](left, b.facts);
  }
  if (node.op !== 'phi' && node.op !== 'select') return undefined;
  const first = drift(a);
  const second = first && drift(b);
  return second && union(first, second);
}
