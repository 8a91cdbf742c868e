// All that scheduling needs to know of a nest's graph, as far as the launch makes no difference.

import { isCounter } from '../../graph/analyse.js';
import { magnitude } from '../../graph/facts.js';
import { Access, LocalAccess, Requirement, Result } from '../../graph/node.js';
import { loopAround } from '../../graph/sums.js';
import { findUsers, nodesOf } from '../../graph/uses.js';
import { EXACT, closeCounters } from './counters.js';
import { rewriteIdioms } from './idioms.js';
import { findReductions } from './reductions.js';
import { bare, isCounted, isSame, isWithin, loopsOf } from './surgery.js';

/** @typedef {import('../../graph/node.js').InputArray} InputArray */
/** @typedef {import('../../graph/node.js').Loop} Loop */
/** @typedef {import('../../graph/node.js').Node} Node */

/**
 * An array that the nest writes.
 * @typedef {object} Written
 * @property {InputArray} array
 * @property {Node[]} accesses its reloads and its stores, in order
 * @property {Addition[]} [additions] if it is only ever added to, so that the order is free
 */

/** @typedef {{ load: Node, store: Node, term: Node, isNegated: boolean }} Addition */

export class Survey {
  /** @param {import('../trace/nest.js').Trace} trace */
  constructor(trace) {
    rewriteIdioms(trace);
    closeCounters(trace);
    const { graph, loop, outcomes, signature } = trace;
    const nodes = nodesOf(graph.root);
    this.trace = trace;
    this.requirements = nodes.filter((node) => node instanceof Requirement);
    this.users = findUsers(graph.root, [...this.requirements, ...outcomes.map(({ node }) => node)]);
    this.nodes = nodes.filter((node) => this.users.has(node));
    this.loops = loopsOf(graph.root).filter((inner) => this.users.has(inner));
    /** @type {Written[]} */
    this.written = trace.written.map((array) => {
      const accesses = this.accessesOf(array, this.nodes);
      return { array, accesses, additions: this.#additions(array, accesses) };
    });
    const { reductions, others } = findReductions(loop, this.users, !signature.reproducible);
    this.reductions = reductions;
    this.unreduced = others;
    /** The loops that could be the axes of a launch: each holds all the stores of the one before. */
    this.chain = [loop];
    for (let inner; reductions.length === 0 && (inner = this.#onlyLoopIn(this.chain.at(-1)));) {
      this.chain.push(inner);
    }
  }

  /**
   * @param {InputArray} array
   * @param {Node[]} nodes
   */
  accessesOf(array, nodes) {
    return nodes.filter((node) =>
      node instanceof Access
        ? node.array === array
        : node.op === 'store' && node.imm === array.output,
    );
  }

  /**
   * What keeps a loop's iterations in order, apart from the arrays of the caller's.
   * @param {Loop} loop
   */
  whyOrdered(loop) {
    const { nodes, trace } = this;
    if (!loop.bound?.replacesExit)
      return 'the number of its iterations is not known when it begins';
    if (!isCounted(loop)) return 'it can end early';
    const [carried] =
      loop === trace.loop
        ? this.unreduced
        : nodes.filter((node) => loop.carried.some((one) => one === node && !isCounter(one)));
    if (carried) {
      const name = trace.names.get(carried);
      return `each iteration needs the ${name ?? 'values'} that the one before left`;
    }
    const isSeenLater = (/** @type {Node} */ node) =>
      node instanceof Result && node.carried.loop === loop;
    if (loop !== trace.loop && nodes.some(isSeenLater)) return 'its last values are used';
    const locals = nodes.filter((node) => node instanceof LocalAccess);
    /** @param {LocalAccess} store */
    const isShared = (store) =>
      nodesOf(trace.graph.root).some(
        (node) =>
          node.op === 'allocate' &&
          Object(node).pool.root === store.pool.root &&
          !isWithin(node, loop),
      );
    const sharesLocal = locals.some(
      (node) => node.op === 'local_store' && isWithin(node, loop) && isShared(node),
    );
    return sharesLocal ? 'its iterations share a local array' : undefined;
  }

  /** @param {Loop} [loop] */
  #onlyLoopIn(loop) {
    const [inner, another] = this.loops.filter((other) => loopAround(other) === loop);
    const stores = this.nodes.filter(({ op }) => op === 'store');
    return inner && !another && stores.every((store) => isWithin(store, inner)) ? inner : undefined;
  }

  /**
   * @param {InputArray} array
   * @param {Node[]} accesses
   */
  #additions({ kind: { element } }, accesses) {
    // A float32 element is rounded at each addition, so that it is no plain sum.
    const { double, reproducible } = this.trace.signature;
    const isFloat = !reproducible && element === (double ? 'float64' : 'float32');
    if (!isFloat && element !== 'int32' && element !== 'uint32') return undefined;
    /** @type {Addition[]} */
    const additions = [];
    for (let i = 0; i < accesses.length; i += 2) {
      const [load, store] = accesses.slice(i);
      if (load.op !== 'reload' || store?.op !== 'store' || load.block !== store.block) return;
      const sum = bare(store.args[1]);
      const side = sum.args.findIndex((arg) => bare(arg) === load);
      const isAddition = sum.op === 'add' ? side >= 0 : sum.op === 'sub' && side === 0;
      const isPrivate = [load, sum].every((node) => this.users.get(node)?.length === 1);
      if (!isAddition || !isPrivate || !isSame(load.args[0], store.args[0])) return;
      const term = sum.args[1 - side];
      if (!isFloat && (!term.facts.whole || term.facts.wild || magnitude(term.facts) > EXACT))
        return;
      additions.push({ load, store, term, isNegated: sum.op === 'sub' });
    }
    return additions;
  }
}
