// What the numbers of one launch say about a graph. A whole value is written as a constant plus
// multiples of unknowns, each with a range. An unknown is a loop's iteration, or any value that
// cannot be taken apart.

import { isCounter, transfer } from '../../graph/analyse.js';
import { impliedBy } from '../../graph/conditions.js';
import { INT_MAX, INT_MIN, exactly, union, wholeRange } from '../../graph/facts.js';
import { MEANING, ROUNDINGS } from '../../graph/graph.js';
import { Access, Carried, Exit, If, Parameter, Result, resolve } from '../../graph/node.js';
import { PASSING } from '../../graph/sums.js';
import { reachedFrom, valuesOf } from '../../graph/uses.js';
import { EXACT } from './counters.js';

/** @typedef {import('../../graph/facts.js').NumberFacts} NumberFacts */
/** @typedef {import('../../graph/node.js').Loop} Loop */
/** @typedef {import('../../graph/node.js').Node} Node */
/** @typedef {{ constant: number, terms: Map<Node, number> }} Affine */
/** @typedef {[lo: number, hi: number]} Range */
/** @typedef {{ facts: NumberFacts, value?: number, affine?: Affine }} Known */

/** @type {(constant: number) => Affine} */
const fixed = (constant) => ({ constant, terms: new Map() });

/**
 * `a + scale * b`.
 * @param {Affine} a
 * @param {Affine} b
 * @returns {Affine}
 */
function plus(a, b, scale = 1) {
  const terms = new Map(a.terms);
  for (const [unknown, multiple] of b.terms) {
    const sum = (terms.get(unknown) ?? 0) + scale * multiple;
    if (sum) terms.set(unknown, sum);
    else terms.delete(unknown);
  }
  return { constant: a.constant + scale * b.constant, terms };
}

/** @type {(a: Affine, b: Affine) => Affine | undefined} */
const times = (a, b) =>
  b.terms.size === 0 ? plus(fixed(0), a, b.constant) : a.terms.size === 0 ? times(b, a) : undefined;

/** @type {Record<string, ((a: Affine, b: Affine) => Affine | undefined) | undefined>} */
const RULES = {
  add: plus,
  sub: (a, b) => plus(a, b, -1),
  neg: (a) => plus(fixed(0), a, -1),
  mul: times,
  number: (a) => a,
  ...Object.fromEntries([...ROUNDINGS].map((op) => [op, (/** @type {Affine} */ a) => a])),
};
/** @type {typeof RULES} those that hold while the result fits 32 bits */
const WORD_RULES = {
  index: (a) => a,
  iadd: plus,
  imul: times,
  or: (a, b) => (b.terms.size === 0 && b.constant === 0 ? a : undefined),
  shl: (a, b) => (b.terms.size === 0 ? times(a, fixed(2 ** (b.constant & 31))) : undefined),
};

/**
 * Whether the numbers of any launch are enough to compute it.
 * @param {Node} node
 */
export const isLaunchValue = (node) =>
  [...reachedFrom([node], ({ args }) => args)].every(
    ({ op }) => MEANING[op] || ['const', 'param', 'select'].includes(op),
  );

export class Evaluation {
  /** @type {Map<number, number>} the numbers that its answers rest on, by their reads */
  used = new Map();
  /** @type {Map<Node, Range>} of the unknowns */
  ranges = new Map();
  /** @type {Map<Node, Affine>} how far each counter that is an unknown has come, which is not negative */
  #progress = new Map();
  /** @type {Map<Node, Known>} */
  #known = new Map();
  #found;

  /** @param {unknown[]} found by the trace's reads */
  constructor(found) {
    this.#found = found;
  }

  /**
   * A node's value, if it has only one in this launch.
   * @param {Node} node
   */
  value(node) {
    return this.#know(node).value;
  }

  /**
   * None unless it is surely whole.
   * @param {Node} node
   */
  affine(node) {
    return this.#know(node).affine;
  }

  /**
   * @param {Affine} affine
   * @returns {Range}
   */
  range({ constant, terms }) {
    let [lo, hi] = [constant, constant];
    for (const [unknown, multiple] of terms) {
      const [least, most] = /** @type {Range} */ (this.ranges.get(unknown));
      lo += multiple * (multiple > 0 ? least : most);
      hi += multiple * (multiple > 0 ? most : least);
    }
    return [lo, hi];
  }

  /**
   * The most iterations that a loop begins.
   * @param {Loop} loop
   */
  iterations({ bound }) {
    const most = bound ? this.#know(bound.count).facts.hi : Infinity;
    return Math.max(Math.min(most, INT_MAX), 0);
  }

  /** @param {import('../../graph/node.js').Requirement} requirement */
  proves(requirement) {
    const [position, limit] = requirement.args.slice(1).map((arg) => this.affine(arg));
    if (!position || !limit) return false;
    const room = plus(plus(limit, position, -1), fixed(-1));
    return [position, room].every((margin) => this.#isNeverNegative(margin, requirement));
  }

  /**
   * What is not negative at an access, and ties two unknowns together, as in a triangle.
   * @param {Node} access
   */
  tiesAt(access) {
    const unknowns = [...(this.affine(access.args[0])?.terms.keys() ?? [])];
    const progress = unknowns.flatMap((unknown) => this.#progress.get(unknown) ?? []);
    return [...progress, ...this.#guardsOf(access)].filter(({ terms }) => terms.size > 1);
  }

  /**
   * Each condition on the way to `place` is a value that is not negative there. Taking multiples of
   * those away may leave something whose range is plain.
   * @param {Affine} affine
   * @param {Node} place
   */
  #isNeverNegative(affine, place) {
    if (this.range(affine)[0] >= 0) return true;
    for (const guard of this.#guardsOf(place)) {
      for (const [unknown, multiple] of guard.terms) {
        const scale = (affine.terms.get(unknown) ?? 0) / multiple;
        if (!Number.isInteger(scale) || scale <= 0) continue;
        const rest = plus(affine, guard, -scale);
        if (this.range(rest)[0] > this.range(affine)[0]) affine = rest;
      }
    }
    return this.range(affine)[0] >= 0;
  }

  /**
   * @param {Node} node
   * @returns {Affine[]}
   */
  #guardsOf(node) {
    const { block } = node;
    if (!block?.owner) return [];
    const { owner, nodes } = block;
    const guards =
      owner instanceof If
        ? this.#implied(owner.args[0], block === owner.arms[0])
        : nodes
            .slice(0, nodes.indexOf(node))
            .flatMap((exit) => (exit instanceof Exit ? this.#implied(exit.args[0], false) : []));
    return [...guards, ...this.#guardsOf(owner)];
  }

  /**
   * @param {Node} condition
   * @param {boolean} holds
   * @returns {Affine[]}
   */
  #implied(condition, holds) {
    return impliedBy(condition, holds).flatMap((simple) => this.#gapsOf(...simple));
  }

  /**
   * @param {Node} comparison
   * @param {boolean} holds
   * @returns {Affine[]} values that are then not negative
   */
  #gapsOf({ op, args }, holds) {
    const [a, b] = op === 'lt' || op === 'le' ? args.map((arg) => this.affine(arg)) : [];
    if (!a || !b) return [];
    const gap = holds ? plus(b, a, -1) : plus(a, b, -1);
    return [holds === (op === 'lt') ? plus(gap, fixed(-1)) : gap];
  }

  /**
   * @param {Node} given
   * @returns {Known}
   */
  #know(given) {
    const node = resolve(given);
    let known = this.#known.get(node);
    if (known) return known;
    // What goes round a loop meets itself.
    this.#known.set(node, { facts: node.known ?? exactly(node.imm) });
    const value = this.#compute(node);
    if (value !== undefined) {
      known = {
        value,
        facts: exactly(value),
        affine: Number.isSafeInteger(value) ? fixed(value) : undefined,
      };
    } else {
      known = this.#describe(node);
    }
    this.#known.set(node, known);
    return known;
  }

  /**
   * @param {Node} node
   * @returns {number | undefined}
   */
  #compute(node) {
    const { op, args } = node;
    if (node.isConstant) return node.imm;
    if (node instanceof Parameter) {
      const { index } = Object(node.source);
      this.used.set(index, Number(this.#found[index]));
      return this.used.get(index);
    }
    if (node.isPinned || node instanceof Access) return undefined;
    const values = args.map((arg) => this.value(arg));
    if (op === 'select' && values[0] !== undefined) return values[values[0] ? 1 : 2];
    const meaning = MEANING[op];
    if (meaning && !values.includes(undefined)) return Number(meaning(...values.map(Number)));
    if (op !== 'lt' && op !== 'le') return undefined;
    const [a, b] = args.map((arg) => this.affine(arg));
    if (!a || !b) return undefined;
    const [lo, hi] = this.range(plus(b, a, -1));
    const least = op === 'lt' ? 1 : 0;
    return lo >= least ? 1 : hi < least ? 0 : undefined;
  }

  /** @param {Node} node one with many values, as far as is known */
  #describe(node) {
    let affine =
      node instanceof Carried && isCounter(node) ? this.#counter(node) : this.#combine(node);
    if (!affine || !this.#isWithin(affine, -EXACT, EXACT)) {
      const facts = this.#factsOf(node);
      if (!facts.whole || facts.wild || Math.max(-facts.lo, facts.hi) > EXACT) return { facts };
      affine = this.#unknown(node, [facts.lo, facts.hi]);
    }
    const [lo, hi] = this.range(affine);
    const { minusZero } = node.facts;
    const value = lo === hi && (lo !== 0 || !minusZero) ? lo : undefined;
    return { affine, value, facts: { ...wholeRange(lo, hi), minusZero } };
  }

  /** @param {Node} node */
  #combine({ op, args }) {
    const rule = RULES[op] ?? WORD_RULES[op];
    if (!rule) return undefined;
    const operands = args.map((arg) => this.affine(arg));
    if (!operands.every((operand) => operand !== undefined)) return undefined;
    const affine = rule(operands[0], operands[1]);
    return affine && (RULES[op] || this.#isWithin(affine, INT_MIN, INT_MAX)) ? affine : undefined;
  }

  /**
   * @param {Node} node
   * @returns {NumberFacts}
   */
  #factsOf(node) {
    /** @param {Node} operand */
    const factsOf = (operand) => this.#know(operand).facts;
    if (node instanceof Carried && isCounter(node)) return node.facts;
    if (node instanceof Carried || node instanceof Result) {
      if (!node.facts.whole) return node.facts;
      // A value that is only ever chosen is one of the choices.
      /** @param {Node} part */
      const isChoice = (part) =>
        PASSING.has(part.op) && !isCounter(part instanceof Result ? part.carried : Object(part));
      if (!isChoice(node)) return node.facts;
      const parts = [...reachedFrom([node], (part) => (isChoice(part) ? valuesOf(part) : []))];
      return parts
        .filter((part) => !isChoice(part))
        .map(factsOf)
        .reduce(union);
    }
    const isOpaque = node instanceof Access || (node.isPinned && node.op !== 'phi');
    return isOpaque ? node.facts : transfer(node, factsOf);
  }

  /** @param {Carried} counter */
  #counter(counter) {
    const { loop, args } = counter;
    const [first, step] = [this.affine(args[0]), this.value(counter.step ?? counter)];
    if (!first || step === undefined) return undefined;
    const last = Math.max(this.iterations(loop) - 1, 0);
    const stepped = plus(first, this.#unknown(loop, [0, last]), step);
    // In a triangle, the latest start does not go with the most iterations.
    const { bound } = loop;
    const span = bound?.counter === counter && bound.replacesExit && this.affine(bound.span);
    if (!span || span.terms.size === 0 || first.terms.size === 0) return stepped;
    const [from, to] = [first, plus(first, plus(span, fixed(-1)), Math.sign(step))].map((end) =>
      this.range(end),
    );
    const [lo, hi] = step > 0 ? [from[0], to[1]] : [to[0], from[1]];
    const isTighter = hi - lo < (last + 1) * Math.abs(step);
    if (!isTighter) return stepped;
    const unknown = this.#unknown(counter, [lo, Math.max(lo, hi)]);
    this.#progress.set(counter, plus(fixed(0), plus(unknown, first, -1), Math.sign(step)));
    return unknown;
  }

  /**
   * @param {Node} node
   * @param {Range} range
   * @returns {Affine}
   */
  #unknown(node, range) {
    if (range[0] === range[1]) return fixed(range[0]);
    this.ranges.set(node, range);
    return { constant: 0, terms: new Map([[node, 1]]) };
  }

  /** @type {(affine: Affine, least: number, most: number) => boolean} */
  #isWithin(affine, least, most) {
    const [lo, hi] = this.range(affine);
    return lo >= least && hi <= most;
  }
}
