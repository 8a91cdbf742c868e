// Puts the arguments, constants and scope back together from their parts, as paths.js names them.

import { LIST, labelOfPart, stepsOf, tagged } from '../paths.js';
import { presenceOf, thereIf } from './absence.js';
import { lengthOf, readCell, readElement, readOnlyError } from './arrays.js';
import { inputView } from './inputs.js';
import { nullIf } from './marks.js';
import { BigIntValue, Conflict, DerivedArray, Missing, View } from './values.js';

/** @typedef {import('../graph/node.js').Node} Node */
/** @typedef {import('./tracer.js').Tracer} Tracer */
/** @typedef {import('./values.js').Site} Site */
/** @typedef {import('./values.js').Value} Value */
/** @typedef {{ steps: string[], value: Value }} Part with what is left of its path */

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
    const [kind, label] = [args[index], labelOfPart(name, steps)];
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
  if (steps[0] === LIST) return new Records(t, parts, label);
  if (steps[0] === tagged('bigint')) return new BigIntValue(/** @type {Node} */ (value), label);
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

/** An array of objects, held as an array for each member. */
export class Records extends DerivedArray {
  /**
   * @param {Tracer} t
   * @param {Part[]} parts
   * @param {string} label
   */
  constructor(t, parts, label) {
    super(t);
    this.parts = parts;
    this.label = label;
  }

  length() {
    const column = this.parts.find(({ value }) => value instanceof View);
    return lengthOf(this.t, /** @type {View} */ (column?.value));
  }

  /** @type {DerivedArray['read']} */
  read(position, site) {
    const { t } = this;
    /** @type {Value} */
    let read;
    const members = this.parts.map(advance).map(({ steps, value }) => {
      if (!(value instanceof View)) return { steps, value };
      return { steps, value: (read = readElement(t, value, position, site)) };
    });
    const item = assemble(t, members, this.label, site);
    return item instanceof Conflict || !item ? item : thereIf(t, item, () => presenceOf(t, read));
  }

  /** @type {DerivedArray['write']} */
  write(_position, _value, site) {
    throw readOnlyError(this.t, this.label, site);
  }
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
