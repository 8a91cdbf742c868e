// For ES5, defaults and rest parameters become statements, most of which read `arguments`.

import { NOTHING, become, givenTo, isNamed, memberName, nodesIn, parentsIn } from './tree.js';

/** @typedef {import('./tree.js').Tree} Tree */

export const HAS_ARGUMENTS = /\barguments\b/;
export const HAS_DEFAULTS = /\barguments\b|void 0|undefined/;

/** @param {Tree | undefined} node */
const isCount = (node) => memberName(node) === 'length' && isNamed(node?.object, 'arguments');

/** @param {Tree} node */
const isUndefined = (node) => node.operator === 'void' || isNamed(node, 'undefined');

/**
 * The name in `name === void 0`.
 * @param {Tree | undefined} test
 * @returns {string | undefined}
 */
function testedForDefault(test) {
  if (test?.operator !== '===') return undefined;
  return (isUndefined(test.left) ? test.right : isUndefined(test.right) ? test.left : test).name;
}

/** @param {Tree} node */
const isPlainFunction = ({ type }) => type.startsWith('Function');

/**
 * Makes a loop that gathers `arguments` into a new array an assignment, as arrays cannot grow.
 * @param {Tree} fn
 */
export function restoreRest(fn) {
  for (const [loop, parent] of parentsIn(fn)) {
    if (loop.type !== 'ForStatement' || !loop.init?.declarations) continue;
    const { init, test, update, body, start, end } = loop;
    const copy = (body.body?.length === 1 ? body.body[0] : body).expression;
    const counter = update?.operator === '++' && update.argument.name;
    if (!counter || copy?.operator !== '=' || !copy.left.computed) continue;
    const { left, right } = copy;
    if (!right.computed || !isNamed(right.object, 'arguments') || !isNamed(right.property, counter))
      continue;

    const previous = parent.body?.[parent.body.indexOf?.(loop) - 1]?.declarations ?? [];
    /** @param {string} name */
    const first = (name) =>
      [...previous, ...init.declarations].flatMap((node) => givenTo(node, name) ?? []).at(-1);
    const [array, skipped] = [first(left.object.name), first(counter)?.value];
    const { property: index } = left;
    const isNew = array?.elements?.length === 0 || isNamed(array?.callee, 'Array');
    const isInOrder =
      index.operator === '-'
        ? isNamed(index.left, counter) && index.right.value === skipped
        : isNamed(index, counter) && skipped === 0;
    const runsToEnd =
      test?.operator === '<' &&
      isNamed(test.left, counter) &&
      (isCount(test.right) || isCount(first(test.right.name)));
    // It skips the named parameters, which cannot outnumber the characters before it.
    const isSane = Number.isInteger(skipped) && skipped < start;
    if (!isNew || !isInOrder || !runsToEnd || !isSane) continue;

    const rest = { type: 'RestElement', start, end, argument: left.object };
    const pattern = {
      type: 'ArrayPattern',
      start,
      end,
      elements: [...Array(skipped).fill(null), rest],
    };
    const expression = { ...copy, left: pattern, right: right.object };
    const counting = { ...loop, body: { type: 'EmptyStatement', start, end } };
    become(loop, {
      type: 'BlockStatement',
      body: [counting, { type: 'ExpressionStatement', start, end, expression }],
    });
  }
}

/**
 * Makes `_a = o.z, z = _a === void 0 ? 5 : _a` a pattern again, so that `o` may lack `z`.
 * @param {Tree} fn
 */
export function restoreMemberDefaults(fn) {
  for (const { declarations = [] } of nodesIn(fn)) {
    for (let i = 1; i < declarations.length; i++) {
      const [read, { init: choice }] = [declarations[i - 1], declarations[i]];
      const { id, init, start, end } = read;
      if (!memberName(init) || !isNamed(id, testedForDefault(choice?.test))) continue;
      const absent = {
        type: 'UnaryExpression',
        start,
        end,
        operator: 'void',
        argument: { ...NOTHING },
      };
      const value = { type: 'AssignmentPattern', start, end, left: id, right: absent };
      const property = {
        ...init,
        type: 'Property',
        object: null,
        property: null,
        key: init.property,
        value,
      };
      Object.assign(read, {
        id: { type: 'ObjectPattern', start, end, properties: [property] },
        init: init.object,
      });
    }
  }
}

/**
 * The parameters that a function has lost from its list, and reads as `arguments[n]`.
 * @param {Tree} fn
 * @returns {string[]} their names
 */
export function hiddenParameters(fn) {
  if (!isPlainFunction(fn)) return [];
  const parents = parentsIn(fn, (node) => !isPlainFunction(node));
  /** @type {Map<number, string>} */
  const names = new Map();
  for (let node of parents.keys()) {
    const position = isNamed(node.object, 'arguments') && node.property.value;
    if (!Number.isInteger(position) || names.has(position)) continue;
    while (node !== fn && node.type !== 'VariableDeclarator') node = parents.get(node) ?? fn;
    names.set(position, (node !== fn && node.id.name) || `arguments[${position}]`);
  }
  const hidden = [];
  for (let i = fn.params.length; names.has(i); i++) hidden.push(String(names.get(i)));
  return hidden;
}

/**
 * The parameters that a function gives a default with `if (name === void 0) name = ...`.
 * @param {Tree} fn
 * @returns {Set<string>}
 */
export function defaultedParameters(fn) {
  const names = new Set();
  for (const node of parentsIn(fn, (inner) => !isPlainFunction(inner)).keys()) {
    const [test, then] =
      node.operator === '&&' ? [node.left, node.right] : [node.test, node.consequent];
    const name = then?.type && testedForDefault(test);
    if (name && nodesIn(then).some((inner) => givenTo(inner, name))) names.add(name);
  }
  return names;
}
