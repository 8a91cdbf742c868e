// One run of a scheduled nest: its launches, and putting what they made where the loop would have.

import { ARRAY_TYPES } from '../../core/elements.js';
import { platform } from '../../core/platform.js';
import { FIRST, ROUNDS, combine, inspect, outcomesOf } from '../../frontend/loops/index.js';
import { copyInto } from './staging.js';

/** @typedef {import('../../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('../../frontend/loops/index.js').Read} Read */
/** @typedef {import('../../frontend/loops/index.js').Schedule} Schedule */
/** @typedef {import('../../engines/engine.js').Resident} Resident */
/** @typedef {ReturnType<import('./stay.js').Stay['hold']>} Held */
/** @typedef {{ size: number[], first: number, rounds: number }} Step */

/** What a reduction is shared out among. Its result does not depend on the cores or the device. */
const MOST_THREADS = 1024;
/** In a loop with none within it, so many neighbours take their iterations from one stretch. */
const NEIGHBOURS = 32;
const FEWEST_ROUNDS = 64;

/**
 * With reductions, every thread of the first step has as many rounds. The second does what is left.
 * @param {Schedule} schedule
 * @returns {Step[]}
 */
export function stepsOf({ axes, survey }) {
  const [x, y = 1, z = 1] = axes.map(({ count }) => count);
  if (x * y * z === 0) return [];
  if (survey.reductions.length === 0) return [{ size: [x, y, z], first: 0, rounds: 1 }];
  const width = Math.min(x, survey.loops.length > 1 ? MOST_THREADS : NEIGHBOURS);
  const rows = Math.max(
    Math.min(Math.floor(x / width / FEWEST_ROUNDS), Math.floor(MOST_THREADS / width)),
    1,
  );
  const [rounds, left] = [Math.floor(x / (width * rows)), x % (width * rows)];
  const steps = [{ size: [width, rows, 1], first: 0, rounds }];
  return left ? [...steps, { size: [left, 1, 1], first: x - left, rounds: 1 }] : steps;
}

/**
 * The value of a parameter.
 * @param {import('../../frontend/index.js').SizeSource} source
 * @param {Step} step
 * @param {unknown[]} found
 */
export function numberFor(source, step, found) {
  if (source.from === 'threads') return step.size[source.axis];
  const { index } = Object(source);
  return index === FIRST ? step.first : index === ROUNDS ? step.rounds : Number(found[index]);
}

/**
 * @param {string} element
 * @param {number} length
 * @returns {NumberArray} which may hold anything
 */
export function uninitialised(element, length) {
  const Type = Object(ARRAY_TYPES)[element];
  return platform.engine.createResult(Type, length);
}

export class NestLaunch {
  /** @type {[NumberArray, NumberArray][]} each array that is written where it is, and a copy of it */
  #copies = [];
  /** @type {[Held, Resident | undefined][]} likewise, of those that stay with the engine */
  #held = [];
  /** @type {NumberArray[]} */
  #partials = [];
  /** @type {number[]} of the bindings */
  lengths = [];
  #staging;
  #outcomes;
  #isAsync;

  /**
   * @param {object} job
   * @param {Schedule} job.schedule
   * @param {Step[]} job.steps
   * @param {import('../../frontend/index.js').CompiledKernel} job.compiled
   * @param {Read[]} job.reads
   * @param {unknown[]} job.found
   * @param {unknown} job.fresh an array that was made for the results
   * @param {import('./staging.js').Staging} job.staging
   * @param {boolean} isAsync then the copies are written, as the caller's arrays could be transferred away
   * @param {(array: NumberArray) => Held | undefined} [hold] gives what stands for a typed array of the caller's
   */
  constructor(job, isAsync, hold) {
    const { schedule, steps, compiled, reads, found, fresh, staging } = job;
    this.job = job;
    this.#staging = staging;
    this.#isAsync = isAsync;
    this.#outcomes = outcomesOf(schedule.survey, found);
    const { written } = schedule.survey.trace;
    const threads = Math.max(...steps.map(({ size }) => size[0] * size[1]));
    /** @param {import('../../frontend/index.js').BufferSource} source */
    const readOf = (source) => reads[Object(source).index];

    const mayFail = compiled.faults.length > 0;

    this.bindings = compiled.buffers.map((source) => {
      const isOutput = source.from === 'output';
      if (source.from === 'table' || (isOutput && source.index >= written.length)) {
        const array = isOutput
          ? new ARRAY_TYPES[compiled.outputs[source.index].element](threads)
          : source.data;
        if (isOutput) this.#partials.push(array);
        this.lengths.push(array.length);
        return array;
      }
      const read = readOf(isOutput ? written[source.index].source : source);
      const array = staging.arrayOf(read);
      const length = Number(inspect.lengthOf(array));
      this.lengths.push(length);
      const isInPlace = read.type === 'typed' && !read.isMany;
      const held = isInPlace ? hold?.(array) : undefined;
      if (held && isOutput) this.#held.push([held, mayFail ? held.resident.clone() : undefined]);
      if (held) return held.resident;
      if (!isOutput || !isInPlace || array === fresh || !(isAsync || mayFail)) return array;
      const copy = uninitialised(read.detail, length);
      copyInto(copy, array);
      this.#copies.push([array, copy]);
      return isAsync ? copy : array;
    });
  }

  get bytesCopied() {
    return this.#copies.reduce((bytes, [, copy]) => bytes + copy.byteLength, this.#staging.bytes);
  }

  /** @param {Step} step */
  params(step) {
    const { compiled, found } = this.job;
    return compiled.params.map((source) => numberFor(source, step, found));
  }

  /** @param {Step} step which has just run */
  gather({ size }) {
    let at = 0;
    this.job.schedule.survey.reductions.forEach((reduction, i) => {
      const totals = this.#outcomes.totals[i];
      combine(
        reduction,
        totals,
        this.#partials.slice(at, (at += totals.length)),
        size[0] * size[1],
      );
    });
  }

  /** @param {unknown[]} values that were offered, which get the variables' new ones */
  commit(values) {
    if (this.#isAsync) this.#restore();
    for (const [held, before] of this.#held) {
      held.isChanged = true;
      before?.release();
    }
    this.#staging.writeBack();
    for (const [target, value] of this.#outcomes.finish()) {
      if (typeof target === 'number') values[target] = value;
      else if (target.step !== 'pushed')
        Object(this.job.found[Number(target.parent?.id)])[target.key] = value;
    }
  }

  undo() {
    if (!this.#isAsync) this.#restore();
    for (const [held, before] of this.#held) {
      if (!before) continue;
      held.resident.release();
      held.resident = before;
    }
  }

  #restore() {
    for (const [array, copy] of this.#copies) copyInto(array, copy);
  }
}
