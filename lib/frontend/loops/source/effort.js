// About how many operations a loop takes JavaScript, from its source and the values around it. It
// decides whether the loop is worth tracing and launching, so it has to cost far less than either.

import { lengthOf, memberOf, originalOf, sourceOf } from '../trace/inspect.js';
import { memberName } from '../../transpiled/tree.js';
import { contains, isFunction } from './names.js';

/** @typedef {import('./candidates.js').Candidate} Candidate */
/** @typedef {import('./names.js').Tree} Tree */
/** @typedef {(values: unknown[]) => any} Guess gives undefined or NaN where it cannot tell */

const TYPICAL_ITERATIONS = 32;
const CALL_COST = 24;
const OPERATION = /^(Binary|Logical|Unary|Update|Assignment|Member|Conditional)Expression$/;
const CHEAP_CALLS = /^(abs|min|max|floor|ceil|trunc|round|sqrt|fround|imul|sign)$/;
const DEEPEST_GUESS = 8;

/** @type {Record<string, ((a: number, b: number) => number) | undefined>} */
const ARITHMETIC = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '>>': (a, b) => a / 2 ** b,
};

/** @param {unknown} value */
const numberIn = (value) => (typeof value === 'number' ? value : NaN);
/** @param {unknown} value */
const sizeOf = (value) => numberIn(lengthOf(value) ?? memberOf(value, 'length'));

/** @param {unknown} value */
const hasLoop = (value) =>
  typeof value === 'function' &&
  /\b(for|while)\b|\.(reduce|forEach)\b/.test(sourceOf(originalOf(value)));

/**
 * @param {Candidate} root
 * @returns {(values: unknown[]) => number}
 */
export function effortOf(root) {
  const { names, operands, captures } = root;

  /** @type {(node: Tree, depth?: number) => Guess} */
  function guess(node, depth = DEEPEST_GUESS) {
    const binding = names.bindings.get(node);
    const captured = captures.findIndex((capture) => capture.binding === binding && capture.isRead);
    const at = captured < 0 ? operands.indexOf(node) : operands.length + captured;
    if (at >= 0) return (values) => values[at];
    if (node?.type === 'Literal') return () => node.value;
    if (!node || depth === 0) return () => undefined;
    if (binding?.kind === 'const') return guess(binding.declaration.init, depth - 1);
    const key = memberName(node);
    if (key) {
      const owner = guess(node.object, depth - 1);
      return (values) => (key === 'length' ? sizeOf(owner(values)) : memberOf(owner(values), key));
    }
    const apply = node.type === 'BinaryExpression' && ARITHMETIC[node.operator];
    if (!apply) return () => undefined;
    const [left, right] = [guess(node.left, depth - 1), guess(node.right, depth - 1)];
    return (values) => apply(numberIn(left(values)), numberIn(right(values)));
  }

  /** @type {(candidate: Candidate) => Guess} */
  function iterations({ node, method }) {
    if (method || node.right) {
      const list = guess(
        method === 'from' ? node.arguments[0] : (node.right ?? node.callee.object),
      );
      return (values) => sizeOf(list(values));
    }
    const { init, test, update } = node;
    if (!/^[<>]=?$/.test(test?.operator)) return () => undefined;
    const first = guess(init?.declarations?.[0].init ?? init?.right ?? test.left);
    const limit = guess(test.right);
    const step = /^[+-]=$/.test(update?.operator) ? guess(update.right) : () => 1;
    return (values) => {
      const distance = numberIn(limit(values)) - (numberIn(first(values)) || 0);
      return Math.abs(distance / (numberIn(step(values)) || 1));
    };
  }

  /** @type {(candidate: Candidate) => (values: unknown[]) => number} */
  function effort(candidate) {
    const { inner, callback, node } = candidate;
    const direct = inner.filter((one) => !inner.some((other) => other.inner.includes(one)));
    let own = callback && !isFunction(callback) ? CALL_COST : 1;
    const callees = callback && !isFunction(callback) ? [guess(callback)] : [];
    for (const part of names.within(callback ?? node)) {
      if (direct.some((one) => contains(one.node, part))) continue;
      if (part.callee?.type === 'Identifier') callees.push(guess(part.callee));
      if (CHEAP_CALLS.test(memberName(part.callee) ?? '') || part.right?.raw === '2') own++;
      else if (part.type === 'CallExpression' || part.operator === '**') own += CALL_COST;
      else if (OPERATION.test(part.type)) own++;
    }
    const [count, parts] = [iterations(candidate), direct.map(effort)];
    return (values) => {
      let each = own;
      for (const part of parts) each += part(values);
      for (const callee of callees)
        if (hasLoop(callee(values))) each += TYPICAL_ITERATIONS * CALL_COST;
      const known = count(values);
      if (known >= 0) return known * each;
      const sizes = candidate === root ? values.map((value) => lengthOf(value) ?? 0) : [];
      return Math.max(TYPICAL_ITERATIONS, ...sizes) * each;
    };
  }
  return effort(root);
}
