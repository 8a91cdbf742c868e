// Installs and builds what the tests need, then runs them.
//   npm test                       the C core's tests and the JavaScript tests
//   npm test -- STAGE|FILE ...     core, js, package or lint; or JavaScript test files
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';

import { compile } from './compile.js';
import { lint } from './lint.js';
import { inRoot, listFiles, npmTool, root, runAsScript } from './lib/project.js';
import { bundle, installDependencies } from './lib/setup.js';
import { adviseOnMissing, canCrossTest, findProgram, installSystemPackages } from './lib/system.js';
import { Tally } from './lib/tally.js';

const JOBS = String(os.availableParallelism());
const TAP_LOG = inRoot('build/tests.tap');

/** Runs a command, showing its output as it comes and keeping a copy. */
function runAndRecord(command, args) {
  return new Promise((resolve, reject) => {
    const child = spawn(command, args, { cwd: root, stdio: ['ignore', 'pipe', 'inherit'] });
    let output = '';
    child.stdout.setEncoding('utf8').on('data', (text) => {
      output += text;
      process.stdout.write(text);
    });
    child.on('error', reject).on('close', (status) => resolve({ status, output }));
  });
}

function provide(purpose) {
  installSystemPackages(purpose);
  const advice = adviseOnMissing(purpose);
  if (advice.length === 0) return;
  if (process.env.BREAKEVEN_REQUIRE_BACKENDS) throw new Error(advice.join('\n'));
  console.error(`${advice.join('\n')}\nThe tests that need these will be skipped.`);
}

async function testCore(tally) {
  const variants = ['asan', 'tsan'];
  if (canCrossTest && findProgram('aarch64-linux-gnu-gcc') && findProgram('qemu-aarch64')) {
    variants.push('arm64');
  }
  for (const variant of variants) {
    console.log(`\nThe C core (${variant})`);
    const make = ['-s', '-k', '-C', 'test/core', `VARIANT=${variant}`];
    const built = await runAndRecord('make', [...make, '-j', JOBS, 'programs']);
    tally.addRun(built.status === 0 ? await runAndRecord('make', [...make, 'test']) : built);
  }
}

async function testJavaScript(tally, files, jobs = JOBS) {
  compile();
  await bundle();
  fs.mkdirSync(inRoot('build'), { recursive: true });
  fs.writeFileSync(TAP_LOG, '');
  const args = ['--reporter=min', `--jobs=${jobs}`, `--output-file=${TAP_LOG}`, ...files];
  const { status } = await runAndRecord(npmTool('tap'), args);
  const output = fs.readFileSync(TAP_LOG, 'utf8');
  console.log(output.match(/^(not )?ok \d+ - .*$/gm)?.join('\n') ?? 'No test ran.');
  tally.addRun({ status, output });
}

const STAGES = {
  core: testCore,
  js: (tally) => testJavaScript(tally, []),
  package: (tally) => testJavaScript(tally, listFiles('test/package', /\.test\.js$/), '1'),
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
    console.log(`== ${stage} took ${Math.round((Date.now() - start) / 1000)} s`);
  }
  if (files.length > 0) await testJavaScript(tally, files);
  console.log(`\n${tally}`);
  if (tally.failed > 0) process.exitCode = 1;
});
