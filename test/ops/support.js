import { GPU } from '../../lib/index.js';
import { Plan } from '../../lib/ops/index.js';
import { plain } from '../api/support.js';

export const add = (values) => values.reduce((a, b) => a + b, 0);
export const flat = (result) => [plain(result)].flat(Infinity);
export const scrambled = (Type, length, scale = 1) =>
  Type.from({ length }, (_, i) => Math.imul(i + 1, 0x9e3779b1) * scale);

/** The totals of the plain loop. */
export function totalsOf(values) {
  let total = 0;
  return Array.from(values, (value) => (total += value));
}

/** Drivers take long to compile, so they get only the last few cases. */
export const some = (mode, cases, count = 1) =>
  mode === 'opencl' || mode === 'gl' ? cases.slice(-count) : cases;

/** Where two lists first differ, telling NaN and -0 apart as `Object.is` does. */
export function difference(actual, expected) {
  if (actual.length !== expected.length) return `${actual.length} values, not ${expected.length}`;
  const at = expected.findIndex((value, i) => !Object.is(value, actual[i]));
  return at < 0 ? undefined : `value ${at} is ${actual[at]}, not ${expected[at]}`;
}

/** Checks `call(where, data)` alone, in a pipeline and in a plan. */
export async function checkEachWay(t, gpu, name, call, data, expected) {
  const texture = Array.isArray(data) ? null : gpu.upload(data);
  const plan = new Plan(gpu, (recorder) =>
    call(recorder, texture ? recorder.constant(texture) : data),
  );
  const pipeline = gpu.createPipeline((handle) => call(gpu, handle));
  const results = { alone: call(gpu, data), pipeline: await pipeline(data), plan: plan.run() };
  for (const [way, result] of Object.entries(results)) {
    t.equal(difference(flat(result), expected), undefined, `${name}, ${way}`);
  }
  plan.destroy();
  await pipeline.destroy();
}

/** A GPU that is destroyed with the test. */
export function open(t, settings) {
  const gpu = new GPU(settings);
  t.teardown(() => gpu.destroy());
  return gpu;
}
