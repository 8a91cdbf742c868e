import t from 'tap';

import { jsKernel } from '../../lib/engines/js/index.js';
import { GROWING } from './large.js';
import { build, errorOf } from './support.js';

t.setTimeout(300_000);

for (const [name, { source, sizes, limit }] of Object.entries(GROWING)) {
  t.test(name, async (t) => {
    const [allowed, refused] = sizes.map(source);
    t.ok(build(allowed).program.code.length > 0, `${sizes[0]} compile`);

    const compiled = build(allowed, {}, 'js');
    const a = Float32Array.from({ length: 5000 }, (_, i) => (i % 3) * 0.25);
    const out = new Float32Array(1);
    jsKernel(compiled)(
      1,
      1,
      1,
      ...compiled.buffers.map(({ from, data = a }) => (from === 'output' ? out : data)),
      a.length,
    );
    const plain = new Function(`return ${allowed}`)().call({ thread: { x: 0 } }, a);
    if (!name.startsWith('local')) t.equal(out[0], Math.fround(plain), 'and run');

    t.match(
      errorOf(() => build(refused)),
      { code: 'ERR_LIMIT', message: limit },
      `${sizes[1]} do not`,
    );
  });
}
