import { parentPort, workerData } from 'node:worker_threads';

import { GPU } from '../../dist/node/index.js';

// Large enough to start the CPU's threads, which outlive this Worker.
const fill = new GPU({ mode: 'simd' }).createKernel('function (k) { return Math.sqrt(k * k); }', {
  output: [2 ** 22],
});
parentPort.postMessage(fill(workerData).at(-1));
