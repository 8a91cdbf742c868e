// What a kernel takes at each call: its arguments and its scope, with objects taken apart.

import { counted } from '../../core/describe.js';
import { createError } from '../../core/errors.js';
import { isPosition, labelOfPart, stepsOf } from '../../frontend/paths.js';
import { memberName, nodesIn } from '../../frontend/transpiled/tree.js';
import { typesInOrder } from '../arguments/declared.js';
import { Parts, hasParts } from '../arguments/parts.js';
import { readArguments, slotOf } from '../arguments/values.js';

/** @typedef {import('../arguments/values.js').ArgumentForm} ArgumentForm */
/** @typedef {import('../arguments/values.js').Slot} Slot */
/** @typedef {import('../../frontend/index.js').ParsedFunction} ParsedFunction */

/**
 * @typedef {object} Given
 * @property {unknown[]} values numbers and arrays
 * @property {string[]} [paths] of each, unless they are the arguments themselves
 */

export class Parameters {
  /** @type {Map<string, Slot>} by path */
  #slots = new Map();
  /** @type {string[] | undefined} */
  #memberNames;
  #parsed;
  #functions;
  #keeping;

  /**
   * @param {ParsedFunction} parsed
   * @param {ParsedFunction[]} functions all that it may call
   * @param {import('./scope.js').OutsideScope} scope
   * @param {import('../settings.js').DeclaredTypes | null} types
   * @param {Slot['keeping']} keeping
   */
  constructor(parsed, functions, scope, types, keeping) {
    this.#parsed = parsed;
    this.#functions = functions;
    this.#keeping = keeping;
    this.scope = scope;
    const declared = typesInOrder(types, parsed);
    /** @type {Slot[]} of the arguments themselves */
    this.slots = parsed.parameters.map((name, i) => ({
      ...slotOf(`Argument "${name}"`, keeping),
      declared: declared[i],
    }));
    this.slots.forEach((slot, i) => this.#slots.set(`${i}`, slot));
  }

  /** Every name that the source could use for a member of an object. */
  get memberNames() {
    if (this.#memberNames) return this.#memberNames;
    const nodes = [this.#parsed, ...this.#functions].flatMap(({ node }) => nodesIn(node));
    const names = nodes.map((node) => memberName(node) ?? node.key?.name ?? node.key?.value);
    const usable = names.filter((name) => typeof name === 'string' && /^[^.([]+$/.test(name));
    return (this.#memberNames = [...new Set(usable)]);
  }

  /** @param {unknown[]} args */
  read(args) {
    const given = this.takeApart(args);
    const { paths } = given;
    const values = readArguments(given.values, this.slotsOf(given));
    if (paths) values.forEach((value, i) => (value.form = atPath(value.form, paths[i])));
    return values;
  }

  /**
   * @param {unknown[]} all
   * @param {(value: unknown) => boolean} [isHandle] in a recording
   * @returns {Given}
   */
  takeApart(all, isHandle) {
    const args = this.#checkCount(all);
    const names = this.scope.names();
    /** @param {unknown} value */
    const isWhole = (value) => isHandle?.(value) || !hasParts(value);
    if (names.length === 0 && args.every(isWhole)) return { values: args };
    const parts = new Parts(this.memberNames, (path) => this.#slotAt(path).label, isHandle);
    args.forEach((value, i) => parts.add(`${i}`, value));
    for (const name of names) parts.addMember(name, this.scope.object[name]);
    return parts;
  }

  /** @param {Given} given */
  slotsOf({ paths }) {
    return paths?.map((path) => this.#slotAt(path)) ?? this.slots;
  }

  /**
   * @param {ArgumentForm} form
   * @param {number} i its position among a call's forms
   */
  slotOf({ path }, i) {
    return path === undefined ? this.slots[i] : this.#slotAt(path);
  }

  /** @param {string} path */
  #slotAt(path) {
    let slot = this.#slots.get(path);
    if (slot) return slot;
    const [root, ...steps] = stepsOf(path);
    const whole = isPosition(root)
      ? `argument "${this.#parsed.parameters[Number(root)]}"`
      : `scope's "${root}"`;
    const label = labelOfPart(whole, steps);
    slot = slotOf(label[0].toUpperCase() + label.slice(1), this.#keeping);
    this.#slots.set(path, slot);
    return slot;
  }

  /**
   * @param {unknown[]} given
   * @returns {unknown[]} without those that ask for their defaults
   */
  #checkCount(given) {
    const { parameters, required } = this.#parsed;
    let args = given;
    // As in JavaScript, undefined asks for a parameter's default.
    while (
      args.length > required &&
      args.length <= parameters.length &&
      args.at(-1) === undefined
    ) {
      args = args.slice(0, -1);
    }
    if (args.length >= required && args.length <= parameters.length) return args;
    const missing = this.slots[args.length];
    throw createError(
      'ERR_ARGUMENT',
      `${missing ? `${missing.label} is missing` : 'There are too many arguments'}: the kernel ` +
        `takes ${counted(parameters.length, 'argument')} (${parameters.join(', ')}), ` +
        `and was given ${args.length}`,
    );
  }
}

/**
 * @param {ArgumentForm} form
 * @param {string | undefined} path
 * @returns {ArgumentForm}
 */
export const atPath = (form, path) =>
  path === undefined ? form : { ...form, path, key: `${path}=${form.key}` };
