// The arguments of the calls that wait, as they were at the call.

import { copyArray } from '../../core/elements.js';
import { createError } from '../../core/errors.js';
import { formatBytes } from '../../core/format.js';

/** @typedef {import('../arguments/values.js').Data} Data */
/** @typedef {import('../../engines/engine.js').NumberArray} NumberArray */
/** @typedef {{ copy: NumberArray | null, holders: number }} Shared */

export class Snapshots {
  /** @type {WeakMap<NumberArray, Shared>} the latest copy of each array */
  #latest = new WeakMap();
  /** @type {Map<NumberArray, Shared>} by the copy */
  #copies = new Map();
  #session;

  /** @param {import('../session.js').Session} session */
  constructor(session) {
    this.#session = session;
  }

  /**
   * Calls that are given one unchanged array share one copy of it.
   * @param {Data} data
   * @returns {Data}
   */
  take(data) {
    if (typeof data === 'number') return data;
    if (!ArrayBuffer.isView(data)) return data.clone(this.#session.context() ?? undefined);
    const latest = this.#latest.get(data);
    if (latest?.copy && haveSameBytes(latest.copy, data)) {
      latest.holders++;
      return latest.copy;
    }
    this.#checkRoom(data.byteLength);
    const copy = copyArray(data);
    const shared = { copy, holders: 1 };
    this.#session.pool.add(copy.byteLength);
    this.#latest.set(data, shared);
    this.#copies.set(copy, shared);
    return copy;
  }

  /** @param {Data} snapshot */
  release(snapshot) {
    if (typeof snapshot === 'number') return;
    if (!ArrayBuffer.isView(snapshot)) return snapshot.release();
    const shared = this.#copies.get(snapshot);
    if (!shared || --shared.holders > 0) return;
    this.#copies.delete(snapshot);
    this.#session.pool.add(-snapshot.byteLength);
    shared.copy = null;
  }

  /** @param {number} bytes */
  #checkRoom(bytes) {
    const { live, limit } = this.#session.memory();
    if (live + bytes <= limit) return;
    throw createError(
      'ERR_OUT_OF_MEMORY',
      `There is no room for this call's arguments to wait: the GPU holds ${formatBytes(live)} of ` +
        `its ${formatBytes(limit)}. Await some of the calls in flight first, or raise memoryLimit.`,
    );
  }
}

/**
 * @param {NumberArray} a
 * @param {NumberArray} b
 */
function haveSameBytes(a, b) {
  if (a.byteLength !== b.byteLength) return false;
  const [x, y] = [a, b].map((array) => new DataView(array.buffer, array.byteOffset, a.byteLength));
  let at = 0;
  for (const end = a.byteLength - 3; at < end; at += 4) {
    if (x.getInt32(at, true) !== y.getInt32(at, true)) return false;
  }
  while (at < a.byteLength && x.getInt8(at) === y.getInt8(at)) at++;
  return at === a.byteLength;
}
