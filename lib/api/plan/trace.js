// Runs a pipeline's function once, on tokens that have no shape yet, and notes what it calls.

import { createError } from '../../core/errors.js';
import { readValue, slotOf } from '../arguments/values.js';
import { copyOfPlain } from '../input.js';
import { intercept } from '../intercept.js';
import { Texture } from '../texture.js';
import { routineOfKernel } from './routine.js';
import { mapTree } from './tree.js';

/** @typedef {import('./recorder.js').Recorder} Recorder */
/** @typedef {(recorder: Recorder, args: unknown[]) => unknown[]} Action gives its results */

/** @type {WeakMap<object, { trace: Trace, index: number }>} */
const tokens = new WeakMap();

/** @type {(message: string) => never} */
function refuse(message) {
  throw createError('ERR_PIPELINE', message);
}

const UNREADABLE =
  'Pipeline intermediate results cannot be read during orchestration: ' +
  'pass the handle to a kernel, or return it';
const UNCOERCIBLE =
  'Pipeline intermediate results cannot be used in arithmetic or conditions during orchestration';

class PipelineHandle {}

/** @type {ProxyHandler<PipelineHandle>} */
const OPAQUE = {
  get(_, key) {
    const coerces = key === Symbol.toPrimitive || key === 'valueOf' || key === 'toString';
    return refuse(coerces ? UNCOERCIBLE : UNREADABLE);
  },
  set: () => refuse(UNREADABLE),
  has: () => refuse(UNREADABLE),
  ownKeys: () => refuse(UNREADABLE),
  getOwnPropertyDescriptor: () => refuse(UNREADABLE),
};

/** @param {unknown} value */
const tokenOf = (value) => tokens.get(/** @type {object} */ (value));

export class Trace {
  /** @type {Trace | null} the one whose function is running */
  static current = null;

  /** @type {import('../arguments/nested.js').Keeping[]} by token: how its readers need plain numbers held */
  keepings = [];

  /** @type {{ action: Action, args: unknown[] }[]} */
  #calls = [];
  #tokenCount = 0;
  /** @type {Texture[]} copies of the arrays that it captured */
  #frozen = [];
  /** @type {import('./routine.js').Routine[]} */
  #routines = [];
  /** @type {Map<import('../kernel.js').Kernel, { key: unknown[], routine: import('./routine.js').Routine }>} */
  #latest = new Map();
  #returned;

  /**
   * @param {import('../gpu.js').BaseGPU} gpu
   * @param {(...args: unknown[]) => unknown} run calls the pipeline's function
   * @param {number} arity
   */
  constructor(gpu, run, arity) {
    this.gpu = gpu;
    this.arity = arity;
    const outer = { trace: Trace.current, random: Math.random };
    Trace.current = this;
    Math.random = () => refuse('Math.random() is not allowed during pipeline orchestration');
    try {
      const args = Array.from({ length: arity }, () => this.#token());
      const returned = intercept(this.#noteKernel.bind(this), () => run(...args));
      if (!tokenOf(returned) && returned instanceof Promise) returned.catch(() => {});
      this.#returned = this.#checkResult(returned);
    } catch (error) {
      this.release();
      throw error;
    } finally {
      Trace.current = outer.trace;
      Math.random = outer.random;
    }
  }

  get callCount() {
    return this.#calls.length;
  }

  /**
   * Notes a call, to be made for each set of shapes.
   * @param {Action} action
   * @param {unknown[]} args tokens, or values to freeze
   * @param {number} resultCount
   * @param {import('../arguments/values.js').Slot[]} [slots] how a kernel reads its arguments
   */
  note(action, args, resultCount, slots) {
    this.#calls.push({ action, args: args.map((value, i) => this.#freeze(value, slots?.[i])) });
    return Array.from({ length: resultCount }, () => this.#token());
  }

  /**
   * @param {Recorder} recorder
   * @param {unknown[]} inputs
   */
  record(recorder, inputs) {
    const values = [...inputs];
    /** @param {unknown} value */
    const resolve = (value) => values[tokenOf(value)?.index ?? -1] ?? value;
    for (const { action, args } of this.#calls) values.push(...action(recorder, args.map(resolve)));
    return mapTree(this.#returned, (index) => values[Number(index)]);
  }

  release() {
    for (const texture of this.#frozen.splice(0)) texture.delete();
    for (const { build } of this.#routines.splice(0)) build.release();
  }

  #token() {
    const token = new Proxy(new PipelineHandle(), OPAQUE);
    tokens.set(token, { trace: this, index: this.#tokenCount++ });
    return token;
  }

  /** @param {unknown} value */
  #isOwnToken(value) {
    const token = tokenOf(value);
    if (token && token.trace !== this) refuse('This handle belongs to a different trace');
    return token !== undefined;
  }

  /**
   * @param {unknown} value
   * @param {import('../arguments/values.js').Slot} [slot]
   */
  #freeze(value, slot) {
    if (typeof value !== 'object' || value === null) return value;
    if (this.#isOwnToken(value)) {
      const index = Number(tokenOf(value)?.index);
      if (this.keepings[index] === 'double' || (slot && slot.keeping !== 'double')) return value;
      this.keepings[index] = slot ? 'double' : 'exact';
      return value;
    }
    const { form, data } = readValue(value, slot ?? slotOf('An array', 'exact'));
    const { shape, given } = /** @type {import('../arguments/values.js').ArrayForm} */ (form);
    // How plain numbers are held is for each recording to say.
    if (given === 'numbers') return copyOfPlain(value);
    const array = /** @type {import('../../engines/engine.js').Binding} */ (data);
    const copy =
      value instanceof Texture
        ? value.clone()
        : new Texture(this.gpu.session.store(array, shape), shape, null);
    this.#frozen.push(copy);
    return copy;
  }

  /** @param {unknown} returned */
  #checkResult(returned) {
    const shape = 'A pipeline must return a handle, or an Array or plain object of handles';
    if (returned === undefined) refuse(shape);
    return mapTree(returned, (leaf) => {
      if (this.#isOwnToken(leaf)) return tokenOf(leaf)?.index;
      const isLater =
        leaf instanceof Promise || (Symbol.iterator in Object(leaf) && 'next' in Object(leaf));
      return refuse(isLater ? "A pipeline's function must be synchronous" : shape);
    });
  }

  /** @type {import('../intercept.js').Interceptor} */
  #noteKernel(kernel, args, target) {
    if (kernel.settings.subKernels?.length)
      refuse('Kernel maps are not supported inside pipelines');
    if (target !== undefined) refuse('into is not supported inside pipelines: use the result');
    const routine = this.#routineOf(kernel);
    const { parameters } = routine.build;
    const given = parameters.takeApart(args, (value) => tokenOf(value) !== undefined);
    const { paths } = given;
    /** @type {Action} */
    const action = (recorder, values) => {
      routine.build.hold();
      return recorder.call(routine, { values, paths }, []);
    };
    return this.note(action, given.values, 1, parameters.slotsOf(given))[0];
  }

  /**
   * One for all calls of a kernel with the same settings, so that its constants are copied once.
   * @param {import('../kernel.js').Kernel} kernel
   */
  #routineOf(kernel) {
    const key = Object.values(kernel.settings);
    const latest = this.#latest.get(kernel);
    if (latest?.key.every((setting, i) => setting === key[i])) return latest.routine;
    const routine = routineOfKernel(kernel, this.gpu);
    this.#routines.push(routine);
    this.#latest.set(kernel, { key, routine });
    return routine;
  }
}
