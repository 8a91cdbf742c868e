// Random kernels on real backends, against the same function run as plain JavaScript.
import { inspect } from 'node:util';

import fc from 'fast-check';

import { GPU } from '../../lib/index.js';
import { TYPED_ARRAYS, flatten, runPlain } from '../conformance/reference.js';
import { randomDoubles, randomNarrow, randomSingles } from './arithmetic.js';
import { KERNEL, PLAIN, PLAIN_HELPERS } from './choices.js';
import { randomProgram } from './programs.js';
import { randomShape } from './shapes.js';
import { randomSums } from './sums.js';
import { randomValues } from './values.js';

const SHRINKING_MS = 8000;

const list = (maxLength) => fc.array(fc.nat(2 ** 16 - 1), { maxLength, size: 'max' });
export const exactly = (length) =>
  fc.array(fc.nat(2 ** 16 - 1), { minLength: length, maxLength: length });

/** Choices for a launch, and then for each of some statements. */
export const withStatements = (launch, each, most) =>
  fc
    .tuple(exactly(launch), fc.array(list(each), { minLength: 1, maxLength: most }))
    .map(([first, statements]) => [first, ...statements]);

/** The families that every backend runs, in browsers too. `signs` says that the sign of a zero counts. */
export const FAMILIES = {
  programs: { file: 'programs.js', generate: randomProgram, choices: withStatements(200, 200, 5) },
  shapes: { file: 'shapes.js', generate: randomShape, choices: fc.tuple(exactly(48)) },
  narrow: {
    file: 'arithmetic.js',
    generate: randomNarrow,
    choices: fc.tuple(exactly(80)),
    signs: true,
  },
  singles: {
    file: 'arithmetic.js',
    generate: randomSingles,
    choices: fc.tuple(exactly(120)),
    signs: true,
  },
};

/** With those that need doubles, may differ by a `tolerance`, or exercise the front end alone. */
const ALL_FAMILIES = {
  ...FAMILIES,
  doubles: { generate: randomDoubles, choices: withStatements(160, 120, 4), signs: true },
  sums: { generate: randomSums, choices: fc.tuple(exactly(80)), tolerance: 2e-5 },
  values: { generate: randomValues, choices: withStatements(40, 60, 4) },
};

/**
 * Throws a report if any backend disagrees with JavaScript.
 * @returns {boolean} false if the kernel met the `refusal` that its case expects
 */
function check({ generate, signs, tolerance }, lists, gpus, precision) {
  const { kernel, output, args, settings: given, refusal } = generate(lists, KERNEL);
  const source = `return ${generate(lists, PLAIN).kernel}`;
  const plain = new Function(...Object.keys(PLAIN_HELPERS), source)(
    ...Object.values(PLAIN_HELPERS),
  );
  const settings = { precision, ...given };
  const expected = TYPED_ARRAYS[settings.outputType].from(
    runPlain({ plain, output, settings }, args),
  );
  let wasCompared = true;
  for (const [mode, gpu] of gpus) {
    const run = gpu.createKernel(kernel, { ...settings, output });
    let problem;
    try {
      const actual = flatten(run(...args));
      const agrees = (value, i) =>
        Object.is(value, actual[i]) ||
        (!signs && value === actual[i]) ||
        Math.abs(actual[i] / value - 1) < tolerance;
      const wrong = expected.findIndex((value, i) => !agrees(value, i));
      if (wrong >= 0) {
        problem = `element ${wrong} is ${inspect(actual[wrong])} instead of ${inspect(expected[wrong])}`;
      }
    } catch (error) {
      wasCompared = false;
      if (!refusal?.test(error.message)) problem = error.stack;
    }
    run.destroy();
    if (problem) {
      const options = { depth: 3, breakLength: Infinity, maxArrayLength: 40, compact: true };
      const launch = [{ output, settings }, ...args]
        .map((part) => inspect(part, options))
        .join('\n');
      throw new Error(`On ${mode}, ${problem}\n${kernel}\n${launch}`);
    }
  }
  return wasCompared;
}

/**
 * Compares `count` kernels of one family. One that is refused does not count.
 * @param {{ family: string, modes: string[], precision: string, count: number, seed: number,
 *   shrink?: boolean }} run `precision` is for kernels that are exact in either
 * @returns {Promise<{ report?: string, refused: number }>} with the simplest failure found, if any
 */
export async function findDisagreement({ family, modes, precision, count, seed, shrink = true }) {
  const gpus = modes.map((mode) => [
    mode,
    new GPU(mode.includes(':') ? { device: mode } : { mode }),
  ]);
  let failure;
  let refused = 0;
  let deadline = Infinity;
  const property = fc.property(ALL_FAMILIES[family].choices, (lists) => {
    if (Date.now() > deadline) return;
    let wasCompared;
    try {
      wasCompared = check(ALL_FAMILIES[family], lists, gpus, precision);
    } catch (error) {
      if (!failure) deadline = Date.now() + SHRINKING_MS;
      failure = error.message;
      throw error;
    }
    if (!wasCompared) refused++;
    fc.pre(wasCompared);
  });
  const { numRuns, failed } = fc.check(property, {
    seed,
    numRuns: count,
    maxSkipsPerRun: 1,
    unbiased: true,
    endOnFailure: !shrink,
  });
  await Promise.all(gpus.map(([, gpu]) => gpu.destroy()));
  if (!failed) return { refused };
  const report = `Kernel ${numRuns} of ${family} with seed ${seed}:\n${failure ?? 'Most were refused.'}`;
  return { report, refused };
}
