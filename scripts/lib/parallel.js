import { execFile } from 'node:child_process';
import os from 'node:os';
import path from 'node:path';

import { root } from './project.js';

function failureOf([command, ...args]) {
  return new Promise((resolve) => {
    execFile(command, args, { cwd: root, maxBuffer: Infinity }, (error, stdout, stderr) => {
      const output = error?.code === 'ENOENT' ? 'It is not installed.' : stdout + stderr;
      resolve(error && `${path.basename(command)} failed:\n${output}`);
    });
  });
}

/** Runs command lines, several at a time, and gives the output of each that failed. */
export async function runAll(
  commands,
  jobs = Number(process.env.JOBS) || os.availableParallelism(),
) {
  const waiting = [...commands];
  const failures = [];
  async function work() {
    while (waiting.length > 0) failures.push(await failureOf(waiting.shift()));
  }
  await Promise.all(Array.from({ length: jobs }, work));
  return failures.filter(Boolean);
}
