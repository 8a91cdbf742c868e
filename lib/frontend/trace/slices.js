// Arrays whose length is not a constant: parts of other arrays, and local arrays that the launch's
// sizes and arguments bound.

import { TRANSFER, anyFloat, exactly, wholeRange } from '../graph/facts.js';
import { Node, Parameter } from '../graph/node.js';
import { LIMITS, checkLimit } from '../limits.js';
import { isDefined } from './absence.js';
import * as arrays from './arrays.js';
import { blank, freeze, merge } from './merge.js';
import { DerivedArray, Pointer, Tuple, isEmpty } from './values.js';

/** @typedef {import('../types.js').Sizes} Sizes */
/** @typedef {import('./arrays.js').AnyArray} AnyArray */
/** @typedef {import('./tracer.js').Tracer} Tracer */
/** @typedef {import('./values.js').Site} Site */
/** @typedef {import('./values.js').Value} Value */

const DEEPEST_LENGTH = 12;

export class Slice extends DerivedArray {
  /** @type {Site | undefined} the call of `slice` that it stands for, while nothing writes to it */
  copiedAt;
  /** @type {Node[]} */
  limits = [];

  /**
   * @param {Tracer} t
   * @param {AnyArray} whole
   * @param {Node} start
   * @param {Node} count
   */
  constructor(t, whole, start, count) {
    super(t);
    this.whole = whole;
    this.start = start;
    this.count = count;
  }

  length() {
    return this.count;
  }

  /** @type {DerivedArray['read']} */
  read(position, site) {
    return arrays.readElement(this.t, this.whole, this.inWhole(position, 'read'), site);
  }

  /** @type {DerivedArray['write']} */
  write(position, value, site) {
    const { t, copiedAt } = this;
    if (copiedAt) t.hints.need(t.hints.inMemory, copiedAt);
    arrays.writeElement(t, this.whole, this.inWhole(position, 'write'), value, site);
  }

  /**
   * Where an element is in the whole array, or -1 if it is outside the slice.
   * @param {Node} position
   * @param {'read' | 'write'} use
   */
  inWhole(position, use) {
    const { t, start, count } = this;
    const { graph } = t;
    const index = graph.op('index', position);
    t.checkBounds(use, 'an array', index, () => count);
    const isInside = graph.op('within', index, count);
    return graph.select(isInside, graph.op('add', start, index), graph.constant(-1));
  }

  /** @returns {Value} */
  blank() {
    const { t } = this;
    const zero = t.graph.constant(0);
    return this.like(blank(t, freeze(t, this.whole)), zero, zero);
  }

  /** @type {DerivedArray['merge']} */
  merge(other, join, inLoop) {
    if (!(other instanceof Slice) || this.whole instanceof Tuple) return undefined;
    const { t } = this;
    if (other.copiedAt !== this.copiedAt) {
      for (const { copiedAt } of [this, other]) if (copiedAt) t.keepInMemory(copiedAt);
    }
    const whole = merge(t, freeze(t, this.whole), freeze(t, other.whole), join, inLoop);
    return this.like(whole, join(this.start, other.start), join(this.count, other.count));
  }

  /**
   * @param {unknown} whole
   * @param {Node} start
   * @param {Node} count
   */
  like(whole, start, count) {
    const array = /** @type {Value} */ (whole);
    if (!arrays.isArray(array)) return array;
    return Object.assign(new Slice(this.t, array, start, count), { copiedAt: this.copiedAt });
  }
}

/**
 * `subarray`, whose ends may count back from the end.
 * @param {Tracer} t
 * @param {AnyArray} array
 * @param {Value[]} ends
 * @param {Site} site
 */
export function sliceOf(t, array, [from, to], site) {
  const { graph } = t;
  const [zero, length] = [graph.constant(0), arrays.lengthOf(t, array)];
  /** @param {Value} end */
  const resolve = (end) => {
    const whole = graph.op('trunc', t.number(end, site));
    const given = graph.select(graph.truthy(whole), whole, zero);
    const counted = graph.select(
      graph.op('lt', given, zero),
      graph.op('add', given, length),
      given,
    );
    return graph.op('or', graph.op('max', graph.op('min', counted, length), zero), zero);
  };
  const hasEnd = isEmpty(to) || t.presence.has(to) ? isDefined(t, to, site) : graph.true;
  const [start, end] = [resolve(from), graph.select(hasEnd, resolve(to), length)];
  const count = graph.op('max', graph.op('sub', end, start), zero);
  if (array instanceof Tuple && !t.keepInMemory(array.shape.family.site) && !t.hints.changed) {
    throw t.misuse(array, site, 'an array of numbers');
  }
  const slice = /** @type {Slice} */ (
    array instanceof Slice
      ? array.like(array.whole, graph.op('add', array.start, start), count)
      : new Slice(t, array, start, count)
  );
  slice.limits = limitsOf(t, array);
  if (from instanceof Node && to instanceof Node && hasEnd === graph.true)
    slice.limits.push(distance(t, from, to));
  return slice;
}

/**
 * Numbers that are no less than an array's length.
 * @param {Tracer} t
 * @param {AnyArray} array
 * @returns {Node[]}
 */
export function limitsOf(t, array) {
  const length = arrays.lengthOf(t, array);
  return array instanceof Slice ? [length, ...array.limits, ...limitsOf(t, array.whole)] : [length];
}

/**
 * `slice`. Part of an input is copied only if it turns out to be written.
 * @param {Tracer} t
 * @param {AnyArray} array
 * @param {Value[]} ends
 * @param {Site} site
 */
export function copyOfSlice(t, array, ends, site) {
  const part = sliceOf(t, array, ends, site);
  const isLocal = part.whole instanceof Pointer || part.whole instanceof Tuple;
  if (!isLocal && !t.hints.inMemory.has(site)) return Object.assign(part, { copiedAt: site });
  const copy = makeSized(t, part.count, site, arrays.elementOf(array), limitsOf(t, part));
  arrays.forEachIndex(t, part.count, site, (index) =>
    arrays.writeElement(t, copy, index, arrays.readElement(t, part, index, site), site),
  );
  return copy;
}

/**
 * No less than the length of a slice between two ends such as `x - 1` and `x + 2`.
 * @param {Tracer} t
 * @param {Node} from
 * @param {Node} to
 */
function distance({ graph }, from, to) {
  /** @type {(node: Node) => [Node, number]} */
  const split = (node) => {
    const [base, offset] = node.args;
    if (!['add', 'sub'].includes(node.op) || !offset.isConstant) return [node, 0];
    const [inner, more] = split(base);
    return [inner, more + (node.op === 'add' ? offset.imm : -offset.imm)];
  };
  const [[a, before], [b, after]] = [split(from), split(to)];
  // Ends of different signs count from different ends of the array.
  return graph.constant(a === b && after >= before ? Math.ceil(after - before) : Infinity);
}

/**
 * A local array of zeros, with room for the longest that this launch could ask for.
 * @param {Tracer} t
 * @param {Node} length
 * @param {Site} site
 * @param {import('../types.js').ElementType} [element]
 * @param {Node[]} [limits] each of which is no less than the length
 */
export function makeSized(t, length, site, element, limits = [length]) {
  const { graph } = t;
  if (length.isConstant && Number.isInteger(length.imm) && length.imm >= 0) {
    checkLimit('localElements', length.imm);
    return arrays.makeZeros(t, length.imm, site, element);
  }
  const capacity = t.isExact
    ? undefined
    : t.dialect.ask((sizes) => {
        /** @param {boolean} isExact */
        const most = (isExact) =>
          Math.min(...limits.map((node) => rangeOf(node, sizes, isExact).hi));
        // Rounded sizes make for few variants, but may not fit.
        return Math.floor(most(false) <= LIMITS.localElements.most / 4 ? most(false) : most(true));
      });
  if (capacity === undefined || !(capacity < Infinity)) {
    const advice =
      "Make it of literals, constants, whole-number arguments and arrays' lengths, " +
      'or cap it, as in Math.min(length, 64).';
    throw t.error('TYPE', site, "A local array's length must be known when it is called", advice);
  }
  const count = element ? graph.op('trunc', length) : length;
  const index = graph.op('index', count);
  const explain = () => 'A local array cannot have a negative or fractional length';
  const isLength = graph.both(
    graph.op('eq', index, count),
    graph.op('le', graph.constant(0), index),
  );
  const code = t.faults.push({ kind: 'write', name: 'a local array', explain });
  t.state.branch(graph.not(isLength), () => void graph.append(new Node('fail', [index], code)));
  const whole = arrays.makeZerosInMemory(t, Math.max(capacity, 1), index, site, element);
  return new Slice(t, whole, graph.constant(0), index);
}

/**
 * @param {Node} node
 * @param {Sizes} sizes
 * @param {boolean} isExact
 * @returns {import('../graph/facts.js').NumberFacts}
 */
function rangeOf(node, sizes, isExact, depth = DEEPEST_LENGTH) {
  if (node.isConstant) return exactly(node.imm);
  const isThreads = node.op === 'thread' || node.op === 'size';
  if (node instanceof Parameter || isThreads) {
    /** @type {import('../types.js').SizeSource} */
    const source = node instanceof Parameter ? node.source : { from: 'threads', axis: node.imm };
    const bound = sizes.bound(source);
    const size = isExact && source.from !== 'argument' ? sizes.exactly(source) : bound;
    if (!(bound < Infinity)) return anyFloat();
    return wholeRange(source.from === 'argument' ? -size : 0, size);
  }
  const rule = depth > 0 && node.op !== 'phi' && TRANSFER[node.op];
  return rule
    ? rule(...node.args.map((arg) => rangeOf(arg, sizes, isExact, depth - 1)))
    : anyFloat();
}
