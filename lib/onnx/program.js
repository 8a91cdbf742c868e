// A model made into a plan, for one set of input shapes.

import { Plan } from '../api/plan/plan.js';
import { runAtOnce } from '../core/event-loop.js';
import { launchOf, resolve } from '../ops/strided/record.js';
import { same } from '../ops/strided/view.js';
import { asksForSingle, lacksDoubles } from '../ops/support/device.js';
import { bytesOf, checkMemory, checkRun } from './budget.js';
import { checkNarrow } from './constants.js';
import { quote, unsupported } from './errors.js';
import { asArgument } from './folder.js';
import { Lowering, checkIndices, nameOf } from './lower.js';
import { widen } from './tensor.js';

/** @typedef {import('../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('../ops/strided/view.js').Data} Data */
/** @typedef {import('./feeds.js').Feed} Feed */
/** @typedef {import('./messages.js').NodeProto} NodeProto */

/**
 * All that some data need, each after its arguments. How constants are made is left out.
 * @param {Data[]} results
 */
function schedule(results) {
  /** @type {Map<Data, null>} */
  const needed = new Map();
  /** @param {Data} data */
  const isConstant = (data) => data.isConstant;
  for (const data of results) resolve(data, needed, () => null, isConstant);
  return new Set(needed.keys());
}

/**
 * What all of a session's programs use.
 * @typedef {{ weights: import('./weights.js').Weights, drafts: import('./drafts.js').Drafts }} Shared
 */

export class Program {
  /** @type {{ name: string, operators: string[] }[]} a plan's steps are named by their index here */
  layers = [];
  plan = /** @type {Plan} */ (/** @type {unknown} */ (undefined));

  /** @type {import('./weights.js').Entry[]} */
  #held = [];
  /** @type {Map<NodeProto | undefined, number>} */
  #layerNumbers = new Map();
  /** @type {{ name: string, dims: number[], type: Data['type'], isRead: boolean }[]} */
  #inputs = [];
  /** @type {Lowering['assumed']} */
  #assumed = new Map();
  /** @type {Lowering['indexed']} */
  #indexed = [];
  /** @type {{ type: Feed['type'], dims: number[] }[]} */
  #outputs = [];
  /** @type {(() => unknown)[]} */
  #errors = [];
  /** Whether it starts from the results of an earlier part, and so serves only one run. */
  #isSequel = false;
  #runs = 0;
  /** @type {number | undefined} */
  #runsWorthReplacing;
  #weights;
  #drafts;
  #isDraft;

  /**
   * @param {import('./model.js').Model} model
   * @param {import('./lower.js').Feed[]} feeds
   * @param {Shared} shared
   * @param {boolean} isDraft whether to compile nothing for sizes that have been seen to change
   * @returns {import('../core/event-loop.js').Steps<Program>}
   */
  static *prepare(model, feeds, { weights, drafts }, isDraft) {
    const program = new Program(weights, isDraft ? drafts : drafts.forExactPlan(), isDraft);
    /** @type {Lowering} */
    const lowering = new Lowering(model, feeds, (results) => program.#runPart(lowering, results));
    try {
      const outputs = yield* lowering.lower();
      program.#outputs = outputs.map(({ type, view }) => ({ type, dims: view.dims }));
      const results = outputs.map(({ view }) => view.data);
      yield* program.#makePlan(lowering, results);
    } catch (error) {
      program.destroy();
      throw error;
    }
    return program;
  }

  /**
   * @param {Shared['weights']} weights
   * @param {Shared['drafts']} drafts
   * @param {boolean} isDraft
   */
  constructor(weights, drafts, isDraft) {
    this.#weights = weights;
    this.#drafts = drafts;
    this.#isDraft = isDraft;
  }

  /** Whether it is a draft whose runs have taken as long as compiling for its sizes would. */
  get isWorthReplacing() {
    if (!this.#isDraft) return false;
    return this.#runs > (this.#runsWorthReplacing ??= this.plan.worthReplacingAfter);
  }

  /**
   * Runs the part of the graph that the rest is waiting for. Its weights stay held, for the next run.
   * @param {Lowering} lowering
   * @param {Data[]} results
   */
  #runPart(lowering, results) {
    this.#isSequel = true;
    runAtOnce(this.#makePlan(lowering, results));
    try {
      const inputs = this.argumentsFor(/** @type {Feed[]} */ (lowering.feeds));
      return this.#checked(this.plan.run(...inputs));
    } finally {
      this.plan.destroy();
    }
  }

  /**
   * @param {Lowering} lowering
   * @param {Data[]} outputs
   */
  *#makePlan(lowering, outputs) {
    const weights = this.#weights;
    const results = [...outputs, ...lowering.checks.map(({ view }) => view.data)];
    const needed = schedule(results);
    this.#inputs = lowering.inputs.map((data, i) => {
      const { name, dims } = lowering.feeds[i];
      return { name, dims, type: data.type, isRead: needed.has(data) };
    });
    this.#assumed = lowering.assumed;
    this.#indexed = lowering.indexed;
    this.#errors = lowering.checks.map(({ error }) => error);
    checkRun([...needed].filter((data) => !data.isConstant));
    // An int64 is widened from the four bytes that it has here into eight more.
    const outputBytes = outputs.reduce(
      (sum, data, i) => sum + bytesOf(data) * (this.#outputs[i]?.type === 'int64' ? 3 : 1),
      0,
    );
    checkMemory(outputBytes, "A run's outputs");
    const constants = [...needed].filter((data) => data.isConstant && data.length > 0);
    const textures = yield* weights.textures(constants, this.#held, lowering.budget);
    this.plan = yield* Plan.recordInSteps(weights.gpu, (plan) =>
      this.#record(plan, lowering, { needed, results, textures }),
    );
    // An engine keeps to its own limit, but nothing bounds what js allocates.
    const { native, temporaryBytes } = this.plan.summary;
    if (!native) checkMemory(outputBytes + temporaryBytes, "A run's outputs and activations");
  }

  /**
   * @param {import('../api/plan/recorder.js').Recorder} plan
   * @param {Lowering} lowering
   * @param {{ needed: Set<Data>, results: Data[],
   *   textures: Map<Data, import('../api/texture.js').Texture | undefined> }} work
   */
  *#record(plan, { inputs, layers }, { needed, results, textures }) {
    plan.isDraft = this.#isDraft;
    // Otherwise such a device refuses, and advises just this.
    const isSingle = lacksDoubles(plan.gpu) && asksForSingle(plan.gpu);
    const handles = new Map(inputs.map((data) => [data, plan.input([data.length], data.type)]));
    for (const [data, texture] of textures) handles.set(data, plan.constant(texture));
    for (const data of needed) {
      if (handles.has(data)) continue;
      const launch = launchOf(data);
      if (launch) {
        if (isSingle) launch.settings.precision = 'single';
        const nodes = layers.get(data) ?? [];
        const args = launch.args.map((arg) => handles.get(arg));
        const call = { node: nodes[0], name: String(this.#layerOf(nodes)), args };
        handles.set(data, this.#drafts.record(plan, launch, call).flat());
        yield;
      } else if (data.length > 0) {
        checkNarrow(data);
        const array = /** @type {NumberArray} */ (data.given);
        handles.set(data, plan.constant(asArgument(array, data.type)));
      } else {
        handles.set(data, plan.zeros([0], data.type));
      }
    }
    return results.map((data) => handles.get(data));
  }

  /**
   * A layer is all the kernels of one node, and the nodes that were fused into them.
   * @param {NodeProto[]} nodes whose work a kernel does
   */
  #layerOf(nodes) {
    const number = this.#layerNumbers.get(nodes[0]) ?? this.layers.length;
    this.#layerNumbers.set(nodes[0], number);
    if (number === this.layers.length || nodes.length > this.layers[number].operators.length) {
      const operators = nodes.map(({ operator = '' }) => operator);
      this.layers[number] = { name: nodes[0] ? nameOf(nodes[0]) : '(output)', operators };
    }
    return number;
  }

  /** @param {Feed[]} feeds */
  suits(feeds) {
    const own = this.#inputs;
    if (this.#isSequel || feeds.length !== own.length) return false;
    return feeds.every(({ name, dims, array }, i) => {
      if (name !== own[i].name || !same(dims, own[i].dims)) return false;
      return this.#assumed.get(i)?.every((value, k) => Object.is(value, array[k])) ?? true;
    });
  }

  /**
   * What to run the plan on.
   * @param {Feed[]} feeds
   */
  argumentsFor(feeds) {
    const wide = feeds.find(({ isExact }, i) => !isExact && this.#inputs[i].isRead);
    if (wide) throw unsupported(`The input ${quote(wide.name)} has an int64 beyond 32 bits, which`);
    for (const { feed, length } of this.#indexed) checkIndices(feeds[feed].array, length);
    return feeds.map(({ array }, i) => asArgument(array, this.#inputs[i].type));
  }

  /**
   * @param {Feed[]} feeds
   * @param {AbortSignal} [signal]
   */
  async run(feeds, signal) {
    const running = this.plan.runAsync(...this.argumentsFor(feeds), { signal });
    this.#runs++;
    const arrays = this.#checked(await running);
    return this.#outputs.map(({ type, dims }, i) => widen(type, arrays[i], dims));
  }

  /** @param {unknown} results of the plan, which end with each check's flags */
  #checked(results) {
    const arrays = /** @type {NumberArray[]} */ (results);
    const checks = arrays.slice(arrays.length - this.#errors.length);
    const failed = checks.findIndex((flags) => flags.includes(1));
    if (failed >= 0) throw this.#errors[failed]();
    return arrays;
  }

  destroy() {
    this.plan?.destroy();
    this.#weights.release(this.#held);
  }
}
