import { BoundedCache } from './cache.js';
import { Emitter } from './emit/emitter.js';
import { Flattener } from './emit/flatten.js';
import { analyse } from './graph/analyse.js';
import { checkLimit, limitError } from './limits.js';
import { preludeFor } from './prelude/index.js';
import { traceKernel } from './trace/kernel.js';
import { trace } from './trace/tracer.js';
import { estimateWork } from './work.js';

/** @typedef {import('./types.js').CompiledKernel} CompiledKernel */
/** @typedef {import('./types.js').ParsedFunction} ParsedFunction */
/** @typedef {import('./types.js').Signature} Signature */

/** Vector units and GPUs compare faster than they gather; JavaScript is the other way round. */
const LONGEST_SEARCH = { js: 4, native: 16 };

/** @type {BoundedCache<CompiledKernel>} */
const cache = new BoundedCache(1 << 17, ({ program }) => program.code.length + 100);

/**
 * Compiles a kernel. Cached: an equal signature gives the same object.
 * @param {ParsedFunction} parsed
 * @param {Signature} signature
 * @param {'js' | 'native'} target
 * @returns {CompiledKernel}
 */
export function compile(parsed, signature, target) {
  return cache.get(keyOf(parsed, signature, target), () => {
    try {
      return build(parsed, signature, target);
    } catch (error) {
      // The engine's own stack ran out, short of the stated limits.
      const isOverflow = error instanceof RangeError && !('code' in error);
      throw isOverflow ? limitError('expression') : error;
    }
  });
}

/**
 * @param {ParsedFunction} parsed
 * @param {Signature} signature
 * @param {string} target
 */
function keyOf(parsed, { functions = [], mapped = [], constants = {}, ...plain }, target) {
  /** @param {import('./types.js').AddedFunction} added */
  const describe = (added) => ({ ...added, parsed: added.parsed.id });
  // JSON has no NaN, infinities or -0.
  const values = Object.entries(constants).map(([name, value]) => [
    name,
    typeof value === 'number' ? `${value} ${1 / value}` : value,
  ]);
  const parts = [parsed.id, target, plain, values, functions.map(describe), mapped.map(describe)];
  return JSON.stringify(parts);
}

/**
 * @param {ParsedFunction} parsed
 * @param {Signature} signature
 * @param {'js' | 'native'} target
 * @returns {CompiledKernel}
 */
function build(parsed, signature, target) {
  const { double = false, scatter = false, reproducible = false } = signature;
  const dialect = {
    longestSearch: LONGEST_SEARCH[target],
    doubleTables: double || target === 'js',
  };
  const { graph, faults, outputs } = trace(signature, dialect, (t) => {
    const outputs = traceKernel(t, parsed);
    return { graph: t.graph, faults: t.faults, outputs };
  });
  analyse(graph, signature);

  const e = new Emitter({ target, double, outputs, scatter, prelude: preludeFor(target, double) });
  e.run(graph.root);
  const inputs = [...e.inputs.keys()].sort((a, b) => a.id - b.id);
  const buffers = [...inputs.map((array) => e.input(array)), ...e.outputs, ...e.locals];
  buffers.forEach((buffer, position) => (buffer.position = position));
  checkLimit('buffers', buffers.length);
  checkLimit('params', e.params.length);
  const code = new Flattener(e, faults.push({ kind: 'loops' })).run(graph.root);

  const isSingle = !scatter && outputs.length === 1;
  return {
    target,
    program: {
      buffers: buffers.map(({ element, space, length }) => ({ element, space, length })),
      params: e.params.map(({ kind }) => (kind === 'float' ? e.floatType : 'i32')),
      code,
      reproducible,
    },
    buffers: [
      ...inputs.map(({ source }) => source),
      ...outputs.map((_, index) => /** @type {const} */ ({ from: 'output', index })),
    ],
    params: e.params.map(({ source }) => source),
    outputs,
    faults: code.some(({ op }) => op === 'fail') ? faults : [],
    ownCell: [
      ...inputs.map(
        ({ ownCell, kind }) => ownCell && isSingle && (kind.vector ?? 1) === outputs[0].vector,
      ),
      ...outputs.map(() => false),
    ],
    work: estimateWork(e, graph.root),
  };
}
