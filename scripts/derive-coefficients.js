// Writes lib/frontend/prelude/coefficients.js: node scripts/derive-coefficients.js
//
// Each polynomial starts as a Taylor series. The terms that are cut off are small, so doubles are
// enough to fit them, by Lawson's reweighted least squares, with the terms that are kept.

import { writeFile } from 'node:fs/promises';

import { format, resolveConfig } from 'prettier';

const TAYLOR_TERMS = 90;
const SAMPLES = 600;
const ROUNDS = 300;
const PI_BITS = 1400n;

const range = (length, at) => Array.from({ length }, (_, i) => at(i));
const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
const factorial = (n) => (n < 2 ? 1 : n * factorial(n - 1));

// tan' = 1 + tan^2 gives the coefficient of x^(2k + 1) from the earlier ones.
const tangent = [1];
while (tangent.length <= TAYLOR_TERMS) {
  tangent.push(dot(tangent, tangent.toReversed()) / (2 * tangent.length + 1));
}
const arcsine = (k) =>
  range(k, (i) => (2 * i + 1) / (2 * i + 2)).reduce((a, b) => a * b) / (2 * k + 1);

// `weight` turns an error in the polynomial into a relative error in the function.
const POLYNOMIALS = {
  exp: {
    note: '(e^r - 1) / r',
    term: (k) => 1 / factorial(k + 1),
    interval: [-0.3467, 0.3467],
    weight: (r) => r / Math.exp(r),
    lengths: [5, 11],
  },
  expm1: {
    note: '(e^r - 1 - r) / r^2',
    term: (k) => 1 / factorial(k + 2),
    interval: [-0.3467, 0.3467],
    weight: (r) => (r * r) / Math.expm1(r),
    lengths: [5, 11],
  },
  log: {
    note: '(log(1 + f) - f) / f^2',
    term: (k) => (-1) ** (k + 1) / (k + 2),
    interval: [-0.2929, 0.4143],
    weight: (f) => (f * f) / Math.log1p(f),
    lengths: [8, 0],
  },
  atanh: {
    note: '(atanh(s) - s - s^3 / 3) / s^5, in s^2',
    term: (k) => 1 / (2 * k + 5),
    interval: [0, 0.02944],
    weight: (z) => z * z,
    lengths: [3, 7],
  },
  sin: {
    note: '(sin(r) - r) / r^3, in r^2',
    term: (k) => (-1) ** (k + 1) / factorial(2 * k + 3),
    interval: [0, 2.47],
    weight: (z) => z ** 1.5 / Math.sin(Math.sqrt(z)),
    lengths: [4, 8],
  },
  tan: {
    note: '(tan(r) - r) / r^3, in r^2',
    term: (k) => tangent[k + 1],
    interval: [0, 0.618],
    weight: (z) => z ** 1.5 / Math.tan(Math.sqrt(z)),
    lengths: [7, 15],
  },
  atan: {
    note: '(atan(r) - r) / r^3, in r^2',
    term: (k) => (-1) ** (k + 1) / (2 * k + 3),
    interval: [0, 0.25],
    weight: (z) => z,
    lengths: [5, 13],
  },
  asin: {
    note: '(asin(r) - r) / r^3, in r^2',
    term: (k) => arcsine(k + 1),
    interval: [0, 0.25],
    weight: (z) => z,
    lengths: [5, 13],
  },
};

/** Least squares by modified Gram-Schmidt. */
function solve(columns, target) {
  const basis = [];
  const upper = [...columns, target].map((column) => {
    let rest = column;
    const shares = basis.map((unit) => {
      const share = dot(unit, rest);
      rest = rest.map((value, i) => value - share * unit[i]);
      return share;
    });
    const norm = Math.sqrt(dot(rest, rest));
    basis.push(rest.map((value) => value / norm));
    return [...shares, norm];
  });
  const solution = upper.pop().slice(0, -1);
  for (let j = columns.length - 1; j >= 0; j--) {
    solution[j] /= upper[j][j];
    for (let i = 0; i < j; i++) solution[i] -= upper[j][i] * solution[j];
  }
  return solution;
}

function fit({ term, interval: [from, to], weight }, length) {
  const points = range(SAMPLES, (i) => {
    return (from + to + (to - from) * Math.cos((Math.PI * (i + 0.5)) / SAMPLES)) / 2;
  });
  const terms = range(TAYLOR_TERMS, term);
  const cut = points.map((x) =>
    terms.reduce((sum, c, k) => (k < length ? 0 : sum + c * x ** k), 0),
  );
  let emphasis = points.map(() => 1);
  let correction = [];
  for (let round = 0; round < ROUNDS; round++) {
    const scale = points.map((x, i) => weight(x) * Math.sqrt(emphasis[i]));
    const columns = range(length, (k) => points.map((x, i) => x ** k * scale[i]));
    correction = solve(
      columns,
      cut.map((value, i) => value * scale[i]),
    );
    const errors = points.map((x, i) => {
      const fitted = correction.reduceRight((sum, c) => sum * x + c, 0);
      return Math.abs((fitted - cut[i]) * weight(x));
    });
    const worst = Math.max(...errors);
    emphasis = emphasis.map((value, i) => (value * errors[i]) / worst);
  }
  return correction.map((c, k) => terms[k] + c);
}

/** atan(1 / n) or atanh(1 / n), in fixed point. */
function inverseTangent(n, sign) {
  let sum = 0n;
  let power = (1n << PI_BITS) / n;
  for (let k = 1n; power !== 0n; k += 2n, power = (sign * power) / (n * n)) sum += power / k;
  return sum;
}

const PI = 16n * inverseTangent(5n, -1n) - 4n * inverseTangent(239n, -1n);
const LN2 = 2n * inverseTangent(3n, 1n);
const LN10 = 3n * LN2 + 2n * inverseTangent(9n, 1n);

/** A constant as a sum: some parts of `digits` binary digits, then all that is left. */
function split(value, digits, shortParts) {
  const toNumber = (fixed) => Number(fixed >> (PI_BITS - 300n)) / 2 ** 300;
  const parts = range(shortParts, () => {
    const dropped = BigInt((value < 0n ? -value : value).toString(2).length - digits);
    const part = ((value + (1n << (dropped - 1n))) >> dropped) << dropped;
    value -= part;
    return toNumber(part);
  });
  return [...parts, toNumber(value)];
}

const inverse = (fixed) => (1n << (2n * PI_BITS)) / fixed;
const turnWords = (count) =>
  range(count, (i) =>
    Number(BigInt.asIntN(32, inverse(2n * PI) >> (PI_BITS - 32n * BigInt(i + 1)))),
  );

const FORMATS = [
  { name: 'FLOAT32', ln2: 15, halfPi: 14, half: 12, words: 7 },
  { name: 'FLOAT64', ln2: 40, halfPi: 33, half: 21, words: 37 },
];

const sections = FORMATS.map(({ name, ln2, halfPi, half, words }, index) => {
  const shorten = (value) => (index ? value : Number(Math.fround(value).toPrecision(9)));
  const entry = (key, note, values) => `// ${note}\n${key}: [${values}],`;
  const entries = Object.entries(POLYNOMIALS).map(([key, polynomial]) => {
    const length = polynomial.lengths[index];
    return entry(key, polynomial.note, length ? fit(polynomial, length).map(shorten) : []);
  });
  entries.push(
    entry('ln2', 'in parts, the first short enough to multiply exactly', split(LN2, ln2, 1)),
    entry('log10e', 'likewise', split(inverse(LN10), half, 1)),
    entry('halfPi', 'likewise, but for the last', split(PI / 2n, halfPi, 3)),
    entry('turn', 'the bits of 1 / (2 pi), 32 at a time', turnWords(words)),
  );
  return `export const ${name} = {\n${entries.join('\n')}\n};`;
});

const file = new URL('../lib/frontend/prelude/coefficients.js', import.meta.url);
const text = `// Generated by scripts/derive-coefficients.js. The lowest power comes first.\n\n${sections.join('\n\n')}`;
await writeFile(file, await format(text, { ...(await resolveConfig(file)), parser: 'babel' }));
