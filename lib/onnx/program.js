// A model made into a plan, for one set of input shapes.

import { Plan } from '../api/plan/plan.js';
import { launchOf, resolve } from '../ops/strided/record.js';
import { same } from '../ops/strided/view.js';
import { asksForSingle, lacksDoubles } from '../ops/support/device.js';
import { bytesOf, checkMemory, checkRun } from './budget.js';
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

/** @param {Lowering} lowering */
const resultsOf = ({ outputs, checks }) => [...outputs, ...checks].map(({ view }) => view.data);

export class Program {
  /** @type {{ name: string, operators: string[] }[]} a plan's steps are named by their index here */
  layers = [];
  plan = /** @type {Plan} */ (/** @type {unknown} */ (undefined));

  /** @type {Map<Data, import('./weights.js').Entry>} */
  #held = new Map();
  /** @type {Map<NodeProto | undefined, number>} */
  #layerNumbers = new Map();
  #weights;
  #inputs;
  #assumed;
  #indexed;
  #outputs;
  #errors;

  /**
   * @param {import('./model.js').Model} model
   * @param {import('./lower.js').Feed[]} feeds
   * @param {import('./weights.js').Weights} weights
   * @returns {import('../core/event-loop.js').Steps<Program>}
   */
  static *prepare(model, feeds, weights) {
    const lowering = new Lowering(model, feeds);
    yield* lowering.lower(model);
    const needed = schedule(resultsOf(lowering));
    const program = new Program(lowering, needed, feeds, weights);
    try {
      yield* program.#makePlan(lowering, needed);
    } catch (error) {
      program.destroy();
      throw error;
    }
    return program;
  }

  /**
   * @param {Lowering} lowering
   * @param {Set<Data>} needed
   * @param {import('./lower.js').Feed[]} feeds
   * @param {import('./weights.js').Weights} weights
   */
  constructor(lowering, needed, feeds, weights) {
    this.#weights = weights;
    this.#inputs = lowering.inputs.map((data, i) => {
      return { name: feeds[i].name, dims: feeds[i].dims, data, isRead: needed.has(data) };
    });
    this.#assumed = lowering.assumed;
    this.#indexed = lowering.indexed;
    this.#outputs = lowering.outputs.map(({ type, view }) => ({ type, dims: view.dims }));
    this.#errors = lowering.checks.map(({ error }) => error);
  }

  /**
   * @param {Lowering} lowering
   * @param {Set<Data>} needed
   */
  *#makePlan(lowering, needed) {
    const weights = this.#weights;
    const made = [...needed].filter((data) => !data.isConstant);
    checkRun(made);
    // An int64 is widened from the four bytes that it has here into eight more.
    const outputBytes = lowering.outputs.reduce(
      (sum, { type, view }) => sum + bytesOf(view.data) * (type === 'int64' ? 3 : 1),
      0,
    );
    checkMemory(outputBytes, "A run's outputs");
    const constants = [...needed].filter((data) => data.isConstant && data.length > 0);
    const textures = yield* weights.textures(constants, this.#held, lowering.budget);
    this.plan = yield* Plan.recordInSteps(weights.gpu, (plan) =>
      this.#record(plan, lowering, needed, textures),
    );
    // An engine keeps to its own limit, but nothing bounds what js allocates.
    const { native, temporaryBytes } = this.plan.summary;
    if (!native) checkMemory(outputBytes + temporaryBytes, "A run's outputs and activations");
  }

  /**
   * @param {import('../api/plan/recorder.js').Recorder} plan
   * @param {Lowering} lowering
   * @param {Set<Data>} needed
   * @param {Map<Data, import('../api/texture.js').Texture | undefined>} textures
   */
  *#record(plan, lowering, needed, textures) {
    const { inputs, layers } = lowering;
    const handles = new Map(inputs.map((data) => [data, plan.input([data.length], data.type)]));
    for (const [data, texture] of textures) handles.set(data, plan.constant(texture));
    for (const data of [...needed].filter((each) => !handles.has(each))) {
      const launch = launchOf(data);
      if (!launch) {
        handles.set(data, plan.zeros([0], data.type));
        continue;
      }
      const settings = { ...launch.settings, name: String(this.#layerOf(layers.get(data) ?? [])) };
      // Otherwise such a device refuses, and advises just this.
      if (lacksDoubles(plan.gpu) && asksForSingle(plan.gpu)) settings.precision = 'single';
      const args = launch.args.map((arg) => handles.get(arg));
      handles.set(data, plan.launch(launch.source, settings, ...args).flat());
      yield;
    }
    return resultsOf(lowering).map((data) => handles.get(data));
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
    if (feeds.length !== own.length) return false;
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
    return feeds.map(({ array }, i) => asArgument(array, this.#inputs[i].data.type));
  }

  /**
   * @param {Feed[]} feeds
   * @param {AbortSignal} [signal]
   */
  async run(feeds, signal) {
    const running = this.plan.runAsync(...this.argumentsFor(feeds), { signal });
    const arrays = /** @type {NumberArray[]} */ (await running);
    const failed = arrays.slice(this.#outputs.length).findIndex((flags) => flags.includes(1));
    if (failed >= 0) throw this.#errors[failed]();
    return this.#outputs.map(({ type, dims }, i) => widen(type, arrays[i], dims));
  }

  destroy() {
    this.plan?.destroy();
    this.#weights.release(this.#held);
  }
}
