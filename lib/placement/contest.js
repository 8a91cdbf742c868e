// Times js against the engine on calls of about one size, where neither is sure to win. Trials
// grow rarer and longer, since each side needs thousands of calls before V8 has optimised it.

import { formatTime } from '../core/format.js';

const FIRST_TRIAL_AFTER = 4096;
const TRIAL_SPACING = 8;
const TRIAL_SHARE = 1 / 32;
const LONGEST_TRIAL = 4096;
const LAST_TRIAL_AFTER = 2 ** 27;

/** What a rival may spend in a trial, beyond twice the holder's time. */
const WARM_UP_MS = 2;
const SWITCH_BELOW = 0.9;

export class Contest {
  /** Whether the call that `next` placed is part of a trial. */
  isTiming = false;

  #onJs;
  #calls = 0;
  #trialAt = FIRST_TRIAL_AFTER;
  #trialLength = 0;
  #timingJs = false;
  /** What the rival may still use in this trial. */
  #allowanceMs = 0;
  /** The best times of the latest trial, in ms for an operation. */
  #js = Infinity;
  #native = Infinity;

  /** @param {boolean} onJs who holds the place to begin with */
  constructor(onJs) {
    this.#onJs = onJs;
  }

  /** Whether the next call is to run on js. A trial times the holder, and then the rival. */
  next() {
    const step = this.#calls++ - this.#trialAt;
    if (step < 0) return this.#onJs;
    if (!this.isTiming) {
      this.#trialLength = Math.min(this.#trialAt * TRIAL_SHARE, LONGEST_TRIAL);
      this.#allowanceMs = WARM_UP_MS;
      this.#js = this.#native = Infinity;
    }
    this.isTiming = step < 2 * this.#trialLength && this.#allowanceMs > 0;
    if (!this.isTiming) return this.#judge();
    this.#timingJs = step < this.#trialLength ? this.#onJs : !this.#onJs;
    return this.#timingJs;
  }

  /**
   * Calls that may run on js without asking, which are counted as made.
   * @param {number} most
   */
  takeCredit(most) {
    const credit = this.isTiming ? most : Math.min(this.#trialAt - this.#calls, most);
    this.#calls += credit;
    return credit;
  }

  /**
   * @param {number} ms at least what one call takes, on the side that `next` last chose
   * @param {number} operations
   */
  record(ms, operations) {
    if (this.#timingJs) this.#js = Math.min(this.#js, ms / operations);
    else this.#native = Math.min(this.#native, ms / operations);
  }

  /** @param {number} ms what that side has just used */
  charge(ms) {
    this.#allowanceMs += this.#timingJs === this.#onJs ? 2 * ms : -ms;
  }

  /**
   * Why a call ran on js, once there is anything to tell.
   * @param {number} operations
   */
  describe(operations) {
    if (this.isTiming) return `It ran on js in a trial, after ${this.#trialAt} calls.`;
    if (!this.#hasTimes()) return undefined;
    const [js, native] = [this.#js, this.#native].map((ms) => formatTime(ms * operations));
    return `It was timed at ${js} on js, against ${native} for a native launch.`;
  }

  /** Async launches are never timed, and a browser's clock may be too coarse to tell. */
  #hasTimes() {
    return this.#js > 0 && this.#native > 0 && this.#js + this.#native < Infinity;
  }

  #judge() {
    const [holder, rival] = this.#onJs ? [this.#js, this.#native] : [this.#native, this.#js];
    if (this.#hasTimes() && rival < SWITCH_BELOW * holder) this.#onJs = !this.#onJs;
    this.#trialAt = this.#trialAt < LAST_TRIAL_AFTER ? this.#trialAt * TRIAL_SPACING : Infinity;
    return this.#onJs;
  }
}
