// How each operation gives each form of its result.

import { dividesWholes, isCounter } from '../graph/analyse.js';
import { isInt32, is32Bit, magnitude } from '../graph/facts.js';
import { ROUNDINGS } from '../graph/graph.js';
import { Access, Carried, LocalAccess, Parameter, Phi, Result } from '../graph/node.js';
import { SMALL_LIMIT } from '../kinds.js';
import { compare, isNear, isNegative } from './compare.js';
import { floatRemainder, quotient, remainder } from './division.js';
import { indexForm, lostForm, row, termForm } from './indices.js';
import { allocation, load, loadLocal, storeLocal, storeOutput } from './memory.js';

/** @typedef {import('../graph/node.js').Node} Node */
/** @typedef {import('./emitter.js').Emitter} Emitter */
/** @typedef {import('./emitter.js').Form} Form */
/** @typedef {import('./emitter.js').Op} Op */

export const RING = new Set(['add', 'sub', 'mul', 'neg']);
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
  if (form === 'term') return termForm(e, node);
  if (form === 'lost') return lostForm(e, node);
  if (ROUNDINGS.has(op) && dividesWholes(args[0]) && op !== 'round') {
    return quotient(e, node, op, args[0], form);
  }
  if (op === 'mod' && facts.whole) return remainder(e, node, form);
  if (form === 'float') return floatForm(e, node);
  if (dividesWholes(node)) return quotient(e, node, 'trunc', node, form);
  if (form === 'index') return indexForm(e, node);
  return facts.whole && !ROUNDINGS.has(op) ? intForm(e, node) : wrapFloat(e, node);
}

/**
 * JavaScript's `node | 0`.
 * @param {Emitter} e
 * @param {Node} node
 */
export function toInt32(e, node) {
  const { whole, wild } = node.facts;
  const isZeroIfWild = ROUNDINGS.has(node.op) && !node.args[0].facts.whole;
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
    return node.step && isCounter(node)
      ? counter(e, node, node.step, form)
      : e.carry(node, form).carried;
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
  const { turn } = e.control(node.loop);
  const [first] = node.args;
  let moved = form === 'float' ? e.make('to_float', e.floatType, [turn]) : turn;
  if (!step.isConstant || step.imm !== 1) moved = e.op('mul', moved, e.form(step, form));
  return first.isConstant && first.imm === 0 ? moved : e.op('add', e.form(first, form), moved);
}

/**
 * @param {Emitter} e
 * @param {Parameter} node
 * @param {import('../../ir/index.js').Type} type
 */
const parameter = (e, node, type) => e.make('param', type, [], e.params.push(node) - 1);

/**
 * @param {Emitter} e
 * @param {Node} node
 * @returns {Op}
 */
function boolForm(e, node) {
  if (node instanceof Parameter) return e.test('ne', parameter(e, node, 'i32'), 0);
  const [a, b] = node.args;
  switch (node.op) {
    case 'not':
      return e.op('not', e.form(a, 'bool'));
    case 'both':
    case 'either':
      return e.op(node.op === 'both' ? 'and' : 'or', e.form(a, 'bool'), e.form(b, 'bool'));
    case 'truthy': {
      if (is32Bit(a.facts)) return e.test('ne', e.int(a), 0);
      const size = e.op('abs', e.float(a));
      const nonzero = e.test('lt', e.constant(size.type, 0), size);
      if (!a.facts.whole || size.type === 'f64') return nonzero;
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
  if (node instanceof Parameter) return parameter(e, node, 'i32');
  if (node instanceof Access) return load(e, node);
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
    case 'row':
      return row(e, args);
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
 * @returns {Op}
 */
function floatForm(e, node) {
  const { op, args, facts } = node;
  const type = e.floatType;
  // Only a float can be -0, but a large sum is better exact.
  const keepsSign =
    facts.minusZero && (op === 'mul' || magnitude(facts) <= SMALL_LIMIT || type === 'f64');
  if (is32Bit(facts) && !keepsSign && !ROUNDINGS.has(op)) {
    return e.make(isInt32(facts) ? 'to_float' : 'to_float_u', type, [e.int(node)]);
  }
  if (node instanceof Parameter) return parameter(e, node, type);
  if (node instanceof Access) return load(e, node);
  if (node instanceof LocalAccess) return loadLocal(e, node, 'float');
  if (op === 'random') return e.call(op, type, ...args.map((arg) => e.int(arg)));
  if (op === 'fromBits') return e.make('from_bits', type, [e.int(args[0])]);
  const merged = flow(e, node, 'float');
  if (merged) return merged;

  const operands = args.map((arg) => e.float(arg));
  switch (op) {
    case 'div':
      return divide(e, node, operands[0], operands[1]);
    case 'mod':
      return floatRemainder(e, args[0], args[1]);
    case 'round':
      return e.call(op, type, ...operands);
    case 'fround':
      if (e.isJs) return e.make('Math.fround', type, operands);
      return type === 'f32'
        ? operands[0]
        : e.make('to_float', type, [e.make('to_float', 'f32', operands)]);
    default:
      if (e.isJs || !op.startsWith('Math.')) return e.make(op, type, operands);
      return e.call(
        op === 'Math.pow' && args[1].facts.whole ? 'powWhole' : op.slice(5),
        type,
        ...operands,
      );
  }
}

/**
 * A quotient that is whole must be exact, even where float32 cannot hold the operands.
 * @param {Emitter} e
 * @param {Node} node
 * @param {Op} dividend
 * @param {Op} divisor
 */
function divide(e, node, dividend, divisor) {
  const [a, b] = node.args;
  const result = e.op('div', dividend, divisor);
  const isPowerOfTwo = b.isConstant && Number.isInteger(Math.log2(Math.abs(b.imm)));
  if (result.type === 'f64' || !dividesWholes(node) || a.facts.wild || b.facts.wild) return result;
  if (isPowerOfTwo || magnitude(a.facts) <= SMALL_LIMIT) return result;
  const nearest = e.op('nearest', result);
  const product = e.op('mul', e.make('to_int', 'i32', [nearest]), e.int(b));
  return e.select(e.test('eq', product, e.int(a)), nearest, result);
}

/**
 * @param {Emitter} e
 * @param {Node} node
 * @param {import('./emitter.js').Buffer} [local] the form of a pool to store in
 */
export function emitEffect(e, node, local) {
  if (local && node instanceof LocalAccess) storeLocal(e, node, local);
  else if (node.op === 'fail') e.make('fail', 'void', [e.int(node.args[0])], node.imm);
  else storeOutput(e, node);
}
