// Cross-builds the addon with zig into prebuilds/, for every target or for those given.
//   npm run prebuild [-- TARGET ...]
import fs from 'node:fs';
import path from 'node:path';

import { flagsFor } from './lib/flags.js';
import { runAll } from './lib/parallel.js';
import { binaryOf, recordBuild, TARGETS, whyUnfit } from './lib/prebuilds.js';
import { addonSources, inRoot, run, runAsScript } from './lib/project.js';
import { installDependencies } from './lib/setup.js';
import { provideTool } from './lib/tools.js';

// Fusing multiply-adds, which only arm64 can always do, would make the targets' results differ.
const COMPILE = ['-g0', '-fPIC', '-fvisibility=hidden', '-ffp-contract=off', '-Werror'];
const LINK = {
  linux: ['-Wl,--version-script=src/bindings/node/exports.map'],
  darwin: ['-undefined', 'dynamic_lookup'],
  win32: ['-ladvapi32', '-Wl,--out-implib,build/prebuild/unused.lib'],
};

/** The package holds every target, so only what runs at each call is built for speed. */
const RUNS_AT_EACH_CALL = /^src\/(base|runtime|backends\/cpu|bindings\/node\/kernels)\b/;
const levelFor = (source) => (RUNS_AT_EACH_CALL.test(source) ? '-O2' : '-Os');

/** What src/bindings/node/windows/imports.c needs. */
function windowsFlags() {
  const definitions = fs.readFileSync(
    inRoot('node_modules/node-api-headers/def/node_api.def'),
    'utf8',
  );
  const lines = definitions.match(/^(napi|node_api)_\w+/gm).map((name) => `SYMBOL(${name})\n`);
  fs.mkdirSync(inRoot('build/prebuild'), { recursive: true });
  fs.writeFileSync(inRoot('build/prebuild/node_api_symbols.inc'), lines.join(''));
  return ['-Ibuild/prebuild', '-DNAPI_EXTERN=__declspec(dllimport)', '-DWIN32_LEAN_AND_MEAN'];
}

async function build(zig, target) {
  const [platform] = target.split('-');
  const forTarget = ['-target', TARGETS[target].triple];
  const flags = [...COMPILE, ...(platform === 'win32' ? windowsFlags() : [])];
  const objectOf = (source) => inRoot('build/prebuild', target, `${source}.o`);
  const sources = addonSources(platform);
  for (const file of [...sources.map(objectOf), binaryOf(target)]) {
    fs.mkdirSync(path.dirname(file), { recursive: true });
  }

  const failures = await runAll(
    sources.map((source) => [
      ...[zig, source.endsWith('.cc') ? 'c++' : 'cc', ...forTarget],
      ...[levelFor(source), ...flags, ...flagsFor(source), '-c', source, '-o', objectOf(source)],
    ]),
  );
  if (failures.length > 0) throw new Error(failures.join('\n'));

  // Stripped while linking, since changing a macOS binary afterwards would break its signature.
  const link = ['-Os', '-shared', '-s', ...LINK[platform]];
  run(zig, ['c++', ...forTarget, ...link, ...sources.map(objectOf), '-o', binaryOf(target)], {
    quiet: true,
  });
  recordBuild(target);
}

export async function prebuild(targets = Object.keys(TARGETS)) {
  const unknown = targets.find((target) => !Object.hasOwn(TARGETS, target));
  if (unknown) throw new Error(`${unknown} is not one of ${Object.keys(TARGETS).join(', ')}.`);
  installDependencies();
  for (const target of targets) {
    if (whyUnfit(target)) {
      console.error(`Building ${target}`);
      await build(provideTool('zig'), target);
    }
    const kilobytes = Math.round(fs.statSync(binaryOf(target)).size / 1000);
    console.error(`prebuilds/${TARGETS[target].file}: ${kilobytes} kB`);
  }
}

await runAsScript(import.meta.url, (args) => prebuild(args.length > 0 ? args : undefined));
