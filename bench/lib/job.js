// Times one workload on one library, and prints the result as JSON. Each job has a process of its
// own, so that what V8 has learnt from one workload cannot slow the next.
import { measure } from '../../lib/cli/timing.js';
import { dataFor, workloads } from '../workloads/index.js';
import { timeKernel } from './time-kernel.js';

const job = JSON.parse(process.argv[2]);
const workload = workloads.find(({ name }) => name === job.name);
const values = dataFor(workload, job.float64);
const plain =
  job.timePlain && workload.set !== 'large'
    ? await measure(() => workload.plain(...values), job)
    : undefined;
const expected = plain?.result ?? (workload.set === 'large' ? null : workload.plain(...values));
const outcome = await timeKernel(workload, values, expected, job).catch((error) => ({
  correct: false,
  error: error.message ?? String(error),
}));
// A peer's driver may keep the process alive.
process.stdout.write(`${JSON.stringify({ ...outcome, plainMs: plain?.ms })}\n`, () =>
  process.exit(),
);
