// A loop of an ordinary function as kernels, which can be differentiated as any others are: one for
// each array that it writes, and one for each number that it leaves.

import { product } from '../../core/shape.js';
import { Access, Node, Parameter, resolve } from '../graph/node.js';
import { nodesOf } from '../graph/uses.js';
import { Nest } from '../loops/nest.js';
import { Obstacle } from '../loops/obstacle.js';
import { Evaluation, isLaunchValue } from '../loops/schedule/affine.js';
import { rewrite } from '../loops/schedule/rewrite.js';
import { insertBefore, isSame, isWithin, remove } from '../loops/schedule/surgery.js';
import { convert } from '../trace/arrays.js';
import { Code } from './code.js';
import { Forward } from './forward.js';
import { Survey, isStore, loopsAround } from './survey.js';

/** @typedef {import('../loops/index.js').Read} Read */
/** @typedef {import('../loops/index.js').Schedule} Schedule */

/**
 * @typedef {object} NestKernel
 * @property {string} source
 * @property {Read[]} args
 * @property {number[]} threads
 * @property {boolean} isDense whether each thread returns its own element, and all are written
 */

/** What a number that is not known yet is traced with. It is no index. */
export const SAMPLE_NUMBER = 0.5;
const ANOTHER_NUMBER = 7.25;

export class NestKernels {
  /** @type {unknown[]} by the trace's reads */
  found = [];
  /** @type {(NestKernel & { read: Read })[]} */
  arrays;
  /** @type {{ target: number | Read, value: NestKernel | number | boolean }[]} */
  outcomes;
  /**
   * Stores at -n if the nth of `failures` comes about, which could not be ruled out.
   * @type {NestKernel & { failures: Obstacle[] } | undefined}
   */
  guard;

  /**
   * @param {import('../loops/index.js').Candidate} candidate
   * @param {{ double: boolean, reproducible: boolean }} arithmetic
   * @param {import('../loops/index.js').Offer} offer
   * @param {(read: Read) => boolean} isUnknown of a number that the offer has given a sample for
   * @throws {Obstacle}
   */
  constructor(candidate, arithmetic, offer, isUnknown) {
    const { found } = this;
    /** @param {Set<string>} overrun */
    const trace = (overrun) => {
      const nest = new Nest(candidate, arithmetic, overrun, { offer, found });
      const schedule = nest.schedule(found);
      const evaluation = new Evaluation(found);
      const unproven = schedule.survey.requirements.filter((one) => !evaluation.proves(one));
      return { reads: nest.reads.all, schedule, evaluation, unproven };
    };
    let traced = trace(new Set());
    const overrun = new Set(traced.unproven.flatMap(({ failure }) => failure.overrun ?? []));
    for (const { label, isWritten } of traced.reads) if (isWritten) overrun.delete(label);
    if (overrun.size > 0) traced = trace(overrun);
    const { reads, schedule, evaluation, unproven } = traced;
    const { graph, written, outcomes } = schedule.survey.trace;
    this.reads = reads;

    const others = reads.map((read) => (isUnknown(read) ? ANOTHER_NUMBER : found[read.id]));
    if (!schedule.holdsFor(others) || reads.some((read) => isUnknown(read) && read.fixed))
      throw new Obstacle('its indices depend on a number that is not known yet');

    const dependsOnData = (/** @type {Node} */ node) =>
      node instanceof Parameter
        ? isUnknown(reads[Object(node.source).index])
        : node.args.some(dependsOnData);
    const values = outcomes.map(({ node }, k) => {
      if (isLaunchValue(node) && !dependsOnData(node)) return Number(evaluation.value(node));
      return void graph.append(new Node('store', [graph.constant(0), node], written.length + k));
    });
    const axes = schedule.obstacle || schedule.survey.reductions.length > 0 ? [] : schedule.axes;
    const threads = axes.length > 0 ? axes.map(({ count }) => count) : [1];
    const areDense = schedule.survey.written.map(({ array, accesses }) => {
      const { length } = Object(found[Object(array.source).index]);
      return length === product(threads) && storesOwnCell(evaluation, axes, accesses);
    });
    for (const leaf of [...graph.leaves.values()]) {
      const read = leaf instanceof Parameter && reads[Object(leaf.source).index];
      if (read && !isUnknown(read))
        leaf.replacement = graph.constant(/** @type {number} */ (found[read.id]));
    }
    const survey = surveyOfThread(schedule, axes, unproven);

    /** @type {(output: number, isDense: boolean) => Omit<NestKernel, 'threads'>} */
    const print = (output, isDense) => {
      const stores = survey.stores.filter(({ imm }) => imm === output);
      isDense &&= stores.length === 1 && stores[0].block === graph.root;
      return kernelOf(survey, reads, stores, isDense);
    };
    if (unproven.length > 0) {
      const fails = survey.nodes.filter(({ op }) => op === 'fail');
      const failures = unproven.map(({ failure }) => failure);
      this.guard = { threads, failures, ...kernelOf(survey, reads, fails, false) };
    }
    this.arrays = written.map(({ source }, k) => ({
      read: reads[Object(source).index],
      threads,
      ...print(k, areDense[k]),
    }));
    this.outcomes = outcomes.map(({ target, node }, k) => {
      const value = values[k];
      if (value !== undefined) return { target, value: node.bool ? value !== 0 : value };
      if (node.bool) throw new Obstacle('it leaves a boolean that is not known yet');
      return { target, value: { threads: [1], ...print(written.length + k, true) } };
    });
  }
}

/**
 * @param {Evaluation} evaluation
 * @param {Schedule['axes']} axes
 * @param {Node[]} accesses of one array
 */
function storesOwnCell(evaluation, axes, accesses) {
  return accesses.every(({ op, args }) => {
    const index = evaluation.affine(args[0]);
    if (op !== 'store') return true;
    if (index?.constant !== 0 || index.terms.size !== axes.length) return false;
    const counts = axes.map(({ count }) => count);
    return axes.every(({ loop }, i) => index.terms.get(loop) === product(counts.slice(0, i)));
  });
}

/**
 * Makes the graph that of one thread.
 * @param {Schedule} schedule
 * @param {Schedule['axes']} axes none if one thread runs it all
 * @param {Schedule['unproven']} unproven
 */
function surveyOfThread(schedule, axes, unproven) {
  const { graph, signature } = schedule.survey.trace;
  const survey = Object.assign(Object.create(schedule.survey), { reductions: [] });
  const scattered = schedule.obstacle ? [] : schedule.scattered;
  rewrite(Object({ survey, axes, scattered, unproven, records: [] }));
  forwardStores(graph, schedule.obstacle ? [] : schedule.axes.map(({ loop }) => loop));
  /** @type {import('../types.js').Sizes} */
  const sizes = {
    bound: () => Infinity,
    exactly: (source) => axes[Object(source).axis]?.count ?? 1,
  };
  const subject = Object({ sizes, lengths: new Map(), seeds: [] });
  return new Survey(subject, Object({ graph, signature }));
}

/**
 * A kernel reads what was there before its launch, so what it has stored must reach it as a value.
 * @param {import('../graph/graph.js').Graph} graph
 * @param {Node[]} independent the loops whose iterations share no element
 */
function forwardStores(graph, independent) {
  const nodes = nodesOf(graph.root);
  for (const [at, load] of nodes.entries()) {
    if (!(load instanceof Access) || load.op !== 'reload') continue;
    const { output, kind, label } = load.array;
    const isOwn = (/** @type {Node} */ node) => isStore(node) && node.imm === output;
    const loops = loopsAround(load).filter((loop) => !independent.includes(loop));
    const repeats = nodes.some((node) => isOwn(node) && loops.some((loop) => isWithin(node, loop)));
    const store = nodes.slice(0, at).findLast(isOwn);
    if (!store && !repeats) continue;
    if (store?.op !== 'store' || store.block !== load.block || !isSame(store.args[0], load.args[0]))
      throw new Obstacle(`it reads what it has written to ${label}`);
    const value = resolve(store.args[1]);
    load.replacement = insertBefore(graph, load, () => convert({ graph }, value, kind.element));
    remove(load);
  }
}

/**
 * @param {Survey} survey
 * @param {Read[]} reads
 * @param {Node[]} effects the stores that the kernel makes, or the failures that it reports
 * @param {boolean} isDense
 */
function kernelOf(survey, reads, effects, isDense) {
  const code = new Code();
  for (const axis of [0, 1, 2]) code.constant(`this.thread.${'xyz'[axis]}`, `t${axis}`);
  const forward = new Forward(survey, code);
  forward.onStore = (store) => {
    if (!effects.includes(store)) return;
    const [index, value] = store.args.map((arg) => forward.number(arg));
    const method = store.op === 'store' ? 'store' : 'atomicAdd';
    code.effect(isDense ? `return ${value};` : `this.${method}(${index}, ${value});`);
  };
  forward.onFail = (fail) => effects.includes(fail) && code.effect(`this.store(${-fail.imm}, 0);`);
  forward.write(survey.graph.root.nodes, false);
  const { text, names } = code.finish();
  const args = [...names].filter((name) => /^[ap]\d/.test(name));
  return {
    source: `function loop(${args.join(', ')}) {\n${text}}`,
    args: args.map((name) => reads[Number(name.slice(1))]),
    isDense,
  };
}
