// Placement's leave to run a number of calls on js without asking again.

/** More calls than are worth counting, and still one of V8's small integers. */
export const ENDLESS_CREDIT = 2 ** 30 - 1;

export class Credit {
  calls = 0;

  /** @param {import('../frontend/index.js').CompiledKernel | null} compiled null if work is no matter */
  constructor(compiled) {
    const sources = compiled?.work.parameters.map((at) => compiled.params[at]) ?? [];
    /** The positions of the number arguments that the work depends on. */
    this.watched = sources.flatMap((source) => (source.from === 'argument' ? [source.index] : []));
    /** The least and the greatest value of each that the credit holds for. */
    this.ranges = this.watched.flatMap(() => [NaN, NaN]);
  }

  /** Whether its calls are short whatever their data, and need never be timed. */
  get isEndless() {
    return this.calls > ENDLESS_CREDIT / 2;
  }

  /** @param {unknown[]} values */
  covers(values) {
    const { watched, ranges } = this;
    if (this.calls <= 0) return false;
    for (let k = 0; k < watched.length; k++) {
      const value = Number(values[watched[k]]);
      if (!(value >= ranges[2 * k] && value <= ranges[2 * k + 1])) return false;
    }
    return true;
  }

  /** `covers`, as conditions for a generated entry that has this as `credit`. */
  print() {
    const within = this.watched.map(
      (i, k) => `d${i} >= credit.ranges[${2 * k}] && d${i} <= credit.ranges[${2 * k + 1}]`,
    );
    return ['credit.calls > 0', ...within];
  }

  /**
   * @param {number} calls
   * @param {unknown[]} values of the call that earned them
   */
  grant(calls, values) {
    const { watched, ranges } = this;
    // Work grows one way with an argument, so between two tiny calls lie only tiny calls.
    const widens = watched.length === 1 && this.isEndless && calls === ENDLESS_CREDIT;
    for (let k = 0; k < watched.length; k++) {
      const value = Number(values[watched[k]]);
      ranges[2 * k] = widens ? Math.min(ranges[0], value) : value;
      ranges[2 * k + 1] = widens ? Math.max(ranges[1], value) : value;
    }
    this.calls = calls;
  }
}
