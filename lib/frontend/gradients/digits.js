// Reads an affine index as a number with digits: `(y + dy) * width + x + dx` has the digits `x + dx`
// and `y + dy`. A gather has a thread for each value of the digits. Each digit is solved for its
// longest coordinate, and all the other coordinates are summed over.

import { fixed, plus, range } from './space.js';

/** @typedef {import('./space.js').Affine} Affine */
/** @typedef {import('./space.js').Range} Range */
/** @typedef {import('./space.js').Variable} Variable */

/**
 * @typedef {object} Digit
 * @property {number} stride 0 for one that only shares a long sum out among threads
 * @property {Affine} form
 * @property {Variable} pivot the coordinate that it is solved for
 * @property {Range} range of its values wherever the load is used
 */

/** A coordinate whose step is this many times less than the digit below it is long joins that digit. */
const OVERLAP = 1.5;

/** @type {(a: number, b: number) => number} */
const commonDivisor = (a, b) => (b === 0 ? Math.abs(a) : commonDivisor(b, a % b));

/** @param {Range} range */
export const extentOf = ([lo, hi]) => Math.max(hi - lo + 1, 0);

/** @param {Variable} variable */
export const countOf = ({ lo, hi }) => hi - lo + 1;

/**
 * A range of a form, as narrow as guards on that very form make it.
 * @param {Affine} form
 * @param {Range} known
 * @param {Affine[]} guards
 * @returns {Range}
 */
function narrowed(form, [lo, hi], guards) {
  for (const guard of guards) {
    const [[variable, multiple]] = form.terms;
    const scale = (guard.terms.get(variable) ?? 0) / multiple;
    const rest = plus(guard, form, -scale);
    if (scale === 0 || rest.terms.size > 0) continue;
    if (scale > 0) lo = Math.max(lo, Math.ceil(-rest.constant / scale));
    else hi = Math.min(hi, Math.floor(rest.constant / -scale));
  }
  return [lo, hi];
}

/**
 * @param {Affine} index
 * @param {Affine[]} guards
 * @returns {Digit[]} the fastest first
 */
export function digitsOf(index, guards) {
  /** @param {Variable} one */
  const rangeOf = (one) =>
    narrowed({ constant: 0, terms: new Map([[one, 1]]) }, [one.lo, one.hi], guards);
  /** @type {(members: [Variable, number][]) => Digit} */
  const digitOf = (members) => {
    const stride = members.reduce((common, [, multiple]) => commonDivisor(common, multiple), 0);
    const form = { ...fixed(0), terms: new Map(members.map(([one, by]) => [one, by / stride])) };
    const [pivot] = members.reduce((a, b) => (countOf(b[0]) > countOf(a[0]) ? b : a));
    return { stride, form, pivot, range: narrowed(form, range(form, rangeOf), guards) };
  };
  /** @type {[Variable, number][][]} */
  const groups = [];
  for (const term of [...index.terms].sort(
    (a, b) => Math.abs(a[1]) - Math.abs(b[1]) || a[0].name.localeCompare(b[0].name),
  )) {
    const last = groups.length > 0 ? digitOf(groups[groups.length - 1]) : undefined;
    const isTied = last && Math.abs(term[1]) === Math.abs(Number(groups.at(-1)?.at(-1)?.[1]));
    if (last && (isTied || last.stride * extentOf(last.range) >= OVERLAP * Math.abs(term[1]))) {
      groups[groups.length - 1].push(term);
    } else groups.push([term]);
  }
  return groups.map(digitOf);
}

/**
 * The small steps along each digit that move an index by a distance, if there are any such.
 * @param {Digit[]} digits
 * @param {number} distance
 * @param {number} most
 */
export function shiftsFor(digits, distance, most) {
  const shifts = digits.map(() => 0);
  for (let d = digits.length - 1; d >= 0; d--) {
    const { stride, range } = digits[d];
    shifts[d] = stride && Math.round(distance / stride) + 0;
    distance -= shifts[d] * stride;
    if (Math.abs(shifts[d]) > Math.min(most, extentOf(range) / 2)) return undefined;
  }
  return distance === 0 ? shifts : undefined;
}
