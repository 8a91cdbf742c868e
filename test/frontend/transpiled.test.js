// Kernels often reach the library through a build step, which rewrites their source.

import { transformSync } from 'esbuild';
import t from 'tap';
import ts from 'typescript';

import * as library from '../../lib/index.js';
import programs from '../conformance/cases/programs.js';
import { runCase } from '../conformance/suite.js';

const TOOLS = {
  minified: (text) => transformSync(text, { minify: true }).code,
  'compiled to ES5': (text) => ts.transpile(text, { target: ts.ScriptTarget.ES5 }),
};

for (const [tool, rewrite] of Object.entries(TOOLS)) {
  t.test(tool, async (t) => {
    for (const testCase of programs) {
      const kernel = String(
        new Function(`${rewrite(`var kernel = ${testCase.kernel}`)} return kernel;`)(),
      );
      const rewritten = { ...testCase, plain: testCase.kernel, kernel };
      t.same(await runCase(library, { mode: 'js' }, rewritten), [], testCase.name);
    }
  });
}
