// What an operator sees of the node that it is turning into formulas.

import { ARRAY_TYPES, allocate, widenHalves } from '../core/elements.js';
import { runAtOnce } from '../core/event-loop.js';
import { map, mapAfter } from '../ops/strided/elementwise.js';
import { derive, isOpen, traced } from '../ops/strided/sizes.js';
import { countOf, viewOf } from '../ops/strided/view.js';
import { bytesOf } from './budget.js';
import { checkNarrow } from './constants.js';
import { invalid, quote, unsupported } from './errors.js';
import { pinnedAs } from './known.js';
import { TYPES } from './tensor.js';

/** @typedef {import('../ops/strided/view.js').View} View */
/** @typedef {import('./tensor.js').TensorType} TensorType */

/**
 * A value of the graph. It `isSole` if only one node reads it, whose work its kernel may take on.
 * @typedef {import('./model.js').Value & { isSole?: boolean }} Operand
 */

/** Lists of lengths and axes are far shorter than this. */
const MAX_NUMBERS = 1024;

/** An attribute's kinds, by their numbers in files. Each is also the field that holds its value. */
const KINDS = /** @type {const} */ ([
  '',
  'float',
  'int',
  'string',
  'tensor',
  'graph',
  'floats',
  'ints',
  'strings',
]);

/** @type {WeakMap<object, { views: (View | undefined)[], made: unknown }>} by node */
const madeOnce = new WeakMap();

/** @typedef {import('./messages.js').AttributeProto} AttributeProto */

/**
 * The oldest files do not say, and a field with its default value may be left out.
 * @param {AttributeProto} attribute
 */
function kindOf(attribute) {
  if (attribute.kind) return KINDS[attribute.kind] || 'another kind';
  return KINDS.find((kind) => kind && [attribute[kind] ?? []].flat().length > 0);
}

export class Node {
  /** @type {View | null} the input whose kernel has taken this node on */
  host = null;
  /** @type {TensorType[]} of the outputs, where not the first input's */
  types = [];

  #proto;
  #operands;
  #lowering;
  #scope;
  /** @type {Set<number | AttributeProto>} the inputs and attributes that have been looked at */
  #read = new Set();

  /**
   * @param {import('./model.js').GraphNode} proto
   * @param {(Operand | undefined)[]} operands
   * @param {import('./lower.js').Lowering} lowering
   * @param {import('./lower.js').Scope} scope what its subgraphs can see
   */
  constructor(proto, operands, lowering, scope) {
    this.#proto = proto;
    this.#operands = operands;
    this.#lowering = lowering;
    this.#scope = scope;
    this.opset = lowering.model.opset;
    this.inputCount = operands.length;
    this.outputCount = proto.outputs.length;
    this.hasClamped = lowering.model.hasClamped;
    this.budget = lowering.budget;
  }

  /** @param {number} i */
  operand(i) {
    const operand = this.#operands[i];
    this.#read.add(i);
    if (operand) return operand;
    throw invalid(`Input ${i} is missing`);
  }

  /** @param {number} i */
  input(i) {
    return this.operand(i).view;
  }

  /** An input that ONNX defines only for floats. */
  floats(i = 0) {
    const { type, view } = this.operand(i);
    if (type.startsWith('float')) return view;
    throw invalid(`It takes floats, not ${type}`);
  }

  /** @param {number} i */
  indices(i) {
    const view = this.input(i);
    if (view.data.type === 'int32') return view;
    throw invalid(`Input ${i} must be int32 or int64`);
  }

  /** @param {number} i */
  optional(i) {
    this.#read.add(i);
    return this.#operands[i]?.view;
  }

  /** @param {number[]} inputs that must have the first one's type, where they are given */
  requireAlike(inputs) {
    const { type } = this.operand(0);
    const other = inputs.map((i) => this.#operands[i]?.type ?? type).find((each) => each !== type);
    if (other) throw invalid(`The inputs are ${type} and ${other}`);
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
    return this.sizes(i).map(Number);
  }

  /** @type {(i: number) => number[]} the same, for an operator that can take open sizes */
  sizes(i) {
    const view = this.input(i);
    checkShort(countOf(view.dims), `Input ${i}`);
    return [
      ...(view.data.type === 'float16' ? this.evaluate(view) : this.#lowering.elements(view)),
    ];
  }

  /** @type {(i: number, otherwise?: number) => number} the same, of an input with one value */
  number(i, otherwise) {
    return otherwise !== undefined && !this.optional(i) ? otherwise : Number(this.size(i));
  }

  /** @param {number} i */
  size(i) {
    const values = this.sizes(i);
    if (values.length === 1) return values[0];
    throw invalid(`Input ${i} must be one number, not ${values.length}`);
  }

  /**
   * A view's values, now. If they depend on those of the model's inputs, so does the plan.
   * @param {View} view
   */
  evaluate(view) {
    const array = pinnedAs(this.#lowering.elements(view), view.data.type);
    return view.data.type === 'float16' ? widenHalves(/** @type {Uint16Array} */ (array)) : array;
  }

  /**
   * The same for values that are computed with, rather than used as bounds.
   * @param {View} view
   */
  values(view) {
    checkNarrow(view.data);
    return this.evaluate(view);
  }

  /**
   * An array of zeros for the operator to fill in, and a view for kernels to read it through.
   * @param {'int32' | 'float32' | 'float64'} type
   * @param {number[]} dims
   */
  table(type, dims) {
    const view = viewOf(undefined, type, dims);
    this.budget.tabulate(bytesOf(view.data));
    const array = allocate(ARRAY_TYPES[type], Number(view.data.length));
    view.data.given = array;
    return { array, view };
  }

  /**
   * A table that is filled in afresh whenever open sizes change.
   * @template {unknown[]} Args
   * @param {'int32' | 'float32' | 'float64'} type
   * @param {number[]} dims
   * @param {(...args: Args) => import('../engines/engine.js').NumberArray} make as for `derive`
   * @param {Args} args
   */
  derivedTable(type, dims, make, ...args) {
    const view = viewOf(undefined, type, dims);
    this.budget.tabulate(bytesOf(view.data));
    const array = derive(make, ...args);
    view.data[isOpen(array) ? 'table' : 'given'] = array;
    return view;
  }

  /**
   * What `make` gave last time, if it rests only on constants that are still the same.
   * @template Result
   * @param {(View | undefined)[]} views
   * @param {() => Result} make
   */
  once(views, make) {
    if (views.some((view) => view && !view.data.isConstant)) return make();
    const last = madeOnce.get(this.#proto);
    const isSame = views.every((view, i) => view === last?.views[i]);
    const made = last && isSame && views.length === last.views.length ? last.made : make();
    madeOnce.set(this.#proto, { views, made });
    return /** @type {Result} */ (made);
  }

  /**
   * A subgraph, as a function from its inputs to its outputs.
   * @param {string} name
   */
  graph(name) {
    const graph = this.attribute(name, 'graph') && this.#proto.graphs.get(name);
    if (!graph) throw invalid(`The attribute "${name}" is missing`);
    /** @param {Operand[]} inputs */
    const call = (inputs) => {
      if (inputs.length !== graph.inputs.length) {
        throw invalid(`"${name}" takes ${graph.inputs.length} inputs, not ${inputs.length}`);
      }
      this.budget.unroll(graph.nodes.length + 1);
      const values = new Map(
        inputs.map((value, i) => [graph.inputs[i], { ...value, isSole: false }]),
      );
      return runAtOnce(this.#lowering.lowerGraph(graph, values, this.#scope));
    };
    return Object.assign(call, { outputTypes: graph.outputTypes });
  }

  /**
   * Gives values, with their types, as the node's outputs.
   * @param {import('./model.js').Value[]} values
   */
  give(values) {
    this.types = values.map(({ type }) => type);
    return values.map(({ view }) => view);
  }

  /** @type {(indices: View, length: number) => void} */
  requireIndices(indices, length) {
    this.#lowering.requireIndices(this.#proto, indices, length);
  }

  /**
   * Refuses values for which a condition holds.
   * @param {View[]} views
   * @param {import('../ops/strided/elementwise.js').Expression} condition
   * @param {string} what would then be done
   */
  forbid(views, condition, what) {
    this.#lowering.forbid(this.#proto, views, condition, () => unsupported(what));
  }

  /**
   * @param {string} name
   * @param {(typeof KINDS)[number]} [kind]
   */
  attribute(name, kind) {
    const attribute = this.#proto.attributes.find((each) => each.name === name);
    if (!attribute) return undefined;
    this.#read.add(attribute);
    const found = kindOf(attribute);
    if (!kind || !found || found === kind) return attribute;
    throw invalid(`The attribute "${name}" must be ${kind}, not ${found}`);
  }

  /** @param {string[]} names of attributes that make no difference to inference */
  ignore(...names) {
    for (const name of names) this.attribute(name);
  }

  /** Whatever its operator did not look at would otherwise be ignored in silence. */
  checkAllRead() {
    // The oldest opsets have this hint about memory, and ONNX leaves `__` to tools.
    this.ignore('consumed_inputs');
    const unread = this.#proto.attributes.find(
      (attribute) => !this.#read.has(attribute) && !attribute.name?.startsWith('__'),
    );
    if (unread) throw unsupported(`The attribute ${quote(unread.name)}`);
    const extra = this.#operands.findIndex((operand, i) => operand && !this.#read.has(i));
    if (extra >= 0) throw invalid(`It takes no input ${extra}`);
  }

  /** @type {(name: string, otherwise?: number) => number} */
  int(name, otherwise) {
    const attribute = this.attribute(name, 'int');
    if (attribute) return attribute.int ?? 0;
    if (otherwise !== undefined) return otherwise;
    throw invalid(`The attribute "${name}" is missing`);
  }

  /** @type {(name: string, otherwise: number) => number} */
  float(name, otherwise) {
    const attribute = this.attribute(name, 'float');
    return attribute ? (attribute.float ?? 0) : Math.fround(otherwise);
  }

  /** @type {(name: string, otherwise: string) => string} */
  string(name, otherwise) {
    return this.attribute(name, 'string')?.string ?? otherwise;
  }

  /**
   * @template {string} Choice
   * @param {string} name
   * @param {readonly Choice[]} choices the first is the default
   */
  choice(name, choices) {
    const given = this.string(name, choices[0]);
    const choice = choices.find((each) => each === given);
    if (choice) return choice;
    throw invalid(`"${name}" is not one that ONNX defines`);
  }

  /**
   * A list that older opsets give as an attribute, and newer ones as an input.
   * @param {string} name
   * @param {number} [input]
   */
  ints(name, input = -1) {
    return this.lengths(name, input)?.map(Number);
  }

  /** @type {(name: string, input: number) => number[] | undefined} the same, with open sizes */
  lengths(name, input) {
    const list = this.optional(input) ? this.sizes(input) : this.attribute(name, 'ints')?.ints;
    checkShort(list?.length ?? 0, `"${name}"`);
    if (!list || list.map(traced).every(Number.isInteger)) return list;
    throw invalid(`"${name}" must be whole numbers`);
  }

  /** @type {(name: string, input?: number) => number[]} */
  requiredLengths(name, input = -1) {
    const list = this.lengths(name, input);
    if (list) return list;
    throw invalid(`"${name}" is missing`);
  }

  /**
   * Works on each cell: at the end of an operand's own kernel, if nothing else needs that operand.
   * @param {View[]} views
   * @param {import('../ops/strided/elementwise.js').Expression} expression
   * @param {TensorType} [type] of the result, if not the first view's
   */
  map(views, expression, type) {
    if (type) this.types = [type];
    const element = type ? TYPES[type].element : views[0].data.type;
    for (const [i, view] of element === 'float32' ? views.entries() : []) {
      const isShared = this.#operands.some(
        (other) => other?.view.data === view.data && !other.isSole,
      );
      const fused = isShared ? null : mapAfter(views, expression, i);
      if (!fused) continue;
      this.host ??= view;
      return fused;
    }
    return map(views, expression, { type: element });
  }
}

/** @type {(count: number, what: string) => void} */
function checkShort(count, what) {
  if (count > MAX_NUMBERS) throw invalid(`${what} should be a short list, not ${count} values`);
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
