// Plans in a browser: replayed launch by launch.

import { whyPlanStaysOnJs } from '../../placement/plans.js';
import { EnginePlayer } from '../replay/engine-player.js';
import { launchesOf } from '../script.js';
import { WasmKernel } from '../wasm/kernel.js';
import { loadModules } from '../wasm/modules.js';
import { checkProgramForGl } from '../webgl/launch.js';
import { WebBuffer } from './buffer.js';
import { GPU_COSTS } from './costs.js';
import { isRefusal } from './device.js';
import { currentGpu, isSoftware, requireHardware } from './drivers.js';
import { WebKernel } from './kernel.js';
import { enqueue } from './queue.js';

/** @typedef {import('../engine.js').Context} Context */
/** @typedef {import('../script.js').Player} Player */
/** @typedef {import('../script.js').Script} Script */
/** @typedef {import('./context.js').WebContext} WebContext */

/** @param {Script} script */
function someGpuRuns({ steps }) {
  const programs = launchesOf(steps).map(({ compiled }) => compiled.program);
  if (programs.some(({ code }) => code.some(({ type }) => type === 'f64'))) return false;
  try {
    requireHardware();
    if (!currentGpu() || isSoftware(currentGpu())) programs.forEach(checkProgramForGl);
    return true;
  } catch (error) {
    if (isRefusal(error)) return false;
    throw error;
  }
}

/**
 * A plan is placed once and as a whole. Any refusal comes now, while js can still take it.
 * @param {Script} script
 * @param {WebContext} context
 * @returns {Player}
 */
export function createPlayer(script, context) {
  const { device } = context;
  const isLarge = () => whyPlanStaysOnJs(script, GPU_COSTS, false) === null;
  if (device ? device.type !== 'cpu' : isLarge() && someGpuRuns(script)) {
    return new WebPlayer(script, context);
  }
  try {
    loadModules(true);
  } catch (error) {
    if (device || !someGpuRuns(script)) throw error;
    return new WebPlayer(script, context);
  }
  return new EnginePlayer(
    script,
    context,
    (words, options) => new WasmKernel(context, words, options),
  );
}

class WebPlayer extends EnginePlayer {
  #isPinnedToGpu;

  /**
   * @param {Script} script
   * @param {WebContext} context
   */
  constructor(script, context) {
    /** @type {Pick<Context, 'createBuffer' | 'upload'>} */
    const stage = {
      upload: (data) => context.upload(data),
      createBuffer(byteLength) {
        const buffer = context.createBuffer(byteLength);
        return Object.assign(buffer, { readAsync: buffer.readInTurn });
      },
    };
    super(
      script,
      /** @type {Context} */ (stage),
      (_, options) => new WebKernel(context, options, true),
    );
    this.#isPinnedToGpu = context.device?.backend === 'webgpu';
  }

  /**
   * Afterwards, the host has a copy of whatever may be read synchronously.
   * @type {Player['runAsync']}
   */
  async runAsync(bindings, registers, stop) {
    const running = super.runAsync(bindings, registers, stop);
    const exposed = this.script.buffers.flatMap(({ role }, n) => {
      const isExposed = role === 'state' || (role === 'output' && !this.#isPinnedToGpu);
      const buffer = bindings[n] ?? this.state(n);
      return isExposed && buffer instanceof WebBuffer ? [buffer.snapshot()] : [];
    });
    const fetching = enqueue(async () => {
      try {
        for (const contents of exposed) if (contents.mustAwait) await contents.wordsAsync();
      } finally {
        for (const contents of exposed) contents.release();
      }
    });
    await Promise.all([running, fetching]);
  }
}
