// Chooses between WebGL2 and WebGPU for each launch of one program, and sees the launch through.

import { BoundedCache } from '../../core/cache.js';
import { createError, warnOnce } from '../../core/errors.js';
import { encodeForShaders } from '../../ir/index.js';
import { stoppedError } from '../engine.js';
import { loadCompiler } from '../wasm/modules.js';
import { Variants } from '../wasm/variants.js';
import { checkFaults, checkForGl, checkProgramForGl, launchOnGl } from '../webgl/launch.js';
import { launchOnGpu } from '../webgpu/launch.js';
import { awaitError, createWords } from './contents.js';
import { currentGpu, hasGpu, isSoftware, mayHaveGpu, openGl, openGpu } from './drivers.js';
import { Job } from './job.js';
import { Pace } from './pace.js';
import { enqueue } from './queue.js';
import { checkForDoubles, compileShaders, numbersOf } from './shaders.js';

/** @typedef {import('../engine.js').EngineKernel} EngineKernel */
/** @typedef {import('../../ir/index.js').Program} Program */
/** @typedef {import('./device.js').WebDevice} WebDevice */
/** @typedef {import('../webgl/device.js').GlDevice} GlDevice */

/** @typedef {import('./shaders.js').Shader} Shader */

const SHADERS_KEPT = 512;
/** A driver takes long to compile, so one change ends a fact, and plain values are never facts. */
const PATIENCE = { shape: 1, value: 0 };

/** @type {WeakMap<WebDevice, BoundedCache<any>>} by source. Every `GPU` shares them */
const built = new WeakMap();
/** @type {WeakMap<Shader, Pace>} */
const paces = new WeakMap();

/** @implements {EngineKernel} */
export class WebKernel {
  /** Whether WebGPU has refused what the optimiser made of it. */
  isPlainOnGpu = false;
  /** @type {Variants<import('./shaders.js').Shaders>} */
  #variants;
  #inPlan;
  /** @type {import('../engine.js').Run} */
  #lastRun = { backend: 'js', device: '', reason: 'It has not run.', bytesCopied: 0 };

  /**
   * @param {import('./context.js').WebContext} context
   * @param {import('../engine.js').KernelOptions} options
   * @param {boolean} inPlan whether its resident outputs may be left where only async work reaches
   */
  constructor(context, { name, compiled }, inPlan) {
    const { program, work } = compiled;
    checkForDoubles(program);
    loadCompiler(true);
    this.context = context;
    this.name = name;
    this.program = program;
    this.work = work;
    this.canFault = program.code.some(({ op }) => op === 'fail');
    this.#variants = new Variants(encodeForShaders(program), program.params, PATIENCE);
    this.#inPlan = inPlan;
  }

  /**
   * @param {Job} job
   * @param {import('./shaders.js').Target} target
   */
  shadersFor({ facts }, target) {
    const variants = this.#variants;
    const numbers = numbersOf({ ...target, favoursSpeed: Boolean(this.program.driverCode) });
    const compile = (/** @type {Float64Array} */ known) =>
      compileShaders(variants.words, known, numbers);
    return variants.codeFor(facts, compile, numbers.join());
  }

  /**
   * What the driver makes of a shader. Kernels that differ only in their constants share it.
   * @template Built
   * @param {WebDevice} device
   * @param {Shader} shader
   * @param {() => Built} build
   * @returns {Built}
   */
  built(device, { source }, build) {
    const cache = built.get(device) ?? new BoundedCache(SHADERS_KEPT);
    built.set(device, cache);
    return cache.get(source, build);
  }

  /** @param {Shader} shader */
  paceOf(shader) {
    const pace = paces.get(shader) ?? new Pace();
    paces.set(shader, pace);
    return pace;
  }

  /** @type {EngineKernel['launch']} */
  launch(size, bindings, params) {
    if (this.context.device?.backend === 'webgpu') {
      throw createError('ERR_UNSUPPORTED', 'WebGPU runs only async calls: set asyncMode.');
    }
    const job = new Job(this, size, bindings, params, true);
    try {
      if (job.sources.some((source) => source.mustAwait)) throw awaitError();
      const device = this.#glFor(job);
      const faults = this.#startOnGl(device, job);
      if (faults) {
        const words = createWords(faults.format.bytes);
        device.download(faults, words);
        checkFaults(words);
      }
      for (const { contents, target } of job.downloads) contents.read(target);
      job.commit();
      this.#report(device, job, 'Only WebGL2 can answer a synchronous call.');
    } catch (error) {
      throw this.#excuse(error);
    } finally {
      job.release();
    }
  }

  /** @type {EngineKernel['launchAsync']} */
  launchAsync(size, bindings, params, stop) {
    const job = new Job(this, size, bindings, params, false);
    let finishing;
    try {
      finishing = this.#mustQueue(job) ? this.#runInTurn(job, stop) : this.#runOnGl(job);
      job.commit();
    } catch (error) {
      job.release();
      throw this.#excuse(error);
    }
    return finishing.finally(() => job.release());
  }

  lastRun() {
    return this.#lastRun;
  }

  /** Its code is shared, and goes when its program does. */
  release() {}

  /**
   * Whether WebGPU is to be tried. In automatic placement, textures stay where `toArray` and
   * synchronous calls can reach them; and since only a synchronous refusal can send a call to js,
   * a launch waits for WebGPU to start only if WebGL2 could stand in.
   * @param {Job} job
   */
  #prefersGpu(job) {
    const { device } = this.context;
    if (device || !mayHaveGpu() || isSoftware(currentGpu())) return device?.backend === 'webgpu';
    const isOnGl = job.sources.some((source) => !source.copies.host && source.block('webgl2'));
    return this.#inPlan || (job.downloads.length === job.outputs.length && !isOnGl);
  }

  /** @param {Job} job */
  #mustQueue(job) {
    const prefersGpu = this.#prefersGpu(job);
    if (prefersGpu && (this.context.device || currentGpu())) return true;
    if (prefersGpu) hasGpu();
    this.#glFor(job);
    return prefersGpu || job.sources.some((source) => source.mustAwait);
  }

  /**
   * @param {Job} job
   * @param {import('../engine.js').Stop} stop
   */
  async #runInTurn(job, stop) {
    job.setPending(true);
    // The next launch need not wait for this one's results to arrive.
    const [arriving] = await enqueue(async () => {
      try {
        if (stop.isStopped) throw stoppedError();
        if (await this.#tryGpu(job)) return [this.#collect(job)];
        for (const source of job.sources) if (source.mustAwait) await source.wordsAsync();
        job.setPending(false);
        return [await this.#runOnGl(job)];
      } catch (error) {
        job.fail(error);
        throw error;
      }
    });
    await arriving;
  }

  /**
   * @param {Job} job
   * @returns {Promise<boolean>} false if WebGL2 is to run it instead
   */
  async #tryGpu(job) {
    const { context } = this;
    if (!this.#prefersGpu(job)) return false;
    try {
      const device = await (context.device ? context.openPinnedGpu() : openGpu());
      if (!context.device && isSoftware(device)) return false;
      await launchOnGpu(device, job);
      job.setPending(false);
      this.#report(device, job, 'WebGPU takes async calls and pipelines.');
      return true;
    } catch (error) {
      const isFault = error instanceof Error && 'fault' in error;
      if (context.device || isFault || job.outputs.some(({ before }) => before)) throw error;
      for (const { contents } of job.outputs) contents.vacate();
      return false;
    }
  }

  /**
   * Starts at once, and throws at once if it cannot.
   * @param {Job} job
   */
  #runOnGl(job) {
    const device = this.#glFor(job);
    const faults = this.#startOnGl(device, job);
    const finish = async () => {
      if (faults) {
        const words = createWords(faults.format.bytes);
        await device.downloadAsync(faults, words);
        checkFaults(words);
      }
      await this.#collect(job);
      const isMissing = !mayHaveGpu() && 'This browser has no WebGPU.';
      this.#report(device, job, isMissing || 'WebGL2 keeps its textures within reach of any call.');
    };
    return finish().catch((error) => {
      job.fail(error);
      throw error;
    });
  }

  /** @param {Job} job */
  #glFor(job) {
    checkProgramForGl(this.program);
    const device = openGl();
    checkForGl(device, job);
    return device;
  }

  /**
   * @param {GlDevice} device
   * @param {Job} job
   */
  #startOnGl(device, job) {
    const faults = launchOnGl(device, job);
    if (this.context.events) device.finish();
    this.context.record('kernel', device, job.startedAt, job.bytesBound, this.name);
    return faults;
  }

  /** @param {Job} job */
  async #collect({ downloads }) {
    await Promise.all(downloads.map(({ contents, target }) => contents.readAsync(target)));
  }

  /**
   * @param {WebDevice} device
   * @param {Job} job
   * @param {string} why of the two, if neither is pinned
   */
  #report({ info }, job, why) {
    const downloaded = job.downloads.reduce((sum, { target }) => sum + target.byteLength, 0);
    this.#lastRun = {
      backend: info.backend,
      device: info.name,
      reason: this.context.device ? `It is pinned to ${info.id}.` : why,
      bytesCopied: job.bytesCopied + downloaded,
    };
  }

  /**
   * In automatic placement, a device's failure becomes a refusal, so that the processor takes over.
   * @param {unknown} error
   */
  #excuse(error) {
    const { code, message } = /** @type {import('../../core/errors.js').CodedError} */ (error);
    if (this.context.device || (code !== 'ERR_DEVICE' && code !== 'ERR_OUT_OF_MEMORY'))
      return error;
    warnOnce(`web ${code}`, `carrying on without the GPU. ${message}`);
    return createError('ERR_UNSUPPORTED', message, { cause: error });
  }
}
