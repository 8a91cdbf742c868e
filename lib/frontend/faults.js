import { createError } from '../core/errors.js';

/**
 * The error for a fault that a launch reported.
 * @param {Pick<import('./types.js').CompiledKernel, 'faults'>} compiled
 * @param {{ code: number, detail: number }} fault
 */
export function faultError({ faults }, { code, detail }) {
  const fault = faults[code - 1];
  if (!fault) {
    return createError(
      'ERR_LOOP_LIMIT',
      "The device's driver cut a long loop short. Run this kernel on another device.",
    );
  }
  if (fault.kind === 'loops') {
    return createError(
      'ERR_LOOP_LIMIT',
      `A loop did not end${fault.place()}\nIf it is meant to run that long, bound it by an ` +
        'argument or a constant below 2^30, or set loopMaxIterations.',
    );
  }
  if (fault.explain) return createError('ERR_OUT_OF_BOUNDS', fault.explain(detail));
  const access = fault.kind === 'read' ? 'read' : 'wrote';
  const { name, axis } = fault;
  const index = detail < -(2 ** 30) ? 'an index that is NaN or huge' : `index ${detail}`;
  return createError(
    'ERR_OUT_OF_BOUNDS',
    `The kernel ${access} ${index}${axis ? ` along ${axis}` : ''} of ${name}, which is out of bounds`,
  );
}
