// Long runs of random kernels:
//   node test/random/run.js --backends js,simd --count 100000 --seed 1
// BREAKEVEN_OPTIMISE=0 turns the optimiser off. The exit status is 1 if a backend disagrees.

import { parseArgs } from 'node:util';

import { findDisagreement } from './differential.js';

/** Of each batch. Shapes are fewer, as they have far more cells. */
const SHARES = { programs: 0.65, shapes: 0.2, values: 0.15 };
const BATCH = 500;

const { values } = parseArgs({
  options: {
    backends: { type: 'string', default: 'js,simd' },
    count: { type: 'string', default: '10000' },
    seed: { type: 'string', default: '1' },
    'no-shrink': { type: 'boolean', default: false },
  },
});
const modes = values.backends.split(',');
const total = Number(values.count);

for (let done = 0, seed = Number(values.seed); done < total; seed++) {
  const size = Math.min(BATCH, total - done);
  for (const [family, share] of Object.entries(SHARES)) {
    const count = Math.max(Math.round(size * share), 1);
    const report = await findDisagreement({
      family,
      modes,
      count,
      seed,
      shrink: !values['no-shrink'],
    });
    if (report) {
      console.log(report);
      process.exit(1);
    }
  }
  done += size;
  console.log(`${done} kernels agree on ${modes.join(' and ')} (seed ${seed})`);
}
