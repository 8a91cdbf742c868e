// The memory behind textures. Small textures are ordinary typed arrays and never involve the
// engine. Deleted storage waits on a shelf for the next call, since allocating costs more than a
// small kernel does.

import { allocate } from './elements.js';

/** @typedef {import('../engines/engine.js').Binding} Binding */
/** @typedef {import('../engines/engine.js').Context} Context */
/** @typedef {import('./shape.js').Shape} Shape */

/** From this size on, storage is counted, and belongs to the engine where there is one. */
export const LARGE_BYTES = 16 << 10;

const SHELF_BYTES = 1 << 20;
const SHELF_ITEMS = 16;
const POOL_BYTES = 16 << 20;
const POOL_SHELVES = 1024;

/** Data that a texture and its clones share. */
export class Storage {
  /**
   * @param {Binding} data
   * @param {Shelf} shelf where it goes when nobody holds it
   */
  constructor(data, shelf) {
    this.data = data;
    this.shelf = shelf;
    this.holders = 1;
    /** @type {Storage | null} the spare under this one, while it is on the shelf */
    this.below = null;
  }

  release() {
    if (--this.holders === 0) this.shelf.put(this);
  }

  clear() {
    if (ArrayBuffer.isView(this.data)) this.data.fill(0);
    else this.data.clear();
  }

  /** @param {Binding} source of the same size and element type */
  copyFrom(source) {
    const { data } = this;
    if (ArrayBuffer.isView(data)) {
      if (ArrayBuffer.isView(source)) data.set(source);
      else source.read(data);
    } else if (ArrayBuffer.isView(source)) {
      data.write(source);
    } else {
      this.data = source.clone(this.shelf.context ?? undefined);
      data.release();
    }
  }
}

/** Hands out storage of one shape. */
export class Shelf {
  /** @type {Storage | null} */
  top = null;
  /** How many more spares it may keep. None until the pool has granted some. */
  room = 0;
  hasGrant = false;

  /**
   * @param {Pool} pool
   * @param {Shape} shape
   * @param {Context | null} context makes the storage; null for typed arrays
   */
  constructor(pool, shape, context) {
    this.pool = pool;
    this.shape = shape;
    this.context = context;
  }

  /** Storage that holds anything at all. */
  take() {
    const storage = this.top;
    if (storage === null) return this.#create();
    this.top = storage.below;
    this.room++;
    storage.below = null;
    storage.holders = 1;
    return storage;
  }

  /** @param {Storage} storage */
  put(storage) {
    if (this.room === 0 && !this.pool.grantRoom(this)) return this.#free(storage);
    storage.below = this.top;
    this.top = storage;
    this.room--;
  }

  empty() {
    while (this.top !== null) this.#free(this.take());
    this.room = 0;
    this.hasGrant = false;
  }

  #create() {
    const { Type, length, byteLength } = this.shape;
    if (this.context) return new Storage(this.context.createBuffer(byteLength), this);
    const storage = new Storage(allocate(Type, length), this);
    if (byteLength >= LARGE_BYTES) this.pool.count(storage);
    return storage;
  }

  /** @param {Storage} storage */
  #free(storage) {
    if (!ArrayBuffer.isView(storage.data)) storage.data.release();
    else if (this.shape.byteLength >= LARGE_BYTES) this.pool.uncount(storage);
  }
}

/** A registry's entries wait for the event loop, so a synchronous loop would add them without end. */
const MOST_COUNTED = 1 << 16;
let counted = 0;

/** @type {FinalizationRegistry<{ tally: Pool['tally'], bytes: number }>} */
const dropped = new FinalizationRegistry(({ tally, bytes }) => {
  counted--;
  tally.live -= bytes;
});

/** Bounds what one `GPU`'s shelves keep, and counts its large typed arrays. */
export class Pool {
  /** @type {Shelf[]} */
  #stocked = [];
  #granted = 0;
  tally = { live: 0, peak: 0 };

  /** @param {number} largest bytes in the largest storage that may be kept */
  constructor(largest) {
    this.largest = Math.min(largest, SHELF_BYTES / 4);
  }

  /**
   * @param {Shelf} shelf
   * @returns {boolean} whether it got any
   */
  grantRoom(shelf) {
    const { byteLength } = shelf.shape;
    if (shelf.hasGrant || byteLength > this.largest) return false;
    if (this.#granted > POOL_BYTES || this.#stocked.length >= POOL_SHELVES) this.empty();
    shelf.room = Math.min(SHELF_ITEMS, Math.floor(SHELF_BYTES / byteLength));
    this.#granted += shelf.room * byteLength;
    this.#stocked.push(shelf);
    return (shelf.hasGrant = true);
  }

  empty() {
    for (const shelf of this.#stocked.splice(0)) shelf.empty();
    this.#granted = 0;
  }

  close() {
    this.largest = -1;
    this.empty();
  }

  /** @param {Storage} storage */
  count(storage) {
    if (counted === MOST_COUNTED) return;
    counted++;
    const bytes = storage.data.byteLength;
    this.add(bytes);
    dropped.register(storage, { tally: this.tally, bytes }, storage);
  }

  /** @param {number} bytes that have been taken, or if negative given back */
  add(bytes) {
    const { tally } = this;
    tally.live += bytes;
    tally.peak = Math.max(tally.peak, tally.live);
  }

  /** @param {Storage} storage */
  uncount(storage) {
    if (!dropped.unregister(storage)) return;
    counted--;
    this.add(-storage.data.byteLength);
  }
}
