// Plans in a browser: placed as a whole, and then replayed launch by launch.

import { createError } from '../../core/errors.js';
import { formatRoughly } from '../../core/format.js';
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

/** What js does in the time that a GPU takes to hand results back, and to accept one launch. */
const RUN_OPERATIONS = 2e6;
const LAUNCH_OPERATIONS = 1e5;
/** Stands for a count or an argument that is not known until the plan runs. */
const TYPICAL_NUMBER = 100;

/**
 * @param {Script['steps']} steps
 * @param {(launch: import('../script.js').ScriptLaunch) => number} measure
 * @returns {number}
 */
function total(steps, measure) {
  let sum = 0;
  for (const step of steps) {
    sum += 'steps' in step ? guess(step.count) * total(step.steps, measure) : measure(step);
  }
  return sum;
}

/** @param {import('../script.js').Operand} operand */
const guess = ({ register, value }) => (register < 0 ? value : TYPICAL_NUMBER);

/**
 * Throws a refusal, with the reason, where js should run the plan.
 * @param {Script} script
 */
function checkPlacement({ steps }) {
  const operations = total(
    steps,
    ({ compiled, size, params }) =>
      size[0] * size[1] * size[2] * compiled.work.cost(size, params.map(guess)),
  );
  if (operations < RUN_OPERATIONS + total(steps, () => LAUNCH_OPERATIONS)) {
    const work = `about ${formatRoughly(operations)} operations`;
    throw createError('ERR_UNSUPPORTED', `With ${work}, js is done before a GPU would answer.`);
  }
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
  if (!context.device) checkPlacement(script);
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
  async runAsync(bindings, registers) {
    const running = super.runAsync(bindings, registers);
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
