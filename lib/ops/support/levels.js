// How sums and extremes are taken, of all elements or along an axis. Each level of launches joins 16
// values into one, or a block for a workgroup, and neighbouring threads read neighbouring elements.

import { describe } from '../../core/describe.js';
import { createError } from '../../core/errors.js';
import { product } from '../../core/shape.js';
import { blockFor } from '../groups/blocks.js';

/** @typedef {import('../../api/plan/recorder.js').Thread} Thread */
/** @typedef {{ axis?: number | string }} Options */

/**
 * Data as `outer` groups of `count` rows of `inner` elements. The rows of a group are joined.
 * @typedef {{ inner: number, count: number, outer: number, size: number[] }} Layout
 */

const FAN_IN = 16;
/** About how many threads share a block of rows: a cache line's worth, so reads stay in order. */
const SPAN = 16;
/** Threads in a workgroup, which many rows shorter than that would leave idle. */
const GROUP = 256;

/**
 * Joins a thread's values in pairs. Kernels take it as a kit.
 * @template Value
 * @this {Thread | void}
 * @param {number} span
 * @param {number} width
 * @param {(i: number) => Value} at
 * @param {(a: Value, b: Value) => Value} join
 * @param {Value} neutral
 */
export function inPairs(span, width, at, join, neutral) {
  const { x, y } = /** @type {Thread} */ (this).thread;
  const one = (/** @type {number} */ row) => {
    const i = (y * 16 + row) * span + x;
    const value = at(i);
    return i < width ? value : neutral;
  };
  const four = (/** @type {number} */ row) =>
    join(join(one(row), one(row + 1)), join(one(row + 2), one(row + 3)));
  return join(join(four(0), four(4)), join(four(8), four(12)));
}

/**
 * The same for a block of `span` values, in a loop for a workgroup to share.
 * @type {typeof inPairs}
 */
function inBlock(span, width, at, join, neutral) {
  const first = Math.imul(/** @type {Thread} */ (this).thread.x, span);
  const count = Math.min(span, (width - first) | 0);
  let value = neutral;
  for (let k = 0; k < count; k++) value = join(value, at((first + k) | 0));
  return value;
}

/**
 * @param {import('../../api/plan/handle.js').Handle} data
 * @param {Options} options
 * @returns {Layout}
 */
export function layoutOf(data, { axis: given }) {
  if (given === undefined) return { inner: 1, count: data.length, outer: 1, size: [] };
  const { levels } = data.shape;
  const axis = typeof given === 'string' ? ['x', 'y', 'z'].indexOf(given) : given;
  if (levels.length > 3 || levels[axis] === undefined || !Number.isInteger(axis)) {
    const axes = levels.map((_, i) => i).join(', ');
    throw createError('ERR_SETTING', `axis must be one of ${axes}, not ${describe(given)}`);
  }
  const [below, above] = [levels.slice(0, axis), levels.slice(axis + 1)];
  const size = [...below, ...above];
  return { inner: product(below), count: levels[axis], outer: product(above), size };
}

/**
 * The threads of each level, and how far apart and how many the values are that they share.
 * @param {Layout} layout
 */
function levelsOf({ inner, count, outer }) {
  const levels = [];
  do {
    const rows = Math.min(Math.ceil(count / FAN_IN), Math.ceil(SPAN / inner));
    const blocks = Math.ceil(count / (FAN_IN * rows));
    levels.push({
      output: [rows * inner, blocks, outer],
      span: rows * inner,
      width: count * inner,
    });
    count = rows * blocks;
  } while (count > 1);
  return levels;
}

/** @type {typeof levelsOf} */
function blocksOf({ count, outer }) {
  const span = blockFor(count);
  const blocks = Math.ceil(count / span);
  const first = { output: [blocks, 1, outer], span, width: count };
  return blocks > 1 ? [first, { output: [1, 1, outer], span: blocks, width: blocks }] : [first];
}

/**
 * The levels, the kit that joins a thread's values, and how to launch a kernel that uses it.
 * @param {import('../../api/plan/recorder.js').Recorder} plan
 * @param {Layout} layout
 * @param {boolean} mayUseGroups
 */
export function joiningOf(plan, layout, mayUseGroups) {
  const { inner, count, outer } = layout;
  const inBlocks = mayUseGroups && inner === 1 && (count >= GROUP || outer <= GROUP);
  return {
    inBlocks,
    levels: (inBlocks ? blocksOf : levelsOf)(layout),
    joinAll: `${inBlocks ? inBlock : inPairs}`,
    launch: (inBlocks ? plan.launchForGroups : plan.launch).bind(plan),
  };
}

/**
 * With a row for each group.
 * @param {import('../../api/plan/handle.js').Handle} data
 * @param {Layout} layout
 */
export const inGroups = (data, { outer }) => data.reshape([data.length / outer, outer]);
