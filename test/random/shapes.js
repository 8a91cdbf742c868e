// Random members of the families that the optimiser transforms. The data are small whole numbers,
// so a sum is the same in any order.

import { rows, wholes } from '../conformance/reference.js';
import { Choices } from './choices.js';
import { view } from './programs.js';

/** Mostly small, now and then large enough for tiles and threads, and often no multiple of anything. */
const size = (c, large) =>
  c.run(
    () => c.between(1, 12),
    () => c.pick([8, 16, 32, 64]),
    () => c.between(13, 45),
    () => c.between(46, large),
  );
const elements = (c) =>
  c.pick([Float32Array, Float32Array, Float32Array, Int32Array, Uint8Array, Int16Array]);
const line = (c, length, least = -9) =>
  view(c, wholes(Math.max(length - c.pick([0, 0, 0, 3]), 1), c.below(99), least, 9, elements(c)));
const table = (c, height, width) => rows(height, width, c.below(99), 0, 9, elements(c));

/** A count as a literal, a constant or the argument `n`. */
const spelt = (c, n) => c.pick([n, 'this.constants.n', 'n']);

function tail(c, { read }) {
  return c.pick([
    's',
    `Math.max(s + ${read('a', 'x')}, 0)`,
    's * 0.5 - y',
    '[s, x]',
    's > 20 ? s : -x',
  ]);
}

/** A loop body that folds `term` into `s`. */
function fold(c, term) {
  return c.pick([
    `s += ${term};`,
    `s += ${term};`,
    `s -= ${term};`,
    `s = Math.max(s, ${term});`,
    `if (${term} > best) { best = ${term}; s = i; }`,
    `if (${term} > 2) s++;`,
    `{ if (${term} === 7) break; s += ${term}; }`,
  ]);
}

function stencil(c, { read }) {
  const [width, height, n] = [size(c, 150), size(c, 50), c.between(1, 2)];
  const [reach, stride] = [spelt(c, n), c.pick([1, 1, 2])];
  const weight = read('b', 'j + n', 'i + n');
  const tap = c.pick([
    `s += ${read('a', 'v', 'u')} * ${weight};`,
    `s += ${read('a', 'Math.min(Math.max(v, 0), h - 1)', 'Math.max(Math.min(u, w - 1), 0)')} * ${weight};`,
    `if (u >= 0 && u < w && v >= 0 && v < h) s += ${read('a', 'v', 'u')} * ${weight};`,
    `if (u < 0 || v < 0 || u > w - 1 || v >= h) continue; s = Math.max(s, ${read('a', 'v', 'u')});`,
    `s += ${read('a', '(v + h * 2) % h', '(u + w * 2) % w')};`,
  ]);
  const border = c.oneIn(4)
    ? `if (x === 0 || y < 1 || x >= w - 1) return ${read('a', 'y', 'x')};`
    : '';
  const body = `const h = a.length, w = a[0].length; ${border}
    for (let j = -${reach}; j <= ${reach}; j++) for (let i = -${reach}; i <= ${reach}; i++) {
      const u = x * ${stride} + i, v = y * ${stride} + j; ${tap}
    }
    return s;`;
  const args = [table(c, height * stride, width * stride), table(c, 2 * n + 1, 2 * n + 1)];
  return { body, n, args, output: [width, height] };
}

function product(c, dialect) {
  const { read } = dialect;
  const [width, height, n] = [size(c, 140), size(c, 70), size(c, 70)];
  const depth = c.oneIn(6) ? 2 : 1;
  const left = read('a', c.pick([`(z * ${height} + y) * n + i`, `i * ${height} + y`]));
  const right = read('b', c.pick(['i * this.output.x + x', `x * ${spelt(c, n)} + i`]));
  const end = c.pick([spelt(c, n), spelt(c, n), 'Math.min(y + 1, n)']);
  const body = `for (let i = 0; i < ${end}; i++) s += ${left} * ${right}; return ${tail(c, dialect)};`;
  const args = [line(c, depth * height * n), line(c, n * width)];
  return { body, n, args, output: depth > 1 ? [width, height, depth] : [width, height] };
}

function reduction(c, dialect) {
  const { read } = dialect;
  const [width, n] = c.oneIn(2)
    ? [c.between(1, 9), c.between(1, 3000)]
    : [size(c, 200), size(c, 200)];
  const term = c.pick([
    `${read('a', 'x * n + i')} * ${read('b', 'i')}`,
    read('a', 'i * this.output.x + x'),
    `Math.abs(${read('b', 'i')} - ${read('b', 'x')})`,
    `${read('a', 'x + i')} * ${read('b', 'n - 1 - i')}`,
  ]);
  const count = spelt(c, n);
  const head = c.pick([
    `i = 0; i < ${count}; i++`,
    `i = ${count} - 1; i >= 0; i--`,
    `i = x; i < ${count}; i += 3`,
  ]);
  const body = `for (let ${head}) ${fold(c, term)} return ${tail(c, dialect)};`;
  // As bytes, negative values are near 255, and so many products of two would pass 2^24.
  const least = n * 255 ** 2 < 2 ** 24 ? -9 : 0;
  return { body, n, args: [line(c, width * n), line(c, n, least)], output: [width] };
}

function records(c, dialect) {
  const { read } = dialect;
  const [width, n] = [c.oneIn(8) ? c.between(5000, 40_000) : size(c, 300), c.between(1, 5)];
  const field = () =>
    read(
      'a',
      c.pick([
        `${spelt(c, n)} * x + ${c.below(n + 1)}`,
        'this.output.x - 1 - x',
        'x >> 1',
        'Math.floor(x / n)',
        'x % n',
        `${read('b', 'x')} + 9`,
      ]),
    );
  const body = `s = ${field()} * ${field()} - ${field()}; return ${tail(c, dialect)};`;
  return { body, n, args: [line(c, width * n), line(c, width)], output: [width] };
}

function transpose(c, { read }) {
  const [width, height] = [size(c, 130), size(c, 130)];
  const body = `return ${read('a', 'x', 'y')} + ${read('b', c.pick(['x', 'y', 'x + y']))};`;
  return { body, n: 1, args: [table(c, width, height), line(c, width)], output: [width, height] };
}

function scatter(c, { read }) {
  const [width, n] = [size(c, 3000), c.between(1, 3)];
  const body = c.pick([
    `this.atomicAdd(${read('a', 'x')} + n, ${read('b', 'x')});`,
    `if (${read('a', 'x')} > 0) this.store(this.output.x - n * x, ${read('b', 'x')});`,
    `for (let i = 0; i < n; i++) this.store(x * n + i - 2, ${read('a', 'x + i')});`,
  ]);
  const settings = { threads: [width], outputType: 'int32' };
  return { body, n, settings, args: [line(c, width), line(c, width)], output: [size(c, 3000)] };
}

export function randomShape([list], dialect) {
  const c = new Choices(list);
  // A line may be short, which is an error only where the index is a bare thread id.
  const read = (array, ...indices) =>
    dialect.read(array, ...(/^[xy]$/.test(indices) ? [`${indices} + 0`] : indices));
  const family = c.pick([
    records,
    reduction,
    stencil,
    product,
    transpose,
    scatter,
    reduction,
    stencil,
    product,
  ]);
  const { body, n, args, output, settings } = family(c, { read });
  const outputType = c.pick(['float32', 'float32', 'float32', 'int32', 'uint8']);
  return {
    kernel: `function (a, b, n) {\nconst { x, y, z } = this.thread;\nlet s = 0, best = -99;\n${body}\n}`,
    output,
    args: [...args, n],
    settings: { outputType, constants: { n }, reproducible: c.oneIn(8), ...settings },
  };
}
