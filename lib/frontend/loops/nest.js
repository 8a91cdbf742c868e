// A candidate loop, for values of certain kinds: its trace, its schedules and their code.

import { BoundedCache } from '../../core/cache.js';
import { lower } from '../compile.js';
import { Result } from '../graph/node.js';
import { SMALL_LIMIT } from '../kinds.js';
import { Variants } from '../variants.js';
import { Obstacle } from './obstacle.js';
import { Evaluation } from './schedule/affine.js';
import { rewrite } from './schedule/rewrite.js';
import { Schedule } from './schedule/schedule.js';
import { Survey } from './schedule/survey.js';
import { traceNest } from './trace/nest.js';
import { Reads } from './trace/reads.js';

/** @typedef {import('./trace/reads.js').Offer} Offer */
/** @typedef {{ offer: Offer, found: unknown[] }} Sample */

/**
 * Whatever goes wrong before a launch, JavaScript can still run the loop.
 * @param {unknown} error
 * @returns {Obstacle}
 */
export function asObstacle(error) {
  if (error instanceof Obstacle) return error;
  const { code, message } = Object(error);
  if (code === 'ERR_LIMIT')
    return new Obstacle(`it is ${/past the limit[^.]*/.exec(message) ?? 'too large'}`);
  return new Obstacle(`${code ? 'it could not be launched' : 'the compiler failed'} (${message})`);
}

export class Nest {
  reads = new Reads();
  /** Whether code has been made for it. */
  hasRun = false;
  /** @type {Obstacle | undefined} one that holds for all values of these kinds */
  obstacle;
  /** @type {Survey | undefined} */
  #survey;
  /** @type {Schedule | undefined} */
  #latest;
  /** @type {Set<number>} */
  #assigned = new Set();
  /** @type {BoundedCache<Variants>} */
  #variants = new BoundedCache(16);
  /** @type {Sample | undefined} of the launch that is being compiled for */
  #sample;
  #candidate;
  #arithmetic;
  #overrun;

  /**
   * @param {import('./source/candidates.js').Candidate} candidate
   * @param {{ double: boolean, reproducible: boolean }} arithmetic
   * @param {Set<string>} overrun the typed arrays that have been read beyond their ends
   * @param {Sample} sample whose `found` it fills
   */
  constructor(candidate, arithmetic, overrun, sample) {
    this.#overrun = overrun;
    this.#candidate = candidate;
    this.#arithmetic = arithmetic;
    try {
      this.#survey = this.#trace(sample);
    } catch (error) {
      this.obstacle = asObstacle(error);
    }
  }

  /** @param {unknown[]} found */
  schedule(found) {
    if (!this.#survey) throw this.obstacle;
    if (!this.#latest?.holdsFor(found)) this.#latest = new Schedule(this.#survey, found);
    return this.#latest;
  }

  /**
   * @param {Schedule} schedule
   * @param {Sample} sample
   * @param {import('../types.js').Sizes} sizes
   * @returns {import('../types.js').CompiledKernel} Fault n is that of `schedule.unproven[n - 1]`.
   */
  code({ key, axes }, sample, sizes) {
    const manyThreads = axes.some(({ count }) => count > SMALL_LIMIT);
    /** @param {import('../variants.js').Ask} ask */
    const make = (ask) => {
      // Rewriting uses a graph up, so each program is traced anew.
      const now = /** @type {Sample} */ (this.#sample);
      const schedule = new Schedule(this.#trace(now), now.found);
      const { graph, signature, written } = schedule.survey.trace;
      signature.manyThreads = manyThreads;
      const elements = [...written.map(({ kind }) => kind.element), ...rewrite(schedule)];
      const outputs = elements.map((element) => ({ element, vector: 1 }));
      const faults = schedule.unproven.map(() => /** @type {const} */ ({ kind: 'read', name: '' }));
      return lower(graph, { signature, target: 'native', ask, outputs, faults }).compiled;
    };
    this.#sample = sample;
    this.hasRun = true;
    try {
      return this.#variants.get(key + manyThreads, () => new Variants(make, sizes)).at(sizes);
    } finally {
      this.#sample = undefined;
    }
  }

  /** @param {Sample} sample */
  #trace(sample) {
    const subject = {
      candidate: this.#candidate,
      reads: this.reads,
      assigned: this.#assigned,
      overrun: this.#overrun,
      ...sample,
    };
    return new Survey(traceNest(subject, this.#arithmetic));
  }
}

/**
 * What a launch leaves in variables and members.
 * @param {Survey} survey
 * @param {unknown[]} found
 * @returns {{ totals: number[][], finish: () => [import('./trace/nest.js').Outcome['target'], number | boolean][] }}
 *   `totals` has each reduction's first values, for `combine`.
 */
export function outcomesOf({ reductions, trace: { outcomes } }, found) {
  const evaluation = new Evaluation(found);
  const totals = reductions.map(({ members, partials }) => [
    ...members.map(({ args }) => Number(evaluation.value(args[0]))),
    ...(partials ? [-1] : []),
  ]);
  /** @param {import('../graph/node.js').Node} node */
  const valueOf = (node) => {
    if (!(node instanceof Result)) return Number(evaluation.value(node));
    const at = reductions.findIndex(({ members }) => members.includes(node.carried));
    return totals[at][reductions[at].members.indexOf(node.carried)];
  };
  const finish = () =>
    outcomes.map(
      ({ target, node }) =>
        /** @type {[any, any]} */ ([target, node.bool ? valueOf(node) !== 0 : valueOf(node)]),
    );
  return { totals, finish };
}
