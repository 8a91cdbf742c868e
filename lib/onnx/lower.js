// Turns a graph into formulas, for inputs of known shapes. Shapes are inferred on the way, and
// arithmetic on them is done at once. A node whose inputs are just those of last time is skipped.
//
// An operator may ask for the values of an input. If they take much work, the graph so far is run
// as a plan of its own, and the rest starts from its results.

import { copyArray } from '../core/elements.js';
import { createError } from '../core/errors.js';
import { runAtOnce } from '../core/event-loop.js';
import { compact, map } from '../ops/strided/elementwise.js';
import { countOf, isWhole, viewOf } from '../ops/strided/view.js';
import { FoldingBudget } from './budget.js';
import { checkRank, clamped } from './constants.js';
import { invalid, quote } from './errors.js';
import { fold } from './folder.js';
import { FEW, areEqual, elementsOf, isKnown, mayRecur } from './known.js';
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

/** @param {NodeProto} node */
export const nameOf = ({ name, outputs }) => name || outputs[0];

/**
 * @param {ArrayLike<number>} indices
 * @param {number} length of the axis that they pick from
 */
export function checkIndices(indices, length) {
  for (let i = 0; i < indices.length; i++) {
    if (indices[i] >= -length && indices[i] < length) continue;
    throw outsideError(`The index ${indices[i]}`, length);
  }
}

/** @type {(index: string, length: number) => Error} */
const outsideError = (index, length) =>
  createError('ERR_OUT_OF_BOUNDS', `${index} is outside an axis of ${length}`);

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
  #runNow;

  /**
   * @param {import('./model.js').Model} model
   * @param {Feed[]} feeds
   * @param {(results: Data[]) => NumberArray[]} runNow as a plan, with the checks so far
   */
  constructor(model, feeds, runNow) {
    this.model = model;
    this.feeds = feeds;
    this.budget = new FoldingBudget(model);
    this.#runNow = runNow;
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
    return outputs.map(({ type, view }) => {
      const whole = compact(view);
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
   * A view's elements, which must not be changed.
   * @param {View} view
   */
  evaluate(view) {
    /** @param {Data} data */
    const read = (data) => {
      if (data.given) return /** @type {NumberArray} */ (data.given);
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
    if (!view.data.isConstant && !(views.every(isKnown) && view.data.length <= FEW)) {
      this.checks.push({ view, error: () => blame(error(), proto) });
      this.#label(view, [proto]);
    } else if (this.evaluate(view).includes(1)) {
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
      checkIndices(this.evaluate(indices), length);
    } else if (feed >= 0 && isWhole(indices)) {
      this.indexed.push({ feed, length });
    } else {
      const error = () => outsideError('An index', length);
      this.forbid(proto, [indices], (i) => `${i} < ${-length} || ${i} >= ${length}`, error);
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
      isHeavy ||= data.length * (data.formula?.iterations ?? 1) > LIGHT.terms;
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
    const live = [...this.#unread.keys()].map(({ view }) => view.data);
    const results = [...new Set([root, ...live])].filter(
      (data) => data.formula && !data.isConstant,
    );
    const arrays = this.#runNow(results);
    results.forEach((data, i) => Object.assign(data, { given: arrays[i], formula: undefined }));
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
    const isAtHand = (source) => isKnown(source) && source.data.length <= LIGHT.terms;
    const isReady = isKnown(view) || (sources.every(isAtHand) && (!hasClamped || type === 'int64'));
    if (isReady && countOf(dims) <= FEW && (isKnown(view) || data.length <= FEW)) {
      const elements = this.evaluate(view);
      const known = viewOf(elements, data.type, dims, isConstant);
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
