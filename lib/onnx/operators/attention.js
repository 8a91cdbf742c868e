// The parts of a transformer that ONNX has operators for.

import { generate, map } from '../../ops/strided/elementwise.js';
import { literal } from '../../ops/strided/formula.js';
import { concat, gather, reshape } from '../../ops/strided/movement.js';
import { multiply } from '../../ops/strided/product.js';
import { derive, minus, traced } from '../../ops/strided/sizes.js';
import { broadcast, permute } from '../../ops/strided/view.js';
import { invalid, unsupported } from '../errors.js';
import { axisIn } from '../node.js';
import { TYPES } from '../tensor.js';
import { softmax, workingType } from './folds.js';

/** @typedef {import('../node.js').Node} Node */
/** @typedef {import('./index.js').Operator} Operator */
/** @typedef {import('../../ops/strided/view.js').View} View */

/**
 * @param {View} view whose heads may lie side by side in each row
 * @param {number} heads
 * @returns {View} [batch, heads, sequence, depth]
 */
function byHead(view, heads) {
  if (view.dims.length === 4) return view;
  if (view.dims.length !== 3 || heads < 1)
    throw invalid('It takes four axes, or three and a count of heads');
  const [batch, length, width] = view.dims;
  return permute(reshape(view, [batch, length, heads, width / heads]), [0, 2, 1, 3]);
}

/** @type {(result: View, input: View) => View} undoes `byHead` */
function shapedLike(result, input) {
  if (input.dims.length === 4) return result;
  const [batch, heads, length, depth] = result.dims;
  return reshape(permute(result, [0, 2, 1, 3]), [batch, length, heads * depth]);
}

/**
 * A product in which each head on the right serves several neighbours on the left.
 * @param {View} left
 * @param {View} right
 * @param {View['data']['type']} type
 */
function multiplyHeads(left, right, type) {
  const [[batch, heads, rows, depth], [, shared, , columns]] = [left.dims, right.dims];
  const grouped = reshape(left, [batch, shared, heads / shared, rows, depth]);
  const result = multiply(grouped, permute(right, [0, 1, -1, 2, 3]), type);
  return reshape(result, [batch, heads, rows, columns]);
}

/**
 * @param {Node} node
 * @param {View} scores
 * @param {number} past how many keys come before the first query's own
 */
function masked(node, scores, past) {
  const { dims, data } = scores;
  const given = node.optional(3);
  const covered = given?.dims.at(-1) ?? 1;
  const mask = given && broadcast(given, dims.with(3, derive(Math.min, covered, dims[3])));
  const isShort = mask && traced(minus(covered, dims[3])) < 0 && (covered !== 1 || node.opset > 23);
  const isBool = given && node.operand(3).type === 'bool';
  const lengths = node.optional(6) && broadcast(node.indices(6), [dims[0]]);
  const isCausal = node.int('is_causal', 0);
  if (!mask && !lengths && !isCausal) return scores;
  const sources = [scores, mask, lengths].filter((view) => view !== undefined);
  return generate({ name: 'mask', dims, type: data.type }, sources, (at, read) => {
    const [batch, , query, key] = at;
    const tests = [
      isCausal && `${key} <= ${query} + ${past}`,
      lengths && `${key} < ${read(lengths, [batch])}`,
      isShort && `${key} < ${covered}`,
      mask && isBool && `${read(mask, at)} !== 0`,
    ];
    const score = read(scores, at) + (mask && !isBool ? ` + ${read(mask, at)}` : '');
    return `value = ${tests.filter(Boolean).join(' && ') || 'true'} ? ${score} : -Infinity;`;
  });
}

/** @type {Operator} */
export function Attention(node) {
  node.requireAlike([1, 2, 4, 5]);
  const query = byHead(node.floats(), node.int('q_num_heads', 0));
  const [keys, values] = [1, 2].map((i) => {
    const [own, past] = [byHead(node.input(i), node.int('kv_num_heads', 0)), node.optional(i + 3)];
    if (past && past.dims.length !== 4) throw invalid('A cache must have four axes');
    return past ? concat([past, own], 2) : own;
  });
  const type = workingType(query);
  if (node.int('softmax_precision', 0) === TYPES.float64.code && type !== 'float64') {
    throw unsupported('A softmax in float64');
  }
  const scale = literal(node.float('scale', query.dims[3] ** -0.5));
  const cap = literal(node.float('softcap', 0));
  const scaled = map([query], (x) => `${x} * ${scale}`, { type });
  const scores = multiplyHeads(scaled, permute(keys, [0, 1, 3, 2]), type);
  const biased = masked(node, scores, node.optional(4)?.dims[2] ?? 0);
  const capped =
    Number(cap) > 0 ? map([biased], (x) => `${cap} * Math.tanh(${x} / ${cap})`) : biased;
  const shares = softmax(capped, [3]);
  const shown = [scores, biased, capped, shares][node.int('qk_matmul_output_mode', 0)];
  if (!shown) throw invalid('"qk_matmul_output_mode" is not one that ONNX defines');
  const { data } = query;
  const result = shapedLike(multiplyHeads(shares, values, data.type), node.input(0));
  return [result, keys, values, map([shown], (x) => x, { type: data.type })];
}

/** @type {Operator} */
export function RotaryEmbedding(node) {
  node.requireAlike([1, 2]);
  const view = byHead(node.floats(), node.int('num_heads', 0));
  const { dims, data } = view;
  const turned = node.int('rotary_embedding_dim', 0) || dims[3];
  const half = turned / 2;
  if (!Number.isInteger(half) || half < 0 || turned > dims[3]) {
    throw invalid(`It cannot turn ${turned} of ${dims[3]} values in pairs`);
  }
  const positions = node.optional(3) && node.indices(3);
  const [cos, sin] = [1, 2].map((i) => {
    const table = node.input(i);
    if (positions) node.requireIndices(positions, table.dims[axisIn(0, table.dims.length)]);
    return broadcast(positions ? gather(table, positions, 0) : table, [dims[0], dims[2], half]);
  });
  const isInterleaved = node.int('interleaved', 0);
  const result = generate(
    { name: 'rotate', dims, type: data.type },
    [view, cos, sin],
    (at, read) => {
      const [batch, , position, i] = at;
      const [isFirst, pair, gap] = isInterleaved
        ? [`${i} % 2 === 0`, `${i} >> 1`, 1]
        : [`${i} < ${half}`, `${i} % ${half}`, half];
      const [c, s] = [cos, sin].map((table) => read(table, [batch, position, pair]));
      const [after, before] = ['+', '-'].map((way) => read(view, at.with(3, `${i} ${way} ${gap}`)));
      const own = read(view, at);
      return `value = ${i} < ${turned} ? ${c} * ${own} + ${s} * (${isFirst} ? -${after} : ${before}) : ${own};`;
    },
  );
  return shapedLike(result, node.input(0));
}
