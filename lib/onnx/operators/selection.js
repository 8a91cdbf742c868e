// Operators that choose among values by comparing them. The choosing is done in JavaScript, as the
// graph is lowered, and gives a table of indices that kernels then pick with.

import { product } from '../../core/shape.js';
import { gather, gatherElements, reshape } from '../../ops/strided/movement.js';
import { permute, range, same } from '../../ops/strided/view.js';
import { invalid } from '../errors.js';
import { axisIn } from '../node.js';

/** @typedef {import('../node.js').Node} Node */
/** @typedef {import('./index.js').Operator} Operator */
/** @typedef {import('../../ops/strided/view.js').View} View */

/** @type {(node: Node, list: ArrayLike<number>, dims?: number[]) => View} */
function tableOf(node, list, dims = [list.length]) {
  const { array, view } = node.table('int32', dims);
  array.set(list);
  return view;
}

/** @type {(node: Node, view: View) => Int32Array} where it is not 0, counting flat */
function placesOf(node, view) {
  const values = node.evaluate(view);
  const places = /** @type {Int32Array} */ (node.table('int32', [values.length]).array);
  let count = 0;
  for (let i = 0; i < values.length; i++) if (values[i] !== 0) places[count++] = i;
  return places.subarray(0, count);
}

/** @type {(a: number, b: number) => number} with NaN as the greatest */
const compare = (a, b) => (a < b ? -1 : a > b ? 1 : Number(a !== a) - Number(b !== b));

/** @type {(node: Node, length: number) => Int32Array} 0, 1, 2... off the heap */
const counting = (node, length) =>
  /** @type {Int32Array} */ (node.table('int32', [length]).array).map((_, i) => i);

/**
 * The input, flattened unless the node names an axis.
 * @param {Node} node
 */
function flatOrAlongAxis(node) {
  const view = node.input(0);
  if (node.attribute('axis')) return { view, axis: axisIn(node.int('axis'), view.dims.length) };
  return { view: reshape(view, [product(view.dims)]), axis: 0 };
}

/** @type {Operator} */
export function NonZero(node) {
  const view = node.input(0);
  const dims = view.dims.length > 0 ? view.dims : [1];
  const places = placesOf(node, view);
  const result = node.table('int32', [dims.length, places.length]);
  dims.forEach((dim, axis) => {
    const stride = product(dims.slice(axis + 1));
    const coordinates = places.map((place) => Math.floor(place / stride) % dim);
    result.array.set(coordinates, axis * places.length);
  });
  node.types = ['int64'];
  return result.view;
}

/** @type {Operator} */
export function Compress(node) {
  const { view, axis } = flatOrAlongAxis(node);
  const kept = tableOf(node, placesOf(node, node.input(1)));
  node.requireIndices(kept, view.dims[axis]);
  return gather(view, kept, axis);
}

/** @type {Operator} */
export function TopK(node) {
  const { type, view } = node.operand(0);
  const axis = axisIn(node.int('axis', -1), view.dims.length);
  const length = view.dims[axis];
  const k = node.opset < 10 ? node.int('k') : node.number(1);
  if (!Number.isInteger(k) || k < 0 || k > length) {
    throw invalid(`It cannot take ${k} of ${length} values`);
  }
  const sign = node.int('largest', 1) ? -1 : 1;
  node.ignore('sorted');
  const values = node.values(view);
  const inner = product(view.dims.slice(axis + 1));
  const top = node.table('int32', view.dims.with(axis, k));
  const places = counting(node, length);
  const line = node.table('float64', [length]).array;
  for (let row = 0; row * k < top.array.length; row++) {
    const [outer, column] = [Math.floor(row / inner), row % inner];
    for (let i = 0; i < length; i++) line[i] = values[(outer * length + i) * inner + column];
    // A typed array sorts itself far faster than with a function, which then sees only the best.
    const worst = line.toSorted()[sign < 0 ? length - k : k - 1];
    const best = places.filter((i) => sign * compare(line[i], worst) <= 0);
    best.sort((a, b) => sign * compare(line[a], line[b]) || a - b);
    for (let i = 0; i < k; i++) top.array[(outer * k + i) * inner + column] = best[i];
  }
  node.types = [type, 'int64'];
  return [gatherElements(view, top.view, axis), top.view];
}

/** @type {Operator} */
export function Unique(node) {
  const { view, axis } = flatOrAlongAxis(node);
  const length = view.dims[axis];
  const others = range(view.dims.length).toSpliced(axis, 1);
  const values = node.values(permute(view, [axis, ...others]));
  const width = values.length / length;
  /** @type {(a: number, b: number) => number} */
  function compareRows(a, b) {
    let order = 0;
    for (let i = 0; i < width && !order; i++)
      order = compare(values[a * width + i], values[b * width + i]);
    return order;
  }
  const sorted = counting(node, length).sort((a, b) => compareRows(a, b) || a - b);
  /** For each row, the first that is equal to it. */
  const leaders = counting(node, length);
  sorted.forEach((row, i) => {
    if (i > 0 && compareRows(sorted[i - 1], row) === 0) leaders[row] = leaders[sorted[i - 1]];
  });
  const firsts = sorted.filter((row) => leaders[row] === row);
  if (!node.int('sorted', 1)) firsts.sort();
  const places = counting(node, length);
  firsts.forEach((row, place) => (places[row] = place));
  const inverse = leaders.map((row) => places[row]);
  const counts = new Int32Array(firsts.length);
  for (const place of inverse) counts[place]++;
  const tables = [firsts, inverse, counts].map((list) => tableOf(node, list));
  node.types = [node.operand(0).type, 'int64', 'int64', 'int64'];
  return [gather(view, tables[0], axis), ...tables];
}

/** @type {Operator} */
export function NonMaxSuppression(node) {
  const [batches, classes, count] = node.floats(1).dims;
  if (!same(node.floats().dims, [batches, count, 4])) {
    throw invalid('The boxes must be [batch, boxes, 4], and the scores [batch, classes, boxes]');
  }
  const [boxes, scores] = [0, 1].map((i) => node.values(node.input(i)));
  const [most, overlap, least] = [node.number(2, 0), node.number(3, 0), node.number(4, -Infinity)];
  const isCentred = node.int('center_point_box', 0);
  /** @type {(box: number, axis: number) => number[]} */
  function spanOf(box, axis) {
    const [a, b] = [boxes[4 * box + axis], boxes[4 * box + axis + 2]];
    return isCentred ? [a - b / 2, a + b / 2] : [Math.min(a, b), Math.max(a, b)];
  }
  /** @type {(a: number[][], b: number[][]) => number} */
  const shared = (a, b) =>
    product(
      a.map(([low, high], i) => Math.max(Math.min(high, b[i][1]) - Math.max(low, b[i][0]), 0)),
    );
  const all = counting(node, count);
  const chosen = [];
  for (let row = 0; row * count < scores.length; row++) {
    const [batch, own] = [Math.floor(row / classes), scores.subarray(row * count)];
    /** @type {{ spans: number[][], area: number }[]} */
    const kept = [];
    for (const box of all.filter((i) => own[i] > least).sort((a, b) => own[b] - own[a] || a - b)) {
      if (kept.length >= most) break;
      const spans = [0, 1].map((axis) => spanOf(batch * count + box, axis));
      const area = shared(spans, spans);
      node.budget.compare(kept.length);
      const isCovered = kept.some((other) => {
        const common = shared(spans, other.spans);
        return Math.fround(common / (area + other.area - common)) > overlap;
      });
      if (isCovered) continue;
      kept.push({ spans, area });
      chosen.push(batch, row % classes, box);
    }
  }
  node.types = ['int64'];
  return tableOf(node, chosen, [chosen.length / 3, 3]);
}
