// Types that are declared for arguments, constants and results.

import { describe, textOf } from '../../core/describe.js';
import { createError } from '../../core/errors.js';
import { nearest } from '../../core/spelling.js';
import { parse } from '../../frontend/index.js';
import { isMangled, isMinified } from '../../frontend/transpiled/names.js';

/** @typedef {import('../../frontend/index.js').ParsedFunction} ParsedFunction */
/** @typedef {(string | null | undefined)[] | Record<string, string | undefined>} DeclaredTypes */

/** gpu.js's names. Only 'Integer' and the arrays of vectors change anything here. */
const TYPE_NAMES = new Set([
  ...'Number Float Integer LiteralInteger Boolean Array Array2D Array3D Input Unknown'.split(' '),
  ...['Array', 'Array1D', 'Array2D', 'Array3D', 'Matrix'].flatMap((name) =>
    [2, 3, 4].map((width) => `${name}(${width})`),
  ),
  ...[1, 2, 3, 4].map((width) => `ArrayTexture(${width})`),
  ...'NumberTexture MemoryOptimizedNumberTexture WebGPUBuffer'.split(' '),
  ...'HTMLCanvas HTMLImage HTMLImageArray HTMLVideo ImageBitmap ImageData OffscreenCanvas'.split(
    ' ',
  ),
]);

/** @param {unknown} type */
export const isTypeName = (type) => TYPE_NAMES.has(/** @type {string} */ (type));

/**
 * @param {unknown} type null and undefined declare nothing
 * @param {string} name of the setting
 */
export function checkType(type, name) {
  if (type == null || isTypeName(type)) return type;
  const meant = typeof type === 'string' && nearest(type, TYPE_NAMES);
  const advice = meant
    ? `Did you mean '${meant}'?`
    : "Use one such as 'Float', 'Integer', 'Boolean', 'Array', 'Array(3)' or 'Array2D(4)'.";
  throw createError(
    'ERR_SETTING',
    `${name} is ${describe(type)}, which is not a type's name. ${advice}`,
  );
}

/**
 * @param {object} types by name or by position
 * @param {string} name of the setting
 */
export function checkTypes(types, name) {
  for (const [key, type] of Object.entries(types)) {
    if (!isTypeName(type))
      checkType(type, Array.isArray(types) ? `${name}[${key}]` : `${name}.${key}`);
  }
  return types;
}

/**
 * Declared types by position, where the parameters may have been renamed and the keys not.
 * @param {DeclaredTypes} types
 * @param {string[]} parameters
 * @returns {unknown[]}
 */
export function guessOrder(types, parameters) {
  if (Array.isArray(types)) return types;
  const keys = Object.keys(types);
  const known = keys.filter((name) => parameters.includes(name)).length;
  // The keys' order is then all that is left.
  const isRenamed = keys.length === parameters.length ? known < keys.length : known === 0;
  return isRenamed
    ? Object.values(types)
    : parameters.map((name) => (Object.hasOwn(types, name) ? types[name] : undefined));
}

/**
 * Declared types by position.
 * @param {DeclaredTypes | null | undefined} types
 * @param {ParsedFunction} parsed
 * @returns {(string | undefined)[]}
 */
export function typesInOrder(types, parsed) {
  if (!types) return [];
  const { parameters } = parsed;
  const strays = Array.isArray(types)
    ? []
    : Object.keys(types).filter((key) => !parameters.includes(key));
  const ordered =
    Array.isArray(types) || strays.length === 0 || wasMinified(parsed, Object.keys(types))
      ? guessOrder(types, parameters)
      : byName(types, parameters);
  return ordered.map((type) => (typeof type === 'string' ? type : undefined));
}

/**
 * @param {ParsedFunction} parsed
 * @param {string[]} keys
 */
function wasMinified(parsed, keys) {
  const { parameters } = parsed;
  // A minifier may leave the spaces. That shows in a word for each of several letters.
  const isSpeltOut = keys.length > 1 && keys.length === parameters.length && !keys.some(isMangled);
  return isMinified(parsed) || (isSpeltOut && parameters.every(isMangled));
}

/**
 * @param {Record<string, string | undefined>} types
 * @param {string[]} parameters
 */
function byName(types, parameters) {
  const keys = Object.keys(types);
  // Bundlers make `_a`, `a2`, `a$1` or `a_1` of a name that is taken.
  const original = parameters.map((name) =>
    keys.includes(name) ? name : name.replace(/^_|[$_]?\d+$/g, ''),
  );
  /** @type {(string | undefined)[]} */
  const ordered = parameters.map(() => undefined);
  keys.forEach((key, i) => {
    // A pattern has no name, nor has what a transpiler makes of one.
    const isNameless =
      keys.length === parameters.length && /^([[{]|_ref\d*$|_[a-z]$|param\d*$)/.test(parameters[i]);
    const found = parameters.includes(key) ? parameters.indexOf(key) : original.indexOf(key);
    if (found < 0 && !isNameless) throw strayKeyError(key, parameters);
    ordered[found < 0 ? i : found] = types[key];
  });
  return ordered;
}

/**
 * @param {string} key
 * @param {string[]} parameters
 */
function strayKeyError(key, parameters) {
  const meant = nearest(key, parameters);
  return createError(
    'ERR_SETTING',
    `argumentTypes has the key "${key}", but the parameters are (${parameters.join(', ')}). ` +
      `${meant ? `Did you mean "${meant}"? ` : ''}If a build step renames them, give the types as an array.`,
  );
}

/**
 * Refuses a key that fits no parameter. Faults in the source are left for the first call.
 * @param {DeclaredTypes | null | undefined} types
 * @param {unknown} source
 */
export function checkKeys(types, source) {
  if (!types || Array.isArray(types)) return;
  let parsed;
  try {
    parsed = parse(textOf(source));
  } catch {
    return;
  }
  typesInOrder(types, parsed);
}
