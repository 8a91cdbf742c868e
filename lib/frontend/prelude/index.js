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

/** @type {Map<string, Prelude>} */
const preludes = new Map();

/**
 * @param {'js' | 'native'} target
 * @param {boolean} double
 * @returns {Prelude}
 */
export function preludeFor(target, double) {
  const key = target + double;
  const known = preludes.get(key);
  if (known) return known;

  /** @type {Record<string, string> | undefined} */
  let sources;
  /** @param {string} name */
  function find(name) {
    const format = double || target === 'js' ? FLOAT64 : FLOAT32;
    sources ??= { ...arithmetic(format), ...exponentials(format), ...trigonometry(format) };
    return Object.hasOwn(sources, name) ? parse(sources[name]) : undefined;
  }

  /** @type {Map<string, Template>} */
  const templates = new Map();
  /** @type {Prelude} */
  const prelude = (name, types, result) => {
    const options = { target, double, outputs: [], scatter: false, prelude };
    const template = templates.get(name) ?? build(name, types, result, find, options);
    templates.set(name, template);
    return template;
  };
  preludes.set(key, prelude);
  return prelude;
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
  const code = new Flattener(e).run(graph.root, () => 0);
  for (const instruction of code) {
    const source = instruction.op === 'param' ? e.params[instruction.imm].source : undefined;
    if (source?.from === 'argument') instruction.imm = source.index;
  }
  return { code, result: positionOf(result), cost: tally(e, graph.root, 0).cost };
}
