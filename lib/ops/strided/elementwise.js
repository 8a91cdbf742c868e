// Formulas that work on each cell by itself, or along whole axes.

import { literal, nest, resultOf, times } from './formula.js';
import { productOf, traced } from './sizes.js';
import { broadcast, commonDims, isWhole, orderOf, pinned, range, same } from './view.js';

/** @typedef {import('./view.js').ElementType} ElementType */
/** @typedef {import('./view.js').View} View */
/** @typedef {(...values: string[]) => string} Expression */

/** Keeps the source of a long chain, and its count of arguments, within what devices take. */
const MAX_STAGES = 12;

/** @param {View} view */
const isNumber = ({ data }) =>
  data.isConstant && data.length === 1 && data.given instanceof Float32Array;

/** @type {(cell: import('./formula.js').Cell, view: View) => string} */
const valueIn = (cell, view) =>
  isNumber(view) ? literal(/** @type {Float32Array} */ (view.data.given)[0]) : cell.read(view);

/**
 * @param {View[]} operands broadcast against each other
 * @param {Expression} expression
 * @param {{ type?: ElementType, order?: number[] }} [result] by default, like the largest operand
 */
export function map(operands, expression, { type = operands[0].data.type, order } = {}) {
  const dims = commonDims(operands.map((view) => view.dims));
  const views = operands.map((view) => broadcast(view, dims));
  const largest = views.reduce((a, b) => (traced(b.data.length) > traced(a.data.length) ? b : a));
  /** @type {import('./formula.js').Stage} */
  const stage = {
    operands: views,
    print: (cell) => `value = ${expression(...views.map((view) => valueIn(cell, view)))};`,
  };
  return resultOf({ name: 'map', dims, order: order ?? orderOf(largest), stages: [stage] }, type);
}

/**
 * As `map`, but at the end of the kernel that makes `operands[host]`, which then never reaches
 * memory. Null where that cannot be done.
 * @param {View[]} operands
 * @param {Expression} expression
 * @param {number} host
 */
export function mapAfter(operands, expression, host) {
  const { formula, type, isConstant } = operands[host].data;
  if (!formula || isConstant || type !== 'float32' || formula.stages.length >= MAX_STAGES) {
    return null;
  }
  const { dims, order, stages } = formula;
  const fits = same(operands[host].dims, dims) && isWhole(operands[host], order);
  if (!fits || !same(commonDims(operands.map((view) => view.dims)), dims)) return null;
  const views = operands.map((view) => broadcast(view, dims));
  /** @type {import('./formula.js').Stage} */
  const stage = {
    operands: views.toSpliced(host, 1),
    print(cell) {
      const values = views.map((view, i) => (i === host ? 'value' : valueIn(cell, view)));
      return `value = ${expression(...values)};`;
    },
  };
  return resultOf({ ...formula, stages: [...stages, stage] }, type);
}

/**
 * The same values as data of their own, without gaps. They are copied only if they must be.
 * @param {View} view
 * @param {number[]} [order]
 */
export function compact(view, order = range(view.dims.length)) {
  return isWhole(view, order) ? view : map([view], (value) => value, { order });
}

/**
 * Folds along axes, which are kept with a length of 1.
 * @param {View[]} operands broadcast to the first
 * @param {number[]} axes
 * @param {{ name: string, start: string, step: Expression, finish?: string, type?: ElementType }} fold
 *   in terms of `value`
 */
export function reduce(operands, axes, fold) {
  const { name, start, step, finish = 'value', type = operands[0].data.type } = fold;
  const whole = operands[0].dims;
  const order = orderOf(operands[0]);
  const dims = whole.map((dim, axis) => (axes.includes(axis) ? 1 : dim));
  const views = operands.map((view) => broadcast(view, whole));
  const firsts = views.map((view) => pinned(view, axes, dims));
  const loops = order
    .filter((axis) => axes.includes(axis))
    .map((axis) => ({ count: whole[axis], steps: views.map(({ strides }) => strides[axis]) }));
  /** @type {import('./formula.js').Stage} */
  const stage = {
    operands: firsts,
    print(cell) {
      const walk = nest(loops, (shifts) => {
        const values = firsts.map((view, i) => cell.read(view, shifts[i] ?? '0'));
        return `value = ${step(...values)};`;
      });
      return `value = ${start}; ${walk} value = ${finish};`;
    },
  };
  const iterations = productOf(loops.map(({ count }) => count));
  return resultOf({ name, dims, order, iterations, stages: [stage] }, type);
}

/**
 * An array in which each cell reads wherever it likes.
 * @param {{ name: string, dims: number[], type: ElementType, order?: number[], iterations?: number,
 *   threads?: number[][] }} result
 * @param {View[]} sources
 * @param {(at: string[], read: (view: View, at: string[]) => string) => string} body is given the
 *   cell's coordinates, and gives statements that set `value`. `read` lines coordinates up from the
 *   last axis, and broadcasts.
 */
export function generate({ type, dims, order = range(dims.length), ...rest }, sources, body) {
  const apart = range(dims.length);
  /** @param {View} view */
  const still = (view) => ({ ...view, dims, strides: dims.map(() => 0) });
  /** @param {import('./formula.js').Cell} cell */
  function print(cell) {
    const coordinates = apart.map((axis) => cell.coordinate(axis));
    return body(coordinates, (view, at) => {
      const shifts = view.strides.map((stride, axis) => {
        const position = at[at.length - view.dims.length + axis];
        return view.dims[axis] === 1 || position === '0' ? '0' : times(`(${position})`, stride);
      });
      return cell.read(still(view), ...shifts);
    });
  }
  const stages = [{ operands: sources.map(still), print }];
  return resultOf({ ...rest, dims, order, apart, stages }, type);
}
