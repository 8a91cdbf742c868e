// A whole kernel: its arguments in, and its outputs stored.

import { createError } from '../../core/errors.js';
import { Node } from '../graph/node.js';
import { isPosition, stepsOf } from '../paths.js';
import { memberName, nodesIn } from '../transpiled/tree.js';
import { checkSharing, makeArray } from './arrays.js';
import { storeOutput } from './builtins.js';
import { cellOf, inline } from './calls.js';
import { givenArgument } from './parts.js';
import { Closure, Conflict, Tuple, isEmpty } from './values.js';

/** @typedef {import('../types.js').ParsedFunction} ParsedFunction */
/** @typedef {import('./tracer.js').Tracer} Tracer */
/** @typedef {import('./values.js').Site} Site */
/** @typedef {import('./values.js').Value} Value */

/**
 * @param {Tracer} t
 * @param {ParsedFunction} parsed
 * @returns {Node[][]} what a cell stores in each output
 */
export function traceKernel(t, parsed) {
  const { graph, signature } = t;
  const { graphical, scatter } = signature;
  const finish = graphical ? () => undefined : returned.bind(null, t);
  const result = traceFunction(t, parsed, finish);
  checkSharing(t);

  const cells = t.mapped.map(({ added, slot }) => numbersIn(t, slot.value, added.name));
  if (graphical) cells.unshift(colorBytes(t));
  else cells.unshift(numbersIn(t, result, 'The kernel'));
  if (scatter && t.mapped.length) {
    throw createError('ERR_SETTING', 'A kernel map cannot have threads apart from its output');
  }
  if (!scatter) {
    const cell = t.cell();
    cells.forEach((values, output) =>
      values.forEach((value, i) => {
        const index = graph.offset(cell, graph.constant(values.length), graph.constant(i));
        storeOutput(t, 'store', output, index, value);
      }),
    );
  }
  return cells;
}

/**
 * Inlines a function on the arguments of the signature.
 * @param {Tracer} t
 * @param {ParsedFunction} parsed
 * @param {(value: Value, site: Site) => Value} [finish]
 */
export function traceFunction(t, parsed, finish) {
  const { node, parameters } = parsed;
  const { args, paths } = t.signature;
  const roots = paths?.map((path) => stepsOf(path)[0]).filter(isPosition);
  const getArguments = () =>
    Array.from({ length: roots ? new Set(roots).size : args.length }, (_, index) => {
      const label = `argument ${parameters[index] ? `"${parameters[index]}"` : index + 1}`;
      return givenArgument(t, `${index}`, label, node.params[index] ?? node);
    });
  return inline(t, new Closure(node, parsed), getArguments, undefined, finish);
}

/** @type {WeakMap<ParsedFunction, boolean>} */
const storing = new WeakMap();

/** @param {ParsedFunction} parsed */
function mayStore(parsed) {
  if (!storing.has(parsed)) {
    const names = nodesIn(parsed.node).map((node) => memberName(node) ?? node.key?.name);
    storing.set(parsed, names.includes('store') || names.includes('atomicAdd'));
  }
  return storing.get(parsed);
}

/**
 * Checks what a `return` gives, while errors can still point at it.
 * @param {Tracer} t
 * @param {Value} value
 * @param {Site} site
 */
function returned(t, value, site) {
  if (isEmpty(value)) return undefined;
  if (t.signature.scatter) {
    // `return 0` is a harmless guard in a kernel that goes on to store.
    if (t.functions.size || mayStore(t.frame.closure.parsed)) return undefined;
    const advice = 'Write with this.store(index, value), or leave out the setting threads.';
    throw t.error('TYPE', site, 'A kernel that has threads returns nothing', advice);
  }
  if (value instanceof Node && value.bool) {
    const advice = `Return a number: ${t.text(site)} ? 1 : 0.`;
    throw t.error('TYPE', site, 'A kernel cannot return a boolean', advice);
  }
  const elements = cellOf(t, value, site);
  return elements.length === 1 ? elements[0] : makeArray(t, elements, site);
}

/**
 * @param {Tracer} t
 * @param {Value} value a number or a fresh array of them, if the paths agree
 * @param {string} name
 */
function numbersIn(t, value, name) {
  if (value instanceof Conflict) {
    throw createError(
      'ERR_KERNEL_TYPE',
      `${name} returns different kinds of value. Return a number on every path, or arrays of one length.`,
    );
  }
  const items = value instanceof Tuple ? value.cells.map((cell) => cell.value) : [value];
  return items.map((item) => (item instanceof Node ? item : t.graph.constant(0)));
}

/** @param {Tracer} t */
function colorBytes({ graph, color, signature }) {
  return color.map((slot) => {
    const scaled = graph.op('mul', /** @type {Node} */ (slot.value), graph.constant(255));
    const rounded = signature.floorColors ? scaled : graph.op('add', scaled, graph.constant(0.5));
    const clamped = graph.op(
      'min',
      graph.op('max', rounded, graph.constant(0)),
      graph.constant(255),
    );
    return graph.op('or', clamped, graph.constant(0));
  });
}
