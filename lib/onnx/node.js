// What an operator sees of the node that it is turning into formulas.

import { map, mapAfter } from '../ops/strided/elementwise.js';
import { countOf } from '../ops/strided/view.js';
import { invalid } from './errors.js';

/** @typedef {import('../ops/strided/view.js').View} View */
/** @typedef {import('./tensor.js').TensorType} TensorType */

/**
 * A value of the graph. It `isSole` if only one node reads it, whose work its kernel may take on.
 * @typedef {import('./model.js').Value & { isSole?: boolean }} Operand
 */

/** Lists of lengths and axes are far shorter than this. */
const MAX_NUMBERS = 1024;

export class Node {
  /** @type {View | null} the input whose kernel has taken this node on */
  host = null;
  /** @type {TensorType[]} of the outputs, where not the first input's */
  types = [];

  #proto;
  #operands;
  #lowering;

  /**
   * @param {import('./messages.js').NodeProto} proto
   * @param {(Operand | undefined)[]} operands
   * @param {import('./lower.js').Lowering} lowering
   */
  constructor(proto, operands, lowering) {
    this.#proto = proto;
    this.#operands = operands;
    this.#lowering = lowering;
    this.opset = lowering.opset;
    this.inputCount = operands.length;
  }

  /** @param {number} i */
  operand(i) {
    const operand = this.#operands[i];
    if (operand) return operand;
    throw invalid(`Input ${i} is missing`);
  }

  /** @param {number} i */
  input(i) {
    return this.operand(i).view;
  }

  /** @param {number} i */
  optional(i) {
    return this.#operands[i]?.view;
  }

  /** @param {number} i */
  wantsOutput(i) {
    return Boolean(this.#proto.outputs[i]);
  }

  /**
   * The values of an input that decides shapes, and so must be known before anything runs.
   * @param {number} i
   */
  numbers(i) {
    const view = this.input(i);
    const count = countOf(view.dims);
    if (count > MAX_NUMBERS)
      throw invalid(`Input ${i} should be a short list, not ${count} values`);
    return Array.from(this.#lowering.evaluate(view));
  }

  /** @type {import('./lower.js').Lowering['requireIndices']} */
  requireIndices(indices, length) {
    this.#lowering.requireIndices(indices, length);
  }

  /** @param {string} name */
  attribute(name) {
    return this.#proto.attributes.find((attribute) => attribute.name === name);
  }

  /** @type {(name: string, otherwise?: number) => number} */
  int(name, otherwise) {
    const attribute = this.attribute(name);
    if (attribute) return attribute.int ?? 0;
    if (otherwise !== undefined) return otherwise;
    throw invalid(`The attribute "${name}" is missing`);
  }

  /** @type {(name: string, otherwise: number) => number} */
  float(name, otherwise) {
    const attribute = this.attribute(name);
    return attribute ? (attribute.float ?? 0) : Math.fround(otherwise);
  }

  /** @type {(name: string, otherwise: string) => string} */
  string(name, otherwise) {
    return this.attribute(name)?.string ?? otherwise;
  }

  /**
   * A list that older opsets give as an attribute, and newer ones as an input.
   * @param {string} name
   * @param {number} [input]
   */
  ints(name, input = -1) {
    const list = this.optional(input) ? this.numbers(input) : this.attribute(name)?.ints;
    if (!list || list.every(Number.isInteger)) return list;
    throw invalid(`"${name}" must be whole numbers`);
  }

  /** @type {(name: string, input?: number) => number[]} */
  requiredInts(name, input) {
    const list = this.ints(name, input);
    if (list) return list;
    throw invalid(`"${name}" is missing`);
  }

  /**
   * Works on each cell: at the end of an operand's own kernel, if nothing else needs that operand.
   * @param {View[]} views
   * @param {import('../ops/strided/elementwise.js').Expression} expression
   */
  map(views, expression) {
    for (const [i, view] of views.entries()) {
      const isShared = this.#operands.some(
        (other) => other?.view.data === view.data && !other.isSole,
      );
      const fused = isShared ? null : mapAfter(views, expression, i);
      if (!fused) continue;
      this.host ??= view;
      return fused;
    }
    return map(views, expression);
  }
}

/**
 * @param {number} axis negative to count from the end
 * @param {number} rank
 */
export function axisIn(axis, rank) {
  if (axis >= -rank && axis < rank) return axis < 0 ? axis + rank : axis;
  throw invalid(`There is no axis ${axis} among ${rank}`);
}

/**
 * @param {number[]} axes
 * @param {number} rank
 */
export function axesIn(axes, rank) {
  const found = axes.map((axis) => axisIn(axis, rank));
  if (new Set(found).size === found.length) return found;
  throw invalid(`The axes ${axes.join(', ')} name one twice`);
}
