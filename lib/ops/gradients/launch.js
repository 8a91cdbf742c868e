// Records the kernels that the front end derives from one launch.

import { Launch } from '../../api/call/launch.js';
import { Handle, Scalar } from '../../api/plan/handle.js';
import { routineOfSource } from '../../api/plan/routine.js';
import { BoundedCache } from '../../core/cache.js';
import { Derivative } from '../../frontend/gradients/index.js';
import { storing } from '../support/settings.js';
import { adjointType } from './adjoints.js';

/** @typedef {import('../../api/plan/recorder.js').LaunchStep} LaunchStep */
/** @typedef {import('../../api/plan/recorder.js').Recorder} Recorder */
/** @typedef {import('../../api/plan/recorder.js').Thread} Thread */

const DERIVATIVES_KEPT = 16;

/** @type {WeakMap<object, BoundedCache<{ derivative: Derivative, asked: Map<number, number | undefined> }>>} by compiled kernel */
const caches = new WeakMap();

/** @this {Thread} @param {number[]} adjoint @param {number[]} marks */
function unlessMarked(adjoint, marks) {
  return marks[this.thread.x] ? 0 : adjoint[this.thread.x];
}

/**
 * @param {Recorder} plan
 * @param {LaunchStep} step
 * @param {Launch} launch
 * @param {Pick<import('../../frontend/gradients/survey.js').Subject, 'lengths' | 'seeds'>} wanted
 */
function derive(plan, { args, forms, routine: { grid, build } }, { compiled, sizes }, wanted) {
  /** @param {number} position */
  const valueOf = (position) => {
    const arg = args[position];
    if (!(arg instanceof Scalar)) return Number(arg);
    if (arg.value === undefined || arg.isTruncated) return undefined;
    return Number(plan.choose(() => `${arg.value}`));
  };
  const cache = caches.get(compiled) ?? new BoundedCache(DERIVATIVES_KEPT);
  caches.set(compiled, cache);
  const shapes = [...forms, ...[...build.arrays.values()].map(({ shape }) => shape)].map(
    ({ key }) => key,
  );
  let key = JSON.stringify([grid, shapes, [...wanted.lengths], wanted.seeds]);
  const make = () => {
    /** @type {Map<number, number | undefined>} */
    const asked = new Map();
    const ask = (/** @type {number} */ position) =>
      asked.set(position, valueOf(position)).get(position);
    return { derivative: new Derivative({ compiled, sizes, ...wanted, valueOf: ask }), asked };
  };
  for (;;) {
    const { derivative, asked } = cache.get(key, make);
    const other = [...asked].find(([position, value]) => valueOf(position) !== value);
    if (!other) return derivative;
    key += ` ${other[0]}=${valueOf(other[0])}`;
  }
}

/**
 * Gives a launch's arguments their shares of its outputs' adjoints.
 * @param {Recorder} plan
 * @param {import('./history.js').Event} event
 * @param {(Handle | undefined)[]} seeds the adjoint of each output
 * @param {boolean[]} isWanted for each argument
 * @param {import('./adjoints.js').Adjoints} adjoints
 */
export function reverseLaunch(plan, { steps: [step], savedArgs }, seeds, isWanted, adjoints) {
  const { build, grid, draws, nextSeed } = step.routine;
  const args = /** @type {Handle[]} */ (step.args);
  const target = plan.gpu.session.placement === 'js' ? 'js' : 'native';
  const lengths = new Map(args.flatMap((arg, i) => (isWanted[i] ? [[i, arg.length]] : [])));
  const kinds = seeds.map((seed, k) =>
    !seed ? 'none' : seed.length < step.outputs[k].length ? 'alike' : 'each',
  );
  const wanted = { lengths, seeds: kinds };
  const derivative = derive(plan, step, new Launch(build, step.forms, grid, target), wanted);

  /** @type {Map<string, unknown>} */
  const named = new Map(seeds.map((seed, k) => [`g${k}`, seed]));
  savedArgs.forEach((arg, i) => named.set((arg instanceof Handle ? 'a' : 'p') + i, arg));
  for (const [name, table] of derivative.tables) named.set(name, plan.constant(table));
  const { kept } = derivative;
  if (kept.length > 0) {
    step.routine = { ...step.routine, grid: { ...grid, kept } };
    const { outputShapes } = new Launch(build, step.forms, step.routine.grid, target);
    const extra = outputShapes.slice(step.outputs.length).map((shape) => plan.temporary(shape));
    step.outputs = [...step.outputs, ...extra];
    kept.forEach((position, k) => named.set(`r${position}`, extra[k]));
  }
  /** @param {string} name */
  const argumentOf = (name) => {
    const source = derivative.arrays.get(name);
    if (!named.has(name) && source?.from === 'table') named.set(name, plan.constant(source.data));
    if (!named.has(name) && source?.from === 'constant')
      named.set(name, plan.constant(build.arrays.get(source.name)));
    const value = named.get(name);
    return value instanceof Handle ? value.flat() : value;
  };

  const involved = [...args.filter((_, i) => isWanted[i]), ...seeds];
  const type =
    derivative.isDouble && involved.some((handle) => handle?.type === 'float64')
      ? 'float64'
      : 'float32';
  /**
   * @param {Derivative['kernels'][number]} kernel
   * @param {Handle} [into]
   */
  const record = ({ source, args: names, results, output, threads, givesWords }, into) => {
    const outs = results
      .slice(1)
      .map((_, k) => [`out${k + 1}`, 'function (value) { return value; }']);
    const settings = {
      output,
      threads,
      map: outs.length > 0 && Object.fromEntries(outs),
      outputType: into?.type ?? (givesWords ? 'int32' : type),
      precision: derivative.isDouble ? 'double' : 'single',
      reproducible: build.signature.reproducible,
      checkBounds: false,
    };
    const routine = routineOfSource(source, settings, plan.gpu);
    Object.assign(routine.build.signature, { isDerived: true, loopMaxIterations: undefined });
    const outputs = plan.call({ ...routine, draws, nextSeed }, names.map(argumentOf), [into]);
    results.forEach((name, k) => named.set(name, outputs[k]));
  };
  for (const kernel of derivative.kernels) record(kernel);
  for (const { argument, start, name, from, length } of derivative.parts) {
    const values = /** @type {Handle} */ (argumentOf(name)).slice(from, from + length);
    adjoints.add(args[argument], values, { offset: start, isOwn: true });
  }
  for (const { argument, kernel } of derivative.additions)
    record(kernel, adjoints.open(args[argument]));

  // What a scatter leaves alone, or only adds to, goes on to the steps that wrote it before.
  const [seed] = seeds;
  if (!grid.scatter || !seed) return;
  const settings = { ...storing(adjointType(seed)), output: [seed.length] };
  const left = derivative.overwrites
    ? plan.launch(unlessMarked, settings, seed, named.get('w0'))
    : seed;
  adjoints.add(step.outputs[0], left);
}
