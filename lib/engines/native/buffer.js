import { createError } from '../../core/errors.js';

/** @typedef {import('../engine.js').NumberArray} NumberArray */
/** @typedef {import('../engine.js').Resident} Resident */

/**
 * A copy for another engine, or from one: a program may use both the addon and `wasm`.
 * @param {Resident} resident
 */
export function bytesOf(resident) {
  const bytes = new Uint8Array(resident.byteLength);
  resident.read(bytes);
  return bytes;
}

/**
 * It passes itself to the addon as the receiver, since a call that allocates may also sweep.
 * @implements {Resident}
 */
export class NativeBuffer {
  handle = 0;

  /**
   * @param {import('./addon.js').Addon} addon
   * @param {number} byteLength
   * @param {number} [byteOffset]
   * @param {NativeBuffer | null} [whole] for a view: the owner of the handle, which it keeps alive
   */
  constructor(addon, byteLength, byteOffset = 0, whole = null) {
    this.addon = addon;
    this.byteLength = byteLength;
    this.byteOffset = byteOffset;
    this.whole = whole;
  }

  /** @param {NumberArray} target */
  read(target) {
    this.#checkRange(0, target.byteLength);
    this.addon.read.call(this, this.handle, this.byteOffset, target);
  }

  /** @param {NumberArray} source */
  write(source) {
    this.#checkRange(0, source.byteLength);
    this.addon.write.call(this, this.handle, this.byteOffset, source);
  }

  clear() {
    this.addon.clear.call(this, this.handle, this.byteOffset, this.byteLength);
  }

  /** @param {import('../engine.js').Context} [context] */
  clone(context) {
    if (context && !('handle' in context)) return context.upload(bytesOf(this));
    const owner = /** @type {import('./context.js').NativeContext | undefined} */ (context);
    const clone = new NativeBuffer(this.addon, this.byteLength, this.byteOffset);
    clone.handle = this.addon.cloneBuffer(clone, this.handle, owner?.handle);
    return clone;
  }

  /**
   * @param {number} byteOffset
   * @param {number} byteLength
   */
  view(byteOffset, byteLength) {
    this.#checkRange(byteOffset, byteLength);
    const { addon, whole } = this;
    const view = new NativeBuffer(addon, byteLength, this.byteOffset + byteOffset, whole ?? this);
    view.handle = this.handle;
    return view;
  }

  release() {
    if (this.whole === null) this.addon.release(this.handle);
  }

  /**
   * @param {number} offset
   * @param {number} length
   */
  #checkRange(offset, length) {
    if (offset >= 0 && length >= 0 && offset + length <= this.byteLength) return;
    const message = `${length} bytes from ${offset} do not lie within ${this.byteLength}`;
    throw createError('ERR_SIZE', message);
  }
}
