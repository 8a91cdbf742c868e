// The least or the greatest value, and where it is. The greatest is the least in the reverse order.

import { createError } from '../core/errors.js';
import { usesGroups } from './groups/blocks.js';
import { defineOp } from './support/define.js';
import { withKits } from './support/kit.js';
import { inGroups, joiningOf, layoutOf } from './support/levels.js';
import { bitsOf, keysOf } from './support/order.js';

/** @typedef {import('../api/plan/handle.js').Handle} Handle */
/** @typedef {import('../api/plan/recorder.js').Thread} Thread */
/** @typedef {import('./support/levels.js').Layout} Layout */
/** @typedef {import('./support/order.js').Keys} Keys */
/** @typedef {typeof import('./support/levels.js').inPairs} JoinAll */

/**
 * @this {Thread} @param {JoinAll} joinAll @param {Keys} keys @param {number[][]} bits
 * @param {number} span @param {number} width
 */
function leastValues(joinAll, { at, lesser, last, give }, bits, span, width) {
  return give(joinAll(span, width, (i) => at(bits[this.thread.z], i), lesser, last));
}

/**
 * A thread that finds none gives the place after the last.
 * @this {Thread} @param {JoinAll} joinAll @param {Keys} keys @param {number[][]} bits
 * @param {number} span @param {number} width @param {number[]} sought @param {number} inner
 */
function firstPlaces(joinAll, { at, isBelow, lastEqual }, bits, span, width, sought, inner) {
  const { x, z } = this.thread;
  const least = lastEqual(at(sought, z * inner + (x % inner)));
  const place = (/** @type {number} */ i) => (isBelow(least, at(bits[z], i)) ? width : i);
  return Math.floor(joinAll(span, width, place, (a, b) => Math.min(a, b), width) / inner);
}

/**
 * @param {Handle} data
 * @param {Layout} layout
 * @param {string} keys
 * @param {ReturnType<typeof joiningOf>} joining
 */
function leastOf(data, layout, keys, { levels, joinAll, launch }) {
  const source = withKits(leastValues, joinAll, keys);
  const bits = levels.reduce((last, { output, span, width }) => {
    const settings = { outputType: last.type, output };
    return launch(source, settings, inGroups(last, layout), span, width);
  }, bitsOf(data));
  return bits.flat().as(data.type).reshape(layout.size);
}

/**
 * @param {string} name
 * @param {{ descending: boolean, givesIndex: boolean }} what
 */
function extremeOp(name, { descending, givesIndex }) {
  return defineOp({
    name,
    arrays: ['data'],
    options: ['axis'],
    record(plan, { data }, /** @type {import('./support/levels.js').Options} */ options) {
      const layout = layoutOf(data, options);
      if (layout.count === 0) throw createError('ERR_SIZE', `${name} needs at least one value`);
      if (data.length === 0) return plan.zeros(layout.size, givesIndex ? 'int32' : data.type);
      const keys = keysOf(data, { descending, isNaNLeast: !descending });
      const joining = joiningOf(plan, layout, data.type !== 'float64' && usesGroups(plan));
      const sought = leastOf(data, layout, keys, joining);
      if (!givesIndex) return sought;

      const [{ output, span, width }, ...levels] = joining.levels;
      const source = withKits(firstPlaces, joining.joinAll, keys);
      const args = [inGroups(bitsOf(data), layout), span, width, bitsOf(sought), layout.inner];
      const places = joining.launch(source, { outputType: 'int32', output }, ...args);
      return leastOf(places, layout, keysOf(places), { ...joining, levels });
    },
    plainly(_, { data }, options) {
      const { count } = layoutOf(data, options);
      const { values } = data;
      let best = values[0];
      for (let i = 1; i < count; i++) {
        best = descending ? Math.max(best, values[i]) : Math.min(best, values[i]);
      }
      if (!givesIndex) return best;
      return Number.isNaN(best) ? values.findIndex(Number.isNaN) : values.indexOf(best);
    },
  });
}

export const min = extremeOp('min', { descending: false, givesIndex: false });
export const max = extremeOp('max', { descending: true, givesIndex: false });
export const argmin = extremeOp('argmin', { descending: false, givesIndex: true });
export const argmax = extremeOp('argmax', { descending: true, givesIndex: true });
