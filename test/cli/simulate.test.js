import fs from 'node:fs';
import path from 'node:path';

import t from 'tap';

import { floatsOf } from '../../examples/lib/model.js';
import { fromNengo, modelOf, probedNode, relativeError } from '../spiking/support.js';
import { breakeven } from './breakeven.js';

t.setTimeout(120_000);

function folderWith(t, files) {
  const cwd = t.testdir(files);
  return {
    simulate: (...args) => breakeven(['simulate', ...args], { cwd }),
    read: (file, encoding = 'utf8') => fs.readFileSync(path.join(cwd, file), encoding),
    list: (folder) => fs.readdirSync(path.join(cwd, folder)).sort(),
  };
}

t.test('probes become CSV files and a plot, and labels stay text', async (t) => {
  const labels = ['=1+1', '../<script>"a",\n;@b\u001b', 'A', 'a'];
  const model = modelOf({
    format: 'spiking-model-2',
    nodes: [{ id: 'x', dimensions: 2, value: [0.1, -3] }],
    probes: labels.map((label) => ({ label, from: 'x', dimensions: 2, tau: null })),
  });
  model.probes[3].sample_every = 0.002;
  const text = Buffer.from(`\ufeff${JSON.stringify(model)}`, 'utf16le');
  const { simulate, read, list } = folderWith(t, { 'own.json': text });
  const { status, stdout, stderr } = simulate('own.json', '--time', '0.003');
  t.equal(status, 0, { stderr });
  t.match(stderr, /\/100 of 3 steps/);
  t.notMatch(stdout, '\u001b');
  const names = ['A', '_1_1', '_script_a_b_', 'a_2'].map((stem) => `probe-${stem}.csv`);
  t.strictSame(list('own-probes'), [...names, 'probes.svg']);
  const [plain, formula, marked, sampled] = names.map((name) => read(`own-probes/${name}`));
  t.equal(plain, 'time,A[0],A[1]\n0.001,0.1,-3\n0.002,0.1,-3\n0.003,0.1,-3\n');
  t.equal(sampled, 'time,a[0],a[1]\n0.002,0.1,-3\n');
  t.match(formula, /^time,'=1\+1\[0],'=1\+1\[1]\n/);
  t.match(marked, /^time,"..\/<script>""a"", ;'@b \[0]",/);
  const svg = read('own-probes/probes.svg');
  t.equal(svg.split('<polyline').length - 1, 8);
  t.match(svg, '&#60;script&#62;');
  t.notMatch(svg, /<script|NaN/);
});

t.test('learned weights become an array for NumPy', async (t) => {
  const model = fromNengo('learning');
  const { simulate, read } = folderWith(t, { 'm.json': JSON.stringify(model) });
  t.match(simulate('m.json', '--format', 'npy', '--out', 'o'), { status: 0 });
  const bytes = read('o/probe-pes.npy', null);
  const start = 10 + bytes.readUInt16LE(8);
  t.equal(start % 64, 0);
  t.equal(bytes.toString('latin1', 0, 8), '\x93NUMPY\x01\x00');
  t.match(bytes.toString('latin1', 10, start), /'<f4'.*'shape': \(3, 2, 9,\), } *\n$/);
  const values = floatsOf(bytes.toString('base64', start));
  t.ok(relativeError(values, floatsOf(model.probes[0].expected)) < 1e-4);
  const times = read('o/times-pes.npy', null);
  t.equal(times.readDoubleLE(times.length - 8), 0.06);
});

t.test('a hole is named, and filled from a module', async (t) => {
  const model = probedNode({ dimensions: 1, function: 'ramp', input_dimensions: 0 });
  const { simulate, read } = folderWith(t, {
    'm.json': JSON.stringify({ ...model, format: 'spiking-model-2', steps: 2 }),
    'f.mjs': 'export const nodeFunctions = { ramp: (time) => 1000 * time };',
  });
  t.match(simulate('m.json'), { status: 1, stderr: /nodeFunctions: ramp\n.*--functions/ });
  t.match(simulate('m.json', '--functions', 'f.mjs'), { status: 0 });
  t.equal(read('m-probes/probe-x.csv'), 'time,x[0]\n0.001,1\n0.002,2\n');
});

t.test('wrong files and options', async (t) => {
  const model = JSON.stringify(probedNode({ dimensions: 1, value: [1] }));
  const { simulate, list } = folderWith(t, { 'm.json': model, 'cut.json': model.slice(0, 30) });
  for (const [args, stderr] of [
    [['cut.json'], /^breakeven: cut.json is not JSON/],
    [['none.json'], /^breakeven: ENOENT.*none.json/],
    [['m.json', '--steps', '1.5'], /--steps must come to a whole number/],
    [['m.json', '--format', 'xls'], /csv or npy/],
  ]) {
    t.match(simulate(...args), { status: 1, stderr });
  }
  t.strictSame(list('.'), ['cut.json', 'm.json']);
});
