// Turns a nest's graph into that of one thread, as its schedule says.
//
// An axis is dissolved: its body stays, and its counters follow from the thread's id. A loop with
// reductions stays, but each thread takes only some rounds of it and stores what it has made of them:
//
//   iteration = first + (thread.y * rounds + round) * size.x + thread.x

import { analyse, isCounter } from '../../graph/analyse.js';
import { isInt32 } from '../../graph/facts.js';
import { Carried, If, Node, Parameter, Phi, Result, resolve } from '../../graph/node.js';
import { promoteElements } from './promote.js';
import { storeWhole } from './records.js';
import { countsTwice } from './reductions.js';
import { blockOf, insertAfter, insertAt, insertBefore, remove } from './surgery.js';

/** @typedef {import('../../graph/graph.js').Graph} Graph */
/** @typedef {import('../../graph/node.js').Loop} Loop */
/** @typedef {import('./schedule.js').Schedule} Schedule */

/** The two numbers of a launch with reductions that are not the caller's, by their sources' indices. */
export const [FIRST, ROUNDS] = [-1, -2];

/** @type {(graph: Graph, op: 'thread' | 'size', axis: number) => Node} */
const along = (graph, op, axis) => graph.leaf(op + axis, () => new Node(op, [], axis));

/**
 * @param {Schedule} schedule whose graph is changed, and serves nothing else afterwards
 * @returns {import('../../types.js').ElementType[]} of the outputs that follow the written arrays
 */
export function rewrite({ survey, axes, scattered, unproven, records }) {
  const { graph, loop, signature, written } = survey.trace;
  for (const requirement of survey.requirements) {
    const [index, position] = requirement.args;
    const code = unproven.indexOf(requirement) + 1;
    const { whole, wild } = position.facts;
    if (code) insertBefore(graph, requirement, () => test(graph, requirement, code));
    else if (index.op === 'index' && index.args[0] === position && whole && !wild) {
      index.replacement = position;
    }
    remove(requirement);
  }
  for (const { load, store, term, isNegated } of scattered.flatMap((one) => one.additions ?? [])) {
    const amount = isNegated ? insertBefore(graph, store, () => graph.op('neg', term)) : term;
    Object.assign(store, { op: 'atomic_add', args: [store.args[0], amount] });
    remove(load);
  }

  for (const one of records) storeWhole(graph, one);

  const partials = survey.reductions.length > 0 ? shareOut(graph, loop, survey.reductions) : [];
  if (partials.length === 0) axes.forEach(({ loop: axis }, i) => dissolve(graph, axis, i));
  analyse(graph, signature);
  promoteElements(survey);

  const [x, y] = [0, 1].map((axis) => along(graph, 'thread', axis));
  partials.forEach((carried, i) => {
    const cell = graph.offset(y, along(graph, 'size', 0), x);
    graph.append(new Node('store', [cell, graph.append(new Result(carried))], written.length + i));
  });
  analyse(graph, signature);
  const results = graph.root.nodes.filter(({ op, imm }) => op === 'store' && imm >= written.length);
  return results.map(({ args }) =>
    isInt32(args[1].facts) && !args[1].facts.minusZero
      ? 'int32'
      : signature.double
        ? 'float64'
        : 'float32',
  );
}

/**
 * @param {Graph} graph
 * @param {Node} requirement
 * @param {number} code of the fault
 */
function test(graph, { args: [index, position, limit] }, code) {
  let holds = position.bool ? graph.not(position) : graph.op('within', index, limit);
  if (!position.facts.whole) holds = graph.both(holds, graph.op('eq', index, position));
  const branch = graph.append(new If(graph.not(holds)));
  insertAt(graph, branch.arms[0], 0, () =>
    graph.append(new Node('fail', [graph.constant(0)], code)),
  );
}

/**
 * Computes a loop's counters from an iteration's number, and lets it carry them no more.
 * @param {Graph} graph
 * @param {Loop} loop
 * @param {() => Node} makeIteration
 */
function replaceCounters(graph, loop, makeIteration) {
  const counters = loop.carried.filter(isCounter);
  loop.carried = loop.carried.filter((carried) => !counters.includes(carried));
  return insertAt(graph, loop.body, 0, () => {
    const iteration = makeIteration();
    for (const counter of counters) {
      const [first, step] = [counter.args[0], counter.step ?? counter].map(resolve);
      const moved =
        step.isConstant && step.imm === 1 ? iteration : graph.op('mul', iteration, step);
      const startsAtZero = first.isConstant && Object.is(first.imm, 0) && step.facts.lo > 0;
      counter.replacement = startsAtZero ? moved : graph.op('add', first, moved);
    }
    return iteration;
  });
}

/**
 * @param {Graph} graph
 * @param {Loop} loop
 * @param {number} axis
 */
function dissolve(graph, loop, axis) {
  replaceCounters(graph, loop, () => along(graph, 'thread', axis));
  loop.exits.forEach(remove);
  insertBefore(graph, loop, () => loop.body.nodes.forEach((node) => graph.append(node)));
  remove(loop);
}

/**
 * @param {Graph} graph
 * @param {Loop} loop
 * @param {import('./reductions.js').Reduction[]} reductions
 * @returns {Carried[]} what each thread leaves
 */
function shareOut(graph, loop, reductions) {
  const [zero, one] = [0, 1].map((value) => graph.constant(value));
  const [first, rounds] = [FIRST, ROUNDS].map((index) =>
    graph.leaf(`blocks ${index}`, () => new Parameter({ from: 'argument', index }, 'extent')),
  );
  const round = Object.assign(new Carried(loop, zero, false), { step: one });
  const iteration = replaceCounters(graph, loop, () => {
    round.args[1] = graph.op('add', round, one);
    const row = graph.offset(along(graph, 'thread', 1), rounds, round);
    return graph.op(
      'iadd',
      first,
      graph.offset(row, along(graph, 'size', 0), along(graph, 'thread', 0)),
    );
  });
  loop.carried.push(round);
  const [exit] = loop.exits;
  loop.bounds = [
    {
      exit,
      counter: round,
      limit: rounds,
      upward: true,
      stride: one,
      span: rounds,
      count: rounds,
      replacesExit: true,
      endsOnNaN: true,
    },
  ];
  return reductions.flatMap((reduction) => {
    const { members, partials, op } = reduction;
    const [{ args }] = members;
    // Only -0 leaves every sum as it is, but whole sums are faster without it.
    if (countsTwice(reduction))
      args[0] = graph.constant(op === 'add' && args[0].facts.minusZero ? -0 : 0);
    return partials ? [...members, timeOfChoice(graph, members[0], partials, iteration)] : members;
  });
}

/**
 * A variable that gets the iteration's number whenever `chosen` gets a value. It starts as -1.
 * @param {Graph} graph
 * @param {Carried} chosen
 * @param {Set<Node>} partials
 * @param {Node} iteration
 */
function timeOfChoice(graph, chosen, partials, iteration) {
  /** @type {Map<Node, Node>} */
  const made = new Map();
  /** @type {(node: Node) => Node} */
  const follow = (node) => {
    if (!partials.has(node)) return iteration;
    const known = made.get(node);
    if (known) return known;
    if (node instanceof Carried) {
      const carried = new Carried(node.loop, graph.constant(-1), false);
      made.set(node, carried);
      node.loop.carried.push(carried);
      if (node !== chosen) carried.args[0] = follow(node.args[0]);
      carried.args[1] = follow(node.args[1]);
      for (const exit of node.loop.exits) exit.values.set(carried, follow(exit.gives(node)));
      return carried;
    }
    const twin = twinOf(node);
    made.set(node, twin);
    insertAfter(graph, node, () => graph.append(twin));
    if (twin instanceof Result) twin.carried = /** @type {Carried} */ (follow(twin.carried));
    twin.args = node.args.map((arg, i) => (node.op === 'select' && i === 0 ? arg : follow(arg)));
    return twin;
  };
  return /** @type {Carried} */ (follow(chosen));
}

/**
 * A choice on the same condition, which has yet to get its values.
 * @param {Node} node
 */
function twinOf(node) {
  let twin = new Node(node.op, []);
  if (node instanceof Result) twin = new Result(node.carried);
  if (node instanceof Phi) twin = new Phi(node.owner, node, node);
  return Object.assign(twin, { bool: false, block: blockOf(node) });
}
