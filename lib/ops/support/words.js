// Adds doubles as pairs of 32-bit words, with IEEE 754's very bits, for a device that lacks them.

/** @typedef {{ high: number, low: number }} Double */
/** @typedef {{ top: number, bottom: number }} Digits 53 bits and 4 to round by, as 29 and 28 */

/**
 * A kit.
 * @returns {import('./adder.js').Adder<Double>}
 */
export function inWords() {
  const [sign, infinity, mask] = [-0x80000000, 0x7ff00000, 0xfffffff];

  /** @type {(a: Double, b: Double) => boolean} */
  const isSmaller = (a, b) => {
    const [first, second] = [a.high & ~sign, b.high & ~sign];
    return first < second || (first === second && a.low >>> 0 < b.low >>> 0);
  };
  /** @param {Double} a */
  const signOf = (a) => {
    if (isSmaller({ high: infinity, low: 0 }, a)) return NaN;
    return ((a.high << 1) | a.low) === 0 ? 0 : (a.high >> 31) | 1;
  };
  /** A subnormal has the least normal's. @param {Double} a */
  const exponentOf = (a) => Math.max((a.high & infinity) >> 20, 1);
  /** @type {(a: Double) => Digits} */
  const digitsOf = (a) => ({
    top: (((a.high & ~sign) - ((exponentOf(a) - 1) << 20)) << 8) | (a.low >>> 24),
    bottom: (a.low << 4) & mask,
  });
  /** @type {(digits: Digits, by: number) => Digits} The last bit notes whether any were lost. */
  const down = ({ top, bottom }, by) => ({
    top: top >> by,
    bottom: ((top << (28 - by)) & mask) | (bottom >> by) | Math.min(bottom & ~(-1 << by), 1),
  });
  /** @type {(digits: Digits, by: number) => Digits} */
  const up = ({ top, bottom }, by) => ({
    top: (top << by) | (bottom >> (28 - by)),
    bottom: (bottom << by) & mask,
  });
  /** @type {(move: typeof up, digits: Digits, by: number) => Digits} One move goes up to 28. */
  const twice = (move, digits, by) => move(move(digits, by >> 1), by - (by >> 1));
  /** @type {(top: number, bottom: number) => Digits} */
  const carry = (top, bottom) => ({ top: (top + (bottom >> 28)) | 0, bottom: bottom & mask });

  /** @type {(big: Double, small: Double) => Double} */
  const addToLarger = (big, small) => {
    const exponent = exponentOf(big);
    const a = digitsOf(big);
    const b = twice(down, digitsOf(small), Math.min(exponent - exponentOf(small), 56));
    const way = ((big.high ^ small.high) >> 31) | 1;
    if (exponent === 2047) {
      const cancels = way < 0 && exponentOf(small) === 2047;
      return { high: cancels ? ~sign : big.high, low: big.low };
    }
    const sum = carry(a.top + Math.imul(way, b.top), (a.bottom + Math.imul(way, b.bottom)) | 0);
    if ((sum.top | sum.bottom) === 0) return { high: big.high & small.high & sign, low: 0 };

    const zeros = sum.top === 0 ? Math.clz32(sum.bottom) + 25 : Math.clz32(sum.top) - 3;
    const shift = Math.min(zeros, exponent - 1);
    const moved = twice(up, down(sum, shift < 0 ? 1 : 0), Math.max(shift, 0));
    const { top, bottom } = carry(moved.top, (moved.bottom + 7 + ((moved.bottom >> 4) & 1)) | 0);
    // The leading digit adds the last 1 to the exponent.
    const size = Math.min((((exponent - shift - 1) << 20) + (top >> 8)) >>> 0, infinity);
    const low = size === infinity ? 0 : (top << 24) | (bottom >> 4);
    return { high: size | (big.high & sign), low };
  };

  return {
    zero: { high: 0, low: 0 },
    at: (words, i) => ({ high: words[2 * i + 1], low: words[2 * i] }),
    add: (a, b) => addToLarger(isSmaller(a, b) ? b : a, isSmaller(a, b) ? a : b),
    signOf,
    isBelow: (a, b) => {
      const [first, second] = [signOf(a), signOf(b)];
      if (first !== second) return first < second;
      return first < 0 ? isSmaller(b, a) : isSmaller(a, b);
    },
    give: ({ high, low }) => [low, high],
    giveFour: (a, b, c, d, part) => {
      const [first, second] = [part === 0 ? a : c, part === 0 ? b : d];
      return [first.low, first.high, second.low, second.high];
    },
  };
}
