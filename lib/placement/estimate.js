/**
 * What one side takes for an operation: a guess, and once it is timed, the best batch of its latest
 * trial. Noise only ever adds time, and a side's first call compiles.
 */
export class Estimate {
  isMeasured = false;
  // Of the latest trial.
  calls = 0;
  batches = 0;

  #tickMs;
  #batchMs = 0;
  #batchOperations = 0;

  /**
   * @param {number} ms the guess
   * @param {number} tickMs calls are added up until they outlast the clock's tick
   */
  constructor(ms, tickMs) {
    this.ms = ms;
    this.#tickMs = tickMs;
  }

  startTrial() {
    this.calls = this.batches = this.#batchMs = this.#batchOperations = 0;
  }

  /**
   * @param {number} ms what the calls took together, at most
   * @param {number} operations in each
   * @param {number} calls
   */
  record(ms, operations, calls) {
    this.calls += calls;
    this.#batchMs += ms;
    this.#batchOperations += operations * calls;
    if (this.#batchMs <= 2 * this.#tickMs) return;
    const batch = this.#batchMs / this.#batchOperations;
    this.ms = this.batches++ === 0 ? batch : Math.min(this.ms, batch);
    this.isMeasured = true;
    this.#batchMs = this.#batchOperations = 0;
  }
}
