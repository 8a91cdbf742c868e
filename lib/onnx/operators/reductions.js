// Operators that fold whole axes.

import { generate, map, reduce } from '../../ops/strided/elementwise.js';
import { literal } from '../../ops/strided/formula.js';
import { reshape } from '../../ops/strided/movement.js';
import { derive } from '../../ops/strided/sizes.js';
import { orderOf, permute, range } from '../../ops/strided/view.js';
import { unsupported } from '../errors.js';
import { axesIn, axisIn } from '../node.js';
import { rangeOf } from './expressions.js';
import {
  countAlong,
  extreme,
  logSoftmax,
  mean,
  placeOfExtreme,
  softmax,
  total,
  workingType,
} from './folds.js';
import { accumulated, inDoubles } from './wide.js';

/** @typedef {import('../node.js').Node} Node */
/** @typedef {import('./index.js').Operator} Operator */
/** @typedef {import('../../ops/strided/view.js').View} View */
/** @typedef {import('../../ops/strided/elementwise.js').Expression} Expression */

/** How many terms each pass of a running total takes in. */
const RADIX = 16;

/** @type {(node: Node, result: View, axes: number[]) => View} */
function dropping(node, result, axes) {
  const keepsDims = node.int('keepdims', 1);
  const kept = range(result.dims.length).filter((axis) => keepsDims || !axes.includes(axis));
  return permute(result, kept);
}

/** @type {(fold: (view: View, axes: number[], node: Node) => View) => Operator} */
const reduction = (fold) => (node) => {
  const view = node.input(0);
  const rank = view.dims.length;
  const given = node.ints('axes', 1) ?? [];
  const isListed = node.int('noop_with_empty_axes', 0) || given.length > 0;
  const axes = isListed ? axesIn(given, rank) : range(rank);
  return dropping(node, fold(view, axes, node), axes);
};

/** @type {(term: Expression, finish?: string) => Operator} */
const summing = (term, finish) =>
  reduction((view, axes, node) => {
    const terms = finish && !view.data.type.startsWith('float') ? inDoubles(view) : view;
    return accumulated(node, (type) => total([terms], axes, { term, finish, type }));
  });

export const ReduceSum = summing((x) => x);
export const ReduceSumSquare = summing((x) => `${x} * ${x}`);
export const ReduceL1 = summing((x) => `Math.abs(${x})`);
export const ReduceL2 = summing((x) => `${x} * ${x}`, 'Math.sqrt(value)');
export const ReduceLogSum = summing((x) => x, 'Math.log(value)');
export const ReduceMean = reduction((view, axes) => mean(view, axes));

/** @type {(which: 'max' | 'min') => Operator} */
const extremes = (which) =>
  reduction((view, axes, node) => {
    const { type } = node.operand(0);
    const isEmpty = axes.some((axis) => view.dims[axis] === 0);
    if (isEmpty && type === 'int64') throw unsupported('The extreme of no int64 values');
    return extreme(view, axes, which, rangeOf(type)[which === 'max' ? 0 : 1]);
  });

export const ReduceMax = extremes('max');
export const ReduceMin = extremes('min');

export const ReduceProd = reduction((view, axes, node) => {
  const isFloat = view.data.type.startsWith('float');
  return accumulated(node, (type) => {
    const wraps = !isFloat && type !== 'float32';
    /** @type {Expression} */
    const step = (x) => (wraps ? `Math.imul(value, ${x})` : `value * ${x}`);
    return reduce([view], axes, { name: 'product', start: '1', step, type });
  });
});

export const ReduceLogSumExp = reduction((_, axes, node) => {
  const view = node.floats();
  const top = map([extreme(view, axes)], (x) => `Number.isFinite(${x}) ? ${x} : 0`);
  const type = workingType(view);
  const all = total([view, top], axes, { term: (x, most) => `Math.exp(${x} - ${most})`, type });
  return map([top, all], (most, sum) => `${most} + Math.log(${sum})`);
});

/** @type {(sign: '>' | '<') => Operator} */
const placing = (sign) => (node) => {
  const view = node.input(0);
  const axis = axisIn(node.int('axis', 0), view.dims.length);
  node.types = ['int64'];
  const places = placeOfExtreme(view, axis, node.int('select_last_index', 0) ? `${sign}=` : sign);
  return dropping(node, places, [axis]);
};

export const ArgMax = placing('>');
export const ArgMin = placing('<');

/** @type {(fold: (view: View, axes: number[]) => View) => Operator} */
const global = (fold) => (node) => fold(node.floats(), range(node.input(0).dims.length).slice(2));

export const GlobalAveragePool = global(mean);
export const GlobalMaxPool = global(extreme);

/** @type {(fold: (view: View, axes: number[]) => View) => Operator} */
const alongRows = (fold) => (node) => {
  const view = node.floats();
  const rank = view.dims.length;
  const flattens = node.opset < 13;
  const axis = axisIn(node.int('axis', flattens ? 1 : -1), rank);
  return fold(view, flattens ? range(rank).slice(axis) : [axis]);
};

export const Softmax = alongRows(softmax);
export const LogSoftmax = alongRows(logSoftmax);

export const Hardmax = alongRows((view, axes) => {
  const [axis] = axes;
  const joined = view.dims.toSpliced(axis, axes.length, countAlong(view, axes));
  const places = placeOfExtreme(reshape(view, joined), axis, '>');
  const marks = generate(
    { name: 'hardmax', dims: joined, type: view.data.type },
    [places],
    (at, read) => `value = ${read(places, at)} === ${at[axis]} ? 1 : 0;`,
  );
  return reshape(marks, view.dims);
});

/** @type {(a: number, b: number) => boolean} */
const isLess = (a, b) => a < b;

/** @type {(sign: '+' | '*', neutral: number) => Operator} */
const running = (sign, neutral) => (node) => {
  const { dims } = node.input(0);
  const axis = axisIn(node.number(1), dims.length);
  const length = dims[axis];
  const [skipped, way] = [node.int('exclusive', 0) ? 1 : 0, node.int('reverse', 0) ? '+' : '-'];
  /** @type {(view: View, gap: number, type: View['data']['type']) => View} */
  function pass(view, gap, type) {
    const result = { name: 'running', dims, type, order: orderOf(view), iterations: RADIX };
    const wraps = sign === '*' && !type.startsWith('float');
    return generate(result, [view], (at, read) => {
      const term = `(j >= 0 && j < ${length} ? ${read(view, at.with(axis, 'j'))} : ${neutral})`;
      return (
        `value = ${neutral}; for (let i = ${RADIX - 1}; i >= 0; i--) { ` +
        `const j = ${at[axis]} ${way} (i * ${gap} + ${literal(gap === 1 ? skipped : 0)}); ` +
        `value = ${wraps ? `Math.imul(value, ${term})` : `value ${sign} ${term}`}; }`
      );
    });
  }
  return accumulated(node, (type) => {
    let view = pass(node.input(0), 1, type);
    for (let gap = RADIX; derive(isLess, gap, length); gap *= RADIX) view = pass(view, gap, type);
    return view;
  });
};

export const CumSum = running('+', 0);
export const CumProd = running('*', 1);
