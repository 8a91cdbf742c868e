import t from 'tap';

import { parse, parseAll } from '../../lib/frontend/index.js';
import { added, build, errorOf } from './support.js';

/** A body in which § marks where the caret belongs, the error's code, and words from its message. */
const MISTAKES = [
  ['return a[0] * §gain;', 'IDENTIFIER', /gain is not defined[^]*scope: \{ gain \}/],
  ['§total = 1;', 'IDENTIFIER', /total is not defined/],
  ['return §helper(1);', 'IDENTIFIER', /scope: \{ helper \}/],
  ['return §$bits(1);', 'IDENTIFIER', /not defined/],
  ['return §this.constants.size;', 'IDENTIFIER', /constant size is not defined/],
  ['return §this.constants.toString;', 'IDENTIFIER', /constant toString/],
  ['return §this.thread.w;', 'IDENTIFIER', /this\.thread\.w does not exist/],
  ['return §Math.gamma(1);', 'IDENTIFIER', /Math\.gamma does not exist/],
  ['return §a - b;', 'TYPE', /a is an array[^]*a\[this\.thread\.x\]/],
  ['return Math.abs(§b);', 'TYPE', /b is an array, but a number/],
  ['return §a;', 'TYPE', /a is an array[^]*a\[this\.thread\.x\]/],
  ['const v = a[0]; return §v[1];', 'TYPE', /v is a number, but an array/],
  ['§a[0] = 1;', 'TYPE', /cannot write to argument "a"[^]*this\.store/],
  ['const k = 1; §k++;', 'TYPE', /k is a constant/],
  ['§this.thread.x = 1;', 'TYPE', /cannot be changed/],
  ['return §a[0] > 1;', 'TYPE', /cannot return a boolean[^]*a\[0\] > 1 \? 1 : 0/],
  ['return §[1, 2, 3, 4, 5];', 'TYPE', /cannot hold 5 values/],
  ['let v = 1; if (a[0]) v = [1, 2]; return §v[0];', 'TYPE', /different kinds/],
  ['let v = [1]; while (a[§v[0]]) v = [1, 2];', 'TYPE', /different kinds/],
  ['const by = (k) => () => k, f = a[0] ? by(1) : by(2); return §f();', 'TYPE', /different kinds/],
  ['let f; if (a[0]) { const k = a[1]; f = () => k; } return §f();', 'TYPE', /different kinds/],
  ['return §new Float32Array(a[0])[0];', 'TYPE', /length must be known/],
  ['return §Math.pow(2);', 'TYPE', /needs 2 arguments, but has 1/],
  ['return §a.size;', 'TYPE', /a has no member size/],
  ['§this.color(1, 1, 1);', 'TYPE', /graphical: true/],
  ['§this.store(0, 1);', 'TYPE', /threads/],
  ['const f = (n) => (n > 0 ? §f(n - 1) : 0); return f(a[0]);', 'UNSUPPORTED', /recursion[^]*loop/],
  ['const list = []; §list.push(1);', 'UNSUPPORTED', /cannot call push/],
  ['const list = []; §list[0] = 1;', 'UNSUPPORTED', /cannot grow[^]*fill/],
  ['return §a.filter((v) => v)[0];', 'UNSUPPORTED', /for loop/],
  ['return §"text";', 'UNSUPPORTED', /numbers, booleans/],
  ['return §typeof a;', 'UNSUPPORTED', /operator typeof/],
  ['§throw 1;', 'UNSUPPORTED', /throw statement/],
  ['§for (const i in a);', 'UNSUPPORTED', /for in statement/],
  [
    'const p = { x: 1 }, q = a[0] ? p : { x: 2 }; §q.x = 3; return p.x;',
    'UNSUPPORTED',
    /may or may not share/,
  ],
  ['return (1 + §);', 'SYNTAX', /Unexpected token/],
  ['let c = 1, §c = 2; return c;', 'SYNTAX', /already been declared/],
  ['let c = 1; { var §c = 2; } return c;', 'SYNTAX', /already been declared/],
  ['function c() {} let §c = 2; return c;', 'SYNTAX', /already been declared/],
];

for (const [body, code, words] of MISTAKES) {
  t.test(body, async (t) => {
    const column = body.indexOf('§');
    const error = errorOf(() => build(`function (a, b) {\n    ${body.replace('§', '')}\n}`));
    t.equal(error.code, `ERR_KERNEL_${code}`);
    t.match(error.message, words);
    const [first, line, caret] = error.message.split('\n');
    t.match(first, `on line 2, position ${column + 4}:`);
    t.equal(line.slice(caret.indexOf('^')).slice(0, 8), body.slice(column + 1, column + 9));
  });
}

t.test('an error in an added function shows that function', async (t) => {
  const functions = [added('function scale(v) {\n  return v * factor;\n}')];
  const { message } = errorOf(() => build('(a) => scale(a[0])', { functions }));
  t.match(message, '  return v * factor;\n             ^\n(in the function scale)');
});

t.test('mutual recursion is refused', async (t) => {
  const functions = ['function f(n) { return g(n); }', 'function g(n) { return f(n); }'].map(added);
  t.match(errorOf(() => build('(a) => f(a[0])', { functions })).message, /recursion/);
});

t.test('paths must agree on what they return', async (t) => {
  const error = errorOf(() => build('function (a) { if (a[0]) return [1, 2]; return 3; }'));
  t.match(error, { code: 'ERR_KERNEL_TYPE', message: /different kinds/ });
});

t.test('atomicAdd needs whole words, and integers to be reproducible', async (t) => {
  for (const settings of [{ outputType: 'uint8' }, { reproducible: true }]) {
    const source = 'function () { this.atomicAdd(0, 1); }';
    const error = errorOf(() => build(source, { scatter: true, ...settings }));
    t.match(error.message, /outputType to one of 'int32'/);
  }
});

t.test('a kernel with threads that only returns is a mistake', async (t) => {
  t.match(errorOf(() => build('(a) => a[0]', { scatter: true })).message, /this\.store/);
  const guarded = 'function (a) { if (a[0]) return 0; this.store(0, 1); }';
  t.same(build(guarded, { scatter: true }).outputs, [{ element: 'float32', vector: 1 }]);
});

t.test('a long line is cut around the caret', async (t) => {
  const { message } = errorOf(() => build(`() => ${'1 + '.repeat(200)}oops${' + 1'.repeat(200)}`));
  const [, line, caret] = message.split('\n');
  t.ok(line.length < 130);
  t.equal(line.indexOf('oops'), caret.indexOf('^'));
});

t.test('what is not one function', async (t) => {
  for (const source of ['1 + 1', 'function () {}; function () {}', Math.sin, '() => 1) + (2', '']) {
    t.equal(errorOf(() => parse(source)).code, 'ERR_KERNEL_SYNTAX', String(source));
  }
  t.match(errorOf(() => parse(Math.sin)).message, /bound or built-in/);
  t.equal(errorOf(() => parseAll('function f() {} let x;')).code, 'ERR_KERNEL_SYNTAX');
  t.match(errorOf(() => build('async () => 1')).message, /async/);
});
