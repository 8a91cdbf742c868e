// Finds the loops that count, whichever way they were written.

import { isConstant } from './graph.js';
import { Carried, Exit, resolve } from './node.js';

/** @typedef {import('./graph.js').Graph} Graph */
/** @typedef {import('./node.js').Loop} Loop */
/** @typedef {import('./node.js').Node} Node */

/**
 * Tidies a loop whose body is complete, just before it is appended to the current block.
 * @param {Graph} graph
 * @param {Loop} loop
 */
export function finishLoop(graph, loop) {
  dropUnchanged(loop);
  // While tracing, a `number` sets a value apart from one that may be absent. That would hide a step.
  for (const node of loop.body.nodes) {
    if (node.op === 'number' && !node.args[0].bool) node.replacement = node.args[0];
  }
  hoistInvariants(graph, loop);
  for (const carried of loop.carried) carried.step = stepOf(graph, carried);
  let untouched = true;
  for (const node of loop.body.nodes) {
    if (node instanceof Exit) {
      untouched &&= loop.carried.every((carried) => node.gives(carried) === carried);
      const bound = boundOf(graph, loop, node, untouched);
      if (bound) loop.bounds.push(bound);
    } else if (node.isPinned && node.op !== 'local_load' && node.op !== 'local_has') {
      untouched = false;
    }
  }
}

/** @param {Loop} loop */
function dropUnchanged(loop) {
  loop.carried = loop.carried.filter((carried) => {
    const changes =
      resolve(carried.args[1]) !== carried ||
      loop.exits.some((exit) => exit.gives(carried) !== carried);
    if (!changes) carried.replacement = carried.args[0];
    return changes;
  });
}

/**
 * @param {Graph} graph
 * @param {Loop} loop
 */
export function hoistInvariants(graph, { body }) {
  body.nodes = body.nodes.filter((node) => {
    node.args = node.args.map(resolve);
    if (node.isPinned || node.args.some((arg) => arg.block === body)) return true;
    node.block = graph.block;
    graph.block.nodes.push(node);
    return false;
  });
}

/**
 * @param {Graph} graph
 * @param {Carried} carried
 */
function stepOf(graph, carried) {
  const { op, args } = resolve(carried.args[1]);
  if (op !== 'add' && op !== 'sub') return undefined;
  const step = args[0] === carried ? args[1] : op === 'add' && args[1] === carried && args[0];
  if (!step || step.block === carried.block) return undefined;
  return op === 'add' ? step : graph.op('neg', step);
}

/**
 * The counter that `node` is, now or after its step.
 * @param {Loop} loop
 * @param {Node} node
 */
function counterIn(loop, node) {
  const counter = [node, ...node.args].find(
    (candidate) => candidate instanceof Carried && candidate.loop === loop && candidate.step,
  );
  if (!(counter instanceof Carried)) return undefined;
  return counter === node || resolve(counter.args[1]) === node ? counter : undefined;
}

/**
 * @param {Graph} graph
 * @param {Loop} loop
 * @param {Exit} exit
 * @param {boolean} untouched whether the iteration has done nothing before this exit
 * @returns {import('./node.js').Bound | undefined}
 */
export function boundOf(graph, loop, exit, untouched) {
  const [condition] = exit.args;
  const endsOnNaN = condition.op === 'not';
  const test = endsOnNaN ? condition.args[0] : condition;
  if (test.op !== 'lt' && test.op !== 'le') return undefined;

  // The loop goes on while low < high, or while low <= high if inclusive.
  const [low, high] = endsOnNaN ? test.args : test.args.toReversed();
  const inclusive = (test.op === 'le') === endsOnNaN;
  const upward = high.block !== loop.body;
  const [tested, limit] = upward ? [low, high] : [high, low];
  const counter = counterIn(loop, tested);
  if (!counter?.step || limit.block === loop.body) return undefined;
  if (limit.isConstant && !Number.isFinite(limit.imm)) return undefined;

  const one = graph.constant(1);
  const stride = upward ? counter.step : graph.op('neg', counter.step);
  const start = resolve(counter.args[0]);
  const distance = upward ? difference(graph, limit, start) : difference(graph, start, limit);
  const span = inclusive
    ? graph.op('add', graph.op('floor', distance), one)
    : graph.op('ceil', distance);
  const iterations = isConstant(stride, 1) ? span : graph.op('ceil', graph.op('div', span, stride));

  // A test that stays in the loop needs one more iteration to begin, unless it sees the stepped counter.
  const replacesExit = untouched && tested === counter;
  const begun = replacesExit || tested !== counter ? iterations : graph.op('add', iterations, one);
  const count = replacesExit ? begun : graph.select(graph.op('lt', one, begun), begun, one);
  return { exit, counter, limit, upward, stride, span, count, replacesExit, endsOnNaN };
}

/**
 * `high - low`, seeing through `low + k` and `high - k` so that such a count is plainly `k`.
 * @param {Graph} graph
 * @param {Node} high
 * @param {Node} low
 */
function difference(graph, high, low) {
  if (isConstant(low, 0)) return high;
  if (high.op === 'add' && high.args[0] === low) return high.args[1];
  if (low.op === 'sub' && low.args[0] === high) return low.args[1];
  return graph.op('sub', high, low);
}
