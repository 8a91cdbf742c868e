// The copy of a function differs from the function in two ways. It holds the values of outside
// variables, and would not see one change. And where it cannot be told whether the function is strict
// code, the copy is. Both matter only if the call can reach certain things, which are looked for here.

import { platform } from '../../core/platform.js';
import { FIXED_GLOBALS, inspect, namesOf, parseAsWritten } from '../../frontend/loops/index.js';

/** Past so many objects and functions, anything may be in reach. */
const MOST_VISITS = 1000;

const STANDARD_PROTOTYPES = new Set([
  Object.prototype,
  Array.prototype,
  Function.prototype,
  Map.prototype,
  Set.prototype,
]);

/** @type {WeakMap<Function, { assigned: string[], uses: unknown[] }>} */
const surveyed = new WeakMap();

/**
 * The outside variables that a function assigns, and the functions and objects that it first saw.
 * @param {Function} fn
 * @param {import('./outside.js').Outside} outside
 */
function surveyOf(fn, outside) {
  let survey = surveyed.get(fn);
  if (survey) return survey;
  const source = inspect.sourceOf(fn);
  if (inspect.isNative(source)) {
    // A bound function or a proxy has no name in its text, and may stand for any code.
    survey = { assigned: /^function \(/.test(source) ? ['*'] : [], uses: [] };
  } else {
    try {
      const parsed = parseAsWritten(/^class\b/.test(source) ? `() => ${source}` : source);
      const bindings = [...namesOf(parsed).outside.values()].filter(
        ({ name }) => !FIXED_GLOBALS.has(name),
      );
      survey = {
        assigned: bindings.flatMap(({ name, writes }) => (writes.length > 0 ? name : [])),
        uses: bindings
          .map(({ name }) => outside.lookUp(fn, name))
          .filter((value) => inspect.isObject(value) && !ArrayBuffer.isView(value)),
      };
    } catch {
      survey = { assigned: source.match(/[\w$]+/g) ?? [], uses: [] };
    }
  }
  surveyed.set(fn, survey);
  return survey;
}

/**
 * Visits the objects and functions in reach. An array's first element stands for its others.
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
    if (typeof value !== 'function') {
      for (const key of Array.isArray(value) ? [0] : Reflect.ownKeys(Object(value))) {
        const member = Object.getOwnPropertyDescriptor(value, key);
        found.push(member?.value, member?.get, member?.set);
      }
      found.push(Object.getPrototypeOf(value));
    }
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
  const isWhole = walk(roots, (value) => {
    if (typeof value !== 'function') return;
    const { assigned, uses } = surveyOf(value, outside);
    for (const name of assigned) names.add(name);
    return [...uses];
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
