// istanbul, which nyc, Jest and Vitest use, counts every statement, function and branch that runs.
// A kernel cannot reach those counters, and nothing that it computes depends on them.

import { boundBy } from '../trace/scope.js';
import { isMangled } from './names.js';
import { NOTHING, become, memberName, nodesIn } from './tree.js';

/** @typedef {import('./tree.js').Tree} Tree */

export const HAS_COUNTERS = /\.s\[[^\]]+\]\+\+/;

/** @param {Tree} fn */
export function removeCounters(fn) {
  const nodes = nodesIn(fn);
  const declared = new Set(
    nodes
      .flatMap(({ id, params = [] }) => [id, ...params].flatMap(boundBy))
      .map(({ name }) => name),
  );

  /**
   * `cov_1x9k()` now, `cov_1x9k` and `__cov_1x9k` in earlier releases.
   * @param {Tree | undefined} node
   */
  const isTally = (node) => {
    const isCall = node?.type === 'CallExpression' && node.arguments.length === 0;
    const { name } = (isCall ? node.callee : node) ?? {};
    if (!name || declared.has(name)) return false;
    return /^(__)?cov_[\w$]+$/.test(name) || (isCall && isMangled(name));
  };

  /**
   * `tally.s[1]++`, `tally.f[1]++` or `tally.b[1][0]++`.
   * @param {Tree} node
   */
  const isCounter = ({ operator, argument }) => {
    if (operator !== '++' || argument.property?.type !== 'Literal') return false;
    const table =
      argument.object.property?.type === 'Literal' ? argument.object.object : argument.object;
    return /^[sfb]$/.test(memberName(table) ?? '') && isTally(table.object);
  };

  /**
   * Blanks the counters in an expression whose value is not used.
   * @param {Tree} node
   * @returns {boolean} whether it was nothing else
   */
  const blank = (node) => {
    if (isCounter(node)) {
      become(node, NOTHING);
      return true;
    }
    if (node.type === 'SequenceExpression') return node.expressions.map(blank).every(Boolean);
    if (node.type === 'LogicalExpression') blank(node.right);
    if (node.type === 'ConditionalExpression') [node.consequent, node.alternate].forEach(blank);
    return false;
  };

  // Children first, so that each sees the others as they were written.
  for (const node of nodes.reverse()) {
    if (node.type === 'SequenceExpression') {
      const last = node.expressions.pop();
      const effects = node.expressions.filter((/** @type {Tree} */ part) => !blank(part));
      // `reportLogic` keeps each operand of `&&` and `||` in the tally, to look at it.
      const isLogged = /^cov_.*_temp$/.test(memberName(last) ?? '') && isTally(last.object);
      if (isLogged && effects[0]?.operator === '=') become(node, effects[0].right);
      else if (effects.length === 0) become(node, last);
      else node.expressions = [...effects, last];
    } else if (node.type === 'ExpressionStatement' && blank(node.expression)) {
      become(node, { type: 'EmptyStatement' });
    } else if (node.operator === 'void') {
      blank(node.argument);
    } else if (node.type === 'ForStatement') {
      for (const part of [node.init, node.update]) if (part) blank(part);
    } else if (node.type === 'BlockStatement') {
      node.body = node.body.filter((/** @type {Tree} */ { type }) => type !== 'EmptyStatement');
    }
  }
}
