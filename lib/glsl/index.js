// Translates gpu.js's native functions from GLSL to the kernel language, so that they run on every
// backend. Vectors, matrices, arrays and structs are taken apart into scalars. It shares nothing with
// the rest of lib, and makes itself known through a global symbol, so a page can load it as a script.

import { parse } from '@shaderfrog/glsl-parser/parser/parser.js';
import preprocess from '@shaderfrog/glsl-parser/preprocessor/index.js';

import { GlslError } from './types.js';
import { Unit } from './unit.js';

/** @param {string} source */
function parseProgram(source) {
  let text = source;
  try {
    if (text.includes('#')) text = preprocess(`${text}\n`, { defines: { GL_ES: '1' } });
    return parse(text, { quiet: true }).program;
  } catch (error) {
    const { location, message } = /** @type {import('./types.js').Tree} */ (error);
    // The parser stops at the start of the statement, and would list every token that it knows.
    const [rest] = text.slice(location?.start.offset).split('\n', 1);
    throw new GlslError(
      location ? `It cannot be parsed from here on: ${rest || 'its end'}` : message,
      true,
    );
  }
}

/**
 * @param {string} source any number of functions, with their globals
 * @param {string} name the one that is wanted
 * @returns {string} a function in the kernel language
 */
const translate = (source, name) => new Unit(parseProgram(source)).print(name);

Object.assign(globalThis, { [Symbol.for('breakeven.glsl')]: translate });
