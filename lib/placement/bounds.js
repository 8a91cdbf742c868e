// What placement in Node.js and in a browser agree on.

/** More calls than are worth counting, and still one of V8's small integers. */
export const ENDLESS_CREDIT = 2 ** 30 - 1;

/** A call whose loops, ended by data, could take so many iterations is timed however small it looks. */
export const RISKY_ITERATIONS = 1e8;
