// Sizes that are left open, so that formulas made for one shape serve others too.
//
// An open size stands where a number would. What is worked out from it with `derive` goes on a tape,
// which can be played for other shapes. Any other use of it as a number pins it: the tape then
// serves only shapes that give it the same value. So code that knows nothing of this stays right.
//
// An open size is whole, never -1, 0 or 1, and keeps its sign: `===` and `traced` may test for that.

import { LARGEST_SIZE, SMALL_LIMIT } from '../../frontend/index.js';

/** @typedef {(...args: never[]) => unknown} Compute */
/** @typedef {<Value>(size: Value) => Value} Lookup gives an open size's value for some shapes */

/** Compiled code and limits tell sizes apart by these. */
const BOUNDS = [SMALL_LIMIT, LARGEST_SIZE + 1, 2 ** 31];

/** @param {unknown} value Where this differs, so would the formulas. */
function classOf(value) {
  if (typeof value === 'object') return 'a list';
  if (typeof value !== 'number' || !Number.isInteger(value) || Math.abs(value) < 2) return value;
  let rank = 0;
  while (Math.abs(value) >= BOUNDS[rank]) rank++;
  return Math.sign(value) * (rank + 2);
}

/** @type {(compute: Compute, args: unknown[]) => unknown} NaN if it refuses them */
function attempt(compute, args) {
  try {
    return compute(.../** @type {never[]} */ (args));
  } catch {
    return NaN;
  }
}

class Open {
  /**
   * @param {Tape} tape
   * @param {number} at its place there
   * @param {unknown} value
   * @param {unknown} probe what it would be for larger inputs, which shows what never changes
   */
  constructor(tape, at, value, probe) {
    this.tape = tape;
    this.at = at;
    this.value = value;
    this.probe = probe;
  }

  /** @param {string} hint In a kernel's source it is `$` and its place. */
  [Symbol.toPrimitive](hint) {
    if (hint !== 'string') return this.tape.pin(this);
    return Number(this.value) < 0 ? `(-${minus(0, /** @type {never} */ (this))})` : `$${this.at}`;
  }
}

/** @type {(list: ArrayLike<number>, i: number) => number} */
export const pick = (list, i) => list[i];

export class Tape {
  /** @type {{ compute: Compute, args: unknown[], result: unknown }[]} */
  #steps = [];
  /** @type {Map<Compute, Map<string, unknown>>} */
  #known = new Map();
  /** @type {Set<Open>} */
  #pinned = new Set();

  /** @param {number[]} lengths of the inputs' axes */
  constructor(lengths) {
    const doubled = lengths.map((length) => 2 * length);
    const all = new Open(this, 0, lengths, doubled);
    this.#steps.push({ compute: pick, args: [], result: all });
    this.lengths = lengths.map((_, i) => /** @type {number} */ (this.derive(pick, [all, i])));
  }

  /** @type {(compute: Compute, args: unknown[]) => unknown} */
  derive(compute, args) {
    const known = this.#known.get(compute) ?? new Map();
    const key = args.map((arg) => (arg instanceof Open ? `$${arg.at}` : arg)).join();
    if (known.has(key)) return known.get(key);
    const value = compute(.../** @type {never[]} */ (args.map(traced)));
    const probes = args.map((arg) => (arg instanceof Open ? arg.probe : arg));
    const probe = attempt(compute, probes);
    const isLarge = Number.isInteger(value) && Math.abs(Number(value)) >= 2;
    const varies = typeof value === 'object' || (isLarge && value !== probe);
    const result = varies ? new Open(this, this.#steps.length, value, probe) : value;
    this.#steps.push({ compute, args, result });
    this.#known.set(compute, known.set(key, result));
    return result;
  }

  /** @param {Open} size */
  pin(size) {
    if (!this.#pinned.has(size)) {
      this.#steps.push({ compute: Number, args: [size], result: size.value });
    }
    this.#pinned.add(size);
    return size.value;
  }

  /** @param {number} at as a kernel's source has it */
  sizeAt(at) {
    return /** @type {number} */ (this.#steps[at].result);
  }

  /**
   * @param {number[]} lengths of other inputs' axes
   * @returns {Lookup | null} null if the formulas do not hold for them
   */
  play(lengths) {
    /** @type {unknown[]} */
    const values = [lengths];
    /** @type {Lookup} */
    const lookUp = (size) => (size instanceof Open ? /** @type {never} */ (values[size.at]) : size);
    for (let at = 1; at < this.#steps.length; at++) {
      const { compute, args, result } = this.#steps[at];
      const value = attempt(compute, args.map(lookUp));
      const isOpen = result instanceof Open;
      if (isOpen ? classOf(value) !== classOf(result.value) : value !== result) return null;
      values.push(value);
    }
    return lookUp;
  }
}

/** @param {unknown} size */
export const isOpen = (size) => size instanceof Open;

/** @type {Lookup} Its value now: for its sign, or for a choice that is right either way. */
export const traced = (size) => (size instanceof Open ? /** @type {never} */ (size.value) : size);

/** @type {(size: number, limit: number) => boolean} whether it is sure to stay within a limit */
export const isAtMost = (size, limit) => !isOpen(size) && size <= limit;

/**
 * @template {unknown[]} Args
 * @template Result
 * @param {(...args: Args) => Result} compute a pure function. A list that it gives is to be read
 *   only with `derive` or a `Lookup`.
 * @param {Args} args numbers, booleans and such lists
 * @returns {Result}
 */
export function derive(compute, ...args) {
  const tape = args.find((arg) => arg instanceof Open)?.tape;
  return tape ? /** @type {Result} */ (tape.derive(compute, args)) : compute(...args);
}

/** @typedef {(a: number, b: number) => number} Binary */
/** @type {Binary} */
const add = (a, b) => a + b;
/** @type {Binary} */
const subtract = (a, b) => a - b;
/** @type {Binary} Not -0, which a tape would tell from 0. */
const multiply = (a, b) => a * b + 0;
/** @type {Binary} */
const divide = (a, b) => a / b;

/** @type {Binary} */
export const plus = (a, b) => (a === 0 ? b : b === 0 ? a : derive(add, a, b));
/** @type {Binary} */
export const minus = (a, b) => (b === 0 ? a : derive(subtract, a, b));
/** @type {Binary} */
export const scaled = (a, b) => (a === 1 ? b : b === 1 ? a : derive(multiply, a, b));
/** @type {Binary} */
export const over = (a, b) => (b === 1 ? a : derive(divide, a, b));

/** @param {readonly number[]} sizes */
export const productOf = (sizes) => sizes.reduce(scaled, 1);

/** @type {(a: number, b: number) => boolean} If so, they must stay equal. If not, they may become so. */
export const equal = (a, b) => a === b || (traced(a) === traced(b) && minus(a, b) === 0);
