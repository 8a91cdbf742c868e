// How much work a cell is, for placement.

import { WEIGHTS } from '../core/enums.js';
import { counterFacts, isCounter, transfer } from './graph/analyse.js';
import { exactly, wholeRange } from './graph/facts.js';
import { Carried, If, Loop, Parameter } from './graph/node.js';
import { LOOP_BUDGET } from './limits.js';

/** @typedef {import('./graph/facts.js').NumberFacts} NumberFacts */
/** @typedef {import('./graph/node.js').Node} Node */

/** @typedef {{ cost: number, loops: { loop: Loop, body: Tally }[] }} Tally */

/** Guessed for a loop whose length the data decides. */
const TYPICAL_ITERATIONS = 32;
const EXPRESSION_DEPTH = 8;

/** @type {typeof WEIGHTS} with those that V8 does otherwise than a vector unit */
const COSTS = { ...WEIGHTS, to_float: 0.25, lt_u: 0.25, mod: 20, mul_mod_u: 16, atomic_add: 1 };
const MATH_COST = 24;

/** @param {import('./emit/emitter.js').Op} op */
const costOf = ({ op, template }) =>
  template?.cost ?? COSTS[op] ?? (op.startsWith('Math.') ? MATH_COST : 1);

/**
 * @param {import('./emit/emitter.js').Emitter} e
 * @param {import('./graph/node.js').Block} block
 * @param {number} [armShare] how much of an `if`'s arms to count
 * @returns {Tally}
 */
export function tally(e, block, armShare = 1) {
  /** @type {Tally} */
  const total = { cost: 0, loops: [] };
  for (const node of block.nodes) {
    for (const op of e.code.get(node) ?? []) total.cost += costOf(op);
    if (!e.controls.has(node)) continue;
    if (node instanceof Loop) total.loops.push({ loop: node, body: tally(e, node.body) });
    for (const arm of node instanceof If ? node.arms : []) {
      const { cost, loops } = tally(e, arm);
      total.cost += cost * armShare;
      total.loops.push(...loops);
    }
  }
  return total;
}

/**
 * @param {import('./emit/emitter.js').Emitter} e
 * @param {import('./graph/node.js').Block} root
 * @returns {import('./types.js').Work}
 */
export function estimateWork(e, root) {
  const total = tally(e, root);
  const { params } = e;
  /** @type {Set<number>} */
  const read = new Set();
  // Which parameters the counts rest on does not depend on their values.
  new LoopCounts(
    params,
    [1, 1, 1],
    params.map(() => 1),
    read,
  ).cost(total);
  return {
    cost: (size, values) => new LoopCounts(params, size, values).cost(total),
    iterations: (size, values) => new LoopCounts(params, size, values).iterations(total),
    parameters: [...read],
  };
}

/** The ranges of loop counts, now that the sizes and parameters are known. */
class LoopCounts {
  /**
   * @param {import('./emit/emitter.js').Emitter['params']} params
   * @param {ArrayLike<number>} size
   * @param {ArrayLike<number>} values
   * @param {Set<number>} [read] gets the position of each parameter that a count depends on
   */
  constructor(params, size, values, read) {
    this.read = read;
    this.params = params;
    this.size = size;
    this.values = values;
  }

  /**
   * @param {Node} node
   * @param {number} depth
   * @returns {NumberFacts}
   */
  #range(node, depth) {
    if (node.op === 'size') return exactly(this.size[node.imm]);
    if (node.op === 'thread') return wholeRange(0, this.size[node.imm] - 1);
    if (node instanceof Parameter) {
      const at = this.params.findIndex((param) => param.node === node);
      if (node.kind === 'whole' && this.params[at]?.type === 'i32') return node.facts;
      if (at >= 0) this.read?.add(at);
      const value = Number(this.values[at]);
      return exactly(node.kind === 'uint32' ? value >>> 0 : value);
    }
    if (depth === 0 || node.isConstant) return node.facts;
    /** @param {Node} operand */
    const rangeOf = (operand) => this.#range(operand, depth - 1);
    if (node instanceof Carried && isCounter(node)) {
      return counterFacts(node, rangeOf, this.#count(node.loop, depth - 1).most);
    }
    return node.isPinned || node.op === 'load' ? node.facts : transfer(node, rangeOf);
  }

  /** @param {Loop} loop */
  #count({ bound, budgeted, cap, exits }, depth = EXPRESSION_DEPTH) {
    const range = bound ? this.#range(bound.count, depth) : wholeRange(0, Infinity, true);
    const most = Math.max(Math.min(range.hi, cap, budgeted ? LOOP_BUDGET.most : 2 ** 31), 0);
    const middle = (Math.min(Math.max(range.lo, 0), most) + most) / 2;
    const endsEarly = exits.length > 1;
    const typical = range.fromData
      ? Math.min(middle, TYPICAL_ITERATIONS)
      : endsEarly
        ? middle / 2
        : middle;
    return { most, typical };
  }

  /**
   * @param {Tally} total
   * @returns {number}
   */
  cost({ cost, loops }) {
    for (const { loop, body } of loops) cost += this.#count(loop).typical * (this.cost(body) + 1);
    return cost;
  }

  /**
   * @param {Tally} total
   * @returns {number}
   */
  iterations({ loops }) {
    let iterations = 0;
    for (const { loop, body } of loops)
      iterations += this.#count(loop).most * (this.iterations(body) + 1);
    return iterations;
  }
}
