import { createError } from '../core/errors.js';
import { multiply } from './strided/product.js';
import { recordView, viewOfHandle } from './strided/record.js';
import { permute, range } from './strided/view.js';
import { defineOp } from './support/define.js';
import { recordProducts } from './support/products.js';

/** @typedef {{ transposeA?: boolean, transposeB?: boolean }} MatmulOptions */

/**
 * @param {import('../api/plan/handle.js').Handle} handle
 * @param {string} name
 * @param {boolean} [isTransposed]
 */
export function matricesOf(handle, name, isTransposed) {
  const dims = handle.shape.levels.toReversed();
  if (dims.length < 1 || dims.length > 3) {
    const message = `matmul's "${name}" must be a vector, a matrix or a stack of matrices`;
    throw createError('ERR_SIZE', message);
  }
  const view = viewOfHandle(handle, dims, name);
  if (!isTransposed || dims.length === 1) return view;
  return permute(view, [...range(dims.length - 2), dims.length - 1, dims.length - 2]);
}

/** The product of two matrices, or of each pair in two stacks, by NumPy's rules. */
export const matmul = defineOp({
  name: 'matmul',
  arrays: ['a', 'b'],
  options: ['transposeA', 'transposeB'],
  record(plan, { a, b }, /** @type {MatmulOptions} */ { transposeA, transposeB }) {
    const terms = Number(matricesOf(a, 'a', transposeA).dims.at(-1));
    return recordProducts(plan, 'matmul', { factors: [a, b], terms }, (type, left, right) => {
      const factors = [matricesOf(left, 'a', transposeA), matricesOf(right, 'b', transposeB)];
      const result = multiply(factors[0], factors[1], type);
      return recordView(plan, result, result.dims.toReversed());
    });
  },
});
