// Puts the arguments, constants and scope back together from their parts, as paths.js names them.

import { Node } from '../graph/node.js';
import { LIST, stepsOf, tagged } from '../paths.js';
import { presenceOf, thereIf } from './absence.js';
import { readCell, readElement } from './arrays.js';
import { inputView } from './inputs.js';
import { nullIf } from './marks.js';
import { BigIntValue, Conflict, Missing, Records, View } from './values.js';

/** @typedef {import('./tracer.js').Tracer} Tracer */
/** @typedef {import('./values.js').Part} Part */
/** @typedef {import('./values.js').Site} Site */
/** @typedef {import('./values.js').Value} Value */

const UNUSABLE = {
  problem: 'is not data that a kernel can take',
  advice:
    'Members can be numbers, booleans, arrays and objects, and those of an array of objects must ' +
    'all be alike. A function goes directly in scope.',
};

/**
 * @param {Tracer} t
 * @param {string} root an argument's position, or a name in `scope`
 * @param {string} name for messages
 * @param {Site} site
 * @returns {Value} undefined if it was not given
 */
export function givenArgument(t, root, name, site) {
  const { args, paths = args.map((_, index) => `${index}`) } = t.signature;
  const parts = paths.flatMap((path, index) => {
    const [first, ...steps] = stepsOf(path);
    if (first !== root) return [];
    const [kind, label] = [args[index], labelOf(name, steps)];
    const source = /** @type {const} */ ({ from: 'argument', index });
    const value =
      typeof kind === 'string'
        ? t.parameter(source, kind)
        : readInput(t, index, { label, kind, source }, site);
    return [{ steps, value }];
  });
  return assemble(t, parts, name, site);
}

/**
 * @param {Tracer} t
 * @param {string} root
 * @param {Site} site
 * @returns {Value} undefined if there is none
 */
export function givenConstant(t, root, site) {
  const { constants = {} } = t.signature;
  const isWhole = Object.hasOwn(constants, root);
  const names = isWhole ? [root] : Object.keys(constants).filter((n) => stepsOf(n)[0] === root);
  const parts = names.map((name) => {
    const [kind, label] = [constants[name], `constant "${name}"`];
    const value =
      typeof kind === 'object'
        ? readInput(t, label, { label, kind, source: { from: 'constant', name } }, site)
        : t.graph.constant(kind);
    return { steps: isWhole ? [] : stepsOf(name).slice(1), value };
  });
  return assemble(t, parts, `constant "${root}"`, site);
}

/**
 * @param {string} name
 * @param {string[]} steps
 */
function labelOf(name, steps) {
  const members = steps.filter((step) => /^[\w$]/.test(step));
  return members.length > 0 ? `${members.join('.')} of ${name}` : name;
}

/**
 * @param {Tracer} t
 * @param {unknown} key
 * @param {Omit<import('../graph/node.js').InputArray, 'id' | 'ownCell'>} array
 * @param {Site} site
 */
function readInput(t, key, array, site) {
  const view = inputView(t, key, () => array);
  return array.kind.rank ? view : readCell(t, view, site);
}

/**
 * @param {Tracer} t
 * @param {Part[]} parts of one value
 * @param {string} label
 * @param {Site} site
 * @returns {Value}
 */
function assemble(t, parts, label, site) {
  if (parts.length === 0) return undefined;
  const [{ steps, value }] = parts;
  if (steps.length === 0) return value;
  if (steps[0] === LIST) return new Records(parts, label);
  if (steps[0] === tagged('bigint')) return new BigIntValue(/** @type {Node} */ (value));
  if (steps[0] === tagged('null')) return nullIf(t, t.graph.true);
  if (steps[0] === tagged('unusable')) return new Conflict(UNUSABLE);
  const keys = [...new Set(parts.map((part) => part.steps[0]))].filter(
    (key) => key !== tagged('empty'),
  );
  const members = keys.map((key) =>
    assemble(t, parts.filter((part) => part.steps[0] === key).map(advance), label, site),
  );
  return t.tuple(members, { family: t.family(site), keys, given: label });
}

/** @param {Part} part */
const advance = ({ steps, value }) => ({ steps: steps.slice(1), value });

/**
 * One of the arrays that hold a list's members. They are all as long as the list.
 * @param {Records} list
 */
export const columnOf = ({ parts }) =>
  /** @type {View} */ (parts.find(({ value }) => value instanceof View)?.value);

/**
 * @param {Tracer} t
 * @param {Records} list
 * @param {Node} position
 * @param {Site} site
 */
export function readRecord(t, list, position, site) {
  /** @type {Value} */
  let read;
  const parts = list.parts.map(advance).map(({ steps, value }) => {
    if (!(value instanceof View)) return { steps, value };
    return { steps, value: (read = readElement(t, value, position, site)) };
  });
  const item = assemble(t, parts, list.label, site);
  return item instanceof Conflict || !item ? item : thereIf(t, item, () => presenceOf(t, read));
}

/**
 * A member that an object was given without. A kernel may test for it, and do nothing else with it.
 * @param {Tracer} t
 * @param {string} label of the object
 */
export function missingMember(t, label) {
  const advice = `Add it to the ${label}, or give it a default with ??.`;
  const missing = new Missing({ problem: 'is undefined', advice });
  t.presence.set(missing, t.graph.false);
  return missing;
}
