// Runs every linter, on the whole project or on the files and folders given.
//   node scripts/lint.js [--fix] [path ...]
import path from 'node:path';
import { parseArgs } from 'node:util';

import { flagsFor } from './lib/flags.js';
import { runAll } from './lib/parallel.js';
import { isWindowsOnly, listFiles, npmTool, root, runAsScript } from './lib/project.js';

const clangTidy = (file) => ['clang-tidy', '--quiet', file, '--', '-Itest/core', ...flagsFor(file)];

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
    ...over(/\.[cm]?js$/, ...npmTool('eslint'), '--max-warnings=0'),
    ...over(
      /\.([cm]?[jt]s|json|yml|html|css)$/,
      ...npmTool('prettier'),
      fix ? '--write' : '--check',
    ),
    ...over(/\.(c|cc|h)$/, 'clang-format', ...(fix ? ['-i'] : ['--dry-run', '--Werror'])),
    ...(matching(/^lib\//).length > 0 ? [npmTool('tsc', 'typescript')] : []),
    ...(matching(/^src\//).length > 0 ? [[process.execPath, 'scripts/check-includes.js']] : []),
    // Only zig has the headers of Windows.
    ...matching(/\.cc?$/)
      .filter((file) => !isWindowsOnly(file))
      .map(clangTidy),
  ];
}

export async function lint({ paths = [], fix = false } = {}) {
  const commands = checks(paths, fix);
  // A file must not be read while a formatter is rewriting it.
  const failures = await runAll(commands, fix ? 1 : undefined);
  for (const failure of failures) console.error(failure);
  return { passed: commands.length - failures.length, failed: failures.length };
}

await runAsScript(import.meta.url, async (args) => {
  const options = { fix: { type: 'boolean' } };
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const paths = positionals.map((given) => path.relative(root, given)).filter(Boolean);
  const { passed, failed } = await lint({ paths, fix: values.fix });
  console.log(`lint: ${passed} passed, ${failed} failed`);
  if (failed > 0) process.exitCode = 1;
});
