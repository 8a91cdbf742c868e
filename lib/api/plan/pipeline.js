// gpu.js's `createPipeline`, as a front for plans.

import { counted, describe } from '../../core/describe.js';
import { createError } from '../../core/errors.js';
import { dispose } from '../../core/platform.js';
import { Vocabulary } from '../../core/spelling.js';
import { onAbort, takeSignal } from '../async/signal.js';
import { flag } from '../settings.js';
import { PlanCache } from './cache.js';
import { Trace } from './trace.js';

const SHAPES_KEPT = 8;

/** gpu.js's `threads` picks between executors that do not exist here. */
const SETTINGS = new Vocabulary('a pipeline', ['constants', 'threads']);

class Pipeline {
  /** @type {Trace | null} */
  trace = null;
  /** @type {import('./plan.js').Plan | null} the latest to run */
  plan = null;
  /** @type {Promise<unknown>} settles after every call so far */
  #tail = Promise.resolve();
  /** @type {Map<Promise<unknown>, import('./plan.js').Plan>} */
  #running = new Map();
  #destroyed = false;
  /** @type {import('./cache.js').Memory[]} */
  #memory = [];

  /**
   * @param {import('../gpu.js').BaseGPU} gpu
   * @param {Function} source
   * @param {unknown} constants
   */
  constructor(gpu, source, constants) {
    this.gpu = gpu;
    this.source = source;
    this.plans = new PlanCache(gpu, SHAPES_KEPT);
    /** @type {Record<string, unknown>} */
    this.constants = {};
    this.setConstants(constants);
  }

  /** @param {unknown} constants */
  setConstants(constants) {
    if (constants != null && typeof constants !== 'object') {
      throw createError('ERR_SETTING', `constants must be an object, not ${describe(constants)}`);
    }
    this.constants = { ...constants };
    this.#forget();
  }

  /** @param {unknown[]} args */
  async call(args) {
    const signal = takeSignal(args);
    signal?.throwIfAborted();
    const result = this.#run(args, signal);
    // Plans for other shapes may finish sooner.
    const inOrder = Promise.allSettled([this.#tail, result]).then(() => result);
    this.#tail = inOrder.then(ignore, ignore);
    if (!signal) return inOrder;
    return new Promise((resolve, reject) => {
      inOrder.then(resolve, reject).finally(onAbort(signal, reject));
    });
  }

  /**
   * @param {unknown[]} args
   * @param {AbortSignal | undefined} signal
   */
  async #run(args, signal) {
    const { gpu, source, constants } = this;
    if (this.#destroyed) throw createError('ERR_DESTROYED', 'This pipeline has been destroyed');
    const trace = (this.trace ??= new Trace(gpu, source.bind({ constants }), args.length));
    if (args.length !== trace.arity) {
      const takes = counted(trace.arity, 'argument');
      throw createError(
        'ERR_ARGUMENT',
        `The pipeline takes ${takes}, and was given ${args.length}`,
      );
    }
    const { plan, inputs } = this.plans.find({
      key: '',
      args,
      labelOf: (i) => `The pipeline's argument ${i + 1}`,
      keepingOf: (i) => trace.keepings[i] ?? 'fitting',
      memory: this.#memory,
      results: 'rows',
      record: (recorder, declared) => trace.record(recorder, declared),
    });
    this.plan = plan;
    const running = plan.runAsync(...inputs, { signal });
    this.#running.set(running, plan);
    return running.finally(() => this.#running.delete(running));
  }

  [dispose]() {
    for (const plan of new Set(this.#running.values())) plan[dispose]();
    this.destroy();
  }

  async destroy() {
    this.#destroyed = true;
    this.#forget();
    this.gpu.session.pipelines.remove(this);
    await this.#tail;
  }

  #forget() {
    this.plans.destroy();
    this.trace?.release();
    this.trace = this.plan = null;
  }
}

function ignore() {}

/**
 * @param {import('../gpu.js').BaseGPU} gpu
 * @param {unknown} source
 * @param {Record<string, unknown>} settings
 */
export function createPipeline(gpu, source, settings) {
  if (typeof source !== 'function') {
    throw createError('ERR_ARGUMENT', `createPipeline takes a function, not ${describe(source)}`);
  }
  if (gpu.mode === 'dev') {
    throw createError('ERR_PIPELINE', 'createPipeline is not supported in dev mode');
  }
  SETTINGS.check(settings);
  flag(settings.threads ?? false, 'threads');
  const pipeline = new Pipeline(gpu, source, settings.constants);
  gpu.session.pipelines.add(pipeline);

  /** @param {unknown[]} args */
  const callable = (...args) => pipeline.call(args);
  const members = {
    /** @param {unknown} constants */
    setConstants(constants) {
      pipeline.setConstants(constants);
      return callable;
    },
    /** @param {unknown} [options] */
    explain(options) {
      if (pipeline.plan) return pipeline.plan.explain(options);
      throw createError(
        'ERR_PIPELINE',
        "A pipeline's plan depends on its arguments: call it first",
      );
    },
    destroy: () => pipeline.destroy(),
    [dispose]: () => pipeline[dispose](),
    get lastRun() {
      return pipeline.plan?.lastRun ?? null;
    },
    get backend() {
      return pipeline.plan?.lastRun?.backend ?? null;
    },
    get executorKind() {
      return pipeline.plan?.summary.native ? 'fused-native' : 'generic';
    },
    get fallbackReason() {
      return pipeline.plan?.fallbackReason ?? null;
    },
    get plan() {
      const { plan, trace } = pipeline;
      return plan && { calls: trace?.callCount, ...plan.summary };
    },
  };
  return Object.defineProperties(callable, Object.getOwnPropertyDescriptors(members));
}
