// Whether different iterations of a loop can touch one element. That asks whether the difference of
// two indices can be 0. Its large terms are multiples of their common divisor, so it cannot be if the
// small terms cannot add up to such a multiple. In a triangle, the loops' bounds are asked too.

import { commonDivisor, mayHold } from './inequalities.js';

/** @typedef {import('./affine.js').Affine} Affine */
/** @typedef {import('./affine.js').Range} Range */
/** @typedef {{ multiple: number, range: Range }} Term */

/** @typedef {import('../../graph/node.js').Node} Node */

const MOST_UNKNOWNS = 8;

/**
 * @param {number} constant
 * @param {Term[]} terms
 */
function mayBeZero(constant, terms) {
  const sorted = terms.toSorted((a, b) => Math.abs(b.multiple) - Math.abs(a.multiple));
  let divisor = 0;
  for (let large = 0; large <= sorted.length; large++) {
    let [lo, hi] = [constant, constant];
    for (const { multiple, range } of sorted.slice(large)) {
      lo += multiple * range[multiple > 0 ? 0 : 1];
      hi += multiple * range[multiple > 0 ? 1 : 0];
    }
    const nearest = divisor && Math.ceil(lo / divisor) * divisor;
    if (nearest < lo || nearest > hi) return false;
    divisor = commonDivisor(divisor, sorted[large]?.multiple ?? 0);
  }
  return true;
}

/**
 * Whether two indices can be equal in different iterations of a loop, whatever the other loops do.
 * @param {import('./affine.js').Evaluation} evaluation
 * @param {import('../../graph/node.js').Loop} loop
 * @param {Affine | undefined} a
 * @param {Affine | undefined} b
 */
function indicesMayMeet(evaluation, loop, a, b) {
  const last = evaluation.iterations(loop) - 1;
  if (last < 1) return false;
  if (!a || !b) return true;
  const stride = a.terms.get(loop) ?? 0;
  const isInStep = stride === (b.terms.get(loop) ?? 0);
  /** @type {(index: Affine, sign: number) => Term[]} */
  const termsOf = ({ terms }, sign) =>
    [...terms]
      .filter(([unknown]) => !isInStep || unknown !== loop)
      .map(([unknown, multiple]) => ({
        multiple: sign * multiple,
        range: /** @type {Range} */ (evaluation.ranges.get(unknown)),
      }));
  const [constant, terms] = [a.constant - b.constant, [...termsOf(a, 1), ...termsOf(b, -1)]];
  if (!isInStep) return mayBeZero(constant, terms);
  return [stride, -stride].some((multiple) =>
    mayBeZero(constant, [...terms, { multiple, range: [1, last] }]),
  );
}

/**
 * Likewise, given what ties the unknowns together. In `out[i * n + j] = out[j * n + i] = ...` the indices
 * are equal only if rows and columns are exchanged, and `i < j` rules that out.
 * @param {import('./affine.js').Evaluation} evaluation
 * @param {Node} loop
 * @param {Node[]} accesses two
 */
function mayMeetInTriangle(evaluation, loop, accesses) {
  const [indices, ties] = [
    accesses.map(({ args }) => evaluation.affine(args[0])),
    accesses.map((node) => evaluation.tiesAt(node)),
  ];
  if (ties.flat().length === 0 || !indices.every((index) => index !== undefined)) return true;
  // Each of the two iterations has unknowns of its own.
  const columns = indices.flatMap((index, side) =>
    [...new Set([loop, ...[index, ...ties[side]].flatMap(({ terms }) => [...terms.keys()])])].map(
      (unknown) => ({
        side,
        unknown,
        range: evaluation.ranges.get(unknown) ?? [NaN, NaN],
      }),
    ),
  );
  if (columns.length > MOST_UNKNOWNS || !evaluation.ranges.has(loop)) return true;
  /** @type {(multipleOf: (column: (typeof columns)[0], at: number) => number, constant: number) => number[]} */
  const row = (multipleOf, constant) => [...columns.map(multipleOf), constant];
  /** @type {(one: number[]) => number[][]} */
  const isZero = (one) => [one, one.map((value) => -value)];

  const gap = row(
    ({ side, unknown }) => (1 - 2 * side) * (indices[side].terms.get(unknown) ?? 0),
    indices[0].constant - indices[1].constant,
  );
  const rows = [
    ...isZero(gap),
    ...columns.flatMap(({ range }, i) => [
      row((_, at) => Number(at === i), -range[0]),
      row((_, at) => -Number(at === i), range[1]),
    ]),
    ...ties.flatMap((some, own) =>
      some.map(({ terms, constant }) =>
        row(({ side, unknown }) => (side === own && terms.get(unknown)) || 0, constant),
      ),
    ),
  ];
  // The small terms make up a multiple of the large ones' divisor. Often only one is within their reach.
  for (const size of new Set(gap.slice(0, -1).map(Math.abs))) {
    const small = row((_, at) => (Math.abs(gap[at]) < size ? gap[at] : 0), Number(gap.at(-1)));
    const divisor = columns.reduce((found, _, at) => commonDivisor(found, gap[at] - small[at]), 0);
    const [lo, hi] = [0, 1].map((end) =>
      columns.reduce(
        (sum, { range }, at) => sum + small[at] * range[small[at] > 0 ? end : 1 - end],
        Number(gap.at(-1)),
      ),
    );
    const nearest = Math.ceil(lo / divisor) * divisor;
    if (nearest + divisor > hi) rows.push(...isZero(small.with(-1, Number(gap.at(-1)) - nearest)));
  }
  return [0, 1].some((later) =>
    mayHold([
      ...rows,
      row(({ side, unknown }) => (unknown !== loop ? 0 : side === later ? 1 : -1), -1),
    ]),
  );
}

/**
 * Whether a store and another access can use one element in different iterations of a loop.
 * @param {import('./affine.js').Evaluation} evaluation
 * @param {import('../../graph/node.js').Loop} loop
 * @param {Node[]} accesses
 */
export function mayCollide(evaluation, loop, accesses) {
  const [a, b] = accesses.map(({ args }) => evaluation.affine(args[0]));
  return indicesMayMeet(evaluation, loop, a, b) && mayMeetInTriangle(evaluation, loop, accesses);
}
