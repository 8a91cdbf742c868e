// What can tell one kind of value from another: `===`, `==` and `typeof`.

import { Node } from '../graph/node.js';
import { isDefined, isPresent } from './absence.js';
import { isBoolean, isNull } from './marks.js';
import { Builtin, Closure, Conflict, isEmpty, isGiven } from './values.js';

/** @typedef {import('./tracer.js').Tracer} Tracer */
/** @typedef {import('./values.js').Site} Site */
/** @typedef {import('./values.js').Value} Value */

/** @type {(value: Value) => value is Builtin} */
const isWord = (value) => value instanceof Builtin && value.path.startsWith('"');

/**
 * @param {Tracer} t
 * @param {Value} left
 * @param {Value} right
 * @param {[Site, Site]} sites
 * @param {boolean} strict
 */
export function equal(t, left, right, sites, strict) {
  const { graph } = t;
  if (isEmpty(left)) return equalsEmpty(t, right, left, sites[1], strict);
  if (isEmpty(right)) return equalsEmpty(t, left, right, sites[0], strict);
  if (isGiven(left)) return left.equals(right, sites[0]);
  if (isWord(left) && isWord(right)) return graph.constant(left.path === right.path);
  const [a, b] = [left, right].map((value, i) =>
    value instanceof Node ? value : t.number(value, sites[i]),
  );
  /** @type {(...values: number[]) => boolean} */
  const hasConstantBut = (...values) =>
    [a, b].some(({ isConstant, imm }) => isConstant && !values.includes(imm));

  const areAlike =
    !strict || hasConstantBut(0, 1) ? graph.true : agree(t, isBoolean(t, a), isBoolean(t, b));
  const same = areAlike === graph.false ? areAlike : graph.both(graph.op('eq', a, b), areAlike);
  // What is absent is 0 underneath, which no other constant equals.
  if (hasConstantBut(0) || (!t.presence.has(a) && !t.presence.has(b))) return same;
  const [hasA, hasB] = [isPresent(t, a, sites[0]), isPresent(t, b, sites[1])];
  const canBothLack = strict && hasA !== graph.true && hasB !== graph.true;
  const lackAlike = canBothLack ? agree(t, isNull(t, a), isNull(t, b)) : graph.true;
  return graph.select(hasA, graph.both(hasB, same), graph.both(graph.not(hasB), lackAlike));
}

/**
 * @param {Tracer} t
 * @param {Value} value
 * @param {Value} empty `null` or `undefined`
 * @param {Site} site of the value
 * @param {boolean} strict
 */
function equalsEmpty(t, value, empty, site, strict) {
  const { graph } = t;
  if (!strict) return graph.not(isPresent(t, value, site));
  const wantsNull = isNull(t, empty);
  t.checkKnown(value, site);
  if (wantsNull === graph.true) return isNull(t, value);
  return graph.select(wantsNull, isNull(t, value), graph.not(isDefined(t, value, site)));
}

/**
 * Whether two conditions have the same outcome.
 * @param {Tracer} t
 * @param {Node} a
 * @param {Node} b
 */
const agree = ({ graph }, a, b) =>
  a === b ? graph.true : a === graph.true ? b : graph.select(a, b, graph.not(b));

/**
 * `typeof value === name`.
 * @param {Tracer} t
 * @param {Value} value
 * @param {string} name
 * @param {Site} site of the value
 */
export function hasType(t, value, name, site) {
  const { graph } = t;
  if (name === 'undefined') return graph.not(isDefined(t, value, site));
  if (value instanceof Conflict || value instanceof Builtin) {
    throw t.misuse(value, site, "a value of the kernel's own");
  }
  let holds = graph.constant(name === (value instanceof Closure ? 'function' : 'object'));
  if (value instanceof Node) {
    holds = name === 'number' || name === 'boolean' ? isBoolean(t, value) : graph.false;
    if (name === 'number') holds = graph.not(holds);
  }
  const asPresent = graph.both(isPresent(t, value, site), holds);
  return name === 'object' ? graph.either(asPresent, isNull(t, value)) : asPresent;
}
