// A value that is `undefined` or `null` on some path is zeros there. In a kernel that asks whether a
// value is there, it also has a condition that says so. Other kernels do not pay for that.

import { Carried, Node } from '../graph/node.js';
import { isNull } from './marks.js';
import { Snapshot, Tuple, isEmpty } from './values.js';

/** @typedef {import('./tracer.js').Tracer} Tracer */
/** @typedef {import('./values.js').Site} Site */
/** @typedef {import('./values.js').Value} Value */
/** @typedef {[Map<Value, Node>, Node]} Note a value's presence or a mark, and where that is kept */

/**
 * Whether a value is there. Until absence is tracked, false means only that it may not be.
 * @param {Tracer} t
 * @param {Value | Snapshot} value
 */
export function presenceOf({ graph, presence }, value) {
  if (isEmpty(value)) return graph.false;
  return presence.get(value instanceof Snapshot ? value.of : value) ?? graph.true;
}

/**
 * The same value, with these notes and no others.
 * @template {NonNullable<Value>} Noted
 * @param {Tracer} t
 * @param {Noted} value just made by a merge or a read
 * @param {Note[]} notes
 * @returns {Noted}
 */
export function annotate(t, value, notes) {
  const { graph } = t;
  if (notes.every(([kept, note]) => kept.get(value) === note)) return value;
  // A merge may give back one of its operands, which others still hold.
  /** @type {NonNullable<Value>} */
  let own = value;
  if (value instanceof Node) {
    const isNew =
      value instanceof Carried &&
      value.loop.carried.at(-1 - notes.length) === value &&
      notes.every(([kept, note]) => note instanceof Carried && !kept.has(value));
    if (!isNew) own = value.bool ? copyOf(t, value) : graph.append(new Node('number', [value]));
  } else if (!(value instanceof Tuple)) {
    own = Object.create(value);
  }
  for (const [kept, note] of notes) kept.set(own, note);
  return /** @type {Noted} */ (own);
}

/**
 * A boolean without its notes.
 * @param {Tracer} t
 * @param {Node} value
 */
export const copyOf = ({ graph }, value) =>
  graph.append(new Node('both', [value, graph.true], 0, true));

/**
 * A value that is there only on a condition.
 * @template {NonNullable<Value>} Read
 * @param {Tracer} t
 * @param {Read} value just read from an array
 * @param {() => Node} present
 * @param {Note[]} [marks]
 * @returns {Read}
 */
export function thereIf(t, value, present, marks = []) {
  if (t.hints.absence.size) {
    const condition = present();
    return annotate(
      t,
      value,
      condition === t.graph.true ? marks : [[t.presence, condition], ...marks],
    );
  }
  const marked = annotate(t, value, marks);
  t.presence.set(marked, t.graph.false);
  return marked;
}

/**
 * The kernel's own test of whether a value is there.
 * @param {Tracer} t
 * @param {Value} value
 * @param {Site} site
 */
export function isPresent(t, value, site) {
  if (value !== undefined) t.hints.needAbsence('tested');
  t.checkKnown(value, site);
  return presenceOf(t, value);
}

/**
 * The kernel's own `!== undefined`, which `null` passes.
 * @param {Tracer} t
 * @param {Value} value
 * @param {Site} site
 */
export const isDefined = (t, value, site) =>
  t.graph.either(isPresent(t, value, site), isNull(t, value));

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
  return part ? t.state.branch(isPresent(t, start, link), follow) : follow();
}
