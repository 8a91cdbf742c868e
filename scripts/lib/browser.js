// Bundles lib into dist/browser, minified: ES modules that share their code, and a script.
import fs from 'node:fs';

import * as esbuild from 'esbuild';

import { inRoot, root } from './project.js';

const MODULES = {
  index: 'lib/browser.js',
  ops: 'lib/ops/index.js',
  spiking: 'lib/spiking/index.js',
};

const OUT = 'dist/browser';

// Some functions' source is read at run time. So nothing may add helpers to it, as keepNames or an
// older target would.
const COMMON = { absWorkingDir: root, bundle: true, minify: true, target: 'es2022', outdir: OUT };

/** Whatever imports the entry point for Node gets the one for browsers. */
const browserEntry = {
  name: 'browser entry',
  setup(build) {
    build.onLoad({ filter: /[\\/]lib[\\/]index\.js$/ }, () => ({
      contents: "export * from './browser.js';",
    }));
  },
};

export async function bundleForBrowsers() {
  const modules = Object.entries(MODULES).filter(([, file]) => fs.existsSync(inRoot(file)));
  const options = {
    ...COMMON,
    alias: { acorn: './lib/web/parser/index.js' },
    plugins: [browserEntry],
  };
  fs.rmSync(inRoot(OUT), { recursive: true, force: true });
  await Promise.all([
    esbuild.build({
      ...options,
      entryPoints: Object.fromEntries(modules),
      format: 'esm',
      splitting: true,
    }),
    esbuild.build({
      ...options,
      entryPoints: { 'breakeven.min': 'lib/global.js' },
      format: 'iife',
      banner: { js: "'use strict';" },
    }),
  ]);
}
