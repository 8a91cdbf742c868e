// Where float32 gives just what doubles would. Every node starts as exact, and sinks to what its
// operands allow:
//   EXACT    float32 holds the value, and float32 operations compute it
//   ROUNDED  float32 operations give the value as rounded once to float32
//   WIDE     neither
// One `+ - * /` or root of exact operands is ROUNDED, since rounding its double again is known to
// give the same float. Rounding keeps order, so a choice among values is as good as its worst.
import { SMALL_LIMIT } from '../kinds.js';
import { dividesWholes, isCounter } from './analyse.js';
import { is32Bit, isInt32, magnitude } from './facts.js';
import { ROUNDINGS } from './graph.js';
import { Access, Carried, LocalAccess, Parameter } from './node.js';
import { CHOICES, reachedFrom, valuesOf } from './uses.js';

/** @typedef {import('./node.js').Node} Node */
/** @typedef {import('./node.js').Pool} Pool */
/** @typedef {import('./sums.js').Sum} Sum */
/** @typedef {import('./uses.js').Users} Users */

export const [WIDE, ROUNDED, EXACT] = [0, 1, 2];

const ROUND_ONCE = new Set(['add', 'sub', 'mul', 'div', 'sqrt']);
const LOSE_NOTHING = new Set([...ROUNDINGS, 'nearest', 'mod']);

export class Narrowing {
  /** @type {Map<Node, number>} those below EXACT */
  #levels = new Map();
  /** @type {Set<Pool>} */
  #widePools = new Set();
  #double;
  #likeBlas;

  /**
   * @param {Users} users
   * @param {boolean} double otherwise all but whole values are float32 by definition
   * @param {Set<Node>} likeBlas the nodes of sums that may be formed in float32
   */
  constructor(users, double, likeBlas) {
    this.#double = double;
    this.#likeBlas = likeBlas;
    const pending = [...users.keys()];
    const localLoads = pending.filter(({ op }) => op === 'local_load');
    for (let node; (node = pending.pop());) {
      if (node.op === 'local_store') {
        const { root } = /** @type {LocalAccess} */ (node).pool;
        if (this.level(node.args[2]) === EXACT || this.#widePools.has(root)) continue;
        this.#widePools.add(root);
        for (const load of localLoads) pending.push(load);
      } else if (node.known && this.#sink(node)) {
        for (const user of users.get(node) ?? []) pending.push(user);
      }
    }
  }

  /** @param {Node} node */
  level(node) {
    if (node.isConstant) return Object.is(Math.fround(node.imm), node.imm) ? EXACT : ROUNDED;
    return this.#levels.get(node) ?? EXACT;
  }

  /** @param {Node} node */
  #sink(node) {
    const level = this.#allowed(node);
    if (level >= this.level(node)) return false;
    this.#levels.set(node, level);
    return true;
  }

  /** @param {Node} node */
  #allowed(node) {
    const { op, facts, args } = node;
    if (node.bool || node.isConstant || op === 'fround' || op === 'random') return EXACT;
    if (!facts.whole && !this.#double) return EXACT;
    if (this.#likeBlas.has(node)) return ROUNDED;
    const largest = integerSize(node);
    if (largest !== undefined) return largest <= SMALL_LIMIT ? EXACT : ROUNDED;
    if (node instanceof Parameter) return ROUNDED;
    if (node instanceof Access) return node.array.kind.element === 'float64' ? ROUNDED : EXACT;
    if (node instanceof LocalAccess) return this.#widePools.has(node.pool.root) ? WIDE : EXACT;
    if (node instanceof Carried && isCounter(node) && magnitude(facts) > SMALL_LIMIT) return WIDE;

    const worst = valuesOf(node).reduce(
      (level, value) => Math.min(level, this.level(value)),
      EXACT,
    );
    if (CHOICES.has(op) || (ROUNDINGS.has(op) && args[0].facts.whole)) return worst;
    if (!this.#double && ROUNDINGS.has(op)) return dividesWholes(args[0]) ? WIDE : EXACT;
    if (worst < EXACT) return WIDE;
    if (LOSE_NOTHING.has(op) || (facts.whole && magnitude(facts) <= SMALL_LIMIT)) return EXACT;
    if (op === 'div' && args[0].facts.whole && isSmallPowerOfTwo(args[1])) return EXACT;
    return ROUND_ONCE.has(op) ? ROUNDED : WIDE;
  }
}

/** @param {Node} node */
const isSmallPowerOfTwo = ({ isConstant, imm }) =>
  isConstant && Number.isInteger(imm) && imm > 0 && imm <= SMALL_LIMIT && (imm & (imm - 1)) === 0;

/**
 * How large a node may be, if 32-bit integer instructions give its value.
 * @param {Node} node
 */
function integerSize({ op, facts, args }) {
  if (op === 'mod' && args.every((arg) => is32Bit(arg.facts))) return magnitude(facts);
  if (ROUNDINGS.has(op)) {
    if (op === 'round' || !dividesWholes(args[0])) return undefined;
    const [a, b] = args[0].args.map((arg) => arg.facts);
    if (isInt32(a) && isInt32(b) && magnitude(a) <= SMALL_LIMIT) return magnitude(a);
  }
  return is32Bit(facts) && !facts.minusZero ? magnitude(facts) : undefined;
}

/**
 * The nodes of the sums that may be formed as BLAS forms them: products of float32 elements, added
 * up and stored as float32.
 * @param {Iterable<Sum>} sums
 * @param {Users} users
 * @param {(store: Node) => boolean} storesFloat32
 */
export function sumsLikeBlas(sums, users, storesFloat32) {
  /** @type {Set<Node>} */
  const nodes = new Set();
  for (const { outermost, partials, terms, total } of new Set(sums)) {
    const [first] = outermost.args;
    if (!total || !(first.isConstant || isElement(first)) || !terms.every(isProduct)) continue;
    const chosen = reachedFrom([total], (node) => (CHOICES.has(node.op) && users.get(node)) || []);
    /** @param {Node} node */
    const isResult = (node) => CHOICES.has(node.op) || (node.op === 'store' && storesFloat32(node));
    if ([...chosen].every(isResult)) for (const node of partials) nodes.add(node);
  }
  return nodes;
}

/**
 * Whether it is one of some values, or 0 in their place.
 * @param {Node} node
 * @param {(node: Node) => boolean} isValue
 * @returns {boolean}
 */
function isOneOf(node, isValue, depth = 6) {
  if (!['number', 'neg', 'select', 'phi'].includes(node.op)) return isValue(node);
  /** @param {Node} value */
  const isZero = (value) => value.isConstant && value.imm === 0;
  return depth > 0 && valuesOf(node).every((v) => isZero(v) || isOneOf(v, isValue, depth - 1));
}

/** @param {Node} node */
const isElement = (node) =>
  isOneOf(
    node,
    (load) =>
      load instanceof Access &&
      load.array.source.from !== 'table' &&
      ['float32', 'float16'].includes(load.array.kind.element),
  );

/** @param {Node} node */
export const isProduct = (node) =>
  isOneOf(node, ({ op, args }) => op === 'mul' && args.every(isElement));
