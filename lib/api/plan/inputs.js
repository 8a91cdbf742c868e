// Checks what a run is given against what its plan declared.

import { counted, describe } from '../../core/describe.js';
import { createError } from '../../core/errors.js';
import { SMALL_LIMIT } from '../../frontend/index.js';
import { readArguments, slotOf } from '../arguments/values.js';
import { Scalar } from './handle.js';

/** @typedef {import('../../frontend/index.js').ScalarKind} ScalarKind */

/** @type {ScalarKind[]} */
const WHOLE = ['positive', 'small', 'int32', 'uint32', 'whole'];

/** @type {Record<ScalarKind, { holds: ScalarKind[], text: string }>} */
export const KINDS = {
  boolean: { holds: ['boolean'], text: 'a boolean' },
  positive: { holds: ['positive'], text: 'a whole number from 1 to 2^24 - 1' },
  small: { holds: ['positive', 'small'], text: 'a whole number of less than 2^24' },
  int32: { holds: ['positive', 'small', 'int32'], text: 'a 32-bit integer' },
  uint32: { holds: ['positive', 'uint32'], text: 'a positive 32-bit integer' },
  whole: { holds: WHOLE, text: 'a whole number of less than 2^53' },
  float: { holds: [...WHOLE, 'float'], text: 'a number' },
};

/**
 * @param {(import('./handle.js').Handle | Scalar)[]} inputs
 * @param {unknown[]} given
 * @param {Float64Array} registers takes the numbers
 * @returns {import('../../engines/engine.js').Binding[]} the arrays
 */
export function readInputs(inputs, given, registers) {
  if (given.length !== inputs.length) {
    const message = `The plan takes ${counted(inputs.length, 'input')}, and was given ${given.length}`;
    throw createError('ERR_ARGUMENT', message);
  }
  const slots = inputs.map((input, i) =>
    slotOf(`Input ${i + 1}`, 'type' in input && input.type === 'float64' ? 'double' : 'fitting'),
  );
  /** @type {import('../../engines/engine.js').Binding[]} */
  const bindings = [];
  readArguments(given, slots).forEach(({ form, data, isWide }, i) => {
    const input = inputs[i];
    if (input instanceof Scalar) {
      const { holds, text } = KINDS[input.isTruncated ? 'int32' : input.kind];
      const fits = input.isTruncated
        ? form.shape === null && Math.abs(Number(data)) < 2 ** 31
        : form.shape === null && holds.includes(form.kind);
      if (!fits) {
        throw createError(
          'ERR_ARGUMENT',
          `Input ${i + 1} must be ${text}, not ${describe(given[i])}`,
        );
      }
      if (isWide && input.isRounded) {
        throw createError(
          'ERR_ARGUMENT',
          `Input ${i + 1} is ${data}, which float32 would round, and the plan was recorded in single. ` +
            "Set precision to 'double', or to 'single' to allow that.",
        );
      }
      if (input.isCount) checkCount(data);
      registers[input.register] = Number(data);
    } else if (form.shape?.kind.element === input.type && form.shape.length === input.length) {
      bindings.push(/** @type {import('../../engines/engine.js').Binding} */ (data));
    } else {
      const found = form.shape ? `${form.shape.length} of ${form.shape.kind.element}` : given[i];
      const message = `Input ${i + 1} must be ${input.length} elements of ${input.type}, not ${found}`;
      throw createError(
        form.shape?.kind.element === input.type ? 'ERR_SIZE' : 'ERR_ARGUMENT',
        message,
      );
    }
  });
  return bindings;
}

/** @param {unknown} count */
export function checkCount(count) {
  if (Number.isInteger(count) && Number(count) >= 0 && Number(count) < SMALL_LIMIT) return;
  const message = `repeat takes a whole number below ${SMALL_LIMIT}, not ${describe(count)}`;
  throw createError('ERR_SIZE', message);
}
