// Writes one thread's reverse sweep. Each block is run forwards, and then backwards with its values
// still in scope.

import { Access, Exit, If, LocalAccess, Loop, Phi, Result } from '../graph/node.js';
import { valuesOf } from '../graph/uses.js';
import { Forward, isCountedOff } from './forward.js';
import { RULES } from './rules.js';
import { isStore } from './survey.js';

/** @typedef {import('../graph/node.js').Carried} Carried */
/** @typedef {import('../graph/node.js').Node} Node */

/**
 * A part of an adjoint. Unless all its gates hold it is 0, even where its value is NaN: so what is
 * computed and then not used contributes nothing. Gates are carried along a chain, and applied only
 * where they differ.
 * @typedef {{ value: string, gates: string[] }} Term
 */

/**
 * @typedef {object} Scope
 * @property {ReturnType<import('./code.js').Code['reserve']>} declare
 * @property {Map<Node, Term[]>} terms that its own statements have given its nodes
 * @property {Map<Node, string>} totals the variables to which the scopes within it add
 */

/**
 * What a sweep is for.
 * @typedef {object} Purpose
 * @property {(node: Node, adjoint: Term) => void} sink is shown the adjoint of each operation, and
 *   that of each sum just before its loop
 * @property {Map<Node, string>} [pins] for some loops, the only iteration that is wanted
 * @property {Map<Node, string>} [given] the adjoints of some of those, which then need not be computed
 * @property {Forward['shortcut']} [shortcut]
 */

/** @param {Term} term */
export const gated = ({ value, gates }) =>
  gates.length ? `(${gates.join(' && ')} ? ${value} : 0)` : value;

/**
 * Whether it is an array's element, or 0 in its place.
 * @param {Node} node
 * @returns {boolean}
 */
const isElement = (node) =>
  node instanceof Access ||
  node.isConstant ||
  (['select', 'phi', 'number'].includes(node.op) && valuesOf(node).every(isElement));

export class Sweep extends Forward {
  /** @type {Map<Node, Scope>} */
  #owners = new Map();
  #scope = /** @type {Scope} */ (/** @type {unknown} */ (undefined));
  #purpose = /** @type {Purpose} */ (/** @type {unknown} */ (undefined));
  /** @type {Set<string>} the gates that only ask whether an adjoint is 0 */
  #zeroTests = new Set();

  /**
   * Sweeps the thread whose ids are in `t0` to `t2`.
   * @param {Purpose} purpose
   */
  run(purpose) {
    this.#purpose = purpose;
    this.shortcut = purpose.shortcut ?? (() => undefined);
    this.isRepeated = Boolean(purpose.pins?.size);
    const { nodes } = this.survey.graph.root;
    this.#within(nodes, () => {
      this.write(nodes, true);
      this.#backwards(nodes);
    });
  }

  /**
   * @param {Node[]} nodes
   * @param {() => void} write
   */
  #within(nodes, write) {
    const outer = this.#scope;
    this.#scope = { declare: this.code.reserve(), terms: new Map(), totals: new Map() };
    for (const node of nodes) this.#owners.set(node, this.#scope);
    write();
    this.#scope = outer;
  }

  /**
   * @param {string} adjoint one that may have been left at 0
   * @returns {Term}
   */
  #termOf(adjoint) {
    const value = this.code.constant(adjoint);
    this.#zeroTests.add(`${value} !== 0`);
    return { value, gates: [`${value} !== 0`] };
  }

  /**
   * As a branch rather than a choice of terms, so that a product can be fused into the addition.
   * @param {string} total
   * @param {Term} term
   */
  add(total, { value, gates }) {
    this.code.branch(gates.join(' && '), () => this.code.assign(total, value, '+='));
  }

  /**
   * @param {Node} node
   * @param {Term | undefined} term
   */
  #give(node, term) {
    const owner = this.#owners.get(node);
    if (!term || !owner || !this.survey.active.has(node)) return;
    const { terms, totals, declare } = owner;
    if (owner === this.#scope) return void terms.set(node, [...(terms.get(node) ?? []), term]);
    const total = totals.get(node) ?? declare(() => this.code.variable('0'));
    totals.set(node, total);
    this.add(total, term);
  }

  /**
   * The whole of a node's adjoint, once everything that uses it has been swept.
   * @param {Node[]} nodes of this scope, which stand for one value
   * @returns {Term | undefined}
   */
  #take(...nodes) {
    const terms = nodes.flatMap((node) => {
      const total = this.#scope.totals.get(node);
      return [...(this.#scope.terms.get(node) ?? []), ...(total ? [this.#termOf(total)] : [])];
    });
    if (terms.length === 0) return undefined;
    const gates = terms[0].gates.filter((gate) => terms.every((term) => term.gates.includes(gate)));
    const parts = terms.map((term) =>
      gated({ ...term, gates: term.gates.filter((gate) => !gates.includes(gate)) }),
    );
    const isWhole = terms.some((term) => term.gates.length === gates.length);
    const sum = parts.join(' + ');
    if (!isWhole) {
      const { value, gates: nonZero } = this.#termOf(sum);
      return { value, gates: [...gates, ...nonZero] };
    }
    return { value: /^\w+$/.test(sum) ? sum : this.code.constant(sum), gates };
  }

  /** @param {Node[]} nodes of this scope, which have been written forwards */
  #backwards(nodes) {
    const { active, users } = this.survey;
    for (const node of nodes.toReversed()) {
      if (!users.has(node) || node instanceof Phi || node instanceof Result) continue;
      if (node instanceof If) this.#branch(node);
      else if (node instanceof Loop) this.#loop(node);
      else if (node instanceof LocalAccess) this.#local(node);
      else if (active.has(node)) this.#operation(node);
    }
  }

  /** @param {Node} node */
  #operation(node) {
    if (isStore(node)) return this.#give(node.args[1], this.#seedOf(node));
    const known = this.#purpose.given?.get(node);
    const adjoint = known ? this.#termOf(known) : this.#take(node);
    if (!adjoint) return;
    this.#purpose.sink(node, adjoint);
    const { op, args, block } = node;
    const [a, b, c] = args.map((arg, i) =>
      op === 'select' && i === 0 ? this.value(arg) : this.number(arg),
    );
    // A product of elements in a loop stays a bare product, which tiles as a matrix product does.
    const isBare = op === 'mul' && block?.owner && args.every(isElement) && a !== b;
    const gates = adjoint.gates.filter((gate) => !isBare || !this.#zeroTests.has(gate));
    RULES[op]?.(adjoint.value, this.value(node), a, b, c).forEach((share, i) => {
      if (typeof share === 'string') this.#give(args[i], { value: share, gates });
      else if (share)
        this.#give(args[i], { value: share[0], gates: [...new Set([...gates, share[1]])] });
    });
  }

  /** @param {Node} store */
  #seedOf(store) {
    const index = this.number(store.args[0]);
    const seed =
      this.survey.subject.seeds[store.imm] === 'alike'
        ? `+g${store.imm}[0]`
        : `+g${store.imm}[${index}]`;
    const mayLose = this.survey.signature.scatter && store.op === 'store';
    return this.#termOf(mayLose ? `+w0[${index}] === ${this.ticketOf(store)} ? ${seed} : 0` : seed);
  }

  /** @param {LocalAccess} node */
  #local(node) {
    const { survey, code } = this;
    const pool = survey.poolOf(node);
    const element = `dm${pool.id}[${this.addresses.get(node)}]`;
    if (node.op === 'local_store' && pool.nodes.some((other) => survey.active.has(other))) {
      this.#give(node.args[2], this.#termOf(`+${element}`));
      code.assign(element, '0');
    } else if (node.op === 'local_load') {
      const adjoint = this.#take(node);
      if (adjoint) this.add(element, adjoint);
    }
  }

  /** @param {If} node */
  #branch(node) {
    const { survey } = this;
    const phis = survey.yields.get(node) ?? [];
    const adjoints = phis.map((phi) => this.#take(phi));
    const [first, second] = node.arms.map(
      ({ nodes }, side) =>
        () =>
          this.#within(nodes, () => {
            if (!survey.usesLocalsIn(node)) this.write(nodes, true);
            phis.forEach((phi, i) => this.#give(phi.args[side], adjoints[i]));
            this.#backwards(nodes);
          }),
    );
    this.code.branch(this.value(node.args[0]), first, second);
  }

  /** @param {Loop} loop */
  #loop(loop) {
    const { code, survey } = this;
    const { pins, given, sink } = this.#purpose;
    /** @type {Map<Carried, Term | undefined>} every term of a sum has the adjoint of its total */
    const sums = new Map();
    /** @type {Map<Carried, string>} the others have theirs in variables */
    const others = new Map();
    for (const carried of loop.carried.filter((one) => survey.active.has(one))) {
      const known = given?.get(carried);
      const adjoint = known
        ? this.#termOf(known)
        : this.#take(...(survey.yields.get(carried) ?? []));
      if (!survey.sums.has(carried))
        others.set(carried, code.variable(adjoint ? gated(adjoint) : '0'));
      else if (sums.set(carried, adjoint) && adjoint) sink(carried, adjoint);
    }

    const run = /** @type {import('./forward.js').Run} */ (this.runs.get(loop));
    /** @type {(i: string, variables: Map<Carried, string>) => void} */
    const visit = (i, variables) =>
      this.#within(loop.carried, () => {
        const seeds = new Map(sums);
        for (const [carried, name] of others) seeds.set(carried, this.#termOf(name));
        this.enter(loop, i, variables);
        const leaves = (/** @type {number} */ k) =>
          `${run.exit} === ${k + 1} && ${i} === ${run.iterations} - 1`;
        this.#iteration(loop, loop.body.nodes, seeds, leaves);
        for (const [carried, name] of others) {
          const adjoint = this.#take(carried);
          code.assign(name, adjoint ? gated(adjoint) : '0');
        }
      });
    const pin = pins?.get(loop);
    if (pin === undefined) run.tape.rewind(run.iterations, visit);
    else {
      const isInnermost = [...(pins?.keys() ?? [])].at(-1) === loop;
      if (isInnermost) this.isRepeated = false;
      code.branch(`${pin} < ${run.iterations}`, () => visit(pin, new Map()));
      this.isRepeated = true;
    }
    for (const [carried, adjoint] of sums) this.#give(carried.args[0], adjoint);
    for (const [carried, name] of others) this.#give(carried.args[0], this.#termOf(name));
  }

  /**
   * What follows an exit is swept as the second arm of a branch.
   * @param {Loop} loop
   * @param {Node[]} nodes the rest of its body
   * @param {Map<Carried, Term | undefined>} seeds the adjoints of the next iteration's values
   * @param {(exit: number) => string} leaves whether this iteration took an exit
   */
  #iteration(loop, nodes, seeds, leaves) {
    const at = nodes.findIndex((node) => node instanceof Exit && !isCountedOff(loop, node));
    const own = at < 0 ? nodes : nodes.slice(0, at);
    const exit = /** @type {Exit} */ (nodes[at]);
    for (const node of own) this.#owners.set(node, this.#scope);
    /** @param {(carried: Carried) => Node} next */
    const pass = (next) => seeds.forEach((seed, carried) => this.#give(next(carried), seed));
    this.write(own, true);
    if (at < 0) pass(({ args }) => args[1]);
    else {
      this.code.branch(
        leaves(loop.exits.indexOf(exit)),
        () => this.#within([], () => pass((carried) => exit.gives(carried))),
        () => this.#within([], () => this.#iteration(loop, nodes.slice(at + 1), seeds, leaves)),
      );
    }
    this.#backwards(own);
  }
}
