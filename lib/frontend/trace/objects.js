// Making objects: literals, spreads and rests. An object's members are fixed once it is made.

import { Node } from '../graph/node.js';
import { isPresent, presenceOf } from './absence.js';
import { makeArray, writeCell } from './arrays.js';
import { builtinKeys } from './builtins.js';
import { evaluate, evaluateCondition, unsupported } from './expressions.js';
import { keyOf, member } from './references.js';
import { Builtin, Tuple, isEmpty } from './values.js';

/** @typedef {import('acorn').AnyNode} AnyNode */
/** @typedef {import('./tracer.js').Tracer} Tracer */
/** @typedef {import('./values.js').Site} Site */
/** @typedef {import('./values.js').Value} Value */

/** The members of an object that is being made. */
export class Members {
  /** @type {Map<string, Value>} */
  values = new Map();
  /** @type {(() => void)[]} */
  #waiting = [];

  /** @param {Tracer} t */
  constructor(t) {
    this.t = t;
  }

  /**
   * @param {string} key
   * @param {Value} value
   */
  set(key, value) {
    this.values.set(key, value);
    this.#waiting.push(this.t.state.wait(value));
  }

  /**
   * @param {Value} source
   * @param {Site} site
   * @param {string[]} [excluded]
   */
  spread(source, site, excluded = []) {
    const { t, values } = this;
    const { graph, hints } = t;
    if (isEmpty(source) || source instanceof Node) return this;
    const keys = source instanceof Builtin ? builtinKeys(t, source) : keysOf(source);
    if (!keys) throw t.misuse(source, site, 'an object');
    const present = isPresent(t, source, site);
    for (const key of keys.filter((name) => !excluded.includes(name))) {
      const [value, before] = [member(t, source, key, site), values.get(key)];
      if (!values.has(key)) {
        if (present !== graph.true) hints.add(hints.optionalKeys, key);
      } else if (hints.optionalKeys.has(key) && presenceOf(t, value) !== graph.true) {
        const problem = `A kernel cannot tell whether ${t.text(site)} lacks ${key}, or has it undefined`;
        throw t.error('UNSUPPORTED', site, problem, 'Spread the objects in one literal.');
      }
      this.set(
        key,
        t.state.branch(
          present,
          () => value,
          () => before,
        ),
      );
    }
    return this;
  }

  /** @param {Site} site */
  make(site) {
    this.#waiting.forEach((end) => end());
    return makeArray(this.t, [...this.values.values()], site, { keys: [...this.values.keys()] });
  }

  /**
   * Writes them into an object that has them all.
   * @param {Value} target
   * @param {Site} site of the target
   */
  writeTo(target, site) {
    const { t } = this;
    const keys = keysOf(target);
    if (!keys) throw t.misuse(target, site, 'an object');
    this.#waiting.forEach((end) => end());
    for (const [key, value] of this.values) {
      if (!keys.includes(key)) {
        const advice = `Make a new one, as in { ...${t.text(site)}, ${key}: 0 }.`;
        throw t.error('UNSUPPORTED', site, `An object cannot gain the member ${key}`, advice);
      }
      writeCell(t, /** @type {Tuple} */ (target), keys.indexOf(key), value, site);
    }
    return target;
  }
}

/** @param {Value} value */
const keysOf = (value) => (value instanceof Tuple ? value.shape.keys : undefined);

/**
 * What is to be spread. In `...(test && object)`, a false test has no members, whatever it is.
 * @param {Tracer} t
 * @param {AnyNode} node
 * @returns {Value}
 */
export function evaluateSpread(t, node) {
  if (node.type !== 'LogicalExpression' || node.operator !== '&&') return evaluate(t, node);
  return t.state.branch(evaluateCondition(t, node.left), () => evaluateSpread(t, node.right));
}

/**
 * @param {Tracer} t
 * @param {import('acorn').ObjectExpression} node
 */
export function makeObject(t, node) {
  const members = new Members(t);
  for (const property of node.properties) {
    if (property.type === 'SpreadElement') {
      members.spread(evaluateSpread(t, property.argument), property.argument);
      continue;
    }
    const isPlain = property.kind === 'init' && !property.method;
    const key = isPlain && keyOf(t, property.key, property.computed);
    if (typeof key !== 'string') throw unsupported(t, property);
    members.set(key, evaluate(t, property.value));
  }
  return members.make(node);
}
