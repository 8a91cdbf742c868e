// Rounding, remainders, wide integers and random numbers.

/**
 * @param {import('./formats.js').Format} format
 * @returns {Record<string, string>}
 */
export const arithmetic = ({ single, digits, exponentShift, bias }) => ({
  round: `(x) => {
    const up = Math.ceil(x);
    return up - 0.5 > x ? up - 1 : up;
  }`,

  // JavaScript's x | 0.
  wrap: `(x) => {
    if (Math.abs(x) < 2 ** 31) return $toInt(x);
    const whole = Math.trunc(x);
    const low = whole - $nearest(whole * 2 ** -32) * 2 ** 32;
    return Math.abs(x) < 2 ** 96 ? $toInt(low) : 0;
  }`,

  // Clearing the bit below the top one keeps the conversion from rounding up.
  clz32: `(x) => {
    const exponent = ($bits(x & ~(x >>> 1) & 0x7fffffff) >> ${exponentShift}) - ${bias};
    return x < 0 ? 0 : Math.min(31 - exponent, 32);
  }`,

  // A bijection in which each bit of x changes about half of the result's.
  scramble: `(x) => {
    x = Math.imul(x ^ (x >>> 16), 0x85ebca6b);
    x = Math.imul(x ^ (x >>> 13), 0xc2b2ae35);
    return x ^ (x >>> 16);
  }`,

  random: `(seed, cell, draws) => {
    const key = scramble(seed);
    const sequence = scramble(key + Math.imul(draws + 1, 0x9e3779b9));
    return (scramble(scramble(cell ^ key) + sequence) >>> 8) * 2 ** -24;
  }`,

  // The leading half of a float's digits. Products of such halves are exact.
  upperHalf: `(x) => $fromBits($bits(x)${single ? ' & 0xfffff000' : ''})`,

  exponentOf: `(x) => ($bits(x) >> ${exponentShift}) - ${bias}`,
  powerOfTwo: `(n) => $fromBits((n + ${bias}) << ${exponentShift})`,

  // a % b for 0 <= a < 2^20 b. Every product and difference is exact, so fusing changes nothing.
  shortRemainder: `(a, b) => {
    const q = $nearest(a / b);
    const high = upperHalf(b);
    const rest = b - high;
    const part = upperHalf(${single ? 'q' : 'rest'});
    const r = ${
      single
        ? 'a - part * high - part * rest - (q - part) * high - (q - part) * rest'
        : 'a - q * high - q * part - q * (rest - part)'
    };
    return r < 0 ? r + b : r;
  }`,

  // x % b where b is 1, 2, 4...
  binaryRemainder: `(x, b, inverse) => {
    const a = Math.abs(x);
    return flip(a - Math.floor(a * inverse) * b, $bits(x));
  }`,

  // a % b for finite a >= b > 0, 20 bits at a time.
  longRemainder: `(a, b) => {
    const aIsTiny = a < 2 ** ${64 - bias};
    const bIsTiny = b < 2 ** ${64 - bias};
    if (aIsTiny) a *= 2 ** 64;
    if (bIsTiny) b *= 2 ** 64;
    const aExponent = exponentOf(a);
    const bExponent = exponentOf(b);
    const unit = b * powerOfTwo(1 - bExponent);
    let shift = aExponent - bExponent + (bIsTiny && !aIsTiny ? 64 : 0);
    let r = shortRemainder(a * powerOfTwo(1 - aExponent), unit);
    for (let iteration = 0; iteration < ${Math.ceil((2 * bias + digits) / 20)}; iteration++) {
      if (shift <= 0) break;
      const step = Math.min(shift, 20);
      r = shortRemainder(r * powerOfTwo(step), unit);
      shift = (shift - step) | 0;
    }
    return r * powerOfTwo(bExponent - 1) * (bIsTiny ? 2 ** -64 : 1);
  }`,

  remainder: `(x, y) => {
    const a = Math.abs(x);
    const b = Math.abs(y);
    let r = shortRemainder(a, b);
    if (!(a < b * 2 ** 20 && b > 2 ** ${64 - bias} && b < 2 ** ${bias - 24})) {
      if (a >= b && a < Infinity && b > 0) r = longRemainder(a, b);
      else r = a < b ? a : NaN;
    }
    return flip(r, $bits(x));
  }`,

  // Negates value if the top bit of word is set.
  flip: single
    ? '(value, word) => $fromBits($bits(value) ^ (word & 0x80000000))'
    : '(value, word) => ((word | 0) < 0 ? -value : value)',

  // Below, a whole value too large for float32 comes as its nearest float and its exact low word.
  // Together they give the high word, as long as the float is within 2^31 of the truth.
  mend: `(rough, low) => {
    const mended = $nearest((rough - low) * 2 ** -32) * 2 ** 32 + low;
    return Math.abs(rough) <= 2 ** 53 && mended !== rough ? mended : rough;
  }`,

  wideRemainder: `(a, aLow, b, bLow) => {
    if (Math.abs(a) < 2 ** 30 && Math.abs(b) < 2 ** 30) return (aLow % bLow) | 0;
    if (!(Math.abs(a) < 2 ** 62 && fitsWord(b, bLow))) {
      return Math.abs(a) < Math.abs(b) ? aLow : (a % b) | 0;
    }
    const flips = isNegative(a, aLow);
    const low = (flips ? -aLow : aLow) >>> 0;
    const m = (isNegative(b, bLow) ? -bLow : bLow) >>> 0;
    const high = $toInt($nearest((Math.abs(a) - low) * 2 ** -32));
    const carried = $mulMod(high, -m, m);
    const rest = (low % m) >>> 0;
    const size = rest >= (m - carried) >>> 0 ? rest + carried - m : rest + carried;
    return m === 0 ? 0 : (flips ? -size : size) | 0;
  }`,

  // The float form of that remainder, unless it is not a 32-bit number.
  checkedRemainder: `(a, b, bLow, fromLowWord) => {
    if (Math.abs(a) < 2 ** 62 && fitsWord(b, bLow) && b !== 0) return fromLowWord;
    return a % b;
  }`,

  // The same two for a divisor that may itself be wider than 32 bits.
  widerRemainder: `(a, aLow, b, bLow) => {
    if (fitsWord(b, bLow) || !areWide(a, b)) return wideRemainder(a, aLow, b, bLow);
    return (aLow - Math.imul($toInt(shortQuotient(a, aLow, b, bLow)), bLow)) | 0;
  }`,

  widerFloatRemainder: `(a, aLow, b, bLow, low) => {
    const isShort = fitsWord(b, bLow);
    if (!(isShort ? Math.abs(a) < 2 ** 62 && b !== 0 : areWide(a, b))) return a % b;
    const flips = isNegative(a, aLow);
    const size = (flips ? -low : low) >>> 0;
    const high = $nearest((Math.abs(a - shortQuotient(a, aLow, b, bLow) * b) - size) * 2 ** -32);
    return a === 0 && aLow === 0 ? a : flip((isShort ? 0 : high * 2 ** 32) + size, -flips);
  }`,

  areWide: '(a, b) => Math.abs(a) < 2 ** 52 && Math.abs(b) < 2 ** 52',

  // a / b truncated, where that is below 2^20.
  shortQuotient: `(a, aLow, b, bLow) => {
    const q = $nearest(a / b);
    const restLow = (aLow - Math.imul($toInt(q), bLow)) | 0;
    const rest = $nearest((a - q * b - restLow) * 2 ** -32) * 2 ** 32 + restLow;
    return rest * a < 0 ? q - Math.sign(q) : q;
  }`,

  // The float alone cannot tell: the largest 32-bit values round to 2^32.
  fitsWord: '(value, low) => Math.abs(value) - ((value < 0 ? -low : low) >>> 0) < 2 ** 31',

  isNegative: '(value, low) => (Math.abs(value) < 2 ** 30 ? low < 0 : value < 0)',

  // Starts from the floats' quotient, and corrects it twice by what it leaves over.
  floorQuotient: `(a, aLow, b, bLow) => {
    const isShort = Math.abs(b) < 2 ** 30;
    if (isShort && Math.abs(a) < 2 ** 30) return Math.floor(aLow / bLow) | 0;
    if (isShort) b = bLow;
    const rough = Math.floor(a / b);
    const estimate = rough | 0;
    if (!(Math.abs(a) < 2 ** 52 && Math.abs(b) < 2 ** 52 && b !== 0)) return estimate;
    const restLow = (aLow - Math.imul(estimate, bLow)) | 0;
    const rest = $nearest((a - rough * b - restLow) * 2 ** -32) * 2 ** 32 + restLow;
    const more = $nearest(rest / b);
    const lastLow = (restLow - Math.imul($toInt(more), bLow)) | 0;
    const last = rest - more * b;
    const overshot = b < 0 ? isNegative(-last, -lastLow | 0) : isNegative(last, lastLow);
    return (estimate + $toInt(more) + (isShort ? Math.floor(lastLow / bLow) | 0 : -overshot)) | 0;
  }`,

  ceilQuotient: '(a, aLow, b, bLow) => -floorQuotient(-a, -aLow | 0, b, bLow) | 0',

  truncQuotient: `(a, aLow, b, bLow) => {
    const flips = isNegative(a, aLow) !== isNegative(b, bLow);
    const size = floorQuotient(flips ? -a : a, (flips ? -aLow : aLow) | 0, b, bLow);
    return (flips ? -size : size) | 0;
  }`,
});
