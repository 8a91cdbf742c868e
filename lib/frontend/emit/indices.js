// Numbers as indices. One that is NaN or beyond 32 bits is "lost": it becomes INT_MIN, or something
// near it, which no array holds.

import { isCounter } from '../graph/analyse.js';
import { INT_MAX, INT_MIN, isInt32, magnitude } from '../graph/facts.js';
import { ROUNDINGS } from '../graph/graph.js';
import { Carried, Parameter } from '../graph/node.js';
import { RING, flow } from './forms.js';

/** @typedef {import('../graph/node.js').Node} Node */
/** @typedef {import('./emitter.js').Emitter} Emitter */
/** @typedef {import('./emitter.js').Op} Op */

/** How far a lost index may have been moved from INT_MIN, either way, and still be known as lost. */
const DRIFT = 2 ** 24;

/**
 * An index that will be multiplied by a stride. One that data or the caller gives could be
 * anything, and must not wrap round into the array.
 * @param {Emitter} e
 * @param {Node[]} operands
 */
export function row(e, [index, stride, reach]) {
  const value = e.form(index, 'index');
  const { wild, fromData } = index.facts;
  const isGiven =
    fromData || index.isConstant || (index instanceof Parameter && index.kind.endsWith('int32'));
  if (!wild && (!isGiven || magnitude(index.facts) <= 2 ** 16)) return value;
  const limit = e.op('quot', e.int(reach), e.int(stride));
  return e.op('max', e.op('min', value, limit), e.op('neg', limit));
}

/**
 * @param {Emitter} e
 * @param {Node} node
 * @returns {Op}
 */
export function indexForm(e, node) {
  const { op, args, facts } = node;
  if (node.isConstant) {
    return e.constant('i32', Math.abs(node.imm) <= INT_MAX ? node.imm | 0 : INT_MIN);
  }
  if (facts.whole) {
    if (facts.wild && isSum(e, node) && (op === 'mul' || args.filter(isWild).length > 1)) {
      return guardedSum(e, node);
    }
    /** @param {Node} arg */
    const isArithmetic = (arg) => isInt32(arg.facts) || RING.has(arg.op) || isExtreme(arg);
    const isPlain = isExtreme(node) && !facts.wild && !facts.fromData && args.every(isArithmetic);
    if (isSum(e, node) || isPlain) {
      const [first, ...others] = args.map((arg) => e.form(arg, 'index'));
      return e.op(op, first, ...others);
    }
    if (!facts.wild) return e.int(node);
  }
  return (facts.whole && flow(e, node, 'index')) || e.make('to_int', 'i32', [e.float(node)]);
}

/**
 * A sum or a product in which INT_MIN could cancel. The core vectorises an index by its terms, so
 * there the guard is one more term rather than a choice.
 * @param {Emitter} e
 * @param {Node} node
 */
function guardedSum(e, node) {
  const [lost, term] = [e.form(node, 'lost'), e.form(node, 'term')];
  const nowhere = e.constant('i32', INT_MIN);
  return e.isJs ? e.select(lost, nowhere, term) : e.op('add', term, e.select(lost, nowhere, 0));
}

/** @param {Node} node */
const isExtreme = ({ op }) => op === 'min' || op === 'max';

/** @param {Node} node */
const isWild = ({ facts }) => facts.wild;

/**
 * Whether to compute an index from its operands' indices. Doubles hold whole values far beyond 32
 * bits, such as timestamps, and the difference of two may be an index though neither is.
 * @param {Emitter} e
 * @param {Node} node
 */
function isSum(e, { op, args, facts }) {
  if (!facts.wild || e.floatType === 'f32') return RING.has(op);
  const hasLargeConstant = args.some((arg) => arg.isConstant && !isInt32(arg.facts));
  return RING.has(op) && !hasLargeConstant && !(op === 'sub' && args.every(isWild));
}

/**
 * @param {Node} node
 * @returns {node is Carried & { step: Node }}
 */
const counts = (node) => node instanceof Carried && isCounter(node);

/**
 * @param {Emitter} e
 * @param {Node} node a whole value that may be lost
 * @returns {Op}
 */
export function termForm(e, node) {
  /** @param {Node} operand */
  const term = (operand) => e.form(operand, isWild(operand) ? 'term' : 'index');
  if (isSum(e, node)) {
    const [first, ...others] = node.args.map(term);
    return e.op(node.op, first, ...others);
  }
  if (counts(node)) {
    return e.op('add', term(node.args[0]), e.op('mul', e.control(node.loop).turn, term(node.step)));
  }
  const index = e.form(node, 'index');
  return e.isJs ? index : e.select(e.form(node, 'lost'), e.constant('i32', 0), index);
}

/**
 * @param {Emitter} e
 * @param {Node} node a whole value that may be lost
 * @returns {Op}
 */
export function lostForm(e, node) {
  if (isSum(e, node) || counts(node)) {
    const parts = counts(node) ? [node.args[0]] : node.args;
    const [first, second] = parts.filter(isWild).map((part) => e.form(part, 'lost'));
    return second ? e.op('or', first, second) : (first ?? e.constant('bool', 0));
  }
  const index = e.form(node, 'index');
  if (ROUNDINGS.has(node.op) || node.op === 'mod') return e.test('eq', index, INT_MIN);
  const above = e.test('lt', e.constant('i32', INT_MAX - DRIFT), index);
  return e.op('or', e.test('lt', index, INT_MIN + DRIFT), above);
}
