// Bundled by the test, with gpu.js aliased to this package.

import * as brain from 'brain.js/dist/index.js';
import { GPU } from 'gpu.js';

import { XOR, withSeed } from '../../compat/training.js';

globalThis.train = (options, iterations) => {
  const net = new brain.NeuralNetworkGPU({ hiddenLayers: [3], ...options });
  withSeed(() => net.train(XOR, { iterations }));
  return {
    isOurs: net.gpu instanceof GPU,
    backend: net.gpu.kernels.find((kernel) => kernel.lastRun).lastRun.backend,
    predictions: XOR.map(({ input }) => net.run(input)[0]),
  };
};
