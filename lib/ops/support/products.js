// Gives matmul, conv2d and the matvecs their type, and keeps their integers exact on any device.

import { addingIn } from './adder.js';
import { lacksDoubles, requireDoubles } from './device.js';
import { withKits } from './kit.js';
import { converted, shapedLike, typeOfSums } from './types.js';

/** @typedef {import('../../api/plan/handle.js').Handle} Handle */
/** @typedef {import('../../api/plan/recorder.js').Recorder} Recorder */
/** @typedef {import('../../api/plan/recorder.js').Thread} Thread */
/** @typedef {import('./types.js').Sums} Sums */

/**
 * Records the op on arrays that stand for its own, and have their shapes.
 * @typedef {(type: Handle['type'], a: Handle, b: Handle, addend?: Handle) => Handle} Multiply
 */

/** @this {Thread} @param {number[]} data @param {number} shift @param {number} mask */
function digit(data, shift, mask) {
  const value = data[this.thread.x];
  const size = (Math.abs(value) >>> shift) & mask;
  return value < 0 ? -size : size;
}

/**
 * @this {Thread} @param {import('./adder.js').Adder<import('./words.js').Double>} adder
 * @param {number[]} totals @param {number[]} terms whole @param {number} shift
 */
function addShifted({ at, add, give }, totals, terms, shift) {
  const { high, low } = at(terms, this.thread.x);
  const shifted = { high: high === 0 ? 0 : (high + (shift << 20)) | 0, low };
  return give(add(at(totals, this.thread.x), shifted));
}

/**
 * Long multiplication, in digits so short that a sum of their products fits 32 bits.
 * @param {Recorder} plan
 * @param {Sums} sums
 * @param {number} bits in a digit
 * @param {Multiply} multiply
 */
function multiplyByDigits(plan, { factors, addend }, bits, multiply) {
  /** @param {Handle} data */
  const digitsOf = (data) => {
    const length = Math.ceil((8 * data.shape.Type.BYTES_PER_ELEMENT) / bits);
    const settings = { outputType: 'int32', output: [data.length] };
    return Array.from({ length }, (_, i) =>
      shapedLike(plan.launch(digit, settings, data.flat(), i * bits, 2 ** bits - 1), data),
    );
  };
  const [left, right] = factors.map(digitsOf);
  /** @type {[shift: number, a: Handle, b: Handle, addend?: Handle][]} */
  const parts = [];
  left.forEach((a, i) => right.forEach((b, j) => parts.push([(i + j) * bits, a, b])));
  if (addend) {
    const nothing = shapedLike(plan.zeros([left[0].length], 'int32'), left[0]);
    digitsOf(addend).forEach((digits, i) => parts.push([i * bits, nothing, right[0], digits]));
  }
  const { kit, settings, take } = addingIn(plan, 'float64');
  const first = multiply('int32', left[0], right[0]);
  const adding = { ...settings, output: [first.length] };
  let words = take(first);
  // Each is added as soon as it is made, so that they share their memory.
  for (const [shift, ...arrays] of first.length > 0 ? parts.slice(1) : []) {
    const part = take(multiply('int32', ...arrays));
    words = plan.launch(withKits(addShifted, kit), adding, words, part, shift).flat();
  }
  return words.as('float64').reshape(first.size);
}

/**
 * @param {Recorder} plan
 * @param {string} name the op's
 * @param {Sums} sums of two factors
 * @param {Multiply} multiply
 */
export function recordProducts(plan, name, sums, multiply) {
  const { factors, terms, addend } = sums;
  const { type, ofWords } = typeOfSums(plan, sums);
  const bits = Math.floor((31 - Math.log2(terms)) / 2);
  const hasWork = factors.every(({ length }) => length > 0) && terms > 0;
  if (ofWords && lacksDoubles(plan.gpu) && hasWork && bits > 0) {
    return multiplyByDigits(plan, sums, bits, multiply);
  }
  const used = type === 'float64' ? requireDoubles(plan.gpu, name) : type;
  /** @param {Handle} data */
  const within = (data) => (data.type === 'float64' ? converted(plan, data, used) : data);
  return multiply(used, within(factors[0]), within(factors[1]), addend && within(addend));
}
