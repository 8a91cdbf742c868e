// Makes one recording function serve alone, inside a plan and inside a pipeline.

import { isPicture } from '../../api/arguments/pictures.js';
import { checkSignal } from '../../api/async/signal.js';
import { BaseGPU } from '../../api/gpu.js';
import { PlanCache } from '../../api/plan/cache.js';
import { Handle, Scalar } from '../../api/plan/handle.js';
import { Recorder, keepingForOps } from '../../api/plan/recorder.js';
import { Trace } from '../../api/plan/trace.js';
import { Texture } from '../../api/texture.js';
import { describe, isPlainObject } from '../../core/describe.js';
import { isList } from '../../core/elements.js';
import { createError } from '../../core/errors.js';
import { storing } from './settings.js';
import { readShortLists } from './short.js';

/**
 * @template Options
 * @typedef {object} Definition
 * @property {string} name
 * @property {string[]} arrays names of its array arguments. One that ends in '?' may be left out.
 * @property {string[]} [options] names of the options that it takes, all of them plain data
 * @property {(given: Record<string, unknown>) => string[] | null} [keys] of its results, where it
 *   gives an object of several. `given` has the arrays by name.
 * @property {(plan: Recorder, arrays: Record<string, Handle>, options: Options) =>
 *   Handle | Record<string, Handle>} record
 * @property {(plan: Recorder, lists: Record<string, import('./short.js').List>, options: Options) =>
 *   unknown} [plainly] gives the same for short lists, or else undefined
 * @property {(results: Record<string, unknown>) => unknown} [finish] changes what it gives alone
 */

/**
 * @typedef {object} OpCall
 * @property {string} name
 * @property {Record<string, Handle>} arrays
 * @property {Record<string, any>} options
 * @property {Handle | Record<string, Handle>} result
 */

const PLANS_KEPT = 64;

/**
 * The GPU stands for the recorder of the handles that come with it, and for that of a function that
 * is being differentiated.
 * @param {BaseGPU | Recorder} where
 * @param {unknown[]} args
 */
export function recorderFor(where, args) {
  if (where instanceof Recorder) return where;
  const owner =
    args.find((arg) => arg instanceof Handle)?.region.block.owner ?? Recorder.differentiating;
  return owner instanceof Recorder && owner.gpu === where ? owner : undefined;
}

/**
 * Records kernels that count on reading 0 past the end, and take their arithmetic from their data.
 * @template Result
 * @param {Recorder} recorder
 * @param {string} name
 * @param {() => Result} record
 */
export function asOp(recorder, name, record) {
  const { defaults } = recorder;
  recorder.defaults = { checkBounds: false, ...storing('float32') };
  try {
    return recorder.label(name, record);
  } finally {
    recorder.defaults = defaults;
  }
}

/** @type {WeakMap<BaseGPU, PlanCache>} */
const caches = new WeakMap();

/**
 * The op is called as `op(where, ...arrays, options)`. On a Recorder it gives handles. On a GPU it
 * runs at once, and gives what a kernel would, or Textures if its first array is one.
 * @template Options
 * @param {Definition<Options>} definition
 * @returns {(where: BaseGPU | Recorder, ...args: unknown[]) => unknown}
 */
export function defineOp(definition) {
  const { name } = definition;
  /** @type {(where: BaseGPU | Recorder, args: unknown[], signal?: AbortSignal) => unknown} */
  const call = (where, args, signal) => {
    if (!(where instanceof BaseGPU || where instanceof Recorder)) {
      throw createError('ERR_ARGUMENT', `${name} takes a GPU first, not ${describe(where)}`);
    }
    const last = args.at(-1);
    const hasOptions = isPlainObject(last) && !isPicture(last);
    const options = hasOptions ? checkOptions(definition, args.pop()) : {};
    const given = nameArrays(definition, args);
    const names = Object.keys(given);
    const values = Object.values(given);

    /** @type {(recorder: Recorder, arrays: unknown[]) => Handle | Record<string, Handle>} */
    const record = (recorder, arrays) => {
      const handles = arrays.map((array, i) => [
        names[i],
        handleOf(recorder, array, name, names[i]),
      ]);
      const typed = /** @type {Options} */ (options);
      const named = Object.fromEntries(handles);
      const first = recorder.block.steps.length;
      const result = asOp(recorder, name, () => definition.record(recorder, named, typed));
      if (recorder === Recorder.differentiating) {
        /** @type {OpCall} */
        const op = { name, arrays: named, options, result };
        for (const step of recorder.block.steps.slice(first)) {
          if (step.kind !== 'repeat') step.ops = [op, ...(step.ops ?? [])];
        }
      }
      return result;
    };
    where = recorderFor(where, values) ?? where;
    if (where instanceof Recorder) return record(where, values);
    if (Trace.current) return trace(Trace.current, record, values, definition.keys?.(given));

    signal?.throwIfAborted();
    const short = definition.plainly && readShortLists(where, name, given);
    const result = short && definition.plainly?.(short.plan, short.lists, Object(options));
    if (result != null) return result;

    if (!caches.has(where)) caches.set(where, new PlanCache(where, PLANS_KEPT));
    const { plan, inputs } = /** @type {PlanCache} */ (caches.get(where)).find({
      key: `${name} ${names} ${JSON.stringify(options, exactly)}`,
      family: name,
      args: values,
      labelOf: (i) => `${name}'s "${names[i]}"`,
      keepingOf: () => keepingForOps(where),
      results: values[0] instanceof Texture ? 'textures' : 'rows',
      record,
    });
    /** @param {unknown} results */
    const finish = (results) => definition.finish?.(Object(results)) ?? results;
    if (where.defaults.asyncMode) return plan.runAsync(...inputs, { signal }).then(finish);
    return finish(plan.run(...inputs));
  };
  return (where, ...args) => {
    const isAsync =
      where instanceof BaseGPU &&
      where.defaults.asyncMode &&
      !Trace.current &&
      !recorderFor(where, args);
    if (!isAsync) return call(where, args);
    return new Promise((resolve) => resolve(call(where, args, takeOpSignal(args))));
  };
}

/** @param {unknown[]} args whose options, if any, are left without their `signal` */
function takeOpSignal(args) {
  const last = args.at(-1);
  if (!isPlainObject(last) || !('signal' in last)) return undefined;
  const { signal, ...options } = last;
  args[args.length - 1] = options;
  return checkSignal(signal);
}

/** @type {(key: string, value: unknown) => unknown} JSON has no NaN or infinities */
const exactly = (_, value) =>
  typeof value === 'number' && !isFinite(value) ? [`${value}`] : value;

/**
 * @param {{ name: string, options?: string[] }} definition
 * @param {unknown} given
 */
function checkOptions({ name, options: known = [] }, given) {
  const entries = Object.entries(Object(given)).map(([key, value]) => {
    if (known.includes(key)) return [key, copyOption(value, `${name}'s "${key}"`)];
    const takes = known.length > 0 ? `It takes ${known.join(', ')}` : 'It takes none';
    throw createError('ERR_SETTING', `${name} has no option "${key}". ${takes}.`);
  });
  return Object.fromEntries(entries);
}

/**
 * Options are the key of a cached plan, and a pipeline keeps them, so they must be plain data.
 * @param {unknown} value
 * @param {string} label
 * @param {number} [depth] of the lists that it may be
 * @returns {unknown}
 */
function copyOption(value, label, depth = 2) {
  if (value == null || ['number', 'string', 'boolean'].includes(typeof value)) return value;
  if (isList(value) && depth > 0) {
    return Array.from(value, (item) => copyOption(item, label, depth - 1));
  }
  throw createError('ERR_SETTING', `${label} cannot be ${describe(value)}`);
}

/**
 * @param {{ name: string, arrays: string[] }} definition
 * @param {unknown[]} args
 */
function nameArrays({ name, arrays }, args) {
  /** @type {Record<string, unknown>} */
  const given = {};
  arrays.forEach((declared, i) => {
    if (args[i] != null) given[declared.replace('?', '')] = args[i];
    else if (!declared.endsWith('?'))
      throw createError('ERR_ARGUMENT', `${name} needs "${declared}"`);
  });
  if (args.slice(arrays.length).every((extra) => extra === undefined)) return given;
  throw createError('ERR_ARGUMENT', `${name} takes ${arrays.join(', ')} and an object of options`);
}

/**
 * @param {Recorder} recorder
 * @param {unknown} value
 * @param {string} op
 * @param {string} name
 */
function handleOf(recorder, value, op, name) {
  if (typeof value !== 'object' || value instanceof Scalar) {
    throw createError('ERR_ARGUMENT', `${op}'s "${name}" must be an array`);
  }
  return value instanceof Handle ? recorder.check(value) : recorder.operand(value);
}

/**
 * @param {Trace} current
 * @param {(recorder: Recorder, arrays: unknown[]) => Handle | Record<string, Handle>} record
 * @param {unknown[]} values
 * @param {string[] | null | undefined} keys
 */
function trace(current, record, values, keys) {
  /** @type {import('../../api/plan/trace.js').Action} */
  const action = (recorder, arrays) => {
    const result = record(recorder, arrays);
    return result instanceof Handle ? [result] : (keys ?? []).map((key) => result[key]);
  };
  const tokens = current.note(action, values, keys?.length ?? 1);
  return keys ? Object.fromEntries(keys.map((key, k) => [key, tokens[k]])) : tokens[0];
}
