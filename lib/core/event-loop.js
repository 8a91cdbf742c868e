// The current turn of the event loop, and long jobs that leave it room.

/** @typedef {{ isOver: boolean, over: Promise<void> }} Turn */

// Taken now, so that a test's fake timers cannot leave a turn unfinished for ever.
const later = globalThis.setImmediate ?? setTimeout;

/** @type {Turn | null} */
let current = null;

/** @returns {Turn} */
export function thisTurn() {
  if (current) return current;
  const over = new Promise((resolve) => later(resolve));
  /** @type {Turn} */
  const turn = {
    isOver: false,
    over: over.then(() => {
      turn.isOver = true;
      current = null;
    }),
  };
  return (current = turn);
}

/**
 * A long job, which yields wherever it can pause.
 * @template Result
 * @typedef {Generator<void, Result, void>} Steps
 */

const SLICE_MS = 4;

/**
 * @template Result
 * @param {Steps<Result>} steps
 */
export function runAtOnce(steps) {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/**
 * @template Result
 * @param {Steps<Result>} steps
 */
export async function runInSlices(steps) {
  for (let start = performance.now(); ;) {
    const step = steps.next();
    if (step.done) return step.value;
    if (performance.now() - start < SLICE_MS) continue;
    await thisTurn().over;
    start = performance.now();
  }
}
