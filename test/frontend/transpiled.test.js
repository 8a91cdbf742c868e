// Kernels often reach the library through a build step, which rewrites their source.

import fs from 'node:fs';

import { transformSync } from 'esbuild';
import t from 'tap';
import { minify_sync as minify } from 'terser';
import ts from 'typescript';

import * as library from '../../lib/index.js';
import programs from '../conformance/cases/programs.js';
import { runCase } from '../conformance/suite.js';
import { KERNELS, argumentsOf, sourceOf } from './lowerable.js';
import { build, errorOf } from './support.js';

const esbuild = (options) => (text) => transformSync(text, { format: 'cjs', ...options }).code;
const typescript = (target, options) => (text) =>
  ts.transpile(text, {
    target: ts.ScriptTarget[target],
    module: ts.ModuleKind.CommonJS,
    ...options,
  });
const iterating = { downlevelIteration: true };

const TOOLS = {
  minified: esbuild({ minify: true }),
  'with names kept': esbuild({ keepNames: true }),
  'minified with names kept': esbuild({ keepNames: true, minify: true }),
  'mangled with names kept': esbuild({ keepNames: true, minifyIdentifiers: true }),
  'lowered by esbuild': esbuild({ target: 'es2015' }),
  'compiled to ES2015': typescript('ES2015'),
  'compiled to ES5': typescript('ES5'),
  'compiled to ES5 with iterators': typescript('ES5', iterating),
  'compiled to ES5 with tslib': typescript('ES5', { ...iterating, importHelpers: true }),
  'compiled to ES5 and minified': (text) => minify(typescript('ES5', iterating)(text)).code,
};

function exportsOf(text) {
  const module = { exports: {} };
  new Function('module', 'exports', 'require', text)(module, module.exports, () => ({}));
  return module.exports;
}

/** A function's source once a tool has seen the module that exports it. */
const rewritten = (rewrite, source) => String(exportsOf(rewrite(`export const k = ${source}`)).k);

const lowerable = (name) => ({
  name,
  kernel: sourceOf(name),
  args: argumentsOf(name),
  output: [6],
});

async function agrees(t, testCase, kernel) {
  const changed = { ...testCase, plain: testCase.kernel, kernel };
  t.same(await runCase(library, { mode: 'js' }, changed), [], testCase.name);
}

for (const [tool, rewrite] of Object.entries({ 'as written': undefined, ...TOOLS })) {
  t.test(tool, async (t) => {
    for (const testCase of [...programs, ...Object.keys(KERNELS).map(lowerable)]) {
      const { kernel } = testCase;
      await agrees(t, testCase, rewrite ? rewritten(rewrite, kernel) : kernel);
    }
  });
}

// What Babel 7, SWC 1 and three generations of istanbul made of the same kernels.
const recorded = JSON.parse(fs.readFileSync(new URL('fixtures/transpiled.json', import.meta.url)));

for (const [tool, sources] of Object.entries(recorded)) {
  t.test(tool, async (t) => {
    for (const [name, kernel] of Object.entries(sources)) await agrees(t, lowerable(name), kernel);
  });
}

const run = (body, settings) =>
  new library.GPU().createKernel(`function (a) {${body}}`, { output: [1], ...settings })([3])[0];

t.test('helpers under the names that bundlers give them', async (t) => {
  const spreads = [
    '__assign2',
    '__assign$1',
    '_objectSpread2',
    '(0, import_tslib.__assign)',
    '(0,tslib__WEBPACK_IMPORTED_MODULE_1__.__assign)',
    'Object(tslib__WEBPACK_IMPORTED_MODULE_1__["__assign"])',
    '(0,_babel_runtime_helpers_esm_objectSpread2__WEBPACK_IMPORTED_MODULE_0__["default"])',
    '_babel_runtime_helpers_extends__WEBPACK_IMPORTED_MODULE_0___default()',
    '(0,_swc_helpers_object_spread__WEBPACK_IMPORTED_MODULE_2__._)',
    '_extends__default["default"]',
    '(0, import_extends.default)',
    'babelHelpers.objectSpread2',
  ];
  for (const name of spreads) t.equal(run(`return ${name}({ p: 1 }, { p: a[0] }).p;`), 3, name);
  t.equal(run('return __name2((v) => v + 1, "f")(a[0]);'), 4);
});

t.test('helpers and counters in an added function', async (t) => {
  const functions = ['function cube(v) { cov_9z().f[0]++; cov_9z().s[0]++; return __pow(v, 3); }'];
  t.equal(run('return cube(a[0]);', { functions }), 27);
});

t.test('an added function whose name a bundler has changed', async (t) => {
  const text = `export const twice = function twice(v) { return 2 * v; };
    export const k = function (a) { return twice(a[0]) + 1; };`;
  const { k, twice } = exportsOf(TOOLS['with names kept'](text));
  t.notMatch(String(twice), /twice\b/);
  const gpu = new library.GPU();
  t.equal(gpu.createKernel(k, { output: [1], functions: [twice] })([3])[0], 7);
  t.equal(gpu.createKernelMap({ doubled: twice }, k, { output: [1] })([3]).doubled[0], 6);
});

t.test("the kernel's own function wins over a helper of that name", async (t) => {
  const functions = ['function __pow(p, q) { return p + q; }'];
  t.equal(run('return __pow(a[0], 2) + lib.__pow(1, 3);', { functions }), 9);
  t.equal(run('const __pow = (p, q) => p - q; return __pow(a[0], 2);'), 1);
  t.equal(run('const cov_xy = { s: [1] }; cov_xy.s[0]++; return cov_xy.s[0];'), 2);
});

t.test('any other outside function stays an error', async (t) => {
  const bodies = [
    'return _pow(a[0], 2);',
    'return __pow2(a[0]);',
    'return e(a[0],2);',
    'return _.assign({}, { p: 1 }).p;',
    'const f = derivative((v) => v * v, "v"); return f(1);',
    'const f=derivative(v=>v*v,"v");return f(1)',
    'const f = d((v) => v * v, "v"); return f(1);',
    'return r(a,"v")[0]',
    'stats().s[0]++; return 1;',
    'return cov_1x().s[0]++;',
    'for (var it = g(a), s = it.next(); !s.done; s = it.next()) return s.value;',
  ];
  for (const body of bodies) t.throws(() => run(body), { code: 'ERR_KERNEL_IDENTIFIER' }, body);
});

t.test('a member that Babel may have left out of a rest cannot be read', async (t) => {
  const rest = 'var o = { p: 1, q: 2 }; var p = o.p, r = _objectWithoutProperties(o, _excluded);';
  t.throws(() => run(`${rest} return _extends({ p: 5 }, r).p;`), { message: /left out[^]*ES2018/ });
  t.throws(() => run(`${rest} return r.p === void 0 ? 1 : 2;`), { message: /left out/ });
});

t.test('Object.assign changes the object that it is given', async (t) => {
  t.equal(run('const o = { p: 1 }, same = o; Object.assign(o, { p: a[0] }); return same.p;'), 3);
  t.throws(() => run('const o = { p: 1 }; Object.assign(o, { q: 2 });'), { message: /gain/ });
});

t.test('a member that a spread may not have brought is not taken for undefined', async (t) => {
  const body = 'const some = { ...(a[0] > 5 && { p: 1 }) }; return { p: 2, ...some }.p;';
  t.throws(() => run(body), { code: 'ERR_KERNEL_UNSUPPORTED', message: /lacks p/ });
});

t.test('counters leave no trace in the code', async (t) => {
  const loop = (count) =>
    `function (a) { let s = 0; for (let i = (${count} 0); (${count} i < 9) && (${count} s < 5); i++) s += a[i]; return s; }`;
  t.same(build(loop('cov_1x().s[0]++,')).program, build(loop('')).program);
  t.equal(errorOf(() => build(loop('count().s[0]++,'))).code, 'ERR_KERNEL_IDENTIFIER');
});
