// What the IR lacks is written in the kernel language. Each function is parsed and compiled when it
// is first needed, and from then on its instructions are copied in.
//
// The prelude may also call $bits, $fromBits, $toInt, $nearest, $mulHigh and $mulMod, which are
// the opcodes of those names.

import { DRIVER_MATH } from '../../core/enums.js';
import { Emitter } from '../emit/emitter.js';
import { Flattener, positionOf } from '../emit/flatten.js';
import { analyse } from '../graph/analyse.js';
import { parse } from '../parse.js';
import { traceFunction } from '../trace/kernel.js';
import { trace } from '../trace/tracer.js';
import { tally } from '../work.js';
import { arithmetic } from './arithmetic.js';
import { exponentials } from './exponentials.js';
import { FLOAT32, FLOAT64 } from './formats.js';
import { PRECOMPILED } from './precompiled.js';
import { trigonometry } from './trigonometry.js';

/** @typedef {import('../../ir/index.js').Type} Type */

/**
 * A function's instructions, in which `param` n is its nth argument.
 * @typedef {object} Template
 * @property {import('../../ir/index.js').Instruction[]} code
 * @property {number} result
 * @property {number} cost on the common path
 */

/** @typedef {import('../emit/emitter.js').Options['prelude']} Prelude */

/** @type {Map<string, Template>} by target, precision and name */
export const templates = new Map();

/** @type {Map<object, Record<string, string>>} by format */
const sources = new Map();

/**
 * Leaves the functions that every shading language has as single instructions.
 * @type {Prelude}
 */
export function driverPrelude(name, types, result) {
  if (!DRIVER_MATH.some((own) => own === name) || result !== 'f32')
    return preludeFor('native')(name, types, result);
  const code = types.map((type, imm) => ({
    op: 'param',
    type,
    imm,
    args: /** @type {number[]} */ ([]),
  }));
  code.push({ op: `Math.${name}`, type: result, imm: 0, args: [...types.keys()] });
  return { code, result: types.length, cost: 1 };
}

/**
 * @param {'js' | 'native'} target
 * @returns {Prelude}
 */
export function preludeFor(target) {
  /** @type {Prelude} */
  const prelude = (name, types, result) => {
    const isJs = target === 'js';
    const double = isJs || result === 'f64' || types.includes('f64');
    const format = double ? FLOAT64 : FLOAT32;
    const key = `${target} ${format.digits} ${name}`;
    let template = templates.get(key);
    if (!template) {
      const settings = { outputs: [], scatter: false, fuses: !isJs, isPrelude: true };
      const options = { ...settings, target, double, prelude };
      const packed = PRECOMPILED[key];
      template = packed ? unpack(packed) : build(name, types, result, finderFor(format), options);
      templates.set(key, template);
    }
    return template;
  };
  return prelude;
}

/** @param {import('./formats.js').Format} format */
function finderFor(format) {
  let all = sources.get(format);
  all ??= { ...arithmetic(format), ...exponentials(format), ...trigonometry(format) };
  sources.set(format, all);
  return (/** @type {string} */ name) => (Object.hasOwn(all, name) ? parse(all[name]) : undefined);
}

/** @param {Template} template */
export function pack({ code, result, cost }) {
  const rows = code.map(({ op, type, imm, args }) =>
    [op, type, Object.is(imm, -0) ? '-0' : imm, ...args].join(' '),
  );
  return [result, cost, ...rows].join(';');
}

/**
 * @param {string} text from `pack`
 * @returns {Template}
 */
export function unpack(text) {
  const [result, cost, ...rows] = text.split(';');
  const code = rows.map((row) => {
    const [op, type, imm, ...args] = row.split(' ');
    return { op, type: /** @type {Type} */ (type), imm: Number(imm), args: args.map(Number) };
  });
  return { code, result: Number(result), cost: Number(cost) };
}

/**
 * @param {string} name
 * @param {Type[]} types
 * @param {Type} resultType
 * @param {(name: string) => import('../types.js').ParsedFunction | undefined} find
 * @param {import('../emit/emitter.js').Options} options
 * @returns {Template}
 */
function build(name, types, resultType, find, options) {
  const parsed = /** @type {import('../types.js').ParsedFunction} */ (find(name));
  const args = types.map((type) => (type === 'i32' ? 'int32' : 'float'));
  const dialect = {
    longestSearch: Infinity,
    doubleTables: false,
    ask: () => undefined,
    prelude: find,
  };
  const { graph, value } = trace({ args, dimensions: 1 }, dialect, (t) => ({
    value: t.number(traceFunction(t, parsed), parsed.node),
    graph: t.graph,
  }));
  analyse(graph, {});

  const e = new Emitter(options);
  const result = e.form(
    value,
    resultType === 'i32' ? 'int' : resultType === 'f32' ? 'single' : 'double',
  );
  e.run(graph.root);
  const code = new Flattener(e, []).run(graph.root);
  for (const instruction of code) {
    const source = instruction.op === 'param' ? e.params[instruction.imm].node.source : undefined;
    if (source?.from === 'argument') instruction.imm = source.index;
  }
  return { code, result: positionOf(result), cost: tally(e, graph.root, 0).cost };
}
