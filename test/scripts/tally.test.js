import t from 'tap';

import { Tally } from '../../scripts/lib/tally.js';

function tallyOf(status, output) {
  const tally = new Tally();
  tally.addRun({ status, output });
  return [tally.passed, tally.failed, tally.skipped];
}

t.strictSame(tallyOf(0, '3 passed, 0 failed\nir: 4 passed, 0 failed, 2 skipped\n'), [7, 0, 2], 'C');
t.strictSame(tallyOf(1, '# { total: 9, pass: 5, fail: 3, skip: 1 }\n'), [5, 3, 1], 'tap');
t.strictSame(tallyOf(2, '3 passed, 0 failed\n'), [3, 1, 0], 'a crash after the count is a failure');
t.strictSame(tallyOf(0, ''), [0, 1, 0], 'and so is running nothing');
