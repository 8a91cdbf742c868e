// Checks what a run is given against what the model declares.

import { describe } from '../core/describe.js';
import { isList } from '../core/elements.js';
import { createError } from '../core/errors.js';
import { formatDims } from '../ops/strided/view.js';
import { checkRank } from './constants.js';
import { quote } from './errors.js';
import { Tensor, checkTensor, narrow } from './tensor.js';

/** @typedef {import('./model.js').Model} Model */
/** @typedef {import('./model.js').Port} Port */
/** @typedef {Required<import('./lower.js').Feed>} Feed */

/** @param {Port[]} ports */
const namesOf = (ports) => ports.map(({ name }) => quote(name)).join(', ') || 'none';

/**
 * @param {Port} port
 * @param {unknown} tensor
 * @returns {Feed}
 */
function readFeed({ name, type: wanted, shape }, tensor) {
  const label = `The input ${quote(name)}`;
  if (typeof tensor !== 'object' || tensor === null || !('dims' in tensor)) {
    const message = `${label} must be a Tensor, not ${describe(tensor)}`;
    throw createError('ERR_ARGUMENT', `${message}: write new Tensor('${wanted}', data, dims)`);
  }
  const { type, data, dims } = checkTensor(tensor, label);
  if (type !== wanted) throw createError('ERR_ARGUMENT', `${label} must be ${wanted}, not ${type}`);
  checkRank(dims.length);
  const fits = shape?.every((length, axis) => typeof length === 'string' || length === dims[axis]);
  if (shape && (!fits || shape.length !== dims.length)) {
    const shown = shape.map((length) => (typeof length === 'string' ? 'any' : length));
    const message = `${label} must have the shape ${formatDims(shown)}, not ${formatDims(dims)}`;
    throw createError('ERR_SIZE', message);
  }
  const { array, isExact } = narrow(data);
  return { name, type, dims, array, isExact };
}

/**
 * @param {Model} model
 * @param {unknown} given
 */
export function readFeeds({ inputs, optionalInputs }, given) {
  if (typeof given !== 'object' || given === null || isList(given) || given instanceof Tensor) {
    const message = `Give a Tensor for each input by name (${namesOf(inputs)}), not ${describe(given)}`;
    throw createError('ERR_ARGUMENT', message);
  }
  const tensors = new Map(Object.entries(given));
  const ports = [...inputs, ...optionalInputs.filter(({ name }) => tensors.has(name))];
  const stranger = [...tensors.keys()].find((key) => !ports.some(({ name }) => name === key));
  if (stranger !== undefined) {
    const message = `The model has no input ${quote(stranger)}. Its inputs are ${namesOf(inputs)}.`;
    throw createError('ERR_ARGUMENT', message);
  }
  return ports.map((port) => {
    if (tensors.has(port.name)) return readFeed(port, tensors.get(port.name));
    throw createError('ERR_ARGUMENT', `The input ${quote(port.name)} is missing`);
  });
}

/**
 * The names of the outputs to give, from a list or from an object's keys. Anything else in that
 * place is onnxruntime's options for a run.
 * @param {Model} model
 * @param {unknown} fetches
 */
export function readFetches({ outputs }, fetches) {
  const all = outputs.map(({ name }) => name);
  if (!Array.isArray(fetches)) {
    const named = all.filter((name) => Object.hasOwn(Object(fetches), name));
    return named.length > 0 ? named : all;
  }
  const stranger = fetches.findIndex((name) => !all.includes(name));
  if (stranger < 0) return /** @type {string[]} */ ([...fetches]);
  const name = quote(String(fetches[stranger]));
  throw createError(
    'ERR_ARGUMENT',
    `The model has no output ${name}. Its outputs are ${namesOf(outputs)}.`,
  );
}
