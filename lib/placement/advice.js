// Tells a user, once, that doubles are keeping a good deal of work off a much faster GPU.
import { warnOnce } from '../core/errors.js';
import { formatRatio, printable } from '../core/format.js';

const WORTH_TELLING = 4;
const AFTER_MS = 1000;
const REVIEW_MS = 100;
const MOST_CALLS_UNREVIEWED = 4096;

export class SingleAdvice {
  #spentMs = 0;
  #calls = 0;
  #reviewAt = 1;

  /** @param {string} name of the kernel or plan */
  constructor(name) {
    this.name = name;
  }

  /** Counts calls, and says whether it is time for `review`. */
  count(calls = 1) {
    return (this.#calls += calls) >= this.#reviewAt;
  }

  /**
   * @param {number} ms what a call takes
   * @param {number} singleMs what it would take in single on a known GPU, or 0
   */
  review(ms, singleMs) {
    if (singleMs > 0 && ms >= WORTH_TELLING * singleMs) this.#spentMs += this.#calls * ms;
    this.#calls = 0;
    this.#reviewAt = ms > 0 ? Math.min(REVIEW_MS / ms, MOST_CALLS_UNREVIEWED) : 2 * this.#reviewAt;
    if (this.#spentMs < AFTER_MS) return;
    this.#reviewAt = Infinity;
    warnOnce(
      'single',
      `${printable(this.name)} computes in doubles, to give JavaScript's answer. With ` +
        `precision: 'single' a GPU would run it an estimated ${formatRatio(ms / singleMs)} as fast. ` +
        "Set precision to 'single' or 'double' to choose.",
    );
  }
}
