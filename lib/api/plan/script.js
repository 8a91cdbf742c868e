// Compiles a recording for js or for an engine.

import { SingleAdvice } from '../../placement/advice.js';
import { Launch } from '../call/launch.js';
import { Handle, Scalar, spanOf } from './handle.js';

/** @typedef {import('../../engines/engine.js').Binding} Binding */
/** @typedef {import('../../engines/script.js').Script} Script */

/**
 * @param {import('./recorder.js').Recorder} recorder
 * @param {Handle[]} outputs
 * @param {'js' | 'native'} target
 * @returns {Script} whose states follow its outputs
 */
export function writeScript(recorder, outputs, target) {
  /** @type {Script} */
  const script = { buffers: [], steps: [], registers: recorder.registers, seeds: [] };
  if (recorder.routines.some(({ build }) => build.isDoubleByDefault)) {
    script.advice = new SingleAdvice('A plan');
  }
  /** @type {Map<object, number>} */
  const numbers = new Map();
  /** @type {(key: object, buffer: Script['buffers'][number]) => number} */
  const numberOf = (key, { role, byteLength, data }) => {
    const number = numbers.get(key) ?? script.buffers.push({ role, byteLength, data }) - 1;
    numbers.set(key, number);
    return number;
  };
  for (const handle of [...recorder.inputs, ...outputs, ...recorder.states]) {
    if (handle instanceof Handle) numberOf(handle.region, handle.region);
  }

  /** @param {Handle} handle */
  const viewOf = (handle) => {
    const { region, start, end } = spanOf(handle);
    return { buffer: numberOf(region, region), byteOffset: start, byteLength: end - start };
  };
  /** @param {Binding} data one of a kernel's own constants or tables */
  const fixedView = (data) => {
    const { byteLength } = data;
    const buffer = numberOf(data, { role: 'constant', byteLength, data });
    return { buffer, byteOffset: 0, byteLength };
  };

  /**
   * @param {import('./recorder.js').Step} step
   * @returns {import('../../engines/script.js').ScriptStep}
   */
  const compile = (step) => {
    if (step.kind === 'repeat') {
      const steps = step.block.steps.map(compile);
      return { count: operandOf(step.count), register: step.index.register, steps };
    }
    const { routine, args } = step;
    const { build, grid } = routine;
    const { compiled, fixedBuffers, fixedParams } = new Launch(build, step.forms, grid, target);
    const views = compiled.buffers.map((source, i) => {
      if (source.from === 'argument') return viewOf(/** @type {Handle} */ (args[source.index]));
      if (source.from === 'output') return viewOf(step.outputs[source.index]);
      return fixedView(/** @type {Binding} */ (fixedBuffers[i]));
    });
    const params = compiled.params.map((source, i) => {
      if (source.from === 'argument') return operandOf(args[source.index]);
      if (source.from !== 'seed') return operandOf(fixedParams[i]);
      script.seeds.push({ register: script.registers, next: routine.nextSeed });
      return { register: script.registers++, value: 0, isSeed: true };
    });
    const [x, y = 1, z = 1] = grid.threads;
    const wait = Boolean(build.signature.checkBounds);
    const marked = step.forGroups ? markedForGroups(compiled) : compiled;
    const explained = step.explain ? explaining(marked, step.explain) : marked;
    const { label: name, general } = step;
    const size = [x, y, z];
    const steady = step.observe?.(size.concat(views.map(({ byteLength }) => byteLength)));
    return { compiled: explained, build, name, wait, general, steady, size, views, params };
  };
  script.steps = recorder.root.steps.map(compile);
  return script;
}

/**
 * @param {import('../../frontend/index.js').CompiledKernel} compiled
 * @param {(index: number) => string} explain
 */
function explaining(compiled, explain) {
  return { ...compiled, faults: compiled.faults.map((fault) => ({ ...fault, explain })) };
}

/** @param {import('../../frontend/index.js').CompiledKernel} compiled */
function markedForGroups(compiled) {
  const { program } = compiled;
  const buffers = program.buffers.map((buffer) =>
    buffer.space === 'update' ? { ...buffer, space: /** @type {const} */ ('output') } : buffer,
  );
  return { ...compiled, program: { ...program, buffers, forGroups: true } };
}

/** @param {unknown} value a number or a Scalar */
function operandOf(value) {
  if (value instanceof Scalar) return { register: value.register, value: 0, isSeed: false };
  return { register: -1, value: Number(value), isSeed: false };
}
