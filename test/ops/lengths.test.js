// Ops on data whose length keeps changing: short lists, and drafts.
import t from 'tap';

import { input } from '../../lib/index.js';
import * as ops from '../../lib/ops/index.js';
import { inEveryMode, range } from '../api/support.js';
import { open, scrambled } from './support.js';

t.setTimeout(600_000);

const ON_LISTS = {
  sum: ops.sum,
  min: ops.min,
  max: ops.max,
  argmin: ops.argmin,
  argmax: ops.argmax,
  prefixSum: ops.prefixSum,
  exclusive: (gpu, data) => ops.prefixSum(gpu, data, { exclusive: true }),
  compact: ops.compact,
  keep: (gpu, data) => ops.compact(gpu, data, data.toReversed()),
  histogram: (gpu, data) => ops.histogram(gpu, data, { bins: 7, min: -3, max: 100 }),
  sort: ops.sort,
  descending: (gpu, data) => ops.sort(gpu, data, { descending: true }),
  pairs: (gpu, data) => ops.sort(gpu, data, range(data.length), { descending: true }),
};

/** With its types, and telling NaN and -0 apart. */
const describe = (value) =>
  JSON.stringify(value, (_, item) => {
    if (ArrayBuffer.isView(item)) return [item.constructor.name, ...item];
    return typeof item === 'number' ? `${item} ${1 / item}` : item;
  });

t.test('short lists give what plans give', async (t) => {
  const [automatic, js] = [open(t), open(t, { mode: 'js' })];
  const odd = [3, 0, -0, 3, -Infinity, 100, 0, NaN, Infinity, 0.5, NaN];
  for (const data of [
    [7],
    [3, 0, 2 ** 24, 1, 3],
    [0.5, 1700000000001, -2],
    odd.slice(0, 7),
    Float32Array.from(odd),
    Float64Array.from(odd),
    Buffer.from([200, 0, 7, 200]),
    scrambled(Int8Array, 40),
    scrambled(Int32Array, 40),
    scrambled(Uint32Array, 40),
  ]) {
    const before = describe(data);
    for (const [name, op] of Object.entries(ON_LISTS)) {
      t.equal(describe(op(automatic, data)), describe(op(js, data)), `${name} of ${before}`);
    }
    t.equal(describe(data), before);
  }
  t.throws(() => ops.sum(automatic, [1], { axis: 1 }), { code: 'ERR_SETTING' });
  t.throws(() => ops.sort(automatic, [1, 2], [1]), { code: 'ERR_SIZE' });
  t.throws(() => ops.compact(automatic, [1, 2], [1]), { code: 'ERR_SIZE' });
  await automatic.destroy();
  t.throws(() => ops.sum(automatic, [1]), { code: 'ERR_DESTROYED' });
});

const rows = (data, count) => input(data, [data.length / count, count]);
const ALL = {
  ...ON_LISTS,
  transpose: (gpu, data) => ops.transpose(gpu, rows(data, 4)),
  matmul: (gpu, data) => ops.matmul(gpu, rows(data, 4), rows(data, 4), { transposeB: true }),
  conv2d: (gpu, data) => ops.conv2d(gpu, rows(data, 4), [range(3), range(3)], { padding: 1 }),
  pool2d: (gpu, data) => ops.pool2d(gpu, rows(data, 4)),
  sparseMatvec: (gpu, data) =>
    ops.sparseMatvec(gpu, data, data.map(Math.abs), [0, 5, data.length], range(200)),
};
const wholes = (length) => Float32Array.from(scrambled(Int8Array, length));

inEveryMode(
  'a new length compiles nothing, and gives the same',
  (t, gpu) => {
    for (const [name, op] of Object.entries(ALL)) {
      for (let length = 17_000; length < 17_064; length += 4) op(gpu, wholes(length));
      const data = wholes(17_100);
      let result;
      const { events } = gpu.profile(() => (result = op(gpu, data)));
      const compiled = events.filter(({ kind }) => kind === 'compile');
      t.strictSame(compiled, [], name);
      t.equal(describe(result), describe(op(open(t, { mode: 'js' }), data)), name);
    }
  },
  ['simd'],
);

inEveryMode(
  'a length that keeps coming back gets code of its own',
  (t, gpu) => {
    const compiles = (length, calls) => {
      const data = wholes(length);
      const { events } = gpu.profile(() => range(calls, () => ops.sum(gpu, data)));
      return events.some(({ kind }) => kind === 'compile');
    };
    for (const length of [30_001, 30_002, 30_003]) compiles(length, 1);
    t.notOk(compiles(30_004, 20));
    t.ok(compiles(30_004, 2000));
    t.notOk(compiles(30_004, 2000));
  },
  ['simd'],
);
