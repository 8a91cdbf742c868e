// Plans in a browser: replayed launch by launch.

import { EnginePlayer } from '../replay/engine-player.js';
import { launchesOf } from '../script.js';
import { checkProgramForGl } from '../webgl/launch.js';
import { WebBuffer } from './buffer.js';
import { currentGpu, hasGpu, openGl } from './drivers.js';
import { WebKernel } from './kernel.js';
import { enqueue } from './queue.js';

/** @typedef {import('../engine.js').Context} Context */
/** @typedef {import('../script.js').Player} Player */
/** @typedef {import('../script.js').Script} Script */
/** @typedef {import('./context.js').WebContext} WebContext */

/**
 * Throws a refusal now, while js can still take the plan, if no GPU could run it.
 * @param {Script} script
 */
function checkSomeGpuRuns({ steps }) {
  if (currentGpu()) return;
  hasGpu();
  for (const { compiled } of launchesOf(steps)) checkProgramForGl(compiled.program);
  openGl();
}

/**
 * @param {Script} script
 * @param {WebContext} context
 * @returns {Player}
 */
export function createPlayer(script, context) {
  if (!context.device) checkSomeGpuRuns(script);
  return new WebPlayer(script, context);
}

class WebPlayer extends EnginePlayer {
  #isPinnedToGpu;

  /**
   * @param {Script} script
   * @param {WebContext} context
   */
  constructor(script, context) {
    /** @type {Pick<Context, 'createBuffer' | 'createKernel' | 'upload'>} */
    const stage = {
      upload: (data) => context.upload(data),
      createKernel: (_words, options) => new WebKernel(context, options, true),
      createBuffer(byteLength) {
        const buffer = context.createBuffer(byteLength);
        return Object.assign(buffer, { readAsync: buffer.readInTurn });
      },
    };
    super(script, /** @type {Context} */ (stage));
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
