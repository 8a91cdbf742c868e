import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

import { GPU } from 'breakeven';

import { shareWrong } from '../../lib/cli/compare.js';
import { formatRatio, formatTable, formatTime } from '../../lib/core/format.js';
import { Progress } from '../../lib/cli/progress.js';
import { measure } from '../../lib/cli/timing.js';
import { imageWriter, readImage } from '../lib/image.js';
import { measureColour } from './colour.js';
import * as filters from './filters.js';
import * as plain from './plain.js';

const USAGE = `Measures a photograph with a compiled function, and turns it into an ink drawing with
kernels. Each is timed beside plain JavaScript.

  npm start -- [PHOTO.png | PHOTO.jpg] [--out FILE] [--mode js | simd | opencl | gl]`;

const SAMPLE = fileURLToPath(new URL('coffee.png', import.meta.url));
const TIMING = { budgetMs: 100 };

async function drawInInk(gpu, { width, height, data: pixels }) {
  const progress = new Progress(Object.keys(filters).length);
  const report = [];

  /** Runs one filter both as a kernel and as a plain loop, and gives the kernel's result. */
  async function apply(name, output, channels, ...args) {
    progress.step(name);
    const result = new Float32Array(output.reduce((a, b) => a * b, channels));
    const kernel = gpu.createKernel(filters[name], { output });
    const ours = await measure(() => kernel.into(result, ...args), TIMING);

    const expected = new Float32Array(result.length);
    const loop = await measure(() => plain[name](expected, output, ...args), TIMING);
    if (shareWrong(result, expected) > 0) throw new Error(`${name} differs from the plain loop.`);
    report.push({ name, plainMs: loop.ms, ms: ours.ms, ...kernel.lastRun });
    return result;
  }

  const weights = await apply('bellCurve', [5, 5], 1, 2.5);
  const colours = await apply('smooth', [width, height], 3, pixels, weights, 60);
  const edges = await apply('findEdges', [width, height], 1, colours);
  const drawing = await apply('ink', [width * height], 4, pixels, colours, edges, 28);
  progress.clear();
  return { image: { width, height, data: new Uint8ClampedArray(drawing) }, report };
}

/** Times an ordinary function as it is, and then wrapped. */
async function wrap(gpu, photograph) {
  const compiled = gpu.compile(measureColour);
  const ours = await measure(() => compiled(photograph), TIMING);
  const itself = await measure(() => measureColour(photograph), TIMING);
  const [actual, expected] = [ours, itself].map(({ result }) => Object.values(result));
  if (shareWrong(actual, expected) > 0)
    throw new Error('measureColour differs once it is compiled.');
  const { lightness, chroma } = ours.result;
  console.log(
    `\nIts mean lightness is ${lightness.toFixed(1)} and its chroma ${chroma.toFixed(1)}, by a plain ` +
      `function that takes ${formatTime(itself.ms)}.\ncompile(measureColour) takes ` +
      `${formatTime(ours.ms)}, a speed-up of ${formatRatio(itself.ms / ours.ms)}.\n\n${compiled.explain()}`,
  );
}

function printReport(report) {
  const rows = report.map(({ name, plainMs, ms, backend }) => [
    name,
    formatTime(plainMs),
    formatTime(ms),
    formatRatio(plainMs / ms),
    backend,
  ]);
  console.log(
    `\n${formatTable(['kernel', 'plain loop', 'breakeven', 'speed-up', 'ran on'], rows)}\n`,
  );
  for (const { name, reason } of report) console.log(`${name}: ${reason}`);
}

async function main() {
  const { values, positionals } = parseArgs({
    options: { out: { type: 'string' }, mode: { type: 'string' }, help: { type: 'boolean' } },
    allowPositionals: true,
  });
  if (values.help) return console.log(USAGE);
  if (positionals.length > 1)
    throw new Error(`Give one photograph, and --out for the result.\n\n${USAGE}`);
  const [source = SAMPLE] = positionals;
  const target = values.out ?? `${path.parse(source).name}-ink.png`;
  const write = imageWriter(target);
  const photograph = await readImage(source);
  if (fs.existsSync(target) && fs.realpathSync(target) === fs.realpathSync(source)) {
    throw new Error(`--out would overwrite the photograph itself.`);
  }

  console.log(`${path.basename(source)}, ${photograph.width} by ${photograph.height} pixels`);
  const gpu = new GPU({ mode: values.mode });
  await wrap(gpu, photograph);
  const { image, report } = await drawInInk(gpu, photograph);
  write(image);
  printReport(report);
  console.log(`\nEvery result matches the plain loop's. Wrote ${path.resolve(target)}`);
}

await main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
