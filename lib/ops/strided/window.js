// A window that slides over the spatial axes of [batch, channels, ...space], for any number of them.

import { createError } from '../../core/errors.js';
import { sum, times } from './formula.js';
import { derive, equal, isOpen, minus, plus, scaled, traced } from './sizes.js';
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

/** @type {(length: number, span: number, stride: number) => number} */
const lacking = (length, span, stride) =>
  Math.max((Math.ceil(length / stride) - 1) * stride + span - length, 0);

/**
 * The padding that leaves ceil(length / stride) windows along each axis. An odd cell goes after.
 * @param {number[]} space
 * @param {Pick<Window, 'size' | 'stride' | 'dilation'>} window
 */
export function samePadding(space, window) {
  const totals = space.map((length, i) =>
    derive(lacking, length, reach(window, i), window.stride[i]),
  );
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
    if (list.length === rank && list.map(traced).every(isValid)) continue;
    const wanted = `${rank} whole numbers of at least ${low}`;
    throw createError(
      'ERR_SIZE',
      `The window's ${name} must be ${wanted}, not ${formatDims(list)}`,
    );
  }
}

/**
 * @param {number} length
 * @param {number} span of a window
 * @param {number} stride
 * @param {number} before
 * @param {number} after
 * @param {boolean} [ceil]
 */
function countWindows(length, span, stride, before, after, ceil) {
  const count = (ceil ? Math.ceil : Math.floor)((before + length + after - span) / stride) + 1;
  // A window that hangs over the end must still start on the data.
  return ceil && count > 1 && (count - 1) * stride >= before + length ? count - 1 : count;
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
    const count = derive(
      countWindows,
      length,
      reach(window, i),
      stride[i],
      before[i],
      after[i],
      ceil,
    );
    if (traced(count) < 1 || length === 0) {
      const message = `A window of ${formatDims(size)} does not fit in ${formatDims(space)}`;
      throw createError('ERR_SIZE', message);
    }
    return equal(count, length) ? length : count;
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
      strides: [
        ...input.strides.slice(0, 2),
        ...steps.map((step, i) => scaled(step, window.stride[i])),
      ],
      offset: steps.reduce(
        (at, step, i) => minus(at, scaled(step, window.before[i])),
        input.offset,
      ),
    };
    /** The spatial axes along which some window leaves the data. */
    this.open = range(space.length).filter((i) => window.before[i] > 0 || this.#mayOverhang(i));
    this.loops = steps.map((step, i) => ({
      count: window.size[i],
      steps: [scaled(step, window.dilation[i])],
      counter: this.open.includes(i) ? `k${i}` : undefined,
    }));
  }

  /** @param {number} i */
  #mayOverhang(i) {
    const { stride, before, after, ceil } = this.window;
    if (isOpen(this.space[i])) return Boolean(ceil) || after[i] > 0;
    return (this.counts[i] - 1) * stride[i] + reach(this.window, i) - before[i] > this.space[i];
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
      if (orPadding) return `${at} < ${plus(this.space[i], this.window.after[i])}`;
      return `${at} >= 0 && ${at} < ${this.space[i]}`;
    });
    return tests.join(' && ') || 'true';
  }
}
