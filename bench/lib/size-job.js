// Times one kernel at one size as a plain loop, placed automatically and pinned to the CPU's
// backends, and prints the milliseconds as JSON.
//   node size-job.js light|heavy SIZE
import { GPU } from 'breakeven';

import { shareWrong } from '../../lib/cli/compare.js';
import { measure } from '../../lib/cli/timing.js';
import { noise } from '../workloads/noise.js';

const KERNELS = {
  light: {
    kernel: function (a, b) {
      return a[this.thread.x] - b[this.thread.x];
    },
    plain(a, b) {
      const out = new Float32Array(a.length);
      for (let i = 0; i < a.length; i++) out[i] = a[i] - b[i];
      return out;
    },
  },
  heavy: {
    kernel: function (a, b) {
      let sum = 0;
      for (let k = 1; k <= 8; k++) sum += Math.exp(-k * a[this.thread.x]) * b[this.thread.x];
      return sum;
    },
    plain(a, b) {
      const out = new Float32Array(a.length);
      for (let i = 0; i < a.length; i++) {
        let sum = 0;
        for (let k = 1; k <= 8; k++) sum += Math.exp(-k * a[i]) * b[i];
        out[i] = sum;
      }
      return out;
    },
  },
};

const PLACEMENTS = {
  automatic: {},
  js: { mode: 'js' },
  'simd, 1 thread': { mode: 'simd', cpuThreads: 1 },
  simd: { mode: 'simd' },
};

const ROUNDS = 3;
const ROUND_MS = 20;

const { kernel, plain } = KERNELS[process.argv[2]];
const size = Number(process.argv[3]);
const [a, b] = [noise(size, 1), noise(size, 2)];

const calls = { plain: () => plain(a, b) };
const kernels = {};
for (const [label, options] of Object.entries(PLACEMENTS)) {
  const run = (kernels[label] = new GPU(options).createKernel(kernel, { output: [size] }));
  calls[label] = () => run(a, b);
}

// The contenders take turns, so that a slow spell of the machine's does not fall on one alone.
const times = {};
let expected;
for (let round = 0; round < ROUNDS; round++) {
  for (const [label, call] of Object.entries(calls)) {
    if (times[label] > 10 * ROUND_MS) continue;
    const { ms, result } = await measure(call, { budgetMs: ROUND_MS });
    expected ??= result;
    if (round === 0 && shareWrong(result, expected) > 0) throw new Error(`${label} is wrong`);
    times[label] = Math.min(times[label] ?? Infinity, ms);
  }
}
console.log(JSON.stringify({ times, chose: kernels.automatic.lastRun.backend }));
