// The caller's data for one launch. Typed arrays are used where they are. Numbers within plain arrays
// are copied into dense ones, and back if they were written. Here too, sharing is ruled out that the
// trace did not know of.

import { ARRAY_TYPES } from '../../core/elements.js';
import { Obstacle, inspect } from '../../frontend/loops/index.js';

/** @typedef {import('../../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('../../frontend/loops/index.js').Read} Read */

/** The high word of a NaN that no arithmetic gives. It marks an element that has not been written. */
const UNTOUCHED = 0x7ff4c0de;
const { getOwnPropertyDescriptor, getPrototypeOf, hasOwn } = Object;
export const copyInto = Function.prototype.call.bind(inspect.TYPED_PROTOTYPE.set);

/** @param {Read} read */
const unlike = ({ label }) =>
  new Obstacle(`${label} is not the same kind of thing in every element`);

/**
 * How many numbers and objects would have to be visited.
 * @param {Read[]} reads
 * @param {unknown[]} found
 * @param {unknown} fresh an array that was made for the results, as any loop would have to
 */
export function stagedCount(reads, found, fresh) {
  /** @type {(read: Read) => number} */
  const count = ({ isMany, step, parent }) => {
    if (!isMany || !parent) return 1;
    return count(parent) * (step === 'each' ? Number(inspect.lengthOf(found[parent.id])) : 1);
  };
  let total = 0;
  for (const read of reads) {
    if (!read.isMany || found[Number(read.parent?.id)] === fresh) continue;
    // A row that is a typed array takes long to check, but is copied whole.
    total +=
      count(read) *
      (read.type === 'typed' ? 20 + Number(inspect.lengthOf(found[read.id])) / 64 : 1);
  }
  return total;
}

export class Staging {
  /** @type {Map<Read, any[]>} all the objects that a read stands for */
  #objects = new Map();
  /** @type {Map<Read, NumberArray>} */
  #dense = new Map();
  #reads;
  #found;
  #fresh;

  /**
   * @param {Read[]} reads
   * @param {unknown[]} found
   * @param {unknown} fresh an array that was made for the results
   * @param {Map<Read, number>} pushed how many numbers the launch adds to each list
   * @throws {Obstacle}
   */
  constructor(reads, found, fresh, pushed) {
    this.#reads = reads;
    this.#found = found;
    this.#fresh = fresh;
    for (const read of reads) {
      if (read.isMany) this.#gather(read);
      else if (read.type === 'scalar' && read.isWritten && !pushed.has(read))
        this.#checkWritable(read, found[Number(read.parent?.id)], read.key);
    }
    for (const [read, count] of pushed) this.#makeRoom(read, count);
    this.#checkOverlap();
    for (const read of reads) this.#checkShared(read);
  }

  get bytes() {
    let bytes = 0;
    for (const [read, { byteLength }] of this.#dense)
      bytes += byteLength * (read.isWritten ? 2 : 1);
    return bytes;
  }

  /** The typed arrays that are used where they are. */
  get inPlace() {
    return this.#reads
      .filter(
        ({ type, isMany, isLoaded, isWritten }) =>
          type === 'typed' && !isMany && (isLoaded || isWritten),
      )
      .map((read) => this.arrayOf(read));
  }

  /** @param {Read} read */
  arrayOf(read) {
    return this.#dense.get(read) ?? /** @type {NumberArray} */ (this.#found[read.id]);
  }

  writeBack() {
    for (const [read, dense] of this.#dense) {
      if (!read.isWritten) continue;
      if (read.step === 'pushed') {
        const [list] = this.#ownersOf(read);
        for (let i = 0; i < dense.length; i++) list.push(dense[i]);
        continue;
      }
      if (read.type === 'typed') {
        const rows = this.#valuesOf(read);
        const width = dense.length / rows.length;
        rows.forEach((row, i) => copyInto(row, dense.subarray(i * width, (i + 1) * width)));
        continue;
      }
      const owners = this.#ownersOf(read);
      if (owners[0] === this.#fresh && read.detail !== 'boolean') {
        const [list] = owners;
        for (let i = 0; i < dense.length; i++) list[i] = dense[i];
        continue;
      }
      const [width, words] = [dense.length / owners.length, new Int32Array(dense.buffer)];
      const [isEach, isBoolean] = [read.step === 'each', read.detail === 'boolean'];
      for (let at = 0, k = 0; k < owners.length; k++) {
        const owner = owners[k];
        for (let i = 0; i < width; i++, at++) {
          if (words[2 * at + 1] === UNTOUCHED) continue;
          owner[isEach ? i : read.key] = isBoolean ? dense[at] !== 0 : dense[at];
        }
      }
    }
  }

  /** @param {Read} read */
  #valuesOf(read) {
    return this.#objects.get(read) ?? [/** @type {any} */ (this.#found[read.id])];
  }

  /** @param {Read} read */
  #ownersOf({ parent }) {
    return this.#valuesOf(/** @type {Read} */ (parent));
  }

  /** @param {Read} read */
  #gather(read) {
    const { step, key, type } = read;
    const owners = this.#ownersOf(read);
    if (step === 'length') {
      if (owners.every((owner) => inspect.lengthOf(owner) === this.#found[read.id])) return;
      throw new Obstacle(`${read.label} is not the same in every element`);
    }
    const width = step === 'each' ? (owners[0]?.length ?? 0) : 1;
    if (type === 'scalar') return this.#gatherNumbers(read, owners, width);
    if (!read.holdsObjects) {
      // Most objects have their methods from the first one's prototype.
      const usual = owners.length > 0 && !hasOwn(owners[0], key) && getPrototypeOf(owners[0]);
      for (const owner of owners) {
        if (step === 'member' && getPrototypeOf(owner) === usual && !hasOwn(owner, key)) continue;
        for (let i = 0; i < width; i++) {
          const value = inspect.originalOf(inspect.memberOf(owner, step === 'each' ? i : key));
          if (value !== this.#found[read.id]) throw unlike(read);
        }
      }
      return;
    }
    const objects = [];
    for (const owner of owners) {
      for (let i = 0; i < width; i++) {
        const value = inspect.elementOf(owner, step === 'each' ? i : key);
        if (!read.fits(value)) throw unlike(read);
        objects.push(value);
      }
    }
    this.#objects.set(read, objects);
    if (type === 'typed' && (read.isLoaded || read.isWritten)) this.#gatherRows(read, objects);
  }

  /**
   * @param {Read} read
   * @param {any[]} rows
   */
  #gatherRows(read, rows) {
    const width = Number(inspect.lengthOf(this.#found[read.id]));
    const dense = this.#allocate(read, rows.length * width);
    rows.forEach((row, i) => inspect.lengthOf(row) === width && copyInto(dense, row, i * width));
  }

  /**
   * @param {Read} read
   * @param {any[]} owners
   * @param {number} width
   */
  #gatherNumbers(read, owners, width) {
    const { key, isLoaded, isWritten } = read;
    const [isEach, type] = [read.step === 'each', read.detail === 'boolean' ? 'boolean' : 'number'];
    const dense = this.#allocate(read, owners.length * width);
    if (!isLoaded) new Int32Array(dense.buffer).fill(UNTOUCHED);
    if (owners[0] === this.#fresh) return;
    for (let at = 0, k = 0; k < owners.length; k++) {
      const owner = owners[k];
      for (let i = 0; i < width; i++, at++) {
        if (isWritten) this.#checkWritable(read, owner, isEach ? i : key);
        if (!isLoaded) continue;
        const value = isEach ? inspect.plainValueOf(owner, i) : inspect.elementOf(owner, key);
        if (typeof value !== type) throw unlike(read);
        dense[at] = value;
      }
    }
  }

  /**
   * @param {Read} read
   * @param {number} count of the numbers to be pushed
   */
  #makeRoom(read, count) {
    const [list] = this.#ownersOf(read);
    if (!Object.isExtensible(list)) throw new Obstacle(`${read.label} cannot grow`);
    this.#checkWritable(read, list, 'length');
    if ([...this.#objects.values()].some((objects) => objects.includes(list))) {
      throw new Obstacle(`${read.label} can be reached in two ways`);
    }
    this.#allocate(read, count);
  }

  /**
   * @param {Read} read
   * @param {number} length
   */
  #allocate(read, length) {
    if (length >= 2 ** 30) throw new Obstacle(`${read.label} has too many numbers`);
    const Type = read.type === 'typed' ? Object(ARRAY_TYPES)[read.detail] : Float64Array;
    const dense = new Type(length);
    this.#dense.set(read, dense);
    return /** @type {NumberArray} */ (dense);
  }

  /**
   * @param {Read} read
   * @param {unknown} owner
   * @param {PropertyKey} key
   */
  #checkWritable({ label, step }, owner, key) {
    const own = hasOwn(Object(owner), key) && getOwnPropertyDescriptor(owner, key);
    if (own ? own.writable : step === 'each' && Object.isExtensible(owner)) return;
    throw new Obstacle(`${label} cannot simply be set`);
  }

  /** Typed arrays may be different views of the same bytes. */
  #checkOverlap() {
    const used = this.#reads.filter(
      (read) => read.type === 'typed' && (read.isLoaded || read.isWritten),
    );
    if (!used.some(({ isWritten }) => isWritten)) return;
    /** @type {Map<unknown, { read: Read, start: number, end: number }[]>} */
    const byMemory = new Map();
    for (const read of used) {
      for (const array of this.#valuesOf(read)) {
        const { memory, start, end } = inspect.bytesOf(array);
        const span = { read, start, end };
        if (start < end && !byMemory.get(memory)?.push(span)) byMemory.set(memory, [span]);
      }
    }
    for (const spans of byMemory.values()) {
      spans.sort((a, b) => a.start - b.start);
      spans.forEach(({ read, end }, i) => {
        for (let k = i + 1; spans[k]?.start < end; k++) {
          const other = spans[k].read;
          if (read.isWritten || other.isWritten)
            throw new Obstacle(`${read.label} and ${other.label} overlap`);
        }
      });
    }
  }

  /**
   * An object may be in an array twice, or be reached by another path too.
   * @param {Read} read
   */
  #checkShared(read) {
    const isSet = read.type === 'scalar' && read.isWritten && read.step !== 'pushed';
    if (!isSet && !read.isCompared) return;
    const objects = isSet ? this.#ownersOf(read) : this.#valuesOf(read);
    const distinct = new Set(objects);
    /** @param {Read} other */
    const hasSameKey = (other) =>
      other.key === read.key ||
      ([read, other].some(({ step }) => step === 'each') && typeof other.key === typeof read.key);
    /** @param {Read} other */
    const reachesIt = (other) =>
      other !== read &&
      (other.step === 'member' || other.step === 'each') &&
      hasSameKey(other) &&
      this.#ownersOf(other).some((owner) => distinct.has(owner));
    if (distinct.size < objects.length || (isSet && this.#reads.some(reachesIt))) {
      throw new Obstacle(`${read.label} can be reached in two ways`);
    }
  }
}
