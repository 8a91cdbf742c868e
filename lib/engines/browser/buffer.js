import { createError } from '../../core/errors.js';
import { Contents, copyWords } from './contents.js';
import { slice, splice } from './parts.js';
import { enqueue } from './queue.js';

/** @typedef {import('../engine.js').NumberArray} NumberArray */
/** @typedef {import('../engine.js').Resident} Resident */

/** @implements {Resident} */
export class WebBuffer {
  /**
   * @param {import('./context.js').WebContext} context
   * @param {{ contents: Contents | null }} slot shared with its views; null once released
   * @param {number} byteLength
   * @param {number} [byteOffset]
   * @param {boolean} [isView]
   */
  constructor(context, slot, byteLength, byteOffset = 0, isView = false) {
    this.context = context;
    this.slot = slot;
    this.byteLength = byteLength;
    this.byteOffset = byteOffset;
    this.isView = isView;
    /** @type {Resident['readAsync']} */
    this.readAsync = context.device?.backend === 'webgpu' ? this.readInTurn : undefined;
  }

  /** What the whole buffer holds now. For a view, that is more than its own bytes. */
  get contents() {
    const { contents } = this.slot;
    if (contents && !this.context.isDestroyed) return contents;
    throw createError('ERR_DELETED', 'This texture has been deleted, or its GPU destroyed');
  }

  /** A hold on its own bytes alone. */
  snapshot() {
    const { contents, byteOffset, byteLength } = this;
    if (byteLength === contents.byteLength) return contents.hold();
    return slice(contents, byteOffset, byteLength);
  }

  /** @param {Contents} part replaces the first bytes, and its hold passes to the buffer */
  replace(part) {
    const { contents: old, byteOffset } = this;
    if (part.byteLength === old.byteLength) {
      this.slot.contents = part;
    } else {
      this.slot.contents = splice(old, byteOffset, part);
      part.release();
    }
    old.release();
  }

  /** @param {NumberArray} target */
  read(target) {
    const contents = this.snapshot();
    try {
      contents.read(target);
    } finally {
      contents.release();
    }
  }

  /**
   * Like `read`, after the launches so far and without blocking.
   * @param {NumberArray} target
   */
  async readInTurn(target) {
    const contents = this.snapshot();
    // The queue need only wait until the read has begun.
    const [reading] = await enqueue(() => [contents.readAsync(target)]);
    return reading.finally(() => contents.release());
  }

  /**
   * @template {NumberArray} T
   * @param {import('../engine.js').ArrayType<T>} Type
   */
  borrow(Type) {
    const { buffer } = /** @type {Uint32Array<ArrayBuffer>} */ (this.contents.words());
    return new Type(buffer, this.byteOffset, this.byteLength / Type.BYTES_PER_ELEMENT);
  }

  /** @param {NumberArray} source */
  write(source) {
    this.replace(new Contents(this.context, source.byteLength, copyWords(source)));
  }

  clear() {
    this.replace(new Contents(this.context, this.byteLength));
  }

  clone() {
    return new WebBuffer(this.context, { contents: this.snapshot() }, this.byteLength);
  }

  /**
   * @param {number} byteOffset
   * @param {number} byteLength
   */
  view(byteOffset, byteLength) {
    return new WebBuffer(this.context, this.slot, byteLength, this.byteOffset + byteOffset, true);
  }

  release() {
    if (this.isView) return;
    this.slot.contents?.release();
    this.slot.contents = null;
  }
}
