// Operators and constructors.

import {
  BOOL,
  GlslError,
  cast,
  isNumeric,
  matrixType,
  partsAs,
  range,
  rowsOf,
  vectorType,
  wrap,
} from './types.js';

/** @typedef {import('./types.js').Scalar} Scalar */
/** @typedef {import('./types.js').Type} Type */
/** @typedef {import('./types.js').Value} Value */
/** @typedef {import('./writer.js').Writer} Writer */

/**
 * Applies a rule part by part. A scalar stands for all of a vector's.
 * @param {Writer} w
 * @param {Value[]} operands
 * @param {(scalar: Scalar, ...parts: string[]) => string} rule
 * @param {Scalar} [result] by default that of the operands, which is float if any is
 * @returns {Value}
 */
export function partwise(w, operands, rule, result) {
  const widest = operands.find(({ type }) => type.kind !== 'scalar')?.type ?? operands[0].type;
  const count = widest.scalars.length;
  const agree = operands.every(
    ({ type }) =>
      type.kind === 'scalar' || (type.kind === widest.kind && type.scalars.length === count),
  );
  if (!agree || !isNumeric(widest)) throw mismatch(operands);
  const scalars = operands.map(({ type }) => type.scalars[0]);
  const scalar = scalars.includes('float') ? 'float' : scalars[0];
  const lists = operands.map((value) =>
    value.parts.length < count ? Array(count).fill(w.settle(value).parts[0]) : value.parts,
  );
  return {
    type: widest.kind === 'matrix' ? widest : vectorType(result ?? scalar, count),
    parts: range(0, count).map((i) => rule(scalar, ...lists.map((parts) => parts[i]))),
  };
}

/** @param {Value[]} operands */
const mismatch = (operands) =>
  new GlslError(
    `These types do not go together: ${operands.map(({ type }) => type.name).join(', ')}`,
  );

/** @type {(a: string[], b: string[]) => string} */
export const dot = (a, b) => `(${a.map((part, i) => `${part} * ${b[i]}`).join(' + ')})`;

/** @type {(w: Writer, left: Value, right: Value) => Value} */
function product(w, left, right) {
  const [a, b] = [w.settle(left).parts, w.settle(right).parts];
  const inner = Number(left.type.length);
  const [rows, columns] = [
    a.length / inner,
    right.type.kind === 'matrix' ? Number(right.type.length) : 1,
  ];
  if (b.length !== inner * columns) throw mismatch([left, right]);
  /** @param {number} at */
  const cell = (at) => {
    const [column, row] = [Math.floor(at / rows), at % rows];
    return dot(
      range(0, inner).map((k) => a[k * rows + row]),
      b.slice(column * inner),
    );
  };
  const type =
    rows > 1 && columns > 1 ? matrixType(columns, rows) : vectorType('float', rows * columns);
  return { type, parts: range(0, rows * columns).map(cell) };
}

/** @type {(w: Writer, operator: string, left: Value, right: Value) => Value} */
export function binary(w, operator, left, right) {
  if (operator === '==' || operator === '!=') {
    if (left.parts.length !== right.parts.length) throw mismatch([left, right]);
    const all = left.parts.map((part, i) => `${part} === ${right.parts[i]}`).join(' && ');
    return { type: BOOL, parts: [`${operator === '!=' ? '!' : ''}(${all})`] };
  }
  if (operator === '^^')
    return { type: BOOL, parts: [`(${partsAs(left, BOOL)} !== ${partsAs(right, BOOL)})`] };
  const kinds = [left.type.kind, right.type.kind];
  if (/^[<>]=?$/.test(operator)) {
    if (kinds.some((kind) => kind !== 'scalar')) throw mismatch([left, right]);
    return { type: BOOL, parts: [`(${left.parts} ${operator} ${right.parts})`] };
  }
  if (operator === '*' && kinds.includes('matrix') && !kinds.includes('scalar'))
    return product(w, left, right);
  return partwise(w, [left, right], (scalar, a, b) => {
    if (scalar === 'bool' || (scalar === 'float' && !'+-*/'.includes(operator))) {
      throw new GlslError(`There is no ${operator} for ${scalar}`);
    }
    if (operator === '*' && scalar !== 'float') return wrap(`Math.imul(${a}, ${b})`, scalar);
    return wrap(`${a} ${operator === '>>' && scalar === 'uint' ? '>>>' : operator} ${b}`, scalar);
  });
}

/** @type {(w: Writer, type: Type, args: Value[]) => Value} */
export function construct(w, type, args) {
  const wrongCount = () =>
    new GlslError(
      `${type.name} cannot be made of ${args.map((arg) => arg.type.name).join(', ') || 'nothing'}`,
    );
  if (!isNumeric(type)) {
    const members = type.fields ? [...type.fields.values()] : Array(type.length).fill(type.element);
    if (members.length !== args.length) throw wrongCount();
    return { type, parts: args.flatMap((arg, i) => partsAs(arg, members[i])) };
  }
  const [first] = args;
  const count = type.scalars.length;
  const isSpread = args.length === 1 && count > 1 && first.type.kind === 'scalar';
  const given = (isSpread ? [w.settle(first)] : args).flatMap((arg) =>
    arg.parts.map((part, i) => cast(part, arg.type.scalars[i], type.scalars[0])),
  );
  if (type.kind === 'matrix' && (isSpread || first?.type.kind === 'matrix')) {
    const [rows, oldRows] = [rowsOf(type), rowsOf(first.type)];
    const parts = range(0, count).map((at) => {
      const [column, row] = [Math.floor(at / rows), at % rows];
      const old = !isSpread && row < oldRows && given[column * oldRows + row];
      return old || (row !== column ? '0' : isSpread ? given[0] : '1');
    });
    return { type, parts };
  }
  if (!isSpread && given.length < count) throw wrongCount();
  return { type, parts: isSpread ? Array(count).fill(given[0]) : given.slice(0, count) };
}
