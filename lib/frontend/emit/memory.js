import { isInt32 } from '../graph/facts.js';
import { toInt32 } from './forms.js';

/** @typedef {import('../graph/node.js').LocalAccess} LocalAccess */
/** @typedef {import('./emitter.js').Buffer} Buffer */
/** @typedef {import('./emitter.js').Emitter} Emitter */
/** @typedef {import('./emitter.js').Op} Op */

/**
 * The type that a buffer's loads give and its stores take.
 * @param {Emitter} e
 * @param {Buffer} buffer
 * @returns {import('../../ir/index.js').Type}
 */
function typeIn(e, { element }) {
  if (!element.startsWith('float')) return 'i32';
  return element === 'float64' || e.isJs ? 'f64' : 'f32';
}

/**
 * @param {Emitter} e
 * @param {Op} value
 * @param {import('../../ir/index.js').Type} type
 */
const resize = (e, value, type) =>
  value.type === type ? value : e.make('to_float', type, [value]);

/**
 * @param {Emitter} e
 * @param {import('../graph/node.js').Access} node
 */
export function load(e, { op, array, args }) {
  const buffer = e.input(array);
  if (op === 'length') return e.access(op, 'i32', buffer, []);
  const value = e.access(op, typeIn(e, buffer), buffer, [e.int(args[0])]);
  return value.type === 'i32' ? value : resize(e, value, e.floatType);
}

/**
 * @param {Emitter} e
 * @param {import('../graph/node.js').Node} node a 'store' or an 'atomic_add'
 */
export function storeOutput(e, { op, imm, args: [index, value] }) {
  const buffer = e.outputs[imm];
  const type = typeIn(e, buffer);
  const isInteger = isInt32(value.facts) && !value.facts.minusZero && type !== e.floatType;
  const stored =
    type === 'i32' ? toInt32(e, value) : resize(e, isInteger ? e.int(value) : e.float(value), type);
  e.access(op, 'void', buffer, [e.int(index), stored]);
}

/**
 * The first of this allocation's places that none of its operands points at.
 * @param {Emitter} e
 * @param {LocalAccess} node
 */
export function allocation(e, node) {
  const start = /** @type {number} */ (e.bases.get(node));
  const held = node.args.map((pointer) => e.int(pointer));
  let base = e.constant('i32', start + held.length * node.imm);
  for (let place = held.length - 1; place >= 0; place--) {
    const candidate = e.constant('i32', start + place * node.imm);
    const differences = held.map((pointer) => e.test('ne', pointer, candidate));
    const isFree = differences.reduce((a, b) => e.op('and', a, b));
    base = e.select(isFree, candidate, base);
  }
  return base;
}

/**
 * @param {Emitter} e
 * @param {LocalAccess} node
 */
function address(e, node) {
  const [base, index] = node.args;
  if (base.op === 'allocate' && e.pool(node).length === node.imm) return e.int(index);
  const moved = e.op('add', e.int(base), e.int(index));
  if (index.facts.lo >= 0 && index.facts.hi < node.imm) return moved;
  return e.select(e.test('lt_u', e.int(index), node.imm), moved, -1);
}

/**
 * @param {Emitter} e
 * @param {LocalAccess} node
 * @param {'int' | 'float'} form
 */
export const loadLocal = (e, node, form) =>
  e.access('load', e.typeOf(form), e.local(node, form), [address(e, node)]);

/**
 * @param {Emitter} e
 * @param {LocalAccess} node
 * @param {Buffer} buffer
 */
export function storeLocal(e, node, buffer) {
  const value = e.form(node.args[2], buffer.element === 'int32' ? 'int' : 'float');
  e.access('store', 'void', buffer, [address(e, node), value]);
}
