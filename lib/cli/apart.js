// A driver that is broken may crash or hang, so whatever tries one has a process of its own.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';

const PATIENCE_SECONDS = 180;
/** Drivers print what they like on the usual two. */
const REPORT_PREFIX = 'breakeven-report ';

/**
 * In that process. It is written at once, in case the next step is the last.
 * @param {object} value
 */
export function report(value) {
  fs.writeSync(1, `\n${REPORT_PREFIX}${JSON.stringify(value)}\n`);
}

/**
 * @param {string[]} args a command, and its own
 * @returns {{ reports: any[], crash?: string }}
 */
export function runApart(...args) {
  const child = spawnSync(process.execPath, [process.argv[1], ...args], {
    env: { ...process.env, BREAKEVEN_DEVICE: undefined },
    encoding: 'utf8',
    timeout: PATIENCE_SECONDS * 1000,
    killSignal: 'SIGKILL',
  });
  const reports = (child.stdout ?? '')
    .split('\n')
    .filter((line) => line.startsWith(REPORT_PREFIX))
    .map((line) => JSON.parse(line.slice(REPORT_PREFIX.length)));
  if (child.status === 0 && reports.length > 0) return { reports };
  const ending = child.error?.message ?? child.signal ?? `exit code ${child.status}`;
  const crash = `Trying it ended the process (${ending}). ${child.stderr?.slice(-500) ?? ''}`;
  return { reports, crash: crash.trim() };
}
