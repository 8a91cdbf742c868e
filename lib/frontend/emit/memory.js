import { is32Bit } from '../graph/facts.js';
import { isConstant } from '../graph/graph.js';
import { toInt32 } from './forms.js';

/** @typedef {import('../graph/node.js').LocalAccess} LocalAccess */
/** @typedef {import('../graph/node.js').Node} Node */
/** @typedef {import('./emitter.js').Buffer} Buffer */
/** @typedef {import('./emitter.js').Emitter} Emitter */
/** @typedef {import('./emitter.js').Op} Op */

/** The flags of a 'local_store', and where they begin among its operands. */
const [FLAGS, BOOLEAN, FIRST_FLAG] = [[0, 1, 2], 2, 3];

/** @type {WeakMap<object, (boolean | undefined)[]>} */
const fixedByPool = new WeakMap();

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
  const fixed = fixedFlags(e, node)[node.flag];
  if (fixed !== undefined) return e.test('lt_u', e.int(node.args[1]), fixed ? node.imm : 0);
  const flags = e.access('load', 'i32', e.local(node, form), [address(e, node)]);
  const isAlone = varyingFlags(e, node).length === 1;
  return e.test('ne', isAlone ? flags : e.op('and', flags, 1 << node.flag), 0);
}

/**
 * What each flag is throughout a local array, or undefined where the stores differ.
 * @param {Emitter} e
 * @param {LocalAccess} node
 */
function fixedFlags(e, node) {
  const pool = e.pool(node);
  const fixed =
    fixedByPool.get(pool) ??
    FLAGS.map((flag) => {
      // What is absent is neither a boolean nor a number.
      const [first, ...others] = pool.stores
        .filter(({ args }) => flag !== BOOLEAN || !isConstant(args[FIRST_FLAG], 0))
        .map(({ args }) => args[FIRST_FLAG + flag]);
      if (!first) return false;
      return first.isConstant && others.every((other) => other === first)
        ? first.imm > 0
        : undefined;
    });
  fixedByPool.set(pool, fixed);
  return fixed;
}

/**
 * The flags that take memory: a bit each, of one word for each element.
 * @param {Emitter} e
 * @param {LocalAccess} node
 */
const varyingFlags = (e, node) => FLAGS.filter((flag) => fixedFlags(e, node)[flag] === undefined);

/**
 * @param {Emitter} e
 * @param {LocalAccess} node a store
 */
function flagWord(e, node) {
  return varyingFlags(e, node)
    .map((flag) => {
      const bit = e.int(node.args[FIRST_FLAG + flag]);
      return flag ? e.op('shl', bit, flag) : bit;
    })
    .reduce((a, b) => e.op('or', a, b));
}

/**
 * @param {Emitter} e
 * @param {LocalAccess} node
 * @param {import('./emitter.js').Form} form
 */
export function storeLocal(e, node, form) {
  const value = form === 'bool' ? flagWord(e, node) : e.form(node.args[2], form);
  e.access('store', 'void', e.local(node, form), [address(e, node), value]);
}
