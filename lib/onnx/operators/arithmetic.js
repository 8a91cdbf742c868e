// Operators that work on each cell by itself.

import { map } from '../../ops/strided/elementwise.js';
import { literal } from '../../ops/strided/formula.js';
import { placeAt } from '../../ops/strided/view.js';
import { invalid } from '../errors.js';
import { axisIn } from '../node.js';
import { TYPES, typeByCode } from '../tensor.js';

/** @typedef {import('../node.js').Node} Node */
/** @typedef {import('./index.js').Operator} Operator */
/** @typedef {import('../../ops/strided/elementwise.js').Expression} Expression */

/** @type {(node: Node, expression: Expression) => ReturnType<Node['map']>} */
const unary = (node, expression) => node.map([node.input(0)], expression);

/** @type {(node: Node, expression: Expression) => ReturnType<Node['map']>} */
function binary(node, expression) {
  const [a, b] = [node.operand(0), node.operand(1)];
  if (a.type !== b.type) throw invalid(`The inputs are ${a.type} and ${b.type}`);
  const rank = a.view.dims.length;
  // Before opset 7, an attribute says where the second input's axes line up.
  if (node.opset >= 7 || !node.attribute('axis')) return node.map([a.view, b.view], expression);
  return node.map([a.view, placeAt(b.view, axisIn(node.int('axis'), rank), rank)], expression);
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
  return binary(node, (a, b) => (isFloat ? `${a} / ${b}` : `(${a} - ${a} % ${b}) / ${b}`));
}

/** @type {Operator} */
export const Relu = (node) => unary(node, (x) => `Math.max(${x}, 0)`);

/** @type {Operator} */
export const Sigmoid = (node) => unary(node, (x) => `1 / (1 + Math.exp(-${x}))`);

/** @type {Operator} */
export const Tanh = (node) => unary(node, (x) => `Math.tanh(${x})`);

/** @type {Operator} */
export function LeakyRelu(node) {
  const alpha = literal(node.float('alpha', 0.01));
  return unary(node, (x) => `${x} < 0 ? ${x} * ${alpha} : ${x}`);
}

/** @type {Operator} */
export function HardSigmoid(node) {
  const [alpha, beta] = [node.float('alpha', 0.2), node.float('beta', 0.5)].map(literal);
  return unary(node, (x) => clamp(`${x} * ${alpha} + ${beta}`, '0', '1'));
}

/** @type {Operator} */
export const HardSwish = (node) =>
  unary(node, (x) => `${x} * ${clamp(`${x} * ${1 / 6} + 0.5`, '0', '1')}`);

/** @type {Operator} */
export function Clip(node) {
  const [low, high] = [node.optional(1), node.optional(2)];
  const limits = [low, high].filter((limit) => limit !== undefined);
  return node.map([node.input(0), ...limits], (x, ...given) => {
    const least = low ? given[0] : node.attribute('min') && literal(node.float('min', 0));
    const most = high ? given.at(-1) : node.attribute('max') && literal(node.float('max', 0));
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
  if (to === 'bool' && from !== 'bool') return map([view], (x) => `${x} !== 0 ? 1 : 0`, { type });
  return type === view.data.type ? view : map([view], (x) => x, { type });
}
