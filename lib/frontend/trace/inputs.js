// Reading the arrays that a launch binds: arguments, constants and tables.

import { INT_MAX } from '../graph/facts.js';
import { isConstant } from '../graph/graph.js';
import { Access } from '../graph/node.js';
import { View } from './values.js';

/** @typedef {import('../graph/node.js').InputArray} InputArray */
/** @typedef {import('../graph/node.js').Node} Node */
/** @typedef {import('./tracer.js').Tracer} Tracer */

/**
 * @param {Tracer} t
 * @param {unknown} key
 * @param {() => Omit<InputArray, 'id' | 'ownCell'>} describe
 */
export function inputView(t, key, describe) {
  let view = t.inputs.get(key);
  if (!view) {
    const array = { id: t.inputs.size, ownCell: true, ...describe() };
    view = new View([array], t.graph.constant(array.id), []);
    t.inputs.set(key, view);
  }
  return view;
}

/**
 * @param {Tracer} t
 * @param {InputArray} array
 * @param {number} axis
 */
function extent(t, { kind, source }, axis) {
  if (axis >= kind.rank) return t.graph.constant(1);
  if (source.from === 'argument' || source.from === 'constant') {
    return t.parameter({ from: 'extent', array: source, axis }, 'extent');
  }
  return t.graph.constant(source.from === 'table' ? source.data.length : 0);
}

/**
 * Runs `read` for the array that the view turns out to be.
 * @param {Tracer} t
 * @param {View} view
 * @param {(array: InputArray, chosen: Node) => Node[]} read
 */
function choose(t, { arrays, which }, read) {
  const { graph } = t;
  if (arrays.length === 1 && isConstant(which, arrays[0].id)) return read(arrays[0], graph.true);
  /** @type {Node[]} */
  let values = [];
  for (const array of arrays) {
    const chosen = graph.op('eq', which, graph.constant(array.id));
    const others = values;
    values = read(array, chosen).map((value, i) =>
      graph.select(chosen, value, others[i] ?? graph.constant(0)),
    );
  }
  return values;
}

/**
 * @param {Tracer} t
 * @param {View} view
 */
export function viewLength(t, view) {
  const axis = view.arrays[0].kind.rank - 1 - view.indices.length;
  return choose(t, view, (array) => [extent(t, array, axis)])[0];
}

/**
 * The elements of one cell. Indexing is flat: the last index is x, and missing ones are 0.
 * @param {Tracer} t
 * @param {View} view
 * @returns {Node[]}
 */
export function readView(t, view) {
  const { graph } = t;
  const indices = view.indices.toReversed();
  return choose(t, view, (array, chosen) => {
    const { vector = 1, normalized, rank } = array.kind;
    const { dimensions } = t.signature;
    array.ownCell &&=
      rank === dimensions &&
      indices.length === rank &&
      indices.every((index, axis) => index === t.along('thread', axis));

    const first = flatIndex(t, array, indices);
    return Array.from({ length: vector }, (_, component) => {
      const index = graph.offset(first, graph.constant(1), graph.constant(component));
      if (component === 0 && t.signature.checkBounds) {
        const length = () => graph.append(new Access('length', array, []));
        t.state.branch(chosen, () => t.checkBounds('read', array.label, index, length));
      }
      const value = graph.append(new Access('load', array, [index]));
      return normalized ? graph.op('div', value, graph.constant(255)) : value;
    });
  });
}

/**
 * The position of a cell's first element.
 * @param {Tracer} t
 * @param {InputArray} array
 * @param {Node[]} indices x first
 */
function flatIndex(t, array, indices) {
  const { graph } = t;
  const zero = graph.constant(0);
  const factors = [
    graph.constant(array.kind.vector ?? 1),
    extent(t, array, 0),
    extent(t, array, 1),
  ];
  let stride = graph.constant(1);
  const bounded = indices.map((index, axis) => {
    stride = graph.offset(stride, factors[axis], zero);
    if (isConstant(stride, 1) || isConstant(index, 0)) return graph.op('index', index);
    // Each axis has its own reach, so that several wild indices cannot add up to a tame one.
    const reach = graph.constant(INT_MAX >> (indices.length - 1 - axis));
    return graph.op('row', index, stride, reach);
  });
  const cell = bounded.reduceRight(
    (outer, index, axis) => graph.offset(outer, factors[axis + 1] ?? zero, index),
    zero,
  );
  return graph.offset(cell, factors[0], zero);
}
