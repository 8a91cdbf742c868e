// A position that is stepped along through a whole nest, as in `out[k++] = ...`, ties no iterations
// together. Once each loop's steps are added up, it is a counter of every loop that it runs through.

import { analyse, isCounter } from '../../graph/analyse.js';
import { Requirement, Result } from '../../graph/node.js';
import { findUsers } from '../../graph/uses.js';
import { Obstacle } from '../obstacle.js';
import {
  bare,
  blockOf,
  hoist,
  insertAfter,
  insertBefore,
  isCounted,
  isWithin,
  loopsOf,
  remove,
} from './surgery.js';

/** @typedef {import('../../graph/graph.js').Graph} Graph */
/** @typedef {import('../../graph/node.js').Carried} Carried */

/** Up to here, steps that are multiplied out give what they give one by one. */
export const EXACT = 2 ** 52;

/** @param {import('../trace/nest.js').Trace} trace */
export function closeCounters({ graph, outcomes, signature }) {
  const used = findUsers(
    graph.root,
    outcomes.map(({ node }) => node),
  );
  for (const loop of loopsOf(graph.root).toReversed()) {
    hoist(graph, loop);
    const stepped = loop.carried.filter((carried) => !carried.step && findStep(graph, carried));
    if (stepped.length > 0) analyse(graph, signature);
    if (!loop.bound || !isCounted(loop)) continue;
    const { count } = loop.bound;
    const results = blockOf(loop)
      .nodes.filter((node) => node instanceof Result)
      .filter((node) => node.carried.loop === loop && isCounter(node.carried) && used.has(node));
    for (const result of results) {
      const { args, step = count } = result.carried;
      insertAfter(graph, result, () => {
        const begun = graph.op('truthy', count);
        const iterations = graph.select(
          begun,
          graph.op('max', count, graph.constant(0)),
          graph.constant(0),
        );
        const distance = graph.op('mul', graph.op('or', iterations, graph.constant(0)), step);
        result.replacement = graph.op('add', args[0], distance);
        const isInexact = graph.not(
          graph.op('lt', graph.op('abs', result.replacement), graph.constant(EXACT)),
        );
        const failure = new Obstacle('a counter passed 2^52');
        graph.append(new Requirement(isInexact, isInexact, graph.constant(1), failure));
      });
      remove(result);
    }
    if (results.length > 0) analyse(graph, signature);
  }
  for (const outcome of outcomes) outcome.node = bare(outcome.node);
}

/**
 * Adds up the whole amounts that each iteration adds, if that is all that it does.
 * @param {Graph} graph
 * @param {Carried} carried
 */
function findStep(graph, carried) {
  const { loop } = carried;
  /** @type {import('../../graph/node.js').Node[]} */
  const additions = [];
  for (let node = bare(carried.args[1]); node !== carried; node = bare(node.args[0])) {
    if (node.op !== 'add' && node.op !== 'sub') return false;
    const { whole, wild } = node.args[1].facts;
    if (isWithin(bare(node.args[1]), loop) || !whole || wild) return false;
    additions.push(node);
  }
  carried.step = insertBefore(graph, loop, () =>
    additions.reduce((sum, { op, args }) => graph.op(op, sum, bare(args[1])), graph.constant(0)),
  );
  return true;
}
