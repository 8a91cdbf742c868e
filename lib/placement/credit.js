// Placement's leave to run a number of calls on js without asking again.

import { ENDLESS_CREDIT } from './bounds.js';

/** @typedef {import('../api/arguments/values.js').Data} Data */

export class Credit {
  calls = 0;

  /** @param {number[]} watched positions of the number arguments that the work depends on */
  constructor(watched) {
    this.watched = watched;
    /** The least and the greatest value of each that the credit holds for. */
    this.ranges = watched.flatMap(() => [NaN, NaN]);
  }

  /** @param {Data[]} values */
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
   * @param {Data[]} values of the call that earned them
   */
  grant(calls, values) {
    const { watched, ranges } = this;
    // Work grows one way with an argument, so between two tiny calls lie only tiny calls.
    const widens = watched.length === 1 && Math.min(calls, this.calls) > ENDLESS_CREDIT / 2;
    for (let k = 0; k < watched.length; k++) {
      const value = Number(values[watched[k]]);
      ranges[2 * k] = widens ? Math.min(ranges[0], value) : value;
      ranges[2 * k + 1] = widens ? Math.max(ranges[1], value) : value;
    }
    this.calls = calls;
  }
}

/**
 * The positions of the number arguments that the estimates of work read.
 * @param {import('../frontend/index.js').CompiledKernel} compiled
 */
export function workArguments({ work, params }) {
  if (work.fixed) return [];
  /** @type {Set<number>} */
  const read = new Set();
  const spy = new Proxy(
    params.map(() => 1),
    {
      get(ones, key) {
        const source = typeof key === 'string' ? params[Number(key)] : undefined;
        if (source?.from === 'argument') read.add(source.index);
        return Reflect.get(ones, key);
      },
    },
  );
  work.cost([1, 1, 1], spy);
  work.iterations([1, 1, 1], spy);
  return [...read];
}
