// CASE=pattern runs only the cases whose names match.

import t from 'tap';

import * as library from '../../lib/index.js';
import { BACKENDS, canTest } from './backends.js';
import { flatten } from './reference.js';
import { cases, isBeyondDevice, runCase } from './suite.js';

const wanted = new RegExp(process.env.CASE ?? '');

function seededDraws(mode) {
  const settings = { output: [9, 2], randomSeed: 7 };
  const draw = new library.GPU({ mode }).createKernel(
    () => [Math.random(), Math.random()],
    settings,
  );
  return flatten([draw(), draw()]);
}

t.setTimeout(300_000);

// Drivers compile slowly, so on those only the cases that ask for double have it.
const RUNS = [
  ...BACKENDS.map((mode) => [mode, 'single']),
  ['js', 'double'],
  ['simd', 'double'],
  ['wasm', 'double'],
];

for (const [mode, precision] of RUNS) {
  await t.test(`${mode} in ${precision}`, async (t) => {
    if (!canTest(t, mode)) return;
    t.same(seededDraws(mode), seededDraws('js'), 'a seed gives the same numbers as on js');
    t.equal(new Set(seededDraws(mode)).size, 72, 'which differ by cell, draw and call');
    for (const testCase of cases.filter(({ name }) => wanted.test(name))) {
      try {
        t.same(await runCase(library, { mode, precision }, testCase), [], testCase.name);
      } catch (error) {
        if (['gl', 'opencl'].includes(mode) && isBeyondDevice(testCase, error))
          t.pass(`${testCase.name}: refused`);
        else t.error(error, testCase.name);
      }
    }
  });
}
