// An array of booleans is held as numbers, and `===` must not find that out by any way in.

import t from 'tap';

import { GPU, input } from '../../lib/index.js';
import { WARM_CALLS, inEveryMode, plain } from './support.js';

function kind(a) {
  const value = a[this.thread.x];
  return value === true ? 1 : value === 1 ? 2 : 3;
}

const output = [2];
const BOOLEANS = [true, false];
const NUMBERS = [1, 0];

inEveryMode(
  'booleans and numbers take turns in one kernel',
  async (t, gpu) => {
    const kernel = gpu.createKernel(kind, { output });
    for (let round = 0; round < 2; round++) {
      for (let i = 0; i < WARM_CALLS; i++) t.same(plain(kernel(BOOLEANS)), [1, 3]);
      for (let i = 0; i < WARM_CALLS; i++) t.same(plain(kernel(NUMBERS)), [2, 3]);
    }
    t.same(plain(kernel(input(BOOLEANS, [2]))), [1, 3]);
    t.same(plain(kernel(Uint8Array.from(NUMBERS))), [2, 3]);
  },
  ['gpu', 'simd', 'dev'],
);

t.test('in a pipeline', async (t) => {
  const gpu = new GPU();
  const kernel = gpu.createKernel(kind, { output });
  const pipeline = gpu.createPipeline((a) => [kernel(a), kernel(BOOLEANS)]);
  t.same(plain(await pipeline(BOOLEANS)).flat(), [1, 3, 1, 3]);
  t.same(plain(await pipeline(NUMBERS)).flat(), [2, 3, 1, 3]);
});

t.test('in a constant that is stored, or widened', async (t) => {
  const gpu = new GPU({ mode: 'gpu' });
  const source = 'function (n) { return this.constants.on[this.thread.x] === true ? n % 10 : 0; }';
  const kernel = gpu.createKernel(source, { output, constants: { on: BOOLEANS } });
  t.same(plain(kernel(5)), [5, 0]);
  t.same(plain(gpu.createKernel(JSON.parse(JSON.stringify(kernel)))(5)), [5, 0]);
  t.same(plain(kernel(2 ** 40 + 1)), [7, 0]);
});
