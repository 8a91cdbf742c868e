// Reads what a caller passes as an argument or a constant: checks it, and finds its flat data.

import { describe } from '../../core/describe.js';
import { elementOf, isBuffer, isDetached, isNumberArray } from '../../core/elements.js';
import { createError } from '../../core/errors.js';
import { shapeOf } from '../../core/shape.js';
import { losesDigits, scalarKind } from '../../frontend/index.js';
import { boundFor } from '../call/sizes.js';
import { Input, checkInput, detachedError, viewOf } from '../input.js';
import { Texture, storageOf } from '../texture.js';
import { flatten, tooDeepError } from './nested.js';
import { isPicture, readPictures } from './pictures.js';

/** @typedef {import('../../engines/engine.js').Binding} Binding */
/** @typedef {import('../../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('../../frontend/index.js').ElementType} ElementType */
/** @typedef {import('../../core/shape.js').Shape} Shape */

/**
 * What a kernel specialises on in a value, and how the value was given. It holds no data.
 * @typedef {ScalarForm | ArrayForm} ArgumentForm
 * @typedef {object} ScalarForm
 * @property {string} key
 * @property {string} [path] of a part, as lib/frontend/paths.js has them
 * @property {null} shape
 * @property {import('../../frontend/index.js').ScalarKind} kind
 * @property {number} bound no less than its size
 * @typedef {object} ArrayForm
 * @property {string} key equal for equal forms
 * @property {string} [path]
 * @property {Shape} shape
 * @property {'typed' | 'buffer' | 'numbers' | 'rows' | 'texture' | 'picture'} given 'numbers' and
 *   'rows' are plain arrays that end in numbers and in typed arrays
 * @property {number[]} levels lengths of the arrays as given, innermost first
 * @property {number[] | null} inputSize set when they came in an `Input`
 * @property {import('../../frontend/index.js').ArrayKind['booleans']} booleans
 */

/** @typedef {number | Binding} Data a boolean is 0 or 1 */
/**
 * @typedef {object} Value
 * @property {ArgumentForm} form
 * @property {Data} data
 * @property {number} bytesCopied
 * @property {boolean} isWide whether it is float64 data, or has a large number that float32 would round
 */

/**
 * @typedef {object} Slot
 * @property {string} label names the value in errors
 * @property {string | undefined} declared its entry in `argumentTypes` or `constantTypes`
 * @property {import('./nested.js').Keeping} keeping how plain arrays are held
 * @property {(picture: object) => import('../../core/platform.js').Captured | null | undefined}
 *   [capture] puts a picture straight where the call is likely to run
 * @property {number} [bound] on the whole numbers that it has been given
 */

/**
 * @param {string} label names a value in errors
 * @param {Slot['keeping']} keeping
 * @returns {Slot}
 */
export function slotOf(label, keeping) {
  return { label, declared: undefined, keeping, bound: undefined };
}

/**
 * @param {unknown} value
 * @param {Slot} slot
 * @returns {Value}
 */
export function readValue(value, slot) {
  if (typeof value === 'number' || typeof value === 'boolean') return readScalar(value, slot);
  if (value instanceof Texture) {
    const { data } = storageOf(value, `${slot.label} is a texture that`);
    return arrayValue(arrayForm(value.shape, 'texture'), data);
  }
  if (value instanceof Input) {
    return readList(value.value, slot, checkInput(value, `${slot.label}: Input`), value.halves);
  }
  if (isNumberArray(value) || (Array.isArray(value) && !isPicture(value[0]))) {
    return readList(value, slot, null);
  }
  if (isBuffer(value)) {
    const data = viewOf(value, 'float32', slot.label);
    const shape = declaredShape('float32', [data.length], slot);
    return arrayValue(arrayForm(shape, 'buffer'), data);
  }
  const captured = isPicture(value) && slot.capture?.(value);
  if (captured) {
    return arrayValue(
      arrayForm(shapeOf('uint8', captured.size, 4, true), 'picture'),
      captured.data,
    );
  }
  const pictures = readPictures(value, slot.label);
  if (pictures) {
    const { shape, data } = pictures;
    return arrayValue(arrayForm(shape, 'picture'), data, data.byteLength);
  }
  const hint = value instanceof Promise ? 'Await it first' : ACCEPTED;
  throw createError('ERR_ARGUMENT', `${slot.label} is ${describe(value)}. ${hint}.`);
}

const ACCEPTED =
  'Pass a number, a boolean, an array, a typed array, an ArrayBuffer, an input(), a Texture, or to a kernel an object of those';

/**
 * Reads a call's arguments.
 * @param {ArrayLike<unknown>} args
 * @param {Slot[]} slots
 */
export function readArguments(args, slots) {
  const values = [];
  for (let i = 0; i < args.length; i++) values.push(readValue(args[i], slots[i]));
  // A getter in a later array may have detached, resized or deleted an earlier argument.
  values.forEach(({ form, data }, i) => {
    if (form.shape === null || form.given === 'picture') return;
    if (form.given === 'texture') values[i] = readValue(args[i], slots[i]);
    else if (/** @type {NumberArray} */ (data).length !== form.shape.length) {
      throw detachedError(slots[i].label);
    }
  });
  return values;
}

/**
 * @param {Shape} shape
 * @param {ArrayForm['given']} given
 * @param {number[]} [levels]
 * @param {number[] | null} [inputSize]
 * @param {ArrayForm['booleans']} [booleans]
 * @returns {ArrayForm}
 */
export function arrayForm(shape, given, levels = shape.levels, inputSize = null, booleans) {
  const key = `${given}${inputSize?.length ?? ''}:${levels.length}:${shape.key}${booleans ?? ''}`;
  return { key, shape, given, levels, inputSize, booleans };
}

/**
 * What a kernel is compiled for in an array.
 * @param {ArrayForm} form
 * @returns {import('../../frontend/index.js').ArrayKind}
 */
export function kindOf({ shape: { kind }, given, booleans }) {
  const isPlain = given === 'numbers';
  return booleans || isPlain ? { ...kind, booleans, isPlain } : kind;
}

/**
 * @param {ArrayForm} form
 * @param {Binding} data
 * @returns {Value}
 */
function arrayValue(form, data, bytesCopied = 0, isWide = form.shape.kind.element === 'float64') {
  return { form, data, bytesCopied, isWide };
}

/**
 * @param {ScalarForm['kind']} kind
 * @returns {ScalarForm}
 */
export const scalarForm = (kind, bound = Infinity) => ({
  key: bound < Infinity ? kind + bound : kind,
  shape: null,
  kind,
  bound,
});

/**
 * @param {number | boolean} value
 * @param {Slot} slot
 * @returns {Value}
 */
function readScalar(value, slot) {
  const data = slot.declared === 'Integer' ? Math.trunc(Number(value)) + 0 : Number(value);
  const kind = scalarKind(typeof value === 'boolean' ? value : data);
  const isWhole = kind !== 'float' && kind !== 'boolean';
  if (isWhole) slot.bound = boundFor(Math.abs(data), slot.bound);
  const form = scalarForm(kind, isWhole ? slot.bound : undefined);
  return { form, data, bytesCopied: 0, isWide: losesDigits(data) };
}

/**
 * @param {unknown[] | NumberArray} list
 * @param {Slot} slot
 * @param {number[] | null} inputSize where it came in an `Input`
 * @param {boolean} [halves] whether a Uint16Array holds the bits of float16 numbers
 * @returns {Value}
 */
function readList(list, slot, inputSize, halves) {
  if (Array.isArray(list)) {
    const flat = flatten(list, slot.label, slot.keeping);
    const { data, element, levels, typedRows, copied, isWide, booleans } = flat;
    if (inputSize && levels.length > 1) {
      throw createError('ERR_ARGUMENT', `${slot.label} is an input() whose array is not flat`);
    }
    const shape = declaredShape(element, inputSize ?? levels, slot);
    const form = arrayForm(shape, typedRows ? 'rows' : 'numbers', levels, inputSize, booleans);
    return arrayValue(form, data, copied ? data.byteLength : 0, isWide);
  }
  if (isDetached(list)) throw detachedError(slot.label);
  const given = /** @type {ElementType} */ (elementOf(list));
  const element = halves && given === 'uint16' ? 'float16' : given;
  const shape = declaredShape(element, inputSize ?? [list.length], slot);
  return arrayValue(arrayForm(shape, 'typed', [list.length], inputSize), list);
}

/**
 * Declaring `Array(n)` or `Array2D(n)` makes the innermost level a vector. So does a fourth level.
 * A declaration that does not fit gives way to the data, as on gpu.js's cpu backend.
 * @param {ElementType} element
 * @param {number[]} levels
 * @param {Slot} slot
 */
export function declaredShape(element, levels, { label, declared }) {
  const [innermost, ...outer] = levels;
  const match = declared ? /^Array(?:([123])D)?\(([234])\)$/.exec(declared) : null;
  if (match) {
    const rank = Number(match[1] ?? 0);
    const vector = Number(match[2]);
    if (outer.length === rank && innermost === vector) return shapeOf(element, outer, vector);
    if (levels.length === rank && innermost % vector === 0) {
      return shapeOf(element, [innermost / vector, ...outer], vector);
    }
  }
  if (levels.length <= 3) return shapeOf(element, levels);
  if (innermost < 2 || innermost > 4) throw tooDeepError(label);
  return shapeOf(element, outer, innermost);
}
