// What probes have recorded. Those that sample at the same steps share a page on the device, with a
// row for each sample. A page that is full is set aside.

import { copyOf, storageOf } from '../api/texture.js';
import { allocate } from '../core/elements.js';
import { createError } from '../core/errors.js';
import { positionOf } from './circuit.js';

/** @typedef {import('../api/plan/plan.js').Plan} Plan */
/** @typedef {import('../api/plan/recorder.js').Recorder} Recorder */
/** @typedef {import('./circuit.js').Circuit['probes'][number]} Probe */

const PAGE_VALUES = 1 << 18;
const MOST_PAGE_ROWS = 4096;
const MOST_PERIODS = 64;

/** @param {number} width */
export const pageRowsFor = (width) => Math.min(Math.ceil(PAGE_VALUES / width), MOST_PAGE_ROWS);

/**
 * @this {import('../api/plan/recorder.js').Thread} @param {number[]} signals
 * @param {number[]} probed @param {number[]} rows @param {number} firstRow @param {number} iteration
 */
function probes(signals, probed, rows, firstRow, iteration) {
  const { x } = this.thread;
  const row = rows[firstRow + iteration];
  if (row >= 0) this.store(row * this.constants.width + x, signals[probed[x]]);
}

/**
 * @param {Recorder} plan
 * @param {Probe[]} probes
 */
export function recordingsOf(plan, probes) {
  const periods = [...new Set(probes.map(({ period }) => period))];
  if (periods.length > MOST_PERIODS) {
    const message = `The spiking model's probes have ${periods.length} values of sample_every, past the limit of ${MOST_PERIODS}`;
    throw createError('ERR_LIMIT', message);
  }
  return periods.map(
    (period) =>
      new Recording(
        plan,
        probes.filter((probe) => probe.period === period),
      ),
  );
}

export class Recording {
  #samples = 0;
  /** @type {import('../api/texture.js').Texture[]} */
  #fullPages = [];
  #period;
  #width;
  #pageRows;
  #page;
  /** For each step of a batch: its row in the page, or -1. */
  #rows;

  /**
   * @param {Recorder} plan
   * @param {Probe[]} probes of one period
   */
  constructor(plan, probes) {
    this.probes = probes;
    this.#period = probes[0].period;
    const width = (this.#width = probes.reduce((sum, { length }) => sum + length, 0));
    this.#pageRows = pageRowsFor(width);
    this.#page = plan.state(new Float32Array(width * this.#pageRows), [width, this.#pageRows]);
    this.#rows = plan.state(new Int32Array(MOST_PAGE_ROWS));
  }

  /**
   * @param {Recorder} plan
   * @param {import('../api/plan/handle.js').Handle} signals
   * @param {import('../api/plan/handle.js').Scalar[]} row in the batch, as two terms
   */
  record(plan, signals, row) {
    const width = this.#width;
    const probed = new Int32Array(width);
    let column = 0;
    for (const { first, length } of this.probes)
      for (let i = 0; i < length; i++) probed[column++] = positionOf(first) + i;
    const settings = { into: this.#page, threads: [width], constants: { width } };
    plan.launch(probes, settings, signals, probed, this.#rows, ...row);
  }

  /**
   * Nengo's rule, which also serves a period that is not whole.
   * @param {number} step from 0
   */
  #isDue(step) {
    return this.#period === 1 || (step + 1) % this.#period < 1;
  }

  /**
   * Makes ready for a batch.
   * @param {Plan} plan
   * @param {number} first step
   * @param {number} most steps
   * @returns {number} how many of them it has room for
   */
  prepare(plan, first, most) {
    if (this.#samples >= (this.#fullPages.length + 1) * this.#pageRows)
      this.#fullPages.push(plan.snapshot(this.#page));
    const rows = [];
    for (let row = this.#samples % this.#pageRows; rows.length < most && row < this.#pageRows;)
      rows.push(this.#isDue(first + rows.length) ? row++ : -1);
    plan.write(this.#rows.slice(0, rows.length), rows);
    return rows.length;
  }

  /**
   * Takes note of steps that have been made.
   * @param {number} first
   * @param {number} count
   */
  advance(first, count) {
    for (let step = first; step < first + count; step++) if (this.#isDue(step)) this.#samples++;
  }

  /** @param {number} dt */
  times(dt) {
    const times = /** @type {Float64Array} */ (allocate(Float64Array, this.#samples));
    for (let step = 0, sample = 0; sample < times.length; step++)
      if (this.#isDue(step)) times[sample++] = (step + 1) * dt;
    return times;
  }

  /**
   * @param {Plan} plan
   * @param {Probe} probe
   */
  read(plan, probe) {
    const { length } = probe;
    const before = this.probes.slice(0, this.probes.indexOf(probe));
    const column = before.reduce((sum, other) => sum + other.length, 0);
    const result = /** @type {Float32Array} */ (allocate(Float32Array, this.#samples * length));
    for (let first = 0; first < this.#samples; first += this.#pageRows) {
      const rows = Math.min(this.#pageRows, this.#samples - first);
      const full = this.#fullPages[first / this.#pageRows];
      const page = full
        ? copyOf(storageOf(full).data, full.shape)
        : plan.read(this.#page.slice(0, rows));
      for (let row = 0; row < rows; row++) {
        const start = row * this.#width + column;
        result.set(page.subarray(start, start + length), (first + row) * length);
      }
    }
    return result;
  }

  clear() {
    for (const page of this.#fullPages.splice(0)) page.delete();
    this.#samples = 0;
  }
}
