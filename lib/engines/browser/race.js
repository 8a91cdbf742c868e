// Times js against the GPU on calls of about one size. Whichever is ahead runs them, and the other
// is tried again only once the time spent would hide what the trial costs.

/** A side's first call compiles or moves data, so it is judged on the next two. */
const SAMPLES_TO_JUDGE = 3;
const FIRST_PATIENCE = 64;
const MOST_PATIENCE = 256;
/** js blocks the page, so it gets no trial where it is expected to take so many times as long. */
const HOPELESS = 16;
const SWITCH_BELOW = 0.9;
/** A guess may be this far out, so a side that is guessed to be so close is measured. */
const GUESS_WITHIN = 4;
/** Timing the GPU means waiting for it, so only one call in so many is timed. */
const GPU_SAMPLE_EVERY = 32;

class Side {
  samples = 0;
  isMeasured = false;

  /** @param {number} ms for each operation: a guess, until it is measured */
  constructor(ms) {
    this.ms = ms;
  }
}

export class Race {
  /** Whether the GPU has been given its first turn. */
  hasStarted = false;
  #calls = 0;
  #spentMs = 0;
  #patience = FIRST_PATIENCE;

  /**
   * @param {number} jsMs a guess, for each operation
   * @param {number} gpuMs likewise
   */
  constructor(jsMs, gpuMs) {
    this.js = new Side(jsMs);
    this.gpu = new Side(gpuMs);
    this.leader = this.js;
  }

  get #rival() {
    return this.leader === this.js ? this.gpu : this.js;
  }

  get isInTrial() {
    return this.hasStarted && this.leader.samples < SAMPLES_TO_JUDGE;
  }

  start() {
    this.hasStarted = true;
    this.#handTo(this.gpu);
  }

  /** Keeps to js until `start` is called again. */
  stop() {
    this.hasStarted = false;
    this.leader = this.js;
  }

  /**
   * Settles who is `leader` for the next call.
   * @param {number} earlier calls that the leader has run unasked
   * @returns {boolean} whether to time it
   */
  next(earlier) {
    this.#spentMs += (earlier + 1) * this.leader.ms;
    if (this.hasStarted && !this.isInTrial) {
      const rival = this.#rival;
      const isHopeless = rival === this.js && rival.ms > HOPELESS * this.leader.ms;
      if (rival.ms < (rival.isMeasured ? SWITCH_BELOW : GUESS_WITHIN) * this.leader.ms) {
        this.#handTo(rival);
      } else if (!isHopeless && this.#spentMs > this.#patience * rival.ms) {
        this.#patience = Math.min(2 * this.#patience, MOST_PATIENCE);
        this.#handTo(rival);
      }
    }
    return this.leader === this.js || this.isInTrial || ++this.#calls % GPU_SAMPLE_EVERY === 0;
  }

  /**
   * An average, since a browser's clock may tick only once a millisecond.
   * @param {Side} side
   * @param {number} ms for each operation
   */
  record(side, ms) {
    side.samples++;
    side.ms += (ms - side.ms) / Math.min(Math.max(side.samples - 1, 1), 4);
    side.isMeasured = true;
  }

  /** @param {Side} side */
  #handTo(side) {
    this.leader = side;
    this.#spentMs = 0;
    side.samples = 0;
  }
}
