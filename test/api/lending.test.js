// The browser's engine lends its buffers to js. That part of it runs without a browser.
import t from 'tap';

import { GPU } from '../../lib/browser.js';

t.test('a warm kernel on js reads a large constant that the engine holds', async (t) => {
  const table = Float32Array.from({ length: 10000 }, (_, i) => i);
  const kernel = new GPU().createKernel('function (i) { return this.constants.table[i]; }', {
    output: [1],
    constants: { table },
  });
  t.strictSame(
    table.slice(0, 20).map((i) => kernel(i + 1)[0]),
    table.slice(1, 21),
  );
});
