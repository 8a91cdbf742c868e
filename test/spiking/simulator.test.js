import t from 'tap';

import { copiesOf } from '../../bench/lib/copies.js';
import { floatsOf, loadModel, rmse } from '../../examples/lib/model.js';
import { Simulator } from '../../lib/spiking/index.js';
import { BACKENDS, canTest } from '../conformance/backends.js';
import { features, fromNengo, modelOf, probedNode, relativeError } from './support.js';

t.setTimeout(300_000);

function open(t, model, options) {
  const sim = new Simulator(model, options);
  t.teardown(() => sim.destroy());
  return sim;
}

function onEach(name, body, modes = BACKENDS) {
  for (const mode of modes) {
    t.test(
      `${name} [${mode}]`,
      { timeout: 120_000 },
      async (t) => canTest(t, mode) && body(t, mode),
    );
  }
}

function checkProbes(t, sim, model, limitOf) {
  for (const { label, expected } of model.probes) {
    const [actual, stored] = [sim.probe(label), floatsOf(expected)];
    t.equal(actual.length, stored.length);
    const error = rmse(actual, stored);
    t.ok(error <= limitOf(label), `${label} is ${error} from Nengo`);
  }
}

onEach('the circular convolution matches Nengo', async (t, mode) => {
  const model = loadModel();
  const sim = open(t, model, { mode });
  await sim.run(model.steps);
  // A spike that rounding moves by a step is amplified downstream.
  checkProbes(t, sim, model, (label) => (label === 'C' ? 2e-3 : 2e-4));
  t.equal(sim.lastRun.backend, mode);
});

onEach('each kind of neuron, connection, filter and input matches Nengo', async (t, mode) => {
  const model = features();
  const sim = open(t, model, { mode });
  await Promise.all([sim.run(7), sim.run(0), sim.run(model.steps - 7)]);
  checkProbes(t, sim, model, () => 1e-4);
  const spikes = sim.probe('spikes');
  const counted = Uint32Array.from(
    { length: 9 },
    (_, n) => spikes.filter((v, i) => v && i % 9 === n).length,
  );
  t.strictSame(sim.spikeCounts('p3'), counted);
});

/** What fills the holes of the network of that name, as nengo/cases.py has it in Python. */
function fillings() {
  const moves = [];
  const nodeFunctions = {
    gate: (time, [a, b]) => [a * b, time > 0.03 ? 1 : 0],
    square: (time, x) => x[0] ** 2,
    move: (time, x) => moves.push(x[0]),
    sense: (time) => time,
  };
  function Leaky(current, neuron, dt) {
    neuron.level += ((current - neuron.level) * dt) / neuron.tau;
    return Math.max(neuron.level, 0);
  }
  return { moves, settings: { nodeFunctions, neuronTypes: { Leaky } } };
}

for (const name of ['inputs', 'neurons', 'transforms', 'learning', 'holes']) {
  onEach(`Nengo's ${name} match, and again after a reset`, async (t, mode) => {
    const model = fromNengo(name);
    const sim = open(t, model, { mode, ...(name === 'holes' && fillings().settings) });
    await Promise.all([sim.run(13), sim.run(model.steps - 13)]);
    const recorded = () => model.probes.map(({ label }) => sim.probe(label));
    const first = recorded();
    const wrong = model.probes.flatMap(({ label, expected }, i) => {
      // Under strong inhibition, Euler's method on these equations is chaotic.
      const length = label.startsWith('Izhikevich') ? 30 : undefined;
      const error = relativeError(
        first[i].subarray(0, length),
        floatsOf(expected).subarray(0, length),
      );
      return error <= 1e-4 ? [] : `${label} is ${error} from Nengo`;
    });
    t.strictSame(wrong, []);
    sim.reset();
    t.strictSame([sim.steps, recorded().flatMap((values) => [...values])], [0, []]);
    await sim.run(model.steps);
    t.strictSame(recorded(), first);
  });
}

const secondVersion = (parts) => modelOf({ format: 'spiking-model-2', ...parts });

/** A node with a function, whose input is [1, 2]. */
const computing = (dimensions) =>
  secondVersion({
    nodes: [
      { id: 'pair', dimensions: 2, value: [1, 2] },
      { id: 'x', dimensions, function: 'f', input_dimensions: 2 },
    ],
    connections: [
      { from: 'pair', to: 'x', from_start: 0, to_start: 0, rows: 2, cols: 2, gain: 1, tau: null },
    ],
    probes: [{ label: 'x', from: 'x', dimensions, tau: null }],
  });

t.test('a function is compiled where it can be, and gives the same on the host', async (t) => {
  const { moves, settings } = fillings();
  const model = fromNengo('holes');
  const sim = open(t, model, settings);
  await sim.run(model.steps);
  const hosted = model.nodes.filter(({ id }) => sim.hostedNodes.has(id));
  t.strictSame(
    hosted.map((node) => node.function),
    ['move', 'sense'],
  );
  t.equal(moves.length, model.steps);

  const edge = 0.009;
  const results = [];
  for (const [f, isHosted] of [
    [(time, x) => [time > 0.009 ? x[1] : x[0], (time + 1e9 - 1e9) * 1000], false],
    [(time, x) => [time > edge ? x[1] : x[0], (time + 1e9 - 1e9) * 1000], true],
  ]) {
    const each = open(t, computing(2), { nodeFunctions: { f } });
    await each.run(20);
    t.equal(each.hostedNodes.has('x'), isHosted);
    results.push(each.probe('x'));
  }
  t.strictSame(results[0], results[1]);
  // As doubles, 9 * 0.001 is above 0.009.
  t.strictSame([results[0][14], results[0][16]], [1, 2]);
});

t.test('holes are refused by name until they are filled, and so are wrong results', async (t) => {
  const { nodeFunctions } = fillings().settings;
  const refusal = (message) => ({ code: 'ERR_SETTING', message });
  t.throws(
    () => new Simulator(fromNengo('holes')),
    refusal(/nodeFunctions: gate, move, sense, sq/),
  );
  t.throws(
    () => new Simulator(fromNengo('holes'), { nodeFunctions }),
    refusal(/neuronTypes: Leaky/),
  );
  t.throws(() => new Simulator(computing(1), { nodeFunctions: { g() {} } }), /no function "g"/);
  const wrap = (value) => value;
  for (const f of [
    (time, x) => x[0] / 0,
    (time, x) => x,
    (time, x) => (time < 0.002 ? x[0] : undefined),
    () => wrap(NaN),
    () => wrap([]),
  ]) {
    const sim = open(t, computing(1), { nodeFunctions: { f } });
    const message = /nodeFunctions\["f"] must give 1 finite number/;
    await t.rejects(sim.run(5), { code: 'ERR_ARGUMENT', message }, String(f));
    await t.rejects(sim.run(1), { code: 'ERR_PIPELINE', message: /reset/ });
  }
  const past = open(t, computing(1), { nodeFunctions: { f: (time, x) => x[0] + x[2] } });
  await t.rejects(past.run(1), 'a read past the input is no silent zero');
});

t.test('sampled inputs are not run past their end, or apart from their source', async (t) => {
  const model = fromNengo('inputs');
  const sim = open(t, model);
  await t.rejects(sim.run(model.steps + 1), {
    code: 'ERR_ARGUMENT',
    message: /values for 60 steps/,
  });
  t.equal(sim.steps, 0);
  const { follows } = model.nodes.find((node) => node.follows);
  const inputs = { [follows]: () => [0, 0] };
  t.throws(() => new Simulator(model, { inputs }), { code: 'ERR_SETTING', message: /give both/ });
});

t.test('probes that skip steps go on across pages', async (t) => {
  const probe = { from: 'x', dimensions: 100, tau: null };
  const model = secondVersion({
    nodes: [{ id: 'x', dimensions: 100 }],
    probes: [2, 2.5].map((period) => ({
      ...probe,
      label: `${period}`,
      sample_every: period / 1000,
    })),
  });
  const sim = open(t, model, { inputs: { x: (time) => Array(100).fill(Math.round(time * 1000)) } });
  const running = sim.run(7000);
  t.throws(() => sim.reset(), { code: 'ERR_PIPELINE' });
  await running;
  t.strictSame(sim.probes[1], { label: '2.5', shape: [100] });
  for (const period of [2, 2.5]) {
    const steps = Array.from({ length: 7000 / period }, (_, i) => Math.ceil((i + 1) * period));
    const [times, values] = [sim.times(`${period}`), sim.probe(`${period}`)];
    t.strictSame([times.length, values.length], [steps.length, 100 * steps.length]);
    t.ok(times.every((time, i) => time === steps[i] * 0.001));
    t.ok(values.every((value, i) => value === steps[Math.floor(i / 100)]));
  }
});

t.test('a neuron that fires many times in a step is counted exactly', async (t) => {
  const neuron = { type: 'spiking-rectified-linear', encoders: [0], bias: [999], voltage: [0] };
  const populations = [{ id: 'p', size: 1, dimensions: 1, ...neuron }];
  const sim = open(t, secondVersion({ dt: 0.5, populations }));
  await sim.run(40_000);
  t.strictSame([...sim.spikeCounts('p')], [999 * 20_000]);
});

onEach('neurons fire when the exact solution does', async (t, mode) => {
  const bias = Array.from({ length: 70 }, (_, i) => -1.3 + i * i * 0.04);
  const zeros = bias.map(() => 0);
  const neurons = {
    tau_rc: 0.02,
    tau_ref: 0.002,
    min_voltage: 0,
    bias,
    voltage: zeros,
    encoders: zeros,
  };
  const sim = open(
    t,
    modelOf({ populations: [{ id: 'p', size: 70, dimensions: 1, ...neurons }] }),
    { mode },
  );
  await sim.run(500);
  const rise = (current) => 0.02 * Math.log(current / (current - 1));
  const expected = bias.map((j) => (j > 1 ? Math.floor((0.5 + 0.002) / (rise(j) + 0.002)) : 0));
  t.strictSame([...sim.spikeCounts('p')], expected);
});

onEach('noise is normal, white, and fixed by its seed', async (t, mode) => {
  const sample = async (seed, options, batches) => {
    const sim = open(t, probedNode({ dimensions: 40, noise: { seed, mean: 1, std: 2 } }), options);
    for (const steps of batches) await sim.run(steps);
    return sim.probe('x').map((value) => (value - 1) / 2);
  };
  const noise = await sample(7, { mode }, [100, 400]);
  const mean = (of) => noise.reduce((sum, value, i) => sum + of(value, i), 0) / noise.length;
  t.ok(Math.abs(mean((v) => v)) < 0.03 && Math.abs(mean((v) => v * v) - 1) < 0.04);
  t.ok(Math.abs(mean((v) => v ** 4) - 3) < 0.25);
  for (const lag of [1, 40]) t.ok(Math.abs(mean((v, i) => v * noise.at(i - lag))) < 0.03);
  t.ok(rmse(noise, await sample(7, { mode: 'js' }, [500])) < 1e-4);
  t.ok(rmse(noise, await sample(8, { mode: 'js' }, [500])) > 1);
});

onEach(
  'probes and inputs go on across pages',
  async (t, mode) => {
    const steps = 9000;
    const looped = open(t, probedNode({ dimensions: 1, values: [1, 2, 3], hold: 2, loop: true }), {
      mode,
    });
    const fed = open(t, probedNode({ dimensions: 2, value: [0, 0] }), {
      mode,
      inputs: { x: (time) => [Math.round(time * 1000), 1] },
    });
    await Promise.all([looped.run(steps), fed.run(4096), fed.run(steps - 4096)]);
    t.ok(looped.probe('x').every((value, i) => value === ((i >> 1) % 3) + 1));
    t.ok(fed.probe('x').every((value, i) => value === (i % 2 ? 1 : i / 2 + 1)));
    t.strictSame([looped.probe('x').length, fed.probe('x').length], [steps, 2 * steps]);
  },
  ['js', 'simd', 'gl'],
);

t.test('float16 weights cost a little accuracy', async (t) => {
  const model = loadModel();
  const sim = open(t, model, { weights: 'float16' });
  await sim.run(model.steps);
  checkProbes(t, sim, model, () => 1e-2);
  t.ok(rmse(sim.probe('A'), floatsOf(model.probes[0].expected)) > 1e-4);
});

t.test("it computes in float32, whatever its GPU's settings", async (t) => {
  const model = features();
  const probesWith = async (settings) => {
    const sim = open(t, model, { mode: 'js', ...settings });
    await sim.run(50);
    return model.probes.map(({ label }) => sim.probe(label));
  };
  const single = await probesWith({ precision: 'single' });
  t.strictSame(await probesWith({}), single);
  t.strictSame(await probesWith({ precision: 'double', outputType: 'float64' }), single);
});

t.test('launches do not grow with the number of populations', async (t) => {
  const model = loadModel();
  t.equal(open(t, copiesOf(model, 3)).launchesPerStep, open(t, model).launchesPerStep);
});

t.test('a run reports its progress, and can be aborted', async (t) => {
  const sim = open(t, probedNode({ dimensions: 1, value: [4] }));
  const controller = new AbortController();
  const onProgress = ({ done, total }) => {
    t.strictSame([sim.probe('x').length, total], [done, 1e6]);
    controller.abort();
  };
  await t.rejects(sim.run(1e6, { onProgress, signal: controller.signal }), { name: 'AbortError' });
  const before = sim.steps;
  await sim.run(2);
  t.strictSame(sim.probe('x'), new Float32Array(before + 2).fill(4));
});

t.test('wrong calls', async (t) => {
  const model = probedNode({ dimensions: 2, value: [1, 2] });
  const sim = open(t, model, { inputs: { x: () => 1 } });
  t.throws(() => sim.probe('y'), { code: 'ERR_ARGUMENT', message: /no probe "y". It has x/ });
  t.throws(() => sim.spikeCounts('x'), { message: /no spiking population "x"/ });
  await t.rejects(sim.run(1.5), { message: /whole number of steps/ });
  await t.rejects(sim.run(1), { message: /inputs\["x"] must give 2 finite numbers/ });
  t.throws(() => new Simulator(model, { weights: 'int8' }), { code: 'ERR_SETTING' });
  t.throws(() => new Simulator(model, { inputs: { z: () => 0 } }), { message: /no node "z"/ });
  await sim.destroy();
  await t.rejects(sim.run(1), { code: 'ERR_DESTROYED' });
});
