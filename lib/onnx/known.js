// Values that are at hand while a graph is lowered: constants, shapes, and what follows from those.

import { ARRAY_TYPES, allocate } from '../core/elements.js';
import { countOf, isWhole, same } from '../ops/strided/view.js';

/** @typedef {import('../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('../ops/strided/view.js').View} View */
/** @typedef {import('./model.js').Value} Value */

/** A shape, or its padding, has no more numbers than this. */
export const FEW = 16;

/** @param {View} view */
export const isKnown = ({ data }) => data.given !== undefined;

/**
 * Whether other shapes of input may well give just the same value again.
 * @param {Value | undefined} value
 */
export const mayRecur = (value) =>
  !value || value.view.data.isConstant || (isKnown(value.view) && value.view.data.length <= FEW);

/**
 * A view's elements in order. They may be the data itself.
 * @param {View} view
 * @param {NumberArray} [array] what its data holds
 */
export function elementsOf(view, array = /** @type {NumberArray} */ (view.data.given)) {
  if (isWhole(view)) return array;
  const { dims, strides } = view;
  const elements = allocate(ARRAY_TYPES[view.data.type], countOf(dims));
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
  if (!same(first.dims, second.dims) || countOf(first.dims) > FEW) return false;
  if (first.data.isConstant !== second.data.isConstant) return false;
  const others = elementsOf(second);
  return elementsOf(first).every((value, i) => Object.is(value, others[i]));
}
