// Puts what the emitter made in order, and threads a budget of iterations through each nest of loops.

import { isCounter } from '../graph/analyse.js';
import { Exit, If, Loop } from '../graph/node.js';
import { LOOP_BUDGET, checkLimit } from '../limits.js';
import { Op } from './emitter.js';
import { keptExits } from './loops.js';
import { blockLength, compensateSums } from './summation.js';

/** @typedef {import('../../ir/index.js').Instruction} Instruction */
/** @typedef {import('../../ir/index.js').Type} Type */
/** @typedef {import('../graph/node.js').Block} Block */
/** @typedef {import('./emitter.js').Control} Control */

/** @param {Op} op */
export function positionOf(op) {
  let made = op;
  while (made.op === 'alias' && made.position < 0) made = made.args[0];
  return (op.position = made.position);
}

export class Flattener {
  /** @type {Instruction[]} */
  code = [];
  /** @type {Set<import('../graph/node.js').Node>} budgeted loops, and all around them in a nest */
  #spenders = new Set();
  /** @type {Map<Loop, Loop[]>} the budgeted loops of each nest, by its outermost loop */
  #nests = new Map();
  /** Where the iterations that are left were last computed. */
  #left = -1;
  /** @type {Map<number, import('./summation.js').LongSums>} by the position of their loop */
  #longSums = new Map();

  /**
   * @param {import('./emitter.js').Emitter} emitter
   * @param {import('../types.js').FaultInfo[]} faults gets one for each loop that may run out
   * @param {boolean} [reproducible] forbids fusing, and reordering any sum that rounds
   */
  constructor(emitter, faults, reproducible = false) {
    this.reproducible = reproducible;
    this.e = emitter;
    this.faults = faults;
    for (const node of emitter.controls.keys()) {
      if (!(node instanceof Loop && node.budgeted)) continue;
      /** @type {import('../graph/node.js').Node[]} */
      const around = [];
      /** @type {import('../graph/node.js').Node | undefined} */
      let owner = node;
      for (; owner; owner = owner.block?.owner) around.push(owner);
      const outermost = /** @type {Loop} */ (around.findLast((held) => held instanceof Loop));
      for (const held of around.slice(0, around.indexOf(outermost) + 1)) this.#spenders.add(held);
      if (!this.#nests.get(outermost)?.push(node)) this.#nests.set(outermost, [node]);
    }
  }

  /** @param {Block} root */
  run(root) {
    this.e.header.forEach((op) => this.#place(op));
    this.#block(root);
    return compensateSums(this.code, this.#longSums);
  }

  /**
   * A loop that counts towards a bound is sure to end, and so may take the most.
   * @param {Loop[]} loops
   */
  #budgetFor(loops) {
    const { least, perElement, most } = LOOP_BUDGET;
    if (loops.every(({ bound }) => bound)) return this.#int(most);
    const longest = [...this.e.inputs.values()]
      .map(({ position }) => this.#add('length', 'i32', [], position))
      .reduce((a, b) => this.#add('max', 'i32', [a, b]), this.#int(0));
    const counted = this.#add('min', 'i32', [longest, this.#int((most - least) / perElement)]);
    const more = this.#add('mul', 'i32', [counted, this.#int(perElement)]);
    return this.#add('add', 'i32', [more, this.#int(least)]);
  }

  /**
   * @param {number} condition
   * @param {Loop[]} loops of which the first that has no bound gets the blame, or else the first
   */
  #failIf(condition, loops) {
    const { place, bound } = loops.find((loop) => !loop.bound) ?? loops[0];
    const code = this.faults.push({ kind: 'loops', place, mayBeEndless: !bound });
    this.#add('if', 'void', [condition]);
    this.#add('fail', 'void', [this.#int(0)], code);
    this.#add('else', 'void', []);
    this.#add('end_if', 'void', []);
  }

  /**
   * @param {string} op
   * @param {Type} type
   * @param {number[]} args
   * @returns {number}
   */
  #add(op, type, args, imm = 0) {
    if (op === 'fma' && this.reproducible) {
      return this.#add('add', type, [this.#add('mul', type, args.slice(0, 2)), args[2]]);
    }
    checkLimit('instructions', this.code.length);
    return this.code.push({ op, type, imm, args }) - 1;
  }

  /** @param {number} value */
  #int(value) {
    return this.#add('const', 'i32', [], value);
  }

  #isSpent() {
    return this.#add('lt', 'bool', [this.#left, this.#int(0)]);
  }

  /** @param {import('../graph/node.js').Node} node */
  #placeCodeOf(node) {
    this.e.code.get(node)?.forEach((op) => this.#place(op));
  }

  /** @param {Op} op */
  #place(op) {
    const args = op.args.map(positionOf);
    if (!op.template) {
      op.position = this.#add(op.op, op.type, args, op.buffer?.position ?? op.imm);
      return;
    }
    /** @type {number[]} */
    const positions = [];
    for (const inner of op.template.code) {
      const operands = inner.args.map((arg) => positions[arg]);
      positions.push(
        inner.op === 'param'
          ? args[inner.imm]
          : this.#add(inner.op, inner.type, operands, inner.imm),
      );
    }
    op.position = positions[op.template.result];
  }

  /**
   * @param {Block} block
   * @param {(exit: Exit) => void} [onExit]
   */
  #block(block, onExit) {
    for (const node of block.nodes) {
      this.#placeCodeOf(node);
      const control = this.e.controls.get(node);
      if (node instanceof Exit) onExit?.(node);
      else if (control && node instanceof If) this.#if(node, control);
      else if (control && node instanceof Loop) this.#loop(node, control);
    }
  }

  /**
   * One operand for each yield, and then the budget if it goes with them.
   * @param {Control} control
   * @param {number} source
   * @param {boolean} spends
   */
  #yields({ yields }, source, spends) {
    const operands = yields.map(({ sources }) => positionOf(sources[source]));
    return spends ? [...operands, this.#left] : operands;
  }

  /**
   * @param {'carried' | 'result'} op
   * @param {number} owner
   * @param {Control} control
   * @param {boolean} spends
   */
  #receive(op, owner, { yields }, spends) {
    yields.forEach((made, i) => (made[op].position = this.#add(op, made[op].type, [owner], i)));
    if (spends) this.#left = this.#add(op, 'i32', [owner], yields.length);
  }

  /**
   * @param {If} node
   * @param {Control} control
   */
  #if(node, control) {
    const spends = this.#spenders.has(node);
    const before = this.#left;
    const owner = this.#add('if', 'void', [positionOf(control.head)]);
    node.arms.forEach((arm, side) => {
      this.#left = before;
      this.#block(arm);
      this.#add(side ? 'end_if' : 'else', 'void', this.#yields(control, side, spends));
    });
    this.#receive('result', owner, control, spends);
  }

  /**
   * @param {Loop} node
   * @param {Control} control
   */
  #loop(node, control) {
    const exits = keptExits(node);
    const nests = node.body.nodes.some((inner) => this.#spenders.has(inner));
    const paysByIteration = node.budgeted && (nests || exits.length > 0);
    const spends = nests || paysByIteration;
    const nest = this.#nests.get(node);
    if (nest) this.#left = this.#budgetFor(nest);
    let count = positionOf(control.head);
    if (node.budgeted) {
      // One iteration more than is left, so that running out shows as a negative balance.
      const allowed = this.#add('add', 'i32', [this.#left, this.#int(1)]);
      count = this.#add('min', 'i32', [count, allowed]);
      if (!paysByIteration) {
        const iterations = this.#add('max', 'i32', [count, this.#int(0)]);
        this.#left = this.#add('sub', 'i32', [this.#left, iterations]);
      }
    }

    // An exit clears `endless`; without any, it is a fault at once.
    let { endless } = control;
    if (endless && exits.length) {
      const cleared = new Op('const', 'bool', [], 0);
      this.#place(cleared);
      const [carried, result] = ['carried', 'result'].map((op) => new Op(op, 'bool', [], 0));
      control.yields.push({
        sources: [endless, carried, ...exits.map(() => cleared)],
        carried,
        result,
      });
      endless = result;
    }

    const owner = this.#add('loop', 'void', [count, ...this.#yields(control, 0, spends)]);
    this.#noteLongSums(owner, node, control);
    control.iteration.position = this.#add('iteration', 'i32', [owner]);
    this.#receive('carried', owner, control, spends);
    if (nests) {
      const carried = control.yields.map((made) => made.carried.position);
      this.#add('exit', 'void', [this.#isSpent(), ...carried, this.#left]);
    }
    node.carried.forEach((carried) => this.#placeCodeOf(carried));
    let kept = 0;
    this.#block(node.body, (exit) => {
      if (exit !== exits[kept]) return;
      const operands = this.#yields(control, 2 + kept, spends);
      this.#add('exit', 'void', [positionOf(control.exits[kept++]), ...operands]);
    });
    if (paysByIteration) this.#left = this.#add('sub', 'i32', [this.#left, this.#int(1)]);
    this.#add('end_loop', 'void', this.#yields(control, 1, spends));
    this.#receive('result', owner, control, spends);
    if (endless) this.#failIf(positionOf(endless), [node]);
    if (nest) this.#failIf(this.#isSpent(), nest);
  }

  /**
   * @param {number} owner
   * @param {Loop} loop
   * @param {Control} control
   */
  #noteLongSums(owner, loop, { yields }) {
    const blocks = yields.map(({ node, result }) => {
      // A counter is computed from its iteration, and not added up.
      const sum = node && result.type === 'f32' && !isCounter(node) && this.e.sums.get(node);
      return sum && (node.facts.whole || !this.reproducible) ? blockLength(sum, loop) : Infinity;
    });
    const slots = [...blocks.keys()].filter((slot) => blocks[slot] < Infinity);
    if (slots.length > 0) this.#longSums.set(owner, { slots, block: Math.min(...blocks) });
  }
}
