// The derivatives of the ops whose own kernels would give slow ones, or none: many compare and add
// floats as words. Any other op is differentiated through its kernels, as a user's are.

import { product } from '../../core/shape.js';
import { compact } from '../compact.js';
import { prefixSum } from '../scan.js';
import { sort } from '../sort.js';
import { sum } from '../sum.js';
import { layoutOf } from '../support/levels.js';
import { storing } from '../support/settings.js';
import { adjointType } from './adjoints.js';
import { conv2d, matmul, pool2d } from './dense.js';

/** @typedef {import('../../api/plan/handle.js').Handle} Handle */
/** @typedef {import('../../api/plan/recorder.js').Recorder} Recorder */
/** @typedef {import('../../api/plan/recorder.js').Thread} Thread */

/**
 * @typedef {object} Call
 * @property {Recorder} plan
 * @property {Record<string, Handle>} arrays
 * @property {Record<string, any>} options
 * @property {Handle[]} results
 * @property {any[]} seeds the adjoint of each result, in its shape. Of several, some may be undefined.
 */

/** @typedef {(call: Call) => Record<string, () => Handle | undefined>} OpRule gives each array's share when asked. One element stands for all. */

/** @this {Thread} @param {number[][]} seed */
function spread(seed) {
  return seed[this.thread.z][this.thread.x];
}

/** @this {Thread} @param {number[][][]} data @param {number[][]} best */
function isBest(data, best) {
  const { x, y, z } = this.thread;
  return data[z][y][x] === best[z][x] ? 1 : 0;
}

/** @this {Thread} @param {number[][][]} chosen @param {number[][]} ties @param {number[][]} seed */
function shareOut(chosen, ties, seed) {
  const { x, y, z } = this.thread;
  return chosen[z][y][x] ? seed[z][x] / ties[z][x] : 0;
}

/** @this {Thread} @param {number[]} data */
function reversed(data) {
  return data[data.length - 1 - this.thread.x];
}

/** @this {Thread} @param {number[]} seed @param {number[]} ids */
function picked(seed, ids) {
  return +seed[ids[this.thread.x]];
}

/** @this {Thread} */
function position() {
  return this.thread.x;
}

/** @this {Thread} @param {number[]} seed @param {number[]} places @param {number} count */
function putBack(seed, places, count) {
  if (this.thread.x < count) this.store(places[this.thread.x], seed[this.thread.x]);
}

/** @type {(plan: Recorder, data: Handle) => Handle} */
const positionsOf = (plan, { length }) =>
  plan.launch(position, { outputType: 'int32', output: [length] });

/**
 * The share of an array some of whose elements were moved to the result.
 * @param {Recorder} plan
 * @param {Handle} data
 * @param {Handle | undefined} seed
 * @param {Handle} places that each came from
 * @param {Handle} [count] of the elements, if they do not fill the result
 */
function unmoved(plan, data, seed, places, count) {
  if (!seed) return undefined;
  const settings = { ...storing(adjointType(data)), output: [data.length], threads: [seed.length] };
  return plan.launch(
    putBack,
    settings,
    seed.flat(),
    places.flat(),
    count?.reshape([]) ?? seed.length,
  );
}

/** @type {OpRule} values that tie share equally */
const extreme = ({ plan, arrays: { data }, options, results: [best], seeds: [seed] }) => ({
  data() {
    const { inner, count, outer } = layoutOf(data, options);
    const output = [inner, count, outer];
    const comparing = { ...storing(adjointType(data)), output };
    const chosen = plan.launch(
      isBest,
      comparing,
      data.reshape(output),
      best.reshape([inner, outer]),
    );
    const [ties, seeds] = [Object(sum(plan, chosen, { axis: 'y' })), seed.reshape([inner, outer])];
    return plan.launch(shareOut, comparing, chosen, ties, seeds);
  },
});

/** @type {OpRule} */
const flat = () => ({});

/** @type {Record<string, OpRule>} */
export const OP_RULES = {
  conv2d,
  matmul,
  pool2d,
  argmin: flat,
  argmax: flat,
  histogram: flat,
  softmaxShift: flat,
  min: extreme,
  max: extreme,
  sum: ({ plan, arrays: { data }, options, seeds: [seed] }) => ({
    data() {
      const { inner, count, outer, size } = layoutOf(data, options);
      const type = storing(adjointType(data));
      if (product(size) === 1) return seed;
      return plan.launch(
        spread,
        { ...type, output: [inner, count, outer] },
        seed.reshape([inner, outer]),
      );
    },
  }),
  prefixSum: ({ plan, options, seeds: [seed] }) => ({
    data() {
      /** @param {Handle} list */
      const backwards = (list) =>
        plan.launch(reversed, { ...storing(list.type), output: [list.length] }, list.flat());
      return backwards(Object(prefixSum(plan, backwards(seed), options)));
    },
  }),
  segmentSum: ({ plan, arrays: { data, ids }, seeds: [seed] }) => ({
    data: () =>
      plan.launch(picked, { ...storing(seed.type), output: [data.length] }, seed, ids.flat()),
  }),
  sort({ plan, arrays: { keys, values }, options, seeds }) {
    const places = Object(sort(plan, keys, positionsOf(plan, keys), options)).values;
    return {
      keys: () => unmoved(plan, keys, seeds[0], places),
      values: () => unmoved(plan, values, seeds[1], places),
    };
  },
  topK: ({ plan, arrays: { data }, results: [, indices], seeds: [seed] }) => ({
    data: () => unmoved(plan, data, seed, indices),
  }),
  compact: ({ plan, arrays: { data, keep = data }, seeds: [seed] }) => ({
    data() {
      const { values, count } = Object(compact(plan, positionsOf(plan, data), keep));
      return unmoved(plan, data, seed, values, count);
    },
  }),
};
