// Decides between js and the engine for the calls of one compiled kernel, without loading the
// engine. Where the engine then runs a call is its own affair.
// docs/reference/placement.md has the rules.
//
// Tiny calls stay on js and huge ones leave it, by their estimate alone. In between, a comparison
// says which side is ahead. The engine gets no call until js has spent what starting it costs. A
// call on js earns credit: so many more like it may skip the gate.

import { formatRoughly, formatTime } from '../core/format.js';
import { BLOCKING_MS, Comparison } from './comparison.js';
import { ENDLESS_CREDIT } from './credit.js';

/** @typedef {import('../engines/engine.js').Costs} Costs */
/** @typedef {import('../frontend/types.js').Work} Work */

/** So many iterations take js some milliseconds. A call that data could take past them is open-ended. */
export const MANY_ITERATIONS = 1e6;
/** So few cells gain little from lanes and threads, however long their loops could run. */
const FEW_CELLS = 16;
/** Open-ended calls on js are timed once in so many cells, which costs a tiny call under 1 ns. */
const CELLS_BETWEEN_CHECKS = 4096;
/** Such a call is a surprise if it takes so many times as long as js was timed at. */
const SURPRISING = 4;

/** A call on credit takes a much shorter way in than one that asks, so a trial times those too. */
const TRIAL_CREDIT = 7;
const LONG_CREDIT = 2 ** 27;

/** @type {WeakMap<Work, number>} ms spent on js before starting, by all the gates of one source */
const spentOnSource = new WeakMap();

export class Gate {
  /** How many more calls with the latest one's sizes and loop bounds may run on js unasked. */
  credit = 0;

  #work;
  #costs;
  #reproducible;
  #advice;
  #now;
  /** @type {(Error & { lacksDoubles?: boolean }) | null} the engine's, until it is asked again */
  #refusal = null;
  /** @type {boolean | null} where a reproducible kernel has to stay */
  #boundToJs = null;
  /** What starting the engine costs, and how much of that js has yet to spend. */
  #priceMs;
  #unpaidMs;
  /** @type {Comparison[]} for each doubling of the work, and each kind of call */
  #comparisons = [];
  #checkCredit = 0;
  #isFollowing = false;

  // About the latest call.
  /** @type {ArrayLike<number> | null} */
  #size = null;
  /** @type {number[]} */
  #params = [];
  #cells = 0;
  #operations = 0;
  #isOpenEnded = false;
  #isAsync = false;
  #onJs = true;
  /** @type {Comparison | null} */
  #comparison = null;
  /** @type {'paying' | 'trial' | 'check' | null} why it is timed */
  #timing = null;
  #timedFrom = 0;

  /**
   * @param {Work} work
   * @param {Costs} costs
   * @param {{ reproducible?: boolean, advice?: import('./advice.js').SingleAdvice,
   *   now?: () => number }} [options] `now` is a clock in ms
   */
  constructor(work, costs, { reproducible = false, advice, now = () => performance.now() } = {}) {
    this.#work = work;
    this.#costs = costs;
    this.#reproducible = reproducible;
    this.#advice = advice;
    this.#now = now;
    const spent = spentOnSource.get(work) ?? 0;
    this.#unpaidMs = this.#priceMs = Math.max(costs.startMs() - spent, costs.restartMs);
  }

  /**
   * Whether to run this call on js. `begin` comes next, and then `end`, `follow` or `refuse`.
   * @param {ArrayLike<number>} size one unchanging object for all the calls that share credit
   * @param {(import('../engines/engine.js').Binding | null)[]} bindings
   * @param {ArrayLike<number>} params
   * @param {boolean} isAsync
   */
  choose(size, bindings, params, isAsync) {
    const fetchMs = this.#costs.fetchMs(bindings);
    if (!this.#isAsBefore(size, params)) this.#estimate(size, params);
    else if (this.#timing === 'trial' && this.credit > 0 && !fetchMs && !isAsync)
      this.#timeCredit();
    this.#isAsync = isAsync;
    this.#timing = this.#comparison = null;
    this.credit = 0;
    return (this.#onJs = this.#choose(bindings, fetchMs));
  }

  /** Just before the call, once js has its code. */
  begin() {
    if (this.#timing === null) return;
    // Work that is already queued is not this call's.
    if (!this.#onJs) this.#costs.finish?.();
    this.#lap();
  }

  /** After a call that ran to its end. */
  end() {
    if (this.#timing === null) return;
    if (!this.#onJs) this.#costs.finish?.();
    const ms = this.#lap();
    const comparison = this.#comparison;
    if (this.#timing === 'check') return this.#check(/** @type {Comparison} */ (comparison), ms);
    comparison?.record(this.#onJs ? comparison.js : comparison.engine, ms, this.#operations);
    if (this.#timing === 'paying') return this.#pay(ms);
    // Asking matters only to a short call, and a coarse clock could not tell.
    const isShort = ms < this.#costs.surpriseMs && this.#costs.tickMs === 0;
    if (isShort && !this.#isAsync && this.#onJs && comparison?.timed === comparison?.js) {
      this.credit = TRIAL_CREDIT;
    }
  }

  /** @param {Promise<unknown>} call an async one that went to the engine */
  follow(call) {
    const comparison = this.#comparison;
    // One that waits behind another would be timed with it.
    if (this.#timing === null || comparison === null || this.#isFollowing) return;
    const [start, operations] = [this.#timedFrom, this.#operations];
    this.#isFollowing = true;
    call
      .then(() => this.#costs.idle?.())
      .then(() => comparison.record(comparison.engine, this.#now() - start, operations))
      .catch(() => {})
      .then(() => (this.#isFollowing = false));
  }

  /**
   * Where a refusal may pass, the engine is asked again, at twice the price each time.
   * @param {Error & { lacksDoubles?: boolean }} refusal why the engine cannot run this kernel
   */
  refuse(refusal) {
    const isFinal = !this.#costs.mayRecover || refusal.lacksDoubles || this.#reproducible;
    this.#refusal = refusal;
    this.#timing = null;
    this.#unpaidMs = this.#priceMs = isFinal ? Infinity : 2 * this.#priceMs;
  }

  /** Why the latest call ran on js. */
  reason() {
    if (this.#refusal !== null) return refusalReason(this.#refusal);
    const work = `about ${formatRoughly(this.#operations)} operations`;
    if (this.#reproducible) return `With ${work} it stays on js, since it is reproducible.`;
    if (this.#timing === 'paying') {
      const price = formatTime(this.#costs.startMs());
      return `With ${work} a call, it has yet to earn the ${price} that compiling takes.`;
    }
    const { js, engine } = this.#comparison ?? {};
    const isTimed = this.#timing === 'trial' || js?.isMeasured || engine?.isMeasured;
    return isTimed ? this.#figures() : tinyReason(this.#operations, this.#costs);
  }

  /** @param {string} reason the engine's own, for the device on which it ran the latest call */
  explain(reason) {
    return this.#comparison ? `${this.#figures()} ${reason}` : reason;
  }

  #figures() {
    const { js, engine } = /** @type {Comparison} */ (this.#comparison);
    const [onJs, onEngine] = [js, engine].map(
      ({ ms, isMeasured }) =>
        (isMeasured ? '' : 'an estimated ') + formatTime(ms * this.#operations),
    );
    return (
      `With about ${formatRoughly(this.#operations)} operations, it takes ${onJs} on js and ` +
      `${onEngine} ${this.#costs.where}${this.#timing === 'trial' ? '; this call was a trial' : ''}.`
    );
  }

  /**
   * @param {(import('../engines/engine.js').Binding | null)[]} bindings
   * @param {number} fetchMs
   */
  #choose(bindings, fetchMs) {
    const costs = this.#costs;
    const operations = this.#operations;
    // js cannot be stopped, so it does not get what may be long and is either wide or awaited.
    const isRisky =
      this.#isOpenEnded && costs.takesOpenEnded && (this.#isAsync || this.#cells > FEW_CELLS);
    if (this.#reproducible) {
      this.#boundToJs ??= !isRisky && operations * costs.jsMs < this.#guessEngine(bindings);
    }
    const mayAdvise = this.#advice && this.#refusal?.lacksDoubles && !this.#reproducible;
    if (this.#boundToJs || (this.#unpaidMs === Infinity && !mayAdvise)) return this.#grantEndless();
    if (this.#reproducible || fetchMs === Infinity || (isRisky && this.#isAsync)) return false;
    if (operations < costs.surelyJs && !fetchMs && !this.#isOpenEnded) return this.#grantEndless();
    if (operations >= costs.surelyEngine) return !isRisky && this.#mustPay();

    const comparison = (this.#comparison = this.#comparisonFor(bindings, fetchMs, isRisky));
    const wouldBlock = this.#isAsync && comparison.js.ms * operations > BLOCKING_MS;
    if (wouldBlock && this.#refusal === null) return false;
    const onJs = !wouldBlock && comparison.next() === comparison.js;
    if (!onJs && !isRisky && this.#mustPay()) return true;
    if (comparison.timed !== null) this.#timing = 'trial';
    else if (onJs && this.#isOpenEnded) this.#timing = 'check';
    else if (onJs && !this.#isAsync) this.credit = comparison.takeCredit(LONG_CREDIT);
    return onJs;
  }

  /**
   * @param {ArrayLike<number>} size
   * @param {ArrayLike<number>} params
   */
  #isAsBefore(size, params) {
    if (size !== this.#size) return false;
    for (const at of this.#work.parameters) if (params[at] !== this.#params[at]) return false;
    return true;
  }

  /**
   * @param {ArrayLike<number>} size
   * @param {ArrayLike<number>} params
   */
  #estimate(size, params) {
    const work = this.#work;
    this.#size = size;
    for (const at of work.parameters) this.#params[at] = params[at];
    this.#cells = size[0] * size[1] * size[2];
    this.#operations = Math.max(this.#cells * work.cost(size, params), 1);
    const iterations = this.#cells * work.iterations(size, params);
    this.#isOpenEnded = iterations > Math.max(MANY_ITERATIONS, this.#operations);
  }

  /** @param {(import('../engines/engine.js').Binding | null)[]} bindings */
  #guessEngine(bindings) {
    const costs = this.#costs;
    return costs.launchMs(bindings, this.#cells) + this.#operations * costs.engineMs;
  }

  /**
   * @param {(import('../engines/engine.js').Binding | null)[]} bindings
   * @param {number} fetchMs
   * @param {boolean} isRisky
   */
  #comparisonFor(bindings, fetchMs, isRisky) {
    const operations = this.#operations;
    const kind = Number(this.#isAsync) + 2 * Number(fetchMs > 0) + 4 * Number(isRisky);
    const index = 8 * Math.clz32(Math.min(operations, 2 ** 31)) + kind;
    let comparison = this.#comparisons[index];
    if (comparison) return comparison;
    const jsMs = this.#costs.jsMs + fetchMs / operations;
    comparison = new Comparison(jsMs, this.#guessEngine(bindings) / operations, this.#costs);
    if (isRisky) comparison.leader = comparison.engine;
    return (this.#comparisons[index] = comparison);
  }

  /** Whether the engine must wait, as js has not spent its price and this call will not. */
  #mustPay() {
    if (this.#operations * this.#costs.coldJsMs < this.#unpaidMs) {
      this.#timing = 'paying';
      return true;
    }
    this.#unpaidMs = 0;
    this.#refusal = null;
    return false;
  }

  /** @param {number} ms that js has spent on a call that the engine might have had */
  #pay(ms) {
    this.#unpaidMs -= ms;
    spentOnSource.set(this.#work, (spentOnSource.get(this.#work) ?? 0) + ms);
    const { js, engine } = this.#comparison ?? {};
    if (js && engine && this.#refusal?.lacksDoubles && this.#advice?.count()) {
      this.#advice.review(js.ms * this.#operations, engine.ms * this.#operations);
    }
  }

  /**
   * Learns from an open-ended call on js. While they stay short, checks grow rarer.
   * @param {Comparison} comparison
   * @param {number} ms
   */
  #check(comparison, ms) {
    const { js } = comparison;
    const expectedMs = js.isMeasured ? js.ms * this.#operations : 0;
    if (ms > Math.max(this.#costs.surpriseMs, SURPRISING * expectedMs)) {
      this.#checkCredit = 0;
      this.#pay(ms);
      if (this.#unpaidMs <= 0 || ms > BLOCKING_MS) comparison.restart(ms, this.#operations);
    } else if (!this.#isAsync) {
      const most = Math.floor(CELLS_BETWEEN_CHECKS / this.#cells);
      this.#checkCredit = Math.min(2 * this.#checkCredit + 1, most);
      this.credit = comparison.takeCredit(this.#checkCredit);
    }
  }

  #timeCredit() {
    const comparison = this.#comparison;
    comparison?.record(comparison.js, this.#lap(), this.#operations, this.credit);
  }

  #grantEndless() {
    this.credit = ENDLESS_CREDIT;
    return true;
  }

  #lap() {
    const from = this.#timedFrom;
    this.#timedFrom = this.#now();
    return this.#timedFrom - from;
  }
}

/** @param {Error} refusal */
export const refusalReason = ({ message }) =>
  `It ran on js, as nothing faster can run it. ${message}`;

/**
 * @param {number} operations
 * @param {Costs} costs
 */
export const tinyReason = (operations, { answer }) =>
  `With about ${formatRoughly(operations)} operations, js is done before ${answer}.`;
