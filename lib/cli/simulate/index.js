// `breakeven simulate`: runs a spiking model, and writes its probes and a plot of them.
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';

import { counted, describe } from '../../core/describe.js';
import { createError } from '../../core/errors.js';
import { formatTime } from '../../core/format.js';
import { Simulator } from '../../spiking/index.js';
import { importModule } from '../kernel-file.js';
import { positiveNumber } from '../options.js';
import { Progress } from '../progress.js';
import { printable, readModelFile, stemsOf, writeCsv, writeNpy } from './files.js';
import { plot } from './plot.js';

const OPTIONS = /** @type {const} */ ({
  steps: { type: 'string' },
  time: { type: 'string' },
  out: { type: 'string' },
  format: { type: 'string', default: 'csv' },
  functions: { type: 'string' },
  mode: { type: 'string' },
});

const DEFAULT_STEPS = 1000;
const CODE_SETTINGS = ['inputs', 'nodeFunctions', 'neuronTypes'];
const INTERRUPTED = 130;

/** @param {string} file */
async function readFunctions(file) {
  const module = await importModule(file, fs.readFileSync(file, 'utf8'));
  const exported = { ...module.default, ...module };
  const names = CODE_SETTINGS.filter((name) => name in exported);
  if (names.length > 0) return Object.fromEntries(names.map((name) => [name, exported[name]]));
  throw createError('ERR_ARGUMENT', `${file} exports none of ${CODE_SETTINGS.join(', ')}.`);
}

/**
 * @param {{ steps?: string, time?: string }} options
 * @param {{ dt: number, steps?: unknown }} model
 */
function stepsOf({ steps, time }, model) {
  if (steps !== undefined && time !== undefined)
    throw createError('ERR_ARGUMENT', 'Give --steps or --time, not both.');
  const [name, count] =
    time !== undefined
      ? ['--time', Math.round(positiveNumber('time', time) / model.dt)]
      : steps !== undefined
        ? ['--steps', positiveNumber('steps', steps)]
        : ["The model's steps", model.steps ?? DEFAULT_STEPS];
  if (typeof count === 'number' && Number.isSafeInteger(count) && count > 0) return count;
  const message = `${name} must come to a whole number of steps above 0, not ${describe(count)}.`;
  throw createError('ERR_ARGUMENT', message);
}

/**
 * @param {unknown} model
 * @param {{ functions?: string, mode?: string }} options
 */
async function open(model, { functions, mode }) {
  const code = functions === undefined ? {} : await readFunctions(functions);
  try {
    return new Simulator(model, { ...code, mode });
  } catch (error) {
    const { code: kind, message } = Object(error);
    if (kind !== 'ERR_SETTING' || functions !== undefined) throw error;
    throw createError(kind, `${message}\nExport that from a module, and name it with --functions.`);
  }
}

/**
 * An interrupt ends the run early, and what it has recorded is kept.
 * @param {Simulator} sim
 * @param {number} steps
 */
async function run(sim, steps) {
  const controller = new AbortController();
  const interrupt = () => controller.abort();
  const progress = new Progress(100);
  let percent = 0;
  const onProgress = () => {
    for (; percent < Math.floor((100 * sim.steps) / steps); percent++)
      progress.step(`of ${counted(steps, 'step')}`);
  };
  process.once('SIGINT', interrupt);
  try {
    await sim.run(steps, { onProgress, signal: controller.signal });
  } catch (error) {
    if (error !== controller.signal.reason) throw error;
    process.exitCode = INTERRUPTED;
  } finally {
    process.off('SIGINT', interrupt);
    progress.clear();
  }
}

/**
 * Writes each probe and hands it on, so that only one is in memory at a time.
 * @param {Simulator} sim
 * @param {string} folder
 * @param {string} format
 */
function* writeProbes(sim, folder, format) {
  const { probes } = sim;
  const stems = stemsOf(probes.map(({ label }) => label));
  for (const [i, { label, shape }] of probes.entries()) {
    const trace = { label, shape, times: sim.times(label), values: sim.probe(label) };
    const { length } = trace.times;
    const file = path.join(folder, `probe-${stems[i]}.${format}`);
    if (format === 'csv') writeCsv(file, trace);
    else {
      writeNpy(file, trace.values, [length, ...shape]);
      writeNpy(path.join(folder, `times-${stems[i]}.npy`), trace.times, [length]);
    }
    console.log(`${file}: ${printable(label)}, ${[length, ...shape].join(' x ')}`);
    yield trace;
  }
}

/** @param {string[]} words */
export async function simulate(words) {
  const { values, positionals } = parseArgs({
    args: words,
    options: OPTIONS,
    allowPositionals: true,
  });
  if (positionals.length !== 1)
    throw createError('ERR_ARGUMENT', 'Give one model, as in: breakeven simulate model.json');
  const [file] = positionals;
  const { format = 'csv', out = `${path.parse(file).name}-probes` } = values;
  if (format !== 'csv' && format !== 'npy')
    throw createError('ERR_ARGUMENT', `--format must be csv or npy, not "${format}".`);
  const model = readModelFile(file);
  const sim = await open(model, values);
  try {
    const steps = stepsOf(values, model);
    if (sim.probes.length === 0)
      throw createError('ERR_ARGUMENT', `${file} has no probes, so a run would record nothing.`);
    for (const [id, reason] of sim.hostedNodes) {
      const note = `The function of node ${id} is not compiled. ${reason.split('\n')[0]}`;
      console.error(printable(note));
    }
    fs.mkdirSync(out, { recursive: true });
    const start = performance.now();
    await run(sim, steps);
    console.error(`${counted(sim.steps, 'step')} in ${formatTime(performance.now() - start)}`);
    const picture = path.join(out, 'probes.svg');
    fs.writeFileSync(picture, plot(writeProbes(sim, out, format)));
    console.log(picture);
  } finally {
    await sim.destroy();
  }
}
