import { evaluate, typeOf } from './expressions.js';
import { BOOL, GlslError, partsAs } from './types.js';
import { braced } from './writer.js';

/** @typedef {import('./types.js').Tree} Tree */
/** @typedef {import('./unit.js').Unit} Unit */

/** @type {(u: Unit, node: Tree) => string} */
const block = (u, node) => braced(u.apart(() => write(u, node))[0]);

/** @type {(u: Unit, node: Tree) => string} */
const condition = (u, node) => (node ? partsAs(evaluate(u, node), BOOL)[0] : 'true');

/** @type {(u: Unit, list: Tree) => void} */
function declare(u, { specified_type: { specifier, qualifiers }, declarations }) {
  const words = (qualifiers ?? []).map((/** @type {Tree} */ { token }) => token);
  const external = words.find((/** @type {string} */ word) => !/^(const|\w+p)$/.test(word));
  if (external)
    throw new GlslError(`A native function cannot have ${external} variables: pass arguments`);
  if (specifier.specifier.type === 'struct') typeOf(u, specifier);
  for (const { identifier, quantifier, initializer } of declarations) {
    const value = initializer && evaluate(u, initializer);
    const type = typeOf(u, specifier, quantifier, value?.type.length);
    const parts = value && partsAs(value, type);
    u.define(
      identifier.identifier,
      parts && words.includes('const') ? u.settle({ type, parts }) : u.variable(type, parts),
    );
  }
}

/**
 * A test or an update that needs statements moves into the body, where `continue` still reaches it.
 * @param {Unit} u
 * @param {Tree} test
 * @param {Tree} update
 * @param {Tree} body
 */
function loop(u, test, update, body, testsFirst = true) {
  const [testLines, holds] = u.apart(() => condition(u, test));
  const [updateLines] = u.apart(() => update && evaluate(u, update, false));
  if (testsFirst && testLines.length === 0 && updateLines.every((line) => /^v\d+ = /.test(line))) {
    const updates = updateLines.map((line) => line.slice(0, -1)).join(', ');
    u.lines.push(`for (; ${holds}; ${updates}) ${block(u, body)}`);
    return;
  }
  const again = u.newName('v');
  const leave = [...testLines, `if (!${holds}) break;`];
  const lines = [
    `if (${again}) ${braced(testsFirst ? updateLines : leave)}`,
    ...(testsFirst ? leave : []),
    block(u, body),
  ];
  u.lines.push(`for (let ${again} = false; ; ${again} = true) ${braced(lines)}`);
}

/** @type {Record<string, (u: Unit, node: Tree) => unknown>} */
const STATEMENTS = {
  declaration_statement: (u, { declaration }) => write(u, declaration),
  declarator_list: declare,
  function_prototype() {},
  precision() {},
  literal() {},
  expression_statement: (u, { expression }) => expression && evaluate(u, expression, false),
  break_statement: (u) => u.lines.push('break;'),
  continue_statement: (u) => u.lines.push('continue;'),
  return_statement: (u, { expression }) =>
    u.writeReturn(expression ? evaluate(u, expression) : undefined),
  while_statement: (u, node) => loop(u, node.condition, null, node.body),
  do_statement: (u, node) => loop(u, node.expression, null, node.body, false),
  compound_statement(u, { statements }) {
    const [lines] = u.apart(() => statements.forEach((/** @type {Tree} */ node) => write(u, node)));
    u.lines.push(braced(lines));
  },
  if_statement(u, node) {
    const holds = condition(u, node.condition);
    const otherwise = node.else ? ` else ${block(u, node.else.at(-1))}` : '';
    u.lines.push(`if (${holds}) ${block(u, node.body)}${otherwise}`);
  },
  for_statement(u, { init, condition: test, operation, body }) {
    const [lines] = u.apart(() => {
      if (init) write(u, init);
      loop(u, test, operation, body);
    });
    u.lines.push(braced(lines));
  },
  switch_statement(u, { expression, cases }) {
    const [tested] = evaluate(u, expression).parts;
    const [lines] = u.apart(() => {
      for (const { test, statements } of cases) {
        u.lines.push(test ? `case ${evaluate(u, test).parts[0]}:` : 'default:');
        for (const statement of statements) write(u, statement);
      }
    });
    u.lines.push(`switch (${tested}) ${braced(lines)}`);
  },
};

/** @type {(u: Unit, node: Tree) => void} */
export function write(u, node) {
  if (Object.hasOwn(STATEMENTS, node.type)) STATEMENTS[node.type](u, node);
  else evaluate(u, node, false);
}
