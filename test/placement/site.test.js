// The choice between js and the engine, on a simulated clock.
import t from 'tap';

import { Site } from '../../lib/placement/site.js';

/** Calls through a Site as the API does. `times` gives each side's ms for a call, and may change. */
function simulate({ cost = () => 1, iterations = () => 0, fixed = true, ...options }, times) {
  let now = 0;
  let credit = 0;
  let granted;
  const sizes = new Map();
  const site = new Site({ cost, iterations, fixed }, { ...options, now: () => now });
  const call = (cells, params = [], bindings = [null]) => {
    if (!sizes.has(cells)) sizes.set(cells, [cells, 1, 1]);
    const key = `${cells} ${params} ${bindings}`;
    if (key === granted && credit-- > 0) {
      now += times.js;
      return 'js';
    }
    const side = site.begin(sizes.get(cells), bindings, params) ? 'js' : 'native';
    now += times[side] + (side === 'js' ? (times.asking ?? 0) : 0);
    site.end();
    [credit, granted] = [site.credit, key];
    return side;
  };
  const repeat = (count, ...args) => Array.from({ length: count }, () => call(...args));
  return { site, call, repeat };
}

const share = (sides, side) => sides.filter((one) => one === side).length / sides.length;
const changes = (sides) => sides.filter((side, i) => i > 0 && side !== sides[i - 1]).length;

t.test('tiny calls stay on js without asking again', async (t) => {
  const { site, call } = simulate({}, { js: 1, native: 0 });
  t.equal(call(4), 'js');
  t.ok(site.credit > 1e9);
  t.match(site.reason(), /about 4 operations/);
});

t.test('heavy work never starts on js', async (t) => {
  const times = { js: 1000, native: 1 };
  t.equal(simulate({}, times).call(2 ** 20), 'native');
  t.equal(
    simulate({ iterations: () => 2 ** 24 }, times).call(64),
    'native',
    'nor what may be heavy',
  );
  const bounded = simulate({ cost: (_, [iterations]) => iterations, fixed: false }, times);
  t.strictSame([bounded.call(4, [1]), bounded.call(4, [1e7])], ['js', 'native']);
});

t.test('middling work goes native once it has paid for compiling', async (t) => {
  const sides = simulate({}, { js: 0.25, native: 0.01 }).repeat(100, 100_000);
  t.equal(sides.indexOf('native'), 4, 'the next call is expected to pay the rest');
  t.equal(changes(sides), 1);
});

t.test('resident data is not fetched for js', async (t) => {
  t.equal(simulate({}, { js: 0, native: 1 }).call(4, [], [{ byteLength: 16 }]), 'native');
});

t.test('timing overrules the estimate, either way', async (t) => {
  const slowJs = simulate({}, { js: 0.003, native: 0.001 }).repeat(100_000, 1000);
  t.ok(share(slowJs, 'native') > 0.94);
  // Asking is slow here, and only calls on credit show how fast js is.
  const fastJs = simulate({}, { js: 0.0005, asking: 0.001, native: 0.001 });
  t.ok(share(fastJs.repeat(100_000, 5000), 'js') > 0.94);
  t.match(fastJs.site.reason(), /500 ns on js, against 1 µs/);
});

t.test('a close race does not flap', async (t) => {
  const sides = simulate({}, { js: 0.00105, native: 0.001 }).repeat(500_000, 1000);
  t.ok(share(sides, 'js') > 0.98);
  t.equal(changes(sides), 6, 'three trials');
});

t.test('a trial of a far slower rival is cut short', async (t) => {
  const sides = simulate({ iterations: () => 2 ** 24 }, { js: 1000, native: 10 }).repeat(
    10_000,
    64,
  );
  t.ok(share(sides, 'js') > 0 && share(sides, 'js') < 0.001);
});

t.test('loops that data ends leave js again when they grow long', async (t) => {
  const times = { js: 0.0002, native: 0.001 };
  const { repeat } = simulate({ iterations: () => 2 ** 24 }, times);
  t.equal(repeat(10_000, 64).at(-1), 'js');
  Object.assign(times, { js: 20, native: 1 });
  t.ok(share(repeat(1000, 64), 'js') < 0.07);
});

t.test('a reproducible kernel stays where it first ran', async (t) => {
  const times = { js: 1, native: 1 };
  const [small, large] = [4, 2 ** 20].map((first) => {
    const { call } = simulate({ reproducible: true }, times);
    return new Set([first, 4, 2 ** 20, 5000].map((cells) => call(cells)));
  });
  t.strictSame([...small, ...large], ['js', 'native']);
});

t.test('what the engine refuses stays on js, with the reason', async (t) => {
  const { site, call } = simulate({}, { js: 1, native: 1 });
  site.stayOnJs(new Error('No AVX2'));
  t.equal(call(2 ** 20), 'js');
  t.match(site.reason(), /No AVX2/);
});
