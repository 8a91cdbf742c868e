// Decides between js and the engine for the calls of one compiled kernel, without crossing into
// the engine. Where the engine then runs a call is its own affair. docs/placement.md has the rules.

import { formatRoughly, formatTime } from '../core/format.js';
import { ENDLESS_CREDIT, RISKY_ITERATIONS } from './bounds.js';
import { Contest } from './contest.js';

/** @typedef {import('../frontend/types.js').Work} Work */

// In simple operations for a whole call. Between the first and the last, timing decides.
const SURELY_JS = 600;
const LIKELY_JS = 2500;
const SURELY_NATIVE = 50_000;

/** About what loading the engine and compiling take. Until js has used as much, neither pays. */
const START_MS = 2;
/** The same for a kernel made again from one source, whose code the engine still has. */
const RESTART_MS = 0.3;
const COLD_JS_MS_PER_OPERATION = 1e-5;

/** So few cells gain nothing from native code, however long their loops could run. */
const FEW_CELLS = 16;
/** Where js has won a risky kernel, one call in so many is checked against this time. */
const RISKY_CREDIT = 64;
const RISKY_MS = 0.1;

/** A call on credit takes a much shorter way in than one that asks, so a trial times those too. */
const TRIAL_CREDIT = 7;
const LONG_CREDIT = 2 ** 27;

/** @type {WeakMap<Work, number>} ms used on js before starting, by all the sites of one source */
const spentOnSource = new WeakMap();

export class Site {
  /** How many more calls with the latest one's sizes and loop bounds may run on js unasked. */
  credit = 0;

  #work;
  #reproducible;
  #now;
  /** @type {string | null} */
  #refusal = null;
  /** @type {boolean | null} where a reproducible kernel has to stay */
  #boundToJs = null;
  #startUnpaidMs;
  /** @type {Contest[]} for each doubling of the work */
  #contests = [];

  // About the latest call.
  /** @type {ArrayLike<number> | null} */
  #size = null;
  /** @type {number[]} */
  #params = [];
  #operations = 0;
  #risky = false;
  /** @type {Contest | null} */
  #contest = null;
  /** @type {'start' | 'trial' | 'check' | null} why it was timed */
  #timing = null;
  #timedFrom = 0;

  /**
   * @param {Work} work
   * @param {{ reproducible?: boolean, now?: () => number }} [options] `now` is a clock in ms
   */
  constructor(work, { reproducible = false, now = () => performance.now() } = {}) {
    this.#work = work;
    this.#reproducible = reproducible;
    this.#now = now;
    this.#startUnpaidMs = Math.max(START_MS - (spentOnSource.get(work) ?? 0), RESTART_MS);
  }

  /**
   * Whether to run this call on js.
   * @param {ArrayLike<number>} size one unchanging object for all the calls that share credit
   * @param {(import('../engines/engine.js').Binding | null)[]} bindings only resident ones matter
   * @param {ArrayLike<number>} params
   */
  begin(size, bindings, params) {
    const resident = hasResident(bindings);
    if (!this.#isAsBefore(size, params)) this.#estimate(size, params);
    else if (this.#timing === 'trial' && this.credit > 0 && !resident) this.#timeCredit();
    this.#timing = null;
    this.#contest = null;
    this.credit = 0;

    const operations = this.#operations;
    if (this.#reproducible) this.#boundToJs ??= operations < LIKELY_JS && !this.#risky;
    if (this.#refusal !== null || this.#boundToJs) return this.#grantEndless();
    if (this.#reproducible || resident) return false;
    if (!this.#risky) {
      if (operations < SURELY_JS) return this.#grantEndless();
      if (operations >= LIKELY_JS && this.#isTooEarly()) return this.#time('start', true);
    }
    return operations < SURELY_NATIVE && this.#compete();
  }

  /** After a call that ran to its end. */
  end() {
    if (this.#timing === null) return;
    const ms = this.#lap();
    if (this.#timing === 'start') {
      this.#startUnpaidMs -= ms;
      spentOnSource.set(this.#work, (spentOnSource.get(this.#work) ?? 0) + ms);
    } else if (this.#timing === 'trial') {
      this.#contest?.record(ms, this.#operations);
      this.#contest?.charge(ms * (1 + this.credit));
    } else if (ms > RISKY_MS) {
      this.#contests = [];
      this.credit = 0;
    }
  }

  /** @param {Error} refusal why the engine cannot run this kernel */
  stayOnJs(refusal) {
    this.#refusal = refusal.message;
    this.#timing = null;
  }

  /** Why the latest call ran on js. */
  reason() {
    if (this.#refusal !== null) return `It ran on js, as nothing faster can. ${this.#refusal}`;
    const work = `about ${formatRoughly(this.#operations)} operations`;
    if (this.#reproducible) return `With ${work} it stays on js, since it is reproducible.`;
    if (this.#timing === 'start') {
      return `With ${work} a call, it has yet to earn the ${formatTime(START_MS)} that compiling takes.`;
    }
    const measured = this.#contest?.describe(this.#operations);
    return measured ?? `With ${work}, js is done before a native launch would be.`;
  }

  /**
   * @param {ArrayLike<number>} size
   * @param {ArrayLike<number>} params
   */
  #isAsBefore(size, params) {
    if (size !== this.#size) return false;
    for (let i = 0; i < params.length && !this.#work.fixed; i++) {
      if (params[i] !== this.#params[i]) return false;
    }
    return true;
  }

  /**
   * @param {ArrayLike<number>} size
   * @param {ArrayLike<number>} params
   */
  #estimate(size, params) {
    this.#size = size;
    for (let i = 0; i < params.length; i++) this.#params[i] = params[i];
    const cells = size[0] * size[1] * size[2];
    this.#operations = cells * this.#work.cost(size, params);
    this.#risky =
      cells > FEW_CELLS && cells * this.#work.iterations(size, params) > RISKY_ITERATIONS;
  }

  #isTooEarly() {
    const isPaid = this.#operations * COLD_JS_MS_PER_OPERATION >= this.#startUnpaidMs;
    if (isPaid) this.#startUnpaidMs = 0;
    return !isPaid;
  }

  #compete() {
    const risky = this.#risky;
    const band = 2 * Math.clz32(this.#operations) + Number(risky);
    const contest = (this.#contests[band] ??= new Contest(this.#operations < LIKELY_JS && !risky));
    const onJs = contest.next();
    this.#contest = contest;
    if (contest.isTiming) {
      if (onJs) this.credit = contest.takeCredit(TRIAL_CREDIT);
      return this.#time('trial', onJs);
    }
    if (onJs) this.credit = contest.takeCredit(risky ? RISKY_CREDIT : LONG_CREDIT);
    return onJs && risky ? this.#time('check', true) : onJs;
  }

  /** The caller's own time between those calls is included, so this is an upper bound. */
  #timeCredit() {
    this.#contest?.record(this.#lap() / this.credit, this.#operations);
  }

  #grantEndless() {
    this.credit = ENDLESS_CREDIT;
    return true;
  }

  /**
   * @param {'start' | 'trial' | 'check'} purpose
   * @param {boolean} onJs
   */
  #time(purpose, onJs) {
    this.#timing = purpose;
    this.#lap();
    return onJs;
  }

  #lap() {
    const from = this.#timedFrom;
    this.#timedFrom = this.#now();
    return this.#timedFrom - from;
  }
}

/**
 * Such data would have to be copied for js.
 * @param {(import('../engines/engine.js').Binding | null)[]} bindings
 */
function hasResident(bindings) {
  for (let i = 0; i < bindings.length; i++) {
    if (bindings[i] !== null && !ArrayBuffer.isView(bindings[i])) return true;
  }
  return false;
}
