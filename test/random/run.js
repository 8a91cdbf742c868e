// Long runs of random kernels:
//   node test/random/run.js --backends js,simd --precision double --count 50000 --seed 1
// BREAKEVEN_OPTIMISE=0 turns the optimiser off. The exit status is 1 if a backend disagrees.
import { parseArgs } from 'node:util';

import { findDisagreement } from './differential.js';

/** Of each batch. Shapes are fewer, as they have far more cells. */
const SHARES = {
  double: { doubles: 0.5, programs: 0.15, shapes: 0.1, narrow: 0.1, sums: 0.05, values: 0.1 },
  // What narrows completely runs wherever single does.
  single: { programs: 0.4, shapes: 0.15, singles: 0.15, narrow: 0.1, sums: 0.1, values: 0.1 },
};
const BATCH = 500;

const { values } = parseArgs({
  options: {
    backends: { type: 'string', default: 'js,simd' },
    precision: { type: 'string', default: 'double' },
    family: { type: 'string' },
    count: { type: 'string', default: '10000' },
    seed: { type: 'string', default: '1' },
    'no-shrink': { type: 'boolean', default: false },
  },
});
const { precision } = values;
const modes = values.backends.split(',');
const total = Number(values.count);
const shares = values.family ? { [values.family]: 1 } : SHARES[precision];

for (let done = 0, refusals = 0, seed = Number(values.seed); done < total; seed++) {
  const size = Math.min(BATCH, total - done);
  for (const [family, share] of Object.entries(shares)) {
    const count = Math.ceil(size * share);
    const shrink = !values['no-shrink'];
    const { report, refused } = await findDisagreement({
      family,
      modes,
      precision,
      count,
      seed,
      shrink,
    });
    if (report) {
      console.log(report);
      process.exit(1);
    }
    refusals += refused;
  }
  done += size;
  console.log(
    `${done} kernels agree in ${precision} on ${modes.join(' and ')} (seed ${seed}); ` +
      `${refusals} more were refused as expected`,
  );
}
