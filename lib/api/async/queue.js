// One GPU's async calls, from the call until the engine is done with them.
//
// A call starts at once if what it allocates fits beside the calls that are running. Otherwise it
// waits, with a snapshot of its arguments, in the line of its owner: its kernel or plan. Each line
// starts its calls in order, and the lines take turns.

import { isDetached, isNumberArray } from '../../core/elements.js';
import { createError } from '../../core/errors.js';
import { detachedError } from '../input.js';
import { claim, claimsOn } from './claims.js';
import { onAbort } from './signal.js';
import { Snapshots } from './snapshots.js';

/** @typedef {import('../arguments/values.js').Data} Data */
/** @typedef {import('../../engines/engine.js').Stop} Stop */

/**
 * @typedef {object} Request
 * @property {object} owner
 * @property {Data[]} inputs
 * @property {number} resultBytes in the typed arrays that it allocates
 * @property {(inputs: Data[], stop: Stop) => unknown} start gives the result, or a Promise of it
 * @property {() => () => void} hold keeps what `start` needs, until what it gives is called
 * @property {AbortSignal} [signal]
 * @property {unknown} [target] `into`'s
 * @property {boolean} [cannotWait] since later calls may read the texture that it writes
 */

/** Enough work in flight that the engine never waits for this thread, and 5 ms of copying. */
const WINDOW_BYTES = 32 << 20;
/** An owner with nothing in flight may go beyond that, so as not to wait for another's long calls. */
const FEW_OWNERS = 4;
const SMALL_BYTES = 64 << 10;

/** @implements {Stop} */
class Job {
  isStopped = false;
  /** @type {Stop['onStop']} */
  onStop = null;
  /** @type {Job | null} */
  next = null;
  /** Whether it waits for a claim on one of its arrays. */
  isBlocked = false;
  /** @type {((isCancelled: boolean) => void) | null} while it waits: starts it, or gives it up */
  resume = null;
  /** @type {(reason: unknown) => void} */
  reject = () => {};

  /** @param {Request} request */
  constructor({ inputs, resultBytes }) {
    this.resultBytes = this.bytes = resultBytes;
    for (const data of inputs) if (ArrayBuffer.isView(data)) this.bytes += data.byteLength;
  }

  /** @param {unknown} reason */
  cancel(reason) {
    this.isStopped = true;
    this.reject(reason);
    this.onStop?.();
    this.resume?.(true);
  }
}

/** One owner's calls in flight. Those that wait are linked in order. */
class Line {
  /** @type {Set<Job>} */
  jobs = new Set();
  waiting = 0;
  /** @type {Job | null} */
  #first = null;
  /** @type {Job | null} */
  #last = null;

  /** @param {Job} job */
  append(job) {
    if (this.#first && this.#last) this.#last.next = job;
    else this.#first = job;
    this.#last = job;
    this.waiting++;
  }

  get next() {
    while (this.#first && !this.#first.resume) this.#first = this.#first.next;
    return this.#first;
  }

  get isIdle() {
    return this.jobs.size === this.waiting;
  }
}

export class CallQueue {
  /** @type {Map<object, Line>} of the owners with calls in flight, the next to have a turn first */
  #lines = new Map();
  /** @type {Set<Promise<void>>} */
  #ends = new Set();
  #runningBytes = 0;
  #session;
  #snapshots;
  #mostBytes;

  /**
   * @param {import('../session.js').Session} session
   * @param {number} memoryLimit
   */
  constructor(session, memoryLimit) {
    this.#session = session;
    this.#snapshots = new Snapshots(session);
    this.#mostBytes = memoryLimit / 2;
  }

  /**
   * @param {Request} request
   * @returns {unknown} the result if js has it already, or else a Promise
   */
  run(request) {
    const { owner, inputs, target, signal, cannotWait } = request;
    signal?.throwIfAborted();
    const job = new Job(request);
    const line = this.#lines.get(owner);
    const earlier = inputs.flatMap(claimsOn).concat(claimsOn(target));
    if (cannotWait && earlier.length > 0) throw claimedError();
    if (!cannotWait && (earlier.length > 0 || line?.waiting || !this.#fits(job, line))) {
      return this.#wait(job, request, earlier);
    }
    const result = request.start(inputs, job);
    if (!(result instanceof Promise)) return result;
    return this.#track(job, request, this.#count(job, result), [target]);
  }

  /** @param {object} owner */
  isBusy(owner) {
    return this.#lines.has(owner);
  }

  /**
   * Rejects the calls in flight, and stops their work.
   * @param {string} what has been disposed of
   * @param {object} [owner] of the calls; by default all
   */
  cancel(what, owner) {
    for (const line of owner ? [this.#lines.get(owner)] : this.#lines.values()) {
      for (const job of line?.jobs ?? []) {
        job.cancel(createError('ERR_DESTROYED', `${what} was disposed of before the call ended`));
      }
    }
  }

  async idle() {
    while (this.#ends.size > 0) await Promise.all(this.#ends);
  }

  /**
   * @param {Job} job
   * @param {Line | undefined} line its owner's
   */
  #fits({ bytes }, line) {
    const window = Math.min(WINDOW_BYTES, this.#mostBytes);
    const total = this.#runningBytes + bytes;
    // A call that is larger than the window must not wait for ever behind a trickle of small ones.
    if (total <= window || this.#runningBytes <= window / 16) return true;
    if (line && !line.isIdle) return false;
    return bytes <= SMALL_BYTES || (this.#lines.size <= FEW_OWNERS && total <= this.#mostBytes);
  }

  /** @param {object} owner */
  #lineOf(owner) {
    const line = this.#lines.get(owner) ?? new Line();
    this.#lines.set(owner, line);
    return line;
  }

  /**
   * @param {Job} job
   * @param {Promise<unknown>} work
   */
  #count({ bytes, resultBytes }, work) {
    const { pool } = this.#session;
    this.#runningBytes += bytes;
    pool.add(resultBytes);
    return work.finally(() => {
      this.#runningBytes -= bytes;
      pool.add(-resultBytes);
    });
  }

  /**
   * @param {Job} job
   * @param {Request} request
   * @param {Promise<void>[]} earlier the ends of the calls that have claimed its arrays
   */
  #wait(job, request, earlier) {
    const { owner, inputs, target, start } = request;
    const claimed = inputs.filter((data) => claimsOn(data).length > 0);
    const held = this.#takeSnapshots(inputs, claimed);
    const line = this.#lineOf(owner);
    const work = new Promise((resolve, reject) => {
      job.resume = (isCancelled) => {
        job.resume = null;
        line.waiting--;
        try {
          if (!isCancelled && claimed.some((data) => isDetached(Object(data)))) {
            throw detachedError('An argument');
          }
          const result = isCancelled ? undefined : start(held, job);
          resolve(result instanceof Promise ? this.#count(job, result) : result);
        } catch (error) {
          reject(error);
        }
        for (const data of held) this.#snapshots.release(data);
      };
    });
    line.append(job);
    job.isBlocked = true;
    const unblocked = Promise.all(earlier).then(() => {
      job.isBlocked = false;
      this.#startWhatFits();
    });
    return this.#track(job, request, work, [...claimed, target], unblocked);
  }

  /**
   * @param {Data[]} inputs
   * @param {Data[]} claimed those to be read later instead
   */
  #takeSnapshots(inputs, claimed) {
    const held = [];
    try {
      for (const data of inputs)
        held.push(claimed.includes(data) ? data : this.#snapshots.take(data));
    } catch (error) {
      for (const data of held) this.#snapshots.release(data);
      throw error;
    }
    return held;
  }

  /**
   * @param {Job} job
   * @param {Request} request
   * @param {Promise<unknown>} work settles once nothing more is done for the call
   * @param {unknown[]} used the caller's data that it has yet to read or write
   * @param {Promise<void>} [unblocked]
   */
  #track(job, { owner, signal, hold }, work, used, unblocked) {
    const line = this.#lineOf(owner);
    line.jobs.add(job);
    const release = hold();
    const stopListening = signal && onAbort(signal, (reason) => job.cancel(reason));
    const finished = work.finally(() => {
      stopListening?.();
      release();
      line.jobs.delete(job);
      if (line.jobs.size === 0) this.#lines.delete(owner);
      this.#ends.delete(ended);
    });
    /** @type {Promise<void>} */
    const ended = finished.then(ignore, ignore).then(() => this.#startWhatFits());
    this.#ends.add(ended);
    for (const data of used) {
      if (isNumberArray(data)) claim(data, unblocked ? unblocked.then(() => ended) : ended);
    }
    return new Promise((resolve, reject) => {
      job.reject = reject;
      finished.then(resolve, reject);
    });
  }

  #startWhatFits() {
    for (const [owner, line] of this.#lines) {
      const job = line.next;
      if (job === null || job.isBlocked || !this.#fits(job, line)) continue;
      // This loop comes to the line again, after the others.
      this.#lines.delete(owner);
      this.#lines.set(owner, line);
      job.resume?.(false);
    }
  }
}

function ignore() {}

function claimedError() {
  return createError(
    'ERR_ARGUMENT',
    'An argument is the target of an async call that has yet to write it. Await that call first.',
  );
}
