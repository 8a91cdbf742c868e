import t from 'tap';

import { breakeven } from './breakeven.js';

const cwd = t.testdir({
  'root.js': 'function root(a, b) { return Math.log(a[b[this.thread.x]]) + 1; }',
});
const explain = (words, env) => breakeven(['explain', ...words], { cwd, env });

t.test('it explains a file without running it', async (t) => {
  const { stdout, status } = explain(['root.js', '--size', '5000']);
  t.equal(status, 0);
  t.match(
    stdout,
    /^root: 5,000 threads\n {2}Arithmetic {2}Double.*Reads of\s+`a`\s+are\s+gathers/s,
  );
  t.match(
    explain(['root.js', '--precision', 'single', '--target', 'glsl', '--code']).stdout,
    'main()',
  );
  t.match(explain(['root.js', '--ir', 'simplify']).stdout, /^# after simplify\n/);
});

t.test('it refuses what it cannot explain', async (t) => {
  t.match(explain([]), { status: 1, stderr: /Give one kernel file/ });
  t.match(explain(['root.js', '--target', 'z80']), { status: 1, stderr: /target must be one of/ });
});

t.test('without the addon it explains js, and says what is missing', async (t) => {
  const env = { BREAKEVEN_ADDON: 'nowhere.node' };
  t.match(explain(['root.js'], env), { status: 0, stdout: /WebAssembly computes/ });
  t.match(explain(['root.js', '--target', 'js', '--code'], env), {
    status: 0,
    stdout: /Math\.log/,
  });
  const stderr = /without the addon/;
  t.match(explain(['root.js', '--target', 'neon'], env), { status: 1, stderr });
});
