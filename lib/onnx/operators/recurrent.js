// Recurrent layers. The inputs of all steps are multiplied at once, and the steps are written out.

import { map } from '../../ops/strided/elementwise.js';
import { literal } from '../../ops/strided/formula.js';
import { stack } from '../../ops/strided/movement.js';
import { multiply } from '../../ops/strided/product.js';
import {
  broadcast,
  formatDims,
  permute,
  range,
  same,
  slice,
  viewOf,
} from '../../ops/strided/view.js';
import { invalid, quote, unsupported } from '../errors.js';
import { ACTIVATIONS, clamp } from './expressions.js';

/** @typedef {import('../node.js').Node} Node */
/** @typedef {import('./index.js').Operator} Operator */
/** @typedef {import('../../ops/strided/view.js').View} View */
/** @typedef {import('../../ops/strided/elementwise.js').Expression} Expression */

/**
 * One direction of a layer.
 * @typedef {object} Cell
 * @property {(view: View, first: number, count?: number) => View} gate those columns of a view
 * @property {(state: View, first?: number, count?: number) => View} recur through those gates' weights
 * @property {Expression[]} activations
 * @property {View} [peepholes]
 * @typedef {(cell: Cell, input: View, states: View[]) => View[]} Step gives the next states
 */

const ZERO = viewOf(Float32Array.of(0), 'float32', [], true);

/** @type {(view: View, index: number) => View} */
const at = (view, index) => permute(slice(view, 0, index, 1), range(view.dims.length).slice(1));

/** @type {(node: Node, defaults: string[], directions: number) => Expression[]} */
function activationsOf(node, defaults, directions) {
  const usual = range(directions).flatMap(() => defaults);
  const names = node.attribute('activations', 'strings')?.strings ?? usual;
  if (names.length < usual.length) throw invalid(`It needs ${usual.length} activations`);
  const limit = node.attribute('clip') && literal(node.float('clip', 0));
  return names.map((name) => {
    if (!Object.hasOwn(ACTIVATIONS, name)) throw unsupported(`The activation ${quote(name)}`);
    return (x) => ACTIVATIONS[name](limit ? clamp(x, `-${limit}`, limit) : `(${x})`);
  });
}

/**
 * @param {Node} node
 * @param {{ gates: number, states: number, activations: string[], step: Step }} kind
 */
function unroll(node, { gates, states, activations, step }) {
  node.requireAlike([1, 2, 3, 5, 6, 7]);
  const isBatchFirst = node.int('layout', 0);
  if (node.floats().dims.length !== 3) throw invalid('Its input must have three axes');
  /** @param {View} view */
  const turned = (view) => (isBatchFirst ? permute(view, [1, 0, 2]) : view);
  const x = turned(node.floats());
  const [steps, batch, width] = x.dims;
  const way = node.choice('direction', ['forward', 'reverse', 'bidirectional']);
  const directions = way === 'bidirectional' ? 2 : 1;
  const size = node.int('hidden_size', node.input(2).dims[2]);
  /** @type {(view: View, ...dims: number[]) => View} */
  const shaped = (view, ...dims) => {
    if (same(view.dims, dims)) return view;
    throw invalid(`An input is ${formatDims(view.dims)}, not ${formatDims(dims)}`);
  };
  /** @type {(i: number, ...dims: number[]) => View | undefined} */
  const optional = (i, ...dims) => node.optional(i) && shaped(node.input(i), ...dims);
  const weights = shaped(node.input(1), directions, gates * size, width);
  const recurrence = shaped(node.input(2), directions, gates * size, size);
  const bias = optional(3, directions, 2 * gates * size);
  const lengths = optional(4, batch) && permute(node.indices(4), [0, -1]);
  const peepholes = states > 1 ? optional(7, directions, 3 * size) : undefined;
  const stateDims = [directions, batch, size];
  const initial = range(states).map((i) =>
    node.optional(5 + i)
      ? shaped(turned(node.input(5 + i)), ...stateDims)
      : broadcast(
          map([ZERO], (zero) => zero, { type: x.data.type }),
          stateDims,
        ),
  );
  const functions = activationsOf(node, activations, directions);
  if (steps === 0) throw unsupported('A sequence of no steps');
  node.budget.unroll(steps * directions);

  const results = range(directions).map((d) => {
    /** @type {Cell['gate']} */
    const gate = (view, first, count = 1) =>
      slice(view, view.dims.length - 1, first * size, count * size);
    /** @type {(view: View, by: View, first: number, count: number, biasAt: number) => View} */
    const affine = (view, by, first, count, biasAt) => {
      const result = multiply(view, gate(permute(at(by, d), [1, 0]), first, count));
      if (!bias) return result;
      return node.map([result, gate(at(bias, d), biasAt + first, count)], (a, b) => `${a} + ${b}`);
    };
    /** @type {Cell} */
    const cell = {
      gate,
      recur: (state, first = 0, count = gates) => affine(state, recurrence, first, count, gates),
      activations: functions.slice(d * activations.length),
      peepholes: peepholes && at(peepholes, d),
    };
    const inputs = affine(x, weights, 0, gates, 0);
    let now = initial.map((view) => at(view, d));
    /** @type {View[]} */
    const outputs = [];
    for (const t of way === 'reverse' || d === 1 ? range(steps).reverse() : range(steps)) {
      const [before, next] = [now, step(cell, at(inputs, t), now)];
      /** @type {(view: View, otherwise: View) => View} */
      const untilEnd = (view, otherwise) =>
        lengths ? map([view, otherwise, lengths], (a, b, n) => `${t} < ${n} ? ${a} : ${b}`) : view;
      outputs[t] = untilEnd(next[0], ZERO);
      now = next.map((view, i) => untilEnd(view, before[i]));
    }
    return [stack(outputs, 0), ...now];
  });
  const [all, ...last] = results[0].map((_, i) =>
    stack(
      results.map((views) => views[i]),
      i ? 0 : 1,
    ),
  );
  node.host = null;
  return [isBatchFirst ? permute(all, [2, 0, 1, 3]) : all, ...last.map(turned)];
}

/** @type {Operator} */
export function RNN(node) {
  /** @type {Step} */
  const step = ({ recur, activations: [f] }, input, [h]) => [
    map([input, recur(h)], (a, b) => f(`${a} + ${b}`)),
  ];
  return unroll(node, { gates: 1, states: 1, activations: ['Tanh'], step });
}

/** @type {Operator} */
export function GRU(node) {
  const resetsLast = node.int('linear_before_reset', 0);
  /** @type {Step} */
  function step({ gate, recur, activations: [f, g] }, input, [h]) {
    const sums = recur(h, 0, resetsLast ? 3 : 2);
    const reset = map(
      [gate(input, 1), gate(sums, 1), resetsLast ? gate(sums, 2) : h],
      (a, b, kept) => `${f(`${a} + ${b}`)} * ${kept}`,
    );
    const terms = [
      gate(input, 0),
      gate(sums, 0),
      gate(input, 2),
      resetsLast ? reset : recur(reset, 2, 1),
      h,
    ];
    /** @type {Expression} */
    const blend = (a, b, c, d, old) =>
      `(1 - ${f(`${a} + ${b}`)}) * ${g(`${c} + ${d}`)} + ${f(`${a} + ${b}`)} * ${old}`;
    return [map(terms, blend)];
  }
  return unroll(node, { gates: 3, states: 1, activations: ['Sigmoid', 'Tanh'], step });
}

/** @type {Operator} */
export function LSTM(node) {
  const isCoupled = node.int('input_forget', 0);
  /** @type {Step} */
  function step({ gate, recur, activations: [f, g, h], peepholes }, input, [hidden, memory]) {
    const sums = node.map([recur(hidden), input], (a, b) => `${a} + ${b}`);
    const [entry, exit, forget, news] = range(4).map((i) => gate(sums, i));
    const holes = peepholes ? range(3).map((i) => gate(peepholes, i)) : [];
    /** @type {(sum: string, state: string, hole?: string) => string} */
    const opening = (sum, state, hole) => f(hole ? `${sum} + ${hole} * ${state}` : sum);
    const next = map([entry, forget, news, memory, ...holes], (i, k, x, c, pi, _, pk) => {
      const kept = isCoupled ? `(1 - ${opening(i, c, pi)})` : opening(k, c, pk);
      return `${kept} * ${c} + ${opening(i, c, pi)} * ${g(x)}`;
    });
    return [map([exit, next, ...holes], (o, c, _, po) => `${opening(o, c, po)} * ${h(c)}`), next];
  }
  return unroll(node, { gates: 4, states: 2, activations: ['Sigmoid', 'Tanh', 'Tanh'], step });
}
