// What the IR lacks is written in the kernel language. Each function is parsed and compiled when it
// is first needed, and from then on its instructions are copied in.
//
// The prelude may also call $bits, $fromBits, $toInt, $nearest, $mulHigh and $mulMod, which are
// the opcodes of those names.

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
 * @param {'js' | 'native'} target
 * @param {boolean} double
 * @returns {Prelude}
 */
export function preludeFor(target, double) {
  const format = double || target === 'js' ? FLOAT64 : FLOAT32;
  /** @param {string} name */
  function find(name) {
    let all = sources.get(format);
    all ??= { ...arithmetic(format), ...exponentials(format), ...trigonometry(format) };
    sources.set(format, all);
    return Object.hasOwn(all, name) ? parse(all[name]) : undefined;
  }

  /** @type {Prelude} */
  const prelude = (name, types, result) => {
    const key = `${target} ${format.digits} ${name}`;
    const options = { target, double, outputs: [], scatter: false, prelude };
    const packed = PRECOMPILED[key];
    const template =
      templates.get(key) ?? (packed ? unpack(packed) : build(name, types, result, find, options));
    templates.set(key, template);
    return template;
  };
  return prelude;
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
  const dialect = { longestSearch: Infinity, doubleTables: false, prelude: find };
  const { graph, value } = trace({ args, dimensions: 1 }, dialect, (t) => ({
    value: t.number(traceFunction(t, parsed), parsed.node),
    graph: t.graph,
  }));
  analyse(graph, {});

  const e = new Emitter(options);
  const result = e.form(value, resultType === 'i32' ? 'int' : 'float');
  e.run(graph.root);
  const code = new Flattener(e, 0).run(graph.root);
  for (const instruction of code) {
    const source = instruction.op === 'param' ? e.params[instruction.imm].source : undefined;
    if (source?.from === 'argument') instruction.imm = source.index;
  }
  return { code, result: positionOf(result), cost: tally(e, graph.root, 0).cost };
}
