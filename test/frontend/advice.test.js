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

t.test('a member of an outside object is passed by itself', async (t) => {
  t.match(
    adviceOf('return settings.blur.size;'),
    /Pass settings\.blur\.size .*this\.constants\.size\b/,
  );
  t.match(adviceOf('return weights.length;'), /Pass weights as.*this\.constants\.weights\b/);
  t.equal(
    kernelOf('return this.constants.weights.length;', { constants: { weights: [1, 2] } })([3])[0],
    2,
  );
});

t.test('a function is added to the kernel, under the name that it is called by', async (t) => {
  const body = 'return maths.twice(a[0]);';
  t.match(adviceOf(body), "kernel.addFunction(maths.twice, { name: 'twice' })");
  const kernel = kernelOf(body);
  t.throws(() => kernel([3]));
  t.equal(kernel.addFunction((v) => 2 * v, { name: 'twice' })([3])[0], 6);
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
