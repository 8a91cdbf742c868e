// Where two paths meet, their values become one.

import { Node } from '../graph/node.js';
import { annotate, presenceOf } from './absence.js';
import { readView } from './inputs.js';
import { MARKS, markOf, nullIf } from './marks.js';
import {
  Builtin,
  Closure,
  Conflict,
  Pointer,
  Snapshot,
  Tuple,
  View,
  isEmpty,
  isGiven,
} from './values.js';

/** @typedef {import('./tracer.js').Tracer} Tracer */
/** @typedef {import('./values.js').Frozen} Frozen */
/** @typedef {import('./values.js').Value} Value */
/** @typedef {(a: Node, b: Node, pool?: import('../graph/node.js').Pool, isNote?: boolean) => Node} Join */
/** @typedef {import('./state.js').Slot | undefined} InLoop the variable that a loop carries */

/** No index brings this base inside a pool. */
const NOWHERE = -(2 ** 30);

/**
 * @param {Tracer} t
 * @param {Value} value
 * @param {(slot: import('./state.js').Slot) => Value} [read]
 * @returns {Frozen}
 */
export function freeze(t, value, read = (slot) => t.state.read(slot)) {
  if (!(value instanceof Tuple)) return value;
  t.graph.spend(value.cells.length);
  const items = value.cells.map((cell) => freeze(t, read(cell), read));
  return new Snapshot(items, value.shape, value);
}

/**
 * Zeros in the shape of `value`.
 * @param {Tracer} t
 * @param {Frozen} value
 * @returns {Frozen}
 */
export function blank(t, value) {
  const { graph } = t;
  if (isEmpty(value)) return undefined;
  if (value instanceof Node) return graph.constant(value.bool ? false : 0);
  if (value instanceof Snapshot) {
    return new Snapshot(
      value.items.map((item) => blank(t, item)),
      value.shape,
    );
  }
  if (value instanceof Pointer) {
    return new Pointer(value.pool, graph.constant(NOWHERE), value.length, value.element);
  }
  if (value instanceof View) {
    const zeros = value.indices.map(() => graph.constant(0));
    return new View(value.arrays, graph.constant(-1), zeros);
  }
  if (isGiven(value)) return /** @type {Frozen} */ (value.blank());
  // What a closure has captured exists only on its own path.
  return value instanceof Closure && value.scope ? new Conflict() : value;
}

/**
 * The shape of a value from an earlier trace, whose families say nothing of this one.
 * @param {Tracer} t
 * @param {Frozen} value
 * @returns {Frozen}
 */
export function renew(t, value) {
  if (!(value instanceof Snapshot))
    return value instanceof View || isGiven(value) ? undefined : value;
  const items = value.items.map((item) => renew(t, item));
  return new Snapshot(items, { ...value.shape, family: t.family(value.shape.family.site) });
}

/**
 * Joins two values number by number. What has no value on one path is zero there.
 * @param {Tracer} t
 * @param {Frozen} a
 * @param {Frozen} b
 * @param {Join} join
 * @param {InLoop} [inLoop] the result must have just the shape of `a`, and share nothing with it
 * @returns {Value}
 */
export function merge(t, a, b, join, inLoop) {
  const { graph, hints } = t;
  const [first, second] = [presenceOf(t, a), presenceOf(t, b)];
  const merged = mergeValues(t, a, b, join, inLoop);
  if (!merged) return nullIf(t, join(markOf(t, 'null', a), markOf(t, 'null', b)));
  if (merged instanceof Conflict) {
    if (inLoop || [a, b].some((value) => value instanceof Conflict && value.isOpaque))
      return merged;
    merged.isOpaque = false;
  }
  // Once a loop has lost a value, loops carry the presence of everything.
  const isKept = first !== graph.true || (inLoop && hints.absence.has('lost'));
  const mayLack = isKept || second !== graph.true;
  /** @type {import('./absence.js').Note[]} */
  const notes = [];
  if (mayLack && hints.absence.size) {
    if (inLoop && !isKept) hints.needAbsence('lost');
    notes.push([t.presence, join(first, second, undefined, true)]);
  }
  for (const mark of MARKS) {
    if (mark === 'boolean' && !(merged instanceof Node && !merged.bool)) continue;
    const joined = mergeMarks(t, mark, a, b, join, inLoop);
    if (joined) notes.push([t.marks[mark], joined]);
  }
  const result = annotate(t, merged, notes);
  if (mayLack && !hints.absence.size) t.presence.set(result, graph.false);
  return result;
}

/**
 * @param {Tracer} t
 * @param {import('./marks.js').Mark} mark
 * @param {Frozen} a
 * @param {Frozen} b
 * @param {Join} join
 * @param {InLoop} inLoop
 * @returns {Node | undefined} none where the merged value needs no such mark
 */
function mergeMarks(t, mark, a, b, join, inLoop) {
  const { graph, hints } = t;
  const [first, second] = [markOf(t, mark, a), markOf(t, mark, b)];
  const carried = hints.carriedMarks[mark];
  const isKept = first !== graph.false || (inLoop && carried.has(inLoop.site));
  if ((!isKept && second === graph.false) || !hints.note(mark, 'arises')) return undefined;
  if (inLoop && !isKept) hints.need(carried, inLoop.site);
  return join(first, second, undefined, true);
}

/**
 * @param {Tracer} t
 * @param {Frozen} a
 * @param {Frozen} b
 * @param {Join} join
 * @param {InLoop} inLoop
 * @returns {Value}
 */
function mergeValues(t, a, b, join, inLoop) {
  // A loop must carry something, since a later iteration may have a value.
  if (isEmpty(a)) a = blank(t, b) ?? (inLoop && t.graph.constant(0));
  if (isEmpty(b)) b = blank(t, a);
  if (a instanceof Node && b instanceof Node) return join(a, b);
  if (a instanceof Snapshot && b instanceof Snapshot) return mergeTuples(t, a, b, join, inLoop);
  if (a instanceof View && b instanceof View) return mergeViews(t, a, b, join, inLoop);
  if (isGiven(a)) return (isGiven(b) && a.merge(b, join, inLoop)) || new Conflict();
  if (a instanceof Pointer && b instanceof Pointer) {
    if (a.length !== b.length || a.element !== b.element) return new Conflict();
    a.pool.join(b.pool);
    return new Pointer(a.pool, join(a.base, b.base, a.pool), a.length, a.element);
  }
  if (a instanceof Builtin && b instanceof Builtin && a.path === b.path) return a;
  if (a instanceof Closure && b instanceof Closure && a.node === b.node && a.scope === b.scope) {
    return a;
  }
  if (a === undefined) return undefined;
  if (!inLoop && isRow(a) && b instanceof Node) return mergeRowWithNumber(t, a, b, join);
  if (!inLoop && isRow(b) && a instanceof Node) {
    return mergeRowWithNumber(t, b, a, (x, y) => join(y, x));
  }
  const sites = [localSites(t, a), localSites(t, b)];
  if (sites[0] && sites[1]) sites.flat().forEach((site) => site && t.keepInMemory(site));
  return new Conflict();
}

/**
 * Whether it is part of an input array, which flat indexing also lets stand for a number.
 * @param {Frozen | Value} value
 * @returns {value is View}
 */
export const isRow = (value) => value instanceof View && value.indices.length > 0;

/**
 * Where a local array was written, unless it is in memory already.
 * @param {Tracer} t
 * @param {Frozen} value
 */
function localSites(t, value) {
  if (value instanceof Snapshot) return [value.shape.family.site];
  if (value instanceof View) return value.arrays.map((array) => t.tableSites.get(array));
  return value instanceof Pointer ? [] : undefined;
}

/**
 * @param {Tracer} t
 * @param {Snapshot} a
 * @param {Snapshot} b
 * @param {Join} join
 * @param {InLoop} inLoop
 */
function mergeTuples(t, a, b, join, inLoop) {
  if (!inLoop && a.of && a.of === b.of) return a.of;
  const { keys, element, family } = a.shape;
  const alike =
    a.items.length === b.items.length &&
    element === b.shape.element &&
    String(keys?.toSorted()) === String(b.shape.keys?.toSorted());
  if (!alike) return new Conflict();
  family.join(b.shape.family);
  family.copied = true;
  for (const { of } of [a, b]) if (of) of.copies++;
  const items = a.items.map((item, i) => {
    const other = b.items[keys && b.shape.keys ? b.shape.keys.indexOf(keys[i]) : i];
    return merge(t, item, other, join, inLoop);
  });
  if (inLoop && items.some((item) => item instanceof Conflict)) return new Conflict();
  return t.tuple(items, a.shape);
}

/**
 * @param {Tracer} t
 * @param {View} a
 * @param {View} b
 * @param {Join} join
 * @param {InLoop} inLoop
 */
function mergeViews(t, a, b, join, inLoop) {
  const arrays = [...new Set([...a.arrays, ...b.arrays])];
  const [first, second] = [a.arrays[0].kind, b.arrays[0].kind];
  const alike =
    a.indices.length === b.indices.length &&
    first.rank === second.rank &&
    (first.vector ?? 1) === (second.vector ?? 1);
  if (!alike) return new Conflict();
  if (inLoop && arrays.length > a.arrays.length) {
    for (const site of localSites(t, new View(arrays, a.which, [])) ?? []) {
      if (site) t.keepInMemory(site);
    }
    return new Conflict();
  }
  const indices = a.indices.map((index, i) => join(index, b.indices[i]));
  return new View(arrays, join(a.which, b.which), indices);
}

/**
 * @param {Tracer} t
 * @param {View} row
 * @param {Node} number
 * @param {Join} join
 */
function mergeRowWithNumber(t, row, number, join) {
  const { graph } = t;
  const view = /** @type {View} */ (mergeValues(t, row, undefined, join, undefined));
  const [element] = readView(t, view);
  return graph.select(join(graph.true, graph.false), element, join(graph.constant(0), number));
}
