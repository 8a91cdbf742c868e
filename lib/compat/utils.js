// gpu.js's `alias`, and those of its `utils` that programs use.

import { describe, textOf } from '../core/describe.js';
import { isNumberArray } from '../core/elements.js';
import { createError } from '../core/errors.js';
import { createFunction } from '../core/evaluate.js';
import { parse } from '../frontend/index.js';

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

export const utils = {
  /**
   * Views of a typed array, one after another.
   * @param {NumberArray} array
   * @param {number} length of each
   */
  splitArray(array, length) {
    if (!isNumberArray(array) || !Number.isInteger(length) || length < 1) {
      throw createError(
        'ERR_ARGUMENT',
        'splitArray takes a typed array, and a length of at least 1',
      );
    }
    const count = Math.ceil(array.length / length);
    return Array.from({ length: count }, (_, i) => array.subarray(i * length, (i + 1) * length));
  },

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
