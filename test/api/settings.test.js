// A setting that is misspelt, or of the wrong kind, must not pass in silence.

import fs from 'node:fs';

import t from 'tap';

import { GPU } from '../../lib/index.js';
import { Plan } from '../../lib/ops/index.js';
import { plain } from './support.js';

const gpu = new GPU();
const SUM = 'function (gain, index) { return gain + index; }';
const make = (settings, source = SUM) => gpu.createKernel(source, { output: [1], ...settings });
const launch = (settings) =>
  new Plan(gpu, (recorder) => recorder.launch(SUM, { output: [1], ...settings }, 1, 2));
const same = (v) => v;

/** Each way of giving a kernel's settings. */
const KERNELS = {
  createKernel: make,
  createKernelMap: (settings) => gpu.createKernelMap({ same }, SUM, { output: [1], ...settings }),
  launch,
};

const refuses = (t, action, message) => t.throws(action, { code: 'ERR_SETTING', message });

for (const [way, create] of Object.entries(KERNELS)) {
  t.test(way, async (t) => {
    const misses = {
      precison: 'precision',
      checkbounds: 'checkBounds',
      output_type: 'outputType',
      ouptut: 'output',
      immutible: 'immutable',
      loopMaxIteration: 'loopMaxIterations',
      grahpicl: 'graphical',
    };
    for (const [given, meant] of Object.entries(misses)) {
      refuses(t, () => create({ [given]: true }), `Did you mean "${meant}"?`);
    }
    refuses(t, () => create({ pipeline: 'false' }), /pipeline must be true or false/);
    refuses(t, () => create({ checkBounds: {} }), /checkBounds must be/);
    refuses(t, () => create({ injectedNative: 5 }), /injectedNative must be/);
    refuses(t, () => create({ argumentTypes: { index: 'integer' } }), "Did you mean 'Integer'?");
    refuses(
      t,
      () => create({ argumentTypes: ['Float', 'vec3'] }),
      /argumentTypes\[1\].*'Array\(3\)'/,
    );
    refuses(t, () => create({ constantTypes: { n: Number } }), /constantTypes\.n is a function/);
    refuses(t, () => create({ argumentTypes: { idnex: 'Integer' } }), 'Did you mean "index"?');
    refuses(
      t,
      () => create({ functions: [{ source: same, returntype: 'Integer' }] }),
      '"returnType"',
    );
  });
}

t.test('a GPU, a pipeline, a plan and an added function', async (t) => {
  refuses(t, () => new GPU({ Mode: 'js' }), '"mode"');
  refuses(t, () => new GPU({ cputhreads: 1 }), '"cpuThreads"');
  refuses(t, () => new GPU({ reproducible: 'no' }), /true or false/);
  refuses(t, () => gpu.createPipeline(same, { constant: {} }), '"constants"');
  refuses(t, () => gpu.createPipeline(same, { threads: 'false' }), /true or false/);
  refuses(t, () => new Plan(gpu, () => {}, { result: 'rows' }), '"results"');
  for (const owner of [new GPU(), make()]) {
    refuses(t, () => owner.addFunction(same, { argumenTypes: ['Integer'] }), '"argumentTypes"');
    refuses(t, () => owner.addFunction(same, { returnType: 'int' }), /returnType is the string/);
    refuses(t, () => owner.addFunction(same, { argumentTypes: { w: 'Integer' } }), /key "w"/);
    refuses(t, () => owner.addFunction(same, 'Integer'), /must be an object/);
    refuses(t, () => owner.addNativeFunction('f', '(v) => v', { returnType: 'flaot' }), "'Float'");
    t.same([owner.functions, owner.nativeFunctions], [[], []], 'nothing was added');
  }
});

t.test('setters and properties', async (t) => {
  const kernel = make();
  refuses(t, () => kernel.setPipeline('false'), /true or false/);
  refuses(t, () => (kernel.immutable = 'yes'), /true or false/);
  refuses(t, () => kernel.setDynamicArguments('false'), /true or false/);
  refuses(t, () => kernel.setTactic('sped'), /'speed'/);
  refuses(t, () => (kernel.returnType = 'number'), "'Number'");
  refuses(t, () => kernel.setArgumentTypes({ gian: 'Integer' }), '"gain"');
  refuses(t, () => kernel.setConstantTypes({ n: 'Interger' }), "'Integer'");
  t.same(plain(kernel(0.5, 1.5)), [2], 'and change nothing');
});

t.test('argumentTypes go by order only where parameters have been renamed', async (t) => {
  const run = (source, argumentTypes) => make({ argumentTypes }, source)(0.25, 1.5)[0];
  const both = { gain: 'Float', index: 'Integer' };
  t.equal(run('function(t,e){return t+e}', both), 1.25);
  t.equal(run('(t,e)=>t+e', { a: 'Integer' }), 1.5);
  t.equal(run('function (t, e) { return t + e; }', both), 1.25);
  t.equal(run('function (_gain, index$1) { return _gain + index$1; }', { index: 'Integer' }), 1.25);
  const pattern = make(
    { argumentTypes: { pair: 'Array(2)', n: 'Integer' } },
    '([p, q], n) => q + n',
  );
  t.equal(pattern([1, 2], 1.5)[0], 3);
  refuses(t, () => run('function (a, b) { return a + b; }', { bb: 'Integer' }), '"b"');
  refuses(t, () => run('function(gain,index){return gain+index}', { i: 'Integer' }), /as an array/);
  refuses(t, () => run(SUM, { factor: 'Float', place: 'Integer' }), /key "factor"/);
});

t.test('any other unknown setting gets one warning', async (t) => {
  const warnings = t.capture(console, 'warn');
  for (let i = 0; i < 2; i++) {
    t.same(plain(make({ colour: 'red' })(1, 2)), [3]);
    new GPU({ pipeline: true }).addFunction(same, { inline: true });
  }
  const printed = warnings.args().flat();
  t.match(printed, [/"colour".*kernel/, /"pipeline".*GPU/, /"inline".*function/]);
  t.equal(printed.length, 3);
});

t.test("gpu.js's settings and type names pass in silence", async (t) => {
  const warnings = t.capture(console, 'warn');
  const legacy = new GPU({ onIstanbulCoverageVariable() {}, removeIstanbulCoverage: true });
  const flags =
    'asyncMode debug dynamicArguments dynamicOutput fixIntegerDivisionAccuracy graphical hardcodeConstants immutable optimizeFloatMemory pipeline strictIntegers useLegacyEncoder validate';
  const kernel = legacy.createKernel(SUM, {
    ...Object.fromEntries(flags.split(' ').map((name) => [name, false])),
    ...{ output: [1], mode: 'gpu', tactic: 'balanced', precision: 'unsigned', poolSize: 2 },
    ...{ pluginNames: [], onRequestFallback() {}, onRequestSwitchKernel() {}, context: null },
  });
  t.same(plain(kernel(1, 2)), [3]);
  const types =
    'Array Array(2) Array1D(3) Array3D(4) ArrayTexture(1) Boolean Float HTMLCanvas HTMLImage HTMLImageArray HTMLVideo ImageBitmap ImageData Input Integer Matrix(2) MemoryOptimizedNumberTexture Number NumberTexture OffscreenCanvas';
  for (const type of types.split(' ')) {
    legacy.addFunction(same, { argumentTypes: [type], returnType: type, argumentNames: ['v'] });
  }
  legacy.createPipeline(same, { threads: false, constants: {} });
  t.same(warnings.args(), []);
});

t.test("a GPU's outputType is its kernels' default", async (t) => {
  const kernel = new GPU({ outputType: 'int8' }).createKernel(SUM, { output: [1] });
  t.strictSame(kernel(100, 100), Int8Array.of(-56));
});

t.test('kernels that were stored unchecked mean what they meant', async (t) => {
  const warnings = t.capture(console, 'warn');
  const file = new URL('../compat/fixtures/kernels-v1-unchecked.json', import.meta.url);
  for (const { about, stored, args, gave } of JSON.parse(fs.readFileSync(file))) {
    const kernel = gpu.createKernel(stored);
    const again = gpu.createKernel(JSON.parse(JSON.stringify(kernel)));
    for (const result of [kernel(...args), again(...args)]) {
      t.same(plain(result.result ?? result), gave, about);
    }
  }
  t.same(warnings.args(), []);
});

t.test('types that go by name are stored so that they load as they were meant', async (t) => {
  const source = 'function (gain, index$1) { return gain + index$1; }';
  const stored = make({ argumentTypes: { index: 'Integer' } }, source).toJSON();
  t.equal(gpu.createKernel(stored)(0.25, 1.5)[0], 1.25);
});
