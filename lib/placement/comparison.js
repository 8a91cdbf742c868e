// js against the engine, on calls of about one size. One side leads and runs them. Now and then a
// trial times the leader and then its rival. Trials grow rarer and longer, since V8 takes thousands
// of calls to optimise either path.

import { Estimate } from './estimate.js';

/** The rival must be this much faster, so that a close race does not flap. */
const SWITCH_BELOW = 0.9;

const TRIAL_SPACING = 8;
/** Each side gets this share of the calls so far, within these bounds. */
const TRIAL_SHARE = 1 / 32;
const FEWEST_BATCHES = 3;
const MOST_CALLS = 4096;
/** What a rival may spend in a trial, beyond twice the leader's time. */
const WARM_UP_MS = 2;

/** The engine is not started for calls that it is guessed to lose by more than this factor. */
const GUESS_WITHIN = 2;
/** js blocks the thread, so it gets no trial that is this long and this many times too slow. */
export const BLOCKING_MS = 10;
const HOPELESS = 16;

export class Comparison {
  /** @type {Estimate | null} the side that a trial is timing */
  timed = null;

  #calls = 0;
  #firstTrial;
  #trialAt;
  #doubt;
  /** What the rival may still spend in this trial. */
  #allowanceMs = 0;

  /**
   * @param {number} jsMs a guess, for each operation
   * @param {number} engineMs likewise
   * @param {{ firstTrial: number, tickMs: number, doubt?: number }} costs The guess for js may be
   *   `doubt` times too long.
   */
  constructor(jsMs, engineMs, { firstTrial, tickMs, doubt = 1 }) {
    this.#doubt = doubt;
    this.js = new Estimate(jsMs, tickMs);
    this.engine = new Estimate(engineMs, tickMs);
    this.leader = jsMs < engineMs ? this.js : this.engine;
    this.#trialAt = this.#firstTrial = firstTrial;
  }

  get #rival() {
    return this.leader === this.js ? this.engine : this.js;
  }

  /** The side for the next call. */
  next() {
    if (this.timed === null && this.#calls++ >= this.#trialAt) this.#startTrial();
    return this.timed ?? this.leader;
  }

  /**
   * Calls that the leader may run without asking, which are counted as made.
   * @param {number} most
   */
  takeCredit(most) {
    const credit = Math.max(Math.min(this.#trialAt - this.#calls, most), 0);
    this.#calls += credit;
    return credit;
  }

  /**
   * @param {Estimate} side
   * @param {number} ms
   * @param {number} operations in each call
   */
  record(side, ms, operations, calls = 1) {
    side.record(ms, operations, calls);
    if (side !== this.timed) {
      // js is standing in for an engine that has not started, and may show that it need not.
      if (!this.#isEngineUnpromising()) return;
      this.leader = this.js;
      if (this.timed !== null) this.#judge();
      return;
    }
    const isLeader = side === this.leader;
    // Calls on credit are timed together with whatever the caller does between them.
    if (calls === 1) this.#allowanceMs += isLeader ? 2 * ms : -ms;
    const length = Math.min(this.#trialAt * TRIAL_SHARE, MOST_CALLS);
    const hasEnough = side.calls >= (side.batches >= FEWEST_BATCHES ? length : MOST_CALLS);
    const isOverdrawn = this.#allowanceMs < 0 && side.batches > (side === this.engine ? 1 : 0);
    if (!hasEnough && !isOverdrawn) return;
    if (isLeader && this.#isRivalWorthTiming(operations)) this.#time(this.#rival);
    else this.#judge();
  }

  /**
   * Forgets what is known, since the data has made a call on js far longer, and tries the engine.
   * @param {number} ms
   * @param {number} operations
   */
  restart(ms, operations) {
    this.#calls = 0;
    this.#trialAt = this.#firstTrial / TRIAL_SPACING;
    this.#allowanceMs = 2 * ms;
    this.js.startTrial();
    this.js.record(ms, operations, 1);
    this.#time(this.engine);
  }

  #startTrial() {
    this.#allowanceMs = WARM_UP_MS;
    this.#time(this.leader);
  }

  /** @param {Estimate} side */
  #time(side) {
    this.timed = side;
    side.startTrial();
  }

  #isEngineUnpromising() {
    const { js, engine } = this;
    return js.isMeasured && !engine.isMeasured && engine.ms > GUESS_WITHIN * js.ms;
  }

  /** @param {number} operations */
  #isRivalWorthTiming(operations) {
    const { js, engine } = this;
    if (this.leader === js) return !this.#isEngineUnpromising();
    const isHopeless = js.ms * operations > BLOCKING_MS && js.ms > HOPELESS * engine.ms;
    // Nor may one call take longer than all those before it.
    return !isHopeless && js.ms < (js.isMeasured ? 1 : this.#doubt) * this.#trialAt * engine.ms;
  }

  #judge() {
    const rival = this.#rival;
    if (rival.isMeasured && rival.ms < SWITCH_BELOW * this.leader.ms) this.leader = rival;
    this.timed = null;
    this.#trialAt *= TRIAL_SPACING;
  }
}
