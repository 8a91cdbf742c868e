// No name that a user chooses reaches generated JavaScript as code.
import vm from 'node:vm';

import t from 'tap';

import { GPU, alias } from '../../lib/index.js';
import { WARM_CALLS, inEveryMode, plain, range } from '../api/support.js';

const RUN = 'globalThis.escaped = true';
const ODD = [
  ...["'", '"', '`', '\\', '\n', '\u2028', '*/', '}', ']', ')'].map((end) => `${end};${RUN};//`),
  `\${${RUN}}`,
  `</script><script>${RUN}`,
  'constructor',
  '__proto__',
];
const KEYS = ODD.filter((name) => name !== '__proto__');

/** The kernel itself when cold and warm, from its JSON, and from its text. */
function resultsOf(t, gpu, kernel) {
  const text = kernel.toString(1);
  const context = {};
  const results = [
    ...range(WARM_CALLS, () => kernel(1)),
    gpu.createKernel(JSON.parse(JSON.stringify(kernel)))(1),
    vm.runInNewContext(`(${text})()(1)`, context),
  ];
  t.notMatch(text, '</script');
  t.strictSame([globalThis.escaped, context.escaped], [undefined, undefined]);
  return results;
}

const MODES = ['gpu', 'simd', 'dev'];

inEveryMode(
  "a kernel map's keys",
  async (t, gpu) => {
    const map = Object.fromEntries(
      KEYS.map((key, i) => [key, `function f${i}(k) { return k + ${i}; }`]),
    );
    const calls = KEYS.map((_, i) => `f${i}(k);`).join(' ');
    const kernel = gpu.createKernelMap(map, `function (k) { ${calls} return 0; }`, { output: [1] });
    for (const result of resultsOf(t, gpu, kernel)) {
      t.strictSame(
        KEYS.map((key) => result[key][0]),
        range(KEYS.length, (i) => 1 + i),
      );
    }
  },
  MODES,
);

t.test('__proto__ is refused as a key, however it is given', async (t) => {
  const gpu = new GPU();
  const subKernel = { name: 'f', source: 'function f() { return 1; }', property: '__proto__' };
  const refusal = { code: 'ERR_SETTING', message: /__proto__/ };
  t.throws(() => gpu.createKernelMap({ ['__proto__']: subKernel.source }, '() => 1'), refusal);
  t.throws(() => gpu.createKernel('() => 1', { subKernels: [subKernel] }), refusal);
  t.throws(() => gpu.createKernel('() => 1').setSubKernels([subKernel]), refusal);
});

inEveryMode(
  "constants' names",
  async (t, gpu) => {
    const sum = ODD.map((name) => `this.constants[${JSON.stringify(name)}][1]`).join(' + ');
    const kernel = gpu.createKernel(`function (k) { return ${sum}; }`, {
      output: [1],
      constants: Object.fromEntries(ODD.map((name) => [name, [0, 1]])),
      constantTypes: Object.fromEntries(ODD.map((name, i) => [name, i % 2 ? 'Array(2)' : 'Array'])),
    });
    for (const result of resultsOf(t, gpu, kernel)) t.strictSame(plain(result), [ODD.length]);
  },
  MODES,
);

inEveryMode(
  "functions' names",
  async (t, gpu) => {
    const kernel = gpu.createKernel('function (k) { return k + 1; }', {
      output: [1],
      functions: ODD.map((name) => ({ name, source: 'x => x' })),
    });
    for (const result of resultsOf(t, gpu, kernel)) t.strictSame(plain(result), [2]);
  },
  ['gpu', 'simd'],
);

t.test('where a name has to become code, it must be an identifier', async (t) => {
  const gpu = new GPU({ mode: 'dev' });
  for (const name of [...ODD.slice(0, -2), 'class']) {
    const refusal = { code: name === 'class' ? 'ERR_KERNEL_SYNTAX' : 'ERR_ARGUMENT' };
    t.throws(() => alias(name, 'function () {}'), refusal);
    t.throws(
      gpu.createKernel('() => 1', { output: [1], functions: [{ name, source: 'x => x' }] }),
      refusal,
    );
  }
  t.equal(globalThis.escaped, undefined);
});

t.test('dev mode evaluates the function, and nothing around it', async (t) => {
  const gpu = new GPU({ mode: 'dev' });
  for (const source of ['/* ( */ function () { return 1; }', '(() => 1)', 'one() { return 1; },']) {
    t.equal(gpu.createKernel(source, { output: [1] })()[0], 1);
  }
});
