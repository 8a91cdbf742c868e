// A window that slides over the spatial axes of [batch, channels, ...space], for any number of them.

import { createError } from '../../core/errors.js';
import { sum, times } from './formula.js';
import { formatDims, range } from './view.js';

/** @typedef {import('./view.js').View} View */

/**
 * Each list has an entry for each spatial axis.
 * @typedef {object} Window
 * @property {number[]} size
 * @property {number[]} stride
 * @property {number[]} dilation
 * @property {number[]} before padding
 * @property {number[]} after
 * @property {boolean} [ceil] whether a last window may hang over the end
 */

/** @type {(window: Pick<Window, 'size' | 'dilation'>, i: number) => number} */
const reach = ({ size, dilation }, i) => (size[i] - 1) * dilation[i] + 1;

/**
 * The padding that leaves ceil(length / stride) windows along each axis. An odd cell goes after.
 * @param {number[]} space
 * @param {Pick<Window, 'size' | 'stride' | 'dilation'>} window
 */
export function samePadding(space, window) {
  const totals = space.map((length, i) => {
    const lastStart = (Math.ceil(length / window.stride[i]) - 1) * window.stride[i];
    return Math.max(lastStart + reach(window, i) - length, 0);
  });
  const before = totals.map((total) => Math.floor(total / 2));
  return { before, after: totals.map((total, i) => total - before[i]) };
}

/** @type {(rank: number, window: Window) => void} */
export function checkWindow(rank, { size, stride, dilation, before, after }) {
  for (const [i, list] of [size, stride, dilation, before, after].entries()) {
    const name = ['size', 'stride', 'dilation'][i] ?? 'padding';
    const low = name === 'padding' ? 0 : 1;
    /** @param {number} value */
    const isValid = (value) => Number.isInteger(value) && value >= low && value < 2 ** 31;
    if (list.length === rank && list.every(isValid)) continue;
    const wanted = `${rank} whole numbers of at least ${low}`;
    throw createError(
      'ERR_SIZE',
      `The window's ${name} must be ${wanted}, not ${formatDims(list)}`,
    );
  }
}

/**
 * How many windows there are along each axis.
 * @param {number[]} space
 * @param {Window} window
 */
export function windowCounts(space, window) {
  const { size, stride, before, after, ceil } = window;
  checkWindow(space.length, window);
  return space.map((length, i) => {
    const room = before[i] + length + after[i] - reach(window, i);
    const count = (ceil ? Math.ceil : Math.floor)(room / stride[i]) + 1;
    if (count < 1 || length < 1) {
      const message = `A window of ${formatDims(size)} does not fit in ${formatDims(space)}`;
      throw createError('ERR_SIZE', message);
    }
    // A window that hangs over the end must still start on the data.
    return ceil && count > 1 && (count - 1) * stride[i] >= before[i] + length ? count - 1 : count;
  });
}

/**
 * Whether some window has none of the data in it.
 * @param {number[]} space
 * @param {Window} window
 */
export function missesData(space, window) {
  const { size, stride, dilation, before } = window;
  return windowCounts(space, window).some((count, i) => {
    for (let start = -before[i]; count-- > 0; start += stride[i]) {
      const skipped = Math.max(Math.ceil(-start / dilation[i]), 0);
      if (skipped >= size[i] || start + skipped * dilation[i] >= space[i]) return true;
    }
    return false;
  });
}

/** The order of axes that puts the channels of one pixel side by side. */
export const channelsLast = (/** @type {number} */ rank) => [0, ...range(rank).slice(2), 1];

/** The indexing of a window on one input. */
export class Sliding {
  /**
   * @param {View} input
   * @param {Window} window
   * @param {number} channels of the result
   */
  constructor(input, window, channels) {
    const [batch, , ...space] = input.dims;
    const steps = input.strides.slice(2);
    this.space = space;
    this.window = window;
    this.counts = windowCounts(space, window);
    this.dims = [batch, channels, ...this.counts];
    /** @type {View} each window's first cell */
    this.corners = {
      data: input.data,
      dims: this.dims,
      strides: [...input.strides.slice(0, 2), ...steps.map((step, i) => step * window.stride[i])],
      offset: steps.reduce((at, step, i) => at - step * window.before[i], input.offset),
    };
    /** The spatial axes along which some window leaves the data. */
    this.open = range(space.length).filter((i) => window.before[i] > 0 || this.#end(i) > space[i]);
    this.loops = steps.map((step, i) => ({
      count: window.size[i],
      steps: [step * window.dilation[i]],
      counter: this.open.includes(i) ? `k${i}` : undefined,
    }));
  }

  /** @param {number} i */
  #end(i) {
    const { stride, before } = this.window;
    return (this.counts[i] - 1) * stride[i] + reach(this.window, i) - before[i];
  }

  /**
   * Where the loops have got to along a spatial axis.
   * @param {import('./formula.js').Cell} cell
   * @param {number} i
   */
  position(cell, i) {
    const { stride, dilation, before } = this.window;
    const start = times(cell.coordinate(i + 2), stride[i]);
    return `(${sum([start, times(`k${i}`, dilation[i]), -before[i]])})`;
  }

  /**
   * The condition that the loops are on the data.
   * @param {import('./formula.js').Cell} cell
   * @param {boolean} [orPadding]
   */
  inside(cell, orPadding = false) {
    const tests = this.open.map((i) => {
      const at = this.position(cell, i);
      if (orPadding) return `${at} < ${this.space[i] + this.window.after[i]}`;
      return `${at} >= 0 && ${at} < ${this.space[i]}`;
    });
    return tests.join(' && ') || 'true';
  }
}
