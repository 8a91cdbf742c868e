// Names, members and patterns: what can be read, and what can be assigned.

import {
  isArray,
  lengthOf,
  makeArray,
  readElement,
  elementsOf,
  writeCell,
  writeElement,
} from './arrays.js';
import { stepsOf } from '../paths.js';
import { isDefined, unlessAbsent } from './absence.js';
import { adviceFor } from './advice.js';
import { builtinMember, constantNames, globalNamed } from './builtins.js';
import { evaluate, evaluateNumber, unsupported } from './expressions.js';
import { Members } from './objects.js';
import { givenArgument, missingMember } from './parts.js';
import { survey } from './scope.js';
import { Builtin, Closure, Tuple, Unreached, View, isGiven } from './values.js';

/** @typedef {import('acorn').AnyNode} AnyNode */
/** @typedef {import('acorn').Identifier} Identifier */
/** @typedef {import('../graph/node.js').Node} Node */
/** @typedef {import('./tracer.js').Tracer} Tracer */
/** @typedef {import('./values.js').Site} Site */
/** @typedef {import('./values.js').Value} Value */
/** @typedef {{ get: () => Value, set: (value: Value) => void }} Reference */
/** @typedef {'let' | 'const' | 'assign'} Binding */

const COMPONENTS = ['xyzw', 'rgba'].map((names) => [...names]);

/**
 * @param {Tracer} t
 * @param {string} name
 */
export function functionNamed(t, name) {
  const added = t.functions.get(name);
  const parsed = added?.parsed ?? t.dialect.prelude?.(name);
  return parsed && new Closure(parsed.node, parsed, undefined, added);
}

/**
 * @param {Tracer} t
 * @param {string} name
 */
const isInScope = (t, name) =>
  !t.frame.closure.parsed.isLibrary && t.signature.paths?.some((path) => stepsOf(path)[0] === name);

/**
 * Whether `node` is a name that means nothing here, such as a bundler's for an imported module.
 * @param {Tracer} t
 * @param {AnyNode} node
 */
export function isForeign(t, node) {
  if (node.type !== 'Identifier' || t.isExact) return false;
  const { name } = node;
  return (
    !t.scope.find(name) && !isInScope(t, name) && !t.functions.has(name) && !globalNamed(t, name)
  );
}

/**
 * @param {Tracer} t
 * @param {Identifier} identifier
 * @returns {Value}
 */
export function lookUp(t, identifier) {
  const { name } = identifier;
  const slot = t.slotOf(identifier);
  if (slot) return t.state.read(slot);
  if (name === 'undefined') return undefined;
  const args = name === 'arguments' && t.scope.args;
  if (args) return makeArray(t, args, identifier);
  const { closure } = t.frame;
  const outside = isInScope(t, name) && givenArgument(t, name, `scope's "${name}"`, identifier);
  const value = outside || (functionNamed(t, name) ?? globalNamed(t, name));
  if (value) return value;
  if (closure.node.id?.name === name) return closure;
  throw undefinedName(t, identifier);
}

/**
 * @param {Tracer} t
 * @param {Identifier} identifier
 */
function undefinedName(t, identifier, isAssigned = false) {
  const advice = adviceFor(identifier, t.frame.closure.parsed, isAssigned);
  return t.error('IDENTIFIER', identifier, `Identifier ${identifier.name} is not defined`, advice);
}

/**
 * @param {Tracer} t
 * @param {Identifier} identifier
 * @param {Value} value
 * @param {boolean} [isConstant]
 */
export function declare(t, identifier, value, isConstant = false) {
  const { name } = identifier;
  const changes = !isConstant && survey(t.frame.closure.node).assigned.has(name);
  t.scope.slots.set(name, t.state.slot(identifier, value, changes ? 'variable' : 'fixed'));
  if (isConstant) t.scope.constants.add(name);
}

/**
 * A member's name, or its position.
 * @param {Tracer} t
 * @param {AnyNode} key
 * @param {boolean} computed
 * @returns {string | Node}
 */
export function keyOf(t, key, computed) {
  if (!computed && key.type === 'Identifier') return key.name;
  if (key.type === 'Literal' && typeof key.value === 'string') return key.value;
  return evaluateNumber(t, key);
}

/**
 * @param {Tracer} t
 * @param {import('acorn').MemberExpression} node
 * @param {boolean} [indexedAgain]
 * @returns {Value}
 */
export function evaluateMember(t, node, indexedAgain = false) {
  const { object, property, computed } = node;
  if (isForeign(t, object) && (!computed || property.type === 'Literal')) {
    const key = keyOf(t, property, computed);
    const imported = typeof key === 'string' && functionNamed(t, key);
    if (imported) return imported;
  }
  const isIndexed = computed && object.type === 'MemberExpression';
  const owner = isIndexed ? evaluateMember(t, object, !t.isExact) : evaluate(t, object);
  return unlessAbsent(t, node, owner, () => {
    const endWait = t.state.wait(owner);
    const key = keyOf(t, property, computed);
    endWait();
    return member(t, owner, key, object, indexedAgain);
  });
}

/**
 * @param {Tracer} t
 * @param {Value} owner
 * @param {string | Node} key
 * @param {Site} site of the owner
 * @param {boolean} [indexedAgain]
 * @returns {Value}
 */
export function member(t, owner, key, site, indexedAgain) {
  t.checkPresent(owner, site);
  if (owner instanceof Unreached) return owner;
  if (isGiven(owner)) return owner.get(key, site);
  if (typeof key !== 'string') return readElement(t, owner, key, site, indexedAgain);
  if (owner instanceof Builtin) return builtinMember(t, owner, key, site);
  if (isArray(owner) && key === 'length') return lengthOf(t, owner);
  const given = owner instanceof Tuple && owner.shape.given;
  if (given && lacks(t, owner, key)) return missingMember(t, given);
  const position = positionOf(t, owner, key, site);
  if (owner instanceof Tuple && owner.shape.keys) return t.state.read(owner.cells[position]);
  return readElement(t, owner, t.graph.constant(position), site);
}

/**
 * Where an object keeps a member, or a vector a component such as `x` or `r`.
 * @param {Tracer} t
 * @param {Value} owner
 * @param {string} key
 * @param {Site} site
 */
function positionOf(t, owner, key, site) {
  const keys = owner instanceof Tuple ? owner.shape.keys : undefined;
  if (!keys && !isArray(owner)) throw t.misuse(owner, site, `something with a member ${key}`);
  t.graph.spend((keys?.length ?? 0) >> 9);
  const lists = keys ? [keys] : owner instanceof View || t.isExact ? [] : COMPONENTS;
  const position = Math.max(-1, ...lists.map((list) => list.indexOf(key)));
  if (position < 0) throw t.error('TYPE', site, `${t.text(site)} has no member ${key}`);
  return position;
}

/**
 * @param {Tracer} t
 * @param {AnyNode} node
 * @returns {Reference}
 */
export function reference(t, node) {
  if (node.type === 'Identifier') {
    const slot = t.slotOf(node, true);
    if (!slot) throw undefinedName(t, node, true);
    if (t.scope.find(node.name)?.constants.has(node.name)) {
      throw t.error('TYPE', node, `${node.name} is a constant`, 'Declare it with let.');
    }
    return { get: () => t.state.read(slot), set: (value) => t.state.write(slot, value) };
  }
  if (node.type !== 'MemberExpression') throw unsupported(t, node);
  const site = node.object;
  const owner = evaluate(t, site);
  const endWait = t.state.wait(owner);
  const key = keyOf(t, node.property, node.computed);
  if (owner instanceof Builtin) throw t.error('TYPE', node, `${t.text(node)} cannot be changed`);
  /** @param {Value} value */
  const set = (value) => {
    if (isGiven(owner)) return owner.set(key, value, site);
    const isNamed = typeof key === 'string';
    const position = isNamed ? t.graph.constant(positionOf(t, owner, key, site)) : key;
    if (isNamed && owner instanceof Tuple && owner.shape.keys)
      writeCell(t, owner, position.imm, value, site);
    else writeElement(t, owner, position, value, site);
    endWait();
  };
  return { get: () => member(t, owner, key, site), set };
}

/**
 * Declares or assigns every name in a pattern.
 * @param {Tracer} t
 * @param {AnyNode} pattern
 * @param {Value} value
 * @param {Binding} binding
 */
export function bind(t, pattern, value, binding) {
  switch (pattern.type) {
    case 'AssignmentPattern':
      return bind(
        t,
        pattern.left,
        t.state.branch(
          isDefined(t, value, pattern.left),
          () => value,
          () => evaluate(t, pattern.right),
        ),
        binding,
      );
    case 'ArrayPattern':
      t.checkPresent(value, pattern);
      if (isGiven(value)) value.iterate(pattern);
      return pattern.elements.forEach((element, i) => {
        if (element?.type === 'RestElement') {
          const rest = elementsOf(t, value, pattern).slice(i);
          bind(t, element.argument, makeArray(t, rest, element), binding);
        } else if (element) {
          const length = isArray(value) && lengthOf(t, value);
          const isMissing = length && length.isConstant && i >= length.imm;
          const item = isMissing ? undefined : readElement(t, value, t.graph.constant(i), pattern);
          bind(t, element, item, binding);
        }
      });
    case 'ObjectPattern': {
      /** @type {string[]} */
      const taken = [];
      for (const property of pattern.properties) {
        if (property.type === 'RestElement') {
          const rest = new Members(t).spread(value, pattern, taken).make(property);
          return bind(t, property.argument, rest, binding);
        }
        const key = keyOf(t, property.key, property.computed);
        if (typeof key === 'string') taken.push(key);
        const takesDefault = property.value.type === 'AssignmentPattern' && lacks(t, value, key);
        bind(
          t,
          property.value,
          takesDefault ? undefined : member(t, value, key, property),
          binding,
        );
      }
      return;
    }
    default:
      if (binding === 'assign' || pattern.type !== 'Identifier') reference(t, pattern).set(value);
      else declare(t, pattern, value, binding === 'const');
  }
}

/**
 * @param {Tracer} t
 * @param {Value} owner
 * @param {string | Node} key
 */
function lacks(t, owner, key) {
  if (typeof key !== 'string') return false;
  if (owner instanceof Tuple) return owner.shape.keys?.includes(key) === false;
  const isConstants = owner instanceof Builtin && owner.path === 'this.constants';
  return isConstants && !constantNames(t.signature).includes(key);
}
