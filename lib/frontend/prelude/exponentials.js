// exp, log, pow and what is built on them. The common path of each is straight-line code.

import { horner } from './formats.js';

/**
 * @param {import('./formats.js').Format} format
 * @returns {Record<string, string>}
 */
export function exponentials({ single, digits, exponentShift, bias, series }) {
  const [ln2High, ln2Low] = series.ln2;
  const [log10eHigh, log10eLow] = series.log10e;
  const sqrtHalfBits = single ? 0x3f3504f3 : 0x3fe6a09e;
  /** Within this, e^x and its power of two are normal numbers. */
  const normalExp = Math.floor((bias - 2) * Math.LN2);
  /** Beyond this, e^x is 0 or Infinity. */
  const finiteExp = Math.ceil((bias + digits) * Math.LN2);
  /** Beyond this, 1 is nothing beside e^x. */
  const hugeExp = Math.ceil((digits + 2) * Math.LN2);

  return {
    // e^r and e^r - 1, for |r| up to ln 2 / 2.
    expNearZero: `(r) => ${horner('r', [1, ...series.exp])}`,
    expm1NearZero: `(r) => r * r * ${horner('r', series.expm1)} + r`,
    reduceByLn2: `(x, n) => x - n * ${ln2High} - n * ${ln2Low}`,

    // value * 2^n in two steps, so that either end of the range is reached.
    scale: '(value, n) => value * powerOfTwo(n >> 1) * powerOfTwo(n - (n >> 1))',
    beyondExp: '(x) => (x > 0 ? Infinity : x < 0 ? 0 : x)',

    // 2^shift e^x
    shiftedExp: `(x, shift) => {
      const n = $nearest(x * Math.LOG2E);
      const value = expNearZero(reduceByLn2(x, n));
      const exponent = ($toInt(n) + shift) | 0;
      let result = value * powerOfTwo(exponent);
      if (!(Math.abs(x) < ${normalExp})) {
        result = Math.abs(x) < ${finiteExp} ? scale(value, exponent) : beyondExp(x);
      }
      return result;
    }`,
    exp: '(x) => shiftedExp(x, 0)',

    moderateExpm1: `(x) => {
      const n = $nearest(x * Math.LOG2E);
      const power = powerOfTwo($toInt(n));
      return expm1NearZero(reduceByLn2(x, n)) * power + (power - 1);
    }`,
    expm1: `(x) => {
      if (Math.abs(x) < ${hugeExp}) return x === 0 ? x : moderateExpm1(x);
      return exp(x) - 1;
    }`,
    tanh: `(x) => {
      const twice = Math.abs(x) * 2;
      const q = moderateExpm1(twice > ${hugeExp} ? ${hugeExp} : twice);
      return flip(q / (q + 2), $bits(x));
    }`,
    sinh: `(x) => {
      const a = Math.abs(x);
      const q = moderateExpm1(a);
      let size = 0.5 * (q + q / (q + 1));
      if (!(a < ${hugeExp})) size = shiftedExp(a, -1);
      return flip(size, $bits(x));
    }`,
    cosh: `(x) => {
      const half = shiftedExp(Math.abs(x), -1);
      return half + 0.25 / half;
    }`,

    // Whether x is positive, and neither it nor its reciprocal is subnormal.
    isOrdinary: `(x) => ($bits(x) - ${1 << exponentShift}) >>> 0 < ${(2 * bias - 3) << exponentShift}`,

    // [e, f] such that an ordinary x is 2^e (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
    decompose: `(x) => {
      const e = (($bits(x) - ${sqrtHalfBits}) | 0) >> ${exponentShift};
      return [e, ${single ? '$fromBits($bits(x) - (e << 23))' : 'x * powerOfTwo(-e)'} - 1];
    }`,
    // The same for any x. Where there is no finite logarithm, e is the one that there is.
    decomposeAny: `(x) => {
      let [e, f] = decompose(x);
      if (!isOrdinary(x)) {
        [e, f] = decompose(x * (x < 1 ? 2 ** 64 : 2 ** -64));
        e += x < 1 ? -64 : 64;
        if (!(x > 0 && x < Infinity)) {
          e = x === 0 ? -Infinity : x > 0 ? x : NaN;
          f = 0;
        }
      }
      return [e, f];
    }`,

    log1pNearZero: single
      ? `(f) => f * f * ${horner('f', series.log)} + f`
      : `(f) => {
          const s = f / (f + 2);
          const z = s * s;
          return f - s * (f - 2 * z * ${horner('z', [1 / 3, ...series.atanh])});
        }`,
    log: `(x) => {
      const [e, f] = decomposeAny(x);
      return e * Math.LN2 + log1pNearZero(f);
    }`,
    log2: `(x) => {
      const [e, f] = decomposeAny(x);
      return log1pNearZero(f) * Math.LOG2E + e;
    }`,
    log1p: `(x) => {
      const [e] = decompose(x + 1);
      const shrink = powerOfTwo(-e);
      let result = e * Math.LN2 + log1pNearZero(x * shrink + (shrink - 1));
      if (!isOrdinary(x + 1)) result = log(x + 1);
      return x === 0 ? x : result;
    }`,

    // log(2^e (1 + f)) as [high, low], to well beyond a float's digits: 2 atanh(s), with s so short
    // that its cube is exact.
    preciseLog: `(e, f) => {
      const s = f / (f + 2);
      const short = $fromBits($bits(s) & ${single ? -65536 : -16});
      const fHigh = upperHalf(f);
      const sLow = (f - 2 * short - short * fHigh - short * (f - fHigh)) / (f + 2);
      const cube = short * short * short;
      const third = upperHalf(cube * (1 / 3));
      const z = s * s;
      const tail = z * z * s * ${horner('z', series.atanh)} + (cube - 3 * third) * (1 / 3);
      const rest = 2 * (sLow * (short * s + sLow * sLow * (1 / 3)) + tail + sLow) + e * ${ln2Low};
      const high = upperHalf(e * ${ln2High} + 2 * (short + third) + rest);
      return [high, e * ${ln2High} - high + 2 * short + 2 * third + rest];
    }`,
    // Precise, so that powers of ten give whole numbers.
    log10: `(x) => {
      const [e, f] = decomposeAny(x);
      const [high, low] = preciseLog(e, f);
      const result = high * ${log10eHigh} + (high * ${log10eLow} + low * Math.LOG10E);
      return Math.abs(e) < Infinity ? result : e;
    }`,

    // By squaring, which is exact whenever the result can be.
    isSmallWhole: '(y) => y === $nearest(y) && Math.abs(y - 4) <= 12',
    powSmallWhole: `(x, y) => {
      const n = $toInt(Math.abs(y));
      let result = n & 1 ? x : 1;
      ${[2, 4, 8, 16].map((bit) => `x *= x; if (n & ${bit}) result *= x;`).join('\n')}
      return y < 0 ? 1 / result : result;
    }`,
    powAny: `(x, y) => {
      const [e, f] = decomposeAny(Math.abs(x));
      const [high, low] = preciseLog(e, f);
      const yHigh = upperHalf(y);
      const major = yHigh * high;
      const minor = (y - yHigh) * high + y * low;
      const rough = y * (Math.abs(e) < Infinity ? high + low : e);
      const n = $nearest(rough * Math.LOG2E);
      const value = expm1NearZero(major - n * ${ln2High} + minor - n * ${ln2Low}) + 1;
      const size = Math.abs(rough) < ${finiteExp} ? scale(value, $toInt(n)) : beyondExp(rough);
      if (y !== $nearest(y)) return x < 0 && x > -Infinity ? NaN : size;
      return y * 0.5 === $nearest(y * 0.5) ? size : flip(size, $bits(x));
    }`,
    powWhole: '(x, y) => (isSmallWhole(y) ? powSmallWhole(x, y) : powAny(x, y))',
    // A plain logarithm will do while the exponent does not magnify its error too much.
    pow: `(x, y) => {
      const [e, f] = decompose(x);
      const fraction = y * (log1pNearZero(f) * Math.LOG2E);
      const yHigh = upperHalf(y);
      const major = yHigh * e;
      const minor = (y - yHigh) * e + fraction;
      const n = $nearest(major + minor);
      let result = expNearZero((major - n + minor) * Math.LN2) * powerOfTwo($toInt(n));
      const isEasy = isOrdinary(x) && Math.abs(fraction) < 3 && Math.abs(n) < ${bias - 1};
      if (!isEasy || y === $nearest(y)) result = powWhole(x, y);
      return result;
    }`,

    asinh: `(x) => {
      const a = Math.abs(x);
      let size = log1p(a + (a * a) / (1 + Math.sqrt(a * a + 1)));
      if (!(a < 2 ** 30)) size = log(a) + Math.LN2;
      return flip(size, $bits(x));
    }`,
    acosh: `(x) => {
      if (x >= 1 && x < 2 ** 30) return log1p(x - 1 + Math.sqrt((x - 1) * (x + 1)));
      return x < 1 ? NaN : log(x) + Math.LN2;
    }`,
    atanh: `(x) => {
      const a = Math.abs(x);
      return flip(0.5 * log1p((2 * a) / (1 - a)), $bits(x));
    }`,

    // One step of Newton's method mends a rough root.
    cbrt: `(x) => {
      const a = Math.abs(x);
      const rough = exp(log(a) * (1 / 3));
      const root = rough - (rough - a / (rough * rough)) * (1 / 3);
      return a > 0 && a < Infinity ? flip(root, $bits(x)) : x;
    }`,
    hypot: `(x, y) => {
      const squares = x * x + y * y;
      if (squares > 2 ** ${digits + 2 - bias} && squares < Infinity) return Math.sqrt(squares);
      if (Math.abs(x) === Infinity || Math.abs(y) === Infinity) return Infinity;
      const exponent = squares < 1 ? ${Math.round(bias * 0.75)} : ${-Math.round(bias * 0.75)};
      x *= powerOfTwo(exponent);
      y *= powerOfTwo(exponent);
      return Math.sqrt(x * x + y * y) * powerOfTwo(-exponent);
    }`,
  };
}
