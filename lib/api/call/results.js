// Where a call writes, and what the caller gets back.

import { describe } from '../../core/describe.js';
import {
  allocate,
  elementOf,
  isDetached,
  isNumberArray,
  overlap,
  widenHalves,
} from '../../core/elements.js';
import { createError } from '../../core/errors.js';
import { checkRows, present } from '../../core/shape.js';
import { Shelf } from '../../core/storage.js';
import { draw, fitCanvas } from '../arguments/pictures.js';
import { detachedError } from '../input.js';
import { Texture, copyOf, replaceStorage, resultArray, storageOf } from '../texture.js';

/** @typedef {import('../../engines/engine.js').Binding} Binding */
/** @typedef {import('../../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('../../core/shape.js').Shape} Shape */
/** @typedef {import('../../core/storage.js').Storage} Storage */
/** @typedef {'js' | 'native' | 'async'} Where */

/**
 * One output of one call. `finish` gives the caller's value; `abandon` follows a failure.
 * @typedef {{ data: Binding, finish(): unknown, abandon(): void }} Output
 */

/**
 * How a kernel returns: fresh arrays, the same arrays again (gpu.js's cpu pipelines), fresh
 * textures, the same textures again, or a frame that is drawn.
 * @typedef {'arrays' | 'sameArrays' | 'textures' | 'sameTextures' | 'frame'} Style
 */

const TARGET = 'The target of into';

export class Results {
  /** @type {Shelf[] | undefined} */
  #nativeShelves;
  /** @type {Shelf[] | undefined} */
  #asyncShelves;

  /**
   * @param {import('../kernel.js').Kernel} kernel
   * @param {Shape[]} shapes
   * @param {boolean} scatter whether the kernel may leave elements unwritten
   * @param {(string | number)[] | null} keys of a kernel map
   */
  constructor(kernel, shapes, scatter, keys) {
    this.kernel = kernel;
    this.shapes = shapes;
    this.scatter = scatter;
    this.keys = keys;
    this.style = styleOf(kernel);
    this.jsShelves = shapes.map((shape) => new Shelf(kernel.session.pool, shape, null));
  }

  /** @param {Where} where */
  #shelves(where) {
    const { session } = this.kernel;
    if (where === 'js') return this.jsShelves;
    if (where === 'native') {
      return (this.#nativeShelves ??= this.shapes.map((shape) => session.shelf(shape)));
    }
    // The engine orders the use of its own buffers after an async launch. A typed array would race.
    return (this.#asyncShelves ??= this.shapes.map(
      (shape) => new Shelf(session.pool, shape, session.context()),
    ));
  }

  /**
   * @param {Where} where
   * @param {import('../arguments/values.js').Data[]} values the arguments
   * @param {unknown} target
   * @returns {Output[]}
   */
  open(where, values, target) {
    if (target !== undefined) return [this.#openTarget(where, target)];
    const outputs = [];
    try {
      for (let k = 0; k < this.shapes.length; k++) outputs.push(this.#openOutput(where, values, k));
    } catch (error) {
      abandon(outputs);
      throw error;
    }
    return outputs;
  }

  /**
   * @param {Output[]} outputs
   * @param {unknown} target
   */
  finish(outputs, target) {
    const result = outputs[0].finish();
    if (target !== undefined) return result;
    if (this.style === 'frame') return this.#show(/** @type {Texture} */ (result));
    if (this.keys === null) return result;
    /** @type {Record<string, unknown>} */
    const map = { result };
    for (let k = 1; k < outputs.length; k++) map[this.keys[k - 1]] = outputs[k].finish();
    return map;
  }

  /**
   * Frees the new textures of an async call that failed, which its caller never gets.
   * @param {Output[]} outputs
   * @param {unknown} target
   */
  discard(outputs, target) {
    if (this.style !== 'textures' || target !== undefined) return;
    for (const output of outputs) if (output instanceof TextureOutput) output.texture.delete();
  }

  /**
   * The size of the typed arrays that an async call allocates.
   * @param {unknown} target
   */
  arrayBytes(target) {
    const isResident =
      target === undefined
        ? this.style !== 'arrays' && this.style !== 'sameArrays'
        : target instanceof Texture;
    return isResident ? 0 : this.shapes.reduce((sum, { byteLength }) => sum + byteLength, 0);
  }

  /**
   * Whether a call writes a texture that its caller can already reach.
   * @param {unknown} target
   */
  overwritesTexture(target) {
    if (target !== undefined) return target instanceof Texture;
    return this.style === 'sameTextures' || this.style === 'frame';
  }

  /** @param {Texture} frame */
  #show(frame) {
    const { canvas, pipeline, immutable } = this.kernel.settings;
    if (pipeline) return immutable ? frame.clone() : frame;
    fitCanvas(this.kernel.settings);
    return canvas && frame.shape.length > 0 ? draw(canvas, frame) : undefined;
  }

  /**
   * @param {Where} where
   * @param {import('../arguments/values.js').Data[]} values
   * @param {number} k
   * @returns {Output}
   */
  #openOutput(where, values, k) {
    const { kernel, style, scatter } = this;
    const shape = this.shapes[k];
    if (style === 'arrays' || style === 'sameArrays') {
      checkRows(shape);
      if (style === 'sameArrays' && where !== 'async') return new KeptOutput(this, values, k);
      return new ArrayOutput(this.#freshArray(where, shape), shape, null);
    }
    const handle = style === 'textures' ? undefined : kernel.handles[k];
    const held = handle?.shape.key === shape.key ? handle.storage : null;
    if (held?.holders === 1 && values.includes(held.data)) throw ownOutputError('textures');
    const storage = writable(held, this.#shelves(where)[k]);
    if (scatter) storage.clear();
    const texture = handle && held ? handle : new Texture(null, shape, kernel);
    if (style !== 'textures') kernel.handles[k] = texture;
    return new TextureOutput(storage, texture);
  }

  /**
   * @param {Where} where
   * @param {Shape} shape
   */
  #freshArray(where, shape) {
    return where === 'js' || this.scatter ? allocate(shape.Type, shape.length) : resultArray(shape);
  }

  /**
   * @param {Where} where
   * @param {unknown} target
   * @returns {Output}
   */
  #openTarget(where, target) {
    const [shape] = this.shapes;
    if (this.keys !== null) {
      throw createError('ERR_ARGUMENT', 'A kernel map has several outputs, so it cannot use into');
    }
    if (target instanceof Texture) {
      const held = storageOf(target, `${TARGET} is a texture that`);
      checkTarget(shape, target.shape.kind.element, target.shape.length, 'a texture');
      const storage = writable(held, this.#shelves(where)[0]);
      if (this.scatter && storage !== held) storage.copyFrom(held.data);
      return new TextureOutput(storage, target);
    }
    if (!isNumberArray(target)) {
      const message = `${TARGET} must be a typed array or a Texture, not ${describe(target)}`;
      throw createError('ERR_ARGUMENT', message);
    }
    if (isDetached(target)) throw detachedError(TARGET);
    const { element, normalized } = shape.kind;
    const given = elementOf(target);
    const widens = element === 'float16' && given === 'float32' && !this.scatter;
    const fits =
      widens ||
      given === (element === 'float16' ? 'uint16' : element) ||
      (normalized && isBytes(given));
    checkTarget(shape, fits ? element : given, target.length, describe(target));
    if (where !== 'async' && !widens) return new ArrayOutput(target, shape, target);
    return new ArrayOutput(
      this.scatter ? copyOf(target, shape) : resultArray(shape),
      shape,
      target,
    );
  }
}

/** @param {Output[]} outputs */
export function abandon(outputs) {
  for (const output of outputs) output.abandon();
}

/**
 * @param {import('../kernel.js').Kernel} kernel
 * @returns {Style}
 */
function styleOf({ settings: { graphical, pipeline, immutable }, session }) {
  if (graphical) return 'frame';
  if (!pipeline) return 'arrays';
  if (session.cpuMode) return immutable ? 'arrays' : 'sameArrays';
  return immutable ? 'textures' : 'sameTextures';
}

/** @param {unknown} target of `into` */
export const holdsFloat32 = (target) =>
  (target instanceof Texture ? target.shape.kind.element : elementOf(target)) === 'float32';

/** @param {string | undefined} element */
const isBytes = (element) => element === 'uint8' || element === 'uint8clamped';

/**
 * @param {Shape} shape
 * @param {string | undefined} element
 * @param {number} length
 * @param {string} what
 */
export function checkTarget(shape, element, length, what) {
  if (element !== shape.kind.element) {
    throw createError(
      'ERR_ARGUMENT',
      `${TARGET} is ${what} of ${element}, but the kernel's outputType is '${shape.kind.element}'`,
    );
  }
  if (length !== shape.length) {
    const message = `${TARGET} has a length of ${length}, but the output's size is ${shape.length}`;
    throw createError('ERR_SIZE', message);
  }
}

/** @param {'textures' | 'arrays'} things */
export function ownOutputError(things) {
  return createError(
    'ERR_OUTPUT',
    things === 'arrays'
      ? 'Source and destination arrays are the same. Use immutable = true'
      : 'Source and destination textures are the same. Use immutable = true, ' +
          'and delete() each result when you are done with it',
  );
}

/**
 * A hold on storage to write: what a texture has, unless it is shared or in the wrong place.
 * @param {Storage | null} held
 * @param {Shelf} shelf
 */
function writable(held, shelf) {
  if (held?.holders !== 1 || held.shelf.context !== shelf.context) return shelf.take();
  held.holders++;
  return held;
}

class ArrayOutput {
  /**
   * @param {NumberArray} data
   * @param {Shape} shape
   * @param {NumberArray | null} target
   */
  constructor(data, shape, target) {
    this.data = data;
    this.shape = shape;
    this.target = target;
  }

  finish() {
    const { data, shape, target } = this;
    if (target === null) return present(data, shape);
    if (target === data) return target;
    if (target.length !== data.length) throw detachedError(TARGET);
    target.set(target.BYTES_PER_ELEMENT > data.BYTES_PER_ELEMENT ? widenHalves(data) : data);
    return target;
  }

  abandon() {}
}

/** The arrays that a kernel last returned, to be overwritten. */
class KeptOutput {
  /**
   * @param {Results} results
   * @param {import('../arguments/values.js').Data[]} values
   * @param {number} k
   */
  constructor({ kernel, shapes, scatter }, values, k) {
    const shape = shapes[k];
    let kept = kernel.keptArrays[k];
    // An argument may be a row of them, or another view.
    const isRead = () => values.some((data) => isNumberArray(data) && overlap(data, kept.flat));
    if (kept?.shape.key !== shape.key || kept.flat.length !== shape.length || isRead()) {
      const flat = allocate(shape.Type, shape.length);
      kept = kernel.keptArrays[k] = { shape, flat, nested: present(flat, shape) };
    }
    this.kept = kept;
    this.data = scatter ? kept.flat.fill(0) : kept.flat;
  }

  finish() {
    const { shape, flat, nested } = this.kept;
    return shape.kind.element === 'float16' ? present(flat, shape) : nested;
  }

  abandon() {}
}

class TextureOutput {
  /**
   * @param {Storage} storage
   * @param {Texture} texture
   */
  constructor(storage, texture) {
    this.data = storage.data;
    this.storage = storage;
    this.texture = texture;
  }

  finish() {
    replaceStorage(this.texture, this.storage);
    return this.texture;
  }

  abandon() {
    this.storage.release();
  }
}
