// Turns a graph into formulas, for inputs of known shapes. Shapes are inferred on the way.

import { copyArray } from '../core/elements.js';
import { createError } from '../core/errors.js';
import { runAtOnce } from '../core/event-loop.js';
import { compact, map } from '../ops/strided/elementwise.js';
import { viewOf } from '../ops/strided/view.js';
import { FoldingBudget } from './budget.js';
import { checkRank, clamped } from './constants.js';
import { invalid, quote } from './errors.js';
import { fold } from './folder.js';
import { Node } from './node.js';
import { OPERATORS } from './operators/index.js';
import { TYPES } from './tensor.js';

/** @typedef {import('../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('../ops/strided/view.js').Data} Data */
/** @typedef {import('../ops/strided/view.js').View} View */
/** @typedef {import('./messages.js').NodeProto} NodeProto */
/** @typedef {import('./model.js').Value} Value */

/**
 * An input. It has no `array` while a model is being loaded.
 * @typedef {{ name: string, type: Value['type'], dims: number[], array?: NumberArray,
 *   isExact?: boolean }} Feed
 */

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

export class Lowering {
  /** @type {Map<number, NumberArray>} by feed: the values that the formulas hold good for */
  assumed = new Map();
  /** @type {{ feed: number, length: number }[]} feeds that are indices into an axis */
  indexed = [];
  /** @type {{ view: View, error(): unknown }[]} flags that a run works out, and must not set */
  checks = [];
  /** @type {Value[]} each all of its data, in ONNX's order */
  outputs = [];
  /** @type {Map<Data, NodeProto[]>} the nodes whose work each kernel does */
  layers = new Map();

  /** @type {Map<string, import('./node.js').Operand>} */
  #values;
  /** @type {Map<string, number>} */
  #readers = new Map();
  /** @type {Map<Data, NumberArray>} */
  #folded = new Map();
  #feeds;

  /**
   * @param {import('./model.js').Model} model
   * @param {Feed[]} feeds
   */
  constructor(model, feeds) {
    this.opset = model.opset;
    this.budget = new FoldingBudget(model);
    this.hasClamped = [...model.constants.values()].some(({ view }) => clamped.has(view.data));
    this.#feeds = feeds;
    this.#values = new Map(model.constants);
    this.inputs = feeds.map(({ name, type, dims }) => {
      const view = viewOf(undefined, TYPES[type].element, dims);
      this.#values.set(name, { type, view });
      return view.data;
    });
  }

  /** @param {import('./model.js').Model} model */
  *lower(model) {
    const names = model.outputs.map(({ name }) => name);
    for (const name of [...model.nodes.flatMap(({ inputs }) => inputs), ...names]) {
      this.#readers.set(name, (this.#readers.get(name) ?? 0) + 1);
    }
    for (const node of model.nodes) {
      try {
        this.#apply(node);
      } catch (error) {
        throw blame(error, node);
      }
      yield;
    }
    this.outputs = names.map((name) => {
      const { type, view } = /** @type {Value} */ (this.#values.get(name));
      const whole = compact(view);
      this.#label(whole, this.layers.get(view.data) ?? []);
      return { type, view: whole };
    });
  }

  /** @param {View} view */
  evaluate(view) {
    /** @param {Data} data */
    const read = (data) => {
      if (data.isConstant) return /** @type {NumberArray} */ (data.given);
      const feed = this.inputs.indexOf(data);
      const { array } = this.#feeds[feed];
      if (!array) throw new NeedsValues();
      this.assumed.set(feed, copyArray(array));
      return array;
    };
    const { data } = compact(view);
    this.budget.spend(data, this.#folded);
    return runAtOnce(fold(data, read, this.#folded));
  }

  /**
   * Refuses values for which a condition holds: now if they are constant, or else after each run.
   * @param {NodeProto} proto
   * @param {View[]} views
   * @param {import('../ops/strided/elementwise.js').Expression} condition
   * @param {() => Error} error
   */
  forbid(proto, views, condition, error) {
    const view = map(views, (...values) => `${condition(...values)} ? 1 : 0`, { type: 'uint8' });
    if (!view.data.isConstant) {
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
    if (indices.data.isConstant) {
      checkIndices(this.evaluate(indices), length);
    } else if (feed >= 0 && compact(indices) === indices) {
      this.indexed.push({ feed, length });
    } else {
      const error = () => outsideError('An index', length);
      this.forbid(proto, [indices], (i) => `${i} < ${-length} || ${i} >= ${length}`, error);
    }
  }

  /** @param {NodeProto} proto */
  #apply(proto) {
    const operands = proto.inputs.map((name) => (name ? this.#values.get(name) : undefined));
    const node = new Node(proto, operands, this);
    const operator = /** @type {import('./operators/index.js').Operator} */ (
      OPERATORS.get(proto.operator ?? '')
    );
    const views = [operator(node)].flat();
    node.checkAllRead();
    const fusedWith = (node.host && this.layers.get(node.host.data)) ?? [];
    for (const [i, name] of proto.outputs.entries()) {
      if (!name) continue;
      const view = views[i];
      if (!view) throw invalid(`It has no output ${i}`);
      checkRank(view.dims.length);
      const isShared = operands.some((other) => other?.view.data === view.data && !other.isSole);
      const isSole = this.#readers.get(name) === 1 && !isShared;
      this.#values.set(name, { type: node.types[i] ?? node.operand(0).type, view, isSole });
      this.#label(view, [...fusedWith, proto]);
    }
  }

  /**
   * Credits some nodes with every kernel behind `view` that no others have claimed.
   * @param {View} view
   * @param {NodeProto[]} nodes
   */
  #label(view, nodes) {
    /** @param {Data} data */
    const isKnown = (data) => data.isConstant || this.layers.has(data);
    const stack = [view.data];
    for (let data = stack.pop(); data; data = stack.pop()) {
      if (isKnown(data)) continue;
      const stages = data.formula?.stages ?? [];
      this.layers.set(data, stages.length > 0 ? nodes : []);
      stack.push(...stages.flatMap(({ operands }) => operands.map((operand) => operand.data)));
    }
  }
}
