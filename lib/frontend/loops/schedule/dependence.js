// Whether different iterations of a loop can touch one element. That asks whether the difference of
// two indices can be 0. Its large terms are multiples of their common divisor, so it cannot be if the
// small terms cannot add up to such a multiple.

/** @typedef {import('./affine.js').Affine} Affine */
/** @typedef {import('./affine.js').Range} Range */
/** @typedef {{ multiple: number, range: Range }} Term */

/** @type {(a: number, b: number) => number} */
const commonDivisor = (a, b) => (b === 0 ? Math.abs(a) : commonDivisor(b, a % b));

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
export function mayCollide(evaluation, loop, a, b) {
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
