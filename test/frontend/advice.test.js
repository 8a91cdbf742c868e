// The advice in an error must work when it is followed.

import t from 'tap';

import { GPU } from '../../lib/index.js';
import { errorOf } from './support.js';

const kernelOf = (body, settings, gpu = new GPU()) =>
  gpu.createKernel(`function (a) { ${body} }`, { output: [1], ...settings });
const adviceOf = (body) =>
  errorOf(() => kernelOf(body)([3]))
    .message.split('\n')
    .at(-1);

t.test("console points to mode 'dev', where it prints", async (t) => {
  const body = 'console.log("a is", a[0]); return 1;';
  t.match(adviceOf(body), "mode: 'dev'");
  const printed = t.capture(console, 'log');
  kernelOf(body, {}, new GPU({ mode: 'dev' }))([3]);
  t.same(printed.args(), [['a is', 3]]);
});

t.test('no global is to be passed or added', async (t) => {
  const uses = [
    'Number(BigInt(1))',
    'Date.now()',
    'new Date().getTime()',
    'performance.now()',
    'JSON.parse(a)',
    'window.innerWidth',
    'document.body',
    'process.pid',
    'parseInt(a[0])',
    'Object.keys(a)',
    'new Map()',
    'globalThis.gain',
    'new Vector(1, 2)',
  ];
  for (const use of uses)
    t.notMatch(adviceOf(`return ${use};`), /as an argument|constants|addFunction/, use);
});

t.test('an outside value goes in scope', async (t) => {
  const body = 'return settings.blur.size + weights.length;';
  t.match(adviceOf(body), '{ scope: { settings } }');
  const scope = { settings: { blur: { size: 5 } }, weights: [1, 2] };
  t.equal(kernelOf(body, { scope })([3])[0], 7);
});

t.test('so does a function, under the name that it is called by', async (t) => {
  const body = 'return maths.twice(a[0]);';
  t.match(adviceOf(body), '{ scope: { twice: maths.twice } }');
  t.equal(kernelOf(body, { scope: { twice: (v) => 2 * v } })([3])[0], 6);
  t.match(errorOf(() => new GPU().createKernel('e=>t(e,2)', { output: [1] })(1)).message, /ES2018/);
});

t.test('an outside variable that is assigned is to be declared', async (t) => {
  t.match(adviceOf('total += a[0];'), 'let total');
});

t.test('an unknown mode is told only of modes that this platform has', async (t) => {
  const { message } = errorOf(() => new GPU({ mode: 'fastest' }));
  t.match(message, "'simd'");
  t.notMatch(message, /webg/);
});
