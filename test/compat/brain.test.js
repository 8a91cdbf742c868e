import { createRequire } from 'node:module';
import path from 'node:path';

import t from 'tap';

import { inRoot } from '../../scripts/lib/project.js';
import { inEveryMode, range } from '../api/support.js';
import { createAliasedProject } from './alias.js';
import { XOR, train, withSeed } from './training.js';

const { folder, remove } = createAliasedProject();
t.teardown(remove);
const require = createRequire(path.join(folder, 'index.js'));
const brain = require('brain.js');

const furthest = (a, b) => Math.max(...a.map((value, i) => Math.abs(value - b[i])));

t.test('brain.js gets this package', async (t) => {
  t.ok(require.resolve('gpu.js').startsWith(inRoot('dist')));
  t.type(new brain.NeuralNetworkGPU().gpu, require('breakeven').GPU);
});

t.test('NeuralNetworkGPU learns XOR, and survives JSON', async (t) => {
  const net = new brain.NeuralNetworkGPU({ hiddenLayers: [3] });
  withSeed(() => net.train(XOR));
  const restored = new brain.NeuralNetwork().fromJSON(net.toJSON());
  for (const { input, output } of XOR) {
    t.strictSame(
      [net, restored].map((each) => Math.round(each.run(input)[0])),
      [output[0], output[0]],
    );
  }
});

inEveryMode(
  'NeuralNetworkGPU trains as NeuralNetwork does',
  async (t, _gpu, mode) => {
    const data = withSeed(() =>
      range(6, (i) => ({ input: range(64, Math.random), output: [i % 2, i % 3 ? 0 : 1] })),
    );
    for (const activation of mode === 'gpu' ? ['sigmoid', 'relu', 'tanh'] : ['sigmoid']) {
      const options = { hiddenLayers: [80, 9], activation, learningRate: 0.05 };
      const expected = train(brain.NeuralNetwork, options, data, 5);
      t.ok(
        furthest(train(brain.NeuralNetworkGPU, { ...options, mode }, data, 5), expected) < 1e-4,
        activation,
      );
    }
  },
  ['gpu', 'cpu', 'js', 'simd', 'opencl', 'gl'],
);

t.test(
  'the subclass in the docs trains on more inputs than its first layer has neurons',
  async (t) => {
    class Network extends brain.NeuralNetworkGPU {
      buildRunInput() {
        super.buildRunInput();
        this.texturizeInputData.setOutput([this.sizes[0]]);
      }
    }
    const data = withSeed(() =>
      range(6, (i) => ({ input: range(20, Math.random), output: [i % 2] })),
    );
    const trained = (Type) => train(Type, { hiddenLayers: [4] }, data, 5);
    t.ok(furthest(trained(Network), trained(brain.NeuralNetwork)) < 1e-4);
    t.throws(() => trained(brain.NeuralNetworkGPU), { code: 'ERR_OUT_OF_BOUNDS' });
  },
);

// The figures are those that brain.js reaches on gpu.js 2.24.1 from the same seed.
function checkLayers(t, create, data, { iterations, probe, error, prediction }) {
  withSeed(() => {
    const net = create();
    const status = net.train(data, { iterations, errorThresh: 1e-30, errorCheckInterval: 1 });
    t.ok(furthest([status.error, net.run(probe)[0][0]], [error, prediction]) < 1e-3);
  });
}

t.test('FeedForward', async (t) => {
  const { layer } = brain;
  const create = () =>
    new brain.FeedForward({
      inputLayer: () => layer.input({ height: 2 }),
      hiddenLayers: [3, 1].map((height) => (previous) => layer.feedForward({ height }, previous)),
      outputLayer: (previous) => layer.target({ height: 1 }, previous),
    });
  checkLayers(t, create, XOR, {
    iterations: 20,
    probe: [0, 1],
    error: 0.25524,
    prediction: 0.49346,
  });
});

t.test('Recurrent', async (t) => {
  const { layer } = brain;
  const create = () =>
    new brain.Recurrent({
      inputLayer: () => layer.input({ height: 1 }),
      hiddenLayers: [(previous, state) => layer.lstmCell({ height: 3 }, previous, state)],
      outputLayer: (previous) => layer.output({ height: 1 }, previous),
    });
  checkLayers(t, create, [[[1], [2], [3]]], {
    iterations: 10,
    probe: [[1], [2]],
    error: 0.06576,
    prediction: 2.88546,
  });
});
