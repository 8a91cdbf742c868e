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
  on('an array that was chosen sees a write made while its index is computed', function () {
    const { x } = this.thread;
    const row = [x, 1, 0, 3];
    return ((x & 2 ? row : null) ?? row)[((row[x & 1] = 9), x & 1)];
  }),
  on('a loop gives an absent variable an array that is shared', function () {
    const { x } = this.thread;
    const pair = [x, x];
    let held = null;
    for (let i = 0; i < x % 4; i++) held ??= pair;
    pair[0] = x + 1;
    return held === null ? 98 : held[0];
  }),
  on('an inner loop gives an absent variable an array', function () {
    const { x } = this.thread;
    let held = null;
    for (let i = 0; i < x % 4; i++) {
      for (let j = 0; j < x % 4; j++) {
        held ??= [x, 1, 0];
        if ((held?.[0] ?? x) & 1) break;
      }
    }
    return held === null ? 98 : held[0];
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
  on('a long array tells null from 0, and from a hole', function () {
    const { x } = this.thread;
    const [memo, sparse] = [new Array(40).fill(null), new Array(40)];
    memo[x & 6] = 0;
    sparse[x & 5] = x & 4 ? null : 0;
    const kind = (value) => (value === null ? 1 : value === undefined ? 2 : value === 0 ? 3 : 4);
    return [kind(memo[x]), kind(memo[x + 36]), kind(sparse[x]), kind(sparse[1])];
  }),
  on('null is not undefined', function (a) {
    const { x } = this.thread;
    const [either, other] = [x & 1 ? null : undefined, [null, undefined, 0][x % 3]];
    const orSeven = (value = 7) => value ?? 5;
    const { member = 9 } = { member: x > 3 ? null : undefined };
    const hit = x > 2 ? { t: 1 } : either;
    return [
      (either === null) + 2 * (either === other) + 4 * (either == other) + 8 * (a[x + 4] === null),
      orSeven(either) + 10 * orSeven(null) + 100 * (member ?? 2),
      (hit === undefined) + 2 * ((hit && hit.t) === null) + 4 * (hit?.t === undefined),
      (typeof hit === 'object') +
        2 * (typeof other === 'undefined') +
        4 * (typeof other === 'number'),
    ];
  }),
  on('a loop puts null for undefined, and back', function (a) {
    let [never, last, pair, seen] = [undefined, 1, null, 0];
    for (let i = 0; i < this.thread.x; i++) {
      seen = seen * 2 + (never === null) + (last === null) + (pair === undefined);
      never = i & 1 ? undefined : null;
      last = a[i] > 2 ? null : a[i] > 0 ? undefined : i;
      if (i & 2) pair = undefined;
      if (i > 4) pair = [i, 1];
    }
    return [seen, +(never === undefined), +(last === undefined), pair ? pair[0] : +(pair === null)];
  }),
  on('a boolean that has met a number is still a boolean', function (a) {
    const { x } = this.thread;
    const [mixed, listed] = [x & 1 ? x > 4 : x & 2 ? 1 : 0, [true, 1, false, 0][x & 3]];
    let carried = 0;
    for (let i = 0; i < x; i++) carried = carried === false ? 1 : a[i] > 1;
    const kind = (v) => (v === true) + 2 * (v === 1) + 4 * (v === false) + 8 * (v === 0);
    let counted = mixed;
    counted++;
    return [
      kind(mixed) + 16 * (mixed === listed) + 32 * (mixed == listed),
      kind(listed) + 16 * Number.isInteger(listed) + 32 * (typeof listed === 'boolean'),
      kind(carried) + 16 * kind(a[x] && x > 3),
      kind(counted) + 16 * kind(+mixed) + 256 * kind(a[x]),
    ];
  }),
  on(
    'a boolean in a long array is still a boolean',
    `function () {
      const { x } = this.thread;
      const [flags, mixed] = [new Array(40).fill(false), new Array(40).fill(0)];
      flags[x & 5] = true;
      mixed[x & 6] = x > 3;
      const table = [${range(20, (i) => i % 3 === 0)}];
      const both = [${range(20, (i) => [true, 1, 0, false, 1][i % 5])}];
      const kind = (v) => (v === true) + 2 * (v === 1) + 4 * (v === false) + 8 * (v === 0);
      return [kind(flags[x]), kind(mixed[x]), kind(table[x]), kind(both[x])];
    }`,
    { args: [] },
  ),
  on(
    'an input of booleans holds no numbers',
    function (flags, numbers) {
      const { x } = this.thread;
      const kind = (v) => (v === true) + 2 * (v === 1) + 4 * (v === false) + 8 * (v === 0);
      const either = x & 2 ? flags : numbers;
      return [kind(flags[x]), kind(numbers[x]), kind(either[x]), kind(this.constants.mask[x & 1])];
    },
    {
      args: [range(8, (i) => i % 3 === 0), range(8, (i) => i & 1)],
      settings: { constants: { mask: [true, false] } },
    },
  ),
  on('an input of booleans and numbers can be added up', (a) => a[0] + a[1], { args: [[true, 2]] }),
  on('an input of booleans and numbers cannot be told apart', (a) => (a[0] === 1 ? 1 : 2), {
    args: [[true, 1]],
    throws: ['ERR_KERNEL_TYPE', /"a" mixes booleans with numbers/],
  }),
  on('a loop makes a number of a boolean', function () {
    let flag = this.thread.x > 4;
    for (let i = 0; i < (this.thread.x & 1); i++) flag = +flag;
    return +(flag === true);
  }),
  on('a test of an absent boolean is there', function () {
    let flag;
    if (this.thread.x > 2) flag = this.thread.x > 5;
    return [+(!!flag === false), +((flag ? true : false) === false), +(flag === false)];
  }),
  on('what is neither null nor undefined is never reached in an empty variable', function () {
    let hit = this.thread.x & 1 ? null : undefined;
    for (let i = 4; i < this.thread.x; i++) hit = null;
    return hit === null || hit === undefined ? +(hit === null) : hit.t;
  }),
  on('a value of two kinds may be absent too', function () {
    const { x } = this.thread;
    const value = x > 5 ? [1, 2] : x > 2 ? 1 : null;
    const callback = x & 1 ? () => x : undefined;
    return [+(value === null), +(callback === undefined)];
  }),
  on("a function made in a for loop's head keeps the counter's first value", function () {
    let total = 0;
    for (let i = this.thread.x, first = () => i, step = () => i++; i < 9; i++) {
      total += first() * 10 + i;
      step();
    }
    for (var j = 0, latest = () => j; j < 3; j++) total += latest() * 1000;
    return total;
  }),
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
