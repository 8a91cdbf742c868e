// Turns an array of any type into 32-bit indices, or refuses it.

import { bitsOf } from './order.js';
import { isFloat } from './settings.js';

/** @typedef {import('../../api/plan/handle.js').Handle} Handle */
/** @typedef {import('../../api/plan/recorder.js').Recorder} Recorder */
/** @typedef {import('../../api/plan/recorder.js').Thread} Thread */

/** What is no index becomes -1. @this {Thread} @param {number[]} floats */
function fromFloats(floats) {
  const value = floats[this.thread.x];
  return value === Math.floor(value) && value >= 0 && value < 0x80000000 ? value : -1;
}

/** The same, on a device without doubles too. @this {Thread} @param {number[]} words */
function fromDoubles(words) {
  const [low, high] = [words[2 * this.thread.x], words[2 * this.thread.x + 1]];
  if (((high << 1) | low) === 0) return 0;
  const exponent = (high >> 20) - 1023;
  const digits = -0x80000000 | (high << 11) | (low >>> 21);
  const fraction = (digits << (exponent + 1)) | (low << 11);
  return exponent >= 0 && exponent < 31 && fraction === 0 ? digits >>> (31 - exponent) : -1;
}

/**
 * Reads at -1 - i where entry i is bad.
 * @this {Thread} @param {number[]} indices @param {number} last
 */
function refuseBad(indices, last) {
  const { x } = this.thread;
  const least = this.constants.rises && x > 0 ? Math.max(indices[x - 1], 0) : 0;
  if (indices[x] < least || indices[x] > last) this.store(0, indices[-1 - x]);
}

/**
 * @param {Recorder} plan
 * @param {Handle} given
 * @param {{ label: string, last: number, rises?: boolean }} rule
 */
export function checkedIndices(plan, given, { label, last, rises = false }) {
  const { length, type } = given;
  if (length === 0) return plan.zeros([0], 'int32');
  let indices = given.flat();
  const settings = { outputType: 'int32', output: [length] };
  if (type === 'float64') indices = plan.launch(fromDoubles, settings, bitsOf(given));
  else if (isFloat(given)) indices = plan.launch(fromFloats, settings, indices);

  const wanted = `whole numbers from 0 to ${last}${rises ? ' that never fall' : ''}`;
  /** @param {number} read */
  const explain = (read) => `${label} must be ${wanted}, and entry ${-1 - read} is not`;
  const checking = { ...settings, output: [1], threads: [length], constants: { rises } };
  plan.guard(explain, refuseBad, checking, indices, last);
  return indices;
}
