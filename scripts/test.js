// Installs and builds what the tests need, then runs them.
//   npm test                       the C core's tests and the JavaScript tests
//   npm test -- STAGE|FILE ...     core, js, runtimes, races, windows, firefox, package or lint; or test files
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';

import { lint } from './lint.js';
import { capture, forEachInParallel, JOBS } from './lib/parallel.js';
import { inRoot, listFiles, npmTool, root, run, runAsScript } from './lib/project.js';
import { buildAddon, bundle, installDependencies } from './lib/setup.js';
import {
  adviseOnMissing,
  canCrossTest,
  findProgram,
  hasFuzzerRuntime,
  installSystemPackages,
} from './lib/system.js';
import { Tally } from './lib/tally.js';

const TAP_LOG = inRoot('build/tests.tap');
/** A failed assertion or file, with its diagnostics. */
const FAILURE = /^( *)not ok .*\n(\1 {2}---\n[^]*?\n\1 {2}\.\.\.\n)?/gm;

const FIREFOX_TESTS = ['conformance', 'random'].map((name) => `test/browser/${name}.test.js`);

const since = (start) => `${Math.round((Date.now() - start) / 1000)} s`;

function provide(purpose) {
  installSystemPackages(purpose);
  const advice = adviseOnMissing(purpose);
  if (advice.length === 0) return;
  if (process.env.BREAKEVEN_REQUIRE_BACKENDS) throw new Error(advice.join('\n'));
  console.error(`${advice.join('\n')}\nThe tests that need these will be skipped.`);
}

async function testCore(tally) {
  if (process.platform === 'win32')
    return console.log('The C tests need make and sanitizers: use WSL.');
  const variants = ['asan', 'tsan'];
  if (process.platform === 'linux' && hasFuzzerRuntime()) variants.push('fuzz');
  if (canCrossTest && findProgram('aarch64-linux-gnu-gcc') && findProgram('qemu-aarch64')) {
    variants.push('arm64');
  }
  for (const variant of variants) {
    const make = ['-s', '-C', 'test/core', `VARIANT=${variant}`];
    console.log(`Building the C tests (${variant})`);
    run('make', [...make, `-j${JOBS}`, 'programs']);
    const programs = run('make', [...make, 'list'], { quiet: true })
      .trim()
      .split(' ');
    await forEachInParallel(programs, async (program) => {
      const start = Date.now();
      const result = await capture(['make', ...make, program]);
      if (result.status !== 0) console.log(result.output);
      console.log(
        `${result.status === 0 ? 'ok' : 'not ok'} - ${program} (${variant}), ${since(start)}`,
      );
      tally.addRun(result);
    });
  }
}

/** A new install of tap drops the plugins that .taprc turns off only after its first run. */
function buildTap(node, tap) {
  const plugins = run(process.execPath, ['-p', "require('tap').pluginSignature"], { quiet: true });
  if (plugins.includes('typescript')) run(node, [tap, 'build'], { quiet: true });
}

async function testJavaScript(tally, files, jobs = JOBS) {
  const [node, tap] = npmTool('tap');
  buildTap(node, tap);
  await buildAddon();
  await bundle();
  fs.mkdirSync(inRoot('build'), { recursive: true });
  fs.writeFileSync(TAP_LOG, '');
  const args = ['--reporter=tap', `--jobs=${jobs}`, `--output-file=${TAP_LOG}`, ...files];
  // tap's other reporters drop stderr, which is all that a file leaves if it throws while loading.
  const { status } = spawnSync(node, [tap, ...args], {
    cwd: root,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const output = fs.readFileSync(TAP_LOG, 'utf8');
  if (status !== 0) console.log(output.match(FAILURE)?.join(''));
  console.log(output.match(/^(not )?ok \d+ - .*$/gm)?.join('\n') ?? 'No test ran.');
  tally.addRun({ status, output });
}

const STAGES = {
  core: testCore,
  js: (tally) => testJavaScript(tally, []),
  runtimes: (tally) => testJavaScript(tally, listFiles('test/runtimes', /\.test\.js$/)),
  races: (tally) => {
    provide('races');
    return testJavaScript(tally, listFiles('test/races', /\.test\.js$/));
  },
  windows: (tally) => {
    provide('windows');
    return testJavaScript(tally, listFiles('test/windows', /\.test\.js$/));
  },
  firefox: (tally) => {
    provide('firefox');
    process.env.BROWSER_UNDER_TEST = 'firefox';
    const running = testJavaScript(tally, FIREFOX_TESTS);
    return running.finally(() => delete process.env.BROWSER_UNDER_TEST);
  },
  package: (tally) => testJavaScript(tally, listFiles('test/package', /\.test\.js$/), 1),
  lint: async (tally) => {
    provide('lint');
    tally.add(await lint());
  },
};

await runAsScript(import.meta.url, async (args) => {
  const stages = args.length > 0 ? args.filter((arg) => arg in STAGES) : ['core', 'js'];
  const files = args.filter((arg) => !(arg in STAGES));
  const unknown = files.find((file) => !fs.existsSync(inRoot(file)));
  if (unknown)
    throw new Error(`${unknown} is no file, nor one of ${Object.keys(STAGES).join(', ')}.`);

  // The tests neither read nor spoil what placement has learnt about this user's machine.
  process.env.BREAKEVEN_CACHE_DIR = inRoot('build/cache');
  fs.rmSync(process.env.BREAKEVEN_CACHE_DIR, { recursive: true, force: true });
  installDependencies();
  provide('test');
  const tally = new Tally();
  for (const stage of stages) {
    const start = Date.now();
    console.log(`\n== ${stage}`);
    await STAGES[stage](tally);
    console.log(`== ${stage} took ${since(start)}`);
  }
  if (files.length > 0) await testJavaScript(tally, files);
  console.log(`\n${tally}`);
  if (tally.failed > 0) process.exitCode = 1;
});
