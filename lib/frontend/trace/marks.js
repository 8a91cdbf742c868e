// Underneath, `null` is as absent as `undefined`, and a boolean that has met a number is 1 or 0. In
// a kernel that both makes such a value and could tell, a mark says which it is. Other kernels do
// not pay for that.

import { Node } from '../graph/node.js';
import { Nothing, Snapshot } from './values.js';

/** @typedef {import('./tracer.js').Tracer} Tracer */
/** @typedef {import('./values.js').Value} Value */
/** @typedef {typeof MARKS[number]} Mark 'boolean' says nothing where the value is absent */

/** In the order of their flags in a local array, after the one for presence. */
export const MARKS = /** @type {const} */ (['null', 'boolean']);

/** Where a boolean may have become a number, by meeting one or by being kept in an array. */
const MERGES = new Set(['select', 'phi', 'carried', 'result', 'local_load', 'load']);

/**
 * Where a value has a mark, as far as marks are kept.
 * @param {Tracer} t
 * @param {Mark} mark
 * @param {Value | Snapshot} value
 * @returns {Node}
 */
export function markOf({ graph, marks }, mark, value) {
  if (value instanceof Nothing) return mark === 'null' ? value.isNull : graph.false;
  if (mark === 'boolean' && value instanceof Node && value.bool) return graph.true;
  return marks[mark].get(value instanceof Snapshot ? value.of : value) ?? graph.false;
}

/**
 * `null` where a condition holds, and otherwise `undefined`.
 * @param {Tracer} t
 * @param {Node} condition
 */
export const nullIf = (t, condition) =>
  condition !== t.graph.false && t.hints.note('null', 'arises')
    ? new Nothing(condition)
    : undefined;

/**
 * The kernel's own test for `null`.
 * @param {Tracer} t
 * @param {Value} value
 */
export function isNull(t, value) {
  t.hints.note('null', 'tested');
  // So what is neither `null` nor `undefined` is known not to be `Nothing`.
  return t.state.decided(markOf(t, 'null', value));
}

/**
 * The kernel's own test of whether a value that is there is a boolean.
 * @param {Tracer} t
 * @param {Node} value
 */
export function isBoolean(t, value) {
  if (!value.bool && (MERGES.has(value.op) || t.presence.has(value))) {
    t.hints.note('boolean', 'tested');
  }
  return markOf(t, 'boolean', value);
}

/**
 * Whether more is known of a value than its number, which an operation must then leave behind.
 * @param {Tracer} t
 * @param {Node} value
 */
export const isAnnotated = (t, value) => t.presence.has(value) || t.marks.boolean.has(value);
