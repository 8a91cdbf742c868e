import fs from 'node:fs';

import t from 'tap';

t.test('the runner leaves source text as it is, since kernels are compiled from it', async (t) => {
  // prettier-ignore
  const kernel = function(a){ return   a };
  t.ok(fs.readFileSync(new URL(import.meta.url), 'utf8').includes(String(kernel)));
});
