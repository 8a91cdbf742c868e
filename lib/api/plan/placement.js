// When a plan runs on js although there is an engine.

import { product } from '../../core/shape.js';
import { jsMayDoIt } from '../session.js';

/** In simple operations: what js does in the time of a native run, and of each launch in it. */
const RUN_COST = 3000;
const LAUNCH_COST = 100;
const MOST_ITERATIONS = 1e6;

/**
 * @param {import('../gpu.js').BaseGPU} gpu
 * @param {unknown} error
 * @returns {error is Error}
 */
export function mayFallBack({ session }, error) {
  return session.placement === 'automatic' && jsMayDoIt(error);
}

/** @param {import('../../engines/script.js').Script} script */
export function isTiny({ buffers, steps }) {
  const isOnHost = buffers.every(({ data }) => !data || ArrayBuffer.isView(data));
  return isOnHost && excessOf(steps) < RUN_COST;
}

/**
 * @param {import('../../engines/script.js').ScriptStep[]} steps
 * @returns {number} about how many more operations js takes
 */
function excessOf(steps) {
  let excess = 0;
  for (const step of steps) {
    if ('steps' in step) {
      excess += step.count.register < 0 ? step.count.value * excessOf(step.steps) : Infinity;
      continue;
    }
    const { compiled, size } = step;
    // A number that comes with each run could make a loop of any length.
    const params = step.params.map(({ register, value }) =>
      register < 0 ? value : MOST_ITERATIONS,
    );
    const cells = product(size);
    if (cells * compiled.work.iterations(size, params) > MOST_ITERATIONS) return Infinity;
    excess += cells * compiled.work.cost(size, params) + LAUNCH_COST;
  }
  return excess;
}
