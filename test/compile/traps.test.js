// What must not be launched as it stands, and must still do what the function itself does.
import t from 'tap';

import { agrees, pinned, ramp } from './support.js';

const floats = (length = 100) => ramp(Float64Array, length);

function scale(from, to) {
  for (let i = 0; i < from.length; i++) to[i] = 2 * from[i];
}

function gather(values, places) {
  for (let i = 0; i < places.length; i++) places[i] += values[places[i]];
}

function weigh(values, settings) {
  for (let i = 0; i < values.length; i++) values[i] *= settings.weight;
}

const CASES = {
  'a recurrence': [
    (a) => {
      for (let i = 1; i < a.length; i++) a[i] += a[i - 1];
    },
    () => [floats()],
    /may use the same element of a/,
  ],
  'arrays that overlap': [
    scale,
    () => ((whole) => [whole.subarray(0, -1), whole.subarray(1)])(floats()),
    /from and to overlap/,
  ],
  'views of one buffer as two types': [
    scale,
    () => ((whole) => [new Uint8Array(whole.buffer, 0, 100), whole])(floats()),
    /overlap/,
  ],
  'a read past the end': [
    gather,
    () => [floats(), ramp(Float64Array, 100, (i) => i + 1)],
    /parallel/,
  ],
  'a fractional index': [
    gather,
    () => [floats(), ramp(Float64Array, 100, (i) => i / 2)],
    /parallel/,
  ],
  'a plain array that grows': [scale, () => [floats(), [0]], /an index of to/],
  'a hole': [scale, () => [Object.assign(new Array(9), [1, 2]), floats()], /not the same kind/],
  'a string among numbers': [scale, () => [[1, '2', 3], floats()], /not the same kind/],
  'a frozen array': [scale, () => [floats(3), Object.freeze([1, 2, 3])], /cannot simply be set/],
  'one row twice': [
    (rows) => rows.forEach((row) => row[0]++),
    () => [Array(20).fill([1, 2])],
    /reached in two ways/,
  ],
  'an exception halfway': [
    function (a) {
      for (let i = 0; i < a.length; i++) {
        if (i === 50) throw new RangeError(`at ${i}`);
        a[i]++;
      }
    },
    () => [floats()],
    /it threw/,
  ],
  'a triangle that is mirrored one place off': [
    function (out, n) {
      for (let i = 0; i < n; i++)
        for (let j = i; j < n; j++) out[i * n + j] = out[j * n + i + 1] = i;
    },
    () => [floats(), 30],
    /`for i`: serial/,
  ],
  'a push that only some iterations make': [
    function (values, list) {
      for (const value of values) if (value > 0) list.push(value);
    },
    () => [floats(), []],
    /serial/,
  ],
  'a slice that outlasts a write': [
    function (a) {
      for (let i = 0; i < 50; i++) {
        const before = a.slice(2 * i, 2 * i + 2);
        a[2 * i] = 0;
        a[2 * i + 1] = before[0];
      }
    },
    () => [floats()],
    /which it also writes/,
  ],
  'an early exit': [
    function (a) {
      for (let i = 0; i < a.length; i++) if (a[i]++ > 15) break;
    },
    () => [floats()],
    /end early/,
  ],
  'a sum that is looked at': [
    function (a) {
      let sum = 0;
      for (let i = 0; i < a.length; i++) a[i] = sum += a[i];
    },
    () => [floats()],
    /needs the sum/,
  ],
  'a sum that is rounded at each step': [
    function (a, total) {
      for (const value of a) total[0] += value / 3;
    },
    () => [floats(), new Float32Array(1)],
    /same element of total/,
  ],
  'a variable that is used before it is declared': [
    // eslint-disable-next-line no-unused-vars
    function (a, step) {
      for (let i = 0; i < a.length; i++) {
        a[i] += step;
        const step = 1;
      }
    },
    () => [floats(), 2],
    /step is used before/,
  ],
  'a method of its own': [
    (a) => a.map((value) => value + 1),
    () => [Object.defineProperty(floats(), 'map', { value: () => 'mine' })],
    /usual method map/,
  ],
};

for (const [name, [fn, makeArguments, words]] of Object.entries(CASES)) {
  t.test(name, async (t) => void agrees(t, fn, makeArguments, words));
}

t.test('getters and traps run just as often', async (t) => {
  const makers = [
    (count) => [floats(), Object.defineProperty({}, 'weight', { get: count })],
    (count) => [floats(), new Proxy({}, { get: count, getOwnPropertyDescriptor: count })],
    (count) => [Object.defineProperty([1, 2, 3], 1, { get: count, set: count }), { weight: 2 }],
    (count) => [
      Object.defineProperty(floats(), 'length', { get: () => 5 + 0 * count() }),
      { weight: 2 },
    ],
    (count) => [floats(), { weight: { valueOf: count } }],
  ];
  for (const make of makers) {
    const counts = [weigh, pinned.compile(weigh)].map((fn) => {
      let calls = 0;
      fn(...make(() => ++calls));
      return calls;
    });
    t.equal(counts[1], counts[0]);
  }
});

t.test('outside variables', async (t) => {
  let gain = 2;
  let calls = 0;
  const amplify = pinned.compile((a, between) => {
    between?.();
    return a.map((value) => value * gain)[0];
  });
  t.equal(amplify(Float32Array.of(1)), 2);
  gain = 3;
  t.equal(amplify(Float32Array.of(1)), 3, 'are read at each call');
  t.equal(amplify.lastRun.backend, 'simd');
  t.equal(
    amplify(Float32Array.of(1), () => gain++),
    4,
    'may change during one',
  );

  const next = () => ++calls;
  t.strictSame(pinned.compile((a) => a.map(() => next()))([0, 0]), [1, 2]);
  pinned.compile((a) => a.forEach(() => calls++))([0, 0]);
  t.equal(calls, 4, 'may be assigned');

  const read = pinned.compile((a) => [a.map((value) => value + 1), () => gain])(floats())[1];
  gain = 9;
  t.equal(read(), 9, 'may be read later');
});

t.test('an outside variable that is changed from afar, during the call', async (t) => {
  let gain, hook;
  const raise = () => gain++;
  class Idle {
    run() {}
  }
  class Raiser {
    run() {
      gain++;
    }
  }
  const crowd = [...ramp(Array, 99, () => new Idle()), new Raiser()];
  const [list, table] = [[() => {}, raise], new Map([['raise', raise]])];
  const callHook = () => hook();
  globalThis.raiseGain = raise;
  t.teardown(() => delete globalThis.raiseGain);
  const WAYS = [
    (a) => (list[1](), a.map((value) => value * gain)),
    (a) => (table.get('raise')(), a.map((value) => value * gain)),
    (a) => (crowd[99].run(), a.map((value) => value * gain)),
    (a) => (globalThis.raiseGain(), a.map((value) => value * gain)),
    (a) => (callHook(), a.map((value) => value * gain)),
  ];
  for (const fn of WAYS) {
    const compiled = pinned.compile(fn);
    [gain, hook] = [1, () => {}];
    compiled(Float32Array.of(1));
    [gain, hook] = [1, raise];
    t.equal(compiled(Float32Array.of(1))[0], 2, String(fn));
  }
});

t.test("a Math that is not the language's own", async (t) => {
  const Math = { abs: (value) => value + 1 };
  agrees(
    t,
    (a) => a.map((value) => Math.abs(value)),
    () => [floats()],
    /parallel/,
  );
});

t.test('sloppy code stays sloppy', async (t) => {
  const body = '{ for (let i = 0; i < a.length; i++) a[i]++; frozen.done = 1; }';
  for (const source of [`function (a, frozen) ${body}`, `(a, frozen) => ${body}`]) {
    agrees(
      t,
      new Function(`return ${source}`)(),
      () => [floats(), Object.freeze({ done: 0 })],
      /for i/,
    );
  }
});
