// A plan: launches that are recorded once, optimised as a whole and run many times.

import { counted, describe } from '../../core/describe.js';
import { allocate } from '../../core/elements.js';
import { createError } from '../../core/errors.js';
import { dispose, platform } from '../../core/platform.js';
import { checkRows, present } from '../../core/shape.js';
import { Vocabulary } from '../../core/spelling.js';
import { Shelf } from '../../core/storage.js';
import { stoppedError } from '../../engines/engine.js';
import { EnginePlayer } from '../../engines/replay/engine-player.js';
import { JsPlayer } from '../../engines/replay/js-player.js';
import { refusalReason } from '../../placement/gate.js';
import { runsWorthCompiling, whyPlanStaysOnJs } from '../../placement/plans.js';
import { takeSignal } from '../async/signal.js';
import { explainPlan } from '../explain.js';
import { intercept } from '../intercept.js';
import { checkChoice, checkSettingsObject } from '../settings.js';
import { Texture, resultArray } from '../texture.js';
import { Scalar } from './handle.js';
import { readInputs } from './inputs.js';
import { Recorder } from './recorder.js';
import { resizeHandle, resizeScript, sizesOf } from './resize.js';
import { routineOfKernel } from './routine.js';
import { writeScript } from './script.js';
import { tidy } from './tidy.js';
import { mapTree } from './tree.js';

/** @typedef {import('../../engines/engine.js').Binding} Binding */
/** @typedef {import('../../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('./handle.js').Handle} Handle */
/** @typedef {import('../../engines/script.js').Player} Player */

/**
 * What a run gives for each handle that the recording returned: a flat typed array, rows as a
 * kernel returns them, or a Texture. With the last two, a handle with no axes gives a number.
 * @typedef {'flat' | 'rows' | 'textures'} ResultStyle
 */

const SETTINGS = new Vocabulary('a plan', ['results']);

export class Plan {
  /** Why the engine did not take it, if it runs on js for that reason. @type {string | null} */
  fallbackReason = null;

  #recorder;
  /** @type {Recorder['inputs']} */
  #inputs = [];
  /** @type {{ plan: Plan, lookUp: import('./resize.js').Lookup } | null} what it was resized from */
  #original = null;
  /** @type {Partial<Record<'js' | 'native', import('../../engines/script.js').Script>>} */
  #scripts = {};
  /** @type {Handle[]} */
  #outputs = [];
  #returned;
  #style;
  /** @type {{ player: Player, script: import('../../engines/script.js').Script, onJs: boolean } | null} */
  #current = null;
  #hasRun = false;
  #isDestroyed = false;
  /** Itself until it is destroyed, and each run in flight. */
  #holders = 1;

  /**
   * @param {import('../gpu.js').BaseGPU} gpu
   * @param {(recorder: Recorder) => unknown} record Runs once. The GPU's own kernels may be called
   *   on handles in it. It returns nothing, a handle, or an array or object of handles.
   * @param {{ results?: ResultStyle }} [options]
   * @param {Recorder} [begun] a recording for `record` to finish, or a finished one to share
   */
  constructor(gpu, record, options, begun) {
    if (!gpu?.session || typeof record !== 'function') {
      throw createError('ERR_ARGUMENT', 'A Plan takes a GPU, and a function that records it');
    }
    gpu.checkAlive();
    SETTINGS.check(checkSettingsObject(options, 'A plan'));
    const { results = 'flat' } = options ?? {};
    this.gpu = gpu;
    this.#style = checkChoice(results, ['flat', 'rows', 'textures'], 'results');
    const recorder = (this.#recorder = begun ?? new Recorder(gpu));
    if (!recorder.root.open) return;
    this.#inputs = recorder.inputs;
    try {
      const returned = intercept(recordCall.bind(null, recorder), () => record(recorder));
      this.#returned = mapTree(returned, (handle) => {
        const output = recorder.output(/** @type {Handle} */ (handle));
        if (results === 'rows') checkRows(output.shape);
        return this.#outputs.push(output) - 1;
      });
      tidy(recorder.root);
      this.#start();
    } catch (error) {
      this.#recorder.release();
      throw error;
    } finally {
      recorder.root.open = false;
    }
  }

  /**
   * For a recording that pauses, and so cannot call the GPU's own kernels.
   * @param {import('../gpu.js').BaseGPU} gpu
   * @param {(recorder: Recorder) => import('../../core/event-loop.js').Steps<unknown>} record
   */
  static *recordInSteps(gpu, record) {
    const recorder = new Recorder(gpu);
    let returned;
    try {
      returned = yield* record(recorder);
    } catch (error) {
      recorder.release();
      throw error;
    }
    return new Plan(gpu, () => returned, {}, recorder);
  }

  /** Whether it is a draft whose launches all say what their sizes rest on. */
  get isResizable() {
    return this.#recorder.isDraft && this.#recorder.root.steps.every(sizesOf);
  }

  /**
   * The same plan for other sizes.
   * @param {import('./resize.js').Lookup} lookUp
   */
  resized(lookUp) {
    const { onJs } = this.#alive();
    const plan = new Plan(this.gpu, () => {}, { results: this.#style }, this.#recorder);
    plan.#original = { plan: this, lookUp };
    plan.#returned = this.#returned;
    this.#holders++;
    try {
      plan.#start(!onJs);
    } catch (error) {
      plan.destroy();
      throw error;
    }
    const { buffers } = plan.#alive().script;
    const resize = (/** @type {unknown} */ handle, /** @type {number} */ i) =>
      resizeHandle(/** @type {Handle} */ (handle), buffers[i]);
    const handles = [...this.#inputs, ...this.#outputs].map(resize);
    plan.#inputs = handles.splice(0, this.#inputs.length);
    plan.#outputs = handles;
    return plan;
  }

  /** Where the latest run went, as a kernel's `lastRun` says it. */
  get lastRun() {
    return this.#hasRun && this.#current ? this.#current.player.lastRun() : null;
  }

  /** Of a draft: after how many runs a plan for just its sizes is worth making. */
  get worthReplacingAfter() {
    const { script, onJs } = this.#alive();
    const device = onJs ? null : this.gpu.session.context()?.device;
    const onGpu = device && device.type !== 'cpu';
    return runsWorthCompiling(script, platform.costs, onJs ? 'js' : onGpu ? 'gpu' : 'cpu');
  }

  /** What is left after optimising. */
  get summary() {
    return this.#alive().player.summary();
  }

  /**
   * @param {unknown[]} inputs an array or a number for each that was declared
   * @returns {unknown} shaped as the recording's result
   */
  run(...inputs) {
    this.#checkIdle();
    const { arrays, registers } = this.#read(inputs);
    const { player } = this.#alive();
    const { bindings, outputs } = this.#open(arrays);
    try {
      player.run(bindings, registers);
    } catch (error) {
      this.#recover(error, player, outputs);
      return this.run(...inputs);
    }
    return this.#finish(outputs);
  }

  /**
   * Runs off this thread, after earlier runs, on the inputs as they are now.
   * @param {unknown[]} inputs and then, optionally, `{ signal }`
   * @returns {Promise<unknown>}
   */
  async runAsync(...inputs) {
    const signal = takeSignal(inputs);
    signal?.throwIfAborted();
    const { arrays, registers } = this.#read(inputs);
    const { player } = this.#alive();
    const sizes = this.#outputs.map(({ shape }) => shape.byteLength);
    return this.gpu.session.queue.run({
      owner: this,
      inputs: arrays,
      signal,
      resultBytes: this.#style === 'textures' ? 0 : sizes.reduce((sum, size) => sum + size, 0),
      start: (held, stop) => this.#play(player, /** @type {Binding[]} */ (held), registers, stop),
      hold: () => {
        this.#holders++;
        return () => this.#release();
      },
    });
  }

  /**
   * @param {Player} player
   * @param {Binding[]} arrays
   * @param {Float64Array} registers
   * @param {import('../../engines/engine.js').Stop} stop
   */
  async #play(player, arrays, registers, stop) {
    const { bindings, outputs } = this.#open(arrays);
    try {
      await player.runAsync(bindings, registers, stop);
      if (stop.isStopped) throw stoppedError();
    } catch (error) {
      discard(outputs);
      throw error;
    }
    return this.#finish(outputs);
  }

  /**
   * Runs once, waiting for each step, and tells where the time went. Fused steps share a row.
   * @param {unknown[]} inputs
   */
  profile(...inputs) {
    return /** @type {import('../profile.js').Profile} */ (
      this.gpu.profile(() => this.run(...inputs))
    );
  }

  /**
   * What was fused, and what the compiler did with each launch.
   * @param {unknown} [options]
   */
  explain(options) {
    const { player } = this.#alive();
    /** @param {'js' | 'native'} target */
    const scriptFor = (target) => this.#scriptFor(target);
    // js knows why it has the plan before it has run.
    const run = player instanceof JsPlayer ? player.lastRun() : this.lastRun;
    return explainPlan({ session: this.gpu.session, player, scriptFor, run }, options);
  }

  /**
   * A flat copy of a state, or of a view of one.
   * @param {Handle} state
   */
  read(state) {
    const data = this.#dataOf(state);
    const { Type, length } = state.shape;
    const copy = allocate(Type, length);
    if (ArrayBuffer.isView(data)) copy.set(data);
    else data.read(copy);
    return copy;
  }

  /**
   * A copy of a state, or of a view of one, that stays on its device.
   * @param {Handle} state
   */
  snapshot(state) {
    const data = this.#dataOf(state);
    return new Texture(this.gpu.session.store(data, state.shape), state.shape, null);
  }

  /**
   * Replaces the values of a state, or of a view of one.
   * @param {Handle} state
   * @param {ArrayLike<number>} values
   */
  write(state, values) {
    const data = this.#dataOf(state);
    if (values?.length !== state.length) {
      const message = `This state takes ${counted(state.length, 'value')}, not ${values?.length}`;
      throw createError('ERR_SIZE', message);
    }
    const typed = allocate(state.shape.Type, state.length);
    typed.set(values);
    if (ArrayBuffer.isView(data)) data.set(typed);
    else data.write(typed);
  }

  /** Runs in flight still finish. */
  destroy() {
    if (this.#isDestroyed) return;
    this.#isDestroyed = true;
    this.#release();
  }

  /** Runs in flight are dropped. */
  [dispose]() {
    this.gpu.session.queue.cancel('The plan', this);
    this.destroy();
  }

  #release() {
    if (--this.#holders > 0) return;
    this.#current?.player.release();
    this.#current = null;
    this.#scripts = {};
    if (this.#original) this.#original.plan.#release();
    else this.#recorder.release();
  }

  /**
   * @param {'js' | 'native'} target
   * @returns {import('../../engines/script.js').Script}
   */
  #scriptFor(target) {
    if (!this.#original) {
      return (this.#scripts[target] ??= writeScript(this.#recorder, this.#outputs, target));
    }
    const { plan, lookUp } = this.#original;
    return resizeScript(plan.#scriptFor(target), this.#recorder.root.steps, lookUp);
  }

  /** @param {boolean} [hasCode] on the engine, which js would first have to write */
  #start(hasCode = false) {
    const { session } = this.gpu;
    if (session.placement === 'js') return this.#useJs(`It ran on js: ${session.whyJs}.`);
    try {
      const script = this.#scriptFor('native');
      // js may round otherwise, so a reproducible draft goes where the finished plan will.
      const runsOnce = this.#recorder.isDraft && !this.gpu.defaults.reproducible;
      const mayMove = session.placement === 'automatic' && !hasCode;
      const whyJs = mayMove && whyPlanStaysOnJs(script, platform.costs, runsOnce);
      if (whyJs) return this.#useJs(whyJs);
      const context = session.context();
      if (!context) return this.#useJs(`It ran on js: ${session.whyJs}.`);
      const player = context.createPlan?.(script) ?? new EnginePlayer(script, context);
      this.#current = { player, script, onJs: false };
    } catch (error) {
      this.#fallBack(error);
    }
  }

  /** @param {string} reason */
  #useJs(reason) {
    const script = this.#scriptFor('js');
    this.#current = { player: new JsPlayer(script, this.gpu.session, reason), script, onJs: true };
  }

  /** @param {unknown} error thrown again, unless js may take over */
  #fallBack(error) {
    if (!this.gpu.session.mayFallBack(error)) throw error;
    this.#current?.player.release();
    this.fallbackReason = error.message;
    this.#useJs(refusalReason(error));
  }

  /**
   * @param {unknown} error
   * @param {Player} player
   * @param {(NumberArray | Texture)[]} outputs
   */
  #recover(error, player, outputs) {
    discard(outputs);
    // States would be lost on the way to js.
    if (player instanceof JsPlayer || this.#recorder.states.length > 0) throw error;
    this.#fallBack(error);
  }

  /** @param {unknown[]} inputs */
  #read(inputs) {
    const { script } = this.#alive();
    const registers = new Float64Array(script.registers);
    const arrays = readInputs(this.#inputs, inputs, registers);
    for (const { register, next } of script.seeds) registers[register] = next();
    return { arrays, registers };
  }

  /** @param {Binding[]} arrays a run's inputs */
  #open(arrays) {
    const onJs = this.#current?.onJs;
    const bindings = [...arrays];
    const { session } = this.gpu;
    const outputs = this.#outputs.map(({ shape }) => {
      if (this.#style !== 'textures' || shape.size.length === 0) {
        return onJs ? allocate(shape.Type, shape.length) : resultArray(shape);
      }
      const shelf = onJs ? new Shelf(session.pool, shape, null) : session.shelf(shape);
      return new Texture(shelf.take(), shape, null);
    });
    for (const output of outputs) {
      bindings.push(
        output instanceof Texture ? /** @type {Binding} */ (output.storage?.data) : output,
      );
    }
    return { bindings, outputs };
  }

  /** @param {(NumberArray | Texture)[]} outputs */
  #finish(outputs) {
    this.#hasRun = true;
    return mapTree(this.#returned, (index) => {
      const [output, { shape }] = [outputs[Number(index)], this.#outputs[Number(index)]];
      if (this.#style === 'flat' || output instanceof Texture) return output;
      const rows = present(output, shape);
      return shape.levels.length === 0 ? rows[0] : rows;
    });
  }

  /**
   * @param {Handle} state
   * @returns {Binding}
   */
  #dataOf(state) {
    this.#checkIdle();
    const { states, inputs } = this.#recorder;
    const index = states.findIndex(({ region }) => region === state?.region);
    if (index < 0) {
      throw createError('ERR_ARGUMENT', `This plan has no such state as ${describe(state)}`);
    }
    const bound =
      inputs.filter((input) => !(input instanceof Scalar)).length + this.#outputs.length;
    const data = this.#alive().player.state(bound + index);
    const { Type, length, byteLength } = state.shape;
    if (!ArrayBuffer.isView(data)) return data.view(state.byteOffset, byteLength);
    return new Type(data.buffer, data.byteOffset + state.byteOffset, length);
  }

  #alive() {
    this.gpu.checkAlive();
    if (this.#current && !this.#isDestroyed) return this.#current;
    throw createError('ERR_DESTROYED', 'This plan has been destroyed');
  }

  #checkIdle() {
    if (!this.gpu.session.queue.isBusy(this)) return;
    throw createError('ERR_PIPELINE', 'This plan is still running: await its runs first');
  }
}

/**
 * @param {Recorder} recorder
 * @param {import('../kernel.js').Kernel} kernel
 * @param {unknown[]} args
 * @param {unknown} target
 */
export function recordCall(recorder, kernel, args, target) {
  const routine = routineOfKernel(kernel, recorder.gpu);
  const [result, ...mapped] = recorder.call(routine, args, [target]);
  const { keys } = routine.build;
  if (keys === null) return result;
  return { result, ...Object.fromEntries(keys.map((key, k) => [key, mapped[k]])) };
}

/** @param {(NumberArray | Texture)[]} outputs */
function discard(outputs) {
  for (const output of outputs) if (output instanceof Texture) output.delete();
}
