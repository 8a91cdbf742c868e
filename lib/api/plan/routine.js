// A kernel as a plan holds it: apart from any `Kernel`, which may be changed or destroyed later.

import { BoundedCache } from '../../core/cache.js';
import { createError } from '../../core/errors.js';
import { parse } from '../../frontend/index.js';
import { Build } from '../call/build.js';
import { subKernelsOf } from '../call/functions.js';
import { seedOf } from '../call/seed.js';
import { checkGrid } from '../kernel.js';
import { DEFAULTS, SETTING_NAMES, checkSetting } from '../settings.js';

/**
 * Whoever is given one releases its build.
 * @typedef {object} Routine
 * @property {Build} build
 * @property {import('../kernel.js').Grid} grid
 * @property {() => number} nextSeed
 * @property {object} [draws] routines that have the same one get the same seed in each run
 */

/**
 * @param {import('../kernel.js').Kernel} kernel
 * @param {import('../gpu.js').BaseGPU} gpu the plan's
 * @returns {Routine}
 */
export function routineOfKernel(kernel, gpu) {
  if (kernel.gpu !== gpu) {
    throw createError('ERR_PIPELINE', 'Only kernels created by the same GPU can be recorded');
  }
  if (kernel.settings.graphical) {
    throw createError('ERR_PIPELINE', 'Graphical kernels are not supported inside pipelines');
  }
  const grid = kernel.grid();
  return {
    grid,
    build: kernel.withBuild((build) => build.hold()),
    nextSeed: () => kernel.nextSeed(),
  };
}

/**
 * @param {Function | string} source
 * @param {Record<string, unknown>} given a kernel's settings, and `map`
 * @param {import('../gpu.js').BaseGPU} gpu
 * @returns {Routine}
 */
export function routineOfSource(source, given, gpu) {
  /** @type {Record<string, unknown>} */
  const checked = { ...DEFAULTS };
  for (const name of SETTING_NAMES) {
    checked[name] = checkSetting(name, given[name] ?? gpu.defaults[name]);
  }
  if (given.map) checked.subKernels = subKernelsOf(given.map);
  const settings = /** @type {import('../settings.js').Settings} */ (checked);
  const grid = checkGrid(settings);
  let drawn = 0;
  const nextSeed = () => seedOf(settings.randomSeed, drawn++);
  return { grid, build: Build.create(parse(source), settings, gpu.session), nextSeed };
}

const SHARED_KEPT = 256;

/** @type {WeakMap<object, BoundedCache<Routine>>} for each GPU */
const shared = new WeakMap();

/**
 * The same, from a build that launches of other sizes share.
 * @param {Function | string} source
 * @param {Record<string, unknown>} given whose constants are numbers, and whose sizes are right
 * @param {import('../gpu.js').BaseGPU} gpu
 * @returns {Routine}
 */
export function sharedRoutine(source, given, gpu) {
  const { output, threads, map, ...rest } = given;
  const routines = shared.get(gpu) ?? new BoundedCache(SHARED_KEPT);
  shared.set(gpu, routines);
  const key = `${parse(source).id} ${Object.values(map || {})} ${JSON.stringify(rest)}`;
  const { build, nextSeed } = routines.get(key, () => routineOfSource(source, given, gpu));
  const sizes = /** @type {typeof DEFAULTS} */ ({ output, threads: threads ?? null });
  return { grid: checkGrid(sizes), build: build.hold(), nextSeed };
}
