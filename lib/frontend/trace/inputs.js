// Reading the arrays that a launch binds: arguments, constants and tables.

import { createError } from '../../core/errors.js';
import { isConstant } from '../graph/graph.js';
import { Access } from '../graph/node.js';
import { presenceOf, thereIf } from './absence.js';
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
 * A row or a plane of a view.
 * @param {Tracer} t
 * @param {View} view
 * @param {Node} position
 */
export function partOf(t, view, position) {
  const { graph } = t;
  const part = new View(view.arrays, view.which, [...view.indices, position]);
  const isInside = () => graph.op('within', graph.op('index', position), viewLength(t, view));
  return thereIf(t, part, () => graph.both(presenceOf(t, view), isInside()));
}

/**
 * The elements of one cell, which are absent outside the array. The last index is x. With fewer
 * indices than axes, they count through the flat data.
 * @param {Tracer} t
 * @param {View} view
 * @returns {Node[]}
 */
export function readView(t, view) {
  const { graph } = t;
  const positions = view.indices.toReversed();
  let [present, isBoolean] = [graph.false, graph.false];
  const elements = choose(t, view, (array, chosen) => {
    const { vector = 1, normalized, rank } = array.kind;
    if (readsBooleans(t, array)) isBoolean = graph.either(isBoolean, chosen);
    array.ownCell &&=
      rank === t.signature.dimensions &&
      positions.length === rank &&
      positions.every((position, axis) => position === t.along('thread', axis));

    const axes =
      positions.length < rank ? flatAxis(t, array, positions) : ownAxes(t, array, positions);
    if (t.signature.checkBounds) {
      t.state.branch(chosen, () =>
        axes.forEach(({ index, length }, axis) =>
          t.checkBounds(
            'read',
            array.label,
            index,
            () => length,
            axes.length > 1 ? axis : undefined,
          ),
        ),
      );
    }
    const isInside = () =>
      axes.reduce(
        (all, { index, length }) => graph.both(all, graph.op('within', index, length)),
        graph.true,
      );
    // A load gives 0 beyond the ends of the data, but knows nothing of rows.
    const guard = axes.length > 1 || vector > 1 ? isInside() : undefined;
    if (t.hints.absence.size)
      present = graph.either(present, graph.both(chosen, guard ?? isInside()));

    const zero = graph.constant(0);
    const cell = axes.reduceRight(
      (outer, { index, length }) => graph.offset(outer, length, index),
      zero,
    );
    return Array.from({ length: vector }, (_, component) => {
      const index = graph.offset(cell, graph.constant(vector), graph.constant(component));
      const value = graph.select(guard ?? graph.true, graph.append(new Access(array, index)), zero);
      if (chosen === graph.true) noteOwnRead(t, array, positions, value);
      return normalized ? graph.op('div', value, graph.constant(255)) : value;
    });
  });
  /** @type {import('./absence.js').Note[]} */
  const marks = isBoolean === graph.false ? [] : [[t.marks.boolean, isBoolean]];
  return elements.map((element) => thereIf(t, element, () => present, marks));
}

/**
 * Whether an array was given as booleans, in a kernel that could tell.
 * @param {Tracer} t
 * @param {InputArray} array
 */
function readsBooleans(t, { kind: { booleans }, label }) {
  if (!booleans || !t.hints.note('boolean', 'arises')) return false;
  if (booleans === 'all') return true;
  throw createError(
    'ERR_KERNEL_TYPE',
    `The ${label} mixes booleans with numbers, which the kernel would have to tell apart. ` +
      'Pass them in separate arrays, or compare with == and != alone.',
  );
}

/**
 * @param {Tracer} t
 * @param {InputArray} array
 * @param {Node[]} positions x first
 */
const ownAxes = (t, array, positions) =>
  positions.map((position, axis) => ({
    index: t.graph.op('index', position),
    length: extent(t, array, axis),
  }));

/**
 * @param {Tracer} t
 * @param {InputArray} array
 * @param {Node[]} positions x first
 */
function flatAxis(t, array, positions) {
  const { graph } = t;
  const [x, y] = positions.map((position) => graph.op('trunc', position));
  const [width, height, depth] = [0, 1, 2].map((axis) => extent(t, array, axis));
  const position = y ? graph.op('add', graph.op('mul', y, width), x) : x;
  const length = graph.op('imul', graph.op('imul', width, height), depth);
  return [{ index: graph.op('index', position), length }];
}

/**
 * The thread axis behind each index, if there is nothing else to them.
 * @param {Tracer} t
 * @param {Node[]} positions
 */
function threadAxes(t, positions) {
  const axes = positions.map((position) =>
    [0, 1, 2].findIndex((axis) => position === t.along('thread', axis)),
  );
  return axes.includes(-1) || positions.every(({ isConstant }) => isConstant) ? undefined : axes;
}

/**
 * @param {Tracer} t
 * @param {InputArray} array
 * @param {Node[]} positions x first
 * @param {Node} value
 */
function noteOwnRead(t, { source }, positions, value) {
  if (source.from !== 'argument' || t.graph.block !== t.graph.root) return;
  const axes = threadAxes(t, positions);
  if (axes) t.ownReads.push({ value, read: { index: source.index, axes } });
}

/**
 * How many elements a view has as one cell of an output, or undefined where it stands for a number.
 * gpu.js's programs read nested data flat, as in `return a[this.thread.x]` with a thread for each
 * element. A row that is too long for a cell can mean nothing else, if threads outnumber the rows.
 * @param {Tracer} t
 * @param {View} view
 * @param {number} longest cell
 */
export function rowLength(t, { arrays, indices }, longest) {
  const [{ kind, source }] = arrays;
  if (indices.length !== kind.rank - 1 || (kind.vector ?? 1) > 1) return undefined;
  if (source.from !== 'argument' && source.from !== 'constant') return undefined;
  const isOwn = indices.length === 1 && indices[0] === t.along('thread', 0);
  const length = t.dialect.ask((sizes) => {
    /** @param {number} axis */
    const along = (axis) => sizes.exactly({ from: 'extent', array: source, axis });
    /** @param {number} axis */
    const threads = (axis) => sizes.exactly({ from: 'threads', axis });
    const [width, rows] = [along(0), along(1) * along(2)];
    if (indices.length === 0) return width <= longest ? width : 0;
    if (width > longest) return threads(0) * threads(1) * threads(2) > rows ? 0 : width;
    return isOwn && threads(0) > rows ? 0 : width;
  });
  return length || undefined;
}
