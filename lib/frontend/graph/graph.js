import { checkLimit } from '../limits.js';
import { Block, Node } from './node.js';

/** Functions of `Math` that are operations of the graph under the name `Math.NAME`. */
export const TRANSCENDENTAL = (
  'acos acosh asin asinh atan atan2 atanh cbrt cos cosh exp expm1 hypot log log10 log1p log2 pow ' +
  'sin sinh tan tanh'
).split(' ');

/** @typedef {(...operands: number[]) => number | boolean} Fold */

const MATH = /** @type {Record<string, Fold>} */ (/** @type {unknown} */ (Math));

/** @type {Record<string, Fold | undefined>} What each pure operation means. */
export const MEANING = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => a / b,
  mod: (a, b) => a % b,
  neg: (a) => -a,
  number: (a) => a,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  shl: (a, b) => a << b,
  shr: (a, b) => a >> b,
  shr_u: (a, b) => a >>> b,
  iadd: (a, b) => (a + b) | 0,
  index: (a) => (Math.abs(a) < 2 ** 31 ? a | 0 : -(2 ** 31)),
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  eq: (a, b) => a === b,
  within: (index, length) => index >= 0 && index < length,
  truthy: (a) => Boolean(a),
  not: (a) => !a,
  both: (a, b) => Boolean(a && b),
  either: (a, b) => Boolean(a || b),
};
for (const name of 'abs min max floor ceil trunc round sqrt fround imul clz32'.split(' ')) {
  MEANING[name] = MATH[name];
}
for (const name of TRANSCENDENTAL) MEANING[`Math.${name}`] = MATH[name];

const BOOLEAN_RESULT = new Set(['lt', 'le', 'eq', 'within', 'truthy', 'not', 'both', 'either']);

export const ROUNDINGS = new Set(['floor', 'ceil', 'trunc', 'round']);

/** @type {(op: string, operands: number[]) => boolean} */
const givesWhole = (op, operands) =>
  ROUNDINGS.has(op) || (op === 'mod' && operands.every(Number.isSafeInteger));

/**
 * @param {Node} node
 * @param {number} value
 */
export const isConstant = (node, value) => node.isConstant && node.imm === value;

/** Builds nodes in order, folding what is constant. */
export class Graph {
  root = new Block();
  block = this.root;
  true = new Node('const', [], 1, true);
  false = new Node('const', [], 0, true);
  /** @type {Map<number | string, Node>} constants, and values that the launch gives */
  leaves = new Map();
  size = 0;
  operations = 0;

  /** Counts work towards the limit, whether or not it leaves a node behind. */
  spend(amount = 1) {
    checkLimit('operations', (this.operations += amount));
  }

  /**
   * @param {number | string} key
   * @param {() => Node} make
   */
  leaf(key, make) {
    let node = this.leaves.get(key);
    if (!node) this.leaves.set(key, (node = make()));
    return node;
  }

  /** @param {number | boolean} value */
  constant(value) {
    if (typeof value === 'boolean') return value ? this.true : this.false;
    return this.leaf(Object.is(value, -0) ? '-0' : value, () => new Node('const', [], value));
  }

  /**
   * @template {Node} T
   * @param {T} node
   */
  append(node) {
    this.spend();
    this.size++;
    node.block = this.block;
    this.block.nodes.push(node);
    return node;
  }

  /**
   * @param {string} op
   * @param {...Node} args
   * @returns {Node}
   */
  op(op, ...args) {
    const meaning = MEANING[op];
    if (meaning && args.every((arg) => arg.isConstant)) {
      const values = args.map((arg) => arg.imm);
      const result = meaning(...values);
      // As a constant, an infinite or NaN result would no longer count as whole.
      if (Number.isSafeInteger(result) || !givesWhole(op, values)) return this.constant(result);
    }
    return this.append(new Node(op, args, 0, BOOLEAN_RESULT.has(op)));
  }

  /** @param {Node} value */
  truthy(value) {
    return value.bool ? value : this.op('truthy', value);
  }

  /** @param {Node} condition */
  not(condition) {
    return condition.op === 'not' ? condition.args[0] : this.op('not', condition);
  }

  /**
   * @param {Node} a
   * @param {Node} b
   */
  both(a, b) {
    if (a === b || b === this.true || a === this.false) return a;
    return a === this.true || b === this.false ? b : this.op('both', a, b);
  }

  /**
   * @param {Node} a
   * @param {Node} b
   */
  either(a, b) {
    if (a === b || b === this.false || a === this.true) return a;
    return a === this.false || b === this.true ? b : this.op('either', a, b);
  }

  /**
   * @param {Node} condition
   * @param {Node} a
   * @param {Node} b
   * @returns {Node}
   */
  select(condition, a, b) {
    if (a === b || condition === this.true) return a;
    if (condition === this.false) return b;
    const bool = a.bool && b.bool;
    if (bool && b === this.false) return this.both(condition, a);
    if (bool && a === this.true) return this.either(condition, b);
    if (bool && a === this.false) return this.both(this.not(condition), b);
    if (bool && b === this.true) return this.either(this.not(condition), a);
    return this.append(new Node('select', [condition, a, b], 0, bool));
  }

  /**
   * `a * b + c` for 32-bit indices.
   * @param {Node} a
   * @param {Node} b
   * @param {Node} c
   */
  offset(a, b, c) {
    if (isConstant(a, 0)) return c;
    const product = isConstant(b, 1) ? a : isConstant(a, 1) ? b : this.op('imul', a, b);
    return isConstant(c, 0) ? product : this.op('iadd', product, c);
  }
}
