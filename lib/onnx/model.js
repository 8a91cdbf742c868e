// From decoded messages to a checked graph: constants by name, and nodes in the order to run them.

import { createError } from '../core/errors.js';
import { checkRank, constantOf, readConstant, readTensor } from './constants.js';
import { malformed, quote, unsupported } from './errors.js';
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
 * @typedef {object} Model
 * @property {number} opset
 * @property {Port[]} inputs those that must be fed
 * @property {Port[]} optionalInputs those with an initializer as their default
 * @property {Port[]} outputs
 * @property {Map<string, Value>} constants
 * @property {NodeProto[]} nodes
 */

const LAST_OPSET = 21;

/** @param {{ domain?: string }} owner */
const isStandard = ({ domain }) => !domain || domain === 'ai.onnx';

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
    .filter((node) => {
      const { operator = '' } = node;
      return !isStandard(node) || !(OPERATORS.has(operator) || operator === 'Constant');
    })
    .map((node) => quote(isStandard(node) ? node.operator : `${node.domain}.${node.operator}`));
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
 * @param {NodeProto[]} nodes
 * @param {Set<string>} given
 * @param {Port[]} outputs
 */
function sortNodes(nodes, given, outputs) {
  /** @type {Map<string, NodeProto>} */
  const makers = new Map();
  for (const node of nodes) {
    for (const name of node.outputs.filter(Boolean)) {
      if (makers.has(name) || given.has(name)) throw malformed(`${quote(name)} is made twice`);
      makers.set(name, node);
    }
  }
  /** @type {Set<NodeProto>} */
  const sorted = new Set();
  const entered = new Set();
  const stack = outputs.map(({ name }) => name).reverse();
  while (stack.length > 0) {
    const name = stack[stack.length - 1];
    const node = makers.get(name);
    if (!node && !given.has(name)) throw malformed(`nothing makes ${quote(name)}`);
    const waiting = (node?.inputs ?? []).filter((input) => {
      return (
        input && !given.has(input) && !sorted.has(/** @type {NodeProto} */ (makers.get(input)))
      );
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
  return [...sorted];
}

/**
 * @param {import('./messages.js').ModelProto} proto with any external data in place
 * @returns {Model}
 */
export function readModel({ graph, opsets }) {
  if (!graph?.outputs.length) {
    throw createError('ERR_FORMAT', 'The file holds no ONNX graph: it may be empty or truncated');
  }
  checkOperators(graph.nodes);
  const opset = readOpset(opsets);
  const [sparse] = graph.sparseInitializers;
  if (sparse) throw unsupported(`${quote(sparse.tensor?.name)} is a sparse tensor, which`);
  /** @type {Model['constants']} */
  const constants = new Map();
  /** @type {(name: string, tensor: import('./tensor.js').Tensor) => void} */
  const define = (name, tensor) => {
    if (constants.has(name)) throw malformed(`${quote(name)} is made twice`);
    constants.set(name, constantOf(tensor));
  };
  for (const tensor of graph.initializers) define(tensor.name ?? '', readTensor(tensor));
  const ports = graph.inputs.map(readPort);
  const inputs = ports.filter(({ name }) => !constants.has(name));
  const optionalInputs = ports.filter(({ name }) => constants.has(name));
  for (const node of graph.nodes.filter(({ operator }) => operator === 'Constant')) {
    define(node.outputs[0], readConstant(node));
  }
  const outputs = graph.outputs.map(readPort);
  const given = new Set([...constants.keys(), ...inputs.map(({ name }) => name)]);
  const working = graph.nodes.filter(({ operator }) => operator !== 'Constant');
  const nodes = sortNodes(working, given, outputs);
  return { opset, inputs, optionalInputs, outputs, constants, nodes };
}
