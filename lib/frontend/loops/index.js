// Ordinary functions: finding their loops, and making launches of those that allow it.

export { Nest, asObstacle, outcomesOf } from './nest.js';
export { Obstacle, lineOf } from './obstacle.js';
export { combine } from './schedule/reductions.js';
export { FIRST, ROUNDS } from './schedule/rewrite.js';
export { effortOf } from './source/effort.js';
export { FIXED_GLOBALS, namesOf } from './source/names.js';
export { Outline } from './source/outline.js';
export * as inspect from './trace/inspect.js';
export { UNKNOWN, builtinName, classify } from './trace/reads.js';
export { parseAsWritten } from '../parse.js';

/** @typedef {import('./source/candidates.js').Candidate} Candidate */
/** @typedef {import('./trace/reads.js').Offer} Offer */
/** @typedef {import('./trace/reads.js').Read} Read */
/** @typedef {import('./schedule/schedule.js').Schedule} Schedule */
