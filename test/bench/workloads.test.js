import t from 'tap';

import { isCorrect } from '../../bench/lib/reference.js';
import { timeKernel } from '../../bench/lib/time-kernel.js';
import { selectWorkloads, workloads } from '../../bench/workloads/index.js';

t.test('each plain loop computes what its kernel does', async (t) => {
  for (const workload of workloads.filter(({ set }) => set !== 'large')) {
    const values = workload.data();
    const result = workload.plain(...values);
    t.ok(isCorrect(workload, values, result), workload.name);
    const shifted = result.map((_, i) => result[(i + 1) % result.length]);
    t.notOk(isCorrect(workload, values, shifted, result), `${workload.name}, shifted by one cell`);
  }
});

t.test('every way of passing data serves a grid, a volume and a scatter', async (t) => {
  for (const workload of selectWorkloads(['stencil-heat', 'stencil-3d', 'sums-histogram'])) {
    const values = workload.data();
    const expected = workload.plain(...values);
    for (const transfer of ['fresh', 'into', 'alloc', 'resident']) {
      const { correct } = await timeKernel(workload, values, expected, { transfer, budgetMs: 1 });
      t.ok(correct, `${workload.name}, ${transfer}`);
    }
  }
});

t.test('filters', async (t) => {
  const names = (...filters) => selectWorkloads(filters).map(({ name }) => name);
  t.strictSame(names('matvec'), ['matvec'], 'a whole name is not also a part');
  t.strictSame(names('subtract-1', 'subtract-1k'), ['subtract-1k', 'subtract-1m']);
  t.strictSame(names('mandelbrot'), ['mandelbrot-1024'], 'large ones run only when named');
  t.equal(names('large').length, 4);
  t.throws(() => names('matmull'), /No workload matches "matmull"/);
});
