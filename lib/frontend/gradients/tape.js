// What a recurrence had at the start of each iteration, for sweeping it in reverse. A tape lies in
// local arrays. Where there is no room for every iteration it holds checkpoints, each halfway from
// the last to the iteration that is wanted, and the iterations between them are run again. So memory
// is bounded whatever the loop's length, and n iterations take about n log n.

import { createError } from '../../core/errors.js';
import { LIMITS } from '../limits.js';
import { arraysOf } from './survey.js';

/** @typedef {import('../graph/node.js').Carried} Carried */
/** @typedef {import('../graph/node.js').Loop} Loop */
/** @typedef {import('./survey.js').Survey} Survey */

const MOST_CHECKPOINTS = 96;
/** Tapes are cleared before use, so a loop that may well be short gets no longer one than this. */
const LONGEST_SPECULATIVE = 256;

/** @param {{ length: number, id: number, flags: Set<number> }[]} pools */
const elementsOf = (pools) =>
  pools.reduce((sum, pool) => sum + pool.length * arraysOf(pool).length, 0);

/** @type {WeakMap<Survey, Map<Loop, ReturnType<typeof layOut>>>} */
const layouts = new WeakMap();

/**
 * @param {Survey} survey
 * @param {Loop} loop
 */
function layOut(survey, loop) {
  const state = survey.stateOf(loop);
  return { ...state, width: state.variables.length + elementsOf(state.pools), room: 0 };
}

/**
 * Shares out what the kernel's own arrays and their adjoints leave, in proportion to each loop's state.
 * @param {Survey} survey
 */
function layOutAll(survey) {
  const all = new Map(survey.loops.map((loop) => [loop, layOut(survey, loop)]));
  let [free, widths] = [LIMITS.localElements.most - 2 * elementsOf([...survey.pools.values()]), 0];
  for (const { overwritten, width } of all.values()) {
    free -= elementsOf(overwritten) + (width && MOST_CHECKPOINTS);
    widths += width;
  }
  for (const layout of all.values()) layout.room = free < 0 ? 0 : Math.floor(free / (widths || 1));
  layouts.set(survey, all);
  return all;
}

export class Tape {
  /** @type {Map<string | Carried, string>} where each variable and array of the state is saved */
  #copies = new Map();

  /**
   * @param {import('./forward.js').Forward} forward
   * @param {Loop} loop
   */
  constructor(forward, loop) {
    const { survey } = forward;
    const layout = /** @type {ReturnType<typeof layOut>} */ (
      (layouts.get(survey) ?? layOutAll(survey)).get(loop)
    );
    const { variables, pools, overwritten, width, room } = layout;
    if (room === 0 && width + overwritten.length > 0) {
      throw createError(
        'ERR_LIMIT',
        `The local arrays leave no room for the tape of the loop${loop.place()}\nWith their adjoints ` +
          `and a copy they may have ${LIMITS.localElements.most} elements. Split the kernel.`,
      );
    }
    this.forward = forward;
    this.loop = loop;
    this.layout = layout;
    const isSpeculative = !loop.bound || loop.bound.count.facts.fromData;
    this.isComplete =
      width === 0 || loop.most <= Math.min(room, isSpeculative ? LONGEST_SPECULATIVE : Infinity);
    this.slots = this.isComplete ? loop.most : Math.min(room, MOST_CHECKPOINTS);
    for (const carried of variables) this.#copies.set(carried, forward.array(this.slots));
    for (const pool of [...pools, ...overwritten]) {
      const length = pool.length * (pools.includes(pool) ? this.slots : 1);
      for (const name of arraysOf(pool)) this.#copies.set(name, forward.array(length));
    }
  }

  /**
   * @param {Tape['layout']['pools']} pools
   * @param {string} slot
   * @param {boolean} isRestoring
   */
  #copy(pools, slot, isRestoring) {
    const { code } = this.forward;
    for (const pool of pools) {
      for (const name of arraysOf(pool)) {
        /** @param {string} k */
        const move = (k) => {
          const ends = [
            `${this.#copies.get(name)}[${slot} * ${pool.length} + ${k}]`,
            `${name}[${k}]`,
          ];
          const [to, from] = isRestoring ? ends.toReversed() : ends;
          code.assign(to, `+${from}`);
        };
        code.loop(pool.length, move, { most: pool.length, isRepeated: this.forward.isRepeated });
      }
    }
  }

  /**
   * @param {string} slot
   * @param {Map<Carried, string>} variables
   */
  #save(slot, variables) {
    for (const carried of this.layout.variables) {
      this.forward.code.assign(
        `${this.#copies.get(carried)}[${slot}]`,
        `+${variables.get(carried)}`,
      );
    }
    this.#copy(this.layout.pools, slot, false);
  }

  /** @param {string} slot */
  #restore(slot) {
    this.#copy(this.layout.pools, slot, true);
    return new Map(
      this.layout.variables.map((carried) => {
        const saved = `${this.#copies.get(carried)}[${slot}]`;
        return [carried, this.forward.code.variable(carried.bool ? `${saved} > 0` : `+${saved}`)];
      }),
    );
  }

  /** @param {Map<Carried, string>} variables before the first iteration */
  begin(variables) {
    this.#copy(this.layout.overwritten, '0', false);
    if (!this.isComplete) this.#save('0', variables);
  }

  /**
   * @param {string} i
   * @param {Map<Carried, string>} variables
   */
  record(i, variables) {
    if (this.isComplete) this.#save(i, variables);
  }

  /**
   * Visits the iterations from the last to the first, or in order where that makes no difference.
   * @param {string} count
   * @param {(i: string, variables: Map<Carried, string>) => void} visit
   */
  rewind(count, visit) {
    const { forward, loop, slots } = this;
    const { code } = forward;
    const note = forward.noteOf(loop);
    this.#copy(this.layout.overwritten, '0', true);
    if (forward.survey.isParallel(loop)) return code.loop(count, (i) => visit(i, new Map()), note);
    /** @param {(i: string) => void} body */
    const backwards = (body) =>
      code.loop(count, (j) => body(code.constant(`${count} - 1 - ${j}`)), note);
    if (this.isComplete) return backwards((i) => visit(i, this.#restore(i)));

    const marks = forward.array(slots);
    const top = code.variable('0');
    backwards((i) => {
      const variables = this.#restore(top);
      const at = code.variable(`${marks}[${top}] | 0`);
      code.loop(slots, () => {
        code.branch(`${at} >= ${i}`, () => code.leave());
        const [free, left] = [`${slots - 1} - ${top}`, `${i} - ${at}`].map((n) => code.constant(n));
        const hop = code.constant(
          `${free} < 1 ? ${left} : ${left} <= ${free} ? 1 : (${left} + 1) >> 1`,
        );
        code.loop(hop, (h) => forward.iterate(loop, `(${at} + ${h})`, variables), note);
        code.assign(at, `(${at} + ${hop}) | 0`);
        code.branch(`${free} >= 1`, () => {
          code.assign(top, `(${top} + 1) | 0`);
          code.assign(`${marks}[${top}]`, at);
          this.#save(top, variables);
        });
      });
      code.branch(`+${marks}[${top}] === ${i}`, () => code.assign(top, `(${top} - 1) | 0`));
      visit(i, variables);
    });
  }
}
