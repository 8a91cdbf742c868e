// How many turns a loop is given.

import { LARGEST_SIZE } from '../graph/analyse.js';
import { INT_MAX, is32Bit, isInt32 } from '../graph/facts.js';
import { LOOP_BUDGET } from '../limits.js';
import { isNear } from './compare.js';

/** @typedef {import('../graph/node.js').Loop} Loop */
/** @typedef {import('./emitter.js').Emitter} Emitter */
/** @typedef {import('./emitter.js').Op} Op */

/** @param {Loop} loop */
export function keptExits({ exits, bound }) {
  return bound?.replacesExit ? exits.filter((exit) => exit !== bound.exit) : exits;
}

/**
 * The most turns that a loop may begin, before the budget has its say. If `endless` holds, the
 * launch gave a bound too far to count to, and using up the turns is a fault.
 * @param {Emitter} e
 * @param {Loop} loop
 * @returns {{ count: Op, endless?: Op }}
 */
export function loopCount(e, loop) {
  const { bound, cap, budgeted } = loop;
  if (!bound) return { count: e.constant('i32', Math.min(cap, INT_MAX)) };
  const { wild, fromData } = bound.count.facts;
  // A counter that starts from a product runs in 32-bit arithmetic, and so does its distance.
  const startsFromProduct = !wild && !fromData && !is32Bit(bound.counter.args[0].facts);
  const fits = isInt32(bound.count.facts) || startsFromProduct;
  const count = fits ? e.int(bound.count) : saturated(e, bound.count);
  if (cap < Infinity) return { count: e.op('min', count, cap) };
  if (fits || budgeted) return { count };
  const endless = e.test('lt', e.constant('i32', LARGEST_SIZE), count);
  const allowed = e.constant('i32', keptExits(loop).length ? LOOP_BUDGET : 0);
  return { count: e.select(endless, allowed, count), endless };
}

/**
 * @param {Emitter} e
 * @param {import('../graph/node.js').Node} count
 */
function saturated(e, count) {
  const value = e.float(count);
  const clamped = e.make('to_int', 'i32', [e.op('min', value, LARGEST_SIZE + 1)]);
  if (count.facts.wild || value.type === 'f64') return clamped;
  return e.select(isNear(e, value), e.int(count), clamped);
}
