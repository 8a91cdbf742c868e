import { GPU } from '../../lib/index.js';

/** Pinned, so that every loop that can be launched is. */
export const pinned = new GPU({ mode: 'simd' });

export const ramp = (Type, length, at = (i) => ((i * 7) % 23) - 5) =>
  Type.from({ length }, (_, i) => at(i));

export function effectsOf(fn, args) {
  try {
    return { result: fn(...args), args };
  } catch (error) {
    return { error: String(error), args };
  }
}

/**
 * Checks that a function does the same once it is compiled, and that its explanation has these words.
 * Gives the compiled function.
 */
export function agrees(t, fn, makeArguments, words, settings) {
  const compiled = pinned.compile(fn, settings);
  const actual = effectsOf(compiled, makeArguments());
  const explanation = compiled.explain().replace(/\s+/g, ' ');
  t.strictSame(actual, effectsOf(fn, makeArguments()));
  t.match(explanation, words);
  return compiled;
}
