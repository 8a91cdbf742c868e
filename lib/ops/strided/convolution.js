// Convolution, with channels last: neighbouring threads make neighbouring channels of one pixel, so
// they share each input value and read the weights in order.

import { product } from '../../api/shape.js';
import { createError } from '../../errors.js';
import { map, mapAfter } from './elementwise.js';
import { nest, resultOf, times } from './formula.js';
import { inPanels, pad } from './movement.js';
import { formatDims, permute, pinned, placeAt, range, same } from './view.js';
import { Sliding, channelsLast, windowCounts } from './window.js';

/** @typedef {import('./view.js').View} View */
/** @typedef {import('./window.js').Window} Window */

/** From this many filters for each input channel, a padded copy costs less than tests at the borders. */
const MIN_FILTERS_TO_PAD = Number(process.env.PADMIN ?? 8);
/** Too few to fill a vector, which is then better filled from a row of one channel. */
const FEW_FILTERS = 8;
/** Shorter rows leave much of their last tile of threads unused, so they are joined end to end. */
const LONG_ROW = Number(process.env.LONGROW ?? 48);

/**
 * @param {View} input
 * @param {View} weights
 * @param {View | undefined} bias
 * @param {number} groups
 */
function checkShapes({ dims }, weights, bias, groups) {
  const [filters, depth] = weights.dims;
  const fits = dims.length >= 3 && dims.length === weights.dims.length;
  if (!fits || !Number.isInteger(filters / groups) || groups < 1 || depth * groups !== dims[1]) {
    throw createError(
      'ERR_SIZE',
      `Weights of ${formatDims(weights.dims)} in ${groups} groups do not fit an input of ` +
        `${formatDims(dims)}: they must be [filters, channels / groups, ...window]`,
    );
  }
  if (bias && !same(bias.dims, [filters])) {
    const message = `The bias has the shape ${formatDims(bias.dims)}, for ${filters} filters`;
    throw createError('ERR_SIZE', message);
  }
}

/**
 * @param {View} input [batch, channels, ...space]
 * @param {View} weights [filters, channels / groups, ...window]
 * @param {View | undefined} bias [filters]
 * @param {Omit<Window, 'size'> & { groups: number, type?: import('./view.js').ElementType }} options
 * @returns {View} [batch, filters, ...space]
 */
export function convolve(input, weights, bias, options) {
  const { groups, before, after, type = input.data.type } = options;
  checkShapes(input, weights, bias, groups);
  const [filters, depth, ...size] = weights.dims;
  const rank = input.dims.length;
  const order = channelsLast(rank);
  const window = { ...options, size };
  windowCounts(input.dims.slice(2), window);
  if (filters / groups >= MIN_FILTERS_TO_PAD) {
    input = pad(input, [0, 0, ...before], [0, 0, ...after]);
    window.before = window.after = size.map(() => 0);
  }
  const sliding = new Sliding(input, window, filters);
  const { dims, corners, counts, open } = sliding;
  const panels = inPanels(permute(weights, order));
  const isDepthwise = depth === 1 && groups === filters;
  const operands = [isDepthwise ? corners : pinned(corners, [1], dims), panels.operand(dims)];
  const loops = [...sliding.loops, { count: depth, steps: [input.strides[1]] }].map((loop, i) => {
    return { ...loop, steps: [...loop.steps, panels.strides[i]] };
  });

  /** @param {import('./formula.js').Cell} cell */
  function print(cell) {
    const filter = cell.coordinate(1);
    const group = groups === 1 || isDepthwise ? '0' : `Math.floor(${filter} / ${filters / groups})`;
    return nest(loops, (shifts) => {
      const read = cell.read(operands[0], times(group, depth * input.strides[1]), shifts[0]);
      const pixel = open.length > 0 ? `(${sliding.inside(cell)} ? ${read} : 0)` : read;
      return `value += ${pixel} * ${cell.read(operands[1], panels.start(filter), shifts[1])};`;
    });
  }

  const pixels = [0, ...range(rank).slice(2)].reverse();
  const isPointwise = product(size) === 1 && same(counts, input.dims.slice(2));
  const joinsRows = open.length === 0 && !isDepthwise && (isPointwise || dims[rank - 1] < LONG_ROW);
  const threads = joinsRows ? [[1], pixels] : [[1], pixels.slice(0, 1), pixels.slice(1)];
  const isPlanar = filters < FEW_FILTERS || (isDepthwise && input.strides[1] !== 1);
  const layout = isPlanar ? { order: range(rank), apart: range(rank) } : { order, threads };
  const formula = { name: 'conv', dims, ...layout, stages: [{ operands, print }] };
  const result = resultOf(formula, type);
  if (!bias) return result;
  const terms = [result, placeAt(bias, 1, rank)];
  /** @type {import('./elementwise.js').Expression} */
  const add = (a, b) => `${a} + ${b}`;
  return mapAfter(terms, add, 0) ?? map(terms, add);
}
