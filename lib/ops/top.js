// The k best values lie in the k blocks whose own best values are the best. So one pass at full
// speed leaves only about the square root of k times the length to be looked at closely, twice.

import { allocate } from '../core/elements.js';
import { sort } from './sort.js';
import { defineOp } from './support/define.js';
import { withKits } from './support/kit.js';
import { bitsOf, compareValues, keysOf } from './support/order.js';
import { checkWhole } from './support/settings.js';

/** @typedef {import('../api/plan/handle.js').Handle} Handle */
/** @typedef {import('../api/plan/recorder.js').Recorder} Recorder */
/** @typedef {import('../api/plan/recorder.js').Thread} Thread */
/** @typedef {import('./support/order.js').Keys} Keys */
/** @typedef {{ k?: number, smallest?: boolean }} Options */

/** One thread chooses this many, from so many, well within a GPU's limit on loops. */
const [MOST_CHOSEN, MOST_CANDIDATES] = [128, 2048];
const LONGEST_BLOCK = 256;

/**
 * @this {Thread} @param {Keys} order @param {number[]} bits @param {number} length
 * @param {number} block
 */
function bestOfBlock({ at, lesser, worst, give }, bits, length, block) {
  let best = worst;
  for (let k = 0; k < block; k++) {
    const i = this.thread.x * block + k;
    best = lesser(best, i < length ? at(bits, i) : worst);
  }
  return give(best);
}

/**
 * @this {Thread} @param {Keys} order @param {number[]} bits @param {number[]} blocks
 * @param {number} length @param {number} block
 */
function joinBlocks({ at, worst, give }, bits, blocks, length, block) {
  const i = blocks[this.thread.y] * block + this.thread.x;
  return give(i < length ? at(bits, i) : worst);
}

/** @this {Thread} @param {number[]} places @param {number[]} blocks @param {number} block */
function placesInWhole(places, blocks, block) {
  const place = places[this.thread.x];
  return blocks[Math.floor(place / block)] * block + (place % block);
}

/**
 * Keeps the best so far in a heap, whose root is the worst of them.
 * @this {Thread} @param {Keys} order @param {number[]} bits @param {number} length
 */
function choose({ at, isBelow }, bits, length) {
  const { k, byRank } = this.constants;
  const heap = new Int32Array(k);
  /** @type {(i: number, j: number) => boolean} */
  const isWorse = (i, j) =>
    isBelow(at(bits, j), at(bits, i)) || (i > j && !isBelow(at(bits, i), at(bits, j)));
  /** @type {(from: number, item: number) => void} */
  const sink = (from, item) => {
    let hole = from;
    for (let level = 0; level < 8 && 2 * hole + 1 < k; level++) {
      let child = 2 * hole + 1;
      if (child + 1 < k && isWorse(heap[child + 1], heap[child])) child++;
      if (!isWorse(heap[child], item)) break;
      heap[hole] = heap[child];
      hole = child;
    }
    heap[hole] = item;
  };
  for (let i = k - 1; i >= 0; i--) sink(i, i);
  let bar = at(bits, heap[0]);
  for (let i = k; i < length; i++) {
    if (!isBelow(at(bits, i), bar)) continue;
    sink(0, i);
    bar = at(bits, heap[0]);
  }
  for (let i = 0; i < k; i++) {
    let rank = 0;
    for (let j = 0; j < k; j++) rank += +(byRank ? isWorse(heap[i], heap[j]) : heap[i] > heap[j]);
    this.store(rank, heap[i]);
  }
}

/** @this {Thread} @param {number[]} bits @param {number[]} places */
function gather(bits, places) {
  return bits[places[this.thread.y] * this.output.x + this.thread.x];
}

/** @this {Thread} */
function place() {
  return this.thread.x;
}

/**
 * Where the k best values are: by rank, or else in order of place, which settles later ties.
 * @param {Recorder} plan
 * @param {Handle} data
 * @param {{ k: number, order: string, byRank: boolean }} wanted
 * @returns {Handle}
 */
function placesOfBest(plan, data, wanted) {
  const { k, order, byRank } = wanted;
  const { length, type } = data;
  const bits = bitsOf(data);
  const places = { outputType: 'int32', output: [k] };
  if (length <= MOST_CANDIDATES) {
    const settings = { ...places, threads: [1], constants: { k, byRank } };
    return plan.launch(withKits(choose, order), settings, bits, length);
  }
  const block = Math.min(2 ** Math.round(Math.log2(length / k) / 2), LONGEST_BLOCK);
  /** @type {(kernel: Function, output: number[], ...args: unknown[]) => Handle} */
  const values = (kernel, output, ...args) =>
    plan
      .launch(withKits(kernel, order), { outputType: bits.type, output }, bits, ...args)
      .flat()
      .as(type);
  const bests = values(bestOfBlock, [Math.ceil(length / block)], length, block);
  const blocks = placesOfBest(plan, bests, { ...wanted, byRank: false });
  const joined = values(joinBlocks, [block, k], blocks, length, block);
  return plan.launch(placesInWhole, places, placesOfBest(plan, joined, wanted), blocks, block);
}

/**
 * @param {Options} options
 * @param {number} length
 */
const countOf = ({ k }, length) => Math.min(checkWhole(k, 'k', 0), length);

export const topK = defineOp({
  name: 'topK',
  arrays: ['data'],
  options: ['k', 'smallest'],
  keys: () => ['values', 'indices'],
  record(plan, { data }, /** @type {Options} */ options) {
    const { length, type } = data;
    const [k, descending] = [countOf(options, length), !options.smallest];
    if (k === 0) return { values: plan.zeros([0], type), indices: plan.zeros([0], 'int32') };
    if (k > MOST_CHOSEN) {
      const places = plan.launch(place, { outputType: 'int32', output: [length] });
      const { keys, values } = Object(sort(plan, data, places, { descending }));
      return { values: keys.view(0, [k]), indices: values.view(0, [k]) };
    }
    const order = keysOf(data, { descending });
    const indices = placesOfBest(plan, data, { k, order, byRank: true });
    const bits = bitsOf(data);
    const gathering = { outputType: bits.type, output: [bits.length / length, k] };
    return { values: plan.launch(gather, gathering, bits, indices).flat().as(type), indices };
  },
  plainly(_, { data }, options) {
    const k = countOf(options, data.length);
    if (k === 0 || k > MOST_CHOSEN) return undefined;
    const [given, sign] = [data.values, options.smallest ? 1 : -1];
    const [values, indices] = [allocate(data.shape.Type, k), allocate(Int32Array, k)];
    for (let i = 0; i < given.length; i++) {
      let to = Math.min(i, k);
      while (to > 0 && sign * compareValues(given[i], values[to - 1]) < 0) to--;
      if (to === k) continue;
      values.copyWithin(to + 1, to)[to] = given[i];
      indices.copyWithin(to + 1, to)[to] = i;
    }
    return { values, indices };
  },
});
