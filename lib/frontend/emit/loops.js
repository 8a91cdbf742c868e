// How many iterations a loop is given.

import { INT_MAX, isInt32 } from '../graph/facts.js';
import { ROUNDINGS } from '../graph/graph.js';
import { LARGEST_SIZE } from '../kinds.js';
import { LOOP_BUDGET } from '../limits.js';
import { isNear } from './compare.js';

/** @typedef {import('../graph/node.js').Loop} Loop */
/** @typedef {import('../graph/node.js').Node} Node */
/** @typedef {import('./emitter.js').Emitter} Emitter */
/** @typedef {import('./emitter.js').Op} Op */

/** @param {Loop} loop */
export function keptExits({ exits, bound }) {
  return bound?.replacesExit ? exits.filter((exit) => exit !== bound.exit) : exits;
}

/**
 * The most iterations that a loop may begin, before the budget has its say. If `endless` holds, the
 * launch gave a bound too far to count to, and using up the iterations is a fault.
 * @param {Emitter} e
 * @param {Loop} loop
 * @returns {{ count: Op, endless?: Op }}
 */
export function loopCount(e, loop) {
  const { bound, cap, budgeted } = loop;
  if (!bound) return { count: e.constant('i32', Math.min(cap, INT_MAX)) };
  const fits = isInt32(bound.count.facts);
  const count = fits ? e.int(bound.count) : saturated(e, bound.count);
  if (cap < Infinity) return { count: e.op('min', count, cap) };
  if (fits || budgeted) return { count };
  const endless = e.test('lt', e.constant('i32', LARGEST_SIZE), count);
  const allowed = e.constant('i32', keptExits(loop).length ? LOOP_BUDGET.least : 0);
  return { count: e.select(endless, allowed, count), endless };
}

/**
 * @param {Emitter} e
 * @param {Node} count
 */
function saturated(e, count) {
  // Float32 is enough to tell that a difference of 32-bit values is large.
  const isRough = !count.facts.wild && (!e.hasExactWholes || isDistance(count));
  const value = isRough ? roughly(e, count) : e.float(count);
  const clamped = e.make('to_int', 'i32', [e.op('min', value, LARGEST_SIZE + 1)]);
  return isRough ? e.select(isNear(e, value), e.int(count), clamped) : clamped;
}

/**
 * @param {Node} node
 * @returns {Node}
 */
const unrounded = (node) =>
  ROUNDINGS.has(node.op) && node.args[0].facts.whole ? node.args[0] : node;

/** @param {Node} count */
function isDistance(count) {
  const { op, args } = unrounded(count);
  return op === 'sub' && args.every(({ facts }) => isInt32(facts));
}

/**
 * @param {Emitter} e
 * @param {Node} count
 */
function roughly(e, count) {
  if (!isDistance(count)) return e.float(count);
  const [high, low] = unrounded(count).args.map((arg) =>
    e.resize(e.int(arg), e.isJs ? 'f64' : 'f32'),
  );
  return e.op('sub', high, low);
}
