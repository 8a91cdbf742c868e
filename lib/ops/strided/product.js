// The matrix product, over any leading axes.

import { createError } from '../../core/errors.js';
import { nest, resultOf } from './formula.js';
import { inPanels, wholePanels } from './movement.js';
import { equal } from './sizes.js';
import { broadcast, commonDims, formatDims, permute, pinned, range } from './view.js';

/** @typedef {import('./view.js').View} View */

/**
 * As in NumPy: batches broadcast, and a vector is a row on the left and a column on the right.
 * @param {View} a
 * @param {View} b
 */
export function multiply(a, b, type = a.data.type) {
  const [isRow, isColumn] = [a, b].map(({ dims }) => dims.length === 1);
  if (
    a.dims.length === 0 ||
    !equal(a.dims[a.dims.length - 1], b.dims[b.dims.length - (isColumn ? 1 : 2)])
  ) {
    const shapes = `${formatDims(a.dims)} and ${formatDims(b.dims)}`;
    throw createError('ERR_SIZE', `Matrices of ${shapes} cannot be multiplied`);
  }
  const left = isRow ? permute(a, [-1, 0]) : a;
  const result = multiplyMatrices(left, isColumn ? permute(b, [0, -1]) : b, type);
  const rank = result.dims.length;
  const kept = range(rank).filter(
    (axis) => !(isRow && axis === rank - 2) && !(isColumn && axis === rank - 1),
  );
  return permute(result, kept);
}

/**
 * @param {View} a [...batch, rows, depth]
 * @param {View} b [...batch, depth, columns]
 * @param {import('./view.js').ElementType} type
 * @returns {View} [...batch, rows, columns]
 */
function multiplyMatrices(a, b, type) {
  const [rows, depth] = a.dims.slice(-2);
  const columns = b.dims[b.dims.length - 1];
  const batch = commonDims([a.dims.slice(0, -2), b.dims.slice(0, -2)]);
  // What is laid out only once may as well be laid out ideally.
  const isWeight = b.data.isConstant && !a.data.isConstant && b.dims.length === 2;
  const dims = [...batch, rows, isWeight ? wholePanels(columns) : columns];
  const [rowAxis, columnAxis] = [batch.length, batch.length + 1];
  const left = broadcast(a, [...batch, rows, depth]);
  const right = broadcast(b, [...batch, depth, columns]);
  const panels = isWeight ? inPanels(permute(b, [1, 0])) : null;
  const operands = [
    pinned(left, [columnAxis], dims),
    panels ? panels.operand(dims) : pinned(right, [rowAxis], dims),
  ];
  const steps = [left.strides[columnAxis], panels ? panels.strides[0] : right.strides[rowAxis]];

  /** @param {import('./formula.js').Cell} cell */
  function print(cell) {
    const start = panels ? panels.start(cell.coordinate(columnAxis)) : '0';
    return nest([{ count: depth, steps }], (shifts) => {
      const factors = [cell.read(operands[0], shifts[0]), cell.read(operands[1], start, shifts[1])];
      return `value += ${factors.join(' * ')};`;
    });
  }

  const order = range(dims.length);
  const stages = [{ operands, print }];
  const formula = { name: 'matmul', dims, order, iterations: depth, apart: [columnAxis], stages };
  return { ...resultOf(formula, type), dims: dims.with(columnAxis, columns) };
}
