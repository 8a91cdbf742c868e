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
const COMPILE = ['-O2', '-g0', '-fPIC', '-fvisibility=hidden', '-ffp-contract=off', '-Werror'];
const LINK_LINUX = ['-Wl,--version-script=src/bindings/node/exports.map'];
const LINK_MACOS = ['-undefined', 'dynamic_lookup'];

async function build(zig, target) {
  const forTarget = ['-target', TARGETS[target].triple];
  const objectOf = (source) => inRoot('build/prebuild', target, `${source}.o`);
  const sources = addonSources();
  for (const file of [...sources.map(objectOf), binaryOf(target)]) {
    fs.mkdirSync(path.dirname(file), { recursive: true });
  }

  const failures = await runAll(
    sources.map((source) => [
      ...[zig, source.endsWith('.cc') ? 'c++' : 'cc', ...forTarget],
      ...[...COMPILE, ...flagsFor(source), '-c', source, '-o', objectOf(source)],
    ]),
  );
  if (failures.length > 0) throw new Error(failures.join('\n'));

  // Stripped while linking, since changing a macOS binary afterwards would break its signature.
  const link = ['-O2', '-shared', '-s', ...(target.startsWith('linux') ? LINK_LINUX : LINK_MACOS)];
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
