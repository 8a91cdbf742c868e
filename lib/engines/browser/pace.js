// How much of one kernel's work goes to a device at a time. Watchdogs end a submission after as
// little as half a second, and a kernel that waits for memory runs far below a device's peak. So
// the first slices are small, and are timed.

/** Few enough for the weakest GPU at its peak. */
const MOST_OPERATIONS = 4e9;
const CAUTION = 64;
const SLICE_MS = 100;

export class Pace {
  #operations = MOST_OPERATIONS / CAUTION;
  /** Whether timing has nothing more to tell. */
  isSteady = false;

  /**
   * How many pieces of work make a slice.
   * @param {number} operations in each piece
   */
  sliceLength(operations) {
    return Math.ceil(this.#operations / Math.max(operations, 1));
  }

  /**
   * A slice's time may include compiling, so one alone settles nothing below the peak.
   * @param {number} operations
   * @param {number} ms
   */
  record(operations, ms) {
    const before = this.#operations;
    const now = (this.#operations = Math.min((operations * SLICE_MS) / ms, MOST_OPERATIONS));
    this.isSteady = now === MOST_OPERATIONS || (now > before / 2 && now < before * 2);
  }
}
