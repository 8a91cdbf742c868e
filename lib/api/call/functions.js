// The functions that a kernel may call, from each of the ways in which they can be given.

import { describe, textOf } from '../../core/describe.js';
import { createError } from '../../core/errors.js';
import { parse, parseAll } from '../../frontend/index.js';
import { typesInOrder } from '../arguments/declared.js';
import { checkFunction } from '../settings.js';
import { functionsIn, isGlsl, translateGlsl } from './native-functions.js';
import { OutsideScope } from './scope.js';

/** @typedef {import('../../frontend/index.js').AddedFunction} AddedFunction */
/** @typedef {import('../../frontend/index.js').ParsedFunction} ParsedFunction */
/** @typedef {import('../settings.js').DeclaredTypes} DeclaredTypes */
/** @typedef {{ name?: string, returnType?: string, argumentTypes?: DeclaredTypes }} Details */
/** @typedef {Details & { source: string | Function, settings?: Details }} Described */

/**
 * @param {unknown} entry a function, its text, `{ source, settings }` or `{ name, source, ... }`
 * @returns {Details & { source: string | Function }}
 */
export function describeFunction(entry) {
  if (typeof entry === 'function' || typeof entry === 'string') return { source: entry };
  const { source, settings, name, argumentTypes, returnType } = /** @type {Described} */ (
    entry ?? {}
  );
  if (source === undefined) {
    const message = `An added function must be a function or its text, not ${describe(entry)}`;
    throw createError('ERR_SETTING', message);
  }
  return { name, argumentTypes, returnType, ...describeFunction(source), ...settings };
}

/**
 * @param {Details & { source: string | Function }} described
 * @param {ParsedFunction} [parsed]
 * @returns {AddedFunction}
 */
function toAdded({ source, name, argumentTypes, returnType }, parsed = parse(textOf(source))) {
  const called = name || parsed.name || (typeof source === 'function' ? source.name : '');
  if (!called || typeof called !== 'string') {
    throw createError(
      'ERR_SETTING',
      "An added function needs a name: name it, or use addFunction(source, { name: '...' })",
    );
  }
  return {
    name: called,
    parsed,
    returnType: returnType ?? undefined,
    argumentTypes: typesInOrder(argumentTypes, parsed),
  };
}

/**
 * @param {ParsedFunction} main
 * @param {import('../settings.js').Settings} settings
 */
export function collectFunctions(main, settings) {
  const given = settings.functions.map(describeFunction);
  const functions = given.map((described) => toAdded(described));
  const mapped = (settings.subKernels ?? []).map(({ name, source }) => toAdded({ name, source }));
  useKeptNames(main, [...functions, ...mapped], [...given, ...(settings.subKernels ?? [])]);
  /**
   * Whether a name occurs in any source. What is never mentioned cannot matter.
   * @param {string} name
   */
  const mentions = (name) =>
    hasWord(main.source, name) ||
    [...functions, ...mapped].some(({ parsed }) => hasWord(parsed.source, name));

  const natives = settings.nativeFunctions.map(describeFunction);
  const injected = settings.injectedNative ?? '';
  if (injected && !isGlsl(injected)) {
    functions.push(...parseAll(injected).map((parsed) => toAdded(parsed, parsed)));
  }
  const scope = new OutsideScope(settings.scope, mentions);
  scope.addHelpers(functions);
  for (const native of natives) if (!isGlsl(native.source)) functions.push(toAdded(native));
  functions.push(...fromGlsl([{ source: injected }, ...natives], mentions));
  return { functions, mapped, mentions, scope };
}

/**
 * Translates those that are mentioned. Each may call into any other's source, as in one shader.
 * @param {(Details & { source: string | Function })[]} natives
 * @param {(name: string) => boolean} mentions
 */
function fromGlsl(natives, mentions) {
  const pieces = natives
    .filter(({ source }) => isGlsl(source))
    .map(({ name, source }) => ({
      name,
      text: String(source),
      defined: functionsIn(String(source)),
    }));
  return pieces.flatMap((piece) => {
    const { name, defined } = piece;
    const isRenamed = name && !defined.includes(name);
    const wanted = (isRenamed ? [name] : [...new Set(defined)]).filter(mentions);
    const needed = new Set([piece]);
    for (const { text } of wanted.length > 0 ? needed : []) {
      for (const other of pieces) {
        const isCalled = other.defined.some(
          (each) => !defined.includes(each) && hasWord(text, each),
        );
        if (!other.name || isCalled) needed.add(other);
      }
    }
    const unit = pieces.flatMap((each) => (needed.has(each) ? [each.text] : [])).join('\n');
    return wanted.map((each) =>
      toAdded({
        name: each,
        source: translateGlsl(unit, isRenamed ? (defined.at(-1) ?? each) : each),
      }),
    );
  });
}

/**
 * esbuild may make `const f = function f2() {}` of a function, and keep only its `name`. It then
 * goes by that, unless something calls it by the name in its text.
 * @param {ParsedFunction} main
 * @param {AddedFunction[]} all
 * @param {{ source: string | Function }[]} given for each of them
 */
function useKeptNames(main, all, given) {
  all.forEach((added, i) => {
    const { source } = given[i];
    const kept = typeof source === 'function' && source.name;
    if (!kept || kept === added.name || added.name !== added.parsed.name) return;
    const callers = [main, ...all.filter((other) => other !== added).map(({ parsed }) => parsed)];
    const isCalled = callers.some((caller) => hasWord(caller.source, added.name));
    if (!isCalled && all.every(({ name }) => name !== kept)) added.name = kept;
  });
}

/**
 * @param {string} text
 * @param {string} word
 */
function hasWord(text, word) {
  // A bundler spells such a name with escapes.
  if (word === '' || (/[^\w$]/.test(word) && text.includes('\\'))) return true;
  for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) {
    if (!/[\w$]/.test(text.charAt(at - 1) + text.charAt(at + word.length))) return true;
  }
  return false;
}

/**
 * A kernel map's functions. Each is called by its own name, or by its key if it has none.
 * @param {unknown} map an object or an array of functions
 * @returns {import('../settings.js').SubKernel[]}
 */
export function subKernelsOf(map) {
  if (typeof map !== 'object' || map === null) {
    const message = `A kernel map must be an object or an array of functions, not ${describe(map)}`;
    throw createError('ERR_SETTING', message);
  }
  return Object.entries(map).map(([key, entry], index) => {
    const { source, name } = describeFunction(checkFunction(entry));
    if (Array.isArray(map))
      return { name: toAdded({ source, name }).name, source, property: index };
    return { name: name || parse(source).name || key, source, property: key };
  });
}
