// Variables, and how their values pass through branches and loops.

import { finishLoop } from '../graph/counting.js';
import { Carried, Exit, If, LocalAccess, Loop, Node, Phi, Result } from '../graph/node.js';
import { checkLimit } from '../limits.js';
import { readView } from './inputs.js';
import { markOf } from './marks.js';
import { freeze, isRow, merge, renew } from './merge.js';
import { Conflict, Nothing, Tuple, isEmpty } from './values.js';

/** @typedef {import('../graph/node.js').Block} Block */
/** @typedef {import('../graph/node.js').Pool} Pool */
/** @typedef {import('./values.js').Frozen} Frozen */
/** @typedef {import('./values.js').Site} Site */
/** @typedef {import('./values.js').Value} Value */

/** Arms with only a few of these are computed on both paths, and chosen between. */
const CHEAP = new Set(
  'add sub mul neg abs min max and or xor shl shr shr_u lt le eq truthy not both either select'.split(
    ' ',
  ),
);
const CHEAP_ARM_LENGTH = 4;

/** @param {Slot} cell */
const peek = (cell) => cell.value;

/**
 * What `merge` is told of a carried variable. One that stays empty has no shape to keep.
 * @param {Slot} slot
 * @param {Frozen} head
 */
const shaping = (slot, head) => (head instanceof Nothing ? undefined : slot);

export class Slot {
  /** @type {Value} */
  value = undefined;
  /** When it went out of scope. */
  died = Infinity;

  /**
   * @param {unknown} site what names it from one trace to the next
   * @param {number} born
   * @param {'variable' | 'fixed' | 'flag'} role a flag is false whenever an iteration begins
   */
  constructor(site, born, role) {
    this.site = site;
    this.born = born;
    this.role = role;
  }
}

/**
 * @typedef {object} OpenLoop
 * @property {Loop} node
 * @property {Site} site
 * @property {Block} outside the block that it stands in
 * @property {number} started
 * @property {Map<Slot, { before: Value, head: Frozen }>} slots those that it carries
 * @property {Set<Slot>} empty those that it has read as absent, in the hope that they stay so
 * @property {{ base: Node, pool: Pool }[]} pointers
 * @property {LocalAccess[]} allocations
 */

export class State {
  clock = 0;
  /** @type {OpenLoop[]} */
  loops = [];
  /** @type {Map<Node, string>} of the variable behind each carried value that has one */
  names = new Map();
  /** @type {{ started: number, before: Map<Slot, Value> } | undefined} */
  #arm = undefined;
  /** @type {{ condition: Node, outcome: boolean }[]} of the arms that are open */
  #taken = [];
  #depth = 0;
  /** @type {number | undefined} overrides the clock for new slots */
  #birthday = undefined;

  /** @param {import('./tracer.js').Tracer} tracer */
  constructor(tracer) {
    this.t = tracer;
    this.graph = tracer.graph;
  }

  /**
   * @param {unknown} site
   * @param {Value} value
   * @param {Slot['role']} [role]
   */
  slot(site, value, role = 'variable') {
    const slot = new Slot(site, this.#birthday ?? this.clock++, role);
    this.#hold(slot, value);
    return slot;
  }

  /** @param {Slot} slot */
  read(slot) {
    if (slot.role === 'variable') this.#carry(slot, undefined);
    return slot.value;
  }

  /**
   * @param {Slot} slot
   * @param {Value} value
   */
  write(slot, value) {
    this.#carry(slot, { value });
    const arm = this.#arm;
    if (arm && slot.born < arm.started && !arm.before.has(slot)) arm.before.set(slot, slot.value);
    this.#hold(slot, value);
  }

  /**
   * @param {Slot} slot
   * @param {Value} value
   */
  #hold(slot, value) {
    slot.value = value;
    if (!(value instanceof Tuple)) return;
    value.holders.add(slot);
    value.shape.family.holders.add(slot);
  }

  /**
   * An operand waits while those after it are traced. If they copy it, or no variable holds it, it
   * is one more holder.
   * @param {Value} value
   * @returns {() => void} ends the wait
   */
  wait(value) {
    const [born, copies] = [this.clock, value instanceof Tuple && value.copies];
    return () => {
      if (!(value instanceof Tuple) || (value.copies === copies && value.isHeld())) return;
      Object.assign(this.slot(value, value), { born, died: this.clock });
    };
  }

  /**
   * @template T
   * @param {() => T} run
   */
  nested(run) {
    checkLimit('nesting', ++this.#depth);
    const result = run();
    this.#depth--;
    return result;
  }

  /**
   * Traces both arms of a choice, and merges what they assign and what they give.
   * @param {Node} condition
   * @param {() => Value | void} first
   * @param {() => Value | void} [second]
   * @returns {Value}
   */
  branch(condition, first, second = () => {}) {
    const { graph, t } = this;
    if (condition.isConstant) return (condition.imm ? first() : second()) ?? undefined;
    const node = new If(condition);
    const taken = { condition, outcome: true };
    this.#taken.push(taken);
    const a = this.#traceArm(node.arms[0], first);
    taken.outcome = false;
    const b = this.#traceArm(node.arms[1], second);
    this.#taken.pop();
    const join = this.#close(node);

    // Every value is read before any is written, as arrays may share cells.
    const slots = [...new Set([...a.after.keys(), ...b.after.keys()])];
    graph.spend(slots.length);
    const values = slots.map((slot) => merge(t, a.final(slot), b.final(slot), join));
    const result = merge(t, a.result, b.result, join);
    slots.forEach((slot, i) => this.write(slot, values[i]));
    return result;
  }

  /**
   * A condition, or its outcome if an open arm has been taken on it.
   * @param {Node} condition
   */
  decided(condition) {
    for (const { condition: taken, outcome } of this.#taken) {
      if (taken === condition) return this.graph.constant(outcome);
      const [inverted, plain] = taken.op === 'not' ? [taken, condition] : [condition, taken];
      if (inverted.op === 'not' && inverted.args[0] === plain) return this.graph.constant(!outcome);
    }
    return condition;
  }

  /**
   * @param {Block} block
   * @param {() => Value | void} run
   */
  #traceArm(block, run) {
    const { graph, t } = this;
    const [outerBlock, outerArm] = [graph.block, this.#arm];
    const arm = { started: this.clock++, before: new Map() };
    [graph.block, this.#arm] = [block, arm];
    const result = freeze(t, this.nested(run) ?? undefined);
    [graph.block, this.#arm] = [outerBlock, outerArm];

    /** @type {Map<Slot, Value>} */
    const after = new Map();
    for (const [slot, before] of arm.before) {
      after.set(slot, slot.value);
      slot.value = before;
    }
    /** @param {Slot} slot */
    const read = (slot) => (after.has(slot) ? after.get(slot) : this.read(slot));
    return { result, after, final: (/** @type {Slot} */ slot) => freeze(t, read(slot), read) };
  }

  /**
   * @param {If} node
   * @returns {import('./merge.js').Join}
   */
  #close(node) {
    const { graph } = this;
    const [condition] = node.args;
    const isCheap = node.arms.every(
      ({ nodes }) => nodes.length <= CHEAP_ARM_LENGTH && nodes.every(({ op }) => CHEAP.has(op)),
    );
    if (isCheap) {
      for (const arm of node.arms) arm.nodes.forEach((inner) => graph.append(inner));
    } else {
      graph.append(node);
    }
    return (a, b) =>
      isCheap || (a.block !== node.arms[0] && b.block !== node.arms[1])
        ? graph.select(condition, a, b)
        : graph.append(new Phi(node, a, b));
  }

  /**
   * Traces one iteration of a loop, which runs until `exit` says otherwise.
   * @param {Site} site
   * @param {Loop['style']} style
   * @param {(body: Block) => void} iteration
   */
  loop(site, style, iteration) {
    const { graph, t } = this;
    const node = new Loop(style, t.placeOf(site));
    const started = this.clock++;
    const [outside, outerArm] = [graph.block, this.#arm];
    /** @type {OpenLoop} */
    const open = {
      node,
      site,
      outside,
      started,
      slots: new Map(),
      empty: new Set(),
      pointers: [],
      allocations: [],
    };
    [graph.block, this.#arm] = [node.body, undefined];
    this.loops.push(open);
    this.nested(() => iteration(node.body));
    this.#pass(open, (carried, value) => (carried.args[1] = value));
    this.loops.pop();
    [graph.block, this.#arm] = [outside, outerArm];

    // Each exit passes on all that is carried, and each allocation avoids every pointer.
    graph.spend(((node.exits.length + open.allocations.length) * node.carried.length) / 8);
    const widened = node.carried.filter(({ bool, args }) => args[0].bool && !bool);
    node.site = site;
    finishLoop(graph, node);
    // `v = +v` leaves the number as it was, and only its mark shows the change.
    if (widened.some(({ replacement }) => replacement)) t.hints.note('boolean', 'tested');
    graph.append(node);
    for (const allocation of open.allocations) {
      for (const { base, pool } of open.pointers) {
        if (pool.root === allocation.pool.root) allocation.args.push(base);
      }
    }
    /** @param {Node} carried */
    const resultOf = (carried) =>
      carried.replacement ?? graph.append(new Result(/** @type {Carried} */ (carried)));
    for (const [slot, { before }] of open.slots) slot.value = before;
    for (const [slot, { head }] of open.slots) {
      const unchanged = head instanceof Node && head.replacement;
      if (!unchanged) this.write(slot, merge(t, head, head, resultOf, shaping(slot, head)));
    }
  }

  /**
   * Leaves the innermost loop, in whose own block this must stand, if `condition` holds.
   * @param {Node} condition
   */
  exit(condition) {
    if (condition === this.graph.false) return;
    const open = this.loops[this.loops.length - 1];
    const exit = new Exit(condition);
    this.#pass(open, (carried, value) => exit.values.set(carried, given(value, condition, true)));
    open.node.exits.push(this.graph.append(exit));
    for (const slot of open.slots.keys()) {
      if (slot.value instanceof Node) slot.value = given(slot.value, condition, false);
    }
  }

  /**
   * A new local array. It must not take the place of one from an earlier iteration that is still held.
   * @param {Pool} pool
   * @param {number} length
   */
  allocate(pool, length) {
    const node = this.graph.append(new LocalAccess('allocate', pool, [], length));
    for (const open of this.loops) open.allocations.push(node);
    return node;
  }

  /**
   * Pairs each carried value with what its variable holds now.
   * @param {OpenLoop} open
   * @param {(carried: Carried, value: Node) => void} pair
   */
  #pass(open, pair) {
    const { t } = this;
    for (const [slot, { head }] of open.slots) {
      this.graph.spend();
      if (head instanceof Conflict) continue;
      const now =
        head instanceof Node && isRow(slot.value) ? readView(t, slot.value)[0] : slot.value;
      let needsNumber = isRow(head) && now instanceof Node;
      /** @type {import('./merge.js').Join} */
      const join = (carried, value) => {
        needsNumber ||= carried.bool && !value.bool;
        pair(/** @type {Carried} */ (carried), value);
        return carried;
      };
      const failed = merge(t, head, freeze(t, now), join, shaping(slot, head)) instanceof Conflict;
      if (needsNumber) t.hints.setInLoop(open.site, slot.site, 'number');
      // A trace that has been overtaken by its hints proves nothing.
      else if (failed && !t.hints.changed) t.hints.setInLoop(open.site, slot.site, 'conflict');
    }
  }

  /**
   * Makes every open loop that is younger than `slot` carry it, from the outermost in.
   * @param {Slot} slot
   * @param {{ value: Value } | undefined} write
   */
  #carry(slot, write) {
    const { loops, t } = this;
    let first = loops.length;
    /** @param {OpenLoop} open */
    const isUnsettled = ({ started, slots, empty }) =>
      started > slot.born && (!slots.has(slot) || empty.has(slot));
    while (first > 0 && isUnsettled(loops[first - 1])) first--;
    for (const open of loops.slice(first)) {
      const hint = t.hints.inLoop(open.site, slot.site);
      const wasEmpty = isEmpty(slot.value);
      if (wasEmpty && !hint && isEmpty(write?.value) && t.hints.absence.size) {
        // Only what is written later can tell what it will hold.
        open.empty.add(slot);
        this.#carryEmpty(open, slot, write);
      } else if (hint || wasEmpty || slot.value instanceof Node) {
        if (open.empty.delete(slot)) {
          t.hints.setInLoop(open.site, slot.site, 'varies');
          if (!isEmpty(write?.value)) t.hints.shapes.set(slot.site, freeze(t, write?.value, peek));
        }
        this.#carryIn(open, slot, hint, write?.value);
      } else if (write) {
        t.hints.setInLoop(open.site, slot.site, 'varies');
      }
    }
  }

  /**
   * All that can change in an empty variable is whether it is `null`.
   * @param {OpenLoop} open
   * @param {Slot} slot
   * @param {{ value: Value } | undefined} write
   */
  #carryEmpty(open, slot, write) {
    const { t } = this;
    const { swapped } = t.hints;
    const isNull = markOf(t, 'null', slot.value);
    if (write && markOf(t, 'null', write.value) !== isNull) t.hints.need(swapped, slot.site);
    if (!swapped.has(slot.site) || open.slots.has(slot)) return;
    const carried = new Carried(open.node, isNull, true);
    open.node.carried.push(carried);
    const head = new Nothing(carried);
    open.slots.set(slot, { before: slot.value, head });
    slot.value = head;
  }

  /**
   * @param {OpenLoop} open
   * @param {Slot} slot
   * @param {import('./hints.js').LoopHint | undefined} hint
   * @param {Value} written what is about to be written, which gives an empty variable its shape
   */
  #carryIn(open, slot, hint, written) {
    const { graph, t } = this;
    const before = slot.value;
    let first = hint === 'conflict' ? new Conflict() : freeze(t, before, peek);
    let shape = isEmpty(written)
      ? renew(t, t.hints.shapes.get(slot.site))
      : freeze(t, written, peek);
    if (hint === 'number' && isRow(shape)) shape = undefined;
    if (hint === 'number' && isRow(first)) {
      const inner = graph.block;
      graph.block = open.outside;
      [first] = readView(t, first);
      graph.block = inner;
    }
    /** @type {import('./merge.js').Join} */
    const carry = (value, _, pool, isNote) => {
      const carried = new Carried(open.node, value, isNote || (value.bool && hint !== 'number'));
      open.node.carried.push(carried);
      const { name, label = name } = Object(slot.site);
      if (label) this.names.set(carried, label);
      if (pool) open.pointers.push({ base: carried, pool });
      return carried;
    };
    // Its cells belong to this loop, even if an inner loop or branch is open.
    this.#birthday = open.started;
    const head = merge(t, first, isEmpty(first) ? shape : first, carry, slot);
    this.#birthday = undefined;
    open.slots.set(slot, { before, head: freeze(t, head, peek) });
    if (slot.role !== 'flag') this.#hold(slot, head);
  }
}

/**
 * What `value` is where `condition` is known to be `outcome`.
 * @param {Node} value
 * @param {Node} condition
 * @param {boolean} outcome
 * @returns {Node}
 */
function given(value, condition, outcome) {
  if (condition.op === 'not') return given(value, condition.args[0], !outcome);
  const side = outcome ? 0 : 1;
  if (value.op === 'select' && value.args[0] === condition) return value.args[1 + side];
  if (!(value instanceof Phi) || value.owner.args[0] !== condition) return value;
  return value.args[side].block === value.owner.arms[side] ? value : value.args[side];
}
