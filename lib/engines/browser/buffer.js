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

  get isOnHost() {
    return this.contents.copies.host !== null;
  }

  /**
   * Gives the buffer new contents, in a block for a launch to write now.
   * @param {import('./device.js').MutableDevice} device
   * @param {boolean} keeps whether that has to start with the old bytes
   */
  overwriteOn(device, keeps) {
    const old = this.contents;
    const { context, byteLength } = old;
    const made = new Contents(context, byteLength);
    const isReusable = old.holders === 1 && !old.failure && old.block(device.info.backend);
    const block =
      keeps || isReusable
        ? made.continueFrom(old, device)
        : made.produce(context.memoryOn(device), device.formatFor(byteLength));
    this.slot.contents = made;
    old.release();
    return block;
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

  /** @param {import('../engine.js').Context} [context] */
  clone(context) {
    // Its memory goes with its context.
    if (context && context !== this.context && !this.contents.mustAwait) {
      return context.upload(this.borrow(Uint8Array));
    }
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
