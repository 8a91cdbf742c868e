// Turns a user's file into something that `breakeven bench` and `explain` can take at any size.
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';

import { createError } from '../core/errors.js';
import { parse } from '../frontend/parse.js';
import { input } from '../index.js';

/**
 * @typedef {object} Subject
 * @property {string} name
 * @property {string} source
 * @property {(size: number) => { args: unknown[], settings: { output: number[] } }} at
 */

/**
 * @typedef {object} KernelModule
 * @property {(size: number) => unknown[]} [args]
 * @property {object | ((size: number) => object)} [settings]
 */

const EXPORT = /(^|[;}])\s*(export\b|(module\.)?exports\b)/m;

/**
 * @param {unknown} value
 * @returns {import('acorn').AnyNode[]} the node and all below it
 */
function nodesOf(value) {
  if (typeof value !== 'object' || value === null) return [];
  const below = Object.values(value).flatMap(nodesOf);
  return 'type' in value ? [/** @type {import('acorn').AnyNode} */ (value), ...below] : below;
}

/** @param {import('acorn').AnyNode} node @param {string} name */
function isProperty(node, name) {
  return (
    node.type === 'MemberExpression' &&
    node.property.type === 'Identifier' &&
    node.property.name === name
  );
}

/**
 * @param {import('acorn').AnyNode[]} nodes
 * @returns {number} how many of `this.thread`'s axes the kernel uses
 */
function countAxes(nodes) {
  const used = nodes.flatMap((node) => {
    if (node.type === 'MemberExpression' && isProperty(node.object, 'thread'))
      return [node.property];
    if (node.type !== 'VariableDeclarator' || node.id.type !== 'ObjectPattern') return [];
    if (!node.init || !isProperty(node.init, 'thread')) return [];
    return node.id.properties.flatMap((property) => ('key' in property ? property.key : []));
  });
  return Math.max(1, ...used.map((axis) => ('name' in axis ? 'xyz'.indexOf(axis.name) + 1 : 0)));
}

/**
 * @param {import('acorn').AnyNode} node
 * @param {string} name
 * @returns {number} how many indices `node` applies to `name`; negative if it is something else
 */
function countIndices(node, name) {
  if (node.type === 'Identifier' && node.name === name) return 0;
  if (node.type !== 'MemberExpression' || !node.computed) return -Infinity;
  return countIndices(node.object, name) + 1;
}

/** @param {number} length @param {number} seed */
function noise(length, seed) {
  const values = new Float32Array(length);
  for (let i = 0; i < length; i++) values[i] = ((i + seed) * 0.6180339887) % 1;
  return values;
}

/**
 * Whatever `module` leaves out is made up: a line, square or cube of about `size` cells, arrays
 * with the same side, and that side for each number and constant.
 *
 * @param {string} name
 * @param {string} source
 * @param {KernelModule} [module]
 * @returns {Subject}
 */
export function createSubject(name, source, { args, settings } = {}) {
  const { node } = parse(source);
  const nodes = nodesOf(node.body);
  const axes = countAxes(nodes);
  const ranks = node.params.map((parameter) =>
    Math.max(
      0,
      ...nodes.map((use) => ('name' in parameter ? countIndices(use, parameter.name) : 0)),
    ),
  );
  const constantNames = nodes.flatMap((use) =>
    use.type === 'MemberExpression' && isProperty(use.object, 'constants') && 'name' in use.property
      ? use.property.name
      : [],
  );

  /** @type {Subject['at']} */
  function at(size) {
    const side = Math.round(size ** (1 / Math.max(axes, ...ranks)));
    /** @type {(rank: number, seed: number) => unknown} */
    const makeUp = (rank, seed) => {
      if (rank === 0) return side;
      // One index into a flat array may well be `y * width + x`.
      if (rank === 1) return noise(side ** axes, seed);
      return input(noise(side ** rank, seed), Array(rank).fill(side));
    };
    return {
      args: args ? args(size) : ranks.map(makeUp),
      settings: {
        output: Array(axes).fill(side),
        constants: Object.fromEntries(constantNames.map((constant) => [constant, side])),
        ...(typeof settings === 'function' ? settings(size) : settings),
      },
    };
  }
  return { name, source, at };
}

/**
 * A `.js` file outside an ES package may use `export` all the same.
 * @param {string} file
 * @param {string} text
 */
export async function importModule(file, text) {
  try {
    return await import(pathToFileURL(path.resolve(file)).href);
  } catch (error) {
    if (!(error instanceof SyntaxError) || !/\bexport\b/.test(error.message)) throw error;
    return import(`data:text/javascript,${encodeURIComponent(text)}`);
  }
}

/**
 * @param {string} file
 * @returns {Promise<Subject>}
 */
export async function readKernelFile(file) {
  if (!fs.statSync(file, { throwIfNoEntry: false })?.isFile()) {
    throw createError('ERR_ARGUMENT', `There is no file ${file}.`);
  }
  const name = path.basename(file);
  const text = fs.readFileSync(file, 'utf8');
  if (text.trim() === '') throw createError('ERR_ARGUMENT', `${file} is empty.`);
  if (!EXPORT.test(text)) return createSubject(name, text);

  const loaded = await importModule(file, text);
  const module = { ...loaded.default, ...loaded };
  const kernel = module.kernel ?? module.default;
  if (!['function', 'string'].includes(typeof kernel) || kernel.setOutput) {
    throw createError(
      'ERR_ARGUMENT',
      `${file} must export the function that you would give createKernel, as the default or as "kernel".`,
    );
  }
  if (module.args !== undefined && typeof module.args !== 'function') {
    throw createError(
      'ERR_ARGUMENT',
      `"args" in ${file} must be a function from a size to the arguments.`,
    );
  }
  return createSubject(name, String(kernel), module);
}
