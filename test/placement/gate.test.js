// The choice between js and an engine, on a simulated clock.
import t from 'tap';

import { GPU_COSTS } from '../../lib/engines/browser/costs.js';
import { NATIVE_COSTS } from '../../lib/engines/native/costs.js';
import { Gate } from '../../lib/placement/gate.js';

const OPEN_ENDED = { iterations: () => 2 ** 24 };
const IN_BROWSER = { costs: { ...GPU_COSTS, jsMs: 1e-6, coldJsMs: 1e-6 } };

/** Calls through a Gate as the API does. `times` gives each side's ms for a call, and may change. */
function simulate(options, times) {
  const { cost = () => 1, iterations = () => 0, parameters = [], costs = NATIVE_COSTS } = options;
  let now = 0;
  let credit = 0;
  let granted;
  const sizes = new Map();
  const clock = () => (costs.tickMs ? Math.floor(now) : now);
  const gate = new Gate({ cost, iterations, parameters }, costs, { ...options, now: clock });
  const call = (cells, { params = [], bindings = [null], isAsync = false } = {}) => {
    if (!sizes.has(cells)) sizes.set(cells, [cells, 1, 1]);
    const key = `${cells} ${params} ${bindings} ${isAsync}`;
    if (key === granted && credit-- > 0) {
      now += times.js;
      return 'js';
    }
    const side = gate.choose(sizes.get(cells), bindings, params, isAsync) ? 'js' : 'engine';
    gate.begin();
    if (side === 'engine' && times.refusal) {
      gate.refuse(times.refusal);
      return 'refused';
    }
    now += times[side] + (side === 'js' ? (times.asking ?? 0) : (times.compiling ?? 0));
    if (side === 'engine') times.compiling = 0;
    gate.end();
    [credit, granted] = [gate.credit, key];
    return side;
  };
  const repeat = (count, ...args) => Array.from({ length: count }, () => call(...args));
  return { gate, call, repeat };
}

const count = (sides, side) => sides.filter((one) => one === side).length;
const share = (sides, side) => count(sides, side) / sides.length;
const changes = (sides) => sides.filter((side, i) => i > 0 && side !== sides[i - 1]).length;

t.test('tiny calls stay on js without asking again', async (t) => {
  const { gate, call } = simulate({}, { js: 1, engine: 0 });
  t.equal(call(4), 'js');
  t.ok(gate.credit > 1e9);
  t.match(gate.reason(), /about 4 operations/);
});

t.test('heavy work never starts on js', async (t) => {
  const times = { js: 1000, engine: 1 };
  t.equal(simulate({}, times).call(2 ** 20), 'engine');
  t.equal(simulate(OPEN_ENDED, times).call(64), 'engine', 'nor what may be heavy');
  const { call } = simulate({ cost: (_, [iterations]) => iterations, parameters: [0] }, times);
  t.strictSame([call(4, { params: [1] }), call(4, { params: [1e7] })], ['js', 'engine']);
});

t.test('middling work goes native once it has paid for compiling', async (t) => {
  const sides = simulate({}, { js: 0.25, engine: 0.01 }).repeat(100, 100_000);
  t.equal(sides.indexOf('engine'), 4, 'the next call is expected to pay the rest');
  t.equal(changes(sides), 1);
});

t.test('resident data is not fetched for js', async (t) => {
  const bindings = [{ byteLength: 16 }];
  t.equal(simulate({}, { js: 0, engine: 1 }).call(4, { bindings }), 'engine');
});

t.test('timing overrules the estimate, either way', async (t) => {
  const slowJs = simulate({}, { js: 0.003, engine: 0.001, compiling: 5 }).repeat(100_000, 1000);
  t.ok(share(slowJs, 'engine') > 0.93);
  // Asking is slow here, and only calls on credit show how fast js is.
  const fastJs = simulate({}, { js: 0.0005, asking: 0.001, engine: 0.001 });
  t.ok(share(fastJs.repeat(100_000, 5000), 'js') > 0.94);
  t.match(fastJs.gate.reason(), /500 ns on js and 1 µs in machine code/);
});

t.test('the engine is not started for calls that it is sure to lose', async (t) => {
  t.equal(share(simulate({}, { js: 0.0002, engine: 0.001 }).repeat(100_000, 1000), 'js'), 1);
});

t.test('a close race does not flap', async (t) => {
  const sides = simulate({}, { js: 0.00105, engine: 0.001 }).repeat(500_000, 1000);
  t.ok(share(sides, 'js') > 0.98);
  t.equal(changes(sides), 6, 'three trials');
});

t.test('a trial of a far slower rival is cut short', async (t) => {
  const sides = simulate(OPEN_ENDED, { js: 1000, engine: 10 }).repeat(100_000, 64);
  t.ok(count(sides, 'js') > 0 && count(sides, 'js') < 4);
});

t.test('loops that data ends leave js again when they grow long', async (t) => {
  const times = { js: 0.0002, engine: 0.001 };
  const { repeat } = simulate(OPEN_ENDED, times);
  t.equal(repeat(10_000, 64).at(-1), 'js');
  Object.assign(times, { js: 20, engine: 1 });
  t.ok(share(repeat(1000, 64), 'js') < 0.07);
});

t.test('a few cells whose loops data ends', async (t) => {
  const short = simulate(OPEN_ENDED, { js: 0.0001, engine: 0.001 });
  t.equal(share(short.repeat(100_000, 4), 'js'), 1, 'stay on js while they are short');
  t.ok(short.gate.credit > 1000, 'and seldom ask');
  t.equal(short.call(4, { isAsync: true }), 'engine', 'but an async call takes no chance');
  const long = simulate(OPEN_ENDED, { js: 500, engine: 100 }).repeat(100, 4);
  t.equal(count(long, 'js'), 1, 'leave after one long call');
  const faster = simulate(OPEN_ENDED, { js: 100, engine: 500 }).repeat(100, 4);
  t.equal(count(faster, 'engine'), 2, 'and come back if the engine is slower');
});

t.test('a reproducible kernel stays where it first ran', async (t) => {
  const times = { js: 1, engine: 1 };
  const [small, large] = [4, 2 ** 20].map((first) => {
    const { call } = simulate({ reproducible: true }, times);
    return new Set([first, 4, 2 ** 20, 5000].map((cells) => call(cells)));
  });
  t.strictSame([...small, ...large], ['js', 'engine']);
});

t.test('what the addon refuses stays on js, with the reason', async (t) => {
  const { gate, repeat } = simulate({}, { js: 100, refusal: new Error('No AVX2') });
  t.equal(count(repeat(1000, 2 ** 20), 'refused'), 1);
  t.match(gate.reason(), /No AVX2/);
});

t.test('in a browser, times decide on a coarse clock, and trials are rare', async (t) => {
  const run = (js, engine) => {
    const options = { ...IN_BROWSER, cost: () => 2000 };
    return simulate(options, { js, engine, compiling: 30 }).repeat(2000, 1000);
  };
  const winning = run(2, 0.4);
  t.ok(winning.indexOf('engine') > 20, 'the GPU waits until js has spent its price');
  t.ok(share(winning, 'engine') > 0.95);
  t.ok(share(run(1, 5), 'engine') < 0.01, 'a slow GPU loses');
  t.equal(share(run(0.05, 0.4), 'engine'), 0, 'and none is opened if js proves quick');
  t.equal(count(run(500, 5), 'js'), 1, 'js gets no trial that would freeze the page');
});

t.test('in a browser, a long call on js keeps async ones off it', async (t) => {
  const { repeat } = simulate({ ...IN_BROWSER, ...OPEN_ENDED }, { js: 30, engine: 100 });
  t.equal(count(repeat(100, 4, { isAsync: true }), 'js'), 1);
});

t.test("a browser's GPU is asked again after a refusal, ever more rarely", async (t) => {
  const times = { js: 10, engine: 1, refusal: new Error('The context was lost') };
  const { repeat } = simulate({ ...IN_BROWSER, cost: () => 1e4 }, times);
  const refusals = count(repeat(1000, 1000), 'refused');
  t.ok(refusals > 2 && refusals < 12);
  times.refusal = null;
  t.equal(repeat(3000, 1000).at(-1), 'engine');
});

t.test('work that a browser keeps on js for its doubles is reviewed', async (t) => {
  const reviews = [];
  const advice = { count: () => true, review: (...times) => reviews.push(times) };
  const refusal = Object.assign(new Error('It needs doubles'), { lacksDoubles: true });
  const options = { ...IN_BROWSER, cost: () => 1e5, advice };
  t.equal(count(simulate(options, { js: 50, refusal }).repeat(100, 1000), 'refused'), 1);
  const [ms, singleMs] = reviews.at(-1);
  t.ok(Math.round(ms) === 50 && singleMs < 5);
});
