// Bundles lib into dist/browser, minified: ES modules that share their code, and a script.
import fs from 'node:fs';

import * as esbuild from 'esbuild';
import { minify } from 'terser';

import { readBinary } from '../../lib/engines/wasm/binary.js';
import { embedWasm } from './embed.js';
import { inRoot, root } from './project.js';

const MODULES = {
  index: 'lib/browser.js',
  global: 'lib/global.js',
  ops: 'lib/ops/index.js',
  onnx: 'lib/onnx/browser.js',
  spiking: 'lib/spiking/index.js',
};

const OUT = 'dist/browser';

/** Pages load a script by gpu.js's paths, and take it for the only file that they need. */
const [WHOLE_SCRIPT, ...COPIES] = [
  'dist/gpu-browser.js',
  'dist/gpu-browser.min.js',
  'dist/gpu-browser-core.js',
  'dist/gpu-browser-core.min.js',
];

/** What `require` gives for those paths. Node.js would take the script itself for an ES module. */
const REQUIRED = {
  'required.cjs': `require('../gpu-browser.js');`,
  'required-in-node.cjs': `require('node:vm').runInThisContext(require('node:fs').readFileSync(require.resolve('../gpu-browser.js'), 'utf8'));`,
};

/** A script learns its address while it first runs. In a Worker only a stack trace tells it. */
const SCRIPT_URL = String.raw`globalThis.document?.currentScript?.src||/\w+:\/\/[^\s()]+?(?=:\d+:\d+)/.exec(Error().stack)?.[0]`;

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
    const filter = /[\\/]lib[\\/].+[\\/]prelude[\\/]\w+\.js$/;
    build.onLoad({ filter }, ({ path }) => ({
      contents: fs.readFileSync(path, 'utf8').replace(/^ *(\/\/.*\n)?/gm, ''),
    }));
  },
};

/**
 * A third of acorn is Unicode's tables and a check of regular expressions, which no kernel may
 * have. The engine has both.
 */
const LEAN_ACORN = [
  [/^var nonASCIIidentifierStart = .*/m, String.raw`var nonASCIIidentifierStart = /\p{IDS}/u;`],
  [/^var nonASCIIidentifier = .*/m, String.raw`var nonASCIIidentifier = /[\p{IDC}\u200c\u200d]/u;`],
  [
    /isInAstralSet\(code, astral\w+\)$/m,
    'nonASCIIidentifierStart.test(String.fromCodePoint(code))',
  ],
  [/isInAstralSet\(code, \w+\) \|\| .*/, 'nonASCIIidentifier.test(String.fromCodePoint(code))'],
  [/^var scriptValuesAddedInUnicode [^]*?(?=^var Token = )/m, ''],
  [/^ {2}\/\/ Validate pattern\n[^]*?validateRegExpPattern\(state\);/m, ''],
];

const leanAcorn = {
  name: 'lean acorn',
  setup(build) {
    build.onLoad({ filter: /[\\/]acorn\.mjs$/ }, ({ path }) => ({
      contents: LEAN_ACORN.reduce(
        (code, [part, replacement]) => {
          if (!part.test(code)) throw new Error(`This version of acorn has no ${part}`);
          return code.replace(part, () => replacement);
        },
        fs.readFileSync(path, 'utf8'),
      ),
    }));
  },
};

/** terser's choice of local names compresses 2% better than esbuild's. It changes nothing else. */
async function writeRenamed({ path, text }) {
  const isScript = path.endsWith('.min.js') || path === inRoot(WHOLE_SCRIPT);
  const { code } = await minify(text, { compress: false, module: !isScript });
  fs.writeFileSync(path, code);
}

/** What package.json gives to bundlers: each module, with the WebAssembly embedded. */
function writeEntriesForBundlers() {
  fs.mkdirSync(inRoot(OUT, 'bundled'));
  for (const name of Object.keys(MODULES)) {
    const lines = [`import '../embedded.js';`, `export * from '../${name}.js';`];
    if (['index', 'global'].includes(name)) lines.push(`export { default } from '../${name}.js';`);
    fs.writeFileSync(inRoot(OUT, 'bundled', `${name}.js`), `${lines.join('\n')}\n`);
  }
}

export async function bundleForBrowsers() {
  const options = { ...COMMON, plugins: [browserModules, bareProgramText, leanAcorn, embedWasm] };
  const script = {
    ...options,
    format: 'iife',
    define: { 'import.meta.url': 'scriptUrl' },
    banner: { js: "((scriptUrl) => {'use strict';" },
    footer: {
      js: `})(${SCRIPT_URL});if (typeof module === 'object' && module) module.exports = globalThis.GPU;`,
    },
  };
  fs.rmSync(inRoot(OUT), { recursive: true, force: true });
  fs.mkdirSync(inRoot(OUT), { recursive: true });
  const builds = await Promise.all([
    esbuild.build({
      ...options,
      entryPoints: { ...MODULES, embedded: 'lib/embedded.js' },
      format: 'esm',
      splitting: true,
    }),
    esbuild.build({ ...script, entryPoints: { 'breakeven.min': 'lib/global.js' } }),
    // It exports nothing, so it is both a script and a module.
    esbuild.build({
      ...COMMON,
      format: 'iife',
      entryPoints: { 'glsl.min': 'lib/glsl/index.js' },
    }),
    // For gpu.js's paths.
    esbuild.build({
      ...script,
      stdin: {
        contents: "import './lib/global.js'; import './lib/embedded.js';",
        resolveDir: root,
      },
      outdir: undefined,
      outfile: WHOLE_SCRIPT,
    }),
  ]);
  await Promise.all(builds.flatMap(({ outputFiles }) => outputFiles).map(writeRenamed));
  fs.copyFileSync(inRoot('node_modules/acorn/LICENSE'), inRoot(OUT, 'LICENSE-acorn'));
  fs.copyFileSync(inRoot('node_modules/protobufjs/LICENSE'), inRoot(OUT, 'LICENSE-protobufjs'));
  for (const copy of COPIES) fs.copyFileSync(inRoot(WHOLE_SCRIPT), inRoot(copy));
  for (const [file, loading] of Object.entries(REQUIRED))
    fs.writeFileSync(inRoot(OUT, file), `${loading}\nmodule.exports = globalThis.GPU;\n`);
  writeEntriesForBundlers();
  const binary = readBinary();
  if (binary) fs.writeFileSync(inRoot(OUT, 'breakeven.wasm'), binary);
}
