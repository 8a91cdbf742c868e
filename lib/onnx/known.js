// Values that are at hand while a graph is lowered: constants, shapes, and what follows from those.

import { ARRAY_TYPES, allocate } from '../core/elements.js';
import { isAtMost, isOpen } from '../ops/strided/sizes.js';
import { countOf, isWhole, same, viewOf } from '../ops/strided/view.js';

/** @typedef {import('../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('../ops/strided/view.js').Data} Data */
/** @typedef {import('../ops/strided/view.js').View} View */
/** @typedef {NumberArray | number[]} Elements a plain array, if some are open sizes */
/** @typedef {import('./model.js').Value} Value */

/** A shape, or its padding, has no more numbers than this. */
export const FEW = 16;

/** @param {View} view */
export const isKnown = ({ data }) => data.given !== undefined;

/** @param {Data} data */
export const hasOpenValues = ({ given, table }) => Array.isArray(given) || table !== undefined;

/** @param {View} view */
const isFixed = ({ data, dims, strides, offset }) =>
  !hasOpenValues(data) && !dims.some(isOpen) && !strides.some(isOpen) && !isOpen(offset);

/**
 * @param {Elements} elements
 * @param {Data['type']} type
 * @returns {NumberArray} with any open sizes pinned
 */
export const pinnedAs = (elements, type) =>
  Array.isArray(elements) ? ARRAY_TYPES[type].from(elements, Number) : elements;

/** @type {(elements: Elements, type: Data['type'], dims: number[], isConstant?: boolean) => View} */
export const knownView = (elements, type, dims, isConstant) =>
  viewOf(elements.some(isOpen) ? elements : pinnedAs(elements, type), type, dims, isConstant);

/**
 * Whether other shapes of input may well give just the same value again.
 * @param {Value | undefined} value
 */
export const mayRecur = (value) =>
  !value ||
  (isFixed(value.view) &&
    (value.view.data.isConstant || (isKnown(value.view) && isAtMost(value.view.data.length, FEW))));

/**
 * A view's elements in order. They may be the data itself.
 * @param {View} view
 * @param {Elements} [array] what its data holds
 * @returns {Elements}
 */
export function elementsOf(view, array = /** @type {Elements} */ (view.data.given)) {
  if (isWhole(view)) return array;
  const { dims, strides } = view;
  const count = Number(countOf(dims));
  const elements = Array.isArray(array)
    ? Array(count)
    : allocate(ARRAY_TYPES[view.data.type], count);
  for (let i = 0; i < elements.length; i++) {
    let at = view.offset;
    for (let axis = dims.length - 1, rest = i; axis >= 0; axis--) {
      at += (rest % dims[axis]) * strides[axis];
      rest = Math.floor(rest / dims[axis]);
    }
    elements[i] = array[at];
  }
  return elements;
}

/** @type {(a: Value | undefined, b: Value) => boolean} */
export function areEqual(a, b) {
  if (!a || a.type !== b.type || !isKnown(a.view) || !isKnown(b.view)) return false;
  const [first, second] = [a.view, b.view];
  if (!isFixed(second)) return false;
  if (!same(first.dims, second.dims) || countOf(first.dims) > FEW) return false;
  if (first.data.isConstant !== second.data.isConstant) return false;
  const others = elementsOf(second);
  return elementsOf(first).every((value, i) => Object.is(value, others[i]));
}
