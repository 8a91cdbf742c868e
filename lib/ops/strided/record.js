// Turns formulas into the steps of a plan.

import { createError } from '../../core/errors.js';
import { SMALL_LIMIT } from '../../frontend/index.js';
import { compact } from './elementwise.js';
import { print } from './formula.js';
import { formatDims, viewOf } from './view.js';

/** @typedef {import('../../api/plan/handle.js').Handle} Handle */
/** @typedef {import('../../api/plan/recorder.js').Recorder} Recorder */
/** @typedef {import('./view.js').Data} Data */
/** @typedef {import('./view.js').View} View */

/**
 * @typedef {object} Launch
 * @property {string} source
 * @property {{ output: number[], outputType: Data['type'], precision: string }} settings
 * @property {Data[]} args
 */

/** @type {WeakMap<Data, Launch>} */
const launches = new WeakMap();

/**
 * The kernel that makes some data, or null if it is given or empty.
 * @param {Data} data
 * @returns {Launch | null}
 */
export function launchOf(data) {
  if (!data.formula || data.length === 0) return null;
  let launch = launches.get(data);
  if (launch) return launch;
  const { source, output, args } = print(data.formula);
  const precision = [data, ...args].some(({ type }) => type === 'float64') ? 'double' : 'single';
  launch = { source, settings: { output, outputType: data.type, precision }, args };
  launches.set(data, launch);
  return launch;
}

/**
 * Works out something for `root` from the same for its arguments, each once. It does not recurse,
 * as a graph can be far deeper than the stack.
 * @template Result
 * @param {Data} root
 * @param {Pick<Map<Data, Result>, 'get' | 'has'> & { set(data: Data, result: Result): unknown }} known
 * @param {(data: Data, launch: Launch | null, args: Result[]) => Result} visit
 * @param {(data: Data) => boolean} [isLeaf] whose arguments are left alone
 */
export function resolve(root, known, visit, isLeaf = () => false) {
  /** @param {Data} data */
  const resultOf = (data) => /** @type {Result} */ (known.get(data));
  for (const stack = [root]; stack.length > 0;) {
    const data = stack[stack.length - 1];
    const launch = isLeaf(data) ? null : launchOf(data);
    const waiting = known.has(data) ? undefined : launch?.args.find((arg) => !known.has(arg));
    if (waiting) {
      stack.push(waiting);
      continue;
    }
    if (!known.has(data)) known.set(data, visit(data, launch, launch?.args.map(resultOf) ?? []));
    stack.pop();
  }
  return resultOf(root);
}

/**
 * @param {Handle} handle
 * @param {number[]} dims outermost first
 * @param {string} label
 */
export function viewOfHandle(handle, dims, label) {
  const view = Array.isArray(dims) ? viewOf(handle, handle.type, dims) : null;
  if (view?.data.length === handle.length) return view;
  const shape = Array.isArray(dims) ? formatDims(dims) : dims;
  throw createError('ERR_SIZE', `${label} has ${handle.length} elements, and the shape ${shape}`);
}

/** Smaller numbers, such as a window's, seldom change and shape the code most. */
const LEAST_LIFTED = 8;

/**
 * A kernel's source in pieces, of which every second one is a whole number.
 * @param {string} source
 */
export const splitAtNumbers = (source) => source.split(/\b(?<!\.|e[+-])(\d+)\b(?!\.)/);

/** A larger number would be another kind of argument, and so have code of its own anyway. */
export const LIFTED_BELOW = SMALL_LIMIT;

/**
 * Makes arguments of some of the numbers in a kernel's source, so that other shapes share it.
 * @param {string[]} pieces from `splitAtNumbers`
 * @param {(size: number, piece: number) => boolean} isLifted
 */
export function liftSizes(pieces, isLifted) {
  /** @type {number[]} */
  const sizes = [];
  const lifted = pieces.map((piece, i) => {
    const size = i % 2 ? Number(piece) : NaN;
    return size < LIFTED_BELOW && isLifted(size, i) ? `size${sizes.push(size)}` : piece;
  });
  const addSizes = (/** @type {string} */ _, /** @type {string} */ arrays) =>
    `(${[arrays, ...sizes.map((_, i) => `size${i + 1}`)].filter(Boolean)})`;
  return { source: lifted.join('').replace(/\((.*?)\)/, addSizes), sizes };
}

/**
 * Records all that a view needs, where the data that it starts from are handles.
 * @param {Recorder} plan
 * @param {View} view
 * @param {number[]} size of the handle to give, x first
 */
export function recordView(plan, view, size) {
  /** @type {Map<Data, Handle>} */
  const handles = new Map();
  const handle = resolve(compact(view).data, handles, (data, launch, args) => {
    if (launch) {
      const pieces = splitAtNumbers(launch.source);
      const { source, sizes } = liftSizes(pieces, (size) => plan.isDraft && size >= LEAST_LIFTED);
      return plan.launch(source, launch.settings, ...args, ...sizes).flat();
    }
    return data.given ? /** @type {Handle} */ (data.given).flat() : plan.zeros([0], data.type);
  });
  return handle.reshape(size);
}
