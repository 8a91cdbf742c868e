import { usesGroups } from './groups/blocks.js';
import { addingIn } from './support/adder.js';
import { defineOp } from './support/define.js';
import { withKits } from './support/kit.js';
import { inGroups, joiningOf, layoutOf } from './support/levels.js';
import { isFloat, storing } from './support/settings.js';
import { typeOfSums } from './support/types.js';

/** @typedef {import('../api/plan/handle.js').Handle} Handle */
/** @typedef {import('../api/plan/recorder.js').Thread} Thread */

/**
 * @template Value
 * @this {Thread} @param {typeof import('./support/levels.js').inPairs} joinAll
 * @param {import('./support/adder.js').Adder<Value>} adder
 * @param {number[][]} data @param {number} span @param {number} width
 */
function addPairs(joinAll, { at, add, zero, give }, data, span, width) {
  return give(joinAll(span, width, (i) => at(data[this.thread.z], i), add, zero));
}

/** @param {number} value */
function lost(value) {
  return value;
}

/**
 * Adds the values that `addPairs` would, and keeps what rounding loses on the side.
 * @this {Thread} @param {number[][]} sums @param {number[][]} losses @param {number} span
 * @param {number} width
 */
function addLevel(sums, losses, span, width) {
  const { x, y, z } = this.thread;
  let total = 0;
  let loss = 0;
  for (let row = 0; row < 16; row++) {
    const i = (y * 16 + row) * span + x;
    const value = i < width ? sums[z][i] : 0;
    const next = total + value;
    const taken = next - total;
    loss += total - (next - taken) + (value - taken);
    if (this.constants.hasLosses) loss += i < width ? losses[z][i] : 0;
    total = next;
  }
  lost(loss);
  return total;
}

/** @this {Thread} @param {number[]} sums @param {number[]} losses */
function settle(sums, losses) {
  const total = sums[this.thread.x];
  const loss = losses[this.thread.x];
  // Beside an infinity, the loss is NaN.
  return Math.abs(loss) < Infinity ? total + loss : total;
}

/**
 * The first level adds in pairs at full speed. For floats the rest, a sixteenth of the work, lose
 * nothing, unless they are added in words or by workgroups.
 * @param {import('../api/plan/recorder.js').Recorder} plan
 * @param {Handle} data
 * @param {import('./support/levels.js').Layout} layout
 * @param {Handle['type']} type
 */
export function addUp(plan, data, layout, type) {
  const { kit, elements, settings, take } = addingIn(plan, type);
  const mayUseGroups = elements === 1 && type.startsWith('float') && usesGroups(plan, type);
  const { inBlocks, levels, joinAll, launch } = joiningOf(plan, layout, mayUseGroups);
  const source = withKits(addPairs, joinAll, kit);
  const compensates = type.startsWith('float') && elements === 1 && !inBlocks;
  let sums = take(data);
  /** @type {Handle | undefined} */
  let losses;
  for (const [i, { output, span, width }] of levels.entries()) {
    const rows = [sums, losses ?? sums].map((part) => inGroups(part, layout));
    if (i === 0 || !compensates) {
      sums = launch(source, { ...settings, output }, rows[0], span, width);
      continue;
    }
    const level = { ...settings, output, constants: { hasLosses: Boolean(losses) } };
    ({ result: sums, lost: losses } = plan.launchMap(
      { lost },
      addLevel,
      level,
      ...rows,
      span,
      width,
    ));
  }
  if (losses) {
    const settling = { ...storing(type), output: [sums.length] };
    sums = plan.launch(settle, settling, sums.flat(), losses.flat());
  }
  return sums.flat().as(type).reshape(layout.size);
}

/**
 * @param {import('../api/plan/recorder.js').Recorder} plan
 * @param {Handle} data
 * @param {number} terms
 */
export const typeOfSum = (plan, data, terms) =>
  isFloat(data) ? typeOfSums(plan, { factors: [data], terms }).type : 'float64';

export const sum = defineOp({
  name: 'sum',
  arrays: ['data'],
  options: ['axis'],
  record(plan, { data }, /** @type {import('./support/levels.js').Options} */ options) {
    const layout = layoutOf(data, options);
    const type = typeOfSum(plan, data, layout.count);
    return data.length === 0 ? plan.zeros(layout.size, type) : addUp(plan, data, layout, type);
  },
  plainly(plan, { data }, options) {
    const { count } = layoutOf(data, options);
    const { values } = data;
    let [total, loss] = [0, 0];
    for (let i = 0; i < count; i++) {
      const next = total + values[i];
      const taken = next - total;
      loss += total - (next - taken) + (values[i] - taken);
      total = next;
    }
    if (Math.abs(loss) < Infinity) total += loss;
    return typeOfSum(plan, data, count) === 'float32' ? Math.fround(total) : total;
  },
});
