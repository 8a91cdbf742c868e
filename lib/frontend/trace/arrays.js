// Making, reading and writing arrays. A local array is a variable for each element where it can be,
// a table if it is long and constant, and otherwise memory.

import { exactly, is32Bit, union, wholeRange } from '../graph/facts.js';
import { LocalAccess, Node, Pool } from '../graph/node.js';
import { checkLimit } from '../limits.js';
import { presenceOf, thereIf } from './absence.js';
import { inputView, partOf, readView, viewLength } from './inputs.js';
import { MARKS, markOf } from './marks.js';
import { blank, freeze, merge } from './merge.js';
import { Pointer, Tuple, Unreached, View, isGiven } from './values.js';

/** @typedef {import('../types.js').ElementType} ElementType */
/** @typedef {import('./tracer.js').Tracer} Tracer */
/** @typedef {import('./values.js').Family} Family */
/** @typedef {import('./values.js').Site} Site */
/** @typedef {import('./values.js').Value} Value */
/** @typedef {Tuple | Pointer | View | import('./values.js').Given} AnyArray */

const LONGEST_TUPLE = 16;
const MOST_INDICES = 3;
const LOCAL = 'a local array';

/**
 * @param {Tracer} t
 * @param {Value[]} items
 * @param {Site} site
 * @param {{ keys?: string[], element?: ElementType }} [options]
 * @returns {Value}
 */
export function makeArray(t, items, site, { keys, element } = {}) {
  if (element) items = items.map((item) => convert(t, t.number(item, site), element));
  const { indexed, inMemory } = t.hints;
  const numbers = items.filter((item) => item instanceof Node);
  const isFlat = !keys && numbers.length === items.length && items.length > 0;
  if (isFlat && (indexed.has(site) || inMemory.has(site))) {
    const isTable = !inMemory.has(site) && numbers.every((item) => item.isConstant);
    const table = isTable && makeTable(t, numbers, site, element);
    if (table) return table;
    const array = allocate(t, items.length, element);
    numbers.forEach((item, i) => store(t, array, t.graph.constant(i), item, item));
    return array;
  }
  return t.tuple(items, { family: t.family(site), keys, element });
}

/**
 * @param {Tracer} t
 * @param {number} length
 * @param {Site} site
 * @param {ElementType} [element]
 */
export function makeZeros(t, length, site, element) {
  if (length > LONGEST_TUPLE) {
    return makeZerosInMemory(t, length, t.graph.constant(length), site, element);
  }
  return makeArray(t, Array(length).fill(firstValue(t, element)), site, { element });
}

/**
 * @param {Tracer} t
 * @param {number} capacity
 * @param {Node} length how much of it is used
 * @param {Site} site
 * @param {ElementType} [element]
 */
export function makeZerosInMemory(t, capacity, length, site, element) {
  const zero = firstValue(t, element);
  const array = allocate(t, capacity, element);
  forEachIndex(t, length, site, (index) => store(t, array, index, zero, zero));
  return array;
}

/**
 * 0 in a typed array, and a hole in a plain one.
 * @param {Tracer} t
 * @param {ElementType} [element]
 */
function firstValue(t, element) {
  const { graph } = t;
  if (element) return graph.constant(0);
  return thereIf(t, graph.append(new Node('number', [graph.constant(0)])), () => graph.false);
}

/** @type {WeakSet<Family | Pool>} */
const holey = new WeakSet();

/** @type {(array: Value) => Family | Pool | undefined} */
function storageOf(array) {
  if (isGiven(array)) return 'whole' in array ? storageOf(array.whole) : undefined;
  return array instanceof Tuple
    ? array.shape.family
    : array instanceof Pointer
      ? array.pool
      : undefined;
}

/**
 * Notes whether a local array, just made or filled, may have holes.
 * @param {Value} array
 * @param {boolean} mayHave
 */
export function markHoles(array, mayHave) {
  const storage = storageOf(array);
  if (storage && mayHave) holey.add(storage);
  else if (storage) holey.delete(storage);
  return array;
}

/** @param {AnyArray} array */
export const mayHaveHoles = (array) => holey.has(Object(storageOf(array)));

/**
 * The type of a typed array's elements, or undefined for a plain array.
 * @param {AnyArray} array
 * @returns {ElementType | undefined}
 */
export function elementOf(array) {
  if (isGiven(array)) return 'whole' in array ? elementOf(array.whole) : undefined;
  if (!(array instanceof View)) return (array instanceof Tuple ? array.shape : array).element;
  const [{ kind, source, element }] = array.arrays;
  if (source.from === 'table') return element;
  const holdsNumbers = array.indices.length >= kind.rank - 1 && (kind.vector ?? 1) === 1;
  return holdsNumbers && !kind.isPlain && kind.element !== 'float16' ? kind.element : undefined;
}

/**
 * @param {Tracer} t
 * @param {Node[]} items
 * @param {Site} site
 * @param {ElementType} [element]
 * @returns {View | undefined} none for values that its elements could not hold
 */
function makeTable(t, items, site, element) {
  const values = items.map((item) => item.imm);
  const range = values.map(exactly).reduce(union, wholeRange(0, 0, true));
  const { doubleTables } = t.dialect;
  const isWhole = is32Bit(range) && !range.minusZero;
  if (range.whole && !is32Bit(range) && !doubleTables) return undefined;
  const count = items.filter((item) => item.bool).length;
  const booleans = count === items.length ? 'all' : undefined;
  if (count && !booleans && t.hints.note('boolean', 'arises')) return undefined;
  const isDouble = doubleTables && values.some((value) => !Object.is(Math.fround(value), value));
  const view = inputView(t, `table ${site.start} ${element} ${booleans} ${values}`, () => {
    const Data = isWhole ? Int32Array : isDouble ? Float64Array : Float32Array;
    return {
      label: LOCAL,
      element,
      contents: isWhole ? range : undefined,
      kind: { element: isWhole ? 'int32' : isDouble ? 'float64' : 'float32', rank: 1, booleans },
      source: { from: 'table', data: new Data(values) },
    };
  });
  t.tableSites.set(view.arrays[0], site);
  return view;
}

/**
 * @param {Tracer} t
 * @param {number} length
 * @param {ElementType} [element]
 */
function allocate(t, length, element) {
  checkLimit('localElements', length);
  const pool = new Pool();
  return new Pointer(pool, t.state.allocate(pool, length), length, element);
}

/**
 * @param {Tracer} t
 * @param {Pointer} array
 * @param {Node} index
 * @param {Node} number
 * @param {Value} value what the number stands for
 */
function store(t, { pool, base, length, element }, index, number, value) {
  const { graph, hints } = t;
  const marks = MARKS.map((mark) => {
    const holds = element ? graph.false : markOf(t, mark, value);
    return holds !== graph.false && hints.note(mark, 'arises') ? holds : graph.false;
  });
  const args = [base, index, number, element ? graph.true : presenceOf(t, value), ...marks];
  graph.append(new LocalAccess('local_store', pool, args, length));
}

/**
 * @param {Tracer} t
 * @param {Pointer} array
 * @param {Node} index
 */
function load(t, { pool, base, length, element }, index) {
  /** @type {(op: string, flag?: number) => Node} */
  const read = (op, flag) => t.graph.append(new LocalAccess(op, pool, [base, index], length, flag));
  /** @type {import('./absence.js').Note[]} */
  const marks = MARKS.flatMap((mark, i) =>
    !element && t.hints.keeps(mark) ? [[t.marks[mark], read('local_has', i + 1)]] : [],
  );
  if (t.isExact && element) return read('local_load');
  return thereIf(t, read('local_load'), () => read('local_has'), marks);
}

/**
 * A loop of the language's own, from `first` up to `length`.
 * @param {Tracer} t
 * @param {Node} length
 * @param {Site} site
 * @param {(index: Node) => void} visit
 */
export function forEachIndex({ graph, state }, length, site, visit, first = 0) {
  const counter = state.slot(site, graph.constant(first));
  state.loop(site, 'internal', () => {
    const index = /** @type {Node} */ (state.read(counter));
    state.exit(graph.not(graph.op('lt', index, length)));
    visit(index);
    state.write(counter, graph.op('add', index, graph.constant(1)));
  });
}

/**
 * What a typed array keeps of a value.
 * @param {Pick<Tracer, 'graph'>} t
 * @param {Node} value
 * @param {ElementType | undefined} element
 * @returns {Node}
 */
export function convert({ graph }, value, element) {
  /** @type {(op: string, operand: Node, constant: number) => Node} */
  const apply = (op, operand, constant) => graph.op(op, operand, graph.constant(constant));
  switch (element) {
    case 'float32':
      return graph.op('fround', value);
    case 'int32':
      return apply('or', value, 0);
    case 'uint32':
      return apply('shr_u', value, 0);
    case 'int16':
      return apply('shr', apply('shl', value, 16), 16);
    case 'int8':
      return apply('shr', apply('shl', value, 24), 24);
    case 'uint16':
      return apply('and', value, 0xffff);
    case 'uint8':
      return apply('and', value, 0xff);
    case 'uint8clamped':
      return apply('or', graph.op('nearest', apply('min', apply('max', value, 0), 255)), 0);
    default:
      return element ? graph.op('number', value) : value;
  }
}

/**
 * @param {Value} value
 * @returns {value is AnyArray}
 */
export function isArray(value) {
  if (isGiven(value)) return value.isArray;
  return value instanceof Tuple
    ? !value.shape.keys
    : value instanceof Pointer || value instanceof View;
}

/**
 * @param {Tracer} t
 * @param {AnyArray} array
 * @returns {Node}
 */
export function lengthOf(t, array) {
  if (isGiven(array)) return array.length();
  if (array instanceof View) return viewLength(t, array);
  return t.graph.constant(array instanceof Tuple ? array.cells.length : array.length);
}

/**
 * Every element of an array whose length is known.
 * @param {Tracer} t
 * @param {Value} array
 * @param {Site} site
 */
export function elementsOf(t, array, site) {
  const length = isArray(array) && lengthOf(t, array);
  if (isGiven(array)) array.iterate(site);
  if (length) t.needFixed(length);
  if (!length || !length.isConstant) throw t.misuse(array, site, 'an array of fixed length');
  return Array.from({ length: length.imm }, (_, i) =>
    readElement(t, array, t.graph.constant(i), site),
  );
}

/**
 * @param {Tracer} t
 * @param {Value} array
 * @param {Node} position
 * @param {Site} site of the array
 * @param {boolean} [indexedAgain] as in `a[0][x]`, which flat indexing allows on any input
 * @returns {Value}
 */
export function readElement(t, array, position, site, indexedAgain = false) {
  const { graph } = t;
  if (array instanceof Unreached) return array;
  if (!isArray(array)) throw t.misuse(array, site, 'an array');
  if (array instanceof View && array.arrays[0].kind.isEmpty) return new Unreached(graph.false);
  if (isGiven(array)) return array.get(position, site);
  t.checkPosition(position, site);
  if (array instanceof View) {
    const { rank, vector = 1 } = array.arrays[0].kind;
    const given = array.indices.length + 1;
    if (given < rank || (indexedAgain && vector === 1 && given < MOST_INDICES)) {
      return partOf(t, array, position);
    }
    return readCell(t, new View(array.arrays, array.which, [...array.indices, position]), site);
  }
  const index = graph.op('index', position);
  t.checkBounds('read', LOCAL, index, () => lengthOf(t, array));
  if (array instanceof Pointer) return load(t, array, index);
  const { cells } = array;
  if (cells[index.imm] && index.isConstant) return t.state.read(cells[index.imm]);
  const like = cells.length ? freeze(t, t.state.read(cells[0])) : undefined;
  let found = merge(t, undefined, blank(t, like), (zero) => zero);
  searched(t, array, index).forEach((cell, i) => {
    const here = graph.op('eq', index, graph.constant(i));
    const item = freeze(t, t.state.read(cell));
    found = merge(t, item, freeze(t, found), (a, b) => graph.select(here, a, b));
  });
  return found;
}

/**
 * @param {Tracer} t
 * @param {View} view
 * @param {Site} site
 */
export function readCell(t, view, site) {
  const elements = readView(t, view);
  if (elements.length === 1) return elements[0];
  const cell = /** @type {Tuple | Pointer} */ (makeArray(t, elements, site));
  return thereIf(t, cell, () => presenceOf(t, elements[0]));
}

/**
 * The cells whose positions must be compared with an index that names none of them outright.
 * @param {Tracer} t
 * @param {Tuple} array
 * @param {Node} index
 */
function searched({ dialect, hints }, { cells, shape }, index) {
  if (index.isConstant) return [];
  if (cells.length <= dialect.longestSearch) return cells;
  hints.add(hints.indexed, shape.family.site);
  // A trace that will be repeated must not run into the limits.
  return hints.changed ? cells.slice(0, dialect.longestSearch) : cells;
}

/**
 * @param {Tracer} t
 * @param {Value} array
 * @param {Node} position
 * @param {Value} value
 * @param {Site} site of the array
 */
export function writeElement(t, array, position, value, site) {
  const { graph, state } = t;
  if (!isArray(array)) throw t.misuse(array, site, 'an array');
  if (isGiven(array)) return array.set(position, value, site);
  t.checkPosition(position, site);
  if (array instanceof View) return refuseInput(t, array, site);
  const index = graph.op('index', position);
  t.checkBounds('write', LOCAL, index, () => lengthOf(t, array));
  if (array instanceof Pointer) {
    const number = convert(t, t.number(value, site), array.element);
    return store(t, array, index, number, value);
  }
  const { cells, shape } = array;
  if (shape.element) value = convert(t, t.number(value, site), shape.element);
  else if (!cells.length || (index.isConstant && index.imm >= cells.length)) {
    const advice = 'Give it its full length at once, as in new Array(8).fill(0).';
    throw t.error('UNSUPPORTED', site, 'A local array cannot grow', advice);
  }
  if (index.isConstant && cells[index.imm]) writeCell(t, array, index.imm, value, site);
  searched(t, array, index).forEach((_, i) => {
    const here = graph.op('eq', index, graph.constant(i));
    state.branch(here, () => writeCell(t, array, i, value, site));
  });
}

/**
 * @param {Tracer} t
 * @param {View} view
 * @param {Site} site
 */
function refuseInput(t, { arrays }, site) {
  for (const array of arrays) {
    const literal = t.tableSites.get(array);
    if (!literal) throw readOnlyError(t, array.label, site);
    t.keepInMemory(literal);
  }
}

/**
 * @param {Tracer} t
 * @param {string} label of an argument or a constant
 * @param {Site} site
 */
export function readOnlyError(t, label, site) {
  const advice = "Return the cell's value, or use this.store in a kernel that has threads.";
  return t.error('TYPE', site, `The kernel cannot write to ${label}`, advice);
}

/**
 * @param {Tracer} t
 * @param {Tuple} tuple
 * @param {number} position
 * @param {Value} value
 * @param {Site} site
 */
export function writeCell(t, tuple, position, value, site) {
  const { frame, state } = t;
  if (tuple.shape.given) throw readOnlyError(t, tuple.shape.given, site);
  const refuse = () =>
    t.error(
      'UNSUPPORTED',
      site,
      'This changes an object or a nested array that two variables may or may not share',
      'Build a new one instead of changing it.',
      frame,
    );
  tuple.shape.family.writes.push({ time: state.clock++, unnamed: !tuple.isHeld(), refuse });
  state.write(tuple.cells[position], value);
}

/**
 * Once tracing is done, moves to memory each family in which copying could have hidden a write.
 * @param {Tracer} t
 */
export function checkSharing(t) {
  /** @type {Map<Family, Family[]>} */
  const groups = new Map();
  for (const family of t.families) {
    const group = groups.get(family.root) ?? [];
    groups.set(family.root, group);
    group.push(family);
  }
  for (const group of groups.values()) {
    const write = group.some((family) => family.copied) && findSharedWrite(group);
    if (write && !group.filter(({ site }) => t.keepInMemory(site)).length) throw write.refuse();
  }
}

/**
 * A write made while the group's arrays could be reached in two ways.
 * @param {Family[]} group
 */
function findSharedWrite(group) {
  const holders = [...new Set(group.flatMap((family) => [...family.holders]))];
  const births = holders.map((slot) => slot.born).sort((a, b) => a - b);
  const deaths = holders.map((slot) => slot.died).sort((a, b) => a - b);
  const writes = group.flatMap((family) => family.writes).sort((a, b) => a.time - b.time);
  let [born, dead] = [0, 0];
  return writes.find(({ time, unnamed }) => {
    while (births[born] <= time) born++;
    while (deaths[dead] <= time) dead++;
    return born - dead + Number(unnamed) > 1;
  });
}
