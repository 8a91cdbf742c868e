// One call of a function's copy. This is the object that the copy offers its loops to.

import { platform } from '../../core/platform.js';
import { inspect } from '../../frontend/loops/index.js';
import { TOO_SMALL, UNPAID } from './loop.js';
import { Outside } from './outside.js';
import { findAssigned } from './reach.js';
import { Stay, isInert } from './stay.js';

/** @typedef {import('../../frontend/loops/index.js').Obstacle} Obstacle */
/** @typedef {import('./launch.js').NestLaunch} NestLaunch */
/** @typedef {import('./loop.js').CompiledLoop} CompiledLoop */
/** @typedef {Pick<Visit, 'largest' | 'operations' | 'bytesCopied'>} Launched */

const LONGEST_REST = 2 ** 12;
const FOR_GOOD = 2 ** 30;
/** A launch is slow if it takes so many times what JavaScript is estimated to. */
const SLOW_LAUNCH = 4;

export class Visit {
  /** @type {unknown[]} the offered values, as the loop that has just been run leaves them */
  results = [];
  /** @type {{ kernel: import('../../engines/engine.js').EngineKernel, operations: number } | undefined} */
  largest;
  bytesCopied = 0;
  /** Of the loops that were launched, and of those that were not, by their estimates. */
  operations = 0;
  declinedOperations = 0;
  /** @type {{ loop: CompiledLoop, obstacle: Obstacle } | undefined} the first that is not for its size */
  declined;
  isPaying = false;
  /** @type {((name: string) => boolean) | undefined} */
  #isAssigned;
  /** @type {number[]} how many offers of each loop in a row were declined, or slow */
  #streaks;
  /** @type {Set<CompiledLoop>} */
  #launched = new Set();
  /** @type {Set<CompiledLoop>} */
  #offered = new Set();
  /** @type {unknown[] | undefined} of a stretch that has had no offer yet */
  #entered;
  /** @type {Stay | undefined} */
  #stay;
  #owner;
  #scale;

  /**
   * @param {import('./function.js').CompiledFunction} owner
   * @param {unknown[]} roots all that the call is given, to which its outside values are added
   * @param {number} scale by which estimates have proved too low; Infinity to launch every loop
   */
  constructor(owner, roots, scale) {
    this.#owner = owner;
    this.#scale = scale;
    this.roots = roots;
    this.outside = new Outside(owner.scope);
    /** How many more times the copy is to run each loop without offering it. */
    this.rests = new Float64Array(owner.loops.length);
    this.#streaks = owner.loops.map(() => 0);
  }

  /**
   * Whether the call may change an outside variable.
   * @param {string} name
   */
  mayAssign(name) {
    return (this.#isAssigned ??= findAssigned(this.roots, this.outside))(name);
  }

  /** @param {Launched} other what a helper has launched */
  include({ largest, operations, bytesCopied }) {
    this.operations += operations;
    this.bytesCopied += bytesCopied;
    if (largest && largest.operations >= (this.largest?.operations ?? 0)) this.largest = largest;
  }

  /** @returns {Launched} which holds none of the caller's values */
  summary() {
    const { largest, operations, bytesCopied } = this;
    return { largest, operations, bytesCopied };
  }

  /** @param {unknown[]} values that the stretch's scalar code uses */
  enter(values) {
    this.#entered = values;
  }

  leave() {
    const stay = this.#stay;
    this.#entered = undefined;
    if (!stay) return;
    this.#stay = undefined;
    stay.end();
    this.bytesCopied += stay.bytesCopied;
  }

  /** @param {unknown} value */
  same(value) {
    return value;
  }

  /**
   * @param {number} id
   * @param {unknown[]} values
   * @returns {boolean} whether the loop has been run
   */
  run(id, values) {
    const loop = this.#owner.loops[id];
    const operations = loop.operations(values);
    const isRepeated = this.#launched.has(loop) && this.#scale < Infinity;
    const start = isRepeated ? performance.now() : 0;
    let launch;
    try {
      launch = this.#prepare(loop, values, operations, false);
      for (const [i, step] of launch.job.steps.entries()) {
        loop.kernel(launch.job.compiled, i).launch(step.size, launch.bindings, launch.params(step));
        launch.gather(step);
      }
    } catch (error) {
      launch?.undo();
      const obstacle = loop.obstacleFor(error, launch);
      if (loop.overcomes(obstacle)) return this.run(id, values);
      return this.#decline(id, obstacle, operations, values);
    }
    this.#finish(id, launch, operations, values);
    // A loop that is reached again and again must not lose time until the whole call has been timed.
    const isSlow =
      isRepeated && performance.now() - start > SLOW_LAUNCH * operations * platform.costs.jsMs;
    if (isSlow) this.#rest(id);
    else this.#streaks[id] = 0;
    return true;
  }

  /** @type {(id: number, values: unknown[]) => Promise<boolean>} */
  async runAsync(id, values) {
    const loop = this.#owner.loops[id];
    const operations = loop.operations(values);
    let launch;
    try {
      launch = this.#prepare(loop, values, operations, true);
      for (const [i, step] of launch.job.steps.entries()) {
        const kernel = loop.kernel(launch.job.compiled, i);
        const [bindings, params] = [launch.bindings, launch.params(step)];
        await this.#owner.session.queue.run({
          owner: this.#owner,
          inputs: [],
          resultBytes: launch.bytesCopied,
          start: (_, stop) => kernel.launchAsync(step.size, bindings, params, stop),
          hold: () => () => {},
        });
        launch.gather(step);
      }
    } catch (error) {
      launch?.undo();
      const obstacle = loop.obstacleFor(error, launch);
      if (loop.overcomes(obstacle)) return this.runAsync(id, values);
      return this.#decline(id, obstacle, operations, values);
    }
    return this.#finish(id, launch, operations, values);
  }

  /**
   * @param {CompiledLoop} loop
   * @param {unknown[]} values
   * @param {number} operations
   * @param {boolean} isAsync
   */
  #prepare(loop, values, operations, isAsync) {
    const { scope, source } = this.#owner;
    /** @type {Outside | undefined} */
    let now;
    /** @type {(fn: Function, name: string) => unknown} */
    const outside = (fn, name) => {
      const value = this.outside.valueOf(fn, name);
      if (this.outside.isSteady(fn, name)) return value;
      // A function that the copy has made reads the copy's own variables.
      const mayDiffer = source.includes(inspect.sourceOf(fn)) || this.mayAssign(name);
      return mayDiffer ? (now ??= new Outside(scope)).valueOf(fn, name) : value;
    };
    // The scale comes from a whole call's time, which says nothing of each of many offers.
    const scale = this.#offered.has(loop) ? 1 : this.#scale;
    this.#offered.add(loop);
    const scaled = this.#scale === Infinity ? Infinity : operations * scale;
    if (this.#entered?.every(isInert)) this.#stay = new Stay();
    this.#entered = undefined;
    return loop.prepare({ values, outside }, scaled, isAsync, this.#stay);
  }

  /**
   * @param {number} id
   * @param {NestLaunch} launch
   * @param {number} operations
   * @param {unknown[]} values
   */
  #finish(id, launch, operations, values) {
    const loop = this.#owner.loops[id];
    const { method } = loop.candidate;
    launch.commit(values);
    if (method && method !== 'reduce') values[0] = launch.job.fresh;
    this.results = values;
    loop.obstacle = undefined;
    this.#launched.add(loop);
    const largest = { kernel: loop.kernel(launch.job.compiled, 0), operations };
    this.include({ largest, operations, bytesCopied: launch.bytesCopied });
    return true;
  }

  /**
   * @param {number} id
   * @param {Obstacle} obstacle
   * @param {number} operations
   * @param {unknown[]} values
   */
  #decline(id, obstacle, operations, values) {
    const { loops } = this.#owner;
    const loop = loops[id];
    const isSmall = obstacle === TOO_SMALL || obstacle === UNPAID;
    if (!isSmall || !this.#launched.has(loop)) loop.obstacle = obstacle;
    this.isPaying ||= obstacle === UNPAID;
    if (!isSmall) this.declined ??= { loop, obstacle };
    else if (this.#streaks[id] === 0 && loop.obstacle) loop.remember(values);
    this.declinedOperations += operations;
    if (!isSmall) this.#owner.checkStrict(loop);
    if (this.#scale === Infinity && (isSmall || this.#owner.isStrict)) return false;
    this.#rest(id);
    // The loops within one that is too small are smaller still.
    for (const inner of loop.inner) this.rests[inner] = isSmall ? FOR_GOOD : 0;
    return false;
  }

  /** @param {number} id */
  #rest(id) {
    this.rests[id] = Math.min(2 ** this.#streaks[id]++ - 1, LONGEST_REST);
  }
}
