// How each operation gives each form of its result.

import { dividesWholes, isCounter } from '../graph/analyse.js';
import { isInt32, is32Bit, magnitude } from '../graph/facts.js';
import { ROUNDINGS } from '../graph/graph.js';
import { Access, Carried, LocalAccess, Parameter, Phi, Result } from '../graph/node.js';
import { SMALL_LIMIT } from '../kinds.js';
import { compare, isNear, isNegative } from './compare.js';
import { isFloatForm, quotient, remainder } from './division.js';
import { floatForm, isConverted } from './floats.js';
import { indexForm } from './indices.js';
import { allocation, load, loadLocal, storeLocal, storeOutput } from './memory.js';

/** @typedef {import('../graph/node.js').Node} Node */
/** @typedef {import('./emitter.js').Emitter} Emitter */
/** @typedef {import('./emitter.js').Form} Form */
/** @typedef {import('./emitter.js').Op} Op */

const RING = new Set(['add', 'sub', 'mul', 'neg']);
/** @type {Record<string, string | undefined>} operations on 32-bit integers, and their opcodes */
const BITWISE = {
  and: 'and',
  or: 'or',
  xor: 'xor',
  shl: 'shl',
  shr: 'shr',
  shr_u: 'shr_u',
  imul: 'mul',
  iadd: 'add',
  mulHigh: 'mul_high_u',
  mulMod: 'mul_mod_u',
};

/**
 * @param {Emitter} e
 * @param {Node} node
 * @param {Form} form
 * @returns {Op}
 */
export function emitForm(e, node, form) {
  if (form === 'bool') return boolForm(e, node);
  if (node.bool) return e.select(e.form(node, 'bool'), e.constant(e.typeOf(form), 1), 0);
  const { facts, op, args } = node;
  if (op === 'number' || (ROUNDINGS.has(op) && args[0].facts.whole)) return e.form(args[0], form);
  if (isFloatForm(form) && !isConverted(e, node)) {
    const own = e.ownForm(node, form);
    if (own !== form) return e.resize(e.form(node, own), e.typeOf(form));
  }
  if (ROUNDINGS.has(op) && dividesWholes(args[0]) && op !== 'round') {
    return quotient(e, node, op, args[0], form);
  }
  if (op === 'mod' && facts.whole) return remainder(e, node, form);
  if (isFloatForm(form)) return floatForm(e, node, form);
  if (dividesWholes(node)) return quotient(e, node, 'trunc', node, form);
  if (form === 'index') return indexForm(e, node);
  return hasExactWord(e, node) ? intForm(e, node) : wrapFloat(e, node);
}

/**
 * Whether integer instructions give its low 32 bits. Past 2^53 a double has lost them.
 * @param {Emitter} e
 * @param {Node} node
 */
function hasExactWord(e, { op, facts }) {
  const isRounded = e.options.double && !e.options.isPrelude && magnitude(facts) >= 2 ** 53;
  return facts.whole && !ROUNDINGS.has(op) && !isRounded;
}

/**
 * JavaScript's `node | 0`.
 * @param {Emitter} e
 * @param {Node} node
 */
export function toInt32(e, node) {
  const { whole, wild } = node.facts;
  const isZeroIfWild = ROUNDINGS.has(node.op)
    ? !node.args[0].facts.whole
    : node.op !== 'mod' && node.op !== 'number' && !hasExactWord(e, node);
  if (!whole || !wild || isZeroIfWild) return e.int(node);
  return e.select(isNear(e, e.float(node), Infinity), e.int(node), 0);
}

/**
 * @param {Emitter} e
 * @param {Op} value a float
 */
export const wrap = (e, value) =>
  e.isJs ? e.make('wrap', 'i32', [value]) : e.call('wrap', 'i32', value);

/**
 * @param {Emitter} e
 * @param {Node} node
 */
function wrapFloat(e, node) {
  const value = e.float(node);
  if (magnitude(node.facts) >= 2 ** 30 || e.isJs) return wrap(e, value);
  const truncated = e.make('to_int', 'i32', [value]);
  return node.facts.wild ? e.select(e.test('eq', value, value), truncated, 0) : truncated;
}

/**
 * What the control flow makes of a value, which is the same for every form.
 * @param {Emitter} e
 * @param {Node} node
 * @param {Form} form
 */
export function flow(e, node, form) {
  if (node instanceof Phi) return e.yield(node.owner, node.args, form).result;
  if (node instanceof Result) return e.carry(node.carried, form).result;
  if (node instanceof Carried) {
    // Steps past 2^53 round one by one.
    const isLinear = isCounter(node) && (!e.options.double || magnitude(node.facts) < 2 ** 53);
    return node.step && isLinear ? counter(e, node, node.step, form) : e.carry(node, form).carried;
  }
  if (node.op !== 'select') return undefined;
  const [condition, a, b] = node.args;
  return e.select(e.form(condition, 'bool'), e.form(a, form), e.form(b, form));
}

/**
 * @param {Emitter} e
 * @param {Carried} node
 * @param {Node} step
 * @param {Form} form
 */
function counter(e, node, step, form) {
  const { iteration } = e.control(node.loop);
  const [first] = node.args;
  let moved = e.resize(iteration, e.typeOf(form));
  if (!step.isConstant || step.imm !== 1) moved = e.op('mul', moved, e.form(step, form));
  return first.isConstant && first.imm === 0 ? moved : e.op('add', e.form(first, form), moved);
}

/**
 * @param {Emitter} e
 * @param {Node} node
 * @returns {Op}
 */
function boolForm(e, node) {
  if (node instanceof Parameter) return e.test('ne', e.parameter(node, 'i32'), 0);
  if (node instanceof LocalAccess) return loadLocal(e, node, 'bool');
  const [a, b] = node.args;
  switch (node.op) {
    case 'not':
      return e.op('not', e.form(a, 'bool'));
    case 'both':
    case 'either':
      return e.op(node.op === 'both' ? 'and' : 'or', e.form(a, 'bool'), e.form(b, 'bool'));
    case 'within':
      return e.test('lt_u', e.int(a), e.int(b));
    case 'truthy': {
      if (is32Bit(a.facts)) return e.test('ne', e.int(a), 0);
      const size = e.op('abs', e.float(a));
      const nonzero = e.test('lt', e.constant(size.type, 0), size);
      if (!a.facts.whole || e.hasExactWholes) return nonzero;
      return e.select(isNear(e, size), e.test('ne', e.int(a), 0), nonzero);
    }
    default:
      return flow(e, node, 'bool') ?? compare(e, node.op, a, b);
  }
}

/**
 * @param {Emitter} e
 * @param {Node} node a whole value
 * @returns {Op}
 */
function intForm(e, node) {
  const { op, args } = node;
  const [a, b] = args;
  if (node instanceof Parameter) return e.parameter(node, 'i32');
  if (node instanceof Access) return load(e, node, 'i32');
  if (node instanceof LocalAccess) {
    return op === 'allocate' ? allocation(e, node) : loadLocal(e, node, 'int');
  }
  if (RING.has(op)) return e.op(op, e.int(a), ...args.slice(1).map((arg) => e.int(arg)));
  const opcode = BITWISE[op];
  if (opcode) {
    const keepsFirst = b.isConstant && b.imm === 0 && ['or', 'xor', 'shr', 'shr_u'].includes(op);
    const [first, ...others] = args.map((arg) => toInt32(e, arg));
    return keepsFirst ? first : e.op(opcode, first, ...others);
  }
  switch (op) {
    case 'thread':
    case 'size':
      return e.make(op, 'i32', [], node.imm);
    case 'abs':
      if (isInt32(a.facts)) return e.op('abs', e.int(a));
      return e.select(isNegative(e, a), e.op('neg', e.int(a)), e.int(a));
    case 'min':
    case 'max':
      if (isInt32(a.facts) && isInt32(b.facts)) return e.op(op, e.int(a), e.int(b));
      if (magnitude(node.facts) <= SMALL_LIMIT && node.facts.wild) return wrapFloat(e, node);
      return e.select(
        op === 'min' ? compare(e, 'lt', a, b) : compare(e, 'lt', b, a),
        e.int(a),
        e.int(b),
      );
    case 'index':
      return e.form(a, 'index');
    case 'clz32':
      return e.isJs ? e.op('Math.clz32', toInt32(e, a)) : e.call(op, 'i32', toInt32(e, a));
    case 'bits':
      return e.make('bits', 'i32', [e.float(a)]);
    case 'toInt':
      return e.make('to_int', 'i32', [e.float(a)]);
    default:
      return /** @type {Op} */ (flow(e, node, 'int'));
  }
}

/**
 * @param {Emitter} e
 * @param {Node} node
 * @param {Form} [local] the form of a pool to store in
 */
export function emitEffect(e, node, local) {
  if (local && node instanceof LocalAccess) storeLocal(e, node, local);
  else if (node.op === 'fail') e.make('fail', 'void', [e.int(node.args[0])], node.imm);
  else storeOutput(e, node);
}
