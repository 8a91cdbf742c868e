// Common ways of writing a loop, put into the forms that the rest of scheduling knows.

import { analyse, isCounter } from '../../graph/analyse.js';
import { boundOf } from '../../graph/counting.js';
import { magnitude } from '../../graph/facts.js';
import { Access, Carried, Requirement, Result } from '../../graph/node.js';
import { valuesOf } from '../../graph/uses.js';
import { Obstacle } from '../obstacle.js';
import { controlOf } from './reductions.js';
import {
  bare,
  blockOf,
  insertAfter,
  insertAt,
  insertBefore,
  isSame,
  isWithin,
  loopsOf,
  remove,
} from './surgery.js';

/** @typedef {import('../../graph/graph.js').Graph} Graph */
/** @typedef {import('../../graph/node.js').Loop} Loop */
/** @typedef {import('../../graph/node.js').Node} Node */

/** A few whole numbers of up to this size add up exactly. */
const MODEST = 2 ** 50;

/** @param {Node} node */
const isModest = ({ facts }) => facts.whole && !facts.wild && magnitude(facts) <= MODEST;

/** @param {import('../trace/nest.js').Trace} trace */
export function rewriteIdioms({ graph, signature, names, outcomes }) {
  for (const loop of loopsOf(graph.root)) {
    if (straightenTest(graph, loop)) analyse(graph, signature);
    for (const place of [...loop.carried]) {
      const extreme = carryExtreme(graph, place);
      if (!extreme) continue;
      names.set(extreme, 'an extreme');
      analyse(graph, signature);
    }
  }
  for (const outcome of outcomes) outcome.node = bare(outcome.node);
}

/**
 * A counter of the loop, and what is added to it.
 * @param {Node} node
 * @param {Loop} loop
 * @returns {{ counter: Carried, offset?: Node, isTaken: boolean } | undefined}
 */
function offsetCounter(node, loop) {
  const { op, args } = node;
  const pairs = op === 'add' ? [args, args.toReversed()] : op === 'sub' ? [args] : [[node]];
  for (const [counter, offset] of pairs.map((pair) => pair.map(bare))) {
    if (!(counter instanceof Carried) || counter.loop !== loop || !isCounter(counter)) continue;
    const isSteady = !offset || (!isWithin(offset, loop) && isModest(offset));
    if (isSteady && isModest(counter.args[0])) return { counter, offset, isTaken: op === 'sub' };
  }
}

/**
 * Makes `i < limit` of such tests as `i + size <= length`, `i !== length` and `i--`.
 * @param {Graph} graph
 * @param {Loop} loop
 */
function straightenTest(graph, loop) {
  const [exit, another] = loop.exits;
  if (loop.bound?.replacesExit || another || !exit) return false;
  if (loop.body.nodes.find((node) => node.isPinned) !== exit) return false;
  const stepped = loop.carried.filter((carried) => exit.gives(carried) !== carried);
  if (!stepped.every((one) => isCounter(one) && bare(exit.gives(one)) === bare(one.args[1])))
    return false;

  const ends = bare(exit.args[0]);
  const goesOn = ends.op === 'not' ? bare(ends.args[0]) : undefined;
  const isOrder = goesOn?.op === 'lt' || goesOn?.op === 'le';
  const sides = isOrder
    ? goesOn.args
    : ends.op === 'eq'
      ? ends.args
      : goesOn?.op === 'truthy'
        ? [goesOn.args[0], graph.constant(0)]
        : [];
  const side = sides.findIndex((node) => offsetCounter(bare(node), loop));
  if (side < 0) return false;
  const { counter, offset, isTaken } = Object(offsetCounter(bare(sides[side]), loop));
  const given = bare(sides[1 - side]);
  const step = bare(counter.step);
  if (isWithin(given, loop) || (!given.isConstant && !isModest(given))) return false;
  if (given.isConstant && !(Number.isInteger(given.imm) && Math.abs(given.imm) <= MODEST))
    return false;
  if (!isOrder && !(step.isConstant && Math.abs(step.imm) === 1)) return false;

  const isUpward = isOrder ? side === 0 : step.imm > 0;
  const limit = insertBefore(graph, loop, () => {
    const moved = offset ? graph.op(isTaken ? 'add' : 'sub', given, offset) : given;
    if (isOrder) return moved;
    const [first] = counter.args;
    const misses = isUpward ? graph.op('lt', moved, first) : graph.op('lt', first, moved);
    graph.append(
      new Requirement(misses, misses, graph.constant(1), new Obstacle('it starts beyond its end')),
    );
    return moved;
  });
  exit.args[0] = insertBefore(graph, exit, () =>
    graph.not(
      graph.op(isOrder ? goesOn.op : 'lt', ...(isUpward ? [counter, limit] : [limit, counter])),
    ),
  );
  // A test that steps a counter takes it one step further than the iterations do.
  exit.values.clear();
  for (const result of blockOf(loop).nodes.filter((node) => node instanceof Result)) {
    const { carried } = result;
    if (!stepped.includes(carried)) continue;
    result.replacement = insertAfter(graph, result, () =>
      graph.op('add', graph.append(new Result(carried)), /** @type {Node} */ (carried.step)),
    );
    remove(result);
  }
  const bound = insertBefore(graph, loop, () => boundOf(graph, loop, exit, true));
  loop.bounds = bound ? [bound] : [];
  return true;
}

/**
 * `if (a[i] > a[best]) best = i` becomes a search that carries `a[best]` too.
 * @param {Graph} graph
 * @param {Carried} place
 */
function carryExtreme(graph, place) {
  const { loop } = place;
  const update = bare(place.args[1]);
  if (update.op !== 'select' && update.op !== 'phi') return undefined;
  const [chosen, kept] = valuesOf(update).map(bare);
  const test = controlOf(update);
  if (kept !== place || (test.op !== 'lt' && test.op !== 'le')) return undefined;
  if (loop.exits.some((exit) => exit.gives(place) !== place)) return undefined;

  const loads = test.args.map(bare).filter((node) => node instanceof Access);
  /** @param {Node} position */
  const loadAt = (position) =>
    loads.find(
      ({ op, block, args: [index] }) =>
        op === 'load' &&
        block === loop.body &&
        isSame(index.op === 'index' ? index.args[0] : index, position),
    );
  const [held, rival] = [loadAt(place), loadAt(chosen)];
  if (!held || !rival || held === rival || held.array !== rival.array) return undefined;

  const requirements = loop.body.nodes.filter((node) => node instanceof Requirement);
  const first = insertBefore(graph, loop, () => {
    const index = graph.op('index', place.args[0]);
    // Each later place has been in range as the rival's.
    for (const requirement of requirements) {
      const [, position, limit] = requirement.args;
      const isImplied = requirements.some(
        ({ args }) => isSame(args[1], chosen) && args[2] === limit,
      );
      if (bare(position) !== place || !isImplied || isWithin(limit, loop)) continue;
      graph.append(new Requirement(index, place.args[0], limit, requirement.failure));
      remove(requirement);
    }
    return graph.append(new Access(held.array, index));
  });
  const extreme = new Carried(loop, first, false);
  loop.carried.push(extreme);
  extreme.args[1] = insertAt(graph, loop.body, loop.body.nodes.length, () =>
    graph.select(test, rival, extreme),
  );
  held.replacement = extreme;
  remove(held);
  return extreme;
}
