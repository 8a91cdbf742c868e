// An async call writes its `into` array as it ends. Later calls that use the array wait for that,
// and then read it, so that calls which overlap in time give what they would one after another.

import { isNumberArray, overlap } from '../../core/elements.js';

/** @typedef {import('../../engines/engine.js').NumberArray} NumberArray */
/** @typedef {{ array: NumberArray, ended: Promise<void> }} Claim */

/** @type {WeakMap<ArrayBufferLike, Map<string, Claim>>} the latest on each range, by any GPU */
const claims = new WeakMap();

/**
 * The ends of the calls in flight that have claimed any part of some data.
 * @param {unknown} data
 */
export function claimsOn(data) {
  const ends = [];
  if (ArrayBuffer.isView(data) && isNumberArray(data)) {
    for (const { array, ended } of claims.get(data.buffer)?.values() ?? []) {
      if (overlap(array, data)) ends.push(ended);
    }
  }
  return ends;
}

/**
 * @param {NumberArray} array
 * @param {Promise<void>} ended settles after the earlier claims on it too
 */
export function claim(array, ended) {
  const ranges = claims.get(array.buffer) ?? new Map();
  const key = `${array.byteOffset} ${array.byteLength}`;
  claims.set(array.buffer, ranges.set(key, { array, ended }));
  ended.then(() => ranges.get(key)?.ended === ended && ranges.delete(key));
}
