// The attributes that say how a window slides.

import { formatDims, same } from '../../ops/strided/view.js';
import { samePadding } from '../../ops/strided/window.js';
import { invalid } from '../errors.js';

/** @typedef {import('../node.js').Node} Node */

/**
 * @param {Node} node
 * @param {number[]} size
 * @param {boolean} ceil
 * @returns {import('../../ops/strided/window.js').Window}
 */
export function windowOf(node, size, ceil, space = node.input(0).dims.slice(2)) {
  const ones = space.map(() => 1);
  const window = {
    size,
    stride: node.ints('strides') ?? ones,
    dilation: node.ints('dilations') ?? ones,
  };
  const mode = node.string('auto_pad', 'NOTSET') || 'NOTSET';
  const given = node.ints('pads');
  const pads = (mode === 'NOTSET' && given) || automaticPads(mode, space, window);
  if (given?.some(Boolean) && !same(given, pads)) throw invalid('"pads" contradicts "auto_pad"');
  return {
    ...window,
    before: pads.slice(0, space.length),
    after: pads.slice(space.length),
    ceil: ceil && !mode.startsWith('SAME'),
  };
}

/**
 * @param {string} mode
 * @param {Parameters<typeof samePadding>} given
 */
function automaticPads(mode, ...given) {
  if (mode === 'NOTSET' || mode === 'VALID') return given[0].flatMap(() => [0, 0]);
  const { before, after } = samePadding(...given);
  if (mode === 'SAME_UPPER') return [...before, ...after];
  if (mode === 'SAME_LOWER') return [...after, ...before];
  throw invalid('"auto_pad" is not one that ONNX defines');
}

/** @param {Node} node */
export const poolWindowOf = (node) =>
  windowOf(node, node.requiredLengths('kernel_shape'), node.int('ceil_mode', 0) !== 0);

/**
 * @param {Node} node
 * @param {import('../../ops/strided/view.js').View} weights
 */
export function convolutionOf(node, weights) {
  const size = weights.dims.slice(2);
  if (!same(node.ints('kernel_shape') ?? size, size)) {
    throw invalid(`"kernel_shape" is not the weights' ${formatDims(size)}`);
  }
  return { ...windowOf(node, size, false), groups: node.int('group', 1) };
}
