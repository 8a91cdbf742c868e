// On a GPU, arrays stay there for as long as only launches look into them.
import { inEveryMode } from '../api/support.js';
import { effectsOf, ramp } from './support.js';

const N = 1000;
const BYTES = 4 * N;
const ints = (length = N) => ramp(Int32Array, length);

function diffuse(now, next, steps) {
  for (let step = 0; step < steps; step++) {
    for (let i = 1; i < now.length - 1; i++) next[i] = (now[i - 1] + now[i + 1] + step) >> 1;
    [now, next] = [next, now];
  }
  return now[5];
}

function twoArrays(a, b, steps) {
  for (let step = 0; step < steps; step++) {
    for (let i = 0; i < a.length; i++) a[i] += step;
    for (let i = 0; i < b.length; i++) b[i] ^= i;
  }
}

/** Each has a function, its arguments, and the most arrays' worth of bytes that may be copied. */
const CASES = {
  'steps in time': [diffuse, () => [ints(), ints(), 20], 4],
  'nests in sequence': [
    (a, b) => {
      let most = 0;
      for (let i = 0; i < a.length; i++) b[i] = a[i] + 1;
      for (let i = 0; i < a.length; i++) most = Math.max(most, b[i]);
      const half = Math.floor(most / 2);
      for (let i = 0; i < a.length; i++) b[i] -= half;
    },
    () => [ints(), ints()],
    3.5,
  ],
  'scalar code that reads and writes elements': [
    (a) => {
      for (let step = 0; step < 3; step++) {
        for (let i = 0; i < a.length; i++) a[i] += 2;
        a[0] = a[7];
      }
    },
    () => [ints()],
  ],
  'a serial loop in between': [
    (a) => {
      for (let i = 0; i < a.length; i++) a[i] &= 3;
      for (let i = 1; i < a.length; i++) a[i] += a[i - 1];
      for (let i = 0; i < a.length; i++) a[i]++;
    },
    () => [ints()],
  ],
  'views that overlap': [twoArrays, (all = ints()) => [all, all.subarray(10), 3]],
  'a getter that looks at the array': [
    twoArrays,
    (a = ints()) => [a, ints(), Object.create({ valueOf: () => (a[0] > -3 ? 0 : 9) })],
  ],
  'an exception in a later step': [
    (a) => {
      for (let step = 0; step < 9; step++) {
        for (let i = 0; i < a.length; i++) if (++a[i] > 20) throw new RangeError('too large');
      }
    },
    () => [ints()],
  ],
};

inEveryMode(
  'arrays stay on the device',
  async (t, gpu, mode) => {
    for (const [name, [fn, makeArguments, most]] of Object.entries(CASES)) {
      const compiled = gpu.compile(fn, { precision: 'single' });
      const [ours, theirs] = [compiled, fn].map((one) => {
        const { args, ...outcome } = effectsOf(one, makeArguments());
        return [outcome, args.filter(ArrayBuffer.isView)];
      });
      t.strictSame(ours, theirs, name);
      t.equal(compiled.lastRun.backend, mode);
      const copies = compiled.lastRun.bytesCopied / BYTES;
      if (most) t.ok(copies > 1 && copies <= most, `${copies} copies`);
      t.equal(gpu.memory().live, 0);
    }
  },
  ['opencl', 'gl'],
);
