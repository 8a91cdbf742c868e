// Each expression gives a Value, after writing the statements for any side effects that it has.

import { callBuiltin } from './builtins.js';
import { binary, construct, partwise } from './operators.js';
import {
  BOOL,
  FLOAT,
  GlslError,
  INT,
  arrayType,
  namedType,
  partsAs,
  pick,
  range,
  scalarType,
  structType,
  vectorType,
  wrap,
} from './types.js';
import { braced } from './writer.js';

/** @typedef {import('./types.js').Tree} Tree */
/** @typedef {import('./types.js').Type} Type */
/** @typedef {import('./types.js').Value} Value */
/** @typedef {import('./unit.js').Unit} Unit */

/** @type {(type: Type, part: string) => Value} */
const single = (type, part) => ({ type, parts: [part] });

/**
 * @param {Unit} u
 * @param {Tree} specifier
 * @param {Tree[] | null} [sizes] that follow the variable's name
 * @param {number} [unstated] the length of an array that does not state one
 * @returns {Type}
 */
export function typeOf(u, { specifier, quantifier }, sizes, unstated = 0) {
  const word = specifier.token ?? specifier.identifier;
  const found =
    specifier.type === 'struct' ? defineStruct(u, specifier) : (namedType(word) ?? u.find(word));
  if (!found || 'parts' in found) throw new GlslError(`The type ${word} is not supported`);
  return [...(sizes ?? []), ...(quantifier ?? [])].reduceRight(
    (element, { expression }) =>
      arrayType(element, expression ? Number(evaluate(u, expression).parts[0]) : unstated),
    found,
  );
}

/** @type {(u: Unit, struct: Tree) => Type} */
function defineStruct(u, { typeName, declarations }) {
  const fields = new Map();
  for (const { declaration } of declarations) {
    for (const { identifier, quantifier } of declaration.declarations) {
      fields.set(
        identifier.identifier,
        typeOf(u, declaration.specified_type.specifier, quantifier),
      );
    }
  }
  const type = structType(typeName?.identifier ?? 'struct', fields);
  u.define(type.name, type);
  return type;
}

/**
 * Left to right: a value is settled before any later operand's side effects.
 * @type {(u: Unit, nodes: Tree[]) => Value[]}
 */
function evaluateAll(u, nodes) {
  const outcomes = nodes.map((node) => u.apart(() => evaluate(u, node)));
  const lastEffect = outcomes.findLastIndex(([lines]) =>
    lines.some((line) => !line.startsWith('const ') || line.includes('= f')),
  );
  return outcomes.map(([lines, value], i) => {
    for (const line of lines) u.lines.push(line);
    return i < lastEffect ? { ...u.settle(value), stores: value.stores } : value;
  });
}

/** @type {(u: Unit, test: Value, sides: (() => Value)[]) => Value} */
function choose(u, test, sides) {
  const [[yesLines, yes], [noLines, no]] = sides.map((side) => u.apart(side));
  const type = no.type.scalars[0] === 'float' ? no.type : yes.type;
  const [condition] = partsAs(type.scalars.length > 1 ? u.settle(test) : test, BOOL);
  if (yesLines.length + noLines.length === 0) {
    const otherwise = partsAs(no, type);
    return {
      type,
      parts: partsAs(yes, type).map((part, i) => `(${condition} ? ${part} : ${otherwise[i]})`),
    };
  }
  const result = u.variable(type);
  const [[setYes], [setNo]] = [yes, no].map((value) => u.apart(() => u.assign(result, value)));
  u.lines.push(
    `if (${condition}) ${braced([...yesLines, ...setYes])} else ${braced([...noLines, ...setNo])}`,
  );
  return { type, parts: result.parts };
}

/** @type {(u: Unit, value: Value, name: string) => Value} */
function member(u, value, name) {
  const { fields, kind, scalars } = value.type;
  let start = 0;
  for (const [field, type] of fields ?? []) {
    if (field === name) return pick(value, type, range(start, type.scalars.length));
    start += type.scalars.length;
  }
  const letters = ['xyzw', 'rgba', 'stpq'].find((set) => set.includes(name[0])) ?? '';
  const positions = [...name].map((letter) => letters.indexOf(letter));
  if (
    kind !== 'vector' ||
    name.length > 4 ||
    positions.some((at) => at < 0 || at >= scalars.length)
  ) {
    throw new GlslError(`${value.type.name} has no .${name}`);
  }
  const source = value.stores ? value : u.settle(value);
  return pick(source, vectorType(scalars[0], positions.length), positions);
}

/** @type {(u: Unit, value: Value, index: Value) => Value} */
function element(u, value, index) {
  const { element: type, length = 0, name } = value.type;
  if (!type) throw new GlslError(`${name} cannot be indexed`);
  const size = type.scalars.length;
  const [at] = u.settle(index).parts;
  if (/^\d+$/.test(at)) {
    if (Number(at) >= length) throw new GlslError(`${name} has no element ${at}`);
    return pick(value, type, range(Number(at) * size, size));
  }
  const candidates = range(0, size).map((k) =>
    pick(
      value,
      type,
      range(0, length).map((i) => i * size + k),
    ),
  );
  return {
    type,
    parts: candidates.map(({ parts }, k) => {
      const read = `[${parts.join(', ')}][${at}]`;
      return type.scalars[k] === 'bool' ? `Boolean(${read})` : read;
    }),
    stores:
      value.stores &&
      candidates.map(({ stores = [] }) => (part) => {
        const name = u.newName('c');
        return braced([
          `const ${name} = ${part};`,
          ...stores.map((store, i) => `if (${at} === ${i}) ${store(name)}`),
        ]);
      }),
  };
}

/**
 * A counter does not wrap, so that loops keep a count that the front end can see.
 * @type {(u: Unit, target: Value, operator: string) => Value}
 */
function step(u, target, operator) {
  u.assign(
    target,
    partwise(u, [target], (scalar, part) =>
      wrap(`${part} ${operator[0]} 1`, scalar === 'uint' ? scalar : 'float'),
    ),
  );
  return target;
}

/**
 * The parser nests a chain such as `.xy[1]++` to the right.
 * @type {(u: Unit, value: Value, suffix: Tree, isUsed: boolean) => Value}
 */
function applySuffix(u, value, suffix, isUsed) {
  if (suffix.type === 'postfix')
    return applySuffix(u, applySuffix(u, value, suffix.expression, true), suffix.postfix, isUsed);
  if (suffix.type === 'quantifier') return element(u, value, evaluate(u, suffix.expression));
  if (suffix.type === 'field_selection') return member(u, value, suffix.selection.identifier);
  const before = isUsed ? u.settle(value) : value;
  step(u, value, suffix.literal);
  return before;
}

/** @type {(u: Unit, node: Tree) => Value} */
function call(u, { identifier: callee, args: list = [] }) {
  if (callee.type === 'postfix' && callee.postfix.selection?.identifier === 'length') {
    const { length } = evaluate(u, callee.expression.identifier ?? callee.expression).type;
    if (length) return single(INT, String(length));
  }
  const args = evaluateAll(
    u,
    list.filter((/** @type {Tree} */ arg) => arg.type !== 'literal' && arg.token !== 'void'),
  );
  const name = callee.identifier?.identifier ?? callee.identifier ?? callee.specifier?.identifier;
  const isType = callee.type === 'type_specifier' && (!name || 'kind' in (u.find(name) ?? {}));
  if (isType) return construct(u, typeOf(u, callee, null, args.length), args);
  return u.call(name, args) ?? callBuiltin(u, name, args);
}

/** @param {string} token */
const wholeNumber = (token) => parseInt(token, /^0[0-7]+u?$/i.test(token) ? 8 : undefined);

/**
 * Array sizes must be known now.
 * @type {(operator: string, a: Value, b: Value) => Value | undefined}
 */
function fold(operator, a, b) {
  if (![a, b].every(({ type, parts }) => type.name === 'int' && /^\d+$/.test(parts[0])))
    return undefined;
  const [x, y] = [Number(a.parts[0]), Number(b.parts[0])];
  const result = { '+': x + y, '-': x - y, '*': x * y, '/': Math.trunc(x / y) }[operator] ?? -1;
  return result >= 0 && result < 2 ** 31 ? single(INT, String(result)) : undefined;
}

/** @type {Record<string, (u: Unit, node: Tree, isUsed: boolean) => Value>} */
const EXPRESSIONS = {
  float_constant: (_, { token }) => single(FLOAT, String(parseFloat(token))),
  int_constant: (_, { token }) =>
    /u$/i.test(token)
      ? single(scalarType('uint'), String(wholeNumber(token) >>> 0))
      : single(
          INT,
          wholeNumber(token) < 2 ** 31 ? String(wholeNumber(token)) : `(${wholeNumber(token) | 0})`,
        ),
  uint_constant: (u, node) => EXPRESSIONS.int_constant(u, node, true),
  bool_constant: (_, { token }) => single(BOOL, String(token === 'true')),
  group: (u, { expression }, isUsed) => evaluate(u, expression, isUsed),
  function_call: call,
  postfix: (u, { expression, postfix }, isUsed) =>
    applySuffix(u, evaluate(u, expression), postfix, isUsed),
  identifier(u, { identifier }) {
    const found = u.find(identifier);
    if (found && 'parts' in found) return found;
    throw new GlslError(
      `${identifier} is not declared. A native function sees only its arguments, and other GLSL`,
    );
  },
  ternary: (u, { expression, left, right }) =>
    choose(
      u,
      evaluate(u, expression),
      [left, right].map((side) => () => evaluate(u, side)),
    ),
  unary(u, { operator: { literal }, expression }) {
    const value = evaluate(u, expression);
    if (literal.length === 2) return step(u, value, literal);
    return partwise(u, [value], (scalar, part) => wrap(`${literal}${part}`, scalar));
  },
  binary(u, { operator: { literal }, left, right }, isUsed) {
    if (literal === ',') {
      evaluate(u, left, false);
      return evaluate(u, right, isUsed);
    }
    if (literal === '&&' || literal === '||') {
      const sides = [() => evaluate(u, right), () => single(BOOL, String(literal === '||'))];
      return choose(u, evaluate(u, left), literal === '&&' ? sides : sides.reverse());
    }
    const [a, b] = evaluateAll(u, [left, right]);
    return fold(literal, a, b) ?? binary(u, literal, a, b);
  },
  assignment(u, { operator: { literal }, left, right }) {
    const target = evaluate(u, left);
    const value = evaluate(u, right);
    u.assign(target, literal === '=' ? value : binary(u, literal.slice(0, -1), target, value));
    return target;
  },
};

/**
 * @param {Unit} u
 * @param {Tree} node
 * @returns {Value}
 */
export function evaluate(u, node, isUsed = true) {
  if (Object.hasOwn(EXPRESSIONS, node.type)) return EXPRESSIONS[node.type](u, node, isUsed);
  throw new GlslError(`A ${node.type.replaceAll('_', ' ')} is not supported`);
}
