// Random kernels on every backend, against plain JavaScript. COUNT=n and SEED=n make other runs.

import fc from 'fast-check';
import t from 'tap';

import { FAMILIES } from '../random/differential.js';
import { startBrowser } from './support.js';

const numRuns = Number(process.env.COUNT ?? 8);
const seed = Number(process.env.SEED ?? 1);

/** Gives a report if a backend disagrees. Zeros of either sign are alike. */
async function checkInPage({ file, name, lists }) {
  const { KERNEL, PLAIN, PLAIN_HELPERS } = await import('/test/random/choices.js');
  const { TYPED_ARRAYS, flatten, runPlain } = await import('/test/conformance/reference.js');
  const generate = (await import(`/test/random/${file}`))[name];
  const { kernel, output, args, settings } = generate(lists, KERNEL);
  const build = new Function(
    ...Object.keys(PLAIN_HELPERS),
    `return ${generate(lists, PLAIN).kernel}`,
  );
  const plain = build(...Object.values(PLAIN_HELPERS));
  const expected = TYPED_ARRAYS[settings.outputType].from(
    runPlain({ plain, output, settings }, args),
  );
  for (const mode of settings.threads ? ['wasm', 'webgpu'] : ['wasm', 'webgl2', 'webgpu']) {
    const gpu = new GPU({ mode });
    const run = gpu.createKernel(kernel, { precision: 'single', ...settings, output });
    const actual = flatten(await run(...args));
    await gpu.destroy();
    const at = expected.findIndex(
      (value, i) => value !== actual[i] && !Object.is(value, actual[i]),
    );
    if (at >= 0)
      return `On ${mode}, element ${at} is ${actual[at]}, not ${expected[at]}\n${kernel}`;
  }
  return null;
}

const open = await startBrowser(t);

for (const [family, { file, generate, choices }] of open ? Object.entries(FAMILIES) : []) {
  t.test(family, { timeout: 300_000 }, async (t) => {
    const page = await open(t);
    for (const [i, lists] of fc.sample(choices, { seed, numRuns, unbiased: true }).entries()) {
      t.equal(
        await page.evaluate(checkInPage, { file, name: generate.name, lists }),
        null,
        `kernel ${i}`,
      );
    }
  });
}
