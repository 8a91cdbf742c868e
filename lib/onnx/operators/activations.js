// Functions of one number.

import { literal } from '../../ops/strided/formula.js';
import { invalid, unsupported } from '../errors.js';
import { ACTIVATIONS, bind, clamp, erf, roundToEven, softplus } from './expressions.js';
import { requireNarrow } from './wide.js';

/** @typedef {import('../node.js').Node} Node */
/** @typedef {import('./index.js').Operator} Operator */
/** @typedef {import('../../ops/strided/elementwise.js').Expression} Expression */

/**
 * @param {Expression} expression of the input, and then of the attributes
 * @param {Record<string, number>} [defaults] of those attributes
 * @returns {Operator}
 */
function ofFloats(expression, defaults = {}) {
  return (node) => {
    const given = Object.entries(defaults).map(([name, value]) => literal(node.float(name, value)));
    return node.map([node.floats()], (x) => expression(x, ...given));
  };
}

/** @type {(expression: Expression) => Operator} */
const ofNumbers = (expression) => (node) => {
  const { type, view } = node.operand(0);
  if (type === 'int64') requireNarrow(node, [view], expression);
  return node.map([view], expression);
};

/** @param {string} name in `Math` */
const math = (name) => ofFloats((x) => `Math.${name}(${x})`);

export const Acos = math('acos');
export const Acosh = math('acosh');
export const Asin = math('asin');
export const Asinh = math('asinh');
export const Atan = math('atan');
export const Atanh = math('atanh');
export const Ceil = math('ceil');
export const Cos = math('cos');
export const Cosh = math('cosh');
export const Exp = math('exp');
export const Floor = math('floor');
export const Log = math('log');
export const Sin = math('sin');
export const Sinh = math('sinh');
export const Sqrt = math('sqrt');
export const Tan = math('tan');
export const Tanh = math('tanh');

export const Abs = ofNumbers((x) => `Math.max(${x}, -${x})`);
export const Neg = ofNumbers((x) => `-${x}`);
export const Sign = ofNumbers((x) => `Math.sign(${x})`);
export const Relu = ofNumbers(ACTIVATIONS.Relu);

export const Reciprocal = ofFloats((x) => `1 / ${x}`);
export const Round = ofFloats(roundToEven);
export const Sigmoid = ofFloats(ACTIVATIONS.Sigmoid);
export const Softplus = ofFloats(softplus);
export const Softsign = ofFloats((x) => `${x} / (1 + Math.abs(${x}))`);
export const Mish = ofFloats((x) => `${x} * Math.tanh(${softplus(x)})`);
export const HardSwish = ofFloats((x) => `${x} * ${clamp(`${x} * ${1 / 6} + 0.5`, '0', '1')}`);
export const Swish = ofFloats((x, a) => `${x} / (1 + Math.exp(-${a} * ${x}))`, { alpha: 1 });
export const LeakyRelu = ofFloats((x, a) => `${x} < 0 ? ${x} * ${a} : ${x}`, { alpha: 0.01 });
export const ThresholdedRelu = ofFloats((x, a) => `${x} > ${a} ? ${x} : 0`, { alpha: 1 });
export const Elu = ofFloats((x, a) => `${x} < 0 ? ${a} * Math.expm1(${x}) : ${x}`, { alpha: 1 });

export const Celu = ofFloats((x, a) => `${x} < 0 ? ${a} * Math.expm1(${x} / ${a}) : ${x}`, {
  alpha: 1,
});

export const Selu = ofFloats((x, a, g) => `${g} * (${x} > 0 ? ${x} : ${a} * Math.expm1(${x}))`, {
  alpha: 1.6732632,
  gamma: 1.050701,
});

export const HardSigmoid = ofFloats((x, a, b) => clamp(`${x} * ${a} + ${b}`, '0', '1'), {
  alpha: 0.2,
  beta: 0.5,
});

export const Shrink = ofFloats(
  (x, bias, gap) => `${x} < -${gap} ? ${x} + ${bias} : ${x} > ${gap} ? ${x} - ${bias} : 0`,
  { bias: 0, lambd: 0.5 },
);

/** @type {(node: Node, expression: Expression) => ReturnType<Operator>} */
function withErf(node, expression) {
  if (node.operand(0).type === 'float64') throw unsupported('The error function of float64');
  return node.map([node.floats()], expression);
}

/** @type {Operator} */
export const Erf = (node) => withErf(node, erf);

/** @type {Operator} */
export function Gelu(node) {
  if (node.choice('approximate', ['none', 'tanh']) === 'none') {
    return withErf(node, (x) => `0.5 * ${x} * (1 + ${bind('u', `${x} * ${Math.SQRT1_2}`, erf)})`);
  }
  // (1 + tanh u) / 2 is the logistic function of 2u, which does not cancel far to the left.
  const slope = -2 * Math.sqrt(2 / Math.PI);
  return node.map(
    [node.floats()],
    (x) => `${x} / (1 + Math.exp(${slope} * (${x} + 0.044715 * ${x} * ${x} * ${x})))`,
  );
}

/** @type {Operator} */
export const IsNaN = (node) => node.map([node.floats()], (x) => `${x} !== ${x} ? 1 : 0`, 'bool');

/** @type {Operator} */
export function IsInf(node) {
  const [up, down] = ['positive', 'negative'].map((sign) => +!!node.int(`detect_${sign}`, 1));
  /** @type {Expression} */
  const test = (x) => `${x} === Infinity ? ${up} : ${x} === -Infinity ? ${down} : 0`;
  return node.map([node.floats()], test, 'bool');
}

/** @type {Operator} */
export function Not(node) {
  if (node.operand(0).type !== 'bool') throw invalid('It takes bool');
  return node.map([node.input(0)], (x) => `${x} === 0 ? 1 : 0`);
}
