import t from 'tap';

import { GPU } from '../../lib/index.js';

/** More calls than it takes for a kernel to get its generated entry. */
export const WARM_CALLS = 12;

function whyMissing(mode) {
  try {
    new GPU({ mode })[Symbol.dispose]();
    return false;
  } catch (error) {
    if (process.env.BREAKEVEN_REQUIRE_BACKENDS) throw error;
    return error.message;
  }
}

const wanted = process.env.BREAKEVEN_TEST_BACKENDS?.split(',');

/** Runs a test in automatic placement and on each backend, with a GPU of its own. */
export function inEveryMode(name, body, modes = ['gpu', 'js', 'simd', 'wasm', 'opencl', 'gl']) {
  for (const mode of modes) {
    if (wanted && !['gpu', 'cpu', 'dev', ...wanted].includes(mode)) continue;
    t.test(`${name} [${mode}]`, { skip: whyMissing(mode) }, async (t) => {
      const gpu = new GPU({ mode });
      t.teardown(() => gpu.destroy());
      await body(t, gpu, mode);
    });
  }
}

/** Plain nested arrays, from a result or a texture. */
export function plain(value) {
  if (value.toArray) return plain(value.toArray());
  return typeof value === 'object' ? Array.from(value, plain) : value;
}

export const range = (length, at = (i) => i) => Array.from({ length }, (_, i) => at(i));

/** Calls until warm. Gives the last result, having checked that the cold path gave the same. */
export function coldAndWarm(t, call) {
  const cold = plain(call());
  let warm;
  for (let i = 0; i < WARM_CALLS; i++) warm = plain(call());
  t.strictSame(warm, cold, 'warm calls agree with the first');
  return warm;
}

export function detach(array) {
  structuredClone(array.buffer, { transfer: [array.buffer] });
  return array;
}

export function copy(a) {
  return a[this.thread.x];
}

export function copy2d(a) {
  return a[this.thread.y][this.thread.x];
}

export function addOne(a) {
  return a[this.thread.x] + 1;
}
