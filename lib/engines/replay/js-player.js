// Runs a script on js.

import { ARRAY_TYPES, allocate } from '../../core/elements.js';
import { faultError } from '../../frontend/index.js';
import { JS_DEVICE, jsKernel } from '../js/index.js';
import { launchesOf } from '../script.js';
import { assignSlots, replay, summarise } from './replay.js';

/** @typedef {import('../engine.js').Binding} Binding */
/** @typedef {import('../engine.js').NumberArray} NumberArray */
/** @typedef {import('../script.js').Player} Player */
/** @typedef {import('../script.js').ScriptLaunch} ScriptLaunch */

/** More scratch memory than this is given back after each run. */
const KEPT_BYTES = 1 << 20;

/** @implements {Player} */
export class JsPlayer {
  /** @type {NumberArray[] | null} */
  #scratch = null;
  #bytesCopied = 0;

  /**
   * @param {import('../script.js').Script} script
   * @param {{ events: import('../engine.js').ProfileEvent[] | null }} session
   * @param {string} reason why js runs it
   */
  constructor(script, session, reason) {
    this.script = script;
    this.session = session;
    this.reason = reason;
    this.slots = assignSlots(script);
    this.memory = script.buffers.map(({ role, data }) => data && onHost(data, role === 'state'));
    this.launches = new Map(launchesOf(script.steps).map((step) => [step, prepare(step)]));
  }

  /**
   * @param {Binding[]} bindings
   * @param {Float64Array} registers
   */
  run(bindings, registers) {
    const { slotOf, sizes } = this.slots;
    const scratch = this.#scratch ?? sizes.map((size) => allocate(Uint8Array, size));
    if (sizes.reduce((sum, size) => sum + size, 0) <= KEPT_BYTES) this.#scratch = scratch;
    this.#bytesCopied = 0;
    const memory = this.memory.map((own, buffer) => {
      if (buffer >= bindings.length) return own ?? scratch[Number(slotOf.get(buffer))];
      if (!ArrayBuffer.isView(bindings[buffer])) this.#bytesCopied += bindings[buffer].byteLength;
      return onHost(bindings[buffer], false);
    });
    /** @type {Map<ScriptLaunch, NumberArray[]>} */
    const bound = new Map();
    replay(this.script.steps, registers, (step, params) => {
      if (!bound.has(step)) bound.set(step, arraysOf(step, memory));
      this.#launch(step, /** @type {NumberArray[]} */ (bound.get(step)), params);
    });
  }

  /** @type {Player['runAsync']} */
  async runAsync(bindings, registers) {
    this.run(bindings, registers);
  }

  /**
   * @param {ScriptLaunch} step
   * @param {NumberArray[]} arrays
   * @param {number[]} params
   */
  #launch(step, arrays, params) {
    const { events } = this.session;
    const start = events ? performance.now() : 0;
    const { kernel, overwritten } = /** @type {Prepared} */ (this.launches.get(step));
    const safe = arrays.map((array, i) => (overwritten[i] ? array.slice() : array));
    const fault = kernel(...step.size, ...safe, ...params);
    if (fault) throw faultError(step.compiled, fault);
    events?.push({
      kind: 'kernel',
      name: step.name,
      backend: 'js',
      device: JS_DEVICE.name,
      start,
      ms: performance.now() - start,
      bytes: arrays.reduce((sum, array) => sum + array.byteLength, 0),
    });
  }

  /** @param {number} buffer */
  state(buffer) {
    return /** @type {NumberArray} */ (this.memory[buffer]);
  }

  lastRun() {
    const { reason } = this;
    return { backend: 'js', device: JS_DEVICE.name, reason, bytesCopied: this.#bytesCopied };
  }

  summary() {
    return summarise(this.script);
  }

  release() {
    this.#scratch = null;
  }
}

/** @typedef {ReturnType<typeof prepare>} Prepared */

/** @param {ScriptLaunch} step */
function prepare({ compiled, size, params, views, general }) {
  const { ownCell, outputs, program } = compiled;
  const known = params.map(({ register, value }, i) =>
    register < 0 && compiled.params[i].from !== 'argument' ? value : undefined,
  );
  const written = views.slice(-outputs.length);
  const overwritten = views.slice(0, -outputs.length).map((view, i) =>
    written.some(({ buffer, byteOffset, byteLength }) => {
      if (buffer !== view.buffer) return false;
      const isSame = byteOffset === view.byteOffset && byteLength === view.byteLength;
      if (isSame && ownCell[i] && program.buffers[i].element === outputs[0].element) {
        return !hasOwnShape(compiled, i, size, params);
      }
      return (
        byteOffset < view.byteOffset + view.byteLength && view.byteOffset < byteOffset + byteLength
      );
    }),
  );
  return { kernel: jsKernel(compiled, general ? {} : { size, params: known }), overwritten };
}

/**
 * Whether an input's rows are as long as the output's, so that its own cell is the same element.
 * @param {import('../../frontend/index.js').CompiledKernel} compiled
 * @param {number} buffer
 * @param {number[]} size
 * @param {import('../script.js').Operand[]} params
 */
function hasOwnShape(compiled, buffer, size, params) {
  const origin = JSON.stringify(compiled.buffers[buffer]);
  return compiled.params.every(
    (source, i) =>
      source.from !== 'extent' ||
      JSON.stringify(source.array) !== origin ||
      params[i].value === size[source.axis],
  );
}

/**
 * @param {ScriptLaunch} step
 * @param {NumberArray[]} memory
 */
function arraysOf({ views, compiled }, memory) {
  return views.map(({ buffer, byteOffset, byteLength }, i) => {
    const Type = ARRAY_TYPES[compiled.program.buffers[i].element];
    const whole = memory[buffer];
    return new Type(
      whole.buffer,
      whole.byteOffset + byteOffset,
      byteLength / Type.BYTES_PER_ELEMENT,
    );
  });
}

/**
 * @param {Binding} data
 * @param {boolean} own whether it must be a copy
 * @returns {NumberArray}
 */
function onHost(data, own) {
  if (ArrayBuffer.isView(data)) return own ? data.slice() : data;
  const bytes = allocate(Uint8Array, data.byteLength);
  data.read(bytes);
  return bytes;
}
