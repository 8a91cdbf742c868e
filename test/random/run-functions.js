// Random whole functions, compiled and run beside V8:
//   node test/random/run-functions.js --count 20000 --seed 1
// Function N depends only on its seed, so `--seed N --count 1` runs it again. The backend is pinned, so
// every loop that can be launched is, however small. The exit status is 1 if any function disagrees.
import { inspect, isDeepStrictEqual, parseArgs } from 'node:util';

import fc from 'fast-check';

import { GPU } from '../../lib/index.js';
import { Choices } from './choices.js';
import { randomFunction } from './functions.js';

const { values } = parseArgs({
  options: {
    backend: { type: 'string', default: 'simd' },
    count: { type: 'string', default: '1000' },
    seed: { type: 'string', default: '1' },
  },
});
const numbers = fc.array(fc.noBias(fc.nat()), { minLength: 600, maxLength: 600 });

/** Typed arrays become plain ones, as NaNs may differ in their bits. */
function comparable(value) {
  if (typeof value !== 'object' || value === null) return value;
  if (ArrayBuffer.isView(value)) return [value.constructor.name, ...value];
  if (Array.isArray(value)) return value.map(comparable);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, comparable(item)]));
}

async function effectsOf(call, args) {
  try {
    return comparable({ result: await call(...args), args });
  } catch (error) {
    return comparable({ error: String(error), args });
  }
}

/** The path to the first difference, and the two values there. */
function difference(ours, theirs, path = '') {
  const key = [ours, theirs].every((value) => value && typeof value === 'object')
    ? [...Object.keys(ours), ...Object.keys(theirs)].find(
        (k) => !isDeepStrictEqual(ours[k], theirs[k]),
      )
    : undefined;
  if (key !== undefined) return difference(ours[key], theirs[key], `${path}.${key}`);
  return `${path} is ${inspect(ours, { depth: 0 })}, and in V8 ${inspect(theirs, { depth: 0 })}`;
}

const gpu = new GPU({ mode: values.backend });
const [first, count] = [Number(values.seed), Number(values.count)];
let [launched, disagreed] = [0, 0];
for (let seed = first; seed < first + count; seed++) {
  const [sample] = fc.sample(numbers, { seed, numRuns: 1 });
  const { source, makeArguments } = randomFunction(new Choices(sample));
  const fn = new Function(source)();
  const compiled = gpu.compile(fn);
  const expected = await effectsOf(fn, makeArguments());
  const actual = await effectsOf(seed % 8 ? compiled : compiled.exec, makeArguments());
  if (compiled.lastRun?.backend === values.backend) launched++;
  const failure = /the compiler failed.*/.exec(compiled.explain().replace(/\s+/g, ' '));
  if (!failure && isDeepStrictEqual(actual, expected)) continue;
  disagreed++;
  console.log(`Seed ${seed}: ${failure ?? difference(actual, expected)}`);
  if (count === 1)
    console.log(
      source,
      inspect(makeArguments(), { depth: 1, maxArrayLength: 6 }),
      compiled.explain(),
    );
}
console.log(`${count - disagreed} of ${count} functions agree; ${launched} launched a loop`);
process.exitCode = disagreed > 0 ? 1 : 0;
