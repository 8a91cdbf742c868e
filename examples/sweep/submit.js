import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';

import { Queue } from 'bullmq';

import { loadModel } from '../lib/model.js';
import { QUEUE, modelKey, withRedis } from './queue.js';

const USAGE = `Queues one simulation for each synaptic time constant, and prints their errors.

  node submit.js --redis redis://HOST:PORT [MODEL.json] [--taus 0.002,0.005] [--steps N] [--probe C]`;

const OPTIONS = {
  taus: { type: 'string', default: '0.001,0.002,0.005,0.01,0.02,0.05,0.1,0.2' },
  steps: { type: 'string', default: '1000' },
  probe: { type: 'string', default: 'C' },
};

const POLL_MS = 200;

const digestOf = (text) => createHash('sha256').update(text).digest('hex');

async function outcomeOf(queue, job) {
  for (;;) {
    const state = await job.getState();
    if (state === 'unknown') return 'failed: it was removed from the queue';
    if (state === 'failed') return `failed: ${(await queue.getJob(job.id)).failedReason}`;
    if (state === 'completed') break;
    await sleep(POLL_MS);
  }
  const { error, worker, backend, device } = (await queue.getJob(job.id)).returnvalue;
  return `RMSE ${error.toFixed(4)}  ${worker}  ${backend} (${device})`;
}

await withRedis(USAGE, OPTIONS, async (connection, values, [file]) => {
  const taus = values.taus.split(',').map(Number);
  const steps = Number(values.steps);
  if (!taus.every((tau) => tau > 0)) throw new Error('--taus takes seconds, such as 0.005,0.01');
  if (!Number.isInteger(steps) || steps < 1) throw new Error('--steps takes a whole number');
  const parsed = loadModel(file);
  if (!Array.isArray(parsed.ideal))
    throw new Error('The model needs `ideal`: the values to compare with');
  const text = JSON.stringify(parsed);
  const model = digestOf(text);
  await connection.set(modelKey(model), text);

  // Equal jobs have equal ids, so submitting again picks up the results so far.
  const queue = new Queue(QUEUE, { connection });
  const jobs = await queue.addBulk(
    taus.map((tau) => {
      const data = { model, tau, steps, probe: values.probe };
      return {
        name: `tau ${tau}`,
        data,
        opts: { jobId: `job-${digestOf(JSON.stringify(data))}`, attempts: 3 },
      };
    }),
  );
  for (const job of jobs) if (await job.isFailed()) await job.retry();
  console.error(`Waiting for workers to finish ${jobs.length} jobs`);
  for (const job of jobs) {
    const outcome = await outcomeOf(queue, job);
    console.log(`${job.name.padEnd(12)}${outcome}`);
    if (outcome.startsWith('failed')) process.exitCode = 1;
  }
  await queue.close();
});
