// Has the core fuse a plan's launches, by way of src/bindings/wasm/plans.c.

import { STEP_KINDS } from '../../core/enums.js';
import { platform } from '../../core/platform.js';
import { decode } from '../../ir/index.js';
import { encodeScript, launchesOf } from '../script.js';
import { ask } from './compiler.js';

/** @typedef {import('../script.js').Script} Script */
/** @typedef {import('../script.js').ScriptLaunch} ScriptLaunch */
/** @typedef {import('../script.js').ScriptRepeat} ScriptRepeat */
/** @typedef {import('../script.js').ScriptStep} ScriptStep */

/**
 * A fused launch has one program for all devices, and one estimate of its work for all runs.
 * @param {ScriptLaunch} launch
 */
function staysApart({ wait, general, params, compiled: { program, work } }) {
  const varies = work.parameters.some((i) => params[i].register >= 0);
  return wait || general || varies || Boolean(program.driverCode);
}

/** @type {(steps: ScriptStep[]) => ScriptRepeat[]} */
const repeatsOf = (steps) =>
  steps.flatMap((step) => ('steps' in step ? [step, ...repeatsOf(step.steps)] : []));

/**
 * @param {ScriptLaunch} model any launch, for what no engine reads
 * @param {number[]} fields
 * @param {Uint8Array} name
 * @param {Uint8Array} words
 * @returns {ScriptLaunch}
 */
function mergedLaunch(model, [cost, iterations, ...fields], name, words) {
  const program = decode(new Uint32Array(words.buffer));
  const take = () => fields.splice(0, 3);
  const size = take();
  const views = program.buffers
    .filter(({ space }) => space !== 'local')
    .map(take)
    .map(([buffer, byteOffset, byteLength]) => ({ buffer, byteOffset, byteLength }));
  const params = program.params
    .map(take)
    .map(([register, isSeed, value]) => ({ register, isSeed: isSeed === 1, value }));
  const work = { cost: () => cost, iterations: () => iterations, parameters: [] };
  return {
    ...{ size, views, params, build: model.build, wait: false, general: false },
    compiled: { ...model.compiled, program, work, faults: [] },
    name: new TextDecoder().decode(name),
  };
}

/**
 * @param {Script} script
 * @returns {Script} with the same buffers and registers
 */
export function fuse(script) {
  const launches = launchesOf(script.steps);
  if (platform.wasm.plain || launches.filter((launch) => !staysApart(launch)).length < 2) {
    return script;
  }
  const { numbers, kernels } = encodeScript(script);
  const parts = ask('a plan', (exports, put) => {
    const table = kernels.flatMap(({ words, name }, i) => [
      put(words),
      words.length,
      put(new TextEncoder().encode(`${name}\0`)),
      Number(staysApart(launches[i])),
    ]);
    exports.fuse(put(numbers), numbers.length, put(Uint32Array.from(table)), kernels.length);
  }).reverse();

  const next = () => /** @type {Uint8Array} */ (parts.pop());
  const repeats = repeatsOf(script.steps).reverse();
  const readSteps = () => {
    /** @type {ScriptStep[]} */
    const steps = [];
    while (parts.length > 0) {
      const [kind, kernel, ...fields] = new Float64Array(next().buffer);
      if (STEP_KINDS[kind] === 'end') break;
      if (STEP_KINDS[kind] === 'repeat') {
        steps.push({ .../** @type {ScriptRepeat} */ (repeats.pop()), steps: readSteps() });
      } else {
        steps.push(launches[kernel - 1] ?? mergedLaunch(launches[0], fields, next(), next()));
      }
    }
    return steps;
  };
  return { ...script, steps: readSteps() };
}
