// Bundles lib into dist/browser, minified: ES modules that share their code, and a script.
import fs from 'node:fs';

import * as esbuild from 'esbuild';
import { minify } from 'terser';

import { inRoot, root } from './project.js';

const MODULES = {
  index: 'lib/browser.js',
  global: 'lib/global.js',
  ops: 'lib/ops/index.js',
  spiking: 'lib/spiking/index.js',
};

const OUT = 'dist/browser';
const SCRIPT = `${OUT}/breakeven.min.js`;

/** Pages load the script by gpu.js's paths, and `require` needs it under a name for CommonJS. */
const COPIES = [
  'dist/gpu-browser.js',
  'dist/gpu-browser.min.js',
  'dist/gpu-browser-core.js',
  'dist/gpu-browser-core.min.js',
  `${OUT}/breakeven.cjs`,
];

// Some functions' source is read at run time. So nothing may add helpers to it, as keepNames or an
// older target would.
const COMMON = {
  absWorkingDir: root,
  bundle: true,
  minify: true,
  target: 'es2022',
  outdir: OUT,
  write: false,
};

/** Whatever imports Node's entry point gets the one for browsers. */
const browserModules = {
  name: 'browser modules',
  setup(build) {
    build.onLoad({ filter: /[\\/]lib[\\/]index\.js$/ }, () => ({
      contents: "export * from './browser.js';",
    }));
  },
};

/** These files hold programs as text, whose comments and indentation no minifier touches. */
const bareProgramText = {
  name: 'bare program text',
  setup(build) {
    const filter = /[\\/]lib[\\/].+[\\/]((prelude|shader)[\\/]\w+|glsl|wgsl)\.js$/;
    build.onLoad({ filter }, ({ path }) => ({
      contents: fs.readFileSync(path, 'utf8').replace(/^ *(\/\/.*\n)?/gm, ''),
    }));
  },
};

/** terser's choice of local names compresses 2% better than esbuild's. It changes nothing else. */
async function writeRenamed({ path, text }) {
  const { code } = await minify(text, { compress: false, module: !path.endsWith('.min.js') });
  fs.writeFileSync(path, code);
}

export async function bundleForBrowsers() {
  const options = { ...COMMON, plugins: [browserModules, bareProgramText] };
  fs.rmSync(inRoot(OUT), { recursive: true, force: true });
  fs.mkdirSync(inRoot(OUT), { recursive: true });
  const builds = await Promise.all([
    esbuild.build({
      ...options,
      entryPoints: MODULES,
      format: 'esm',
      splitting: true,
    }),
    esbuild.build({
      ...options,
      entryPoints: { 'breakeven.min': 'lib/global.js' },
      format: 'iife',
      banner: { js: "'use strict';" },
      footer: { js: "if (typeof module === 'object' && module) module.exports = globalThis.GPU;" },
    }),
  ]);
  await Promise.all(builds.flatMap(({ outputFiles }) => outputFiles).map(writeRenamed));
  fs.copyFileSync(inRoot('node_modules/acorn/LICENSE'), inRoot(OUT, 'LICENSE-acorn'));
  for (const copy of COPIES) fs.copyFileSync(inRoot(SCRIPT), inRoot(copy));
}
