import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const JOB = fileURLToPath(new URL('job.js', import.meta.url));
const TIMEOUT_MS = 300_000;

/** Runs job.js in a new process. A crash is an outcome like any other. */
export function runJob(job) {
  const child = spawnSync(process.execPath, [JOB, JSON.stringify(job)], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', (job.library ?? 'breakeven') === 'breakeven' ? 'inherit' : 'ignore'],
    timeout: TIMEOUT_MS,
  });
  if (child.status === 0) return JSON.parse(child.stdout.trim().split('\n').at(-1));
  const cause = child.error?.message ?? child.signal ?? `exit code ${child.status}`;
  return { correct: false, error: `the process ended with ${cause}` };
}

/** Throws unless the job's result is right. */
export function runCheckedJob(job) {
  const result = runJob(job);
  if (!result.correct) throw new Error(`${job.name}: ${result.error ?? 'the result is wrong'}`);
  return result;
}
