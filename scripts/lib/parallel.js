import { execFile } from 'node:child_process';
import os from 'node:os';
import path from 'node:path';

import { root } from './project.js';

export const JOBS = Number(process.env.JOBS) || os.availableParallelism();

/** Runs a command line in the root, and gives its exit status and all that it printed. */
export function capture([command, ...args]) {
  return new Promise((resolve) => {
    execFile(command, args, { cwd: root, maxBuffer: Infinity }, (error, stdout, stderr) => {
      const output = error?.code === 'ENOENT' ? 'It is not installed.' : stdout + stderr;
      resolve({ status: error ? 1 : 0, output });
    });
  });
}

export async function forEachInParallel(items, action, jobs = JOBS) {
  const waiting = [...items];
  async function work() {
    while (waiting.length > 0) await action(waiting.shift());
  }
  await Promise.all(Array.from({ length: jobs }, work));
}

/** Runs command lines, several at a time, and gives the output of each that failed. */
export async function runAll(commands, jobs) {
  const failures = [];
  async function runOne(command) {
    const { status, output } = await capture(command);
    if (status !== 0)
      failures.push(
        `${path.basename(command[command[0] === process.execPath ? 1 : 0])} failed:\n${output}`,
      );
  }
  await forEachInParallel(commands, runOne, jobs);
  return failures;
}
