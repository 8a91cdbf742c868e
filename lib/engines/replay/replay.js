// Plays a script launch by launch: what js and an engine with no plans of its own have in common.

import { SEED_STEP, launchesOf } from '../script.js';

/** @typedef {import('../script.js').Script} Script */
/** @typedef {import('../script.js').ScriptLaunch} ScriptLaunch */
/** @typedef {import('../script.js').ScriptStep} ScriptStep */

/**
 * @param {ScriptStep[]} steps
 * @param {Float64Array} registers
 * @param {(launch: ScriptLaunch, params: number[]) => void} run
 */
export function replay(steps, registers, run) {
  /** @param {import('../script.js').Operand} operand */
  const read = ({ register, value, isSeed }) => {
    if (register < 0) return value;
    const current = registers[register];
    if (isSeed) registers[register] = (current + SEED_STEP) | 0;
    return current;
  };
  for (const step of steps) {
    if ('steps' in step) {
      for (let iteration = 0, count = read(step.count); iteration < count; iteration++) {
        registers[step.register] = iteration;
        replay(step.steps, registers, run);
      }
    } else {
      const types = step.compiled.program.params;
      const params = step.params.map((param, i) =>
        types[i] === 'i32' ? read(param) | 0 : read(param),
      );
      run(step, params);
    }
  }
}

/**
 * Gives temporaries of one size that are never needed together the same slot.
 * @param {Script} script
 * @returns {{ slotOf: Map<number, number>, sizes: number[] }} by buffer, and by slot
 */
export function assignSlots({ buffers, steps }) {
  /** @type {Map<number, number>} */
  const slotOf = new Map();
  /** @type {number[]} */
  const sizes = [];
  /** @type {Map<number, number[]>} by size */
  const free = new Map();

  /** @param {ScriptStep} step */
  const temporariesOf = (step) =>
    launchesOf([step])
      .flatMap(({ views }) => views.map(({ buffer }) => buffer))
      .filter((buffer) => buffers[buffer].role === 'temporary');
  /** @param {number} buffer */
  const claim = (buffer) => {
    const { byteLength } = buffers[buffer];
    slotOf.set(buffer, free.get(byteLength)?.pop() ?? sizes.push(byteLength) - 1);
  };
  /** @param {number} buffer */
  const vacate = (buffer) => {
    const { byteLength } = buffers[buffer];
    free.set(byteLength, [...(free.get(byteLength) ?? []), Number(slotOf.get(buffer))]);
  };

  // Whatever a repeat touches lasts for all of it.
  const used = steps.map((step) => new Set(temporariesOf(step)));
  const lastUse = new Map(used.flatMap((set, at) => [...set].map((buffer) => [buffer, at])));
  used.forEach((set, at) => {
    for (const buffer of set) if (!slotOf.has(buffer)) claim(buffer);
    for (const buffer of set) if (lastUse.get(buffer) === at) vacate(buffer);
  });
  return { slotOf, sizes };
}

/**
 * @param {Script} script
 * @returns {import('../script.js').Summary}
 */
export function summarise(script) {
  const temporaryBytes = assignSlots(script).sizes.reduce((sum, size) => sum + size, 0);
  return { launches: launchesOf(script.steps).length, temporaryBytes, native: false };
}
