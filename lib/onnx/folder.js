// Works out, once and on the CPU, whatever does not depend on a run's inputs. It runs the very
// kernels that a plan would, so no operator is written twice.

import { input } from '../api/input.js';
import { ARRAY_TYPES, allocate } from '../core/elements.js';
import { dispose } from '../core/platform.js';
import { GPU } from '../index.js';
import { print } from '../ops/strided/formula.js';
import { launchOf, resolve } from '../ops/strided/record.js';
import { isOpen } from '../ops/strided/sizes.js';

/** @typedef {import('../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('../ops/strided/view.js').Data} Data */

/**
 * An array as kernels take it. Only an `Input` can say that it holds float16.
 * @param {NumberArray} array
 * @param {Data['type']} type
 */
export const asArgument = (array, type) =>
  type === 'float16' ? input(array, [array.length], type) : array;

/** Something that cannot be done while sizes are open. */
export class NeedsSizes extends Error {}

/** About how many terms are worked out, or elements copied, between two pauses. */
export const PIECE = 2 ** 19;

/** Arithmetic on shapes runs the same few tiny kernels over and over, so those are kept. */
const TINY = { terms: 1024, kept: 512 };
/** @type {{ cpu: GPU, kernels: Map<string, ReturnType<GPU['createKernel']>> } | undefined} */
let tiny;

/** @param {import('../ops/strided/record.js').Launch} launch */
function tinyKernel({ source, settings, args }) {
  if (!tiny || tiny.kernels.size >= TINY.kept) {
    tiny?.cpu[dispose]();
    tiny = { cpu: new GPU({ mode: 'js' }), kernels: new Map() };
  }
  const key = `${source} ${settings.output} ${settings.outputType} ${args.map(({ type }) => type)}`;
  const kernel =
    tiny.kernels.get(key) ?? tiny.cpu.createKernel(source, { ...settings, precision: 'double' });
  tiny.kernels.set(key, kernel);
  return kernel;
}

/**
 * @param {() => GPU} cpu
 * @param {Data} data that a formula makes
 * @param {(arg: Data) => unknown} argumentFor
 * @returns {import('../core/event-loop.js').Steps<NumberArray>}
 */
function* workOut(cpu, data, argumentFor) {
  const launch = launchOf(data);
  if (isOpen(data.length) || launch?.source.includes('$')) throw new NeedsSizes();
  const result = allocate(ARRAY_TYPES[data.type], data.length);
  if (!launch || !data.formula) return result;
  const args = launch.args.map(argumentFor);
  const terms = data.length * (data.formula.iterations ?? 1);
  if (terms <= TINY.terms) {
    tinyKernel(launch).into(result, ...args);
    return result;
  }
  // Doubles inside, so that shapes and folded weights lose nothing.
  const settings = { ...launch.settings, precision: 'double' };
  const pieces = Math.ceil(terms / PIECE);
  const axis = settings.output.findLastIndex((extent) => extent > 1);
  if (pieces <= 1 || axis < 0) {
    cpu()
      .createKernel(launch.source, settings)
      .into(result, ...args);
    return result;
  }
  const rows = settings.output[axis];
  const [step, width] = [Math.ceil(rows / pieces), data.length / rows];
  const output = settings.output.with(axis, step);
  const kernel = cpu().createKernel(print(data.formula, axis).source, { ...settings, output });
  for (let row = 0; row < rows; row += step) {
    // The last piece moves back over its neighbour, so that one kernel serves them all.
    const first = Math.min(row, rows - step);
    kernel.into(result.subarray(first * width, (first + step) * width), ...args, first);
    yield;
  }
  return result;
}

/**
 * @param {Data} root
 * @param {(data: Data) => NumberArray} read gives what no formula makes
 * @param {Map<Data, NumberArray>} [known] earlier results, to which these are added
 * @returns {import('../core/event-loop.js').Steps<NumberArray>}
 */
export function* fold(root, read, known = new Map()) {
  /** @type {Map<Data, null>} each after its arguments */
  const needed = new Map();
  /** @param {Data} data */
  const isKnown = (data) => known.has(data);
  /** @param {Data} data */
  const valuesOf = (data) => /** @type {NumberArray} */ (known.get(data));
  resolve(root, needed, () => null, isKnown);
  /** @type {GPU | undefined} */
  let opened;
  const cpu = () => (opened ??= new GPU({ mode: 'cpu', cpuThreads: 1 }));
  try {
    for (const data of needed.keys()) {
      if (isKnown(data)) continue;
      const working = workOut(cpu, data, (arg) => asArgument(valuesOf(arg), arg.type));
      known.set(data, data.formula ? yield* working : read(data));
      yield;
    }
    return valuesOf(root);
  } finally {
    opened?.[dispose]();
  }
}
