import fs from 'node:fs';

import { noise } from '../../bench/workloads/noise.js';
import { widenHalves } from '../../lib/core/elements.js';
import { InferenceSession, Tensor } from '../../lib/onnx/index.js';

export { graphOf, model, node } from '../../bench/lib/onnx-writer.js';

/** ONNX's own cases, from Debian's libonnx-testdata. */
export const CASES = '/usr/share/libonnx-testdata/data';
export const lacksCases =
  !fs.existsSync(CASES) &&
  process.env.BREAKEVEN_REQUIRE_BACKENDS !== '1' &&
  'libonnx-testdata is not installed';

export const floats = (values, dims) => new Tensor('float32', values, dims);
export const ints = (values, dims) => new Tensor('int64', values, dims);

let seed = 0;

export function random(dims, low = -1) {
  return floats(
    noise(
      dims.reduce((a, b) => a * b, 1),
      ++seed,
      low,
      1,
    ),
    dims,
  );
}

const numbersOf = ({ type, data }) =>
  Array.from(type === 'float16' ? widenHalves(data) : data, Number);

/** The first way in which two tensors differ by more than rounding, if any. */
export function mismatch(actual, expected, tolerance = 1e-4) {
  if (actual.type !== expected.type) return `${actual.type}, not ${expected.type}`;
  if (`${actual.dims}` !== `${expected.dims}`) return `[${actual.dims}], not [${expected.dims}]`;
  const [got, wanted] = [actual, expected].map(numbersOf);
  const at = wanted.findIndex(
    (value, i) =>
      !Object.is(got[i], value) &&
      !(Math.abs(got[i] - value) <= 1e-5 + tolerance * Math.abs(value)),
  );
  return at < 0 ? undefined : `element ${at} is ${got[at]}, not ${wanted[at]}`;
}

/** A session that is released with the test. */
export async function open(t, source, options) {
  const session = await InferenceSession.create(source, options);
  t.teardown(() => session.release());
  return session;
}
