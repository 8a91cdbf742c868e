// For ES5, `for...of` becomes a loop on an iterator, and a loop's body may become a function that
// says how it ended. Both are made what a kernel can run again.

import { helperOf, isMangled } from './names.js';
import { NOTHING, become, givenTo, isNamed, memberName, nodesIn, parentsIn } from './tree.js';

/** @typedef {import('./tree.js').Tree} Tree */

export const HAS_ITERATORS = /\.done\b/;
export const HAS_JUMPS = /return\s*["'](break|continue)|[?:]["'](break|continue)/;

/** No name in any source is this. */
const ITEM = '#item';
const JUMP = /^(break|continue)([-|][\w$]+)?$/;

/**
 * Gives a number for each of "break", "continue" and their labelled forms, where the body returns
 * them and where the loop looks at them.
 * @param {Tree} fn
 */
export function numberJumps(fn) {
  /** @type {string[]} */
  const seen = [];
  for (const [node, parent] of parentsIn(fn)) {
    if (node.type !== 'Literal' || typeof node.value !== 'string' || !JUMP.test(node.value))
      continue;
    if (!/^(Return|Conditional|SwitchCase|Binary)/.test(parent.type)) continue;
    const value = seen.indexOf(node.value) + 1 || seen.push(node.value);
    become(node, { type: 'Literal', value, raw: String(value) });
  }
}

/** @param {Tree} fn */
export function restoreForOf(fn) {
  const parents = parentsIn(fn);
  for (const loop of parents.keys()) {
    const protocol = loop.type === 'ForStatement' && protocolOf(loop);
    if (!protocol) continue;
    const { iterator, step } = protocol;
    /** @param {Tree} node */
    const up = (node) => /** @type {Tree} */ (parents.get(node));
    let labelled = loop;
    while (up(labelled).type === 'LabeledStatement') labelled = up(labelled);
    const guard = [up(up(labelled))].find((node) => closes(node, iterator));

    const [made] = nodesIn(up(guard ?? labelled))
      .flatMap((node) => (node.start < loop.test.start && givenTo(node, iterator)) || [])
      .map((value) => value.expressions?.at(-1) ?? value)
      .sort((a, b) => b.start - a.start);
    const array = made && iterated(made, guard !== undefined);
    if (!array) continue;

    become(made, array);
    const { init, body, start, end } = loop;
    /** @type {(type: string, members: object) => Tree} */
    const make = (type, members) => ({ type, start, end, ...members });
    /** @param {string} name */
    const named = (name) => make('Identifier', { name });
    /** @type {(name: string, init?: Tree) => Tree} */
    const declare = (name, init) =>
      make('VariableDeclaration', {
        kind: 'const',
        declarations: [make('VariableDeclarator', { id: named(name), init })],
      });
    const value = make('Property', { kind: 'init', key: named('value'), value: named(ITEM) });
    become(loop, {
      type: 'ForOfStatement',
      left: declare(ITEM),
      right: { ...named(iterator), start: array.start, end: array.end },
      body: make('BlockStatement', {
        body: [declare(step, make('ObjectExpression', { properties: [value] })), body],
      }),
    });
    if (guard) become(guard, guard.block);
    if (!init) continue;
    for (const node of nodesIn(init)) if (ownerOf(node) === iterator) become(node, NOTHING);
    const before = init.declarations ? init : make('ExpressionStatement', { expression: init });
    become(labelled, make('BlockStatement', { body: [before, { ...labelled }] }));
  }
}

/**
 * The `it` of `it.next()`, or of `it()`.
 * @param {Tree | undefined} call
 * @returns {string | undefined}
 */
function ownerOf(call) {
  if (call?.type !== 'CallExpression' || call.arguments.length > 0) return undefined;
  return (/^(next|[nsf])$/.test(memberName(call.callee) ?? '') ? call.callee.object : call.callee)
    .name;
}

/**
 * The names in `!step.done; step = it.next()`, `!(step = it.n()).done;` or
 * `!(ended = (step = it.next()).done); ended = true`.
 * @param {Tree} loop
 * @returns {{ iterator: string, step: string } | undefined}
 */
function protocolOf({ test, update }) {
  if (test?.operator !== '!') return undefined;
  const hasFlag = test.argument.operator === '=';
  const done = hasFlag ? test.argument.right : test.argument;
  if (memberName(done) !== 'done') return undefined;
  const isInTest = done.object.operator === '=';
  const advance = isInTest ? done.object : update;
  const [step, iterator] = [advance?.left?.name, ownerOf(advance?.right)];
  const fits = isInTest
    ? !update || (hasFlag && givenTo(update, test.argument.left.name))
    : isNamed(done.object, step);
  return fits && step && iterator ? { iterator, step } : undefined;
}

/**
 * Whether a statement is the `try` that closes an iterator, which for an array does nothing.
 * @param {Tree} node
 * @param {string} iterator
 */
function closes({ type, handler, finalizer }, iterator) {
  if (type !== 'TryStatement' || !handler || finalizer?.body.length !== 1) return false;
  const [only] = finalizer.body;
  if (only.type !== 'TryStatement') return ownerOf(only.expression) === iterator;
  return nodesIn(only).some(
    (node) => memberName(node) === 'return' && isNamed(node.object, iterator),
  );
}

/**
 * What an iterator was made from.
 * @param {Tree} made
 * @param {boolean} isClosed which tells a helper even once a minifier has renamed it
 * @returns {Tree | undefined}
 */
function iterated({ type, callee, arguments: args }, isClosed) {
  if (type !== 'CallExpression') return undefined;
  if (memberName(callee.property) === 'iterator' && isNamed(callee.property.object, 'Symbol')) {
    return callee.object;
  }
  const isRenamed = isClosed && callee.type === 'Identifier' && isMangled(callee.name);
  return isRenamed || helperOf(callee)?.helper === 'iterate' ? args[0] : undefined;
}
