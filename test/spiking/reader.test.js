import t from 'tap';

import { plot } from '../../examples/spiking/plot.js';
import { Circuit } from '../../lib/spiking/circuit.js';
import { Simulator } from '../../lib/spiking/index.js';
import { readModel } from '../../lib/spiking/model.js';
import { features, modelOf } from './support.js';

t.setTimeout(300_000);

const ORIGINAL = features();

function changed(path, value) {
  const model = structuredClone(ORIGINAL);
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
    [['format'], 'spiking-model-2', /format must be "spiking-model-1"/],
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
  for (const path of pathsIn(ORIGINAL)) {
    // Of the many connections that scale one neuron each, a few stand for the rest.
    if (path[0] === 'connections' && path[1] > 12 && path[1] % 16) continue;
    for (const value of values) {
      const model = changed(path, value);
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
  const svg = plot([{ title: `</text><script>${label}`, values: [7], dimensions: 1 }], 1);
  t.notMatch(svg, /<script|throw 1;/);
});
