// Decides between js and the engine for the calls of one compiled kernel, without crossing into
// the engine. Where the engine then runs a call is its own affair. docs/placement.md has the rules.

import { Contest } from './contest.js';
import { formatCount, formatTime } from './format.js';

/** @typedef {import('../frontend/types.js').Work} Work */

// In simple operations for a whole call. Between the first and the last, timing decides.
const SURELY_JS = 600;
const LIKELY_JS = 2500;
const SURELY_NATIVE = 50_000;

/** About what loading the engine and compiling take. Until js has used as much, neither pays. */
const START_MS = 2;
const COLD_JS_MS_PER_OPERATION = 1e-5;

/** Loops that data ends could run this long, which is too long to risk on js. */
const RISKY_TURNS = 1e8;
const FEW_CELLS = 16;
/** Where js has won such a kernel, one call in so many is checked against this time. */
const RISKY_CREDIT = 64;
const RISKY_MS = 0.1;

const LONG_CREDIT = 2 ** 27;
const ENDLESS_CREDIT = 2 ** 30 - 1;

export class Site {
  /** How many more calls of the latest size may run on js without asking. */
  credit = 0;

  #work;
  #reproducible;
  /** Whether equal sizes and shapes mean equal work. */
  #steady;
  /** @type {string | null} */
  #refusal = null;
  /** @type {boolean | null} where a reproducible kernel has to stay */
  #boundToJs = null;
  #operations = 0;
  #startUnpaidMs = START_MS;
  /** @type {Contest[]} for each doubling of the work */
  #contests = [];
  /** @type {Contest | null} */
  #contest = null;
  /** @type {'start' | 'trial' | 'check' | null} why the current call is being timed */
  #timing = null;
  #startedAt = 0;

  /**
   * @param {Work} work
   * @param {object} [options]
   * @param {boolean} [options.reproducible]
   * @param {boolean} [options.steady] false if a call's number arguments can change its work
   */
  constructor(work, { reproducible = false, steady = work.fixed } = {}) {
    this.#work = work;
    this.#reproducible = reproducible;
    this.#steady = steady;
  }

  /**
   * Whether to run this call on js.
   * @param {ArrayLike<number>} size
   * @param {(import('../engine.js').Binding | null)[]} bindings null for an output yet to be made
   * @param {ArrayLike<number>} params
   */
  begin(size, bindings, params) {
    this.#timing = null;
    this.#contest = null;
    this.credit = 0;
    if (this.#refusal !== null) return this.#grant(ENDLESS_CREDIT);
    const cells = size[0] * size[1] * size[2];
    const operations = (this.#operations = cells * this.#work.cost(size, params));
    const risky = cells > FEW_CELLS && cells * this.#work.turns(size, params) > RISKY_TURNS;

    if (this.#reproducible) {
      this.#boundToJs ??= operations < LIKELY_JS && !risky;
      return this.#boundToJs && this.#grant(ENDLESS_CREDIT);
    }
    if (hasResident(bindings)) return false;
    if (risky) return operations < SURELY_NATIVE && this.#compete(operations, true);
    if (operations < SURELY_JS) return this.#grant(this.#steady ? ENDLESS_CREDIT : 0);
    if (operations >= LIKELY_JS && this.#startUnpaidMs > 0) {
      if (operations * COLD_JS_MS_PER_OPERATION < START_MS) return this.#time('start', true);
      this.#startUnpaidMs = 0;
    }
    return operations < SURELY_NATIVE && this.#compete(operations, false);
  }

  /** After a call that ran to its end. */
  end() {
    if (this.#timing === null) return;
    const ms = performance.now() - this.#startedAt;
    if (this.#timing === 'start') this.#startUnpaidMs -= ms;
    if (this.#timing === 'trial') this.#contest?.record(ms, this.#operations);
    if (this.#timing === 'check' && ms > RISKY_MS) {
      this.#contests = [];
      this.credit = 0;
    }
  }

  /** @param {string} reason why the engine cannot run this kernel */
  stayOnJs(reason) {
    this.#refusal = reason;
    this.#timing = null;
  }

  /** Why the latest call ran on js. */
  reason() {
    if (this.#refusal !== null) return `It ran on js, as nothing faster can run it. ${this.#refusal}`;
    const work = `about ${formatCount(this.#operations)} operations`;
    if (this.#reproducible) {
      return `It is reproducible, so it stays on js, where its first call ran; this one had ${work}.`;
    }
    if (this.#timing === 'start') {
      return `With ${work} a call, it has yet to earn the ${formatTime(START_MS)} that compiling takes.`;
    }
    const measured = this.#contest?.describe(this.#operations);
    return measured ?? `With ${work}, js is done before a native launch would be.`;
  }

  /**
   * @param {number} operations
   * @param {boolean} risky
   */
  #compete(operations, risky) {
    const band = 2 * Math.clz32(operations) + Number(risky);
    this.#contest = this.#contests[band] ??= new Contest(operations < LIKELY_JS && !risky);
    const onJs = this.#contest.next();
    if (this.#contest.isTiming) return this.#time('trial', onJs);
    if (!onJs) return false;
    if (this.#steady) this.credit = this.#contest.takeCredit(risky ? RISKY_CREDIT : LONG_CREDIT);
    return !risky || this.#time('check', true);
  }

  /** @param {number} credit */
  #grant(credit) {
    this.credit = credit;
    return true;
  }

  /**
   * @param {'start' | 'trial' | 'check'} purpose
   * @param {boolean} onJs
   */
  #time(purpose, onJs) {
    this.#timing = purpose;
    this.#startedAt = performance.now();
    return onJs;
  }
}

/**
 * Such data would have to be copied for js.
 * @param {(import('../engine.js').Binding | null)[]} bindings
 */
function hasResident(bindings) {
  for (let i = 0; i < bindings.length; i++) {
    if (bindings[i] !== null && !ArrayBuffer.isView(bindings[i])) return true;
  }
  return false;
}
