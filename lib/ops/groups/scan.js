// Running totals in three launches: each block's total, the totals before each block, and then the
// totals within each. All are exclusive, and inclusive ones are those stored one place earlier.

import { storing } from '../support/settings.js';
import { LEAST_BLOCK, blockFor } from './blocks.js';

/** @typedef {import('../../api/plan/handle.js').Handle} Handle */
/** @typedef {import('../../api/plan/recorder.js').Recorder} Recorder */
/** @typedef {import('../../api/plan/recorder.js').Thread} Thread */

/** One workgroup scans so many values sooner than three launches would. */
const MOST_ALONE = 8 * LEAST_BLOCK;

/**
 * For floats it also gives where the last term that is not 0 lies, and which signs occur.
 * @this {Thread} @param {number[]} data @param {number} block
 */
function describeBlock(data, block) {
  const { rounds } = this.constants;
  let [total, last, signs] = [0, -1, 0];
  for (let k = 0; k < block; k++) {
    const term = +data[(Math.imul(this.thread.x, block) + k) | 0];
    total = rounds ? total + term : (total + term) | 0;
    last = Math.max(last, term === 0 ? -1 : k);
    signs |= (term > 0 ? 1 : 0) | (term < 0 ? 2 : 0);
  }
  return rounds ? [total, last, signs] : total;
}

/**
 * @this {Thread} @param {number[]} data @param {number} count @param {number} stride
 * @param {number} lead
 */
export function totalsInTurn(data, count, stride, lead) {
  for (let k = 0, total = 0; k < count; k++) {
    this.store(k - lead, total);
    const term = +data[Math.imul(k, stride)];
    total = this.constants.rounds ? total + term : (total + term) | 0;
  }
}

/**
 * A block ends on the total that the next starts from. That was rounded in another order, so a block
 * whose terms have one sign stops there, and every block ends there.
 * @this {Thread} @param {number[]} data @param {number[]} blocks @param {number[]} before
 * @param {number} block @param {number} lead
 */
function totalsInBlock(data, blocks, before, block, lead) {
  const { x } = this.thread;
  const { rounds } = this.constants;
  const [start, end] = [+before[x], +before[x + 1]];
  const [last, signs] = [+blocks[3 * x + 1], +blocks[3 * x + 2]];
  for (let k = 0, within = 0; k < block; k++) {
    const i = (Math.imul(x, block) + k) | 0;
    const total = rounds ? start + within : (start + within) | 0;
    const hasEnded = k > last || (signs === 1 && total > end) || (signs === 2 && total < end);
    this.store((i - lead) | 0, rounds && hasEnded ? end : total);
    within = rounds ? within + data[i] : (within + data[i]) | 0;
  }
}

/**
 * @param {Recorder} plan
 * @param {Handle} data flat
 * @param {Handle['type']} type of the totals
 * @param {boolean} exclusive
 */
export function scanInGroups(plan, data, type, exclusive) {
  const rounds = type.startsWith('float');
  const settings = { ...storing(type), constants: { rounds } };
  /** @type {(terms: Handle, length: number, stride: number, lead: number) => Handle} */
  const inTurn = (terms, length, stride, lead) => {
    const alone = { ...settings, output: [length], threads: [1] };
    return plan.launchForGroups(totalsInTurn, alone, terms, length + lead, stride, lead);
  };
  const [{ length }, lead] = [data, exclusive ? 0 : 1];
  if (length <= MOST_ALONE) return inTurn(data, length, 1, lead);
  const block = blockFor(length);
  const count = Math.floor(length / block) + 1;
  const blocks = plan
    .launchForGroups(describeBlock, { ...settings, output: [count] }, data, block)
    .flat();
  const before = inTurn(blocks, count + 1, blocks.length / count, 0);
  const each = { ...settings, output: [length], threads: [count] };
  return plan.launchForGroups(totalsInBlock, each, data, blocks, before, block, lead);
}
