import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';

import { Simulator } from 'breakeven/spiking';

import { plot } from '../../lib/cli/simulate/plot.js';
import { SAMPLE, floatsOf, loadModel, rmse } from '../lib/model.js';

const USAGE = `Simulates a spiking network, and plots its probes.

  npm run spiking -- [MODEL.json] [--steps N] [--out FILE.svg] [--mode js | simd | opencl | gl]`;

async function main() {
  const text = { type: 'string' };
  const options = { steps: text, out: text, mode: text, help: { type: 'boolean' } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (values.help) return console.log(USAGE);
  const [file = SAMPLE] = positionals;
  const model = loadModel(file);
  const sim = new Simulator(model, { mode: values.mode });
  const steps = Number(values.steps ?? model.steps ?? 1000);

  const start = performance.now();
  await sim.run(steps);
  const rate = Math.round((1000 * steps) / (performance.now() - start));
  const neurons = model.populations.reduce((sum, { size }) => sum + size, 0);
  console.log(`${neurons} neurons, ${sim.launchesPerStep} launches a step`);
  console.error(`${rate} steps a second. ${sim.lastRun?.reason ?? ''}`);

  const probes = model.probes.map(({ label, dimensions, expected }) => {
    const values = sim.probe(label);
    const stored = floatsOf(expected ?? []);
    const error = rmse(values.subarray(0, stored.length), stored);
    if (error >= 0)
      console.log(`probe ${label}: RMSE ${error.toExponential(1)} from the stored run`);
    return { label, shape: [dimensions], times: sim.times(label), values };
  });
  await sim.destroy();
  if (probes.length === 0) return console.log('The model has no probes to plot.');
  const out = values.out ?? `${path.parse(file).name}.svg`;
  fs.writeFileSync(out, plot(probes));
  console.error(`Wrote ${out}`);
}

await main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
