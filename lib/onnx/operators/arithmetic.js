// Operators that work on each cell by itself.

import { map } from '../../ops/strided/elementwise.js';
import { literal } from '../../ops/strided/formula.js';
import { placeAt } from '../../ops/strided/view.js';
import { invalid } from '../errors.js';
import { axisIn } from '../node.js';
import { TYPES, typeByCode } from '../tensor.js';
import { requireNarrow } from './wide.js';

/** @typedef {import('../node.js').Node} Node */
/** @typedef {import('./index.js').Operator} Operator */
/** @typedef {import('../../ops/strided/elementwise.js').Expression} Expression */

/** @type {(node: Node, expression: Expression) => ReturnType<Node['map']>} */
const ofFloats = (node, expression) => node.map([node.floats()], expression);

/** @type {(node: Node, expression: Expression) => ReturnType<Node['map']>} */
function binary(node, expression) {
  node.requireAlike([1]);
  const { type, view } = node.operand(0);
  if (type === 'bool') throw invalid('It takes numbers, not bool');
  const views = [view, linedUp(node, view.dims.length)];
  if (type === 'int64') requireNarrow(node, views, expression);
  return node.map(views, expression);
}

/**
 * Before opset 7, an attribute says where the second input's axes line up.
 * @param {Node} node
 * @param {number} rank of the first
 */
function linedUp(node, rank) {
  const view = node.input(1);
  node.ignore('broadcast');
  if (node.opset >= 7 || !node.attribute('axis')) return view;
  const axis = axisIn(node.int('axis'), rank);
  if (view.dims.slice(rank - axis).every((dim) => dim === 1)) return placeAt(view, axis, rank);
  throw invalid(`The second input does not fit the first from axis ${axis} on`);
}

/** @type {Expression} */
const clamp = (x, low, high) => `Math.min(Math.max(${x}, ${low}), ${high})`;

/** @type {Operator} */
export const Add = (node) => binary(node, (a, b) => `${a} + ${b}`);

/** @type {Operator} */
export const Sub = (node) => binary(node, (a, b) => `${a} - ${b}`);

/** @type {Operator} */
export const Mul = (node) => binary(node, (a, b) => `${a} * ${b}`);

/** @type {Operator} */
export function Div(node) {
  const isFloat = node.operand(0).type.startsWith('float');
  if (!isFloat) node.forbid([node.input(1)], (b) => `${b} === 0`, 'Dividing an integer by 0');
  return binary(node, (a, b) => (isFloat ? `${a} / ${b}` : `Math.trunc(${a} / ${b})`));
}

/** @type {Operator} */
export const Relu = (node) => node.map([node.input(0)], (x) => `Math.max(${x}, 0)`);

/** @type {Operator} */
export const Sigmoid = (node) => ofFloats(node, (x) => `1 / (1 + Math.exp(-${x}))`);

/** @type {Operator} */
export const Tanh = (node) => ofFloats(node, (x) => `Math.tanh(${x})`);

/** @type {Operator} */
export function LeakyRelu(node) {
  const alpha = literal(node.float('alpha', 0.01));
  return ofFloats(node, (x) => `${x} < 0 ? ${x} * ${alpha} : ${x}`);
}

/** @type {Operator} */
export function HardSigmoid(node) {
  const [alpha, beta] = [node.float('alpha', 0.2), node.float('beta', 0.5)].map(literal);
  return ofFloats(node, (x) => clamp(`${x} * ${alpha} + ${beta}`, '0', '1'));
}

/** @type {Operator} */
export const HardSwish = (node) =>
  ofFloats(node, (x) => `${x} * ${clamp(`${x} * ${1 / 6} + 0.5`, '0', '1')}`);

/** @type {Operator} */
export function Clip(node) {
  node.requireAlike([1, 2]);
  const [low, high] = [node.optional(1), node.optional(2)];
  const limits = [low, high].filter((limit) => limit !== undefined);
  /** @param {string} name */
  const fixed = (name) => node.attribute(name) && literal(node.float(name, 0));
  const [min, max] = [!low && fixed('min'), !high && fixed('max')];
  return node.map([node.input(0), ...limits], (x, ...given) => {
    const [least, most] = [low ? given[0] : min, high ? given.at(-1) : max];
    const raised = least ? `Math.max(${x}, ${least})` : x;
    return most ? `Math.min(${raised}, ${most})` : raised;
  });
}

/** @type {Operator} */
export function Cast(node) {
  const { type: from, view } = node.operand(0);
  const to = typeByCode(node.int('to'), 'The result');
  const type = TYPES[to].element;
  node.types = [to];
  // It concerns only floats of 8 bits.
  node.ignore('saturate');
  if (to === 'int64' && (from === 'uint32' || from.startsWith('float')))
    requireNarrow(node, [view], (x) => x);
  if (to === 'bool' && from !== 'bool') return map([view], (x) => `${x} !== 0 ? 1 : 0`, { type });
  return type === view.data.type ? view : map([view], (x) => x, { type });
}
