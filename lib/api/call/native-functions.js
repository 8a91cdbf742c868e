// gpu.js's native functions are GLSL on a GPU and JavaScript on the CPU. Either runs anywhere here.

import { BoundedCache } from '../../core/cache.js';
import { createError } from '../../core/errors.js';
import { platform } from '../../core/platform.js';

const COMMENTS = /\/\/.*|\/\*[^]*?(\*\/|$)/g;
const TYPE = '(?:void|bool|u?int|float|[biu]?vec[234]|mat[234](?:x[234])?)';
const GLSL_START = new RegExp(
  `^\\s*(#|(const\\s+)?((high|medium|low)p|precision|struct|${TYPE})[\\s[]|(?!function|async)\\w+\\s+\\w+\\s*\\()`,
);
const DEFINITION = /\b(?!(?:if|for|while|switch)\b)(\w+)\s*\([^()]*\)\s*\{/g;

/** @type {BoundedCache<string>} */
const translations = new BoundedCache(1 << 22, (text) => text.length);

/** @param {unknown} source */
export const isGlsl = (source) =>
  typeof source === 'string' && GLSL_START.test(source.replace(COMMENTS, ' '));

/** @param {string} source */
export const functionsIn = (source) =>
  [...source.replace(COMMENTS, ' ').matchAll(DEFINITION)].map(([, name]) => name);

/**
 * One of the source's functions, in the kernel language.
 * @param {string} source
 * @param {string} name
 */
export function translateGlsl(source, name) {
  platform.loadGlsl?.();
  const translate = Reflect.get(globalThis, Symbol.for('breakeven.glsl'));
  if (!translate) {
    throw createError(
      'ERR_KERNEL_UNSUPPORTED',
      `The native function "${name}" is GLSL, whose translator a browser loads apart. Add ` +
        "import 'breakeven/glsl', or a script tag for dist/browser/glsl.min.js.",
    );
  }
  try {
    return translations.get(`${name} ${source}`, () => translate(source, name));
  } catch (cause) {
    const { message, isSyntax } = /** @type {Error & { isSyntax?: boolean }} */ (cause);
    const code = isSyntax ? 'ERR_KERNEL_SYNTAX' : 'ERR_KERNEL_UNSUPPORTED';
    throw createError(code, `In the GLSL of "${name}": ${message}`, { cause });
  }
}
