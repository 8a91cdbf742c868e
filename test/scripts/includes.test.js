import t from 'tap';

import { strayIncludes } from '../../scripts/check-includes.js';

const including = (...headers) => headers.map((header) => `#include ${header}\n`).join('');

t.test('the compiler and the placer may not reach the system or a device', async (t) => {
  const text = including('<math.h>', '<pthread.h>', '"base/os.h"', '"compiler/ir/ir.h"');
  t.same(strayIncludes('compiler/passes/a.c', text), ['<pthread.h>', 'base/os.h']);
  t.same(strayIncludes('placement/a.c', including('"runtime/env.h"')), ['runtime/env.h']);
});

t.test('only one folder knows the system', async (t) => {
  t.same(strayIncludes('runtime/a.c', including('<unistd.h>', '"base/os.h"')), ['<unistd.h>']);
  t.same(strayIncludes('base/posix/a.c', including('<unistd.h>')), []);
});

t.test('a new folder needs a rule', async (t) => {
  t.same(strayIncludes('other/a.c', including('<math.h>')), ['<math.h>']);
});
