// gpu.js's `alias`, and those of its `utils` that have nothing to do with GL.

import { levelsOf } from '../api/arguments/nested.js';
import { flipPixels } from '../api/arguments/pictures.js';
import { Input } from '../api/input.js';
import { Texture } from '../api/texture.js';
import { describe, textOf } from '../core/describe.js';
import { isList } from '../core/elements.js';
import { createError } from '../core/errors.js';
import { createFunction } from '../core/evaluate.js';
import { parse } from '../frontend/index.js';
import { legacyType } from './legacy.js';

/** @typedef {import('../engines/engine.js').NumberArray} NumberArray */

/** @param {unknown} name */
export function checkIdentifier(name) {
  if (typeof name === 'string' && /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u.test(name)) {
    // This refuses the reserved words.
    return parse(`(function ${name}() {})`).name;
  }
  throw createError(
    'ERR_ARGUMENT',
    `A function's name must be an identifier, not ${describe(name)}`,
  );
}

/**
 * A function's parameters and statements, as text.
 * @param {string | Function} given
 */
function partsOf(given) {
  const { source, node, offset } = parse(textOf(given));
  /** @param {{ start: number, end: number }} part */
  const cut = ({ start, end }) => source.slice(start - offset, end - offset);
  const body = cut(node.body);
  return {
    parameters: node.params.map(cut).join(', '),
    body: node.expression ? ` return (${body}); ` : body.slice(1, -1),
  };
}

/**
 * The same function under another name, for kernels to call it by.
 * @param {string} name
 * @param {string | Function} source
 * @returns {Function}
 */
export function alias(name, source) {
  const { parameters, body } = partsOf(source);
  const text = `function ${checkIdentifier(name)}(${parameters}) {${body}}`;
  if (typeof source === 'string') return createFunction(`return ${text}`)();
  // Wrapping, unlike evaluating the text, keeps the function's closure.
  /** @type {(this: unknown, ...args: unknown[]) => unknown} */
  const renamed = function (...args) {
    return source.apply(this, args);
  };
  return Object.defineProperties(renamed, {
    name: { value: name },
    toString: { value: () => text },
  });
}

/**
 * @template Value
 * @param {Value} value
 * @param {Map<unknown, unknown>} [copies] of what has been seen, for cycles
 * @returns {Value}
 */
function clone(value, copies = new Map()) {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Texture) return /** @type {Value} */ (value.clone());
  if (copies.has(value)) return /** @type {Value} */ (copies.get(value));
  if (value instanceof DataView) return structuredClone(value);
  if (ArrayBuffer.isView(value))
    return /** @type {Value} */ (Reflect.apply(Uint8Array.prototype.slice, value, []));
  const copy = Array.isArray(value) ? [] : Object.create(Object.getPrototypeOf(value));
  copies.set(value, copy);
  for (const [key, item] of Object.entries(value)) copy[key] = clone(item, copies);
  return copy;
}

/**
 * @param {unknown} value
 * @param {boolean} [pad] to three axes
 */
function getDimensions(value, pad) {
  let size;
  if (value instanceof Texture) size = value.output;
  else if (value instanceof Input) size = [...value.size];
  else size = levelsOf(value, 'The value', 64);
  if (size.length === 0)
    throw createError('ERR_ARGUMENT', `Unknown dimensions of ${describe(value)}`);
  while (pad && size.length < 3) size.push(1);
  return Int32Array.from(size);
}

/**
 * @param {ArrayLike<unknown>} list
 * @param {NumberArray} target
 * @param {number} offset
 * @returns {number} where the next list goes
 */
function copyFlat(list, target, offset) {
  if (isList(list[0])) {
    for (const item of /** @type {ArrayLike<unknown>[]} */ (list))
      offset = copyFlat(item, target, offset);
    return offset;
  }
  target.set(/** @type {ArrayLike<number>} */ (list), offset);
  return offset + list.length;
}

/** @type {(list: ArrayLike<unknown>, target: NumberArray) => void} */
const flattenTo = (list, target) => void copyFlat(list, target, 0);

/**
 * @param {NumberArray} array
 * @param {number} length of each part
 */
function splitArray(array, length) {
  const count = Math.ceil(array.length / length);
  return Array.from({ length: count }, (_, i) => array.subarray(i * length, (i + 1) * length));
}

/**
 * Gives a code to what the built-ins throw when a helper's arguments do not fit.
 * @template {unknown[]} Args
 * @template Result
 * @param {string} name
 * @param {(...args: Args) => Result} helper
 * @returns {(...args: Args) => Result}
 */
function checked(name, helper) {
  return (...args) => {
    try {
      return helper(...args);
    } catch (cause) {
      const message = `${name} needs a typed array, and sizes that fit it: ${cause}`;
      throw createError('ERR_ARGUMENT', message, { cause });
    }
  };
}

export const utils = {
  /** @param {unknown} value */
  isFunction: (value) => typeof value === 'function',
  /** @param {unknown} value */
  isFunctionString: (value) => typeof value === 'string' && value.startsWith('function'),
  isArray: isList,
  /** @type {<Value>(value: Value) => Value} */
  clone: (value) => clone(value),
  /** @param {string} source */
  getFunctionNameFromString: (source) => parse(textOf(source)).name,
  /** @param {string} source */
  getFunctionBodyFromString: (source) => partsOf(source).body,
  /** @param {string} source */
  getArgumentNamesFromString: (source) => [...parse(textOf(source)).parameters],
  getVariableType: legacyType,
  getDimensions,
  flattenTo: checked('flattenTo', flattenTo),
  flipPixels: checked('flipPixels', flipPixels),
  splitArray: checked('splitArray', splitArray),

  /**
   * The name that a variable has after minifying: `getMinifySafeName(() => x)`.
   * @param {Function} getter
   */
  getMinifySafeName(getter) {
    const { body } = parse(textOf(getter)).node;
    const last = body.type === 'BlockStatement' ? body.body.at(-1) : body;
    const value = last?.type === 'ReturnStatement' ? last.argument : last;
    if (value?.type === 'Identifier') return value.name;
    throw createError('ERR_ARGUMENT', 'getMinifySafeName takes a function such as () => variable');
  },
};
