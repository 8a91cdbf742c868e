// Chooses, for the numbers of one launch, which loops of a nest become its threads.

import { isCounter } from '../../graph/analyse.js';
import { Result } from '../../graph/node.js';
import { LARGEST_SIZE } from '../../kinds.js';
import { Obstacle } from '../obstacle.js';
import { Evaluation, isLaunchValue } from './affine.js';
import { mayCollide } from './dependence.js';
import { findRecords, hasGaps } from './records.js';
import { isWithin } from './surgery.js';

/** @typedef {import('../../graph/node.js').Loop} Loop */
/** @typedef {import('./survey.js').Survey} Survey */
/** @typedef {import('./survey.js').Written} Written */

const MOST_AXES = 3;
/** A loop with fewer iterations would not fill a vector, and is better unrolled. */
const FEW_ITERATIONS = 8;

export class Schedule {
  /** @type {{ loop: Loop, count: number }[]} x first */
  axes = [];
  /** @type {Map<Loop, string>} why each of the chain's other loops runs in order */
  ordered = new Map();
  /** @type {Written[]} those that threads add to at the same places */
  scattered = [];
  /** @type {import('../../graph/node.js').Requirement[]} */
  unproven = [];
  /** @type {import('./records.js').Records[]} */
  records = [];
  /** @type {Obstacle | undefined} */
  obstacle;
  /** Equal keys mean equal code. */
  key = '';
  #evaluation;

  /**
   * @param {Survey} survey
   * @param {unknown[]} found by the trace's reads
   */
  constructor(survey, found) {
    const { chain, requirements, written } = survey;
    const evaluation = (this.#evaluation = new Evaluation(found));
    this.survey = survey;

    const options = chain.flatMap((loop) => {
      const count = loop.bound && evaluation.affine(loop.bound.count);
      const colliding = written.filter((one) => this.#collides(loop, one));
      const why = survey.whyOrdered(loop) ?? this.#whyNotAnAxis(loop, count, colliding);
      if (why) this.ordered.set(loop, why);
      return why ? [] : [{ loop, count: Math.max(count?.constant ?? 0, 0), colliding }];
    });
    // Additions that meet are slow, and worth it only where nothing else is parallel.
    let chosen = options.filter(({ colliding }) => colliding.length === 0);
    if (!chosen.some(({ count }) => count >= FEW_ITERATIONS)) chosen = options;
    if (chosen.some(({ count }) => count >= FEW_ITERATIONS)) {
      chosen = chosen.filter(({ count }) => count >= FEW_ITERATIONS);
    }
    const stores = written.flatMap(({ accesses }) => accesses.filter(({ op }) => op === 'store'));
    /** @param {Loop} loop */
    const strideOf = (loop) =>
      Math.abs(stores[0] ? (evaluation.affine(stores[0].args[0])?.terms.get(loop) ?? 0) : 0);
    chosen = chosen.toReversed().sort((a, b) => strideOf(a.loop) - strideOf(b.loop));
    this.axes = chosen.slice(0, MOST_AXES);
    this.scattered = [...new Set(chosen.slice(0, MOST_AXES).flatMap(({ colliding }) => colliding))];

    const reason = this.#whyNot(stores);
    if (reason) {
      this.obstacle = new Obstacle(reason);
      return;
    }
    this.unproven = requirements.filter((requirement) => !evaluation.proves(requirement));
    this.records = written
      .filter((one) => !this.scattered.includes(one))
      .flatMap((one) => findRecords(evaluation, one, this.axes[0].loop) ?? [])
      .filter((records) => !hasGaps(records) || !survey.trace.isShared(records.written.array));
    this.key = JSON.stringify([
      this.records.map((records) => [
        written.indexOf(records.written),
        records.size,
        records.fields,
      ]),
      this.axes.map(({ loop }) => chain.indexOf(loop)),
      this.scattered.map((one) => written.indexOf(one)),
      this.unproven.map((requirement) => requirements.indexOf(requirement)),
    ]);
  }

  /** Whether it has too few threads to be any faster than the loops within it would be. */
  get isNarrow() {
    return this.axes.reduce((threads, { count }) => threads * count, 1) < FEW_ITERATIONS;
  }

  /**
   * How many numbers a launch pushes to each list.
   * @param {unknown[]} found
   */
  pushed(found) {
    const counts = new Map();
    for (const { target, node } of this.survey.trace.outcomes) {
      if (Object(target).step === 'pushed') counts.set(target, new Evaluation(found).value(node));
    }
    return counts;
  }

  /** @param {unknown[]} found */
  holdsFor(found) {
    for (const [id, value] of this.#evaluation.used) {
      if (!Object.is(Number(found[id]), value)) return false;
    }
    return true;
  }

  /** @param {import('../../graph/node.js').Node[]} stores */
  #whyNot(stores) {
    const { trace, reductions, unreduced, written } = this.survey;
    const { loop, outcomes } = trace;
    if (this.axes.length === 0) return this.ordered.get(loop);
    if (written.some(({ accesses }) => accesses.some((node) => !isWithin(node, loop)))) {
      return 'its head uses an array that it writes';
    }
    const members = reductions.flatMap((reduction) => reduction.members);
    const unknown = outcomes.find(({ node, target }) => {
      const member = members.find((one) => node instanceof Result && one === node.carried);
      if (member && Object(target).step === 'pushed') return true;
      return !isLaunchValue(member ? member.args[0] : node);
    });
    if (unknown) {
      const isCarried = unknown.node instanceof Result && unreduced.includes(unknown.node.carried);
      return (isCarried && this.ordered.get(loop)) || `the ${unknown.label} that it leaves is used`;
    }
    if (reductions.length === 0 && stores.length === 0) return 'it leaves nothing behind';
  }

  /**
   * @param {Loop} loop
   * @param {import('./affine.js').Affine | undefined} count
   * @param {Written[]} colliding
   */
  #whyNotAnAxis(loop, count, colliding) {
    if (!count || count.terms.size > 0) return 'the number of its iterations varies';
    if (count.constant > LARGEST_SIZE) return 'it has 2^30 iterations or more';
    const counters = loop.carried.filter((node) => isCounter(node) && this.survey.users.has(node));
    if (counters.some((node) => !this.#evaluation.affine(node))) return 'a counter may pass 2^52';
    const shared = colliding.find(({ additions }) => !additions);
    return shared && `its iterations may use the same element of ${shared.array.label}`;
  }

  /**
   * @param {Loop} loop
   * @param {Written} written
   */
  #collides(loop, { accesses }) {
    return accesses.some(
      (store) =>
        store.op === 'store' &&
        accesses.some((other) => mayCollide(this.#evaluation, loop, [store, other])),
    );
  }
}
