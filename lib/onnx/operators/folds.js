// Reductions that several operators are built from. Each keeps its axes, with a length of 1.

import { generate, map, reduce } from '../../ops/strided/elementwise.js';
import { literal } from '../../ops/strided/formula.js';
import { productOf } from '../../ops/strided/sizes.js';
import { orderOf } from '../../ops/strided/view.js';
import { invalid } from '../errors.js';
import { inDoubles } from './wide.js';

/** @typedef {import('../../ops/strided/view.js').View} View */
/** @typedef {import('../../ops/strided/view.js').ElementType} ElementType */
/** @typedef {import('../../ops/strided/elementwise.js').Expression} Expression */

/** @param {View} view What is worked out on the way from float16 is kept as float32. */
export const workingType = ({ data }) => (data.type === 'float16' ? 'float32' : data.type);

/** @type {(view: View, axes: number[]) => number} */
export const countAlong = (view, axes) => productOf(axes.map((axis) => view.dims[axis]));

/**
 * @param {View[]} views
 * @param {number[]} axes
 * @param {{ term?: Expression, finish?: string, type?: ElementType }} [options]
 */
export const total = (views, axes, { term = (x) => x, ...rest } = {}) =>
  reduce(views, axes, {
    name: 'total',
    start: '0',
    step: (...x) => `value + ${term(...x)}`,
    ...rest,
  });

/** @type {(view: View, axes: number[], type?: ElementType) => View} */
export function mean(view, axes, type = view.data.type) {
  const isFloat = type.startsWith('float');
  const finish = `value / ${countAlong(view, axes)}`;
  return total([isFloat ? view : inDoubles(view)], axes, { finish, type });
}

/** @type {(view: View, axes: number[], which?: 'max' | 'min', start?: number) => View} */
export const extreme = (view, axes, which = 'max', start = -Infinity) =>
  reduce([view], axes, {
    name: which,
    start: literal(start),
    step: (x) => `Math.${which}(value, ${x})`,
  });

/** @type {(view: View, axes: number[]) => View} */
export function softmax(view, axes) {
  const type = workingType(view);
  const powers = map([view, extreme(view, axes)], (x, top) => `Math.exp(${x} - ${top})`, { type });
  const { data } = view;
  return map([powers, total([powers], axes)], (x, all) => `${x} / ${all}`, { type: data.type });
}

/** @type {(view: View, axes: number[]) => View} */
export function logSoftmax(view, axes) {
  const top = extreme(view, axes);
  const all = total([view, top], axes, {
    term: (x, most) => `Math.exp(${x} - ${most})`,
    finish: 'Math.log(value)',
    type: workingType(view),
  });
  return map([view, top, all], (x, most, log) => `${x} - ${most} - ${log}`);
}

/** @type {(view: View, axis: number, beats: '>' | '>=' | '<' | '<=') => View} */
export function placeOfExtreme(view, axis, beats) {
  const [iterations, dims] = [view.dims[axis], view.dims.with(axis, 1)];
  if (iterations === 0) throw invalid(`Axis ${axis} is empty`);
  return generate(
    { name: 'place', dims, type: 'int32', order: orderOf(view), iterations },
    [view],
    (at, read) =>
      `let best = ${read(view, at)}; for (let i = 1; i < ${iterations}; i++) { ` +
      `const next = ${read(view, at.with(axis, 'i'))}; ` +
      `if (next ${beats} best) { best = next; value = i; } }`,
  );
}
