// What a variable holds: values that may be absent, arrays that may be shared, and booleans.

import { range } from '../reference.js';

const values = Float32Array.of(0, 3, -1, 2, 2, 0.5, 7, 1);
const on = (name, kernel, rest) => ({
  name,
  kernel,
  output: [8],
  args: kernel.length ? [values] : [],
  ...rest,
});

export default [
  on('a number that may be absent', function (a) {
    const { x } = this.thread;
    let [least, previous, runs, large] = [null, undefined, 0, undefined];
    for (let i = 1; i <= x; i++) if (least === null || a[i] < least) least = a[i];
    for (let i = 0; i <= x; i++) {
      if (a[i] !== previous) runs++;
      previous = a[i];
    }
    if (a[x] > 1) large = 0;
    const orSeven = (value = 7) => value;
    return [least ?? 9, runs, (large ??= 5), orSeven(x & 1 ? 0 : undefined)];
  }),
  on('absent is not equal to 0, in a kernel that never names it', function (a) {
    let found;
    if (a[this.thread.x] > 1) found = 0;
    return found === 0 ? 1 : 2;
  }),
  on('an object or an array that may be absent', function (a) {
    const hitAt = (t) => (t > 1 ? { t, normal: [t, 1] } : null);
    const hit = hitAt(a[this.thread.x]);
    let last = null;
    for (let i = 0; i < this.thread.x; i++) if (a[i] > 2) last = [i, 1];
    return [hit ? hit.t : -1, hit?.normal[1] ?? -1, (last && last[0]) || -1];
  }),
  on('a loop reads an array before it gives it a value', function (a) {
    let [best, previous, total] = [null, null, 0];
    for (let i = 0; i < this.thread.x; i++) {
      for (let j = 0; j < 2; j++) {
        if (!best || a[i] + j > best.score) best = { score: a[i] + j, at: [i, j] };
      }
      if (previous) total += previous[0];
      previous = a[i] > 2 ? null : [i, 2];
    }
    return [best ? best.at[0] * 2 + best.at[1] : -1, total];
  }),
  on('a value that a loop takes away', function (a) {
    let [pending, total] = [4, 0];
    for (let i = 0; i < this.thread.x; i++) {
      total += pending ?? 100;
      pending = a[i] > 1 ? null : i;
    }
    return total;
  }),
  on('a member that gets its first value in a loop', function () {
    let state = { value: undefined };
    for (let i = 0; i <= this.thread.x; i++) state = { value: i + 1 };
    return state.value;
  }),
  on(
    'a long array of numbers cannot tell null from 0',
    function () {
      const memo = new Array(40).fill(null);
      return memo[this.thread.x] === null ? 1 : 2;
    },
    { throws: ['ERR_KERNEL_TYPE', /cannot hold null[^]*-1/] },
  ),
  on('a write is seen by an operand that is waiting', function () {
    const { x } = this.thread;
    const first = (pair) => pair[0];
    let p = [1, 2];
    let q = [1, 2];
    const passed = first(p, (x > 2 && (p = [3, 4]), (p[0] = 9)));
    return [passed, q[(x > 3 && (q = [3, 4]), (q[0] = 9), 0)]];
  }),
  on('a write is seen by a closure, and through what a call returned', function () {
    const { x } = this.thread;
    const keep = (kept) => () => kept;
    let p = [1, 2];
    const get = keep(p);
    if (x > 2) p = [3, 4];
    p[0] = 9;
    const q = [1, 2];
    (() => (x & 1 ? q : [5, 6]))()[0] = 8;
    return [get()[0], q[0]];
  }),
  on('a long literal is still the array that it was written as', function () {
    const { x } = this.thread;
    const bytes = Uint8Array.of(1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    const copy = bytes.slice();
    copy[0] = 300;
    const born = [false, false, false, true, false, false, true, false, false];
    const short = [1, 2, 3, 4, 5];
    short[x % 5] = 0;
    const [, , , , , beyond = 4] = short;
    return [bytes[x] + copy[0], born[x] === true ? 1 : 2, beyond];
  }),
  on(
    'a table keeps whole numbers beyond 2^31',
    `function () {
      const unsigned = [${range(20, (i) => 2 ** 32 - 1 - i * 200_000_003)}];
      const mixed = [${range(20, (i) => 2 ** 32 - 1 - i * 300_000_007)}];
      const wide = [${range(20, (i) => 2 ** 40 + i * 300_000_007)}];
      const i = this.thread.x * 2 + 3;
      return [unsigned[i] & 0xffff, unsigned[i] % 1000, mixed[i] % 1000, wide[i] & 0xffff];
    }`,
    { args: [] },
  ),
  on(
    'booleans',
    function (alive) {
      const isAlive = alive[this.thread.x] === true;
      const isLate = this.thread.x > 3;
      return [
        isAlive + isLate * 2,
        +Number.isInteger(isLate),
        +Number.isFinite(isLate),
        +isFinite(isLate),
      ];
    },
    { args: [[true, false, true, true, false, false, true, false]] },
  ),
  on('a function that takes a function may be called within itself', function () {
    function sum(count, term) {
      let total = 0;
      for (let i = 0; i < count; i++) total += term(i);
      return total;
    }
    return sum(this.thread.x, (i) => sum(3, (j) => i * j));
  }),
  on('an arrow has the arguments of the function around it', function () {
    function outer() {
      return (() => arguments[0])(7);
    }
    return outer(this.thread.x);
  }),
  on(
    'a remainder by a divisor beyond 32 bits',
    function (k) {
      const a = k[this.thread.x] * 100003;
      const m = k[1] * k[2] + 1;
      return [a % 8589934597, (a % m) % 1024];
    },
    {
      args: [Int32Array.of(5, 77777, -123457, 2 ** 31 - 1, -(2 ** 31), 1e9 + 7, 85897, 0)],
      settings: { outputType: 'int32' },
    },
  ),
];
