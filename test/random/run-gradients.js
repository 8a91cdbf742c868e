// Long runs of random kernels' gradients, against central differences:
//   node test/random/run-gradients.js --backends js,simd --count 5000 --seed 1
import { parseArgs } from 'node:util';

import { FAMILIES, findWrongGradient } from './gradients.js';

const BATCH = 200;

const { values } = parseArgs({
  options: {
    backends: { type: 'string', default: 'js,simd' },
    precision: { type: 'string', default: 'double' },
    family: { type: 'string' },
    count: { type: 'string', default: '5000' },
    seed: { type: 'string', default: '1' },
    'no-shrink': { type: 'boolean', default: false },
  },
});
const { precision } = values;
const modes = values.backends.split(',');
const families = values.family ? [values.family] : Object.keys(FAMILIES);
const total = Number(values.count);

for (let done = 0, seed = Number(values.seed); done < total; seed++) {
  const count = Math.ceil(Math.min(BATCH, total - done) / families.length);
  for (const family of families) {
    const shrink = !values['no-shrink'];
    const report = await findWrongGradient({ family, modes, precision, count, seed, shrink });
    if (report) {
      console.log(report);
      process.exit(1);
    }
    done += count;
  }
  console.log(`${done} gradients agree in ${precision} on ${modes.join(' and ')} (seed ${seed})`);
}
