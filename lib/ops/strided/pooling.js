// The largest or the mean of each window, channel by channel.

import { createError } from '../../core/errors.js';
import { product } from '../../core/shape.js';
import { literal, nest, resultOf, sum, times } from './formula.js';
import { dense, formatDims, orderOf, range } from './view.js';
import { Sliding } from './window.js';

/** @typedef {import('./view.js').View} View */
/** @typedef {import('./window.js').Window} Window */
/** @typedef {import('./formula.js').Cell} Cell */

/** @type {Record<string, number>} Beside -Infinity, whole numbers would be rounded to floats. */
const LEAST = { int32: -(2 ** 31), uint32: 0 };

/**
 * @param {View} input
 * @param {Window} window
 */
function slide(input, window) {
  if (input.dims.length >= 3) return new Sliding(input, window, input.dims[1]);
  const message = `Pooling needs [batch, channels, ...space], not ${formatDims(input.dims)}`;
  throw createError('ERR_SIZE', message);
}

/**
 * @param {View} input
 * @param {Sliding} sliding
 * @param {string} name
 * @param {(cell: Cell) => string} print
 * @param {View[]} [others] what it reads beside the input
 */
function pooled(input, sliding, name, print, type = input.data.type, others = []) {
  const { dims, corners, window } = sliding;
  const apart = range(dims.length).slice(2);
  const stages = [{ operands: [corners, ...others], print }];
  const iterations = product(window.size);
  return resultOf({ name, dims, order: orderOf(input), iterations, apart, stages }, type);
}

/**
 * @param {View} input [batch, channels, ...space]
 * @param {Window} window
 */
export function maxPool(input, window) {
  const sliding = slide(input, window);
  const least = literal(LEAST[input.data.type] ?? -Infinity);
  return pooled(input, sliding, 'maxPool', (cell) => {
    const walk = nest(sliding.loops, ([shift]) => {
      const next = `${sliding.inside(cell)} ? ${cell.read(sliding.corners, shift)} : ${least}`;
      return `value = Math.max(value, ${next});`;
    });
    return `value = ${least}; ${walk}`;
  });
}

/**
 * The same for float64, which it only compares as words and copies.
 * @param {View} input
 * @param {Window} window
 * @param {View['data']} bits the input's data as words
 * @param {string} keys the kit that orders them
 */
export function maxPoolByKeys(input, window, bits, keys) {
  const sliding = slide(input, window);
  const { dims, strides, offset } = sliding.corners;
  const words = { data: bits, dims, strides: strides.map((step) => 2 * step), offset: 2 * offset };
  /** @param {Cell} cell */
  function print(cell) {
    const walk = nest(sliding.loops, ([shift]) => {
      const [low, top] = ['0', '1'].map((word) => cell.read(words, times(`(${shift})`, 2), word));
      return (
        `const key = keyOf(${top}, ${low}); if (${sliding.inside(cell)} && isBelow(best, key)) ` +
        `{ best = key; value = ${cell.read(sliding.corners, shift)}; }`
      );
    });
    const least = `let best = keyOf(${0xfff00000 | 0}, 0); value = -Infinity;`;
    return `const { keyOf, isBelow } = ${keys}; ${least} ${walk}`;
  }
  return pooled(input, sliding, 'maxPool', print, input.data.type, [words]);
}

/**
 * @param {View} input
 * @param {Window} window
 * @param {boolean} countsPadding
 * @param {import('./view.js').ElementType} [type]
 */
export function averagePool(input, window, countsPadding, type) {
  const sliding = slide(input, window);
  /** @param {Cell} cell */
  function print(cell) {
    const walk = nest(
      sliding.loops,
      ([shift]) =>
        `value += ${sliding.inside(cell)} ? ${cell.read(sliding.corners, shift)} : 0; ` +
        `count += ${sliding.inside(cell, countsPadding)} ? 1 : 0;`,
    );
    return `let count = 0; ${walk} value /= count;`;
  }
  return pooled(input, sliding, 'averagePool', print, type);
}

/** @type {(input: View, window: Window) => View} */
export function sumPool(input, window) {
  const sliding = slide(input, window);
  return pooled(input, sliding, 'sumPool', (cell) =>
    nest(
      sliding.loops,
      ([shift]) => `value += ${sliding.inside(cell)} ? ${cell.read(sliding.corners, shift)} : 0;`,
    ),
  );
}

/**
 * The flat index of the first largest value in each window.
 * @param {View} input
 * @param {Window} window
 * @param {number[]} order of the axes that the index counts along, slowest first
 */
export function maxPoolIndices(input, window, order) {
  const sliding = slide(input, window);
  const { strides } = dense(input.data, input.dims, order);
  const loops = sliding.loops.map((loop, i) => ({ ...loop, counter: `k${i}` }));
  /** @param {Cell} cell */
  function print(cell) {
    const index = strides.map((stride, axis) =>
      times(axis < 2 ? cell.coordinate(axis) : sliding.position(cell, axis - 2), stride),
    );
    const walk = nest(
      loops,
      ([shift]) =>
        `const next = ${cell.read(sliding.corners, shift)}; ` +
        `if (${sliding.inside(cell)} && (value < 0 || next > best)) ` +
        `{ best = next; value = ${sum(index)}; }`,
    );
    return `let best = 0; value = -1; ${walk}`;
  }
  return pooled(input, sliding, 'maxPoolIndices', print, 'int32');
}
