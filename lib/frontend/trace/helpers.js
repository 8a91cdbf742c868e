// Calls of the helpers that transpilers add, which lie outside the kernel. A call is taken for one
// only on good evidence: any other outside function stays an error.

import { namesReadBefore } from '../transpiled/excluded.js';
import { helperOf, isMangled, isMinified } from '../transpiled/names.js';
import { elementsOf, makeArray } from './arrays.js';
import { power } from './builtins.js';
import { call as callValue } from './calls.js';
import { evaluate, evaluateList } from './expressions.js';
import { Members, evaluateSpread } from './objects.js';
import { isForeign } from './references.js';
import { Closure, Conflict } from './values.js';

/** @typedef {import('acorn').AnyNode} AnyNode */
/** @typedef {import('acorn').CallExpression} Call */
/** @typedef {import('../transpiled/names.js').Helper} Helper */
/** @typedef {import('./tracer.js').Tracer} Tracer */
/** @typedef {import('./values.js').Value} Value */
/** @typedef {(t: Tracer, call: Call) => Value} Meaning */

/** @type {Meaning} */
const first = (t, call) => evaluateList(t, call.arguments)[0];

/**
 * A new array of the elements of the first few arguments.
 * @type {(count: number) => Meaning}
 */
const joining = (count) => (t, call) => {
  const lists = evaluateList(t, call.arguments).slice(0, count);
  return makeArray(
    t,
    lists.flatMap((list, i) => elementsOf(t, list, call.arguments[i] ?? call)),
    call,
  );
};

/** @type {Partial<Record<Helper, { least: number, most: number, meaning: Meaning }>>} */
const MEANINGS = {
  name: { least: 2, most: 2, meaning: (t, call) => evaluate(t, call.arguments[0]) },
  pow: { least: 2, most: 2, meaning: pow },
  assign: { least: 1, most: Infinity, meaning: assign },
  rest: { least: 2, most: 2, meaning: rest },
  list: { least: 1, most: 1, meaning: joining(1) },
  lists: { least: 0, most: Infinity, meaning: joining(Infinity) },
  append: { least: 2, most: 3, meaning: joining(2) },
  // With a count, the array is only about to be indexed.
  read: {
    least: 1,
    most: 2,
    meaning: (t, call) => (call.arguments[1] ? first : joining(1))(t, call),
  },
  apply: { least: 3, most: 3, meaning: apply },
  same: { least: 1, most: 2, meaning: first },
};

/**
 * The helper that a node calls, unless the kernel has something of its own by that name.
 * @param {Tracer} t
 * @param {AnyNode} node
 */
function helperCalled(t, node) {
  const found = node.type === 'CallExpression' ? helperOf(node.callee) : undefined;
  if (!found) return undefined;
  const [name, member] = found.names;
  return isForeign(t, { ...node, type: 'Identifier', name }) && !t.functions.has(member)
    ? found.helper
    : undefined;
}

/**
 * @param {Tracer} t
 * @param {Call} call
 * @returns {{ value: Value } | undefined} none if it calls no helper
 */
export function callHelper(t, call) {
  const helper = helperCalled(t, call);
  const known = helper && MEANINGS[helper];
  const count = call.arguments.length;
  if (known && count >= known.least && count <= known.most)
    return { value: known.meaning(t, call) };
  return namedByMinifier(t, call);
}

/**
 * esbuild's `__name(fn, "name")`, once the helper has itself been renamed.
 * @param {Tracer} t
 * @param {Call} call
 */
function namedByMinifier(t, call) {
  const { callee } = call;
  const [fn, name, more] = call.arguments;
  const isShaped = name?.type === 'Literal' && typeof name.value === 'string' && !more;
  if (!isShaped || callee.type !== 'Identifier' || !isMangled(callee.name)) return undefined;
  if (!isForeign(t, callee) || !/Function|Identifier/.test(fn.type)) return undefined;
  const value = evaluate(t, fn);
  if (!(value instanceof Closure) || value.added) return undefined;
  const { source, offset } = t.frame.closure.parsed;
  const before = source.slice(0, call.start - offset).trimEnd();
  const isByTool =
    name.start === fn.end + 1 ||
    before.endsWith('@__PURE__ */') ||
    (value.node.type === 'FunctionDeclaration' && before.length === value.node.end - offset);
  return isByTool ? { value } : undefined;
}

/** @type {Meaning} */
function pow(t, call) {
  const [base, exponent] = evaluateList(t, call.arguments);
  return power(t, t.number(base, call.arguments[0]), t.number(exponent, call.arguments[1]));
}

/** @type {Meaning} */
function apply(t, call) {
  const [callee, owner, list] = evaluateList(t, call.arguments);
  return callValue(t, callee, elementsOf(t, list, call.arguments[2]), call, owner);
}

/**
 * What an expression asks the type of, through a helper or not.
 * @param {Tracer} t
 * @param {AnyNode} node
 * @returns {AnyNode | undefined}
 */
export function subjectOfTypeof(t, node) {
  if (node.type === 'UnaryExpression')
    return node.operator === 'typeof' ? node.argument : undefined;
  // SWC guards its helper against a name that is not declared.
  const isGuarded =
    node.type === 'ConditionalExpression' && Object(node.consequent).value === 'undefined';
  const asked = isGuarded ? node.alternate : node;
  const isHelper = asked.type === 'CallExpression' && helperCalled(t, asked) === 'typeof';
  return isHelper ? asked.arguments[0] : undefined;
}

/**
 * Whether nothing else can hold the object that an expression gives.
 * @param {Tracer} t
 * @param {AnyNode} node
 * @returns {boolean}
 */
function isNew(t, node) {
  if (node.type !== 'CallExpression') return node.type === 'ObjectExpression';
  const helper = helperCalled(t, node);
  return helper === 'rest' || (helper === 'assign' && isNew(t, node.arguments[0]));
}

/** @type {Meaning} */
function assign(t, call) {
  const [target] = call.arguments;
  const operands = call.arguments.map((node) => {
    const value = evaluateSpread(t, node);
    return { node, value, endWait: t.state.wait(value) };
  });
  const members = new Members(t);
  for (const { node, value, endWait } of operands) {
    endWait();
    members.spread(value, node);
  }
  return isNew(t, target) ? members.make(call) : members.writeTo(operands[0].value, target);
}

/** @type {Meaning} */
function rest(t, call) {
  const [source, list] = call.arguments;
  const members = new Members(t);
  if (list.type === 'ArrayExpression' && list.elements.every((key) => key?.type === 'Literal')) {
    const excluded = list.elements.map((key) => String(Object(key).value));
    return members.spread(evaluate(t, source), source, excluded).make(call);
  }
  const { parsed } = t.frame.closure;
  const advice = 'Name the members that you want, or build for ES2018 or later.';
  const doubtful =
    isForeign(t, list) && !isMinified(parsed) ? namesReadBefore(parsed.node, call) : [];
  if (doubtful.length === 0) {
    throw t.error('UNSUPPORTED', list, 'A kernel cannot see which members this leaves out', advice);
  }
  members.spread(evaluate(t, source), source);
  for (const key of doubtful.filter((name) => members.values.has(name))) {
    members.set(key, new Conflict({ problem: 'may have been left out of an object rest', advice }));
  }
  return members.make(call);
}
