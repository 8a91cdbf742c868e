// `valueAndGrad`: records a function, and then the steps that undo its own, from the last to the first.

import { calls, intercept } from '../../api/intercept.js';
import { BaseGPU } from '../../api/gpu.js';
import { PlanCache } from '../../api/plan/cache.js';
import { Handle, Scalar } from '../../api/plan/handle.js';
import { recordCall } from '../../api/plan/plan.js';
import { Recorder, keepingForOps } from '../../api/plan/recorder.js';
import { Trace } from '../../api/plan/trace.js';
import { arithmeticOf } from '../../api/call/arithmetic.js';
import { checkSettingsObject } from '../../api/settings.js';
import { describe } from '../../core/describe.js';
import { createError } from '../../core/errors.js';
import { Vocabulary } from '../../core/spelling.js';
import { asOp, recorderFor } from '../support/define.js';
import { isFloat, storing } from '../support/settings.js';
import { converted, shapedLike } from '../support/types.js';
import { Adjoints, adjointType } from './adjoints.js';
import { replay } from './history.js';
import { reverseLaunch } from './launch.js';
import { recordFunction } from './recording.js';
import { OP_RULES } from './rules.js';

/** @typedef {import('./history.js').Event} Event */

const OPTIONS = new Vocabulary('valueAndGrad', ['wrt']);
const PLANS_KEPT = 16;

/** @type {WeakMap<BaseGPU, PlanCache>} */
const caches = new WeakMap();
/** @type {WeakMap<Function, { id: number, memory: import('../../api/plan/cache.js').Memory[] }>} */
const functions = new WeakMap();
let functionCount = 0;

/** @param {number} value */
function itself(value) {
  return value;
}

/**
 * @param {unknown} options
 * @param {number} count of the arguments
 * @returns {number[]}
 */
function positionsOf(options, count) {
  const given = checkSettingsObject(options, 'valueAndGrad');
  OPTIONS.check(given);
  const { wrt = [...Array(count).keys()] } = given;
  if (Array.isArray(wrt) && wrt.every((at) => Number.isInteger(at) && at >= 0 && at < count))
    return [...wrt];
  const found = Array.isArray(wrt) ? `[${wrt.map(describe).join(', ')}]` : describe(wrt);
  throw createError('ERR_SETTING', `wrt must list positions below ${count}, not ${found}`);
}

/**
 * An argument under a name of its own, so that other uses of its memory count as constants.
 * @param {Recorder} plan
 * @param {unknown} arg
 */
function sourceFor(plan, arg) {
  let handle;
  if (typeof arg === 'number' || arg instanceof Scalar) {
    const isDouble = arithmeticOf(plan.gpu.defaults, plan.gpu.session) === 'double';
    handle = plan
      .launch(itself, { ...storing(isDouble ? 'float64' : 'float32'), output: [1] }, arg)
      .reshape([]);
    handle.region.isWide = false;
  } else handle = arg instanceof Handle ? plan.check(arg) : plan.operand(arg);
  const { region, byteOffset, shape } = handle;
  return new Handle(
    Object.assign(Object.create(region), { movedTo: { region, byteOffset: 0 } }),
    byteOffset,
    shape,
  );
}

/**
 * Finds, for each event, which arguments depend on the sources.
 * @param {Event[]} events
 * @param {Handle[]} sources
 * @param {Adjoints} adjoints
 */
function findWanted(events, sources, adjoints) {
  const types = new Map(sources.map(({ region, type }) => [region, type]));
  /** @param {unknown} arg */
  const isWanted = (arg) =>
    arg instanceof Handle && arg.length > 0 && types.has(adjoints.spanOf(arg).region);
  return events.map(({ args, results }) => {
    const flags = args.map(isWanted);
    const readsBits = args.some(
      (arg) =>
        arg instanceof Handle &&
        isWanted(arg) &&
        types.get(adjoints.spanOf(arg).region) !== arg.type,
    );
    for (const result of flags.includes(true) ? results : []) {
      if (isFloat(result) || readsBits) types.set(adjoints.spanOf(result).region, result.type);
    }
    return { flags, readsBits };
  });
}

/**
 * @param {Recorder} plan
 * @param {Function} fn
 * @param {unknown[]} given
 */
function recordForward(plan, fn, given) {
  const outer = { plan: Recorder.differentiating, ofFunctions: calls.ofFunctions };
  Recorder.differentiating = plan;
  calls.ofFunctions = recordFunction.bind(null, plan);
  try {
    const value = intercept(recordCall.bind(null, plan), () => fn(...given));
    if (value instanceof Handle && value.length === 1) return plan.check(value);
    const found =
      value instanceof Handle ? `${value.length} elements. Add them up with sum` : describe(value);
    throw createError(
      'ERR_ARGUMENT',
      `valueAndGrad's function must return a handle of one element, not ${found}`,
    );
  } finally {
    Recorder.differentiating = outer.plan;
    calls.ofFunctions = outer.ofFunctions;
  }
}

/**
 * @param {Recorder} plan
 * @param {Function} fn
 * @param {unknown[]} args
 * @param {number[]} wrt
 */
function record(plan, fn, args, wrt) {
  const given = args.map((arg, i) => {
    if (wrt.includes(i)) return sourceFor(plan, arg);
    return typeof arg !== 'object' || arg instanceof Handle || arg instanceof Scalar
      ? arg
      : plan.operand(arg);
  });
  const sources = wrt.map((i) => /** @type {Handle} */ (given[i]));
  const first = plan.block.steps.length;
  const value = recordForward(plan, fn, given);
  const events = replay(plan, plan.block.steps.splice(first), ({ name }) => name in OP_RULES);
  const adjoints = new Adjoints(
    plan,
    sources.map(({ region }) => region),
  );
  const wanted = findWanted(events, sources, adjoints);

  adjoints.add(
    value,
    plan.constant(new (value.type === 'float64' ? Float64Array : Float32Array)([1])),
  );
  for (const [time, event] of [...events.entries()].reverse()) {
    const [{ flags, readsBits }, { label, routine }] = [wanted[time], event.steps[0]];
    asOp(plan, `${label} (gradient)`, () => {
      if (!flags.includes(true)) {
        if (!event.op && routine.grid.scatter) reverseScatter(plan, event, adjoints);
        else for (const result of event.results) adjoints.take(result);
        return;
      }
      const mayBeOne = !event.op && !routine.grid.scatter;
      const seeds = event.results.map((result) => adjoints.take(result, mayBeOne));
      if (!seeds.some(Boolean)) return;
      if (readsBits) {
        throw createError(
          'ERR_UNSUPPORTED',
          `${label} reads the bits of a float as another type, which cannot be differentiated`,
        );
      }
      if (event.op) reverseOp(plan, event, seeds, flags, adjoints);
      else if (event.steps[0].kind === 'copy')
        adjoints.add(Object(event.args[0]), Object(seeds[0]), { length: event.results[0].length });
      else
        reverseLaunch(
          plan,
          event,
          seeds.map((seed, k) => (isFloat(event.results[k]) ? seed : undefined)),
          flags,
          adjoints,
        );
    });
  }
  const totals = new Map(
    [...new Set(sources)].map((source) => {
      const total = asOp(
        plan,
        'gradient',
        () => adjoints.take(source) ?? plan.zeros([source.length], adjointType(source)),
      );
      return [source, shapedLike(total, source)];
    }),
  );
  return { value, grads: sources.map((source) => /** @type {Handle} */ (totals.get(source))) };
}

/**
 * A scatter of constants still overwrites.
 * @param {Recorder} plan
 * @param {Event} event
 * @param {Adjoints} adjoints
 */
function reverseScatter(plan, event, adjoints) {
  const seed = adjoints.take(event.results[0]);
  if (seed) reverseLaunch(plan, event, [seed], [], adjoints);
}

/**
 * @param {Recorder} plan
 * @param {Event} event
 * @param {(Handle | undefined)[]} seeds
 * @param {boolean[]} flags
 * @param {Adjoints} adjoints
 */
function reverseOp(plan, { op, args, savedArgs, savedResults }, seeds, flags, adjoints) {
  const { name, arrays, options } = /** @type {import('../support/define.js').OpCall} */ (op);
  const names = Object.keys(arrays);
  const shares = OP_RULES[name]({
    plan,
    options,
    arrays: Object.fromEntries(names.map((key, i) => [key, /** @type {Handle} */ (savedArgs[i])])),
    results: savedResults,
    seeds: seeds.map((seed, k) => seed && shapedLike(seed, savedResults[k])),
  });
  names.forEach((key, i) => {
    const share = flags[i] && shares[key]?.();
    if (share) adjoints.add(/** @type {Handle} */ (args[i]), share, { length: arrays[key].length });
  });
}

/**
 * A function's value, and its gradients with respect to some of its arguments.
 * @param {BaseGPU | Recorder} where
 * @param {Function} fn takes handles, and returns one of one element
 * @param {unknown[]} args
 * @param {{ wrt?: number[] }} [options]
 */
export function valueAndGrad(where, fn, args, options) {
  const isValid = where instanceof BaseGPU || where instanceof Recorder;
  if (!isValid || typeof fn !== 'function' || !Array.isArray(args)) {
    throw createError(
      'ERR_ARGUMENT',
      'valueAndGrad takes a GPU, a function and an array of its arguments',
    );
  }
  const wrt = positionsOf(options, args.length);
  const plan = recorderFor(where, args);
  if (plan) return record(plan, fn, args, wrt);
  if (Trace.current) {
    /** @type {import('../../api/plan/trace.js').Action} */
    const action = (recorder, values) => Object.values(record(recorder, fn, values, wrt)).flat();
    const [value, ...grads] = Trace.current.note(action, args, 1 + wrt.length);
    return { value, grads };
  }

  const gpu = /** @type {BaseGPU} */ (where);
  const find = () => {
    const known = functions.get(fn) ?? { id: functionCount++, memory: [] };
    const cache = caches.get(gpu) ?? new PlanCache(gpu, PLANS_KEPT);
    functions.set(fn, known);
    caches.set(gpu, cache);
    return cache.find({
      key: `${known.id} ${wrt}`,
      args,
      memory: known.memory,
      labelOf: (i) => `valueAndGrad's argument ${i + 1}`,
      keepingOf: () =>
        arithmeticOf(gpu.defaults, gpu.session) === 'double' ? keepingForOps(gpu) : 'fitting',
      results: 'flat',
      record(recorder, inputs) {
        const { value, grads } = record(recorder, fn, inputs, wrt);
        return {
          value: converted(recorder, value, value.type === 'float16' ? 'float32' : value.type),
          grads,
        };
      },
    });
  };
  /** @param {any} results */
  const finish = ({ value, grads }) => ({ value: value[0], grads });
  if (gpu.defaults.asyncMode) {
    return new Promise((resolve) => {
      const { plan: found, inputs } = find();
      resolve(found.runAsync(...inputs).then(finish));
    });
  }
  const { plan: found, inputs } = find();
  return finish(found.run(...inputs));
}
