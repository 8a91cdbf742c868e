// Sums and extremes, of all elements or along an axis. Each level of launches joins 16 values into
// one, and neighbouring threads read neighbouring elements.

import { product } from '../api/shape.js';
import { describe } from '../api/words.js';
import { createError } from '../errors.js';
import { defineOp } from './define.js';
import { isFloat, storing } from './settings.js';

/** @typedef {import('../plan/handle.js').Handle} Handle */
/** @typedef {import('../plan/recorder.js').Recorder} Recorder */
/** @typedef {import('../plan/recorder.js').Thread} Thread */
/** @typedef {{ axis?: number | string }} Options */

/**
 * Data as `outer` groups of `count` rows of `inner` elements. The rows of a group are joined.
 * @typedef {{ inner: number, count: number, outer: number, size: number[] }} Layout
 */

const FAN_IN = 16;
/** About how many threads share a block of rows: a cache line's worth, so reads stay in order. */
const SPAN = 16;
const [ADD, LEAST, GREATEST] = [0, 1, 2];

/** @type {Record<string, number[]>} what is no less, and no greater, than any value */
const BOUNDS = { int32: [2 ** 31 - 1, -(2 ** 31)], uint32: [2 ** 32 - 1, 0] };

/**
 * @this {Thread} @param {number[][]} data @param {number[]} sought @param {number} span
 * @param {number} width @param {number} inner
 */
function joinLevel(data, sought, span, width, inner) {
  const { operation, neutral, seeks } = this.constants;
  const { x, y, z } = this.thread;
  const at = (/** @type {number} */ row) => {
    const i = (y * 16 + row) * span + x;
    const value = data[z][i];
    if (!seeks) return i < width ? value : neutral;
    const target = sought[z * inner + (x % inner)];
    return i < width && (value === target || value !== value) ? Math.floor(i / inner) : neutral;
  };
  const join = (/** @type {number} */ a, /** @type {number} */ b) => {
    if (operation === 0) return a + b;
    return operation === 1 ? Math.min(a, b) : Math.max(a, b);
  };
  const four = (/** @type {number} */ row) =>
    join(join(at(row), at(row + 1)), join(at(row + 2), at(row + 3)));
  return join(join(four(0), four(4)), join(four(8), four(12)));
}

/** @param {number} value */
function lost(value) {
  return value;
}

/**
 * Adds as `joinLevel` does, and keeps what rounding loses on the side.
 * @this {Thread} @param {number[][]} sums @param {number[][]} losses @param {number} span
 * @param {number} width
 */
function addLevel(sums, losses, span, width) {
  const { x, y, z } = this.thread;
  const round = (/** @type {number} */ value) =>
    this.constants.isDouble ? value : Math.fround(value);
  let total = 0;
  let loss = 0;
  for (let row = 0; row < 16; row++) {
    const i = (y * 16 + row) * span + x;
    const value = i < width ? sums[z][i] : 0;
    const next = round(total + value);
    const taken = round(next - total);
    loss += round(total - round(next - taken)) + round(value - taken);
    if (this.constants.hasLosses) loss += i < width ? losses[z][i] : 0;
    total = next;
  }
  lost(loss);
  return total;
}

/** @this {Thread} @param {number[]} sums @param {number[]} losses */
function settle(sums, losses) {
  const total = sums[this.thread.x];
  const loss = losses[this.thread.x];
  // Beside an infinity, the loss is NaN.
  return Math.abs(loss) < Infinity ? total + loss : total;
}

/**
 * @param {Handle} data
 * @param {Options} options
 * @returns {Layout}
 */
function layoutOf(data, { axis: given }) {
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
 * The threads of the level that takes this layout, and the layout that it leaves.
 * @param {Layout} layout
 */
function levelOf(layout) {
  const { inner, count, outer } = layout;
  const rows = Math.min(Math.ceil(count / FAN_IN), Math.ceil(SPAN / inner));
  const blocks = Math.ceil(count / (FAN_IN * rows));
  const [span, width] = [rows * inner, count * inner];
  return { output: [span, blocks, outer], span, width, next: { ...layout, count: rows * blocks } };
}

/**
 * @param {Recorder} plan
 * @param {Handle} data
 * @param {Layout} layout
 * @param {{ operation: number, type: Handle['type'], sought?: Handle }} how With `sought`, the
 *   values are the rows at which it is found.
 */
function joinOnce(plan, data, layout, { operation, type, sought }) {
  const { output, span, width, next } = levelOf(layout);
  const bounds = type.startsWith('float') ? [Infinity, -Infinity] : (BOUNDS[type] ?? BOUNDS.int32);
  const constants = { operation, neutral: [0, ...bounds][operation], seeks: Boolean(sought) };
  const settings = { ...storing(data.type), ...(type === 'float64' && storing(type)) };
  const rows = data.reshape([width, layout.outer]);
  const args = [rows, (sought ?? data).flat(), span, width, layout.inner];
  const level = { ...settings, outputType: type, output, constants };
  return { joined: plan.launch(joinLevel, level, ...args), next };
}

/** @type {(...args: Parameters<typeof joinOnce>) => Handle} */
function joinAll(plan, data, layout, how) {
  const { joined, next } = joinOnce(plan, data, layout, how);
  if (next.count === 1) return joined.reshape(layout.size);
  return joinAll(plan, joined, next, { ...how, sought: undefined });
}

/**
 * The first level adds in pairs at full speed. The rest, a sixteenth of the work, lose nothing.
 * @param {Recorder} plan
 * @param {Handle} data
 * @param {Layout} layout
 * @param {'float32' | 'float64'} type
 */
function addFloats(plan, data, layout, type) {
  let { joined: sums, next } = joinOnce(plan, data, layout, { operation: ADD, type });
  /** @type {Handle | undefined} */
  let losses;
  while (next.count > 1) {
    const { output, span, width, next: after } = levelOf(next);
    const constants = { hasLosses: Boolean(losses), isDouble: type === 'float64' };
    const rows = [sums, losses ?? sums].map((part) => part.reshape([width, next.outer]));
    const settings = { ...storing(type), output, constants };
    const level = plan.launchMap({ lost }, addLevel, settings, ...rows, span, width);
    [sums, losses, next] = [level.result, level.lost, after];
  }
  if (!losses) return sums.reshape(layout.size);
  const settings = { ...storing(type), output: [sums.length] };
  return plan.launch(settle, settings, sums.flat(), losses.flat()).reshape(layout.size);
}

/**
 * Adds whole numbers in their own type, wrapping as a typed array does.
 * @param {Recorder} plan
 * @param {Handle} data
 * @param {Options} options
 */
export function addWrapping(plan, data, options) {
  return joinAll(plan, data, layoutOf(data, options), { operation: ADD, type: data.type });
}

export const sum = defineOp({
  name: 'sum',
  arrays: ['data'],
  options: ['axis'],
  record(plan, { data }, /** @type {Options} */ options) {
    const layout = layoutOf(data, options);
    const hasDoubles =
      plan.gpu.session.placement !== 'pinned' || plan.gpu.session.context()?.device?.float64;
    const type = data.type === 'float64' || (!isFloat(data) && hasDoubles) ? 'float64' : 'float32';
    return data.length === 0 ? plan.zeros(layout.size, type) : addFloats(plan, data, layout, type);
  },
});

/**
 * @param {string} name
 * @param {number} operation
 * @param {boolean} givesIndex
 */
function extremeOp(name, operation, givesIndex) {
  return defineOp({
    name,
    arrays: ['data'],
    options: ['axis'],
    record(plan, { data }, /** @type {Options} */ options) {
      const layout = layoutOf(data, options);
      if (layout.count === 0) throw createError('ERR_SIZE', `${name} needs at least one value`);
      if (data.length === 0) return plan.zeros(layout.size, givesIndex ? 'int32' : data.type);
      // A padded thread's neutral value has to fit.
      const type = isFloat(data) || data.type === 'uint32' ? data.type : 'int32';
      const sought = joinAll(plan, data, layout, { operation, type });
      if (givesIndex)
        return joinAll(plan, data, layout, { operation: LEAST, type: 'int32', sought });
      return type === data.type ? sought : plan.copy(plan.zeros(layout.size, data.type), sought);
    },
  });
}

export const min = extremeOp('min', LEAST, false);
export const max = extremeOp('max', GREATEST, false);
export const argmin = extremeOp('argmin', LEAST, true);
export const argmax = extremeOp('argmax', GREATEST, true);
