// Runs every linter, on the whole project or on the files and folders given.
//   node scripts/lint.js [--fix] [path ...]
import { execFile } from 'node:child_process';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';

import { listFiles, npmTool, root, runAsScript } from './lib/project.js';

const C_FLAGS = ['-Isrc', '-Itest/core', '-D_GNU_SOURCE', '-Wall', '-Wextra'];
const BINDING_FLAGS = [
  ...['-std=c++17', '-DNAPI_VERSION=8', '-DNAPI_CPP_EXCEPTIONS'],
  ...['-isystem', 'node_modules/node-addon-api'],
  ...['-isystem', 'node_modules/node-api-headers/include'],
];

function clangTidy(file) {
  const language = file.endsWith('.cc') ? BINDING_FLAGS : ['-std=c11'];
  return ['clang-tidy', '--quiet', file, '--', ...C_FLAGS, ...language];
}

/** The command lines that check `paths`. */
function checks(paths, fix) {
  const all = listFiles('.', /./)
    .map((file) => file.slice('./'.length))
    .filter((file) => !/^(\.git|\.tap|dist|prebuilds)\//.test(file));
  const isWanted = (file) => paths.some((wanted) => `${file}/`.startsWith(`${wanted}/`));
  const files = paths.length > 0 ? all.filter(isWanted) : all;
  if (files.length === 0) throw new Error(`No files to check in ${paths.join(', ')}`);

  const matching = (pattern) => files.filter((file) => pattern.test(file));
  const over = (pattern, ...command) =>
    matching(pattern).length > 0 ? [[...command, ...matching(pattern)]] : [];
  return [
    ...over(/\.[cm]?js$/, npmTool('eslint'), '--max-warnings=0'),
    ...over(/\.([cm]?[jt]s|json|yml|html|css)$/, npmTool('prettier'), fix ? '--write' : '--check'),
    ...over(/\.(c|cc|h)$/, 'clang-format', ...(fix ? ['-i'] : ['--dry-run', '--Werror'])),
    ...(matching(/^lib\//).length > 0 ? [[npmTool('tsc')]] : []),
    ...matching(/\.cc?$/).map(clangTidy),
  ];
}

function passes([command, ...args]) {
  return new Promise((resolve) => {
    execFile(command, args, { cwd: root, maxBuffer: Infinity }, (error, stdout, stderr) => {
      const output = error?.code === 'ENOENT' ? 'It is not installed.' : stdout + stderr;
      if (error) console.error(`${path.basename(command)} failed:\n${output}`);
      resolve(!error);
    });
  });
}

export async function lint({ paths = [], fix = false } = {}) {
  const waiting = checks(paths, fix);
  const tally = { passed: 0, failed: 0 };
  async function work() {
    while (waiting.length > 0) tally[(await passes(waiting.shift())) ? 'passed' : 'failed']++;
  }
  // A file must not be read while a formatter is rewriting it.
  await Promise.all(Array.from({ length: fix ? 1 : os.availableParallelism() }, work));
  return tally;
}

await runAsScript(import.meta.url, async (args) => {
  const options = { fix: { type: 'boolean' } };
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const paths = positionals.map((given) => path.relative(root, given)).filter(Boolean);
  const { passed, failed } = await lint({ paths, fix: values.fix });
  console.log(`lint: ${passed} passed, ${failed} failed`);
  if (failed > 0) process.exitCode = 1;
});
