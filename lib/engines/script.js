// A plan as an engine gets it: compiled launches over numbered buffers, and no handles.

import { PLAN_ROLES, STEP_KINDS } from '../core/enums.js';
import { encode } from '../ir/index.js';

/** @typedef {import('./engine.js').Binding} Binding */
/** @typedef {'temporary' | 'input' | 'output' | 'constant' | 'state'} Role */

/**
 * @typedef {{ buffer: number, byteOffset: number, byteLength: number }} View
 * @typedef {{ register: number, value: number, isSeed: boolean }} Operand A number: `value` where
 *   `register` is -1. A seed's register moves on by SEED_STEP each time that it is read.
 * @typedef {object} ScriptLaunch
 * @property {import('../frontend/index.js').CompiledKernel} compiled
 * @property {import('../api/call/build.js').Build} build for `explain`; no engine reads it
 * @property {string} name
 * @property {boolean} wait
 * @property {boolean} general whether to run code that serves all sizes, rather than compile for these
 * @property {number} [steady] what such code may still rest on: a bit for each axis, then each view
 * @property {number[]} size
 * @property {View[]} views
 * @property {Operand[]} params
 * @typedef {{ count: Operand, register: number, steps: ScriptStep[] }} ScriptRepeat
 * @typedef {ScriptLaunch | ScriptRepeat} ScriptStep
 */

/**
 * Buffers are a run's inputs, then its outputs, then the rest. Constants and states have `data`.
 * @typedef {object} Script
 * @property {{ role: Role, byteLength: number, data?: Binding }[]} buffers
 * @property {ScriptStep[]} steps
 * @property {number} registers
 * @property {{ register: number, next: () => number }[]} seeds
 * @property {import('../placement/advice.js').SingleAdvice} [advice] to be told what its runs take
 */

/**
 * Runs a script. `bindings` are its inputs and outputs; an output overlaps nothing, and may hold
 * anything before. Runs happen in order, and an async one has read its inputs when it returns.
 * @typedef {object} Player
 * @property {(bindings: Binding[], registers: Float64Array) => void} run
 * @property {(bindings: Binding[], registers: Float64Array, stop: import('./engine.js').Stop) =>
 *   Promise<void>} runAsync
 * @property {(buffer: number) => Binding} state the current data of a state's buffer
 * @property {() => import('./engine.js').Run} lastRun
 * @property {() => Summary} summary
 * @property {() => FusedLaunch[]} [fused] what it runs, where that is not the script's own
 * @property {() => void} release
 */

/**
 * @typedef {{ name: string, words: Uint32Array, facts: Float64Array, buffers: Uint32Array,
 *   general: boolean }} FusedLaunch As bk_fused_launch.
 */

/**
 * @typedef {object} Summary
 * @property {number} launches with each `repeat`'s counted once
 * @property {number} temporaryBytes the most that intermediate results take at one time
 * @property {boolean} native whether a run is one call into the engine
 */

export const SEED_STEP = 0x9e3779b9 | 0;

/**
 * @param {ScriptStep[]} steps
 * @returns {ScriptLaunch[]} in order, with each repeat's once
 */
export function launchesOf(steps) {
  return steps.flatMap((step) => ('steps' in step ? launchesOf(step.steps) : [step]));
}

/**
 * The script as bk_plan_desc has it.
 * @param {Script} script
 */
export function encodeScript({ buffers, steps, registers }) {
  const numbers = [buffers.length, 0, registers];
  /** @type {import('./native/addon.js').PlanKernel[]} */
  const kernels = [];
  /** @type {import('../frontend/types.js').FaultInfo[]} of all launches, one after another */
  const faults = [];
  for (const { role, byteLength } of buffers) numbers.push(PLAN_ROLES.indexOf(role), byteLength);

  /** @param {Operand} operand */
  const addNumber = ({ register, isSeed, value }) => numbers.push(register + 1, +isSeed, value);
  /** @param {number[]} fields */
  const addStep = (...fields) => {
    numbers[1]++;
    numbers.push(...fields);
  };
  /** @param {ScriptStep} step */
  const add = (step) => {
    if ('steps' in step) {
      addStep(STEP_KINDS.indexOf('repeat'), step.register);
      addNumber(step.count);
      step.steps.forEach(add);
      addStep(STEP_KINDS.indexOf('end'));
      return;
    }
    const { compiled, name, wait, general, steady = 0 } = step;
    addStep(STEP_KINDS.indexOf('launch'), kernels.length, faults.length, ...step.size);
    kernels.push({ words: encode(compiled.program), name, wait, general, steady });
    faults.push(...compiled.faults);
    for (const view of step.views) numbers.push(view.buffer, view.byteOffset, view.byteLength);
    step.params.forEach(addNumber);
  };
  steps.forEach(add);
  return { numbers: Float64Array.from(numbers), kernels, faults };
}
