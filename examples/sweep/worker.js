import { once } from 'node:events';
import os from 'node:os';

import { Simulator } from 'breakeven/spiking';
import { UnrecoverableError, Worker } from 'bullmq';

import { rmse } from '../lib/model.js';
import { QUEUE, modelKey, withRedis } from './queue.js';

const USAGE = `Takes simulations from the queue until it is interrupted.

  node worker.js --redis redis://HOST:PORT [--lock-ms 30000]`;

/** How far the probe is from the ideal, once the first two thirds of the run are over. */
async function simulate(model, job) {
  const { tau, steps, probe } = job.data;
  for (const connection of model.connections) if (connection.tau) connection.tau = tau;
  // With no settings, it finds this machine's best device.
  const sim = new Simulator(model);
  try {
    await sim.run(steps, { onProgress: ({ done }) => job.updateProgress(done / steps) });
    const settled = sim.probe(probe).subarray(Math.floor((2 * steps) / 3) * model.ideal.length);
    const { backend, device } = sim.lastRun;
    return {
      error: rmse(settled, model.ideal),
      worker: `${os.hostname()}:${process.pid}`,
      backend,
      device,
    };
  } finally {
    await sim.destroy();
  }
}

await withRedis(
  USAGE,
  { 'lock-ms': { type: 'string', default: '30000' } },
  async (connection, values) => {
    const take = async (job) => {
      console.log(`started ${job.name}`);
      const text = await connection.get(modelKey(job.data.model));
      if (text === null) throw new UnrecoverableError('Its model is no longer in Redis');
      return simulate(JSON.parse(text), job);
    };
    // A job whose worker stops renewing its lock goes back into the queue.
    const lockMs = Number(values['lock-ms']);
    const settings = {
      connection,
      lockDuration: lockMs,
      stalledInterval: lockMs,
      maxStalledCount: 10,
    };
    const worker = new Worker(QUEUE, take, settings);
    worker.on('error', (error) => console.error(error.message));
    await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
    await worker.close();
  },
);
