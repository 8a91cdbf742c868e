// What is known of a number, and how each operation carries that from its operands to its result.

/**
 * @typedef {object} NumberFacts
 * @property {number} lo
 * @property {number} hi
 * @property {boolean} whole
 * @property {boolean} wild it may be NaN, or a whole value that has grown or been rounded to anything
 * @property {boolean} minusZero it may be -0
 * @property {boolean} fromData the launch's sizes and scalars do not bound it
 */

export const INT_MIN = -(2 ** 31);
export const INT_MAX = 2 ** 31 - 1;
export const UINT_MAX = 2 ** 32 - 1;

/** Covers a few float32 roundings. */
const SLACK = 2 ** -20;
const FLOAT_OVERFLOW = 1e37;

/**
 * @param {number} lo
 * @param {number} hi
 * @returns {NumberFacts}
 */
export function wholeRange(lo, hi, fromData = false) {
  return { lo, hi, whole: true, wild: false, minusZero: false, fromData };
}

/** @returns {NumberFacts} */
export function anyFloat(fromData = false) {
  return { lo: -Infinity, hi: Infinity, whole: false, wild: true, minusZero: true, fromData };
}

/**
 * @param {number} value
 * @returns {NumberFacts}
 */
export function exactly(value) {
  if (Number.isNaN(value)) return anyFloat();
  const whole = Number.isSafeInteger(value);
  const minusZero = Object.is(value, -0);
  return { lo: value, hi: value, whole, wild: false, minusZero, fromData: false };
}

/**
 * @param {NumberFacts} a
 * @param {NumberFacts} b
 * @returns {NumberFacts}
 */
export function union(a, b) {
  return {
    lo: Math.min(a.lo, b.lo),
    hi: Math.max(a.hi, b.hi),
    whole: a.whole && b.whole,
    wild: a.wild || b.wild,
    minusZero: a.minusZero || b.minusZero,
    fromData: a.fromData || b.fromData,
  };
}

/** @param {NumberFacts} a */
export const isInt32 = (a) => a.whole && !a.wild && a.lo >= INT_MIN && a.hi <= INT_MAX;
/** @param {NumberFacts} a */
export const isUint32 = (a) => a.whole && !a.wild && a.lo >= 0 && a.hi <= UINT_MAX;
/** @param {NumberFacts} a */
export const is32Bit = (a) => isInt32(a) || isUint32(a);
/** @param {NumberFacts} a */
export const mayBeZero = (a) => a.lo <= 0 && a.hi >= 0;
/** @param {NumberFacts} a */
export const magnitude = (a) => Math.max(-a.lo, a.hi);
/** @param {NumberFacts} a */
const mayBeInfinite = (a) => magnitude(a) === Infinity;

/**
 * The result of arithmetic, with room for a float's rounding and overflow.
 * @param {NumberFacts} like gives everything but the range
 * @param {number[]} corners
 * @param {boolean} minusZero
 * @returns {NumberFacts}
 */
function arithmetic(like, corners, minusZero) {
  let lo = Math.min(...corners);
  let hi = Math.max(...corners);
  if (!like.whole) {
    lo -= Math.abs(lo) * SLACK;
    hi += Math.abs(hi) * SLACK;
  }
  lo = lo > -FLOAT_OVERFLOW ? Math.min(lo, FLOAT_OVERFLOW) : -Infinity;
  hi = hi < FLOAT_OVERFLOW ? Math.max(hi, -FLOAT_OVERFLOW) : Infinity;
  const { whole, fromData } = like;
  const wild = like.wild || (whole && Math.max(-lo, hi) === Infinity);
  return { lo, hi, whole, wild, minusZero: minusZero || (!whole && lo < 0), fromData };
}

/**
 * @param {NumberFacts} a
 * @param {NumberFacts} b
 */
function operands(a, b) {
  const both = union(a, b);
  both.wild ||= mayBeInfinite(a) || mayBeInfinite(b);
  return both;
}

/**
 * @param {NumberFacts} a
 * @param {NumberFacts} b
 */
function quotients(a, b) {
  return [a.lo / b.lo, a.lo / b.hi, a.hi / b.lo, a.hi / b.hi].map((corner) => corner || 0);
}

/**
 * `round(a / b)` for whole `a` and `b`.
 * @param {(value: number) => number} round
 * @param {NumberFacts} a
 * @param {NumberFacts} b
 */
export function wholeQuotient(round, a, b) {
  const like = operands(a, b);
  if (mayBeZero(b)) return { ...anyFloat(like.fromData), whole: true };
  const signed = round === Math.floor ? a.minusZero || b.lo < 0 : like.minusZero || like.lo < 0;
  return arithmetic(like, quotients(a, b).map(round), signed);
}

/**
 * @param {(value: number) => number} round
 * @returns {(a: NumberFacts) => NumberFacts}
 */
function rounding(round) {
  return (a) => {
    if (a.whole) return a;
    const [lo, hi] = [round(a.lo), round(a.hi)];
    const wild = a.wild || lo < INT_MIN || hi > INT_MAX;
    return { lo, hi, whole: true, wild, minusZero: a.minusZero || a.lo < 0, fromData: a.fromData };
  };
}

/**
 * The range of `a | 0`.
 * @param {NumberFacts} a
 */
function wrapped(a) {
  if (a.lo < INT_MIN || a.hi > INT_MAX) return wholeRange(INT_MIN, INT_MAX, a.fromData);
  const range = wholeRange(Math.trunc(a.lo), Math.trunc(a.hi), a.fromData);
  return a.wild ? union(range, wholeRange(0, 0)) : range;
}

/**
 * @param {(a: NumberFacts, b: NumberFacts) => [number, number] | false} range of 32-bit operands, if it is known
 * @returns {(a: NumberFacts, b: NumberFacts) => NumberFacts}
 */
function bitwise(range) {
  return (a, b) => {
    const [lo, hi] = range(wrapped(a), wrapped(b)) || [INT_MIN, INT_MAX];
    return wholeRange(lo, hi, a.fromData || b.fromData);
  };
}

/**
 * @param {NumberFacts} a
 * @param {NumberFacts} b
 * @returns {[number, number]}
 */
function sharedBits(a, b) {
  if (b.lo === 0 && b.hi === 0) return [a.lo, a.hi];
  const top = 2 ** (32 - Math.clz32(Math.max(a.hi, b.hi, ~a.lo, ~b.lo)));
  return [a.lo < 0 || b.lo < 0 ? -top : 0, top - 1];
}

/**
 * The least and the greatest count of a shift.
 * @param {NumberFacts} count
 */
const shifts = (count) => (count.lo >= 0 && count.hi < 32 ? [count.lo, count.hi] : [0, 31]);

/**
 * @param {NumberFacts} range
 * @returns {[number, number] | false}
 */
const unlessWrapped = (range) => isInt32(range) && [range.lo, range.hi];

/** @type {Record<string, (...operands: NumberFacts[]) => NumberFacts>} */
export const TRANSFER = {
  number: (a) => a,
  add: (a, b) => arithmetic(operands(a, b), [a.lo + b.lo, a.hi + b.hi], a.minusZero && b.minusZero),
  sub: (a, b) => arithmetic(operands(a, b), [a.lo - b.hi, a.hi - b.lo], a.minusZero),
  mul(a, b) {
    const like = operands(a, b);
    const corners = [a.lo * b.lo, a.lo * b.hi, a.hi * b.lo, a.hi * b.hi];
    const signedZero = (mayBeZero(a) && b.lo < 0) || (mayBeZero(b) && a.lo < 0);
    return arithmetic(
      like,
      corners.map((corner) => corner || 0),
      like.minusZero || signedZero,
    );
  },
  div(a, b) {
    const like = { ...operands(a, b), whole: false };
    // A float that is merely near zero may have become zero.
    if (b.lo < SLACK && b.hi > -SLACK) return anyFloat(like.fromData);
    return arithmetic(like, quotients(a, b), a.minusZero || b.lo < 0);
  },
  mod(a, b) {
    const like = operands(a, b);
    like.wild ||= mayBeZero(b) || !like.whole;
    const most = Math.max(magnitude(b) - Number(like.whole), 0);
    const corners = [Math.max(Math.min(a.lo, 0), -most), Math.min(Math.max(a.hi, 0), most)];
    return arithmetic(like, corners, a.minusZero || a.lo < 0);
  },
  neg: (a) => ({ ...a, lo: -a.hi, hi: -a.lo, minusZero: mayBeZero(a) }),
  abs: (a) => ({ ...a, lo: Math.max(a.lo, -a.hi, 0), hi: magnitude(a), minusZero: false }),
  min: (a, b) => ({ ...union(a, b), hi: Math.min(a.hi, b.hi) }),
  max: (a, b) => ({ ...union(a, b), lo: Math.max(a.lo, b.lo) }),
  fround: (a) => arithmetic({ ...a, whole: false }, [a.lo, a.hi], a.minusZero),
  floor: rounding(Math.floor),
  ceil: rounding(Math.ceil),
  trunc: rounding(Math.trunc),
  round: rounding(Math.round),
  // The prelude goes on with it as a float, so it does not count as whole.
  nearest: (a) => ({ ...rounding(Math.floor)(a), hi: Math.ceil(a.hi), whole: false }),
  select: (_, a, b) => union(a, b),
  phi: union,

  and: bitwise((a, b) => {
    const most = Math.min(a.lo < 0 ? Infinity : a.hi, b.lo < 0 ? Infinity : b.hi);
    return most < Infinity ? [0, most] : sharedBits(a, { ...b, lo: b.lo || -1 });
  }),
  or: bitwise(sharedBits),
  xor: bitwise(sharedBits),
  shl: bitwise((a, b) => {
    const [least, most] = shifts(b);
    return unlessWrapped(TRANSFER.mul(a, wholeRange(2 ** least, 2 ** most)));
  }),
  shr: bitwise((a, b) => {
    const [least, most] = shifts(b);
    return [Math.min(a.lo >> least, a.lo >> most), Math.max(a.hi >> least, a.hi >> most)];
  }),
  shr_u: bitwise((a, b) => [0, (a.lo < 0 ? -1 : a.hi) >>> shifts(b)[0]]),
  imul: bitwise((a, b) => unlessWrapped(TRANSFER.mul(a, b))),
  iadd: bitwise((a, b) => unlessWrapped(TRANSFER.add(a, b))),
  index: (a) => (a.wild ? wholeRange(INT_MIN, INT_MAX, a.fromData) : wrapped(a)),
  clz32: (a) => wholeRange(0, 32, a.fromData),
  random: () => ({ ...wholeRange(0, 1, true), whole: false }),
};

// The prelude's own, which give some 32-bit integer.
for (const op of ['bits', 'toInt']) {
  TRANSFER[op] = (a) => wholeRange(INT_MIN, INT_MAX, a.fromData);
}
for (const op of ['mulHigh', 'mulMod']) TRANSFER[op] = (a) => wholeRange(0, UINT_MAX, a.fromData);
