// Operators that scale values by the statistics of those around them.

import { map } from '../../ops/strided/elementwise.js';
import { literal } from '../../ops/strided/formula.js';
import { reshape } from '../../ops/strided/movement.js';
import { broadcast, placeAt, range } from '../../ops/strided/view.js';
import { invalid } from '../errors.js';
import { axesIn, axisIn } from '../node.js';
import { countAlong, mean, total, workingType } from './folds.js';

/** @typedef {import('../node.js').Node} Node */
/** @typedef {import('./index.js').Operator} Operator */
/** @typedef {import('../../ops/strided/view.js').View} View */

/**
 * @param {Node} node
 * @param {View} view
 * @param {number[]} axes
 * @param {{ scale: View, bias?: View, isCentred?: boolean }} options
 * @returns {View[]} the result, the inverse of the deviation, and any mean
 */
function standardise(node, view, axes, { scale, bias, isCentred = true }) {
  // Statistics are never less exact than float32.
  node.ignore('stash_type');
  const type = workingType(view);
  const centre = isCentred ? [mean(view, axes, type)] : [];
  /** @type {(x: string, middle?: string) => string} */
  const gap = (x, middle) => (isCentred ? `(${x} - ${middle})` : x);
  const epsilon = literal(node.float('epsilon', 1e-5));
  const inverse = total([view, ...centre], axes, {
    term: (x, middle) => `${gap(x, middle)} * ${gap(x, middle)}`,
    finish: `1 / Math.sqrt(value / ${countAlong(view, axes)} + ${epsilon})`,
    type,
  });
  const affine = (bias ? [scale, bias] : [scale]).map((each) => broadcast(each, view.dims));
  const result = map(
    [view, inverse, ...affine, ...centre],
    (x, by, s, ...rest) => `${gap(x, rest.at(-1))} * ${by} * ${s}${bias ? ` + ${rest[0]}` : ''}`,
  );
  return [result, inverse, ...centre];
}

/** @param {Node} node */
function lastAxes(node) {
  const rank = node.input(0).dims.length;
  return range(rank).slice(axisIn(node.int('axis', -1), rank));
}

/** @type {Operator} */
export function LayerNormalization(node) {
  node.requireAlike([1, 2]);
  const affine = { scale: node.input(1), bias: node.optional(2) };
  const [result, inverse, centre] = standardise(node, node.floats(), lastAxes(node), affine);
  node.types = [node.operand(0).type, 'float32', 'float32'];
  /** @param {View} view */
  const asFloat32 = (view) =>
    view.data.type === 'float32' ? view : map([view], (x) => x, { type: 'float32' });
  return [result, asFloat32(centre), asFloat32(inverse)];
}

/** @type {Operator} */
export function RMSNormalization(node) {
  node.requireAlike([1]);
  const options = { scale: node.input(1), isCentred: false };
  return standardise(node, node.floats(), lastAxes(node), options)[0];
}

/** @type {(node: Node, groups: number) => View} */
function inGroups(node, groups) {
  node.requireAlike([1, 2]);
  const view = node.floats();
  const [batch, channels, ...space] = view.dims;
  if (!(groups > 0 && channels % groups === 0)) {
    throw invalid(`The channels do not make ${groups} groups`);
  }
  const grouped = reshape(view, [batch, groups, channels / groups, ...space]);
  const rank = grouped.dims.length;
  // Before opset 21 there is one for each group, and since then one for each channel.
  const [scale, bias] = [1, 2].map((i) => {
    const each = node.input(i).dims[0] === groups ? 1 : channels / groups;
    return placeAt(reshape(node.input(i), [groups, each]), 1, rank);
  });
  return reshape(standardise(node, grouped, range(rank).slice(2), { scale, bias })[0], view.dims);
}

/** @type {Operator} */
export const GroupNormalization = (node) => inGroups(node, node.int('num_groups'));

/** @type {Operator} */
export const InstanceNormalization = (node) => inGroups(node, node.input(0).dims[1]);

/** @type {Operator} */
export function MeanVarianceNormalization(node) {
  const view = node.floats();
  const axes = axesIn(node.ints('axes') ?? [0, 2, 3], view.dims.length);
  const type = workingType(view);
  const centre = mean(view, axes, type);
  const deviation = total([view, centre], axes, {
    term: (x, middle) => `(${x} - ${middle}) * (${x} - ${middle})`,
    finish: `Math.sqrt(value / ${countAlong(view, axes)}) + 1e-9`,
    type,
  });
  return map([view, centre, deviation], (x, middle, by) => `(${x} - ${middle}) / ${by}`);
}

/** @type {Operator} */
export function LpNormalization(node) {
  const view = node.floats();
  const p = node.int('p', 2);
  if (p !== 1 && p !== 2) throw invalid('"p" must be 1 or 2');
  const norm = total([view], [axisIn(node.int('axis', -1), view.dims.length)], {
    term: (x) => (p === 1 ? `Math.abs(${x})` : `${x} * ${x}`),
    finish: p === 1 ? 'value' : 'Math.sqrt(value)',
    type: workingType(view),
  });
  return map([view, norm], (x, by) => `${by} === 0 ? 0 : ${x} / ${by}`);
}
