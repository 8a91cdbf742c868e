import { horner } from './formats.js';

/** Twelve bits of it, which multiply exactly. */
const SHORT_PI = 3217 / 1024;

/**
 * @param {number} length
 * @param {(i: number) => string} at
 */
const list = (length, at) => Array.from({ length }, (_, i) => at(i)).join(', ');

/**
 * @param {import('./formats.js').Format} format
 * @returns {Record<string, string>}
 */
export function trigonometry({ single, digits, series }) {
  /** Below this, a count of quarter turns times each short part of pi/2 is exact. */
  const nearLimit = single ? 1600 : 1.6e6;
  /** Words of 1 / (2 pi) that matter to one float. */
  const window = single ? 3 : 6;
  const fractions = single ? 'fractions[0]' : 'fractions[0] + fractions[1] + fractions[2]';
  const column = (/** @type {number} */ j) =>
    `(Math.imul(low, w[${j}]) >>> 0) + $mulHigh(low, w[${j + 1}])` +
    (single ? '' : ` + (Math.imul(high, w[${j + 1}]) >>> 0) + $mulHigh(high, w[${j + 2}])`);

  return {
    // Payne and Hanek's reduction. A large x is a whole number times a power of two, so the leading
    // bits of 1 / (2 pi) give only whole turns. Gives x in 2^-32 of a turn, as [whole, ...fractions].
    phase: `(x) => {
      const exponent = exponentOf(x) - ${digits - 1};
      ${
        single
          ? 'const low = ($bits(x) & 0x7fffff) | 0x800000;'
          : `const high = ($bits(x) & 0xfffff) | 0x100000;
             const low = $toInt((x - upperHalf(x)) * powerOfTwo(-exponent) - 2 ** 31) ^ 0x80000000;`
      }
      const table = [0, 0, ${series.turn}];
      const first = (exponent + 64) >> 5;
      const words = [${list(window + 1, (i) => `[${list(series.turn.length + 2 - window, (k) => `table[${k + i}]`)}][first]`)}];
      const w = [${list(window, (i) => `(words[${i}] << exponent) | (words[${i + 1}] >>> 1 >>> ~exponent)`)}];
      return [(${column(0)}) | 0, ${list(single ? 1 : 3, (j) => `(${column(j + 1)}) * 2 ** ${-32 * (j + 1)}`)}];
    }`,

    // [r, word]: |x| + offset is r plus the turns in word, which keeps only its top bits.
    reduceFar: `(x, offset, bits) => {
      const [whole, ...fractions] = phase(Math.abs(x));
      const turns = (whole + offset) | 0;
      const rest = (turns << bits) >> bits;
      const high = upperHalf(rest + ${fractions});
      const low = (rest & -256) - high + (rest & 255) + ${fractions};
      const r = high * ${SHORT_PI} + (high * ${Math.PI - SHORT_PI} + low * Math.PI);
      return [Math.abs(x) < Infinity ? r * 2 ** -31 : NaN, (turns - rest) | 0];
    }`,

    // sin(r) for |r| up to pi/2, negated if the top bit of word is set. Rounding must not pass 1.
    sineNearZero: `(r, word) => {
      const a = Math.abs(r);
      const z = r * r;
      const size = a * z * ${horner('z', series.sin)} + a;
      return flip(size > 1 ? 1 : size, $bits(r) ^ word);
    }`,
    sin: `(x) => {
      const n = $nearest(Math.abs(x) * (1 / Math.PI));
      let r = reduceByPi(Math.abs(x), n);
      let word = $toInt(n) << 31;
      if (Math.abs(x) > ${nearLimit}) [r, word] = reduceFar(x, 0, 1);
      return sineNearZero(r, word ^ $bits(x));
    }`,
    reduceByPi: `(x, n) => x${series.halfPi.map((part) => ` - n * ${2 * part}`).join('')}`,
    cos: `(x) => {
      const n = $nearest(Math.abs(x) * (1 / Math.PI) + 0.5);
      let r = reduceByPi(Math.abs(x), n - 0.5);
      let word = $toInt(n) << 31;
      if (Math.abs(x) > ${nearLimit}) [r, word] = reduceFar(x, 2 ** 30, 1);
      return sineNearZero(r, word);
    }`,
    tan: `(x) => {
      const n = $nearest(Math.abs(x) * (2 / Math.PI));
      let r = reduceByPi(Math.abs(x), n * 0.5);
      let word = $toInt(n) << 30;
      if (Math.abs(x) > ${nearLimit}) [r, word] = reduceFar(x, 0, 2);
      const z = r * r;
      const tangent = r * z * ${horner('z', series.tan)} + r;
      return flip(word & 2 ** 30 ? -1 / tangent : tangent, $bits(x));
    }`,

    // atan(small / large), for 0 <= small <= large.
    octantAngle: `(small, large) => {
      const isSteep = small > 0.5 * large;
      const r = (isSteep ? 0.5 * (small - large) : small) / (isSteep ? 0.5 * small + 0.5 * large : large);
      const z = r * r;
      return r * z * ${horner('z', series.atan)} + r + (isSteep ? Math.PI / 4 : 0);
    }`,
    atan: `(x) => {
      const a = Math.abs(x);
      const angle = octantAngle(a > 1 ? 1 : a, a > 1 ? a : 1);
      return flip(a > 1 ? Math.PI / 2 - angle : angle, $bits(x));
    }`,
    atan2: `(y, x) => {
      const a = Math.abs(y);
      const b = Math.abs(x);
      let angle = octantAngle(a > b ? b : a, a > b ? a : b);
      if (a === b) angle = a === 0 ? 0 : Math.PI / 4;
      if (a > b) angle = Math.PI / 2 - angle;
      return flip($bits(x) < 0 ? Math.PI - angle : angle, $bits(y));
    }`,

    // asin(a) up to a half, and beyond it half of acos(a).
    arcNearZero: `(a) => {
      const z = a > 0.5 ? 0.5 - 0.5 * a : a * a;
      const r = a > 0.5 ? Math.sqrt(z) : a;
      return r * z * ${horner('z', series.asin)} + r;
    }`,
    asin: `(x) => {
      const arc = arcNearZero(Math.abs(x));
      return flip(Math.abs(x) > 0.5 ? Math.PI / 2 - 2 * arc : arc, $bits(x));
    }`,
    acos: `(x) => {
      const arc = arcNearZero(Math.abs(x));
      if (Math.abs(x) > 0.5) return x < 0 ? Math.PI - 2 * arc : 2 * arc;
      return Math.PI / 2 - flip(arc, $bits(x));
    }`,
  };
}
