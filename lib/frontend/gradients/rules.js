// The derivative of each operation of the graph. One that has no rule is flat between its steps, as
// `Math.floor`, comparisons and the bitwise operators are.

/**
 * What an operand gets of its result's adjoint, as source, and perhaps the condition on which it
 * gets anything.
 * @typedef {string | [share: string, condition: string]} Share
 */

/**
 * Is given the result's adjoint `g`, the result `r` and the operands, and gives each operand's share.
 * Dividing is written as a product with a reciprocal, which the rules of a chain then share.
 * @typedef {(g: string, r: string, a: string, b: string, c: string) => (Share | undefined)[]} Rule
 */

/**
 * Operands that tie get half each, which is also what a central difference gives.
 * @type {(comparison: string) => Rule}
 */
const extreme = (comparison) => (g, _, a, b) => {
  const share = `(${a} === ${b} ? 0.5 * ${g} : ${g})`;
  return [
    [share, `${a} ${comparison} ${b}`],
    [share, `${b} ${comparison} ${a}`],
  ];
};

/** @type {Record<string, Rule | undefined>} */
export const RULES = {
  number: (g) => [g],
  fround: (g) => [g],
  neg: (g) => [`(-${g})`],
  add: (g) => [g, g],
  sub: (g) => [g, `(-${g})`],
  mul: (g, _, a, b) => (a === b ? [`(${g} + ${g}) * ${a}`] : [`${g} * ${b}`, `${g} * ${a}`]),
  div: (g, _, a, b) => [`${g} * (1 / ${b})`, `-${g} * (1 / ${b}) * (${a} * (1 / ${b}))`],
  mod: (g, r, a, b) => [g, `${g} * Math.round((${r} - ${a}) / ${b})`],
  abs: (g, _, a) => [[`(${a} < 0 ? -${g} : ${g})`, `${a} !== 0`]],
  min: extreme('<='),
  max: extreme('>='),
  select: (g, _, condition) => [undefined, [g, condition], [g, `!${condition}`]],
  // Roots count as flat at 0, where they are infinitely steep. So a distance of 0 gives no NaN.
  sqrt: (g, r, a) => [[`0.5 * ${g} * (1 / ${r})`, `${a} !== 0`]],
  'Math.cbrt': (g, r, a) => [[`${g} / (3 * ${r} * ${r})`, `${a} !== 0`]],
  'Math.hypot': (g, r, a, b) => [a, b].map((side) => [`${g} * (${side} / ${r})`, `${side} !== 0`]),
  'Math.pow': (g, r, a, b) => [
    [`${g} * ${b} * Math.pow(${a}, ${b} - 1)`, `(${a} !== 0 || ${b} >= 1) && ${b} !== 0`],
    [`${g} * ${r} * Math.log(${a})`, `${r} !== 0`],
  ],
  'Math.exp': (g, r) => [`${g} * ${r}`],
  'Math.expm1': (g, _, a) => [`${g} * Math.exp(${a})`],
  'Math.log': (g, _, a) => [`${g} * (1 / ${a})`],
  'Math.log1p': (g, _, a) => [`${g} / (1 + ${a})`],
  'Math.log2': (g, _, a) => [`${g} * (Math.LOG2E / ${a})`],
  'Math.log10': (g, _, a) => [`${g} * (Math.LOG10E / ${a})`],
  'Math.sin': (g, _, a) => [`${g} * Math.cos(${a})`],
  'Math.cos': (g, _, a) => [`-${g} * Math.sin(${a})`],
  'Math.tan': (g, r) => [`${g} * (1 + ${r} * ${r})`],
  'Math.asin': (g, _, a) => [`${g} / Math.sqrt((1 - ${a}) * (1 + ${a}))`],
  'Math.acos': (g, _, a) => [`-${g} / Math.sqrt((1 - ${a}) * (1 + ${a}))`],
  'Math.atan': (g, _, a) => [`${g} / (1 + ${a} * ${a})`],
  'Math.atan2': (g, _, a, b) => {
    const length = `Math.hypot(${a}, ${b})`;
    return [
      [`${g} * (${b} / ${length} / ${length})`, `${b} !== 0`],
      [`-${g} * (${a} / ${length} / ${length})`, `${a} !== 0`],
    ];
  },
  'Math.sinh': (g, _, a) => [`${g} * Math.cosh(${a})`],
  'Math.cosh': (g, _, a) => [`${g} * Math.sinh(${a})`],
  'Math.tanh': (g, r) => [`${g} * ((1 - ${r}) * (1 + ${r}))`],
  'Math.asinh': (g, _, a) => [`${g} / Math.hypot(${a}, 1)`],
  'Math.acosh': (g, _, a) => [`${g} / (Math.sqrt(${a} - 1) * Math.sqrt(${a} + 1))`],
  'Math.atanh': (g, _, a) => [`${g} / ((1 - ${a}) * (1 + ${a}))`],
};
