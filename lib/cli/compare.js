// Checks a kernel's result against the values that JavaScript gives.

/** Room for float32 sums taken in another order. */
const TOLERANCE = 2e-4;

/**
 * @param {unknown} result a kernel's result of any shape
 * @returns {ArrayLike<number>}
 */
export function flatten(result) {
  if (typeof result !== 'object') return [Number(result)];
  if (!Array.isArray(result)) return /** @type {ArrayLike<number>} */ (result);
  const parts = result.map(flatten);
  const flat = new Float64Array(parts.reduce((total, part) => total + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    flat.set(part, offset);
    offset += part.length;
  }
  return flat;
}

/**
 * The share of the values that are wrong. Each may be off by a little of its own size, or of a
 * typical value's, since a small result may be the difference of large ones.
 *
 * @param {ArrayLike<number>} actual
 * @param {ArrayLike<number>} expected
 */
export function shareWrong(actual, expected) {
  if (actual.length !== expected.length) return 1;
  let typical = 0;
  for (let i = 0; i < expected.length; i++) {
    if (Number.isFinite(expected[i])) typical += Math.abs(expected[i]) / expected.length;
  }
  let wrong = 0;
  for (let i = 0; i < expected.length; i++) {
    const isRight = Number.isFinite(expected[i])
      ? Math.abs(actual[i] - expected[i]) <= TOLERANCE * (Math.abs(expected[i]) + typical)
      : Object.is(actual[i], expected[i]);
    if (!isRight) wrong++;
  }
  return wrong / expected.length;
}
