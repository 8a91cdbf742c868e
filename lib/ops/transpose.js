import { createError } from '../core/errors.js';
import { defineOp } from './support/define.js';
import { storing } from './support/settings.js';

/** @typedef {import('../api/plan/recorder.js').Thread} Thread */

/** @this {Thread} @param {number[][][]} data */
function transposed(data) {
  return data[this.thread.z][this.thread.x][this.thread.y];
}

/** Swaps the rows and columns of a matrix, or of each in a stack. */
export const transpose = defineOp({
  name: 'transpose',
  arrays: ['data'],
  record(plan, { data }) {
    const [width, height, ...rest] = data.shape.levels;
    if (height === undefined || rest.length > 1) {
      throw createError(
        'ERR_SIZE',
        'transpose takes a matrix or a stack of them: give flat data as input(data, [width, height])',
      );
    }
    const size = [height, width, ...rest];
    if (data.length === 0) return data.reshape(size);
    const [depth = 1] = rest;
    const settings = { output: [height, width, depth], ...storing(data.type) };
    return plan.launch(transposed, settings, data.reshape([width, height, depth])).reshape(size);
  },
});
