// Turns the examples on a page into one program.
//
// Every block fenced as `js` runs. Each is nested in the scope of the one before, so it can use or
// redeclare earlier names. A statement followed by `// → text` must print as that text, and one
// followed by `// → throws CODE` must throw that code.
import { parse } from 'acorn';

const PRELUDE = `
import assert from 'node:assert';
import { createRequire } from 'node:module';
import { inspect } from 'node:util';
import { GPU, input } from 'breakeven';

const require = createRequire(import.meta.url);
const gpu = new GPU();

function checkValue(value, expected) {
  if (value === expected) return; // console.log prints a string without its quotes
  const squeeze = (text) => text.replace(/\\s+/g, '');
  const printed = inspect(value, { depth: 4, breakLength: Infinity });
  assert.ok(squeeze(printed) === squeeze(expected), \`\${printed} is not \${expected}\`);
}
const checkThrows = (action, code) => assert.rejects(action, { code });
`;

export const examplesOf = (markdown) =>
  [...markdown.matchAll(/^ *```(?:js|javascript)\b.*\n([^]*?)^ *```$/gm)].map(([, source]) => source);

/** @returns {string | null} null for a page with nothing to run */
export function programOf(markdown) {
  const blocks = examplesOf(markdown);
  if (blocks.length === 0) return null;
  const nested = blocks.map((source) => `{\n${rewrite(source)}`).join('');
  return PRELUDE + nested + '}'.repeat(blocks.length);
}

function rewrite(source) {
  const { body } = parse(source, { ecmaVersion: 'latest', sourceType: 'module' });
  let text = source;
  let checks = 0;
  for (const statement of body.toReversed()) {
    const expected = /^ *\n?\/\/ → (.*)/.exec(source.slice(statement.end))?.[1];
    let replacement;
    if (statement.type === 'ImportDeclaration') replacement = rewriteImport(statement);
    else if (statement.declaration) {
      replacement = source.slice(statement.declaration.start, statement.end);
    } else if (expected && statement.type === 'ExpressionStatement') {
      const { start, end } = statement.expression;
      replacement = rewriteCheck(source.slice(start, end), expected);
      checks++;
    } else continue;
    text = text.slice(0, statement.start) + replacement + text.slice(statement.end);
  }
  if (checks !== source.split('// →').length - 1) {
    throw new Error(`"// →" must follow an expression at the top of its block:\n${source}`);
  }
  return text;
}

function rewriteImport({ specifiers, source }) {
  const module = `await import(${source.raw})`;
  const declarations = specifiers.map(({ type, imported, local }) => {
    const member = type === 'ImportNamespaceSpecifier' ? '' : `.${imported?.name ?? 'default'}`;
    return `const ${local.name} = (${module})${member};`;
  });
  return `${module}; ${declarations.join(' ')}`;
}

function rewriteCheck(expression, expected) {
  const code = /^throws (\w+)/.exec(expected)?.[1];
  if (code) return `await checkThrows(async () => (${expression}), '${code}');`;
  return `checkValue((${expression}), ${JSON.stringify(expected)});`;
}
