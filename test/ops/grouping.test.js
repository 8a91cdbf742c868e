import t from 'tap';

import { segmentSum, topK } from '../../lib/ops/index.js';
import { inEveryMode, plain, range } from '../api/support.js';
import { checkEachWay, difference, open, scrambled, some } from './support.js';

t.setTimeout(300_000);

/** By a typed array's own sort, taking equal values in order. */
function expectedTop(data, k, smallest) {
  const sorted = data.toSorted();
  const values = Array.from((smallest ? sorted : sorted.reverse()).subarray(0, k));
  const indices = [];
  values.forEach((value, i) => {
    let at = i > 0 && Object.is(value, values[i - 1]) ? indices[i - 1] + 1 : 0;
    while (!Object.is(data[at], value)) at++;
    indices.push(at);
  });
  return [...values, ...indices];
}

const awkward = (Type, length) =>
  Type.from({ length }, (_, i) => [-Infinity, NaN, 0, -0, -Infinity, Infinity, NaN][(i * i) % 7]);

inEveryMode('topK gives the start of a stable sort', (t, gpu, mode) => {
  const cases = [
    [Float32Array.of(3, 1, 3), 5],
    [awkward(Float32Array, 300), 100],
    [awkward(Float64Array, 5001), 128],
    [new Float32Array(5001).fill(NaN), 7],
    [new Float64Array(5001).fill(-Infinity), 7],
    [new Uint8Array(5001).fill(255), 9],
    [scrambled(Int8Array, 70001), 20],
    [Int32Array.from(range(300001)), 128],
    [scrambled(Uint32Array, 5000), 129],
    [scrambled(Float32Array, 100003, 1e-3), 10],
  ];
  for (const [data, k] of some(mode, cases)) {
    for (const smallest of [false, true]) {
      const { values, indices } = topK(gpu, data, { k, smallest });
      const name = `${k} of a ${data.constructor.name} of ${data.length}, ${smallest}`;
      t.equal(values.constructor, data.constructor);
      t.equal(difference([...values, ...indices], expectedTop(data, k, smallest)), undefined, name);
    }
  }
});

function expectedSums(data, ids, segments) {
  const totals = Array(segments).fill(0);
  ids.forEach((id, i) => id > -1 && id < segments && (totals[Math.trunc(id) + 0] += data[i]));
  return totals;
}

inEveryMode('segmentSum adds each group exactly', (t, gpu, mode) => {
  const cases = [
    [Float32Array.of(1, 2, 4, 8, 16), Float32Array.of(1.5, NaN, -1, 3, -0.5), 3],
    [scrambled(Float64Array, 9000), scrambled(Int16Array, 9000), 20000],
    [scrambled(Int32Array, 20000), scrambled(Int8Array, 20000), 100],
  ];
  for (const [data, ids, segments] of some(mode, cases)) {
    const totals = segmentSum(gpu, data, ids, { segments });
    t.equal(difference(totals, expectedSums(data, ids, segments)), undefined);
  }
});

t.test('a long float32 group does not drift, however it is added', async (t) => {
  const [data, ids] = [new Float32Array(2e6).fill(0.1), new Uint8Array(2e6)];
  for (const reproducible of [false, true]) {
    const totals = segmentSum(open(t, { reproducible }), data, ids, { segments: 2 });
    t.type(totals, Float32Array);
    t.ok(Math.abs(totals[0] / (2e6 * data[0]) - 1) < (reproducible ? 1e-4 : 1e-7));
  }
});

t.test('both work in pipelines and plans, and refuse bad options', async (t) => {
  const gpu = open(t);
  const data = Float32Array.of(1, 0, 1, 2);
  const top = (where, values) => topK(where, values, { k: 2 }).indices;
  await checkEachWay(t, gpu, 'topK', top, data, [3, 0]);
  const sums = (where, values) => segmentSum(where, values, values, { segments: 3 });
  await checkEachWay(t, gpu, 'segmentSum', sums, data, [0, 2, 2]);
  t.strictSame(plain(topK(gpu, data, { k: 0 }).values), []);
  t.throws(() => topK(gpu, data), { code: 'ERR_SETTING', message: /^k must/ });
  t.throws(() => segmentSum(gpu, data, data), { code: 'ERR_SETTING', message: /^segments must/ });
  t.throws(() => segmentSum(gpu, data, [0], { segments: 1 }), { code: 'ERR_SIZE' });
});
