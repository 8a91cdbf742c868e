import { is32Bit } from '../graph/facts.js';
import { toInt32 } from './forms.js';

/** @typedef {import('../graph/node.js').LocalAccess} LocalAccess */
/** @typedef {import('../graph/node.js').Node} Node */
/** @typedef {import('./emitter.js').Buffer} Buffer */
/** @typedef {import('./emitter.js').Emitter} Emitter */
/** @typedef {import('./emitter.js').Op} Op */

/**
 * The form that a buffer's loads give and its stores take. JavaScript's own arrays convert.
 * @param {Emitter} e
 * @param {Buffer} buffer
 * @returns {'int' | import('./emitter.js').FloatForm}
 */
function formIn(e, { element }) {
  if (!element.startsWith('float')) return 'int';
  return element === 'float64' || (e.isJs && e.options.double) ? 'double' : 'single';
}

/**
 * @param {Emitter} e
 * @param {import('../graph/node.js').Access} node
 * @param {import('../../ir/index.js').Type} type
 */
export function load(e, { array, args }, type) {
  const buffer = e.input(array);
  return e.resize(e.access('load', e.typeOf(formIn(e, buffer)), buffer, [e.int(args[0])]), type);
}

/**
 * @param {Emitter} e
 * @param {Node} node a 'store' or an 'atomic_add'
 */
export function storeOutput(e, { op, imm, args: [index, value] }) {
  const buffer = e.outputs[imm];
  e.access(op, 'void', buffer, [e.int(index), stored(e, value, buffer)]);
}

/**
 * @param {Emitter} e
 * @param {Node} value
 * @param {Buffer} buffer
 */
function stored(e, value, buffer) {
  const form = formIn(e, buffer);
  if (form === 'int') return toInt32(e, value);
  // Rounding to float32 first could move a value onto the midpoint of two halves.
  if (buffer.element === 'float16' && !e.isJs && e.floatForm(value) === 'double') {
    return roundedToOdd(e, e.float(value));
  }
  const isRounded = !e.options.double && !is32Bit(value.facts);
  return e.resize(e.form(value, isRounded ? 'single' : form), e.typeOf(form));
}

/**
 * The float32 on either side of a double whose last bit is 1, unless one equals it.
 * @param {Emitter} e
 * @param {Op} double
 */
function roundedToOdd(e, double) {
  const nearest = e.resize(double, 'f32');
  const [size, kept] = [double, e.resize(nearest, 'f64')].map((value) => e.op('abs', value));
  const word = e.make('bits', 'i32', [nearest]);
  const above = e.select(e.test('lt', size, kept), e.op('or', e.op('sub', word, 1), 1), word);
  return e.make('from_bits', 'f32', [
    e.select(e.test('lt', kept, size), e.op('or', word, 1), above),
  ]);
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
 * @param {import('./emitter.js').Form} form
 */
export function loadLocal(e, node, form) {
  if (form !== 'bool')
    return e.access('load', e.typeOf(form), e.local(node, form), [address(e, node)]);
  const isFull = e.pool(node).stores.every(({ args }) => args[3].isConstant && args[3].imm);
  if (isFull) return e.test('lt_u', e.int(node.args[1]), node.imm);
  return e.test('ne', e.access('load', 'i32', e.local(node, form), [address(e, node)]), 0);
}

/**
 * @param {Emitter} e
 * @param {LocalAccess} node
 * @param {import('./emitter.js').Form} form
 */
export function storeLocal(e, node, form) {
  const value = form === 'bool' ? e.int(node.args[3]) : e.form(node.args[2], form);
  e.access('store', 'void', e.local(node, form), [address(e, node), value]);
}
