import { allocate, copyArray } from '../core/elements.js';
import { createError } from '../core/errors.js';
import { dispose, inspect, platform } from '../core/platform.js';
import { checkRows, present } from '../core/shape.js';

/** @typedef {import('../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('../core/shape.js').Shape} Shape */
/** @typedef {import('../core/storage.js').Storage} Storage */

/** From this length on, the engine has a cheaper way to allocate. */
const ENGINE_LENGTH = 8192;

/** A handle on data that stays where kernels can use it. Clones share it until one is written. */
export class Texture {
  /**
   * @param {Storage | null} storage whose hold passes to the texture
   * @param {Shape} shape
   * @param {import('./kernel.js').Kernel | null} kernel the one that made it
   */
  constructor(storage, shape, kernel) {
    if (shape === undefined) {
      throw createError('ERR_ARGUMENT', 'Textures come from gpu.upload and from pipeline kernels');
    }
    this.storage = storage;
    this.shape = shape;
    this.kernel = kernel;
  }

  get output() {
    return [...this.shape.size];
  }

  get dimensions() {
    const [x = 1, y = 1, z = 1] = this.shape.size;
    return [x, y, z];
  }

  /** Equal for textures that share their data. */
  get texture() {
    return this.storage;
  }

  /** A copy of the data as nested arrays, or a Promise of one where the device cannot wait. */
  toArray() {
    checkRows(this.shape);
    return withCopy(this, (flat) => present(flat, this.shape));
  }

  clone() {
    return share(this);
  }

  clear() {
    const storage = storageOf(this);
    if (storage.holders === 1) return storage.clear();
    const fresh = storage.shelf.take();
    fresh.clear();
    replaceStorage(this, fresh);
  }

  delete() {
    const { storage } = this;
    if (storage === null) return;
    this.storage = null;
    storage.release();
  }

  [dispose]() {
    this.delete();
  }

  [inspect]() {
    const { kind, levels } = this.shape;
    return `Texture <${this.storage ? kind.element : 'deleted'} ${levels.join(' x ')}>`;
  }
}

/**
 * Outside the class, because bundlers rename a class that names itself.
 * @param {Texture} texture
 * @returns {Texture}
 */
function share(texture) {
  const storage = storageOf(texture);
  storage.holders++;
  return new Texture(storage, texture.shape, texture.kernel);
}

/**
 * @param {Texture} texture
 * @param {string} [label]
 */
export function storageOf({ storage }, label = 'This texture') {
  if (storage !== null) return storage;
  throw createError('ERR_DELETED', `${label} has been deleted`);
}

/**
 * @param {Texture} texture
 * @param {Storage} storage whose hold passes to the texture
 */
export function replaceStorage(texture, storage) {
  texture.storage?.release();
  texture.storage = storage;
}

/**
 * A typed array for a launch or a read to fill. Until then it holds anything at all.
 * @param {Pick<Shape, 'Type' | 'length'>} shape
 * @returns {NumberArray}
 */
export function resultArray({ Type, length }) {
  return length < ENGINE_LENGTH
    ? allocate(Type, length)
    : platform.engine.createResult(Type, length);
}

/**
 * A flat copy of data, wherever it is.
 * @param {import('../engines/engine.js').Binding} data
 * @param {Shape} shape
 * @returns {NumberArray}
 */
export function copyOf(data, shape) {
  if (ArrayBuffer.isView(data)) return copyArray(data);
  const flat = resultArray(shape);
  data.read(flat);
  return flat;
}

/**
 * Hands `use` a flat copy of a texture: at once, unless the device can only be read later.
 * @template Result
 * @param {Texture} texture
 * @param {(flat: NumberArray) => Result} use
 * @returns {Result | Promise<Result>}
 */
export function withCopy(texture, use) {
  const { data } = storageOf(texture);
  if (ArrayBuffer.isView(data) || !data.readAsync) return use(copyOf(data, texture.shape));
  const flat = resultArray(texture.shape);
  return data.readAsync(flat).then(() => use(flat));
}
