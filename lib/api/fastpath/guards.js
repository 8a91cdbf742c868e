// The text of the checks by which a generated entry recognises its arguments. Each leaves the
// flat data of argument `a0` in `d0`, or breaks out of the block labelled `guards`.

import { VIEWED_ROW } from '../arguments/nested.js';

/** @typedef {import('../arguments/values.js').ArrayForm} ArrayForm */
/** @typedef {import('../arguments/values.js').ArgumentForm} ArgumentForm */

/** Plain arrays up to this size are flattened into memory that the entry keeps. */
const SCRATCH_BYTES = 64 << 10;

/** Rows of this length are copied by the built-in, which costs more to call than a short loop. */
const LONG_ROW = 32;

/** @type {(condition: string) => string} */
export const unless = (condition) => `if (!(${condition})) break guards;`;

/** @param {ArgumentForm} form */
export const isFlattened = (form) =>
  form.shape !== null && (form.given === 'numbers' || form.given === 'rows');

/**
 * An empty array may be a detached one, and only the general path can tell.
 * @param {ArgumentForm} form
 */
export function canGuard(form) {
  if (form.shape === null) return true;
  if (form.given === 'picture' || form.shape.length === 0 || form.booleans === 'some') return false;
  // Long typed rows may need no copy at all.
  return form.given !== 'rows' || form.levels[0] < VIEWED_ROW;
}

/**
 * @param {ArgumentForm} form
 * @param {number} i its position
 * @param {import('../arguments/values.js').Slot} slot
 * @returns {{ setup: string[], checks: string[] }}
 */
export function guardFor(form, i, slot) {
  const [value, data] = [`a${i}`, `d${i}`];
  if (form.shape === null) return { setup: [], checks: scalarChecks(form, value, data, slot) };
  const { Type, length, byteLength } = form.shape;
  if (form.given === 'texture') {
    const sameShape = `${value}.shape === shape${i} || ${value}.shape.key === shape${i}.key`;
    return {
      setup: [`const shape${i} = forms[${i}].shape;`],
      checks: [
        unless(`${value} instanceof Texture && (${sameShape}) && ${value}.storage !== null`),
        `const ${data} = ${value}.storage.data;`,
      ],
    };
  }
  if (form.given === 'buffer') {
    const check = unless(
      `${value} instanceof ArrayBuffer && ${value}.byteLength === ${byteLength}`,
    );
    return { setup: [], checks: [check, `const ${data} = new Float32Array(${value});`] };
  }

  const checks = form.inputSize ? [unless(isInput(value, form))] : [];
  checks.push(`const list${i} = ${value}${form.inputSize ? '.value' : ''};`);
  if (form.given === 'typed') {
    checks.push(unless(isTyped(`list${i}`, Type.name, length)), `const ${data} = list${i};`);
    return { setup: [], checks };
  }
  const [lengthCheck, ...loops] = copyChecks(form, `list${i}`, data, form.levels.length - 1);
  const isKept = byteLength <= SCRATCH_BYTES;
  const declaration = `const ${data} = resultArray(forms[${i}].shape);`;
  checks.push(lengthCheck, isKept ? '' : declaration, '{', 'let at = 0;', ...loops, '}');
  return { setup: isKept ? [declaration] : [], checks };
}

/**
 * A Proxy passes `instanceof`, but has no memory to lend.
 * @type {(value: string, type: string, length: number) => string}
 */
export const isTyped = (value, type, length) =>
  `ArrayBuffer.isView(${value}) && ${value} instanceof ${type} && ${value}.length === ${length}`;

/**
 * @param {string} value
 * @param {ArrayForm} form
 */
function isInput(value, { inputSize, shape }) {
  const size = inputSize ?? [];
  return [
    `${value} instanceof Input`,
    `${value}.halves === ${shape.kind.element === 'float16'}`,
    `Array.isArray(${value}.size) && ${value}.size.length === ${size.length}`,
    ...size.map((extent, axis) => `${value}.size[${axis}] === ${Number(extent)}`),
  ].join(' && ');
}

/**
 * @param {import('../arguments/values.js').ScalarForm} form
 * @param {string} value
 * @param {string} data
 * @param {import('../arguments/values.js').Slot} slot
 */
function scalarChecks({ kind, bound }, value, data, { declared, keeping }) {
  if (kind === 'boolean') {
    return [unless(`typeof ${value} === 'boolean'`), `const ${data} = ${value} ? 1 : 0;`];
  }
  return [
    unless(`typeof ${value} === 'number'`),
    `const ${data} = ${declared === 'Integer' ? `Math.trunc(${value}) + 0` : value};`,
    unless(`scalarKind(${data}) === '${kind}'`),
    bound < Infinity ? unless(`Math.abs(${data}) <= ${bound}`) : '',
    keeping === 'fitting' && bound > 2 ** 24 ? unless(`!losesDigits(${data})`) : '',
  ];
}

/**
 * @param {ArrayForm} form
 * @param {string} list
 * @param {string} data
 * @param {number} level
 * @returns {string[]}
 */
function copyChecks(form, list, data, level) {
  const { levels, given, shape } = form;
  const [count, index, item] = [levels[level], `i${level}`, `item${level}`];
  /** @type {(body: string[]) => string[]} */
  const forEachItem = (body) => [
    `for (let ${index} = 0; ${index} < ${count}; ${index}++) {`,
    `const ${item} = ${list}[${index}];`,
    ...body,
    '}',
  ];
  if (level === 0 && given === 'rows') {
    const copy =
      count < LONG_ROW
        ? forEachItem([`${data}[at++] = ${item};`])
        : [`${data}.set(${list}, at);`, `at += ${count};`];
    return [unless(isTyped(list, shape.Type.name, count)), ...copy];
  }
  const body =
    level > 0
      ? copyChecks(form, item, data, level - 1)
      : [
          unless(`typeof ${item} === '${form.booleans ? 'boolean' : 'number'}'`),
          `${data}[at++] = ${item};`,
          ...fitChecks(shape.kind.element, item, `${data}[at - 1]`),
        ];
  return [unless(`Array.isArray(${list}) && ${list}.length === ${count}`), ...forEachItem(body)];
}

/**
 * A plain array is given another type when float32 would lose digits.
 * @param {string} element
 * @param {string} item
 * @param {string} stored
 */
function fitChecks(element, item, stored) {
  if (element === 'float64') return [];
  if (element !== 'float32') return [unless(`${stored} === ${item}`)];
  return [`if (losesDigits(${item})) break guards;`];
}
