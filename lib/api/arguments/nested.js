// Turns plain and nested arrays into one flat typed array, or says exactly what is wrong with them.

import { counted, describe } from '../../core/describe.js';
import { ARRAY_TYPES, elementOf, isDetached, isList, isNumberArray } from '../../core/elements.js';
import { createError } from '../../core/errors.js';
import { checkLength, product } from '../../core/shape.js';
import { losesDigits } from '../../frontend/index.js';
import { detachedError } from '../input.js';
import { resultArray } from '../texture.js';

/** @typedef {import('../../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('../../frontend/index.js').ElementType} ElementType */
/** @typedef {ArrayLike<unknown>} Row */

/**
 * @typedef {object} Flattened
 * @property {NumberArray} data
 * @property {ElementType} element
 * @property {number[]} levels lengths of the nested arrays, innermost first
 * @property {boolean} typedRows whether every row is a typed array of that element type
 * @property {boolean} copied false when `data` is the rows' own memory
 * @property {boolean} [isWide] for plain numbers: whether only float64 holds the digits of some
 * @property {'all' | 'some'} [booleans] how many of them were booleans, if any
 */

/** @typedef {import('../call/arithmetic.js').Arithmetic | 'exact'} Keeping */

/** What float32 would lose of some plain numbers. */
const [NOTHING, FRACTIONS, DIGITS] = [0, 1, 2];

/**
 * Plain numbers become float32, unless that would lose more than this. Then they become float64.
 * @type {Record<Keeping, number>}
 */
const BEARABLE = { double: -1, exact: NOTHING, fitting: FRACTIONS, single: DIGITS };

/** Three axes, and a vector in each cell. */
const MOST_LEVELS = 4;

/** They are listed in one array, and outgrowing the longest there can be ends the process. */
const MOST_ROWS = 2 ** 26;

const LONGEST_RECORD = 16;

/** Below this, copying a row is quicker than asking where it lies. */
export const VIEWED_ROW = 256;

/**
 * @param {unknown[]} value
 * @param {string} label names the value in errors
 * @param {Keeping} keeping
 * @returns {Flattened}
 */
export function flatten(value, label, keeping) {
  const levels = levelsOf(value, label);
  const length = product(levels);
  checkLength(length, label);
  if (product(levels.slice(1)) > MOST_ROWS) {
    const message = `${label} is past the limit of ${MOST_ROWS} rows. Pass it flat, with input().`;
    throw createError('ERR_LIMIT', message);
  }
  const records = keeping === 'exact' ? undefined : flattenRecords(value, levels, keeping);
  if (records) return records;
  const rows = rowsOf(value, levels, label);
  const common = elementOf(rows[0]);
  if (common && rows.every((row) => elementOf(row) === common)) {
    const typed = /** @type {NumberArray[]} */ (rows);
    const shared = levels[0] >= VIEWED_ROW ? asOneView(typed, common, levels[0]) : null;
    const data = shared ?? joinRows(typed, roomFor(common, length), label);
    return { data, element: common, levels, typedRows: true, copied: !shared };
  }

  const bearable = BEARABLE[keeping];
  const first = bearable < NOTHING ? 'float64' : 'float32';
  let data = roomFor(first, length);
  const { loss, booleanCount } = copyNumbers(rows, data, levels, label);
  // Single keeps whole values exact, if they come as integers.
  const whole = loss === DIGITS && bearable > NOTHING ? wholeTypeOf(rows) : undefined;
  const element = whole ?? (loss > bearable ? 'float64' : 'float32');
  if (element !== first) copyNumbers(rows, (data = roomFor(element, length)), levels, label);
  const isWide = loss === DIGITS && !whole;
  const booleans = booleanCount === 0 ? undefined : booleanCount === length ? 'all' : 'some';
  return { data, element, levels, typedRows: false, copied: true, isWide, booleans };
}

/**
 * Many short rows of plain numbers, such as points, in one pass: listing them first would take
 * longer than copying them. Gives up on anything else, and leaves the errors to `flatten`.
 * @param {unknown[]} value
 * @param {number[]} levels
 * @param {Keeping} keeping
 * @returns {Flattened | undefined}
 */
function flattenRecords(value, levels, keeping) {
  const [width, height] = levels;
  if (levels.length !== 2 || width > LONGEST_RECORD || !Array.isArray(value[0])) return undefined;
  const element = keeping === 'double' ? 'float64' : 'float32';
  const data = roomFor(element, width * height);
  for (let y = 0, at = 0; y < height; y++) {
    const row = value[y];
    if (!Array.isArray(row) || row.length !== width) return undefined;
    for (let x = 0; x < width; x++) {
      const item = row[x];
      if (typeof item !== 'number' || losesDigits(item)) return undefined;
      data[at++] = item;
    }
  }
  return { data, element, levels, typedRows: false, copied: true, isWide: false };
}

/** @type {(element: ElementType, length: number) => NumberArray} */
const roomFor = (element, length) => resultArray({ Type: ARRAY_TYPES[element], length });

/**
 * The lengths of the first array at each level, innermost first.
 * @param {unknown} value
 * @param {string} label
 * @param {number} [most] which also ends an array that holds itself
 */
export function levelsOf(value, label, most = MOST_LEVELS) {
  const levels = [];
  for (let list = value; isList(list); list = list[0]) {
    if (levels.unshift(list.length) > most) throw tooDeepError(label);
  }
  return levels;
}

/** @param {string} label */
export function tooDeepError(label) {
  return createError('ERR_ARGUMENT', `${label} is nested more than three deep`);
}

/**
 * The innermost arrays, in order, once every length has been checked.
 * @param {unknown[]} value
 * @param {number[]} levels
 * @param {string} label
 */
function rowsOf(value, levels, label) {
  /** @type {Row[]} */
  let lists = [value];
  for (let level = levels.length - 1; level > 0; level--) {
    const inner = [];
    const width = levels[level - 1];
    for (const list of lists) {
      for (let i = 0; i < levels[level]; i++) {
        const item = list[i];
        if (Array.isArray(item) && item.length === width) {
          inner.push(item);
          continue;
        }
        if (isNumberArray(item) && isDetached(item)) throw detachedError(`${label} has a row that`);
        if (!isList(item) || item.length !== width) {
          const found = isList(item)
            ? `has ${counted(item.length, 'item')}`
            : `is ${describe(item)}`;
          throw createError(
            'ERR_ARGUMENT',
            `${label} is ragged: ${pathTo(inner.length, levels.slice(level))} ${found}, ` +
              `where the first row has ${counted(width, 'item')}`,
          );
        }
        inner.push(item);
      }
    }
    lists = inner;
  }
  return lists;
}

/**
 * Such as '[1][2]'.
 * @param {number} position counted flat
 * @param {number[]} levels
 */
function pathTo(position, levels) {
  let path = '';
  for (const length of levels) {
    path = `[${position % length}]${path}`;
    position = Math.floor(position / length);
  }
  return path;
}

/**
 * The rows' own memory, if they lie end to end, as those of a kernel's result do.
 * @param {NumberArray[]} rows
 * @param {ElementType} element
 * @param {number} width
 */
function asOneView(rows, element, width) {
  const { buffer, byteOffset, byteLength } = rows[0];
  const adjacent = rows.every(
    (row, i) =>
      row.length === width &&
      row.byteOffset === byteOffset + i * byteLength &&
      row.buffer === buffer,
  );
  return adjacent ? new ARRAY_TYPES[element](buffer, byteOffset, width * rows.length) : null;
}

/**
 * @param {NumberArray[]} rows
 * @param {NumberArray} data
 * @param {string} label
 */
function joinRows(rows, data, label) {
  const width = data.length / rows.length;
  rows.forEach((row, i) => {
    // A getter on a later row may have detached this one.
    if (row.length !== width) throw detachedError(`${label} has a row that`);
    data.set(row, i * width);
  });
  return data;
}

/**
 * @param {Row[]} rows
 * @param {NumberArray} data
 * @param {number[]} levels
 * @param {string} label
 * @returns {{ loss: number, booleanCount: number }} `loss` is what float32 would lose
 */
function copyNumbers(rows, data, levels, label) {
  const [width] = levels;
  let loss = NOTHING;
  let booleanCount = 0;
  let at = 0;
  for (const row of rows) {
    for (let x = 0; x < width; x++, at++) {
      const item = row[x];
      if (typeof item === 'number') {
        data[at] = item;
        if (losesDigits(item)) loss = DIGITS;
        else if (loss === NOTHING && Math.fround(item) !== item && item === item) loss = FRACTIONS;
      } else if (typeof item === 'boolean') {
        data[at] = Number(item);
        booleanCount++;
      } else {
        const message = `${label} has ${describe(item)} at ${pathTo(at, levels)}, not a number`;
        throw createError('ERR_ARGUMENT', message);
      }
    }
  }
  return { loss, booleanCount };
}

/**
 * The integer type that holds every value, if there is one.
 * @param {Row[]} rows
 */
function wholeTypeOf(rows) {
  let signed = true;
  let unsigned = true;
  for (const row of rows) {
    for (let x = 0; x < row.length && (signed || unsigned); x++) {
      const value = Number(row[x]);
      signed &&= (value | 0) === value;
      unsigned &&= value >>> 0 === value;
    }
  }
  if (signed) return 'int32';
  return unsigned ? 'uint32' : undefined;
}
