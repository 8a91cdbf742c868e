import { Plan } from '../api/plan/plan.js';
import { checkChoice, checkSettingsObject } from '../api/settings.js';
import { describe } from '../core/describe.js';
import { createError } from '../core/errors.js';
import { thisTurn } from '../core/event-loop.js';
import { dispose } from '../core/platform.js';
import { GPU } from '../index.js';
import { Circuit } from './circuit.js';
import {
  checkDefinitions,
  checkResult,
  resultError,
  unknownError,
  whyHosted,
} from './functions.js';
import { readModel } from './model.js';
import { recordNetwork } from './network.js';

/** @typedef {(progress: { done: number, total: number }) => unknown} ProgressListener */

const PRECISIONS = ['float32', 'float16'];

/** Steps go in batches of about this long, between which a run reports and can be aborted. */
const BATCH_MS = 50;
const FIRST_BATCH = 64;

/** Neurons count their spikes in float32, which is exact up to 2^24. Some fire many in a step. */
const STEPS_COUNTED = 2 ** 14;

export class Simulator {
  /** How many steps it has made. */
  steps = 0;

  /** @type {Map<string, string>} for each node whose function is not compiled, by id: why */
  hostedNodes = new Map();

  #circuit;
  #definitions;
  #plan;
  #network;
  /** @type {Map<import('../api/plan/handle.js').Handle, Float64Array>} spikes that counters no longer hold */
  #banked = new Map();
  #stepsAtBanking = 0;
  #batch = FIRST_BATCH;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #runsPending = 0;
  /** Whether an error has left it in the middle of a batch. */
  #isTorn = false;

  /**
   * @param {unknown} json a parsed model
   * @param {unknown} [options] those of a GPU, `weights`, and the caller's functions
   */
  constructor(json, options) {
    const {
      weights = 'float32',
      inputs,
      nodeFunctions,
      neuronTypes,
      ...settings
    } = checkSettingsObject(options, 'A Simulator');
    checkChoice(weights, PRECISIONS, 'weights');
    const model = readModel(json);
    const dt = (this.dt = model.dt);
    const definitions = checkDefinitions({ inputs, nodeFunctions, neuronTypes }, model);
    this.#definitions = definitions;
    // Its kernels count on reading 0 past the end.
    this.gpu = new GPU({ ...settings, checkBounds: false });
    /** @type {ReturnType<typeof recordNetwork> | undefined} */
    let network;
    try {
      const fedIds = new Set(definitions.inputs.keys());
      for (const node of model.nodes) {
        if (node.function === null || fedIds.has(node.id)) continue;
        const reason = whyHosted(this.gpu, node, { ...definitions, dt });
        if (reason) this.hostedNodes.set(node.id, reason);
      }
      const circuit = new Circuit(model, fedIds, new Set(this.hostedNodes.keys()));
      this.#circuit = circuit;
      this.#plan = new Plan(this.gpu, (plan) => {
        plan.defaults = { precision: 'single', outputType: 'float32' };
        network = recordNetwork(plan, circuit, {
          ...definitions,
          dt,
          halves: weights === 'float16',
        });
      });
    } catch (error) {
      this.gpu[dispose]();
      throw error;
    }
    this.#network = /** @type {ReturnType<typeof recordNetwork>} */ (network);
  }

  /** The label of each probe, and the shape of one of its samples. */
  get probes() {
    return this.#circuit.probes.map(({ label, shape }) => ({ label, shape: [...shape] }));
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
    this.#runsPending++;
    const running = this.#queue
      .then(() => this.#run(steps, options ?? {}))
      .finally(() => this.#runsPending--);
    this.#queue = running.catch(() => {});
    return running;
  }

  /**
   * What a probe has recorded: a row for each sample so far.
   * @param {string} label
   */
  probe(label) {
    const { recording, probe } = this.#find(label);
    return recording.read(this.#plan, probe);
  }

  /**
   * The time of each of a probe's samples.
   * @param {string} label
   */
  times(label) {
    return this.#find(label).recording.times(this.dt);
  }

  /** @param {string} label */
  #find(label) {
    this.gpu.checkAlive();
    for (const recording of this.#network.recordings) {
      const probe = recording.probes.find((each) => each.label === label);
      if (probe) return { recording, probe };
    }
    const labels = this.#circuit.probes.map((probe) => probe.label);
    throw unknownError('probe', label, labels);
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

  /** Goes back to before the first step: what it has learned and recorded is forgotten. */
  reset() {
    this.gpu.checkAlive();
    if (this.#runsPending > 0)
      throw createError('ERR_PIPELINE', 'This simulator is still running: await its runs first');
    for (const [state, values] of this.#network.firstValues) this.#plan.write(state, values);
    for (const recording of this.#network.recordings) recording.clear();
    this.#banked.clear();
    this.steps = this.#stepsAtBanking = 0;
    this.#isTorn = false;
  }

  /** Frees its memory, once the runs in progress have ended. */
  async destroy() {
    await this.#queue;
    this[dispose]();
  }

  [dispose]() {
    this.#plan.destroy();
    for (const recording of this.#network.recordings) recording.clear();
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
    if (this.#isTorn)
      throw createError(
        'ERR_PIPELINE',
        'An error stopped this simulator within a step: reset() it',
      );
    this.#checkInputsLast(this.steps + total);
    const { fedRows, recordings, hosted, compiled } = this.#network;
    for (let done = 0; done < total;) {
      signal?.throwIfAborted();
      let count = Math.min(total - done, fedRows, this.#batch);
      for (const recording of recordings) count = recording.prepare(this.#plan, this.steps, count);
      this.#bankSpikes();
      this.#feed(count);
      const start = performance.now();
      this.#isTorn = true;
      if (hosted.length > 0) for (let row = 0; row < count; row++) this.#stepWithHost(row);
      else await this.#plan.runAsync(this.steps | 0, 0, count);
      for (const { node, fault } of compiled) {
        if (this.#plan.read(fault)[0])
          throw resultError('nodeFunctions', node.function, node.outputs);
      }
      this.#isTorn = false;
      this.#batch = Math.ceil((BATCH_MS * count) / (performance.now() - start));
      if (hosted.length === 0) this.#advance(count);
      done += count;
      await onProgress?.({ done, total });
      // Where the steps ran on this thread, nothing else has had a turn meanwhile.
      if (done < total && (hosted.length > 0 || this.lastRun?.backend === 'js'))
        await thisTurn().over;
    }
  }

  /** @param {number} count of steps that have been made */
  #advance(count) {
    for (const recording of this.#network.recordings) recording.advance(this.steps, count);
    this.steps += count;
  }

  /**
   * Runs the segments of one step, and between them the functions that are not compiled.
   * @param {number} row in the batch
   */
  #stepWithHost(row) {
    const { hosted } = this.#network;
    for (let segment = 0; segment <= hosted.length; segment++) {
      const counts = Array.from({ length: hosted.length + 1 }, (_, i) => Number(i === segment));
      this.#plan.run(this.steps | 0, row, ...counts);
      for (const { node, input, output } of hosted[segment] ?? []) {
        const values = node.inputs > 0 ? Array.from(this.#plan.read(input)) : [];
        const given = this.#definitions.functions.get(String(node.function));
        const result = given?.((this.steps + 1) * this.dt, values);
        if (node.outputs === 0) continue;
        this.#plan.write(output, checkResult(result, 'nodeFunctions', node.function, node.outputs));
      }
    }
    this.#advance(1);
  }

  /** @param {number} steps in all */
  #checkInputsLast(steps) {
    for (const { node } of this.#circuit.sources) {
      const { id, series, outputs } = node;
      if (!series?.ends || series.loops || this.#definitions.inputs.has(id)) continue;
      const most = (series.values.length / outputs) * series.hold;
      if (steps <= most) continue;
      const message = `Node ${JSON.stringify(id)} has values for ${most} steps, not for ${steps}. Export more steps, or give its output in inputs.`;
      throw createError('ERR_ARGUMENT', message);
    }
  }

  /** Empties spike counters that could soon be inexact. */
  #bankSpikes() {
    if (this.steps - this.#stepsAtBanking < STEPS_COUNTED) return;
    for (const counters of this.#network.counts.values()) {
      const recent = this.#plan.read(counters);
      const banked = this.#banked.get(counters) ?? new Float64Array(recent.length);
      for (let i = 0; i < recent.length; i++) banked[i] += recent[i];
      this.#banked.set(counters, banked);
      this.#plan.write(counters, recent.fill(0));
    }
    this.#stepsAtBanking = this.steps;
  }

  /**
   * Writes the inputs that vary in time, for the steps to come.
   * @param {number} count
   */
  #feed(count) {
    const { fedPage } = this.#network;
    const [width] = fedPage.size;
    if (width === 0) return;
    const rows = new Float32Array(count * width);
    for (const { node, first } of this.#circuit.sources) {
      for (let row = 0; first.stage.kind === 'fed' && row < count; row++) {
        rows.set(this.#valueOf(node, this.steps + row), row * width + first.index);
      }
    }
    this.#plan.write(fedPage.slice(0, count), rows);
  }

  /**
   * @param {import('./model.js').Node} node
   * @param {number} step from 0
   * @returns {ArrayLike<number>}
   */
  #valueOf({ id, outputs, series }, step) {
    const given = this.#definitions.inputs.get(id);
    if (series && !given) {
      const [rows, due] = [series.values.length / outputs, Math.floor(step / series.hold)];
      const row = series.loops ? due % rows : Math.min(due, rows - 1);
      return series.values.subarray(row * outputs, (row + 1) * outputs);
    }
    return checkResult(given?.((step + 1) * this.dt), 'inputs', id, outputs);
  }
}
