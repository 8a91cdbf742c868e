import { Plan } from '../api/plan/plan.js';
import { checkChoice, checkSettingsObject } from '../api/settings.js';
import { copyOf, storageOf } from '../api/texture.js';
import { describe } from '../core/describe.js';
import { allocate, isList } from '../core/elements.js';
import { createError } from '../core/errors.js';
import { dispose } from '../core/platform.js';
import { GPU } from '../index.js';
import { Circuit } from './circuit.js';
import { readModel } from './model.js';
import { recordNetwork } from './network.js';

/** @typedef {(time: number) => number | ArrayLike<number>} InputFunction */
/** @typedef {(progress: { done: number, total: number }) => unknown} ProgressListener */

const PRECISIONS = ['float32', 'float16'];

/** Steps go in batches of about this long, between which a run reports and can be aborted. */
const BATCH_MS = 50;
const FIRST_BATCH = 64;

/** Neurons count their spikes in float32, which is exact up to 2^24. */
const STEPS_COUNTED = 2 ** 23;

export class Simulator {
  /** How many steps it has made. */
  steps = 0;

  #circuit;
  #inputs;
  #plan;
  #network;
  /** @type {import('../api/texture.js').Texture[]} the probes' pages that are full */
  #pages = [];
  /** @type {Map<import('../api/plan/handle.js').Handle, Float64Array>} spikes that counters no longer hold */
  #banked = new Map();
  #stepsAtBanking = 0;
  #batch = FIRST_BATCH;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();

  /**
   * @param {unknown} json a parsed model
   * @param {unknown} [options] those of a GPU, `weights` and `inputs`
   */
  constructor(json, options) {
    const {
      weights = 'float32',
      inputs,
      ...settings
    } = checkSettingsObject(options, 'A Simulator');
    checkChoice(weights, PRECISIONS, 'weights');
    const model = readModel(json);
    this.dt = model.dt;
    this.#inputs = checkInputs(inputs, model);
    const circuit = (this.#circuit = new Circuit(model, new Set(this.#inputs.keys())));
    // Its kernels count on reading 0 past the end.
    this.gpu = new GPU({ ...settings, checkBounds: false });
    /** @type {ReturnType<typeof recordNetwork> | undefined} */
    let network;
    this.#plan = new Plan(this.gpu, (plan) => {
      plan.defaults = { precision: 'single', outputType: 'float32' };
      network = recordNetwork(plan, circuit, { dt: model.dt, halves: weights === 'float16' });
    });
    this.#network = /** @type {ReturnType<typeof recordNetwork>} */ (network);
  }

  get launchesPerStep() {
    return this.#plan.summary.launches;
  }

  get lastRun() {
    return this.#plan.lastRun;
  }

  /**
   * Goes on from where it is, after any runs in progress.
   * @param {number} steps
   * @param {{ onProgress?: ProgressListener, signal?: AbortSignal }} [options]
   * @returns {Promise<void>}
   */
  run(steps, options) {
    const running = this.#queue.then(() => this.#run(steps, options ?? {}));
    this.#queue = running.catch(() => {});
    return running;
  }

  /**
   * What a probe has recorded: a row for each step so far.
   * @param {string} label
   */
  probe(label) {
    const { probes } = this.#circuit;
    const index = probes.findIndex((probe) => probe.label === label);
    if (index < 0)
      throw unknownError(
        'probe',
        label,
        probes.map((probe) => probe.label),
      );
    const { length } = probes[index];
    const column = probes.slice(0, index).reduce((sum, probe) => sum + probe.length, 0);
    const { probePage, pageRows } = this.#network;
    const [width] = probePage.size;
    const result = /** @type {Float32Array} */ (allocate(Float32Array, this.steps * length));
    for (let first = 0; first < this.steps; first += pageRows) {
      const rows = Math.min(pageRows, this.steps - first);
      const full = this.#pages[first / pageRows];
      const page = full
        ? copyOf(storageOf(full).data, full.shape)
        : this.#plan.read(probePage.slice(0, rows));
      for (let row = 0; row < rows; row++) {
        const start = row * width + column;
        result.set(page.subarray(start, start + length), (first + row) * length);
      }
    }
    return result;
  }

  /**
   * How often each neuron of a population has fired so far.
   * @param {string} id
   */
  spikeCounts(id) {
    const ids = [];
    for (const [stage, counters] of this.#network.counts) {
      for (const { population, at } of stage.populations) {
        ids.push(population.id);
        if (population.id !== id) continue;
        const banked = this.#banked.get(counters);
        const recent = this.#plan.read(counters.view(at, [population.outputs]));
        return Uint32Array.from(recent, (count, i) => count + (banked?.[at + i] ?? 0));
      }
    }
    throw unknownError('spiking population', id, ids);
  }

  /** Frees its memory, once the runs in progress have ended. */
  async destroy() {
    await this.#queue;
    this[dispose]();
  }

  [dispose]() {
    this.#plan.destroy();
    for (const page of this.#pages) page.delete();
    this.gpu[dispose]();
  }

  /**
   * @param {number} total
   * @param {{ onProgress?: ProgressListener, signal?: AbortSignal }} options
   */
  async #run(total, { onProgress, signal }) {
    if (!Number.isSafeInteger(total) || total < 0) {
      throw createError(
        'ERR_ARGUMENT',
        `run takes a whole number of steps, not ${describe(total)}`,
      );
    }
    if (onProgress !== undefined && typeof onProgress !== 'function') {
      throw createError(
        'ERR_SETTING',
        `onProgress must be a function, not ${describe(onProgress)}`,
      );
    }
    this.gpu.checkAlive();
    const { pageRows } = this.#network;
    for (let done = 0; done < total;) {
      signal?.throwIfAborted();
      const row = this.steps % pageRows;
      const count = Math.min(total - done, pageRows - row, this.#batch);
      this.#makeRoom();
      this.#feed(row, count);
      const start = performance.now();
      await this.#plan.runAsync(this.steps | 0, row, count);
      this.#batch = Math.ceil((BATCH_MS * count) / (performance.now() - start));
      this.steps += count;
      done += count;
      await onProgress?.({ done, total });
      // On js, nothing else has had a turn meanwhile.
      if (done < total && this.lastRun?.backend === 'js')
        await new Promise((resolve) => setTimeout(resolve));
    }
  }

  /** Sets a full page of probes aside, and empties spike counters that could soon be inexact. */
  #makeRoom() {
    const { pageRows, probePage, counts } = this.#network;
    const isFull = this.steps >= (this.#pages.length + 1) * pageRows;
    if (isFull && probePage.length > 0) this.#pages.push(this.#plan.snapshot(probePage));
    if (this.steps - this.#stepsAtBanking < STEPS_COUNTED) return;
    for (const counters of counts.values()) {
      const banked = this.#banked.get(counters);
      const recent = this.#plan.read(counters);
      this.#banked.set(
        counters,
        Float64Array.from(recent, (count, i) => count + (banked?.[i] ?? 0)),
      );
      this.#plan.write(counters, recent.fill(0));
    }
    this.#stepsAtBanking = this.steps;
  }

  /**
   * Writes the inputs that vary in time, for the steps to come.
   * @param {number} firstRow
   * @param {number} count
   */
  #feed(firstRow, count) {
    const { fedPage } = this.#network;
    const [width] = fedPage.size;
    if (width === 0) return;
    const rows = new Float32Array(count * width);
    for (const { node, first } of this.#circuit.sources) {
      for (let row = 0; first.stage.kind === 'fed' && row < count; row++) {
        rows.set(this.#valueOf(node, this.steps + row), row * width + first.index);
      }
    }
    this.#plan.write(fedPage.slice(firstRow, firstRow + count), rows);
  }

  /**
   * @param {import('./model.js').Node} node
   * @param {number} step from 0
   * @returns {ArrayLike<number>}
   */
  #valueOf({ id, outputs, series }, step) {
    const given = this.#inputs.get(id);
    if (series && !given) {
      const [rows, due] = [series.values.length / outputs, Math.floor(step / series.hold)];
      const row = series.loops ? due % rows : Math.min(due, rows - 1);
      return series.values.subarray(row * outputs, (row + 1) * outputs);
    }
    const value = given?.((step + 1) * this.dt);
    const list = isList(value) ? Array.from(value) : [value];
    if (list.length === outputs && list.every(Number.isFinite))
      return /** @type {number[]} */ (list);
    const message = `inputs[${JSON.stringify(id)}] must give ${outputs} finite numbers, not ${list}`;
    throw createError('ERR_ARGUMENT', message);
  }
}

/**
 * @param {unknown} inputs
 * @param {import('./model.js').Model} model
 * @returns {Map<string, InputFunction>}
 */
function checkInputs(inputs, { nodes }) {
  const entries = Object.entries(checkSettingsObject(inputs, 'inputs'));
  const ids = nodes.map((node) => node.id);
  for (const [id, given] of entries) {
    if (!ids.includes(id)) throw unknownError('node', id, ids);
    if (typeof given === 'function') continue;
    const message = `inputs[${JSON.stringify(id)}] must be a function of time, not ${describe(given)}`;
    throw createError('ERR_SETTING', message);
  }
  return new Map(/** @type {[string, InputFunction][]} */ (entries));
}

/**
 * @param {string} what
 * @param {unknown} name
 * @param {string[]} names
 */
function unknownError(what, name, names) {
  const some = names.length > 8 ? [...names.slice(0, 8), '...'] : names;
  const known = names.length > 0 ? `It has ${some.map(escaped).join(', ')}` : 'It has none';
  return createError('ERR_ARGUMENT', `The model has no ${what} ${JSON.stringify(name)}. ${known}.`);
}

/** @param {string} name from a file, which must not break a line or steer a terminal */
const escaped = (name) => JSON.stringify(name).slice(1, -1);
