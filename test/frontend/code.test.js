// The shapes of IR that the optimiser relies on, and what `compile` says about a kernel.

import t from 'tap';

import { BoundedCache } from '../../lib/core/cache.js';
import { parse, parseAll, scalarKind } from '../../lib/frontend/index.js';
import { pack, templates, unpack } from '../../lib/frontend/prelude/index.js';
import { jsKernel, jsSource } from '../../lib/engines/js/index.js';
import { ARRAY, GRID, added, build, buildFor } from './support.js';

const opsOf = ({ program }) => program.code.map(({ op }) => op);
const count = (compiled, op) => opsOf(compiled).filter((name) => name === op).length;

t.test('parsing', async (t) => {
  t.match(parse('function add(a, [b], c = 1) {}'), { name: 'add', parameters: ['a', '[b]', 'c'] });
  t.match(parse('kernel(a) { return a; }'), { name: 'kernel', parameters: ['a'] });
  t.match(parse('a => a // a comment'), { name: '', parameters: ['a'] });
  t.equal(parse('(x) => x'), parse('(x) => x'));
  t.same(
    parseAll('function f() {};\nfunction g() {}').map(({ name }) => name),
    ['f', 'g'],
  );
});

t.test('scalar kinds', async (t) => {
  const kinds = [true, 1, 0, -5, 2 ** 24, -(2 ** 31), 2 ** 31, 2 ** 32, -0, 0.5, NaN].map(
    scalarKind,
  );
  t.equal(
    kinds.join(' '),
    'boolean positive small small int32 int32 uint32 whole float float float',
  );
});

t.test('counting loops have a count, no exit and no budget', async (t) => {
  const loops = [
    'for (let i = 0; i < n; i++) sum += a[i];',
    'for (let i = n; i >= 1; i -= 2) sum += a[i];',
    'for (let i = this.thread.x; i <= a.length - 1; i += n) sum += a[i];',
    'for (let i = n * this.thread.x; i < n * this.thread.x + n; i++) sum += a[i];',
    'let i = 0; while (n / 2 > i) { sum += a[i]; i = i + 1; }',
    'let i = 0; while (true) { if (i >= n) break; sum += a[i++]; }',
    'for (let i = 0; i < n; i++) { if (a[i] < 0) continue; sum += a[i]; }',
    'for (const value of a) sum += value;',
  ];
  for (const loop of loops) {
    const kernel = `function (a, n) { let sum = 0; ${loop} return sum; }`;
    const compiled = buildFor(16, kernel, { args: [ARRAY, 'positive'] });
    const found = [count(compiled, 'loop'), count(compiled, 'carried'), count(compiled, 'exit')];
    t.same([...found, compiled.faults], [1, 1, 0, []], loop);
  }
});

t.test('a loop still counts where absence is tracked', async (t) => {
  const kernel = `function (keys, values, n) {
    let found = 0;
    for (let i = 0; i < n; i++) if (keys[i] === 0) found = values[i];
    return found;
  }`;
  const compiled = buildFor(100, kernel, { args: [ARRAY, ARRAY, 'positive'], double: true });
  t.same([count(compiled, 'exit'), compiled.faults], [0, []]);
  t.notOk(compiled.program.code.some(({ type }) => type === 'f64'));
});

t.test('a break is a direct exit, and a guard a plain branch', async (t) => {
  const search = build(`function (a) {
    let at = -1;
    for (let i = 0; i < 99; i++) if (a[i] > 0) { at = i; break; }
    return at;
  }`);
  t.same(
    ['exit', 'select', 'if', 'carried'].map((op) => count(search, op)),
    [1, 0, 0, 1],
  );
  const guarded = build('function (a) { if (this.thread.x < 1) return a[0]; return a[1] + a[2]; }');
  t.same(
    ['if', 'select', 'result'].map((op) => count(guarded, op)),
    [1, 0, 1],
  );
});

t.test('indices and their tests use no floats', async (t) => {
  const kernel = `function (a, width, pad) {
    const [x, y] = [this.thread.x % width, Math.floor(this.thread.x / width)];
    if (x - pad < 0 || 2 * y + 1 >= a.length) return 0;
    return a[Math.min(y * width + pad, 9)][Math.max(x - 1, 0)];
  }`;
  const { program } = buildFor(4096, kernel, { args: [GRID, 'positive', 'small'] });
  const floats = program.code.filter(({ type }) => type === 'f32').map(({ op }) => op);
  t.same(floats, ['const', 'load', 'select', 'result']);
});

t.test('only what is used is bound', async (t) => {
  const kernel =
    'function (unused, a, k) { return a[1][0] * k * this.constants.w[0] + Math.random(); }';
  const compiled = build(kernel, {
    args: [ARRAY, GRID, 'float'],
    constants: { w: ARRAY, v: ARRAY },
  });
  const a = { from: 'argument', index: 1 };
  t.same(compiled.buffers, [a, { from: 'constant', name: 'w' }, { from: 'output', index: 0 }]);
  t.same(
    new Set(compiled.params),
    new Set([
      { from: 'extent', array: a, axis: 0 },
      { from: 'extent', array: a, axis: 1 },
      { from: 'argument', index: 2 },
      { from: 'seed' },
    ]),
  );
});

t.test('which inputs may be overwritten in place', async (t) => {
  const kernel = 'function (a, b) { return a[this.thread.x] + b[this.thread.x] + b[0]; }';
  t.same(build(kernel).ownCell, [true, false, false]);
});

t.test('work grows with the launch', async (t) => {
  const kernel = 'function (a, n) { let s = 0; for (let i = 0; i < n; i++) s += a[i]; return s; }';
  const { work } = build(kernel, { args: [ARRAY, 'positive'] });
  t.same(work.parameters, [0]);
  t.equal(work.iterations([8, 1, 1], [1000]), 1000);
  t.equal(Math.round(work.cost([8, 1, 1], [1000]) / work.cost([8, 1, 1], [100])), 10);
  const open = build('function (a) { let i = 0; while (a[i]) i++; return i; }');
  t.equal(open.work.iterations([1, 1, 1], []), 2 ** 28);
  t.ok(
    build('(a) => Math.exp(a[0])').work.cost([1], []) >
      3 * build('(a) => -a[0]').work.cost([1], []),
  );
});

t.test('equal signatures share their code, and unequal ones do not', async (t) => {
  const withConstant = (k) =>
    build('function () { return +this.constants.k; }', { constants: { k } });
  t.equal(withConstant(1), withConstant(1));
  t.equal(new Set([0, -0, NaN, Infinity, -Infinity, true, 1].map(withConstant)).size, 7);
});

t.test('generated JavaScript stands alone, and holds no text of the user', async (t) => {
  const name = 'x"); throw 1; //';
  const functions = [{ ...added('function (secret) { return secret * 2; }'), name: 'hidden' }];
  const kernel = `function (mine) { return hidden(mine[this.thread.x]) + this.constants[${JSON.stringify(name)}]; }`;
  const compiled = build(kernel, { functions, constants: { [name]: 1 }, checkBounds: true }, 'js');
  t.notMatch(jsSource(compiled), /secret|hidden|mine|throw/);
  const out = new Float32Array(2);
  const standalone = new Function(`return ${jsSource(compiled)}`)();
  t.equal(standalone(2, 1, 1, [3, 4], out, 2), undefined);
  t.same([...out], [7, 9]);
  t.same(jsKernel(compiled)(2, 1, 1, [3], out, 1), { code: 1, detail: 1 });
});

t.test('known sizes remove the bounds tests that they can', async (t) => {
  const compiled = build(
    'function (a) { return a[this.thread.x] + a[this.thread.x + 1]; }',
    {},
    'js',
  );
  const tests = (length) =>
    jsSource(compiled, { size: [4, 1, 1], lengths: [length, 4] }).split('>>>').length - 1;
  t.same([5, 4, 3].map(tests), [0, 1, 2]);
});

t.test('the prelude survives being packed into the bundle', async (t) => {
  build('(a) => Math.log(a[0]) + Math.pow(a[0], a[1]) + (a[0] % a[1])');
  t.ok(templates.size >= 3);
  for (const template of templates.values()) t.strictSame(unpack(pack(template)), template);
});

t.test('a cache keeps to its capacity, and forgets what was used longest ago', async (t) => {
  const cache = new BoundedCache(6, (text) => text.length);
  const made = [];
  for (const key of ['aa', 'bb', 'cc', 'aa', 'ddd', 'aa', 'cc'])
    cache.get(key, () => (made.push(key), key));
  t.same(made, ['aa', 'bb', 'cc', 'ddd', 'cc']);
});
