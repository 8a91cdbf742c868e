// Decides between js and the GPU for the calls of one compiled kernel. It stands in for
// lib/placement/site.js, which weighs microseconds over thousands of calls with a fine clock. Here a
// launch takes a hundred times as long, the clock is coarse, and one wrong call can freeze the page.

import { formatRoughly, formatTime } from '../../core/format.js';
import { ENDLESS_CREDIT, RISKY_ITERATIONS } from '../../placement/bounds.js';
import { WebBuffer } from './buffer.js';
import { currentGl, currentGpu } from './drivers.js';
import { Race } from './race.js';

/** @typedef {import('../../core/platform.js').Placer} Placer */
/** @typedef {import('../engine.js').Binding} Binding */

/** No GPU answers a browser in the time that js takes for so few operations. */
const SURELY_JS = 50_000;

// Guesses, in ms. They decide only when the GPU is first worth timing.
const JS_OPERATION = 1e-6;
const GPU_OPERATION = 2e-8;
const ROUND_TRIP = 0.3;
const BYTE = 1e-6;
const COMPILING = 20;
const OPENING = 40;

/** Calls on js are timed about so often, in ms and in calls. */
const SAMPLE_MS = 5;
const SAMPLE_CALLS = 256;

/** @implements {Placer} */
export class WebSite {
  credit = 0;

  #work;
  #reproducible;
  /** @type {boolean | undefined} where a reproducible kernel has to stay */
  #boundToJs;
  /** @type {Map<string, Race>} for each doubling of the work, and where the data is */
  #races = new Map();
  /** @type {Race | undefined} the latest call's */
  #race;
  #operations = 0;
  /** What the GPU would have saved so far, and what it must have before it is started. */
  #savedMs = 0;
  #priceMs = COMPILING;
  /** @type {string | undefined} */
  #refusal;
  /** @type {(() => void) | undefined} records the current call's time */
  #stopClock;
  #isFollowing = false;
  #advice;
  #needsDoubles = false;

  /**
   * @param {import('../../frontend/index.js').Work} work
   * @param {{ reproducible?: boolean, advice?: import('../../placement/advice.js').SingleAdvice }} options
   */
  constructor(work, { reproducible = false, advice }) {
    this.#advice = advice;
    this.#work = work;
    this.#reproducible = reproducible;
  }

  /** @type {Placer['begin']} */
  begin(size, bindings, params) {
    const unasked = this.#race ? this.credit : 0;
    const cells = size[0] * size[1] * size[2];
    const operations = (this.#operations = Math.max(cells * this.#work.cost(size, params), 1));
    const { onHost, onGpu } = bytesToMove(bindings);
    const isRisky = cells * this.#work.iterations(size, params) > RISKY_ITERATIONS;
    this.#race = this.#stopClock = undefined;
    if (this.#reproducible) this.#boundToJs ??= operations * JS_OPERATION < COMPILING / 10;
    const isSmall = operations < SURELY_JS && onGpu === 0 && !isRisky;
    this.credit = (this.#boundToJs ?? isSmall) ? ENDLESS_CREDIT : 0;
    if (this.#reproducible || isSmall) return this.credit > 0;

    const key = `${Math.floor(Math.log2(operations))} ${onGpu > 0}`;
    const jsMs = operations * JS_OPERATION + (onGpu && ROUND_TRIP + onGpu * BYTE);
    const gpuMs = operations * GPU_OPERATION + ROUND_TRIP + (onHost + 4 * cells) * BYTE;
    const race = this.#races.get(key) ?? new Race(jsMs / operations, gpuMs / operations);
    this.#races.set(key, (this.#race = race));
    if (this.#needsDoubles && this.#advice?.count(unasked + 1)) {
      this.#advice.review(race.js.ms * operations, race.gpu.ms * operations);
    }
    if (!race.hasStarted && !this.#needsDoubles) this.#save(race, (unasked + 1) * operations);
    if (race.next(unasked) && !this.#isFollowing) this.#startClock(race);
    if (race.leader !== race.js) return false;
    if (race.js.isMeasured && !race.isInTrial) {
      this.credit = Math.min(Math.floor(SAMPLE_MS / (race.js.ms * operations)), SAMPLE_CALLS);
    }
    return true;
  }

  end() {
    if (!this.#stopClock) return;
    if (this.#race?.leader !== this.#race?.js) currentGl()?.finish();
    this.#stopClock();
  }

  /** @param {Promise<unknown>} call an async one on the GPU, in place of `end` */
  follow(call) {
    const stopClock = this.#stopClock;
    if (!stopClock) return;
    this.#isFollowing = true;
    call
      .then(() => currentGl()?.idle())
      .then(stopClock, () => {})
      .then(() => (this.#isFollowing = false));
  }

  /**
   * A refusal may pass, as when WebGPU is still starting or a context was lost. So the GPU is asked
   * again, at twice the price each time, unless it lacks the kernel's doubles.
   * @param {Error & { lacksDoubles?: boolean }} refusal
   */
  stayOnJs(refusal) {
    this.#refusal = refusal.message;
    this.#needsDoubles = Boolean(refusal.lacksDoubles);
    this.#boundToJs = this.#reproducible || undefined;
    this.#race?.stop();
    this.#savedMs = 0;
    this.#priceMs *= 2;
  }

  reason() {
    const race = this.#race;
    const work = `about ${formatRoughly(this.#operations)} operations`;
    if (this.#refusal !== undefined && !race?.hasStarted) {
      return `It ran on js, as nothing faster can run it. ${this.#refusal}`;
    }
    if (this.#reproducible) return 'It is reproducible, so it stays where its first call ran.';
    if (!race) return `With ${work}, js is done before a GPU would answer.`;
    const [js, gpu] = [race.js, race.gpu].map(({ ms, isMeasured }) => {
      const time = formatTime(ms * this.#operations);
      return isMeasured ? time : `an estimated ${time}`;
    });
    const figures = `With ${work}, it takes ${js} on js and ${gpu} on the GPU`;
    if (race.isInTrial) return `${figures}; this call was a trial.`;
    const isUnpaid = !race.hasStarted && race.gpu.ms < race.js.ms;
    return isUnpaid ? `${figures}, which has yet to pay for compiling.` : `${figures}.`;
  }

  /** @param {string} reason the engine's, for the backend that it chose */
  explain(reason) {
    return `${this.reason()} ${reason}`;
  }

  /**
   * @param {Race} race
   * @param {number} operations
   */
  #save(race, operations) {
    const saving = (race.js.ms - race.gpu.ms) * operations;
    if (saving <= 0) return;
    this.#savedMs += saving;
    if (this.#savedMs >= this.#priceMs + (currentGl() || currentGpu() ? 0 : OPENING)) race.start();
  }

  /** @param {Race} race */
  #startClock(race) {
    const { leader } = race;
    const operations = this.#operations;
    // Work that is already queued is not this call's.
    if (leader === race.gpu) currentGl()?.finish();
    const start = performance.now();
    this.#stopClock = () => race.record(leader, (performance.now() - start) / operations);
  }
}

/**
 * The bytes that only the host has, and those that only a GPU has.
 * @param {(Binding | null)[]} bindings
 */
function bytesToMove(bindings) {
  const bytes = { onHost: 0, onGpu: 0 };
  for (const binding of bindings) {
    if (binding === null) continue;
    // A resident array is uploaded only once, so that is not held against the GPU.
    if (!(binding instanceof WebBuffer)) bytes.onHost += binding.byteLength;
    else if (!binding.contents.copies.host) bytes.onGpu += binding.byteLength;
  }
  return bytes;
}
