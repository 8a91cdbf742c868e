// The reference against what the package exports and declares.
import fs from 'node:fs';

import { tokenizer } from 'acorn';
import t from 'tap';
import ts from 'typescript';

import { SETTING_NAMES } from '../../lib/api/settings.js';
import { ERROR_CLASSES } from '../../lib/core/errors.js';
import * as library from '../../lib/index.js';
import * as onnx from '../../lib/onnx/index.js';
import * as ops from '../../lib/ops/index.js';
import * as spiking from '../../lib/spiking/index.js';
import { inRoot, listFiles } from '../../scripts/lib/project.js';
import { examplesOf } from './program.js';

/** What users are handed, besides instances of the classes. */
const INTERFACES = new Set([
  'CompiledMembers',
  'Handle',
  'IKernelFunctionThis',
  'IKernelRunShortcutBase',
  'IPipelineRunShortcut',
  'LayerProfile',
  'Profile',
  'Recorder',
]);

const read = (file) => fs.readFileSync(inRoot(file), 'utf8');
const page = read('docs/reference/api.md');
const examples = listFiles('docs/reference', /\.md$/).map(read).flatMap(examplesOf);

function declaredMembers(file) {
  return ts
    .createSourceFile(file, read(file), ts.ScriptTarget.Latest)
    .statements.filter((node) => ts.isClassDeclaration(node) || INTERFACES.has(node.name?.text))
    .flatMap(({ members }) => members.flatMap(({ name }) => name?.text ?? []));
}

t.test('every public name is used in an example', async (t) => {
  const used = examples.flatMap((source) =>
    [...tokenizer(source, { ecmaVersion: 'latest' })]
      .filter(({ type }) => type.label === 'name' || type.keyword)
      .map(({ value }) => value),
  );
  const members = listFiles('types', /\.d\.cts$/).flatMap(declaredMembers);
  t.ok(['setOutput', 'launchMap', 'probe', 'getData'].every((name) => members.includes(name)));

  const exported = [library, library.utils, ops, spiking, onnx].flatMap(Object.keys);
  const names = new Set([...exported, ...SETTING_NAMES, ...members]);
  // A setting and its setter are one name.
  const plain = (name) => name.replace(/^set([A-Z])/, (_, first) => first.toLowerCase());
  const shown = new Set(used.map(plain));
  const isShown = (name) => shown.has(plain(name));
  t.strictSame(
    [...names].filter((name) => !isShown(name)),
    [],
  );
});

t.test('the table of errors has each code with its class', async (t) => {
  const rows = [...page.matchAll(/^\| `(ERR_\w+)` \| (\w+) \|/gm)].map((row) => row.slice(1));
  const thrown = Object.entries(ERROR_CLASSES).map(([code, { name }]) => [code, name]);
  t.strictSame(Object.fromEntries(rows), Object.fromEntries(thrown));
});
