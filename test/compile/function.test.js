// What `compile` gives: its settings, its members, and where its calls go.
import t from 'tap';

import { platform } from '../../lib/core/platform.js';
import { GPU, compile } from '../../lib/index.js';
import { inEveryMode } from '../api/support.js';
import { pinned, ramp } from './support.js';

const FACTOR = 3;
const triple = (values) => values.map((value) => value * FACTOR);

function prefix(a) {
  for (let i = 1; i < a.length; i++) {
    a[i] += a[i - 1];
  }
}

t.test('it stands in for the function', async (t) => {
  function Squares(count, _unused) {
    this.values = new Int32Array(count);
    for (let i = 0; i < count; i++) this.values[i] = i * i;
    return this;
  }
  const Compiled = pinned.compile(Squares);
  t.strictSame([Compiled.name, Compiled.length, Compiled.lastRun], ['Squares', 2, null]);
  t.equal(Compiled.call({}, 9).values[8], 64);
  t.equal(Compiled.lastRun.backend, 'simd');
  t.ok(new Compiled(2) instanceof Squares);
  t.equal(compile(Math.max)(1, 2), 2);
  t.equal(await compile(async (a) => a + 1)(1), 2);
});

t.test('bad arguments and settings', async (t) => {
  t.throws(() => compile('() => 1'), { code: 'ERR_ARGUMENT' });
  for (const settings of [{ scope: 1 }, { strict: 'yes' }, { precision: 'half' }, { scpoe: {} }]) {
    t.throws(() => compile(triple, settings), { code: 'ERR_SETTING' });
  }
});

t.test('small calls stay in JavaScript, and large ones do not', async (t) => {
  const compiled = compile(triple);
  compiled(new Float32Array(8));
  t.match(compiled.lastRun, { backend: 'js', reason: /too little work/ });
  t.match(compiled.explain(), /Line 1 +`map`: parallel/);
  t.equal(compiled(new Float32Array(1 << 20).fill(2))[5], 6);
  t.equal(compiled.lastRun.backend, 'simd');
});

t.test('a small loop that is reached many times is not launched each time', async (t) => {
  const gpu = new GPU();
  const multiply = gpu.compile((a, b) =>
    a.map((row) => b[0].map((_, j) => row.reduce((sum, value, k) => sum + value * b[k][j], 0))),
  );
  const square = ramp(Array, 100, () => ramp(Array, 100));
  const { events } = gpu.profile(() => ramp(Array, 8, () => multiply(square, square)));
  t.ok(events.length < 100, `${events.length} launches and compilations`);
});

t.test('a trial of the function itself does not change what is explained', async (t) => {
  const { now } = performance;
  t.teardown(() => (performance.now = now));
  let clock = 0;
  performance.now = () => clock;
  const negate = (values, tick) => (tick(), values.map((value) => -value));
  const compiled = compile(negate);
  const values = new Float32Array(1 << 20);
  // By this clock the copy, which is made by eval, is ten times as fast.
  const tick = () => (clock += /eval/.test(new Error().stack.split('\n')[2]) ? 5 : 50);
  for (let call = 0; call < 9 && compiled.lastRun?.backend !== 'js'; call++) compiled(values, tick);
  t.match(compiled.lastRun.reason, /trial/);
  t.match(compiled.explain(), /ran on simd/);
});

t.test('strict', async (t) => {
  const values = Float32Array.of(1, 2, 3);
  t.throws(() => compile(prefix, { strict: true })(values), {
    code: 'ERR_UNSUPPORTED',
    message: /loop on line 2 .* same element of a/,
  });
  t.equal(values[1], 2, 'the loop has not run');
  t.throws(() => compile((a) => a + 1, { strict: true })(1), { message: /no loop/ });
  t.equal(compile(triple, { strict: true })(values)[1], 6);
});

t.test('with no inspector, scope gives the outside names', async (t) => {
  const { readClosure } = platform;
  t.teardown(() => Object.assign(platform, { readClosure }));
  platform.readClosure = undefined;
  const bare = pinned.compile(triple);
  t.equal(bare(Float32Array.of(2))[0], 6);
  t.match(bare.explain().replace(/\s+/g, ' '), 'add { scope: { FACTOR } }');
  const scope = { FACTOR };
  const given = pinned.compile(triple, { scope });
  t.equal(given(Float32Array.of(2))[0], 6);
  scope.FACTOR = 4;
  t.equal(given(Float32Array.of(2))[0], 8);
  t.equal(given.lastRun.backend, 'simd');
});

t.test('exec', async (t) => {
  const bump = pinned.compile((a) => {
    for (let i = 0; i < a.length; i++) a[i]++;
    return a[0];
  });
  const values = new Int32Array(1000);
  const calls = [bump.exec(values), bump.exec(values)];
  t.equal(values[0], 0, 'it does not wait for its loop');
  t.strictSame(await Promise.all(calls), [1, 2]);
  await t.rejects(bump.exec(null), TypeError);
});

t.test('reproducible keeps a sum in order', async (t) => {
  const total = (a) => a.reduce((sum, value) => sum + value, 0);
  const values = ramp(Float64Array, 5000, (i) => 1 / (i + 1));
  t.equal(pinned.compile(total, { reproducible: true })(values), total(values));
});

t.test('it outlives its GPU', async (t) => {
  const gpu = new GPU({ mode: 'simd' });
  const compiled = gpu.compile(triple);
  compiled(new Float32Array(9));
  gpu[Symbol.dispose]();
  t.equal(compiled(Float32Array.of(2))[0], 6);
});

inEveryMode('in single', async (t, gpu, mode) => {
  function step(values, places) {
    let most = 0;
    for (let i = 0; i < values.length; i++)
      most = Math.max(most, (values[i] += places[values[i] & 7] / 2));
    return most;
  }
  const compiled = gpu.compile(step, { precision: 'single' });
  const [ours, theirs] = [compiled, step].map((fn) => {
    const values = ramp(Float32Array, 3000);
    return [fn(values, ramp(Int32Array, 8)), values];
  });
  t.strictSame(ours, theirs);
  if (mode !== 'gpu') t.equal(compiled.lastRun.backend, mode);
});
