// Takes acorn's place in the browser build, and gives the same trees at a tenth of the weight. It
// can be so small because it checks only the grammar: the browser's own parser checks the rest.

import { canCreateFunctions, createFunction } from '../../../core/evaluate.js';
import { Statements } from './statements.js';

/**
 * @param {string} source a script
 * @throws a SyntaxError with a `pos`
 */
export function parse(source) {
  const parser = new Statements(source);
  const body = parser.statements('');
  try {
    // This compiles the text, and runs none of it.
    if (canCreateFunctions()) createFunction(source);
  } catch (error) {
    throw error instanceof SyntaxError ? parser.error(error.message, body[0].start + 1) : error;
  }
  return { type: 'Program', start: 0, end: source.length, body, sourceType: 'script' };
}
