// The methods of arrays.

import { Node, Parameter } from '../graph/node.js';
import { isDefined } from './absence.js';
import * as arrays from './arrays.js';
import { forEachIndex, isArray, lengthOf, readElement } from './arrays.js';
import { LONGEST_CELL, call } from './calls.js';
import { libraryMethod } from './library.js';
import { member } from './references.js';
import { copyOfSlice, limitsOf, makeSized, sliceOf } from './slices.js';
import { Tuple, isGiven } from './values.js';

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

/** Up to this length, each element of a new array gets code of its own, and may be of any kind. */
const LONGEST_UNROLLED = 16;

const SKIP_HOLES = ['forEach', 'map', 'reduce', 'reduceRight', 'some', 'every'];

/**
 * A constant for an input as short as a point or a colour, so that what is made of it can be a cell.
 * @param {Tracer} t
 * @param {AnyArray} array
 */
function lengthIfShort(t, array) {
  const length = lengthOf(t, array);
  if (!(length instanceof Parameter) || length.source.from !== 'extent') return length;
  const { source } = length;
  const short = t.dialect.ask((sizes) => {
    const isShort = sizes.bound(source) < Infinity && sizes.exactly(source) <= LONGEST_CELL;
    return isShort ? sizes.exactly(source) : 0;
  });
  return short ? t.graph.constant(short) : length;
}

/**
 * JavaScript's methods pass over the holes of `new Array(n)`, which a kernel cannot tell from undefined.
 * @param {Tracer} t
 * @param {AnyArray} array
 * @param {Call} site
 */
function refuseHoles(t, array, site) {
  const { graph } = t;
  const explain = (/** @type {number} */ index) =>
    `A local array has a hole at ${index}. Fill it before you call a method that takes a function.`;
  const code = t.faults.push({ kind: 'read', name: 'a local array', explain });
  forEachPosition(t, array, site, (index) => {
    const isHole = graph.not(isDefined(t, readElement(t, array, index, site), site));
    t.state.branch(isHole, () => void graph.append(new Node('fail', [index], code)));
  });
}

/**
 * `map` and `from`.
 * @param {Tracer} t
 * @param {Value} source an array, or an object with a length
 * @param {Value} callback if any
 * @param {Call | import('acorn').NewExpression} site
 * @param {import('../types.js').ElementType} [element]
 * @param {boolean} [isFrom] whose callback is not given the array
 */
export function mapped(t, source, callback, site, element, isFrom = false) {
  const isList = isArray(source);
  const length = isList
    ? lengthIfShort(t, source)
    : t.number(member(t, source, 'length', site), site);
  t.needFixed(length);
  /** @param {Node} index */
  const itemAt = (index) => {
    const item = isList ? readElement(t, source, index, site) : undefined;
    return callback
      ? call(t, callback, isFrom ? [item, index] : [item, index, source], site)
      : item;
  };
  if (
    length.isConstant &&
    (length.imm <= LONGEST_UNROLLED || (isList && source instanceof Tuple))
  ) {
    /** @type {(() => void)[]} */
    const waiting = [];
    const items = Array.from({ length: length.imm }, (_, i) => {
      const item = itemAt(t.graph.constant(i));
      waiting.push(t.state.wait(item));
      return item;
    });
    waiting.forEach((end) => end());
    return arrays.makeArray(t, items, site, { element });
  }
  const result = makeSized(t, length, site, element, isList ? limitsOf(t, source) : undefined);
  forEachIndex(t, length, site, (index) =>
    arrays.writeElement(t, result, index, itemAt(index), site),
  );
  return result;
}

/**
 * @param {Tracer} t
 * @param {AnyArray} array
 * @param {string} name
 * @param {Value[]} args
 * @param {Call} site
 * @returns {Value}
 */
export function callArrayMethod(t, array, name, args, site) {
  if (!t.isExact && SKIP_HOLES.includes(name) && arrays.mayHaveHoles(array))
    refuseHoles(t, array, site);
  const called =
    callLoopingMethod(t, array, name, args, site) ??
    callFixedMethod(t, array, name, args, site) ??
    (t.isExact ? undefined : callKernelMethod(t, array, name, args, site));
  if (called) return called.value;
  const advice =
    name === 'sort' || name === 'toSorted'
      ? 'A plain array needs a comparison, such as (a, b) => a - b.'
      : 'An array cannot grow or become text: write a for loop.';
  throw t.error('UNSUPPORTED', site, `A kernel cannot call ${name} in this way`, advice);
}

/**
 * `fill(value)`, and `slice` and `concat` where lengths are constants.
 * @type {typeof callLoopingMethod}
 */
function callFixedMethod(t, array, name, args, site) {
  if (name === 'fill' && args.length === 1) {
    forEachPosition(t, array, site, (index) => arrays.writeElement(t, array, index, args[0], site));
    arrays.markHoles(array, false);
    return { value: array };
  }
  const element = arrays.elementOf(array);
  const ends = args.flatMap((arg) => (arg instanceof Node && arg.isConstant ? arg.imm : []));
  if (name === 'slice' && ends.length === args.length && lengthOf(t, array).isConstant) {
    const items = arrays.elementsOf(t, array, site.callee).slice(...ends);
    return { value: arrays.makeArray(t, items, site, { element }) };
  }
  if (name !== 'concat' || element || args.some(isGiven)) return undefined;
  const items = [array, ...args].flatMap((item, i) =>
    isArray(item) && !arrays.elementOf(item)
      ? arrays.elementsOf(t, item, site.arguments[i - 1] ?? site.callee)
      : [item],
  );
  return { value: arrays.makeArray(t, items, site) };
}

/** @type {typeof callLoopingMethod} */
function callKernelMethod(t, array, name, args, site) {
  const element = arrays.elementOf(array);
  if (name === 'subarray') return { value: sliceOf(t, array, args, site) };
  if (name === 'slice') return { value: copyOfSlice(t, array, args, site) };
  if (name === 'map' && args.length === 1)
    return { value: mapped(t, array, args[0], site, element) };
  if (name === 'toSorted' || name === 'toReversed') {
    const copy = /** @type {AnyArray} */ (mapped(t, array, undefined, site, element));
    return callKernelMethod(t, copy, name === 'toSorted' ? 'sort' : 'reverse', args, site);
  }
  // With no comparison, JavaScript sorts a plain array's numbers as text.
  const method = name === 'sort' && !element && !args[0] ? undefined : libraryMethod(name);
  return method && { value: call(t, method, [array, ...args], site) };
}
