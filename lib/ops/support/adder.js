// How kernels add: with the device's own arithmetic, or in words where it lacks doubles.

import { lacksDoubles } from './device.js';
import { kitOf } from './kit.js';
import { storing } from './settings.js';
import { converted } from './types.js';
import { inWords } from './words.js';

/** @typedef {import('../../api/plan/handle.js').Handle} Handle */

/**
 * @template Value
 * @typedef {object} Adder
 * @property {Value} zero
 * @property {(data: number[], i: number) => Value} at
 * @property {(a: Value, b: Value) => Value} add
 * @property {(a: Value) => number} signOf a number on the same side of 0, or NaN
 * @property {(a: Value, b: Value) => boolean} isBelow
 * @property {(a: Value) => number | number[]} give as a kernel returns it
 * @property {(a: Value, b: Value, c: Value, d: Value, part: number) => number[]} giveFour A kernel
 *   returns four elements at most, so these come in as many parts as a value has elements.
 */

/**
 * @typedef {object} Adding
 * @property {string} kit an `Adder`
 * @property {number} elements in each value
 * @property {ReturnType<typeof storing>} settings of a kernel that gives values
 * @property {(data: Handle) => Handle} take an array, flat, as `at` reads it
 */

/** @returns {Adder<number>} */
function natively() {
  return {
    zero: 0,
    at: (data, i) => +data[i],
    add: (a, b) => a + b,
    signOf: (a) => a,
    isBelow: (a, b) => a < b,
    give: (a) => a,
    giveFour: (a, b, c, d) => [a, b, c, d],
  };
}

/**
 * @param {import('../../api/plan/recorder.js').Recorder} plan
 * @param {Handle['type']} type of the sums, which kernels' results are to be read `as`
 * @returns {Adding}
 */
export function addingIn(plan, type) {
  if (type !== 'float64' || !lacksDoubles(plan.gpu)) {
    return {
      kit: kitOf(natively),
      elements: 1,
      settings: storing(type),
      take: (data) => data.flat(),
    };
  }
  /** @param {Handle} data */
  const take = (data) => converted(plan, data, type).flat().as('int32');
  return { kit: kitOf(inWords), elements: 2, settings: storing('int32'), take };
}
