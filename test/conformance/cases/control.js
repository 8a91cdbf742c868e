// Branches and jumps, which differ from cell to cell.

import { wholes } from '../reference.js';

const values = wholes(67, 3, -6, 12);
const on = (name, kernel) => ({ name, kernel, output: [values.length], args: [values] });

export default [
  on('guards and early returns', function (a) {
    const v = a[this.thread.x];
    if (v < -3) return -100;
    if (v === 0) return;
    let r = v;
    if (v > 4) {
      if (v > 9) return r * 3;
      r -= 20;
    } else if (v & 1) r = 50;
    else return a[3] + r;
    return r + 0.5;
  }),
  on('short circuits give values and skip effects', function (a) {
    const v = a[this.thread.x];
    let calls = 0;
    const count = (value) => (calls++, value);
    const picked = (v > 2 && count(v)) || count(v % 2) || count(7);
    let w = v;
    w ||= 40;
    w &&= w + 1;
    return [picked, calls, w, !v + (v ? (v < 0 ? 2 : 4) : 8)];
  }),
  on('switch with fall-through, a default in the middle and a return', function (a) {
    let score = 0;
    switch (a[this.thread.x]) {
      case 0:
        score += 1;
      case 1: {
        const bonus = 10;
        score += bonus;
        break;
      }
      default:
        score -= 3;
      case 2:
      case 3:
        if (this.thread.x % 2) break;
        score += 100;
        break;
      case 4:
        return -50;
      case this.thread.x % 9:
        score = 7;
    }
    return score;
  }),
  on('switch inside a loop', function (a) {
    let total = 0;
    for (let i = 0; i < 9; i++) {
      switch ((a[this.thread.x] + i) & 7) {
        case 0:
          continue;
        case 1:
          total += 100;
          break;
        case 5:
          if (i > 3) return -total;
        default:
          total += i;
      }
      total *= -1;
    }
    return total;
  }),
  on('labels', function (a) {
    const v = a[this.thread.x];
    let total = 0;
    outer: for (let i = 0; i < 6; i++) {
      for (let j = 0; j < 6; j++) {
        if (j > i) continue outer;
        if (i * j === v + 4) break outer;
        inner: {
          if (j === v) break inner;
          total += j + 1;
        }
      }
      total += 1000;
    }
    return total;
  }),
  on('returns from nested loops in a function called in a loop', function (a) {
    function find(wanted) {
      for (let i = 0; i < 5; i++) {
        let j = 0;
        while (j < 5) {
          if (a[i * 5 + j] === wanted) return [i, j];
          j++;
        }
      }
      return [-1, -1];
    }
    let sum = 0;
    for (let k = 0; k < 3; k++) {
      const [i, j] = find(a[this.thread.x] + k);
      if (i < 0) break;
      sum = sum * 30 + i * 5 + j;
    }
    return sum;
  }),
  on('booleans in variables and loops', function (a) {
    let seen = false;
    let parity = true;
    let mixed = false;
    for (let i = 0; i < 5; i++) {
      seen = seen || a[i] === a[this.thread.x];
      parity = parity !== a[i] > this.thread.x % 7;
      mixed = mixed + (a[i] > 0);
    }
    return [seen ? 1 : 0, +parity, mixed];
  }),
  on('closures share variables', function (a) {
    let total = 0;
    const add = (value) => {
      if (value < 0) return;
      total += value;
    };
    const twice = (f, value) => (f(value), f(value + 1));
    for (let i = 0; i < 3; i++) twice(add, a[this.thread.x] - i);
    return total;
  }),
  on('many live values', function (a) {
    const x = this.thread.x;
    let [b, c, d, e, f, g, h, i, j, k] = [x, 1, 2, 3, 4, 5, 6, 7, 8, a[x]];
    let [l, m, n, o, p, q, r, s, t, u] = [9, 8, 7, 6, 5, 4, 3, 2, 1, a[0]];
    for (let turn = 0; turn < x % 6; turn++) {
      [b, c, d, e, f, g, h, i, j, k] = [
        c + l,
        d - m,
        e + n,
        f - o,
        g + p,
        h - q,
        i + r,
        j - s,
        k + t,
        b - u,
      ];
      if (b > 3) [l, m, n, o, p, q, r, s, t, u] = [m, n, o, p, q, r, s, t, u, l + k];
    }
    return [b + c + d + e + f, g + h + i + j + k, l + m + n + o + p, q + r + s + t + u];
  }),
];
