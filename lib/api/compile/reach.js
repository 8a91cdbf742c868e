// The copy of a function differs from the function in two ways. It holds the values of outside
// variables, and would not see one change. And where it cannot be told whether the function is strict
// code, the copy is. Both matter only if the call can reach certain things, which are looked for here.

import { platform } from '../../core/platform.js';
import { FIXED_GLOBALS, inspect, namesOf, parseAsWritten } from '../../frontend/loops/index.js';
import { GLOBAL } from './outside.js';

/** Past so many objects and functions, anything may be in reach. */
const MOST_VISITS = 1000;
/** A list up to this length may hold anything, whatever its first element is. */
const SHORT_LIST = 32;
/** The host's own enumerable globals, which call nothing of the caller's before they return. */
const HOST_GLOBALS =
  /^((set|clear)(Timeout|Interval|Immediate)|queueMicrotask|structuredClone|atob|btoa|fetch)$/;

const STANDARD_PROTOTYPES = new Set([
  Object.prototype,
  Array.prototype,
  Function.prototype,
  Map.prototype,
  Set.prototype,
]);

/** @type {WeakMap<Function, { assigned: string[], names: string[], uses?: unknown[] }>} */
const surveyed = new WeakMap();

/**
 * The outside names that a function has, and those of them that it assigns.
 * @param {Function} fn
 */
function surveyOf(fn) {
  let survey = surveyed.get(fn);
  if (survey) return survey;
  const source = inspect.sourceOf(fn);
  if (inspect.isNative(source)) {
    // A bound function or a proxy has no name in its text, and may stand for any code.
    survey = { assigned: /^function \(/.test(source) ? ['*'] : [], names: [] };
  } else {
    try {
      const parsed = parseAsWritten(/^class\b/.test(source) ? `() => ${source}` : source);
      const bindings = [...namesOf(parsed).outside.values()].filter(
        ({ name }) => !FIXED_GLOBALS.has(name),
      );
      survey = {
        assigned: bindings.flatMap(({ name, writes }) => (writes.length > 0 ? name : [])),
        names: bindings.map(({ name }) => name),
      };
    } catch {
      survey = { assigned: source.match(/[\w$]+/g) ?? [], names: [] };
    }
  }
  surveyed.set(fn, survey);
  return survey;
}

/** What the program has put on the global object, by name. */
const ownGlobal = (/** @type {string} */ name) => {
  const member = Object.getOwnPropertyDescriptor(globalThis, name);
  return member?.enumerable && !HOST_GLOBALS.test(name) ? member.value : undefined;
};

/**
 * The objects and functions that some outside names stand for.
 * @param {Function} fn
 * @param {string[]} names
 * @param {import('./outside.js').Outside} outside
 */
export function objectsNamed(fn, names, outside) {
  return names
    .flatMap((name) => {
      const value = outside.lookUp(fn, name);
      if (value !== GLOBAL) return [value];
      const isGlobalObject = inspect.memberOf(globalThis, name) === globalThis;
      return (isGlobalObject ? Object.keys(globalThis) : [name]).map(ownGlobal);
    })
    .filter(
      (value) => inspect.isObject(value) && value !== globalThis && !ArrayBuffer.isView(value),
    );
}

/**
 * Whether an element of a long list looks like data: a number, a row of numbers or a record of them.
 * @param {unknown} value
 * @returns {'plain' | 'record' | undefined}
 */
function dataKind(value) {
  if (!inspect.isObject(value) || ArrayBuffer.isView(value)) return 'plain';
  if (typeof value === 'function' || inspect.mayBeProxy(value)) return undefined;
  if (Array.isArray(value))
    return inspect.isObject(inspect.memberOf(value, 0)) ? 'record' : 'plain';
  const hasCode = Object.keys(Object(value)).some(
    (key) => typeof inspect.memberOf(value, key) === 'function',
  );
  return hasCode ? undefined : 'record';
}

/**
 * The elements of a list that may lead to code. In a long list of data, the first of each class stands
 * for the rest.
 * @param {number} length
 * @param {(position: number) => unknown} at is asked in order
 */
function samplesOf(length, at) {
  const first = at(0);
  const kind = length > SHORT_LIST ? dataKind(first) : undefined;
  const samples = new Map();
  for (let i = 0; i < (kind === 'plain' ? 1 : length) && samples.size <= MOST_VISITS; i++) {
    const value = i === 0 ? first : at(i);
    if (!inspect.isObject(value)) continue;
    const isRecord = kind && typeof value === 'object' && !inspect.mayBeProxy(value);
    const key = isRecord ? Object.getPrototypeOf(value) : value;
    if (!samples.has(key)) samples.set(key, value);
  }
  return [...samples.values()];
}

/** @param {any} value an object that is no proxy */
function contentsOf(value) {
  if (Array.isArray(value)) return samplesOf(value.length, (i) => inspect.elementOf(value, i));
  const members = Reflect.ownKeys(value).flatMap((key) => {
    const member = Object.getOwnPropertyDescriptor(value, key);
    return [member?.value, member?.get, member?.set];
  });
  const Type = [Map, Set].find(({ prototype }) => Object.getPrototypeOf(value) === prototype);
  if (!Type) return members;
  const values = Type.prototype.values.call(value);
  return [...members, ...samplesOf(value.size, () => values.next().value)];
}

/**
 * Visits the objects and functions in reach.
 * @param {unknown[]} roots
 * @param {(value: any) => unknown[] | void} visit may give more to visit
 * @returns {boolean} whether nothing was hidden from it
 */
function walk(roots, visit) {
  const reached = new Set(roots.map(inspect.originalOf));
  let isWhole = true;
  for (const value of reached) {
    if (
      !inspect.isObject(value) ||
      ArrayBuffer.isView(value) ||
      STANDARD_PROTOTYPES.has(Object(value))
    )
      continue;
    if (reached.size > MOST_VISITS) return false;
    if (inspect.mayBeProxy(value)) {
      isWhole &&= !platform.isProxy;
      continue;
    }
    const found = visit(value) ?? [];
    if (typeof value !== 'function') found.push(...contentsOf(value), Object.getPrototypeOf(value));
    for (const other of found) if (inspect.isObject(other)) reached.add(inspect.originalOf(other));
  }
  return isWhole;
}

/**
 * @param {unknown[]} roots
 * @param {import('./outside.js').Outside} outside
 * @returns {(name: string) => boolean} whether code in reach may assign an outside variable so named
 */
export function findAssigned(roots, outside) {
  const names = new Set();
  const direct = new Set(roots.map(inspect.originalOf));
  const isWhole = walk(roots, (value) => {
    if (typeof value !== 'function') return;
    const survey = surveyOf(value);
    for (const name of survey.assigned) names.add(name);
    // Reading a closure is slow, so each of an object's many methods is read only once.
    if (!direct.has(value))
      return [...(survey.uses ??= objectsNamed(value, survey.names, outside))];
    const uses = objectsNamed(value, survey.names, outside);
    for (const used of uses) direct.add(inspect.originalOf(used));
    return uses;
  });
  return (name) => !isWhole || names.has('*') || names.has(name);
}

/**
 * Whether an assignment could fail, which only strict code would throw for.
 * @param {unknown[]} roots
 * @param {Set<string | undefined>} keys of the members that are assigned; undefined for computed ones
 */
export function reachesReadOnly(roots, keys) {
  const named = [...keys].filter((key) => key !== undefined);
  let isFound = false;
  /** @param {unknown} value */
  const isLocked = (value) =>
    inspect.isObject(value) && !inspect.mayBeProxy(value) && !Object.isExtensible(value);
  walk(roots, (value) => {
    for (const key of named) {
      const member = Object.getOwnPropertyDescriptor(value, key);
      isFound ||=
        member !== undefined && !member.writable && !member.set && typeof value !== 'function';
    }
    if (!Array.isArray(value)) return;
    isFound ||= keys.has(undefined) && isLocked(value);
    if (inspect.isObject(inspect.memberOf(value, 0))) {
      for (let i = 0; i < value.length; i++) isFound ||= isLocked(inspect.elementOf(value, i));
    }
  });
  return isFound;
}
