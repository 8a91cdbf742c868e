// The conformance suite on every backend, from both builds. CASE=pattern runs only the cases whose
// names match, and SUITE=pattern only some of the suites. The script's page is not isolated, so
// there `wasm` has one thread.

import t from 'tap';

import { cases } from '../conformance/suite.js';
import { startBrowser } from './support.js';

const wanted = cases.filter(({ name }) => name.search(process.env.CASE ?? '') >= 0);

const LONG_LOOPS = /2\^24 iterations|too far to count|needs no budget/;

/** What a pinned backend must say of a case that is beyond it. */
function refusalOf(mode, { settings = {} }) {
  if (mode === 'wasm') return undefined;
  if (settings.precision === 'double') return /needs doubles[^]*precision: 'single'/;
  return mode === 'webgl2' && settings.threads ? /cannot run this\.store/ : undefined;
}

async function runInPage({ mode, name }) {
  const { cases, runCase } = await import('/test/conformance/suite.js');
  const testCase = cases.find((each) => each.name === name);
  return runCase(globalThis.library, { mode }, testCase).catch(({ code, message }) => ({
    code,
    message,
  }));
}

const open = await startBrowser(t);

for (const build of open ? ['module', 'script'] : []) {
  for (const mode of ['wasm', 'webgl2', 'webgpu']) {
    const title = `${mode} from the ${build}`;
    if (title.search(process.env.SUITE ?? '') < 0) continue;
    await t.test(title, { timeout: 300_000 }, async (t) => {
      const page = await open(
        t,
        `test/browser/pages/${build}.html${build === 'script' ? '?alone' : ''}`,
      );
      for (const { name, ...testCase } of wanted) {
        const outcome = await page.evaluate(runInPage, { mode, name });
        const message = refusalOf(mode, testCase);
        // llvmpipe, which Firefox draws with here, has a limit on loops that must be reported.
        const isCutShort = /longer than llvmpipe/.test(outcome.message) && LONG_LOOPS.test(name);
        if (isCutShort) continue;
        if (!message) {
          t.same(outcome, [], name);
          continue;
        }
        t.match(outcome, { code: 'ERR_UNSUPPORTED', message }, `${name}: refused when pinned`);
        t.same(await page.evaluate(runInPage, { name }), [], `${name}: right with no mode`);
      }
    });
  }
}
