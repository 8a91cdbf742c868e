import { Node } from '../graph/node.js';
import { checkLimit } from '../limits.js';
import { isPresent } from './absence.js';
import { elementsOf, makeArray } from './arrays.js';
import { power } from './builtins.js';
import { evaluateCall } from './calls.js';
import { equal, hasType } from './equality.js';
import { subjectOfTypeof } from './helpers.js';
import { isAnnotated, markOf, nullIf } from './marks.js';
import { makeObject } from './objects.js';
import { bind, evaluateMember, lookUp, reference } from './references.js';
import { Closure, Nothing } from './values.js';

/** @typedef {import('acorn').AnyNode} AnyNode */
/** @typedef {import('./tracer.js').Tracer} Tracer */
/** @typedef {import('./values.js').Site} Site */
/** @typedef {import('./values.js').Value} Value */

/** @type {Record<string, string | undefined>} */
const OPERATORS = {
  '+': 'add',
  '-': 'sub',
  '*': 'mul',
  '/': 'div',
  '%': 'mod',
  '&': 'and',
  '|': 'or',
  '^': 'xor',
  '<<': 'shl',
  '>>': 'shr',
  '>>>': 'shr_u',
  '<': 'lt',
  '<=': 'le',
};
const EQUALITIES = ['==', '===', '!=', '!=='];

/**
 * @param {Tracer} t
 * @param {AnyNode} node
 */
export function unsupported(t, node) {
  const words = node.type.replace(/(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase();
  const what = 'operator' in node ? `the operator ${node.operator}` : `this ${words}`;
  const advice = 'A kernel works with numbers, booleans, arrays and functions.';
  return t.error('UNSUPPORTED', node, `A kernel cannot use ${what}`, advice);
}

/**
 * @param {Tracer} t
 * @param {AnyNode} node
 * @returns {Value}
 */
export function evaluate(t, node) {
  t.graph.spend();
  checkLimit('expression', ++t.expressionDepth);
  const value = dispatch(t, node);
  t.expressionDepth--;
  if (!(value instanceof Node)) t.checkPresent(value, node);
  return value;
}

/**
 * @param {Tracer} t
 * @param {AnyNode} node
 */
export const evaluateNumber = (t, node) => t.number(evaluate(t, node), node);

/**
 * Evaluates for truth alone, so `a && b` stays a boolean whatever `a` and `b` are.
 * @param {Tracer} t
 * @param {AnyNode} node
 * @returns {Node}
 */
export function evaluateCondition(t, node) {
  if (node.type !== 'LogicalExpression' || node.operator === '??') {
    return t.condition(evaluate(t, node), node);
  }
  const left = evaluateCondition(t, node.left);
  const right = () => evaluateCondition(t, node.right);
  const { state, graph } = t;
  return /** @type {Node} */ (
    node.operator === '&&'
      ? state.branch(left, right, () => graph.false)
      : state.branch(left, () => graph.true, right)
  );
}

/**
 * Evaluates for effects alone, as minifiers' `a && (b = c)` and `a ? b++ : c++` ask.
 * @param {Tracer} t
 * @param {AnyNode} node
 */
export function perform(t, node) {
  /** @param {AnyNode} part */
  const later = (part) => () => perform(t, part);
  if (node.type === 'SequenceExpression') {
    node.expressions.forEach((part) => perform(t, part));
  } else if (node.type === 'ConditionalExpression') {
    t.state.branch(evaluateCondition(t, node.test), later(node.consequent), later(node.alternate));
  } else if (node.type === 'LogicalExpression' && node.operator !== '??') {
    const left = evaluateCondition(t, node.left);
    t.state.branch(node.operator === '&&' ? left : t.graph.not(left), later(node.right));
  } else if (node.type !== 'Literal') {
    evaluate(t, node);
  }
}

/**
 * The items of an array literal or the arguments of a call.
 * @param {Tracer} t
 * @param {(AnyNode | null)[]} nodes
 */
export function evaluateList(t, nodes) {
  /** @type {(() => void)[]} */
  const waiting = [];
  const values = nodes.flatMap((node) => {
    const items =
      node?.type === 'SpreadElement'
        ? elementsOf(t, evaluate(t, node.argument), node.argument)
        : [node ? evaluate(t, node) : undefined];
    for (const item of items) waiting.push(t.state.wait(item));
    return items;
  });
  waiting.forEach((end) => end());
  return values;
}

/**
 * @param {Tracer} t
 * @param {AnyNode} node
 * @returns {Value}
 */
function dispatch(t, node) {
  switch (node.type) {
    case 'Literal':
      if (node.raw === 'null') return nullIf(t, t.graph.true);
      if (typeof node.value === 'string' && t.word(node.value)) return t.word(node.value);
      if (typeof node.value !== 'number' && typeof node.value !== 'boolean') break;
      return t.graph.constant(node.value);
    case 'Identifier':
      return lookUp(t, node);
    case 'ThisExpression':
      return t.self(node);
    case 'MemberExpression':
      return evaluateMember(t, node);
    case 'BinaryExpression':
      return (
        typeTest(t, node) ??
        binary(t, node.operator, operand(t, node.left), operand(t, node.right), node)
      );
    case 'UnaryExpression':
      return unary(t, node);
    case 'LogicalExpression':
      return shortCircuit(t, node.operator, evaluate(t, node.left), node.left, () =>
        evaluate(t, node.right),
      );
    case 'ConditionalExpression':
      return t.state.branch(
        evaluateCondition(t, node.test),
        () => evaluate(t, node.consequent),
        () => evaluate(t, node.alternate),
      );
    case 'AssignmentExpression':
      return assign(t, node);
    case 'UpdateExpression': {
      const place = reference(t, node.argument);
      const old = asNumber(t, t.number(place.get(), node.argument));
      const updated = t.graph.op(node.operator === '++' ? 'add' : 'sub', old, t.graph.constant(1));
      place.set(updated);
      return node.prefix ? updated : old;
    }
    case 'SequenceExpression':
      node.expressions.slice(0, -1).forEach((part) => perform(t, part));
      return evaluate(t, node.expressions[node.expressions.length - 1]);
    case 'CallExpression':
    case 'NewExpression':
      return evaluateCall(t, node);
    case 'ArrayExpression':
      return makeArray(t, evaluateList(t, node.elements), node);
    case 'ObjectExpression':
      return makeObject(t, node);
    case 'FunctionExpression':
    case 'ArrowFunctionExpression':
      return closureOf(t, node);
    case 'ChainExpression':
      return evaluate(t, node.expression);
  }
  throw unsupported(t, node);
}

/**
 * @param {Tracer} t
 * @param {import('acorn').Function} node
 */
export function closureOf(t, node) {
  t.scope.isCaptured = true;
  return new Closure(node, t.frame.closure.parsed, t.scope);
}

/**
 * @param {Tracer} t
 * @param {Node} value
 */
const asNumber = (t, value) =>
  value.bool || isAnnotated(t, value) ? t.graph.op('number', value) : value;

/**
 * @param {Tracer} t
 * @param {import('acorn').UnaryExpression} node
 */
function unary(t, node) {
  const { graph } = t;
  const { operator, argument } = node;
  if (operator === '!') return graph.not(evaluateCondition(t, argument));
  if (operator === 'void') return void perform(t, argument);
  if (operator === 'typeof') {
    const advice = "Compare it at once, as in typeof value === 'undefined'.";
    throw t.error(
      'UNSUPPORTED',
      node,
      'A kernel cannot keep what the operator typeof gives',
      advice,
    );
  }
  if (operator === 'delete') throw unsupported(t, node);
  const value = evaluateNumber(t, argument);
  if (operator === '+') return asNumber(t, value);
  if (operator === '-') return graph.op('neg', value);
  const undoesNot = value.op === 'xor' && value.args[1] === graph.constant(-1);
  if (undoesNot) return graph.op('or', value.args[0], graph.constant(0));
  return graph.op('xor', value, graph.constant(-1));
}

/**
 * @param {Tracer} t
 * @param {string} operator
 * @param {Value} left
 * @param {Value} right
 * @param {import('acorn').BinaryExpression | import('acorn').AssignmentExpression} node
 */
function binary(t, operator, left, right, node) {
  const { graph } = t;
  if (EQUALITIES.includes(operator)) {
    const same = equal(t, left, right, [node.left, node.right], operator.length === 3);
    return operator.startsWith('!') ? graph.not(same) : same;
  }
  const op = OPERATORS[operator];
  if (!op && !['**', '>', '>='].includes(operator)) throw unsupported(t, node);
  const [a, b] = [t.number(left, node.left), t.number(right, node.right)];
  if (op) return graph.op(op, a, b);
  return operator === '**' ? power(t, a, b) : graph.op(operator === '>' ? 'lt' : 'le', b, a);
}

/**
 * A `null` that is only compared with does not make the kernel one that holds any.
 * @param {Tracer} t
 * @param {AnyNode} node
 */
const operand = (t, node) =>
  node.type === 'Literal' && node.raw === 'null' ? new Nothing(t.graph.true) : evaluate(t, node);

/**
 * A comparison of `typeof` with a string, which is all that a kernel can do with either.
 * @param {Tracer} t
 * @param {import('acorn').BinaryExpression} node
 */
function typeTest(t, { operator, left, right }) {
  const [text, asked] = left.type === 'Literal' ? [left, right] : [right, left];
  if (text.type !== 'Literal' || typeof text.value !== 'string') return undefined;
  const subject = subjectOfTypeof(t, asked);
  // Minifiers write `typeof x > "u"`, as only 'undefined' is.
  const isOrder = text === right && text.value === 'u' && ['<', '>'].includes(operator);
  if (!subject || !(isOrder || EQUALITIES.includes(operator))) return undefined;
  const holds = hasType(t, evaluate(t, subject), isOrder ? 'undefined' : text.value, subject);
  return /^[!<]/.test(operator) ? t.graph.not(holds) : holds;
}

/**
 * @param {Tracer} t
 * @param {string} operator
 * @param {Value} left
 * @param {Site} site of the left side
 * @param {() => Value} right
 */
function shortCircuit(t, operator, left, site, right) {
  if (operator === '??') return t.state.branch(isPresent(t, left, site), () => left, right);
  const holds = t.condition(left, site);
  const kept = () => {
    if (!(left instanceof Node))
      return operator === '||' ? left : nullIf(t, markOf(t, 'null', left));
    return left.bool && !t.presence.has(left) ? t.graph.constant(operator === '||') : left;
  };
  return operator === '&&'
    ? t.state.branch(holds, right, kept)
    : t.state.branch(holds, kept, right);
}

/**
 * @param {Tracer} t
 * @param {import('acorn').AssignmentExpression} node
 */
function assign(t, node) {
  const { left, right } = node;
  if (left.type === 'ArrayPattern' || left.type === 'ObjectPattern') {
    const value = evaluate(t, right);
    bind(t, left, value, 'assign');
    return value;
  }
  const place = reference(t, left);
  /** @param {Value} value */
  const set = (value) => {
    place.set(value);
    return value;
  };
  const operator = node.operator.slice(0, -1);
  if (!operator) return set(evaluate(t, right));
  if (['&&', '||', '??'].includes(operator)) {
    return shortCircuit(t, operator, place.get(), left, () => set(evaluate(t, right)));
  }
  return set(binary(t, operator, place.get(), evaluate(t, right), node));
}
