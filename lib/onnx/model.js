// From decoded messages to a checked graph: constants by name, and nodes in the order to run them.

import { createError } from '../core/errors.js';
import { bytesOf } from './budget.js';
import { checkRank, clamped, constantOf, readConstant, readTensor } from './constants.js';
import { malformed, quote, unsupported } from './errors.js';
import { graphsIn } from './messages.js';
import { OPERATORS } from './operators/index.js';
import { typeByCode } from './tensor.js';

/** @typedef {import('./messages.js').NodeProto} NodeProto */
/** @typedef {import('./tensor.js').TensorType} TensorType */
/** @typedef {{ type: TensorType, view: import('../ops/strided/view.js').View }} Value */

/**
 * An input or output. In `shape`, a string stands for a length that each run chooses.
 * @typedef {{ name: string, isTensor: true, type: TensorType, shape?: (number | string)[] }} Port
 */

/**
 * A node, with its subgraphs by their attributes' names. It reads its inputs and what those capture.
 * @typedef {NodeProto & { key: string, graphs: Map<string, Graph>, reads: string[] }} GraphNode
 */

/**
 * @typedef {object} Graph
 * @property {string[]} inputs
 * @property {string[]} outputs
 * @property {(TensorType | undefined)[]} outputTypes where they are declared
 * @property {Map<string, Value>} constants
 * @property {GraphNode[]} nodes
 * @property {Map<string, number>} readers how many nodes and outputs read each name
 * @property {string[]} captured the names that it takes from the graphs around it
 */

/**
 * @typedef {object} Model
 * @property {number} opset
 * @property {Port[]} inputs those that must be fed
 * @property {Port[]} optionalInputs those with an initializer as their default
 * @property {Port[]} outputs
 * @property {Graph} graph
 * @property {number} constantBytes
 * @property {boolean} hasClamped whether a constant has an int64 beyond 32 bits
 */

const LAST_OPSET = 26;

/** @param {{ domain?: string }} owner */
const isStandard = ({ domain }) => !domain || domain === 'ai.onnx';

/** @param {NodeProto} node */
const keyOf = (node) => (isStandard(node) ? '' : `${node.domain}.`) + (node.operator ?? '');

/**
 * @param {import('./messages.js').ValueInfoProto} info
 * @returns {Port}
 */
function readPort({ name = '', type }) {
  if (!type?.tensor) throw createError('ERR_UNSUPPORTED', `${quote(name)} is not a tensor`);
  const { dataType, shape } = type.tensor;
  checkRank(shape?.dims.length ?? 0);
  return {
    name,
    isTensor: true,
    type: typeByCode(dataType, quote(name)),
    shape: shape?.dims.map(({ length = -1, symbol = '' }) => (length >= 0 ? length : symbol)),
  };
}

/** @param {NodeProto[]} nodes */
function checkOperators(nodes) {
  const unknown = nodes
    .map(keyOf)
    .filter((key) => !OPERATORS.has(key) && key !== 'Constant')
    .map((key) => quote(key));
  if (unknown.length === 0) return;
  const names = [...new Set(unknown)].sort().join(', ');
  throw createError('ERR_UNSUPPORTED', `The model uses operators that are not supported: ${names}`);
}

/** @param {import('./messages.js').ModelProto['opsets']} opsets */
function readOpset(opsets) {
  const version = opsets.find(isStandard)?.version;
  if (version === undefined) {
    // The opsets come last in a file, so one that is cut just after its graph still decodes.
    throw createError('ERR_FORMAT', 'The model names no opset: the file may be truncated');
  }
  if (version >= 1 && version <= LAST_OPSET) return version;
  throw createError(
    'ERR_UNSUPPORTED',
    `The model uses opset ${version}. Export it for opset ${LAST_OPSET} or an earlier one.`,
  );
}

/**
 * The nodes that the outputs need, each after those that feed it.
 * @param {GraphNode[]} nodes
 * @param {Set<string>} given
 * @param {string[]} outputs
 */
function sortNodes(nodes, given, outputs) {
  /** @type {Map<string, GraphNode>} */
  const makers = new Map();
  for (const node of nodes) {
    for (const name of node.outputs.filter(Boolean)) {
      if (makers.has(name) || given.has(name)) throw malformed(`${quote(name)} is made twice`);
      makers.set(name, node);
    }
  }
  /** @type {Set<GraphNode>} */
  const sorted = new Set();
  /** @type {Set<string>} */
  const captured = new Set();
  const entered = new Set();
  const stack = outputs.toReversed();
  while (stack.length > 0) {
    const name = stack[stack.length - 1];
    const node = makers.get(name);
    if (!node && !given.has(name)) captured.add(name);
    const waiting = (node?.reads ?? []).filter((input) => {
      const maker = makers.get(input);
      return maker ? !sorted.has(maker) : !given.has(input) && !captured.has(input);
    });
    if (waiting.length === 0) {
      if (node) sorted.add(node);
      stack.pop();
      continue;
    }
    if (entered.has(node)) throw malformed(`${quote(name)} depends on itself`);
    entered.add(node);
    for (const input of waiting.reverse()) stack.push(input);
  }
  return { nodes: [...sorted], captured: [...captured] };
}

/**
 * @param {NodeProto} node
 * @param {Value[]} found gets every constant
 * @returns {GraphNode}
 */
function readNode(node, found) {
  /** @type {GraphNode['graphs']} */
  const graphs = new Map();
  for (const { name = '', graph } of node.attributes) {
    if (graph) graphs.set(name, readGraph(graph, found));
  }
  const captured = [...graphs.values()].flatMap((graph) => graph.captured);
  // Twice, since a subgraph may read a value any number of times.
  const reads = [...node.inputs.filter(Boolean), ...captured, ...captured];
  return { ...node, key: keyOf(node), graphs, reads };
}

/**
 * @param {import('./messages.js').GraphProto} graph
 * @param {Value[]} found gets every constant
 * @returns {Graph}
 */
function readGraph(graph, found) {
  const [sparse] = graph.sparseInitializers;
  if (sparse) throw unsupported(`${quote(sparse.tensor?.name)} is a sparse tensor, which`);
  /** @type {Graph['constants']} */
  const constants = new Map();
  /** @type {(name: string, tensor: import('./tensor.js').Tensor) => void} */
  const define = (name, tensor) => {
    if (constants.has(name)) throw malformed(`${quote(name)} is made twice`);
    const value = constantOf(tensor);
    constants.set(name, value);
    found.push(value);
  };
  for (const tensor of graph.initializers) define(tensor.name ?? '', readTensor(tensor));
  const working = [];
  for (const node of graph.nodes) {
    if (keyOf(node) === 'Constant') define(node.outputs[0], readConstant(node));
    else working.push(readNode(node, found));
  }
  const [inputs, outputs] = [graph.inputs, graph.outputs].map((ports) =>
    ports.map(({ name = '' }) => name),
  );
  const { nodes, captured } = sortNodes(
    working,
    new Set([...constants.keys(), ...inputs]),
    outputs,
  );
  const readers = new Map();
  for (const name of [...nodes.flatMap(({ reads }) => reads), ...outputs]) {
    readers.set(name, (readers.get(name) ?? 0) + 1);
  }
  const outputTypes = graph.outputs.map(({ name, type }) =>
    type?.tensor?.dataType ? typeByCode(type.tensor.dataType, quote(name)) : undefined,
  );
  return { inputs, outputs, outputTypes, constants, nodes, readers, captured };
}

/**
 * @param {import('./messages.js').ModelProto} proto with any external data in place
 * @returns {Model}
 */
export function readModel({ graph: proto, opsets }) {
  if (!proto?.outputs.length) {
    throw createError('ERR_FORMAT', 'The file holds no ONNX graph: it may be empty or truncated');
  }
  checkOperators(graphsIn(proto).flatMap(({ nodes }) => nodes));
  const opset = readOpset(opsets);
  /** @type {Value[]} */
  const constants = [];
  const graph = readGraph(proto, constants);
  if (graph.captured.length > 0) throw malformed(`nothing makes ${quote(graph.captured[0])}`);
  const ports = proto.inputs.map(readPort);
  return {
    opset,
    inputs: ports.filter(({ name }) => !graph.constants.has(name)),
    optionalInputs: ports.filter(({ name }) => graph.constants.has(name)),
    outputs: proto.outputs.map(readPort),
    graph,
    constantBytes: constants.reduce((sum, { view }) => sum + bytesOf(view.data), 0),
    hasClamped: constants.some(({ view }) => clamped.has(view.data)),
  };
}
