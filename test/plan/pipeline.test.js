import t from 'tap';

import { GPU } from '../../lib/index.js';
import { Plan } from '../../lib/ops/index.js';
import { addOne, inEveryMode, plain, range } from '../api/support.js';

t.setTimeout(300_000);

function scale(a, factor) {
  return a[this.thread.x] * factor;
}

inEveryMode('a pipeline is recorded once, and reads its arguments at the call', async (t, gpu) => {
  const kernel = gpu.createKernel(scale, { output: [2] });
  const captured = [1, 1];
  let recordings = 0;
  function source(values, factor) {
    recordings++;
    for (let i = 0; i < this.constants.turns; i++) values = kernel(values, factor);
    return { values, others: [kernel(captured, 3)] };
  }
  const pipeline = gpu.createPipeline(source, { constants: { turns: 2 } });
  const data = Float32Array.of(1, 2);
  const first = pipeline(data, 2);
  data[0] = captured[0] = 8;
  const second = pipeline(gpu.upload([8, 4, 0]), 0.5);
  const others = [Float32Array.of(3, 3)];
  t.strictSame(await first, { values: Float32Array.of(4, 8), others });
  t.strictSame(await second, { values: Float32Array.of(2, 1), others });
  t.strictSame([recordings, kernel.built], [1, false]);

  const last = pipeline.setConstants({ turns: 1 })(data, 2);
  kernel.destroy();
  await pipeline.destroy();
  t.strictSame(plain((await last).values), [16, 4]);
  await t.rejects(pipeline(data, 2), { code: 'ERR_DESTROYED' });
});

t.test('what a pipeline cannot record', async (t) => {
  const gpu = new GPU();
  const kernel = gpu.createKernel(addOne, { output: [1] });
  const foreign = new GPU().createKernel(addOne, { output: [1] });
  const mapped = gpu.createKernelMap({ addOne }, addOne, { output: [1] });
  const graphical = gpu.createKernel(addOne, { output: [1, 1], graphical: true });
  const { random } = Math;
  for (const [source, message] of [
    [(a) => kernel(a)[0], /cannot be read/],
    [(a) => kernel(a + 1), /arithmetic/],
    [(a) => kernel(a, Math.random()), /Math.random/],
    [(a) => foreign(a), /same GPU/],
    [(a) => mapped(a), /maps/],
    [(a) => graphical(a), /Graphical/],
    [() => 1, /must return a handle/],
    [async (a) => [kernel(a)], /synchronous/],
  ]) {
    await t.rejects(gpu.createPipeline(source)([1]), { code: 'ERR_PIPELINE', message });
  }
  const cyclic = (a) => {
    const result = { value: kernel(a) };
    return Object.assign(result, { again: result });
  };
  await t.rejects(gpu.createPipeline(cyclic)([1]), {
    code: 'ERR_LIMIT',
    message: /hold themselves/,
  });
  t.equal(Math.random, random);
  t.throws(() => new GPU({ mode: 'dev' }).createPipeline(kernel), { code: 'ERR_PIPELINE' });
});

inEveryMode('faults and random numbers are each launch’s own', async (t, gpu) => {
  const checked = gpu.createKernel(scale, { output: [3], checkBounds: true });
  const pipeline = gpu.createPipeline((a) => checked(a, 2));
  await t.rejects(pipeline([1, 2]), {
    code: 'ERR_OUT_OF_BOUNDS',
    message: /index 2 of argument "a"/,
  });

  const draw = 'function (turn) { this.store(turn, Math.random()); }';
  const plan = new Plan(gpu, (recorder) => {
    const into = recorder.zeros([4]);
    recorder.repeat(4, (turn) => recorder.launch(draw, { into, threads: [1] }, turn));
    return into;
  });
  t.equal(new Set([...plan.run(), ...plan.run()]).size, 8);
});

function optimisedPlans(t, gpu) {
  const summaryOf = (record) => {
    const { launches, temporaryBytes } = new Plan(gpu, record).summary;
    return [launches, temporaryBytes];
  };
  const next = gpu.createKernel(addOne, { output: [64] });
  const shifted = gpu.createKernel('function (a) { return a[this.thread.x + 1]; }', {
    output: [64],
  });
  const product = gpu.createKernel(
    'function (a) { let s = 0; for (let i = 0; i < 32; i++) s += a[i] * a[this.thread.y]; return s; }',
    { output: [8, 8] },
  );
  const chain = (kernel) => (recorder) =>
    range(5).reduce((last) => kernel(last), recorder.input([64]));
  t.strictSame(summaryOf(chain(next)), [1, 0], 'a chain is fused');
  t.strictSame(
    summaryOf((p) => next(product(p.input([64])).flat())),
    [1, 0],
    'so is a tail',
  );
  t.strictSame(summaryOf(chain(shifted)), [5, 2 * 256], 'two buffers take turns');
  t.strictSame(
    summaryOf((p) => range(6, () => shifted(p.input([64])))),
    [1, 0],
    'launches are grouped',
  );
  const joined = (recorder) => {
    const data = recorder.input([64]);
    product(data);
    return recorder.concat([shifted(data), product(data)]);
  };
  t.strictSame(summaryOf(joined), [2, 0], 'no copy and no dead launch is left');
}

inEveryMode('plans are optimised', optimisedPlans, ['simd', 'gl']);

inEveryMode(
  'a plan checks its inputs and guards its states',
  async (t, gpu) => {
    let state;
    const plan = new Plan(gpu, (recorder) => {
      state = recorder.state([1, 2]);
      const fixed = recorder.input([2]);
      recorder.label('named', () =>
        recorder.launch(scale, { into: state }, state, recorder.scalar('small')),
      );
      t.throws(() => recorder.copy(fixed, state), { message: /input cannot be written/ });
      let inner;
      recorder.repeat(2, () => (inner = recorder.zeros([1])));
      t.throws(() => recorder.concat([inner]), { message: /repeat/ });
    });
    t.throws(() => plan.run([1], 2), { code: 'ERR_SIZE' });
    t.throws(() => plan.run([1, 2], 0.5), { code: 'ERR_ARGUMENT', message: /whole number/ });
    const running = plan.runAsync([1, 2], 3);
    t.throws(() => plan.read(state), { code: 'ERR_PIPELINE' });
    await running;
    const before = plan.snapshot(state);
    plan.write(state.slice(1), [5]);
    t.ok(
      plan
        .profile([1, 2], 2)
        .rows()
        .some(({ name, bytes }) => name === 'named' && bytes === 16),
    );
    t.strictSame(plain([before, plan.read(state)]), [
      [3, 6],
      [6, 10],
    ]);
  },
  ['js', 'simd', 'gl'],
);

inEveryMode(
  'long pipelines, and results that a kernel ignores',
  async (t, gpu) => {
    const next = gpu.createKernel(addOne, { output: [600] });
    const rotate = gpu.createKernel(
      'function (a, by, ignored) { return a[(this.thread.x + by) % 600]; }',
      { output: [600] },
    );
    const pipeline = gpu.createPipeline((values) => {
      for (let by = 0; by < 200; by++) values = next(rotate(values, by, next(values)));
      return values;
    });
    const expected = range(600, (x) => ((x + (199 * 200) / 2) % 600) + 200);
    t.strictSame(plain(await pipeline(range(600))), expected);
  },
  ['js', 'simd', 'gl'],
);

inEveryMode(
  'a kernel reads its arguments in a pipeline as it does alone',
  async (t, gpu) => {
    const exact = { output: [1], precision: 'double', outputType: 'float64' };
    const kernel = gpu.createKernel(scale, exact);
    const pipeline = gpu.createPipeline((a) => [kernel(a, 1), kernel([0.3], 1)]);
    t.strictSame(plain(await pipeline([0.1])), [[0.1], [0.3]]);

    const whole = gpu.createKernel(scale, { output: [1], argumentTypes: { factor: 'Integer' } });
    const truncating = gpu.createPipeline((factor) => whole([1], factor));
    t.same(await truncating(-2.5), [-2]);
    t.same(await truncating(1e10), [1e10]);
    await t.rejects(truncating(1e10 + 0.5), { code: 'ERR_ARGUMENT', message: /32-bit/ });
  },
  ['js', 'simd'],
);

inEveryMode(
  'keys and labels are only ever data',
  async (t, gpu) => {
    const odd = '"\'`); throw 1; */ ${1}\n//';
    const map = { [odd]: kept, constructor: lost };
    function kept(value) {
      return value;
    }
    function lost(value) {
      return value;
    }
    const plan = new Plan(gpu, (recorder) => {
      const source = 'function () { kept(2); lost(3); return 1; }';
      const made = recorder.launchMap(map, source, { output: [1], name: odd });
      const last = recorder.label(odd, () => recorder.launch(addOne, { output: [1] }, made.result));
      return { ...made, ['__proto__']: last };
    });
    const { result, events } = plan.profile();
    t.strictSame(plain(Object.values(result)), [[1], [2], [3], [2]]);
    t.strictSame(Object.keys(result), ['result', odd, 'constructor', '__proto__']);
    t.ok(events.some(({ name }) => name.includes('throw 1')));
  },
  ['js', 'simd', 'wasm', 'opencl', 'gl'],
);

t.test('what a plan cannot record', async (t) => {
  const gpu = new GPU();
  const recording = (record, options) => () => new Plan(gpu, record, options);
  let late;
  const plan = new Plan(gpu, (recorder) => (late = recorder).input([1]));
  for (const [call, code, message] of [
    [() => new Plan(() => {}), 'ERR_ARGUMENT', /takes a GPU/],
    [recording(), 'ERR_ARGUMENT', /a function/],
    [recording(() => {}, { results: 'texture' }), 'ERR_SETTING', /results must be/],
    [recording((p) => p.input([1], 'f32')), 'ERR_SETTING', /type must be/],
    [recording((p) => p.scalar('int')), 'ERR_SETTING', /kind must be/],
    [recording((p) => p.scalar()), 'ERR_ARGUMENT', /needs a handle/],
    [recording((p) => p.launch(addOne)), 'ERR_OUTPUT', /no output/],
    [recording((p) => p.launchMap({ result: scale }, addOne, {})), 'ERR_SETTING', /'result'/],
    [() => late.input([1]), 'ERR_PIPELINE', /has ended/],
    [() => late.scalar(), 'ERR_PIPELINE', /has ended/],
  ]) {
    t.throws(call, { code, message });
  }
  t.same(plan.run([7]), [7]);
});

inEveryMode('a plan that is destroyed finishes the runs in flight', async (t, gpu) => {
  const plan = new Plan(gpu, (recorder) => {
    const total = recorder.state(new Float32Array(5000));
    return recorder.launch(addOne, { into: total }, total);
  });
  const runs = range(3, () => plan.runAsync());
  plan.destroy();
  t.strictSame(
    (await Promise.all(runs)).map((totals) => totals.at(-1)),
    [1, 2, 3],
  );
  await t.rejects(plan.runAsync(), { code: 'ERR_DESTROYED' });
});

inEveryMode(
  'a launch’s randomSeed gives what a kernel’s does',
  (t, gpu) => {
    const [source, settings] = [
      'function () { return Math.random(); }',
      { output: [2], randomSeed: 7 },
    ];
    const kernel = gpu.createKernel(source, settings);
    const plan = new Plan(gpu, (recorder) => recorder.launch(source, settings));
    t.strictSame([plan.run(), plan.run()], [kernel(), kernel()]);
  },
  ['js', 'simd'],
);

inEveryMode(
  'a plan’s constant outlives the GPU of the texture that it came from',
  (t, gpu, mode) => {
    const other = new GPU({ mode });
    const texture = other.upload(new Float32Array(5000).fill(3));
    const plan = new Plan(gpu, (recorder) => recorder.launch(addOne, { output: [1] }, texture));
    other[Symbol.dispose]();
    t.same(plan.run(), [4]);
  },
  ['simd'],
);

t.test('a pipeline that is past a limit of native code runs on js', async (t) => {
  const gpu = new GPU();
  const body = 'v = Math.pow(v, a[0]) + Math.sin(v);'.repeat(900);
  const kernel = gpu.createKernel(`function (a) { let v = a[1]; ${body} return v; }`, {
    output: [1],
  });
  const pipeline = gpu.createPipeline((a) => kernel(a));
  t.same(await pipeline([1, 2]), [Math.fround(Math.PI)]);
  t.match([pipeline.backend, pipeline.fallbackReason], ['js', /past the limit/]);
});
