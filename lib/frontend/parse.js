import { BoundedCache } from '../core/cache.js';
import { createError } from '../core/errors.js';
import { checkLimit, limitError } from './limits.js';
import { excerpt } from './messages.js';
import { parse as parseProgram } from './parser.js';
import { restore } from './transpiled/index.js';

/** @typedef {import('./types.js').ParsedFunction} ParsedFunction */

/** What makes each way of writing a function into a program: itself, or a method's shorthand. */
const WRAPPINGS = [
  ['(', '\n)'],
  ['({', '\n})'],
];

/** @type {BoundedCache<ParsedFunction>} */
const cache = new BoundedCache(1 << 19, ({ source }) => source.length + 200);
let nextId = 0;

/**
 * Parses a function, an arrow or a method. Cached by the text.
 * @param {string | Function} source
 * @returns {ParsedFunction}
 */
export function parse(source) {
  const text = String(source);
  return cache.get(text, () => parseFunction(text.trimEnd().replace(/;$/, ''), restore));
}

/**
 * Like `parse`, but leaves in whatever build tools have added.
 * @param {string} source
 */
export function parseAsWritten(source) {
  const keep = () => ({ hidden: [], defaulted: new Set() });
  return cache.get(`\0${source}`, () => parseFunction(source, keep));
}

/**
 * Parses a text that holds any number of function declarations.
 * @param {string} source
 * @returns {ParsedFunction[]}
 */
export function parseAll(source) {
  const program = tryParse(source);
  if ('pos' in program) throw syntaxError(source, program, 0);
  return program.body
    .filter((statement) => statement.type !== 'EmptyStatement')
    .map((statement) => parse(source.slice(statement.start, statement.end)));
}

/** @typedef {SyntaxError & { pos: number }} ParseFailure */

/**
 * @param {string} text
 * @returns {import('acorn').Program | ParseFailure}
 */
function tryParse(text) {
  checkLimit('source', text.length);
  try {
    return parseProgram(text);
  } catch (error) {
    const failure = /** @type {ParseFailure} */ (error);
    if (/stack/i.test(failure.message) || !('pos' in failure)) throw limitError('expression');
    return failure;
  }
}

/**
 * @param {string} source
 * @param {ParseFailure} failure
 * @param {number} offset
 */
function syntaxError(source, failure, offset) {
  const reason = failure.message.replace(/ \(\d+:\d+\)$/, '');
  const hint = source.includes('[native code]')
    ? '\nA bound or built-in function has no source. Pass the one that was bound, or write one that calls it.'
    : '';
  return createError('ERR_KERNEL_SYNTAX', reason + excerpt(source, failure.pos - offset) + hint);
}

/**
 * @param {string} source
 * @param {typeof restore} tidy
 */
function parseFunction(source, tidy) {
  let furthest;
  for (const [before, after] of WRAPPINGS) {
    const program = tryParse(before + source + after);
    const offset = before.length;
    if ('pos' in program) {
      if (!furthest || program.pos - offset > furthest.failure.pos - furthest.offset) {
        furthest = { failure: program, offset };
      }
      continue;
    }
    const found = findFunction(program);
    if (found) {
      const { node, name } = found;
      const parameters = node.params.map((parameter) => {
        const { start, end } = parameter.type === 'AssignmentPattern' ? parameter.left : parameter;
        return source.slice(start - offset, end - offset);
      });
      const { hidden, defaulted } = tidy(node, source);
      const required =
        node.params.findLastIndex(
          ({ type }, i) => type !== 'AssignmentPattern' && !defaulted.has(parameters[i]),
        ) + 1;
      parameters.push(...hidden);
      return { source, name, parameters, required, node, offset, id: nextId++ };
    }
    furthest = undefined;
    break;
  }
  if (furthest) throw syntaxError(source, furthest.failure, furthest.offset);
  throw createError('ERR_KERNEL_SYNTAX', `The source must be one function${excerpt(source, 0)}`);
}

/** @param {import('acorn').Program} program */
function findFunction({ body }) {
  if (body.length !== 1 || body[0].type !== 'ExpressionStatement') return undefined;
  const { expression } = body[0];
  if (expression.type === 'FunctionExpression' || expression.type === 'ArrowFunctionExpression') {
    return { node: expression, name: expression.id?.name ?? '' };
  }
  if (expression.type !== 'ObjectExpression' || expression.properties.length !== 1)
    return undefined;
  const [method] = expression.properties;
  if (method.type !== 'Property' || method.value.type !== 'FunctionExpression') return undefined;
  return { node: method.value, name: method.key.type === 'Identifier' ? method.key.name : '' };
}
