// The points of a launch: its threads, and the iterations of their loops. An index that is a
// constant plus multiples of their coordinates can be solved for, and its load gathered.
//
// Two things widen that. A coordinate that is divided, as in `i / width` and `i % width`, is split
// in two. And a clamp, a wrap or a choice is taken to go as it does in the middle of the launch: the
// threads for which that is not sure are its border, and are dealt with apart.

import { impliedBy } from '../graph/conditions.js';
import { INT_MAX, INT_MIN } from '../graph/facts.js';
import { MEANING, ROUNDINGS } from '../graph/graph.js';
import { Carried, If, Parameter, Phi } from '../graph/node.js';
import { literal } from './code.js';

/** @typedef {import('../graph/node.js').Loop} Loop */
/** @typedef {import('../graph/node.js').Node} Node */

/**
 * A coordinate of the thread axis or the loop `owner`, which is the sum of its own times their weights.
 * @typedef {object} Variable
 * @property {string} name
 * @property {number | Loop} owner
 * @property {number} weight
 * @property {number} count
 * @property {number} lo the least and the greatest value outside the border
 * @property {number} hi
 */

/** @typedef {{ constant: number, terms: Map<Variable, number> }} Affine */
/** @typedef {[lo: number, hi: number]} Range */

/** The least share of a coordinate's values that must stay outside the border. */
const LEAST_INSIDE = 0.4;
const MOST_ITERATIONS = 2 ** 26;

/** @type {(constant: number) => Affine} */
export const fixed = (constant) => ({ constant, terms: new Map() });

/**
 * `a + scale * b`.
 * @param {Affine} a
 * @param {Affine} b
 * @returns {Affine}
 */
export function plus(a, b, scale = 1) {
  const terms = new Map(a.terms);
  for (const [variable, multiple] of b.terms) {
    const sum = (terms.get(variable) ?? 0) + scale * multiple;
    if (sum) terms.set(variable, sum);
    else terms.delete(variable);
  }
  return { constant: a.constant + scale * b.constant, terms };
}

/** @type {(a: Affine, scale: number) => Affine} */
const times = (a, scale) => plus(fixed(0), a, scale);
/** @type {(a: Affine, b: Affine, margin?: number) => Affine} not negative where `a + margin <= b` */
const gap = (a, b, margin = 0) => plus(plus(b, a, -1), fixed(-margin));

/**
 * @param {Affine} affine
 * @param {(variable: Variable) => Range} [rangeOf]
 * @returns {Range}
 */
export function range({ constant, terms }, rangeOf = ({ lo, hi }) => [lo, hi]) {
  let [lo, hi] = [constant, constant];
  for (const [variable, multiple] of terms) {
    const [least, most] = rangeOf(variable);
    lo += multiple * (multiple > 0 ? least : most);
    hi += multiple * (multiple > 0 ? most : least);
  }
  return [lo, hi];
}

/** @param {Affine} affine */
export function print({ constant, terms }) {
  const parts = [...terms].map(([{ name }, by]) => (by === 1 ? name : `${name} * ${literal(by)}`));
  return [...parts, ...(constant || parts.length === 0 ? [literal(constant)] : [])].join(' + ');
}

/** @param {Affine} affine */
const middleOf = (affine) => range(affine).reduce((a, b) => a + b) / 2;

export class Space {
  /** @type {Map<Variable['owner'], Variable[] | undefined>} */
  #variables = new Map();
  /** @type {Map<Node, Affine | undefined>} */
  #forms = new Map();
  /** @type {Map<Variable['owner'], number[]>} the weights above 1 */
  #splits = new Map();
  /** @type {Map<Node, number | undefined>} the arguments that have been asked for */
  #arguments = new Map();
  #hasChanged = false;
  #mayAssume = false;

  /**
   * @param {import('./survey.js').Survey} survey
   * @param {Node[]} indices that are to be solved for
   * @param {Loop[]} loops around those
   */
  constructor(survey, indices, loops) {
    this.survey = survey;
    this.#mayAssume = !survey.signature.reproducible;
    do {
      this.#hasChanged = false;
      this.#variables.clear();
      this.#forms.clear();
      for (const owner of [0, 1, 2, ...loops]) this.variablesOf(owner);
      for (const index of indices) this.formOf(index);
    } while (this.#hasChanged);
    this.#mayAssume = false;
    this.isSettled = true;
  }

  /**
   * The slowest first. A loop has none unless there is a fair bound on its iterations.
   * @param {Variable['owner']} owner
   */
  variablesOf(owner) {
    if (this.#variables.has(owner)) return this.#variables.get(owner);
    const count = typeof owner === 'number' ? this.survey.threads[owner] : this.#iterations(owner);
    const id = this.#variables.size;
    const weights = [1, ...(this.#splits.get(owner) ?? []), count].sort((a, b) => b - a);
    const variables = weights.slice(1).map((weight, i) => {
      const own = Math.ceil(weights[i] / weight);
      return { name: `${'xyzuw'[i]}x${id}`, owner, weight, count: own, lo: 0, hi: own - 1 };
    });
    const isFair = typeof owner === 'number' || count <= MOST_ITERATIONS;
    this.#variables.set(owner, isFair ? variables.filter((one) => one.count > 1) : undefined);
    return this.#variables.get(owner);
  }

  /** @param {Loop} loop */
  #iterations({ bound, most }) {
    if (bound) this.#askFor(bound.count);
    const count = bound && this.formOf(bound.count);
    return Math.max(Math.min(count ? range(count)[1] : Infinity, most), 1);
  }

  /**
   * A thread's id along an axis, or the number of a loop's iteration.
   * @param {Variable['owner']} owner
   * @returns {Affine | undefined}
   */
  positionOf(owner) {
    const variables = this.variablesOf(owner);
    return variables && { constant: 0, terms: new Map(variables.map((one) => [one, one.weight])) };
  }

  /** The threads' own. */
  get threadVariables() {
    return [2, 1, 0].flatMap((axis) => this.variablesOf(axis) ?? []);
  }

  /**
   * Makes constants of the arguments that a node rests on. Code is then made for their values, so
   * that is done only for counts, strides and divisors, and not for an offset.
   * @param {Node} node
   */
  #askFor(node, seen = new Set()) {
    if (this.isSettled || seen.has(node) || node.isPinned || node.op === 'load') return;
    seen.add(node);
    for (const arg of node.args) this.#askFor(arg, seen);
    if (!(node instanceof Parameter) || node.source.from !== 'argument') return;
    if (this.#arguments.has(node) || !node.facts.whole) return;
    this.#arguments.set(node, this.survey.subject.valueOf(node.source.index));
    this.#hasChanged = true;
  }

  /**
   * A value as it is outside the border.
   * @param {Node} node
   */
  formOf(node) {
    if (!this.#forms.has(node)) {
      const form = this.#derive(node);
      const isExact =
        form &&
        (form.terms.size === 0 ||
          [...range(form), ...form.terms.values()].every(Number.isSafeInteger));
      this.#forms.set(node, isExact ? form : undefined);
    }
    return this.#forms.get(node);
  }

  /**
   * The form of a value that an index rests on, if it has been found.
   * @param {Node} node
   */
  knownFormOf(node) {
    const form = this.#forms.get(node);
    return form && !node.bool && Number.isInteger(form.constant) && !this.survey.active.has(node)
      ? form
      : undefined;
  }

  /**
   * How a condition goes wherever a gather looks, if that is sure.
   * @param {Node} node
   */
  outcomeOf(node) {
    return node.bool ? this.#decide(node) : undefined;
  }

  /**
   * @param {Node} node
   * @returns {Affine | undefined}
   */
  #derive(node) {
    const { op, args } = node;
    if (node.isConstant) return fixed(node.imm);
    if (op === 'thread') return this.positionOf(node.imm);
    if (node instanceof Parameter) {
      const value = this.#arguments.get(node);
      return value === undefined ? undefined : fixed(value);
    }
    if (node instanceof Carried) return this.#counter(node);
    if (op === 'select' || node instanceof Phi) {
      const holds = this.#decide(node instanceof Phi ? node.owner.args[0] : args[0]);
      return holds === undefined ? undefined : this.formOf(args[args.length - (holds ? 2 : 1)]);
    }
    if (node.isPinned || !MEANING[op]) return undefined;
    const isRounding =
      ROUNDINGS.has(op) ||
      op === 'index' ||
      (op === 'or' && args[1].isConstant && args[1].imm === 0);
    if (isRounding && args[0].op === 'div' && op !== 'round' && op !== 'ceil') {
      const [a, b] = this.#operands(args[0]);
      if (a?.terms.size && b) return this.#divide(a, b, op === 'floor')?.quotient;
    }
    const [a, b] = this.#operands(node);
    if (!a || (args.length > 1 && !b)) return undefined;
    if (a.terms.size === 0 && !b?.terms.size)
      return fixed(Number(MEANING[op](a.constant, b?.constant ?? 0)));
    const form = isRounding ? a : this.#combine(op, a, b ?? a);
    const [lo, hi] = form ? range(form) : [NaN, NaN];
    const wraps = ['index', 'or', 'iadd', 'imul', 'shl', 'shr', 'and'].includes(op);
    return wraps && !(lo >= INT_MIN && hi <= INT_MAX) ? undefined : form;
  }

  /** @param {Node} node */
  #operands({ op, args }) {
    const forms = args.map((arg) => this.formOf(arg));
    const isOffset = op === 'add' || op === 'sub' || op === 'iadd';
    if (forms.some((form) => form?.terms.size)) {
      args.forEach((arg, i) => forms[i] || (isOffset && !this.#isWidth(arg)) || this.#askFor(arg));
    }
    return forms;
  }

  /**
   * Whether an offset looks like the length of a row: it also scales, or is used both ways.
   * @param {Node} node
   */
  #isWidth(node) {
    const uses = new Set(this.survey.users.get(node)?.map(({ op }) => op));
    return (
      ['mul', 'imul', 'div', 'mod'].some((op) => uses.has(op)) ||
      (uses.has('add') && uses.has('sub'))
    );
  }

  /**
   * @param {string} op
   * @param {Affine} a
   * @param {Affine} b
   */
  #combine(op, a, b) {
    const by = b.terms.size === 0 ? b.constant : NaN;
    switch (op) {
      case 'number':
        return a;
      case 'neg':
        return times(a, -1);
      case 'add':
      case 'iadd':
      case 'sub':
        return plus(a, b, op === 'sub' ? -1 : 1);
      case 'mul':
      case 'imul':
        return a.terms.size === 0 ? times(b, a.constant) : b.terms.size ? undefined : times(a, by);
      case 'shl':
        return b.terms.size ? undefined : times(a, 2 ** (by & 31));
      case 'shr':
        return b.terms.size ? undefined : this.#divide(a, fixed(2 ** (by & 31)), true)?.quotient;
      case 'and':
        return (by & (by + 1)) === 0 ? this.#divide(a, fixed(by + 1), true)?.remainder : undefined;
      case 'mod':
        return this.#divide(a, b, false)?.remainder;
      case 'abs':
      case 'min':
      case 'max': {
        const other = op === 'abs' ? times(a, -1) : b;
        const [low, high] = middleOf(a) < middleOf(other) ? [a, other] : [other, a];
        return this.#assume(gap(low, high)) ? (op === 'min' ? low : high) : undefined;
      }
    }
  }

  /** @param {Carried} carried */
  #counter(carried) {
    const { args, step, loop } = carried;
    if (!step || !this.survey.counts(carried)) return undefined;
    this.#askFor(step);
    const [first, by, iteration] = [this.formOf(args[0]), this.formOf(step), this.positionOf(loop)];
    return first && iteration && by?.terms.size === 0
      ? plus(first, iteration, by.constant)
      : undefined;
  }

  /**
   * @param {Affine} a
   * @param {Affine} b
   * @param {boolean} floors rather than truncates
   */
  #divide(a, { constant: divisor, terms }, floors) {
    if (terms.size > 0 || !Number.isInteger(divisor) || divisor < 1) return undefined;
    const [quotient, remainder] = [fixed(0), fixed(a.constant)];
    for (const [variable, multiple] of a.terms) {
      if (multiple % divisor === 0) quotient.terms.set(variable, multiple / divisor);
      else remainder.terms.set(variable, multiple);
      const [cut, { owner, weight, count }] = [divisor / Math.abs(multiple), variable];
      const splits = this.#splits.get(owner) ?? [];
      const split = weight * cut;
      // Unless each weight divides the next, two points would be one thread or iteration.
      const nests = splits.every(
        (old) => old !== split && (old % split === 0 || split % old === 0),
      );
      const canSplit = !this.isSettled && splits.length < 4 && nests;
      if (canSplit && Number.isInteger(cut) && cut > 1 && count > cut && count % cut === 0) {
        this.#splits.set(owner, [...splits, split]);
        this.#hasChanged = true;
      }
    }
    quotient.constant = Math.floor(middleOf(remainder) / divisor);
    remainder.constant -= quotient.constant * divisor;
    const needs = [remainder, gap(remainder, fixed(divisor), 1), ...(floors ? [] : [a])];
    return this.#assume(...needs) ? { quotient, remainder } : undefined;
  }

  /**
   * How a condition goes outside the border.
   * @param {Node} condition
   * @returns {boolean | undefined}
   */
  #decide(condition) {
    const { op, args } = condition;
    if (condition.isConstant) return condition.imm > 0;
    if (op === 'not' || op === 'both' || op === 'either') {
      const outcomes = args.map((arg) => this.#decide(arg));
      if (op !== 'not' && outcomes.includes(op === 'either')) return op === 'either';
      return outcomes.includes(undefined) ? undefined : op === 'not' ? !outcomes[0] : op === 'both';
    }
    if (!['lt', 'le', 'eq', 'within'].includes(op)) return undefined;
    const [a, b] = this.#operands(condition);
    if (!a || !b || ![a, b].every(({ constant }) => Number.isInteger(constant))) return undefined;
    const options =
      op === 'within'
        ? [{ holds: true, needs: [a, gap(a, b, 1)] }]
        : [
            { holds: op !== 'eq', needs: [gap(a, b, op === 'le' ? 0 : 1)] },
            { holds: false, needs: [gap(b, a, op === 'lt' ? 0 : 1)] },
          ];
    return options.find(({ needs }) => middleOf(needs[0]) >= 0 && this.#assume(...needs))?.holds;
  }

  /**
   * Widens the border until none of these is negative outside it, if that can be done.
   * @param {Affine[]} needs
   */
  #assume(...needs) {
    const before = this.threadVariables.map((variable) => ({ variable, ...variable }));
    const holds = needs.every((need) => {
      const shortfall = -range(need)[0];
      if (shortfall <= 0) return true;
      const [only, another] = [...need.terms].filter(([{ owner }]) => typeof owner === 'number');
      if (!this.#mayAssume || !only || another || Number.isNaN(shortfall)) return false;
      const [variable, multiple] = only;
      if (multiple > 0) variable.lo += Math.ceil(shortfall / multiple);
      else variable.hi -= Math.ceil(shortfall / -multiple);
      return variable.hi - variable.lo + 1 >= LEAST_INSIDE * variable.count;
    });
    if (!holds) for (const { variable, lo, hi } of before) Object.assign(variable, { lo, hi });
    return holds;
  }

  /**
   * Values that are not negative wherever a load is used.
   * @param {Node} load
   */
  guardsOf(load) {
    const [user, another] = this.survey.users.get(load) ?? [];
    const isChosen = !another && user?.op === 'select' && user.args[0] !== load;
    const guards = isChosen ? this.#implied(user.args[0], user.args[1] === load) : [];
    for (let { block } = load; block?.owner; { block } = block.owner) {
      const { owner } = block;
      if (owner instanceof If)
        guards.push(...this.#implied(owner.args[0], block === owner.arms[0]));
    }
    return guards;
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
    if (!['lt', 'le', 'eq', 'within'].includes(op)) return [];
    const [a, b] = args.map((arg) => this.formOf(arg));
    if (!a || !b || ![a, b].every(({ constant }) => Number.isInteger(constant))) return [];
    if (op === 'within') return holds ? [a, gap(a, b, 1)] : [];
    if (op === 'eq') {
      const sides = [gap(a, b), gap(b, a)];
      return holds
        ? sides
        : sides.filter((side) => range(side)[0] === 0).map((side) => plus(side, fixed(-1)));
    }
    return [holds ? gap(a, b, op === 'lt' ? 1 : 0) : gap(b, a, op === 'lt' ? 0 : 1)];
  }

  /** The positions of the border's threads among all of them. */
  border() {
    const variables = this.threadVariables;
    const [width, height] = this.survey.threads;
    /** @type {number[]} */
    const cells = [];
    /** @type {(k: number, cell: number, isOutside: boolean) => void} */
    const visit = (k, cell, isOutside) => {
      if (k === variables.length) return void cells.push(cell);
      const { owner, weight, count, lo, hi } = variables[k];
      const step = weight * [1, width, width * height][Number(owner)];
      const mayLeave = variables.slice(k + 1).some((one) => one.hi - one.lo + 1 < one.count);
      for (let at = 0; at < count; at++) {
        if (at === lo && !isOutside && !mayLeave) at = hi;
        else visit(k + 1, cell + at * step, isOutside || at < lo || at > hi);
      }
    };
    if (variables.length > 0) visit(0, 0, false);
    return Int32Array.from(cells);
  }
}
