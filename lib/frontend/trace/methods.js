// The methods of arrays that call a function for each element.

import { forEachIndex, lengthOf, readElement } from './arrays.js';
import { call } from './calls.js';
import { Tuple } from './values.js';

/** @typedef {import('../graph/node.js').Node} Node */
/** @typedef {import('./arrays.js').AnyArray} AnyArray */
/** @typedef {import('./tracer.js').Tracer} Tracer */
/** @typedef {import('./values.js').Value} Value */
/** @typedef {import('acorn').CallExpression} Call */

/**
 * A small array's elements may be of different kinds, so each gets code of its own.
 * @param {Tracer} t
 * @param {AnyArray} array
 * @param {Call} site
 * @param {(index: Node) => void} visit
 */
function forEachPosition(t, array, site, visit, first = 0) {
  if (!(array instanceof Tuple)) return forEachIndex(t, lengthOf(t, array), site, visit, first);
  for (let i = first; i < array.cells.length; i++) visit(t.graph.constant(i));
}

/**
 * @param {Tracer} t
 * @param {AnyArray} array
 * @param {Value} callback
 * @param {Call} site
 * @param {(value: Value, index: Node) => void} [keep] is given what each call returns
 * @param {(index: Node) => Value[]} [argumentsFor]
 * @returns {undefined}
 */
export function callBackForEach(
  t,
  array,
  callback,
  site,
  keep,
  argumentsFor = (index) => [elementAt(t, array, index, site), index, array],
) {
  forEachPosition(t, array, site, (index) => {
    const value = call(t, callback, argumentsFor(index), site);
    keep?.(value, index);
  });
}

/**
 * @param {Tracer} t
 * @param {AnyArray} array
 * @param {Value} callback
 * @param {Call} site
 * @param {Value} initial
 * @param {number} first the index to begin at
 */
export function fold(t, array, callback, site, initial, first) {
  const { state } = t;
  const total = state.slot(site.callee, initial);
  /** @param {Node} index */
  const step = (index) => {
    const args = [state.read(total), elementAt(t, array, index, site), index, array];
    state.write(total, call(t, callback, args, site));
  };
  forEachPosition(t, array, site, step, first);
  const value = state.read(total);
  total.died = state.clock;
  return value;
}

/**
 * @param {Tracer} t
 * @param {AnyArray} array
 * @param {Node} index
 * @param {Call} site
 */
function elementAt(t, array, index, site) {
  const element = readElement(t, array, index, site.callee);
  // These methods skip a hole.
  t.checkPresent(element, site.callee);
  if (t.isExact && element === undefined) throw t.misuse(element, site.callee, 'an element');
  return element;
}

/**
 * `forEach` and `reduce`.
 * @param {Tracer} t
 * @param {AnyArray} array
 * @param {string} name
 * @param {Value[]} args
 * @param {Call} site
 * @returns {{ value: Value } | undefined} none for any other call
 */
export function callLoopingMethod(t, array, name, args, site) {
  const [callback, initial] = args;
  if (name === 'forEach' && args.length === 1) {
    return { value: callBackForEach(t, array, callback, site) };
  }
  if (name !== 'reduce' || args.length === 0) return undefined;
  if (args.length > 1) return { value: fold(t, array, callback, site, initial, 0) };
  const first = elementAt(t, array, t.graph.constant(0), site);
  return { value: fold(t, array, callback, site, first, 1) };
}
