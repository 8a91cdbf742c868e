// GLSL ES 3.0's built-in functions, but for those on textures, derivatives and packed bits.

import { binary, dot, partwise } from './operators.js';
import { BOOL, FLOAT, GlslError, matrixType, range, rowsOf } from './types.js';

/** @typedef {import('./types.js').Value} Value */
/** @typedef {import('./writer.js').Writer} Writer */
/** @typedef {(w: Writer, ...args: Value[]) => Value} Builtin Its arguments' parts may be used many times. */

/** @type {Map<string, Builtin>} by name, a slash and the number of arguments */
const BUILTINS = new Map();

/**
 * @param {Record<string, (...parts: string[]) => string>} rules
 * @param {import('./types.js').Scalar} [result]
 */
function definePartwise(rules, result) {
  for (const [name, rule] of Object.entries(rules)) {
    BUILTINS.set(`${name}/${rule.length}`, (w, ...args) =>
      partwise(w, args, (_, ...parts) => `(${rule(...parts)})`, result),
    );
  }
}

for (const name of 'sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp log log2 sqrt floor ceil trunc round'.split(
  ' ',
)) {
  definePartwise({ [name]: (x) => `Math.${name}(${x})` }, 'float');
}

/** @type {(x: string, low: string, high: string) => string} */
const clamp = (x, low, high) => `Math.min(Math.max(${x}, ${low}), ${high})`;

definePartwise({
  abs: (x) => `Math.abs(${x})`,
  sign: (x) => `Math.sign(${x})`,
  min: (a, b) => `Math.min(${a}, ${b})`,
  max: (a, b) => `Math.max(${a}, ${b})`,
  clamp,
  matrixCompMult: (a, b) => `${a} * ${b}`,
  not: (x) => `!${x}`,
});

definePartwise(
  {
    radians: (x) => `${x} * ${Math.PI / 180}`,
    degrees: (x) => `${x} * ${180 / Math.PI}`,
    atan: (y, x) => `Math.atan2(${y}, ${x})`,
    pow: (x, y) => `Math.pow(${x}, ${y})`,
    exp2: (x) => `Math.pow(2, ${x})`,
    inversesqrt: (x) => `1 / Math.sqrt(${x})`,
    fract: (x) => `${x} - Math.floor(${x})`,
    mod: (x, y) => `${x} - ${y} * Math.floor(${x} / ${y})`,
    roundEven: (x) =>
      `${x} - Math.floor(${x}) === 0.5 ? 2 * Math.round(${x} / 2) : Math.round(${x})`,
    step: (edge, x) => `${x} < ${edge} ? 0 : 1`,
    smoothstep(low, high, x) {
      const t = clamp(`(${x} - ${low}) / (${high} - ${low})`, '0', '1');
      return `${t} * ${t} * (3 - 2 * ${t})`;
    },
  },
  'float',
);

definePartwise(
  {
    isnan: (x) => `Number.isNaN(${x})`,
    isinf: (x) => `Math.abs(${x}) === Infinity`,
    lessThan: (a, b) => `${a} < ${b}`,
    lessThanEqual: (a, b) => `${a} <= ${b}`,
    greaterThan: (a, b) => `${a} > ${b}`,
    greaterThanEqual: (a, b) => `${a} >= ${b}`,
    equal: (a, b) => `${a} === ${b}`,
    notEqual: (a, b) => `${a} !== ${b}`,
  },
  'bool',
);

/** @type {(expression: string) => Value} */
const float = (expression) => ({ type: FLOAT, parts: [`(${expression})`] });

/** @type {(a: Value, b: Value) => string} */
function dotOf(a, b) {
  if (a.parts.length === b.parts.length) return dot(a.parts, b.parts);
  throw new GlslError(`There is no dot product of ${a.type.name} and ${b.type.name}`);
}

/** @type {Builtin} */
const length = (_, x) =>
  float(x.parts.length === 1 ? `Math.abs(${x.parts})` : `Math.sqrt(${dotOf(x, x)})`);

/** @type {(parts: string[], size: number, column: number, row: number) => string} */
function cofactor(parts, size, column, row) {
  const minor = parts.filter((_, at) => Math.floor(at / size) !== column && at % size !== row);
  return `(${(column + row) % 2 ? '-' : ''}${determinant(minor, size - 1)})`;
}

/** @type {(parts: string[], size: number) => string} */
function determinant(parts, size) {
  if (size === 1) return `(${parts[0]})`;
  return dot(
    range(0, size).map((row) => cofactor(parts, size, 0, row)),
    parts,
  );
}

/** @param {Value} matrix */
function sideOf({ type }) {
  if (type.kind === 'matrix' && type.length === rowsOf(type)) return rowsOf(type);
  throw new GlslError(`Expected a square matrix, but this is ${type.name}`);
}

/** @type {Record<string, Builtin>} */
const WHOLE = {
  length,
  dot: (_, a, b) => float(dotOf(a, b)),
  distance: (w, a, b) => length(w, w.settle(binary(w, '-', a, b))),
  normalize: (w, x) => binary(w, '/', x, length(w, x)),
  any: (_, x) => ({ type: BOOL, parts: [`(${x.parts.join(' || ')})`] }),
  all: (_, x) => ({ type: BOOL, parts: [`(${x.parts.join(' && ')})`] }),
  mix(w, from, to, share) {
    const picks = share.type.scalars[0] === 'bool';
    return partwise(w, [from, to, share], (_, a, b, t) =>
      picks ? `(${t} ? ${b} : ${a})` : `(${a} * (1 - ${t}) + ${b} * ${t})`,
    );
  },
  modf(w, x, whole) {
    w.assign(
      whole,
      partwise(w, [x], (_, part) => `Math.trunc(${part})`),
    );
    return partwise(w, [x], (_, part) => `(${part} - Math.trunc(${part}))`);
  },
  cross(_, { type, parts: a }, { parts: b }) {
    if (a.length !== 3 || b.length !== 3) throw new GlslError('cross takes two vec3');
    return {
      type,
      parts: [
        [1, 2],
        [2, 0],
        [0, 1],
      ].map(([i, k]) => `(${a[i]} * ${b[k]} - ${a[k]} * ${b[i]})`),
    };
  },
  faceforward: (w, normal, incident, reference) =>
    binary(w, '*', normal, float(`${dotOf(reference, incident)} < 0 ? 1 : -1`)),
  reflect: (w, incident, normal) =>
    binary(w, '-', incident, binary(w, '*', normal, float(`2 * ${dotOf(normal, incident)}`))),
  refract(w, incident, normal, eta) {
    const [cosine] = w.settle(float(dotOf(normal, incident))).parts;
    const k = float(`1 - ${eta.parts} * ${eta.parts} * (1 - ${cosine} * ${cosine})`);
    return partwise(
      w,
      [incident, normal, eta, k],
      (_, i, n, ratio, left) =>
        `(${left} < 0 ? 0 : ${ratio} * ${i} - (${ratio} * ${cosine} + Math.sqrt(${left})) * ${n})`,
    );
  },
  outerProduct: (_, column, row) => ({
    type: matrixType(row.parts.length, column.parts.length),
    parts: row.parts.flatMap((b) => column.parts.map((a) => `(${a} * ${b})`)),
  }),
  transpose(_, { type, parts }) {
    const [columns, rows] = [type.length ?? 1, rowsOf(type)];
    return {
      type: matrixType(rows, columns),
      parts: parts.map((_part, at) => parts[(at % columns) * rows + Math.floor(at / columns)]),
    };
  },
  determinant: (_, matrix) => float(determinant(matrix.parts, sideOf(matrix))),
  inverse(w, matrix) {
    const size = sideOf(matrix);
    const parts = matrix.parts.map((_, at) =>
      cofactor(matrix.parts, size, at % size, Math.floor(at / size)),
    );
    return binary(w, '/', { type: matrix.type, parts }, float(determinant(matrix.parts, size)));
  },
};
for (const [name, builtin] of Object.entries(WHOLE))
  BUILTINS.set(`${name}/${builtin.length - 1}`, builtin);

/** @type {(w: Writer, name: string, args: Value[]) => Value} */
export function callBuiltin(w, name, args) {
  const builtin = BUILTINS.get(`${name}/${args.length}`);
  if (builtin) return builtin(w, ...args.map((arg) => ({ ...w.settle(arg), stores: arg.stores })));
  throw new GlslError(
    `There is no function ${name}(${args.map(({ type }) => type.name).join(', ')})`,
  );
}
