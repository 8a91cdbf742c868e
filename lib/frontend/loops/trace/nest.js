// A candidate as a graph: one loop, which still runs in order, and the values that it leaves.

import { analyse } from '../../graph/analyse.js';
import { Loop, Node, resolve } from '../../graph/node.js';
import { checkSharing } from '../../trace/arrays.js';
import { closureOf } from '../../trace/expressions.js';
import { isBoolean } from '../../trace/marks.js';
import { callBackForEach, fold } from '../../trace/methods.js';
import { run } from '../../trace/statements.js';
import { trace } from '../../trace/tracer.js';
import { Closure } from '../../trace/values.js';
import { Given } from './given.js';
import { NestTracer } from './tracer.js';

/** @typedef {import('../../trace/values.js').Value} Value */
/** @typedef {import('./reads.js').Read} Read */

/**
 * A number that the nest leaves behind: in an offered variable, in a member, as the count of what
 * it has pushed, or at position 0 as the value of a call.
 * @typedef {{ target: number | Read, label: string, node: Node }} Outcome
 */

/**
 * @typedef {object} Trace
 * @property {import('../../graph/graph.js').Graph} graph
 * @property {Loop} loop
 * @property {Outcome[]} outcomes
 * @property {import('../../graph/node.js').InputArray[]} written
 * @property {(array: import('../../graph/node.js').InputArray) => boolean} isShared with other threads
 * @property {Map<Node, string>} names of the variables that loops carry
 * @property {import('../../types.js').Signature} signature
 */

const LONGEST_SEARCH = 16;

/**
 * @param {import('./tracer.js').Subject} subject
 * @param {{ double: boolean, reproducible: boolean }} arithmetic
 * @returns {Trace}
 */
export function traceNest(subject, arithmetic) {
  const signature = { args: [], dimensions: 3, checkBounds: true, scatter: true, ...arithmetic };
  const dialect = {
    longestSearch: LONGEST_SEARCH,
    doubleTables: arithmetic.double,
    ask: () => undefined,
  };
  const traced = trace(
    signature,
    dialect,
    (t) => traceOnce(/** @type {NestTracer} */ (t)),
    (...rest) => new NestTracer(subject, ...rest),
  );
  analyse(traced.graph, signature);
  for (const outcome of traced.outcomes) outcome.node = resolve(outcome.node);
  const { all } = subject.reads;
  return { ...traced, signature, isShared: ({ source }) => all[Object(source).index].isShared };
}

/** @param {NestTracer} t */
function traceOnce(t) {
  const { graph, state, subject } = t;
  const { parsed, node, whole, method, operands, captures } = subject.candidate;
  const closure = new Closure(parsed.node, parsed);
  const result = state.slot(node, undefined);
  t.frame = { closure, call: undefined, caller: undefined, result, targets: [] };

  /** @type {Outcome[]} */
  const outcomes = [];
  /** @type {(target: Outcome['target'], label: string, value: Value) => void} */
  const leave = (target, label, value) => {
    const isPlain =
      value instanceof Node &&
      !t.presence.has(value) &&
      (value.bool || isBoolean(t, value) === graph.false);
    if (!isPlain) throw t.obstacle(`what it leaves in ${label} is not always a number`, node);
    outcomes.push({ target, label, node: value });
  };
  if (method === 'reduce') leave(0, 'the result', traceCall(t));
  else if (method) traceCall(t);
  else run(t, whole);
  checkSharing(t);
  for (const [at, slot] of t.variables) {
    const { binding, isResult } = captures[at - operands.length];
    if (isResult && subject.assigned.has(at)) leave(at, binding.name, slot.value);
  }
  for (const [read, slot] of t.members) if (read.isWritten) leave(read, read.label, slot.value);

  for (const [read, slot] of t.pushes) {
    const others = [...Object(read.parent).children.values()].filter(
      (other) => other !== read && other.key !== 'push',
    );
    if (others.length > 0) throw t.obstacle(`it uses ${read.label} while it pushes to it`, node);
    leave(read, `length of ${read.label}`, slot.value);
  }

  const loop = graph.root.nodes.findLast((inner) => inner instanceof Loop);
  if (!loop) throw t.obstacle('it does not repeat', node);
  return { graph, loop, outcomes, written: t.written, names: state.names };
}

/**
 * After the captures, such a call is offered the array for its results, or the first value of a
 * `reduce` that has none.
 * @param {NestTracer} t
 */
function traceCall(t) {
  const { node, method, operands, captures, callback } = t.subject.candidate;
  /** @param {any} operand */
  const offered = (operand) =>
    operands.includes(operand)
      ? t.offered(operands.indexOf(operand), t.text(operand), operand)
      : closureOf(t, operand);
  const extra = () => t.offered(operands.length + captures.length, 'the result', node);
  const source = method === 'from' ? node.arguments[0] : node.callee.object;
  const [list, callee] = [offered(source), offered(callback)];
  if (!(list instanceof Given)) throw t.misuse(list, source, 'an array');
  if (method !== 'from') list.expectOwn(/** @type {string} */ (method), node);
  else if (list.isArray) list.iterate(source);

  if (method === 'reduce') {
    const [, first] = node.arguments;
    return fold(t, list, callee, node, first ? offered(first) : extra(), first ? 0 : 1);
  }
  if (method === 'forEach') return callBackForEach(t, list, callee, node);
  const results = /** @type {Given} */ (extra());
  /** @type {(value: Value, index: Node) => void} */
  const keep = (value, index) => results.set(index, value, node);
  if (method === 'map') return callBackForEach(t, list, callee, node, keep);
  /** @param {Node} index */
  const argumentsFor = (index) => [list.isArray ? list.get(index, source) : undefined, index];
  return callBackForEach(t, results, callee, node, keep, argumentsFor);
}
