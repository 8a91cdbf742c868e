import { BoundedCache } from '../core/cache.js';
import { Emitter } from './emit/emitter.js';
import { Flattener } from './emit/flatten.js';
import { analyse } from './graph/analyse.js';
import { leavesWorthBounding } from './graph/bounds.js';
import { alwaysUsed, roundedArrays, wordType } from './graph/data.js';
import { makeQuotients } from './graph/fractions.js';
import { Narrowing, sumsLikeBlas } from './graph/narrowing.js';
import { keepResults } from './graph/keep.js';
import { Parameter, resolve } from './graph/node.js';
import { findSums } from './graph/sums.js';
import { findUsers } from './graph/uses.js';
import { checkLimit, limitError } from './limits.js';
import { driverPrelude, preludeFor } from './prelude/index.js';
import { traceKernel } from './trace/kernel.js';
import { trace } from './trace/tracer.js';
import { Variants } from './variants.js';
import { estimateWork } from './work.js';

/** @typedef {import('./graph/node.js').Node} Node */
/** @typedef {import('./types.js').CompiledKernel} CompiledKernel */
/** @typedef {import('./types.js').ParsedFunction} ParsedFunction */
/** @typedef {import('./types.js').Signature} Signature */
/** @typedef {import('./variants.js').Ask} Ask */

/** Vector units and GPUs compare faster than they gather; JavaScript is the other way round. */
const LONGEST_SEARCH = { js: 4, native: 16 };

/** @type {BoundedCache<Variants>} */
const cache = new BoundedCache(1 << 17, ({ weight }) => weight);

/**
 * A kernel's code for launches of any size. Cached: an equal signature gives the same object.
 * @param {ParsedFunction} parsed
 * @param {Signature} signature
 * @param {'js' | 'native'} target
 * @param {import('./types.js').Sizes} [sizes] of the first launch
 */
export function variantsOf(parsed, signature, target, sizes) {
  /** @param {Ask} ask */
  const make = (ask) => {
    try {
      return build(parsed, signature, target, ask);
    } catch (error) {
      // The engine's own stack ran out, short of the stated limits.
      const isOverflow = error instanceof RangeError && !('code' in error);
      throw isOverflow ? limitError('expression') : error;
    }
  };
  return cache.get(keyOf(parsed, signature, target), () => new Variants(make, sizes));
}

/**
 * A kernel's code for launches of unknown size.
 * @param {ParsedFunction} parsed
 * @param {Signature} signature
 * @param {'js' | 'native'} target
 */
export const compile = (parsed, signature, target) => variantsOf(parsed, signature, target).at();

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
 * Analyses the graph again, with what the launch says of the leaves that matter.
 * @param {import('./graph/graph.js').Graph} graph
 * @param {Signature} signature
 * @param {Ask} ask
 */
function refine(graph, signature, ask) {
  const users = findUsers(graph.root);
  /** @type {Map<Node, number>} */
  const bounds = new Map();
  for (const leaf of leavesWorthBounding(users)) {
    /** @type {import('./types.js').SizeSource} */
    const source = leaf instanceof Parameter ? leaf.source : { from: 'threads', axis: leaf.imm };
    bounds.set(leaf, ask((sizes) => sizes.bound(source)) ?? Infinity);
  }
  if (bounds.size > 0) analyse(graph, signature, bounds);
  const hasChanged = !signature.double && makeQuotients(graph, users.keys());
  if (hasChanged) analyse(graph, signature, bounds);
  // Tighter facts may give a loop another count.
  return bounds.size > 0 || hasChanged ? findUsers(graph.root) : users;
}

/**
 * A kernel's graph, analysed, and the types of its outputs.
 * @param {ParsedFunction} parsed
 * @param {Signature} signature
 * @param {'js' | 'native'} target
 * @param {Ask} ask
 */
function traceLaunch(parsed, signature, target, ask) {
  const { double = false, kept, isDerived } = signature;
  // Results are kept by their numbers, which must not depend on the target.
  const longestSearch = LONGEST_SEARCH[kept ? 'native' : target];
  const traced = trace(signature, { longestSearch, doubleTables: double, ask }, (t) => {
    const cells = traceKernel(t, parsed);
    const ownReads = isDerived ? [] : t.ownReads;
    return { graph: t.graph, faults: t.faults, ownReads, cells, cell: kept && t.cell() };
  });
  const { graph, cells, cell } = traced;
  analyse(graph, signature);
  // Types are settled before anything is known of sizes, which must not change them.
  const outputs = cells.map((values, output) => ({
    element: elementOf(signature, output, values),
    vector: values.length,
  }));
  if (cell) keepResults(graph, signature, cell, outputs);
  return { ...traced, outputs };
}

/**
 * A fresh graph of a compiled kernel, for a pass that uses it up.
 * @param {CompiledKernel} compiled
 * @param {import('./types.js').Sizes} sizes
 */
export function retrace({ origin }, sizes) {
  const { parsed, signature } = /** @type {NonNullable<typeof origin>} */ (origin);
  const { graph } = traceLaunch(parsed, signature, 'native', (question) => question(sizes));
  return { graph, parsed, signature };
}

/**
 * @param {ParsedFunction} parsed
 * @param {Signature} signature
 * @param {'js' | 'native'} target
 * @param {Ask} ask
 * @returns {CompiledKernel}
 */
function build(parsed, signature, target, ask) {
  const { double = false, scatter = false } = signature;
  const { graph, faults, ownReads, outputs } = traceLaunch(parsed, signature, target, ask);
  const { compiled, users, inputs } = lower(graph, { signature, target, ask, outputs, faults });

  /** @param {Node} store */
  const storesFloat32 = (store) => outputs[store.imm].element === 'float32';
  const isSingle = !scatter && outputs.length === 1;
  const used = alwaysUsed(graph.root, new Set(ownReads.map(({ value }) => value)));
  return {
    ...compiled,
    origin: { parsed, signature },
    ownCell: [
      ...inputs.map(
        ({ ownCell, kind }) => ownCell && isSingle && (kind.vector ?? 1) === outputs[0].vector,
      ),
      ...outputs.map(() => false),
    ],
    ownReads: ownReads
      .filter(({ value }) => used.has(value))
      .map(({ value, read }) => ({
        ...read,
        isCopied: users.get(value)?.every(({ op }) => op === 'store'),
      })),
    rounded: double ? [] : roundedArrays(users, storesFloat32).map(({ source }) => source),
  };
}

/**
 * From a graph that has been analysed to a program.
 * @param {import('./graph/graph.js').Graph} graph
 * @param {{ signature: Signature, target: 'js' | 'native', ask: Ask }
 *   & Pick<CompiledKernel, 'outputs' | 'faults'>} job
 */
export function lower(graph, { signature, target, ask, outputs, faults }) {
  const { double = false, scatter = false, reproducible = false, hugeArrays = false } = signature;
  const users = refine(graph, signature, ask);

  /** @param {Node} store */
  const storesFloat32 = (store) => outputs[store.imm].element === 'float32';
  const sums = findSums(users);
  const likeBlas = sumsLikeBlas(double && !reproducible ? sums.values() : [], users, storesFloat32);
  const isJs = target === 'js';
  /**
   * @param {import('./prelude/index.js').Prelude} prelude
   * @param {CompiledKernel['faults']} found
   */
  const emit = (prelude, found) => {
    const e = new Emitter(
      { target, double, outputs, scatter, hugeArrays, fuses: !isJs, prelude },
      { users, sums, narrowing: isJs ? undefined : new Narrowing(users, double, likeBlas) },
    );
    e.run(graph.root);
    const inputs = [...e.inputs.keys()].sort((a, b) => a.id - b.id);
    const buffers = [...inputs.map((array) => e.input(array)), ...e.outputs, ...e.locals];
    buffers.forEach((buffer, position) => (buffer.position = position));
    checkLimit('buffers', buffers.length);
    checkLimit('params', e.params.length);
    return { e, inputs, buffers, code: new Flattener(e, found, reproducible).run(graph.root) };
  };
  const driverCode =
    signature.driverMath && !isJs && !double ? emit(driverPrelude, [...faults]).code : undefined;
  const { e, inputs, buffers, code } = emit(preludeFor(target), faults);

  /** @type {CompiledKernel} */
  const compiled = {
    target,
    program: {
      buffers: buffers.map(({ element, space, length }) => ({ element, space, length })),
      params: e.params.map(({ type }) => type),
      code,
      driverCode,
      reproducible,
      approximate: !double,
    },
    buffers: [
      ...inputs.map(({ source }) => source),
      ...outputs.map((_, index) => /** @type {const} */ ({ from: 'output', index })),
    ],
    params: e.params.map(({ node }) => node.source),
    outputs,
    faults: code.some(({ op }) => op === 'fail') ? faults : [],
    ownCell: [],
    ownReads: [],
    rounded: [],
    paths: signature.paths,
    work: estimateWork(e, graph.root),
  };
  return { compiled, users, inputs };
}

/**
 * @param {Signature} signature
 * @param {number} output
 * @param {Node[]} values what a cell stores there
 * @returns {import('./types.js').ElementType}
 */
function elementOf({ graphical, outputType, double, scatter }, output, values) {
  if (graphical && output === 0) return 'uint8';
  return (
    outputType ?? (double && !scatter ? wordType(values.map(resolve)) : undefined) ?? 'float32'
  );
}
