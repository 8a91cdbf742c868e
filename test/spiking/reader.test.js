import t from 'tap';

import { floatsOf, loadModel } from '../../examples/lib/model.js';
import { Circuit } from '../../lib/spiking/circuit.js';
import { Simulator } from '../../lib/spiking/index.js';
import { readModel } from '../../lib/spiking/model.js';
import { features, fromNengo, modelOf, relativeError } from './support.js';

t.setTimeout(300_000);

const ORIGINAL = features();

function changed(path, value, original = ORIGINAL) {
  const model = structuredClone(original);
  path.slice(0, -1).reduce((parent, key) => parent[key], model)[path.at(-1)] = value;
  return model;
}

function* pathsIn(value, path = []) {
  if (path.length > 0) yield path;
  if (typeof value !== 'object' || value === null) return;
  for (const [key, child] of Object.entries(value)) yield* pathsIn(child, [...path, key]);
}

t.test('errors name the field', async (t) => {
  const recurrent = ORIGINAL.connections.findIndex(({ from, to }) => from === to);
  for (const [path, value, message] of [
    [['format'], 'spiking-model-3', /format must be one of 'spiking-model-1', 'spiking-model-2'/],
    [['populations', 1, 'amplitdue'], 2, /populations\[1] has no field "amplitdue".*"amplitude"/],
    [['nodes', 1, 'Loop'], true, /nodes\[1] has no field "Loop". Did you mean "loop"/],
    [['populations', 1, 'type'], 'izhikevich', /populations\[1].type must be one of/],
    [['dt'], '0.001', /dt must be a number.*not the string "0.001"/],
    [['populations', 1, 'bias'], 'AAAA', /populations\[1].bias has 3 bytes/],
    [['populations', 1, 'bias'], '%', /populations\[1].bias is not valid base64/],
    [['populations', 1, 'bias'], [1], /populations\[1].bias must have 20 values, not 1/],
    [['populations', 3, 'voltage'], Array(9).fill(1e99), /voltage\[0] must be a finite number/],
    [['populations', 2, 'tau_rc'], undefined, /populations\[2].tau_rc is missing/],
    [['populations', 2, 'id'], 'p0', /populations\[2].id is "p0", as is that of populations\[0]/],
    [['connections', 0, 'to'], 'nowhere', /connections\[0].to must be the id of/],
    [
      ['connections', 0, 'to_start'],
      1,
      /connections\[0].to_start must be a whole number from 0 to 0/,
    ],
    [
      ['connections', recurrent, 'tau'],
      null,
      RegExp(`connections\\[${recurrent}].tau is null in a loop`),
    ],
    [['probes', 0, 'dimensions'], 1, /probes\[0].dimensions must be 4/],
  ]) {
    t.throws(() => new Simulator(changed(path, value)), { code: 'ERR_FORMAT', message });
  }
  t.throws(() => new Simulator('{}'), { code: 'ERR_FORMAT', message: /Parse the JSON first/ });
});

t.test('errors name the fields that the second version added', async (t) => {
  const [learning, transforms] = [fromNengo('learning'), fromNengo('transforms')];
  const learner = [
    'connections',
    learning.connections.findIndex((each) => each.learning?.[0].error),
  ];
  const sparse = ['connections', transforms.connections.findIndex((each) => each.sparse), 'sparse'];
  const oja = { rule: 'oja', rate: 1, post: 'n0' };
  for (const [model, path, value, message] of [
    [learning, ['probes', 1, 'sampleEvery'], 1, /Did you mean "sample_every"/],
    [learning, ['probes', 1, 'signal'], 'voltage', /probes\[1].signal must be one of 'output'/],
    [learning, ['probes', 0, 'from'], 'p0', /from must be the id of a connection that learns/],
    [learning, ['probes', 0, 'shape'], [3, 3], /shape must be whole numbers whose product is 18/],
    [learning, ['populations', 0, 'tau_n'], 1, /tau_n means nothing to the type "lif"/],
    [learning, [...learner, 'lerning'], [], /Did you mean "learning"/],
    [learning, [...learner, 'learning', 0, 'error'], 'p0', /error must be .* with 2 outputs/],
    [learning, [...learner, 'learning'], [oja, oja], /only one rule that is "oja" or "voja"/],
    [transforms, sparse, { rows: [0], cols: [0.5], values: [1] }, /cols\[0] must be a whole/],
  ]) {
    t.throws(() => new Simulator(changed(path, value, model)), { code: 'ERR_FORMAT', message });
  }
});

t.test('a file of the first version gives what it always gave', async (t) => {
  // What a release that had only that version gave, on js.
  const stored = Object.entries(
    loadModel(new URL('fixtures/features-results.json', import.meta.url)),
  );
  t.equal(stored.length, ORIGINAL.probes.length);
  const strayProbes = async (model) => {
    const sim = new Simulator(model);
    await sim.run(model.steps);
    const stray = stored.filter(
      ([label, was]) => relativeError(sim.probe(label), floatsOf(was)) > 1e-5,
    );
    await sim.destroy();
    return stray.map(([label]) => label);
  };
  t.strictSame(await strayProbes(ORIGINAL), []);
  t.strictSame(await strayProbes({ ...ORIGINAL, format: 'spiking-model-2' }), []);

  const annotated = { ...structuredClone(ORIGINAL), notes: 'mine' };
  Object.assign(annotated.probes[0], { sample_every: 0.01, signal: 'mine' });
  Object.assign(annotated.populations[3], { refractory_time: Array(9).fill(1), state: 'mine' });
  Object.assign(annotated.connections[0], { learning: true, id: 7, uid: 7 });
  const warnings = t.capture(console, 'warn');
  t.strictSame(await strayProbes(annotated), [], 'its own fields stay its own');
  t.match(warnings.args().join(), /probes\[0].sample_every is ignored/);
});

t.test('whatever a field becomes, the model is refused by name or it runs', async (t) => {
  const values = [
    undefined,
    null,
    -1,
    0,
    2,
    0.5,
    1e9,
    1e308,
    NaN,
    '',
    'p2',
    'n0',
    true,
    [],
    [0],
    {},
  ];
  const outcomes = { refused: 0, accepted: 0 };
  const { format, dt, ...lists } = fromNengo('learning');
  const later = { ...lists, format, dt, probes: lists.probes.slice(0, 2) };
  const isNew = (path) => path.includes('learning') || path[0] === 'probes' || path.at(-1) === 'id';
  const cases = [
    ...[...pathsIn(ORIGINAL)].map((path) => [ORIGINAL, path]),
    ...[...pathsIn(later)].filter(isNew).map((path) => [later, path]),
  ];
  for (const [original, path] of cases) {
    // Of the many connections that scale one neuron each, a few stand for the rest.
    if (original === ORIGINAL && path[0] === 'connections' && path[1] > 12 && path[1] % 16)
      continue;
    for (const value of values) {
      const model = changed(path, value, original);
      try {
        new Circuit(readModel(model), new Set());
      } catch (error) {
        const names = /^The spiking model's (format|dt|populations|nodes|connections|probes)/;
        if (error.code !== 'ERR_FORMAT' || !names.test(error.message))
          t.fail(`${path} = ${value}: ${error.stack}`);
        outcomes.refused++;
        continue;
      }
      if (++outcomes.accepted % 150 !== 0) continue;
      const sim = new Simulator(model);
      await sim.run(2);
      await sim.destroy();
    }
  }
  t.ok(outcomes.refused > 2000 && outcomes.accepted > 300, JSON.stringify(outcomes));
});

t.test('the order of the connections does not matter', async (t) => {
  const [sorted, reversed] = [
    ORIGINAL,
    changed(['connections'], ORIGINAL.connections.toReversed()),
  ].map((model) => new Simulator(model));
  await Promise.all([sorted.run(20), reversed.run(20)]);
  t.ok(sorted.probe('linear').some(Boolean));
  t.strictSame(reversed.probe('linear'), sorted.probe('linear'));
});

t.test('a short model cannot exhaust the heap', async (t) => {
  const nodes = (count, dimensions) =>
    Array.from({ length: count }, (_, i) => ({ id: `n${i}`, dimensions }));
  const span = { from: 'n0', to: 'n1', from_start: 0, to_start: 0, rows: 2 ** 20, cols: 2 ** 20 };
  const filter = { num: [1], den: Array(17).fill(1) };
  for (const parts of [
    { nodes: nodes(60, 2 ** 22) },
    { nodes: nodes(2, 2 ** 20), connections: Array(100).fill({ ...span, gain: 1, tau: null }) },
    { nodes: nodes(2, 2 ** 20), connections: [{ ...span, gain: 1, filter }] },
    { nodes: nodes(1, 2 ** 20), probes: [{ label: 'p', from: 'n0', dimensions: 2 ** 20, filter }] },
  ]) {
    t.throws(() => new Simulator(modelOf(parts)), { code: 'ERR_LIMIT', message: /16777216/ });
  }
});

t.test('names are only ever data', async (t) => {
  const names = ['__proto__', 'constructor', '"\'`); throw 1; */ ${1}\n//'];
  const [input, id, label] = names;
  const model = modelOf({
    nodes: [{ id: input, dimensions: 1 }],
    populations: [
      { id, type: 'rectified-linear', size: 1, dimensions: 1, encoders: [2], bias: [1] },
    ],
    connections: [
      { from: input, to: id, from_start: 0, to_start: 0, rows: 1, cols: 1, gain: 1, tau: null },
    ],
    probes: [{ label, from: id, dimensions: 1, tau: null }],
  });
  const sim = new Simulator(model, { inputs: { [input]: () => 3 }, checkBounds: true });
  await sim.run(1);
  t.same(sim.probe(label), [7]);
  await sim.destroy();
  const own = (state) => ({
    ...model,
    format: 'spiking-model-2',
    populations: [{ ...model.populations[0], type: label, state }],
  });
  const neuronTypes = { [label]: (current, neuron) => current + neuron.constructor };
  const custom = new Simulator(own({ constructor: [4] }), { neuronTypes });
  await custom.run(1);
  t.same(custom.probe(label), [5]);
  await custom.destroy();
  for (const name of [input, label, 'a b', 'current']) {
    const refusal = { code: 'ERR_FORMAT', message: /state cannot have a member named/ };
    t.throws(() => new Simulator(own({ [name]: [0] }), { neuronTypes }), refusal);
  }
});
