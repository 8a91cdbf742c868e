import fs from 'node:fs';
import path from 'node:path';

import t from 'tap';

import { drawChart } from '../../lib/cli/chart.js';
import { shareWrong } from '../../lib/cli/compare.js';
import { formatTime } from '../../lib/core/format.js';
import { createSubject } from '../../lib/cli/kernel-file.js';
import { findCrossovers } from '../../lib/cli/sweep.js';
import { breakeven } from './breakeven.js';

const QUICK = ['--max', '16', '--time', '1', '--device', 'js'];
const DOUBLE = 'function (a) { return 2 * a[this.thread.x]; }';

const curve = (label, timeOf, count = 9) => ({
  label,
  points: Array.from({ length: count }, (_, i) => ({ cells: 4 ** i, ms: timeOf(4 ** i) })),
});

t.test('crossovers', async (t) => {
  const js = curve('js', (cells) => cells);
  t.strictSame(findCrossovers([js, curve('gpu', () => 600)]), [
    { label: 'js', fromCells: 1 },
    { label: 'gpu', fromCells: 600 },
  ]);
  const twin = curve('twin', (cells) => cells * (Math.log2(cells) % 4 ? 0.97 : 1.03));
  t.equal(findCrossovers([js, twin]).length, 1, 'noise does not move the lead');
  t.strictSame(findCrossovers([curve('failed', () => 0.1, 2), js]).at(-1), {
    label: 'js',
    fromCells: 16,
  });
});

t.test('arguments are made up to fit the kernel', async (t) => {
  const { args, settings } = createSubject(
    'product',
    `function (a, row, scale) {
      const { x, y } = this.thread;
      return a[y][x] * row[x] * scale * this.constants.n;
    }`,
  ).at(64);
  t.strictSame(settings, { output: [8, 8], constants: { n: 8 } });
  t.same([...args[0].size].slice(0, 2), [8, 8]);
  t.type(args[1], Float32Array);
  t.equal(args[2], 8);
});

t.test('every form of kernel file is swept', async (t) => {
  const files = {
    'bare.js': `// Nothing to export.\n${DOUBLE};\n`,
    'windows.js': `\ufeffa =>\r\n  2 * a[this.thread.x]\r\n`,
    'default.mjs': `export default ${DOUBLE}`,
    'default.js': `export default ${DOUBLE}`,
    'common.cjs': `module.exports = ${DOUBLE};`,
    'named.cjs': `module.exports = { kernel(a) { return a[this.thread.x]; } };`,
    'own.mjs': `export const kernel = ${DOUBLE};
      export const args = (size) => [new Int32Array(3 * size)];
      export const settings = (size) => ({ output: [3 * size] });`,
  };
  const cwd = t.testdir({ ...files, 'package.json': '{}' });
  const { stdout, stderr, status } = breakeven(
    ['bench', ...Object.keys(files), ...QUICK, '--json'],
    { cwd },
  );
  t.equal(status, 0, { stderr });
  for (const { name, curves } of JSON.parse(stdout).sweeps) {
    const expected = name === 'own.mjs' ? [3, 12, 48] : [1, 4, 16];
    t.strictSame(
      curves.map(({ points }) => points.map(({ cells }) => cells)),
      [expected, expected],
      name,
    );
  }
  t.match(
    fs.readFileSync(path.join(cwd, 'breakeven.svg'), 'utf8'),
    /^<svg[^]*own\.mjs[^]*<\/svg>\n$/,
  );
});

t.test('with no file, sample kernels run on the devices asked for', async (t) => {
  const cwd = t.testdir();
  const { stdout, stderr } = breakeven(
    ['bench', ...QUICK, '--device', 'simd', '--svg', 'out.svg'],
    { cwd },
  );
  t.match(stdout, /^cells +js +.*simd +automatic +chose$/m);
  t.match(stdout, /wins at first/);
  t.notMatch(stdout, /stopped/);
  t.match(stderr, /^1\/\d+ light/, 'progress');
  t.ok(fs.existsSync(path.join(cwd, 'out.svg')));
});

t.test('mistakes are named', async (t) => {
  const cwd = t.testdir({
    'other.mjs': 'export const answer = 42;',
    'unknown.js': 'function (a) { return b; }',
    'open.js': 'function (a) { return "',
    'empty.js': '',
  });
  const mistakes = [
    [['absent.js'], /There is no file absent\.js/],
    [['empty.js'], /empty\.js is empty/],
    [['other.mjs'], /must export the function/],
    [['unknown.js'], /return b; }\n +\^/],
    [['open.js'], /breakeven: Unterminated string/],
    [['--max', 'many'], /--max needs a number/],
    [['--device', 'cuda'], /no device "cuda"/],
    [['--svg', 'absent/out.svg'], /no folder absent/],
  ];
  for (const [args, stderr] of mistakes) {
    t.match(
      breakeven(['bench', ...QUICK, ...args], { cwd }),
      { status: 1, stderr },
      args.join(' '),
    );
  }
});

t.test('names reach the chart only as text', async (t) => {
  const name = '<script>"&';
  const svg = drawChart([{ name, curves: [curve(name, () => 1)], crossovers: [] }], [name]);
  t.equal(svg.split('&#60;script&#62;&#34;&#38;').length, 4);
  t.notMatch(svg, /<script|NaN/);
});

t.test('comparing and formatting', async (t) => {
  t.equal(shareWrong([1, 2.00001, NaN, Infinity], [1, 2, NaN, Infinity]), 0);
  t.equal(shareWrong([NaN, 2.01, 0, -Infinity], [1, 2, NaN, Infinity]), 1);
  t.equal(shareWrong([1], [1, 2]), 1);
  t.strictSame([4.2e-5, 0.99996, 12.34, 1500].map(formatTime), [
    '42 ns',
    '1 ms',
    '12.3 ms',
    '1.5 s',
  ]);
});
