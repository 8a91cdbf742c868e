// Linear filters, as steps of a state: x = A x + B u. The next step sees `output` times the new x.

import { refuse } from './fields.js';

/** @typedef {number[][]} Matrix */
/** @typedef {{ a: Matrix, b: number[], output: number[] }} Filter */

const HIGHEST_ORDER = 16;
const SERIES_TERMS = 18;

/**
 * @param {number} tau
 * @param {number} dt
 * @returns {Filter}
 */
export function lowpass(tau, dt) {
  const decay = tau > 0 ? Math.exp(-dt / tau) : 0;
  return { a: [[decay]], b: [1 - decay], output: [1] };
}

/**
 * A transfer function, with the highest power first: of s, or with `analog: false` of z.
 * @param {import('./fields.js').Fields} fields
 * @param {number} dt
 * @returns {Filter}
 */
export function readFilter(fields, dt) {
  fields.allow(['num', 'den', 'analog']);
  const [numerator, denominator] = ['num', 'den'].map((key) =>
    withoutLeadingZeros(fields.numbers(key)),
  );
  const order = denominator.length - 1;
  if (order < 0 || order > HIGHEST_ORDER) {
    fields.expected('den', `1 to ${HIGHEST_ORDER + 1} coefficients that are not all 0`);
  }
  if (numerator.length > denominator.length) fields.expected('num', 'of no higher order than den');
  const isAnalog = fields.choice('analog', [true, false]);
  const padded = [...denominator.slice(numerator.length).fill(0), ...numerator];
  // Counted in the filter's own time, its states are all of about one size.
  const unit = isAnalog ? timeScaleOf(denominator, dt) : 1;
  const [num, den] = [padded, denominator].map((list) =>
    list.map((value, i) => (value / denominator[0]) * unit ** i),
  );

  const direct = num[0];
  const output = den.slice(1).map((value, i) => num[i + 1] - direct * value);
  // Each row is that of A, then B.
  let rows = output.map((_, i) =>
    i === 0 ? [...den.slice(1).map((value) => -value), 1] : den.map((_, j) => Number(j === i - 1)),
  );
  if (isAnalog) rows = heldForAStep(rows, dt / unit);
  const filter = {
    a: rows.map((row) => row.slice(0, -1)),
    b: rows.map((row) => row[order]),
    output,
  };
  if (![...rows.flat(), ...output, direct].every((value) => isFinite(Math.fround(value)))) {
    refuse(fields.path, 'has coefficients too extreme to compute with');
  }
  return direct === 0 ? filter : withDirectPath(filter, direct);
}

/** @param {number[]} list */
function withoutLeadingZeros(list) {
  const first = list.findIndex((value) => value !== 0);
  return first < 0 ? [] : list.slice(first);
}

/**
 * The geometric mean of the time constants, integrators apart.
 * @param {number[]} denominator
 * @param {number} dt
 */
function timeScaleOf(denominator, dt) {
  const last = denominator.findLastIndex((value) => value !== 0);
  return last > 0 ? Math.abs(denominator[0] / denominator[last]) ** (1 / last) : dt;
}

/**
 * One more state holds the answer itself, made from the old state and the input.
 * @param {Filter} filter
 * @param {number} direct
 * @returns {Filter}
 */
function withDirectPath({ a, b, output }, direct) {
  return {
    a: [...a, output].map((row) => [...row, 0]),
    b: [...b, direct],
    output: [...output.map(() => 0), 1],
  };
}

/**
 * The exact step for an input that stays as it is meanwhile.
 * @param {Matrix} rows of A and B side by side
 * @param {number} time
 */
function heldForAStep(rows, time) {
  const square = [...rows, Array(rows.length + 1).fill(0)];
  return exponential(square.map((row) => row.map((value) => value * time))).slice(0, -1);
}

/** @type {(a: Matrix, b: Matrix) => Matrix} */
const multiply = (a, b) =>
  a.map((row) => row.map((_, j) => row.reduce((sum, value, k) => sum + value * b[k][j], 0)));

/**
 * By its series at a small scale, and squaring.
 * @param {Matrix} matrix
 */
function exponential(matrix) {
  const norm = matrix.flat().reduce((sum, value) => sum + Math.abs(value), 0);
  const squarings = Math.min(Math.max(0, Math.ceil(Math.log2(norm)) + 1), 1024) || 0;
  const small = matrix.map((row) => row.map((value) => value / 2 ** squarings));
  /** @type {Matrix} */
  let result = matrix.map((row) => row.map(() => 0));
  for (let term = SERIES_TERMS; term > 0; term--) {
    result = multiply(small, result).map((row, i) =>
      row.map((value, j) => value / term + Number(i === j)),
    );
  }
  for (let i = 0; i < squarings; i++) result = multiply(result, result);
  return result;
}
