// Every call is inlined.

import { Node } from '../graph/node.js';
import { checkLimit } from '../limits.js';
import { unlessAbsent } from './absence.js';
import { elementsOf, isArray, makeArray, readElement } from './arrays.js';
import { callBuiltin } from './builtins.js';
import { evaluate, evaluateList, unsupported } from './expressions.js';
import { callHelper } from './helpers.js';
import { rowLength } from './inputs.js';
import { callArrayMethod } from './methods.js';
import { bind, declare, isForeign, keyOf, member } from './references.js';
import { Scope, survey } from './scope.js';
import { runBody } from './statements.js';
import { Builtin, Closure, View, isGiven } from './values.js';

/** @typedef {import('./tracer.js').Tracer} Tracer */
/** @typedef {import('./values.js').Site} Site */
/** @typedef {import('./values.js').Value} Value */

export const LONGEST_CELL = 4;

/**
 * @param {Tracer} t
 * @param {import('acorn').CallExpression | import('acorn').NewExpression} node
 * @returns {Value}
 */
export function evaluateCall(t, node) {
  const { callee } = node;
  const helped = node.type === 'CallExpression' && callHelper(t, node);
  if (helped) return helped.value;
  const isMethod = callee.type === 'MemberExpression' && !isForeign(t, callee.object);
  if (!isMethod || node.type === 'NewExpression' || node.optional) {
    const value = evaluate(t, callee);
    return unlessAbsent(t, node, value, () =>
      call(t, value, evaluateList(t, node.arguments), node),
    );
  }
  const owner = evaluate(t, callee.object);
  return unlessAbsent(t, node, owner, () => callMethod(t, owner, callee, node));
}

/**
 * @param {Tracer} t
 * @param {Value} owner
 * @param {import('acorn').MemberExpression} callee
 * @param {import('acorn').CallExpression} node
 */
function callMethod(t, owner, callee, node) {
  const key = keyOf(t, callee.property, callee.computed);
  const args = evaluateList(t, node.arguments);
  if (typeof key === 'string' && isArray(owner)) {
    if (isGiven(owner) && 'callMethod' in owner) return owner.callMethod(key, args, node);
    return callArrayMethod(t, owner, key, args, node);
  }
  if (owner instanceof Closure || owner instanceof Builtin) {
    if (key === 'call') return call(t, owner, args.slice(1), node, args[0]);
    if (key === 'apply') return call(t, owner, elementsOf(t, args[1], node), node, args[0]);
  }
  return call(t, member(t, owner, key, callee.object), args, node, owner);
}

/**
 * @param {Tracer} t
 * @param {Value} callee
 * @param {Value[]} args
 * @param {import('acorn').CallExpression | import('acorn').NewExpression} site
 * @param {Value} [owner] whose method it is called as
 */
export function call(t, callee, args, site, owner) {
  if (callee instanceof Builtin) return callBuiltin(t, callee, args, site, owner);
  if (!(callee instanceof Closure)) throw t.misuse(callee, site.callee, 'a function');
  if (site.type === 'NewExpression') throw unsupported(t, site);
  /** @type {import('./tracer.js').Frame | undefined} */
  let frame = t.frame;
  for (; frame; frame = frame.caller) {
    if (frame.call === site && frame.closure.node === callee.node) {
      const advice = 'Write a loop instead, with a local array if it needs a stack.';
      throw t.error('UNSUPPORTED', site, 'A kernel cannot use recursion', advice);
    }
  }

  const { added } = callee;
  /** @type {(value: Value, type: string | undefined) => Value} */
  const typed = (value, type) =>
    type === 'Integer' && value instanceof Node ? t.graph.op('trunc', value) : value;
  const passed = args.map((arg, i) => typed(arg, added?.argumentTypes?.[i]));
  const result = typed(
    inline(t, callee, () => passed, site, undefined, owner),
    added?.returnType,
  );
  for (const mapped of t.mapped) {
    if (mapped.added.name !== added?.name) continue;
    const elements = cellOf(t, result, site);
    t.state.write(mapped.slot, elements.length === 1 ? elements[0] : makeArray(t, elements, site));
  }
  return result;
}

/** @type {(t: Tracer, value: Value, site: Site) => number | undefined} */
const fixedLength = (t, value, site) =>
  isArray(value) ? elementsOf(t, value, site).length : undefined;

/**
 * The numbers that a value puts in a cell of an output.
 * @param {Tracer} t
 * @param {Value} value
 * @param {Site} site
 */
export function cellOf(t, value, site) {
  const length =
    value instanceof View ? rowLength(t, value, LONGEST_CELL) : fixedLength(t, value, site);
  if (length === undefined) return [t.number(value, site)];
  if (length < 1 || length > LONGEST_CELL) {
    const advice = 'A cell holds a number, or an array of 2 to 4. Add an axis to the output.';
    throw t.error('TYPE', site, `A cell cannot hold ${length} values`, advice);
  }
  return Array.from({ length }, (_, i) =>
    t.number(readElement(t, value, t.graph.constant(i), site), site),
  );
}

/**
 * @param {Tracer} t
 * @param {Closure} closure
 * @param {() => Value[]} getArguments called once errors can point into the function
 * @param {Site} [site] of the call
 * @param {(value: Value, site: Site) => Value} [finish] sees each value that it returns
 * @param {Value} [self] whose method it is called as
 * @returns {Value}
 */
export function inline(t, closure, getArguments, site, finish, self) {
  const { state } = t;
  const { node } = closure;
  const caller = t.frame;
  checkLimit('inlined', (t.hints.inlined += node.end - node.start));
  const result = state.slot(node, undefined);
  t.frame = { closure, call: site, caller, result, targets: [], finish };
  if (node.async || node.generator) {
    throw t.error(
      'UNSUPPORTED',
      node,
      'A kernel cannot be or call an async function or a generator',
    );
  }
  const args = getArguments();
  t.within(new Scope(closure.scope), () => {
    if (node.type !== 'ArrowFunctionExpression' || !closure.scope) {
      Object.assign(t.scope, { args, self });
    }
    node.params.forEach((parameter, i) => {
      if (parameter.type !== 'RestElement') bind(t, parameter, args[i], 'let');
      else bind(t, parameter.argument, makeArray(t, args.slice(i), parameter), 'let');
    });
    for (const [name, identifier] of survey(node).hoisted) {
      if (!t.scope.slots.has(name)) declare(t, identifier, undefined);
    }
    state.nested(() => runBody(t, node.body));
  });
  t.frame = caller;
  result.died = state.clock;
  return state.read(result);
}
