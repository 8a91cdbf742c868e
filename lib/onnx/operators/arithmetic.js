// Operators that combine the cells of several inputs, and those that change a type.

import { map } from '../../ops/strided/elementwise.js';
import { literal } from '../../ops/strided/formula.js';
import { broadcast, placeAt, range } from '../../ops/strided/view.js';
import { invalid } from '../errors.js';
import { isKnown } from '../known.js';
import { axisIn } from '../node.js';
import { TYPES, typeByCode } from '../tensor.js';
import { bind } from './expressions.js';
import { inDoubles, requireNarrow } from './wide.js';

/** @typedef {import('../node.js').Node} Node */
/** @typedef {import('./index.js').Operator} Operator */
/** @typedef {import('../../ops/strided/elementwise.js').Expression} Expression */

/** @param {Node} node */
const isFloat = (node) => node.operand(0).type.startsWith('float');

/** @param {Node} node */
function pairOf(node) {
  node.requireAlike([1]);
  const view = node.input(0);
  return [view, linedUp(node, view.dims.length)];
}

/** @type {(node: Node, expression: Expression) => ReturnType<Node['map']>} */
function binary(node, expression) {
  const { type } = node.operand(0);
  const views = pairOf(node);
  if (type === 'bool') throw invalid('It takes numbers, not bool');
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

/** @param {Node} node */
function requireDivisor(node) {
  if (isFloat(node)) return;
  node.forbid([node.input(1)], (b) => `${b} === 0`, 'Dividing an integer by 0');
}

/** @type {Operator} */
export const Add = (node) => binary(node, (a, b) => `${a} + ${b}`);

/** @type {Operator} */
export const Sub = (node) => binary(node, (a, b) => `${a} - ${b}`);

/** @type {Operator} */
export const Mul = (node) => binary(node, (a, b) => `${a} * ${b}`);

/** @type {Operator} */
export function Div(node) {
  requireDivisor(node);
  const isExact = isFloat(node);
  return binary(node, (a, b) => (isExact ? `${a} / ${b}` : `Math.trunc(${a} / ${b})`));
}

/** @type {Operator} */
export function Mod(node) {
  requireDivisor(node);
  if (node.int('fmod', 0)) return binary(node, (a, b) => `${a} % ${b}`);
  /** @type {Expression} */
  const likeDivisor = (r, b) => `${r} !== 0 && (${r} < 0) !== (${b} < 0) ? ${r} + ${b} : ${r}`;
  return binary(node, (a, b) => bind('r', `${a} % ${b}`, (r) => likeDivisor(r, b)));
}

/** @type {Operator} */
export function Pow(node) {
  const { type, view } = node.operand(0);
  const exponent = linedUp(node, view.dims.length);
  if (isFloat(node)) {
    const isFixed =
      isKnown(exponent) &&
      exponent.data.length === 1 &&
      exponent.dims.length <= view.dims.length &&
      exponent.dims.every((dim) => dim === 1);
    const times = isFixed ? node.number(1) : NaN;
    if (times === 2 || times === 3)
      return node.map([view], (x) => Array(times).fill(x).join(' * '));
    return node.map([view, exponent], (a, b) => `${a} === 1 ? 1 : ${a} ** ${b}`);
  }
  const views = [inDoubles(view), exponent];
  /** @type {Expression} */
  const power = (a, b) =>
    `${b} >= 0 && ${b} % 1 === 0 ? Math.round(${a} ** ${b}) : Math.trunc(${a} ** ${b})`;
  if (type === 'int64') requireNarrow(node, views, power);
  return map(views, power, { type: view.data.type });
}

/** @type {Operator} */
export function PRelu(node) {
  node.requireAlike([1]);
  const [view, slope] = [node.floats(), node.input(1)];
  const isPerChannel = node.opset < 7 && slope.dims.length === 1 && view.dims.length > 1;
  const slopes = broadcast(isPerChannel ? placeAt(slope, 1, view.dims.length) : slope, view.dims);
  return node.map([view, slopes], (x, a) => `${x} < 0 ? ${x} * ${a} : ${x}`);
}

/** @type {(combine: Expression, needsFloats?: boolean) => Operator} */
const variadic = (combine, needsFloats) => (node) => {
  const inputs = range(node.inputCount);
  node.requireAlike(inputs);
  const first = needsFloats ? node.floats() : node.input(0);
  return inputs.slice(1).reduce((all, i) => node.map([all, node.input(i)], combine), first);
};

export const Max = variadic((a, b) => `Math.max(${a}, ${b})`);
export const Min = variadic((a, b) => `Math.min(${a}, ${b})`);
export const Sum = variadic((a, b) => `${a} + ${b}`, true);

/** @type {Operator} */
export const Mean = (node) => node.map([Sum(node)].flat(), (x) => `${x} / ${node.inputCount}`);

/** @type {(sign: string) => Operator} */
const comparison = (sign) => (node) =>
  node.map(pairOf(node), (a, b) => `${a} ${sign} ${b} ? 1 : 0`, 'bool');

export const Equal = comparison('===');
export const Greater = comparison('>');
export const GreaterOrEqual = comparison('>=');
export const Less = comparison('<');
export const LessOrEqual = comparison('<=');

/** @type {(sign: string) => Operator} */
const logical = (sign) => (node) => {
  if (node.operand(0).type !== 'bool') throw invalid('It takes bool');
  return node.map(pairOf(node), (a, b) => `(${a} !== 0) ${sign} (${b} !== 0) ? 1 : 0`);
};

export const And = logical('&&');
export const Or = logical('||');
export const Xor = logical('!==');

/** @param {Node} node */
function requireIntegers(node) {
  const { type } = node.operand(0);
  if (!type.includes('int')) throw invalid(`It takes integers, not ${type}`);
}

/** @type {(sign: string) => Operator} */
const bitwise = (sign) => (node) => {
  requireIntegers(node);
  return node.map(pairOf(node), (a, b) => `${a} ${sign} ${b}`);
};

export const BitwiseAnd = bitwise('&');
export const BitwiseOr = bitwise('|');
export const BitwiseXor = bitwise('^');

/** @type {Operator} */
export function BitwiseNot(node) {
  requireIntegers(node);
  return node.map([node.input(0)], (x) => `~${x}`);
}

/** @type {Operator} */
export function BitShift(node) {
  if (!node.operand(0).type.startsWith('uint')) throw invalid('It takes unsigned integers');
  const sign = node.choice('direction', ['RIGHT', 'LEFT']) === 'LEFT' ? '<<' : '>>>';
  return node.map(pairOf(node), (a, b) => `${b} < 32 ? ${a} ${sign} ${b} : 0`);
}

/** @type {Operator} */
export function Where(node) {
  const [condition, { type, view }, other] = [0, 1, 2].map((i) => node.operand(i));
  if (condition.type !== 'bool') throw invalid('The condition must be bool');
  if (other.type !== type) throw invalid(`The inputs are ${type} and ${other.type}`);
  return node.map(
    [view, other.view, condition.view],
    (a, b, c) => `${c} !== 0 ? ${a} : ${b}`,
    type,
  );
}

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

/** @type {(node: Node, to: import('../tensor.js').TensorType) => ReturnType<Operator>} */
function cast(node, to) {
  const { type: from, view } = node.operand(0);
  const type = TYPES[to].element;
  node.types = [to];
  // These concern only floats of 8 bits.
  node.ignore('saturate', 'round_mode');
  if (to === 'int64' && (from === 'uint32' || from.startsWith('float')))
    requireNarrow(node, [view], (x) => x);
  if (to === 'bool' && from !== 'bool') return map([view], (x) => `${x} !== 0 ? 1 : 0`, { type });
  return type === view.data.type ? view : map([view], (x) => x, { type });
}

/** @type {Operator} */
export const Cast = (node) => cast(node, typeByCode(node.int('to'), 'The result'));

/** @type {Operator} */
export const CastLike = (node) => cast(node, node.operand(1).type);
