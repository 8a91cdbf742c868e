// A kernel's settings: their defaults, and what each will accept.

import { describe, oneOf } from '../core/describe.js';
import { ELEMENT_TYPES, isList } from '../core/elements.js';
import { createError } from '../core/errors.js';
import { sizeAsList } from '../core/shape.js';
import { Vocabulary } from '../core/spelling.js';
import { checkKeys, checkType, checkTypes } from './arguments/declared.js';

/** @typedef {import('./arguments/declared.js').DeclaredTypes} DeclaredTypes */
/** @typedef {{ name: string, source: string | Function, property: string | number }} SubKernel */

/**
 * @typedef {object} Settings
 * @property {unknown} output checked at the first call, as in gpu.js
 * @property {unknown} threads
 * @property {boolean} dynamicOutput
 * @property {boolean} pipeline
 * @property {boolean} immutable
 * @property {boolean} asyncMode
 * @property {number | null} randomSeed
 * @property {import('../core/platform.js').Canvas | null} canvas
 * @property {boolean} debug
 * @property {boolean} graphical
 * @property {string | null} tactic
 * @property {Record<string, unknown> | null} constants
 * @property {Record<string, unknown> | null} scope
 * @property {Record<string, string> | null} constantTypes
 * @property {DeclaredTypes | null} argumentTypes
 * @property {unknown[]} functions
 * @property {unknown[]} nativeFunctions
 * @property {string | null} injectedNative
 * @property {SubKernel[] | null} subKernels
 * @property {string | null} precision
 * @property {import('../frontend/index.js').ElementType | null} outputType
 * @property {number} loopMaxIterations 0 for none
 * @property {boolean} checkBounds
 * @property {boolean} reproducible
 */

/** @typedef {(value: unknown, name: string) => unknown} Check gives what to keep */

/** @type {(name: string, wanted: string, value: unknown) => never} */
function refuse(name, wanted, value) {
  throw createError('ERR_SETTING', `${name} must be ${wanted}, not ${describe(value)}`);
}

/** @type {(type: string, wanted: string) => Check} */
const ofType = (type, wanted) => (value, name) =>
  typeof value === type ? value : refuse(name, wanted, value);

/**
 * @template Value
 * @param {Value} value
 * @param {string[]} choices
 * @param {string} name
 */
export const checkChoice = (value, choices, name) =>
  choices.includes(/** @type {string} */ (value)) ? value : refuse(name, oneOf(choices), value);

/** @type {(choices: string[]) => Check} */
export const choice = (choices) => (value, name) => checkChoice(value, choices, name);

const object = ofType('object', 'an object');

/** @type {Check} 0 and 1 leave no doubt, and minifiers can write them */
export const flag = (value, name) =>
  typeof value === 'boolean' || value === 0 || value === 1
    ? Boolean(value)
    : refuse(name, 'true or false', value);

/** @type {Check} */
const text = (value, name) =>
  typeof value === 'string' || typeof value === 'function'
    ? String(value)
    : refuse(name, 'text', value);

/** @type {Check} */
const types = (value, name) => checkTypes(/** @type {object} */ (object(value, name)), name);

const FUNCTION_SETTINGS = new Vocabulary(
  'an added function',
  ['name', 'source', 'settings', 'property', 'argumentTypes', 'returnType'],
  // gpu.js's typings list these too.
  (
    'argumentNames argumentSizes ast constants constantTypes debug isRootKernel isSubKernel ' +
    'lookupReturnType loopMaxIterations onNestedFunction output plugins useLegacyEncoder'
  ).split(' '),
);

/**
 * @template Entry
 * @param {Entry} entry a function, its text, or either with its settings
 * @param {unknown} [outerSource] of the entry whose `settings` this is
 */
export function checkFunction(entry, outerSource) {
  // `describeFunction` says what is wrong with anything else.
  if (typeof entry !== 'object' || entry === null || isList(entry)) return entry;
  const { source = outerSource, settings, argumentTypes, returnType } = Object(entry);
  FUNCTION_SETTINGS.check(entry);
  checkType(returnType, 'returnType');
  if (argumentTypes != null) types(argumentTypes, 'argumentTypes');
  checkKeys(argumentTypes, source);
  if (outerSource !== undefined) return entry;
  checkFunction(source, '');
  if (settings != null)
    checkFunction(checkSettingsObject(settings, 'An added function'), source ?? '');
  return entry;
}

/** @type {Check} */
function list(value, name) {
  if (Array.isArray(value)) return [...value].map((entry) => checkFunction(entry));
  return Object.entries(/** @type {object} */ (object(value, name))).map(([key, source]) =>
    typeof source === 'object' ? checkFunction(source) : { name: key, source },
  );
}

/** @type {Check} */
function subKernelList(value, name) {
  const subKernels = /** @type {SubKernel[]} */ (list(value, name));
  for (const subKernel of subKernels) {
    const missing = subKernel?.source == null ? 'source' : subKernel.property == null && 'property';
    if (missing) throw createError('ERR_SETTING', `subKernel missing "${missing}" property`);
    const { property } = subKernel;
    if (!/string|number/.test(typeof property) || property === '__proto__') {
      refuse("A kernel map's key", 'a number, or text other than __proto__', property);
    }
  }
  return subKernels;
}

/** @type {Check} */
function iterationCount(value, name) {
  if (typeof value !== 'number' || !(value >= 0)) refuse(name, 'a number of iterations', value);
  return Math.min(Math.floor(value), 2 ** 31 - 1);
}

/**
 * Each setting's default and check. Changing one that is `compiled` builds the kernel again.
 * @type {Record<keyof Settings, { initial: unknown, check: Check, compiled?: boolean }>}
 */
export const SETTINGS = {
  output: { initial: null, check: sizeAsList },
  threads: { initial: null, check: sizeAsList },
  dynamicOutput: { initial: false, check: flag },
  pipeline: { initial: false, check: flag },
  immutable: { initial: false, check: flag },
  asyncMode: { initial: false, check: flag },
  randomSeed: { initial: null, check: ofType('number', 'a number') },
  canvas: { initial: null, check: object },
  debug: { initial: false, check: flag },
  graphical: { initial: false, check: flag, compiled: true },
  constants: { initial: null, check: object, compiled: true },
  scope: { initial: null, check: object, compiled: true },
  constantTypes: { initial: null, check: types, compiled: true },
  argumentTypes: { initial: null, check: types, compiled: true },
  functions: { initial: Object.freeze([]), check: list, compiled: true },
  nativeFunctions: { initial: Object.freeze([]), check: list, compiled: true },
  injectedNative: { initial: null, check: text, compiled: true },
  subKernels: { initial: null, check: subKernelList, compiled: true },
  precision: { initial: null, check: choice(['single', 'double', 'unsigned']), compiled: true },
  tactic: {
    initial: null,
    check: choice(['speed', 'balanced', 'precision', 'performance']),
    compiled: true,
  },
  outputType: { initial: null, check: choice(ELEMENT_TYPES), compiled: true },
  loopMaxIterations: { initial: 0, check: iterationCount, compiled: true },
  checkBounds: { initial: false, check: flag, compiled: true },
  reproducible: { initial: false, check: flag, compiled: true },
};

export const SETTING_NAMES = /** @type {(keyof Settings)[]} */ (Object.keys(SETTINGS));

export const KERNEL_SETTINGS = new Vocabulary('a kernel', SETTING_NAMES);

export const DEFAULTS = /** @type {Readonly<Settings>} */ (
  Object.fromEntries(SETTING_NAMES.map((name) => [name, SETTINGS[name].initial]))
);

/**
 * What to keep for a setting. Null and undefined stand for its default.
 * @param {keyof Settings} name
 * @param {unknown} value
 */
export function checkSetting(name, value) {
  return value == null ? DEFAULTS[name] : SETTINGS[name].check(value, name);
}

/**
 * @param {unknown} settings
 * @param {string} owner
 * @returns {Record<string, unknown>}
 */
export function checkSettingsObject(settings, owner) {
  if (settings == null) return {};
  if (typeof settings !== 'object' || isList(settings)) {
    refuse(`${owner}'s settings`, 'an object', settings);
  }
  return /** @type {Record<string, unknown>} */ (settings);
}
