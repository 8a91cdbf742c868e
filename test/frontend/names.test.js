// Whatever a user calls things, the names stay data: none reaches generated code.

import t from 'tap';

import { compile, parse } from '../../lib/frontend/index.js';
import { GPU } from '../../lib/index.js';
import { encode } from '../../lib/ir/index.js';
import { jsSource } from '../../lib/engines/js/index.js';
import { WARM_CALLS, range } from '../api/support.js';
import { BACKENDS, canTest } from '../conformance/backends.js';
import { ARRAY, added, errorOf } from './support.js';

/** Names in JavaScript that mean something to a shader, to an object or to the generated code. */
const IDENTIFIERS = [
  ...['kernel', '__global', 'float', 'half', 'uniform', 'main', 'gl_FragColor', 'barrier'],
  ...['__proto__', 'constructor', 'toString', 'hasOwnProperty'],
  ...['b0', 'v1', 't0', 's0', 'a0', 'nearest', 'mulMod', '$bits', 'πλάτος'],
];
/** These can be only keys. Those that could run leave a mark. */
const KEYS = [
  ...IDENTIFIERS,
  ...['"', "'", '`', '*/', '\n', '\u2028', '\\'].map((end) => `${end};globalThis.ran=1;//`),
  ...['${globalThis.ran=1}', '$&', '%s%n', '\n#error', '\0', '\ud800', 'class', ''],
];

/** For the name of a test, which tap would take apart. */
const label = (key) => encodeURIComponent(JSON.stringify(key));

const helper = (name) => `function ${name}(value) { return value * 2; }`;
const kernelWith = (name, key) => `function ${name}(${name}) {
  const ${name}_ = { [${JSON.stringify(key)}]: ${name}[this.thread.x] };
  return ${name}_[${JSON.stringify(key)}] + this.constants[${JSON.stringify(key)}][1];
}`;

t.test('code is the same whatever the names are', async (t) => {
  const codeOf = (name, key) => {
    const constants = { [key]: ARRAY };
    const signature = { args: [ARRAY], dimensions: 1, checkBounds: true };
    const mapped = [added(helper(name))];
    return [
      [kernelWith(name, key), { ...signature, constants }],
      [`(a) => ${name}(a[0])`, { ...signature, mapped }],
    ].flatMap(([source, all]) => [
      jsSource(compile(parse(source), all, 'js')),
      // Shaders and machine code are made from these words alone.
      encode(compile(parse(source), all, 'native').program),
    ]);
  };
  const plain = codeOf('plain', 'plain');
  KEYS.forEach((key, i) => {
    t.strictSame(codeOf(IDENTIFIERS[i] ?? 'plain', key), plain, label(key));
  });
});

for (const mode of BACKENDS) {
  t.test(`kernels with odd names run on ${mode}`, async (t) => {
    if (!canTest(t, mode)) return;
    const gpu = new GPU({ mode });
    t.teardown(() => gpu.destroy());
    const warm = (kernel) => range(WARM_CALLS, () => kernel([1, 2])).at(-1);

    // A driver compiles each kind of kernel once, as the code does not differ.
    for (const [i, key] of KEYS.entries()) {
      const name = IDENTIFIERS[i] ?? 'plain';
      const settings = { output: [2], constants: { [key]: [0, 10] } };
      const kernel = gpu.createKernel(kernelWith(name, key), settings);
      const stored = gpu.createKernel(JSON.parse(JSON.stringify(kernel)));
      const standalone = new Function(`return ${kernel.toString([1, 2])}`)()();

      // A result could not have __proto__ as a key, so a map refuses it.
      const property = key === '__proto__' ? 'plain' : key;
      const source = `function (a) { return ${name}(a[this.thread.x]) + 1; }`;
      const map = gpu.createKernelMap({ [property]: helper(name) }, source, { output: [2] });
      const standaloneMap = new Function(`return ${map.toString([1, 2])}`)()();
      const own = (result) => Object.getOwnPropertyDescriptor(result, property)?.value ?? [];

      const results = [warm(kernel), stored([1, 2]), standalone([1, 2])];
      const mapped = [map([1, 2]), warm(map), standaloneMap([1, 2])].map(own);
      t.same(
        [...results, ...mapped].map(String),
        ['11,12', '11,12', '11,12', '2,4', '2,4', '2,4'],
        label(key),
      );
    }
    t.equal(globalThis.ran, undefined);
  });
}

t.test('a message names a constant as it was written', async (t) => {
  const gpu = new GPU({ mode: 'js', checkBounds: true });
  for (const key of KEYS) {
    const kernel = gpu.createKernel(kernelWith('a', key), {
      output: [1],
      constants: { [key]: [0] },
    });
    t.match(errorOf(() => kernel([1])).message, `constant "${key}"`, label(key));
  }
});
