// The caller's typed arrays while they stay with the engine, through a stretch of a function in which
// only launches look into them (../../frontend/loops/source/stretches.js).

import { inspect } from '../../frontend/loops/index.js';

/** @typedef {import('../../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('../../engines/engine.js').Resident} Resident */
/** @typedef {import('./loop.js').CompiledLoop} CompiledLoop */

/** So many launches of a loop make light of one copy there and back, should they all be on the CPU. */
const MANY_LAUNCHES = 32;

/** @param {unknown} value which scalar code can use without running any of the caller's */
export const isInert = (value) =>
  !inspect.isObject(value) || value === Math || inspect.typedElement(value) !== undefined;

export class Stay {
  /** Since it began, to and from the engine. */
  bytesCopied = 0;
  /** @type {Map<NumberArray, { resident: Resident, isChanged: boolean }>} */
  #held = new Map();
  /** @type {Map<CompiledLoop, number>} */
  #launches = new Map();

  /**
   * Whether a launch is to use the arrays here. If not, the caller's own are up to date.
   * @param {CompiledLoop} loop
   * @param {import('../../engines/engine.js').EngineKernel} kernel
   * @param {NumberArray[]} arrays
   */
  admits(loop, kernel, arrays) {
    const launches = (this.#launches.get(loop) ?? 0) + 1;
    this.#launches.set(loop, launches);
    const use = this.#held.size > 0 ? 'used' : kernel.gpuUse?.();
    const isOften = Math.max(launches, loop.launchesInStay) >= MANY_LAUNCHES;
    const isWanted = use === 'used' || (use === 'possible' && isOften);
    if (isWanted && areApart([...new Set([...this.#held.keys(), ...arrays])])) return true;
    this.settle();
    return false;
  }

  /**
   * @param {NumberArray} array
   * @param {import('../../engines/engine.js').Context} context
   */
  hold(array, context) {
    let held = this.#held.get(array);
    if (!held) {
      this.#held.set(array, (held = { resident: context.upload(array), isChanged: false }));
      this.bytesCopied += held.resident.byteLength;
    }
    return held;
  }

  /** Gives the arrays back, with what launches have written. */
  settle() {
    try {
      for (const [array, { resident, isChanged }] of this.#held) {
        if (!isChanged) continue;
        resident.read(array);
        this.bytesCopied += resident.byteLength;
      }
    } finally {
      for (const { resident } of this.#held.values()) resident.release();
      this.#held.clear();
    }
  }

  end() {
    for (const [loop, launches] of this.#launches) loop.launchesInStay = launches;
    this.settle();
  }
}

/**
 * Whether each has bytes of its own, which no other thread can see.
 * @param {NumberArray[]} arrays
 */
function areApart(arrays) {
  const spans = arrays.map(inspect.bytesOf);
  return spans.every(
    ({ memory, start, end }, i) =>
      memory !== 'shared' &&
      start < end &&
      spans
        .slice(0, i)
        .every((other) => other.memory !== memory || other.end <= start || end <= other.start),
  );
}
