// The conformance suite: every backend against the kernel run as plain JavaScript, element by
// element. It needs neither Node nor a test framework, so a browser can run it too.

import arithmetic from './cases/arithmetic.js';
import arrays from './cases/arrays.js';
import control from './cases/control.js';
import loops from './cases/loops.js';
import math from './cases/math.js';
import memory from './cases/memory.js';
import programs from './cases/programs.js';
import syntax from './cases/syntax.js';
import values from './cases/values.js';
import { TYPED_ARRAYS, flatten, runPlain, ulpsApart } from './reference.js';

/**
 * A case has a `name`, a `kernel`, an `output`, and as it needs:
 * - `args`, or a function that makes them from the library
 * - `settings` for the kernel
 * - `plain`, the function to compare with, where the kernel relies on a rule of the language
 * - `expected`, the flat result, or `throws`, the error's code and a pattern for its message
 * - `ulps`, the error allowed in an element, or a function of its position; by default none
 * - `longLoops`, if a driver may cut it short
 */
export const cases = [
  ...arithmetic,
  ...control,
  ...loops,
  ...arrays,
  ...memory,
  ...syntax,
  ...values,
  ...programs,
  ...math,
];

const MISMATCHES_SHOWN = 5;

/**
 * Runs one case, and gives what went wrong: nothing if it passed.
 * @param {object} library the package's exports
 * @param {object} options for `new GPU`. A case is in single unless these or its own say otherwise.
 * @returns {Promise<string[]>}
 */
export async function runCase(library, options, testCase) {
  const { kernel, output, settings, throws } = testCase;
  const args = typeof testCase.args === 'function' ? testCase.args(library) : (testCase.args ?? []);
  const gpu = new library.GPU({ precision: 'single', outputType: 'float32', ...options });
  try {
    const result = await gpu.createKernel(kernel, { ...settings, output })(...args);
    return throws ? [`no ${throws[0]} was thrown`] : compare(testCase, flatten(result), args);
  } catch (error) {
    if (!throws || error.code !== throws[0]) throw error;
    return throws[1].test(error.message) ? [] : [`the message was: ${error.message}`];
  } finally {
    await gpu.destroy();
  }
}

/** A refusal with its reason is right for a GPU that lacks float64 or cuts loops short. */
export function isBeyondDevice({ settings, longLoops }, error) {
  if (longLoops) return error.code === 'ERR_LOOP_LIMIT' && /driver/.test(error.message);
  return settings?.precision === 'double' && error.code === 'ERR_UNSUPPORTED';
}

function compare(testCase, actual, args) {
  const { settings = {}, ulps = 0 } = testCase;
  const Stored = TYPED_ARRAYS[settings.outputType ?? 'float32'];
  const expected = testCase.expected ?? runPlain(testCase, args);
  if (actual.length !== expected.length) {
    return [`${actual.length} elements instead of ${expected.length}`];
  }
  const stored = Stored.from(expected);
  const problems = [];
  for (let i = 0; i < actual.length && problems.length < MISMATCHES_SHOWN; i++) {
    if (Object.is(actual[i], stored[i])) continue;
    const allowed = typeof ulps === 'function' ? ulps(i) : ulps;
    const apart = ulpsApart(actual[i], expected[i], Stored === Float64Array);
    if (allowed > 0 && apart <= allowed) continue;
    const detail = testCase.describe?.(i, args) ?? `element ${i}`;
    problems.push(`${detail}: ${show(actual[i])} instead of ${show(stored[i])} (${apart} ulp)`);
  }
  return problems;
}

const show = (value) => (Object.is(value, -0) ? '-0' : String(value));
