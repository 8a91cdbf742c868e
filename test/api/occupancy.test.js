// On a large GPU, nothing with a million elements or more leaves half of the units idle.
import t from 'tap';

import { workloads } from '../../bench/workloads/index.js';
import { product } from '../../lib/core/shape.js';
import { GPU, input } from '../../lib/index.js';
import * as ops from '../../lib/ops/index.js';
import { canTest } from '../conformance/backends.js';

const [UNITS, MILLION] = [132, 2 ** 20];

const workgroupsIn = (text) =>
  Array.from(text.replace(/[\s,]/g, '').matchAll(/runsas(\d+)workgroup/g), ([, n]) => Number(n));

t.test('workloads', async (t) => {
  if (!canTest(t, 'simd')) return;
  const gpu = new GPU({ precision: 'single' });
  for (const { name, kernel, settings, shapes = [], data } of workloads) {
    const values = data();
    const lengths = [product(settings.output), ...values.map((value) => value.length ?? 1)];
    if (Math.max(...lengths) < 1e6) continue;
    const args = values.map((value, i) => (shapes[i] ? input(value, shapes[i]) : value));
    const [groups] = workgroupsIn(
      gpu.createKernel(kernel, settings).explain({ args, target: 'opencl' }),
    );
    t.ok(groups >= UNITS / 2, `${name} has ${groups} workgroups`);
  }
});

/** Each op's inputs and options. */
const CALLS = [
  ...['sum', 'min', 'argmax', 'prefixSum', 'sort', 'compact', 'histogram'].map((op) => [
    op,
    [[MILLION]],
  ]),
  ['sum', [[16384, 256]], { axis: 'x' }],
  ['sum', [[256, 4096]], { axis: 'y' }],
  ['topK', [[MILLION]], { k: 10 }],
  ['segmentSum', [[MILLION], [MILLION]], { segments: 10 }],
  ['transpose', [[1024, 1024]]],
  ['matmul', [[MILLION], [MILLION]]],
  ['matmul', [[4096, 256], [4096]]],
  ['matmul', [[4096], [256, 4096]]],
  ['pool2d', [[128, 128, 64]], { kind: 'average', size: 128 }],
  ['sparseMatvec', [[MILLION], [MILLION], [2001], [1000]]],
];

t.test('ops', async (t) => {
  if (!canTest(t, 'opencl')) return;
  const gpu = new GPU({ mode: 'opencl', precision: 'single' });
  for (const [op, sizes, options = {}] of CALLS) {
    const record = (plan) => ops[op](plan, ...sizes.map((size) => plan.input(size)), options);
    const plan = new ops.Plan(gpu, record);
    const launches = plan.explain({ target: 'opencl' }).split('\n\n').slice(1);
    // The later launches of a reduction, and the middle one of a scan, have little left to do.
    const groups = launches.map((launch) => workgroupsIn(launch)[0]);
    t.ok(Math.max(...groups) >= UNITS / 2, `${op} has ${groups} workgroups`);
    plan.destroy();
  }
});
