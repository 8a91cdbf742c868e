// How the command line, the benchmarks and the examples time a call.

/** A batch is this long at least, so that reading the clock is lost in it. */
const SHORTEST_BATCH_MS = 2;
const FEWEST_SAMPLES = 3;

/**
 * @template T
 * @typedef {{ ms: number, firstMs: number, result: T }} Timing
 */

/**
 * @template T
 * @param {() => T} call
 * @param {number} calls
 */
function timeBatch(call, calls) {
  const start = performance.now();
  let result = call();
  for (let i = 1; i < calls; i++) result = call();
  return { ms: (performance.now() - start) / calls, result };
}

/**
 * @template T
 * @param {() => T} call
 * @param {number} calls
 */
async function timeAwaitedBatch(call, calls) {
  const start = performance.now();
  let result = await call();
  for (let i = 1; i < calls; i++) result = await call();
  return { ms: (performance.now() - start) / calls, result };
}

/** @param {number[]} values */
export function median(values) {
  return [...values].sort((a, b) => a - b)[values.length >> 1];
}

/**
 * The median time of a warm call. Warming up takes half of `budgetMs` more.
 *
 * @template T
 * @param {() => T} call
 * @param {{ budgetMs: number, awaited?: boolean }} options
 * @returns {Promise<Timing<T | Awaited<T>>>}
 */
export async function measure(call, { budgetMs, awaited = false }) {
  const batch = awaited ? timeAwaitedBatch : timeBatch;
  let last = await batch(call, 1);
  const firstMs = last.ms;

  let calls = 1;
  const warmAt = performance.now() + budgetMs / 2;
  do {
    last = await batch(call, calls);
    if (last.ms * calls < SHORTEST_BATCH_MS) calls *= 2;
  } while (performance.now() < warmAt);
  // A call this slow needs no second opinion.
  if (last.ms > Math.max(2 * budgetMs, 500)) return { ...last, firstMs };

  const samples = [];
  const doneAt = performance.now() + budgetMs;
  while (samples.length < FEWEST_SAMPLES || performance.now() < doneAt) {
    last = await batch(call, calls);
    samples.push(last.ms);
  }
  return { ms: median(samples), firstMs, result: last.result };
}
