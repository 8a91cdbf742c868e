// The one warning that `precision: 'single'` would open a much faster GPU.
import t from 'tap';

import { SingleAdvice } from '../../lib/placement/advice.js';

function callOften(calls, ms, singleMs) {
  const advice = new SingleAdvice('orbit');
  for (let i = 0; i < calls; i++) if (advice.count()) advice.review(ms, singleMs);
}

t.test('it takes a fourfold gain, on calls that add up to a second', async (t) => {
  const warnings = t.capture(console, 'warn', () => {}).args;
  callOften(10_000, 10, 0);
  callOften(10_000, 10, 3);
  callOften(90, 10, 1);
  t.strictSame(warnings(), []);
  callOften(120, 10, 2);
  callOften(120, 10, 1);
  const told = warnings();
  t.equal(told.length, 1);
  t.match(told[0][0], /orbit computes in doubles.*precision: 'single'.* 5.* as fast/);
});
