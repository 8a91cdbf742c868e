// Random kernels on real backends, against the same function run as plain JavaScript.

import { inspect } from 'node:util';

import fc from 'fast-check';

import { GPU } from '../../lib/index.js';
import { TYPED_ARRAYS, flatten, runPlain } from '../conformance/reference.js';
import { KERNEL, PLAIN, PLAIN_HELPERS } from './choices.js';
import { randomProgram } from './programs.js';
import { randomShape } from './shapes.js';
import { randomValues } from './values.js';

const SHRINKING_MS = 8000;

const list = (maxLength) => fc.array(fc.nat(2 ** 16 - 1), { maxLength, size: 'max' });
const exactly = (length) => fc.array(fc.nat(2 ** 16 - 1), { minLength: length, maxLength: length });

/** The families that exercise a backend. */
export const FAMILIES = {
  programs: {
    generate: randomProgram,
    choices: fc
      .tuple(exactly(200), fc.array(list(200), { minLength: 1, maxLength: 5 }))
      .map(([launch, statements]) => [launch, ...statements]),
  },
  shapes: { generate: randomShape, choices: fc.tuple(exactly(48)) },
};

/** With those that exercise the front end, which may refuse a kernel. */
const ALL_FAMILIES = {
  ...FAMILIES,
  values: {
    generate: randomValues,
    choices: fc
      .tuple(exactly(40), fc.array(list(60), { minLength: 1, maxLength: 4 }))
      .map(([launch, statements]) => [launch, ...statements]),
  },
};

/**
 * Throws a report if any backend disagrees with JavaScript. Zeros of either sign are alike, and a
 * family may name the `refusals` that the language allows.
 */
function check(generate, lists, gpus) {
  const { kernel, output, args, settings, refusals } = generate(lists, KERNEL);
  const source = `return ${generate(lists, PLAIN).kernel}`;
  const plain = new Function(...Object.keys(PLAIN_HELPERS), source)(
    ...Object.values(PLAIN_HELPERS),
  );
  const expected = TYPED_ARRAYS[settings.outputType].from(
    runPlain({ plain, output, settings }, args),
  );

  for (const [mode, gpu] of gpus) {
    // GLES has no doubles, and these kernels are exact without them.
    const precision = mode === 'gl' ? undefined : settings.precision;
    const run = gpu.createKernel(kernel, { ...settings, precision, output });
    let problem;
    try {
      const actual = flatten(run(...args));
      const wrong = expected.findIndex(
        (value, i) => value !== actual[i] && !Object.is(value, actual[i]),
      );
      if (wrong >= 0)
        problem = `element ${wrong} is ${actual[wrong]} instead of ${expected[wrong]}`;
    } catch (error) {
      if (!refusals?.test(error.message)) problem = error.stack;
    }
    run.destroy();
    if (problem) {
      const launch = inspect(
        { output, settings, args },
        { depth: 3, breakLength: 200, maxArrayLength: 24, compact: true },
      );
      throw new Error(`On ${mode}, ${problem}\n${kernel}\n${launch}`);
    }
  }
}

/**
 * Checks `count` kernels of one family. Gives a report of the simplest failure found, if any.
 * @param {{ family: string, modes: string[], count: number, seed: number, shrink?: boolean }} run
 */
export async function findDisagreement({ family, modes, count, seed, shrink = true }) {
  const { generate, choices } = ALL_FAMILIES[family];
  const gpus = modes.map((mode) => [mode, new GPU({ mode })]);
  let failure;
  let deadline = Infinity;
  const property = fc.property(choices, (lists) => {
    if (Date.now() > deadline) return;
    try {
      check(generate, lists, gpus);
    } catch (error) {
      if (!failure) deadline = Date.now() + SHRINKING_MS;
      failure = error.message;
      throw error;
    }
  });
  const { numRuns } = fc.check(property, {
    seed,
    numRuns: count,
    unbiased: true,
    endOnFailure: !shrink,
  });
  await Promise.all(gpus.map(([, gpu]) => gpu.destroy()));
  return failure && `Kernel ${numRuns} of ${family} with seed ${seed}:\n${failure}`;
}
