// Whether linear inequalities can hold at once, by Fourier and Motzkin's elimination.

/** @typedef {number[]} Row whole multiples of the unknowns, then a constant. Their sum is 0 or more. */

const MOST_ROWS = 200;

/** @type {(a: number, b: number) => number} */
export const commonDivisor = (a, b) => (b === 0 ? Math.abs(a) : commonDivisor(b, a % b));

/**
 * The unknowns are whole, so dividing a row lets its constant be rounded down.
 * @param {Row} row
 */
function reduced(row) {
  const divisor = row.slice(0, -1).reduce(commonDivisor, 0) || 1;
  return row.map((value) => Math.floor(value / divisor));
}

/**
 * @param {Row[]} rows
 * @returns {boolean} false only if no whole numbers satisfy them
 */
export function mayHold(rows) {
  for (let column = 0; column < rows[0].length - 1; column++) {
    const [lower, upper] = [1, -1].map((sign) => rows.filter((row) => sign * row[column] > 0));
    if (lower.length * upper.length > MOST_ROWS) return true;
    const combined = lower.flatMap((low) =>
      upper.map((high) =>
        low.map((value, i) => {
          const parts = [-high[column] * value, low[column] * high[i]];
          return parts.every((part) => Math.abs(part) < 2 ** 52) ? parts[0] + parts[1] : NaN;
        }),
      ),
    );
    const exact = combined.filter((row) => !row.some(Number.isNaN)).map(reduced);
    rows = [
      ...new Map(
        [...rows.filter((row) => row[column] === 0), ...exact].map((row) => [String(row), row]),
      ).values(),
    ];
    if (rows.length === 0) return true;
  }
  return rows.every((row) => Number(row.at(-1)) >= 0);
}
