// Bundles lib into dist/node: CommonJS, with ES entries that re-export it, so that `require`,
// `import` and every subpath share one copy of each class.
import fs from 'node:fs';
import path from 'node:path';

import * as esbuild from 'esbuild';

import { bundleForBrowsers } from './lib/browser.js';
import { embedWasm } from './lib/embed.js';
import { precompile } from './lib/precompile.js';
import { inRoot, readJson, root, runAsScript } from './lib/project.js';
import { buildWasm } from './wasm.js';

const ENTRIES = {
  index: 'lib/index.js',
  cli: 'lib/cli/main.js',
  ops: 'lib/ops/index.js',
  spiking: 'lib/spiking/index.js',
  onnx: 'lib/onnx/index.js',
  wasm: 'lib/engines/wasm/node.js',
  glsl: 'lib/glsl/index.js',
};

const OUT = 'dist/node';
const NODE = { platform: 'node', target: 'node20' };

// esbuild exports through getters, which cost callers time on every use and cannot be spied on.
const PLAIN_EXPORTS = 'module.exports = { ...module.exports };\n';

// So that the package can be installed under onnxruntime-node's name. Only their use loads them.
const ONNX_EXPORTS = `for (const name of ['InferenceSession', 'Tensor', 'env']) {
  Object.defineProperty(module.exports, name, { get: () => require('./onnx.cjs')[name] });
}\n`;

/**
 * esbuild calls a class that mentions itself `_Texture`, which users would see when they print one.
 * Its own remedy, keepNames, would also add calls to the source of kernels.
 */
function restoreClassNames(code) {
  const renamed = [...code.matchAll(/\b(\w+)=\s*class _\1\b/g)].map(([, name]) => name);
  return code.replace(/\b_(\w+)/g, (word, name) => (renamed.includes(name) ? name : word));
}

/**
 * Entries that are loaded when first needed, by the function in their folder's load.js. That gets a
 * literal `require`, which users' own bundlers follow, and which esbuild would rewrite in an ES module.
 */
const LOADERS = { wasm: 'loadWasmEngine', glsl: 'loadGlsl' };

const loadLazily = {
  name: 'load lazily',
  setup(build) {
    build.onLoad({ filter: /[\\/](wasm|glsl)[\\/]load\.js$/ }, (file) => {
      const entry = path.basename(path.dirname(file.path));
      return {
        contents: `export const ${LOADERS[entry]} = () => requireLazily('./${entry}.cjs');`,
      };
    });
  },
};

// A user's bundler may put this code into an ES module, which has no `require` and no `__filename`.
const OWN_FILE = `typeof __filename === 'string' ? __filename : process.execPath`;
const withBuiltInModules = (code) =>
  code.replace(
    /(?<![\w.])require\((["']node:[\w/]+["'])\)/g,
    '(process.getBuiltinModule?.($1)??$&)',
  );

/** esbuild shares code between entries only as ES modules, so each piece is converted after. */
async function toCommonJs(text) {
  const { code } = await esbuild.transform(text, {
    ...NODE,
    format: 'cjs',
    // Parsing is most of what loading costs. Names stay, for stack traces and kernels' source.
    minifyWhitespace: true,
    lineLimit: 100,
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'importMetaUrl' },
    banner: text.includes('import.meta.url')
      ? `'use strict';\nconst importMetaUrl = require('node:url').pathToFileURL(${OWN_FILE}).href;`
      : `'use strict';`,
  });
  return withBuiltInModules(restoreClassNames(code)).replaceAll('requireLazily(', 'require(');
}

function esEntry(name, exportNames) {
  const named = exportNames.filter((exportName) => exportName !== 'default');
  return [
    `import bundle from './${name}.cjs';`,
    `export const { ${named.join(', ')} } = bundle;`,
    `export default bundle;\n`,
  ].join('\n');
}

export async function bundle() {
  await buildWasm();
  const { outputFiles, metafile } = await esbuild.build({
    ...NODE,
    absWorkingDir: root,
    entryPoints: ENTRIES,
    bundle: true,
    external: Object.keys(readJson('package.json').dependencies),
    plugins: [precompile([false, true]), embedWasm, loadLazily],
    splitting: true,
    format: 'esm',
    outdir: OUT,
    outExtension: { '.js': '.cjs' },
    metafile: true,
    write: false,
  });
  fs.rmSync(inRoot(OUT), { recursive: true, force: true });
  fs.mkdirSync(inRoot(OUT), { recursive: true });
  // acorn is compiled in, as it loads faster that way.
  fs.copyFileSync(inRoot('node_modules/acorn/LICENSE'), inRoot(OUT, 'LICENSE-acorn'));
  for (const file of outputFiles) {
    const name = path.basename(file.path, '.cjs');
    const { exports } = metafile.outputs[`${OUT}/${name}.cjs`];
    const isLibrary = name in ENTRIES && !(name in LOADERS) && exports.length > 0;
    const extra = name === 'index' ? ONNX_EXPORTS : '';
    const code = (await toCommonJs(file.text)) + (isLibrary ? PLAIN_EXPORTS : '') + extra;
    fs.writeFileSync(file.path, code, { mode: code.startsWith('#!') ? 0o755 : 0o644 });
    if (isLibrary) fs.writeFileSync(inRoot(OUT, `${name}.js`), esEntry(name, exports));
  }
  await bundleForBrowsers();
}

await runAsScript(import.meta.url, bundle);
