// Checks what a run is given against what its plan declared.

import { readArguments } from '../api/values.js';
import { counted, describe } from '../api/words.js';
import { createError } from '../errors.js';
import { Scalar } from './handle.js';
import { checkCount } from './recorder.js';

/** @typedef {import('../frontend/index.js').ScalarKind} ScalarKind */

/** @type {Record<ScalarKind, { holds: ScalarKind[], text: string }>} */
const KINDS = {
  boolean: { holds: ['boolean'], text: 'a boolean' },
  positive: { holds: ['positive'], text: 'a whole number from 1 to 2^24 - 1' },
  small: { holds: ['positive', 'small'], text: 'a whole number of less than 2^24' },
  int32: { holds: ['positive', 'small', 'int32'], text: 'a 32-bit integer' },
  uint32: { holds: ['positive', 'uint32'], text: 'a positive 32-bit integer' },
  float: { holds: ['positive', 'small', 'int32', 'uint32', 'float'], text: 'a number' },
};

/**
 * @param {import('./recorder.js').Recorder} recorder
 * @param {unknown[]} given
 * @param {Float64Array} registers takes the numbers
 * @returns {import('../engine.js').Binding[]} the arrays
 */
export function readInputs({ inputs, counts }, given, registers) {
  if (given.length !== inputs.length) {
    const message = `The plan takes ${counted(inputs.length, 'input')}, and was given ${given.length}`;
    throw createError('ERR_ARGUMENT', message);
  }
  const slots = inputs.map((input, i) => {
    const isDouble = !(input instanceof Scalar) && input.type === 'float64';
    const floats = /** @type {'float32' | 'float64'} */ (isDouble ? 'float64' : 'float32');
    return { label: `Input ${i + 1}`, declared: undefined, floats };
  });
  /** @type {import('../engine.js').Binding[]} */
  const bindings = [];
  readArguments(given, slots).forEach(({ form, data }, i) => {
    const input = inputs[i];
    if (input instanceof Scalar) {
      const { holds, text } = KINDS[input.kind];
      if (form.shape !== null || !holds.includes(form.kind)) {
        throw createError(
          'ERR_ARGUMENT',
          `Input ${i + 1} must be ${text}, not ${describe(given[i])}`,
        );
      }
      if (counts.has(input)) checkCount(data);
      registers[input.register] = Number(data);
    } else if (form.shape?.kind.element === input.type && form.shape.length === input.length) {
      bindings.push(/** @type {import('../engine.js').Binding} */ (data));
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
