// A model made into a plan, for one set of input shapes. If it must wait for values that it works
// out itself, it is cut there, and each part is a program.

import { Plan } from '../api/plan/plan.js';
import { ARRAY_TYPES } from '../core/elements.js';
import { launchOf, resolve } from '../ops/strided/record.js';
import { traced } from '../ops/strided/sizes.js';
import { same } from '../ops/strided/view.js';
import { asksForSingle, lacksDoubles } from '../ops/support/device.js';
import { bytesOf, checkMemory, checkRun } from './budget.js';
import { checkNarrow } from './constants.js';
import { quote, unsupported } from './errors.js';
import { asArgument } from './folder.js';
import { hasOpenValues } from './known.js';
import { checkIndices, nameOf } from './lower.js';
import { widen } from './tensor.js';

/** @typedef {import('../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('../ops/strided/sizes.js').Lookup} Lookup */
/** @typedef {import('../ops/strided/view.js').Data} Data */
/** @typedef {import('./feeds.js').Feed} Feed */
/** @typedef {import('./lower.js').Lowering} Lowering */
/** @typedef {import('./messages.js').NodeProto} NodeProto */
/** @typedef {{ type: Feed['type'], dims: number[] }} Output */

/**
 * @typedef {object} Means
 * @property {import('./weights.js').Weights} weights
 * @property {import('./drafts.js').Drafts} drafts
 * @property {boolean} isDraft whether to compile nothing for sizes that have been seen to change
 */

/**
 * What a program shares with those that are resized from it. Its sizes may be open.
 * @typedef {object} Recipe
 * @property {import('../ops/strided/sizes.js').Tape | undefined} tape
 * @property {{ name: string, dims: number[] }[]} feeds
 * @property {{ data: Data, feed: number }[]} inputs of the plan: feeds, or with -1, values that
 *   follow from the shapes
 * @property {Output[] | null} outputs null unless it is the last part
 * @property {Data[]} results
 * @property {Data[]} made by each run
 * @property {Lowering['assumed']} assumed
 * @property {Lowering['indexed']} indexed
 * @property {(() => unknown)[]} errors for each check
 * @property {Layers} layers
 */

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
  return [...needed.keys()];
}

/** A layer is all the kernels of one node, and the nodes that were fused into them. */
class Layers {
  /** @type {{ name: string, operators: string[] }[]} a plan's steps are named by their index here */
  list = [];
  /** @type {Map<NodeProto | undefined, number>} */
  #numbers = new Map();

  /** @param {NodeProto[]} nodes whose work a kernel does */
  numberOf(nodes) {
    const number = this.#numbers.get(nodes[0]) ?? this.list.length;
    this.#numbers.set(nodes[0], number);
    if (number === this.list.length || nodes.length > this.list[number].operators.length) {
      const operators = nodes.map(({ operator = '' }) => operator);
      this.list[number] = { name: nodes[0] ? nameOf(nodes[0]) : '(output)', operators };
    }
    return number;
  }
}

/**
 * @param {import('../api/plan/recorder.js').Recorder} plan
 * @param {Lowering} lowering
 * @param {Recipe} recipe
 * @param {Means & { textures: Map<Data, unknown>, wanted: Data[] }} means
 */
function* record(plan, lowering, { inputs, made, layers, tape }, means) {
  plan.isDraft = means.isDraft;
  // Otherwise such a device refuses, and advises just this.
  const isSingle = lacksDoubles(plan.gpu) && asksForSingle(plan.gpu);
  const handles = new Map(
    inputs.map(({ data }) => [data, plan.input([traced(data.length)], data.type)]),
  );
  for (const [data, texture] of means.textures) handles.set(data, plan.constant(texture));
  for (const data of made) {
    if (handles.has(data)) continue;
    const launch = launchOf(data);
    if (launch) {
      if (isSingle) launch.settings.precision = 'single';
      const nodes = lowering.layers.get(data) ?? [];
      const args = launch.args.map((arg) => handles.get(arg));
      const call = { node: nodes[0], name: String(layers.numberOf(nodes)), args, tape };
      handles.set(data, means.drafts.record(plan, launch, call).flat());
      yield;
    } else if (data.length !== 0) {
      checkNarrow(data);
      handles.set(
        data,
        plan.constant(asArgument(/** @type {NumberArray} */ (data.given), data.type)),
      );
    }
  }
  return means.wanted.map((data) => handles.get(data) ?? plan.zeros([0], data.type));
}

/**
 * Refuses a run that is past a limit.
 * @param {Recipe} recipe
 * @param {Lookup} lookUp
 * @returns {number} the bytes of its outputs
 */
function checkLimits({ made, results, outputs }, lookUp) {
  checkRun(made, lookUp);
  // An int64 is widened from the four bytes that it has here into eight more.
  const bytes = results.reduce(
    (sum, data, i) => sum + bytesOf(data, lookUp) * (outputs?.[i].type === 'int64' ? 3 : 1),
    0,
  );
  checkMemory(bytes, "A run's outputs");
  return bytes;
}

export class Program {
  /** @type {number | undefined} the part before it */
  after;
  id = 0;

  #recipe;
  #lookUp;
  #shapes;
  #isDraft;
  #release;
  #runs = 0;
  /** @type {number | undefined} */
  #runsWorthReplacing;

  /**
   * @param {Lowering} lowering
   * @param {Data[]} results
   * @param {Output[] | null} outputs
   * @param {Means} means
   * @returns {import('../core/event-loop.js').Steps<Program>}
   */
  static *make(lowering, results, outputs, means) {
    const { weights, isDraft } = means;
    const wanted = [...results, ...lowering.checks.map(({ view }) => view.data)];
    const needed = schedule(wanted);
    const made = needed.filter((data) => !data.isConstant);
    /** @type {Recipe} */
    const recipe = {
      tape: lowering.tape,
      feeds: lowering.feeds.map(({ name, dims }) => ({ name, dims })),
      inputs: made
        .map((data) => ({ data, feed: data.formula ? -1 : lowering.inputs.indexOf(data) }))
        .filter(({ data, feed }) => data.length !== 0 && (feed >= 0 || hasOpenValues(data))),
      outputs,
      results,
      made,
      assumed: new Map(lowering.assumed),
      indexed: [...lowering.indexed],
      errors: lowering.checks.map(({ error }) => error),
      layers: new Layers(),
    };
    const outputBytes = checkLimits(recipe, traced);
    /** @type {import('./weights.js').Entry[]} */
    const held = [];
    const release = () => weights.release(held);
    try {
      const constants = needed.filter((data) => data.isConstant && data.length > 0);
      const textures = yield* weights.textures(constants, held, lowering.budget);
      const plan = yield* Plan.recordInSteps(weights.gpu, (recorder) =>
        record(recorder, lowering, recipe, { ...means, textures, wanted }),
      );
      if (!recipe.tape) recipe.made = [];
      return new Program(recipe, plan, { lookUp: traced, outputBytes, isDraft, release });
    } catch (error) {
      release();
      throw error;
    }
  }

  /**
   * @param {Recipe} recipe
   * @param {Plan} plan which it takes over
   * @param {{ lookUp: Lookup, outputBytes: number, isDraft: boolean, release?: () => void }} rest
   */
  constructor(recipe, plan, { lookUp, outputBytes, isDraft, release }) {
    this.plan = plan;
    this.#recipe = recipe;
    this.#lookUp = lookUp;
    this.#shapes = recipe.feeds.map(({ dims }) => dims.map(lookUp));
    this.#isDraft = isDraft;
    this.#release = release;
    // An engine keeps to its own limit, but nothing bounds what js allocates.
    const { native, temporaryBytes } = plan.summary;
    try {
      if (!native) checkMemory(outputBytes + temporaryBytes, "A run's outputs and activations");
    } catch (error) {
      plan.destroy();
      throw error;
    }
  }

  get layers() {
    return this.#recipe.layers.list;
  }

  get isLast() {
    return this.#recipe.outputs !== null;
  }

  /** Whether it is a draft whose runs have taken as long as compiling for its sizes would. */
  get isWorthReplacing() {
    if (!this.#isDraft) return false;
    return this.#runs > (this.#runsWorthReplacing ??= this.plan.worthReplacingAfter);
  }

  /**
   * The same program for other shapes, if its formulas hold for them.
   * @param {Feed[]} feeds
   */
  resized(feeds) {
    const recipe = this.#recipe;
    const lookUp =
      this.#takes(feeds, (dims, own) => dims.length === own.length) &&
      recipe.tape?.play(feeds.flatMap(({ dims }) => dims));
    if (!lookUp) return null;
    const outputBytes = checkLimits(recipe, lookUp);
    return new Program(recipe, this.plan.resized(lookUp), { lookUp, outputBytes, isDraft: true });
  }

  /** @param {Feed[]} feeds */
  suits(feeds) {
    return this.#takes(feeds, same);
  }

  /** @type {(feeds: Feed[], fits: (dims: number[], own: number[]) => boolean) => boolean} */
  #takes(feeds, fits) {
    const { feeds: own, assumed } = this.#recipe;
    if (feeds.length !== own.length) return false;
    return feeds.every(({ name, dims, array }, i) => {
      if (name !== own[i].name || !fits(dims, this.#shapes[i])) return false;
      const values = assumed.get(i);
      if (!values) return true;
      return values.length === array.length && values.every((x, k) => Object.is(x, array[k]));
    });
  }

  /**
   * What to run the plan on.
   * @param {Feed[]} feeds
   */
  argumentsFor(feeds) {
    const { inputs, indexed } = this.#recipe;
    const lookUp = this.#lookUp;
    /** @param {Recipe['inputs'][number]} input */
    function arrayOf({ data, feed }) {
      if (data.table) return lookUp(data.table);
      if (feed < 0)
        return ARRAY_TYPES[data.type].from(/** @type {number[]} */ (data.given), lookUp);
      if (feeds[feed].isExact) return feeds[feed].array;
      throw unsupported(`The input ${quote(feeds[feed].name)} has an int64 beyond 32 bits, which`);
    }
    const arrays = inputs.map((input) => asArgument(arrayOf(input), input.data.type));
    for (const { feed, length } of indexed) checkIndices(feeds[feed].array, lookUp(length));
    return arrays;
  }

  /**
   * @param {Feed[]} feeds
   * @param {AbortSignal} [signal]
   */
  async run(feeds, signal) {
    const running = this.plan.runAsync(...this.argumentsFor(feeds), { signal });
    this.#runs++;
    return this.#checked(await running);
  }

  /** @param {Feed[]} feeds */
  runNow(feeds) {
    return this.#checked(this.plan.run(...this.argumentsFor(feeds)));
  }

  /** @param {NumberArray[]} arrays that the last part gave */
  tensorsOf(arrays) {
    const outputs = /** @type {Output[]} */ (this.#recipe.outputs);
    return outputs.map(({ type, dims }, i) => widen(type, arrays[i], dims.map(this.#lookUp)));
  }

  /** @param {unknown} results of the plan, which end with each check's flags */
  #checked(results) {
    const { errors } = this.#recipe;
    const arrays = /** @type {NumberArray[]} */ (results);
    const failed = arrays
      .splice(arrays.length - errors.length)
      .findIndex((each) => each.includes(1));
    if (failed >= 0) throw errors[failed]();
    return arrays;
  }

  destroy() {
    this.plan.destroy();
    this.#release?.();
  }
}
