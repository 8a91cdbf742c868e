// Matrix-vector products whose rows differ in length.

import { createError } from '../core/errors.js';
import { defineOp } from './support/define.js';
import { checkedIndices } from './support/indices.js';
import { recordProducts } from './support/products.js';
import { checkLength, checkWhole, storing } from './support/settings.js';

/** @typedef {import('../api/plan/handle.js').Handle} Handle */
/** @typedef {import('../api/plan/recorder.js').Recorder} Recorder */
/** @typedef {import('../api/plan/recorder.js').Thread} Thread */

/**
 * @this {Thread} @param {number[]} values @param {number[]} columns @param {number[]} rowStarts
 * @param {number[]} vector @param {number} longest
 */
function sparseRows(values, columns, rowStarts, vector, longest) {
  const first = rowStarts[this.thread.x];
  const count = Math.min(rowStarts[this.thread.x + 1] - first, longest);
  let total = 0;
  for (let k = 0; k < count; k++) total += values[first + k] * vector[columns[first + k]];
  return total;
}

/**
 * A sparse product, whose indices are whole and known to be right.
 * @param {Recorder} plan
 * @param {Record<'values' | 'columns' | 'rowStarts' | 'vector', Handle>} arrays
 * @param {number} [longest] of the rows. A bound spares short ones the set-up of long sums.
 */
export function multiplySparse(
  plan,
  { values, columns, rowStarts, vector },
  longest = values.length,
) {
  const rows = rowStarts.length - 1;
  const sums = { factors: [values, vector], terms: values.length };
  return recordProducts(plan, 'sparseMatvec', sums, (type, a, b) => {
    if (rows === 0) return plan.zeros([0], type);
    const settings = { ...storing(type), output: [rows] };
    return plan.launch(sparseRows, settings, a.flat(), columns, rowStarts, b.flat(), longest);
  });
}

export const sparseMatvec = defineOp({
  name: 'sparseMatvec',
  arrays: ['values', 'columns', 'rowStarts', 'vector'],
  record(plan, { values, columns, rowStarts, vector }) {
    checkLength(columns, values.length, 'sparseMatvec\'s "columns"');
    if (rowStarts.length === 0) {
      throw createError(
        'ERR_SIZE',
        'sparseMatvec\'s "rowStarts" needs one more entry than there are rows',
      );
    }
    const inVector = { label: 'sparseMatvec\'s "columns"', last: vector.length - 1 };
    const inValues = { label: 'sparseMatvec\'s "rowStarts"', last: values.length, rises: true };
    return multiplySparse(plan, {
      values,
      columns: checkedIndices(plan, columns, inVector),
      rowStarts: checkedIndices(plan, rowStarts, inValues),
      vector,
    });
  },
});

/**
 * A dense matrix that multiplies `columns` elements of a vector from `from` on.
 * @typedef {{ rows: number, columns: number, from: number }} Block
 */

/**
 * @this {Thread} @param {number[]} matrices @param {number[]} vector @param {number[]} starts
 * @param {number[]} froms @param {number} longest
 */
function raggedRows(matrices, vector, starts, froms, longest) {
  const first = starts[this.thread.x];
  const count = Math.min(starts[this.thread.x + 1] - first, longest);
  const from = froms[this.thread.x];
  let total = 0;
  for (let k = 0; k < count; k++) total += matrices[first + k] * vector[from + k];
  return total;
}

/**
 * Multiplies all blocks in one launch.
 * @param {Recorder} plan
 * @param {Handle} matrices row by row, one after another
 * @param {Handle} vector
 * @param {Block[]} blocks
 */
export function multiplyBlocks(plan, matrices, vector, blocks) {
  const rowCount = blocks.reduce((sum, { rows }) => sum + rows, 0);
  const starts = new Int32Array(rowCount + 1);
  const froms = new Int32Array(rowCount);
  let row = 0;
  for (const { rows, columns, from } of blocks) {
    for (const end = row + rows; row < end; row++) {
      starts[row + 1] = starts[row] + columns;
      froms[row] = from;
    }
  }
  const terms = blocks.reduce((most, { columns }) => Math.max(most, columns), 0);
  const [firsts, offsets] = [plan.constant(starts), plan.constant(froms)];
  const sums = { factors: [matrices, vector], terms };
  return recordProducts(plan, 'raggedMatvec', sums, (type, a, b) => {
    if (rowCount === 0) return plan.zeros([0], type);
    const settings = { ...storing(type), output: [rowCount] };
    return plan.launch(raggedRows, settings, a.flat(), b.flat(), firsts, offsets, terms);
  });
}

export const raggedMatvec = defineOp({
  name: 'raggedMatvec',
  arrays: ['matrices', 'vectors'],
  options: ['shapes'],
  record(plan, { matrices, vectors }, /** @type {{ shapes?: number[][] }} */ { shapes }) {
    if (!Array.isArray(shapes)) {
      throw createError(
        'ERR_SETTING',
        'raggedMatvec needs shapes: [rows, columns] for each matrix',
      );
    }
    let [from, elements] = [0, 0];
    const blocks = shapes.map((shape, i) => {
      const [rows, columns] = [0, 1].map((k) => checkWhole(shape?.[k], `shapes[${i}][${k}]`, 0));
      elements += rows * columns;
      from += columns;
      return { rows, columns, from: from - columns };
    });
    checkLength(matrices, elements, 'raggedMatvec\'s "matrices"');
    checkLength(vectors, from, 'raggedMatvec\'s "vectors"');
    return multiplyBlocks(plan, matrices, vectors, blocks);
  },
});
