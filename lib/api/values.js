// Reads what a caller passes as an argument or a constant: checks it, and finds its flat data.

import { createError } from '../errors.js';
import { scalarKind } from '../frontend/index.js';
import { elementOf, isBuffer, isDetached, isNumberArray } from './elements.js';
import { Input, checkInput, detachedError, viewOf } from './input.js';
import { flatten, tooDeepError } from './nested.js';
import { isPicture, readPictures } from './pictures.js';
import { shapeOf } from './shape.js';
import { Texture, storageOf } from './texture.js';
import { describe } from './words.js';

/** @typedef {import('../engine.js').Binding} Binding */
/** @typedef {import('../engine.js').NumberArray} NumberArray */
/** @typedef {import('../frontend/index.js').ElementType} ElementType */
/** @typedef {import('./shape.js').Shape} Shape */

/**
 * What a kernel specialises on in a value, and how the value was given. It holds no data.
 * @typedef {ScalarForm | ArrayForm} Form
 * @typedef {{ key: string, shape: null, kind: import('../frontend/index.js').ScalarKind }} ScalarForm
 * @typedef {object} ArrayForm
 * @property {string} key equal for equal forms
 * @property {Shape} shape
 * @property {'typed' | 'buffer' | 'numbers' | 'rows' | 'texture' | 'picture'} given 'numbers' and
 *   'rows' are plain arrays that end in numbers and in typed arrays
 * @property {number[]} levels lengths of the arrays as given, innermost first
 * @property {number[] | null} inputSize set when they came in an `Input`
 */

/** @typedef {number | Binding} Data a boolean is 0 or 1 */
/** @typedef {{ form: Form, data: Data, bytesCopied: number }} Value */

/**
 * @typedef {object} Slot
 * @property {string} label names the value in errors
 * @property {string | undefined} declared its entry in `argumentTypes` or `constantTypes`
 * @property {'float32' | 'float64'} floats what the numbers of plain arrays become
 */

/**
 * @param {string} label names a value in errors
 * @param {boolean} [isDouble] whether a plain array keeps all its digits
 * @returns {Slot}
 */
export function slotOf(label, isDouble) {
  return { label, declared: undefined, floats: isDouble ? 'float64' : 'float32' };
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
    return { form: arrayForm(value.shape, 'texture'), data, bytesCopied: 0 };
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
    return { form: arrayForm(shape, 'buffer'), data, bytesCopied: 0 };
  }
  const pictures = readPictures(value, slot.label);
  if (pictures) {
    const { shape, data } = pictures;
    return { form: arrayForm(shape, 'picture'), data, bytesCopied: data.byteLength };
  }
  const hint = value instanceof Promise ? 'Await it first' : ACCEPTED;
  throw createError('ERR_ARGUMENT', `${slot.label} is ${describe(value)}. ${hint}.`);
}

const ACCEPTED =
  'Pass a number, a boolean, an array, a typed array, an ArrayBuffer, an input() or a Texture';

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
    if (form.shape === null) return;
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
 * @returns {ArrayForm}
 */
export function arrayForm(shape, given, levels = shape.levels, inputSize = null) {
  const key = `${given}${inputSize?.length ?? ''}:${levels.length}:${shape.key}`;
  return { key, shape, given, levels, inputSize };
}

/**
 * @param {number | boolean} value
 * @param {Slot} slot
 * @returns {Value}
 */
function readScalar(value, { declared }) {
  const data = declared === 'Integer' ? Math.trunc(Number(value)) + 0 : Number(value);
  const kind = scalarKind(typeof value === 'boolean' ? value : data);
  return { form: { key: kind, shape: null, kind }, data, bytesCopied: 0 };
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
    const { data, element, levels, typedRows, copied } = flatten(list, slot.label, slot.floats);
    if (inputSize && levels.length > 1) {
      throw createError('ERR_ARGUMENT', `${slot.label} is an input() whose array is not flat`);
    }
    const shape = declaredShape(element, inputSize ?? levels, slot);
    const form = arrayForm(shape, typedRows ? 'rows' : 'numbers', levels, inputSize);
    return { form, data, bytesCopied: copied ? data.byteLength : 0 };
  }
  if (isDetached(list)) throw detachedError(slot.label);
  const given = /** @type {ElementType} */ (elementOf(list));
  const element = halves && given === 'uint16' ? 'float16' : given;
  const shape = declaredShape(element, inputSize ?? [list.length], slot);
  return { form: arrayForm(shape, 'typed', [list.length], inputSize), data: list, bytesCopied: 0 };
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
