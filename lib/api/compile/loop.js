// One loop of a compiled function: decides on each offer of it, and launches it or declines.

import { platform } from '../../core/platform.js';
import {
  Nest,
  Obstacle,
  asObstacle,
  builtinName,
  classify,
  effortOf,
  inspect,
  lineOf,
} from '../../frontend/loops/index.js';
import { encode } from '../../ir/index.js';
import { boundFor } from '../call/sizes.js';
import { NestLaunch, numberFor, stepsOf, uninitialised } from './launch.js';
import { Outside } from './outside.js';
import { Staging, stagedCount } from './staging.js';

/** @typedef {import('../../engines/engine.js').Context} Context */
/** @typedef {import('../../engines/engine.js').EngineKernel} EngineKernel */
/** @typedef {import('../../frontend/index.js').CompiledKernel} CompiledKernel */
/** @typedef {import('../../frontend/loops/index.js').Offer} Offer */
/** @typedef {import('../../frontend/loops/index.js').Schedule} Schedule */

const REFUSALS = ['ERR_UNSUPPORTED', 'ERR_NO_BACKEND', 'ERR_OUT_OF_MEMORY', 'ERR_LIMIT'];
const NESTS_KEPT = 8;
/** A loop that has been traced so often sees ever new kinds of value, and gets no more traces. */
const MOST_TRACES = 64;
/** Copying a number out of a plain array, with the check that no getter gives it. */
const STAGING_OPERATIONS = 40;
/** Tracing and scheduling a nest cost a few times what a kernel's start does. */
const STARTS_FOR_A_NEST = 4;

export const TOO_SMALL = new Obstacle('it is too little work to be worth a launch');
export const UNPAID = new Obstacle('it has yet to earn the time that compiling takes');

export class CompiledLoop {
  /** @type {Obstacle | undefined} why its latest offer was declined */
  obstacle;
  /** @type {{ schedule: Schedule, compiled?: CompiledKernel, facts?: number[] } | undefined} the latest */
  plan;
  /** How often it was launched in the latest stretch that it is part of. */
  launchesInStay = 0;
  /** @type {Nest[]} the latest first */
  #nests = [];
  #traces = 0;
  /** @type {Set<string>} */
  #overrun = new Set();
  #unpaidMs = STARTS_FOR_A_NEST * platform.costs.startMs();
  /** @type {Map<string, number>} */
  #bounds = new Map();
  /** @type {WeakMap<CompiledKernel, EngineKernel[]>} one for each step, so that each keeps its sizes */
  #kernels = new WeakMap();
  /** @type {((values: unknown[]) => number) | undefined} */
  #effort;
  /** @type {unknown[]} */
  #remembered = [];
  #owner;

  /**
   * @param {import('../../frontend/loops/index.js').Candidate} candidate
   * @param {import('../../frontend/loops/index.js').Candidate[]} candidates all of the function's
   * @param {import('./function.js').CompiledFunction} owner
   */
  constructor(candidate, candidates, owner) {
    /** The positions of the loops within it. */
    this.inner = candidate.inner.map((other) => candidates.indexOf(other));
    this.candidate = candidate;
    this.obstacle = candidate.obstacle;
    this.#owner = owner;
  }

  /** @param {unknown[]} values */
  operations(values) {
    return (this.#effort ??= effortOf(this.candidate))(values);
  }

  /**
   * @param {Offer} offer
   * @param {number} operations Infinity for a loop that is to be launched whether or not that pays
   * @param {boolean} isAsync
   * @param {import('./stay.js').Stay} [stay]
   * @returns {NestLaunch}
   * @throws {Obstacle}
   */
  prepare(offer, operations, isAsync, stay) {
    const { costs } = platform;
    if (operations < costs.surelyEngine) throw TOO_SMALL;
    if ((this.#unpaidMs -= operations * costs.coldJsMs) > 0) throw UNPAID;
    this.plan = undefined;
    const fresh = this.extend(offer.values);
    const { nest, found } = this.#nestFor(offer);
    const schedule = nest.schedule(found);
    this.plan = { schedule };
    if (schedule.obstacle) throw schedule.obstacle;
    const reads = nest.reads.all;
    if (operations < Infinity && schedule.isNarrow)
      throw new Obstacle('it has too few iterations to share out');
    if (operations < STAGING_OPERATIONS * stagedCount(reads, found, fresh)) {
      throw new Obstacle(
        'copying its plain arrays would take longer than it does: use typed arrays',
      );
    }
    // Rows are staged from the caller's own memory.
    const hasRows = reads.some(({ type, isMany }) => type === 'typed' && isMany);
    if (hasRows) stay?.settle();
    const staging = new Staging(reads, found, fresh, schedule.pushed(found));
    const steps = stepsOf(schedule);
    if (steps.length === 0) throw TOO_SMALL;
    const compiled = nest.code(schedule, { offer, found }, this.#sizes(steps, found));
    const job = { schedule, steps, compiled, reads, found, fresh, staging };
    const stays = !hasRows && stay?.admits(this, this.kernel(compiled, 0), staging.inPlace);
    const context = /** @type {Context} */ (this.#owner.session.context());
    const launch = new NestLaunch(
      job,
      isAsync,
      stays ? (array) => stay?.hold(array, context) : undefined,
    );
    const facts = [...steps[0].size, ...launch.lengths, ...launch.params(steps[0])];
    this.plan = { schedule, compiled, facts };
    return launch;
  }

  /**
   * Keeps an offer that was too small to compile, in case someone asks what would become of it.
   * @param {unknown[]} values
   */
  remember(values) {
    const { operands, captures } = this.candidate;
    this.#remembered = values
      .slice(0, operands.length + captures.length)
      .map((value) => (inspect.isObject(value) ? new WeakRef(Object(value)) : value));
  }

  /** Compiles the offer that it remembers, and runs nothing. */
  rehearse() {
    const { captures, operands } = this.candidate;
    const values = this.#remembered.map((kept) => (kept instanceof WeakRef ? kept.deref() : kept));
    /** @type {(value: unknown, i: number) => boolean} */
    const isGone = (value, i) =>
      value === undefined &&
      this.#remembered[i] !== undefined &&
      !captures[i - operands.length]?.helper;
    if (values.some(isGone)) return { obstacle: this.obstacle };
    const [outside, unpaidMs] = [new Outside(this.#owner.scope), this.#unpaidMs];
    try {
      this.prepare({ values, outside: (fn, name) => outside.valueOf(fn, name) }, Infinity, false);
      return { plan: this.plan };
    } catch (error) {
      return { obstacle: this.obstacleFor(error) };
    } finally {
      this.#unpaidMs = unpaidMs;
    }
  }

  /**
   * @param {CompiledKernel} compiled
   * @param {number} step
   */
  kernel(compiled, step) {
    const kernels = this.#kernels.get(compiled) ?? [];
    this.#kernels.set(compiled, kernels);
    if (!kernels[step]) {
      const { session, name } = this.#owner;
      const context = session.context();
      if (!context) throw new Obstacle(session.whyJs);
      const options = { name: `${name}:${lineOf(this.candidate)}`, wait: true, compiled };
      kernels[step] = context.createKernel(encode(compiled.program), options);
    }
    return kernels[step];
  }

  /**
   * @param {unknown} error
   * @param {NestLaunch} [launch] whose writes have been undone
   * @returns {Obstacle} unless JavaScript cannot take over, in which case it throws
   */
  obstacleFor(error, launch) {
    const { fault, code } = Object(error);
    if (fault && launch?.job.compiled.faults.length) {
      return (
        launch.job.schedule.unproven[fault.code - 1]?.failure ??
        new Obstacle('a loop within it ran for very long')
      );
    }
    // After any other failure, a part of the arrays may have been written.
    if (launch && !REFUSALS.includes(code) && !(error instanceof Obstacle)) throw error;
    return asObstacle(error);
  }

  /**
   * Lets its code read a typed array beyond its ends from now on, if that was the obstacle.
   * @param {Obstacle} obstacle
   */
  overcomes({ overrun }) {
    if (overrun === undefined || this.#overrun.has(overrun)) return false;
    this.#overrun = new Set(this.#overrun).add(overrun);
    this.#nests = [];
    return true;
  }

  /** @param {Offer} offer */
  #nestFor(offer) {
    for (const nest of this.#nests) {
      // What stood in the way of fractions may not of whole numbers.
      const found = nest.reads.repeat(offer, !nest.hasRun);
      if (found) return { nest, found };
    }
    if (++this.#traces > MOST_TRACES) throw new Obstacle('the kinds of its values keep changing');
    /** @type {unknown[]} */
    const found = [];
    const nest = new Nest(this.candidate, this.#owner.arithmetic, this.#overrun, { offer, found });
    this.#nests = [nest, ...this.#nests.slice(0, NESTS_KEPT - 1)];
    return { nest, found };
  }

  /**
   * Adds the value that a method's trace expects after the others.
   * @param {unknown[]} values
   * @returns {unknown} the array that the call is to give, if it gives one
   */
  extend(values) {
    const { method, node, operands, captures } = this.candidate;
    values.length = operands.length + captures.length;
    const [list, source] = values;
    if (!method || method === 'forEach') return undefined;
    if (method === 'reduce') {
      if (node.arguments.length > 1) return undefined;
      if (!inspect.lengthOf(list)) throw TOO_SMALL;
      return void values.push(inspect.memberOf(list, 0));
    }
    const Type = method === 'from' ? list : inspect.memberOf(list, 'constructor');
    const name = builtinName(Type) ?? '';
    let length = inspect.lengthOf(method === 'from' ? source : list);
    if (method === 'from' && length === undefined && inspect.isOnlyLength(source))
      length = Object(source).length;
    const isUsual = name.endsWith('Array') && (method === 'map' || inspect.hasUsualFrom(Type));
    if (!isUsual || length === undefined)
      throw new Obstacle(`it is not the ${method} of an ordinary array`);
    const element = name === 'Array' ? '' : classify(new /** @type {any} */ (Type)(0))[1];
    values.push(element ? uninitialised(element, length) : new Array(length));
    return values.at(-1);
  }

  /**
   * @param {import('./launch.js').Step[]} steps
   * @param {unknown[]} found
   * @returns {import('../../frontend/index.js').Sizes}
   */
  #sizes(steps, found) {
    /** @param {import('../../frontend/index.js').SizeSource} source */
    const bound = (source) => {
      const key = 'axis' in source ? `axis ${source.axis}` : String(Object(source).index);
      const size = Math.max(...steps.map((step) => Math.abs(numberFor(source, step, found))));
      this.#bounds.set(key, boundFor(size, this.#bounds.get(key)));
      return Number(this.#bounds.get(key));
    };
    return { bound, exactly: () => NaN };
  }
}
