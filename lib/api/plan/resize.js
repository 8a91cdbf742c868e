// A draft's code serves any size. So a plan for other sizes is its script with other numbers in it,
// and nothing need be recorded again.

import { ARRAY_TYPES } from '../../core/elements.js';
import { shapeOf } from '../../core/shape.js';
import { Handle, spanOf } from './handle.js';

/** @typedef {import('../../engines/script.js').Script} Script */
/** @typedef {import('../../engines/script.js').ScriptLaunch} ScriptLaunch */
/** @typedef {(size: number) => number} Lookup */

/**
 * The sizes of a launch that reads and writes whole flat arrays. Each is a number, or something that
 * a `Lookup` knows.
 * @typedef {object} LaunchSizes
 * @property {number[]} threads along three axes
 * @property {number[]} args each array's length, and each number
 * @property {number} length of its result
 */

/** @param {import('./recorder.js').Step} step */
export const sizesOf = (step) => ('sizes' in step ? step.sizes : undefined);

/**
 * @param {ScriptLaunch} step
 * @param {LaunchSizes} sizes
 * @param {Lookup} lookUp
 * @param {Script['buffers']} buffers are given their new lengths
 * @returns {ScriptLaunch}
 */
function resizeLaunch(step, { threads, args, length }, lookUp, buffers) {
  const { compiled } = step;
  let steady = step.steady ?? 0;
  /** @type {(size: number, fact: number) => number} */
  const observe = (size, fact) => {
    if (typeof size !== 'number' && fact < 31) steady &= ~(1 << fact);
    return lookUp(size);
  };
  const size = threads.map(observe);
  const views = step.views.map((view, i) => {
    const source = compiled.buffers[i];
    if (source.from !== 'argument' && source.from !== 'output') return view;
    const own = source.from === 'argument' ? args[source.index] : length;
    // A constant's length may be open, but then it is pinned.
    if (typeof own === 'number' || buffers[view.buffer].data) return view;
    const { element } = compiled.program.buffers[i];
    const byteLength = observe(own, 3 + i) * ARRAY_TYPES[element].BYTES_PER_ELEMENT;
    buffers[view.buffer] = { role: buffers[view.buffer].role, byteLength };
    return { buffer: view.buffer, byteOffset: 0, byteLength };
  });
  const params = step.params.map((param, i) => {
    const source = compiled.params[i];
    if (source.from === 'argument') return { ...param, value: lookUp(args[source.index]) };
    if (source.from === 'output') return { ...param, value: size[source.axis] };
    if (source.from !== 'extent' || source.array.from !== 'argument') return param;
    return { ...param, value: lookUp(args[source.array.index]) };
  });
  return { ...step, steady, size, views, params };
}

/**
 * @param {Script} script
 * @param {import('./recorder.js').Step[]} recorded what it was written from, each with its sizes
 * @param {Lookup} lookUp
 * @returns {Script}
 */
export function resizeScript(script, recorded, lookUp) {
  const buffers = [...script.buffers];
  const steps = script.steps.map((step, at) => {
    const sizes = /** @type {LaunchSizes} */ (sizesOf(recorded[at]));
    return resizeLaunch(/** @type {ScriptLaunch} */ (step), sizes, lookUp, buffers);
  });
  return { ...script, buffers, steps };
}

/**
 * A flat input or output, as long as its buffer now is.
 * @param {Handle} handle
 * @param {Script['buffers'][number]} buffer
 */
export function resizeHandle(handle, { byteLength }) {
  const { Type, kind } = handle.shape;
  if (byteLength === spanOf(handle).end) return handle;
  const shape = shapeOf(kind.element, [byteLength / Type.BYTES_PER_ELEMENT]);
  return new Handle({ ...handle.region, byteLength }, 0, shape);
}
