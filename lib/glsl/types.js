// GLSL's types, and its values as lists of JavaScript scalars.

/** @typedef {'float' | 'int' | 'uint' | 'bool'} Scalar */

/**
 * A vector or an array has `length` of its `element`, and a matrix is a list of columns.
 * @typedef {object} Type
 * @property {string} name equal types have equal names
 * @property {Scalar[]} scalars in the order of a value's parts
 * @property {'scalar' | 'vector' | 'matrix' | 'array' | 'struct'} kind
 * @property {Type} [element]
 * @property {number} [length]
 * @property {Map<string, Type>} [fields]
 */

/**
 * @typedef {object} Value
 * @property {Type} type
 * @property {string[]} parts JavaScript expressions with no side effects
 * @property {((part: string) => string)[]} [stores] for each, the statement that assigns to it
 */

/** A node of the parser's tree. Its own types differ from what it gives. @typedef {any} Tree */

const MOST_PARTS = 4096;

export class GlslError extends Error {
  /** @param {string} message @param {boolean} [isSyntax] */
  constructor(message, isSyntax = false) {
    super(message);
    this.isSyntax = isSyntax;
  }
}

/** @type {(scalar: Scalar) => Type} */
export const scalarType = (scalar) => ({ name: scalar, scalars: [scalar], kind: 'scalar' });

/** @type {Type} */
export const VOID = { name: 'void', scalars: [], kind: 'struct', fields: new Map() };
export const [FLOAT, INT, BOOL] = [scalarType('float'), scalarType('int'), scalarType('bool')];

/** @type {(name: string, kind: Type['kind'], element: Type, length: number) => Type} */
function repeated(name, kind, element, length) {
  if (!(length >= 1 && length * element.scalars.length <= MOST_PARTS)) {
    throw new GlslError(`An array must have a constant size, and 1 to ${MOST_PARTS} numbers`);
  }
  return { name, kind, element, length, scalars: Array(length).fill(element.scalars).flat() };
}

/** @type {(scalar: Scalar, length: number) => Type} */
export function vectorType(scalar, length) {
  if (length === 1) return scalarType(scalar);
  const name = `${scalar === 'float' ? '' : scalar[0]}vec${length}`;
  return repeated(name, 'vector', scalarType(scalar), length);
}

/** @type {(columns: number, rows: number) => Type} */
export const matrixType = (columns, rows) =>
  repeated(`mat${columns}x${rows}`, 'matrix', vectorType('float', rows), columns);

/** @type {(element: Type, length: number) => Type} */
export const arrayType = (element, length) =>
  repeated(`${element.name}[${length}]`, 'array', element, length);

/** @type {(name: string, fields: Map<string, Type>) => Type} */
export function structType(name, fields) {
  const scalars = [...fields.values()].flatMap((field) => field.scalars);
  if (scalars.length > MOST_PARTS) throw new GlslError(`${name} has over ${MOST_PARTS} numbers`);
  return { name, kind: 'struct', fields, scalars };
}

/** @param {string} word */
export function namedType(word) {
  if (word === 'void') return VOID;
  if (/^(float|u?int|bool)$/.test(word)) return scalarType(/** @type {Scalar} */ (word));
  const [, prefix, length] = /^([iub]?)vec([234])$/.exec(word) ?? [];
  const scalars = /** @type {Record<string, Scalar>} */ ({ i: 'int', u: 'uint', b: 'bool' });
  if (length) return vectorType(scalars[prefix] ?? 'float', Number(length));
  const [, columns, rows = columns] = /^mat([234])(?:x([234]))?$/.exec(word) ?? [];
  return columns ? matrixType(Number(columns), Number(rows)) : undefined;
}

/** @param {Type} type */
export const isNumeric = ({ kind }) => kind !== 'array' && kind !== 'struct';

/** @type {(type: Type) => number} of a matrix */
export const rowsOf = ({ scalars, length = 1 }) => scalars.length / length;

/** @type {(part: string, from: Scalar, to: Scalar) => string} */
export function cast(part, from, to) {
  if (from === to) return part;
  if (to === 'bool') return `(${part} !== 0)`;
  if (from === 'bool') return `(${part} ? 1 : 0)`;
  return to === 'float' ? part : wrap(part, to);
}

/** @type {(expression: string, scalar: Scalar) => string} as that type would hold it */
export function wrap(expression, scalar) {
  if (scalar === 'int') return `((${expression}) | 0)`;
  return scalar === 'uint' ? `((${expression}) >>> 0)` : `(${expression})`;
}

/**
 * Desktop GLSL lets an integer stand for a float, and so do many drivers.
 * @type {(from: Type, to: Type) => boolean}
 */
export const fits = (from, to) =>
  from.name === to.name ||
  (isNumeric(from) &&
    from.kind === to.kind &&
    from.length === to.length &&
    from.scalars[0].endsWith('int') &&
    to.scalars[0] === 'float');

/** @type {(value: Value, type: Type) => string[]} */
export function partsAs(value, type) {
  if (fits(value.type, type)) return value.parts;
  throw new GlslError(`Expected ${type.name}, but this is ${value.type.name}`);
}

/**
 * Some of a value's parts.
 * @type {(value: Value, type: Type, positions: number[]) => Value}
 */
export const pick = ({ parts, stores }, type, positions) => ({
  type,
  parts: positions.map((at) => parts[at]),
  stores: stores && positions.map((at) => stores[at]),
});

/** @type {(start: number, count: number) => number[]} */
export const range = (start, count) => Array.from({ length: count }, (_, i) => start + i);

/**
 * The parts of what a kernel passes, which has arrays for vectors and objects for structs.
 * @type {(type: Type, expression: string) => string[]}
 */
export function fromJavaScript({ element, length = 0, fields, scalars }, expression) {
  if (element)
    return range(0, length).flatMap((i) => fromJavaScript(element, `${expression}[${i}]`));
  if (fields)
    return [...fields].flatMap(([name, type]) => fromJavaScript(type, `${expression}.${name}`));
  return [scalars[0] === 'bool' ? `Boolean(${expression})` : wrap(`+${expression}`, scalars[0])];
}

/**
 * The reverse. It takes its parts off the front of the list.
 * @type {(type: Type, parts: string[]) => string}
 */
export function toJavaScript({ element, length = 0, fields }, parts) {
  if (element)
    return `[${range(0, length)
      .map(() => toJavaScript(element, parts))
      .join(', ')}]`;
  if (!fields) return String(parts.shift());
  return `{ ${[...fields].map(([name, type]) => `${name}: ${toJavaScript(type, parts)}`).join(', ')} }`;
}
