// gpu.js's native functions are GLSL on a GPU and JavaScript on the CPU. Only JavaScript runs here.

import { createError } from '../../core/errors.js';
import { parse, parseAll } from '../../frontend/index.js';

const TYPE = '(?:void|bool|u?int|float|[biu]?vec[234]|mat[234])';
const GLSL_HEADER = new RegExp(
  `^[ \\t]*(?:(?:high|medium|low)p )?${TYPE}\\s+(\\w+)\\s*\\(([^()]*)\\)`,
  'm',
);

/**
 * @param {string | Function} source
 * @param {boolean} needed whether the kernel names it
 * @returns {import('../../frontend/index.js').ParsedFunction | null} null for GLSL that is not needed
 */
export function parseNative(source, needed) {
  const text = String(source);
  if (!GLSL_HEADER.test(text)) return parse(text);
  if (needed) throw glslError(text);
  return null;
}

/** @param {string} source any number of functions */
export function parseInjected(source) {
  if (GLSL_HEADER.test(source)) throw glslError(source);
  return parseAll(source);
}

/** @param {string} source */
function glslError(source) {
  const [header, name, parameters] = /** @type {RegExpExecArray} */ (GLSL_HEADER.exec(source));
  const names = parameters.split(',').map((parameter) => parameter.trim().split(/\s+/).at(-1));
  const rest = source.slice(source.indexOf(header) + header.length);
  const body = rest.replace(new RegExp(`\\b${TYPE} (?=\\w+ ?[=;,])`, 'g'), 'let ').trim();
  return createError(
    'ERR_KERNEL_UNSUPPORTED',
    `The native function "${name}" is GLSL, which cannot run on every backend. Write it in ` +
      `JavaScript, along these lines:\n\n  gpu.addFunction(function ${name}(${names.join(', ')}) ` +
      `${body.length < 400 ? body : '{ ... }'});`,
  );
}
