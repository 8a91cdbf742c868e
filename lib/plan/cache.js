// Plans for functions that take arrays of any shape: one for each set of shapes seen lately.

import { readArguments, slotOf } from '../api/values.js';
import { Plan } from './plan.js';

/** @typedef {import('./handle.js').Handle | import('./handle.js').Scalar} Declared */

export class PlanCache {
  /** @type {Map<string, Plan>} the most recently used last */
  #plans = new Map();

  /**
   * @param {import('../api/gpu.js').GPU} gpu
   * @param {number} capacity
   */
  constructor(gpu, capacity) {
    this.gpu = gpu;
    this.capacity = capacity;
  }

  /**
   * @param {object} request
   * @param {string} request.key tells apart everything but the arguments
   * @param {unknown[]} request.args
   * @param {(index: number) => string} request.labelOf names an argument in errors
   * @param {Set<unknown>} [request.doubles] the arguments that a kernel reads as float64
   * @param {import('./plan.js').ResultStyle} request.results
   * @param {(recorder: import('./recorder.js').Recorder, inputs: Declared[]) => unknown} request.record
   * @returns {{ plan: Plan, inputs: unknown[] }} with the arguments flattened for it
   */
  find({ key, args, labelOf, doubles, results, record }) {
    const { defaults, session } = this.gpu;
    const isDouble = defaults.precision === 'double' || session.cpuMode;
    const slots = args.map((_, i) => slotOf(labelOf(i), isDouble || doubles?.has(i)));
    const values = readArguments(args, slots);
    key += ` ${results} ${values.map(({ form }) => form.shape?.key ?? form.key).join(' ')}`;

    /** @param {import('./recorder.js').Recorder} recorder */
    const declare = (recorder) =>
      values.map(({ form }) =>
        form.shape ? recorder.inputOf(form.shape) : recorder.scalar(form.kind),
      );
    const plan =
      this.#plans.get(key) ??
      new Plan(this.gpu, (recorder) => record(recorder, declare(recorder)), { results });
    this.#plans.delete(key);
    this.#plans.set(key, plan);
    if (this.#plans.size > this.capacity) {
      const [[oldestKey, oldest]] = this.#plans;
      this.#plans.delete(oldestKey);
      oldest.destroy();
    }
    // What had to be flattened is not flattened again.
    const inputs = values.map(({ form, data }, i) =>
      form.shape && ['numbers', 'rows', 'picture'].includes(form.given) ? data : args[i],
    );
    return { plan, inputs };
  }

  destroy() {
    for (const plan of this.#plans.values()) plan.destroy();
    this.#plans.clear();
  }
}
