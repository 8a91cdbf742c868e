// The browser build's parser against acorn, which Node uses.

import fs from 'node:fs';
import { isDeepStrictEqual } from 'node:util';

import * as acorn from 'acorn';
import * as esbuild from 'esbuild';
import t from 'tap';

import { parse } from '../../lib/engines/browser/parser/index.js';
import { inRoot, listFiles } from '../../scripts/lib/project.js';

const withAcorn = (source) => acorn.parse(source, { ecmaVersion: 'latest' });

/** A tree as plain data, less what the front end has no use for. */
function plain(tree) {
  const replacer = (key, value) => {
    if (/^Class/.test(value?.type)) return { ...value, body: undefined, superClass: undefined };
    if (value?.regex) return { ...value, value: null };
    if (key === 'directive') return undefined;
    return typeof value === 'bigint' || value === Infinity ? String(value) : value;
  };
  return JSON.parse(JSON.stringify(tree, replacer));
}

function checkSame(t, source, title) {
  const [ours, theirs] = [parse, withAcorn].map((parser) => plain(parser(source)).body);
  const at = theirs.findIndex((statement, i) => !isDeepStrictEqual(statement, ours[i]));
  t.strictSame([ours.length, ours[at]], [theirs.length, theirs[at]], title);
}

t.test('corners of the grammar', async (t) => {
  const sources = [
    'a = b\n++c; d\n--\ne; x = 1\n/ 2 / 3; y = /[/]\\//g.test(z); w /= /=/',
    'a ** b ** c; (-a) ** b; a - b - c * d; a ?? (b || c && d); a < b in c; a >>>= b >>> c',
    'a ? .5 : b?.c?.[d]?.(e).f; (a?.b).c; a?.5:1; 1..toString(); 1.e3; 010; 09.5; 0xE_e; 0b1n; 1_0e-1',
    "'\\x41\\u0041\\u{1F600}\\101\\0\\n\\\n\\q\\''; \\u0061b; größe = π; 𝑥 = 1",
    '[a, , b = 1, [c], { d, e: f.g, h = 2, ...i }, ...j] = k; [,]; [a,,]',
    '({ get: 1, set() {}, get a() {}, set a(b) {}, async: 2, async *[c]() { yield* d; await e }, 1: 2, "f"() {}, if: 1 })',
    'x => y => (x, y); (a, { b }, [c] = [], ...d) => {}\n(e); async x => await x; async (x,) => x; async(x); async => 1',
    'new a; new a.b(c).d; new new a()(); function f() { new.target; return\n1 } import("a"); t`a${`b${{}.c}`}$\\``',
    'let\na; let [b] = c; let = 1; for (let of of of); for (a in b); for (var i = ("x" in y), j; ;) break',
    'a: for (;;) { b: { break b } continue a } do x(); while (y) z(); do; while (0); with (a) debugger',
    'switch (a) { case 1: case b ? 2 : 3: c; default: d; break } if (a) if (b) c; else d; else { }',
    'try { throw a } catch ({ b }) { } finally { } try { } catch { } /* a\n */ // b',
    'function* g() { yield\nyield a, (yield) } async function h() { for await (a of b); } yield = await',
    'class A extends b.c { static #a = 1; static { } get; static static() { super.x; #a in this } b = 2\n c }',
  ];
  for (const source of sources) checkSame(t, source, source.slice(0, 40).replace(/[\n#]/g, ' '));
});

t.test("the conformance suite's kernels and the front end, as written and minified", async (t) => {
  for (const file of ['test/conformance', 'lib/frontend'].flatMap((at) => listFiles(at, /\.js$/))) {
    const source = fs.readFileSync(inRoot(file), 'utf8');
    if (/^(await|for .*\n +await) /m.test(source)) continue;
    for (const minify of [false, true]) {
      const { code } = esbuild.transformSync(source, { format: 'cjs', minify, logLevel: 'silent' });
      checkSame(t, code, `${file}${minify ? ', minified' : ''}`);
    }
  }
});

t.test('a slip in the grammar is found where acorn finds it', async (t) => {
  const errorOf = (parser, source) => {
    try {
      parser(source);
    } catch (error) {
      return [error.name, error.pos];
    }
  };
  const slips = [
    'a +;',
    'f(a b)',
    'if (a { }',
    'let 1',
    'a = { b c }',
    '1 = a',
    'x = "a',
    '{ a',
    'a.',
    'a @ b',
  ];
  for (const source of slips)
    t.strictSame(errorOf(parse, source), errorOf(withAcorn, source), source);
});

t.test('what the grammar allows and JavaScript does not is refused too', async (t) => {
  const sources = [
    'let a; let a',
    'break',
    'const a',
    '-a ** b',
    '({ a = 1 })',
    '1++',
    '/(/',
    '3in []',
    '/* a',
  ];
  for (const source of sources)
    t.throws(() => parse(source), { name: 'SyntaxError', pos: Number }, source);
});
