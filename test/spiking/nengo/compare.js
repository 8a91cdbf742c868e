// Runs the models that notebooks.py or pes.py exported, and compares each probe with Nengo's.
//
//   node test/spiking/nengo/compare.js FOLDER [MODE]
import fs from 'node:fs';
import path from 'node:path';

import { floatsOf, loadModel } from '../../../examples/lib/model.js';
import { formatRatio, formatTime } from '../../../lib/core/format.js';
import { Simulator } from '../../../lib/spiking/index.js';
import { relativeError } from '../support.js';

const [folder, mode] = process.argv.slice(2);

/** The best of five runs, as Nengo's time is. */
async function speedOf(sim, { steps, nengo_step_ms: nengoMs }) {
  let ms = Infinity;
  for (let run = 0; run < 5; run++) {
    sim.reset();
    const start = performance.now();
    await sim.run(steps);
    ms = Math.min(ms, (performance.now() - start) / steps);
  }
  return `, ${formatRatio(nengoMs / ms)}: ${formatTime(ms)} against ${formatTime(nengoMs)}`;
}

async function outcomeOf(model) {
  if (model.crashed) return ['crashed', model.crashed];
  if (model.refused) return ['refused', model.refused];
  let sim;
  try {
    sim = new Simulator(model, { mode });
  } catch (error) {
    return [error.code === 'ERR_SETTING' ? 'refused' : 'crashed', error.message];
  }
  await sim.run(model.steps);
  const [error, label] = model.probes
    .map(({ label, expected }) => [relativeError(sim.probe(label), floatsOf(expected)), label])
    .reduce((worst, each) => (each[0] > worst[0] ? each : worst), [0, '']);
  const speed = model.nengo_step_ms ? await speedOf(sim, model) : '';
  await sim.destroy();
  const detail = `${error.toExponential(1)} ${label}${speed}`;
  if (model.probes.length === 0) return ['ran, with no probe', ''];
  if (error <= 0.1) return [error <= 1e-3 ? 'within 0.1%' : 'within 10%', detail];
  return [model.nodes.some(({ noise }) => noise) ? 'draws its own noise' : 'differs', detail];
}

const counts = {};
for (const file of fs.readdirSync(folder).sort()) {
  const [outcome, detail] = await outcomeOf(loadModel(path.join(folder, file)));
  counts[outcome] = (counts[outcome] ?? 0) + 1;
  console.log(file.padEnd(40), outcome.padEnd(20), detail);
}
console.log(counts);
if (counts.differs || counts.crashed) process.exitCode = 1;
