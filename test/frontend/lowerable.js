// Kernels that use what transpilers rewrite. Each takes the same array, and may take a number.

export const DATA = Float32Array.of(2, 0, 5, 3, 1, 4);

export const KERNELS = {
  'inner functions'(a) {
    const at = (d) => a[(this.thread.x + d) % 6];
    const table = { twice: (v) => 2 * v };
    function square(v) {
      return v * v;
    }
    return square(at(0)) + table.twice(at(1));
  },
  powers(a) {
    let v = a[this.thread.x];
    v **= 2;
    return v + 2 ** this.thread.x;
  },
  'array spread'(a) {
    const pair = [a[this.thread.x], 1];
    const [long, copy] = [[7, ...pair, ...pair], [...pair]];
    copy[0] = 50;
    const [head, ...tail] = long;
    return [Math.max(...pair), head + long.length, tail[2] + tail.length, pair[0] + copy[0]];
  },
  'rest parameters'(a) {
    function total(scale, ...terms) {
      let sum = 0;
      for (let i = 0; i < terms.length; i++) sum += terms[i];
      return scale * sum;
    }
    const last = (...rows) => rows[rows.length - 1];
    return total(2, ...[a[this.thread.x], 3]) + total(5) + last([1, 2], [3, this.thread.x])[1];
  },
  'object spread'(a) {
    const point = { x: a[this.thread.x], y: 2 };
    const moved = { z: 9, ...point, y: 5, ...(point.x > 2 && { z: 1 }) };
    const copy = { ...point };
    copy.x = 70;
    return [moved.x + point.x + copy.x, moved.y, moved.z, { ...this.thread }.x];
  },
  'object rest'(a) {
    const { x, ...others } = { x: 1, y: a[this.thread.x], z: 3 };
    const { ...all } = others;
    const depth = ({ y, ...rest }) => y * rest.z;
    return [x, others.y, all.z, depth(all)];
  },
  'for...of'(a) {
    let sum = 0;
    outer: for (const value of a) {
      if (value === this.thread.x) break;
      for (const [p, q] of [
        [1, 2],
        [3, value],
      ]) {
        if (q > 4) continue outer;
        sum += p * q;
      }
    }
    for (const value of a) if (value > this.thread.x) return sum + value * 100;
    return sum;
  },
  'a function in a loop'(a) {
    let sum = 0;
    for (let i = 0; i < 6; i++) {
      const weigh = (k) => a[i] * k + i;
      if (a[i] === 0) continue;
      if (i > this.thread.x) break;
      sum += weigh(2) + weigh(3);
    }
    return sum;
  },
  'absent values'(a) {
    const hit = a[this.thread.x] > 2 ? { t: a[this.thread.x] } : null;
    let late;
    if (this.thread.x > 3) late = 4;
    late ??= typeof hit === 'object' ? 1 : 2;
    const past = a[this.thread.x + 2];
    return [
      hit?.t ?? -1,
      late,
      typeof past === 'undefined' ? -1 : past,
      (past > 1 && past < 5) || 9,
    ];
  },
  'a default that is taken'(a, gain = 3) {
    const shifted = (v, by = 1) => v + by;
    return shifted(a[this.thread.x]) * gain + shifted(1, this.thread.x);
  },
  'a default that is given'(a, gain = 3) {
    return a[this.thread.x] * gain;
  },
};

/** @param {string} name */
export const argumentsOf = (name) => (name.endsWith('given') ? [DATA, 7] : [DATA]);

/** As the text of a function expression. */
export const sourceOf = (name) => String(KERNELS[name]).replace(/^[^(]*/, 'function ');
