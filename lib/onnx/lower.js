// Turns a graph into formulas, for inputs of known shapes. Shapes are inferred on the way, and
// arithmetic on them is done at once. A node whose inputs are just those of last time is skipped.
//
// An operator may ask for the values of an input. If they take much work, the graph so far is run
// as a plan of its own, and its results become further inputs.

import { ARRAY_TYPES, copyArray } from '../core/elements.js';
import { createError } from '../core/errors.js';
import { runAtOnce } from '../core/event-loop.js';
import { compact, map } from '../ops/strided/elementwise.js';
import { launchOf } from '../ops/strided/record.js';
import { derive, isAtMost, isOpen, pick, traced } from '../ops/strided/sizes.js';
import { countOf, isWhole, range, viewOf } from '../ops/strided/view.js';
import { FoldingBudget } from './budget.js';
import { checkRank, clamped } from './constants.js';
import { invalid, quote } from './errors.js';
import { NeedsSizes, fold } from './folder.js';
import { FEW, areEqual, elementsOf, isKnown, knownView, mayRecur, pinnedAs } from './known.js';
import { Node } from './node.js';
import { OPERATORS } from './operators/index.js';
import { GREATEST_INT, LEAST_INT, TYPES } from './tensor.js';

/** @typedef {import('../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('../ops/strided/view.js').Data} Data */
/** @typedef {import('../ops/strided/view.js').View} View */
/** @typedef {import('./messages.js').NodeProto} NodeProto */
/** @typedef {import('./model.js').Graph} Graph */
/** @typedef {import('./model.js').GraphNode} GraphNode */
/** @typedef {import('./node.js').Operand} Operand */
/** @typedef {(name: string) => Operand | undefined} Scope */

/**
 * An input. It has no `array` while a model is being loaded.
 * @typedef {{ name: string, type: Operand['type'], dims: number[], array?: NumberArray,
 *   isExact?: boolean }} Feed
 */

/** What is worked out from the inputs without a plan: kernels, and the terms of each. */
const LIGHT = { kernels: 16, terms: 1024 };

/** @type {WeakMap<GraphNode, { operands?: (Operand | undefined)[], results: (Operand | undefined)[] }>} */
const lastTime = new WeakMap();

/** Shapes turned out to depend on the values of an input, which only a run supplies. */
export class NeedsValues extends Error {}

/**
 * A part's result, as an input of the later parts.
 * @param {NumberArray} array
 * @returns {Required<Feed>}
 */
export const feedOf = (array) => {
  return { name: '', type: 'float32', dims: [array.length], array, isExact: true };
};

/** @param {NodeProto} node */
export const nameOf = ({ name, outputs }) => name || outputs[0];

/**
 * @param {ArrayLike<number>} indices
 * @param {number} length of the axis that they pick from
 */
export function checkIndices(indices, length) {
  for (let i = 0; i < indices.length; i++) {
    if (!isInside(indices[i], length)) throw outsideError(`The index ${indices[i]}`, length);
  }
}

/** @type {(index: number, length: number) => boolean} */
const isInside = (index, length) => index >= -length && index < length;

/** @type {(index: string, length: number) => Error} */
function outsideError(index, length) {
  const axis = isOpen(length) ? 'its axis' : `an axis of ${length}`;
  return createError('ERR_OUT_OF_BOUNDS', `${index} is outside ${axis}`);
}

/**
 * A function from the elements of a kernel's arguments, one after another, to its results.
 * @param {Data} data that it makes
 * @param {Data[]} args
 */
function kernelOn(data, args) {
  return (/** @type {number[]} */ ...values) => {
    const arrays = args.map(({ type, length }) => ARRAY_TYPES[type].from(values.splice(0, length)));
    return runAtOnce(fold(data, (arg) => arrays[args.indexOf(arg)]));
  };
}

/** @param {Data} data */
const sortOf = ({ type, length }) => type + length;

/**
 * Says which node an error of ours is about.
 * @param {unknown} error
 * @param {NodeProto} node
 */
function blame(error, node) {
  if (error instanceof Error && 'code' in error) {
    error.message = `${node.operator} ${quote(nameOf(node))}: ${error.message}`;
  }
  return error;
}

/**
 * Visits data and what it is made from, for as long as `visit` says to go on.
 * @param {Data} root
 * @param {(data: Data) => boolean} visit
 */
function walk(root, visit) {
  const stack = [root];
  for (let data = stack.pop(); data; data = stack.pop()) {
    if (!visit(data)) continue;
    for (const { operands } of data.formula?.stages ?? []) {
      for (const operand of operands) stack.push(operand.data);
    }
  }
}

export class Lowering {
  /** @type {Map<number, NumberArray>} by feed: the values that the formulas hold good for */
  assumed = new Map();
  /** @type {{ feed: number, length: number }[]} feeds that are indices into an axis */
  indexed = [];
  /** @type {{ view: View, error(): unknown }[]} flags that a run works out, and must not set */
  checks = [];
  /** @type {Map<Data, NodeProto[]>} the nodes whose work each kernel does */
  layers = new Map();

  /** @type {Map<Operand, number>} values that nodes have yet to read, and how many nodes */
  #unread = new Map();
  /** @type {Map<Data, NumberArray>} */
  #folded = new Map();
  /** @type {Map<string, ReturnType<typeof kernelOn>>} so that a tape has repeated layers' sums once */
  #kernels = new Map();
  #runPart;

  /**
   * @param {import('./model.js').Model} model
   * @param {Feed[]} feeds
   * @param {object} way
   * @param {(results: Data[]) => NumberArray[]} [way.runPart] as a plan, with the checks so far
   * @param {import('../ops/strided/sizes.js').Tape} [way.tape] instead, if some sizes are open
   */
  constructor(model, feeds, { runPart, tape }) {
    this.model = model;
    this.feeds = [...feeds];
    this.tape = tape;
    this.budget = new FoldingBudget(model);
    this.#runPart = runPart;
    this.inputs = feeds.map(({ type, dims }) => viewOf(undefined, TYPES[type].element, dims).data);
  }

  /** Gives the outputs, each all of its data and in ONNX's order. */
  *lower() {
    /** @type {Map<string, Operand>} */
    const fed = new Map();
    for (const [i, { name, type, dims }] of this.feeds.entries()) {
      const data = this.inputs[i];
      fed.set(name, { type, view: { ...viewOf(undefined, data.type, dims), data } });
    }
    const outputs = yield* this.lowerGraph(this.model.graph, fed, () => undefined);
    const taken = new Set();
    return outputs.map(({ type, view }) => {
      let whole = compact(view);
      // A plan's own copies cannot be resized.
      if (this.tape && (!whole.data.formula || whole.data.isConstant || taken.has(whole.data))) {
        const copy = map([whole], (x) => x, { order: range(view.dims.length) });
        whole = { ...copy, data: { ...copy.data, isConstant: false } };
      }
      taken.add(whole.data);
      this.#label(whole, this.layers.get(view.data) ?? []);
      return { type, view: whole };
    });
  }

  /**
   * @param {Graph} graph
   * @param {Map<string, Operand>} values its inputs, to which the rest are added
   * @param {Scope} outer
   * @returns {import('../core/event-loop.js').Steps<Operand[]>}
   */
  *lowerGraph(graph, values, outer) {
    /** @type {Scope} */
    const scope = (name) => values.get(name) ?? graph.constants.get(name) ?? outer(name);
    for (const node of graph.nodes) {
      let results;
      try {
        results = this.#apply(node, graph, scope);
      } catch (error) {
        throw blame(error, node);
      }
      for (const name of node.reads) this.#noteRead(values.get(name));
      results.forEach((value, i) => {
        if (!value) return;
        values.set(node.outputs[i], value);
        const readers = graph.readers.get(node.outputs[i]);
        if (readers && value.view.data.formula) this.#unread.set(value, readers);
      });
      yield;
    }
    return graph.outputs.map((name) => /** @type {Operand} */ (scope(name)));
  }

  /**
   * A view's elements, which must not be changed. A few that follow from open sizes are open too.
   * @param {View} view
   */
  elements(view) {
    const { data } = view;
    if (Array.isArray(data.given)) return elementsOf(view);
    const launch = this.tape && isAtMost(data.length, FEW) ? launchOf(data) : null;
    const lists = launch?.args.map(({ given }) => /** @type {number[]} */ (given)) ?? [];
    const isShort = lists.every((list) => list?.length <= FEW);
    if (!launch || !isShort || !lists.some(Array.isArray)) return this.#evaluate(view);
    const key = JSON.stringify([launch.source, launch.settings, launch.args.map(sortOf)]);
    const kernel = this.#kernels.get(key) ?? kernelOn(data, launch.args);
    this.#kernels.set(key, kernel);
    const results = derive(kernel, ...lists.flatMap((list) => [...list]));
    const values = range(data.length).map((i) => derive(pick, results, i));
    return elementsOf(view, values);
  }

  /** @param {View} view */
  #evaluate(view) {
    /** @param {Data} data */
    const read = (data) => {
      if (data.table) throw new NeedsSizes();
      if (data.given) return pinnedAs(/** @type {NumberArray} */ (data.given), data.type);
      const feed = this.inputs.indexOf(data);
      const { array } = this.feeds[feed];
      if (!array) throw new NeedsValues();
      if (!this.assumed.has(feed)) this.assumed.set(feed, copyArray(array));
      return array;
    };
    if (view.data.formula && this.#needsPlan(view.data)) this.#runUpTo(view.data);
    const count = countOf(view.dims);
    if (!view.data.formula && count <= Math.max(view.data.length, LIGHT.terms)) {
      return elementsOf(view, read(view.data));
    }
    const { data } = compact(view);
    this.budget.spend(data, this.#folded);
    return runAtOnce(fold(data, read, this.#folded));
  }

  /**
   * Refuses values for which a condition holds: now if they are at hand, or else after each run.
   * @param {NodeProto} proto
   * @param {View[]} views
   * @param {import('../ops/strided/elementwise.js').Expression} condition
   * @param {() => Error} error
   */
  forbid(proto, views, condition, error) {
    const view = map(views, (...values) => `${condition(...values)} ? 1 : 0`, { type: 'uint8' });
    if (!view.data.isConstant && !(views.every(isKnown) && isAtMost(view.data.length, FEW))) {
      this.checks.push({ view, error: () => blame(error(), proto) });
      this.#label(view, [proto]);
    } else if (this.elements(view).includes(1)) {
      throw error();
    }
  }

  /**
   * @param {NodeProto} proto
   * @param {View} indices
   * @param {number} length of the axis that they pick from
   */
  requireIndices(proto, indices, length) {
    const feed = this.inputs.indexOf(indices.data);
    if (indices.data.isConstant || isKnown(indices)) {
      const picks = this.elements(indices);
      const isPlain = !isOpen(length) && !Array.isArray(picks);
      if (isPlain || ![...picks].every((index) => derive(isInside, index, length))) {
        checkIndices(picks, length);
      }
    } else if (feed >= 0 && isWhole(indices)) {
      this.indexed.push({ feed, length });
    } else {
      const error = () => outsideError('An index', length);
      this.forbid(proto, [indices], (i) => `${i} < -${length} || ${i} >= ${length}`, error);
    }
  }

  /** @param {Operand | undefined} value */
  #noteRead(value) {
    if (!value) return;
    const left = (this.#unread.get(value) ?? 0) - 1;
    if (left > 0) this.#unread.set(value, left);
    else this.#unread.delete(value);
  }

  /** @param {Data} root */
  #needsPlan(root) {
    const seen = new Set();
    let [isFed, isHeavy] = [false, false];
    walk(root, (data) => {
      if (data.isConstant || data.given || seen.has(data) || this.#folded.has(data)) return false;
      seen.add(data);
      isFed ||= !data.formula;
      isHeavy ||= traced(data.length) * traced(data.formula?.iterations ?? 1) > LIGHT.terms;
      return true;
    });
    return isFed && (isHeavy || seen.size > LIGHT.kernels);
  }

  /**
   * Also keeps whatever later nodes will read, so that nothing is worked out twice.
   * @param {Data} root
   */
  #runUpTo(root) {
    if (this.feeds.some(({ array }) => !array)) throw new NeedsValues();
    if (!this.#runPart) throw new NeedsSizes();
    const live = [...this.#unread.keys()].map(({ view }) => view.data);
    const results = [...new Set([root, ...live])].filter(
      (data) => data.formula && !data.isConstant,
    );
    this.feeds.push(...this.#runPart(results).map(feedOf));
    this.inputs.push(...results);
    for (const data of results) data.formula = undefined;
    this.#unread.clear();
    this.checks = [];
  }

  /**
   * @param {GraphNode} proto
   * @param {Graph} graph
   * @param {Scope} scope
   */
  #apply(proto, graph, scope) {
    const operands = proto.inputs.map((name) => (name ? scope(name) : undefined));
    const last = lastTime.get(proto);
    if (last?.operands?.every((operand, i) => operand === operands[i])) return last.results;

    const node = new Node(proto, operands, this, scope);
    const made = /** @type {import('./operators/index.js').Operator} */ (OPERATORS.get(proto.key))(
      node,
    );
    const views = Array.isArray(made) ? made : [made];
    node.checkAllRead();
    const layer = [...((node.host && this.layers.get(node.host.data)) ?? []), proto];
    const isPlain = proto.graphs.size === 0;
    const results = proto.outputs.map((name, i) => {
      if (!name) return undefined;
      if (!views[i]) throw invalid(`It has no output ${i}`);
      checkRank(views[i].dims.length);
      const type = node.types[i] ?? node.operand(0).type;
      const view = isPlain ? this.#settle(views[i], type, operands) : views[i];
      const isShared = operands.some((other) => other?.view.data === view.data && !other.isSole);
      const value = { type, view, isSole: graph.readers.get(name) === 1 && !isShared };
      this.#label(view, layer);
      return areEqual(last?.results[i], value) ? last?.results[i] : value;
    });
    if (isPlain && results.every(mayRecur)) {
      lastTime.set(proto, { operands: operands.every(mayRecur) ? operands : undefined, results });
    }
    return results;
  }

  /**
   * Works out a node's result if it is a few numbers from values at hand. Otherwise keeps what
   * varies with the inputs' shapes from passing as a constant, which would be folded for each shape.
   * @param {View} view
   * @param {Operand['type']} type
   * @param {(Operand | undefined)[]} operands
   * @returns {View}
   */
  #settle(view, type, operands) {
    const { data, dims } = view;
    const sources = operands.filter((operand) => operand !== undefined).map((each) => each.view);
    const isConstant = sources.every((source) => source.data.isConstant);
    const hasClamped = clamped.has(data) || sources.some((source) => clamped.has(source.data));
    /** @param {View} source */
    const isAtHand = (source) => isKnown(source) && isAtMost(source.data.length, LIGHT.terms);
    const isReady = isKnown(view) || (sources.every(isAtHand) && (!hasClamped || type === 'int64'));
    if (isReady && isAtMost(countOf(dims), FEW) && (isKnown(view) || isAtMost(data.length, FEW))) {
      const elements = this.elements(view);
      const known = knownView(elements, data.type, dims, isConstant);
      const isAtEnd = () => elements.includes(LEAST_INT) || elements.includes(GREATEST_INT);
      if (hasClamped && isAtEnd()) clamped.add(known.data);
      return known;
    }
    if (data.isConstant === isConstant || (isConstant && !isKnown(view))) return view;
    const own = isConstant || (data.formula && sources.every((source) => source.data !== data));
    const result = own ? view : map([view], (value) => value);
    const settled = { ...result.data, isConstant };
    if (clamped.has(result.data)) clamped.add(settled);
    return { ...result, data: settled };
  }

  /**
   * Credits some nodes with every kernel behind `view` that no others have claimed.
   * @param {View} view
   * @param {NodeProto[]} nodes
   */
  #label(view, nodes) {
    walk(view.data, (data) => {
      if (data.isConstant || !data.formula || this.layers.has(data)) return false;
      this.layers.set(data, nodes);
      return true;
    });
  }
}
