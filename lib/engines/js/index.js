// The `js` backend: one JavaScript function that computes the whole output.

import { BoundedCache } from '../../core/cache.js';
import { createFunction } from '../../core/evaluate.js';
import { printProgram } from './print.js';

/** @type {import('../engine.js').Device} */
export const JS_DEVICE = {
  id: 'js',
  name: 'JavaScript',
  backend: 'js',
  type: 'cpu',
  memory: 0,
  unifiedMemory: true,
  driver: '',
  float64: true,
  keepsNaN: true,
};

/**
 * `kernel(sizeX, sizeY, sizeZ, ...buffers, ...params)` runs every thread, and gives a fault for
 * `faultError` if there was one. Buffers and parameters are as the compiled kernel lists them.
 * A buffer is a flat typed array of its element type; a float buffer may also be a plain array.
 * @typedef {(...launch: (number | boolean | ArrayLike<number> | undefined)[]) =>
 *   { code: number, detail: number } | undefined} JsKernel
 */

/**
 * Values to compile in. Their places in the call remain, and what is passed there is ignored.
 * @typedef {object} Known
 * @property {number[]} [size] threads along x, y and z
 * @property {(number | undefined)[]} [params]
 * @property {number[]} [lengths] of each bound buffer
 * @property {number} [samples] runs only this many threads along each axis, spread evenly
 */

const VARIANTS_KEPT = 64;

/** @type {WeakMap<object, BoundedCache<JsKernel>>} */
const built = new WeakMap();

/**
 * An expression that evaluates to the `JsKernel` and needs no library. No user text is in it.
 * @param {import('../../frontend/types.js').CompiledKernel} compiled for the 'js' target
 * @param {Known} [known]
 * @returns {string}
 */
export function jsSource(compiled, known = {}) {
  return printProgram(compiled.program, known);
}

/**
 * Cached, so that kernels made again from one source share code that is already hot.
 * @param {import('../../frontend/types.js').CompiledKernel} compiled for the 'js' target
 * @param {Known} [known]
 * @returns {JsKernel}
 */
export function jsKernel(compiled, known = {}) {
  let variants = built.get(compiled);
  if (!variants) built.set(compiled, (variants = new BoundedCache(VARIANTS_KEPT)));
  return variants.get(`${known.size};${known.params};${known.lengths};${known.samples}`, () =>
    createFunction(`return ${jsSource(compiled, known)}`)(),
  );
}
