// Holds the includes in src to one direction, and the operating system to src/base.
import fs from 'node:fs';

import { inRoot, listFiles, runAsScript } from './lib/project.js';

const STANDARD =
  /^<(float|inttypes|limits|math|setjmp|std(align|arg|bool|def|int|io|lib)|string)\.h>$/;
/** What needs no thread, file, clock or device. */
const PURE = [STANDARD, /^base\/(alloc|arena|error|hash|list|text)\.h$/, /^breakeven\.h$/];
const PORTABLE = [...PURE, /^<stdatomic\.h>$/, /^base\/\w+\.h$/];

/**
 * What each folder may include beside its own files. The first row that fits a file is its rule.
 * @type {[string, RegExp[]][]}
 */
const RULES = [
  ['base/posix/', [/^</, /^base\//]],
  ['base/windows/', [/^</, /^base\//]],
  ['base/wasm/', [STANDARD, /^<stdatomic\.h>$/, /^base\//]],
  ['base/', [STANDARD, /^<(stdatomic|sanitizer\/\w+)\.h>$/]],
  ['breakeven.h', PURE],
  ['compiler/', PURE],
  ['placement/', [...PURE, /^compiler\//]],
  ['backends/', [...PORTABLE, /^<cpuid\.h>$/, /^compiler\//]],
  ['runtime/', [...PORTABLE, /^(compiler|placement)\//, /^backends\/(backend|gpu\/library)\.h$/]],
  ['bindings/node/windows/', [/^<windows\.h>$/, /\.inc$/]],
  ['bindings/wasm/', [...PORTABLE, /^(compiler|backends\/cpu)\//]],
  ['bindings/', [/^<(\w+|napi\.h)>$/, /^(breakeven|base\/os)\.h$/]],
];

/**
 * The headers that a file includes and may not.
 * @param {string} file its path within src
 * @param {string} text
 */
export function strayIncludes(file, text) {
  const [folder, allowed] = RULES.find(([prefix]) => file.startsWith(prefix)) ?? [file, []];
  return [...text.matchAll(/^\s*#\s*include (?:"(.+?)"|(<.+?>))/gm)]
    .map(([, own, system]) => own ?? system)
    .filter((header) => !header.startsWith(folder) && !allowed.some((rule) => rule.test(header)));
}

await runAsScript(import.meta.url, () => {
  for (const file of listFiles('src', /\.(c|cc|h)$/)) {
    const text = fs.readFileSync(inRoot(file), 'utf8');
    for (const header of strayIncludes(file.slice('src/'.length), text)) {
      console.error(`${file} may not include ${header}. See docs/internals/architecture.md.`);
      process.exitCode = 1;
    }
  }
});
