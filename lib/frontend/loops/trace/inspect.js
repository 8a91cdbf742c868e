// Looks at the caller's values without running any of the caller's code: no getter, and no trap.

import { ARRAY_TYPES } from '../../../core/elements.js';
import { platform } from '../../../core/platform.js';

/** @typedef {import('../../types.js').ElementType} ElementType */

/** Stands for a member that only running some code could give. */
export const COMPUTED = Symbol('computed');

const { getOwnPropertyDescriptor, getPrototypeOf } = Object;
export const TYPED_PROTOTYPE = getPrototypeOf(Int8Array.prototype);
/** @type {(key: PropertyKey) => Function} */
const typedGetter = (key) => Object(getOwnPropertyDescriptor(TYPED_PROTOTYPE, key)).get;
const [typedLength, typedName] = ['length', Symbol.toStringTag].map(typedGetter);
const [buffer, byteOffset, byteLength] = ['buffer', 'byteOffset', 'byteLength'].map(typedGetter);
const getterOf = Object(Object.prototype).__lookupGetter__;
const USUAL_FROM = [Array.from, Int8Array.from];
const sourceText = Function.prototype.toString;

const TYPED = Object.entries(ARRAY_TYPES).filter(([element]) => element !== 'float16');
const ELEMENTS = new Map(TYPED.map(([element, Type]) => [Type.name, element]));
const PLAIN_PROTOTYPES = new Set(TYPED.map(([, Type]) => Object(Type).prototype));

/** @param {unknown} value */
export const isObject = (value) =>
  typeof value === 'function' || (typeof value === 'object' && value !== null);

/** The language's own objects that compiled code reaches into, which are surely no proxies. */
const TRUSTED = new Set([globalThis, Math, Object.prototype, Array.prototype, TYPED_PROTOTYPE]);

/**
 * Where the platform cannot tell, as in a browser, any object but a typed array may be one.
 * @param {unknown} value an object
 */
export function mayBeProxy(value) {
  if (ArrayBuffer.isView(value) || TRUSTED.has(value) || PLAIN_PROTOTYPES.has(value)) return false;
  return platform.isProxy?.(value) ?? true;
}

/**
 * @param {unknown} owner
 * @param {PropertyKey} key
 * @returns {unknown}
 */
export function memberOf(owner, key) {
  for (let holder = owner; isObject(holder); holder = getPrototypeOf(holder)) {
    if (mayBeProxy(holder)) return COMPUTED;
    const found = getOwnPropertyDescriptor(holder, key);
    if (!found) continue;
    // An inherited number could be changed through another object.
    const isSteady = holder === owner || typeof found.value === 'function';
    return 'value' in found && isSteady ? found.value : COMPUTED;
  }
  return undefined;
}

/**
 * An element of an array that is no proxy, unless it has a getter.
 * @param {any} owner
 * @param {PropertyKey} key
 */
export const plainValueOf = (owner, key) => (getterOf.call(owner, key) ? COMPUTED : owner[key]);

/**
 * An own member of an object that is no proxy. It is quicker than `memberOf`.
 * @param {any} owner
 * @param {PropertyKey} key
 */
export const elementOf = (owner, key) =>
  Object.hasOwn(owner, key) ? plainValueOf(owner, key) : COMPUTED;

/**
 * Where a typed array's elements are. Two SharedArrayBuffer objects may be the same memory, so all of
 * them count as one.
 * @param {unknown} array
 */
export function bytesOf(array) {
  const [memory, start] = [buffer.call(array), byteOffset.call(array)];
  return {
    memory: memory instanceof ArrayBuffer ? memory : 'shared',
    start,
    end: start + byteLength.call(array),
  };
}

/**
 * Whether it is `{ length }`.
 * @param {unknown} value
 */
export function isOnlyLength(value) {
  const length = memberOf(value, 'length');
  const isPlain = typeof length === 'number' && getPrototypeOf(value) === Object.prototype;
  return (
    isPlain && length === (length & (2 ** 30 - 1)) && Reflect.ownKeys(Object(value)).length === 1
  );
}

/** @param {any} Type one of the language's own classes of array */
export const hasUsualFrom = (Type) => USUAL_FROM.includes(Type.from);

/**
 * The element type of a typed array whose `length` is the language's own.
 * @param {unknown} value
 * @returns {ElementType | undefined}
 */
export function typedElement(value) {
  if (!ArrayBuffer.isView(value)) return undefined;
  for (let holder = value; holder !== TYPED_PROTOTYPE; holder = getPrototypeOf(holder)) {
    if (!holder || mayBeProxy(holder) || Object.hasOwn(holder, 'length')) return undefined;
  }
  return /** @type {ElementType | undefined} */ (ELEMENTS.get(typedName.call(value)));
}

/** @type {(value: unknown) => value is unknown[]} */
export const isPlainList = (value) => isObject(value) && !mayBeProxy(value) && Array.isArray(value);

/**
 * @param {unknown} value
 * @returns {number | undefined} none unless it is an array
 */
export function lengthOf(value) {
  if (ArrayBuffer.isView(value)) return typedName.call(value) && typedLength.call(value);
  return isPlainList(value) ? value.length : undefined;
}

/** @type {WeakMap<Function, Function>} */
const originals = new WeakMap();

/** @type {(compiled: Function, fn: Function) => void} */
export const standsFor = (compiled, fn) => void originals.set(compiled, fn);

/**
 * The function that a compiled one stands for. Any other value is itself.
 * @template T
 * @param {T} value
 * @returns {T}
 */
export const originalOf = (value) =>
  typeof value === 'function' ? /** @type {T} */ (originals.get(value) ?? value) : value;

/** @type {WeakMap<Function, string>} */
const sources = new WeakMap();

/** @param {Function} fn */
export function sourceOf(fn) {
  let source = sources.get(fn);
  if (source === undefined) sources.set(fn, (source = sourceText.call(fn)));
  return source;
}

/** @param {string} source */
export const isNative = (source) => /\{\s*\[native code\]\s*\}\s*$/.test(source);
