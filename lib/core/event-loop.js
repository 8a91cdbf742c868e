// The current turn of the event loop.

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
