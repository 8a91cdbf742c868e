// Work that cannot be done at once waits here, and is done in order.

/** @type {Promise<unknown>} */
let tail = Promise.resolve();

/**
 * @template Result
 * @param {() => Promise<Result> | Result} task
 * @returns {Promise<Result>}
 */
export function enqueue(task) {
  const done = tail.then(task);
  tail = done.catch(() => {});
  return done;
}
