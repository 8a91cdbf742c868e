import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';

import { createError } from '../core/errors.js';
import { formatCount, formatTable, formatTime } from '../core/format.js';
import { GPU } from '../index.js';
import { drawChart } from './chart.js';
import { createSubject, readKernelFile } from './kernel-file.js';
import { positiveNumber } from './options.js';
import { Progress } from './progress.js';
import { AUTOMATIC, sweep } from './sweep.js';

/** @typedef {ReturnType<typeof GPU.devices>} Devices */

const OPTIONS = /** @type {const} */ ({
  max: { type: 'string', default: String(2 ** 22) },
  device: { type: 'string' },
  precision: { type: 'string', default: 'single' },
  time: { type: 'string', default: '30' },
  svg: { type: 'string', default: 'breakeven.svg' },
  json: { type: 'boolean' },
});

const SIZE_STEP = 4;

const SAMPLE_KERNELS = {
  'light (a - b)': `function (a, b) {
    return a[this.thread.x] - b[this.thread.x];
  }`,
  'heavy (a sum of 32 sines)': `function (a) {
    let sum = 0;
    for (let k = 1; k <= 32; k++) sum += Math.sin(k * a[this.thread.x]) / k;
    return sum;
  }`,
};

/** @param {string | undefined} wanted ids or backends, with commas between */
function chooseDevices(wanted) {
  const all = GPU.devices();
  const chosen = (wanted?.split(',') ?? all.map(({ id }) => id)).flatMap((word) => {
    const matches = all.filter(({ id, backend }) => id === word || backend === word);
    if (matches.length > 0 || word === 'js') return matches;
    const ids = all.map(({ id }) => id).join(', ');
    throw createError('ERR_NO_DEVICE', `There is no device "${word}". Found: ${ids}.`);
  });
  return [...new Set(chosen)].filter(({ backend }) => backend !== 'js');
}

/**
 * @param {Devices} devices
 * @returns {import('./sweep.js').Contender[]}
 */
function contendersOn(devices) {
  const pinned = devices.flatMap(({ id, backend }) => {
    const whole = { label: backend === 'simd' ? backend : id, options: { device: id } };
    if (backend !== 'simd' || os.availableParallelism() === 1) return [whole];
    return [{ label: 'simd, 1 thread', options: { device: id, cpuThreads: 1 } }, whole];
  });
  return [{ label: 'js', options: { mode: 'js' } }, ...pinned, { label: AUTOMATIC, options: {} }];
}

/** @param {import('./sweep.js').Sweep} result */
function describe({ name, curves, crossovers }) {
  const [longest] = [...curves].sort((a, b) => b.points.length - a.points.length);
  const automatic = curves.find(({ label }) => label === AUTOMATIC);
  const rows = longest.points.map(({ cells }, i) => [
    formatCount(cells),
    ...curves.map(({ points }) => (points[i] ? formatTime(points[i].ms) : '-')),
    automatic?.points[i]?.backend ?? '-',
  ]);
  return [
    `${name}\n`,
    `${formatTable(['cells', ...curves.map(({ label }) => label), 'chose'], rows)}\n`,
    ...crossovers.map(({ label, fromCells }, i) =>
      i === 0
        ? `${label} wins at first.`
        : `${label} wins from about ${formatCount(fromCells)} cells.`,
    ),
    ...curves.flatMap(({ label, stopped }) => (stopped ? `${label} stopped: ${stopped}` : [])),
    '',
  ].join('\n');
}

/** @param {string[]} args */
export async function bench(args) {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const budgetMs = positiveNumber('time', values.time);
  const largest = positiveNumber('max', values.max);
  if (!fs.existsSync(path.dirname(values.svg))) {
    throw createError('ERR_ARGUMENT', `There is no folder ${path.dirname(values.svg)} for --svg.`);
  }
  const subjects =
    positionals.length > 0
      ? await Promise.all(positionals.map(readKernelFile))
      : Object.entries(SAMPLE_KERNELS).map(([name, source]) => createSubject(name, source));

  const sizes = [1];
  for (let size = SIZE_STEP; size <= largest; size *= SIZE_STEP) sizes.push(size);
  const devices = chooseDevices(values.device);
  // Left to themselves, the GPUs would compute in single and the rest in double.
  const precision = /** @type {'single' | 'double'} */ (values.precision);
  const contenders = contendersOn(devices).map(({ label, options }) => ({
    label,
    options: Object.assign({ precision }, options),
  }));
  const progress = new Progress(subjects.length * sizes.length * contenders.length);
  const sweeps = [];
  for (const subject of subjects) {
    const options = { sizes, budgetMs, onStep: progress.step.bind(progress) };
    const result = await sweep(subject, contenders, options).finally(() => progress.clear());
    sweeps.push(result);
    if (!values.json) console.log(describe(result));
  }

  const caption = [
    `${os.availableParallelism()} cores, Node.js ${process.version}, ${precision} precision. Each call returns a fresh array, and transfers are counted.`,
    ...devices.map(({ id, name, type }) => `${id}: ${name} (${type})`),
  ];
  console.log(values.json ? JSON.stringify({ devices, sweeps }, null, 2) : caption.join('\n'));
  fs.writeFileSync(values.svg, drawChart(sweeps, caption));
  if (!values.json) console.log(`\nThe curves are in ${values.svg}.`);
}
