// The ops as workgroups run them: right at the edges of blocks, in few launches and few programs.
import t from 'tap';

import { input } from '../../lib/index.js';
import * as ops from '../../lib/ops/index.js';
import { inEveryMode } from '../api/support.js';
import { add, difference, flat, scrambled, totalsOf } from './support.js';

t.setTimeout(600_000);

const MODES = ['opencl', 'gl'];
const LENGTHS = [40_001, 36_864, 4097, 3];

/** Runs an op at each length, and tells what the first took and what the others compiled. */
function atEachLength(t, gpu, name, check) {
  const [first, second, ...rest] = LENGTHS.map((length) => gpu.profile(() => check(length)).events);
  const count = (events, wanted) => events.filter(({ kind }) => kind === wanted).length;
  t.equal(count(second, 'compile'), 0, `${name} compiles nothing for a second length`);
  t.ok(count([...first, ...rest.flat()], 'compile') <= 6, `${name} has few programs`);
  return count(first, 'kernel');
}

const wholes = (length) => Float32Array.from(scrambled(Int8Array, length));

inEveryMode(
  'reductions take two launches',
  (t, gpu) => {
    const launches = atEachLength(t, gpu, 'sum', (length) =>
      t.equal(ops.sum(gpu, wholes(length)), add(wholes(length))),
    );
    t.equal(launches, 2);
    const data = wholes(3 * 5000);
    const rows = [0, 1, 2].map((row) => data.subarray(5000 * row, 5000 * (row + 1)));
    const matrix = input(data, [5000, 3]);
    t.strictSame(flat(ops.sum(gpu, matrix, { axis: 0 })), rows.map(add));
    const places = rows.map((row) => row.indexOf(Math.max(...row)));
    t.strictSame(flat(ops.argmax(gpu, matrix, { axis: 0 })), places);
  },
  MODES,
);

inEveryMode(
  'prefixSum takes three',
  (t, gpu) => {
    for (const make of [wholes, (length) => scrambled(Int8Array, length)]) {
      const launches = atEachLength(t, gpu, 'prefixSum', (length) =>
        t.equal(difference(ops.prefixSum(gpu, make(length)), totalsOf(make(length))), undefined),
      );
      t.equal(launches, 3);
    }
  },
  MODES,
);

inEveryMode(
  'sort takes 24, and is stable',
  (t, gpu) => {
    const launches = atEachLength(t, gpu, 'sort', (length) => {
      const keys = Float32Array.from(scrambled(Int32Array, length), (key) => key / 7);
      t.equal(difference(ops.sort(gpu, keys), keys.toSorted()), undefined);
    });
    t.equal(launches, 24);
    const keys = scrambled(Uint8Array, 9001);
    const order = Int32Array.from(keys.keys());
    const { values } = ops.sort(gpu, keys, order, { descending: true });
    order.sort((a, b) => keys[b] - keys[a] || a - b);
    t.equal(difference(values, order), undefined);
  },
  MODES,
);
