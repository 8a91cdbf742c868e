// Plans in a browser, and on wasm in Node.js: fused by the core, and then replayed launch by launch.

import { encode } from '../../ir/index.js';
import { workOf } from '../../placement/plans.js';
import { EnginePlayer } from '../replay/engine-player.js';
import { launchesOf } from '../script.js';
import { fuse } from '../wasm/fuse.js';
import { WasmKernel } from '../wasm/kernel.js';
import { loadModules } from '../wasm/modules.js';
import { factsOf } from '../wasm/variants.js';
import { WebBuffer } from './buffer.js';
import { Contest } from './contest.js';
import { GPU_COSTS } from './costs.js';
import { WebKernel } from './kernel.js';
import { PlacedKernel } from './placed.js';
import { enqueue } from './queue.js';
import { checkForDoubles } from './shaders.js';

/** @typedef {import('../engine.js').Binding} Binding */
/** @typedef {import('../engine.js').Context} Context */
/** @typedef {import('../script.js').Player} Player */
/** @typedef {import('../script.js').Script} Script */
/** @typedef {import('./context.js').WebContext} WebContext */

/**
 * Any refusal comes now, while js can still take the plan.
 * @param {Script} recorded
 * @param {WebContext} context
 * @returns {Player}
 */
export function createPlayer(recorded, context) {
  if (context.device?.type === 'cpu' || !context.device) loadModules(true);
  const script = fuse(recorded);
  return context.device ? new WebPlayer(script, context) : new PlacedPlayer(script, context);
}

class WebPlayer extends EnginePlayer {
  #backend;

  /**
   * @param {Script} script
   * @param {WebContext} context
   * @param {Contest} [contest] unless a device is pinned
   */
  constructor(script, context, contest) {
    const backend = context.device?.backend;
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
      backend === 'wasm' ? context : /** @type {Context} */ (stage),
      (words, options) => {
        if (contest) return new PlacedKernel(context, words, options, contest);
        if (backend === 'wasm') return new WasmKernel(context, words, options);
        return new WebKernel(context, options, true);
      },
    );
    this.#backend = backend;
  }

  fused() {
    return launchesOf(this.script.steps).map(
      ({ name, general, compiled, size, views, params }) => ({
        name,
        general,
        words: encode(compiled.program),
        facts: Float64Array.of(
          ...factsOf(compiled.program, size, views, []),
          ...params.map(() => NaN),
        ),
        buffers: Uint32Array.from(views, ({ buffer }) => buffer),
      }),
    );
  }

  /**
   * Afterwards, the host has a copy of whatever may be read synchronously.
   * @type {Player['runAsync']}
   */
  async runAsync(bindings, registers, stop) {
    const running = super.runAsync(bindings, registers, stop);
    const exposed = this.script.buffers.flatMap(({ role }, n) => {
      const isExposed = role === 'state' || (role === 'output' && this.#backend !== 'webgpu');
      const buffer = bindings[n] ?? this.state(n);
      const isAway = isExposed && buffer instanceof WebBuffer && buffer.contents.mustAwait;
      return isAway ? [buffer.snapshot()] : [];
    });
    const fetch = async () => {
      try {
        for (const contents of exposed) if (contents.mustAwait) await contents.wordsAsync();
      } finally {
        for (const contents of exposed) contents.release();
      }
    };
    await Promise.all([running, exposed.length > 0 && enqueue(fetch)]);
  }
}

/** Each run goes as a whole to WebAssembly or to the GPU, and both are timed. */
class PlacedPlayer extends WebPlayer {
  #contest;

  /**
   * @param {Script} script
   * @param {WebContext} context
   */
  constructor(script, context) {
    const programs = launchesOf(script.steps).map(({ compiled }) => compiled.program);
    const contest = new Contest(programs, script.advice);
    super(script, context, contest);
    this.#contest = contest;
    try {
      programs.forEach(checkForDoubles);
    } catch (refusal) {
      contest.refuse(/** @type {Error} */ (refusal));
    }
  }

  /** @type {Player['run']} */
  run(bindings, registers) {
    this.#play(bindings, registers, false, () => super.run(bindings, registers));
  }

  /** @type {Player['runAsync']} */
  runAsync(bindings, registers, stop) {
    return this.#play(bindings, registers, true, () => super.runAsync(bindings, registers, stop));
  }

  /**
   * @template Result
   * @param {Binding[]} bindings
   * @param {Float64Array} registers
   * @param {boolean} isAsync
   * @param {() => Result} play
   */
  #play(bindings, registers, isAsync, play) {
    const work = workOf(this.script.steps, GPU_COSTS, registers);
    return this.#contest.run({ ...work, bindings, cells: 0, isAsync }, () => {
      // What the last run left on WebGPU would hold this one there.
      this.script.buffers.forEach(({ role }, n) => {
        const buffer = /** @type {WebBuffer | undefined} */ (this.memory[n]);
        if (role === 'temporary' && buffer?.contents.mustAwait) buffer.clear();
      });
      return play();
    });
  }
}
