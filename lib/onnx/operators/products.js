// Sums of products.

import { times } from '../../ops/strided/formula.js';
import { multiply } from '../../ops/strided/product.js';
import { broadcast, commonDims, formatDims, permute, range } from '../../ops/strided/view.js';
import { checkRank } from '../constants.js';
import { invalid } from '../errors.js';
import { total } from './folds.js';
import { accumulated, requireNarrow } from './wide.js';

/** @typedef {import('../node.js').Node} Node */
/** @typedef {import('./index.js').Operator} Operator */
/** @typedef {import('../../ops/strided/view.js').View} View */

/** @type {(node: Node, a: View, b: View) => View} */
function checkedProduct(node, a, b) {
  node.requireAlike([1, 2]);
  return accumulated(node, (type) => multiply(a, b, type));
}

/** @type {Operator} */
export const MatMul = (node) => checkedProduct(node, node.input(0), node.input(1));

/** @type {Operator} */
export function Gemm(node) {
  const [a, b] = ['transA', 'transB'].map((flag, i) => {
    const view = node.input(i);
    if (view.dims.length !== 2) throw invalid(`${formatDims(view.dims)} is not a matrix's shape`);
    return node.int(flag, 0) ? permute(view, [1, 0]) : view;
  });
  const [alpha, beta] = [node.float('alpha', 1), node.float('beta', 1)];
  node.ignore('broadcast');
  const [result, addend] = [checkedProduct(node, a, b), node.optional(2)];
  const terms = addend && beta !== 0 ? [result, broadcast(addend, result.dims)] : [result];
  /** @type {import('../../ops/strided/elementwise.js').Expression} */
  const combine = (ab, c) => times(ab, alpha) + (c ? ` + ${times(c, beta)}` : '');
  if (node.operand(0).type === 'int64') requireNarrow(node, terms, combine);
  return node.map(terms, combine);
}

/**
 * Names each axis of a term. Those that `...` stands for are numbered from the last, as they broadcast.
 * @param {string} term
 * @param {number} rank
 */
function labelsOf(term, rank) {
  const [head, tail] = term.split('...');
  const hidden = tail === undefined ? 0 : rank - head.length - tail.length;
  const labels = [...head, ...range(hidden).map((i) => String(hidden - i)), ...(tail ?? '')];
  if (/^[a-z]*(\.\.\.)?[a-z]*$/i.test(term) && labels.length === rank) return labels;
  throw invalid(`A term of the equation does not name ${rank} axes`);
}

/** @type {Operator} */
export function Einsum(node) {
  const inputs = range(node.inputCount);
  node.requireAlike(inputs);
  const equation = node.string('equation', '').replaceAll(' ', '');
  const [left, right] = equation.split('->');
  const terms = left.split(',');
  if (terms.length !== inputs.length) throw invalid('The equation needs a term for each input');
  const named = terms.map((term, i) => labelsOf(term, node.input(i).dims.length));
  const used = named.flat();
  const all = [...new Set(used)];
  checkRank(all.length);
  const letters = all.filter((label) => Number.isNaN(Number(label)));
  const single = letters.filter((label) => used.indexOf(label) === used.lastIndexOf(label));
  const result = right ?? `...${single.sort().join('')}`;
  const hidden = result.includes('...') ? all.length - letters.length - 3 : 0;
  const kept = labelsOf(result, result.length + hidden).map((label) => all.indexOf(label));
  if (kept.includes(-1) || new Set(kept).size < kept.length) {
    throw invalid("The equation's result must name its inputs' axes, each once");
  }
  // An axis that is named twice is a diagonal, whose stride is the sum of theirs.
  const views = inputs.map((i) => {
    const { dims, strides, ...rest } = node.input(i);
    const own = all.map((label) => range(dims.length).filter((axis) => named[i][axis] === label));
    if (own.some((axes) => axes.some((axis) => dims[axis] !== dims[axes[0]]))) {
      throw invalid('The axes of a diagonal differ in length');
    }
    return {
      ...rest,
      dims: own.map(([axis]) => dims[axis] ?? 1),
      strides: own.map((axes) => axes.reduce((sum, axis) => sum + strides[axis], 0)),
    };
  });
  // Two at a time, each axis being added up as soon as no later term has it.
  const made = accumulated(node, (type) => {
    let sofar = views[0];
    for (const i of inputs.length > 1 ? inputs.slice(1) : [0]) {
      const later = named.slice(i + 1).flat();
      const axes = range(all.length).filter((k) => !kept.includes(k) && !later.includes(all[k]));
      const whole = broadcast(sofar, commonDims([sofar.dims, views[i].dims]));
      const factors = i > 0 ? [whole, views[i]] : [whole];
      sofar = total(factors, axes, { term: (...values) => values.join(' * '), type });
    }
    return sofar;
  });
  return permute(made, kept);
}
