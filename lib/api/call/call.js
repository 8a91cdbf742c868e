// One kernel with one set of argument forms and one size: places each call of it, and runs it.

import { overlap } from '../../core/elements.js';
import { stoppedError } from '../../engines/engine.js';
import { JS_DEVICE, jsKernel, jsSource } from '../../engines/js/index.js';
import { faultError } from '../../frontend/index.js';
import { Credit, ENDLESS_CREDIT } from '../../placement/credit.js';
import { canEnter, entryFor, passOn, passOnInto } from '../fastpath/entry.js';
import { copyOf } from '../texture.js';
import { Launch } from './launch.js';
import { LoopProbe } from './probe.js';
import { Results, abandon } from './results.js';
import { isEmptyGrid } from './sizes.js';

/** @typedef {import('../../engines/engine.js').Binding} Binding */
/** @typedef {import('../../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('../../engines/engine.js').Stop} Stop */
/** @typedef {import('../fastpath/entry.js').Entry} Entry */
/** @typedef {import('./results.js').Output} Output */
/** @typedef {import('../arguments/values.js').Data} Data */

/** After this many runs, code made for these very sizes pays for itself. */
const HOT_RUNS = 4;
/** So it does at once for this many threads. */
const MANY_THREADS = 1 << 16;
/** A kernel with more sizes than this is better served by one function that they all keep warm. */
const FEW_SIZES = 16;
const HOT_RUNS_AMONG_MANY = 2000;

export class Call {
  runs = 0;
  /** @type {import('../../engines/engine.js').EngineKernel | null} what ran the last call; null for js */
  ranOn = null;
  /** What the last call copied to flatten or fetch its arguments. */
  bytesCopied = 0;

  /** @type {Entry} */
  enter = passOn;
  /** @type {Entry} */
  enterInto = passOnInto;
  /** @type {import('../fastpath/entry.js').Link | null} whom the entries ask when their guards fail */
  next = null;
  /** @type {import('../../engines/js/index.js').JsKernel | null} made for these sizes, once hot on js */
  baked = null;

  /** @type {Launch | undefined} */
  #js;
  /** @type {Launch | undefined} */
  #native;
  /** @type {import('../../engines/engine.js').EngineKernel | undefined} */
  #engineKernel;
  /** @type {import('../../engines/js/index.js').JsKernel | undefined} */
  #general;
  /** @type {LoopProbe | null | undefined} */
  #probe;
  #first;
  #seed = 0;

  /**
   * @param {import('../kernel.js').Kernel} kernel
   * @param {import('./build.js').Build} build
   * @param {import('../arguments/values.js').ArgumentForm[]} forms
   * @param {import('../kernel.js').Grid} grid
   */
  constructor(kernel, build, forms, grid) {
    const { placement } = kernel.session;
    this.kernel = kernel;
    this.build = build;
    this.forms = forms;
    this.grid = grid;
    const [x, y = 1, z = 1] = grid.threads;
    this.size = [x, y, z];
    /** Whether there is no thread to run, or nowhere for any to write. */
    this.isEmpty = isEmptyGrid(grid);
    const firstRuns = x * y * z < MANY_THREADS ? HOT_RUNS : 1;
    this.hotRuns = ++build.callsMade <= FEW_SIZES ? firstRuns : HOT_RUNS_AMONG_MANY;
    this.#first = placement === 'pinned' ? this.native : this.js;
    const { outputShapes, compiled, mayStoreFloat32 } = this.#first;
    this.results = new Results(kernel, outputShapes, grid.scatter, build.keys);
    this.mayStoreFloat32 = mayStoreFloat32;
    /** The arguments in which a large integer calls for doubles. A texture cannot be searched. */
    this.rounded = build
      .roundedArguments(compiled)
      .filter((i) => forms[i].shape && forms[i].given !== 'texture');
    this.roundsConstant = build.roundsConstant(compiled);
    this.gate = placement === 'automatic' ? build.gate(this.js.compiled) : null;
    this.credit = new Credit(this.gate && this.js.compiled);
    if (kernel.settings.debug) console.log(jsSource(this.js.compiled));
  }

  /** @returns {Launch} */
  get js() {
    return (this.#js ??= new Launch(this.build, this.forms, this.grid, 'js'));
  }

  /** @returns {Launch} */
  get native() {
    return (this.#native ??= new Launch(this.build, this.forms, this.grid, 'native'));
  }

  /**
   * Runs it as an async call, once there is room.
   * @param {Data[]} inputs
   * @param {unknown} target
   * @param {number} bytesCopied
   * @param {AbortSignal | undefined} signal
   */
  enqueue(inputs, target, bytesCopied, signal) {
    const { kernel, build, results } = this;
    const seed = this.#nextSeed();
    return kernel.session.queue.run({
      owner: kernel,
      inputs,
      target,
      signal,
      resultBytes: results.arrayBytes(target),
      cannotWait: results.overwritesTexture(target),
      start: (values, stop) => this.run(values, target, bytesCopied, stop, seed),
      hold() {
        build.hold();
        return () => build.release();
      },
    });
  }

  /**
   * @param {Data[]} values arguments of this call's forms
   * @param {unknown} target `into`'s, or undefined
   * @param {number} bytesCopied
   * @param {Stop} [stop] of an async call, for which a Promise may be returned
   * @returns {unknown}
   */
  run(values, target, bytesCopied, stop, seed = this.#nextSeed()) {
    const { kernel, gate, credit } = this;
    const { session } = kernel;
    const async = stop !== undefined;
    this.#seed = seed;
    if (this.runs === 0) this.#first.checkLengths(kernel.settings.pipeline);
    this.runs++;
    this.bytesCopied = bytesCopied;
    if (this.isEmpty) return this.#runNothing(values, target);
    if (session.placement === 'pinned') return this.#runNative(values, target, stop);
    if (gate === null) {
      credit.grant(session.events ? 0 : ENDLESS_CREDIT, values);
      return this.#runJs(values, target);
    }
    const onHost = values.every(isOnHost);
    if (onHost && credit.covers(values) && !session.events && (!async || credit.isEndless)) {
      credit.calls--;
      return this.#runJs(values, target);
    }

    const { js } = this;
    // Of the buffers, placement only minds those that are not on the host.
    const buffers = onHost ? js.fixedBuffers : js.buffers(values);
    const onJs = gate.choose(this.size, buffers, js.params(values), async);
    if (onJs) this.#jsKernel();
    gate.begin();
    let result;
    try {
      result = onJs ? this.#runJs(values, target) : this.#runNative(values, target, stop);
    } catch (error) {
      if (onJs || !session.mayFallBack(error)) throw error;
      result = this.#runJs(values, target);
      kernel.fallbackReason = error.message;
      gate.refuse(error);
      return result;
    }
    if (onJs || !async) gate.end();
    else gate.follow(/** @type {Promise<unknown>} */ (result));
    // A profile must see every call.
    if (session.events) gate.credit = 0;
    // A gate serves every size, so its credit goes to the size that earned it.
    credit.grant(gate.credit, values);
    return result;
  }

  /**
   * Makes an entry once it would pay.
   * @param {boolean} into
   * @returns {boolean} whether there is one
   */
  warm(into) {
    if (this.runs < Math.max(this.hotRuns, HOT_RUNS) || !canEnter(this)) return false;
    if (into && this.enterInto === passOnInto) this.enterInto = entryFor(this, true);
    if (!into && this.enter === passOn) this.enter = entryFor(this, false);
    return true;
  }

  /** @returns {import('../../engines/engine.js').Run} */
  lastRun() {
    const { ranOn, bytesCopied } = this;
    if (ranOn) {
      const run = ranOn.lastRun();
      const reason = this.gate?.explain(run.reason) ?? run.reason;
      return { ...run, reason, bytesCopied: run.bytesCopied + bytesCopied };
    }
    const reason = this.isEmpty
      ? 'There was nothing to run.'
      : (this.gate?.reason() ?? `It ran on js: ${this.kernel.session.whyJs}.`);
    return { backend: 'js', device: JS_DEVICE.name, reason, bytesCopied };
  }

  /**
   * @param {Data[]} values
   * @param {unknown} target
   */
  #runJs(values, target) {
    const { js, kernel, results } = this;
    const { events } = kernel.session;
    const run = this.#jsKernel();
    const start = events ? performance.now() : 0;
    const buffers = js.buffers(values);
    for (let i = 0; i < js.firstOutput; i++) buffers[i] = this.#onHost(buffers, i);
    const outputs = results.open('js', values, target);
    bindOutputs(js, buffers, outputs);
    const arrays = /** @type {NumberArray[]} */ (buffers);
    if (target !== undefined) this.#separate(arrays);
    this.ranOn = null;
    kernel.lastCall = this;
    const fault = run(...this.size, ...arrays, ...this.#params(js, values));
    if (fault) {
      abandon(outputs);
      throw faultError(js.compiled, fault);
    }
    events?.push({
      kind: 'kernel',
      name: this.build.name,
      backend: 'js',
      device: JS_DEVICE.name,
      start,
      ms: performance.now() - start,
      bytes: arrays.reduce((sum, array) => sum + array.byteLength, 0),
    });
    return results.finish(outputs, target);
  }

  /**
   * No backend is asked for a launch of nothing, which drivers refuse.
   * @param {Data[]} values
   * @param {unknown} target
   */
  #runNothing(values, target) {
    const { kernel, results } = this;
    const outputs = results.open('js', values, target);
    kernel.lastCall = this;
    return results.finish(outputs, target);
  }

  #jsKernel() {
    const { js, size } = this;
    if (this.baked) return this.baked;
    if (this.runs < this.hotRuns) {
      return (this.#general ??= jsKernel(js.compiled));
    }
    // Entries made so far have no way to js.
    this.enter = passOn;
    this.enterInto = passOnInto;
    const known = { size, params: js.fixedParams, lengths: js.lengths() };
    return (this.baked = jsKernel(js.compiled, known));
  }

  /**
   * An input as a typed array. A constant is fetched only once, and left where entries look for it.
   * @param {(Binding | null)[]} buffers
   * @param {number} i
   */
  #onHost(buffers, i) {
    const { inputShapes, fixedBuffers } = this.js;
    const [data, shape] = [buffers[i], inputShapes[i]];
    if (data === null || shape === null || ArrayBuffer.isView(data)) return data;
    const array = data.borrow?.(shape.Type) ?? copyOf(data, shape);
    if (!data.borrow) this.bytesCopied += array.byteLength;
    if (fixedBuffers[i]) fixedBuffers[i] = array;
    return array;
  }

  /**
   * Copies each input that `into`'s target would overwrite before it is read.
   * @param {NumberArray[]} arrays
   */
  #separate(arrays) {
    const { firstOutput, compiled, inputShapes, outputShapes } = this.js;
    const output = arrays[firstOutput];
    for (let i = 0; i < firstOutput; i++) {
      const shape = inputShapes[i];
      if (shape === null || !overlap(arrays[i], output)) continue;
      if (compiled.ownCell[i] && arrays[i] === output && shape.key === outputShapes[0].key)
        continue;
      arrays[i] = copyOf(arrays[i], shape);
      this.bytesCopied += arrays[i].byteLength;
    }
  }

  /**
   * @param {Data[]} values
   * @param {unknown} target
   * @param {Stop | undefined} stop
   */
  #runNative(values, target, stop) {
    const { native, kernel, results, size } = this;
    const engineKernel = (this.#engineKernel ??= this.build.engineKernel(native.compiled));
    if (this.#probe === undefined) this.#probe = LoopProbe.for(this);
    this.#probe?.run(values);
    const outputs = results.open(stop ? 'async' : 'native', values, target);
    const buffers = bindOutputs(native, native.buffers(values), outputs);
    const params = this.#params(native, values);
    let launched;
    try {
      if (stop) launched = engineKernel.launchAsync(size, buffers, params, stop);
      else engineKernel.launch(size, buffers, params);
    } catch (error) {
      abandon(outputs);
      throw this.#explain(error, values);
    }
    if (launched && stop) {
      const explained = launched.catch((error) => Promise.reject(this.#explain(error, values)));
      return this.#settle(explained, engineKernel, outputs, target, stop);
    }
    this.ranOn = engineKernel;
    kernel.lastCall = this;
    return results.finish(outputs, target);
  }

  /**
   * @param {Promise<void>} launched
   * @param {import('../../engines/engine.js').EngineKernel} engineKernel
   * @param {Output[]} outputs
   * @param {unknown} target
   * @param {Stop} stop
   */
  async #settle(launched, engineKernel, outputs, target, stop) {
    const { kernel, results } = this;
    // Textures change hands at once, so that later calls see this one's work in order.
    const resident = !ArrayBuffer.isView(outputs[0].data);
    const textures = resident && (async () => results.finish(outputs, target))();
    // Drawing a frame may wait or fail too, and the launch's own error comes first.
    const [launch] = await Promise.allSettled([launched, textures]);
    if (launch.status === 'rejected' || stop.isStopped) results.discard(outputs, target);
    await launched;
    if (stop.isStopped) throw stoppedError();
    this.ranOn = engineKernel;
    kernel.lastCall = this;
    return textures || results.finish(outputs, target);
  }

  /**
   * @param {Launch} launch
   * @param {Data[]} values
   */
  #params(launch, values) {
    const params = launch.params(values);
    if (launch.seedAt >= 0) params[launch.seedAt] = this.#seed;
    return params;
  }

  #nextSeed() {
    return this.#first.seedAt >= 0 ? this.kernel.nextSeed() : 0;
  }

  /**
   * @param {unknown} error from the engine, which knows a fault only by its number
   * @param {Data[]} values
   */
  #explain(error, values) {
    // A texture may bring along the fault of the queued kernel that wrote it.
    const isOwn = this.build.signature.checkBounds || values.every(isOnHost);
    const { fault } = /** @type {Partial<import('../../engines/engine.js').FaultError>} */ (error);
    return fault && isOwn ? faultError(this.native.compiled, fault) : error;
  }
}

/** @param {Data} data */
function isOnHost(data) {
  return typeof data === 'number' || ArrayBuffer.isView(data);
}

/**
 * @param {Launch} launch
 * @param {(Binding | null)[]} buffers
 * @param {Output[]} outputs
 */
function bindOutputs({ firstOutput }, buffers, outputs) {
  for (let k = 0; k < outputs.length; k++) buffers[firstOutput + k] = outputs[k].data;
  return /** @type {Binding[]} */ (buffers);
}
