// Works out, once and on the CPU, whatever does not depend on a run's inputs. It runs the very
// kernels that a plan would, so no operator is written twice.

import { input } from '../api/input.js';
import { ARRAY_TYPES, allocate } from '../core/elements.js';
import { dispose } from '../core/platform.js';
import { GPU } from '../index.js';
import { resolve } from '../ops/strided/record.js';

/** @typedef {import('../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('../ops/strided/view.js').Data} Data */

/**
 * An array as kernels take it. Only an `Input` can say that it holds float16.
 * @param {NumberArray} array
 * @param {Data['type']} type
 */
export const asArgument = (array, type) =>
  type === 'float16' ? input(array, [array.length], type) : array;

/**
 * @param {Data} root
 * @param {(data: Data) => NumberArray} read gives what no formula makes
 * @param {Map<Data, NumberArray>} [known] earlier results, to which these are added
 */
export function fold(root, read, known = new Map()) {
  const cpu = new GPU({ mode: 'cpu', cpuThreads: 1 });
  try {
    return resolve(root, known, (data, launch, args) => {
      if (!data.formula) return read(data);
      const result = allocate(ARRAY_TYPES[data.type], data.length);
      if (!launch) return result;
      const given = args.map((array, i) => asArgument(array, launch.args[i].type));
      // Doubles inside, so that shapes and folded weights lose nothing.
      cpu
        .createKernel(launch.source, { ...launch.settings, precision: 'double' })
        .into(result, ...given);
      return result;
    });
  } finally {
    cpu[dispose]();
  }
}
