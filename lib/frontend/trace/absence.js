// A value that is `undefined` or `null` on some path is zeros there. In a kernel that asks whether a
// value is there, it also has a condition that says so. Other kernels do not pay for that.

import { Carried, Node } from '../graph/node.js';
import { Snapshot, Tuple } from './values.js';

/** @typedef {import('./tracer.js').Tracer} Tracer */
/** @typedef {import('./values.js').Value} Value */

/**
 * Whether a value is there. Until absence is tracked, false means only that it may not be.
 * @param {Tracer} t
 * @param {Value | Snapshot} value
 */
export function presenceOf({ graph, presence }, value) {
  if (value === undefined) return graph.false;
  return presence.get(value instanceof Snapshot ? value.of : value) ?? graph.true;
}

/**
 * The same value, there only where `present` holds.
 * @param {Tracer} t
 * @param {NonNullable<Value>} value just made by a merge
 * @param {Node} present
 */
export function withPresence(t, value, present) {
  const { graph, presence } = t;
  if (presenceOf(t, value) === present) return value;
  // A merge may give back one of its operands, which others still hold.
  if (value instanceof Node) {
    const isNew =
      present instanceof Carried && present.loop.carried.at(-2) === value && !presence.has(value);
    if (!isNew)
      value = value.bool
        ? graph.op('both', value, graph.true)
        : graph.append(new Node('number', [value]));
  } else if (!(value instanceof Tuple)) {
    value = Object.create(value);
  }
  presence.set(value, present);
  return value;
}

/**
 * A value just read from an array, which is there only on a condition.
 * @template {NonNullable<Value>} Read
 * @param {Tracer} t
 * @param {Read} value
 * @param {() => Node} present
 * @returns {Read}
 */
export function thereIf(t, value, present) {
  if (t.hints.absence.size) return /** @type {Read} */ (withPresence(t, value, present()));
  t.presence.set(value, t.graph.false);
  return value;
}

/**
 * The kernel's own test of whether a value is there.
 * @param {Tracer} t
 * @param {Value} value
 */
export function isPresent(t, value) {
  if (value !== undefined) t.hints.needAbsence('tested');
  return presenceOf(t, value);
}

/**
 * `value ?? otherwise()`.
 * @param {Tracer} t
 * @param {Value} value
 * @param {() => Value} otherwise
 */
export const orElse = (t, value, otherwise) =>
  t.state.branch(isPresent(t, value), () => value, otherwise);

/**
 * Follows a link of a chain such as `a?.b.c()`, unless what it starts from is absent.
 * @param {Tracer} t
 * @param {import('acorn').AnyNode} link
 * @param {Value} start
 * @param {() => Value} follow
 */
export function unlessAbsent(t, link, start, follow) {
  /** @type {{ optional?: boolean, object?: object, callee?: object } | undefined} */
  let part = /** @type {object} */ (link);
  while (part && !part.optional) part = part.object ?? part.callee;
  return part ? t.state.branch(isPresent(t, start), follow) : follow();
}
