// Stretches of a function in which only its loops look into arrays. From the start of one to its end,
// the arrays can stay on a device, as JavaScript would not see that its own are out of date.

import { isLoop } from './candidates.js';
import { FIXED_GLOBALS, contains } from './names.js';

/** @typedef {import('./candidates.js').Candidate} Candidate */
/** @typedef {import('./names.js').Names} Names */
/** @typedef {import('./names.js').Tree} Tree */

/**
 * Neighbouring statements of one block.
 * @typedef {object} Stretch
 * @property {number} start
 * @property {number} end
 * @property {string[]} variables from before it, which its scalar code uses. It is quiet only if they
 *   hold numbers and typed arrays, since an object could have a getter.
 * @property {Candidate[]} loud its loops that end it, if they run as JavaScript
 */

const QUIET = new RegExp(
  '^(Identifier|Literal|VariableDeclarat(ion|or)|(Block|Expression|If|For|While|DoWhile|Empty)Statement|' +
    '(Binary|Logical|Unary|Update|Assignment|Conditional|Sequence|Array)Expression)$',
);

/**
 * @param {Names} names
 * @param {Candidate[]} candidates
 * @returns {Stretch[]}
 */
export function findStretches(names, candidates) {
  const offered = candidates.filter(({ node, obstacle }) => isLoop(node) && !obstacle);

  /** @param {Tree} node @param {Tree} statement which holds it */
  function isQuiet(node, statement) {
    const parent = names.parent(node);
    switch (node.type) {
      case 'MemberExpression':
        return !node.computed && (node.property.name === 'length' || node.object.name === 'Math');
      case 'CallExpression':
        return node.callee.object?.name === 'Math';
      case 'ArrayPattern':
        return (parent.right ?? parent.init)?.type === 'ArrayExpression';
      case 'BreakStatement':
      case 'ContinueStatement':
        return (
          names.around(node).some((outer) => isLoop(outer) && contains(statement, outer)) &&
          !node.label
        );
      default:
        return QUIET.test(node.type) && node.operator !== 'in' && node.operator !== 'instanceof';
    }
  }

  /**
   * What a statement has apart from the loops that look into arrays, and those loops.
   * @param {Tree} statement
   */
  function split(statement) {
    let scalar = names.within(statement);
    const loud = [];
    // Inner loops first, so that one that only repeats them is quiet itself.
    for (const loop of offered.filter(({ whole }) => contains(statement, whole)).toReversed()) {
      const own = scalar.filter((node) => contains(loop.whole, node));
      if (own.every((node) => isQuiet(node, statement))) continue;
      scalar = scalar.filter((node) => !own.includes(node));
      loud.push(loop);
    }
    return { scalar, loud, isQuiet: scalar.every((node) => isQuiet(node, statement)) };
  }

  /** @type {Stretch[]} */
  const stretches = [];
  /** @param {{ statement: Tree, scalar: Tree[], loud: Candidate[] }[]} run of quiet statements */
  function add(run) {
    const first = run.findIndex(({ loud }) => loud.length > 0);
    if (first < 0) return;
    const parts = run.slice(first, run.findLastIndex(({ loud }) => loud.length > 0) + 1);
    const [{ statement, loud }] = parts;
    const range = { start: statement.start, end: parts.at(-1)?.statement.end };
    const isOneLaunch = parts.length === 1 && loud.some(({ whole }) => whole === statement);
    const bindings = parts
      .flatMap(({ scalar }) => scalar.flatMap((node) => names.bindings.get(node) ?? []))
      .filter(({ name, declaration, kind }) => {
        const isMadeWithin = kind !== 'var' && declaration && contains(range, declaration);
        return !isMadeWithin && !FIXED_GLOBALS.has(name);
      });
    const isEarly = bindings.some(
      ({ kind, declaration, scope }) =>
        (kind === 'let' || kind === 'const') &&
        (declaration.start > range.start || scope.type === 'SwitchStatement'),
    );
    if (isOneLaunch || isEarly) return;
    const variables = [...new Set(bindings.map(({ name }) => name))];
    stretches.push({ ...range, variables, loud: parts.flatMap((part) => part.loud) });
  }

  for (const block of names.nodes) {
    if (block.type !== 'BlockStatement' || names.functionAround(block) !== names.root) continue;
    // A `catch` could be reached from the middle of one.
    if (names.around(block).some(({ type }) => type === 'TryStatement')) continue;
    if (stretches.some((stretch) => contains(stretch, block))) continue;
    /** @type {Parameters<typeof add>[0]} */
    const run = [];
    for (const statement of block.body) {
      const part = { statement, ...split(statement) };
      if (part.isQuiet) run.push(part);
      else add(run.splice(0));
    }
    add(run);
  }
  return stretches;
}
